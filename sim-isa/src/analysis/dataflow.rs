//! The analysis that rewriting a program needs: its basic blocks, the bytes that each instruction
//! touches, and what is live around it.

use std::ops::Range;

use super::entry::Entry;
use super::flow::Flow;
use super::footprint::{Piece, SendInfo};
use super::liveness::Liveness;
use super::sites::Sites;
use super::{ByteSet, RegisterSet};
use crate::Program;

pub struct Dataflow<'a> {
    flow: Flow,
    sites: Sites<'a>,
    entry: &'a Entry,
}

/// Instructions that control enters only at the first, and leaves only at the last.
pub struct BasicBlock {
    pub instructions: Range<usize>,
    /// The first instruction of each block that a channel, or the thread, can go to next.
    pub successors: Vec<usize>,
}

/// The registers that are live before, across and after one instruction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Live {
    pub before: RegisterSet,
    /// The registers with a live byte whose old value the instruction may leave in place.
    pub across: RegisterSet,
    pub after: RegisterSet,
}

impl<'a> Dataflow<'a> {
    pub fn new(program: &'a Program, entry: &'a Entry) -> Self {
        let flow = Flow::new(program, entry.start);
        let sites = Sites::new(program, &flow, entry);
        Self { flow, sites, entry }
    }

    /// The basic blocks that a thread can reach, in program order.
    pub fn blocks(&self) -> Vec<BasicBlock> {
        let blocks = &self.flow.blocks;
        let reachable = blocks.iter().filter(|block| block.reachable);
        let first = |to: usize| {
            blocks[to]
                .reachable
                .then_some(blocks[to].instructions.start)
        };
        reachable
            .map(|block| {
                let mut successors: Vec<_> = block.exits.all().filter_map(first).collect();
                successors.sort_unstable();
                successors.dedup();
                BasicBlock {
                    instructions: block.instructions.clone(),
                    successors,
                }
            })
            .collect()
    }

    /// The bytes that instruction `at` reads and writes, in pieces that name no lane.
    pub fn pieces(&self, at: usize) -> impl Iterator<Item = Piece> + Clone {
        self.sites.merged_pieces(at)
    }

    pub fn sent(&self, at: usize) -> Option<SendInfo> {
        self.sites.sent(at)
    }

    /// The value of up to four bytes of [storage](super::storage) before instruction `at`, if it is
    /// always the same.
    pub fn constant(&self, at: usize, bytes: Range<usize>) -> Option<u32> {
        self.sites.value(at, bytes, None).constant()
    }

    /// The bytes that are live at the entry, and the registers that are live around each
    /// instruction.
    pub fn liveness(&self) -> (ByteSet, Vec<Live>) {
        let liveness = Liveness::new(&self.flow, &self.sites, self.entry);
        let generation = self.sites.generation;
        let mut at_entry = ByteSet::new(self.sites.extent);
        let mut all = vec![Live::default(); self.sites.sites.len()];
        liveness.visit_around(|at, bytes| {
            if at == self.entry.start.get() {
                at_entry.clone_from(bytes[0]);
            }
            let [before, across, after] = bytes.map(|set| RegisterSet::holding(set, generation));
            all[at] = Live {
                before,
                across,
                after,
            };
        });
        (at_entry, all)
    }
}
