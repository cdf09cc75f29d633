//! Proves that a new order of instructions computes what the old one did.
//!
//! Every instruction must stay in its basic block. There, it must find the same last writer of
//! each resource that it touches, and before a write, the same reads since that writer.

use std::collections::BTreeMap;

use eusim_isa::analysis::footprint::{Role, is_branch, writes_flag};
use eusim_isa::analysis::storage;
use eusim_isa::message::{Block2dKind, Graphics, Message, Operation, TexelOp};
use eusim_isa::{Opcode, PredicateControl, Program};

use super::listing::{Listing, essence, failure, is_scoreboard_wait, names_thread_state, targets};
use super::{Unproven, Violation};

pub struct OrderProof<'a> {
    pub old: Listing<'a>,
    pub new: &'a Program,
    /// The old index of each new instruction. Only a wait for the scoreboard may have none.
    pub origins: &'a [Option<usize>],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Resource {
    General(usize),
    /// A dword of the accumulators, a0, the flags or s0, in the numbering of [`storage`].
    Architecture(usize),
    Memory,
    /// The execution mask, the modes and all else that any instruction may depend on.
    Thread,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Touch {
    Read,
    Write,
}

/// The last writer of a resource, and how many have read it since.
type History = (Option<usize>, usize);

fn only_reads_memory(message: Message) -> bool {
    match message {
        Message::Memory(access) => access.operation == Operation::Load,
        Message::Block2d(block) => matches!(block.kind, Block2dKind::Load | Block2dKind::Prefetch),
        Message::Texels(access) => match access.operation {
            TexelOp::Sampler { .. } => true,
            TexelOp::Typed { operation, .. } => operation == Operation::Load,
            TexelOp::MediaBlock { writes } => !writes,
        },
        Message::Graphics(Graphics::Urb(access)) => !access.is_write,
        Message::Graphics(Graphics::Interpolate(_)) => true,
        _ => false,
    }
}

impl OrderProof<'_> {
    pub fn check(&self) -> Result<(), Unproven> {
        let (old, new) = (self.old, self.new);
        let mut orders = vec![Vec::new(); old.blocks.len()];
        // The new position at which each old position's code starts, with any waits before it.
        let (mut landings, mut start) = (BTreeMap::new(), 0);
        let mut positions = old.reachable();
        for at in 0..new.instructions.len() {
            let fail = |cause| Err(failure(new, at, cause));
            let Some(origin) = self.origins.get(at).copied().flatten() else {
                match is_scoreboard_wait(new.instructions[at].1) {
                    true => continue,
                    false => return fail(Violation::OtherInstructions),
                }
            };
            let Some(position) = positions.next() else {
                return fail(Violation::OtherInstructions);
            };
            let block = old.block_of(position);
            if !old.blocks[block].instructions.contains(&origin) {
                return fail(Violation::LeftBlock);
            } else if essence(old.instruction(origin)) != essence(new.instructions[at].1) {
                return fail(Violation::ChangedInstruction);
            }
            orders[block].push((origin, at));
            landings.insert(position, std::mem::replace(&mut start, at + 1));
        }
        for (block, order) in old.blocks.iter().zip(&orders) {
            let mut members = Vec::from_iter(order.iter().map(|&(origin, _)| origin));
            let has_moved = !members.is_sorted();
            members.sort_unstable();
            if !members.into_iter().eq(block.instructions.clone()) {
                let at = order.first().map_or(0, |&(_, at)| at);
                return Err(failure(new, at, Violation::OtherInstructions));
            }
            for &(origin, at) in order {
                let moved = |target: Option<usize>| landings.get(&target?).copied();
                if !targets(old.program, origin).map(moved).eq(targets(new, at)) {
                    return Err(failure(new, at, Violation::ChangedTarget));
                }
            }
            if has_moved {
                self.same_dependences(block.instructions.start, order)?;
            }
        }
        Ok(())
    }

    /// Compares a block's new `order`, of old and new indices, with its old one from `first` on.
    fn same_dependences(&self, first: usize, order: &[(usize, usize)]) -> Result<(), Unproven> {
        let touches = Vec::from_iter((first..first + order.len()).map(|at| self.touches(at)));
        let step = |histories: &mut BTreeMap<Resource, History>, at: usize| {
            let found = touches[at - first].iter().map(|&(resource, touch)| {
                let history = histories.entry(resource).or_default();
                match touch {
                    Touch::Write => std::mem::replace(history, (Some(at), 0)),
                    Touch::Read => {
                        history.1 += 1;
                        (history.0, 0)
                    }
                }
            });
            Vec::from_iter(found)
        };
        let [mut before, mut after] = [BTreeMap::new(), BTreeMap::new()];
        let expected = Vec::from_iter((first..first + order.len()).map(|at| step(&mut before, at)));
        let differs = |&&(origin, _): &&_| step(&mut after, origin) != expected[origin - first];
        match order.iter().find(differs) {
            Some(&(_, at)) => Err(failure(self.new, at, Violation::BrokenDependence)),
            None => Ok(()),
        }
    }

    /// Each resource of the old instruction `at`, once.
    fn touches(&self, at: usize) -> Vec<(Resource, Touch)> {
        let instruction = self.old.instruction(at);
        let touch = |writes| if writes { Touch::Write } else { Touch::Read };
        let mut all = Vec::new();
        for run in self.old.runs(at) {
            let touch = touch(run.is_written());
            all.extend(run.registers.map(|own| (Resource::General(own), touch)));
        }
        let mut add = |bytes: std::ops::Range<usize>, writes| {
            let dwords = bytes.start / 4..bytes.end.min(storage::GRF.start).div_ceil(4);
            all.extend(dwords.map(|own| (Resource::Architecture(own), touch(writes))));
        };
        for piece in self.old.dataflow.pieces(at) {
            add(piece.bytes(), piece.role == Role::Result);
        }
        let flag = storage::FLAGS.start + 2 * usize::from(instruction.flag);
        if writes_flag(&instruction) {
            add(flag..flag + 2, true);
        }
        match instruction.predicate.map(|predicate| predicate.control) {
            Some(PredicateControl::AnyV | PredicateControl::AllV) => {
                add(storage::FLAGS.start..storage::FLAGS.start + 8, false)
            }
            Some(_) => add(flag..flag + 2, false),
            None => {}
        }
        let is_fixed = match instruction.opcode {
            Opcode::Sync(_) => !is_scoreboard_wait(instruction),
            Opcode::Wait | Opcode::Illegal => true,
            opcode => is_branch(opcode) || instruction.send.is_some_and(|own| own.end_of_thread),
        };
        let changes_thread = is_fixed || names_thread_state(instruction);
        all.push((Resource::Thread, touch(changes_thread)));
        if let Some(sent) = self.old.dataflow.sent(at) {
            let writes = !sent.message.is_some_and(only_reads_memory);
            all.push((Resource::Memory, touch(writes)));
        }
        all.sort_unstable_by(|a, b| b.cmp(a));
        all.dedup_by_key(|&mut (resource, _)| resource);
        all
    }
}
