//! Finds the dwords in which a driver's dispatch has left a time, or a value computed from one.
//!
//! A dispatch gets a time from its clock or from memory, as a driver's shader that copies queries
//! does. Such a dispatch is repeated with another clock and other times in memory. What then comes
//! out otherwise depends on them.

use std::collections::BTreeSet;
use std::sync::Arc;

use eusim_compare::dispatch::{Work, reads_clock};
use eusim_core::dispatch::GpuAddress;
use eusim_device::LoadedKernel;
use eusim_dispatch::{Gpu, Options};
use eusim_eu::Observer;
use eusim_units::Memory;

use super::{Simulator, execute_code};

/// A dispatch that may come by a time, as the driver programmed it.
pub struct TimeWatch {
    work: Work,
    code: Vec<Arc<LoadedKernel>>,
    reads_clock: bool,
}

impl TimeWatch {
    /// Call this before the dispatch runs.
    pub fn new(memory: &mut Memory, work: &Work, code: &[Arc<LoadedKernel>]) -> Option<Self> {
        let reads_clock = code.iter().any(|own| reads_clock(own.kernel.program()));
        (reads_clock || memory.has_time_marks()).then(|| {
            memory.watch_times();
            Self {
                work: work.clone(),
                code: code.to_vec(),
                reads_clock,
            }
        })
    }

    /// Marks the times that the dispatch has written.
    pub fn finish(self, memory: &mut Memory, simulator: &Simulator) {
        let watch = memory.end_watch();
        let Some((undo, _)) = watch.filter(|&(_, is_reached)| is_reached || self.reads_clock)
        else {
            return;
        };
        let base = Arc::new(std::mem::take(memory));
        let repeat = |has_other_clock| {
            let mut own = undo.memory(&base);
            if has_other_clock {
                own.scramble_times(&base);
            }
            let options = Options {
                has_other_clock,
                ..simulator.rehearsing.options()
            };
            let mut gpu = Gpu::new(simulator.rehearsing.machine().clone(), options);
            let code = self
                .code
                .iter()
                .map(|own| (&own.kernel, &() as &dyn Observer));
            // If the other times make it fault, what it has not written counts as a time too.
            let _ = execute_code(&mut gpu, &mut own, &self.work, &Vec::from_iter(code));
            own
        };
        let other = repeat(true);
        let mut times = differences(&other, &base, &[&other]);
        times.retain(|&at| !base.holds_time(at, 4));
        // The run itself may also differ for the user's settings, or for the order of its threads.
        if !times.is_empty() {
            let same = repeat(false);
            times = differences(&other, &same, &[&other, &same]);
        }
        drop(other);
        *memory = Arc::into_inner(base).expect("the memories over it are gone");
        times.into_iter().for_each(|at| memory.mark_times(at, 4));
    }
}

/// The dwords in which two memories differ, within the pages that any of `writers` has written.
fn differences(one: &Memory, other: &Memory, writers: &[&Memory]) -> Vec<GpuAddress> {
    let pages = writers.iter().flat_map(|own| own.written());
    let mut dwords = Vec::new();
    for start in BTreeSet::from_iter(pages.map(|(start, _)| start)) {
        if let (Ok(one), Ok(other)) = (one.peek_page(start), other.peek_page(start)) {
            let pairs = (start..).step_by(4).zip(one.chunks(4).zip(other.chunks(4)));
            dwords.extend(pairs.filter(|(_, (a, b))| a != b).map(|(at, _)| at));
        }
    }
    dwords
}
