//! The checker's record of one running thread.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use eusim_core::finding::{Finding, Witness};
use eusim_isa::InstIndex;

use crate::header::HeaderWriters;
use crate::plan::Plan;
use crate::report::Report;
use crate::scratch_shadow::ScratchShadow;
use crate::shadow::Shadow;
use crate::slm_shadow::Slm;
use crate::trail::TrailId;

pub(crate) struct Thread {
    pub witness: Witness,
    /// The thread's first registers as they were dispatched: r0, and any URB handles or subspans.
    pub payload: Box<[u8]>,
    /// Where the thread's registers end, in the numbering of `storage`.
    pub end: usize,
    /// The pushed bytes that have been neither read nor overwritten.
    pub unread: Vec<std::ops::Range<usize>>,
    pub header_writers: HeaderWriters,
    /// The channels of a fragment thread that have no pixel to write.
    pub helpers: u32,
    pub shadow: Shadow,
    /// The definedness of the thread's first and second scratch slots.
    pub scratch: [ScratchShadow; 2],
    /// The group's SLM. `None` in a draw, whose groups have no ID that tells them apart.
    pub slm: Option<Slm>,
    /// The first overrun of each load that may have been widened.
    pub overruns: BTreeMap<InstIndex, Arc<Finding>>,
    /// The cause that each load from unwritten SLM gives its result.
    pub unwritten_loads: BTreeMap<InstIndex, Arc<Finding>>,
    /// The URB records that the thread has left undefined, each with the history of the value.
    pub spoilt_outputs: HashSet<(u32, TrailId)>,
    pub report: Report,
}

impl Thread {
    /// Whether the instruction reaches SLM that may hold undefined bytes.
    #[inline]
    pub fn meets_undefined_slm(&self, plan: &Plan) -> bool {
        plan.reaches_slm && self.slm.as_ref().is_some_and(Slm::may_be_undefined)
    }

    pub fn dispatched_dword(&self, byte: usize) -> Option<u32> {
        Some(u32::from_le_bytes(
            *self.payload.get(byte..)?.first_chunk()?,
        ))
    }
}
