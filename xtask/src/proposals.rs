//! Checks each bundled proposal on a sample of real shaders: it must add no finding, be refused for
//! no kernel, and leave the results as they are, but for the rounding of an inexact layout.
//!
//! A proposal applies to a shader if it changes a payload, or fails.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use eusim_rebind::proposal::BUNDLED;
use eusim_run::record::{DifferenceCause, ValueDifference};
use eusim_run::{Input, Mode, Options, Plan, Record};
use serde::{Deserialize, Serialize};

use crate::conformance::piglit;
use crate::study::corpus::{self, resumed};
use crate::study::markdown::{Spread, share, table};

/// A small draw. In a size that is a power of two, barycentrics would fit a half without rounding.
const SMALL_DRAW: [&str; 2] = ["program.size=[45,33]", "program.cells=2"];
/// 1,024 work-items.
const SMALL_DISPATCH: [&str; 1] = ["invent.shrink=4"];
/// A kernel with one of these in its source asks where it is in its group.
const IDS: [&str; 4] = [
    "gl_LocalInvocation",
    "gl_GlobalInvocation",
    "get_local_id",
    "get_global_id",
];
/// The largest differences of each proposal and platform that are listed with their commands.
const MOST_LISTED: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    corpus: corpus::Options,
    #[arg(long, value_delimiter = ',', default_value = "tgl,lnl")]
    platform: Vec<String>,
    /// The shaders in the sample, of which a fifth are compute kernels
    #[arg(long, value_name = "N", default_value_t = 200)]
    sample: usize,
    /// A folder with compute kernels [default: piglit's tests, without the generated ones]
    #[arg(long, value_name = "FOLDER")]
    kernels: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
enum Outcome {
    /// The proposal changes none of the shader's payloads.
    Unchanged,
    Failed(String),
    /// Neither code writes anything.
    NoOutput,
    Same,
    /// The results differ only as the order of atomics can explain.
    Reordered,
    Rounded(ValueDifference),
}

#[derive(Clone, Copy)]
struct Shader<'a> {
    path: &'a Path,
    /// The settings that make its work small.
    size: &'static [&'static str],
}

/// A shader's outcomes: on each platform, with each proposal.
type Tested<'a> = (Shader<'a>, Vec<Vec<Outcome>>);

fn check(input: &Input) -> Result<Record> {
    let options = Options {
        mode: Mode::Checked,
        host_threads: 1,
    };
    Ok(input.run_to_end(Plan {
        compares_results: true,
        ..options.into()
    })?)
}

impl Shader<'_> {
    fn settings(self, proposal: Option<&str>) -> Vec<String> {
        let layout = proposal.map(|name| format!("rebind.layout={name}"));
        self.size
            .iter()
            .map(ToString::to_string)
            .chain(layout)
            .collect()
    }

    fn load(self, platform: &str, proposal: Option<&str>) -> Result<Input> {
        Ok(Input::load(
            self.path,
            Some(platform),
            &self.settings(proposal),
        )?)
    }

    fn command(self, platform: &str, proposal: &str) -> String {
        let settings = self.settings(Some(proposal)).join("' --set '");
        format!(
            "eusim check {} --platform {platform} --set '{settings}'",
            self.path.display()
        )
    }
}

/// `known` has the codes of the findings in the code as compiled.
fn judge(record: &Record, known: &BTreeSet<String>) -> Outcome {
    let own = || record.profiles.iter().filter(|own| own.first.is_some());
    if let Some(refusal) = own().find_map(|own| own.kernel.rebinding.clone()?.err()) {
        return Outcome::Failed(format!("refused: {refusal}"));
    }
    if let Some(new) = record.findings.iter().find(|own| !known.contains(own.code)) {
        return Outcome::Failed(format!("{}: {}", new.code, new.message));
    }
    let mut ran = own().filter(|own| own.sum.is_some());
    if !ran.any(|own| own.kernel.rebound().is_some_and(|own| own.hypothetical)) {
        return Outcome::Unchanged;
    }
    let Some(results) = &record.results else {
        return Outcome::Failed("its results were not compared".to_owned());
    };
    match (results.outputs.iter()).find(|own| own.cause == DifferenceCause::Rounding) {
        Some(output) => Outcome::Rounded(output.largest.clone()),
        None if !results.are_same() => Outcome::Reordered,
        None if results.has_output => Outcome::Same,
        None => Outcome::NoOutput,
    }
}

/// Fails if the shader does not run as it is compiled.
fn test(shader: Shader, platform: &str) -> Result<Vec<Outcome>> {
    let compiled = shader.load(platform, None)?;
    resumed((&compiled, &BUNDLED), || {
        let findings = check(&compiled)?.findings;
        let known = findings.iter().map(|own| own.code.to_owned()).collect();
        let outcomes = BUNDLED.iter().map(|(name, _)| {
            let record = shader
                .load(platform, Some(name))
                .and_then(|input| check(&input));
            match record {
                Ok(record) => judge(&record, &known),
                Err(error) => Outcome::Failed(format!("{error:#}")),
            }
        });
        Ok(outcomes.collect())
    })
}

