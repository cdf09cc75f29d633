//! Chooses tests, runs them side by side, and sums up what became of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use super::known::Known;
use super::launch::{Dispatch, Options, Run};
use super::outcome::{Outcome, Status};
use super::repository;

struct Record<'a> {
    platform: &'a str,
    test: &'a str,
    outcome: Outcome,
    known: Option<&'a str>,
    dispatches: BTreeSet<Dispatch>,
}

/// Runs each platform's tests that `options` choose, and fails if one fails unexpectedly.
pub fn run_all<T: Sync>(
    options: &Options,
    tests: impl Fn(&str) -> Vec<T>,
    name: fn(&T) -> &String,
    run: impl Fn(&str, &T) -> Result<(Outcome, Run)> + Sync,
) -> Result<()> {
    let known = Known::read()?;
    let mut chosen = Vec::new();
    for platform in &options.platform {
        let tests = choose(options, platform, tests(platform), name);
        chosen.extend(tests.into_iter().map(|test| (platform.as_str(), test)));
    }
    ensure!(options.failed || !chosen.is_empty(), "no test is chosen");
    let record = |(platform, test): &'_ (&str, T)| -> Result<_> {
        let start = Instant::now();
        let (outcome, run) = run(platform, test)?;
        let test = name(test);
        let (status, log) = (outcome.status, log_path(options, platform, test));
        if status.is_failure() {
            fs::create_dir_all(log.with_file_name(""))?;
            let Run {
                line,
                stdout,
                stderr,
                ..
            } = &run;
            fs::write(
                log,
                format!("{line}\n\n{stdout}\n{stderr}\n{}\n", outcome.message),
            )?;
        } else if log.exists() {
            fs::remove_file(log)?;
        }
        if status.is_failure() || options.verbose {
            eprintln!(
                "{platform} {status:?} {:.1}s {test}: {}",
                start.elapsed().as_secs_f32(),
                outcome.message
            );
        }
        Ok((outcome, run.dispatches))
    };
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(options.jobs)
        .build()?;
    let results: Vec<_> = pool.install(|| {
        chosen
            .par_iter()
            .with_max_len(1)
            .map(record)
            .collect::<Result<_>>()
    })?;
    let records: Vec<_> = (chosen.iter().zip(results))
        .map(|((platform, test), (outcome, dispatches))| Record {
            platform,
            test: name(test),
            outcome,
            known: known.cause(platform, name(test), options),
            dispatches,
        })
        .collect();
    print_groups(&records);
    print_table(&options.platform, &records);
    let failures = records
        .iter()
        .filter(|record| record.outcome.status.is_failure());
    let unexpected = failures.filter(|record| record.known.is_none()).count();
    ensure!(
        unexpected == 0,
        "{unexpected} unexpected failures, whose logs are in {}",
        options.drivers.logs()
    );
    Ok(())
}

fn choose<T>(
    options: &Options,
    platform: &str,
    mut tests: Vec<T>,
    name: fn(&T) -> &String,
) -> Vec<T> {
    let filter = &options.filter;
    tests.retain(|test| filter.is_empty() || filter.iter().any(|part| name(test).contains(part)));
    tests.retain(|test| !options.failed || log_path(options, platform, name(test)).exists());
    if let Some(count) = options.sample {
        let seed = platform.bytes().fold(options.seed, |seed, byte| {
            seed.rotate_left(8) ^ u64::from(byte)
        });
        tests.shuffle(&mut Pcg64Mcg::seed_from_u64(seed));
        tests.truncate(count);
        tests.sort_by(|a, b| name(a).cmp(name(b)));
    }
    tests
}

/// The path of a test's log, which exists only if the test failed when it last ran.
fn log_path(options: &Options, platform: &str, test: &str) -> PathBuf {
    let name = test.replace(['/', ' '], "+");
    repository(options.drivers.logs())
        .join(platform)
        .join(name + ".log")
}

/// The key by which messages are grouped: the message without its words that are numbers.
fn kind(message: &str) -> String {
    let words = message.split(' ').filter(|word| {
        !word
            .trim_start_matches(['(', '-'])
            .starts_with(|first: char| first.is_ascii_digit())
    });
    words.collect()
}

fn print_groups(records: &[Record]) {
    const EXAMPLES: usize = 4;
    let mut groups = BTreeMap::<_, (String, Vec<&Record>)>::new();
    for record in records {
        let Outcome { status, message } = &record.outcome;
        let heading = match (status, record.known) {
            (Status::Pass, Some(cause)) => format!("Unexpected pass, listed under: {cause}"),
            (Status::Pass | Status::Skip, _) => continue,
            (_, Some(cause)) => format!("Known: {cause}"),
            (_, None) => format!("{status:?}: {message}"),
        };
        groups
            .entry(kind(&heading))
            .or_insert((heading, Vec::new()))
            .1
            .push(record);
    }
    let mut groups: Vec<_> = groups.into_values().collect();
    groups.sort_by_key(|(_, members)| members.len());
    for (heading, members) in groups {
        println!("{} x {heading}", members.len());
        for record in members.iter().step_by(members.len().div_ceil(EXAMPLES)) {
            println!("    {} {}", record.platform, record.test);
        }
    }
}

fn print_table(platforms: &[String], records: &[Record]) {
    let headings = Status::ALL.map(|status| format!("{status:?}")).join(" | ");
    println!("\n| Platform | {headings} | Pass rate | Tests that dispatched |");
    println!("|---|{}---|", "--:|".repeat(Status::ALL.len() + 1));
    for platform in platforms {
        let records = || records.iter().filter(|record| record.platform == platform);
        let count = |status| {
            records()
                .filter(|record| record.outcome.status == status)
                .count()
        };
        let passed = count(Status::Pass);
        let judged = passed
            + records()
                .filter(|record| record.outcome.status.is_failure())
                .count();
        let mut dispatched = BTreeMap::<_, usize>::new();
        for Dispatch {
            stage,
            simd,
            polygons,
        } in records().flat_map(|record| &record.dispatches)
        {
            *dispatched.entry((stage, simd, *polygons)).or_default() += 1;
        }
        let dispatched = dispatched
            .iter()
            .map(|((stage, simd, polygons), tests)| match polygons {
                1 => format!("{stage}{simd} {tests}"),
                _ => format!(
                    "{stage}{polygons}x{} {tests}",
                    *simd / polygons.next_power_of_two()
                ),
            });
        println!(
            "| {platform} | {} | {:.1}% | {} |",
            Status::ALL
                .map(|status| count(status).to_string())
                .join(" | "),
            100.0 * passed as f64 / judged.max(1) as f64,
            dispatched.collect::<Vec<_>>().join(", ")
        );
    }
}
