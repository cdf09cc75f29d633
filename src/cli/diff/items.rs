//! Brings each kind of result to one form: things that ran, and their measures.

use anyhow::{Context, Result};
use eusim_run::sweep::{Status, Sweep, WIDTH, width};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

/// The measures that are compared. Less is better in each.
pub const MEASURES: [&str; 7] = [
    "cycles",
    "instructions",
    "code_instructions",
    "payload_bytes",
    "peak_registers",
    "spills",
    "fills",
];

#[derive(Default)]
struct Measures {
    cycles: Option<u64>,
    instructions: Option<u64>,
    code_instructions: Option<u64>,
    payload_bytes: Option<u64>,
    peak_registers: Option<u64>,
    spills: Option<u64>,
    fills: Option<u64>,
}

pub struct Item {
    pub name: String,
    /// The key that pairs items. It leaves out the kernel's name, which may be a checksum.
    pub place: Vec<String>,
    /// Tells apart the items of one place.
    pub width: String,
    /// The item's figures, in the order of [`MEASURES`].
    pub measures: [Option<u64>; MEASURES.len()],
    /// Whether the item has a finding or a wrong result, or its program stopped early.
    pub failed: bool,
}

impl Item {
    fn new(name: String, place: Vec<String>, width: String, own: Measures, failed: bool) -> Self {
        let measures = [
            own.cycles,
            own.instructions,
            own.code_instructions,
            own.payload_bytes,
            own.peak_registers,
            own.spills,
            own.fills,
        ];
        Self {
            name,
            place,
            width,
            measures,
            failed,
        }
    }

    pub fn within(mut self, file: &str) -> Self {
        self.name = format!("{file}: {}", self.name);
        self.place.push(file.to_owned());
        self
    }
}

#[derive(Deserialize)]
struct Run {
    findings: Vec<IgnoredAny>,
    expectations: Vec<Expectation>,
    dispatches: Vec<Dispatch>,
}

#[derive(Deserialize)]
struct Expectation {
    dispatch: usize,
    mismatches: u64,
}

#[derive(Deserialize)]
struct Dispatch {
    stage: String,
    simd: u32,
    payload_bytes: u64,
    instructions: u64,
    pressure: Pressure,
    usage: Usage,
    timing: Option<Timing>,
    lanes: Option<Lanes>,
}

#[derive(Deserialize)]
struct Pressure {
    peak: u64,
}

#[derive(Deserialize)]
struct Usage {
    instructions: u64,
    spills: u64,
    fills: u64,
}

#[derive(Deserialize)]
struct Timing {
    cycles: u64,
}

#[derive(Deserialize)]
struct Lanes {
    threads_by_polygons: Vec<u64>,
}

/// The result of `eusim exec`, or of a replay.
#[derive(Deserialize)]
struct Program {
    findings: Vec<IgnoredAny>,
    stopped: Option<String>,
    dispatches: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    number: u64,
    name: String,
    stage: String,
    simd: u32,
    polygons: u32,
    payload_bytes: u64,
    peak_registers: u64,
    instructions: u64,
    /// The cycles of the whole dispatch.
    cycles: Option<u64>,
}

pub fn of(result: Value) -> Result<Vec<Item>> {
    let has = |key| result.get(key).is_some();
    let items = match (has("points"), has("replay")) {
        (true, _) => Sweep::deserialize(result).map(of_sweep),
        (_, true) => Program::deserialize(result).map(of_program),
        // A check that stopped early has its findings, and nothing to measure.
        _ if has("stopped") || has("error") => Ok(Vec::new()),
        _ => Run::deserialize(result).map(of_run),
    };
    items.context("this is not a result of `run`, `check`, `exec` or `sweep`")
}

fn simd(lanes: u32, polygons: u32) -> String {
    format!("SIMD{}", width(lanes, polygons)).replace('"', "")
}

fn of_run(run: Run) -> Vec<Item> {
    let items = run.dispatches.into_iter().enumerate().map(|(index, own)| {
        let held = own
            .lanes
            .map_or(Vec::new(), |lanes| lanes.threads_by_polygons);
        let fullest = held.iter().rposition(|&threads| threads > 0);
        let width = simd(own.simd, fullest.unwrap_or(0) as u32 + 1);
        let measures = Measures {
            cycles: own.timing.map(|timing| timing.cycles),
            instructions: Some(own.instructions),
            code_instructions: Some(own.usage.instructions),
            payload_bytes: Some(own.payload_bytes),
            peak_registers: Some(own.pressure.peak),
            spills: Some(own.usage.spills),
            fills: Some(own.usage.fills),
        };
        let is_wrong =
            |expected: &Expectation| expected.dispatch == index && expected.mismatches > 0;
        let failed = !run.findings.is_empty() || run.expectations.iter().any(is_wrong);
        let name = format!("{} {width}", own.stage);
        Item::new(name, vec![own.stage], width, measures, failed)
    });
    items.collect()
}

/// A draw's kernels share its cycles, and its widths share its work, so those two measures belong
/// to the dispatch. The others belong to each of its kernels.
fn of_program(program: Program) -> Vec<Item> {
    let failed = !program.findings.is_empty() || program.stopped.is_some();
    let mut items = Vec::new();
    for rows in program.dispatches.chunk_by(|a, b| a.number == b.number) {
        let dispatch = format!("dispatch {}", rows[0].number);
        let whole = Measures {
            cycles: rows[0].cycles,
            instructions: rows
                .iter()
                .map(|row| row.instructions)
                .reduce(u64::saturating_add),
            ..Measures::default()
        };
        let kind = if rows[0].stage == "cs" {
            "compute"
        } else {
            "draw"
        };
        let place = [dispatch.clone(), kind.to_owned()];
        items.push(Item::new(
            dispatch.clone(),
            place.into(),
            String::new(),
            whole,
            failed,
        ));
        for row in rows {
            let width = simd(row.simd, row.polygons);
            let measures = Measures {
                payload_bytes: Some(row.payload_bytes),
                peak_registers: Some(row.peak_registers),
                ..Measures::default()
            };
            let name = format!("{dispatch}, {} {width}", row.name);
            let place = vec![dispatch.clone(), row.stage.clone()];
            items.push(Item::new(name, place, width, measures, false));
        }
    }
    items
}

fn of_sweep(sweep: Sweep) -> Vec<Item> {
    let items = sweep.points.iter().filter_map(|point| {
        let own = point.measures.as_ref()?;
        let measures = Measures {
            cycles: own.cycles,
            instructions: Some(own.instructions),
            code_instructions: Some(own.code_instructions.into()),
            payload_bytes: Some(own.payload_bytes.into()),
            peak_registers: Some(own.peak_registers.into()),
            spills: Some(own.spills.into()),
            fills: Some(own.fills.into()),
        };
        let values = point.values.iter().filter(|(axis, _)| *axis != WIDTH);
        let place = values.map(|(axis, value)| format!("{axis}={value}"));
        let (name, width) = (point.title(&sweep.axes), simd(own.simd, own.polygons));
        let failed = point.status != Status::Ok;
        Some(Item::new(name, place.collect(), width, measures, failed))
    });
    items.collect()
}
