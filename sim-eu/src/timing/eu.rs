//! An execution unit, or a fused pair of them: its threads compete for its pipes.

mod activity;
mod execute;
mod messages;

use std::ops::Range;

use eusim_core::counters::{InstructionCounters, Stall, Timing};
use eusim_core::machine::Machine;
use eusim_core::traffic::ArgumentRanges;
use eusim_isa::InstIndex;
use eusim_units::timing::{Cycle, MemoryPath, Response};

use self::activity::Activity;
use super::Cost;
use super::arbiter::{Arbiter, SLOTS};
use super::scoreboard::{NEVER, ReadyTime};
use super::sender::{Purpose, ResponseTag, Sender};
use super::sites::{SiteId, Sites};
use super::stream::Stream;
use crate::send::Span;
use crate::{Context, Fault, Kernel, Thread};

/// What the EUs of a subslice share while they advance.
pub struct Shared<'a> {
    pub context: Context<'a>,
    pub machine: &'a Machine,
    pub path: &'a mut MemoryPath<ResponseTag>,
    /// The counters of each instruction, but for its active cycles, which equal its executions.
    pub counters: &'a mut [InstructionCounters],
    pub sites: &'a mut Sites,
    pub ranges: &'a ArgumentRanges,
    /// Where the EU leaves its events. It stops as soon as there is one.
    pub events: &'a mut Vec<Event>,
    /// The cycles before the dispatch began, which threads' timestamps include.
    pub epoch: Cycle,
    /// The first cycle of the time slice that the subslice's EUs are simulating, one EU after
    /// another.
    pub period: Cycle,
    /// When the subslice's stores and atomics are next committed.
    pub commit: Cycle,
    /// Whether the dispatcher may give the EU another thread before the commit.
    pub may_admit: bool,
}

/// Something that the EU cannot handle alone. `thread` is an index into the subslice's threads.
pub enum Event {
    Barrier {
        thread: usize,
        at: Cycle,
        dword: u32,
    },
    /// `vacates` is false while the other thread of a fused pair still holds the slot.
    Ended {
        thread: usize,
        at: Cycle,
        vacates: bool,
    },
    Faulted {
        thread: usize,
        fault: Box<Fault>,
    },
}

/// A fused pair is timed as one EU, each of whose thread slots holds a thread on either side.
pub struct Eu {
    /// The EUs of the subslice that this one stands for, of `subslice_eus`.
    eus: Range<usize>,
    subslice_eus: usize,
    arbiter: Arbiter,
    /// The stream of each thread slot that has been used.
    streams: Vec<Stream>,
    program: usize,
    sender: Sender,
    /// No thread can issue before this cycle.
    next_event: Cycle,
    admitted: u64,
    /// The thread slots that are taken.
    residents: u32,
    /// The threads that another EU may wake, by opening their barrier: two bits for each slot.
    at_barrier: u32,
    activity: Activity,
    /// When a thread last ended, and the lifetimes of all that have.
    last_end: Cycle,
    thread_cycles: Cycle,
}

