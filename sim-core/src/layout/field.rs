//! A field in its place.

use std::ops::Range;
use std::sync::Arc;

use super::form::Form;
use crate::fields::{FieldKind, Part};
use crate::size::Bytes;

/// A run of delivered bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub kind: FieldKind,
    /// The field's bytes, counted from the start of the register file.
    pub bytes: Range<Bytes>,
    /// Which sixteen lanes of a fragment thread the field serves, if it comes once for each sixteen.
    pub half: Option<u32>,
    /// Which of a fragment thread's polygons the field serves, if it comes once for each.
    pub polygon: Option<u32>,
    /// The values that are packed in the field, in order. In a hardware's field they cover every
    /// dword, if there are any.
    pub parts: Vec<Part>,
    /// How a proposed layout changes the field. No GPU's field has a form.
    pub form: Option<Arc<Form>>,
}

impl Field {
    pub const fn size(&self) -> Bytes {
        Bytes(self.bytes.end.0 - self.bytes.start.0)
    }

    /// The same field, from byte `start` of the register file on.
    pub fn moved_to(self, start: Bytes) -> Self {
        let bytes = start..Bytes(start.0 + self.size().0);
        Self { bytes, ..self }
    }

    /// The field's bytes as indices into a register file.
    pub const fn span(&self) -> Range<usize> {
        self.bytes.start.get()..self.bytes.end.get()
    }

    /// Where one of the field's parts is in the register file.
    pub const fn bytes_of(&self, part: &Part) -> Range<Bytes> {
        let start = self.bytes.start.0;
        Bytes(start + 4 * part.dwords.start)..Bytes(start + 4 * part.dwords.end)
    }

    /// The parts that a register map shows. The upper half's header repeats the lower one's.
    pub fn listed_parts(&self) -> impl Iterator<Item = &Part> {
        let is_repeat = self.kind == FieldKind::Header && self.half > Some(0);
        (self.parts.iter())
            .filter(move |part| part.kind.is_listed() && !part.is_withheld && !is_repeat)
    }
}
