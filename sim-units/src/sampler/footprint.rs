//! A pixel's footprint: the area that it covers in a view's first level.

use super::cube;
use super::state::SamplerState;
use crate::View;

#[derive(Clone, Copy)]
pub(super) struct Footprint {
    pub lod: f32,
    /// An anisotropic filter spreads several probes, `step` apart, along the longer gradient.
    pub probes: u32,
    pub step: [f32; 3],
}

/// Turns the gradients of coordinates into footprints.
pub(super) struct LodScale {
    /// The texels in one unit of each coordinate, or 0 if the surface lacks that axis.
    scale: [f32; 3],
    max_anisotropy: f32,
}

impl Footprint {
    pub const POINT: Self = Self {
        lod: 0.0,
        probes: 1,
        step: [0.0; 3],
    };
}

impl LodScale {
    pub fn new(view: &View, state: &SamplerState) -> Self {
        let layout = view.image.layout();
        let mut size = if state.is_normalised {
            layout.level_size(view.min_lod)
        } else {
            [1; 3]
        };
        size[layout.dimension.axes()..].fill(0);
        Self {
            scale: [size[0] as f32, size[1] as f32, size[2] as f32],
            max_anisotropy: state.max_anisotropy,
        }
    }

    /// The footprint of a pixel, given its coordinates and those of the pixels to its right and
    /// below it.
    #[inline(always)]
    pub fn between(&self, mut corners: [[f32; 3]; 3], face: Option<usize>) -> Footprint {
        if let Some(face) = face {
            corners = corners.map(|direction| cube::project(direction, face));
        }
        let [[u, v, r], right, below] = corners;
        let towards = |to: [f32; 3]| [to[0] - u, to[1] - v, to[2] - r];
        self.of_gradients([towards(right), towards(below)])
    }

    #[inline(always)]
    pub fn of_gradients(&self, [dx, dy]: [[f32; 3]; 2]) -> Footprint {
        let squared = |gradient: [f32; 3]| {
            // An axis that the surface lacks may hold anything.
            let axes = gradient
                .into_iter()
                .zip(self.scale)
                .filter(|&(_, scale)| scale != 0.0);
            axes.map(|(length, scale)| (length * scale) * (length * scale))
                .sum::<f32>()
        };
        let (across, down) = (squared(dx), squared(dy));
        let (major, minor) = (across.max(down), across.min(down));
        if self.max_anisotropy == 1.0 || major <= 1.0 {
            return Footprint {
                lod: 0.5 * libm::log2f(major),
                ..Footprint::POINT
            };
        }
        let ratio = (major / minor.max(1.0)).sqrt().min(self.max_anisotropy);
        let probes = libm::ceilf(ratio);
        Footprint {
            lod: libm::log2f(major.sqrt() / ratio),
            probes: probes as u32,
            step: (if across > down { dx } else { dy }).map(|length| length / probes),
        }
    }
}
