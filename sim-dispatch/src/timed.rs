//! A run with a clock. Subslices advance side by side through windows no longer than the L3's
//! latency, so nothing that one sends can matter to another within a window. Between windows come
//! the commit, the L3, the fixed functions and the placement of new groups.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

use eusim_core::counters::{MemoryCounters, Timing};
use eusim_core::limiter::{Resource, Shortage};
use eusim_eu::timing::{Eu, Event, NEVER, ResponseTag, Shared};
use eusim_units::Memory;
use eusim_units::timing::{Cycle, L3, MemoryPath};

use crate::DispatchError;
use crate::index::{GroupSlot, ProgramIndex, ThreadSlot};
use crate::job::{Group, Job, Program, Source, Stages, TimedProgress, Totals};
use crate::load::{History, Reading, SubsliceReading};
use crate::placement::{Capacity, RoundRobin};
use crate::subslice::Subslice;
use crate::timeline::{Recorder, ThreadSpan, TimelineWriter};
use crate::topology::SlotLocation;
use crate::watchdog::Watchdog;
use crate::workers::{Workers, lock, with_workers};

/// A window of fewer instructions is not worth another host thread.
const WORTH_SHARING: u64 = 100;

struct TimedSubslice<'a, S: Stages> {
    job: &'a Job<'a, S>,
    subslice: Subslice<'a, S>,
    eus: Vec<Eu>,
    path: MemoryPath<ResponseTag>,
    /// The groups that were placed after the last window, each with the cycle at which its payload
    /// delivery starts, and the cycles that each thread's takes.
    arrivals: Vec<(GroupSlot, Cycle, Cycle)>,
    /// When the latest signal reached the barrier of the group in each group slot.
    signalled: Vec<Cycle>,
    /// When a thread last ended, and when the last payload has been delivered.
    vacated: Cycle,
    delivered: Cycle,
    payload_cycles: Cycle,
    /// When the payloads of the latest groups are delivered, oldest first.
    deliveries: VecDeque<Range<Cycle>>,
    /// The slots whose threads ended in this window, and when. `None` unless the job is recorded.
    departures: Option<Vec<(ThreadSlot, Cycle)>>,
    result: Result<(), DispatchError>,
}

