//! An execution unit: its threads compete for its pipes.

use std::hint::select_unpredictable;

use eusim_core::counters::{InstructionCounters, Stall, Timing};
use eusim_core::machine::{Arbitration, Machine};
use eusim_core::traffic::ArgumentRanges;
use eusim_isa::InstIndex;
use eusim_units::timing::{Cycle, MemoryPath, Response};

use super::Cost;
use super::pipe::PipeKind;
use super::run_ahead::RunAhead;
use super::scoreboard::{Dependency, NEVER, ReadyTime, Scoreboard};
use super::sender::{ResponseTag, Sender};
use super::sites::{self, SiteId, Sites, Tally};
use crate::{Context, Fault, Kernel, Outcome, Sent, Thread};

/// What the EUs of a subslice share while they advance.
pub struct Shared<'a> {
    pub context: Context<'a>,
    pub machine: &'a Machine,
    pub path: &'a mut MemoryPath<ResponseTag>,
    pub counters: &'a mut [InstructionCounters],
    pub sites: &'a mut Sites,
    pub ranges: &'a ArgumentRanges,
    /// The cycles before the dispatch began, which threads' timestamps include.
    pub epoch: Cycle,
    /// The first cycle of the time slice that the subslice's EUs are simulating, one EU after
    /// another.
    pub period: Cycle,
    /// When the subslice's stores and atomics are next committed.
    pub commit: Cycle,
}

/// Something that the EU cannot handle alone. `thread` is the thread's index within the EU.
pub enum Event {
    Barrier {
        thread: usize,
        at: Cycle,
        dword: u32,
    },
    Ended {
        thread: usize,
        at: Cycle,
    },
    Faulted {
        thread: usize,
        fault: Box<Fault>,
    },
}

/// A thread as a candidate for issue, packed so that the least value wins. From the top bit down:
/// the cycle when it can issue, its rank (how long it has been ready, or alive), and its index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct IssueCandidate(u64);

impl IssueCandidate {
    const RANK: u64 = (1 << 24) - 1;
    const NONE: Self = Self::at(NEVER);

    #[inline(always)]
    fn rank(rank: u64, thread: usize) -> u32 {
        (rank << 4 & Self::RANK) as u32 | thread as u32
    }

    #[inline(always)]
    const fn at(time: Cycle) -> Self {
        Self(time << 24)
    }

    #[inline(always)]
    fn ranked(self, rank: u32) -> Self {
        Self(self.0 | u64::from(rank))
    }

    #[inline(always)]
    fn time(self) -> Cycle {
        self.0 >> 24
    }

    #[inline(always)]
    fn thread(self) -> usize {
        (self.0 & 15) as usize
    }
}

/// The timing state of one thread slot. The fields that every issue needs come first, so that they
/// share one of the host's cache lines.
#[repr(C, align(64))]
struct ThreadTiming {
    /// The earliest issue that the thread's last instruction allows.
    released: ReadyTime,
    /// When every dependency of the thread's next instruction is met.
    ready: ReadyTime,
    /// The first cycle that is not yet counted against an instruction.
    counted: Cycle,
    program: usize,
    /// How many threads the EU had admitted before this one.
    serial: u64,
    run_ahead: RunAhead,
    scoreboard: Scoreboard,
    started: Cycle,
    is_live: bool,
    /// How many of the thread's memory messages have no known completion time yet.
    unsettled: u32,
    /// The latest known completion time of the thread's memory messages.
    memory_done: ReadyTime,
}

/// The dummy pipe that an instruction occupies if it needs no arithmetic pipe. Nothing waits for
/// it.
const NO_PIPE: usize = 7;

