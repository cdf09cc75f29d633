//! Reads the items of each kind of result.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use anyhow::{Context, Result};
use eusim_run::sweep::{Status, Sweep, WIDTH, clock_mhz, width};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::items::{Code, Cost, Item, Remark, Side};
use crate::report::Outcome;

/// The result of a scenario.
#[derive(Deserialize)]
struct Run {
    clock_mhz: Option<u32>,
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
    #[serde(flatten)]
    shader: Shader,
    instructions: u64,
    timing: Option<Timing>,
    lanes: Option<Lanes>,
    limiter: Option<Limiter>,
}

#[derive(Deserialize)]
struct Limiter {
    resource: String,
}

/// What both a run and an inspection say of a shader.
#[derive(Deserialize)]
struct Shader {
    #[serde(default)]
    name: String,
    label: Option<String>,
    stage: Option<String>,
    simd: Option<u32>,
    payload_bytes: Option<u64>,
    pressure: Pressure,
    usage: Usage,
    loops: Option<u64>,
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
    messages: Option<BTreeMap<String, u32>>,
}

#[derive(Deserialize)]
struct Timing {
    cycles: u64,
}

#[derive(Deserialize)]
struct Lanes {
    threads_by_polygons: Vec<u64>,
}

#[derive(Deserialize)]
struct Inspection {
    shaders: Vec<Shader>,
}

/// The result of `eusim exec`, or of a replay.
#[derive(Deserialize)]
struct Program {
    clock_mhz: Option<u32>,
    findings: Vec<IgnoredAny>,
    stopped: Option<String>,
    dispatches: Vec<Row>,
    assumed: Option<IgnoredAny>,
    #[serde(default)]
    shader_statistics: Vec<Statistics>,
}

#[derive(Deserialize)]
struct Row {
    number: u64,
    #[serde(flatten)]
    kernel: Kernel,
    payload_bytes: u64,
    peak_registers: u64,
    instructions: u64,
    /// The cycles of the whole dispatch.
    cycles: Option<u64>,
    limiter: Option<Limiter>,
}

#[derive(PartialEq, Eq, Hash, Deserialize)]
struct Kernel {
    name: String,
    label: Option<String>,
    stage: String,
    simd: u32,
    polygons: u32,
}

#[derive(Deserialize)]
struct Statistics {
    dispatch: u64,
    #[serde(flatten)]
    kernel: Kernel,
    #[serde(flatten)]
    code: Code,
}

/// What a command prints for a folder.
#[derive(Deserialize)]
struct Summary {
    inputs: Vec<SummaryEntry>,
}

#[derive(Deserialize)]
struct SummaryEntry {
    input: String,
    #[serde(flatten)]
    outcome: Outcome,
}

pub fn is_summary(result: &Value) -> bool {
    result["inputs"].is_array()
}

/// `name` is what the report calls the result as a whole.
pub fn side(result: &Value, name: &str) -> Result<Side> {
    let has = |key| result.get(key).is_some();
    let remark = |reason: &Value| {
        let (name, reason) = (name.to_owned(), reason.as_str()?.to_owned());
        Some(Remark { name, reason })
    };
    // A run that stopped is in no total, and has its error.
    let cautions = result["cautions"].as_array().into_iter().flatten();
    let cautions = cautions.filter(|_| result["stopped"].is_null());
    let mut side = Side {
        items: Vec::new(),
        errors: Vec::from_iter(remark(&result["error"]).or(remark(&result["stopped"]))),
        cautions: Vec::from_iter(cautions.filter_map(|own| remark(&own["message"]))),
    };
    let items = match () {
        _ if is_summary(result) => Summary::deserialize(result).map(|own| own.items(&mut side)),
        _ if has("points") => Sweep::deserialize(result).map(of_sweep),
        _ if has("replay") => Program::deserialize(result).map(Program::items),
        // A scenario that stopped early has nothing to measure.
        _ if !side.errors.is_empty() => Ok(Vec::new()),
        _ if has("shaders") => Inspection::deserialize(result).map(Inspection::items),
        _ => Run::deserialize(result).map(Run::items),
    };
    side.items =
        items.context("this is not a result of `run`, `check`, `exec`, `sweep` or `inspect`")?;
    let made_up = result["assumed"]["values"].as_object();
    let made_up = Rc::new(made_up.cloned().unwrap_or_default());
    (side.items.iter_mut()).for_each(|item| item.made_up = made_up.clone());
    Ok(side)
}