pub(crate) fn run<S: Stages>(
    job: &Job<S>,
    source: &mut impl Source<Work = S::Work>,
    memory: &mut Memory,
    watchdog: Watchdog,
    recorder: Option<&Recorder>,
) -> Result<Totals, DispatchError> {
    let all: Vec<_> = (0..job.resources.subslices)
        .map(|number| Mutex::new(TimedSubslice::new(job, number, recorder.is_some())))
        .collect();
    let memory = RwLock::new(memory);
    let work = |clocked: &mut TimedSubslice<S>, window: &Range<Cycle>| {
        let memory = memory.read().unwrap_or_else(PoisonError::into_inner);
        clocked.result = clocked.advance(&memory, window.clone());
        true
    };
    let mut front = FrontEnd {
        source,
        l3: L3::new(job.machine),
        beyond_l1: MemoryCounters::default(),
        watchdog,
        placement: RoundRobin::new(),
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
    for clocked in all.iter().map(lock) {
        clocked.subslice.add_to(&mut totals);
        timing.payload_cycles += clocked.payload_cycles;
        clocked.eus.iter().for_each(|eu| timing.merge(eu.timing()));
    }
    let all = Vec::from_iter(all.iter().map(lock));
    let last = front.reading(&all, timing.cycles);
    if let Some(writer) = front.writer {
        writer.finish(result.as_ref().map_or(window.end, |()| timing.cycles));
    }
    result?;
    totals.memory += front.beyond_l1;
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
    beyond_l1: MemoryCounters,
    watchdog: Watchdog<'b>,
    placement: RoundRobin<F::Work>,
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
            for (subslice, clocked) in all.iter_mut().enumerate() {
                for (slot, at) in clocked.departures.iter_mut().flat_map(|all| all.drain(..)) {
                    writer.end(subslice, slot, at);
                }
            }
        }
        // The first in line for the L3 changes, so that no subslice is favoured.
        let first =
            (window.start / Cycle::from(job.machine.l3.latency)) as usize % all.len().max(1);
        for number in (first..all.len()).chain(0..first) {
            let clocked = &mut *all[number];
            std::mem::replace(&mut clocked.result, Ok(()))?;
            clocked.subslice.commit(memory, self.source)?;
            let served = |tag: &_, l3_hits, dram_reads| {
                let traffic = clocked.subslice.traffic(tag);
                traffic.l3_hits += l3_hits;
                traffic.dram_reads += dram_reads;
            };
            (clocked.path).forward(&mut self.l3, window.start, &mut self.beyond_l1, served);
        }
        let instructions = |eus: &[Eu]| eus.iter().map(|eu| eu.instructions).sum();
        self.last_window = self.watchdog.check(
            all.iter()
                .map(|clocked| (&clocked.subslice, instructions(&clocked.eus))),
        )?;

        self.source.observe(TimedProgress {
            cycles: window.end,
            instructions: self.watchdog.progress.instructions,
            lines: self.beyond_l1.l3_hits + self.beyond_l1.dram_reads,
            dram_cycles: self.l3.dram_cycles(),
            l3_is_full: self.l3.is_full(),
        });

        if self.history.is_due(window.end) {
            self.history.add(self.reading(all, window.end));
        }

        let place = |clocked: &mut TimedSubslice<S>, group| {
            clocked.place(group, window.end, &mut self.writer)
        };
        (self.placement).fill(all, self.source, memory, window.end, place)?;
        self.history.note_shortage(window.end, self.shortage(job));
        if self.watchdog.progress.ended_groups == self.placement.placed {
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
                && clocked.arrivals.is_empty()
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
        match (self.placement.waiting()).map(|program| job.programs[program].shortage) {
            Some(Shortage::ThreadSlots) if job.resources.slots < most_slots => Shortage::Registers,
            Some(shortage) => shortage,
            None => self.source.shortage(),
        }
    }

    /// How much every resource has worked by `now`.
    fn reading<S: Stages>(&self, all: &[MutexGuard<TimedSubslice<S>>], now: Cycle) -> Reading {
        let mut shared = self.source.busy_by(now);
        shared.push((Resource::Dram, self.l3.dram_busy_by(now)));
        Reading {
            at: now,
            shared,
            banks: self.l3.banks_busy_by(now).collect(),
            subslices: all.iter().map(|clocked| clocked.reading(now)).collect(),
        }
    }
}

impl<S: Stages> Capacity for TimedSubslice<'_, S> {
    fn has_room(&self, program: ProgramIndex) -> bool {
        self.subslice.has_room(program)
    }
}

impl<'a, S: Stages> TimedSubslice<'a, S> {
    fn new(job: &'a Job<'a, S>, number: u32, is_recorded: bool) -> Self {
        Self {
            job,
            subslice: Subslice::new(job, number),
            eus: (0..job.machine.subslice.eus as usize)
                .map(|eu| Eu::new(job.machine, eu))
                .collect(),
            path: MemoryPath::new(job.machine),
            arrivals: Vec::new(),
            signalled: vec![0; job.resources.slots as usize],
            vacated: 0,
            delivered: 0,
            payload_cycles: 0,
            deliveries: VecDeque::new(),
            departures: is_recorded.then(Vec::new),
            result: Ok(()),
        }
    }

    fn next_event(&self) -> Cycle {
        self.eus.iter().map(Eu::next_event).fold(NEVER, Cycle::min)
    }

    fn reading(&self, now: Cycle) -> SubsliceReading {
        let undelivered = self.deliveries.iter();
        let undelivered = undelivered.map(|own| own.end.saturating_sub(own.start.max(now)));
        SubsliceReading {
            payload: self.payload_cycles - undelivered.sum::<Cycle>(),
            units: self.path.busy_by(now),
            eus: self.eus.iter().map(|eu| eu.work_by(now)).collect(),
        }
    }

