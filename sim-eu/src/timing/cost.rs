//! What an instruction waits for and what it holds up, worked out once.

use std::ops::Range;

use eusim_core::counters::Stall;
use eusim_core::machine::Machine;
use eusim_core::platform::Generation;
use eusim_core::size::Grfs;
use eusim_isa::analysis::footprint::{Piece, Role, is_branch, writes_flag};
use eusim_isa::analysis::storage::{ACCUMULATORS, ADDRESS, FLAGS, GRF};
use eusim_isa::message::{Lengths, Message};
use eusim_isa::{
    Descriptor, DistancePipe, Instruction, Location, Opcode, Register, Send, Source, SyncFunction,
    TokenMode,
};

use super::banks::read_cycles;
use super::pipe::{self, PipeKind};
use super::scoreboard::{AwaitedPipe, Dependency, Distance, PipeIndex, ReadyTime, TOKENS};
use super::sites::SiteId;

/// A list that mostly has one item or none. An empty list holds a harmless stand-in, so that
/// iterating spares the host a branch that it cannot predict.
pub(super) struct ShortList<T> {
    first: T,
    rest: Box<[T]>,
}

impl<T: Copy + Ord> ShortList<T> {
    fn new(mut items: Vec<T>, stand_in: T) -> Self {
        items.sort_unstable();
        items.dedup();
        let (&first, rest) = items.split_first().unwrap_or((&stand_in, &[]));
        Self {
            first,
            rest: rest.into(),
        }
    }

    #[inline(always)]
    pub fn for_each(&self, mut each: impl FnMut(T)) {
        each(self.first);
        self.rest.iter().copied().for_each(each);
    }
}

const NO_MARK: (Dependency, ReadyTime) = (Dependency::NEVER_READ, ReadyTime::new(0, Stall::Active));

pub(crate) struct Cost {
    pub(super) pipe: PipeKind,
    /// The cycles for which the pipe takes nothing else.
    pub(super) occupancy: u16,
    /// When the instruction completes, from its issue.
    pub(super) completion: ReadyTime,
    /// When the thread's next instruction can issue at the earliest, from this one's issue.
    pub(super) next: ReadyTime,
    pub(super) waits: ShortList<Dependency>,
    pub(super) distance: Distance,
    /// The in-order pipe whose register distances count this instruction.
    pub(super) counted_in: PipeIndex,
    /// The scoreboard entries that the instruction sets, with times relative to its issue. A
    /// message's entries are set later, when their times are known.
    pub(super) marks: ShortList<(Dependency, ReadyTime)>,
    pub(super) token: Option<u8>,
    /// Whether the instruction waits for a barrier to open.
    pub(super) awaits_barrier: bool,
    /// What the instruction adds to its thread's depth of calls, if it jumps.
    pub(super) nesting: i8,
    /// The first site of a `send`, or of any other instruction that sets a token.
    pub(crate) site: SiteId,
}

impl Cost {
    pub fn nothing() -> Self {
        Self {
            pipe: PipeKind::Control,
            occupancy: 1,
            completion: ReadyTime::new(1, Stall::DistStall),
            next: ReadyTime::new(1, Stall::OtherStall),
            waits: ShortList::new(Vec::new(), Dependency::NEVER_SET),
            distance: Distance::NONE,
            counted_in: AwaitedPipe::NEVER_AWAITED,
            marks: ShortList::new(Vec::new(), NO_MARK),
            token: None,
            awaits_barrier: false,
            nesting: 0,
            site: SiteId::NONE,
        }
    }

