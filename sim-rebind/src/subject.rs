//! The shader that is to be rebound.

use eusim_core::dispatch::GpuAddress;
use eusim_core::layout::Layout;
use eusim_core::size::{Bytes, Grfs, Units32};
use eusim_core::state::PayloadState;
use eusim_isa::analysis::Entry;

use crate::LocalIds;

/// The place of a stage's pulled constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PulledFrom {
    /// An address, for a load through the L1.
    Flat(GpuAddress),
    /// An offset from the general state base, for the constant cache, which takes no address.
    GeneralState(u32),
}

/// Which values of a fragment thread are taken at its pixels' centres.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Centres {
    /// Whether centroids and samples are there too.
    pub all: bool,
    pub depth_and_w: bool,
}

/// The compiler that made a shader's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    Mesa,
    Igc,
}

/// How a shader would be dispatched as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    /// The layout that the code was compiled for.
    pub assumed: Layout,
    /// The payload state that the user's choices change. Its layout may differ from `assumed`.
    pub payload: PayloadState,
    pub compiler: Compiler,
    pub entry: Entry,
    pub grfs: Grfs,
    /// The scratch space of each thread.
    pub scratch: Bytes,
    pub urb_read_offset: Units32,
    /// Where constants that the shader comes to pull would lie.
    pub constants: PulledFrom,
    /// Whether the hardware hangs if no constant is pushed, as some does in tiled rendering
    /// (TBIMR).
    pub needs_a_constant: bool,
    pub centres: Centres,
    /// A compute dispatch's local IDs. Only a proposed layout needs to know them.
    pub local_ids: Vec<LocalIds>,
}
