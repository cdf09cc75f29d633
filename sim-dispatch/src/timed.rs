//! A run with a clock. Subslices advance side by side through windows no longer than the L3's
//! latency, so nothing that one sends can matter to another within a window. Between windows come
//! the commit, the L3, the fixed functions, and new groups for the subslices' queues.
//!
//! A source hears of a group's end one window's length after it, so that no time depends on where
//! the windows fall.
//!
//! A full queue of misses stalls its unit only from the next window. The L3 keeps requests in order
//! only to within 16 cycles, and a subslice's units to within about 30.

mod global;
mod local;
mod ports;
mod subslice;

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

use eusim_core::counters::Timing;
use eusim_core::limiter::Shortage;
use eusim_eu::timing::NEVER;
use eusim_units::Memory;
use eusim_units::timing::{Caches, Cycle, L3, MemoryPath};

use self::global::GlobalDispatcher;
use self::subslice::{Residence, TimedSubslice};
use crate::DispatchError;
use crate::job::{Job, Source, Stages, TimedProgress, Totals};
use crate::load::{History, Reading};
use crate::timeline::{Recorder, TimelineWriter};
use crate::watchdog::Watchdog;
use crate::workers::{Workers, lock, with_workers};

/// A window of fewer instructions is not worth another host thread.
const WORTH_SHARING: u64 = 100;

pub(crate) fn run<S: Stages>(
    job: &Job<S>,
    source: &mut impl Source<Work = S::Work>,
    (memory, caches): (&mut Memory, &mut Caches),
    watchdog: Watchdog,
    recorder: Option<&Recorder>,
) -> Result<Totals, DispatchError> {
    let all: Vec<_> = (0..job.resources.subslices)
        .map(|number| Mutex::new(TimedSubslice::new(job, number, caches, recorder.is_some())))
        .collect();
    let memory = RwLock::new(memory);
    let work = |clocked: &mut TimedSubslice<S>, window: &Range<Cycle>| {
        let memory = memory.read().unwrap_or_else(PoisonError::into_inner);
        clocked.result = clocked.advance(&memory, window.clone());
        true
    };
    let mut front = FrontEnd {
        source,
        l3: L3::resume(job.machine, caches),
        watchdog,
        dispatcher: GlobalDispatcher::new(job.machine.l3.latency.into()),
        last_window: 0,
        history: History::new(),
        writer: recorder.map(|recorder| recorder.begin(job.machine.subslices, job.resources.slots)),
    };
    let mut window = 0..0;
    let result = with_workers(job.options.host_threads, &all, work, |advance| {
        loop {
            let mut locked: Vec<_> = all.iter().map(lock).collect();
            let mut memory = memory.write().unwrap_or_else(PoisonError::into_inner);
            let Some(start) = front.between(job, &mut locked, &mut memory, window.clone())? else {
                return Ok::<_, DispatchError>(());
            };
            drop((locked, memory));
            window = start..start + Cycle::from(job.machine.l3.latency);
            advance(
                window.clone(),
                Workers::all_if(front.last_window >= WORTH_SHARING),
            );
        }
    });

    let mut totals = Totals::new(job.programs);
    let mut timing = Timing {
        cycles: front.l3.idle_from().max(front.source.idle_from()),
        ..Timing::default()
    };
    for mut clocked in all.iter().map(lock) {
        clocked.count_found();
        clocked.subslice.add_to(&mut totals);
        timing.merge(clocked.timing());
    }
    let mut all = Vec::from_iter(all.iter().map(lock));
    let last = front.reading(&all, timing.cycles);
    if let Some(writer) = front.writer {
        writer.finish(result.as_ref().map_or(window.end, |()| timing.cycles));
    }
    result?;
    totals.memory += front.l3.counters();
    front.l3.suspend(caches);
    for (number, clocked) in all.iter_mut().enumerate() {
        clocked.path.suspend(caches, number);
    }
    (totals.cycles, totals.timing) = (timing.cycles, Some(timing));
    front.source.complete(&mut totals);
    if let Some(timing) = &mut totals.timing {
        timing.load =
            (front.history).into_load(job.machine, last, timing.cycles, totals.measured.clone());
    }
    Ok(totals)
}