    /// `site` is for the instruction to take, if it needs one.
    pub fn new(
        instruction: &Instruction,
        pieces: &[Piece],
        machine: &Machine,
        site: SiteId,
    ) -> Self {
        let sets_token = (instruction.swsb.token).is_some_and(|token| token.mode == TokenMode::Set);
        let site = match sets_token || instruction.send.is_some() {
            true => site,
            false => SiteId::NONE,
        };
        let mut builder = Builder {
            instruction,
            machine,
            waits: Vec::new(),
            marks: Vec::new(),
            cost: Self {
                site,
                ..Self::nothing()
            },
        };
        builder.pipe(pieces);
        builder.flags();
        pieces.iter().for_each(|piece| builder.piece(piece));
        match instruction.send {
            Some(send) => builder.send(send),
            None if matches!(
                instruction.opcode,
                Opcode::Wait | Opcode::Sync(SyncFunction::Bar)
            ) =>
            {
                builder.waits.push(Dependency::BARRIER)
            }
            None => {}
        }
        if !builder.tracks_grfs() {
            builder.annotations();
        }
        Self {
            awaits_barrier: builder.waits.contains(&Dependency::BARRIER),
            nesting: match instruction.opcode {
                Opcode::Call | Opcode::Calla => 1,
                Opcode::Ret => -1,
                _ => 0,
            },
            waits: ShortList::new(builder.waits, Dependency::NEVER_SET),
            marks: ShortList::new(builder.marks, NO_MARK),
            ..builder.cost
        }
    }
}

struct Builder<'a> {
    instruction: &'a Instruction,
    machine: &'a Machine,
    waits: Vec<Dependency>,
    marks: Vec<(Dependency, ReadyTime)>,
    cost: Cost,
}

