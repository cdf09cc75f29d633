//! The CPsize control buffer, which gives each tile of the screen a size of coarse pixel.

use eusim_core::bits::bits;
use eusim_core::draw::{CoarseShading, DepthSurface};
use eusim_core::platform::Generation;

use super::depth::attach;
use super::{Attachment, Quad};
use crate::{Format, Memory, UnitError};

pub struct CoarseSizeBuffer(Attachment);

impl CoarseSizeBuffer {
    /// The buffer is laid out like a stencil buffer.
    pub fn new(generation: Generation, surface: DepthSurface) -> Result<Self, UnitError> {
        attach(generation, surface, Format::R8_UINT, 1).map(Self)
    }

    /// The coarse pixel's width and height in the tile that holds `pixel`: 1x1 outside the buffer.
    pub fn size(
        &self,
        memory: &Memory,
        pixel: [u32; 2],
        layer: u32,
    ) -> Result<[f32; 2], UnitError> {
        let quad = Quad {
            origin: pixel.map(|part| part / CoarseShading::TILE),
            layer,
            sample: 0,
            mask: 1,
        };
        let logarithms = self.0.read(memory, quad)?[0][0];
        Ok([bits(3, 2), bits(1, 0)].map(|axis| (1 << axis.of(logarithms)) as f32))
    }
}