/// What all subslices share.
struct FrontEnd<'a, 'b, F: Source> {
    source: &'a mut F,
    l3: L3,
    watchdog: Watchdog<'b>,
    dispatcher: GlobalDispatcher<F::Work>,
    /// The instructions that ran in the last window.
    last_window: u64,
    history: History,
    writer: Option<TimelineWriter<'a>>,
}

impl<F: Source> FrontEnd<'_, '_, F> {
    /// Closes `window`, and gives the start of the next, unless the job is over.
    fn between<S: Stages<Work = F::Work>>(
        &mut self,
        job: &Job<S>,
        all: &mut [MutexGuard<TimedSubslice<S>>],
        memory: &mut Memory,
        window: Range<Cycle>,
    ) -> Result<Option<Cycle>, DispatchError> {
        if let Some(writer) = &mut self.writer {
            let changes = all.iter_mut().flat_map(|clocked| clocked.take_residences());
            let mut changes = Vec::from_iter(changes);
            changes.sort_by_key(Residence::at);
            changes.into_iter().for_each(|change| change.write(writer));
        }
        // The first to commit changes, so that no subslice is favoured.
        let first =
            (window.start / Cycle::from(job.machine.l3.latency)) as usize % all.len().max(1);
        for number in (first..all.len()).chain(0..first) {
            let clocked = &mut *all[number];
            std::mem::replace(&mut clocked.result, Ok(()))?;
            clocked.subslice.commit(memory)?;
        }
        let mut paths = Vec::from_iter(all.iter_mut().map(|clocked| &mut clocked.path));
        MemoryPath::forward(&mut paths, &mut self.l3, window.start);
        self.last_window = self.watchdog.check(
            all.iter()
                .map(|clocked| (&clocked.subslice, clocked.instructions)),
        )?;

        self.source.observe(TimedProgress {
            cycles: window.end,
            instructions: self.watchdog.progress.instructions,
            served: self.l3.idle_from().max(window.end),
            memory: self.l3.counters(),
            turnover: self.l3.turnover(),
        });

        if self.history.is_due(window.end) {
            self.history.add(self.reading(all, window.end));
        }

        let ended = Vec::from_iter(all.iter_mut().flat_map(|clocked| clocked.take_ended()));
        let mut locals = Vec::from_iter(all.iter_mut().map(|clocked| &mut clocked.dispatcher));
        (self.dispatcher).fill(&mut locals, ended, self.source, memory, &window)?;
        self.source.forward(&mut self.l3, window.end);
        self.history.note_shortage(window.end, self.shortage(job));
        if self.watchdog.progress.ended_groups == self.dispatcher.given {
            return Ok(None);
        }
        // Where the next window's start is clear, the subslices catch up side by side, within it.
        if all.iter().all(|clocked| clocked.next_event() > window.end) {
            all.iter_mut().for_each(|clocked| clocked.catch_up());
        }
        let mut start = NEVER;
        for clocked in all {
            let next = clocked.next_event();
            if next >= NEVER
                && clocked.path.is_settled()
                && let Some(deadlock) = clocked.subslice.deadlock()
            {
                return Err(deadlock);
            }
            start = start.min(next);
        }
        Ok(Some(start.max(window.end)))
    }

    /// Why placement has stopped.
    fn shortage<S>(&self, job: &Job<S>) -> Shortage {
        let most_slots = job.machine.subslice.eus * job.machine.eu.most_threads();
        match (self.dispatcher.waiting).map(|program| job.programs[program].shortage) {
            Some(Shortage::ThreadSlots) if job.resources.slots < most_slots => Shortage::Registers,
            Some(shortage) => shortage,
            None => self.source.shortage(),
        }
    }

    /// How much every resource has worked by `now`.
    fn reading<S: Stages>(&self, all: &[MutexGuard<TimedSubslice<S>>], now: Cycle) -> Reading {
        let mut shared = self.source.busy_by(now);
        shared.extend(self.l3.beyond_busy_by(now));
        Reading {
            at: now,
            shared,
            banks: self.l3.banks_busy_by(now).collect(),
            subslices: all.iter().map(|clocked| clocked.reading(now)).collect(),
        }
    }
}