fn simd(lanes: u32, polygons: u32) -> String {
    format!("SIMD{}", width(lanes, polygons)).replace('"', "")
}

impl Shader {
    fn code(&self) -> Code {
        let Usage {
            instructions,
            spills,
            fills,
            ref messages,
        } = self.usage;
        // Mesa leaves spills and fills out of its count of sends.
        let sends = messages.as_ref().map(|messages| {
            let all: u64 = messages.values().copied().map(u64::from).sum();
            all.saturating_sub(spills).saturating_sub(fills)
        });
        Code {
            code_instructions: Some(instructions),
            sends,
            loops: self.loops,
            payload_bytes: self.payload_bytes,
            peak_registers: Some(self.pressure.peak),
            spills: Some(spills),
            fills: Some(fills),
        }
    }
}

impl Run {
    fn items(self) -> Vec<Item> {
        let items = self.dispatches.iter().enumerate().map(|(index, own)| {
            let held = own.lanes.iter().flat_map(|own| &own.threads_by_polygons);
            let fullest = Vec::from_iter(held)
                .iter()
                .rposition(|&&threads| threads > 0);
            let width = simd(
                own.shader.simd.unwrap_or(0),
                fullest.unwrap_or(0) as u32 + 1,
            );
            let stage = own.shader.stage.clone().unwrap_or_default();
            let is_wrong = |own: &Expectation| own.dispatch == index && own.mismatches > 0;
            Item {
                name: format!("{stage} {width}"),
                place: vec![stage],
                width,
                cost: Cost {
                    cycles: own.timing.as_ref().map(|timing| timing.cycles),
                    clock_mhz: self.clock_mhz,
                    instructions: Some(own.instructions),
                },
                code: own.shader.code(),
                limiter: own.limiter.as_ref().map(|own| own.resource.clone()),
                failed: !self.findings.is_empty() || self.expectations.iter().any(is_wrong),
                ..Item::default()
            }
        });
        items.collect()
    }
}

/// Whether a name ends in a checksum of the code, as `fs-66f4ee3b` does.
fn is_checksum(name: &str) -> bool {
    (name.rsplit_once('-'))
        .is_some_and(|(_, end)| end.len() == 8 && u32::from_str_radix(end, 16).is_ok())
}

/// A kernel's label, its stage unless the label has that, and its width, as far as each is known.
fn title(label: &str, stage: &str, width: &str) -> String {
    let label = Some(label).filter(|own| !own.is_empty());
    let label = label.unwrap_or("unnamed shader");
    let has_stage = label.split([' ', '-', ':']).any(|word| word == stage);
    let words = [label, if has_stage { "" } else { stage }, width].into_iter();
    Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ")
}

impl Inspection {
    fn items(self) -> Vec<Item> {
        let items = self.shaders.into_iter().map(|own| {
            let width = own.simd.map_or(String::new(), |lanes| simd(lanes, 1));
            let stage = own.stage.clone().unwrap_or_default();
            let label = own.label.as_ref().unwrap_or(&own.name);
            Item {
                name: title(label, &stage, &width),
                code: own.code(),
                kernel: (Some(label.clone()).filter(|own| !is_checksum(own))).unwrap_or_default(),
                place: vec![stage],
                width,
                ..Item::default()
            }
        });
        items.collect()
    }
}

