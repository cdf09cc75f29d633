//! A layout, as plain data.

use std::ops::Range;

use super::field::Field;
use crate::fields::PartKind;
use crate::platform::Generation;
use crate::size::{Bytes, Grfs};
use crate::stage::{SimdWidth, Stage};

/// The registers of a thread as it starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub generation: Generation,
    pub stage: Stage,
    pub simd: SimdWidth,
    /// The fields in register order. The bytes between them are not delivered.
    pub fields: Vec<Field>,
    /// The first register after the fixed payload, where push constants begin.
    pub grf_start: Grfs,
    /// The first register after the whole payload.
    pub first_free: Grfs,
}

impl Layout {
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

    /// Each field that has a part of this kind, with the part's bytes in the register file.
    pub fn find_parts(&self, kind: PartKind) -> impl Iterator<Item = (&Field, Range<Bytes>)> {
        self.fields.iter().filter_map(move |field| {
            let part = field.parts.iter().find(|part| part.kind == kind)?;
            Some((field, field.bytes_of(part)))
        })
    }

    /// The parts that keep their place although they get no value, with their bytes.
    pub fn withheld_parts(&self) -> impl Iterator<Item = (PartKind, Range<Bytes>)> {
        self.fields.iter().flat_map(|field| {
            let withheld = field.parts.iter().filter(|part| part.is_withheld);
            withheld.map(|part| (part.kind, field.bytes_of(part)))
        })
    }
}
