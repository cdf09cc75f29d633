//! Finds register accesses that the annotations leave to luck, from Gen12 on. Only what an
//! instruction waits for counts, and never how long anything happened to take.
//!
//! After an out-of-order instruction (`send`, `dpas`, and `math` before Xe2), any access to its
//! destination and any write to its sources needs a wait. The same unit's later writes need none,
//! since it works in turn. After an in-order instruction, a read of its destination needs a wait,
//! unless a branch or `DEPTH` more instructions of its pipe lie between.
//!
//! A wait on an instruction with no channel on does not order two NoMask instructions, unless a
//! masked instruction has had a channel on since the last branch.

use std::ops::Range;

use eusim_core::platform::Isa;
use eusim_eu::timing::{awaits, counted_in};
use eusim_isa::analysis::footprint::is_branch;
use eusim_isa::analysis::storage::GRF;
use eusim_isa::{
    DistancePipe, InstIndex, Instruction, Location, Opcode, Register, Source, SyncFunction,
    TokenMode,
};
use smallvec::SmallVec;

use crate::plan::{Plan, overlap};

/// An in-order instruction has ended when this many more have entered its pipe.
const DEPTH: u32 = 7;

type Runs = SmallVec<[Range<usize>; 2]>;

pub(crate) struct Hazard {
    pub earlier: InstIndex,
    /// The byte in conflict, in the numbering of `storage`.
    pub byte: usize,
    pub kind: Kind,
    pub wait: Wait,
}

pub(crate) enum Kind {
    ReadAfterWrite,
    WriteAfterWrite,
    WriteAfterRead,
}

/// The wait that would have prevented a hazard.
pub(crate) enum Wait {
    Token(u8),
    Distance(u32),
    /// No wait would do, since the earlier instruction took no token.
    Impossible,
}

/// A unit that runs instructions out of order with the EU's pipes, but its own in order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Unit {
    SharedFunction(u8),
    Systolic,
    Math,
}

/// How far an out-of-order instruction is known to have come.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Progress {
    Issued,
    Read,
    Done,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Unordered {
    index: InstIndex,
    token: Option<u8>,
    unit: Unit,
    no_mask: bool,
    /// The progress that instructions with no channel on have waited for. Where a whole block has
    /// none on, hardware drops such a wait, and still runs the instructions that ignore the mask.
    idly_awaited: Progress,
    /// The part of `idly_awaited` that was waited for since the last branch.
    awaited_in_block: Progress,
    reads: Runs,
    writes: Runs,
}

