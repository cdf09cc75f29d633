//! The shader that is to be rebound.

use eusim_core::layout::Layout;
use eusim_core::size::{Bytes, Grfs, Units32};
use eusim_core::state::PayloadState;
use eusim_isa::analysis::Entry;

/// How a shader would be dispatched as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    /// What its code was compiled for.
    pub assumed: Layout,
    /// What the choices change. It need not lead to `assumed`.
    pub payload: PayloadState,
    pub entry: Entry,
    pub grfs: Grfs,
    /// Of each thread.
    pub scratch: Bytes,
    pub urb_read_offset: Units32,
    /// The hardware hangs if nothing is pushed.
    pub needs_a_constant: bool,
}
