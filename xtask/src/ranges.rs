//! Tests the verdicts on orders by brute force: each must agree with what is found when every
//! parameter that has a range goes to both of its ends. Also measures what the verdicts cost.
//!
//! The cost is CPU time on one thread, with the shaders already compiled.
//!
//! ```text
//! cargo xtask ranges
//! cargo xtask ranges SHADER-DB-FOLDERS --platform tgl --sample 12 --seed 2 --set 'program.size=[128,128]' --set program.cells=8
//! ```
//!
//! Those two commands make 41 small comparisons, which omit Dolphin's long shaders.
//!
//! | Verdict | Really turn, in the first command | In the second |
//! |---|--:|--:|
//! | `holds` | 2 of 19 | 1 of 8 |
//! | `tie` | 1 of 4 | 1 of 1 |
//! | `turns` | 6 of 6 | 3 of 3 |
//!
//! In the five misses, a rival got 2% to 6% ahead. Three are short runs from cold caches, which a
//! smaller `instruction_cache.prefetch` slows more than forecast. In a short draw that keeps memory
//! busy, almost any change can move a width by 3%.
//!
//! | CPU time, over that of `--ranges off` | Median | Most |
//! |---|--:|--:|
//! | 10 scenarios' widths | 1.0 | 1.7 |
//! | 11 rebindings | 1.1 | 2.1 |
//! | 8 sweeps | 1.0 | 1.9 |
//! | 12 drivers' draws, whose widths first run alone | 6.8 | 11.3 |

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use eusim_run::ranges::{Order, Verdict};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde_json::Value;

use crate::conformance::built_eusim;
use crate::limiter::cases::{Case, Selection};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Take a random sample of this many cases
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// The seed of that sample
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Measure only the cost
    #[arg(long)]
    cost: bool,
    /// The command to test [default: build it]
    #[arg(long)]
    eusim: Option<PathBuf>,
}

/// One command's orders, and the CPU time that it took.
struct Run {
    orders: Vec<Order>,
    seconds: f64,
}

fn simulate(eusim: &Path, case: &Case, scope: &str) -> Result<Run> {
    let is_sweep = case.settings.iter().any(|own| own.starts_with("sweep."));
    let mut command = Command::new("bash");
    command.args(["-c", r#"TIMEFORMAT='%3U %3S'; time "$@""#, "bash"]);
    command.env("LC_ALL", "C").arg(eusim);
    command.arg(if is_sweep { "sweep" } else { "run" });
    command.args(["--json", "--threads", "1", "--ranges", scope]);
    command.args(case.platform.iter().flat_map(|own| ["--platform", own]));
    command.args(case.settings.iter().flat_map(|own| ["--set", own]));
    let output = command.arg("--").arg(&case.input).output()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    if output.stdout.is_empty() {
        bail!("{}", errors.trim());
    }
    let times = errors.lines().last().context("bash gave no time")?;
    let times = times.split(' ').map(str::parse::<f64>);
    let report: Value = serde_json::from_slice(&output.stdout)?;
    let points = report["points"].as_array().into_iter().flatten();
    let orders = [&report["ranges"]["widths"], &report["ranges"]["rebinding"]];
    let orders = orders.into_iter().chain(points.map(|own| &own["ranges"]));
    let orders = orders.filter(|own| !own.is_null()).cloned();
    Ok(Run {
        orders: orders
            .map(serde_json::from_value)
            .collect::<Result<_, _>>()?,
        seconds: times.sum::<Result<_, _>>()?,
    })
}

/// The most that any rival saves of the winner's time in a trial, and the trial.
fn largest_gain(order: &Order) -> (f64, String) {
    let gains = order.trials.iter().filter_map(|trial| {
        let winners = *trial.cycles.get(&order.choices[0].name)?;
        let gain = 1.0 - *trial.cycles.values().min()? as f64 / winners as f64;
        Some((gain, format!("{}={}", trial.key, trial.value)))
    });
    (gains.max_by(|a, b| a.0.total_cmp(&b.0))).unwrap_or_default()
}

#[derive(Default)]
struct Tally {
    /// For each verdict, the orders that no end turns, and those that one does.
    verdicts: BTreeMap<&'static str, [usize; 2]>,
    /// The CPU time with the test over that without it, by the kind of input.
    costs: BTreeMap<&'static str, Vec<f64>>,
}

impl Tally {
    fn add(&mut self, eusim: &Path, case: &Case, only_cost: bool) -> Result<()> {
        // The first run also compiles, which the later ones find in the cache.
        simulate(eusim, case, "off")?;
        let cheap = simulate(eusim, case, "limiting")?;
        ensure!(!cheap.orders.is_empty(), "it compares nothing");
        let has = |key| case.settings.iter().any(|own| own.starts_with(key));
        let kind = match (has("sweep."), has("rebind."), has("program.")) {
            (true, ..) => "Sweeps",
            (_, true, _) => "Rebindings",
            (.., true) => "Widths of a driver's draw",
            _ => "Widths of a scenario",
        };
        let cost = cheap.seconds / simulate(eusim, case, "off")?.seconds;
        self.costs.entry(kind).or_default().push(cost);
        if only_cost {
            return Ok(());
        }
        let all = simulate(eusim, case, "all")?;
        for (cheap, all) in cheap.orders.iter().zip(&all.orders) {
            let turns = all.verdict == Verdict::Turns;
            let verdict = cheap.verdict.name();
            self.verdicts.entry(verdict).or_default()[usize::from(turns)] += 1;
            if turns && cheap.verdict != Verdict::Turns {
                let ((gain, trial), winner) = (largest_gain(all), &cheap.choices[0].name);
                let gain = 100.0 * gain;
                println!(
                    "missed: {case}: {winner}: {verdict}, but {trial} gives a rival {gain:.1}%"
                );
            }
        }
        Ok(())
    }

    fn print(mut self) {
        println!("\n| Verdict | Orders | No end turns it | One does |\n|---|--:|--:|--:|");
        for (verdict, [stays, turns]) in self.verdicts {
            println!("| `{verdict}` | {} | {stays} | {turns} |", stays + turns);
        }
        let all = self.costs.values().flatten().copied().collect();
        self.costs.insert("**All**", all);
        println!("\n| CPU time, over that with none | Inputs | Median | Most |\n|---|--:|--:|--:|");
        for (kind, mut costs) in self.costs.into_iter().rev() {
            costs.sort_by(f64::total_cmp);
            let (count, most) = (costs.len(), costs.last().copied().unwrap_or_default());
            let median = costs.get(count / 2).copied().unwrap_or_default();
            println!("| {kind} | {count} | {median:.1} | {most:.1} |");
        }
    }
}

pub fn run(args: &Args) -> Result<()> {
    let mut all = args.selection.cases("validation/ranges/held-out.cases")?;
    if let Some(count) = args.sample {
        all.shuffle(&mut rand_pcg::Pcg64::seed_from_u64(args.seed));
        all.truncate(count);
    }
    let eusim = args.eusim.clone().map_or_else(built_eusim, Ok)?;
    let mut tally = Tally::default();
    for case in all {
        if let Err(error) = tally.add(&eusim, &case, args.cost) {
            let error = format!("{error:#}");
            println!("left out: {case}: {}", error.lines().next().unwrap_or(""));
        }
    }
    ensure!(!tally.costs.is_empty(), "no input compared anything");
    tally.print();
    Ok(())
}