pub struct Eu {
    /// The EU's index in its subslice. The EU's thread `t` is in the subslice's slot `t * eus +
    /// number`.
    number: usize,
    eus: usize,
    /// For each thread: its issue candidate, that candidate's rank and index without the time, and
    /// the pipe that its next instruction needs.
    candidates: [(IssueCandidate, u32, PipeKind); 16],
    thread_timings: Vec<ThreadTiming>,
    program: usize,
    /// When the first pipe of each kind is free.
    free: [IssueCandidate; NO_PIPE + 1],
    /// When each arithmetic pipe of each kind is free, earliest first.
    pipes: [[Cycle; 4]; NO_PIPE + 1],
    sender: Sender,
    /// The earliest cycle of the next issue.
    clock: Cycle,
    /// How many instructions have already issued in cycle `clock`.
    issued: u32,
    /// No thread can issue before this cycle.
    next_event: Cycle,
    active_until: Cycle,
    arbitration: Arbitration,
    admitted: u64,
    residents: u32,
    /// The threads that another EU may wake, by opening their barrier.
    at_barrier: u16,
    held_from: Cycle,
    /// The EU's counters. Here `eu_stalled` has every cycle in which the EU held a thread;
    /// [`Self::timing`] subtracts the active ones.
    timing: Timing,
    pub instructions: u64,
    /// The cycles for which instructions have held each kind of pipe.
    pipe_cycles: [Cycle; NO_PIPE + 1],
}

impl Eu {
    pub fn new(machine: &Machine, number: usize) -> Self {
        let mut pipes = [[NEVER; 4]; _];
        for (pipes, kind) in pipes.iter_mut().zip(PipeKind::ARITHMETIC) {
            pipes[..kind.parameters(&machine.eu).count as usize].fill(0);
        }
        Self {
            number,
            eus: machine.subslice.eus as usize,
            candidates: [(IssueCandidate::NONE, 0, PipeKind::Control); 16],
            thread_timings: Vec::new(),
            program: 0,
            free: [IssueCandidate::at(0); _],
            pipes,
            sender: Sender::new(machine),
            clock: 0,
            issued: 0,
            next_event: NEVER,
            active_until: 0,
            arbitration: machine.eu.arbitration,
            admitted: 0,
            residents: 0,
            at_barrier: 0,
            held_from: 0,
            timing: Timing::default(),
            instructions: 0,
            pipe_cycles: [0; _],
        }
    }

    /// The earliest cycle in which a thread might issue, or [`NEVER`] if every thread waits for
    /// something outside the EU.
    #[inline]
    pub fn next_event(&self) -> Cycle {
        self.next_event
    }

    /// The number of the kernel whose context [`Self::advance`] must be given.
    #[inline]
    pub fn program(&self) -> usize {
        self.program
    }

    /// The EU's share of a dispatch's figures, once its threads have ended.
    pub fn timing(&self) -> Timing {
        Timing {
            eu_stalled: self.timing.eu_stalled.saturating_sub(self.timing.eu_active),
            ..self.timing
        }
    }

    /// The work by `now` of each of [`Resource::OF_EU`]: cycles, or for issue, instructions.
    ///
    /// [`Resource::OF_EU`]: eusim_core::limiter::Resource::OF_EU
    pub fn work_by(&self, now: Cycle) -> [u64; 7] {
        let [float, int, long, math, systolic, ..] = self.pipe_cycles;
        let (issue, send) = (self.instructions, self.sender.busy_by(now));
        [float, int, long, math, systolic, issue, send]
    }

    /// Lets a new thread issue from `at` on. `program` numbers its kernel.
    pub fn admit(
        &mut self,
        thread: usize,
        at: Cycle,
        entry: InstIndex,
        (program, kernel): (usize, &Kernel),
    ) {
        while self.thread_timings.len() <= thread {
            let scoreboard = Scoreboard::new(kernel.code.generation());
            let (released, ready) = Default::default();
            self.thread_timings.push(ThreadTiming {
                released,
                ready,
                counted: 0,
                started: 0,
                serial: 0,
                is_live: false,
                program: 0,
                unsettled: 0,
                memory_done: ReadyTime::of_site(0, SiteId::NONE),
                run_ahead: RunAhead::default(),
                scoreboard,
            });
        }
        let thread_timing = &mut self.thread_timings[thread];
        if thread_timing.program != program {
            thread_timing.scoreboard.forget_sites();
            thread_timing.memory_done = thread_timing.memory_done.without_site();
        }
        thread_timing.released = ReadyTime::new(at, Stall::OtherStall);
        thread_timing
            .scoreboard
            .set(Dependency::BARRIER, ReadyTime::default());
        (
            thread_timing.counted,
            thread_timing.started,
            thread_timing.is_live,
        ) = (at, at, true);
        (thread_timing.program, thread_timing.serial) = (program, self.admitted);
        self.admitted += 1;
        if self.residents == 0 {
            self.program = program;
            self.held_from = at;
        }
        self.residents += 1;
        self.thread_timings[thread].run_ahead.start(entry);
        self.wake(thread, kernel);
    }

