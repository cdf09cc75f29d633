//! The state that all five programmable stages have, and that of the four before the clipper.

use eusim_core::draw::{
    ConstantBuffer, Domain, Draw, Geometry, OutputTopology, Partitioning, PatchHeader, Shader,
    Tessellation, Topology,
};
use eusim_core::size::{Bytes, Grfs, Units32};
use eusim_core::state::{
    GeometryPayload, PatchMode, PayloadState, SimdWidth, Stage, TessControlPayload,
    TessEvalPayload, VertexPayload,
};

use super::fetch::topology;
use super::reader::Reader;
use super::stream_output::reorder;
use crate::CommandError;
use crate::commands::*;
use crate::streamer::threads;

/// Codes of the stages' Dispatch Mode. Xe2's hull and geometry shaders no longer have the field.
const HS_SINGLE_PATCH: u32 = 0;
const HS_DUAL_PATCH: u32 = 1;
const DS_SIMD4X2: u32 = 0;
const GS_SIMD8: u32 = 3;

/// The fields that every stage's command has.
struct StageFields {
    layout: &'static Layout,
    kernel_start: Field,
    registers: Field,
    surfaces: Field,
    float_mode: Field,
    scratch_base: Field,
    scratch_size: Field,
    scratch_buffer: Field,
}

impl StageFields {
    fn of(stage: Stage) -> Self {
        macro_rules! of {
            ($command:ident) => {
                Self {
                    layout: &$command::LAYOUT,
                    kernel_start: $command::KERNEL_START_POINTER,
                    registers: $command::REGISTERS_PER_THREAD,
                    surfaces: $command::BINDING_TABLE_ENTRY_COUNT,
                    float_mode: $command::FLOATING_POINT_MODE,
                    scratch_base: $command::SCRATCH_SPACE_BASE_POINTER,
                    scratch_size: $command::PER_THREAD_SCRATCH,
                    scratch_buffer: $command::SCRATCH_SPACE_BUFFER,
                }
            };
        }
        match stage {
            Stage::Vs => of!(vs),
            Stage::Tcs => of!(hs),
            Stage::Tes => of!(ds),
            Stage::Gs => of!(gs),
            _ => of!(ps),
        }
    }
}

