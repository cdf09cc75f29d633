//! The threads that share an instruction pointer: a fused pair's two, or one alone.
//!
//! Each thread executes its own path, so fusion changes no result. The pair issues the earlier of
//! its threads' next instructions, with the other thread *off* until the pointer reaches it. So it
//! takes both sides of a branch on which they differ, and runs a loop for the longer count.
//!
//! A pair waits for the later response. A group's threads pair in order, and one-thread groups pair
//! with each other. That is inferred from how Intel's runtime treats `dpasw`.
//!
//! A thread gives way to its partner at a barrier, when it spins, or after 1,024 messages alone.
//! Real hardware might hang. The state's `Fused EU Dispatch`, or a zebin's
//! `require_disable_eufusion`, turns fusion off.

use std::ops::Range;

use eusim_isa::InstIndex;
use eusim_units::timing::Cycle;

use super::Cost;
use super::run_ahead::RunAhead;
use super::scoreboard::{NEVER, ReadyTime};
use super::spin::SpinDetector;
use crate::{Kernel, Thread};

/// A set of the two sides of a fused pair. An EU that is not fused has only side 0.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Sides(u8);

impl Sides {
    pub const NONE: Self = Self(0);
    const FIRST: Self = Self(1);
    pub const BOTH: Self = Self(3);

    #[inline(always)]
    pub fn has(self, side: usize) -> bool {
        self.0 >> side & 1 != 0
    }

    #[inline(always)]
    pub fn with(self, side: usize) -> Self {
        Self(self.0 | 1 << side)
    }

    #[inline(always)]
    fn without(self, side: usize) -> Self {
        Self(self.0 & !(1 << side))
    }

    /// Bit 0 for side 0, and bit 1 for side 1.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0.into()
    }

    #[inline(always)]
    pub fn count(self) -> u64 {
        u64::from(self.0 + 1) >> 1
    }

    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..2).filter(move |&side| self.has(side))
    }
}

/// What is a thread's own in a pair.
#[derive(Default)]
pub(super) struct Member {
    pub run_ahead: RunAhead,
    /// When the barrier that the thread has signalled opens.
    pub barrier: ReadyTime,
    /// The calls that the thread has not returned from.
    pub depth: i32,
    /// The cycles for which the thread was off, which no instruction has been charged with yet.
    pub cycles_off: Cycle,
}

#[derive(Default)]
#[repr(C)]
pub(super) struct Lockstep {
    /// The instructions that issue next, which all threads that are on have executed ahead. If it
    /// is empty, its start is the next instruction, and needs each thread's attention.
    pub run: Range<u32>,
    pub on: Sides,
    live: Sides,
    pub members: [Member; 2],
    /// The cycle up to which `cycles_off` are counted.
    counted: Cycle,
    /// The side that goes first wherever it stands, because the other has given way.
    favoured: Option<usize>,
    spin: SpinDetector,
}

impl Lockstep {
    pub fn start(&mut self, threads: usize, entry: InstIndex, at: Cycle) {
        for member in &mut self.members[..threads] {
            member.run_ahead.start(entry);
            (member.barrier, member.depth) = Default::default();
        }
        self.live = (0..threads).fold(Sides::NONE, Sides::with);
        (self.run, self.on) = (entry.0..entry.0, self.live);
        (self.counted, self.favoured) = (at, None);
    }

    pub fn end(&mut self, side: usize) {
        (self.live, self.on) = (self.live.without(side), self.on.without(side));
    }

    #[inline(always)]
    pub fn is_live(&self) -> bool {
        self.live != Sides::NONE
    }

    /// The index of the instruction that issues next.
    #[inline(always)]
    pub fn next(&self) -> usize {
        self.run.start as usize
    }

    /// Tells the threads how much of [`Self::run`] has issued.
    #[inline(always)]
    pub fn catch_up(&mut self) {
        for side in self.on.iter() {
            self.members[side].run_ahead.skip_to(self.run.start);
        }
    }

    /// Runs ahead each thread that is on and has nothing left to issue. `threads` starts with side
    /// 0's.
    #[inline(always)]
    pub fn refill(&mut self, threads: &mut [Thread], kernel: &Kernel, now: Cycle) {
        for side in self.on.iter() {
            (self.members[side].run_ahead).refill(&mut threads[side], kernel, now);
        }
    }

    /// Notes that `thread`, on `side`, is about to execute an instruction as it issues.
    #[inline(always)]
    pub fn watch(&mut self, side: usize, thread: &Thread) {
        if self.on != self.live && self.spin.is_spinning(thread) {
            self.favoured = Some(1 - side);
        }
    }

    /// Chooses the threads that are on, and their next run. The cycles before `counted` are those
    /// of what has issued. Returns when those threads' barriers are open.
    #[inline(always)]
    pub fn choose(&mut self, counted: Cycle, costs: &[Cost]) -> ReadyTime {
        if (self.live, self.on) == (Sides::FIRST, Sides::FIRST) && self.members[0].cycles_off == 0 {
            self.run = self.members[0].run_ahead.run();
            return self.members[0].barrier;
        }
        let [first, second] = &self.members;
        let runs = [first.run_ahead.run(), second.run_ahead.run()];
        let barrier = first.barrier.max(second.barrier);
        // A pair that is together mostly stays so.
        if self.on == Sides::BOTH
            && runs[0].start == runs[1].start
            && first.cycles_off | second.cycles_off == 0
            && (barrier.time() < NEVER || first.barrier == second.barrier)
        {
            (self.counted, self.favoured) = (counted, None);
            self.run = runs[0].start..runs[0].end.min(runs[1].end);
            return barrier;
        }
        self.choose_of_pair(counted, costs)
    }

    #[inline(never)]
    fn choose_of_pair(&mut self, counted: Cycle, costs: &[Cost]) -> ReadyTime {
        let elapsed = counted - std::mem::replace(&mut self.counted, counted);
        for side in Sides(self.live.0 & !self.on.0).iter() {
            self.members[side].cycles_off += elapsed;
        }
        let on = match self.live {
            Sides::BOTH => self.leaders(costs),
            one => one,
        };
        if std::mem::replace(&mut self.on, on) != on {
            self.spin.reset();
        }
        let start = self.members[usize::from(!on.has(0))].run_ahead.run().start;
        let (mut end, mut barrier) = (u32::MAX, ReadyTime::default());
        for side in self.live.iter() {
            let (member, run) = (&self.members[side], self.members[side].run_ahead.run());
            if on.has(side) {
                end = end.min(if member.cycles_off > 0 {
                    start
                } else {
                    run.end
                });
                barrier = barrier.max(member.barrier);
            } else if run.start > start {
                end = end.min(run.start);
            }
        }
        self.run = start..end;
        barrier
    }

    /// Which of two live threads go first: one that no barrier holds, then one in a deeper call,
    /// and then the one with the lower instruction pointer.
    #[inline(always)]
    fn leaders(&mut self, costs: &[Cost]) -> Sides {
        let next = (self.members.each_ref()).map(|member| member.run_ahead.run().start);
        let is_held = [0, 1].map(|side| {
            self.members[side].barrier.time() >= NEVER && costs[next[side] as usize].awaits_barrier
        });
        if next[0] == next[1] && is_held[0] == is_held[1] {
            self.favoured = None;
            return Sides::BOTH;
        }
        let order = |side: usize| {
            let (is_passed_over, depth) = (self.favoured != Some(side), self.members[side].depth);
            (is_held[side], is_passed_over, -depth, next[side])
        };
        Sides::NONE.with(usize::from(order(1) < order(0)))
    }
}
