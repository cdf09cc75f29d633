//! `Limited by`: the resource that bounds a dispatch, how busy the others are, and what would help.
//!
//! In JSON this is the `limiter` object. A row of a capture or a program has only `resource` and
//! `busy`. A summed row shows its longest dispatch's limiter.
//!
//! | Key | Meaning |
//! |---|---|
//! | `resource`, `busy` | The code, and the share of the cycles in which it worked (`null` for latency) |
//! | `gain`, `keys`, `set` | Roughly the share that doubling it would save, its machine keys, and the `--set` values that double it |
//! | `resources` | Those five keys for each resource used; at the top level, for all |
//! | `parameters`, `estimated` | The values behind the verdict (`key`, `value`, `range`, `standing`, `source`, `stated_for`), and whether any is an estimate |
//! | `shortage` | For latency, what most often kept more threads from starting: `work`, `thread-slots`, `registers`, `slm`, `barriers`, `groups`, `urb-entries` or `pixel-order` |
//! | `help` | The advice |
//! | `dispatch`, `shares` | At the top level: the dispatch judged, and a capture's `dispatches` and `cycles` by `resource` |

mod help;
mod latency;
mod program;

use std::cmp::Reverse;

use eusim_core::counters::Timing;
use eusim_core::limiter::{Limit, Resource, Shortage};
use eusim_core::machine::{Machine, Parameter, Standing};
use eusim_run::Counters;
use eusim_run::record::Kernel;
use serde::Serialize;

pub use self::program::RunLimiter;
use super::text::{Columns, list, percent, ratio};

/// The other resources that the text names: the busiest few, if they are at least this busy.
const MOST_OTHERS: usize = 5;
const LEAST_BUSY: f64 = 0.01;
/// Another resource is named beside the limiter if it would gain this much of what the limiter would,
/// or is this nearly as busy.
const NEAR_GAIN: f64 = 0.6;
const NEAR_BUSY: f64 = 0.95;

/// One kernel's part in a dispatch.
pub type Part<'a> = (&'a Kernel, &'a Counters);

#[derive(Clone, Serialize)]
pub struct Verdict {
    #[serde(flatten)]
    pub limiter: ResourceLoad,
    /// Whether one of the parameters is only an estimate.
    estimated: bool,
    /// The machine's values on which the verdict hangs.
    parameters: Vec<Parameter>,
    /// Why there are no more threads, if latency is the limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    shortage: Option<Shortage>,
    help: Vec<String>,
    /// The resources that the dispatch used, and latency, the most gain first.
    pub resources: Vec<ResourceLoad>,
}

#[derive(Clone, Serialize)]
pub struct ResourceLoad {
    #[serde(flatten)]
    pub limit: Limit,
    /// A rough estimate of the share of the cycles that `set` would save.
    gain: f64,
    /// The keys of `--set` that stand for the resource.
    keys: Vec<String>,
    /// The values of `--set` that double the resource, or halve the latencies.
    set: Vec<String>,
}

impl ResourceLoad {
    fn new(resource: Resource, machine: &Machine, timing: &Timing) -> Self {
        let doubled = resource.doubled(machine);
        let settings = doubled.iter();
        Self {
            limit: timing.limit_of(resource),
            gain: (1e3 * ratio(timing.load.gain[resource], timing.cycles)).round() / 1e3,
            keys: Vec::from_iter(settings.clone().map(|(key, _)| format!("machine.{key}"))),
            set: Vec::from_iter(settings.map(|(key, value)| format!("machine.{key}={value}"))),
        }
    }
}

/// A resource in words.
pub fn name(resource: Resource) -> &'static str {
    match resource {
        Resource::Payload => "payload delivery",
        Resource::VertexFetch => "vertex fetch",
        Resource::Setup => "primitive setup",
        Resource::Rasterizer => "the rasterizer",
        Resource::FloatPipe => "the float pipe",
        Resource::IntPipe => "the integer pipe",
        Resource::LongPipe => "the pipe for doubles",
        Resource::MathPipe => "the math pipe",
        Resource::SystolicPipe => "the matrix engine",
        Resource::Issue => "instruction issue",
        Resource::Send => "the EU's send port",
        Resource::Sampler => "the sampler",
        Resource::Slm => "SLM bandwidth",
        Resource::L1 => "L1 bandwidth",
        Resource::ConstantCache => "the constant cache",
        Resource::DataPort => "the data port",
        Resource::L3 => "L3 bandwidth",
        Resource::Llc => "LLC bandwidth",
        Resource::Dram => "DRAM bandwidth",
        Resource::Latency => "latency",
    }
}

/// A limit in a table's cell, as in `payload 99.5%`.
pub fn cell(limit: Option<Limit>) -> String {
    match limit.map(|own| (own.resource.code(), own.busy)) {
        Some((code, Some(busy))) => format!("{code} {}", percent(busy)),
        Some((code, None)) => code.to_owned(),
        None => "-".to_owned(),
    }
}

