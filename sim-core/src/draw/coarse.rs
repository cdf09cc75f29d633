//! The state that decides the size of a coarse pixel, which one lane of a fragment thread shades.

use super::DepthSurface;

/// The coarse pixel state, which affects only a fragment shader dispatched per coarse pixel.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CoarseShading {
    /// The rate of each viewport. A viewport that has none gets the last, or else the default.
    pub rates: Vec<ShadingRate>,
    /// The CPsize control buffer, which has a byte for each tile. Its width and height count tiles.
    pub size_buffer: Option<DepthSurface>,
}

impl CoarseShading {
    /// The side, in pixels, of a tile that has one coarse pixel size.
    pub const TILE: u32 = 8;

    pub fn rate(&self, viewport: u32) -> ShadingRate {
        let rate = self.rates.get(viewport as usize).or(self.rates.last());
        rate.copied().unwrap_or_default()
    }
}

/// `CPS_STATE`. The default shades each pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShadingRate {
    /// The width and height of a coarse pixel, in pixels.
    pub size: [f32; 2],
    /// Two combiners: the first merges `size` with the primitive's size, and the second merges that
    /// result with the tile's.
    pub combiners: [Combiner; 2],
}

impl Default for ShadingRate {
    fn default() -> Self {
        Self {
            size: [1.0; 2],
            combiners: [Combiner::Passthrough; 2],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Combiner {
    Passthrough,
    Override,
    HighQuality,
    LowQuality,
    Relative,
}

impl Combiner {
    /// The combiners, in the order of the hardware's encoding.
    pub const ALL: [Self; 5] = [
        Self::Passthrough,
        Self::Override,
        Self::HighQuality,
        Self::LowQuality,
        Self::Relative,
    ];

    pub fn combine(self, first: [f32; 2], second: [f32; 2]) -> [f32; 2] {
        [0, 1].map(|axis| match self {
            Self::Passthrough => first[axis],
            Self::Override => second[axis],
            Self::HighQuality => first[axis].min(second[axis]),
            Self::LowQuality => first[axis].max(second[axis]),
            Self::Relative => first[axis] * second[axis],
        })
    }
}
