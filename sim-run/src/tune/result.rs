//! What a search comes to. These types are its JSON.
//!
//! | Key | Meaning |
//! |---|---|
//! | `points`, `baseline`, `best` | Points, in the search's order. If the best is a proposal, `best_real` is the best that is not. |
//! | `verdict`, `gain` | `gain` is the share of the baseline's cycles saved. |
//! | `gain_afresh`, `repeated_gains` | The part that `afresh` explains, and the gains with longer latencies |
//! | `advice`, `why`, `command`, `ranges` | As in the report |
//! | `simulated`, `pruned` | How many points ran, and what was ruled out |
//! | `ending` | `converged`, `exhausted`, `points`, `time` or `interrupted` |
//! | `costliest` | A capture's chosen `dispatch`, with its `share` of the cycles |
//!
//! | A point has | Meaning |
//! |---|---|
//! | `set` | The `--set` values that repeat it, after your own options |
//! | `status`, `reason`, `pareto`, `cycles`, `instructions`, `limiter` | As in a sweep |
//! | `busy` | Each resource's share of the time |
//! | `stage`, `peak_registers` | The baseline's costliest stage, and its pressure here |
//! | `hypothetical`, `inexact`, `largest_difference` | Of a proposal |
//! | `kernels` | Each one's shape, `threads`, `payload`, registers, spills, and what rebinding `added` |

use eusim_core::counters::Timing;
use eusim_core::layout::FieldKind;
use eusim_core::limiter::Resource;
use eusim_core::state::Stage;
use eusim_rebind::Added;
use serde::Serialize;

use crate::bare::{Assumed, Caution};
use crate::ranges::Order;
use crate::record::ValueDifference;
use crate::sweep::Status;

#[derive(Serialize)]
pub struct Tuning {
    /// The name of the input's file.
    pub input: String,
    pub platform: String,
    pub clock_mhz: u32,
    /// The dispatch that was taken of a capture, if the user chose none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub costliest: Option<Costliest>,
    pub verdict: Verdict,
    /// The share of the baseline's cycles that `best` saves.
    pub gain: f64,
    /// The part of `gain` that allocating afresh gives with no other layout, if that was measured.
    pub gain_afresh: Option<f64>,
    /// The gain on machines whose latencies differ by a cycle or two, which shows the noise.
    pub repeated_gains: Vec<f64>,
    pub baseline: Candidate,
    pub best: Candidate,
    /// The best that real hardware can do, if `best` is hypothetical.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best_real: Option<Candidate>,
    pub ranges: Option<Order>,
    pub ending: Ending,
    /// The number of points that were simulated.
    pub simulated: usize,
    /// The choices that the limiter ruled out, each with the reason.
    pub pruned: Vec<String>,
    /// Every point that was simulated or refused, in the order of the search.
    pub points: Vec<Candidate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assumed: Option<Assumed>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cautions: Vec<Caution>,
}

#[derive(Clone, Copy, Serialize)]
pub struct Costliest {
    pub dispatch: u64,
    pub dispatches: u64,
    /// The dispatch's share of the capture's cycles.
    pub share: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// A driver would gain by the best choice.
    Gain,
    /// No point is faster than the baseline.
    Baseline,
    /// The best is ahead by no more than a tie, or falls back when the run is repeated.
    Noise,
    /// The best is ahead only because its code was allocated and annotated afresh.
    Afresh,
    /// The baseline's results are wrong, so nothing was searched.
    Failed,
}

/// Why the search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// No point was left that could gain.
    Converged,
    Exhausted,
    Points,
    Time,
    Interrupted,
}

/// One choice, and what came of it.
#[derive(Clone, Default, Serialize)]
pub struct Candidate {
    /// The values of `--set` that give this point, after the user's own.
    pub set: Vec<String>,
    pub status: Status,
    /// Why the status is not `Ok`.
    pub reason: Option<String>,
    /// Absent, as all that follows, unless the point ran to its end.
    #[serde(flatten)]
    pub run: Option<Run>,
    pub baseline: bool,
    pub best: bool,
    /// Whether no other sound point beats it in both cycles and peak registers.
    pub pareto: bool,
}

