//! Tests `Limited by` by intervention: doubling the named resource should gain more than doubling
//! any other.
//!
//! A tie is a miss. The verdict's rule was chosen on `validation/limiter/tuning.cases` and on 29
//! of shader-db's shaders. The lists need Mesa and ocloc.
//!
//! The held-out verdicts, by the resource that they name:
//!
//! | Named | Hold |
//! |---|--:|
//! | `latency` | 65 of 67 |
//! | `payload` | 1 of 3 |
//! | `rasterizer` | 3 of 5 |
//! | `float-pipe` | 4 of 5 |
//! | `data-port` | 3 of 5 |
//! | `l3` | 3 of 4 |
//! | `dram` | 2 of 3 |
//! | `sampler` | 7 of 7 |
//! | `slm`, `l1`, `math-pipe` | 3 of 3 each |
//! | `setup` | 2 of 2 |
//! | `issue`, `send` and the other three pipes | 1 of 1 each |
//!
//! Most misses are short dispatches from cold caches, where halving the latencies gains more.
//! `issue` and `send` came up only on machines cut down for them. Only `cargo test` tries
//! `vertex-fetch`, `constant-cache` and `llc`.

pub mod cases;
mod intervene;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use eusim_core::limiter::Resource;
use rayon::prelude::*;

use self::cases::Selection;
use self::intervene::Trial;
use crate::conformance::built_eusim;

/// A verdict is close if no other resource gains this much more of the cycles.
const CLOSE: f64 = 0.02;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Fail if fewer than this percentage of the verdicts hold
    #[arg(long, default_value_t = 0.0, value_name = "PERCENT")]
    least: f64,
    /// The command to test [default: build it]
    #[arg(long)]
    eusim: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let cases = args.selection.cases("validation/limiter/held-out.cases")?;
    let eusim = args.eusim.clone().map_or_else(built_eusim, Ok)?;
    let results = cases.par_iter().map(|case| intervene::trials(&eusim, case));
    let (mut trials, mut left_out) = (Vec::new(), 0);
    for (case, result) in cases.iter().zip(results.collect::<Vec<_>>()) {
        match result {
            Ok(own) => trials.extend(own),
            Err(error) => {
                let error = format!("{error:#}");
                println!("left out: {case}: {}", error.lines().next().unwrap_or(""));
                left_out += 1;
            }
        }
    }
    ensure!(!trials.is_empty(), "no input ran");
    trials
        .iter()
        .filter(|own| !own.holds())
        .for_each(print_miss);
    print_table(&trials);
    let percent = 100.0 * count(&trials, Trial::holds) as f64 / trials.len() as f64;
    println!(
        "\n{percent:.1}% of {} verdicts hold. Of {} inputs, {left_out} were left out.",
        trials.len(),
        cases.len()
    );
    ensure!(percent >= args.least, "that is less than {}%", args.least);
    Ok(())
}

fn count<'a>(trials: impl IntoIterator<Item = &'a Trial>, test: fn(&Trial) -> bool) -> usize {
    trials.into_iter().filter(|own| test(own)).count()
}

fn print_miss(trial: &Trial) {
    let (other, cycles) = trial.best_other();
    println!(
        "missed: {}, dispatch {}: {} gains {:.1}%, and {other} {:.1}%",
        trial.case,
        trial.dispatch,
        trial.named,
        100.0 * trial.gain(trial.doubled[&trial.named]),
        100.0 * trial.gain(cycles)
    );
}

fn print_table(trials: &[Trial]) {
    let mut by_name = BTreeMap::<&str, Vec<&Trial>>::new();
    for trial in trials {
        by_name.entry(&trial.named).or_default().push(trial);
    }
    println!("\n| Named | Dispatches | Gains the most | Within 2% of the cycles | Median gain |");
    println!("|---|--:|--:|--:|--:|");
    let row = |label: &str, trials: &[&Trial]| {
        let gains = trials.iter().map(|own| own.gain(own.doubled[&own.named]));
        let mut gains = Vec::from_iter(gains);
        gains.sort_by(f64::total_cmp);
        let median = gains.get(gains.len() / 2);
        println!(
            "| {label} | {} | {} | {} | {} |",
            trials.len(),
            count(trials.iter().copied(), Trial::holds),
            count(trials.iter().copied(), |own| own.regret() < CLOSE),
            median.map_or("-".to_owned(), |gain| format!("{:.0}%", 100.0 * gain))
        );
    };
    for code in Resource::ALL.map(Resource::code) {
        row(
            &format!("`{code}`"),
            by_name.get(code).map_or(&[], |own| own),
        );
    }
    row("**All**", &Vec::from_iter(trials));
}
