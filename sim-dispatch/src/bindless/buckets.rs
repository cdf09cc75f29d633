//! One subslice's stacks, and the packing of its spawned lanes into threads.

use std::collections::{BTreeMap, VecDeque};

use eusim_core::bindless::Bindless;
use eusim_core::dispatch::GpuAddress;
use eusim_units::timing::Cycle;

use crate::index::ProgramIndex;

/// What the lanes of one thread share.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Target {
    pub record: GpuAddress,
    pub global_arguments: GpuAddress,
}

/// A thread that is being filled, or waits for a slot.
#[derive(Default)]
pub(super) struct Bucket {
    pub program: ProgramIndex,
    pub lanes: usize,
    pub stacks: Vec<u16>,
    /// When the thread is dispatched even if it is not full.
    pub deadline: Cycle,
}

pub(super) struct Buckets {
    /// The free stack IDs. The one that was released last is taken first.
    pub free: Vec<u16>,
    filling: BTreeMap<Target, Bucket>,
    pub ready: VecDeque<(Target, Bucket)>,
    /// The groups that have been dispatched and not yet retired.
    pub running: u32,
}

impl Buckets {
    pub fn new() -> Self {
        Self {
            free: (0..Bindless::STACKS).rev().collect(),
            filling: BTreeMap::new(),
            ready: VecDeque::new(),
            running: 0,
        }
    }

    /// Adds a lane to its target's bucket. `open` makes an empty bucket, if the target has none.
    pub fn add<E>(
        &mut self,
        target: Target,
        stack: u16,
        open: impl FnOnce() -> Result<Bucket, E>,
    ) -> Result<(), E> {
        let mut bucket = self.filling.remove(&target).map_or_else(open, Ok)?;
        bucket.stacks.push(stack);
        if bucket.stacks.len() == bucket.lanes {
            self.ready.push_back((target, bucket));
        } else {
            self.filling.insert(target, bucket);
        }
        Ok(())
    }

    /// Closes the buckets whose time is up, or all if no thread is left to fill them.
    pub fn close(&mut self, now: Cycle) {
        let is_idle = self.running == 0 && self.ready.is_empty();
        self.filling.retain(|&target, bucket| {
            let is_due = is_idle || bucket.deadline <= now;
            if is_due {
                self.ready.push_back((target, std::mem::take(bucket)));
            }
            !is_due
        });
    }
}
