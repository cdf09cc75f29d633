//! The 3D pipeline's commands: those that draw, and the reading of the state that a draw starts with.

mod blend;
mod coarse;
mod depth;
mod fetch;
mod fragment;
mod logged;
mod mesh;
mod raster;
mod reader;
mod shaders;
mod statistics;
mod stream_output;

use eusim_core::draw::{ClipMode, Comparison, Draw, TargetOperation, Topology};
use eusim_core::platform::Compression;
use eusim_core::state::Stage;
use eusim_units::RenderTarget;

use self::fetch::{Arguments, Parameters};
pub use self::logged::logged_draws;
use self::mesh::MeshParameters;
use self::reader::{Reader, is_mesh};
use super::context::ExecutionContext;
use super::state::Streamer;
use crate::CommandError;
use crate::commands::{
    Packet, execute_indirect_draw, mesh_1d, mesh_3d, primitive, so_buffer, state_byte_stride,
    wm_hz_op,
};
use crate::identity::Usage;

impl Reader<'_> {
    fn draw(&self, parameters: &Parameters) -> Result<Draw, CommandError> {
        let mut draw = Draw {
            fetch: self.vertex_fetch(parameters)?,
            urb: self.streamer.graphics.urb,
            stream_output: self.stream_output(),
            ..Draw::default()
        };
        self.geometry_stages(&mut draw)?;
        self.with_rendering(draw, parameters.is_tiled)
    }

    /// Adds the state from the clipper on.
    fn with_rendering(&self, mut draw: Draw, is_tiled: bool) -> Result<Draw, CommandError> {
        if !draw.stream_output.rendering_disabled {
            (draw.clip, draw.raster) = (self.clip(is_mesh(&draw))?, self.raster()?);
            // Workarounds draw with every primitive rejected, and leave the later state stale.
            if draw.clip.mode != ClipMode::RejectAll {
                draw.depth_stencil = self.depth_stencil()?;
                self.fragment_stage(&mut draw)?;
                draw.pixel.tiled = is_tiled;
            }
        }
        Ok(draw)
    }
}

impl Streamer {
    pub(super) fn graphics(
        &mut self,
        command: Packet,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        let is_off = |enable| self.is_predicated_off(command, enable);
        match command.opcode() {
            primitive::OPCODE if is_off(primitive::PREDICATE_ENABLE) => {}
            mesh_1d::OPCODE if is_off(mesh_1d::PREDICATE_ENABLE) => {}
            mesh_3d::OPCODE if is_off(mesh_3d::PREDICATE_ENABLE) => {}
            execute_indirect_draw::OPCODE if is_off(execute_indirect_draw::PREDICATE_ENABLE) => {}
            wm_hz_op::OPCODE if is_off(wm_hz_op::PREDICATE_ENABLE) => {}
            primitive::OPCODE => {
                self.draw(&Parameters::of_primitive(command, &self.registers), context)?
            }
            mesh_1d::OPCODE => {
                self.draw_meshes(&MeshParameters::of_1d(command, &self.registers), context)?
            }
            mesh_3d::OPCODE => {
                self.draw_meshes(&MeshParameters::of_3d(command, &self.registers), context)?
            }
            execute_indirect_draw::OPCODE => self.execute_indirect_draw(command, context)?,
            wm_hz_op::OPCODE => self.clear_depth_stencil(command, context)?,
            so_buffer::OPCODE => self.set_stream_buffer(command, context)?,
            _ => self.graphics.set(command),
        }
        Ok(())
    }

    fn execute_indirect_draw(
        &mut self,
        command: Packet,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        use {execute_indirect_draw::*, state_byte_stride::*};
        let (format, is_tiled) = (Arguments::of(command)?, command.flag(TBIMR_ENABLED));
        let mut count = command.get(MAX_COUNT);
        if command.flag(COUNT_BUFFER_INDIRECT_ENABLE) {
            count = count.min(context.memory.get(command.address(COUNT_BUFFER_ADDRESS))?);
        }
        let stride = (self.graphics).get(&state_byte_stride::LAYOUT, 0, context.generation());
        let stride = match stride.flag(BYTE_STRIDE_ENABLE) {
            true => stride.qword(BYTE_STRIDE),
            false => 4 * format.dwords() as u64,
        };
        for number in 0..count {
            let mut arguments = [0; 5];
            let address =
                command.address(ARGUMENT_BUFFER_START_ADDRESS) + stride * u64::from(number);
            (context.memory).read(
                address,
                bytemuck::cast_slice_mut(&mut arguments[..format.dwords()]),
            )?;
            if format == Arguments::Mesh3d {
                let launch = MeshParameters::of_arguments(arguments, number, is_tiled);
                if let Some(journal) = &mut self.journal {
                    journal.note_indirect_draw(launch.to_3d(context.generation()));
                }
                self.draw_meshes(&launch, context)?;
            } else {
                let is_indexed = format == Arguments::DrawIndexed;
                let parameters = Parameters::of_arguments(arguments, is_indexed, number, is_tiled);
                if let Some(journal) = &mut self.journal {
                    journal.note_indirect_draw(parameters.to_primitive(context.generation()));
                }
                self.draw(&parameters, context)?;
            }
        }
        Ok(())
    }

