//! Why a key of `[state]` cannot be applied.

use eusim_core::layout::{FieldKind, WordError};
use eusim_core::state::Stage;

#[derive(Debug, thiserror::Error)]
pub enum StateError {
    #[error("`{key}` is {lanes}, and must be 8, 16 or 32")]
    Simd { key: &'static str, lanes: u32 },
    #[error("`state.walk_order` is `{0}`, and must be one of {1}")]
    WalkOrder(String, String),
    #[error(
        "`state.local_ids` is the driver's choice, which has been made; set `state.emit_local_id` and `state.kernel_start`"
    )]
    LocalIds,
    #[error(
        "`state.scratch` cannot be set: on this platform it is part of a surface that the driver made"
    )]
    ScratchSurface,
    #[error("`coarse_size` is {0:?}, and its width and height must each be 1, 2 or 4")]
    CoarseSize([u8; 2]),
    #[error("a vertex's and a primitive's sizes are multiples of 32, below 1024")]
    MeshPitch,
    #[error("`state.{0}.corrupt`: the payload has no field `{1}`")]
    NotDelivered(Stage, FieldKind),
    #[error(transparent)]
    Words(#[from] WordError),
    #[error("[state.{0}]: {1}")]
    InStage(Stage, Box<Self>),
}
