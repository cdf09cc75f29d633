//! The state that gives the size of coarse pixels, which Gen12 and then Xe3 moved.

use eusim_core::draw::{CoarseShading, Combiner, DepthSurface, ShadingRate};

use super::depth::{NULL_SURFACE, surface};
use super::reader::Reader;
use crate::CommandError;
use crate::commands::{
    Field, Packet, coarse_pixel, cps, cps_pointers, cps_state, cpsize_control_buffer,
};

/// Codes of Coarse Pixel Shading Mode.
const MODE_NONE: u32 = 0;
const MODE_CONSTANT: u32 = 1;
const CPS_STATE_DWORDS: usize = 8;

fn combiners(state: Packet, [first, second]: [Field; 2]) -> Result<[Combiner; 2], CommandError> {
    Ok([
        state.pick(first, &Combiner::ALL)?,
        state.pick(second, &Combiner::ALL)?,
    ])
}

/// Reads a constant coarse pixel size. The width and height have seven bits of fraction.
fn constant_size(state: Packet, mode: Field, sizes: [Field; 2]) -> Result<[f32; 2], CommandError> {
    match state.get(mode) {
        MODE_NONE => Ok([1.0; 2]),
        MODE_CONSTANT => Ok(sizes.map(|side| state.get(side) as f32 / 128.0)),
        _ => Err(state.not_modelled(mode)),
    }
}

impl Reader<'_> {
    pub(super) fn coarse_shading(&self, viewports: usize) -> Result<CoarseShading, CommandError> {
        let buffer = self.get(&cpsize_control_buffer::LAYOUT);
        let surface = surface!(self, buffer, cpsize_control_buffer);
        let is_bound =
            buffer.get(cpsize_control_buffer::SURFACE_TYPE) != NULL_SURFACE && surface.address != 0;
        let rates = (0..viewports).map(|viewport| self.shading_rate(viewport));
        Ok(CoarseShading {
            rates: rates.collect::<Result<_, _>>()?,
            // The command's width and height are the render target's.
            size_buffer: is_bound.then_some(DepthSurface {
                width: surface.width.div_ceil(CoarseShading::TILE),
                height: surface.height.div_ceil(CoarseShading::TILE),
                ..surface
            }),
        })
    }

    fn shading_rate(&self, viewport: usize) -> Result<ShadingRate, CommandError> {
        if coarse_pixel::LAYOUT.is_on(self.generation) {
            use coarse_pixel::*;
            let state = self.get(&LAYOUT);
            let side = |field| state.pick(field, &[1.0, 2.0, 4.0]);
            let rate = ShadingRate {
                size: [side(SIZE_X)?, side(SIZE_Y)?],
                combiners: combiners(state, [COMBINER_0, COMBINER_1])?,
            };
            state.require(DISABLE_CPS_POINTERS, |on| {
                on == 1 || rate == ShadingRate::default()
            })?;
            Ok(rate)
        } else if cps::LAYOUT.is_on(self.generation) {
            use cps::*;
            Ok(ShadingRate {
                size: constant_size(self.get(&LAYOUT), MODE, [MIN_CP_SIZE_X, MIN_CP_SIZE_Y])?,
                ..ShadingRate::default()
            })
        } else {
            use cps_state::*;
            let array = self
                .get(&cps_pointers::LAYOUT)
                .offset(cps_pointers::POINTER);
            let offset = array.wrapping_add((4 * CPS_STATE_DWORDS * viewport) as u32);
            let dwords = self.dynamic_state::<CPS_STATE_DWORDS>(offset)?;
            let state = self.structure(&LAYOUT, &dwords)?;
            Ok(ShadingRate {
                size: constant_size(state, MODE, [MIN_CP_SIZE_X, MIN_CP_SIZE_Y])?,
                combiners: combiners(state, [COMBINER_0, COMBINER_1])?,
            })
        }
    }
}
