//! Tests `eusim calibrate` under `exec`, on machines that are drawn at random and that it is not told.
//!
//! The three machines are held out. Each has its dispatch rate and about half of 27 other keys
//! altered, by up to four times. These are on Mesa 25.0:
//!
//! | Machine | Dispatch rate: true, found | Altered keys found within 10% |
//! |---|---|--:|
//! | `dg2`, 32 subslices | 80, 81 | 13 of 15 |
//! | `mtl`, 5 subslices | 110, 110 | 15 of 18 |
//! | `dg2`, 16 subslices | 106, 107 | 8 of 11 |
//!
//! The other altered keys stay inherited. None of the 90 values that are written is wrong by
//! over 10%. The largest machine takes 85 s in a debug build.
//!
//! Noise and coarse timers are tried only in unit tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use eusim_core::machine::Machine;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use serde::Deserialize;

use crate::conformance::{Drivers, built_eusim};

const DISPATCH_RATE: &str = "dispatcher.payload_bytes_per_cycle";
/// The other keys that may be altered, where a machine has them.
const KEYS: [&str; 27] = [
    "eu.float.latency",
    "eu.int.latency",
    "eu.math.latency",
    "eu.flag_latency",
    "eu.branch_latency",
    "slm.latency",
    "slm.ports",
    "subslice.fence_latency",
    "subslice.barrier_latency",
    "subslice.port_bytes_per_cycle",
    "sampler.cache.latency",
    "sampler.lookups_per_cycle",
    "constant_cache.latency",
    "l1.latency",
    "l3.latency",
    "llc.latency",
    "dram.latency",
    "dram.bytes_per_cycle",
    "atomics.slm_lanes_per_cycle",
    "atomics.l3_lanes_per_cycle",
    "dispatcher.latency",
    "dispatcher.cycles_per_thread",
    "dispatcher.barycentrics_per_cycle",
    "pipeline.pixels_per_cycle",
    "pipeline.primitives_per_cycle",
    "pipeline.interpolator_latency",
    "flush_cycles",
];
const TOLERANCE: f64 = 0.1;
/// The other keys that must be recovered on each machine.
const LEAST_RECOVERED: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// The seeds, one for each machine
    #[arg(default_values_t = [101, 102, 103])]
    seeds: Vec<u64>,
    /// The platforms to draw from
    #[arg(long, value_delimiter = ',', default_values = crate::mesa_platforms())]
    platform: Vec<String>,
    #[arg(long, value_enum, default_value = "installed")]
    drivers: Drivers,
    /// The command to test [default: build it]
    #[arg(long)]
    eusim: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Report {
    parameters: Vec<Estimate>,
}

#[derive(Deserialize)]
struct Estimate {
    key: String,
    measured: Option<u32>,
    inherited: Option<String>,
}

fn value(machine: &Machine, key: &str) -> Option<u32> {
    machine.parameters(&[key]).first().map(|own| own.value)
}

fn is_near(found: u32, truth: u32) -> bool {
    f64::from(found.abs_diff(truth)) <= TOLERANCE * f64::from(truth)
}

/// Alters the dispatch rate, and each other key at even odds, to between a quarter and four times
/// its value. The size and the clock shrink by up to half.
fn altered(built_in: &Machine, random: &mut Pcg64) -> Machine {
    let mut machine = built_in.clone();
    let mut alter = |key: &str, exponents: std::ops::Range<f64>, random: &mut Pcg64| {
        let Some(old) = value(built_in, key) else {
            return;
        };
        // A value that is within the tolerance of the old one would be recovered by doing nothing.
        let mut values = (0..100).map(|_| {
            (f64::from(old) * random.random_range(exponents.clone()).exp2()).round() as u32
        });
        let changed = values.find_map(|new| {
            machine
                .with_value(key, new)
                .ok()
                .filter(|_| !is_near(old, new))
        });
        machine = changed.unwrap_or(machine.clone());
    };
    alter(DISPATCH_RATE, -2.0..2.0, random);
    let sizes = ["subslices", "clock_mhz"].map(|key| (key, -1.0..0.0));
    for (key, exponents) in KEYS.map(|key| (key, -2.0..2.0)).into_iter().chain(sizes) {
        if random.random() {
            alter(key, exponents, random);
        }
    }
    machine
}

fn calibrate(eusim: &Path, drivers: Drivers, machine: &Machine) -> Result<Report> {
    let folder = tempfile::tempdir()?;
    let [hidden, written] = ["hidden.toml", "written.toml"].map(|name| folder.path().join(name));
    fs::write(&hidden, machine.to_toml())?;
    let output = Command::new(eusim)
        .args(["exec", "--quiet", "--platform"])
        .args([hidden.as_os_str(), "--".as_ref()])
        .args(drivers.wrapper())
        .arg(eusim)
        .args(["calibrate", "--json", "--platform", &machine.name, "-o"])
        .arg(&written)
        .output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub fn run(args: &Args) -> Result<()> {
    args.drivers.check_present()?;
    let eusim = args.eusim.clone().map_or_else(built_eusim, Ok)?;
    let mut failed = Vec::new();
    for &seed in &args.seeds {
        let mut random = Pcg64::seed_from_u64(seed);
        let built_in = Machine::builtin(
            args.platform
                .choose(&mut random)
                .context("no platform is given")?,
        )?;
        let truth = altered(&built_in, &mut random);
        let started = Instant::now();
        let report = calibrate(&eusim, args.drivers, &truth)?;
        println!(
            "\nSeed {seed}: {} with {} subslices at {} MHz, in {:.0} s",
            truth.name,
            truth.subslices,
            truth.clock_mhz,
            started.elapsed().as_secs_f64()
        );
        if !score(&built_in, &truth, &report) {
            failed.push(seed);
        }
    }
    ensure!(failed.is_empty(), "the seeds {failed:?} fail");
    Ok(())
}

/// Prints each key that was altered or that came out wrong. Returns whether enough were recovered,
/// and no value was wrong.
fn score(built_in: &Machine, truth: &Machine, report: &Report) -> bool {
    let (mut altered, mut recovered, mut written, mut wrong) = (0, Vec::new(), 0, 0);
    println!("{:36} {:>8} {:>6}  Found", "Key", "Built in", "True");
    // The size and the clock are the driver's word, and do not count.
    for own in report
        .parameters
        .iter()
        .filter(|own| own.measured.is_some() || own.inherited.is_some())
    {
        let [old, real] = [built_in, truth].map(|machine| value(machine, &own.key).unwrap_or(0));
        let is_wrong = own.measured.is_some_and(|found| !is_near(found, real));
        altered += usize::from(old != real);
        written += usize::from(own.measured.is_some());
        wrong += usize::from(is_wrong);
        if old != real && own.measured.is_some() && !is_wrong {
            recovered.push(own.key.as_str());
        }
        if old != real || is_wrong {
            let found = own
                .measured
                .map(|found| found.to_string())
                .or(own.inherited.clone());
            let mark = if is_wrong { ", which is wrong" } else { "" };
            println!(
                "{:36} {old:8} {real:6}  {}{mark}",
                own.key,
                found.unwrap_or_default()
            );
        }
    }
    println!(
        "{} of {altered} altered keys are recovered; {wrong} of {written} measured values are wrong",
        recovered.len()
    );
    recovered.contains(&DISPATCH_RATE) && recovered.len() > LEAST_RECOVERED && wrong == 0
}
