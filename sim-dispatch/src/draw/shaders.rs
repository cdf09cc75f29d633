//! Finds a stage's shaders in a draw.

use eusim_core::draw::Draw;
use eusim_core::state::{FragmentPayload, PayloadState, Stage};

/// The index of a stage's first shader.
pub(super) fn shader_of(draw: &Draw, stage: Stage) -> Option<usize> {
    let mut shaders = draw.shaders.iter();
    shaders.position(|shader| shader.payload.stage() == stage)
}

/// The fragment payload of each enabled width.
pub(super) fn fragment_payloads(draw: &Draw) -> impl Iterator<Item = &FragmentPayload> {
    (draw.shaders.iter()).filter_map(|shader| match &shader.payload {
        PayloadState::Fs(payload) => Some(payload),
        _ => None,
    })
}
