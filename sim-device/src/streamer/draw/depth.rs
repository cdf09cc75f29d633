//! The depth and stencil buffers, their tests, and the command that clears them.

use eusim_core::draw::{
    Comparison, DepthFormat, DepthStencil, DepthSurface, DepthTiles, Rectangle, StencilFace,
    StencilOp,
};
use eusim_units::DepthStencilBuffers;

use super::raster::rectangle;
use super::reader::Reader;
use crate::CommandError;
use crate::commands::{
    Field, Packet, clear_params, depth_bounds, depth_buffer, hier_depth_buffer, stencil_buffer,
    wm_depth_stencil, wm_hz_op,
};
use crate::streamer::clears::{ClearedDepth, HizSlice};
use crate::streamer::context::ExecutionContext;
use crate::streamer::graphics_state::DepthStencilPart;
use crate::streamer::state::Streamer;

/// The code of Surface Type for a null surface.
pub(super) const NULL_SURFACE: u32 = 7;

const STENCIL_OPS: [StencilOp; 8] = [
    StencilOp::Keep,
    StencilOp::Zero,
    StencilOp::Replace,
    StencilOp::IncrementSaturating,
    StencilOp::DecrementSaturating,
    StencilOp::Increment,
    StencilOp::Decrement,
    StencilOp::Invert,
];

/// The surface that `3DSTATE_DEPTH_BUFFER` describes, or another command with the same fields.
macro_rules! surface {
    ($reader:expr, $command:expr, $layout:ident) => {
        DepthSurface {
            address: $command.address($layout::SURFACE_BASE_ADDRESS),
            pitch: $command.get($layout::SURFACE_PITCH) + 1,
            width: $command.get($layout::WIDTH) + 1,
            height: $command.get($layout::HEIGHT) + 1,
            level: $command.get($layout::LOD),
            first_layer: $command.get($layout::MINIMUM_ARRAY_ELEMENT),
            layers: $command.get($layout::RENDER_TARGET_VIEW_EXTENT) + 1,
            layer_pitch: 4 * $command.get($layout::SURFACE_QPITCH),
            tiles: $reader.tiles($command.get($layout::TILED_MODE)),
            mip_tail: $command.get($layout::MIP_TAIL_START_LOD),
        }
    };
}
pub(super) use surface;

