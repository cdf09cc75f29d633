//! Run-ahead: a thread executes ahead of the clock for as long as no other thread can observe it,
//! which keeps the host's caches warm and its branches predictable. The timing model then issues
//! what the thread executed.

use std::ops::Range;

use eusim_isa::InstIndex;
use eusim_units::timing::Cycle;

use crate::{Kernel, Thread};

const ENOUGH: u64 = 256;

/// The instructions that a thread has executed and not yet issued.
#[derive(Default)]
#[repr(C)]
pub(super) struct RunAhead {
    /// The consecutive instructions that issue next. An empty range starts at the thread's next
    /// instruction.
    run: Range<u32>,
    /// The ranges that follow `run`, in reverse order.
    later: Vec<Range<u32>>,
    /// The cycle of the commit that delivers an atomic's response. The thread cannot run ahead
    /// before then.
    pub awaited: Cycle,
}

impl RunAhead {
    pub fn start(&mut self, at: InstIndex) {
        self.run = at.0..at.0;
    }

    /// The instruction that issues next, and those after it that the thread has executed in a row.
    #[inline(always)]
    pub fn run(&self) -> Range<u32> {
        self.run.clone()
    }

    /// Moves past the instructions of [`Self::run`] that come before `next`.
    #[inline(always)]
    pub fn skip_to(&mut self, next: u32) {
        self.run.start = next;
    }

    /// Moves past the instruction that issues next, if the thread has executed it. Returns whether
    /// it had.
    #[inline(always)]
    pub fn take(&mut self) -> bool {
        self.run.next().is_some()
    }

    /// Once all of [`Self::run`] has issued, moves to the next range, or runs the thread ahead.
    #[inline(always)]
    pub fn refill(&mut self, thread: &mut Thread, kernel: &Kernel, now: Cycle) {
        if self.run.is_empty() {
            match self.later.pop() {
                Some(run) => self.run = run,
                None => {
                    self.start(thread.next());
                    if !thread.can_run_alone(kernel) {
                        thread.prefetch_message(kernel);
                    } else if now >= self.awaited {
                        self.execute_ahead(thread, kernel);
                    }
                }
            }
        }
    }

    #[inline(never)]
    fn execute_ahead(&mut self, thread: &mut Thread, kernel: &Kernel) {
        // The latest range is held back, since the next block often extends it.
        let (later, mut latest) = (&mut self.later, self.run.clone());
        thread.run_alone(kernel, ENOUGH, |next| match latest.end == next.start {
            true => latest.end = next.end,
            false => later.push(std::mem::replace(&mut latest, next)),
        });
        self.run = match later.first_mut() {
            Some(first) => std::mem::replace(first, latest),
            None => latest,
        };
        if let Some(between) = later.get_mut(1..) {
            between.reverse();
        }
    }
}
