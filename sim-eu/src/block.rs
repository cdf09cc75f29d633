//! Straight-line blocks of instructions that concern no other thread, which run in one go.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::alu::{Compiled, HostCode, Step};
use crate::code::Code;
use crate::flags::Predication;
use crate::flow::{Branch, BranchScope, Channels};
use crate::registers::{CONTROL, get};

/// A kernel is compiled to host code once its threads have executed this many instructions for each
/// that it has. By then they have taken about as long as compiling does.
const HOT: u64 = 500;

/// Which of an instruction's lanes execute.
#[derive(Clone, Copy)]
pub(crate) struct LaneEnables {
    /// The lanes within the instruction's execution size and write mask.
    pub lanes: u32,
    /// How far [`Self::on`] shifts the execution mask, above which it puts ones for NoMask.
    pub shift: u8,
    pub channel_offset: u8,
    pub predicate: Option<Predication>,
}

impl LaneEnables {
    /// The `shift` of an instruction that ignores the execution mask.
    pub const NO_MASK: u8 = 32;

    /// The lanes that the execution mask leaves on.
    #[inline(always)]
    pub fn on(&self, active: u32) -> u32 {
        let ones = u64::from(u32::MAX) << Self::NO_MASK;
        ((ones | u64::from(active)) >> (self.shift % 64)) as u32 & self.lanes
    }

    /// The lanes that are on, and for which the predicate holds.
    #[inline(always)]
    pub fn enabled(&self, active: u32, file: &[u8]) -> u32 {
        let on = self.on(active);
        match &self.predicate {
            None => on,
            Some(predicate) => on & predicate.lanes(file),
        }
    }

    /// The lanes for which the predicate holds.
    #[inline(always)]
    pub fn holds(&self, file: &[u8]) -> u32 {
        self.predicate
            .as_ref()
            .map_or(!0, |predicate| predicate.lanes(file))
    }
}

/// An instruction that touches nothing but its thread, cannot fail, and does not read the clock.
pub(crate) enum Private {
    Arithmetic(Step),
    Branch(Branch, BranchScope),
    Nothing,
}

/// A run of [`Private`] instructions, which all execute under the same execution mask.
#[derive(Clone)]
pub(crate) struct Block {
    arithmetic: Range<u32>,
    /// The branch that ends the block, if one does, as an index into the kernel's branches.
    branch: Option<u32>,
    /// The index of the instruction after the block. The block is empty if its first instruction is
    /// not private.
    pub end: u32,
    /// Whether a branch can leave channels waiting at the block's start.
    pub is_join: bool,
}

#[derive(Default)]
pub(crate) struct Blocks {
    arithmetic: Vec<(LaneEnables, Step)>,
    branches: Vec<(LaneEnables, Branch, BranchScope)>,
    /// For each instruction, the block of that instruction alone.
    pub single: Vec<Block>,
    /// For each instruction, the longest block that starts there. Such a block runs through an
    /// `endif` at its start, and so needs a channel on.
    pub longest: Vec<Block>,
    /// The instructions that have run without host code, and that code once the kernel is hot.
    heat: AtomicU64,
    host_code: OnceLock<Option<HostCode>>,
}

impl Blocks {
    /// Adds the kernel's next instruction.
    pub fn push(&mut self, enables: LaneEnables, instruction: Option<Private>) {
        let (first, mut branch) = (self.arithmetic.len() as u32, None);
        let end = self.single.len() as u32 + u32::from(instruction.is_some());
        match instruction {
            Some(Private::Arithmetic(step)) => self.arithmetic.push((enables, step)),
            Some(Private::Branch(kind, scope)) => {
                branch = Some(self.branches.len() as u32);
                self.branches.push((enables, kind, scope));
            }
            Some(Private::Nothing) | None => {}
        }
        self.single.push(Block {
            arithmetic: first..self.arithmetic.len() as u32,
            branch,
            end,
            is_join: false,
        });
    }

    /// Finds the longest blocks, once all instructions and joins are known.
    pub fn connect(&mut self) {
        self.longest = self.single.clone();
        for index in (1..self.longest.len()).rev() {
            let (next, own) = (self.longest[index].clone(), &mut self.longest[index - 1]);
            let goes_on = own.branch.is_none_or(|branch| {
                own.is_join && matches!(self.branches[branch as usize].1, Branch::Join { .. })
            });
            if own.end as usize == index && goes_on && !next.is_join {
                (own.arithmetic.end, own.branch) = (next.arithmetic.end, next.branch);
                own.end = next.end;
            }
        }
    }

    #[inline(always)]
    pub fn host_code(&self) -> Option<&HostCode> {
        self.host_code.get()?.as_ref()
    }

    /// Notes that a thread, whose registers are `file`, has run `count` instructions without host
    /// code.
    #[inline(never)]
    pub fn warm(&self, code: &Code, count: u64, file: &[u8]) {
        if self.host_code.get().is_none()
            && self.heat.fetch_add(count, Ordering::Relaxed) >= HOT * self.single.len() as u64
        {
            self.compile(code, get(file, CONTROL));
        }
    }

    /// Makes host code for the modes of `control`, unless that has been tried. Says whether there is any.
    pub fn compile(&self, code: &Code, control: u32) -> bool {
        let blocks = self.single.iter().zip(&self.longest);
        let instructions = (code.program.instructions.iter().zip(blocks))
            .filter(|(_, (single, _))| !single.arithmetic.is_empty())
            .map(|((_, instruction), (single, longest))| Compiled {
                instruction,
                enables: self.arithmetic[single.arithmetic.start as usize].0,
                block_end: longest.arithmetic.end,
            });
        (self
            .host_code
            .get_or_init(|| HostCode::new(code, instructions, control)))
        .is_some()
    }

    #[inline(never)]
    fn run_lane_loops(&self, numbers: &Range<u32>, active: u32, file: &mut [u8]) {
        for (enables, step) in &self.arithmetic[numbers.start as usize..numbers.end as usize] {
            let mask = enables.enabled(active, file);
            if mask != 0 {
                step(file, mask);
            }
        }
    }

    #[inline(always)]
    pub fn run(
        &self,
        block: &Block,
        host_code: Option<&HostCode>,
        channels: &mut Channels,
        file: &mut [u8],
    ) {
        let (numbers, active) = (&block.arithmetic, channels.active);
        if !numbers.is_empty() && !host_code.is_some_and(|code| code.run(numbers, active, file)) {
            self.run_lane_loops(numbers, active, file);
        }
        channels.next.0 = block.end;
        if let Some(branch) = block.branch {
            let (enables, branch, scope) = &self.branches[branch as usize];
            let (in_scope, holds) =
                scope.channel_masks(enables.holds(file), enables.channel_offset);
            channels.branch_directly(branch, in_scope, holds);
        }
    }
}
