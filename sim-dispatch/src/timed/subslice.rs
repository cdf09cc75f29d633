//! A subslice with a clock: its dispatcher, its EUs and its way to memory.

use std::ops::Range;

use eusim_core::counters::Timing;
use eusim_eu::timing::{Eu, Event, NEVER, ResponseTag, Shared};
use eusim_units::Memory;
use eusim_units::timing::{Caches, Cycle, MemoryPath, Throttle};

use super::local::{Launch, LocalDispatcher, Release};
use crate::DispatchError;
use crate::index::{ProgramIndex, ThreadSlot};
use crate::job::{Group, Job, Program, Stages};
use crate::load::SubsliceReading;
use crate::subslice::Subslice;
use crate::timeline::{ThreadSpan, TimelineWriter};
use crate::topology::SlotLocation;

/// A change in who holds a thread slot, for a timeline.
pub(super) enum Residence {
    Launched(ThreadSlot, ThreadSpan),
    Ended {
        subslice: usize,
        slot: ThreadSlot,
        at: Cycle,
    },
}

impl Residence {
    pub fn at(&self) -> Cycle {
        match self {
            Self::Launched(_, stay) => stay.launched,
            Self::Ended { at, .. } => *at,
        }
    }

    pub fn write(self, writer: &mut TimelineWriter) {
        match self {
            Self::Launched(slot, stay) => writer.launch(slot, stay),
            Self::Ended { subslice, slot, at } => writer.end(subslice, slot, at),
        }
    }
}

/// Aligned, so that host threads share no pair of cache lines.
#[repr(align(128))]
pub(super) struct TimedSubslice<'a, S: Stages> {
    job: &'a Job<'a, S>,
    pub subslice: Subslice<'a, S>,
    pub dispatcher: LocalDispatcher<'a, S::Work>,
    /// The EUs, or the fused pairs.
    eus: Vec<Eu>,
    /// What is asked of the EUs between windows. It is kept here, since another host thread would
    /// have to fetch each EU from this one's cache.
    next_issue: Cycle,
    pub instructions: u64,
    pub path: MemoryPath<ResponseTag>,
    /// For the group in each group slot: when the latest signal reached its barrier, and when the
    /// latest of its threads ended.
    signalled: Vec<Cycle>,
    last_end: Vec<Cycle>,
    /// The gateway, which takes the barriers' signals.
    gateway: Throttle,
    /// When each of the subslice's `ended` groups did.
    ended_at: Vec<Cycle>,
    /// The changes of this window. `None` unless the job is recorded.
    residences: Option<Vec<Residence>>,
    /// Buffers for the dispatcher's and the EUs' output.
    launches: Vec<Launch>,
    events: Vec<Event>,
    pub result: Result<(), DispatchError>,
}

impl<'a, S: Stages> TimedSubslice<'a, S> {
    pub fn new(job: &'a Job<'a, S>, number: u32, caches: &mut Caches, is_recorded: bool) -> Self {
        let dispatcher = LocalDispatcher::new(job);
        Self {
            job,
            subslice: Subslice::new(job, number),
            eus: (dispatcher.eus().map(|eus| Eu::new(job.machine, eus))).collect(),
            dispatcher,
            next_issue: NEVER,
            instructions: 0,
            path: MemoryPath::resume(job.machine, caches, number as usize),
            gateway: Throttle::new(1),
            signalled: vec![0; job.resources.slots as usize],
            last_end: vec![0; job.resources.slots as usize],
            ended_at: Vec::new(),
            residences: is_recorded.then(Vec::new),
            launches: Vec::new(),
            events: Vec::new(),
            result: Ok(()),
        }
    }

    /// When an EU or the dispatcher next has something to do.
    pub fn next_event(&self) -> Cycle {
        self.next_issue.min(self.dispatcher.next_event())
    }

    fn note_next_issue(&mut self) {
        self.next_issue = self.eus.iter().map(Eu::next_event).fold(NEVER, Cycle::min);
    }

    /// The subslice's share of a job's figures, once its threads have ended.
    pub fn timing(&self) -> Timing {
        let mut timing = Timing {
            payload_cycles: self.dispatcher.ports.cycles(),
            ..Timing::default()
        };
        self.eus.iter().for_each(|eu| timing.merge(eu.timing()));
        timing
    }

    pub fn reading(&self, now: Cycle) -> SubsliceReading {
        SubsliceReading {
            ports: self.dispatcher.ports.busy_by(now),
            units: self.path.busy_by(now),
            eus: self.eus.iter().map(|eu| eu.work_by(now)).collect(),
        }
    }

    /// The groups that have ended, each with the cycle in which it did.
    pub fn take_ended(&mut self) -> impl Iterator<Item = (Cycle, Group<S::Work>)> {
        self.ended_at.drain(..).zip(self.subslice.ended.drain(..))
    }

    pub fn take_residences(&mut self) -> impl Iterator<Item = Residence> {
        self.residences.iter_mut().flat_map(|all| all.drain(..))
    }