    pub fn open_barrier(&mut self, thread: usize, at: Cycle, kernel: &Kernel) {
        self.at_barrier &= !(1 << thread);
        self.thread_timings[thread]
            .scoreboard
            .set(Dependency::BARRIER, ReadyTime::new(at, Stall::SyncStall));
        self.wake(thread, kernel);
    }

    /// Takes the arrival time of a response that was pending.
    pub fn answer(&mut self, mut tag: ResponseTag, at: Cycle, kernel: &Kernel) {
        let thread_timing = &mut self.thread_timings[usize::from(tag.thread)];
        if thread_timing.program != tag.program as usize {
            tag.site = SiteId::NONE;
        }
        tag.answered(&mut thread_timing.scoreboard, kernel.code.generation(), at);
        thread_timing.unsettled -= 1;
        thread_timing.note_memory(at, tag.site);
        if thread_timing.ready.time() >= NEVER {
            self.wake(tag.thread.into(), kernel);
        }
    }

    fn wake(&mut self, thread: usize, kernel: &Kernel) {
        if self.thread_timings[thread].is_live {
            let next = self.thread_timings[thread].run_ahead.next();
            self.make_candidate(thread, &kernel.costs[next.get()]);
            self.next_event = self.next_event.min(self.candidates[thread].0.time());
        }
    }

    /// Makes a thread a candidate to issue its next instruction, whose cost is `cost`.
    #[inline(always)]
    fn make_candidate(&mut self, thread: usize, cost: &Cost) {
        let thread_timing = &mut self.thread_timings[thread];
        let scoreboard = &thread_timing.scoreboard;
        let (order, distance) = cost.distance;
        let mut ready = (thread_timing.released).max(scoreboard.distant(order, distance));
        (cost.waits).for_each(|slot| ready = ready.max(scoreboard.get(slot)));
        thread_timing.ready = ready;
        let rank = match self.arbitration {
            Arbitration::LongestWait => ready.time(),
            Arbitration::OldestThread => thread_timing.serial,
        };
        let rank = IssueCandidate::rank(rank, thread);
        self.candidates[thread] = (
            IssueCandidate::at(ready.time()).ranked(rank),
            rank,
            cost.pipe,
        );
    }

    /// The candidate that issues first, among the first `N` threads.
    #[inline(always)]
    fn arbitrate<const N: usize>(&self) -> IssueCandidate {
        let mut best = [IssueCandidate::NONE; 2];
        for (thread, &(candidate, rank, pipe)) in self.candidates[..N].iter().enumerate() {
            let candidate =
                IssueCandidate(candidate.0.max(self.free[pipe as usize].ranked(rank).0));
            best[thread % 2] = if thread < 2 {
                candidate
            } else {
                IssueCandidate(candidate.0.min(best[thread % 2].0))
            };
        }
        IssueCandidate(best[0].0.min(best[1].0))
    }

