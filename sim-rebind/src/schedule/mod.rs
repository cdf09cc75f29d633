//! Moves instructions within their basic blocks: to lower the pressure where it is over the budget,
//! and to fill the waits for loads that rebinding has added.
//!
//! A block with neither keeps the compiler's order, and in the others an instruction moves only
//! for one of those two reasons. So what a rebinding gains is never the scheduler's doing.
//!
//! The scheduler works in the compiler's registers, so their reuse limits it.

mod graph;
mod latency;
mod pressure;

use eusim_core::machine::Machine;
use eusim_core::size::Grfs;
use eusim_isa::analysis::Live;

use self::graph::Graph;
use crate::Refusal;
use crate::analysis::Analysis;
use crate::edit::{Edited, Editor};
use crate::room::Room;

/// A longer block is scheduled in pieces of this many instructions, which bounds the time.
const LONGEST_PIECE: usize = 4096;

pub struct Scheduler<'a> {
    pub machine: &'a Machine,
    pub analysis: &'a Analysis<'a>,
    /// Whether each instruction is one that rebinding has added.
    pub is_added: &'a [bool],
    /// The live registers and the budget. Code that has its final registers needs neither.
    pub limit: Option<(&'a [Live], Grfs)>,
}

impl Scheduler<'_> {
    /// The program in its new order, or `None` if nothing moves.
    pub fn schedule(&self) -> Result<Option<Edited>, Refusal> {
        let analysis = self.analysis;
        let mut order = Vec::from_iter(0..analysis.operands.len());
        let pieces = analysis.blocks.iter().flat_map(|block| {
            let starts = block.instructions.clone().step_by(LONGEST_PIECE);
            starts.map(|start| start..block.instructions.end.min(start + LONGEST_PIECE))
        });
        for piece in pieces {
            let is_crowded = self.limit.is_some_and(|(live, budget)| {
                let mut all = piece.clone();
                all.any(|at| analysis.pressure(live, at) > Room::of(budget).budget)
            });
            let has_added = self.is_added[piece.clone()].contains(&true);
            if !is_crowded && !has_added {
                continue;
            }
            let graph = Graph::new(self, piece.clone());
            let room = self.limit.map(|(_, budget)| Room::of(budget));
            let mut own = Vec::from_iter(0..piece.len());
            if let (true, Some(room)) = (is_crowded, room) {
                own = pressure::lowered(&graph, room).unwrap_or(own);
            }
            if has_added {
                own = latency::hidden(&graph, &own, room);
            }
            let indices = own.into_iter().map(|node| piece.start + node);
            order.splice(piece.clone(), indices);
        }
        if order.is_sorted() {
            return Ok(None);
        }
        let mut editor = Editor::new(analysis.program);
        for position in analysis.reachable() {
            editor.reach(position);
            editor.keep(order[position], analysis.instruction(order[position]));
        }
        editor.finish().map(Some)
    }
}

/// The fewest instructions that must move to bring `origins` into rising order.
pub fn displaced(origins: impl Iterator<Item = usize>) -> u32 {
    // The least last element of a rising subsequence of each length.
    let (mut tails, mut count) = (Vec::new(), 0);
    for origin in origins {
        let length = tails.partition_point(|&tail| tail < origin);
        tails.splice(length..tails.len().min(length + 1), [origin]);
        count += 1;
    }
    (count - tails.len()) as u32
}
