//! The instruction stream of one thread slot: what its next instruction waits for, and whom the
//! wait is charged to. The two threads of a fused pair have one stream, and so one scoreboard.

use eusim_core::counters::Stall;
use eusim_core::platform::Generation;
use eusim_isa::InstIndex;
use eusim_units::timing::{Cycle, Response};

use super::Cost;
use super::fetch::Fetcher;
use super::lockstep::Lockstep;
use super::scoreboard::{Dependency, NEVER, ReadyTime, Scoreboard};
use super::sender::{Departure, ResponseTag};
use super::sites::SiteId;
use super::wait::Wait;
use crate::send::{Resolved, Span};
use crate::{Kernel, Thread};

/// What the messages of one `send` hold up. A fused pair sends two.
#[derive(Default)]
pub(super) struct SentMessages {
    /// The last message's registers, or `None` if no lane was on. When it has left, and its site.
    last: Option<([Span; 2], Span)>,
    left: ReadyTime,
    /// The last arrival that is known, and the latest time by which such a message is done with.
    arrival: Option<Cycle>,
    answered: ReadyTime,
    /// How many responses are pending, and the site of the last and the greatest site of them.
    pending: u32,
    pending_site: SiteId,
    greatest_pending_site: SiteId,
}

impl SentMessages {
    #[inline(always)]
    pub fn add(&mut self, site: SiteId, message: &Resolved, departure: &Departure) {
        self.last = Some((message.payload, message.response));
        self.left = ReadyTime::of_site(departure.left, site);
        match departure.response {
            Response::At(time) => {
                let answered = ReadyTime::of_site(time.max(departure.left), site);
                (self.arrival, self.answered) = (Some(time), self.answered.max(answered));
            }
            Response::Pending => {
                (self.pending, self.pending_site) = (self.pending + 1, site);
                self.greatest_pending_site = self.greatest_pending_site.max(site);
            }
        }
    }
}

/// The fields that every issue needs share the host's first cache line, up to the lockstep's first.
#[repr(C, align(64))]
pub(super) struct Stream {
    /// The earliest issue that the last instruction allows.
    pub released: ReadyTime,
    /// When every dependency of the next instruction is met.
    pub ready: ReadyTime,
    /// The first cycle that is not yet counted against an instruction.
    pub counted: Cycle,
    pub program: usize,
    pub lockstep: Lockstep,
    scoreboard: Scoreboard,
    pub fetcher: Fetcher,
    pub started: Cycle,
    /// How many of the stream's memory messages have no known completion time yet.
    unsettled: u32,
    /// The latest known completion time of the stream's memory messages.
    memory_done: ReadyTime,
    /// The token and the arrival of each response that is known while its partner's is pending.
    early: Vec<(Option<u8>, Cycle)>,
}

impl Stream {
    pub fn new(generation: Generation) -> Self {
        Self {
            released: ReadyTime::default(),
            ready: ReadyTime::default(),
            counted: 0,
            program: 0,
            lockstep: Lockstep::default(),
            scoreboard: Scoreboard::new(generation),
            fetcher: Fetcher::default(),
            started: 0,
            unsettled: 0,
            memory_done: ReadyTime::of_site(0, SiteId::NONE),
            early: Vec::new(),
        }
    }

    pub fn start(&mut self, threads: usize, at: Cycle, program: usize, entry: InstIndex) {
        if std::mem::replace(&mut self.program, program) != program {
            self.fetcher = Fetcher::default();
            self.scoreboard.forget_sites();
            self.memory_done = self.memory_done.without_site();
        }
        self.released = ReadyTime::new(at, Stall::OtherStall);
        (self.counted, self.started) = (at, at);
        self.lockstep.start(threads, entry, at);
    }

    /// Chooses the instructions that issue next.
    #[inline(always)]
    pub fn choose(&mut self, costs: &[Cost]) {
        let barrier = self.lockstep.choose(self.counted, costs);
        self.scoreboard.set(Dependency::BARRIER, barrier);
        let (run, fetched) = (&mut self.lockstep.run, &self.fetcher.fetched);
        run.end = match fetched.contains(&run.start) {
            true => run.end.min(fetched.end),
            false => run.start,
        };
    }

