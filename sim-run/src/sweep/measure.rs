//! Runs one point.

use std::collections::BTreeMap;

use eusim_core::finding::Finding;
use eusim_core::state::Stage;
use eusim_isa::analysis::Analysis;

use super::result::{Changes, Contents, Found, Measures, Point, Status};
use crate::error::{Error, Result, invalid};
use crate::input::{Input, ended, simulate};
use crate::record::{Buffers, Counters, Kernel, Packing, Record, StopKind};
use crate::replay::Replay;
use crate::scenario::schema::Array;
use crate::scenario::{Chosen, Scenario};
use crate::simulator::{Options, Plan};

/// The axis that a fragment shader's widths lie along, where no key chooses one.
pub const WIDTH: &str = "width";

/// A value on the width axis: `16`, or `2x8` for two polygons.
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

/// Gives a point for a replay, or one for each of a scenario's shaders. The caller numbers them.
pub fn run(input: Input, options: Options) -> Vec<Point> {
    let mut scenario = match input {
        Input::Scenario(scenario) => scenario,
        Input::Replay(replay) => {
            return vec![of_replay(&replay, options).unwrap_or_else(unfinished)];
        }
    };
    let shaders = std::mem::take(&mut scenario.shaders);
    let has_widths = shaders.len() > 1;
    let points = shaders.into_iter().map(|chosen| {
        let values = has_widths.then(|| (WIDTH.to_owned(), width_of(&chosen)));
        scenario.shaders = vec![chosen];
        let mut point = of_scenario(&scenario, options).unwrap_or_else(unfinished);
        point.values.extend(values);
        point
    });
    points.collect()
}

fn found(findings: &[Finding]) -> Vec<Found> {
    let found = findings.iter().map(|finding| Found {
        code: finding.code.to_owned(),
        message: finding.message.clone(),
    });
    found.collect()
}

pub fn unfinished(error: Error) -> Point {
    let (status, reason, findings) = match error {
        Error::Run { cause, .. } if cause.kind == StopKind::Refused => {
            (Status::Refused, cause.message, Vec::new())
        }
        Error::Run {
            cause, findings, ..
        } => (Status::Stopped, cause.to_string(), findings),
        Error::Input { cause, .. } => (Status::Refused, cause.to_string(), Vec::new()),
        other => (Status::Refused, other.to_string(), Vec::new()),
    };
    Point {
        status,
        reason: Some(reason),
        findings: found(&findings),
        ..Point::default()
    }
}

/// The point that a run of `input` came to. A replay must have kept its checksums.
pub fn point_of(input: &Input, record: &Record) -> Result<Point, Error> {
    match input {
        Input::Scenario(scenario) => scenario_point(scenario, record),
        Input::Replay(replay) => replay_point(replay, record),
    }
}

fn of_scenario(scenario: &Scenario, options: Options) -> Result<Point, Error> {
    let plan = Plan {
        compares_results: true,
        ..options.into()
    };
    scenario_point(scenario, &simulate(scenario, plan)?)
}

/// One of a scenario's buffers after its run.
pub fn contents(
    buffers: &Buffers,
    name: &str,
    is_float: bool,
    expected: Option<&Array>,
) -> std::io::Result<Contents> {
    let mut checksum = crc32fast::Hasher::new();
    for page in buffers.pages(name) {
        checksum.update(&page?);
    }
    Ok(Contents {
        checksum: format!("{:08x}", checksum.finalize()),
        is_float,
        varies_with: match expected {
            Some(expected) if expected.unordered.is_some() => Changes::Nothing,
            Some(expected) if expected.tolerance.is_some() => Changes::Code,
            _ => Changes::Results,
        },
    })
}

fn scenario_point(scenario: &Scenario, record: &Record) -> Result<Point, Error> {
    let mut buffers = BTreeMap::new();
    for name in scenario.schema.buffers.keys() {
        let (is_float, expected) = (
            scenario.buffers[name].element.is_float(),
            scenario.schema.expect.get(name),
        );
        let own = contents(&record.buffers, name, is_float, expected);
        buffers.insert(
            name.clone(),
            own.map_err(|cause| Error::input(&scenario.path, cause))?,
        );
    }
    let detail = &record.details[0];
    let main = (&*detail.kernel, &detail.counters);
    Ok(finished(record, main, buffers))
}

