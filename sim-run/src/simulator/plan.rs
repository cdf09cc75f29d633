//! How a run is to go, and what is to be kept of it.

use std::sync::Arc;

use eusim_check::trace::Choice;
use eusim_core::state::PayloadState;
use eusim_device::LoadedKernel;
use eusim_dispatch::{Monitor, Recorder};
use eusim_eu::Observer;
use eusim_rebind::Choices;

use super::caches::Warmth;
use super::inspect::Inspector;
use crate::ranges::Scope;
use crate::record::Kernel;

/// Makes an observer of the caller's own for a kernel's threads.
pub type MakeObserver = Arc<dyn Fn(&Kernel) -> Box<dyn Observer> + Send + Sync>;

/// Sees each kernel that a driver starts, with its state, and may give other code to run in its place.
pub type Patch =
    Arc<dyn Fn(&Arc<LoadedKernel>, &PayloadState) -> Option<Arc<LoadedKernel>> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Plan {
    pub options: Options,
    /// The thread to trace: in a scenario, in the chosen dispatch, or else in the first. One that
    /// is chosen by a pixel may be in any dispatch.
    pub shown: Option<Choice>,
    pub observer: Option<MakeObserver>,
    pub patch: Option<Patch>,
    pub recorder: Option<Recorder>,
    pub monitor: Option<Arc<dyn Monitor>>,
    pub inspector: Option<Inspector>,
    /// Replaces the default limit on instructions in which no thread ends. An input's own wins.
    pub instruction_limit: Option<u64>,
    /// What a dispatch finds in the caches. An input's key `warm` sets it.
    pub warmth: Warmth,
    /// Lays each draw's primitives on a grid of this many cells a side.
    pub grid: Option<u32>,
    /// The record gets each render target of a driver's draws.
    pub keeps_pictures: bool,
    /// If the input has `[rebind]`, the record gets a second one, of the code as it was compiled.
    pub runs_as_compiled: bool,
    /// If the input has `rebind.layout`, the code as compiled runs at least untimed, so that the record
    /// has its `results`. `runs_as_compiled` gives those for any rebinding.
    pub compares_results: bool,
    /// The record says whether its comparisons hold over the ranges of these of the machine's
    /// estimates. That takes further runs, which a live program cannot give.
    pub ranges: Scope,
    /// A kernel that was compiled from OpenCL C gets its source lines, which takes the compiler again.
    pub compiles_for_lines: bool,
    /// The record gets each buffer that the GPU wrote in a replay.
    pub keeps_buffers: bool,
    /// The record gets checksums of what a driver's dispatches wrote.
    pub keeps_checksums: bool,
    /// A scenario's kernels, or the chosen dispatch's, are entered in the record and not run.
    pub only_prepares: bool,
}

impl Plan {
    /// Drops the wishes for a run as compiled that an input with these choices has no use for.
    pub(crate) fn fit_to_rebinding(&mut self, choices: Option<&Choices>) {
        self.runs_as_compiled &= choices.is_some();
        self.compares_results &= choices.is_some_and(|own| own.layout.is_some());
    }
}

impl From<Options> for Plan {
    fn from(options: Options) -> Self {
        Self {
            options,
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Mode {
    #[default]
    Timed,
    /// Results and instruction counts, without cycles.
    Functional,
    /// Timed, and with findings.
    Checked,
    /// Timed, but a large compute dispatch runs only in part, and its figures are estimates.
    Sampled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub mode: Mode,
    /// The host threads to simulate on. No result depends on their number.
    pub host_threads: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            mode: Mode::default(),
            host_threads: 1,
        }
    }
}
