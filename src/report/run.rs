//! The outcome of `eusim run` and `eusim check`.

use std::fmt;

use eusim_check::trace::Trace;
use eusim_core::finding::Finding;
use eusim_core::machine::Machine;
use eusim_run::{Expectation, Outcome, Printed};
use indicatif::HumanCount;
use serde::Serialize;

use super::dispatch::DispatchReport;
use super::finding::write_finding;
use super::text::{Columns, count};
use super::widths::side_by_side;

#[derive(Serialize)]
pub struct Platform {
    platform: String,
    eus: u32,
    clock_mhz: u32,
}

impl Platform {
    pub fn new(machine: &Machine) -> Self {
        Self {
            platform: machine.name.clone(),
            eus: machine.subslices * machine.subslice.eus,
            clock_mhz: machine.clock_mhz,
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({} at {} MHz)",
            self.platform,
            count(self.eus, "EU"),
            self.clock_mhz
        )
    }
}

#[derive(Serialize)]
pub struct RunReport<'a> {
    #[serde(flatten)]
    platform: Platform,
    /// Absent from a functional run.
    cycles: Option<u64>,
    instructions: u64,
    /// The dispatches that sampling left partly out.
    estimated: u64,
    /// Whether findings were looked for.
    pub checked: bool,
    findings: &'a [Finding],
    pub advice: Vec<Finding>,
    expectations: &'a [Expectation],
    #[serde(flatten)]
    printed: &'a Printed,
    dispatches: Vec<DispatchReport>,
}

impl<'a> RunReport<'a> {
    pub fn new(outcome: &'a Outcome, checked: bool) -> Self {
        let machine = &outcome.machine;
        let dispatches: Vec<_> = outcome
            .dispatches
            .iter()
            .map(|dispatch| DispatchReport::new(machine, dispatch))
            .collect();
        let cycles = dispatches
            .iter()
            .map(|dispatch| dispatch.timing.as_ref().map(|timing| timing.counted.cycles));
        Self {
            platform: Platform::new(machine),
            cycles: cycles.sum(),
            instructions: dispatches
                .iter()
                .map(|dispatch| dispatch.instructions)
                .sum(),
            estimated: (outcome.dispatches.iter())
                .filter(|dispatch| dispatch.counters.sampled_groups().is_some())
                .count() as u64,
            checked,
            findings: &outcome.findings,
            advice: dispatches
                .iter()
                .filter(|_| checked)
                .filter_map(|dispatch| dispatch.waste.clone())
                .collect(),
            expectations: &outcome.expectations,
            printed: &outcome.printed,
            dispatches,
        }
    }

    /// Each expectation, and then any failed assertion, in words.
    pub fn verdicts(&self) -> Vec<String> {
        let verdicts = self.expectations.iter().map(|expectation| {
            match self.dispatches[expectation.dispatch].title.simd {
                Some(lanes) if self.dispatches.len() > 1 => {
                    format!("SIMD{lanes}, {}", verdict(expectation))
                }
                _ => verdict(expectation),
            }
        });
        let assertion =
            (self.printed.assertion_failed).then(|| "an assertion of the kernel FAILED".to_owned());
        verdicts.chain(assertion).collect()
    }
}

fn verdict(expectation: &Expectation) -> String {
    let Expectation {
        buffer,
        elements,
        mismatches,
        first_mismatch,
        ..
    } = expectation;
    let elements = count(*elements, "element");
    match first_mismatch {
        None => format!("{buffer}: {elements} as expected"),
        Some(first) => format!(
            "{buffer}: FAILED in {} of {elements}; [{}] is {}, not {}",
            HumanCount(*mismatches),
            first.index,
            first.actual,
            first.expected
        ),
    }
}

impl fmt::Display for RunReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.dispatches[..] {
            [dispatch] => writeln!(f, "{} on {}\n\n{dispatch}", dispatch.title, self.platform)?,
            widths => writeln!(
                f,
                "{}, fs, on {}\n\n{}",
                widths[0].title.name,
                self.platform,
                side_by_side(widths)
            )?,
        }
        write_findings(f, self.findings)?;
        self.advice
            .iter()
            .try_for_each(|advice| write_finding(f, "advice", advice, ""))?;
        let mut results = Columns::new();
        let verdicts = self.verdicts();
        let verdicts = if self.estimated > 0 {
            "not compared, since they are incomplete".to_owned()
        } else if verdicts.is_empty() {
            "none are expected".to_owned()
        } else {
            verdicts.join("\n")
        };
        if !self.printed.text.is_empty() {
            results.fact("Printed", self.printed.text.trim_end());
        }
        results.fact("Results", verdicts);
        if self.checked {
            results.fact("Findings", self.findings.len());
        }
        results.fmt(f)
    }
}

fn write_findings(f: &mut fmt::Formatter<'_>, findings: &[Finding]) -> fmt::Result {
    findings
        .iter()
        .try_for_each(|finding| write_finding(f, "finding", finding, ""))
}

/// A check that could not finish, most likely because of what it had found.
#[derive(Serialize)]
pub struct StoppedReport<'a> {
    /// Null, like `instructions`: every report of a run has these keys.
    cycles: (),
    instructions: (),
    findings: &'a [Finding],
    stopped: String,
}

impl<'a> StoppedReport<'a> {
    pub fn new(cause: &impl fmt::Display, findings: &'a [Finding]) -> Self {
        Self {
            cycles: (),
            instructions: (),
            findings,
            stopped: cause.to_string(),
        }
    }
}

impl fmt::Display for StoppedReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_findings(f, self.findings)?;
        writeln!(f, "The run then stopped: {}", self.stopped)
    }
}

/// What `--dump` and `--follow` show: one thread of each kernel.
#[derive(Default, Serialize)]
pub struct TraceReport {
    pub traces: Vec<Trace>,
}

impl fmt::Display for TraceReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.traces
            .iter()
            .try_for_each(|trace| writeln!(f, "{trace}"))
    }
}
