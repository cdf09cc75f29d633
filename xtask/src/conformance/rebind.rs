//! Captures piglit's tests, and replays each with its shaders rebound in several ways.
//!
//! Each replay is checked, and must leave the same memory with no finding. A test is skipped if
//! timing alone changes its memory. A shader counts if it ran, and as rebound if no variant
//! refused it.
//!
//! ```text
//! grep ^tests/ conformance/piglit-gl.txt > list.txt
//! cargo xtask rebind list.txt --platform tgl,lnl
//! ```
//!
//! Each of 509 tests is rebound in four ways: unread fields dropped, fields reversed, constants and
//! inputs pulled, and a budget of 70%. Each replay must leave the same memory, with no finding. The
//! tests cover all stages but task, mesh and bindless.
//!
//! | Platform | Shaders | Rebound in all four ways | Lost unread bytes | Pull | Spill below their peak | Median change in cycles, for the same layout |
//! |---|--:|--:|--:|--:|--:|--:|
//! | tgl | 542 | 528 | 40 | 346 | 273 | 0.02% |
//! | lnl | 511 | 506 | 212 | 332 | 302 | 0.17% |
//!
//! Each refusal is of an indirect operand with no bound, under the smaller budget.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::launch::{Launcher, Run, dispatches};
use super::outcome::{Outcome, Status};
use super::piglit::{Args, judge};
use super::results::run_all;

/// One way to rebind a shader.
struct Variant {
    name: &'static str,
    settings: &'static [&'static str],
    /// Whether the rebinding really changed the shader in the intended way.
    changed: fn(&Summary) -> bool,
}

const SAME_LAYOUT: &[&str] = &["rebind.drop_unread=false"];

const VARIANTS: [Variant; 4] = [
    Variant {
        name: "Lost unread bytes",
        settings: &["rebind.drop_unread=true"],
        changed: |summary| summary.after.delivered < summary.before.delivered,
    },
    Variant {
        name: "Had fields reversed",
        settings: &["rebind.order='reverse'"],
        changed: |summary| summary.hypothetical,
    },
    Variant {
        name: "Pull",
        settings: &["rebind.push=0", "rebind.inputs=0"],
        changed: |summary| summary.loads > 0,
    },
    Variant {
        name: "Spill below their peak",
        settings: &["rebind.registers='70%'"],
        changed: |summary| summary.spills > 0 && summary.budget < summary.before.peak,
    },
];

#[derive(Deserialize)]
struct Report {
    dispatches: Vec<Row>,
    rebindings: Vec<Rebinding>,
    findings: Vec<Finding>,
    replay: Replay,
}

/// Identifies a shader. The name holds the checksum of the shader's code.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Shader {
    stage: String,
    #[serde(alias = "kernel")]
    name: String,
    simd: u32,
}

#[derive(Deserialize)]
struct Row {
    #[serde(flatten)]
    shader: Shader,
    cycles: Option<f64>,
}

#[derive(Deserialize)]
struct Rebinding {
    #[serde(flatten)]
    shader: Shader,
    rebound: Option<Summary>,
    refused: Option<String>,
}

#[derive(Deserialize)]
struct Summary {
    budget: u32,
    hypothetical: bool,
    loads: u32,
    spills: u32,
    before: Costs,
    after: Costs,
}

#[derive(Deserialize)]
struct Costs {
    delivered: u32,
    peak: u32,
}

#[derive(Deserialize)]
struct Finding {
    message: String,
}

#[derive(Deserialize)]
struct Replay {
    different: u64,
}

/// What became of one shader.
#[derive(Default)]
struct ShaderResult {
    refusal: Option<String>,
    /// Whether each of [`VARIANTS`] changed the shader.
    changed: [bool; VARIANTS.len()],
    /// The relative change in the cycles of the shader's first dispatch or draw, when the shader is
    /// rebound to the same layout.
    cycle_change: f64,
}

type ShaderResults = BTreeMap<Shader, ShaderResult>;

/// A test that ended before its shaders' results were known.
type Halt = (Outcome, Run);

struct Replayer<'a> {
    launcher: &'a Launcher<'a>,
    folder: &'a Path,
}