    /// Issues instructions until the clock reaches `until`, there is an event, or a thread of
    /// another [`Self::program`] is next. The EU runs on past `until`, up to the commit, while that
    /// cannot affect another EU.
    pub fn advance(
        &mut self,
        threads: &mut [Thread],
        shared: &mut Shared,
        until: Cycle,
    ) -> Option<Event> {
        let costs = &shared.context.kernel.costs;
        loop {
            let winner = match self.thread_timings.len() {
                ..=2 => self.arbitrate::<2>(),
                3..=4 => self.arbitrate::<4>(),
                5..=7 => self.arbitrate::<7>(),
                8 => self.arbitrate::<8>(),
                _ => self.arbitrate::<16>(),
            };
            let now = winner.time().max(self.clock);
            let number = winner.thread();
            if now >= until
                && (now >= shared.commit
                    || self.at_barrier != 0
                    || self.thread_timings[number].run_ahead.is_empty())
            {
                self.next_event = now;
                return None;
            }
            let thread_timing = &mut self.thread_timings[number];
            if thread_timing.program != self.program {
                (self.program, self.next_event) = (thread_timing.program, now);
                return None;
            }
            let (index, slot) = (
                thread_timing.run_ahead.next().get(),
                number * self.eus + self.number,
            );
            let mut event = None;
            if thread_timing.run_ahead.take() {
                self.issue(
                    number,
                    &costs[index],
                    (&mut shared.counters[index], shared.sites),
                    shared.machine,
                    now,
                );
            } else {
                event = self.execute(number, &mut threads[slot], shared, now);
                if let Some(Event::Ended { .. } | Event::Faulted { .. }) = event {
                    return event;
                }
            }
            let run_ahead = &mut self.thread_timings[number].run_ahead;
            if run_ahead.is_empty() {
                run_ahead.refill(&mut threads[slot], shared.context.kernel, now);
            }
            let next = run_ahead.next();
            self.make_candidate(number, &costs[next.get()]);
            if event.is_some() {
                return event;
            }
        }
    }

    /// Issues an instruction that the thread could not execute ahead of the clock.
    #[inline(never)]
    fn execute(
        &mut self,
        number: usize,
        thread: &mut Thread,
        shared: &mut Shared,
        now: Cycle,
    ) -> Option<Event> {
        let index = thread.next().get();
        let outcome = match thread.step(&mut shared.context, shared.epoch + now) {
            Ok(outcome) => outcome,
            Err(fault) => {
                return Some(Event::Faulted {
                    thread: number,
                    fault,
                });
            }
        };
        let cost = &shared.context.kernel.costs[index];
        match outcome {
            Outcome::Blocked => {
                self.thread_timings[number].released =
                    ReadyTime::new(shared.commit, Stall::SendStall)
            }
            Outcome::AtBarrier => self.await_barrier(number),
            _ => self.issue(
                number,
                cost,
                (&mut shared.counters[index], shared.sites),
                shared.machine,
                now,
            ),
        }
        if !matches!(outcome, Outcome::Sent(_) | Outcome::Ended) {
            return None;
        }
        let at = self.send(number, thread, index, shared, now);
        match outcome {
            Outcome::Ended => {
                self.retire(number, at);
                return Some(Event::Ended { thread: number, at });
            }
            Outcome::Sent(Sent::Barrier(dword)) => {
                // The thread's next wait may be for another named barrier, which is already open.
                if !thread.is_notified() {
                    self.await_barrier(number);
                }
                return Some(Event::Barrier {
                    thread: number,
                    at,
                    dword,
                });
            }
            Outcome::Sent(Sent::AwaitsCommit) => {
                self.thread_timings[number].run_ahead.awaited = shared.commit
            }
            _ => {}
        }
        None
    }

    fn await_barrier(&mut self, thread: usize) {
        self.at_barrier |= 1 << thread;
        let scoreboard = &mut self.thread_timings[thread].scoreboard;
        scoreboard.set(Dependency::BARRIER, ReadyTime::new(NEVER, Stall::SyncStall));
    }

