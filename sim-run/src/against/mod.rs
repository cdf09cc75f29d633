//! Finds where a run first departs from a good one.
//!
//! Both inputs run once, and leave a summary of each dispatch, by which the dispatches are paired.
//! If the summaries of some pairs differ, both run again, and pause at each such pair.
//! `sim-compare` then examines it.
//!
//! Each input runs through the usual simulator, with an *inspector*. That sees every dispatch
//! together with the memory that it started from, and can repeat it under observers of its own.

mod pairing;
mod paused;
mod survey;

use std::sync::Arc;

use eusim_compare::Summary;
pub use eusim_compare::{
    Cause, CodeChange, Comparison, Difference, FirstValue, Line, Output, Pair, Setting, Value,
};
use eusim_dispatch::Options as GpuOptions;

use self::pairing::Pairing;
use self::paused::PausedRun;
use self::survey::Survey;
use crate::error::{Error, invalid};
use crate::input::Input;
use crate::record::StopKind;
use crate::simulator::{Mode, Plan};

/// The bad run counts as hung once no thread has ended in this many times the instructions of the
/// good run's longest dispatch. Unoptimised code is up to a hundred times as long.
const HANG_FACTOR: u64 = 256;
const LEAST_HANG: u64 = 1 << 21;

/// Holds the bad input against the good one. Each runs with its own plan, untimed, up to twice.
///
/// If the bad input chooses a dispatch, only that one is compared. Inputs of different platforms or
/// programs are an error, and so is a run that stops for another cause than a bad dispatch.
pub fn compare(inputs: Pair<&Input>, mut plans: Pair<Plan>) -> Result<Comparison, Error> {
    let Pair { good, bad } = inputs.map(Input::machine);
    if good.isa != bad.isa {
        let (own, other, path) = (&bad.name, &good.name, inputs.good.path().display());
        let cause =
            invalid!("it is for {own}, and {path} is for {other}; compare runs of one platform");
        return Err(Error::input(inputs.bad.path(), cause));
    }
    (plans.good.options.mode, plans.bad.options.mode) = (Mode::Functional, Mode::Functional);
    let mut good = Survey::of(inputs.good, plans.good.clone())?;
    let longest = good.dispatches.iter().map(|own| own.instructions).max();
    let limit = longest.unwrap_or(0).saturating_mul(HANG_FACTOR);
    let limit = limit.clamp(LEAST_HANG, GpuOptions::default().instruction_limit);
    let limit = *plans.bad.instruction_limit.get_or_insert(limit);
    let mut bad = Survey::of(inputs.bad, plans.bad.clone())?;
    good.reconcile_names(&mut bad);
    let surveys = Pair { good, bad };

    let stopped = |input: &Input, survey: &Survey| match survey.stopped.clone() {
        None => Ok(()),
        Some(cause) => Err(Error::Run {
            file: input.path().to_owned(),
            cause,
            findings: Vec::new(),
        }),
    };
    let both = inputs.zip(surveys.as_ref());
    for (input, survey) in [both.good, both.bad] {
        let kind = survey.stopped.as_ref().map(|stop| stop.kind);
        if survey.dispatches.is_empty() || kind == Some(StopKind::Interrupted) {
            stopped(input, survey)?;
        }
    }
    let pairing = Pairing::new(surveys.as_ref()).map_err(|cause| {
        let cause = invalid!(
            "it cannot be held against {}: {cause}",
            inputs.good.path().display()
        );
        Error::input(inputs.bad.path(), cause)
    })?;
    let mut comparison = first_difference(inputs, plans, &pairing)?;
    if comparison.difference.is_none() {
        stopped(inputs.good, &surveys.good)?;
        stopped(inputs.bad, &surveys.bad)?;
        comparison.missing = pairing.missing;
    }
    let end = comparison.difference.as_ref().map(|own| own.dispatch);
    comparison.unpaired = pairing.unpaired_before(end);
    let last = surveys.bad.dispatches.last();
    comparison.hang_limit = last.is_some_and(|own| own.hangs).then_some(limit);
    Ok(comparison)
}

/// Takes a close look at each pair whose summaries differ, up to the first that really does.
fn first_difference(
    inputs: Pair<&Input>,
    plans: Pair<Plan>,
    pairing: &Pairing,
) -> Result<Comparison, Error> {
    let is_suspect = |pair: &Pair<&Summary>| pair.bad.halts || pair.good.output != pair.bad.output;
    let suspects = Vec::from_iter(pairing.pairs.iter().copied().filter(is_suspect));
    let numbers = Pair {
        good: suspects.iter().map(|pair| pair.good.number).collect(),
        bad: suspects.iter().map(|pair| pair.bad.number).collect(),
    };
    std::thread::scope(|scope| {
        let mut runs = (inputs.zip(plans).zip(numbers))
            .map(|((input, plan), numbers)| PausedRun::new(scope, input, plan, numbers));
        let mut comparison = Comparison::default();
        for pair in &pairing.pairs {
            comparison.compared += 1;
            if !is_suspect(pair) {
                continue;
            }
            let good = runs.good.advance_to(pair.good.number)?;
            let bad = runs.bad.advance_to(pair.bad.number)?;
            comparison.examine(Pair { good, bad }.map(Arc::as_ref));
            if comparison.difference.is_some() {
                break;
            }
        }
        Ok(comparison)
    })
}
