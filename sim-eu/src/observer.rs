//! Hooks that observe threads as they execute, so that functional, timed and checked runs can share
//! one interpreter.

use std::ops::Range;

use eusim_core::size::Bytes;
use eusim_isa::InstIndex;

use crate::kernel::Op;
use crate::{Kernel, Registers};

/// A thread whose registers the dispatcher has just filled.
pub struct ThreadStart<'a> {
    pub kernel: &'a Kernel,
    pub registers: &'a Registers,
    /// The bytes of the general registers that hold payload. The rest hold garbage.
    pub delivered: &'a [Range<Bytes>],
    /// The lanes that have work. A fragment thread's helper lanes are not among them.
    pub dispatch_mask: u32,
    pub group: [u32; 3],
    /// The thread's index within its group.
    pub thread: u32,
}

pub trait Observer: Sync {
    /// Gives the thread an observer of its own, which is dropped when the thread ends.
    fn dispatched(&self, start: &ThreadStart) -> Option<Box<dyn ThreadObserver>>;
}

/// Observes nothing.
impl Observer for () {
    fn dispatched(&self, _: &ThreadStart) -> Option<Box<dyn ThreadObserver>> {
        None
    }
}

/// The lanes that the execution mask leaves on, for each instruction of a straight run.
pub struct LanesOn<'a> {
    pub(crate) ops: std::slice::Iter<'a, Op>,
    pub(crate) active: u32,
}

impl Iterator for LanesOn<'_> {
    type Item = u32;

    #[inline(always)]
    fn next(&mut self) -> Option<u32> {
        Some(self.ops.next()?.enables.on(self.active))
    }
}

pub trait ThreadObserver: Send {
    /// Called before each instruction, and again if the instruction was blocked and did nothing.
    /// `on` has the lanes that the execution mask leaves on, whatever the predicate says.
    fn before(&mut self, index: InstIndex, registers: &mut Registers, on: u32);

    /// Offers the observer a straight run of instructions from `first` on, none of which has
    /// executed, each with its lanes that are on. Returns how many of the first it has dealt with,
    /// as it can those for which it needs no registers. [`Self::before`] is not called for them.
    fn pass(&mut self, _first: InstIndex, _on: LanesOn) -> u32 {
        0
    }
}
