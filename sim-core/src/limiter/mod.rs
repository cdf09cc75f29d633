//! What bounds a dispatch: how busy each resource was, and what more of it would save.

mod resource;

use std::ops::{AddAssign, Index, IndexMut};

use serde::Serialize;

pub use self::resource::Resource;
use crate::counters::Timing;

/// A figure for each [`Resource`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerResource<T>(pub [T; Resource::ALL.len()]);

impl<T> Index<Resource> for PerResource<T> {
    type Output = T;

    fn index(&self, resource: Resource) -> &T {
        &self.0[resource as usize]
    }
}

impl<T> IndexMut<Resource> for PerResource<T> {
    fn index_mut(&mut self, resource: Resource) -> &mut T {
        &mut self.0[resource as usize]
    }
}

/// Why the GPU holds no more threads than it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Shortage {
    /// All the work that there is, or that earlier stages have made, is running or done.
    Work,
    /// Every thread slot is taken.
    ThreadSlots,
    /// Every thread slot is taken, and with fewer registers to a thread there would be more.
    Registers,
    Slm,
    Barriers,
    /// A subslice holds as many workgroups as it can.
    Groups,
    /// A stage has no free URB entry for its next output.
    UrbEntries,
    /// Pixels wait for the threads of earlier primitives.
    PixelOrder,
}

impl Shortage {
    pub const ALL: [Self; 8] = [
        Self::Work,
        Self::ThreadSlots,
        Self::Registers,
        Self::Slm,
        Self::Barriers,
        Self::Groups,
        Self::UrbEntries,
        Self::PixelOrder,
    ];
}

/// The load on the resources, in cycles, so that the figures of several dispatches add up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Load {
    /// The cycles for which each resource worked. Latency has none.
    pub busy: PerResource<u64>,
    /// An estimate of the cycles that twice as much of each resource would save.
    pub gain: PerResource<u64>,
    /// The cycles for which no more threads could start, indexed by [`Shortage`].
    pub shortages: [u64; Shortage::ALL.len()],
}

/// A resource, and how much a dispatch used it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Limit {
    pub resource: Resource,
    /// The share of the cycles, from 0 to 1, in which the resource worked. Latency has none.
    pub busy: Option<f64>,
}

impl Timing {
    /// What bounds the dispatch.
    pub fn limit(&self) -> Limit {
        self.limit_of(self.load.limiter())
    }

    pub fn limit_of(&self, resource: Resource) -> Limit {
        let share = self.load.busy[resource] as f64 / self.cycles.max(1) as f64;
        let share = (1e4 * share.min(1.0)).ceil() / 1e4;
        Limit {
            resource,
            busy: (resource != Resource::Latency).then_some(share),
        }
    }
}

impl Load {
    /// The resource that bounds the dispatch: the one of which more would save the most.
    pub fn limiter(&self) -> Resource {
        let all = Resource::ALL.into_iter();
        let most = all.max_by_key(|&own| (self.gain[own], self.busy[own]));
        most.expect("there are resources")
    }

    /// What most often kept further threads from starting.
    pub fn shortage(&self) -> Shortage {
        let all = Shortage::ALL.into_iter().rev();
        let most = all.max_by_key(|&own| self.shortages[own as usize]);
        most.expect("there are shortages")
    }
}

impl AddAssign for Load {
    fn add_assign(&mut self, other: Self) {
        let add = |sums: &mut [u64], more: &[u64]| {
            (sums.iter_mut().zip(more)).for_each(|(sum, more)| *sum = sum.saturating_add(*more));
        };
        add(&mut self.busy.0, &other.busy.0);
        add(&mut self.gain.0, &other.gain.0);
        add(&mut self.shortages, &other.shortages);
    }
}