    fn draw(
        &mut self,
        parameters: &Parameters,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        if parameters.is_empty() {
            return Ok(());
        }
        self.submit(self.reader(context).draw(parameters)?, context)
    }

    fn draw_meshes(
        &mut self,
        launch: &MeshParameters,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        if launch.is_empty() {
            return Ok(());
        }
        let reader = self.reader(context);
        self.submit(
            reader.with_rendering(reader.mesh_stages(launch)?, launch.is_tiled)?,
            context,
        )
    }

    fn submit(
        &mut self,
        mut draw: Draw,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        self.follow_clears(&draw, context)?;
        let mut usage = Usage::of_draw(&draw);
        let kernels = draw.shaders.iter().map(|shader| {
            let start = (shader.bindings.bases.instruction, shader.kernel_start);
            let kernel = (context.kernels).get(context.machine, context.memory, start, usage);
            kernel.inspect(|own| usage = usage.after(&own.identity))
        });
        let kernels: Vec<_> = kernels.collect::<Result<_, _>>()?;
        for (shader, kernel) in draw.shaders.iter_mut().zip(&kernels) {
            shader.scratch = shader.scratch.read_in(kernel.scratch_unit);
            context.find_bindless_clears(kernel, &shader.bindings);
            context.note_scratch(shader.scratch, &shader.bindings);
        }
        let drawn = context.engine.draw(context.memory, &kernels, draw);
        let (cycles, statistics) = drawn.map_err(CommandError::Engine)?;
        *context.clock += cycles;
        self.count(&statistics, context);
        self.advance_stream_buffers(statistics.so_bytes_written, context)
    }

    fn follow_clears(
        &self,
        draw: &Draw,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        let (generation, depth) = (
            context.generation(),
            self.reader(context).depth_clear_value(),
        );
        let stages = draw.shaders.iter().map(|shader| shader.payload.stage());
        let surfaces = Vec::from_iter(stages.map(|stage| self.reader(context).surfaces(stage)));
        // A driver's rectangle has an instance for each layer, and its buffers may have more.
        let drawn = |layers: u32| match draw.fetch.topology {
            Topology::RectList => layers.min(draw.fetch.instances),
            _ => layers,
        };
        let state = &mut { draw.depth_stencil };
        (state.depth_buffer.iter_mut())
            .for_each(|(_, surface)| surface.layers = drawn(surface.layers));
        if state.depth_write
            || state.depth_test != Comparison::Always
            || state.depth_bounds.is_some()
        {
            self.fill_zeroed_depth(state, state.depth_write, context)?;
        }
        let ExecutionContext { clears, memory, .. } = context;
        clears.settle(memory);
        clears.use_depth(state, depth, state.depth_write, memory)?;
        for (shader, surfaces) in draw.shaders.iter().zip(surfaces) {
            let stage = shader.payload.stage();
            clears.bind(
                generation,
                (&shader.bindings, surfaces),
                stage == Stage::Fs,
                memory,
            );
            // Drivers clear and resolve through entry 0 of the binding table.
            if stage == Stage::Fs
                && generation.caps().compression != Compression::Unified
                && let Ok(Some(target)) = RenderTarget::new(generation, memory, &shader.bindings, 0)
            {
                let layers = drawn(target.layers());
                if draw.pixel.operation != TargetOperation::FastClear {
                    (0..layers).for_each(|layer| clears.unmark(&target, layer));
                    continue;
                }
                let colour = target.clear_colour(memory)?;
                (0..layers).for_each(|layer| clears.mark(&target, layer, colour));
            }
        }
        Ok(())
    }
}