    #[inline(always)]
    fn issue(
        &mut self,
        thread: usize,
        cost: &Cost,
        (counters, sites): (&mut InstructionCounters, &mut Sites),
        machine: &Machine,
        now: Cycle,
    ) {
        let thread_timing = &mut self.thread_timings[thread];
        let ready = thread_timing.ready;
        let arbitration = if cost.pipe == PipeKind::Send {
            Stall::SendStall
        } else {
            Stall::PipeStall
        };
        counters.executions += 1;
        counters.cycles[Stall::Active as usize] += 1;
        let waited = ready.time() - thread_timing.counted;
        counters.cycles[ready.cause()] += waited;
        if ready.site() != SiteId::NONE {
            sites.traffic(ready.site()).wait_cycles += waited;
        }
        counters.cycles[arbitration as usize] += now - ready.time();
        (thread_timing.counted, thread_timing.released) = (now + 1, cost.next.after(now));
        let scoreboard = &mut thread_timing.scoreboard;
        (cost.marks).for_each(|(slot, stamp)| scoreboard.set(slot, stamp.after(now)));
        scoreboard.count(cost.counted_in, now + Cycle::from(cost.latency));

        let busy_until = now + Cycle::from(cost.occupancy);
        let is_arithmetic = (cost.pipe as usize) < PipeKind::ARITHMETIC.len();
        let kind = select_unpredictable(is_arithmetic, cost.pipe as usize, NO_PIPE);
        // The pipes of a kind stay sorted by time, so the first is the one that was free.
        let pipes = &mut self.pipes[kind];
        pipes[0] = busy_until;
        for pipe in 0..if pipes[1] == NEVER { 0 } else { 3 } {
            (pipes[pipe], pipes[pipe + 1]) = (
                pipes[pipe].min(pipes[pipe + 1]),
                pipes[pipe].max(pipes[pipe + 1]),
            );
        }
        self.free[kind] = IssueCandidate::at(pipes[0]);
        self.pipe_cycles[kind] += Cycle::from(cost.occupancy);
        self.timing.eu_active += busy_until.saturating_sub(now.max(self.active_until));
        self.active_until = self.active_until.max(busy_until);
        self.issued = if now > self.clock { 1 } else { self.issued + 1 };
        (self.clock, self.issued) = if self.issued >= machine.eu.issue_width {
            (now + 1, 0)
        } else {
            (now, self.issued)
        };
        self.instructions += 1;
    }

    /// Times the message that a thread has just sent, and returns the cycle in which it has left
    /// the EU.
    fn send(
        &mut self,
        number: usize,
        thread: &Thread,
        index: usize,
        shared: &mut Shared,
        now: Cycle,
    ) -> Cycle {
        let kernel = shared.context.kernel;
        let Some(message) = thread.message(kernel, index) else {
            return now + 1;
        };
        let (thread_timing, generation) = (
            &mut self.thread_timings[number],
            shared.machine.isa.generation,
        );
        let (port, cost) = (&mut shared.context.ports.data, &kernel.costs[index]);
        let target = sites::target(&message.message, port, shared.ranges, shared.context.memory);
        let (site, before) = (
            shared.sites.find(cost.site, target),
            Tally::of(&port.counters),
        );
        let tag = ResponseTag {
            eu: self.number as u8,
            thread: number as u8,
            program: self.program as u32,
            site,
            token: cost.token,
            response: message.response,
        };
        let units = (&mut *shared.path, &mut *port);
        let departure = self
            .sender
            .send(message, tag, shared.machine, units, shared.period, now);
        let traffic = shared.sites.traffic(site);
        traffic.queue_cycles += now - thread_timing.ready.time();
        sites::count(
            traffic,
            &message.message,
            (port, before),
            shared.machine.slm.banks,
        );
        self.free[PipeKind::Send as usize] = IssueCandidate::at(departure.room);
        tag.released(
            &mut thread_timing.scoreboard,
            generation,
            message.payload,
            departure.left,
        );
        let arrival = match departure.response {
            Response::At(time) => time.max(departure.left),
            Response::Pending => NEVER,
        };
        tag.answered(&mut thread_timing.scoreboard, generation, arrival);
        if arrival == NEVER {
            thread_timing.unsettled += 1;
            thread_timing.note_memory(now, site);
        }
        departure.left
    }

    fn retire(&mut self, thread: usize, at: Cycle) {
        let thread_timing = &mut self.thread_timings[thread];
        thread_timing.is_live = false;
        self.candidates[thread].0 = IssueCandidate::NONE;
        self.at_barrier &= !(1 << thread);
        self.timing.thread_cycles += thread_timing.counted - thread_timing.started;
        self.timing.cycles = self.timing.cycles.max(at);
        self.residents -= 1;
        if self.residents == 0 {
            self.timing.eu_stalled += self.active_until.saturating_sub(self.held_from);
        }
    }
}

impl ThreadTiming {
    fn note_memory(&mut self, done: Cycle, site: SiteId) {
        self.memory_done = self.memory_done.max(ReadyTime::of_site(done, site));
        let ready = if self.unsettled > 0 {
            ReadyTime::of_site(NEVER, site)
        } else {
            self.memory_done
        };
        self.scoreboard.set(Dependency::MEMORY, ready);
    }
}
