//! Why one run is faster than another, from the limiter and the counters of both.

use eusim_core::limiter::Resource;
use eusim_run::tune::{KernelCosts, Run};
use indicatif::HumanCount;

use super::advice::widths;
use crate::report::limiter::{cell, name};
use crate::report::text::{list, percent};

/// A counter that changes by less than this share explains nothing.
const LEAST_CHANGE: f64 = 0.03;

fn sum(run: &Run, each: impl Fn(&KernelCosts) -> u64) -> u64 {
    run.kernels.iter().map(each).fold(0, u64::saturating_add)
}

fn threads(run: &Run) -> u64 {
    sum(run, |own| own.threads)
}

fn delivered(run: &Run) -> u64 {
    sum(run, |own| {
        own.threads.saturating_mul(own.payload.bytes.into())
    })
}

fn spills(run: &Run) -> u64 {
    sum(run, |own| (own.spills * u32::from(own.threads > 0)).into())
}

/// The lanes that the GPU holds, on average. More of them hide more latency.
fn lanes_in_flight(run: &Run) -> u64 {
    sum(run, |own| own.thread_cycles.saturating_mul(own.simd.into())) / run.cycles.max(1)
}

fn thread_life(run: &Run) -> u64 {
    sum(run, |own| own.thread_cycles) / threads(run).max(1)
}

pub fn threads_per_eu(run: &Run) -> u32 {
    run.main_of(run.stage).map_or(0, |own| own.threads_per_eu)
}

fn limit(run: &Run) -> String {
    match run.limiter {
        Resource::Latency => "latency".to_owned(),
        unit => format!(
            "{}, busy {} of the time",
            name(unit),
            percent(run.busy(unit))
        ),
    }
}

/// The change of a figure, as in `12.0% fewer`, if it is large enough to matter.
fn changed([before, after]: [u64; 2], [less, more]: [&str; 2]) -> Option<String> {
    let share = after.abs_diff(before) as f64 / before.max(1) as f64;
    let word = if after < before { less } else { more };
    (share >= LEAST_CHANGE).then(|| format!("{} {word}", percent(share)))
}

pub fn it_wins(baseline: &Run, best: &Run) -> Vec<String> {
    let both = |figure: &dyn Fn(&Run) -> u64| [figure(baseline), figure(best)];
    let relief = match baseline.limiter {
        Resource::Latency => {
            let [lanes, life] = [both(&lanes_in_flight), both(&thread_life)];
            let lanes = changed(lanes, ["fewer", "more"]).filter(|_| lanes[1] > lanes[0]);
            let life = changed(life, ["sooner", "later"]).filter(|_| life[1] < life[0]);
            (lanes.map(|own| format!("keeps {own} lanes in flight to hide it")))
                .or(life.map(|own| format!("has threads that end {own}")))
        }
        unit => {
            let busy = both(&|run| run.timing.load.busy[unit]);
            match changed(busy, ["less", "more"]).filter(|_| busy[1] < busy[0]) {
                Some(less) => Some(format!("gives it {less} work")),
                None => (best.busy(unit) > baseline.busy(unit))
                    .then(|| format!("keeps it busy {} of the time", percent(best.busy(unit)))),
            }
        }
    };
    let then = match (best.limiter == baseline.limiter, relief) {
        (true, Some(relief)) => format!("The best {relief}."),
        (true, None) => "So is the best.".to_owned(),
        (false, Some(relief)) => format!("The best {relief}, and is limited by {}.", limit(best)),
        (false, None) => format!("The best is limited by {}.", limit(best)),
    };
    let counters = [
        (both(&threads), "threads"),
        (both(&|run| run.instructions), "instructions"),
        (both(&delivered), "bytes of payload in all"),
    ];
    let counters = counters
        .into_iter()
        .filter_map(|(both, noun)| Some(format!("{} {noun}", changed(both, ["fewer", "more"])?)));
    let [before, after] = both(&spills);
    let spills = (before != after).then(|| format!("{after} spills in place of {before}"));
    let counters = Vec::from_iter(counters.chain(spills));
    let first = format!("The baseline is limited by {}. {then}", limit(baseline));
    let second = (!counters.is_empty()).then(|| format!("It has {}.", list(counters)));
    [first].into_iter().chain(second).collect()
}

pub fn nothing_wins(baseline: &Run) -> Vec<String> {
    let payload = match baseline.limiter {
        Resource::Payload => String::new(),
        _ => format!(
            "; payload delivery is busy {}",
            percent(baseline.busy(Resource::Payload))
        ),
    };
    vec![format!(
        "The baseline is limited by {}{payload}.",
        limit(baseline)
    )]
}

/// A header, and a row for each counter of the baseline and the best.
pub fn counters(runs: [&Run; 2]) -> Vec<Vec<String>> {
    let row = |label: &str, cell: &dyn Fn(&Run) -> String| {
        vec![label.to_owned(), cell(runs[0]), cell(runs[1])]
    };
    let number = |label, figure: &dyn Fn(&Run) -> u64| {
        row(label, &|run| HumanCount(figure(run)).to_string())
    };
    vec![
        ["", "Baseline", "Best"].map(String::from).into(),
        row("Width", &widths),
        number("Cycles", &|run| run.cycles),
        row("Limited by", &|run| cell(Some(run.timing.limit()))),
        number("Threads", &threads),
        number("Instructions", &|run| run.instructions),
        number("Payload bytes a thread", &|run| {
            delivered(run) / threads(run).max(1)
        }),
        number("Cycles a thread lives", &thread_life),
        number("Lanes in flight", &lanes_in_flight),
        number("Threads an EU holds", &|run| threads_per_eu(run).into()),
        number("Peak registers", &|run| run.peak_registers.into()),
        number("Spills", &spills),
    ]
}
