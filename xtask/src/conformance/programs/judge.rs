//! Holds what a program printed against the software drivers' results, or the host's.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::{Result, ensure};

use super::{Case, Expected, Kind};
use crate::conformance::drivers::REFERENCE;
use crate::conformance::expected::{self, ROW};
use crate::conformance::launch::{Launcher, Run};
use crate::conformance::outcome::{Outcome, Status};

/// A scene matches when no more than one pixel in `STRAY_PIXELS` has a channel off by more than this.
const PIXEL_TOLERANCE: u8 = 6;
const STRAY_PIXELS: usize = 200;

/// A host program's exit status when the driver lacks a feature.
const SKIPPED: i32 = 77;

pub fn words(run: &Run) -> Result<Vec<u32>> {
    Ok(run
        .stdout
        .lines()
        .map(|line| u32::from_str_radix(line, 16))
        .collect::<Result<_, _>>()?)
}

/// Each index with its actual and expected word. The host programs leave out trailing zeros.
fn pairs<'a>(
    actual: &'a [u32],
    expected: &'a [u32],
) -> impl Iterator<Item = (usize, u32, u32)> + 'a {
    let word = |words: &[u32], index| words.get(index).copied().unwrap_or(0);
    (0..actual.len().max(expected.len()))
        .map(move |index| (index, word(actual, index), word(expected, index)))
}

fn compare_words(actual: &[u32], expected: &[u32], tolerance: u32) -> Outcome {
    let differs =
        |&(_, a, b): &(_, u32, u32)| a.wrapping_sub(b).cast_signed().unsigned_abs() > tolerance;
    let mut wrong = pairs(actual, expected).filter(differs);
    match wrong.next() {
        None => Status::Pass.because(""),
        Some((index, actual, expected)) => Status::Fail.because(format!(
            "row {} column {} is {actual:#x} and not {expected:#x}, and {} more words differ",
            index / ROW,
            index % ROW,
            wrong.count()
        )),
    }
}

fn compare_pixels(actual: &[u32], expected: &[u32]) -> Outcome {
    let differs = |&(_, a, b): &(_, u32, u32)| {
        let mut channels = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
        channels.any(|(a, b)| a.abs_diff(b) > PIXEL_TOLERANCE)
    };
    let stray = pairs(actual, expected).filter(differs).count();
    let status = if stray * STRAY_PIXELS <= expected.len() {
        Status::Pass
    } else {
        Status::Fail
    };
    status.because(format!("{stray} of {} pixels differ", expected.len()))
}

/// The outcome of a host program that stopped before its work was done, or else `None`.
pub fn stopped(run: &Run) -> Option<Outcome> {
    match run.code {
        Some(SKIPPED) => Some(Status::Skip.because("")),
        Some(1) => Some(
            Status::Fail.because(
                run.stderr
                    .lines()
                    .find(|line| line.contains(": not "))
                    .or(run.finding.as_deref())
                    .unwrap_or("a finding"),
            ),
        ),
        _ => run.cut_short(),
    }
}

pub(super) struct Judge<'a> {
    pub launcher: Launcher<'a>,
    /// What the software drivers printed, by command.
    references: Mutex<HashMap<Vec<String>, Vec<u32>>>,
}

impl<'a> Judge<'a> {
    pub fn new(launcher: Launcher<'a>) -> Self {
        Self {
            launcher,
            references: Mutex::default(),
        }
    }

    fn reference(&self, case: &Case) -> Result<Vec<u32>> {
        let command = case.command()?;
        let mut references = self.references.lock().expect("no holder panics");
        if !references.contains_key(&command) {
            let run = self.launcher.run(REFERENCE, &Vec::new(), &command)?;
            ensure!(
                run.code == Some(0) && !run.stdout.is_empty(),
                "{} gives no results: {}",
                run.line,
                run.stderr
            );
            references.insert(command.clone(), words(&run)?);
        }
        Ok(references[&command].clone())
    }

    pub fn outcome(&self, platform: &str, case: &Case, run: &Run) -> Result<Outcome> {
        if let Some(outcome) = stopped(run) {
            return Ok(outcome);
        }
        if platform != REFERENCE && !case.ran_as_asked(run) {
            return Ok(
                Status::Fail.because("the threads do not have the width or the polygons asked for")
            );
        }
        let actual = match case.kind {
            Kind::Window(_) => Vec::new(),
            _ => words(run)?,
        };
        Ok(match case.kind {
            Kind::Shader {
                expected: Expected::Near(tolerance),
                ..
            } => compare_words(&actual, &self.reference(case)?, tolerance),
            Kind::Shader {
                expected: Expected::Computed(compute),
                ..
            } => compare_words(&actual, &compute(case.width()), 0),
            Kind::Product { factor, columns } => {
                compare_words(&actual, &expected::product(factor, columns), 0)
            }
            Kind::Scene(_) | Kind::Meshes(..) | Kind::Facets => {
                compare_pixels(&actual, &self.reference(case)?)
            }
            Kind::Calls(_, size) => compare_words(&actual, &expected::calls(size), 0),
            Kind::Kernels("opencl" | "level-zero", "direct")
                if platform != REFERENCE && !run.kernels.contains("stir") =>
            {
                Status::Fail.because("the report does not name the kernel")
            }
            Kind::Kernels(..) | Kind::Window(_) | Kind::Picture(_) => Status::Pass.because(""),
        })
    }
}
