//! What each instruction's messages moved and cost, by what they went to.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Range};

use serde::Serialize;

use crate::dispatch::GpuAddress;

/// What a message goes to, as far as the hardware can tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// The instruction reaches no unit: it is a `math` or a `dpas`, or a `send` with no lane on.
    #[default]
    None,
    /// The range of [`ArgumentRanges::memory`], or else the buffer, that starts at this address.
    Memory(GpuAddress),
    /// The range of [`ArgumentRanges::slm`] that starts at this offset, or any other part of SLM.
    Slm(Option<u64>),
    Scratch,
    BindingTable(u8),
    /// The surface whose state is this many bytes from the bindless surface state base.
    Bindless(u32),
    Urb,
    RenderTarget,
    Interpolator,
    Fence,
    /// A barrier's signal, a spawn, or the end of a thread.
    Control,
}

/// The addresses behind a dispatch's pointer arguments. Each list is sorted and has no overlaps.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArgumentRanges {
    pub memory: Vec<Range<GpuAddress>>,
    pub slm: Vec<Range<u64>>,
}

/// The sums over some messages of a timed run. A line is a cache line, of 64 bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Traffic {
    pub messages: u64,
    pub bytes_read: u64,
    /// The bytes of stores and of atomics.
    pub bytes_written: u64,
    /// The distinct lines of each message.
    pub lines: u64,
    /// The lines that each message's bytes would fill if they lay side by side. The sampler and
    /// atomics have none, since no order of their lanes would spare a line.
    pub least_lines: u64,
    pub l1_hits: u64,
    pub l3_hits: u64,
    pub llc_hits: u64,
    pub dram_reads: u64,
    /// The cycles of SLM that each message's bytes take if no two of them meet in a bank.
    pub least_slm_cycles: u64,
    pub slm_conflict_cycles: u64,
    /// The thread cycles that later instructions waited for the messages.
    pub wait_cycles: u64,
    /// The thread cycles that the messages waited for room in their EU's queue.
    pub queue_cycles: u64,
}

impl Traffic {
    pub fn sums(&mut self) -> [&mut u64; 13] {
        [
            &mut self.messages,
            &mut self.bytes_read,
            &mut self.bytes_written,
            &mut self.lines,
            &mut self.least_lines,
            &mut self.l1_hits,
            &mut self.l3_hits,
            &mut self.llc_hits,
            &mut self.dram_reads,
            &mut self.least_slm_cycles,
            &mut self.slm_conflict_cycles,
            &mut self.wait_cycles,
            &mut self.queue_cycles,
        ]
    }
}

impl AddAssign for Traffic {
    fn add_assign(&mut self, mut other: Self) {
        for (sum, more) in self.sums().into_iter().zip(other.sums()) {
            *sum = sum.saturating_add(*more);
        }
    }
}

/// A kernel's traffic, by the index of the instruction and by what that went to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrafficTable<T = Target>(pub BTreeMap<(usize, T), Traffic>);

impl<T> Default for TrafficTable<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Ord> TrafficTable<T> {
    pub fn add(&mut self, instruction: usize, to: T, traffic: Traffic) {
        *self.0.entry((instruction, to)).or_default() += traffic;
    }

    /// The table with other keys. Entries that get the same key are summed.
    pub fn map<U: Ord>(self, mut rename: impl FnMut(T) -> U) -> TrafficTable<U> {
        let mut table = TrafficTable::default();
        for ((instruction, to), traffic) in self.0 {
            table.add(instruction, rename(to), traffic);
        }
        table
    }
}
