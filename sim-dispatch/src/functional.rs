//! A run without time. Each subslice has a queue of groups, and runs one at a time while
//! it can, which keeps the host's caches warm.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Mutex, PoisonError, RwLock};

use eusim_eu::{Context, Fault, Outcome, Sent, Thread};
use eusim_units::Memory;
use eusim_units::timing::Cycle;

use crate::DispatchError;
use crate::index::ThreadSlot;
use crate::job::{Group, Job, Source, Stages, Totals};
use crate::placement::{Capacity, RoundRobin};
use crate::subslice::Subslice;
use crate::watchdog::Watchdog;
use crate::workers::{Workers, lock, with_workers};

/// A thread gives way after this many instructions, in case it spins on another's result.
const TURN: u64 = 1 << 12;
/// The tick of the other clock, which changes both dwords of a time, and the difference of two times.
const OTHER_TICK: Cycle = (1 << 32) + 1021;
/// A subslice stops for the commit after this many instructions, or with this many lines buffered.
/// The first rounds are shorter, since they tell whether the job is worth sharing.
const ROUND: u64 = 1 << 16;
const FIRST_ROUND: u64 = 1 << 10;
const BACKLOG: usize = 1 << 11;
/// A round can change host threads after this many instructions, so that a slower host thread holds
/// up no other.
const SLICE: u64 = 1 << 13;
/// The groups that a subslice is given before it has room to run them.
const QUEUED_GROUPS: usize = 1 << 7;
/// A round of fewer instructions is not worth waking another host thread for.
const WORTH_SHARING: u64 = 2000;
/// A job that starts with this many groups shares its first round too, so that each host thread
/// allocates what its own subslices use.
const MANY_GROUPS: u64 = 32;

/// Aligned, so that host threads share no pair of cache lines.
#[repr(align(128))]
struct FunctionalSubslice<'a, S: Stages> {
    subslice: Subslice<'a, S>,
    queue: VecDeque<Group<S::Work>>,
    /// Thread slots, by what they wait for.
    runnable: VecDeque<ThreadSlot>,
    awaiting_commit: Vec<ThreadSlot>,
    at_barrier: Vec<ThreadSlot>,
    /// The execution counts of each program.
    tallies: Vec<Tally>,
    epoch: Cycle,
    /// What an instruction adds to the clock that threads read.
    tick: Cycle,
    instructions: u64,
    /// The value of `instructions` at which the round is over, once it has begun.
    round_end: Option<u64>,
    result: Result<(), DispatchError>,
}

/// Execution counts as differences: how much more often each instruction has run than the one
/// before it. A straight run of any length then takes two updates.
#[derive(Default)]
struct Tally(Vec<i64>);

impl Tally {
    #[inline(always)]
    fn add(&mut self, run: Range<u32>) {
        self.0[run.start as usize] += 1;
        self.0[run.end as usize] -= 1;
    }

    fn executions(&self) -> impl Iterator<Item = u64> {
        self.0.iter().scan(0, |count, more| {
            *count += more;
            Some(*count as u64)
        })
    }
}

pub(crate) fn run<S: Stages>(
    job: &Job<S>,
    source: &mut impl Source<Work = S::Work>,
    memory: &mut Memory,
    mut watchdog: Watchdog,
) -> Result<Totals, DispatchError> {
    let all: Vec<_> = (0..job.resources.subslices)
        .map(|number| Mutex::new(FunctionalSubslice::new(job, number)))
        .collect();
    let memory = RwLock::new(memory);
    let work = |runner: &mut FunctionalSubslice<S>, (): &()| {
        let is_done = runner.slice(&memory.read().unwrap_or_else(PoisonError::into_inner));
        is_done
            .map_err(|error| runner.result = Err(error))
            .unwrap_or(true)
    };
    let mut placement = RoundRobin::new();
    with_workers(job.options.host_threads, &all, work, |round| {
        loop {
            let mut runners: Vec<_> = all.iter().map(lock).collect();
            let mut memory = memory.write().unwrap_or_else(PoisonError::into_inner);
            for runner in &mut runners {
                std::mem::replace(&mut runner.result, Ok(()))?;
                runner.subslice.commit(&mut memory)?;
                for group in runner.subslice.ended.drain(..) {
                    source.retire(group, &mut memory)?;
                }
            }
            let subslices = runners.iter();
            let last_round =
                watchdog.check(subslices.map(|runner| (&runner.subslice, runner.instructions)))?;
            let enqueue = |runner: &mut FunctionalSubslice<S>, group| runner.queue.push_back(group);
            placement.fill(&mut runners, source, &mut memory, enqueue)?;
            if watchdog.progress.ended_groups == placement.placed {
                return Ok::<_, DispatchError>(());
            }
            drop((runners, memory));
            let is_large = watchdog.progress.instructions == 0 && placement.placed >= MANY_GROUPS;
            round((), Workers::all_if(is_large || last_round >= WORTH_SHARING));
        }
    })?;
    let mut totals = Totals::new(job.programs);
    for runner in all.iter().map(lock) {
        runner.subslice.add_to(&mut totals);
        totals.cycles = totals.cycles.max(runner.instructions);
        for (tally, (_, counters, _)) in runner.tallies.iter().zip(&mut totals.programs) {
            for (counters, executions) in counters.iter_mut().zip(tally.executions()) {
                counters.executions += executions;
            }
        }
    }
    Ok(totals)
}

