//! The manual's study of shader-db: what share of the payload is never read, how often Mesa's width and
//! pushing are the best, and what the proposed layouts would gain or lose.
//!
//! - Work: each program draws 128 triangles on one subslice, which gets its share of the pixel
//!   rate and of the L3's banks.
//! - Never read: the bytes that no path through the code reads, summed over one thread of each
//!   shader. A fragment shader counts at its widest width for one polygon.
//! - Width: the draw with the widths that Mesa enables, against each width alone that Mesa
//!   compiles without spills under `INTEL_DEBUG=do32`. Where that gives only SIMD32, SIMD16 is
//!   added.
//! - Pushing: all that Mesa pushes, against the more used half and against none, by rebinding.
//! - Layouts: the fragment shader on each proposal that changes its payload. The baseline is
//!   rebound too, so that both sides have the same register allocator.

pub mod corpus;
pub mod markdown;
mod measure;
mod plot;
mod tables;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use eusim_core::machine::Machine;

use crate::conformance::repository;
use measure::{Measured, Method, measure};

/// 128 triangles of 128 pixels each, which fill a subslice's threads four times even at SIMD32.
const WORK: [&str; 3] = ["program.size=[128,128]", "program.cells=8", "warm=true"];
/// What a GPU's subslices share, and can be bound by with warm caches.
const SHARED: [&str; 2] = ["pipeline.pixels_per_cycle", "l3.banks"];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    corpus: corpus::Options,
    #[arg(long, value_delimiter = ',', default_value = "tgl,lnl,ptl")]
    platform: Vec<String>,
    /// Take a random sample of this many shaders
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// The machine's keys that go to both ends of their ranges, one at a time
    #[arg(long, value_name = "KEY", value_delimiter = ',')]
    #[arg(default_value = "dispatcher.payload_bytes_per_cycle,dispatcher.barycentrics_per_cycle")]
    vary: Vec<String>,
    /// The random shaders that are timed at those ends too
    #[arg(long, value_name = "N", default_value_t = 50)]
    varied: usize,
    /// Fragment shaders with more instructions than this are analysed, but not timed
    #[arg(long, value_name = "N", default_value_t = 2000)]
    longest: usize,
    /// Simulate the whole GPU, and not one subslice with its share. Give it more work with --set
    #[arg(long)]
    whole_gpu: bool,
    /// Replace a value in every run
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

/// What was measured on one platform.
struct Platform {
    name: String,
    /// The `KEY=VALUE` of each end of a range.
    variations: Vec<String>,
    shaders: Vec<Measured>,
    /// The shaders that could not be compiled, run or rebound to their own layout.
    failed: usize,
}

/// The settings that leave one subslice, with its share of what all of them use.
fn one_subslice(machine: &Machine) -> Vec<String> {
    let shares = machine.parameters(&SHARED).into_iter().map(|own| {
        let share = (own.value + machine.subslices / 2) / machine.subslices;
        format!("machine.{}={}", own.key, share.max(1))
    });
    shares.chain(["machine.subslices=1".to_owned()]).collect()
}

fn variations(machine: &Machine, keys: &[String]) -> Result<Vec<String>> {
    let mut all = Vec::new();
    for key in keys {
        let parameter = machine.parameters(&[key]).pop();
        let parameter = parameter.with_context(|| format!("`{key}` is no number of a machine"))?;
        let ends = parameter.range.into_iter().flatten();
        let ends = ends.filter(|&end| end != parameter.value);
        all.extend(ends.map(|end| format!("machine.{key}={end}")));
    }
    Ok(all)
}

fn study(args: &Args, name: &str, shaders: &[(usize, PathBuf)]) -> Result<Platform> {
    let machine = Machine::builtin(name)?;
    let mut settings = Vec::from(WORK.map(String::from));
    settings.extend(
        one_subslice(&machine)
            .into_iter()
            .filter(|_| !args.whole_gpu),
    );
    settings.extend(args.set.iter().cloned());
    let variations = variations(&machine, &args.vary)?;
    let outcomes = args.corpus.each((shaders, name), |(rank, path)| {
        let method = Method {
            platform: name,
            settings: &settings,
            longest: args.longest,
            variations: if *rank < args.varied {
                &variations
            } else {
                &[]
            },
        };
        let outcome = measure(path, &method);
        outcome.inspect_err(|error| eprintln!("{} on {name}: {error:#}", path.display()))
    })?;
    let measured = Vec::from_iter(outcomes.into_iter().flatten());
    ensure!(!measured.is_empty(), "no shader runs on {name}");
    Ok(Platform {
        name: name.to_owned(),
        variations,
        failed: shaders.len() - measured.len(),
        shaders: measured,
    })
}

pub fn run(args: &Args) -> Result<()> {
    let shaders = args.corpus.shaders()?.into_iter();
    let shaders = Vec::from_iter(shaders.take(args.sample.unwrap_or(usize::MAX)).enumerate());
    let platforms = args.platform.iter().map(|name| study(args, name, &shaders));
    let platforms = platforms.collect::<Result<Vec<_>>>()?;
    (args.corpus).publish(
        &tables::all(&platforms),
        ("experiments/shader-db.md", "study"),
    )?;
    match args.corpus.writes() {
        true => plot::write(&platforms, &repository("docs/plots/study.svg")),
        false => Ok(()),
    }
}
