//! Carries definedness through one instruction, before the engine executes it.

use std::ops::Range;

use eusim_core::finding::Finding;
use eusim_core::state::Stage;
use eusim_eu::Registers;
use eusim_isa::analysis::footprint::{Piece, Role, is_branch, is_predicated, writes_flag};
use eusim_isa::analysis::storage;
use eusim_isa::message::{Message, Operation, TexelOp};
use eusim_isa::{DataType, InstIndex, Instruction, Opcode, Program, Source};

use crate::lanes::{applies, each, has};
use crate::origins::gaps;
use crate::plan::{Plan, overlap};
use crate::report::{SUSPICION, Use};
use crate::rules::{self, Operand};
use crate::shadow::{Taint, of_grf};
use crate::thread::Thread;
use crate::{Contract, trail};

/// The bytes of f0 to f3.
const FLAG_BYTES: usize = 16;

pub(crate) struct Step<'a> {
    pub program: &'a Program,
    pub contract: &'a Contract,
    pub index: InstIndex,
    pub instruction: &'a Instruction,
    pub registers: &'a Registers,
    pub thread: &'a mut Thread,
}

/// An instruction's lanes, by what its predicate says.
#[derive(Clone, Copy)]
pub(crate) struct Lanes {
    /// The lanes that the execution mask leaves on.
    pub on: u32,
    pub holding: u32,
    /// The lanes whose predicate rests on undefined flag bits.
    undecided: u32,
}

