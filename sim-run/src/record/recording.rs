//! The timelines of a run's dispatches, end to end.

use eusim_dispatch::{Residency, ThreadSpan, Timeline};

#[derive(Clone, Default)]
pub struct Recording {
    pub cycles: u64,
    /// The most that any dispatch had.
    pub thread_slots: u32,
    pub residency: Residency,
    /// The dispatches of which the recorder kept a thread.
    pub traced: Vec<Traced>,
    /// The threads that it had no room for.
    pub omitted: u64,
}

#[derive(Clone)]
pub struct Traced {
    pub number: u64,
    pub start: u64,
    pub cycles: u64,
    /// The names of its kernels.
    pub kernels: Vec<String>,
    pub stays: Vec<ThreadSpan>,
    /// No thread of it is left out.
    pub is_whole: bool,
}

impl Recording {
    /// Appends a dispatch, and takes its stays.
    pub fn add(&mut self, number: u64, kernels: Vec<String>, timeline: &mut Timeline) {
        self.residency.absorb(&timeline.residency, self.cycles);
        if !timeline.stays.is_empty() {
            self.traced.push(Traced {
                number,
                start: self.cycles,
                cycles: timeline.cycles,
                kernels,
                stays: std::mem::take(&mut timeline.stays),
                is_whole: timeline.omitted == 0,
            });
        }
        self.cycles += timeline.cycles;
        self.thread_slots = self.thread_slots.max(timeline.thread_slots);
        self.omitted += timeline.omitted;
    }
}
