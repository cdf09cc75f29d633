//! Puts the user's state in the place of what a driver programmed.

use eusim_core::dispatch::{ComputeDispatch, Scratch};
use eusim_isa::Program;

use crate::scenario::schema::State;

pub(super) fn apply(
    state: &State,
    dispatch: &mut ComputeDispatch,
    program: &Program,
) -> Result<(), String> {
    if state.local_ids.is_some() {
        return Err("`state.local_ids` is the driver's choice, which has been made; set `state.emit_local_id` and `state.kernel_start`".into());
    }
    match (state.scratch, &mut dispatch.scratch) {
        (None, _) => {}
        (Some(size), Scratch::Slots { per_thread, .. }) => *per_thread = size,
        (Some(_), _) => return Err("`state.scratch` cannot be set: on this platform it is part of a surface that the driver made".into()),
    }
    state.apply(dispatch, program)
}