impl Program {
    /// A draw's kernels share its cycles, and its widths share its work, so the cost belongs to the
    /// dispatch. The static figures belong to each of its kernels.
    fn items(self) -> Vec<Item> {
        let failed = !self.findings.is_empty() || self.stopped.is_some();
        let statistics = self.shader_statistics.iter();
        let known =
            HashMap::<_, _>::from_iter(statistics.clone().map(|own| (&own.kernel, own.code)));
        let mut by_dispatch = HashMap::<_, Vec<_>>::new();
        for own in statistics {
            by_dispatch.entry(own.dispatch).or_default().push(own);
        }
        // A bare shader has one dispatch, whose kernels bear the name of its file.
        let mut numbers = self.dispatches.iter().map(|row| row.number);
        let is_bare = self.assumed.is_some() && numbers.all(|number| number == 0);
        let mut items = Vec::new();
        for rows in self.dispatches.chunk_by(|a, b| a.number == b.number) {
            let dispatch = format!("dispatch {}", rows[0].number);
            let cost = Cost {
                cycles: rows[0].cycles,
                clock_mhz: self.clock_mhz,
                instructions: (rows.iter().map(|row| row.instructions)).reduce(u64::saturating_add),
            };
            let kind = match &*rows[0].kernel.stage {
                "cs" => "compute",
                _ => "draw",
            };
            items.push(Item {
                name: if is_bare { kind } else { &dispatch }.to_owned(),
                place: vec![dispatch.clone(), kind.to_owned()],
                cost,
                limiter: rows[0].limiter.as_ref().map(|own| own.resource.clone()),
                failed,
                ..Item::default()
            });
            let ran = rows.iter().map(|row| {
                let code = Code {
                    payload_bytes: Some(row.payload_bytes),
                    peak_registers: Some(row.peak_registers),
                    ..known.get(&row.kernel).copied().unwrap_or_default()
                };
                (&row.kernel, code)
            });
            // A width that the compiler made counts even if the draw gave it no thread.
            let mut seen = HashSet::<_>::from_iter(rows.iter().map(|row| &row.kernel));
            let unused = by_dispatch.get(&rows[0].number).into_iter().flatten();
            let unused = unused.filter(|own| seen.insert(&own.kernel));
            for (kernel, code) in ran.chain(unused.map(|own| (&own.kernel, own.code))) {
                let (stage, width) = (&kernel.stage, simd(kernel.simd, kernel.polygons));
                let label = kernel.label.as_ref().unwrap_or(&kernel.name);
                items.push(Item {
                    name: match is_bare {
                        true => format!("{stage} {width}"),
                        false => format!("{dispatch}, {}", title(label, stage, &width)),
                    },
                    place: vec![dispatch.clone(), stage.clone()],
                    width,
                    code,
                    dispatch: Some(cost),
                    ..Item::default()
                });
            }
        }
        items
    }
}

impl Summary {
    fn items(self, side: &mut Side) -> Vec<Item> {
        let mut items = Vec::new();
        for SummaryEntry { input, outcome } in self.inputs {
            let remark = |reason| Remark {
                name: input.clone(),
                reason,
            };
            if matches!(outcome.status, Status::Refused | Status::Stopped) {
                side.errors.extend(outcome.reason.map(remark));
                continue;
            }
            side.cautions
                .extend(outcome.cautions.into_iter().map(remark));
            items.push(Item {
                name: input.clone(),
                place: vec![input],
                cost: Cost {
                    cycles: outcome.cycles,
                    clock_mhz: clock_mhz(outcome.cycles, outcome.seconds),
                    instructions: outcome.instructions,
                },
                code: Code {
                    code_instructions: outcome.code_instructions.map(u64::from),
                    peak_registers: outcome.peak_registers.map(u64::from),
                    ..Code::default()
                },
                limiter: outcome.limiter,
                failed: outcome.status != Status::Ok,
                ..Item::default()
            });
        }
        items
    }
}

fn of_sweep(sweep: Sweep) -> Vec<Item> {
    let items = sweep.points.iter().filter_map(|point| {
        let own = point.measures.as_ref()?;
        let values = point.values.iter().filter(|(axis, _)| *axis != WIDTH);
        Some(Item {
            name: point.title(&sweep.axes),
            place: Vec::from_iter(values.map(|(axis, value)| format!("{axis}={value}"))),
            width: simd(own.simd, own.polygons),
            cost: Cost {
                cycles: own.cycles,
                clock_mhz: clock_mhz(own.cycles, own.seconds),
                instructions: Some(own.instructions),
            },
            code: Code {
                code_instructions: Some(own.code_instructions.into()),
                payload_bytes: Some(own.payload_bytes.into()),
                peak_registers: Some(own.peak_registers.into()),
                spills: Some(own.spills.into()),
                fills: Some(own.fills.into()),
                ..Code::default()
            },
            limiter: own.limiter.clone(),
            failed: point.status != Status::Ok,
            ..Item::default()
        })
    });
    items.collect()
}
