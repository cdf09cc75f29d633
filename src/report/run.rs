//! What is said of a run. The terminal, the two shapes of JSON and the page all show this.

use std::collections::BTreeSet;
use std::fmt;

use eusim_check::trace::Trace;
use eusim_core::finding::Finding;
use eusim_core::machine::Machine;
use eusim_device::Replayed;
use eusim_run::against::Comparison;
use eusim_run::ranges::Orders;
use eusim_run::record::{Exit, Printed};
use eusim_run::{Expectation, Record};
use indicatif::HumanCount;
use serde::Serialize;

use super::as_compiled::AsCompiled;
use super::assumed::MadeUp;
use super::causes::KernelCauses;
use super::comparison;
use super::dispatch::DispatchReport;
use super::dispatches::Dispatches;
use super::finding::write_finding;
use super::limiter::{RunLimiter, Verdict};
use super::pixel::{PixelReport, shown_threads};
use super::ranges;
use super::rebound::Rebinding;
use super::statistics::ShaderStatistics;
use super::text::{Columns, count};
use super::widths::{Fastest, side_by_side};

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
        let eus = count(self.eus, "EU");
        write!(f, "{} ({eus} at {} MHz)", self.platform, self.clock_mhz)
    }
}

#[derive(Serialize)]
pub struct RunReport<'a> {
    #[serde(skip)]
    pub record: &'a Record,
    #[serde(flatten)]
    platform: Platform,
    /// The cycles of the timed dispatches. A scenario that stopped early has neither total.
    cycles: Option<u64>,
    instructions: Option<u64>,
    pub limiter: Option<RunLimiter>,
    /// The dispatches that sampling left wholly or partly out.
    estimated: u64,
    /// Whether findings were looked for.
    checked: bool,
    findings: &'a [Finding],
    pub advice: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    against: Option<&'a Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_compiled: Option<AsCompiled>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fastest: Option<Fastest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ranges: Option<&'a Orders>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pixel: Option<PixelReport<'a>>,
    #[serde(flatten)]
    pub made_up: Option<MadeUp<'a>>,
    #[serde(flatten)]
    shape: Shape<'a>,
}

/// The keys in which the two released shapes of JSON differ.
#[derive(Serialize)]
#[serde(untagged)]
enum Shape<'a> {
    Scenario {
        expectations: &'a [Expectation],
        #[serde(flatten)]
        printed: &'a Printed,
        dispatches: Vec<DispatchReport>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        traces: &'a [Trace],
        #[serde(skip_serializing_if = "Option::is_none")]
        stopped: Option<&'a str>,
    },
    Driver {
        dispatches: Dispatches,
        rebindings: Vec<Rebinding>,
        shader_statistics: Vec<ShaderStatistics>,
        details: Vec<DispatchReport>,
        /// Each kernel's causes, unless a dispatch is chosen and so has its own.
        causes: Vec<KernelCauses>,
        traces: &'a [Trace],
        replay: Option<Replayed>,
        #[serde(skip_serializing_if = "Option::is_none")]
        exit: Option<&'a Exit>,
        stopped: Option<&'a str>,
    },
}

impl<'a> RunReport<'a> {
    /// `with_table` adds the rows, the limiter and the advice, for which each kernel has to be analysed.
    pub fn new(record: &'a Record, with_table: bool) -> Self {
        let details = record.details.iter();
        let details = details.map(|own| {
            let mut report =
                DispatchReport::new(&record.machine, &own.kernel, &own.counters, &own.targets);
            report.limiter = Verdict::of_detail(record, own);
            report
        });
        let (traces, stopped) = (
            &record.traces,
            record.stopped.as_ref().map(|stop| &*stop.message),
        );
        let has_totals = !record.is_scenario || stopped.is_none();
        let kernels = record.profiles.iter().map(|profile| &*profile.kernel);
        Self {
            record,
            platform: Platform::new(&record.machine),
            cycles: record.cycles.filter(|_| has_totals),
            instructions: has_totals.then(|| record.instructions()),
            limiter: with_table.then(|| RunLimiter::new(record)).flatten(),
            estimated: record.estimated(),
            checked: record.is_checked,
            findings: &record.findings,
            advice: record.advice(with_table),
            against: record.comparison.as_ref(),
            pixel: record.pixel.as_ref().map(PixelReport::new),
            made_up: MadeUp::new(record),
            as_compiled: AsCompiled::new(record),
            fastest: Fastest::new(record),
            ranges: Some(&record.ranges).filter(|own| **own != Orders::default()),
            shape: match record.is_scenario {
                true => Shape::Scenario {
                    expectations: &record.expectations,
                    printed: &record.printed,
                    dispatches: details.collect(),
                    traces,
                    stopped,
                },
                false => Shape::Driver {
                    dispatches: if with_table {
                        Dispatches::new(record)
                    } else {
                        Dispatches::default()
                    },
                    rebindings: kernels.filter_map(Rebinding::new).collect(),
                    shader_statistics: match with_table {
                        true => ShaderStatistics::all(record),
                        false => Vec::new(),
                    },
                    details: details.collect(),
                    causes: match with_table && record.details.is_empty() {
                        true => KernelCauses::all(record),
                        false => Vec::new(),
                    },
                    traces,
                    replay: record.replay.clone(),
                    exit: record.exit.as_ref(),
                    stopped,
                },
            },
        }
    }

