//! The load on each resource over the course of a timed run.
//!
//! A dispatch has phases: a draw shades vertices and then pixels, and every job ends in a tail with
//! few threads. So the resources' counters are read a few dozen times, and each stretch between two
//! readings is judged on its own.

mod gain;
mod reading;

use std::ops::Range;

use eusim_core::limiter::{Load, PerResource, Resource, Shortage};
use eusim_core::machine::Machine;
use eusim_units::timing::Cycle;

use self::gain::Stretch;
pub(crate) use self::reading::{Reading, SubsliceReading};

/// When there are this many readings, every other one is dropped.
const MOST_READINGS: usize = 64;

pub(crate) struct History {
    readings: Vec<Reading>,
    /// The fewest cycles between two readings.
    interval: Cycle,
    /// When groups were last placed, and why no more were.
    placed: (Cycle, Shortage),
    shortages: [Cycle; Shortage::ALL.len()],
}

impl History {
    pub fn new() -> Self {
        Self {
            readings: Vec::new(),
            interval: 1,
            placed: (0, Shortage::Work),
            shortages: [0; _],
        }
    }

    /// Notes that `shortage` stopped the placement of groups at `now`.
    pub fn note_shortage(&mut self, now: Cycle, shortage: Shortage) {
        let (since, last) = std::mem::replace(&mut self.placed, (now, shortage));
        self.shortages[last as usize] += now - since;
    }

    pub fn is_due(&self, now: Cycle) -> bool {
        (self.readings.last()).is_none_or(|last| now >= last.at + self.interval)
    }

    pub fn add(&mut self, reading: Reading) {
        if self.readings.len() == MOST_READINGS {
            self.interval = reading.at / (MOST_READINGS as Cycle / 2);
            let readings = std::mem::take(&mut self.readings);
            self.readings.extend(readings.into_iter().step_by(2));
        }
        self.readings.push(reading);
    }

    /// The load of a job whose run ended with the reading `last`. If sampling left groups out, the
    /// job has more `cycles` than that, and the `measured` stretch stands for them.
    pub fn into_load(
        mut self,
        machine: &Machine,
        last: Reading,
        cycles: Cycle,
        measured: Option<Range<Cycle>>,
    ) -> Load {
        let (left_out, hot_bank) = (cycles.saturating_sub(last.at), last.busiest_bank());
        self.readings.retain(|reading| reading.at < last.at);
        self.readings.push(last);
        let ends = || self.readings.iter().zip(&self.readings[1..]);
        let stretches = Vec::from_iter(ends().map(|(before, after)| Stretch {
            cycles: (after.at - before.at) as f64,
            utilization: after.utilization_since(before, hot_bank, machine),
        }));
        let judged = stretches.iter().zip(gain::of_doubling(&stretches));
        let (mut busy, mut gain) = <(PerResource<f64>, PerResource<f64>)>::default();
        for ((before, after), (stretch, gains)) in ends().zip(judged) {
            let repeated = measured.as_ref().map_or(0.0, |measured| {
                let end = after.at.min(measured.end);
                let overlap = end.saturating_sub(before.at.max(measured.start));
                left_out as f64 * overlap as f64 / (measured.end - measured.start).max(1) as f64
            });
            let weight = stretch.cycles + repeated;
            for resource in Resource::ALL {
                busy[resource] += weight * stretch.utilization[resource];
                gain[resource] += weight * gains[resource];
            }
        }
        Load {
            busy: PerResource(busy.0.map(|cycles| cycles.ceil() as u64)),
            gain: PerResource(gain.0.map(|cycles| cycles.round() as u64)),
            shortages: self.shortages,
        }
    }
}