    /// Runs the subslice through `window`. The EUs take turns in periods that are too short for one
    /// to notice that another is ahead: through SLM, a barrier, or a thread that it makes room for.
    pub fn advance(&mut self, memory: &Memory, window: Range<Cycle>) -> Result<(), DispatchError> {
        self.catch_up();
        self.dispatcher.ports.forget(window.start);
        let machine = self.job.machine;
        // A thread's last message takes this long to leave, so its end is known this far ahead.
        let notice = Cycle::from(machine.eu.send_latency);
        let length = Cycle::from(machine.slm.latency.min(machine.subslice.barrier_latency))
            .min(notice + Cycle::from(machine.dispatcher.latency))
            .max(1);
        let mut period = window.start;
        while period < window.end {
            let idle = self.next_event().saturating_sub(period);
            if idle >= length {
                period += idle / length * length;
            }
            if period >= window.end {
                break;
            }
            let until = (period + length).min(window.end);
            self.start_threads(period + notice);
            for eu in 0..self.eus.len() {
                while self.eus[eu].next_event() < until {
                    let may_admit = self.dispatcher.first().is_some()
                        && self.eus[eu].residents() < self.dispatcher.slots_per_eu;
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
                        events: &mut self.events,
                        epoch: self.job.epoch,
                        period,
                        commit: window.end,
                        may_admit,
                    };
                    self.eus[eu].advance(threads, &mut shared, until);
                    while let Some(event) = (!self.events.is_empty()).then(|| self.events.remove(0))
                    {
                        self.handle(eu, event, period)?;
                    }
                }
            }
            self.note_next_issue();
            period = until;
        }
        self.start_threads(window.end);
        self.note_next_issue();
        self.instructions = self.eus.iter().map(Eu::instructions).sum();
        Ok(())
    }

    /// Places the groups for which there is room before `horizon`.
    fn start_threads(&mut self, horizon: Cycle) {
        let (job, sides) = (self.job, self.dispatcher.sides);
        let slot_of = |launch: &Launch, side| {
            let eus = job.machine.subslice.eus as usize;
            ThreadSlot::on_eu(launch.eu * sides + side, launch.slot, eus)
        };
        while let Some(request) = self.dispatcher.start(horizon, &mut self.launches) {
            let number = request.group.program;
            let threads = (self.launches.iter())
                .flat_map(|launch| (0..launch.threads).map(move |side| (launch, side)));
            let mut slots = threads.clone().map(|(launch, side)| slot_of(launch, side));
            for group in std::iter::once(request.group).chain(request.partner) {
                let choose = |_: &_| slots.next().expect("each thread has been launched");
                let group_slot = self.subslice.place_in(group, choose);
                self.subslice.launch(group_slot);
            }
            let Program { entry, kernel, .. } = job.programs[number];
            for launch in &self.launches {
                let (eu, program) = (&mut self.eus[launch.eu], (number.0, kernel));
                eu.admit(launch.slot, launch.threads, launch.started, entry, program);
            }
            let Some(residences) = &mut self.residences else {
                continue;
            };
            for (launch, side) in threads {
                let slot = slot_of(launch, side);
                let location = SlotLocation::new(job.machine, self.subslice.number, slot);
                let stay = ThreadSpan {
                    kernel: number.0,
                    thread: self.subslice.witness(slot),
                    subslice: location.subslice,
                    eu: location.eu,
                    slot: location.thread,
                    launched: launch.launched[side],
                    started: launch.started,
                    ended: launch.started,
                };
                residences.push(Residence::Launched(slot, stay));
            }
        }
    }

    fn handle(&mut self, eu: usize, event: Event, period: Cycle) -> Result<(), DispatchError> {
        let (job, eus) = (self.job, self.job.machine.subslice.eus as usize);
        match event {
            Event::Faulted { thread, fault } => {
                return Err(self.subslice.fault(ThreadSlot(thread), fault));
            }
            Event::Ended {
                thread,
                at,
                vacates,
            } => {
                let slot = ThreadSlot(thread);
                let last_end = &mut self.last_end[self.subslice.group_of(slot).0];
                *last_end = at.max(*last_end);
                if self.subslice.end(slot) {
                    let program = self.subslice.program_in(slot).0;
                    (self.dispatcher).release(*last_end, Release::Group { program });
                    self.ended_at.push(*last_end);
                }
                if vacates {
                    let (_, slot) = slot.eu_and_thread(eus);
                    (self.dispatcher).release(at, Release::ThreadSlot { eu, slot });
                }
                if let Some(residences) = &mut self.residences {
                    let subslice = self.subslice.number as usize;
                    residences.push(Residence::Ended { subslice, slot, at });
                }
            }
            Event::Barrier { thread, at, dword } => {
                let slot = ThreadSlot(thread);
                let group = self.subslice.group_of(slot);
                let taken = (self.gateway).serve(period, at, job.machine.subslice.signal_latency);
                self.signalled[group.0] = self.signalled[group.0].max(taken);
                if self.subslice.signal_barrier(slot, dword)? {
                    let opens =
                        self.signalled[group.0] + Cycle::from(job.machine.subslice.barrier_latency);
                    let kernel = job.programs[self.subslice.program_in(slot)].kernel;
                    for slot in self.subslice.live_slots(group) {
                        let (eu, _) = slot.eu_and_thread(eus);
                        self.eus[eu / self.dispatcher.sides].open_barrier(slot.0, opens, kernel);
                    }
                }
            }
        }
        Ok(())
    }

    /// Counts where the lines of the last window's messages were found.
    pub fn count_found(&mut self) {
        for (tag, found) in self.path.found() {
            let traffic = self.subslice.traffic(tag);
            traffic.l3_hits += found.l3_hits;
            traffic.llc_hits += found.llc_hits;
            traffic.dram_reads += found.dram_reads;
        }
    }

    /// Takes in the L3's answers, which came between two windows.
    pub fn catch_up(&mut self) {
        if self.path.is_settled() {
            return;
        }
        self.count_found();
        self.path.settle(|tag, at| {
            let eu = &mut self.eus[usize::from(tag.eu) / self.dispatcher.sides];
            let program = ProgramIndex(eu.program_in(tag.slot.into()));
            eu.answer(tag, at, self.job.programs[program].kernel);
        });
        self.note_next_issue();
    }
}
