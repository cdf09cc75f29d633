//! Straight-line blocks of instructions that concern no other thread, which run in one go.

use std::ops::Range;

use crate::alu::Step;
use crate::flags::Predication;
use crate::flow::{Branch, BranchScope, Channels};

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
    pub fn run(&self, block: &Block, channels: &mut Channels, file: &mut [u8]) {
        let (Range { start, end }, active) = (block.arithmetic.clone(), channels.active);
        for (enables, step) in &self.arithmetic[start as usize..end as usize] {
            let mask = enables.enabled(active, file);
            if mask != 0 {
                step(file, mask);
            }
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
