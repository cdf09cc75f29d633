//! Holds `eusim tune` against its exhaustive grid, and times it from an empty shader cache.
//!
//! `eusim run` must also repeat each best point's cycles.
//!
//! ```text
//! cargo xtask tune SHADER-DB/shaders --platform tgl,lnl,ptl --sample 30 --seed 5 --time
//! cargo xtask tune SHADER-DB/shaders --platform tgl,lnl,ptl --sample 30 --seed 5 --most-instructions 2000000 \
//!     --set 'program.size=[128,128]' --set program.cells=4 --set machine.subslices=1 --set warm=true
//! ```
//!
//! Each gives `eusim tune` 30 held-out programs. In the first, a search takes 2.5 s in the median
//! and 10.7 s at most, on two cores, compiling included. The second also runs every point, on less
//! work:
//!
//! | Choice | Points run, of 884 | Within 1% of the grid's best | Most behind |
//! |---|--:|--:|--:|
//! | The search | 141 (16%) | 27 of 30 | 1.8% |
//! | With `--points` a fifth of each grid | 99 | 22 | 24.8% |
//! | The baseline | 30 | 10 | 46.8% |

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde_json::Value;

use crate::conformance::{built_eusim, repository};
use crate::limiter::cases::{Case, Selection};

/// A search is near enough if it takes at most this many times the grid's fewest cycles.
const NEAR: f64 = 1.01;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Take a random sample of this many cases, each of another input
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// The seed of that sample
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Leave out cases whose baseline executes more instructions than this
    #[arg(long, value_name = "N")]
    most_instructions: Option<u64>,
    /// Measure only the time
    #[arg(long)]
    time: bool,
    /// The host threads of each command [default: one for each CPU]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// The command to test [default: build it]
    #[arg(long)]
    eusim: Option<PathBuf>,
}

/// Runs commands on one case, with a cache that starts empty.
struct Runner<'a> {
    eusim: &'a Path,
    case: &'a Case,
    threads: Option<usize>,
    cache: tempfile::TempDir,
}

/// A command's JSON, and the seconds that it took by the clock and of the CPUs.
struct Timed {
    report: Value,
    seconds: [f64; 2],
}

/// What the default search came to.
struct Search {
    points: u64,
    verdict: String,
    is_changed: bool,
    /// Whether any point ran and had wrong results.
    has_wrong: bool,
    seconds: [f64; 2],
    grid: Option<Grid>,
}

/// The grid's points, and cycles over its fewest: of the baseline, of the search, and of a search
/// that may take only a fifth of the points.
struct Grid {
    points: u64,
    baseline: f64,
    search: f64,
    fifth: f64,
}

fn number(value: &Value) -> Result<u64> {
    value.as_u64().context("the JSON lacks a number")
}