impl Reader<'_> {
    /// The clear value of the depth buffer's fast-cleared parts. From Xe2 on there is none: each
    /// part keeps its own value.
    pub(super) fn depth_clear_value(&self) -> Option<f32> {
        let has_marks = self
            .get(&depth_buffer::LAYOUT)
            .flag(depth_buffer::HIERARCHICAL_DEPTH_BUFFER_ENABLE);
        let params = self.get(&clear_params::LAYOUT);
        (has_marks && params.flag(clear_params::DEPTH_CLEAR_VALUE_VALID))
            .then(|| params.float(clear_params::DEPTH_CLEAR_VALUE))
    }

    /// Decodes Tiled Mode or Tiled Resource Mode.
    pub(super) fn tiles(&self, code: u32) -> DepthTiles {
        match (code, self.generation.caps().has_tile4) {
            (1, true) => DepthTiles::Tile64,
            (1, false) => DepthTiles::Yf,
            (2, false) => DepthTiles::Ys,
            _ => DepthTiles::Usual,
        }
    }

    /// The HiZ of the depth buffer's first layer, on the generations where zeros mean cleared.
    fn zeroable_hiz(&self, state: &DepthStencil) -> Option<HizSlice> {
        let (_, surface) = state.depth_buffer?;
        (self.generation.caps().zeroed_hiz_is_clear && self.depth_clear_value().is_some()).then(
            || HizSlice {
                address: self
                    .get(&hier_depth_buffer::LAYOUT)
                    .address(hier_depth_buffer::SURFACE_BASE_ADDRESS),
                level: surface.level,
                layer: surface.first_layer,
            },
        )
    }

    /// The depth and stencil buffers, with every test off.
    fn depth_buffers(&self) -> Result<DepthStencil, CommandError> {
        let (depth, stencil) = (
            self.get(&depth_buffer::LAYOUT),
            self.get(&stencil_buffer::LAYOUT),
        );
        let (mut depth_surface, stencil_surface) = (
            surface!(self, depth, depth_buffer),
            surface!(self, stencil, stencil_buffer),
        );
        if depth.has(depth_buffer::TILED_RESOURCE_MODE) {
            depth_surface.tiles = self.tiles(depth.get(depth_buffer::TILED_RESOURCE_MODE));
        }
        let mut buffers = DepthStencil::default();
        if depth.get(depth_buffer::SURFACE_TYPE) != NULL_SURFACE && depth_surface.address != 0 {
            let format = match depth.get(depth_buffer::SURFACE_FORMAT) {
                1 => DepthFormat::Float32,
                3 => DepthFormat::Unorm24,
                5 => DepthFormat::Unorm16,
                _ => return Err(depth.reserved(depth_buffer::SURFACE_FORMAT)),
            };
            buffers.depth_buffer = Some((format, depth_surface));
        }
        buffers.stencil_buffer = match stencil.has(stencil_buffer::SURFACE_TYPE) {
            true => (stencil.get(stencil_buffer::SURFACE_TYPE) != NULL_SURFACE
                && stencil_surface.address != 0)
                .then_some(stencil_surface),
            // Before Gen12, the stencil buffer has the depth buffer's shape.
            false => {
                (stencil.flag(stencil_buffer::STENCIL_BUFFER_ENABLE)).then_some(DepthSurface {
                    address: stencil_surface.address,
                    pitch: stencil_surface.pitch,
                    layer_pitch: stencil_surface.layer_pitch,
                    tiles: DepthTiles::Usual,
                    ..depth_surface
                })
            }
        };
        Ok(buffers)
    }

    fn depth_stencil_part(&self, part: DepthStencilPart) -> Packet<'_> {
        self.numbered(&wm_depth_stencil::LAYOUT, part as usize)
    }

    /// Reads one face's stencil state. `operations` are for passing, for failing the depth test,
    /// and for failing the stencil test.
    fn stencil_face(
        &self,
        [test, reference, test_mask, write_mask]: [Field; 4],
        operations: [Field; 3],
    ) -> StencilFace {
        use DepthStencilPart::*;
        let get = |part, field| self.depth_stencil_part(part).get(field);
        let is_writable = self
            .get(&stencil_buffer::LAYOUT)
            .flag(stencil_buffer::STENCIL_WRITE_ENABLE)
            || self
                .get(&depth_buffer::LAYOUT)
                .flag(depth_buffer::STENCIL_WRITE_ENABLE);
        let writes =
            is_writable && get(Stencil, wm_depth_stencil::STENCIL_BUFFER_WRITE_ENABLE) != 0;
        let [on_pass, on_depth_fail, on_fail] =
            operations.map(|field| STENCIL_OPS[get(Stencil, field) as usize]);
        StencilFace {
            test: Comparison::ALL[get(Stencil, test) as usize],
            reference: get(References, reference) as u8,
            test_mask: get(TestMasks, test_mask) as u8,
            write_mask: if writes {
                get(WriteMasks, write_mask) as u8
            } else {
                0
            },
            on_pass,
            on_depth_fail,
            on_fail,
        }
    }

    pub(super) fn depth_stencil(&self) -> Result<DepthStencil, CommandError> {
        use {depth_bounds::*, wm_depth_stencil::*};
        let depth = self.depth_stencil_part(DepthStencilPart::Depth);
        let stencil = self.depth_stencil_part(DepthStencilPart::Stencil);
        let bounds = self.get(&depth_bounds::LAYOUT);
        let front = self.stencil_face(
            [
                STENCIL_TEST_FUNCTION,
                STENCIL_REFERENCE_VALUE,
                STENCIL_TEST_MASK,
                STENCIL_WRITE_MASK,
            ],
            [
                STENCIL_PASS_DEPTH_PASS_OP,
                STENCIL_PASS_DEPTH_FAIL_OP,
                STENCIL_FAIL_OP,
            ],
        );
        let back = self.stencil_face(
            [
                BACK_TEST_FUNCTION,
                BACK_REFERENCE_VALUE,
                BACK_TEST_MASK,
                BACK_WRITE_MASK,
            ],
            [
                BACK_PASS_DEPTH_PASS_OP,
                BACK_PASS_DEPTH_FAIL_OP,
                BACK_FAIL_OP,
            ],
        );
        let back = if stencil.flag(DOUBLE_SIDED_STENCIL_ENABLE) {
            back
        } else {
            front
        };
        Ok(DepthStencil {
            depth_test: match depth.flag(DEPTH_TEST_ENABLE) {
                true => depth.pick(DEPTH_TEST_FUNCTION, &Comparison::ALL)?,
                false => Comparison::Always,
            },
            depth_write: depth.flag(DEPTH_BUFFER_WRITE_ENABLE)
                && self
                    .get(&depth_buffer::LAYOUT)
                    .flag(depth_buffer::DEPTH_WRITE_ENABLE),
            depth_bounds: (bounds.flag(DEPTH_BOUNDS_TEST_ENABLE)).then(|| {
                [DEPTH_BOUNDS_TEST_MIN_VALUE, DEPTH_BOUNDS_TEST_MAX_VALUE]
                    .map(|bound| bounds.float(bound))
            }),
            stencil: stencil.flag(STENCIL_TEST_ENABLE).then_some([front, back]),
            ..self.depth_buffers()?
        })
    }
}

