//! What the passes need to know of a program, worked out once.

use std::collections::BTreeSet;

use eusim_core::size::Grfs;
use eusim_isa::analysis::footprint::is_branch;
use eusim_isa::analysis::{BasicBlock, ByteSet, Dataflow, Entry, Live, RegisterSet, storage};
use eusim_isa::{Instruction, Program};

use crate::Refusal;
use crate::operand::{Operand, operands};
use crate::verify::Listing;

pub struct Analysis<'a> {
    pub program: &'a Program,
    pub entry: &'a Entry,
    pub dataflow: Dataflow<'a>,
    /// The basic blocks that can run. The first is the entry.
    pub blocks: Vec<BasicBlock>,
    /// The operands of each instruction. An unreachable instruction has none.
    pub operands: Vec<Box<[Operand]>>,
}

pub struct Liveness {
    pub at_entry: ByteSet,
    pub around: Vec<Live>,
}

impl<'a> Analysis<'a> {
    pub fn new(program: &'a Program, entry: &'a Entry) -> Result<Self, Refusal> {
        let dataflow = Dataflow::new(program, entry);
        let blocks = dataflow.blocks();
        if blocks.first().map(|block| block.instructions.start) != Some(entry.start.get()) {
            return Err(Refusal::Limit("it jumps to code before its entry"));
        }
        let mut all = vec![Box::default(); program.instructions.len()];
        for at in blocks.iter().flat_map(|block| block.instructions.clone()) {
            all[at] = operands(program, &dataflow, at)?.as_slice().into();
        }
        Ok(Self {
            program,
            entry,
            dataflow,
            blocks,
            operands: all,
        })
    }

    pub fn liveness(&self) -> Liveness {
        let (at_entry, around) = self.dataflow.liveness();
        Liveness { at_entry, around }
    }

    pub fn instruction(&self, at: usize) -> Instruction {
        self.program.instructions[at].1
    }

    pub fn listing(&self) -> Listing<'_> {
        Listing {
            program: self.program,
            dataflow: &self.dataflow,
            blocks: &self.blocks,
        }
    }

    /// The general registers that instruction `at` reads, and those that it writes.
    pub fn registers(&self, at: usize) -> [RegisterSet; 2] {
        let mut sets = [RegisterSet::default(); 2];
        for operand in &self.operands[at] {
            sets[usize::from(operand.is_written())] |= operand.registers.clone().into();
        }
        sets
    }

    /// The registers that are taken while instruction `at` runs.
    pub fn pressure(&self, live: &[Live], at: usize) -> usize {
        (live[at].before | self.registers(at)[1]).iter().count()
    }

    /// The block that holds instruction `at`, or else the next that can run.
    pub fn block_of(&self, at: usize) -> &BasicBlock {
        let index = (self.blocks).partition_point(|block| block.instructions.end <= at);
        &self.blocks[index.min(self.blocks.len() - 1)]
    }

    /// The indices of the instructions that can run.
    pub fn reachable(&self) -> impl Iterator<Item = usize> + '_ {
        (self.blocks.iter()).flat_map(|block| block.instructions.clone())
    }

    /// A dword of a0 that the program leaves alone, of those that can hold an extended descriptor.
    pub fn spare_descriptor(&self) -> Option<u8> {
        let pieces = || self.reachable().flat_map(|at| self.dataflow.pieces(at));
        (0..8).rfind(|&dword| {
            let start = storage::ADDRESS.start + 4 * usize::from(dword);
            !pieces().any(|piece| piece.bytes().start < start + 4 && start < piece.bytes().end)
        })
    }

    /// A refusal that names an operand wider than `budget`, if any. Only an indirect operand is
    /// ever so wide.
    pub fn wider_than(&self, budget: Grfs) -> Option<Refusal> {
        let is_wider = |operand: &Operand| operand.registers.len() > budget.0 as usize;
        let at = self
            .reachable()
            .find(|&at| self.operands[at].iter().any(is_wider))?;
        Some(Refusal::Instruction {
            at: self.program.instructions[at].0,
            what: "may address more registers than the budget has",
        })
    }

    /// The index in [`Self::blocks`] of each successor of `block`.
    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> + '_ {
        let firsts = self.blocks[block].successors.iter();
        firsts.map(|&first| (self.blocks).partition_point(|to| to.instructions.start < first))
    }

    /// The control flow's edges, as (from, to) instruction indices, except those that fall through.
    pub fn jumps(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.blocks.iter().flat_map(|block| {
            let from = block.instructions.end - 1;
            let targets = block.successors.iter().filter(move |&&to| to != from + 1);
            targets.map(move |&to| (from, to))
        })
    }

    /// The instructions that every thread reaches exactly once, with all of its channels on.
    pub fn single_places(&self) -> BTreeSet<usize> {
        let mut crossings = vec![0i32; self.program.instructions.len() + 1];
        for (from, to) in self.jumps() {
            let passed = if from < to {
                from + 1..to
            } else {
                to..from + 1
            };
            crossings[passed.start] += 1;
            crossings[passed.end] -= 1;
        }
        for at in 1..crossings.len() {
            crossings[at] += crossings[at - 1];
        }
        let is_single = |&at: &usize| crossings[at] == 0 && !is_branch(self.instruction(at).opcode);
        self.reachable().filter(is_single).collect()
    }
}
