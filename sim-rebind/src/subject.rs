//! The shader that is to be rebound.

use eusim_core::layout::Layout;
use eusim_core::size::{Bytes, Grfs, Units32};
use eusim_core::state::PayloadState;
use eusim_isa::analysis::Entry;

/// How a shader would be dispatched as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    /// The layout that the code was compiled for.
    pub assumed: Layout,
    /// The payload state that the user's choices change. Its layout may differ from `assumed`.
    pub payload: PayloadState,
    pub entry: Entry,
    pub grfs: Grfs,
    /// The scratch space of each thread.
    pub scratch: Bytes,
    pub urb_read_offset: Units32,
    /// Whether the hardware hangs if no constant is pushed, as some does in tiled rendering
    /// (TBIMR).
    pub needs_a_constant: bool,
}