impl Streamer {
    /// Gives the clear value to the depth buffer's layers whose HiZ is still zeros.
    pub(super) fn fill_zeroed_depth(
        &self,
        state: &DepthStencil,
        writes: bool,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        let reader = self.reader(context);
        let (Some((format, surface)), Some(first)) =
            (state.depth_buffer, reader.zeroable_hiz(state))
        else {
            return Ok(());
        };
        let (generation, samples, depth) = (
            reader.generation,
            reader.samples()?,
            reader.depth_clear_value(),
        );
        for layer in first.layer..first.layer + surface.layers {
            let slice = HizSlice { layer, ..first };
            if context.clears.zeroed.needs_fill(slice, context.memory) {
                let one_layer = DepthStencil {
                    depth_buffer: Some((
                        format,
                        DepthSurface {
                            first_layer: layer,
                            layers: 1,
                            ..surface
                        },
                    )),
                    ..DepthStencil::default()
                };
                let buffers = DepthStencilBuffers::new(generation, &one_layer, samples)?;
                buffers.clear(context.memory, Rectangle::SCREEN, depth, None)?;
                if writes {
                    slice.mark_written(context.memory)?;
                }
            }
        }
        Ok(())
    }

    /// Runs `3DSTATE_WM_HZ_OP`. Nothing is compressed here, so a resolve only ends a fast clear.
    pub(super) fn clear_depth_stencil(
        &self,
        command: Packet,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        use wm_hz_op::*;
        let (clears_depth, clears_stencil) = (
            command.flag(DEPTH_BUFFER_CLEAR_ENABLE),
            command.flag(STENCIL_BUFFER_CLEAR_ENABLE),
        );
        let resolves_depth = command.flag(DEPTH_BUFFER_RESOLVE_ENABLE)
            || command.flag(DEPTH_BUFFER_PARTIAL_RESOLVE_ENABLE);
        let resolves = resolves_depth || command.flag(HIERARCHICAL_DEPTH_BUFFER_RESOLVE_ENABLE);
        if !clears_depth && !clears_stencil && !resolves {
            return Ok(());
        }
        let reader = self.reader(context);
        let (generation, samples, state) = (
            reader.generation,
            reader.samples()?,
            reader.depth_buffers()?,
        );
        let (marked, hiz) = (reader.depth_clear_value(), reader.zeroable_hiz(&state));
        // The operation is on one layer, although the buffer's view may have more.
        let mut state = state;
        (state.depth_buffer.iter_mut()).for_each(|(_, surface)| surface.layers = 1);
        if resolves_depth {
            self.fill_zeroed_depth(&state, true, context)?;
        } else if let Some(slice) = hiz.filter(|_| clears_depth || resolves) {
            context.clears.zeroed.set_up(slice, context.memory)?;
        }
        if resolves {
            let value = marked.filter(|_| resolves_depth);
            return Ok((context.clears).use_depth(&state, value, true, context.memory)?);
        }
        command.require(SAMPLE_MASK, |mask| mask.trailing_ones() >= samples)?;
        let own = (command.has(DEPTH_CLEAR_VALUE)).then(|| command.float(DEPTH_CLEAR_VALUE));
        let depth = own.or(marked).filter(|_| clears_depth);
        let stencil = clears_stencil.then(|| command.get(STENCIL_CLEAR_VALUE) as u8);
        let area = rectangle(command, [X_MIN, Y_MIN], [X_MAX, Y_MAX], 0);
        let buffers = DepthStencilBuffers::new(generation, &state, samples)?;
        buffers.clear(context.memory, area, depth, stencil)?;
        if let Some(depth) = depth {
            let cleared = ClearedDepth {
                buffers,
                area,
                depth,
            };
            context.clears.mark_depth(&state, cleared);
        }
        Ok(())
    }
}
