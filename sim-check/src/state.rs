//! What is wrong before any thread runs.

use eusim_core::dispatch::ComputeDispatch;
use eusim_core::draw::{Draw, Shader};
use eusim_core::finding::Finding;
use eusim_core::platform::Generation;
use eusim_core::state::PayloadState;
use eusim_isa::{InstIndex, Program};

use crate::Contract;
use crate::report::at;

pub(crate) fn check(program: &Program, contract: &Contract) -> Vec<Finding> {
    contract
        .broken
        .iter()
        .cloned()
        .chain(width(program, contract))
        .collect()
}

/// The highest channel that a masked instruction has shows the width that code was compiled for.
fn width(program: &Program, contract: &Contract) -> Option<Finding> {
    // oneDNN's kernels turn on more channels than they are dispatched with.
    if program
        .instructions
        .iter()
        .any(|(_, instruction)| instruction.writes_dispatch_mask())
    {
        return None;
    }
    let masked = (0..)
        .map(InstIndex)
        .zip(&program.instructions)
        .filter(|(_, (_, instruction))| !instruction.no_mask && instruction.jump.is_none());
    let ends = masked.map(|(index, (_, instruction))| {
        (
            u32::from(instruction.channel_offset) + u32::from(instruction.exec_size),
            std::cmp::Reverse(index),
        )
    });
    let (channels, std::cmp::Reverse(index)) = ends.max()?;
    let (compiled, lanes) = (
        contract.assumed_simd.map_or(channels, |simd| simd.lanes()),
        contract.layout.simd.lanes(),
    );
    (compiled >= 8 && compiled != lanes).then(|| {
        let message = format!("the code is SIMD{compiled}, but its threads are dispatched at SIMD{lanes}");
        let help = "dispatch it at its own width; a fragment shader's kernel pointer and start register go in the slot that the enabled widths give it";
        at(program, index, Finding::new("width-mismatch", message, help))
    })
}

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
