//! Lays fields out one after another, and holds the rules that all stages share.

use super::error::in_range;
use super::{Field, FieldKind, Layout, LayoutError, PartKind};
use crate::platform::Generation;
use crate::size::{Bytes, Grfs, Units32};
use crate::state::{SimdWidth, Stage};

/// Four dwords of a URB entry.
pub(super) const SLOT: Bytes = Bytes(16);

pub(super) struct Builder {
    pub generation: Generation,
    stage: Stage,
    simd: SimdWidth,
    fields: Vec<Field>,
    next: Bytes,
    grf_start: Grfs,
    /// Given to the fields that follow.
    pub half: Option<u32>,
    /// Given to the fields that follow.
    pub polygon: Option<u32>,
    pub optional_parts: Vec<PartKind>,
}

fn widths(generation: Generation, stage: Stage) -> &'static [SimdWidth] {
    use SimdWidth::{Simd8, Simd16, Simd32};
    match (stage, generation >= Generation::Xe2) {
        (Stage::Vs | Stage::Tcs | Stage::Tes | Stage::Gs, false) => &[Simd8],
        (Stage::Vs | Stage::Tcs | Stage::Tes | Stage::Gs | Stage::Bs, true) => &[Simd16],
        (Stage::Bs, false) => &[Simd8, Simd16],
        (Stage::Fs | Stage::Cs | Stage::Task | Stage::Mesh, false) => &[Simd8, Simd16, Simd32],
        (Stage::Fs | Stage::Cs | Stage::Task | Stage::Mesh, true) => &[Simd16, Simd32],
    }
}

impl Builder {
    pub fn new(generation: Generation, stage: Stage, simd: SimdWidth) -> Result<Self, LayoutError> {
        let builder = Self {
            generation,
            stage,
            simd,
            fields: Vec::new(),
            next: Bytes(0),
            grf_start: Grfs(0),
            half: None,
            polygon: None,
            optional_parts: Vec::new(),
        };
        match stage {
            Stage::Task | Stage::Mesh => {
                builder.require("task or mesh shaders", Generation::XeHpg)?
            }
            Stage::Bs => builder.require("bindless (ray-tracing) shaders", Generation::XeHpg)?,
            _ => {}
        }
        let allowed = widths(generation, stage);
        if !allowed.contains(&simd) {
            return Err(LayoutError::Width {
                generation,
                stage,
                simd,
                allowed,
            });
        }
        Ok(builder)
    }

    pub fn require(&self, what: &'static str, first: Generation) -> Result<(), LayoutError> {
        let generation = self.generation;
        if generation < first {
            return Err(LayoutError::TooOld {
                what,
                generation,
                first,
            });
        }
        Ok(())
    }

    /// Adds a field directly after the last one.
    pub fn pack(&mut self, kind: FieldKind, size: Bytes) {
        let bytes = self.next..Bytes(self.next.0 + size.0);
        self.next = bytes.end;
        if !bytes.is_empty() {
            let (half, polygon) = (self.half, self.polygon);
            self.fields.push(Field {
                kind,
                bytes,
                half,
                polygon,
            });
        }
    }

    /// Leaves the rest of the current register empty.
    pub fn end_register(&mut self) {
        self.next = self.next.grfs(self.generation).bytes(self.generation);
    }

    /// Adds a field that shares its last register with no other.
    pub fn place(&mut self, kind: FieldKind, size: Bytes) {
        self.pack(kind, size);
        self.end_register();
    }

    pub fn registers(&mut self, kind: FieldKind, count: Grfs) {
        self.place(kind, count.bytes(self.generation));
    }

    pub fn word_per_lane(&mut self, kind: FieldKind) {
        self.place(kind, Bytes(2 * self.simd.lanes()));
    }

    pub fn dword_per_lane(&mut self, kind: FieldKind) {
        self.place(kind, Bytes(4 * self.simd.lanes()));
    }

    /// Leaves the registers before `register` empty.
    pub fn skip_to(&mut self, register: Grfs) {
        self.next = register.bytes(self.generation);
    }

    pub fn end_fixed_payload(&mut self) {
        self.grf_start = self.next.grfs(self.generation);
    }

    /// Ends the fixed payload of a graphics stage, which its push constants follow.
    pub fn push_constants(&mut self, length: Units32) -> Result<(), LayoutError> {
        in_range(
            "the length of the push constants in 32-byte units",
            length.0,
            0,
            64,
        )?;
        self.end_fixed_payload();
        self.place(FieldKind::PushConstants, length.bytes());
        Ok(())
    }

    pub fn finish(self) -> Result<Layout, LayoutError> {
        let Self {
            generation,
            stage,
            simd,
            fields,
            grf_start,
            optional_parts,
            ..
        } = self;
        let needed = self.next.grfs(generation);
        // Before Xe3 only compute threads can have more than 128, and then little is pushed.
        let available = Grfs(if generation >= Generation::Xe3 {
            256
        } else {
            128
        });
        if needed > available {
            return Err(LayoutError::TooLarge {
                generation,
                stage,
                needed,
                available,
            });
        }
        Ok(Layout {
            generation,
            stage,
            simd,
            fields,
            grf_start,
            first_free: needed,
            optional_parts,
        })
    }
}
