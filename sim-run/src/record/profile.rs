//! What all the dispatches of each of a run's kernels come to.

use std::sync::Arc;

use eusim_check::Checker;
use eusim_core::layout::Layout;
use eusim_dispatch::Timeline;

use super::{Counters, Kernel};

/// A kernel's place among a record's profiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KernelId(pub(super) usize);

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
