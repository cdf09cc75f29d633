//! A rebound shader, with the state that it must be dispatched with.

use std::sync::Arc;

use eusim_core::layout::Layout;
use eusim_core::size::Bytes;
use eusim_core::state::PayloadState;
use eusim_isa::Program;

use crate::subject::PulledFrom;
use crate::summary::Summary;

pub struct Rebound {
    /// The rebound code, whose entry is its first instruction.
    pub program: Arc<Program>,
    pub summary: Summary,
    /// Each instruction's offset in the old code. One that rebinding has added has none.
    pub origins: Arc<[Option<Bytes>]>,
    pub(crate) payload: PayloadState,
    /// The layout to deliver, if `payload` does not give it.
    pub(crate) proposed: Option<Arc<Layout>>,
    /// The scratch space of each thread.
    pub(crate) scratch: Bytes,
    /// The unit of the scratch pointer, which the new code takes over from the old.
    pub(crate) scratch_unit: Bytes,
    pub(crate) constants: PulledFrom,
}
