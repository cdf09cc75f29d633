//! The data that a driver writes for a compute dispatch, with a name for each part.

use eusim_check::{Contents, Table};
use eusim_core::dispatch::GpuAddress;
use eusim_core::layout::FieldKind;

use crate::scenario::schema::PerThread;

/// A prologue loads whole cache lines, and a wrong read length reads on past the data. Both find
/// this, never zeros.
pub const FILLER: u8 = 0xa5;
const SLACK: usize = 0x4000;

/// Cross-thread data that is not inline, then each thread's block.
pub struct PushedData {
    /// Of r0, after which a prologue puts it all.
    pub header: usize,
    pub inline: usize,
    /// With what is inline.
    pub cross_thread: usize,
    /// The parts of a thread's block, with their sizes.
    pub fields: Vec<(PerThread, usize)>,
    /// Where in memory each thread's block starts.
    pub blocks: Vec<usize>,
}

impl PushedData {
    pub fn block_size(&self) -> usize {
        self.fields.iter().map(|&(_, size)| size).sum()
    }

    fn size(&self) -> usize {
        self.blocks
            .iter()
            .map(|start| start + self.block_size())
            .fold(self.cross_thread - self.inline, usize::max)
            + SLACK
    }

    pub fn bytes(&self, cross_thread: &[u8], block: impl Fn(u32) -> Vec<u8>) -> Vec<u8> {
        let mut bytes = cross_thread[self.inline..].to_vec();
        bytes.resize(self.size(), FILLER);
        for (thread, &start) in (0..).zip(&self.blocks) {
            bytes[start..][..self.block_size()].copy_from_slice(&block(thread));
        }
        bytes
    }

    fn name_block(&self, contents: &mut Contents, mut start: usize, thread: u32) {
        for &(field, size) in &self.fields {
            contents.add(start..start + size, Contents::of_thread(field, thread), 0);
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
            address,
            reach: self.size() as u64,
            memory,
            inline,
        }
    }

    /// A thread's registers once its prologue has run.
    pub fn loaded(&self, thread: u32) -> Contents {
        let (mut contents, start) = (Contents::default(), self.header + self.block_size());
        self.name_block(&mut contents, self.header, thread);
        contents.add(
            start..start + self.cross_thread,
            FieldKind::CrossThreadData,
            0,
        );
        contents
    }
}

/// As the layout names what the walker makes.
impl std::fmt::Display for PerThread {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["local-id.x", "local-id.y", "local-id.z", "subgroup-id"][*self as usize])
    }
}
