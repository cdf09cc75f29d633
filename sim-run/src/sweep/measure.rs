//! Runs one point.

use eusim_dispatch::DispatchError;
use eusim_isa::analysis::Analysis;

use super::result::{Changes, Contents, Found, Measures, Point, Status};
use crate::scenario::Chosen;
use crate::{Error, Options, Outcome, Packing, Scenario, simulate};

/// The axis that a fragment shader's widths lie along, where no key chooses one.
pub const WIDTH: &str = "width";

/// `16`, or `2x8` for two polygons.
pub fn width(lanes: u32, polygons: u32) -> serde_json::Value {
    match polygons {
        0 | 1 => lanes.into(),
        _ => format!("{polygons}x{}", lanes / polygons).into(),
    }
}

fn width_of(chosen: &Chosen) -> serde_json::Value {
    let lanes = chosen.shader.simd.map_or(0, |simd| simd.lanes());
    width(lanes, chosen.polygons())
}

/// One for each of the scenario's shaders, each with no place in the grid yet.
pub fn run(mut scenario: Scenario, options: Options) -> Vec<Point> {
    let shaders = std::mem::take(&mut scenario.shaders);
    let has_widths = shaders.len() > 1;
    let points = shaders.into_iter().map(|chosen| {
        let values = has_widths.then(|| (WIDTH.to_owned(), width_of(&chosen)));
        scenario.shaders = vec![chosen];
        let point = match simulate(&scenario, options) {
            Ok(outcome) => finished(&scenario, &outcome),
            Err(error) => unfinished(error),
        };
        Point {
            values: values.into_iter().collect(),
            ..point
        }
    });
    points.collect()
}

fn found(findings: &[eusim_core::finding::Finding]) -> Vec<Found> {
    let found = findings.iter().map(|finding| Found {
        code: finding.code.to_owned(),
        message: finding.message.clone(),
    });
    found.collect()
}

pub fn unfinished(error: Error) -> Point {
    let (status, reason, findings) = match error {
        Error::Run {
            cause: cause @ (DispatchError::State(_) | DispatchError::Layout(_)),
            ..
        } => (Status::Refused, cause.to_string(), Vec::new()),
        Error::Run {
            cause, findings, ..
        } => (Status::Stopped, cause.to_string(), findings),
        Error::Input { cause, .. } => (Status::Refused, cause, Vec::new()),
        other => (Status::Refused, other.to_string(), Vec::new()),
    };
    Point {
        status,
        reason: Some(reason),
        findings: found(&findings),
        ..Point::default()
    }
}

fn finished(scenario: &Scenario, outcome: &Outcome) -> Point {
    let unexpected = outcome.expectations.iter().find_map(|expectation| {
        let first = expectation.first_mismatch.as_ref()?;
        Some(format!(
            "`{}` is wrong in {} of {} elements; [{}] is {}, not {}",
            expectation.buffer,
            expectation.mismatches,
            expectation.elements,
            first.index,
            first.actual,
            first.expected
        ))
    });
    let finding = outcome.findings.first();
    let finding = finding.map(|finding| format!("{}: {}", finding.code, finding.message));
    let assertion =
        (outcome.printed.assertion_failed).then(|| "an assertion of the kernel failed".to_owned());
    let (mut all, mut unreadable) = (crc32fast::Hasher::new(), None);
    let buffers = scenario.schema.buffers.keys().map(|name| {
        let mut checksum = crc32fast::Hasher::new();
        for page in outcome.buffers.pages(name) {
            match page {
                Ok(page) => checksum.update(&page),
                Err(error) => unreadable = Some(error.to_string()),
            }
        }
        let checksum = checksum.finalize();
        all.update(format!("{checksum:08x}").as_bytes());
        let contents = Contents {
            checksum: format!("{checksum:08x}"),
            is_float: scenario.buffers[name].element.is_float(),
            varies_with: match scenario.schema.expect.get(name) {
                Some(expected) if expected.unordered.is_some() => Changes::Nothing,
                Some(expected) if expected.tolerance.is_some() => Changes::Code,
                _ => Changes::Results,
            },
        };
        (name.clone(), contents)
    });
    let buffers = buffers.collect();
    Point {
        status: if outcome.passed() && unreadable.is_none() {
            Status::Ok
        } else {
            Status::Failed
        },
        reason: finding.or(unexpected).or(assertion).or(unreadable),
        measures: Some(measures(outcome)),
        findings: found(&outcome.findings),
        checksum: Some(format!("{:08x}", all.finalize())),
        buffers,
        ..Point::default()
    }
}

fn measures(outcome: &Outcome) -> Measures {
    let (machine, dispatch) = (&outcome.machine, &outcome.dispatches[0]);
    let (counters, layout) = (&dispatch.counters, &dispatch.layout);
    let Analysis { pressure, usage } = Analysis::new(&dispatch.shader.program, &dispatch.entry);
    let allocation = machine.eu.allocation(dispatch.grfs);
    let allocation = allocation.expect("the dispatcher gave each thread its registers");
    let cycles = counters.timing.map(|timing| timing.cycles);
    let polygons = layout.fields.iter().filter_map(|field| field.polygon);
    Measures {
        cycles,
        seconds: cycles.map(|cycles| cycles as f64 / (f64::from(machine.clock_mhz) * 1e6)),
        instructions: counters.instructions(),
        code_instructions: usage.instructions,
        simd: layout.simd.lanes(),
        polygons: polygons.fold(0, u32::max) + 1,
        threads: counters.threads,
        payload_bytes: layout.size().0,
        peak_registers: pressure.peak.live.0,
        used_registers: usage.register_extent.0,
        thread_registers: allocation.grfs.0,
        spills: usage.spills,
        fills: usage.fills,
        scratch_bytes: counters.memory.scratch_bytes_read + counters.memory.scratch_bytes_written,
        threads_per_eu: allocation.threads,
        occupancy: match counters.packing {
            Packing::Groups { occupancy, .. } => {
                Some(f64::from(occupancy.threads) / f64::from(occupancy.thread_slots))
            }
            Packing::Lanes { .. } => None,
        },
    }
}
