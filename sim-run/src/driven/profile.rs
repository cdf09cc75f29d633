//! What all the dispatches of one kernel come to.

use eusim_dispatch::Timeline;

use crate::{Counters, DispatchOutcome, Packing};

#[derive(Clone)]
pub struct Profile {
    /// Its counters are sums, but for the occupancy, which is the highest.
    pub sum: DispatchOutcome,
    pub dispatches: u64,
    /// The number of the first dispatch.
    pub first: u64,
    /// The dispatch that took the most cycles, and its timeline.
    pub longest: Option<(u64, Timeline)>,
}

impl Profile {
    pub(super) fn add(&mut self, counters: &Counters) {
        let sum = &mut self.sum.counters;
        self.dispatches += 1;
        sum.threads += counters.threads;
        sum.invocations += counters.invocations;
        sum.memory += counters.memory;
        for (sum, each) in sum
            .per_instruction
            .iter_mut()
            .zip(&counters.per_instruction)
        {
            *sum += each;
        }
        if let (Some(sum), Some(timing)) = (&mut sum.timing, counters.timing) {
            let cycles = sum.cycles + timing.cycles;
            sum.merge(timing);
            sum.cycles = cycles;
        }
        match (&mut sum.packing, counters.packing) {
            (
                Packing::Groups { groups, occupancy },
                Packing::Groups {
                    groups: more,
                    occupancy: other,
                },
            ) => {
                *groups += more;
                *occupancy = std::cmp::max_by_key(other, *occupancy, |held| held.threads);
            }
            (
                Packing::Lanes {
                    helpers,
                    threads_by_polygons,
                },
                Packing::Lanes {
                    helpers: more,
                    threads_by_polygons: others,
                },
            ) => {
                *helpers += more;
                for (threads, more) in threads_by_polygons.iter_mut().zip(others) {
                    *threads += more;
                }
            }
            _ => unreachable!("a kernel has one stage"),
        }
    }

    pub(super) fn offer(&mut self, number: u64, timeline: &Timeline) {
        let is_longer = |(_, known): &(u64, Timeline)| timeline.cycles > known.cycles;
        if self.longest.as_ref().is_none_or(is_longer) {
            self.longest = Some((number, timeline.clone()));
        }
    }
}
