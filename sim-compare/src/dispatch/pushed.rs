//! The data that a driver writes for a compute dispatch, with a name for each part.

use std::ops::Range;

use eusim_check::{Content, Contents, Table};
use eusim_core::dispatch::{ComputeDispatch, GpuAddress};
use eusim_core::layout::{Dimension, FieldKind, PartKind};
use eusim_core::size::Bytes;
use eusim_isa::container::ze_info::{ArgumentType, KernelInfo};
use eusim_units::{LINE, Memory};
use serde::Deserialize;

/// A field of per-thread data. Each field takes whole registers of a thread's block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PerThread {
    LocalIdX,
    LocalIdY,
    LocalIdZ,
    SubgroupId,
}

impl PerThread {
    pub const LOCAL_IDS: [Self; 3] = [Self::LocalIdX, Self::LocalIdY, Self::LocalIdZ];
}

/// A prologue loads whole cache lines, and a wrong read length reads on past the data. Both find
/// this, never zeros.
pub const FILLER: u8 = 0xa5;
const SLACK: usize = 0x4000;

/// Cross-thread data that is not inline, then each thread's block.
#[derive(Clone)]
pub struct PushedData {
    /// The registers that the code's own prologue fills.
    pub loaded: Option<Range<Bytes>>,
    /// The size of a register. A prologue puts all the data after r0.
    pub register: usize,
    /// What lies ahead of the data, where r0 points.
    pub prefix: usize,
    pub inline: usize,
    /// The size of the cross-thread data, its inline part included.
    pub cross_thread: usize,
    /// The parts of a thread's block, with their sizes.
    pub fields: Vec<(PerThread, usize)>,
    pub block_size: usize,
    /// Where in memory each thread's block starts.
    pub blocks: Vec<usize>,
}

impl PushedData {
    /// Where in the registers the rest of the cross-thread data goes.
    pub fn after_inline(&self) -> usize {
        self.register + self.block_size + self.inline.next_multiple_of(self.register)
    }

    /// The registers that a prologue fills. If the walker makes the local IDs, they and the inline
    /// data stay where it put them.
    pub fn loaded_from(&self, has_walker_ids: bool) -> Range<Bytes> {
        let first = if has_walker_ids {
            self.after_inline()
        } else {
            self.register
        };
        let end = self.after_inline() + self.cross_thread - self.inline;
        Bytes(first as u32)..Bytes(end as u32)
    }

    fn size(&self) -> usize {
        self.end() + SLACK
    }

    /// The offset in memory just past the data.
    pub fn end(&self) -> usize {
        self.blocks
            .iter()
            .map(|start| start + self.block_size)
            .fold(self.cross_thread - self.inline, usize::max)
    }

    pub fn bytes(&self, cross_thread: &[u8], block: impl Fn(u32) -> Vec<u8>) -> Vec<u8> {
        let mut bytes = cross_thread[self.inline..].to_vec();
        bytes.resize(self.size(), FILLER);
        for (thread, &start) in (0..).zip(&self.blocks) {
            let block = block(thread);
            bytes[start..][..block.len()].copy_from_slice(&block);
        }
        bytes
    }

    fn name_block(&self, contents: &mut Contents, mut start: usize, thread: u32) {
        for &(field, size) in &self.fields {
            contents.add(
                start..start + size,
                Content::from(field).of_thread(thread),
                0,
            );
            start += size;
        }
    }

    pub fn table(&self, address: GpuAddress) -> Table {
        let [mut memory, mut inline] = [(); 2].map(|()| Contents::default());
        inline.add(0..self.inline, FieldKind::CrossThreadData, 0);
        memory.add(
            0..self.cross_thread - self.inline,
            FieldKind::CrossThreadData,
            self.inline,
        );
        (0..)
            .zip(&self.blocks)
            .for_each(|(thread, &start)| self.name_block(&mut memory, start, thread));
        Table {
            address: address + self.prefix as u64,
            reach: self.size() as u64,
            memory,
            inline,
        }
    }

    /// A thread's registers once its prologue has run.
    pub fn after_prologue(&self, thread: u32) -> Contents {
        let (mut contents, start) = (Contents::default(), self.register + self.block_size);
        self.name_block(&mut contents, self.register, thread);
        contents.add(start..start + self.inline, FieldKind::CrossThreadData, 0);
        let rest = self.after_inline();
        contents.add(
            rest..rest + self.cross_thread - self.inline,
            FieldKind::CrossThreadData,
            self.inline,
        );
        contents
    }
}

/// The driver writes the same values that a walker can make.
impl From<PerThread> for Content {
    fn from(value: PerThread) -> Self {
        match value {
            PerThread::LocalIdX => FieldKind::LocalId(Dimension::X).into(),
            PerThread::LocalIdY => FieldKind::LocalId(Dimension::Y).into(),
            PerThread::LocalIdZ => FieldKind::LocalId(Dimension::Z).into(),
            PerThread::SubgroupId => PartKind::SubgroupId.into(),
        }
    }
}

/// The bytes that a runtime has put ahead of the cross-thread data. From XeHPG on, that is where a
/// kernel with stack calls has its implicit arguments. They start with their size and their
/// version.
pub fn implicit_prefix(info: &KernelInfo, state: &ComputeDispatch, memory: &Memory) -> usize {
    let env = &info.execution_env;
    let may_have = env.require_iab
        || env.has_stack_calls
        || info.has_argument(&ArgumentType::ImplicitArgBuffer);
    match memory.get::<[u8; 4]>(state.indirect_data) {
        Ok([size @ 64..=255, 0..=3, ..]) if may_have => usize::from(size).next_multiple_of(LINE),
        _ => 0,
    }
}
