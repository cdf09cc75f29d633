//! How many threads the GPU holds as time passes, in a fixed amount of memory.

use std::collections::BTreeMap;
use std::ops::Range;

use eusim_core::state::Stage;
use eusim_units::timing::Cycle;

const BUCKETS: usize = 256;

/// The thread cycles of each stage in buckets of time, which widen as the run grows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Residency {
    /// A bucket is two to this power cycles wide.
    scale: u32,
    stages: BTreeMap<Stage, Vec<u64>>,
    /// When the last thread ended.
    end: Cycle,
}

impl Residency {
    /// Spreads `thread_cycles` evenly over `time`.
    pub(super) fn add(&mut self, stage: Stage, time: Range<Cycle>, thread_cycles: u64) {
        if time.is_empty() {
            return;
        }
        self.end = self.end.max(time.end);
        while (self.end - 1) >> self.scale >= BUCKETS as u64 {
            self.scale += 1;
            for buckets in self.stages.values_mut() {
                *buckets = buckets.chunks(2).map(|pair| pair.iter().sum()).collect();
            }
        }
        let buckets = self.stages.entry(stage).or_default();
        let last = (time.end - 1) >> self.scale;
        buckets.resize(buckets.len().max(last as usize + 1), 0);
        let mut given = 0;
        for bucket in time.start >> self.scale..=last {
            let elapsed = ((bucket + 1) << self.scale).min(time.end) - time.start;
            let due =
                u128::from(thread_cycles) * u128::from(elapsed) / u128::from(time.end - time.start);
            buckets[bucket as usize] += due as u64 - given;
            given = due as u64;
        }
    }

    /// Takes in a dispatch that began at `start`.
    pub fn absorb(&mut self, other: &Self, start: Cycle) {
        for stage in other.stages() {
            for (time, thread_cycles) in other.buckets(stage) {
                self.add(stage, start + time.start..start + time.end, thread_cycles);
            }
        }
    }

    /// The stages that had threads.
    pub fn stages(&self) -> impl Iterator<Item = Stage> {
        self.stages.keys().copied()
    }

    /// The time of each bucket, with the stage's thread cycles in it. All stages have the same
    /// buckets.
    pub fn buckets(&self, stage: Stage) -> impl Iterator<Item = (Range<Cycle>, u64)> {
        let (width, counts) = (1 << self.scale, self.stages.get(&stage));
        (0..self.end.div_ceil(width)).map(move |bucket| {
            let count = counts.and_then(|counts| counts.get(bucket as usize));
            let time = bucket * width..((bucket + 1) * width).min(self.end);
            (time, count.copied().unwrap_or(0))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_keeps_every_thread_cycle_in_few_buckets() {
        let (mut dispatch, mut run) = (Residency::default(), Residency::default());
        dispatch.add(Stage::Cs, 0..1000, 3000);
        for number in 0..5000 {
            run.absorb(&dispatch, number * 1000);
        }
        let buckets: Vec<_> = run.buckets(Stage::Cs).collect();
        assert!((BUCKETS / 2..=BUCKETS).contains(&buckets.len()));
        assert_eq!(buckets.last().unwrap().0.end, 5_000_000);
        for (time, thread_cycles) in buckets {
            assert_eq!(thread_cycles, 3 * (time.end - time.start));
        }
    }
}