/// A line to follow a dispatch's stalls, if what bounds it comes before any thread starts.
pub fn stalls_caveat(timing: &Timing) -> String {
    use Resource::*;
    match timing.load.limiter() {
        own @ (Payload | VertexFetch | Setup | Rasterizer) => {
            format!("\nNo instruction is the limit: {} is.", name(own))
        }
        _ => String::new(),
    }
}

impl Verdict {
    pub fn new(machine: &Machine, timing: &Timing, parts: &[Part]) -> Self {
        let (load, resource) = (&timing.load, timing.load.limiter());
        let is_used = |&own: &Resource| own == Resource::Latency || load.busy[own] > 0;
        let mut used = Vec::from_iter(Resource::ALL.into_iter().filter(is_used));
        used.sort_by_key(|&own| Reverse((own == resource, load.gain[own], load.busy[own])));
        let (help, parameters) = match resource {
            Resource::Latency => latency::help(machine, timing, parts),
            _ => (
                help::help(resource, machine, parts),
                resource.parameters(machine),
            ),
        };
        let resources = used.into_iter();
        Self {
            limiter: ResourceLoad::new(resource, machine, timing),
            estimated: (parameters.iter()).any(|own| own.source.standing.is_estimate()),
            parameters,
            shortage: (resource == Resource::Latency).then(|| load.shortage()),
            help,
            resources: Vec::from_iter(resources.map(|own| ResourceLoad::new(own, machine, timing))),
        }
    }

    /// The resource, and how busy it is or why threads are wanting.
    fn headline(&self) -> String {
        let Limit { resource, busy } = self.limiter.limit;
        let mut text = match (busy, self.shortage) {
            (_, Some(shortage)) => format!("latency, {}", latency::cause(shortage)),
            (busy, None) => {
                let busy = percent(busy.unwrap_or_default());
                format!("{}, busy {busy} of the time", name(resource))
            }
        };
        let is_near = |other: &&ResourceLoad| {
            let busy = other.limit.busy.zip(busy);
            other.gain > NEAR_GAIN * self.limiter.gain
                || busy.is_some_and(|(other, own)| other > NEAR_BUSY * own)
        };
        if let Some(next) = self.resources.iter().skip(1).find(is_near) {
            text += &format!("; nearly as much by {}", name(next.limit.resource));
        }
        text
    }

    /// Adds all but the headline.
    fn describe(&self, facts: &mut Columns) {
        let others = self.resources.iter().skip(1);
        let others = others.filter_map(|own| Some((own.limit.busy?, own.limit.resource)));
        let mut others = Vec::from_iter(others.filter(|&(busy, _)| busy >= LEAST_BUSY));
        others.sort_by(|a, b| b.0.total_cmp(&a.0));
        let others = others.iter().take(MOST_OTHERS).map(|&(busy, resource)| {
            let name = name(resource);
            format!("{} {}", name.trim_start_matches("the "), percent(busy))
        });
        facts.fact("Others busy", list(others));
        if !self.help.is_empty() {
            facts.fact("Would help", self.help.join("\n"));
        }
        let mut lines = Vec::from_iter(self.parameters.iter().map(standing));
        lines.push(match self.limiter.limit.resource {
            Resource::Latency => {
                "To test it, halve each machine key that ends in `latency`, and eu.issue_interval."
                    .to_owned()
            }
            _ => format!("To double it: --set {}", self.limiter.set.join(" --set ")),
        });
        facts.fact("Rests on", lines.join("\n"));
    }
}

/// A parameter's value, and how far it can be trusted.
fn standing(parameter: &Parameter) -> String {
    let Parameter {
        key, value, source, ..
    } = parameter;
    let standing = match (source.standing, source.name.as_deref()) {
        (Standing::Sourced, name) => format!("sourced ({})", name.unwrap_or_default()),
        (Standing::Fitted, _) => "which is fitted to measurements".to_owned(),
        (Standing::Inherited, _) => format!(
            "which is only an estimate, taken over from {}",
            source.stated_for.unwrap_or_default()
        ),
        (Standing::Estimate, _) => "which is only an estimate".to_owned(),
        (Standing::Measured, Some(name)) if name.starts_with("measured") => name.to_owned(),
        (Standing::Measured, name) => format!("measured ({})", name.unwrap_or_default()),
        (Standing::Given, Some(name)) => format!("as given ({name})"),
        (Standing::Given, None) => "as given".to_owned(),
    };
    let range = (parameter.range).map(|[least, most]| format!(" ({least}-{most})"));
    let range = range.unwrap_or_default();
    format!("machine.{key} = {value}, {standing}{range}")
}
