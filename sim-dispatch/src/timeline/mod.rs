//! When each thread held its slot. Nothing is recorded unless a GPU is given a [`Recorder`].

mod residency;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use eusim_core::finding::Witness;
use eusim_units::timing::Cycle;

use crate::index::ThreadSlot;

pub use residency::Residency;

/// The time that one thread spent on an EU. Cycles count from the start of its dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ThreadSpan {
    /// The index of the thread's kernel among those of the dispatch.
    pub kernel: usize,
    pub thread: Witness,
    pub subslice: u32,
    pub eu: u32,
    /// The thread slot within the EU.
    pub slot: u32,
    /// When the thread's payload began to arrive.
    pub launched: Cycle,
    /// When the thread could first issue.
    pub started: Cycle,
    pub ended: Cycle,
}

/// What was recorded of one timed dispatch or draw.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Timeline {
    pub cycles: Cycle,
    /// The thread slots of the whole GPU, at the dispatch's register allocation.
    pub thread_slots: u32,
    /// The residency of all threads, including those left out of `stays`.
    pub residency: Residency,
    /// The threads in the order of their placement, as far as the recorder had room.
    pub stays: Vec<ThreadSpan>,
    /// The number of threads left out of `stays`.
    pub omitted: u64,
}

/// Collects a timeline for each timed dispatch, even one that stops early. Clones of a recorder
/// share its timelines.
#[derive(Clone)]
pub struct Recorder(Arc<Mutex<Recorded>>);

struct Recorded {
    /// How many more threads can be recorded one by one.
    room: usize,
    timelines: Vec<Timeline>,
}

impl Recorder {
    /// A recorder that lists the first `threads` threads, of all dispatches together.
    pub fn new(threads: usize) -> Self {
        Self(Arc::new(Mutex::new(Recorded {
            room: threads,
            timelines: Vec::new(),
        })))
    }

    /// Takes the timelines recorded since the last call.
    pub fn take(&self) -> Vec<Timeline> {
        std::mem::take(&mut self.lock().timelines)
    }

    fn lock(&self) -> MutexGuard<'_, Recorded> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn begin(&self, subslices: u32, slots: u32) -> TimelineWriter<'_> {
        TimelineWriter {
            recorder: self,
            room: self.lock().room,
            slots: slots as usize,
            live: vec![None; (subslices * slots) as usize],
            timeline: Timeline {
                thread_slots: subslices * slots,
                ..Timeline::default()
            },
        }
    }
}

/// A timeline under way. Only the front end writes it, so host threads cannot change its order.
pub(crate) struct TimelineWriter<'a> {
    recorder: &'a Recorder,
    room: usize,
    /// The thread slots of one subslice.
    slots: usize,
    /// The thread in each slot of the GPU, with its index in the timeline's `stays` if it is
    /// listed.
    live: Vec<Option<(ThreadSpan, Option<usize>)>>,
    timeline: Timeline,
}

impl TimelineWriter<'_> {
    pub fn launch(&mut self, slot: ThreadSlot, stay: ThreadSpan) {
        let Timeline { stays, omitted, .. } = &mut self.timeline;
        let kept = (stays.len() < self.room).then_some(stays.len());
        match kept {
            Some(_) => stays.push(stay),
            None => *omitted += 1,
        }
        self.live[stay.subslice as usize * self.slots + slot.0] = Some((stay, kept));
    }

    pub fn end(&mut self, subslice: usize, slot: ThreadSlot, at: Cycle) {
        let Some((stay, kept)) = self.live[subslice * self.slots + slot.0].take() else {
            return;
        };
        let (timeline, at) = (&mut self.timeline, at.max(stay.started));
        (timeline.residency).add(stay.thread.stage, stay.started..at, at - stay.started);
        timeline.cycles = timeline.cycles.max(at);
        if let Some(index) = kept {
            timeline.stays[index].ended = at;
        }
    }

    /// Hands the timeline to the recorder. Threads that are still live, as after a fault, end with
    /// the dispatch.
    pub fn finish(mut self, cycles: Cycle) {
        for slot in 0..self.live.len() {
            self.end(slot / self.slots, ThreadSlot(slot % self.slots), cycles);
        }
        self.timeline.cycles = self.timeline.cycles.max(cycles);
        let mut recorded = self.recorder.lock();
        recorded.room = recorded.room.saturating_sub(self.timeline.stays.len());
        recorded.timelines.push(self.timeline);
    }
}
