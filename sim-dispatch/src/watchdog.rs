//! Reports a job's progress, and stops one that makes none or is interrupted.

use eusim_core::interrupt;

use crate::job::Stages;
use crate::subslice::Subslice;
use crate::{DispatchError, Monitor, Progress};

pub(crate) struct Watchdog<'a> {
    limit: u64,
    monitor: Option<&'a dyn Monitor>,
    pub progress: Progress,
    /// The instructions that had run when a thread last ended.
    at_last_end: u64,
}

impl<'a> Watchdog<'a> {
    pub fn new(limit: u64, monitor: Option<&'a dyn Monitor>, groups: Option<u64>) -> Self {
        Self {
            limit,
            monitor,
            progress: Progress {
                groups,
                ..Progress::default()
            },
            at_last_end: 0,
        }
    }

    /// Reports progress, and fails if the job is stuck or interrupted. Returns the instructions run
    /// since the last call.
    pub fn check<'b, 'c: 'b, S: Stages + 'c>(
        &mut self,
        mut subslices: impl Iterator<Item = (&'b Subslice<'c, S>, u64)> + Clone,
    ) -> Result<u64, DispatchError> {
        let mut now = Progress {
            groups: self.progress.groups,
            ..Progress::default()
        };
        for (subslice, instructions) in subslices.clone() {
            now.instructions += instructions;
            now.ended_threads += subslice.ended_threads;
            now.ended_groups += subslice.ended_groups;
        }
        let before = std::mem::replace(&mut self.progress, now);
        if before.ended_threads != now.ended_threads {
            self.at_last_end = now.instructions;
        }
        if let Some(monitor) = self.monitor {
            monitor.advanced(now);
        }
        let mut live_thread = || subslices.find_map(|(subslice, _)| subslice.live_thread());
        if interrupt::is_requested() || self.monitor.is_some_and(Monitor::has_seen_enough) {
            return Err(DispatchError::Interrupted {
                progress: now,
                place: live_thread(),
            });
        }
        if now.instructions - self.at_last_end > self.limit
            && let Some(place) = live_thread()
        {
            let limit = self.limit;
            return Err(DispatchError::InstructionLimit { limit, place });
        }
        Ok(now.instructions - before.instructions)
    }
}