impl Runner<'_> {
    fn run(&self, words: &[&str]) -> Result<Timed> {
        let (mut command, case) = (Command::new("bash"), self.case);
        command.args(["-c", r#"TIMEFORMAT='%3R %3U %3S'; time "$@""#, "bash"]);
        command
            .env("LC_ALL", "C")
            .env("XDG_CACHE_HOME", self.cache.path());
        command.arg(self.eusim).args([words[0], "--json"]);
        command.args(self.threads.map(|own| format!("--threads={own}")));
        command.args(case.platform.iter().flat_map(|own| ["--platform", own]));
        command.args(case.settings.iter().flat_map(|own| ["--set", own]));
        let output = command
            .args(&words[1..])
            .arg("--")
            .arg(&case.input)
            .output()?;
        let errors = String::from_utf8_lossy(&output.stderr);
        ensure!(output.status.success(), "{}", errors.trim());
        let times = errors.lines().last().context("bash gave no time")?;
        let times: Vec<f64> = times.split(' ').map(str::parse).collect::<Result<_, _>>()?;
        Ok(Timed {
            report: serde_json::from_slice(&output.stdout)?,
            seconds: [times[0], times[1..].iter().sum()],
        })
    }

    /// Whether `run` with a point's settings gives its cycles.
    fn repeats(&self, point: &Value) -> Result<bool> {
        let set = point["set"]
            .as_array()
            .into_iter()
            .flatten()
            .flat_map(Value::as_str);
        let words = ["run", "--ranges", "off"].into_iter();
        let words = Vec::from_iter(words.chain(set.flat_map(|own| ["--set", own])));
        Ok(self.run(&words)?.report["cycles"] == point["cycles"])
    }

    fn grid(&self, search: &Value) -> Result<Grid> {
        let whole = self
            .run(&["tune", "--ranges", "off", "--exhaustive"])?
            .report;
        let sound = whole["points"].as_array().into_iter().flatten();
        let sound = sound.filter(|own| own["status"] == "ok");
        let fewest = sound.filter_map(|own| own["cycles"].as_u64()).min();
        let fewest = fewest.context("no point is sound")? as f64;
        let points = number(&whole["simulated"])?;
        let fifth = (points / 5).max(1);
        let limited = match number(&search["simulated"])? <= fifth {
            true => search.clone(),
            false => {
                (self.run(&["tune", "--ranges", "off", "--points", &fifth.to_string()])?).report
            }
        };
        let ratio =
            |point: &Value| Ok::<_, anyhow::Error>(number(&point["cycles"])? as f64 / fewest);
        Ok(Grid {
            points,
            baseline: ratio(&search["baseline"])?,
            search: ratio(&search["best"])?,
            fifth: ratio(&limited["best"])?,
        })
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or_default()
}

fn behind(ratio: f64) -> String {
    format!("{:.1}%", 100.0 * (ratio - 1.0))
}

impl Search {
    fn print(&self, case: &Case) {
        let grid = self.grid.as_ref().map_or(String::new(), |own| {
            let [baseline, search, fifth] = [own.baseline, own.search, own.fifth].map(behind);
            format!(" of {}; behind the grid by {search}, with a fifth {fifth}, the baseline {baseline}", own.points)
        });
        let ([wall, cpu], points, verdict) = (self.seconds, self.points, &self.verdict);
        println!("{case}: {verdict}; {wall:.1} s, {cpu:.1} s of CPU; {points} points{grid}");
    }
}

fn summarise(all: &[Search]) {
    let count = |is_counted: fn(&Search) -> bool| all.iter().filter(|own| is_counted(own)).count();
    println!(
        "\n{} cases. The best is not the baseline in {}, and a gain is claimed in {}. {} had a wrong point.",
        all.len(),
        count(|own| own.is_changed),
        count(|own| own.verdict == "gain"),
        count(|own| own.has_wrong)
    );
    for (place, name) in ["By the clock", "Of the CPUs"].into_iter().enumerate() {
        let seconds = || all.iter().map(|own| own.seconds[place]);
        let (median, most) = (median(seconds()), seconds().fold(0.0, f64::max));
        let quick = seconds().filter(|&own| own < 10.0).count();
        println!(
            "{name}: {median:.1} s in the median, {most:.1} s at most, under 10 s in {quick}."
        );
    }
    let grids = Vec::from_iter(all.iter().filter_map(|own| own.grid.as_ref()));
    if grids.is_empty() {
        return;
    }
    let whole: u64 = grids.iter().map(|own| own.points).sum();
    println!(
        "\n| Choice | Points of {whole} | Within 1% of the grid | Median behind | Most behind |"
    );
    println!("|---|--:|--:|--:|--:|");
    let row = |name: &str, points: u64, ratio: fn(&Grid) -> f64| {
        let ratios = || grids.iter().map(|own| ratio(own));
        println!(
            "| {name} | {points} ({:.0}%) | {} | {} | {} |",
            100.0 * points as f64 / whole as f64,
            ratios().filter(|&own| own <= NEAR).count(),
            behind(median(ratios())),
            behind(ratios().fold(1.0, f64::max))
        );
    };
    let fifths =
        (all.iter().zip(&grids)).map(|(own, grid)| own.points.min((grid.points / 5).max(1)));
    row(
        "The search",
        all.iter().map(|own| own.points).sum(),
        |own| own.search,
    );
    row(
        "With `--points` a fifth of each grid",
        fifths.sum(),
        |own| own.fifth,
    );
    row("The baseline", grids.len() as u64, |own| own.baseline);
}

pub fn run(args: &Args) -> Result<()> {
    let mut cases = args.selection.cases("validation/tune/held-out.cases")?;
    let tuning = fs::read_to_string(repository("validation/tune/tuning.txt"))?;
    cases.retain(|case| !tuning.lines().any(|name| case.input.ends_with(name)));
    if args.sample.is_some() {
        cases.shuffle(&mut rand_pcg::Pcg64::seed_from_u64(args.seed));
        let mut inputs = std::collections::HashSet::new();
        cases.retain(|case| inputs.insert(case.input.clone()));
    }
    let eusim = args.eusim.clone().map_or_else(built_eusim, Ok)?;
    let (mut all, mut unrepeated) = (Vec::new(), 0);
    for case in &cases {
        let runner = || {
            tempfile::tempdir().map(|cache| Runner {
                eusim: &eusim,
                case,
                threads: args.threads,
                cache,
            })
        };
        let mut measure = || {
            if let Some(most) = args.most_instructions {
                let report = runner()?.run(&["run", "--functional"])?.report;
                let instructions = number(&report["instructions"])?;
                ensure!(
                    instructions <= most,
                    "it executes {instructions} instructions"
                );
            }
            let runner = runner()?;
            let Timed { report, seconds } = runner.run(&["tune"])?;
            if !args.time && !runner.repeats(&report["best"])? {
                println!("NOT REPEATED: {case}");
                unrepeated += 1;
            }
            Ok(Search {
                points: number(&report["simulated"])?,
                verdict: report["verdict"].as_str().unwrap_or_default().to_owned(),
                is_changed: report["best"]["cycles"] != report["baseline"]["cycles"],
                has_wrong: (report["points"].as_array().into_iter().flatten())
                    .any(|own| own["status"] != "ok" && own["status"] != "refused"),
                seconds,
                grid: (!args.time).then(|| runner.grid(&report)).transpose()?,
            })
        };
        match measure() {
            Ok(search) => {
                search.print(case);
                all.push(search);
            }
            Err(error) => {
                let error = format!("{error:#}");
                println!("left out: {case}: {}", error.lines().next().unwrap_or(""));
            }
        }
        if Some(all.len()) == args.sample {
            break;
        }
    }
    ensure!(!all.is_empty(), "no input could be tuned");
    summarise(&all);
    ensure!(
        unrepeated == 0,
        "`run` did not repeat {unrepeated} best points"
    );
    Ok(())
}
