//! The instructions that concern no other thread, laid out so that a thread runs many in one go.

use std::ops::Range;

use crate::alu::Step;
use crate::flags::Predication;
use crate::flow::{Branch, Channels, Voters};

/// Which of an instruction's lanes execute.
#[derive(Clone, Copy)]
pub(crate) struct Gate {
    /// The instruction's lanes.
    pub lanes: u32,
    /// Those that are on whatever the execution mask says.
    pub unmasked: u32,
    pub channel_offset: u8,
    pub predicate: Option<Predication>,
}

impl Gate {
    /// The lanes that the execution mask leaves on.
    #[inline(always)]
    pub fn on(&self, active: u32) -> u32 {
        (active >> self.channel_offset | self.unmasked) & self.lanes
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
    Branch(Branch, Voters),
    Nothing,
}

/// Private instructions in a row, which all run with the channels that the first has.
#[derive(Clone)]
pub(crate) struct Stretch {
    arithmetic: Range<u32>,
    /// The one that ends it, if one does.
    branch: Option<u32>,
    /// The instruction after it. It has none if its first instruction is not private.
    pub end: u32,
    /// Whether a branch can leave channels waiting at its start.
    pub is_join: bool,
}

#[derive(Default)]
pub(crate) struct Stretches {
    arithmetic: Vec<(Gate, Step)>,
    branches: Vec<(Gate, Branch, Voters)>,
    /// For each instruction, the stretch of it alone, and the longest that it starts. That
    /// runs through an `endif` at its start, and so needs a channel on.
    pub single: Vec<Stretch>,
    pub longest: Vec<Stretch>,
}

impl Stretches {
    /// Adds the kernel's next instruction.
    pub fn push(&mut self, gate: Gate, instruction: Option<Private>) {
        let (first, mut branch) = (self.arithmetic.len() as u32, None);
        let end = self.single.len() as u32 + u32::from(instruction.is_some());
        match instruction {
            Some(Private::Arithmetic(step)) => self.arithmetic.push((gate, step)),
            Some(Private::Branch(kind, voters)) => {
                branch = Some(self.branches.len() as u32);
                self.branches.push((gate, kind, voters));
            }
            Some(Private::Nothing) | None => {}
        }
        self.single.push(Stretch {
            arithmetic: first..self.arithmetic.len() as u32,
            branch,
            end,
            is_join: false,
        });
    }

    /// Finds the longest stretches, once all instructions and joins are known.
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
    pub fn run(&self, stretch: &Stretch, channels: &mut Channels, file: &mut [u8]) {
        let (Range { start, end }, active) = (stretch.arithmetic.clone(), channels.active);
        for (gate, step) in &self.arithmetic[start as usize..end as usize] {
            let mask = gate.on(active) & gate.holds(file);
            if mask != 0 {
                step(file, mask);
            }
        }
        channels.next.0 = stretch.end;
        if let Some(branch) = stretch.branch {
            let (gate, branch, voters) = &self.branches[branch as usize];
            let (voting, holds) = voters.vote(gate.holds(file), gate.channel_offset);
            channels.branch_directly(branch, voting, holds);
        }
    }
}