    /// Finds the next run, once all of the last has issued. `threads` starts with side 0's.
    #[inline(never)]
    pub fn end_run(&mut self, threads: &mut [Thread], kernel: &Kernel, now: Cycle) {
        self.lockstep.catch_up();
        self.move_on(threads, kernel, now);
    }

    /// Finds the next run, once the threads that are on know what has issued.
    #[inline(always)]
    pub fn move_on(&mut self, threads: &mut [Thread], kernel: &Kernel, now: Cycle) {
        self.lockstep.refill(threads, kernel, now);
        self.choose(&kernel.costs);
    }

    /// Holds the next instruction until its code arrives.
    pub fn await_code(&mut self, arrival: Cycle) {
        self.released = ReadyTime::new(arrival, Stall::InstrFetchStall);
    }

    /// Sets [`Self::ready`] for the next instruction, whose cost is `cost`.
    #[inline(always)]
    pub fn prepare(&mut self, cost: &Cost) {
        let mut ready = self.released.max(self.scoreboard.distant(cost.distance));
        (cost.waits).for_each(|slot| ready = ready.max(self.scoreboard.get(slot)));
        self.ready = ready;
    }

    /// Ends the next instruction's wait at `now`, when it could issue.
    #[inline(always)]
    pub fn end_wait(&mut self, now: Cycle) -> Wait {
        Wait {
            from: std::mem::replace(&mut self.counted, now),
            ready: self.ready,
            until: now,
            on: self.lockstep.on,
        }
    }

    /// Issues the next instruction for the threads that are on, and gives the wait before it.
    #[inline(always)]
    pub fn issue(&mut self, cost: &Cost, now: Cycle) -> Wait {
        let wait = self.end_wait(now);
        (self.counted, self.released) = (now + 1, cost.next.after(now));
        let scoreboard = &mut self.scoreboard;
        (cost.marks).for_each(|(slot, stamp)| scoreboard.set(slot, stamp.after(now)));
        scoreboard.count(cost.counted_in, cost.completion.after(now));
        wait
    }

    /// Holds up what depends on the messages of the `send` that has just issued.
    #[inline(always)]
    pub fn await_messages(&mut self, messages: &SentMessages, token: Option<u8>, now: Cycle) {
        let Some((payload, response)) = messages.last else {
            return;
        };
        self.scoreboard.release(token, payload, messages.left);
        if messages.pending == 0 {
            return self.scoreboard.answer(token, response, messages.answered);
        }
        if let Some(arrival) = messages.arrival {
            self.early.push((token, arrival));
        }
        let never = ReadyTime::of_site(NEVER, messages.pending_site);
        self.scoreboard.answer(token, response, never);
        self.unsettled += messages.pending;
        let sent = ReadyTime::of_site(now, messages.greatest_pending_site);
        self.note_memory(sent, messages.pending_site);
    }

    /// Takes the arrival time of a response that was pending.
    #[inline(always)]
    pub fn answer(&mut self, mut tag: ResponseTag, mut at: Cycle) {
        if self.program != tag.program as usize {
            tag.site = SiteId::NONE;
        }
        if let Some(found) = self.early.iter().position(|&(token, _)| token == tag.token) {
            at = at.max(self.early.remove(found).1);
        }
        let done = ReadyTime::of_site(at, tag.site);
        self.scoreboard.answer(tag.token, tag.response, done);
        self.unsettled -= 1;
        self.note_memory(done, tag.site);
    }

    /// Notes a memory message's end. While any is pending, a fence waits for that of `site`.
    #[inline(always)]
    fn note_memory(&mut self, done: ReadyTime, site: SiteId) {
        self.memory_done = self.memory_done.max(done);
        let ready = if self.unsettled > 0 {
            ReadyTime::of_site(NEVER, site)
        } else {
            self.memory_done
        };
        self.scoreboard.set(Dependency::MEMORY, ready);
    }
}