    /// Each expectation, and then any failed assertion: whether it held, and in words.
    pub fn verdicts(&self) -> Vec<(bool, String)> {
        let Record {
            expectations,
            details,
            printed,
            ..
        } = self.record;
        let verdicts = expectations.iter().map(|expectation| {
            let width = match details.len() {
                1 => String::new(),
                _ => format!("{}, ", details[expectation.dispatch].kernel.layout.simd),
            };
            (expectation.held(), width + &verdict(expectation))
        });
        let assertion = (printed.assertion_failed)
            .then(|| (false, "an assertion of the kernel FAILED".to_owned()));
        verdicts.chain(assertion).collect()
    }

    /// A driver's dispatches, and their totals.
    pub fn table(&self) -> Option<String> {
        let (Shape::Driver { dispatches, .. }, rows) = (&self.shape, &self.record.rows) else {
            return None;
        };
        let timed = rows.iter().filter(|row| row.cycles.is_some());
        let timed: u64 = timed.map(|row| row.instructions).sum();
        let time = match self.cycles.map(|cycles| count(cycles, "cycle")) {
            None => String::new(),
            Some(cycles) if self.instructions == Some(timed) => format!(" in {cycles}"),
            Some(cycles) => format!(", the last {} of them in {cycles},", HumanCount(timed)),
        };
        let (all, table) = (count(self.instructions?, "instruction"), dispatches.table());
        (!dispatches.0.is_empty()).then(|| format!("{table}\n{all}{time} on {}", self.platform))
    }