impl Replayer<'_> {
    fn replay(&self, command: &str, settings: &[&str]) -> Result<Result<Report, Halt>> {
        let eusim = self.launcher.eusim.display().to_string();
        let sets = settings.iter().flat_map(|setting| ["--set", setting]);
        let words = [&eusim, command, "capture", "--json", "--threads", "1"];
        let words = Vec::from_iter(words.into_iter().chain(sets).map(String::from));
        let run = self.launcher.limited(&words, self.folder)?;
        if let Some(outcome) = run.cut_short() {
            return Ok(Err((outcome, run)));
        }
        let report: Report = serde_json::from_str(&run.stdout).context(run.line.clone())?;
        if settings.is_empty() && report.replay.different > 0 {
            return Ok(Err((
                Status::Skip.because("its results depend on the timing"),
                run,
            )));
        }
        let mut refusals = report.rebindings.iter().flat_map(|each| &each.refused);
        let unverified = refusals.find(|cause| cause.contains("a fault of eusim"));
        let differs = command == "check" && report.replay.different > 0;
        let fault = (report
            .findings
            .first()
            .map(|finding| finding.message.as_str()))
        .or(unverified.map(String::as_str))
        .or(differs.then_some("memory differs"));
        Ok(match fault {
            Some(fault) => Err((Status::Fail.because(format!("{settings:?}: {fault}")), run)),
            None => Ok(report),
        })
    }

    fn shader_results(&self) -> Result<Result<ShaderResults, Halt>> {
        let timed = [("run", &[][..]), ("run", SAME_LAYOUT)].into_iter();
        let mut reports = Vec::new();
        for (command, settings) in timed.chain(VARIANTS.map(|each| ("check", each.settings))) {
            match self.replay(command, settings)? {
                Ok(report) => reports.push(report),
                Err(halt) => return Ok(Err(halt)),
            }
        }
        let mut shader_results = ShaderResults::new();
        for (before, after) in reports[0].dispatches.iter().zip(&reports[1].dispatches) {
            let cycles = after.cycles.zip(before.cycles).context("no cycles")?;
            shader_results
                .entry(before.shader.clone())
                .or_insert(ShaderResult {
                    cycle_change: cycles.0 / cycles.1 - 1.0,
                    ..ShaderResult::default()
                });
        }
        for (index, report) in reports[2..].iter().enumerate() {
            for rebinding in &report.rebindings {
                // A SIMD width that ran no thread proves nothing, and has no entry.
                if let Some(shader_result) = shader_results.get_mut(&rebinding.shader) {
                    shader_result.refusal =
                        shader_result.refusal.take().or(rebinding.refused.clone());
                    shader_result.changed[index] |=
                        rebinding.rebound.iter().any(VARIANTS[index].changed);
                }
            }
        }
        Ok(Ok(shader_results))
    }
}

pub fn run(args: &Args) -> Result<()> {
    let (tests, launcher) = (args.tests()?, Launcher::new(&args.options)?);
    let all = Mutex::new(BTreeMap::<String, ShaderResults>::new());
    let check = |platform: &str, test: &String| {
        let folder = tempfile::tempdir()?;
        let flags = ["--capture", "capture", "--report", "live.json"];
        let exec = launcher.prefix(platform, &args.variables(), &flags)?;
        let mut live = launcher.limited(&[exec, args.command(test)?].concat(), folder.path())?;
        if judge(&live).status != Status::Pass {
            return Ok((Status::Skip.because(""), live));
        }
        live.dispatches = dispatches(&std::fs::read(folder.path().join("live.json"))?)?;
        let (launcher, folder) = (&launcher, folder.path());
        let shader_results = Replayer { launcher, folder }.shader_results()?;
        Ok(shader_results.map_or_else(
            |halt| halt,
            |shader_results| {
                let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
                all.entry(platform.to_owned())
                    .or_default()
                    .extend(shader_results);
                (Status::Pass.because(""), live)
            },
        ))
    };
    let result = run_all(&args.options, |_| tests.clone(), |test| test, check);
    print(&all.into_inner().unwrap_or_else(PoisonError::into_inner));
    result
}

fn print(all: &BTreeMap<String, ShaderResults>) {
    let names = VARIANTS.map(|variant| variant.name).join(" | ");
    println!("\n| Platform | Shaders | By stage | Rebound | {names} | Median cycle change |");
    println!("|---|--:|---|{}", "--:|".repeat(VARIANTS.len() + 2));
    for (platform, shader_results) in all {
        let mut stages = BTreeMap::<_, usize>::new();
        for shader in shader_results.keys() {
            *stages.entry(&shader.stage).or_default() += 1;
        }
        let stages = stages.iter().map(|(stage, all)| format!("{stage} {all}"));
        let rebound = Vec::from_iter(
            shader_results
                .values()
                .filter(|shader_result| shader_result.refusal.is_none()),
        );
        let changed = (0..VARIANTS.len()).map(|index| {
            rebound
                .iter()
                .filter(|shader_result| shader_result.changed[index])
                .count()
                .to_string()
        });
        let mut changes = Vec::from_iter(
            rebound
                .iter()
                .map(|shader_result| shader_result.cycle_change.abs()),
        );
        changes.sort_by(f64::total_cmp);
        println!(
            "| {platform} | {} | {} | {} | {} | {:.2}% |",
            shader_results.len(),
            Vec::from_iter(stages).join(", "),
            rebound.len(),
            Vec::from_iter(changed).join(" | "),
            100.0 * changes.get(changes.len() / 2).unwrap_or(&f64::NAN)
        );
    }
    for (platform, shader_results) in all {
        for (Shader { name, .. }, shader_result) in shader_results {
            if let Some(cause) = &shader_result.refusal {
                println!("{platform} {name} is refused: {cause}");
            }
        }
    }
}
