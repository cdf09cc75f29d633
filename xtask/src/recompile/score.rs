//! Says how close the rebound code came, and how often it named the same winner.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::trial::{Choice, Trial};

/// Two choices are tied within this share of the cycles, as in eusim's reports.
const TIE: f64 = 0.02;
const CLOSE: f64 = 0.05;

impl Choice {
    const ALL: [Self; 3] = [Self::Pull, Self::FewerRegisters, Self::MoreRegisters];

    fn name(self) -> &'static str {
        match self {
            Self::Pull => "Pulled constants",
            Self::FewerRegisters => "Fewer registers",
            Self::MoreRegisters => "More registers",
        }
    }
}

impl Trial {
    fn change(&self, cycles: u64) -> f64 {
        cycles as f64 / self.compiled as f64 - 1.0
    }

    /// How the other choice compares with the compiled one, if a change within `tie` is none.
    fn verdict(&self, cycles: u64, tie: f64) -> Ordering {
        match self.change(cycles) {
            change if change.abs() <= tie => Ordering::Equal,
            change => change.total_cmp(&0.0),
        }
    }

    /// A refusal is as far off as can be, and agrees with nothing.
    fn error(&self) -> f64 {
        let error = |&cycles: &u64| (cycles as f64 / self.recompiled as f64 - 1.0).abs();
        self.rebound.as_ref().map_or(f64::INFINITY, error)
    }

    fn agrees(&self, tie: f64) -> bool {
        let own = self.rebound.as_ref().map(|&own| self.verdict(own, tie));
        own == Ok(self.verdict(self.recompiled, tie))
    }

    fn matters(&self) -> bool {
        self.verdict(self.recompiled, TIE) != Ordering::Equal
    }
}

fn median_error(trials: &[&Trial]) -> String {
    let mut errors = Vec::from_iter(trials.iter().map(|own| own.error()));
    errors.sort_by(f64::total_cmp);
    let median = errors.get(errors.len() / 2);
    median.map_or("-".to_owned(), |own| format!("{:.1}%", 100.0 * own))
}

fn share(trials: &[&Trial], test: impl Fn(&Trial) -> bool) -> String {
    match (trials.iter().filter(|own| test(own)).count(), trials.len()) {
        (_, 0) => "-".to_owned(),
        (count, all) => format!("{:.0}%", 100.0 * count as f64 / all as f64),
    }
}

fn print_row(label: &str, trials: &[&Trial]) {
    let shaders = BTreeSet::from_iter(trials.iter().map(|own| {
        let settings = own.case.settings.iter();
        let naming =
            settings.filter(|own| own.starts_with("shader.name") || own.starts_with("rebind."));
        (&own.case.input, Vec::from_iter(naming))
    }));
    let matter = Vec::from_iter(trials.iter().copied().filter(|own| own.matters()));
    println!(
        "| {label} | {} | {} | {} | {} | {} | {} | {} | {} | {} |",
        shaders.len(),
        trials.len(),
        median_error(trials),
        share(trials, |own| own.error() <= CLOSE),
        share(trials, |own| own.agrees(0.0)),
        share(trials, |own| own.agrees(TIE)),
        matter.len(),
        median_error(&matter),
        share(&matter, |own| own.agrees(0.0)),
    );
}

pub fn print(trials: &[Trial]) {
    for trial in trials {
        let percent = |cycles| format!("{:+.1}%", 100.0 * trial.change(cycles));
        println!(
            "{}: {}: {} cycles; recompiled {}, rebound {}",
            trial.case,
            trial.choice.name(),
            trial.compiled,
            percent(trial.recompiled),
            trial.rebound.clone().map_or_else(|cause| cause, percent),
        );
    }
    println!(
        "\n| Choice | Shaders | Trials | Median error | Within 5% | Same winner | Same winner or tie \
         | Not tied | Their median error | Their same winner |\n|---|{}",
        "--:|".repeat(9)
    );
    for choice in Choice::ALL {
        let own = trials.iter().filter(|own| own.choice == choice);
        print_row(choice.name(), &Vec::from_iter(own));
    }
    print_row("**All**", &Vec::from_iter(trials));
}
