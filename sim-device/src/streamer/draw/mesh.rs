//! The commands that launch task or mesh groups, and the state of those two stages.

use eusim_core::draw::{Draw, MeshEntry, Meshes, Shader, Topology, Workgroup};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Units32};
use eusim_core::state::{PayloadState, TaskMeshPayload};

use super::reader::Reader;
use crate::CommandError;
use crate::commands::*;
use crate::streamer::registers::{Register, Registers};
use crate::streamer::threads;

/// Codes of a mesh entry's Index Format.
const U888X: u32 = 0;
const U32: u32 = 3;

#[derive(Default)]
pub(super) struct MeshParameters {
    pub is_tiled: bool,
    groups: [u32; 3],
    first_group: u32,
    extended_parameter: u32,
}

impl MeshParameters {
    pub fn of_1d(command: Packet, registers: &Registers) -> Self {
        use mesh_1d::*;
        let [count, first_group, .., parameter] = Register::MESH_PARAMETERS;
        let get = |field, register| match command.flag(INDIRECT_PARAMETER_ENABLE) {
            true => registers.get(register),
            false => command.get(field),
        };
        Self {
            is_tiled: command.flag(TBIMR_ENABLED),
            groups: [get(THREADGROUP_COUNT_X, count), 1, 1],
            first_group: get(STARTING_THREADGROUP_ID_X, first_group),
            extended_parameter: command.get(XP0_PRESENT) * get(XP0, parameter),
        }
    }

    pub fn of_3d(command: Packet, registers: &Registers) -> Self {
        use mesh_3d::*;
        let [x, _, y, z, parameter] = Register::MESH_PARAMETERS;
        let [x, y, z, parameter] = match command.flag(INDIRECT_PARAMETER_ENABLE) {
            true => [x, y, z, parameter].map(|register| registers.get(register)),
            false => [
                THREADGROUP_COUNT_X,
                THREADGROUP_COUNT_Y,
                THREADGROUP_COUNT_Z,
                XP0,
            ]
            .map(|field| command.get(field)),
        };
        Self {
            is_tiled: command.flag(TBIMR_ENABLED),
            groups: [x, y, z],
            first_group: 0,
            extended_parameter: command.get(XP0_PRESENT) * parameter,
        }
    }

    /// The `number`th draw of an `EXECUTE_INDIRECT_DRAW`.
    pub fn of_arguments([x, y, z, ..]: [u32; 5], number: u32, is_tiled: bool) -> Self {
        Self {
            is_tiled,
            groups: [x, y, z],
            first_group: 0,
            extended_parameter: number,
        }
    }

    /// A `3DMESH_3D` that holds these parameters itself, except `first_group`, which it lacks.
    pub fn to_3d(&self, generation: Generation) -> Vec<u32> {
        use mesh_3d::*;
        let mut dwords = Header::blank_command(OPCODE, 5);
        for (field, value) in [
            (TBIMR_ENABLED, self.is_tiled.into()),
            (THREADGROUP_COUNT_X, self.groups[0]),
            (THREADGROUP_COUNT_Y, self.groups[1]),
            (THREADGROUP_COUNT_Z, self.groups[2]),
            (XP0_PRESENT, 1),
            (XP0, self.extended_parameter),
        ] {
            Packet::new(&LAYOUT, generation, &[]).write(field, value.into(), &mut dwords);
        }
        dwords
    }

    pub fn is_empty(&self) -> bool {
        self.groups.contains(&0)
    }
}

