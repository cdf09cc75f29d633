//! Where the hardware puts each part of a thread's payload: a pure function of the generation and
//! the dispatch state.
//!
//! The first free register is not always Mesa's `first_non_payload_grf`, which is only a bound for
//! its allocator. They differ for `tes` attributes and, from Xe2 on, for other stages' attributes.

mod builder;
mod compute;
mod error;
mod field;
mod form;
mod fragment;
mod headers;
mod map;
mod vertex;
mod words;

use self::builder::Builder;
pub use self::error::LayoutError;
pub(crate) use self::error::in_range;
pub use self::field::Field;
pub use self::form::{Form, Narrowed};
pub use self::map::Layout;
pub use self::words::{Choices, WordError};
use crate::fields::table::order::{BINDLESS, TASK_MESH};
pub use crate::fields::{
    Component, Dimension, Element, FieldKind, LaneShape, Part, PartKind, PolygonOf, Presence,
    RegisterFile, Spec, UnknownField, WaveField, barycentric_dwords, plane_dwords,
    plane_pair_dwords,
};
use crate::platform::Generation;
use crate::state::PayloadState;

impl Layout {
    pub fn new(generation: Generation, state: &PayloadState) -> Result<Self, LayoutError> {
        let mut builder = Builder::new(generation, state)?;
        match state {
            PayloadState::Vs(payload) => vertex::vertex(&mut builder, payload)?,
            PayloadState::Tcs(payload) => vertex::tess_control(&mut builder, payload)?,
            PayloadState::Tes(payload) => vertex::tess_eval(&mut builder, payload)?,
            PayloadState::Gs(payload) => vertex::geometry(&mut builder, payload)?,
            PayloadState::Fs(payload) => fragment::fragment(&mut builder, payload)?,
            PayloadState::Cs(payload) => compute::compute(&mut builder, payload)?,
            PayloadState::Task(_) | PayloadState::Mesh(_) => builder.fixed_payload(TASK_MESH),
            PayloadState::Bs(_) => builder.fixed_payload(BINDLESS),
        }
        builder.finish()
    }
}