    fn place(&mut self, group: Group<S::Work>, now: Cycle, writer: &mut Option<TimelineWriter>) {
        let (dispatcher, number) = (&self.job.machine.dispatcher, group.program);
        let program = &self.job.programs[number];
        let delivery = (program.payload_size.0).div_ceil(dispatcher.payload_bytes_per_cycle);
        self.delivered = (self.delivered)
            .max(self.vacated.max(group.ready) + Cycle::from(dispatcher.latency))
            .max(now);
        let (group_slot, first) = (self.subslice.place(group), self.delivered);
        self.arrivals
            .push((group_slot, self.delivered, delivery.into()));
        for slot in self.subslice.live_slots(group_slot) {
            self.delivered += Cycle::from(delivery);
            self.payload_cycles += Cycle::from(delivery);
            if let Some(writer) = writer {
                let location = SlotLocation::new(self.job.machine, self.subslice.number, slot);
                let stay = ThreadSpan {
                    kernel: number.0,
                    thread: self.subslice.witness(slot),
                    subslice: location.subslice,
                    eu: location.eu,
                    slot: location.thread,
                    launched: self.delivered - Cycle::from(delivery),
                    started: self.delivered,
                    ended: self.delivered,
                };
                writer.launch(slot, stay);
            }
        }
        while self.deliveries.front().is_some_and(|own| own.end <= now) {
            self.deliveries.pop_front();
        }
        self.deliveries.push_back(first..self.delivered);
    }

    /// Runs the subslice through `window`. The EUs take turns in periods that are too short for one
    /// to notice that another is ahead.
    fn advance(&mut self, memory: &Memory, window: Range<Cycle>) -> Result<(), DispatchError> {
        self.catch_up();
        let machine = self.job.machine;
        let length = Cycle::from(
            machine
                .slm
                .latency
                .min(machine.subslice.barrier_latency)
                .max(1),
        );
        let mut period = window.start;
        while self.next_event() < window.end {
            period += self.next_event().saturating_sub(period) / length * length;
            let until = (period + length).min(window.end);
            for eu in 0..self.eus.len() {
                while self.eus[eu].next_event() < until {
                    let (threads, context, counters, sites) = self
                        .subslice
                        .split(ProgramIndex(self.eus[eu].program()), memory);
                    let mut shared = Shared {
                        context,
                        machine,
                        path: &mut self.path,
                        counters,
                        sites,
                        ranges: self.job.ranges,
                        epoch: self.job.epoch,
                        period,
                        commit: window.end,
                    };
                    if let Some(event) = self.eus[eu].advance(threads, &mut shared, until) {
                        self.handle(eu, event)?;
                    }
                }
            }
            period = until;
        }
        Ok(())
    }

    fn handle(&mut self, eu: usize, event: Event) -> Result<(), DispatchError> {
        let (job, eus) = (self.job, self.eus.len());
        let slot_of = |thread| ThreadSlot::on_eu(eu, thread, eus);
        match event {
            Event::Faulted { thread, fault } => {
                return Err(self.subslice.fault(slot_of(thread), fault));
            }
            Event::Ended { thread, at } => {
                self.subslice.end(slot_of(thread));
                self.vacated = self.vacated.max(at);
                if let Some(departures) = &mut self.departures {
                    departures.push((slot_of(thread), at));
                }
            }
            Event::Barrier { thread, at, dword } => {
                let slot = slot_of(thread);
                let group = self.subslice.group_of(slot);
                self.signalled[group.0] = self.signalled[group.0].max(at);
                if self.subslice.signal_barrier(slot, dword)? {
                    let opens =
                        self.signalled[group.0] + Cycle::from(job.machine.subslice.barrier_latency);
                    let kernel = job.programs[self.subslice.program_in(slot)].kernel;
                    for slot in self.subslice.live_slots(group) {
                        let (eu, thread) = slot.eu_and_thread(eus);
                        self.eus[eu].open_barrier(thread, opens, kernel);
                    }
                }
            }
        }
        Ok(())
    }

    /// Takes in what came between two windows: the L3's answers, and then the new groups.
    fn catch_up(&mut self) {
        let (eus, programs) = (self.eus.len(), self.job.programs);
        self.path.settle(|addressee, at| {
            let eu = usize::from(addressee.eu);
            let program =
                (self.subslice).program_in(ThreadSlot::on_eu(eu, addressee.thread.into(), eus));
            self.eus[eu].answer(addressee, at, programs[program].kernel);
        });
        for (group_slot, mut delivered, delivery) in self.arrivals.drain(..) {
            self.subslice.launch(group_slot);
            for slot in self.subslice.live_slots(group_slot) {
                let number = self.subslice.program_in(slot);
                let Program { entry, kernel, .. } = programs[number];
                delivered += delivery;
                let (eu, thread) = slot.eu_and_thread(eus);
                self.eus[eu].admit(thread, delivered, entry, (number.0, kernel));
            }
        }
    }
}
