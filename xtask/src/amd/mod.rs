//! Holds the AMD side against LLVM, against piglit's expected results, and against its own mutants.
//!
//! ```text
//! cargo xtask amd scenarios
//! cargo xtask amd piglit conformance/piglit-cl.txt
//! cargo xtask amd mutants
//! ```
//!
//! All use LLVM 19 and checked runs. The three targets are `gfx906`, and `gfx1030` at each wave
//! size.
//!
//! | Test | Result |
//! |---|---|
//! | Scenarios, at `-O0` and `-O2` | 72 of 72 |
//! | piglit at `-O2` | 217 of 226 on each target. Six fail in the device libraries, two expect wrong values, and one reads out of bounds. |
//! | piglit at `-O0`, with `--every 12` | 18 of 19 on each. |
//! | Instructions, register counts and occupancy | All as LLVM has them. At `-O0`, 44 of 414 kernels take a count from the metadata, since the code names fewer. |
//! | Mutants of switches and prologues that change a result | 481 of 485 are caught. The four lose PAL's table address, and get only `stray-address`. |

mod llvm;
mod mutants;
mod piglit;
mod piglit_file;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use eusim_run::amd::{Record, Scenario};
use eusim_run::{Mode, Options};
use rayon::prelude::*;

use self::llvm::{Agreement, Build, TARGETS};
use crate::conformance::repository;

#[derive(clap::Subcommand)]
pub enum Job {
    /// Checks each OpenCL scenario on each target, at -O0 and -O2.
    Scenarios,
    /// Runs piglit's OpenCL tests, or any others in their format.
    Piglit(piglit::Args),
    /// Changes the switches and the prologue of kernels with scratch space, and counts what `check` catches.
    Mutants,
    /// Compiles the code objects that are committed.
    Objects,
}

/// The ways to a scratch descriptor: the end of a file's name, the target triple, and the source.
const CONVENTIONS: [(&str, &str, &str); 4] = [
    (".hsaco", "amdgcn-amd-amdhsa", "private.cl"),
    ("-pal.o", "amdgcn--amdpal", "private.cl"),
    ("-mesa.o", "amdgcn-mesa-mesa3d", "shader.ll"),
    ("-relocations.o", "amdgcn--", "private.cl"),
];
/// The scenarios that the plain tests run, each with a target and a level of optimisation.
const OF_TESTS: [(&str, usize, u8); 7] = [
    ("convert", 0, 2),
    ("convert", 1, 2),
    ("crc", 0, 0),
    ("histogram", 2, 2),
    ("nbody", 1, 2),
    ("newton", 0, 2),
    ("reduce", 1, 2),
];

pub fn run(job: &Job) -> Result<()> {
    match job {
        Job::Scenarios => scenarios(),
        Job::Piglit(args) => piglit::run(args),
        Job::Mutants => mutants::run(),
        Job::Objects => objects(),
    }
}

fn scenario_file(name: &str, extension: &str) -> PathBuf {
    repository(&format!("scenarios/{name}/{name}.{extension}"))
}

/// Runs one of the project's scenarios on a code object.
fn run_on(
    name: &str,
    platform: &str,
    object: &Path,
    more: &[String],
    mode: Mode,
) -> Result<Record> {
    let file = format!(
        "shader.file={}",
        toml::Value::from(&*object.to_string_lossy())
    );
    let scenario = Scenario::load(
        &scenario_file(name, "toml"),
        Some(platform),
        &[&[file], more].concat(),
    )?;
    let options = Options {
        mode,
        host_threads: 1,
    };
    Ok(scenario
        .context("it is not for an AMD GPU")?
        .run(&options.into())?)
}

/// Why a run has not passed, if it has not.
fn failure(record: &Record) -> Option<String> {
    record
        .failure()
        .or(record.stopped.as_ref().map(ToString::to_string))
}

fn scenarios() -> Result<()> {
    let mut builds = Vec::new();
    for entry in repository("scenarios").read_dir()? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if fs::read_to_string(scenario_file(&name, "toml"))?.contains("gfx906.shader.file") {
            let all = TARGETS
                .iter()
                .flat_map(|&target| [0, 2].map(|level| (target, level)));
            builds.extend(all.map(|(target, level)| {
                (
                    name.clone(),
                    Build::named(scenario_file(&name, "cl"), target, level),
                )
            }));
        }
    }
    let outcomes = builds.par_iter().map(|(name, build)| {
        let compiled = build.compile()?;
        let record = run_on(name, build.target.0, &compiled.object, &[], Mode::Checked)?;
        Ok((failure(&record), compiled.agreement()?))
    });
    let (mut passed, mut agreement) = (0, Agreement::default());
    for ((_, build), outcome) in builds.iter().zip(outcomes.collect::<Vec<Result<_>>>()) {
        let (failure, own) = outcome.with_context(|| build.to_string())?;
        passed += usize::from(failure.is_none());
        failure
            .iter()
            .for_each(|cause| println!("FAILED: {build}: {cause}"));
        agreement.add(build, own);
    }
    println!(
        "{passed} of {} runs give the expected results, with no finding.\n{agreement}",
        builds.len()
    );
    ensure!(
        passed == builds.len() && agreement.is_whole(),
        "not all of them agree"
    );
    Ok(())
}

/// The example's builds on each target, in its usual wave size, with the ends of their files' names.
fn conventions() -> impl Iterator<Item = (&'static str, Build)> {
    TARGETS[..2].iter().flat_map(|&target| {
        CONVENTIONS.map(|(end, triple, source)| {
            let source = repository("scenarios/private").join(source);
            (
                end,
                Build {
                    triple,
                    options: vec!["-nogpulib".into()],
                    ..Build::named(source, target, 2)
                },
            )
        })
    })
}

fn objects() -> Result<()> {
    for (end, build) in conventions() {
        fs::copy(
            build.compile()?.object,
            repository(&format!("scenarios/private/{}{end}", build.target.0)),
        )?;
    }
    fs::create_dir_all(repository("tests/data/amd"))?;
    for (name, target, level) in OF_TESTS {
        let (compiled, (platform, lanes)) = (
            Build::named(scenario_file(name, "cl"), TARGETS[target], level).compile()?,
            TARGETS[target],
        );
        let stem = repository(&format!(
            "tests/data/amd/{name}-{platform}-wave{lanes}-O{level}"
        ));
        fs::copy(&compiled.object, stem.with_extension("hsaco"))?;
        let listing = Vec::from_iter(compiled.listing()?.into_values());
        fs::write(stem.with_extension("s"), listing.join("\n") + "\n")?;
    }
    Ok(())
}
