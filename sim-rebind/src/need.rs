//! What a shader reads of its payload, register by register.

use std::ops::Range;

use eusim_core::layout::{Field, Layout};
use eusim_core::size::Bytes;

/// What a shader reads of one field within one register.
#[derive(Clone)]
pub struct Need {
    /// The field, where the shader assumes it to be.
    pub field: Field,
    pub register: usize,
    /// The bytes read, counted from the field's start.
    bytes: Range<u32>,
}

pub fn needs(assumed: &Layout, is_read: impl Fn(Bytes) -> bool) -> Vec<Need> {
    let size = assumed.generation.grf_size().0;
    let mut all = Vec::new();
    for field in &assumed.fields {
        let start = field.bytes.start.0;
        let read: Vec<_> = (start..field.bytes.end.0)
            .filter(|&byte| is_read(Bytes(byte)))
            .collect();
        all.extend(read.chunk_by(|a, b| a / size == b / size).map(|run| Need {
            field: field.clone(),
            register: (run[0] / size) as usize,
            bytes: run[0] - start..run[run.len() - 1] + 1 - start,
        }));
    }
    all
}

impl Need {
    /// Whether a hardware's layout delivers the needed bytes.
    pub fn is_met_by(&self, layout: &Layout) -> bool {
        let identity = |field: &Field| (field.kind, field.half, field.polygon);
        let mut fields = layout.fields.iter();
        fields.any(|own| identity(own) == identity(&self.field) && own.size().0 >= self.bytes.end)
    }
}