impl Unordered {
    /// Records a wait for `progress`. Returns whether the instruction must still be tracked.
    fn reach(&mut self, progress: Progress, is_idle: bool) -> bool {
        if is_idle {
            self.idly_awaited = self.idly_awaited.max(progress);
            self.awaited_in_block = self.awaited_in_block.max(progress);
        } else if progress == Progress::Read {
            self.reads.clear();
        }
        is_idle || progress < Progress::Done
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Ordered {
    index: InstIndex,
    pipe: DistancePipe,
    /// The instruction's distance within its pipe, which is 1 for the latest.
    distance: u32,
    writes: Runs,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Scoreboard {
    isa: Isa,
    /// The out-of-order and the in-order instructions in flight, both oldest first.
    unordered: Vec<Unordered>,
    ordered: Vec<Ordered>,
    /// Whether an instruction that obeys the mask has had a channel on since the last branch.
    is_block_live: bool,
}

/// The runs that lie in general registers. Hardware keeps track of the other registers itself.
fn general(runs: &[Range<usize>]) -> &[Range<usize>] {
    &runs[runs.partition_point(|bytes| bytes.end <= GRF.start)..]
}

impl Scoreboard {
    pub fn new(isa: Isa) -> Option<Self> {
        isa.generation.caps().has_software_scoreboard.then(|| Self {
            isa,
            unordered: Vec::new(),
            ordered: Vec::new(),
            is_block_live: false,
        })
    }

    pub fn issue(
        &mut self,
        index: InstIndex,
        instruction: &Instruction,
        plan: &Plan,
        on: u32,
    ) -> Option<Hazard> {
        let pipe = counted_in(instruction, self.isa);
        let is_control = is_branch(instruction.opcode)
            || matches!(instruction.opcode, Opcode::Sync(_) | Opcode::Nop);
        self.wait_by_distance(instruction);
        self.wait_for_tokens(instruction, on == 0 && !is_control && !self.is_block_live);
        if on != 0 && !instruction.no_mask && !is_control {
            self.is_block_live = true;
            // The block has a channel on after all, so its waits have counted.
            self.unordered
                .retain_mut(|earlier| earlier.reach(earlier.awaited_in_block, false));
        }
        let (reads, writes) = if on == 0 || self.is_dummy_read(instruction) {
            (&[][..], &[][..])
        } else {
            (general(&plan.reads), general(&plan.writes))
        };
        let unit = match (instruction.send, instruction.opcode) {
            (Some(send), _) => Some(Unit::SharedFunction(send.sfid)),
            (_, Opcode::Dpas(_)) => Some(Unit::Systolic),
            _ => (pipe.is_none() && !is_control).then_some(Unit::Math),
        };
        let hazard = self.hazard(unit, instruction.no_mask, reads, writes);

        if let Some(unit) = unit.filter(|_| on != 0) {
            let token = instruction
                .swsb
                .token
                .filter(|token| token.mode == TokenMode::Set)
                .map(|token| token.sbid);
            // The token at the end of a chain of `dpas` stands for all of it.
            let untokened = self.unordered.iter_mut().filter(|earlier| {
                earlier.token.is_none() && earlier.unit == Unit::Systolic && unit == Unit::Systolic
            });
            untokened.for_each(|earlier| earlier.token = token);
            self.unordered.retain(|earlier| earlier.index != index);
            self.unordered.push(Unordered {
                index,
                token,
                unit,
                no_mask: instruction.no_mask,
                idly_awaited: Progress::Issued,
                awaited_in_block: Progress::Issued,
                reads: reads.into(),
                writes: writes.into(),
            });
        }
        if is_branch(instruction.opcode) {
            // A branch takes longer than the pipes are deep.
            self.ordered.clear();
            self.is_block_live = false;
            for earlier in &mut self.unordered {
                earlier.awaited_in_block = Progress::Issued;
            }
        } else if let Some(pipe) = pipe {
            self.ordered.retain_mut(|earlier| {
                earlier.distance += u32::from(earlier.pipe == pipe);
                earlier.distance <= DEPTH
            });
            self.ordered.push(Ordered {
                index,
                pipe,
                distance: 1,
                writes: writes.into(),
            });
        }
        hazard
    }

    /// Whether the instruction is a workaround's read, whose value goes nowhere.
    fn is_dummy_read(&self, instruction: &Instruction) -> bool {
        let destination = instruction.dst.map(|dst| dst.location);
        self.isa.generation.caps().send_payloads_need_dummy_reads
            && (instruction.opcode, instruction.exec_size) == (Opcode::Mov, 1)
            && instruction.condition.is_none()
            && matches!(
                destination,
                Some(Location::Direct {
                    register: Register::Null,
                    ..
                })
            )
    }

    fn wait_by_distance(&mut self, instruction: &Instruction) {
        let Some(distance) = instruction.swsb.distance else {
            return;
        };
        self.ordered.retain(|earlier| {
            earlier.distance < distance.count.into()
                || !awaits(instruction, self.isa.generation, earlier.pipe)
        });
    }

    fn wait_for_tokens(&mut self, instruction: &Instruction, is_idle: bool) {
        let chosen = match instruction.src[0] {
            Some(Source::Immediate { bits, .. }) => bits,
            _ => !0,
        };
        let (mut read, mut done) = match instruction.opcode {
            Opcode::Sync(SyncFunction::Allrd) => (chosen, 0),
            Opcode::Sync(SyncFunction::Allwr) => (0, chosen),
            _ => (0, 0),
        };
        if let Some(token) = instruction.swsb.token {
            // Taking a token waits for its last holder.
            *(if token.mode == TokenMode::Source {
                &mut read
            } else {
                &mut done
            }) |= 1 << (token.sbid % 64);
        }
        let among = |tokens: u64, held: &Unordered| {
            held.token.is_some_and(|token| tokens >> token & 1 != 0)
        };
        for last in 0..self.unordered.len() {
            if among(read | done, &self.unordered[last]) {
                let unit = self.unordered[last].unit;
                let in_turn = self.unordered[..=last].iter_mut();
                for earlier in in_turn.filter(|earlier| earlier.unit == unit) {
                    earlier.reach(Progress::Read, is_idle);
                }
            }
        }
        self.unordered
            .retain_mut(|earlier| !among(done, earlier) || earlier.reach(Progress::Done, is_idle));
    }

    fn hazard(
        &self,
        unit: Option<Unit>,
        no_mask: bool,
        reads: &[Range<usize>],
        writes: &[Range<usize>],
    ) -> Option<Hazard> {
        let unordered = self.unordered.iter().find_map(|earlier| {
            let progress = match no_mask && earlier.no_mask {
                true => Progress::Issued,
                false => earlier.idly_awaited,
            };
            let (may_read, may_write) = (progress < Progress::Read, progress < Progress::Done);
            let is_in_turn = unit == Some(earlier.unit);
            let conflicts = [
                (
                    Kind::ReadAfterWrite,
                    may_write && !(is_in_turn && earlier.unit == Unit::Systolic),
                    reads,
                    &earlier.writes,
                ),
                (
                    Kind::WriteAfterWrite,
                    may_write && !is_in_turn,
                    writes,
                    &earlier.writes,
                ),
                (
                    Kind::WriteAfterRead,
                    may_read && !is_in_turn,
                    writes,
                    &earlier.reads,
                ),
            ];
            let (kind, byte) = conflicts
                .into_iter()
                .filter(|conflict| conflict.1)
                .find_map(|(kind, _, own, theirs)| Some((kind, overlap(own, theirs)?)))?;
            Some(Hazard {
                earlier: earlier.index,
                byte,
                kind,
                wait: earlier.token.map_or(Wait::Impossible, Wait::Token),
            })
        });
        unordered.or_else(|| {
            self.ordered.iter().rev().find_map(|earlier| {
                Some(Hazard {
                    earlier: earlier.index,
                    byte: overlap(reads, &earlier.writes)?,
                    kind: Kind::ReadAfterWrite,
                    wait: Wait::Distance(earlier.distance),
                })
            })
        })
    }
}