impl Reader<'_> {
    /// The count of entries in a stage's binding table.
    pub(super) fn surfaces(&self, stage: Stage) -> u32 {
        let fields = StageFields::of(stage);
        match stage.is_task_or_mesh() {
            true => 0,
            false => self.get(fields.layout).get(fields.surfaces),
        }
    }

    fn constants(&self, stage: Stage) -> Vec<ConstantBuffer> {
        let buffers = self.streamer.graphics.constants[stage as usize].into_iter();
        buffers.filter(|buffer| buffer.length.0 > 0).collect()
    }

    pub(super) fn pushed(&self, stage: Stage) -> Units32 {
        Units32(
            self.constants(stage)
                .iter()
                .map(|buffer| buffer.length.0)
                .sum(),
        )
    }

    pub(super) fn shader(&self, payload: PayloadState, grf_start: u32, read_offset: u32) -> Shader {
        let stage = payload.stage();
        let fields = StageFields::of(stage);
        let command = self.get(fields.layout);
        let pointer = |layout, field| self.numbered(layout, stage as usize).offset(field);
        Shader {
            kernel_start: Bytes(command.offset(fields.kernel_start)),
            grf_start: Some(Grfs(grf_start)),
            grfs: (self.streamer.register_mode).graphics_grfs(command, fields.registers),
            bindings: self.streamer.bindings(
                self.generation,
                pointer(
                    &binding_table_pointers::LAYOUT,
                    binding_table_pointers::POINTER,
                ),
                pointer(
                    &sampler_state_pointers::LAYOUT,
                    sampler_state_pointers::POINTER,
                ),
            ),
            scratch: match command.has(fields.scratch_buffer) {
                true => threads::scratch_surface(command, fields.scratch_buffer),
                false => threads::scratch_slots(command, fields.scratch_base, fields.scratch_size),
            },
            alternate_floats: command.flag(fields.float_mode),
            constants: self.constants(stage),
            urb_read_offset: Units32(read_offset),
            proposed: None,
            ..Shader::new(payload)
        }
    }

    pub(super) fn geometry_stages(&self, draw: &mut Draw) -> Result<(), CommandError> {
        let simd = self.generation.caps().native_simd;
        let is_on = |layout, enable| self.get(layout).flag(enable);
        if is_on(&vs::LAYOUT, vs::ENABLE) {
            draw.shaders.push(self.vertex_shader(simd)?);
        }
        match (
            is_on(&hs::LAYOUT, hs::ENABLE),
            is_on(&ds::LAYOUT, ds::ENABLE),
        ) {
            (true, true) => {
                draw.shaders
                    .push(self.hull_shader(simd, draw.fetch.topology)?);
                draw.tessellation = self.tessellation()?;
                (draw.shaders).push(self.domain_shader(simd, draw.tessellation.domain)?);
            }
            (false, false) => {}
            _ => {
                return Err(CommandError::not_modelled(
                    "one tessellation stage without the other",
                ));
            }
        }
        if is_on(&gs::LAYOUT, gs::ENABLE) {
            draw.shaders.push(self.geometry_shader(simd)?);
            draw.geometry = self.geometry()?;
        }
        Ok(())
    }

    fn vertex_shader(&self, simd: SimdWidth) -> Result<Shader, CommandError> {
        use vs::*;
        let vs = self.get(&LAYOUT);
        vs.require(SIMD8_DISPATCH_ENABLE, |on| {
            on == 1 || !vs.has(SIMD8_DISPATCH_ENABLE)
        })?;
        let payload = PayloadState::Vs(VertexPayload {
            simd,
            push_constants: self.pushed(Stage::Vs),
            urb_read_length: Units32(vs.get(URB_READ_LENGTH)),
        });
        Ok(self.shader(payload, vs.get(GRF_START), vs.get(URB_READ_OFFSET)))
    }

    fn hull_shader(&self, simd: SimdWidth, topology: Topology) -> Result<Shader, CommandError> {
        use hs::*;
        let hs = self.get(&LAYOUT);
        hs.require(DISPATCH_MODE, |mode| mode != HS_DUAL_PATCH)?;
        let payload = PayloadState::Tcs(TessControlPayload {
            simd,
            mode: match hs.has(DISPATCH_MODE) && hs.get(DISPATCH_MODE) == HS_SINGLE_PATCH {
                true => PatchMode::Single,
                false => PatchMode::Multi,
            },
            vertices_in: if let Topology::PatchList(size) = topology {
                size
            } else {
                0
            },
            primitive_id: hs.flag(INCLUDE_PRIMITIVE_ID),
            vertex_handles: hs.flag(INCLUDE_VERTEX_HANDLES),
            push_constants: self.pushed(Stage::Tcs),
        });
        Ok(self.shader(payload, hs.get(GRF_START_HIGH) << 5 | hs.get(GRF_START), 0))
    }

    fn domain_shader(&self, simd: SimdWidth, domain: Domain) -> Result<Shader, CommandError> {
        use ds::*;
        let ds = self.get(&LAYOUT);
        ds.require(DISPATCH_MODE, |mode| {
            mode != DS_SIMD4X2 || simd != SimdWidth::Simd8
        })?;
        let payload = PayloadState::Tes(TessEvalPayload {
            simd,
            primitive_id: !ds.flag(PRIMITIVE_ID_NOT_REQUIRED),
            w_coordinate: ds.flag(COMPUTE_W_COORDINATE_ENABLE) == (domain == Domain::Triangle),
            push_constants: self.pushed(Stage::Tes),
            urb_read_length: Units32(ds.get(URB_READ_LENGTH)),
        });
        Ok(self.shader(payload, ds.get(GRF_START), ds.get(URB_READ_OFFSET)))
    }

    fn tessellation(&self) -> Result<Tessellation, CommandError> {
        use {OutputTopology::*, Partitioning::*, te::*};
        let te = self.get(&LAYOUT);
        te.require(TE_ENABLE, |on| on == 1)?;
        te.require(MAXIMUM_TESSELLATION_FACTOR_ODD, |bits| {
            bits == 63f32.to_bits()
        })?;
        te.require(MAXIMUM_TESSELLATION_FACTOR_NOT_ODD, |bits| {
            bits == 64f32.to_bits()
        })?;
        te.require(PARTITIONING, |code| code < 3)?;
        Ok(Tessellation {
            extra_instances: self.get(&hs::LAYOUT).get(hs::INSTANCE_COUNT),
            domain: te.pick(
                TE_DOMAIN,
                &[Domain::Quad, Domain::Triangle, Domain::Isoline],
            )?,
            partitioning: te.pick(PARTITIONING, &[Integer, OddFractional, EvenFractional])?,
            output: te.pick(OUTPUT_TOPOLOGY, &[Point, Line, TriangleCw, TriangleCcw])?,
            header: match te.get(PATCH_HEADER_LAYOUT) {
                0 => PatchHeader::Legacy,
                2 => PatchHeader::Reversed,
                3 => PatchHeader::ReversedTriangleInsideSeparate,
                _ => return Err(te.reserved(PATCH_HEADER_LAYOUT)),
            },
        })
    }

    fn geometry_shader(&self, simd: SimdWidth) -> Result<Shader, CommandError> {
        use gs::*;
        let gs = self.get(&LAYOUT);
        gs.require(DISPATCH_MODE, |mode| {
            mode == GS_SIMD8 || !gs.has(DISPATCH_MODE)
        })?;
        let payload = PayloadState::Gs(GeometryPayload {
            simd,
            vertices_in: gs.get(EXPECTED_VERTEX_COUNT),
            primitive_id: gs.flag(INCLUDE_PRIMITIVE_ID),
            vertex_handles: gs.flag(INCLUDE_VERTEX_HANDLES),
            instanced: gs.get(INSTANCE_CONTROL) > 0,
            push_constants: self.pushed(Stage::Gs),
            urb_read_length: Units32(gs.get(URB_READ_LENGTH)),
        });
        let start = gs.get(GRF_START_HIGH) << 4 | gs.get(GRF_START);
        Ok(self.shader(payload, start, gs.get(URB_READ_OFFSET)))
    }

    fn geometry(&self) -> Result<Geometry, CommandError> {
        use gs::*;
        let gs = self.get(&LAYOUT);
        Ok(Geometry {
            extra_instances: gs.get(INSTANCE_CONTROL),
            reorder: reorder(gs.flag(REORDER_MODE)),
            output: topology(gs, OUTPUT_TOPOLOGY)?,
            vertex_size: Bytes(16 * (gs.get(OUTPUT_VERTEX_SIZE) + 1)),
            static_vertices: (gs.flag(STATIC_OUTPUT)).then(|| gs.get(STATIC_OUTPUT_VERTEX_COUNT)),
            control_data: Units32(gs.get(CONTROL_DATA_HEADER_SIZE)),
            stream_ids: gs.flag(CONTROL_DATA_FORMAT),
            default_stream: gs.get(DEFAULT_STREAM_ID),
        })
    }
}
