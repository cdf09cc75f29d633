//! The kernels of a run, and what all the dispatches of each come to.

use std::sync::Arc;

use eusim_check::Checker;
use eusim_core::layout::Layout;
use eusim_core::size::Grfs;
use eusim_device::Identity;
use eusim_dispatch::Timeline;
use eusim_isa::Program;
use eusim_isa::analysis::{Analysis, Entry};
use eusim_isa::container::ze_info::KernelInfo;
use eusim_rebind::{Refusal, Summary};

use super::counters::Counters;
use super::source::SourceMap;

/// A kernel's place among a record's profiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KernelId(pub(super) usize);

/// Machine code with one way of starting it.
#[derive(Debug, PartialEq)]
pub struct Kernel {
    /// The key by which results and findings know the kernel: its name in a scenario or in Intel's
    /// runtime, or else its [`id`](Self::id). People are shown its [`label`](Self::label).
    pub name: String,
    /// The stage and the checksum of a driver's code, as in `fs-8df2367b`.
    pub id: Option<String>,
    pub identity: Identity,
    pub layout: Layout,
    pub entry: Entry,
    /// The registers that each thread has.
    pub grfs: Grfs,
    /// The rebinding, if one was asked for. A kernel that is refused runs as it was compiled.
    pub rebinding: Option<Result<Summary, Refusal>>,
    /// A zebin's account of the registers, unless the code is rebound.
    pub info: Option<KernelInfo>,
    pub program: Arc<Program>,
    pub source: Option<SourceMap>,
}

impl Kernel {
    pub fn analysis(&self) -> Analysis {
        Analysis::new(&self.program, &self.entry)
    }

    /// The most polygons in one thread.
    pub fn polygons(&self) -> u32 {
        let polygons = self.layout.fields.iter().filter_map(|field| field.polygon);
        polygons.fold(0, u32::max) + 1
    }

    pub fn rebound(&self) -> Option<Summary> {
        self.rebinding.clone()?.ok()
    }
}

/// A kernel, and the sum of its dispatches: of the chosen one alone, if one is chosen.
pub struct Profile {
    pub kernel: Arc<Kernel>,
    /// The number of the first summed dispatch. Absent if the kernel is in none.
    pub first: Option<u64>,
    /// The summed dispatches that came to their end.
    pub dispatches: u64,
    pub sum: Option<Counters>,
    /// The dispatch that took the most cycles, and its timeline, if the run was recorded.
    pub longest: Option<(u64, Timeline)>,
    /// In a checked run, the layout that the code assumes, if that is known and is not its own.
    pub assumed: Option<Layout>,
    pub(crate) checker: Option<Checker>,
    /// Whether results were not as expected, so that a check also reports what is legal but suspect.
    pub(crate) is_suspect: bool,
}
