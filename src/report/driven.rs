//! The dispatches of a real driver, from `eusim exec` or a replay.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use eusim_check::waste;
use eusim_core::finding::Finding;
use eusim_core::machine::Machine;
use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::Stage;
use eusim_device::Replayed;
use eusim_isa::analysis::Analysis;
use eusim_run::driven::{KernelRecord, Log};
use indicatif::HumanCount;
use serde::Serialize;

use super::dispatch::DispatchReport;
use super::finding::write_finding;
use super::lanes::Lanes;
use super::rebound::Rebinding;
use super::run::{Platform, TraceReport};
use super::text::{Columns, count, percent};

/// A longer table has one row for each kernel.
const MOST_ROWS: usize = 40;

#[derive(Serialize)]
pub struct DrivenReport {
    #[serde(flatten)]
    platform: Platform,
    /// Of the dispatches that were timed, if any was.
    cycles: Option<u64>,
    instructions: u64,
    /// The dispatches that sampling left wholly or partly out.
    estimated: u64,
    pub checked: bool,
    pub findings: Vec<KernelFinding>,
    advice: Vec<KernelFinding>,
    dispatches: Vec<Row>,
    rebindings: Vec<Rebinding>,
    /// Each kernel of the chosen dispatch.
    details: Vec<DispatchReport>,
    #[serde(flatten)]
    traces: TraceReport,
    pub replay: Option<Replayed>,
    /// Why the simulator ended early.
    pub stopped: Option<String>,
}

#[derive(Serialize)]
pub struct KernelFinding {
    pub kernel: String,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Kernel {
    name: String,
    stage: Stage,
    simd: u32,
    polygons: u32,
    payload_bytes: Bytes,
    peak_registers: Grfs,
}

#[derive(Clone, Serialize)]
struct Row {
    number: u64,
    #[serde(flatten)]
    kernel: Kernel,
    threads: u64,
    lanes: Lanes,
    instructions: u64,
    cycles: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sampled_groups: Option<u64>,
}

impl Kernel {
    fn new(record: &KernelRecord) -> Self {
        let KernelRecord {
            name,
            program,
            layout,
            entry,
            ..
        } = record;
        Self {
            name: name.clone(),
            stage: layout.stage,
            simd: layout.simd.lanes(),
            polygons: layout
                .fields
                .iter()
                .filter_map(|field| field.polygon)
                .fold(0, u32::max)
                + 1,
            payload_bytes: layout.size(),
            peak_registers: Analysis::new(program, entry).pressure.peak.live,
        }
    }
}

/// For each kernel that ran, with its place in the log.
fn unread_payloads(machine: &Machine, log: &Log) -> impl Iterator<Item = (usize, Finding)> {
    let ran = BTreeSet::from_iter(log.rows.iter().map(|row| row.kernel));
    ran.into_iter().filter_map(|kernel| {
        let record = &log.kernels[kernel];
        let pressure = Analysis::new(&record.program, &record.entry).pressure;
        Some((kernel, waste(&record.layout, &pressure, machine)?))
    })
}

impl DrivenReport {
    /// Without `with_table`, the kernels need no analysis.
    pub fn new(machine: &Machine, log: &Log, checked: bool, with_table: bool) -> Self {
        let kernels: Vec<_> = log
            .kernels
            .iter()
            .filter(|_| with_table)
            .map(Kernel::new)
            .collect();
        let rows = log.rows.iter().filter(|_| with_table).map(|row| Row {
            number: row.dispatch,
            kernel: kernels[row.kernel].clone(),
            threads: row.threads,
            lanes: Lanes::new(
                &log.kernels[row.kernel].layout,
                row.threads,
                row.invocations,
                row.packing,
            ),
            instructions: row.instructions,
            cycles: row.cycles,
            sampled_groups: row.sampled_groups,
        });
        let findings = log.kernels.iter().flat_map(|record| {
            let findings = record.checker.iter().flat_map(|checker| checker.findings());
            findings.map(|finding| KernelFinding {
                kernel: record.name.clone(),
                finding,
            })
        });
        let named = |(kernel, finding): (usize, Finding)| KernelFinding {
            kernel: log.kernels[kernel].name.clone(),
            finding,
        };
        // A real program's pictures may differ for reasons of its own, such as an unset output.
        let (explained, mut advice): (Vec<_>, Vec<_>) =
            (log.disagreements.iter().cloned().map(named))
                .partition(|found| found.finding.field.is_some());
        if checked && with_table {
            advice.extend(unread_payloads(machine, log).map(named));
        }
        let mut findings: Vec<_> = findings.chain(explained).collect();
        let fatal = log.fatal.clone().filter(|_| findings.is_empty());
        findings.extend(fatal.map(|finding| KernelFinding {
            kernel: String::new(),
            finding,
        }));
        Self {
            platform: Platform::new(machine),
            cycles: log
                .rows
                .iter()
                .any(|row| row.cycles.is_some())
                .then_some(log.cycles),
            instructions: log.rows.iter().map(|row| row.instructions).sum(),
            estimated: log.estimated(),
            checked,
            findings,
            advice,
            dispatches: rows.collect(),
            rebindings: log.kernels.iter().filter_map(Rebinding::new).collect(),
            details: log
                .details
                .iter()
                .map(|dispatch| DispatchReport::new(machine, dispatch))
                .collect(),
            traces: TraceReport {
                traces: log.traces.clone(),
            },
            replay: None,
            stopped: None,
        }
    }

