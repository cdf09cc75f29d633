//! Estimates what doubling each resource would save in each stretch of a run.
//!
//! The curves' shapes follow from their ends. A unit that is always busy gives half the time back,
//! and so does latency if no unit is busy at all. The constants were chosen to agree with the
//! interventions on `validation/limiter/tuning.cases`.

use eusim_core::limiter::{PerResource, Resource};

/// While new threads keep coming, a unit that is often idle is seldom waited for. Once the last
/// thread has started, there is no other work to do in a wait, which then costs more.
const FILLED_POWER: usize = 6;
const DRAINING_POWER: usize = 3;
/// A second busy unit takes over as the limit.
const NEXT_POWER: usize = 3;
/// New threads also even out a burst of work, over about this many stretches to each side.
const REACH: usize = 2;

/// The time between two readings.
pub(super) struct Stretch {
    pub cycles: f64,
    /// The share of those cycles in which each resource worked.
    pub utilization: PerResource<f64>,
}

/// For each stretch, the share that is saved by twice as much of each resource, or half the latency.
pub(super) fn of_doubling(stretches: &[Stretch]) -> impl Iterator<Item = PerResource<f64>> {
    let starts_threads = |own: &Stretch| own.utilization[Resource::Payload] > 0.0;
    let last_start = stretches.iter().rposition(starts_threads);
    let (filled, draining) = stretches.split_at(last_start.map_or(0, |last| last + 1));
    let evened = (0..filled.len()).map(move |index| {
        let near = &filled[index.saturating_sub(REACH)..filled.len().min(index + REACH + 1)];
        let cycles: f64 = near.iter().map(|own| own.cycles).sum();
        let evened = Resource::ALL.map(|resource| {
            let busy = near
                .iter()
                .map(|own| own.cycles * own.utilization[resource]);
            (filled[index].utilization[resource] + busy.sum::<f64>() / cycles) / 2.0
        });
        gains(&PerResource(evened), FILLED_POWER)
    });
    evened.chain((draining.iter()).map(|own| gains(&own.utilization, DRAINING_POWER)))
}

fn gains(utilization: &PerResource<f64>, own_power: usize) -> PerResource<f64> {
    let mut sorted = utilization.0;
    sorted.sort_by(|a, b| b.total_cmp(a));
    let [busiest, second, ..] = sorted;
    PerResource(Resource::ALL.map(|resource| {
        let own = utilization[resource];
        let next = if own == busiest { second } else { busiest };
        match resource {
            // Part of a thread's time is the units' own, and the busiest unit's work has to fit.
            Resource::Latency => (0.5 * (1.0 - 0.5 * busiest)).min(1.0 - busiest),
            _ => 0.5 * power(own, own_power) * (1.0 - power(next, NEXT_POWER)),
        }
    }))
}

/// Unlike `powi`, this gives the same bits on every host.
fn power(base: f64, exponent: usize) -> f64 {
    std::iter::repeat_n(base, exponent).product()
}
