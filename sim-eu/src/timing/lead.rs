//! A thread executes ahead of the clock for as long as no other can tell, which keeps the host's
//! caches warm and its branches predictable. The timing model then issues what it executed.

use std::ops::Range;

use eusim_isa::InstIndex;
use eusim_units::timing::Cycle;

use crate::{Kernel, Thread};

const ENOUGH: u64 = 256;

/// The instructions that a thread has executed and not yet issued.
#[derive(Default)]
#[repr(C)]
pub(super) struct Lead {
    /// If it is empty, it starts where the thread stands.
    run: Range<u32>,
    /// The runs after it, the last first.
    later: Vec<Range<u32>>,
    /// The commit at which an atomic's response reaches the thread's registers.
    pub awaited: Cycle,
}

impl Lead {
    pub fn start(&mut self, at: InstIndex) {
        self.run = at.0..at.0;
    }

    /// The instruction that issues next.
    #[inline(always)]
    pub fn next(&self) -> InstIndex {
        InstIndex(self.run.start)
    }

    /// Passes that instruction, if the thread has executed it.
    #[inline(always)]
    pub fn take(&mut self) -> bool {
        self.run.next().is_some()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.run.is_empty()
    }

    /// Follows each issue that leaves it empty.
    #[inline(always)]
    pub fn refill(&mut self, thread: &mut Thread, kernel: &Kernel, now: Cycle) {
        match self.later.pop() {
            Some(run) => self.run = run,
            None => self.run_ahead(thread, kernel, now),
        }
    }

    #[inline(never)]
    fn run_ahead(&mut self, thread: &mut Thread, kernel: &Kernel, now: Cycle) {
        let later = &mut self.later;
        if now >= self.awaited {
            thread.run_alone(kernel, ENOUGH, |run| match later.last_mut() {
                Some(last) if last.end == run.start => last.end = run.end,
                _ => later.push(run),
            });
            later.reverse();
        }
        match later.pop() {
            Some(run) => self.run = run,
            None => self.start(thread.next()),
        }
    }
}
