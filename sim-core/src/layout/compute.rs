//! The compute stage, whose pushed data comes in either of two orders.

use super::builder::Builder;
use super::error::{LayoutError, in_range};
use crate::fields::FieldKind::{CrossThreadData, PerThreadData};
use crate::fields::table::order;
use crate::state::{ComputePayload, PushSource};

pub(super) fn compute(b: &mut Builder, payload: &ComputePayload) -> Result<(), LayoutError> {
    b.fixed_payload(order::COMPUTE);
    let cross_thread = payload.cross_thread_read_length;
    let per_thread = payload.per_thread_read_length;
    in_range("the cross-thread read length", cross_thread.0, 0, 0xff)?;
    in_range("the per-thread read length", per_thread.0, 0, 0xffff)?;
    if !b.generation.caps().has_compute_push && cross_thread.0 + per_thread.0 > 0 {
        return Err(LayoutError::Removed {
            what: "pushed data for compute threads",
            generation: b.generation,
            instead: "the kernel loads it from the offset in r0.0, or gets it as inline data",
        });
    }
    let pushed = match payload.push_source {
        PushSource::Curbe => [CrossThreadData, PerThreadData],
        PushSource::Indirect => [PerThreadData, CrossThreadData],
    };
    pushed.into_iter().for_each(|kind| b.place(kind));
    Ok(())
}