fn of_replay(replay: &Replay, options: Options) -> Result<Point, Error> {
    let plan = Plan {
        keeps_checksums: true,
        compares_results: true,
        ..options.into()
    };
    replay_point(replay, &ended(&replay.path, replay.run_alone(plan)?)?)
}

/// A draw has several kernels, and a capture many. The one that is measured is of the stage that is
/// rebound, or else the chosen draw's fragment shader, or else the one that ran the most instructions.
fn replay_point(replay: &Replay, record: &Record) -> Result<Point, Error> {
    let (settings, profiles) = (&replay.settings, record.profiles.iter());
    let ran = Vec::from_iter(profiles.filter_map(|own| Some((&*own.kernel, own.sum.as_ref()?))));
    let rebound = settings.rebind.as_ref().and_then(|choices| choices.stage);
    let stage = rebound.or(settings.dispatch.map(|_| Stage::Fs));
    let main = ran
        .iter()
        .max_by_key(|(kernel, sum)| (Some(kernel.layout.stage) == stage, sum.instructions()));
    let main = *main.ok_or_else(|| Error::input(&replay.path, "no kernel ran"))?;
    if let Some(Err(refusal)) = &main.0.rebinding {
        let cause = invalid!("{} cannot be rebound: {refusal}", main.0.title());
        return Err(Error::input(&replay.path, cause));
    }
    let buffers = record.checksums.iter().map(|(name, checksum)| {
        let contents = Contents {
            checksum: format!("{:08x}", checksum.clone().finalize()),
            is_float: false,
            // Nothing says what a driver's buffer holds, and another width may round otherwise.
            varies_with: Changes::Code,
        };
        (name.clone(), contents)
    });
    let mut point = finished(record, main, buffers.collect());
    point.kernel = Some(main.0.name.clone());
    Ok(point)
}

fn finished(
    record: &Record,
    main: (&Kernel, &Counters),
    buffers: BTreeMap<String, Contents>,
) -> Point {
    Point {
        hypothetical: record.is_hypothetical(),
        inexact: record.is_inexact(),
        results: record.results.clone(),
        usage: record.usage(),
        ..point(
            record.failure(),
            measures(record, main),
            &record.findings,
            buffers,
        )
    }
}

/// A point that ran to its end.
pub fn point(
    failure: Option<String>,
    measures: Measures,
    findings: &[Finding],
    buffers: BTreeMap<String, Contents>,
) -> Point {
    let checksums = String::from_iter(buffers.values().map(|own| own.checksum.as_str()));
    Point {
        status: failure.as_ref().map_or(Status::Ok, |_| Status::Failed),
        reason: failure,
        measures: Some(measures),
        findings: found(findings),
        checksum: Some(format!("{:08x}", crc32fast::hash(checksums.as_bytes()))),
        buffers,
        ..Point::default()
    }
}

/// Cycles and instructions are those of the whole run, and the rest is the one kernel's.
fn measures(record: &Record, (kernel, counters): (&Kernel, &Counters)) -> Measures {
    let (machine, layout, cycles) = (&record.machine, &kernel.layout, record.cycles);
    let Analysis { pressure, usage } = kernel.analysis();
    let allocation = machine.eu.allocation(kernel.grfs);
    let allocation = allocation.expect("the dispatcher gave each thread its registers");
    Measures {
        cycles,
        seconds: cycles.map(|cycles| cycles as f64 / (f64::from(machine.clock_mhz) * 1e6)),
        instructions: record.instructions(),
        code_instructions: usage.instructions,
        simd: layout.simd.lanes(),
        polygons: kernel.polygons(),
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
        limiter: record.limiter().map(|own| own.code().to_owned()),
    }
}