impl<S: Stages> Capacity for FunctionalSubslice<'_, S> {
    fn has_room(&self) -> bool {
        self.queue.len() < QUEUED_GROUPS
    }
}

impl<'a, S: Stages> FunctionalSubslice<'a, S> {
    fn new(job: &'a Job<'a, S>, number: u32) -> Self {
        Self {
            subslice: Subslice::new(job, number),
            queue: VecDeque::new(),
            runnable: VecDeque::new(),
            awaiting_commit: Vec::new(),
            at_barrier: Vec::new(),
            tallies: Vec::new(),
            epoch: job.epoch,
            tick: match job.options.has_other_clock {
                true => OTHER_TICK,
                false => 1,
            },
            instructions: 0,
            round_end: None,
            result: Ok(()),
        }
    }

    fn take_group(&mut self) {
        if (self.queue.front()).is_some_and(|group| self.subslice.has_room(group.program))
            && let Some(group) = self.queue.pop_front()
        {
            self.queue
                .front()
                .inspect(|next| self.subslice.prefetch(next));
            let group_slot = self.subslice.place(group);
            self.subslice.launch(group_slot);
            self.runnable.extend(self.subslice.live_slots(group_slot));
        }
    }

    /// Runs a part of the round, and says whether that is over.
    fn slice(&mut self, memory: &Memory) -> Result<bool, DispatchError> {
        let end = self.round_end.take().unwrap_or_else(|| {
            self.runnable.extend(self.awaiting_commit.drain(..));
            // The groups that are here may be spinning on one that hardware would run beside them.
            self.take_group();
            self.instructions + self.instructions.clamp(FIRST_ROUND, ROUND)
        });
        let slice_end = self.instructions + SLICE;
        while self.instructions < end && self.subslice.backlog() < BACKLOG {
            if self.instructions >= slice_end {
                self.round_end = Some(end);
                return Ok(false);
            }
            if self.runnable.is_empty() {
                self.take_group();
            }
            match self.runnable.pop_front() {
                Some(slot) => self.turn(memory, slot)?,
                None if self.awaiting_commit.is_empty() => {
                    return self.subslice.deadlock().map_or(Ok(true), Err);
                }
                None => break,
            }
        }
        Ok(true)
    }

    #[inline(never)]
    fn turn(&mut self, memory: &Memory, slot: ThreadSlot) -> Result<(), DispatchError> {
        let program = self.subslice.program_in(slot);
        let (threads, mut context, counters, _) = self.subslice.split(program, memory);
        if self.tallies.len() <= program.0 {
            self.tallies.resize_with(program.0 + 1, Tally::default);
        }
        let (tally, clock) = (&mut self.tallies[program.0], self.epoch + self.instructions);
        tally.0.resize(counters.len() + 1, 0);
        let (count, outcome) = execute(
            &mut threads[slot.0],
            &mut context,
            tally,
            (clock, self.tick),
        );
        self.instructions += count;
        match outcome.map_err(|fault| self.subslice.fault(slot, fault))? {
            Outcome::Continues | Outcome::Sent(Sent::Done) => self.runnable.push_back(slot),
            Outcome::Blocked | Outcome::Sent(Sent::AwaitsCommit) => self.awaiting_commit.push(slot),
            Outcome::AtBarrier => self.at_barrier.push(slot),
            Outcome::Ended => _ = self.subslice.end(slot),
            Outcome::Sent(Sent::Barrier(dword)) => {
                self.runnable.push_front(slot);
                if self.subslice.signal_barrier(slot, dword)? {
                    let group = self.subslice.group_of(slot);
                    self.runnable.extend(
                        self.at_barrier
                            .extract_if(.., |slot| self.subslice.is_live_in(*slot, group)),
                    );
                }
            }
        }
        Ok(())
    }
}

/// Runs a thread until its turn is over or it needs the dispatcher, and counts its instructions.
#[inline(always)]
fn execute(
    thread: &mut Thread,
    context: &mut Context,
    tally: &mut Tally,
    (clock, tick): (Cycle, Cycle),
) -> (u64, Result<Outcome, Box<Fault>>) {
    let (kernel, mut count) = (context.kernel, 0);
    loop {
        if thread.can_run_alone(kernel) {
            count += thread.run_alone(kernel, TURN.saturating_sub(count), |run| tally.add(run));
        }
        if count >= TURN {
            return (count, Ok(Outcome::Continues));
        }
        let index = thread.next();
        match thread.step(context, (clock + count).wrapping_mul(tick)) {
            idle @ (Err(_) | Ok(Outcome::Blocked | Outcome::AtBarrier)) => return (count, idle),
            Ok(outcome) => {
                tally.add(index.0..index.0 + 1);
                count += 1;
                if !matches!(outcome, Outcome::Continues | Outcome::Sent(Sent::Done)) {
                    return (count, Ok(outcome));
                }
            }
        }
    }
}