/// Tests the first `count` candidates that run as compiled on every platform.
fn sample<'a>(
    args: &Args,
    (paths, noun): (&'a [PathBuf], &str),
    (count, size): (usize, &'static [&'static str]),
) -> Result<Vec<Tested<'a>>> {
    let all = Vec::from_iter(paths.iter().map(|path| Shader { path, size }));
    let (mut tested, mut candidates) = (Vec::new(), &all[..]);
    while tested.len() < count && !candidates.is_empty() {
        let next;
        (next, candidates) = candidates.split_at(candidates.len().min(count - tested.len()));
        let outcomes = args.corpus.each((next, noun), |&shader| {
            let each = args.platform.iter().map(|platform| test(shader, platform));
            each.collect::<Result<Vec<_>>>().ok()
        })?;
        tested.extend(
            next.iter()
                .zip(outcomes)
                .filter_map(|(&shader, own)| Some((shader, own?))),
        );
    }
    let passed_over = all.len() - candidates.len() - tested.len();
    eprintln!("{noun}: {passed_over} were passed over, since they do not run as compiled");
    ensure!(
        tested.len() == count,
        "only {} {noun} run on every platform",
        tested.len()
    );
    Ok(tested)
}

fn uses_ids(path: &PathBuf) -> bool {
    let is_source = (path.extension()).is_some_and(|own| own == "cl" || own == "shader_test");
    is_source
        && std::fs::read_to_string(path).is_ok_and(|text| IDS.iter().any(|id| text.contains(id)))
}

/// Gives a table's row, and lists the failures and the largest differences with their commands.
fn row(outcomes: &[(Shader, &Outcome)], (name, platform): (&str, &str)) -> Vec<String> {
    let list = |kind: &str, shader: Shader, text: &str| {
        let (command, text) = (shader.command(platform, name), text.replace('\n', "\n    "));
        eprintln!("{kind}: {command}\n    {text}");
    };
    let (mut rounded, mut failed) = (Vec::new(), 0);
    for &(shader, outcome) in outcomes {
        match outcome {
            Outcome::Rounded(difference) => rounded.push((shader, difference)),
            Outcome::Failed(cause) => {
                list("FAILED", shader, cause);
                failed += 1;
            }
            _ => {}
        }
    }
    rounded.sort_by(|a, b| b.1.by_size(a.1));
    for &(shader, own) in rounded.iter().take(MOST_LISTED) {
        list(
            "rounded",
            shader,
            &format!("{own}, at {} ({})", own.place, own.ty),
        );
    }
    let count =
        |is_counted: fn(&Outcome) -> bool| outcomes.iter().filter(|own| is_counted(own.1)).count();
    let applies = count(|own| !matches!(own, Outcome::Unchanged));
    let steps = Spread::from_iter(
        rounded
            .iter()
            .filter_map(|(_, own)| Some(own.steps? as f64)),
    );
    let steps = [50, 90, 100].map(|percent| steps.percentile(percent).map(|own| own.to_string()));
    vec![
        format!("`{name}`"),
        format!("`{platform}`"),
        applies.to_string(),
        format!(
            "{} ({})",
            applies - failed,
            share(applies - failed, applies)
        ),
        count(|own| matches!(own, Outcome::Same)).to_string(),
        count(|own| matches!(own, Outcome::NoOutput | Outcome::Reordered)).to_string(),
        rounded.len().to_string(),
        steps
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .map_or("-".to_owned(), |own| own.join(", ")),
    ]
}

pub fn run(args: &Args) -> Result<()> {
    let shaders = args.corpus.shaders()?;
    let folder = (args.kernels.clone()).unwrap_or_else(|| Path::new(piglit::FOLDER).join("tests"));
    let mut kernels = args.corpus.shuffled(&folder)?;
    kernels.retain(uses_ids);
    let (of_kernels, seed) = (args.sample / 5, args.corpus.seed);
    let of_shaders = args.sample - of_kernels;
    let mut tested = sample(args, (&shaders, "programs"), (of_shaders, &SMALL_DRAW))?;
    tested.extend(sample(
        args,
        (&kernels, "kernels"),
        (of_kernels, &SMALL_DISPATCH),
    )?);

    let mut rows = Vec::new();
    for (proposal, (name, _)) in BUNDLED.iter().enumerate() {
        for (column, platform) in args.platform.iter().enumerate() {
            let outcomes = tested
                .iter()
                .map(|(shader, all)| (*shader, &all[column][proposal]));
            rows.push(row(&Vec::from_iter(outcomes), (name, platform)));
        }
    }
    let header = [
        "Proposal",
        "Platform",
        "Applies to",
        "Pass",
        "The same to the bit",
        "No output, or reordered",
        "Rounded",
        "Their largest difference in steps: median, 90th percentile, most",
    ];
    let table = table(&header, 2, rows);
    let text = format!(
        "\n{of_shaders} programs and {of_kernels} compute kernels, with seed {seed}:\n\n{table}\n"
    );
    (args.corpus).publish(&text, ("validation/results.md", "proposals"))
}