#[derive(Clone, Serialize)]
pub struct Run {
    pub cycles: u64,
    pub instructions: u64,
    /// The stage that takes the most time in the baseline, and the highest pressure of its kernels.
    pub stage: Stage,
    pub peak_registers: u32,
    pub limiter: Resource,
    /// The share of the cycles in which each resource worked, by its code.
    pub busy: std::collections::BTreeMap<&'static str, f64>,
    /// Whether no real GPU delivers the layout.
    pub hypothetical: bool,
    /// Whether the layout narrows or computes floats.
    pub inexact: bool,
    /// How far an inexact layout's results are from those of the code as compiled, if they differ.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub largest_difference: Option<ValueDifference>,
    pub kernels: Vec<KernelCosts>,
    #[serde(skip)]
    pub timing: Timing,
}

/// One kernel of a point: how it is started, and what it needs.
#[derive(Clone, Serialize)]
pub struct KernelCosts {
    pub stage: Stage,
    pub simd: u32,
    pub polygons: u32,
    /// The threads that ran. A driver may enable a width that no thread takes.
    pub threads: u64,
    /// The lanes that were on in all of them, helpers among those.
    pub lanes: u64,
    /// The kernel's share of the cycles.
    pub own_cycles: u64,
    /// The lifetimes of all its threads.
    pub thread_cycles: u64,
    pub payload: Payload,
    /// The payload before the search rebound the kernel.
    #[serde(skip)]
    pub as_compiled: Payload,
    pub peak_registers: u32,
    pub thread_registers: u32,
    pub threads_per_eu: u32,
    /// Stores to scratch space and loads from it, in the code.
    pub spills: u32,
    pub fills: u32,
    /// What rebinding added, if the kernel is rebound.
    pub added: Option<Added>,
}

/// What a thread is given.
#[derive(Clone, Serialize)]
pub struct Payload {
    pub bytes: u32,
    /// The bytes of pushed data that the kernel's prologue loads, as far as rebinding has found them.
    pub loaded: u32,
    /// The registers of constants that are delivered.
    pub constants: u32,
    /// The attributes of each vertex or primitive.
    pub inputs: u32,
    #[serde(skip)]
    pub fields: Vec<FieldKind>,
}

impl Run {
    /// The share of the cycles in which `resource` worked.
    pub fn busy(&self, resource: Resource) -> f64 {
        self.timing.limit_of(resource).busy.unwrap_or(0.0)
    }

    pub fn of_stage(&self, stage: Stage) -> impl Iterator<Item = &KernelCosts> + Clone {
        self.kernels.iter().filter(move |own| own.stage == stage)
    }

    /// The kernel of `stage` that takes the most time.
    pub fn main_of(&self, stage: Stage) -> Option<&KernelCosts> {
        self.of_stage(stage).max_by_key(|own| own.own_cycles)
    }

    /// The share of `other`'s cycles that this run saves.
    pub fn gain_over(&self, other: &Self) -> f64 {
        gain(other.cycles, self.cycles)
    }
}

/// The share of `before` that `after` saves.
pub fn gain(before: u64, after: u64) -> f64 {
    (before as f64 - after as f64) / before.max(1) as f64
}

impl Candidate {
    /// The title of the input as it is.
    pub const UNCHANGED: &str = "the baseline";

    /// The run, if its results are right.
    pub fn sound(&self) -> Option<&Run> {
        self.run.as_ref().filter(|_| self.status == Status::Ok)
    }

    /// Whether the point ran, and stopped or gave wrong results.
    pub fn is_wrong(&self) -> bool {
        !matches!(self.status, Status::Ok | Status::Refused)
    }

    /// Whether the point is rebound with no other layout and no other budget.
    pub fn is_only_afresh(&self) -> bool {
        let mut rebinds = self.set.iter().filter(|own| own.starts_with("rebind."));
        rebinds
            .next()
            .is_some_and(|own| own.starts_with("rebind.stage="))
            && rebinds.next().is_none()
    }

    pub fn title(&self) -> String {
        Self::title_of(&self.set)
    }

    /// The settings that tell a point from others. Those that fix the work go without saying, as
    /// does the usual stage of a rebinding.
    pub fn title_of(set: &[String]) -> String {
        let rebinds = set.iter().filter(|own| own.starts_with("rebind.")).count();
        let usual = (rebinds > 1).then_some("rebind.stage=fs");
        let unsaid = ["invent.", "instruction_limit=", "dispatch="]
            .into_iter()
            .chain(usual);
        let is_said = |own: &&String| !unsaid.clone().any(|start| own.starts_with(start));
        let own = Vec::from_iter(set.iter().filter(is_said).cloned());
        match own.is_empty() {
            true => Self::UNCHANGED.to_owned(),
            false => own.join(" "),
        }
    }
}
