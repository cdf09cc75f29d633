//! The payload registers whose lane shape is known, and the reads that contradict it.

use eusim_core::layout::{Field, LaneShape, Layout};

use crate::plan::Plan;
use crate::shape::{Shape, registers};

/// The registers of a thread that have a field of a known shape, and have not been written.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shaped {
    shared: u128,
    barycentric: u128,
}

fn fields_of(layout: &Layout, shape: LaneShape) -> impl Iterator<Item = &Field> {
    (layout.fields.iter()).filter(move |field| field.kind.spec().shape == shape)
}

impl Shaped {
    pub fn new(layout: &Layout) -> Self {
        let all = |shape| {
            fields_of(layout, shape).fold(0, |all, field| {
                all | registers(layout.generation, field.span())
            })
        };
        Self {
            shared: all(LaneShape::Uniform),
            barycentric: all(LaneShape::Interleaved),
        }
    }

    /// Advances over an instruction. Returns the first byte of each source read in the wrong shape.
    #[inline]
    pub fn step(&mut self, layout: &Layout, plan: &Plan) -> [Option<u16>; 3] {
        let misread = match (self.shared | self.barycentric) & plan.shaped_registers {
            0 => [None; 3],
            _ => self.misread(layout, plan),
        };
        self.shared &= !plan.written_registers;
        self.barycentric &= !plan.written_registers;
        misread
    }

    fn misread(&self, layout: &Layout, plan: &Plan) -> [Option<u16>; 3] {
        let is_among =
            |set: u128, byte: usize| set & registers(layout.generation, byte..byte + 1) != 0;
        plan.shapes.map(|shape| match shape? {
            Shape::Stepping(bytes) if is_among(self.shared, bytes[0]) => {
                let mut shared = fields_of(layout, LaneShape::Uniform);
                let is_within =
                    shared.any(|field| bytes.iter().all(|byte| field.span().contains(byte)));
                is_within.then_some(bytes[0] as u16)
            }
            Shape::Broadcast(byte) if is_among(self.barycentric, byte) => Some(byte as u16),
            _ => None,
        })
    }
}