impl Eu {
    /// `eus` has the number of one EU in its subslice, or those of a fused pair.
    pub fn new(machine: &Machine, eus: Range<usize>) -> Self {
        Self {
            sender: Sender::new(machine, eus.len()),
            eus,
            subslice_eus: machine.subslice.eus as usize,
            arbiter: Arbiter::new(machine),
            streams: Vec::new(),
            program: 0,
            next_event: NEVER,
            admitted: 0,
            residents: 0,
            at_barrier: 0,
            activity: Default::default(),
            last_end: 0,
            thread_cycles: 0,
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

    /// The number of the kernel that a thread slot runs, or last ran.
    #[inline]
    pub fn program_in(&self, slot: usize) -> usize {
        self.streams[slot].program
    }

    /// The thread slots that are taken.
    #[inline]
    pub fn residents(&self) -> u32 {
        self.residents
    }

    /// The instructions of all threads. What a pair issues for both counts twice.
    #[inline]
    pub fn instructions(&self) -> u64 {
        self.arbiter.issues + self.activity.joint_issues
    }

    /// The EU's share of a dispatch's figures, once its threads have ended.
    pub fn timing(&self) -> Timing {
        Timing {
            cycles: self.last_end,
            eu_active: self.activity.active(),
            eu_stalled: self.activity.stalled(),
            thread_cycles: self.thread_cycles,
            ..Timing::default()
        }
    }

    /// The work by `now` of each of [`Resource::OF_EU`]: cycles, or for issue, instructions.
    ///
    /// [`Resource::OF_EU`]: eusim_core::limiter::Resource::OF_EU
    pub fn work_by(&self, now: Cycle) -> [u64; 7] {
        let [float, int, long, math, systolic, ..] = self.arbiter.pipe_cycles;
        let (issue, send) = (self.arbiter.issues, self.sender.busy_by(now));
        [float, int, long, math, systolic, issue, send]
    }

    /// The index among the subslice's threads of the one on side 0 of `slot`. Side 1's follows it.
    #[inline(always)]
    fn first_thread(&self, slot: usize) -> usize {
        slot * self.subslice_eus + self.eus.start
    }

    /// Lets one new thread, or a pair's two, issue from `at` on. `program` numbers their kernel.
    pub fn admit(
        &mut self,
        slot: usize,
        threads: usize,
        at: Cycle,
        entry: InstIndex,
        (program, kernel): (usize, &Kernel),
    ) {
        while self.streams.len() <= slot {
            self.streams.push(Stream::new(kernel.code.generation()));
        }
        let stream = &mut self.streams[slot];
        stream.start(threads, at, program, entry);
        self.arbiter.admit(slot, self.admitted);
        stream.choose(&kernel.costs);
        self.admitted += 1;
        if self.residents == 0 {
            self.program = program;
        }
        self.residents += 1;
        (0..threads).for_each(|side| self.activity.admit(side, at));
        self.wake(slot, kernel);
    }

    /// `thread` is an index into the subslice's threads.
    pub fn open_barrier(&mut self, thread: usize, at: Cycle, kernel: &Kernel) {
        let slot = thread / self.subslice_eus;
        let side = thread - self.first_thread(slot);
        self.at_barrier &= !(1 << (2 * slot + side));
        let stream = &mut self.streams[slot];
        stream.lockstep.members[side].barrier = ReadyTime::new(at, Stall::SyncStall);
        stream.lockstep.catch_up();
        stream.choose(&kernel.costs);
        self.wake(slot, kernel);
    }

    /// Takes the arrival time of a response that was pending.
    pub fn answer(&mut self, tag: ResponseTag, at: Cycle, kernel: &Kernel) {
        let stream = &mut self.streams[usize::from(tag.slot)];
        match tag.purpose {
            Purpose::Message => stream.answer(tag, at),
            Purpose::Fetch => stream.await_code(at),
            Purpose::Prefetch => return,
        }
        if stream.lockstep.is_live() {
            self.wake(tag.slot.into(), kernel);
        }
    }

    #[inline(always)]
    fn wake(&mut self, slot: usize, kernel: &Kernel) {
        let stream = &mut self.streams[slot];
        offer(&mut self.arbiter, slot, stream, &kernel.costs);
        self.next_event = self.next_event.min(stream.ready.time());
    }

    /// Issues instructions until the clock reaches `until`, there is an event, or a thread of
    /// another [`Self::program`] is next. The EU runs on past `until`, up to the commit, while that
    /// cannot affect another EU, and nothing outside can wake or add a thread.
    pub fn advance(&mut self, threads: &mut [Thread], shared: &mut Shared, until: Cycle) {
        // The search for the next issue is unrolled for so many slots.
        match self.streams.len() {
            ..=2 => self.advance_slots::<2>(threads, shared, until),
            3..=4 => self.advance_slots::<4>(threads, shared, until),
            5..=7 => self.advance_slots::<7>(threads, shared, until),
            8 => self.advance_slots::<8>(threads, shared, until),
            9..=10 => self.advance_slots::<10>(threads, shared, until),
            _ => self.advance_slots::<SLOTS>(threads, shared, until),
        }
    }

    #[inline(never)]
    fn advance_slots<const N: usize>(
        &mut self,
        threads: &mut [Thread],
        shared: &mut Shared,
        until: Cycle,
    ) {
        let kernel = shared.context.kernel;
        let costs = &*kernel.costs;
        loop {
            let horizon = match shared.may_admit || self.at_barrier != 0 {
                true => until,
                false => shared.commit,
            };
            let (streams, counters) = (&mut self.streams[..], &mut *shared.counters);
            // With lengths that match, one bounds check serves an instruction, its successor and its counters.
            let (issued_costs, next_costs) =
                (&costs[..counters.len()], &costs[1..][..counters.len()]);
            // Issues what threads have executed ahead, up to an instruction that none has.
            let mut winner = self.arbiter.winner::<N>();
            let (slot, now, is_fetched) = loop {
                let (slot, index, now) = self.arbiter.turn_of(winner);
                if now >= horizon {
                    self.next_event = now;
                    return;
                }
                let stream = &mut streams[slot];
                let end = stream.lockstep.run.end;
                if index >= end && now >= until {
                    self.next_event = now;
                    return;
                }
                if stream.program != self.program {
                    (self.program, self.next_event) = (stream.program, now);
                    return;
                }
                if index >= end {
                    break (slot, now, stream.fetcher.fetched.contains(&index));
                }
                // The host is fastest at this loop if what the next issue depends on comes first,
                // and the search among the other slots does not wait for this one.
                self.arbiter.occupy(slot, now);
                self.arbiter.withdraw(slot);
                let issued = &issued_costs[index as usize];
                let wait = stream.issue(issued, now);
                let (mut next, mut cost) = (index + 1, &next_costs[index as usize]);
                stream.lockstep.run.start = next;
                if next == end {
                    let first = slot * self.subslice_eus + self.eus.start;
                    stream.end_run(&mut threads[first..], kernel, now);
                    next = stream.lockstep.run.start;
                    cost = &costs[next as usize];
                }
                stream.prepare(cost);
                let rival = self.arbiter.winner::<N>();
                winner = rival.earlier(self.arbiter.offer(slot, stream.ready.time(), (next, cost)));
                let counters = &mut counters[index as usize];
                wait.charge_as(Stall::PipeStall, counters, shared.sites);
                counters.executions += wait.on.count();
                self.activity.work(wait.on, now, issued.occupancy.into());
            };
            match is_fetched {
                true => self.execute(slot, threads, shared, now),
                false => self.fetch(slot, shared, now),
            }
            if !shared.events.is_empty() {
                return;
            }
        }
    }

    /// Looks in the instruction cache for the next instruction of `slot`, which could issue `now`.
    #[inline(never)]
    fn fetch(&mut self, slot: usize, shared: &mut Shared, now: Cycle) {
        let (tag, kernel) = (self.tag(slot, Purpose::Fetch), shared.context.kernel);
        let (stream, cache) = (&mut self.streams[slot], &shared.machine.instruction_cache);
        let index = stream.lockstep.next();
        let code = (&kernel.lines, index as u32);
        let arrival = match (stream.fetcher).fetch(code, cache.as_ref(), shared.path, tag, now) {
            Response::At(arrival) => arrival,
            Response::Pending => NEVER,
        };
        if arrival > now {
            let counters = &mut shared.counters[index];
            (stream.end_wait(now)).charge(kernel.costs[index].pipe, counters, shared.sites);
            stream.await_code(arrival);
        }
        stream.choose(&kernel.costs);
        offer(&mut self.arbiter, slot, stream, &kernel.costs);
    }

    /// The tag of a response to `slot` that no token or register waits for.
    #[inline(always)]
    fn tag(&self, slot: usize, purpose: Purpose) -> ResponseTag {
        ResponseTag {
            eu: self.eus.start as u8,
            slot: slot as u8,
            program: self.program as u32,
            site: SiteId::NONE,
            purpose,
            token: None,
            response: Span::default(),
        }
    }
}

/// Makes the stream in `slot` a candidate to issue its next instruction.
#[inline(always)]
fn offer(arbiter: &mut Arbiter, slot: usize, stream: &mut Stream, costs: &[Cost]) {
    let (index, cost) = (stream.lockstep.run.start, &costs[stream.lockstep.next()]);
    stream.prepare(cost);
    arbiter.offer(slot, stream.ready.time(), (index, cost));
}