impl Builder<'_> {
    fn generation(&self) -> Generation {
        self.machine.isa.generation
    }

    fn tracks_grfs(&self) -> bool {
        !self.generation().caps().has_software_scoreboard
    }

    fn pipe(&mut self, pieces: &[Piece]) {
        let grf_size = self.generation().grf_size().get();
        let (instruction, eu, cost) = (self.instruction, &self.machine.eu, &mut self.cost);
        match instruction.opcode {
            _ if instruction.send.is_some() => cost.pipe = PipeKind::Send,
            opcode if is_branch(opcode) => {
                cost.next = ReadyTime::new(eu.branch_latency.max(1).into(), Stall::ControlStall)
            }
            Opcode::Nop | Opcode::Sync(_) | Opcode::Wait | Opcode::Illegal => {}
            _ => {
                cost.pipe = PipeKind::of(instruction, self.machine.isa, eu);
                let pipe = cost.pipe.parameters(eu);
                let cycles = pipe::cycles(instruction, cost.pipe, eu);
                let (busy, gap) = match (instruction.opcode, eu.banks) {
                    (Opcode::Dpas(_), _) if instruction.options.atomic => (cycles, 0),
                    // `dpas` loads one register of src1 in each cycle, whatever its repeat count.
                    (Opcode::Dpas(shape), _) => (cycles.max(shape.depth.into()), eu.systolic_gap),
                    (_, Some(banks)) => {
                        let sources = instruction.sources().count();
                        (cycles.max(read_cycles(pieces, sources, banks, grf_size)), 0)
                    }
                    _ => (cycles, 0),
                };
                cost.occupancy = (busy + gap) as u16;
                cost.completion =
                    ReadyTime::new((pipe.latency + busy - 1).into(), Stall::DistStall);
                let held = if eu.pipe_holds_thread { busy } else { 1 };
                cost.next = ReadyTime::new(held.max(eu.issue_interval).into(), Stall::PipeStall);
            }
        }
    }

    /// Marks a result as ready `latency` cycles after the instruction's last pass enters its pipe.
    fn mark(&mut self, slot: Dependency, latency: u32) {
        let time = latency + u32::from(self.cost.occupancy) - 1;
        self.marks
            .push((slot, ReadyTime::new(time.into(), Stall::DistStall)));
    }

    fn flags(&mut self) {
        let instruction = self.instruction;
        let first = usize::from(instruction.flag + instruction.channel_offset / 16);
        for slot in
            (first..first + usize::from(instruction.exec_size.div_ceil(16))).map(Dependency::flag)
        {
            self.waits.extend(instruction.predicate.map(|_| slot));
            if writes_flag(instruction) {
                self.mark(slot, self.machine.eu.flag_latency);
            }
        }
    }

    /// Adds the dependencies of one part of an operand. Hardware tracks architecture registers on
    /// every generation.
    fn piece(&mut self, piece: &Piece) {
        let (bytes, eu) = (piece.bytes(), &self.machine.eu);
        let size = self.generation().grf_size().get();
        let units = |file: Range<usize>, size: usize| {
            (bytes.start - file.start) / size..(bytes.end - file.start).div_ceil(size)
        };
        let (units, slot, latency): (_, fn(usize) -> Dependency, _) = match bytes.start {
            at if FLAGS.contains(&at) => (units(FLAGS, 2), Dependency::flag, eu.flag_latency),
            at if ADDRESS.contains(&at) => (0..1, |_| Dependency::ADDRESS, eu.flag_latency),
            at if ACCUMULATORS.contains(&at) => (
                units(ACCUMULATORS, size),
                Dependency::accumulator,
                eu.accumulator_latency,
            ),
            at if GRF.contains(&at) && self.tracks_grfs() && self.instruction.send.is_none() => {
                return self.grfs(units(GRF, size), piece.role == Role::Result);
            }
            _ => return,
        };
        for slot in units.map(slot) {
            match piece.role {
                Role::Result => self.mark(slot, latency),
                _ => self.waits.push(slot),
            }
        }
    }

    fn grfs(&mut self, numbers: Range<usize>, is_written: bool) {
        for number in numbers {
            if !(is_written && self.instruction.options.no_dd_check) {
                self.waits.push(Dependency::grf_written(number));
            }
            if is_written {
                self.waits.push(Dependency::grf_released(number));
                self.marks
                    .push((Dependency::grf_written(number), self.cost.completion));
            }
        }
    }

    fn send(&mut self, send: Send) {
        let (instruction, generation) = (self.instruction, self.generation());
        let [descriptor, extended] =
            [send.descriptor, send.extended].map(|descriptor| match descriptor {
                Descriptor::Immediate(bits) => bits,
                Descriptor::Address(_) => 0,
            });
        let message = Message::of_send(
            generation,
            &send,
            [descriptor, extended],
            instruction.exec_size,
        );
        if matches!(message, Ok(Message::Fence(fence)) if !fence.slm) {
            self.waits.push(Dependency::MEMORY);
        }
        if !self.tracks_grfs() {
            return;
        }
        // Where the lengths are in a0, an operand's first register stands for all of it.
        let lengths = Lengths::new(generation, &send, descriptor, extended);
        let numbers = |location, length: Grfs| match location {
            Some(Location::Direct {
                register: Register::Grf(first),
                ..
            }) => first.into()..usize::from(first) + length.0.max(1) as usize,
            _ => 0..0,
        };
        for (source, length) in instruction.src.iter().zip([lengths.src0, lengths.src1]) {
            if let Some(Source::Register(source)) = source {
                self.grfs(numbers(Some(source.location), length), false);
            }
        }
        self.grfs(
            numbers(instruction.dst.map(|dst| dst.location), lengths.response),
            true,
        );
    }

    fn annotations(&mut self) {
        let (instruction, isa) = (self.instruction, self.machine.isa);
        if let Some(AwaitedPipe::Pipe(pipe)) =
            pipe::counted_in(instruction, isa).map(AwaitedPipe::of)
        {
            self.cost.counted_in = pipe;
        }
        if let Some(distance) = instruction.swsb.distance {
            let pipe = match distance.pipe {
                DistancePipe::Inferred => pipe::inferred(instruction, isa.generation),
                pipe => pipe,
            };
            self.cost.distance = Distance::new(AwaitedPipe::of(pipe), distance.count);
        }
        if let Some(token) = instruction.swsb.token {
            let (done, released) = (
                Dependency::token_done(token.sbid),
                Dependency::token_released(token.sbid),
            );
            self.waits.push(if token.mode == TokenMode::Source {
                released
            } else {
                done
            });
            if token.mode == TokenMode::Set {
                self.cost.token = Some(token.sbid);
                let times = [
                    (done, self.cost.completion.time()),
                    (released, self.cost.occupancy.into()),
                ];
                let site = self.cost.site;
                self.marks
                    .extend(times.map(|(slot, time)| (slot, ReadyTime::of_site(time, site))));
            }
        }
        let slot = match instruction.opcode {
            Opcode::Sync(SyncFunction::Allrd) => Dependency::token_released,
            Opcode::Sync(SyncFunction::Allwr) => Dependency::token_done,
            _ => return,
        };
        let chosen = match instruction.src[0] {
            Some(Source::Immediate { bits, .. }) => bits,
            _ => !0,
        };
        self.waits
            .extend((0..TOKENS).filter(|sbid| chosen >> sbid & 1 != 0).map(slot));
    }
}
