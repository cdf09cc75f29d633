//! Rules that a dispatch state can break before any thread runs.

use eusim_core::dispatch::ComputeDispatch;
use eusim_core::draw::{Draw, Shader};
use eusim_core::finding::Finding;
use eusim_core::platform::Generation;
use eusim_core::state::PayloadState;

pub(crate) fn of_dispatch(generation: Generation, state: &ComputeDispatch) -> Vec<Finding> {
    let sizes = state.walk_order.axes().map(|axis| state.local_size[axis]);
    // The walker cuts a counter into bit fields, so only the slowest dimension can have any size.
    let slowest = sizes.iter().rposition(|&size| size > 1).unwrap_or(0);
    let is_uncountable = generation.caps().has_hardware_local_ids
        && state.payload.emit_local_id.contains(&true)
        && sizes[..slowest].iter().any(|size| !size.is_power_of_two());
    let [x, y, z] = state.local_size;
    let message = format!(
        "the walker cannot make local IDs for a group of {x} by {y} by {z} in the order {:?}: its faster dimensions must be powers of two",
        state.walk_order
    );
    let finding = Finding::new(
        "forbidden-state",
        message,
        "choose another walk order, or have the driver write the local IDs",
    );
    Vec::from_iter(is_uncountable.then_some(finding))
}

pub(crate) fn of_draw(generation: Generation, draw: &Draw, shader: &Shader) -> Vec<Finding> {
    let pushes_nothing =
        matches!(shader.payload, PayloadState::Fs(payload) if payload.push_constants.0 == 0);
    let message =
        "on Xe-HPG, a fragment shader with no push constants hangs the GPU when rendering is tiled";
    let finding = Finding::new(
        "forbidden-state",
        message,
        "push one register that the shader ignores, or turn TBIMR off",
    );
    Vec::from_iter(
        (generation.caps().tbimr_needs_push_constants && draw.pixel.tiled && pushes_nothing)
            .then_some(finding),
    )
}
