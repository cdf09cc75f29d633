//! Where the hardware puts each part of a thread's payload: a pure function of the generation and
//! the dispatch state.

mod builder;
mod compute;
mod error;
mod field;
mod fragment;
mod order;
mod parts;
mod vertex;
mod words;

use self::builder::Builder;
pub use self::error::LayoutError;
pub(crate) use self::error::in_range;
pub use self::field::{Component, Dimension, Field, FieldKind, UnknownField};
pub use self::parts::{Part, PartKind};
pub use self::words::{Choices, WordError};
use crate::platform::Generation;
use crate::size::{Bytes, Grfs};
use crate::state::{PayloadState, SimdWidth, Stage};

/// The registers of a thread as it starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub generation: Generation,
    pub stage: Stage,
    pub simd: SimdWidth,
    /// In register order, and disjoint. The bytes between them are not delivered.
    pub fields: Vec<Field>,
    /// The first register after the fixed payload, where push constants begin.
    pub grf_start: Grfs,
    /// The first register after the whole payload.
    pub first_free: Grfs,
    /// Those of [`Self::parts`] that other states of the stage lack.
    optional_parts: Vec<PartKind>,
}

impl Layout {
    pub fn new(generation: Generation, state: &PayloadState) -> Result<Self, LayoutError> {
        let builder = Builder::new(generation, state.stage(), state.simd())?;
        match state {
            PayloadState::Vs(payload) => vertex::vertex(builder, payload),
            PayloadState::Tcs(payload) => vertex::tess_control(builder, payload),
            PayloadState::Tes(payload) => vertex::tess_eval(builder, payload),
            PayloadState::Gs(payload) => vertex::geometry(builder, payload),
            PayloadState::Fs(payload) => fragment::fragment(builder, payload),
            PayloadState::Cs(payload) => compute::compute(builder, payload),
            PayloadState::Task(payload) | PayloadState::Mesh(payload) => {
                compute::task_mesh(builder, payload)
            }
            PayloadState::Bs(_) => compute::bindless(builder),
        }
    }

    /// What the dispatcher delivers to each thread.
    pub fn size(&self) -> Bytes {
        Bytes(self.fields.iter().map(|field| field.size().0).sum())
    }

    /// The field that delivers the byte at `offset` in the register file.
    pub fn field_at(&self, offset: Bytes) -> Option<&Field> {
        self.fields
            .iter()
            .find(|field| field.bytes.contains(&offset))
    }
}