impl Step<'_> {
    /// Checks the instruction. `on` has the lanes that the execution mask leaves on.
    #[inline(always)]
    pub fn run(&mut self, plan: &Plan, on: u32) {
        let holding = plan
            .predication
            .map_or(!0, |own| own.holding(self.registers.flags()));
        self.check_bounds(plan, on & holding);
        self.check_slm_is_allocated(plan, on & holding);
        if on & !holding != 0 {
            self.note_discarded(plan, on & !holding);
        }
        if !self.thread.unread.is_empty() {
            self.track_unread(plan);
        }
        let [misread @ .., leftover] = self.contract.survey.misread(self.index);
        let working = if plan.is_predicated { on & holding } else { on };
        if misread != [None; 3] || !self.works_on_defined(plan, working) {
            self.track(plan, self.lanes(plan, on, holding), misread);
        }
        if let Some(reach) = plan.reach.as_ref().filter(|_| on & holding != 0) {
            let hull = reach.hull(self.registers, on & holding);
            self.check_reach((reach, hull.as_ref()), plan, on & holding);
            self.track_written_slm((reach, hull.as_ref()), plan, on & holding);
        }
        if let Some(place) = leftover {
            let taint = self.misread_taint(place, Taint::DEFINED);
            gaps(self.instruction, &plan.pieces)
                .for_each(|bytes| self.thread.shadow.write(bytes, taint));
        }
        self.thread.header_writers.step(self.index, plan);
    }

    /// A fragment shader predicates its atomics on the pixels that are still live. A lane that one
    /// `skips` has been discarded, and goes on as a helper until its whole thread can halt.
    fn note_discarded(&mut self, plan: &Plan, skips: u32) {
        let is_atomic = match plan.sent.and_then(|sent| sent.message) {
            Some(Message::Memory(access)) => matches!(access.operation, Operation::Atomic(_)),
            Some(Message::Texels(access)) => matches!(
                access.operation,
                TexelOp::Typed {
                    operation: Operation::Atomic(_),
                    ..
                }
            ),
            _ => false,
        };
        if is_atomic && self.contract.layout.stage == Stage::Fs {
            self.thread.helpers |= skips << (self.instruction.channel_offset % 32);
        }
    }

    #[inline(never)]
    fn track(&mut self, plan: &Plan, lanes: Lanes, misread: [Option<u32>; 3]) {
        match (plan.sent, self.instruction.opcode) {
            (Some(sent), _) => self.send(sent.message, plan, lanes),
            (_, Opcode::Dpas(shape)) => {
                self.systolic(shape, &plan.pieces, lanes.on & lanes.holding)
            }
            (_, opcode) if is_branch(opcode) => self.branch(&plan.pieces, lanes),
            _ => self.compute(&plan.pieces, lanes, misread),
        }
    }

    pub fn read(&mut self, piece: &Piece) -> Taint {
        self.thread.shadow.read(piece.bytes(), self.index)
    }

    #[inline]
    fn check_bounds(&mut self, plan: &Plan, on: u32) {
        if plan.end > self.thread.end {
            self.report_beyond(plan, on);
        }
    }

    #[cold]
    fn report_beyond(&mut self, plan: &Plan, on: u32) {
        let (grfs, end) = (self.contract.grfs, self.thread.end);
        if let Some(piece) = plan
            .pieces
            .iter()
            .find(|piece| piece.bytes().end > end && applies(piece, on))
        {
            let message = |step: &Self| {
                format!(
                    "reaches {}, but a thread has {} registers",
                    step.register(storage::in_grf(piece.bytes()).start),
                    grfs.0
                )
            };
            self.fault(
                "beyond-registers",
                piece.lane,
                message,
                "allocate the registers that an indirect operand can reach, or bound its address",
            );
        }
    }

    /// Notes pushed data that is lost before anything has read it.
    fn track_unread(&mut self, plan: &Plan) {
        let mut place = 0;
        while let Some(bytes) = self.thread.unread.get(place).cloned() {
            let whole = [of_grf(bytes.clone())];
            let Some((touched, is_lost)) = [(&plan.reads, false), (&plan.writes, true)]
                .into_iter()
                .find_map(|(runs, is_lost)| {
                    Some((
                        runs.iter()
                            .find(|run| overlap(std::slice::from_ref(run), &whole).is_some())?,
                        is_lost,
                    ))
                })
            else {
                place += 1;
                continue;
            };
            let touched = storage::in_grf(touched.clone());
            let rest = [bytes.start..touched.start, touched.end..bytes.end];
            self.thread.unread.splice(
                place..=place,
                rest.into_iter().filter(|bytes| !bytes.is_empty()),
            );
            if is_lost {
                self.report_lost(bytes.start.max(touched.start));
            }
        }
    }

    /// Reports pushed data overwritten unread. A compiler reuses the registers of what a kernel
    /// ignores, so this is only a suspicion.
    fn report_lost(&mut self, byte: usize) {
        self.report(self.index, SUSPICION, None, |step| {
            let label = step.contract.contents(0).delivered.at(byte);
            let message = format!(
                "overwrites {}, which holds {} and has not been read",
                step.register(byte),
                label.map_or("padding".to_owned(), |label| label.to_string())
            );
            let mend =
                "if the shader needs it later, keep arguments and temporaries clear of the payload";
            Finding {
                field: label.map(|label| label.content.to_string()),
                ..Finding::new(SUSPICION, message, mend)
            }
        });
    }

    /// Does the usual case quickly: all that the working lanes read is defined.
    #[inline(always)]
    fn works_on_defined(&mut self, plan: &Plan, lanes: u32) -> bool {
        let is_plain = plan.is_plain && !self.thread.meets_undefined_slm(plan);
        let shadow = &mut self.thread.shadow;
        let is_usual = is_plain
            && (!plan.uses_flags || shadow.is_defined(storage::FLAGS))
            && (lanes == 0 || shadow.are_defined(&plan.sources, lanes));
        if is_usual && lanes != 0 {
            shadow.define_all(&plan.results, lanes);
        }
        is_usual
    }

    /// Finds the lanes whose predicate is undecided. Every predicate is monotonic in each flag bit,
    /// so it is decided if it comes out the same with the undefined bits all clear and all set.
    fn lanes(&self, plan: &Plan, on: u32, holding: u32) -> Lanes {
        let undecided = plan.predication.map_or(0, |predication| {
            let (flags, undefined) = (self.registers.flags(), self.thread.shadow.undefined_flags());
            let assuming = |bits: u8| {
                predication.holding(std::array::from_fn(|at| {
                    flags[at] & !undefined[at] | bits & undefined[at]
                }))
            };
            on & (assuming(0) ^ assuming(u8::MAX))
        });
        Lanes {
            on,
            holding,
            undecided,
        }
    }

    /// The flag bit of `lane`, counted from f0.0's first.
    fn flag_bit(&self, lane: u8) -> usize {
        let flag = usize::from(self.instruction.flag);
        let channel = usize::from(self.instruction.channel_offset) + usize::from(lane);
        (flag / 2 * 32 + (flag % 2 * 16 + channel) % 32) % (8 * FLAG_BYTES)
    }

    /// Why the predicate of `lane` is undecided: its own flag bit if that is undefined, or another.
    fn predicate_taint(&mut self, lane: u8) -> Taint {
        let own = self.flag_bit(lane) / 8;
        let candidates = [own..own + 1, own & !3..(own & !3) + 4, 0..8];
        let read = |bytes: Range<usize>| {
            let first = storage::FLAGS.start;
            self.thread
                .shadow
                .read(first + bytes.start..first + bytes.end, self.index)
        };
        let taints = candidates.into_iter().map(read);
        taints.fold(Taint::DEFINED, Taint::or).smeared()
    }

    pub fn consume_predicate(&mut self, lanes: Lanes, used: Use) {
        for lane in each(lanes.undecided) {
            let taint = self.predicate_taint(lane);
            self.consume(taint, used, Some(lane));
        }
    }

    fn branch(&mut self, pieces: &[Piece], lanes: Lanes) {
        self.consume_predicate(lanes, Use::Branch);
        for piece in pieces.iter().filter(|_| lanes.on & lanes.holding != 0) {
            match piece.role {
                Role::Result => self.thread.shadow.write(piece.bytes(), Taint::DEFINED),
                _ => {
                    let taint = self.read(piece);
                    self.consume(taint, Use::Branch, None)
                }
            }
        }
    }

    /// The taint of a misread operand, whose bytes have `own`. That they are not delivered says more
    /// than the misreading does, and that they are not needed says less.
    fn misread_taint(&mut self, place: u32, own: Taint) -> Taint {
        let (survey, trails) = (&self.contract.survey, &mut self.thread.shadow.trails);
        let start = trails.start(trail::Source::Misread(place));
        let misread = Taint::whole(trails.through(start, self.index));
        match survey.is_unneeded(survey.misreads[place as usize].byte) {
            true => misread,
            false => own.or(misread),
        }
    }

    fn compute(&mut self, pieces: &[Piece], lanes: Lanes, misread: [Option<u32>; 3]) {
        let instruction = self.instruction;
        let mut immediates = [Operand::default(); 4];
        for (operand, source) in immediates.iter_mut().zip(instruction.src) {
            operand.value = match source {
                Some(Source::Immediate { ty, bits }) if ty != DataType::V && ty != DataType::Uv => {
                    bits
                }
                _ => 0,
            };
        }
        let mut sources = [immediates; 32];
        // What spoils a lane's whole result: its predicate, or the address of a source.
        let mut spoiled = [Taint::DEFINED; 32];
        for lane in each(lanes.undecided) {
            spoiled[usize::from(lane)] = self.predicate_taint(lane);
        }
        let writing = match is_predicated(instruction) {
            true => lanes.on & (lanes.holding | lanes.undecided),
            false => lanes.on,
        };
        for piece in pieces.iter().filter(|piece| applies(piece, writing)) {
            match (piece.role, piece.lane.map(|lane| usize::from(lane % 32))) {
                (Role::Result, _) => {}
                (Role::Source(index), Some(lane)) => {
                    let operand = &mut sources[lane][usize::from(index)];
                    operand.value = self.registers.stored(piece.bytes());
                    operand.taint = operand.taint.or(self.read(piece));
                    if let Some(&Some(place)) = misread.get(usize::from(index)) {
                        operand.taint = self.misread_taint(place, operand.taint);
                    }
                }
                (Role::Pointer, None) => {
                    let taint = self.read(piece);
                    self.consume(taint, Use::IndirectWrite, None)
                }
                (_, Some(lane)) => spoiled[lane] = spoiled[lane].or(self.read(piece).smeared()),
                (_, None) => {
                    let taint = self.read(piece).smeared();
                    spoiled = spoiled.map(|spoiled| spoiled.or(taint));
                }
            }
        }

        let selects = instruction.opcode == Opcode::Sel && instruction.predicate.is_some();
        let mut results = [Taint::DEFINED; 32];
        for lane in each(writing) {
            let at = usize::from(lane);
            let choice = selects.then(|| usize::from(!has(lanes.holding, lane)));
            results[at] = spoiled[at].or(rules::result(instruction, sources[at], choice));
            if writes_flag(instruction) {
                let is_absorbed = has(lanes.undecided, lane)
                    && rules::absorbs_predicate(instruction, &sources[at]);
                let flag = if is_absorbed {
                    Taint::DEFINED
                } else {
                    results[at]
                };
                self.thread.shadow.write_flag(self.flag_bit(lane), flag);
            }
        }
        for piece in pieces.iter().filter(|piece| piece.role == Role::Result) {
            if let Some(lane) = piece.lane.filter(|&lane| has(writing, lane)) {
                let result = results[usize::from(lane % 32)];
                self.thread.shadow.write(piece.bytes(), result);
            }
        }
    }
}