/// Reads a task or a mesh shader. Their commands have the same fields, but for a mesh's entry.
macro_rules! group_shader {
    ($reader:expr, $payload:expr, $control:ident, $shader:ident, $data:ident) => {{
        let (streamer, generation) = ($reader.streamer, $reader.generation);
        let [control, shader, data] =
            [&$control::LAYOUT, &$shader::LAYOUT, &$data::LAYOUT].map(|layout| $reader.get(layout));
        let simd = threads::simd_size(shader, $shader::SIMD_SIZE)?;
        let (count, right_mask) = (
            shader.get($shader::THREADS_IN_GROUP),
            shader.get($shader::EXECUTION_MASK),
        );
        let items = threads::items_in_group(count, simd, right_mask);
        shader.require($shader::EMIT_LOCAL_ID_X, |on| on == 1)?;
        shader.require($shader::LOCAL_X_MAXIMUM, |last| last + 1 >= items)?;
        let inline_data = shader.flag($shader::EMIT_INLINE_PARAMETER);
        Shader {
            kernel_start: Bytes(shader.offset($shader::KERNEL_START_POINTER)),
            grfs: (streamer.register_mode).graphics_grfs(shader, $shader::REGISTERS_PER_THREAD),
            // Task and mesh shaders have no binding table.
            bindings: streamer.bindings(generation, 0, 0),
            scratch: threads::scratch_surface(control, $control::SCRATCH_SPACE_BUFFER),
            group: Workgroup {
                threads: count,
                right_mask,
                slm: threads::slm_size(shader, $shader::SLM_SIZE)?,
                preferred_slm: threads::preferred_slm(
                    shader,
                    $shader::PREFERRED_SLM_ALLOCATION_SIZE,
                    generation,
                )?,
                barriers: threads::barriers(
                    shader,
                    $shader::NUMBER_OF_BARRIERS,
                    $shader::BARRIER_ENABLE,
                ),
                takes_parameter: shader.flag($shader::XP0_REQUIRED),
                indirect_data: Bytes(data.offset($data::INDIRECT_DATA_START_ADDRESS)),
                inline_data: data.array($data::INLINE_DATA),
            },
            ..Shader::new($payload(TaskMeshPayload { simd, inline_data }))
        }
    }};
}

impl Reader<'_> {
    /// The part of a mesh draw that comes before the clipper.
    pub(super) fn mesh_stages(&self, launch: &MeshParameters) -> Result<Draw, CommandError> {
        if !self
            .get(&mesh_control::LAYOUT)
            .flag(mesh_control::MESHSHADER_ENABLE)
        {
            let cause = "a mesh draw needs the mesh shader enabled";
            return Err(CommandError::Invalid(cause.into()));
        }
        let has_tasks = self
            .get(&task_control::LAYOUT)
            .flag(task_control::TASKSHADER_ENABLE);
        let mut shaders = Vec::new();
        if has_tasks {
            shaders.push(group_shader!(
                self,
                PayloadState::Task,
                task_control,
                task_shader,
                task_shader_data
            ));
        }
        shaders.push(group_shader!(
            self,
            PayloadState::Mesh,
            mesh_control,
            mesh_shader,
            mesh_shader_data
        ));
        let read_offset = self
            .get(&sbe_mesh::LAYOUT)
            .get(sbe_mesh::PER_PRIMITIVE_READ_OFFSET);
        Ok(Draw {
            shaders,
            urb: self.streamer.graphics.urb,
            meshes: Meshes {
                groups: launch.groups,
                first_group: launch.first_group,
                extended_parameter: launch.extended_parameter,
                has_tasks,
                entry: self.mesh_entry()?,
                primitive_read_offset: Units32(read_offset),
            },
            ..Draw::default()
        })
    }

    fn mesh_entry(&self) -> Result<MeshEntry, CommandError> {
        use {Topology::*, mesh_shader::*};
        let shader = self.get(&LAYOUT);
        shader.require(INDEX_FORMAT, |format| matches!(format, U888X | U32))?;
        Ok(MeshEntry {
            topology: shader.pick(OUTPUT_TOPOLOGY, &[PointList, LineList, TriangleList])?,
            most_primitives: shader.get(MAXIMUM_PRIMITIVE_COUNT) + 1,
            packed_indices: shader.get(INDEX_FORMAT) == U888X,
            primitive_pitch: Units32(
                shader.get(PER_PRIMITIVE_DATA_PRESENT) * shader.get(PER_PRIMITIVE_DATA_PITCH),
            ),
            primitive_header: self
                .get(&clip_mesh::LAYOUT)
                .flag(clip_mesh::PRIMITIVE_HEADER_ENABLE),
            vertex_pitch: Units32(shader.get(PER_VERTEX_DATA_PITCH)),
        })
    }
}