    /// What sampling left out, and how a replay's memory compares with the live run's.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if self.estimated > 0 {
            notes.push(format!(
                "Sampled dispatches: {}. Their figures (~) are estimates, and their outputs are incomplete.",
                HumanCount(self.estimated)
            ));
        }
        let warm = self.record.rows.iter().filter(|row| row.warm == Some(true));
        let warm = BTreeSet::from_iter(warm.map(|row| row.dispatch)).len() as u64;
        if warm > 0 && self.record.details.is_empty() {
            notes.push(format!(
                "Caches were warm at the start of {} of {} dispatches",
                HumanCount(warm),
                HumanCount(self.record.dispatches)
            ));
        }
        let replay = self.record.replay.clone().unwrap_or_default();
        let pages = format!(
            "{} written; batches: {}",
            count(replay.written, "page"),
            HumanCount(replay.batches)
        );
        notes.extend((replay.written > 0).then(|| match replay.different {
            None => format!("Memory: {pages}"),
            Some(0) => format!("Memory is as in the live run: {pages}"),
            Some(some) => format!(
                "Memory differs from the live run in {} of {pages}",
                HumanCount(some)
            ),
        }));
        if replay.unverified.count() > 0 {
            let pages = count(replay.unverified.count(), "page");
            notes.push(format!(
                "That leaves out {pages} with timestamps, which this older capture cannot tell from results"
            ));
        }
        if replay.missing > 0 {
            let pages = count(replay.missing, "page");
            notes.push(format!(
                "Zeros were read from {pages} that the live run never touched"
            ));
        }
        notes
    }

    /// `kind` is "finding" or "advice". A scenario has one shader, which needs no naming.
    fn write_findings(
        &self,
        f: &mut fmt::Formatter<'_>,
        kind: &str,
        all: &[Finding],
    ) -> fmt::Result {
        (all.iter()).try_for_each(|own| write_finding(f, kind, own, &self.record.kernel_of(own)))
    }

    fn write_comparison(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.against.iter()).try_for_each(|own| writeln!(f, "{}", comparison::Text(own)))
    }

    /// What bounds the run, and whether its fastest width is sure.
    fn head(&self) -> Option<Columns> {
        let mut facts = self.limiter.as_ref()?.facts();
        for (label, text) in ranges::of_widths(self.record) {
            facts.fact(label, text);
        }
        Some(facts)
    }

    fn write_as_compiled(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_compiled.iter().try_for_each(|own| {
            let ranges = ranges::of_rebinding(self.record).map(|own| own.to_string());
            writeln!(f, "{own}{}", ranges.unwrap_or_default())
        })
    }

    fn write_scenario(&self, f: &mut fmt::Formatter<'_>, widths: &[DispatchReport]) -> fmt::Result {
        let limiter = String::from_iter(self.head().map(|own| format!("{own}\n")));
        match (widths, &self.record.stopped) {
            _ if !self.record.traces.is_empty() => return Ok(()),
            (_, Some(stop)) => {
                self.write_findings(f, "finding", self.findings)?;
                self.write_comparison(f)?;
                return writeln!(f, "The run then stopped: {stop}");
            }
            ([only], _) => writeln!(f, "{} on {}\n\n{limiter}{only}", only.title, self.platform)?,
            _ => writeln!(
                f,
                "{}, fs, on {}\n\n{limiter}{}",
                widths[0].title.name,
                self.platform,
                side_by_side(widths)
            )?,
        }
        self.write_as_compiled(f)?;
        self.write_findings(f, "finding", self.findings)?;
        self.write_findings(f, "advice", &self.advice)?;
        self.write_comparison(f)?;
        let (mut results, verdicts) = (Columns::new(), self.verdicts().into_iter());
        let verdicts = verdicts
            .map(|(_, words)| words)
            .reduce(|all, next| all + "\n" + &next);
        let verdicts = match self.estimated {
            0 => verdicts.unwrap_or("none are expected".to_owned()),
            _ => "not compared, since they are incomplete".to_owned(),
        };
        if !self.record.printed.text.is_empty() {
            results.fact("Printed", self.record.printed.text.trim_end());
        }
        results.fact("Results", verdicts);
        if self.checked {
            results.fact("Findings", self.findings.len());
        }
        write!(f, "{results}")
    }
}

pub(super) fn verdict(expectation: &Expectation) -> String {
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
            "{buffer}: FAILED in {} of {elements}; [{}] is {}, not {}{}",
            HumanCount(*mismatches),
            first.index,
            first.actual,
            first.expected,
            expectation.likely_cause()
        ),
    }
}

impl fmt::Display for RunReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.made_up.iter()).try_for_each(|own| own.write_cautions(f))?;
        self.write_run(f)?;
        (self.made_up.iter()).try_for_each(|own| own.write_assumed(f))
    }
}

impl RunReport<'_> {
    fn write_run(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (shown_threads(self.record).iter()).try_for_each(|(_, text)| writeln!(f, "{text}"))?;
        let (rebindings, details, causes) = match &self.shape {
            Shape::Scenario { dispatches, .. } => return self.write_scenario(f, dispatches),
            Shape::Driver {
                rebindings,
                details,
                causes,
                ..
            } => (rebindings, details, causes.first()),
        };
        (self.head().iter()).try_for_each(|own| writeln!(f, "{own}"))?;
        let own_cycles = self
            .record
            .details
            .iter()
            .map(|own| own.counters.own_cycles);
        let mut by_cost = Vec::from_iter(details.iter().zip(own_cycles));
        by_cost.sort_by_key(|&(_, cycles)| std::cmp::Reverse(cycles));
        for (detail, _) in by_cost {
            writeln!(f, "{} on {}\n\n{detail}", detail.title, self.platform)?;
        }
        // A check is asked about faults, and not about time.
        if let Some(costliest) = causes.filter(|_| !self.checked) {
            writeln!(f, "{costliest}")?;
        }
        self.write_findings(f, "finding", self.findings)?;
        self.write_findings(f, "advice", &self.advice)?;
        self.write_comparison(f)?;
        if !rebindings.is_empty() {
            writeln!(f, "{}", Rebinding::table(rebindings))?;
        }
        self.write_as_compiled(f)?;
        for line in self.table().into_iter().chain(self.notes()) {
            writeln!(f, "{line}")?;
        }
        match self.checked {
            true => writeln!(f, "{}", count(self.findings.len() as u64, "finding")),
            false => Ok(()),
        }
    }
}