    /// Each kernel's first row with the sums of all, and how many there are.
    fn by_kernel(&self) -> Vec<(Row, u64)> {
        let mut sums = BTreeMap::<&Kernel, (Row, u64)>::new();
        for row in &self.dispatches {
            let empty = || {
                (
                    Row {
                        threads: 0,
                        lanes: Lanes::default(),
                        instructions: 0,
                        cycles: None,
                        ..row.clone()
                    },
                    0,
                )
            };
            let (sum, times) = sums.entry(&row.kernel).or_insert_with(empty);
            sum.threads += row.threads;
            sum.lanes.absorb(&row.lanes);
            sum.instructions += row.instructions;
            sum.cycles = [sum.cycles, row.cycles]
                .into_iter()
                .flatten()
                .reduce(u64::saturating_add);
            sum.sampled_groups = sum.sampled_groups.or(row.sampled_groups);
            *times += 1;
        }
        let mut sums: Vec<_> = sums.into_values().collect();
        sums.sort_by_key(|(row, _)| (row.number, row.kernel.stage));
        sums
    }

    fn write_table(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = match self.dispatches.len() > MOST_ROWS {
            true => self.by_kernel(),
            false => self.dispatches.iter().map(|row| (row.clone(), 1)).collect(),
        };
        let mut table = Columns::new();
        table.row([
            "Dispatch",
            "Kernel",
            "SIMD",
            "Payload",
            "Peak",
            "Threads",
            "Lanes",
            "Instructions",
            "Cycles",
        ]);
        for (
            Row {
                number,
                kernel,
                threads,
                lanes,
                instructions,
                cycles,
                sampled_groups,
            },
            times,
        ) in rows
        {
            let about = sampled_groups.map_or("", |_| "~");
            table.row([
                if times > 1 {
                    format!("{number} and {} more", HumanCount(times - 1))
                } else {
                    number.to_string()
                },
                kernel.name,
                if kernel.polygons > 1 {
                    format!("{}x{}", kernel.polygons, kernel.simd / kernel.polygons)
                } else {
                    kernel.simd.to_string()
                },
                format!("{} B", kernel.payload_bytes.0),
                kernel.peak_registers.0.to_string(),
                HumanCount(threads).to_string(),
                percent(lanes.useful_share()),
                format!("{about}{}", HumanCount(instructions)),
                cycles.map_or("-".to_owned(), |cycles| {
                    format!("{about}{}", HumanCount(cycles))
                }),
            ]);
        }
        let time = self.cycles.map_or(String::new(), |cycles| {
            format!(" in {}", count(cycles, "cycle"))
        });
        writeln!(
            f,
            "{table}\n{}{time} on {}",
            count(self.instructions, "instruction"),
            self.platform
        )
    }
}

impl fmt::Display for DrivenReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.traces.fmt(f)?;
        for dispatch in &self.details {
            writeln!(f, "{} on {}\n\n{dispatch}", dispatch.title, self.platform)?;
        }
        for KernelFinding { kernel, finding } in &self.advice {
            write_finding(f, "advice", finding, kernel)?;
        }
        for KernelFinding { kernel, finding } in &self.findings {
            write_finding(f, "finding", finding, kernel)?;
        }
        if !self.rebindings.is_empty() {
            writeln!(f, "{}", Rebinding::table(&self.rebindings))?;
        }
        if !self.dispatches.is_empty() {
            self.write_table(f)?;
        }
        if self.estimated > 0 {
            writeln!(
                f,
                "Sampled dispatches: {}. Their figures (~) are estimates, and their outputs are incomplete.",
                HumanCount(self.estimated)
            )?;
        }
        if let Some(Replayed {
            batches,
            written,
            different,
            missing,
        }) = self.replay
        {
            let (pages, batches) = (count(written, "page"), HumanCount(batches));
            match different {
                _ if written == 0 => {}
                None => writeln!(f, "Memory: {pages} written; batches: {batches}")?,
                Some(0) => writeln!(
                    f,
                    "Memory is as in the live run: {pages} written; batches: {batches}"
                )?,
                Some(different) => writeln!(
                    f,
                    "Memory differs from the live run in {} of {pages} written; batches: {batches}",
                    HumanCount(different)
                )?,
            }
            if missing > 0 {
                writeln!(
                    f,
                    "Zeros were read from {} that the live run never touched",
                    count(missing, "page")
                )?;
            }
        }
        match self.checked {
            true => writeln!(f, "{}", count(self.findings.len() as u64, "finding")),
            false => Ok(()),
        }
    }
}
