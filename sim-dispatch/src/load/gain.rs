//! Estimates what doubling each resource would save in a stretch of a run.
//!
//! The curves' shapes follow from their ends. A unit that is always busy gives half the time back,
//! and so does latency if no unit is busy at all. The two powers were chosen to agree with the
//! interventions on `validation/limiter/tuning.cases`.

use eusim_core::limiter::{PerResource, Resource};

/// A unit that is often idle is seldom waited for, since other threads use the time.
const OWN_POWER: usize = 6;
/// A second busy unit takes over as the limit.
const NEXT_POWER: usize = 3;

/// Unlike `powi`, this gives the same bits on every host.
fn power(base: f64, exponent: usize) -> f64 {
    std::iter::repeat_n(base, exponent).product()
}

/// The share of the stretch that is saved by twice as much of each resource, or by half the latency.
pub(super) fn of_doubling(utilization: &PerResource<f64>) -> PerResource<f64> {
    let mut sorted = utilization.0;
    sorted.sort_by(|a, b| b.total_cmp(a));
    let [busiest, second, ..] = sorted;
    PerResource(Resource::ALL.map(|resource| {
        let own = utilization[resource];
        let next = if own == busiest { second } else { busiest };
        match resource {
            // Part of a thread's time is the units' own, and the busiest unit's work has to fit.
            Resource::Latency => (0.5 * (1.0 - 0.5 * busiest)).min(1.0 - busiest),
            _ => 0.5 * power(own, OWN_POWER) * (1.0 - power(next, NEXT_POWER)),
        }
    }))
}
