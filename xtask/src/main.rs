//! Regeneration and conformance jobs.
//!
//! `cargo xtask` builds eusim for release. `cargo run -p xtask --` uses the debug build.

mod amd;
mod calibrate;
mod conformance;
mod iga;
mod limiter;
mod mesa_isa;
mod mutate;
mod pages;
mod proposals;
mod ranges;
mod recompile;
mod scenarios;
mod speed;
mod study;
mod tune;
mod validation;

use eusim_core::machine::Machine;
use std::process::ExitCode;

use clap::Parser;

#[derive(Parser)]
enum Job {
    /// Runs piglit on the real drivers through `eusim exec`.
    Conformance(conformance::piglit::Args),
    /// Runs the project's own Vulkan, GL and OpenCL programs through `eusim exec`.
    Programs(conformance::Options),
    /// Captures those programs, and checks their replays and their timers.
    Replay(conformance::Options),
    /// Replays piglit's tests with their shaders rebound, and compares the results.
    Rebind(conformance::piglit::Args),
    /// Holds rebound code against what Mesa and IGC compile for the same choice.
    Recompile(recompile::Args),
    /// Compares the reading of real batches' commands with Mesa's.
    Batches(conformance::piglit::Args),
    /// Compares the decoder with Intel's disassembler on OpenCL kernels.
    Iga(iga::Args),
    /// Mutates the scenarios' state, or real shaders' code, and counts what the checker catches.
    Mutate(mutate::Args),
    /// Times eusim beside Oclgrind, PoCL and llvmpipe.
    Speed(speed::Args),
    /// Opens the reports' pages and plots in headless Chromium.
    Pages(pages::Args),
    /// Regenerates the scenarios' kernels and expected results.
    Scenarios(scenarios::Args),
    /// Simulates what was measured on real GPUs, and writes the errors into `validation/results.md`.
    Validate(validation::Args),
    /// Doubles each resource in turn, and counts how often `Limited by` names the one that gains most.
    Limiter(limiter::Args),
    /// Moves every estimate to both ends of its range, and counts how often the verdict on an order agrees.
    Ranges(ranges::Args),
    /// Holds `eusim tune` against its exhaustive grid, and times it.
    Tune(tune::Args),
    /// Studies shader-db: its unread payload, Mesa's widths and pushing, and the proposed layouts.
    Study(study::Args),
    /// Checks each bundled proposal on a sample of real shaders, and counts those that pass.
    Proposals(proposals::Args),
    /// Runs `eusim calibrate` on altered machines, and counts the keys that it recovers.
    Calibrate(calibrate::Args),
    /// Tests the AMD side against LLVM and piglit, and with mutants.
    #[command(subcommand)]
    Amd(amd::Job),
    /// Compares the decoder, the printer and the reader with Mesa on piglit's shaders.
    MesaIsa(mesa_isa::Args),
}

fn main() -> ExitCode {
    let result = match Job::parse() {
        Job::Conformance(args) => conformance::piglit::run(&args),
        Job::Programs(options) => conformance::programs::run(&options),
        Job::Replay(options) => conformance::replay::run(&options),
        Job::Rebind(args) => conformance::rebind::run(&args),
        Job::Recompile(args) => recompile::run(&args),
        Job::Batches(args) => conformance::batches::run(&args),
        Job::Iga(args) => iga::run(&args),
        Job::Mutate(args) => mutate::run(&args),
        Job::Speed(args) => speed::run(&args),
        Job::Pages(args) => pages::run(&args),
        Job::Scenarios(args) => scenarios::run(&args),
        Job::Validate(args) => validation::run(&args),
        Job::Limiter(args) => limiter::run(&args),
        Job::Ranges(args) => ranges::run(&args),
        Job::Tune(args) => tune::run(&args),
        Job::Study(args) => study::run(&args),
        Job::Proposals(args) => proposals::run(&args),
        Job::Calibrate(args) => calibrate::run(&args),
        Job::Amd(job) => amd::run(&job),
        Job::MesaIsa(args) => mesa_isa::run(&args),
    };
    result.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// The built-in platforms that Mesa drives, which are those with a 3D pipeline.
fn mesa_platforms() -> Vec<&'static str> {
    Machine::NAMES
        .into_iter()
        .filter(|name| has_mesa(name))
        .collect()
}

/// Whether Mesa drives a platform or device. Its software drivers run the reference.
fn has_mesa(platform: &str) -> bool {
    let machine = Machine::builtin(platform).ok();
    machine.is_none_or(|machine| machine.isa.generation.caps().has_3d_pipeline)
}
