//! Turns the two compute walkers, with the state before them, into a dispatch.

use eusim_core::bindless::Bindless;
use eusim_core::dispatch::{ComputeDispatch, WalkOrder};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs, Units32};
use eusim_core::state::{ComputePayload, PushSource, SimdWidth};
use eusim_units::Memory;

use super::context::ExecutionContext;
use super::flush::Flush;
use super::registers::Register;
use super::state::Streamer;
use super::threads;
use crate::CommandError;
use crate::commands::{
    Opcode, Packet, btd, cfe_state, compute_walker, compute_walker_body, execute_indirect_dispatch,
    gpgpu_walker, interface_descriptor_data as descriptor, media_curbe_load,
    media_interface_descriptor_load, media_vfe_state, postsync_data,
};
use crate::identity::Usage;

pub(super) const OPCODES: [Opcode; 8] = [
    media_vfe_state::OPCODE,
    media_curbe_load::OPCODE,
    media_interface_descriptor_load::OPCODE,
    gpgpu_walker::OPCODE,
    cfe_state::OPCODE,
    btd::OPCODE,
    compute_walker::OPCODE,
    execute_indirect_dispatch::OPCODE,
];

/// The timeout in cycles for each code of Dispatch Timeout Counter.
const TIMEOUTS: [u32; 8] = [64, 128, 192, 256, 512, 1024, 2048, 4096];
/// The codes of Tile Layout that drivers use.
const LINEAR: u32 = 0;
const TILE_Y_32BPE: u32 = 1;
/// The post-sync Operation that writes the walker's timestamps.
const WRITE_TIMESTAMPS: u32 = 3;

impl Streamer {
    /// Runs one of [`OPCODES`].
    pub(super) fn compute(
        &mut self,
        command: Packet,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        let state = &mut self.compute;
        match command.opcode() {
            media_vfe_state::OPCODE => {
                use media_vfe_state::*;
                state.fusion_disabled = command.flag(FUSED_EU_DISPATCH);
                state.scratch =
                    threads::scratch_slots(command, SCRATCH_SPACE_BASE_POINTER, PER_THREAD_SCRATCH)
            }
            cfe_state::OPCODE => {
                state.fusion_disabled = command.flag(cfe_state::FUSED_EU_DISPATCH);
                state.scratch = threads::scratch_surface(command, cfe_state::SCRATCH_SPACE_BUFFER)
            }
            btd::OPCODE => {
                state.timeout_code = command.get(btd::DISPATCH_TIMEOUT_COUNTER);
                state.bindless_scratch =
                    threads::scratch_surface(command, btd::SCRATCH_SPACE_BUFFER);
            }
            media_curbe_load::OPCODE => {
                state.curbe = command.get(media_curbe_load::DATA_START_ADDRESS)
            }
            media_interface_descriptor_load::OPCODE => {
                state.descriptors = command.get(media_interface_descriptor_load::DATA_START_ADDRESS)
            }
            gpgpu_walker::OPCODE => self.gpgpu_walker(command, context)?,
            compute_walker::OPCODE => {
                use compute_walker::*;
                if !self.is_predicated_off(command, PREDICATE_ENABLE) {
                    let size =
                        (command.flag(INDIRECT_PARAMETER_ENABLE)).then(|| self.group_counts());
                    self.compute_walker(command.nested(BODY), size, context)?
                }
            }
            _ => self.execute_indirect_dispatch(command, context)?,
        }
        Ok(())
    }

    /// The group counts that an indirect dispatch has loaded into registers.
    fn group_counts(&self) -> [u32; 3] {
        Register::DISPATCH_DIMENSIONS.map(|register| self.registers.get(register))
    }

    fn execute_indirect_dispatch(
        &mut self,
        command: Packet,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        use execute_indirect_dispatch::*;
        if self.is_predicated_off(command, PREDICATE_ENABLE) {
            return Ok(());
        }
        let mut count = command.get(MAX_COUNT);
        if command.flag(COUNT_BUFFER_INDIRECT_ENABLE) {
            count = count.min(context.memory.get(command.address(COUNT_BUFFER_ADDRESS))?);
        }
        for index in 0..u64::from(count) {
            let address = command.address(ARGUMENT_BUFFER_START_ADDRESS) + 12 * index;
            let size = context.memory.get(address)?;
            if let Some(journal) = &mut self.journal {
                journal.note_indirect_dispatch(command, address);
            }
            self.compute_walker(command.nested(BODY), Some(size), context)?;
        }
        Ok(())
    }

    /// The part of a dispatch that the interface descriptor gives on every generation.
    fn described(
        &self,
        generation: Generation,
        data: Packet,
        simd: SimdWidth,
    ) -> Result<ComputeDispatch, CommandError> {
        use descriptor::*;
        Ok(ComputeDispatch {
            payload: ComputePayload {
                simd,
                emit_local_id: [false; 3],
                stack_ids: data.flag(BTD_MODE),
                inline_data: false,
                push_source: PushSource::Curbe,
                cross_thread_read_length: Units32(data.get(CROSS_THREAD_READ_LENGTH)),
                per_thread_read_length: Units32(data.get(CONSTANT_URB_ENTRY_READ_LENGTH)),
            },
            kernel_start: Bytes(data.offset(KERNEL_START_POINTER)),
            grfs: self.register_mode.compute_grfs(data, REGISTERS_PER_THREAD),
            retain_denormals: false,
            bindings: self.bindings(
                generation,
                data.offset(BINDING_TABLE_POINTER),
                data.offset(SAMPLER_STATE_POINTER),
            ),
            scratch: self.compute.scratch,
            slm: threads::slm_size(data, SLM_SIZE)?,
            preferred_slm: threads::preferred_slm(data, PREFERRED_SLM_ALLOCATION_SIZE, generation)?,
            barriers: threads::barriers(data, NUMBER_OF_BARRIERS, BARRIER_ENABLE),
            threads_per_group: data.get(THREADS_IN_GROUP),
            fusion_disabled: self.compute.fusion_disabled,
            right_mask: u32::MAX,
            local_size: [1; 3],
            walk_order: WalkOrder::Xyz,
            first_group: [0; 3],
            end_group: [0; 3],
            indirect_data: 0,
            indirect_length: Bytes(0),
            inline_data: [0; 64],
            proposed: None,
        })
    }

    fn gpgpu_walker(
        &mut self,
        walker: Packet,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        use gpgpu_walker::*;
        if self.is_predicated_off(walker, PREDICATE_ENABLE) {
            return Ok(());
        }
        let generation = context.generation();
        let dwords: [u32; 8] = context.memory.get(
            self.dynamic_state(self.compute.descriptors)
                + u64::from(32 * walker.get(INTERFACE_DESCRIPTOR_OFFSET)),
        )?;
        let data = Packet::new(&descriptor::LAYOUT, generation, &dwords).check()?;
        let mut state = self.described(generation, data, threads::simd_size(walker, SIMD_SIZE)?)?;
        (state.payload.push_source, state.indirect_data) = match walker.get(INDIRECT_DATA_LENGTH) {
            0 => (
                PushSource::Curbe,
                self.dynamic_state(self.compute.curbe)
                    + u64::from(32 * data.get(descriptor::CONSTANT_URB_ENTRY_READ_OFFSET)),
            ),
            _ => (
                PushSource::Indirect,
                self.heaps.indirect_object + walker.address(INDIRECT_DATA_START_ADDRESS),
            ),
        };
        state.threads_per_group = walker.get(THREAD_WIDTH_COUNTER_MAXIMUM) + 1;
        if state.barriers > 0 {
            // A barrier would wait for the descriptor's count, and not for the walker's threads.
            let is_same = |count| count == state.threads_per_group;
            data.require(descriptor::THREADS_IN_GROUP, is_same)?;
        }
        state.indirect_length = Bytes(
            state.payload.cross_thread_read_length.bytes().0
                + state.threads_per_group * state.payload.per_thread_read_length.bytes().0,
        );
        state.first_group = [STARTING_X, STARTING_Y, STARTING_RESUME_Z].map(|id| walker.get(id));
        state.end_group = match walker.flag(INDIRECT_PARAMETER_ENABLE) {
            true => self.group_counts(),
            false => [X_DIMENSION, Y_DIMENSION, Z_DIMENSION].map(|count| walker.get(count)),
        };
        state.right_mask = walker.get(RIGHT_EXECUTION_MASK);
        // A group is one row of threads, so the bottom row's mask applies to every thread.
        let lanes = state.payload.simd.lanes();
        walker.require(BOTTOM_EXECUTION_MASK, |mask| mask.trailing_ones() >= lanes)?;
        let entries = data.get(descriptor::BINDING_TABLE_ENTRY_COUNT);
        (context.clears).bind(
            generation,
            (&state.bindings, entries),
            false,
            context.memory,
        );
        self.launch(state, context)
    }

    fn compute_walker(
        &mut self,
        body: Packet,
        indirect_size: Option<[u32; 3]>,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        use compute_walker_body::*;
        let (generation, simd) = (context.generation(), threads::simd_size(body, SIMD_SIZE)?);
        let mut state = self.described(generation, body.nested(INTERFACE_DESCRIPTOR), simd)?;
        let emitted = body.get(EMIT_LOCAL) * body.get(GENERATE_LOCAL_ID);
        state.payload.emit_local_id = [0, 1, 2].map(|axis| emitted >> axis & 1 != 0);
        state.payload.inline_data = body.flag(EMIT_INLINE_PARAMETER);
        state.walk_order = walk_order(body, emitted != 0)?;
        state.right_mask = body.get(EXECUTION_MASK);
        state.local_size =
            [LOCAL_X_MAXIMUM, LOCAL_Y_MAXIMUM, LOCAL_Z_MAXIMUM].map(|last| body.get(last) + 1);
        state.end_group = indirect_size
            .unwrap_or([X_DIMENSION, Y_DIMENSION, Z_DIMENSION].map(|count| body.get(count)));
        state.first_group = [STARTING_X, STARTING_Y, STARTING_Z].map(|id| body.get(id));
        state.indirect_data =
            state.bindings.bases.general_state + body.address(INDIRECT_DATA_START_ADDRESS);
        state.indirect_length = Bytes(body.get(INDIRECT_DATA_LENGTH));
        state.inline_data[..32].copy_from_slice(bytemuck::bytes_of(&body.array::<8>(INLINE_DATA)));

        // iris leaves Binding Table Entry Count at zero here, so try all 31 that it can count.
        context.clears.settle(context.memory);
        (context.clears).bind(generation, (&state.bindings, 31), false, context.memory);

        let started = context.timestamp();
        self.launch(state, context)?;
        post_sync(body.nested(POST_SYNC), started, context)
    }

    fn launch(
        &mut self,
        mut state: ComputeDispatch,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        let groups = (0..3)
            .map(|axis| u64::from(state.end_group[axis].saturating_sub(state.first_group[axis])))
            .fold(1, u64::wrapping_mul);
        if groups == 0 {
            return Ok(());
        }
        context.clears.settle(context.memory);
        let items = threads::items_in_group(
            state.threads_per_group,
            state.payload.simd,
            state.right_mask,
        );
        self.registers
            .add(Register::CS_INVOCATIONS, groups.wrapping_mul(items.into()));
        let kernel = context.kernels.get(
            context.machine,
            context.memory,
            (state.bindings.bases.instruction, state.kernel_start),
            Usage::Compute,
        )?;
        let note = context.kernels.notebook.dispatch_note();
        context.engine.note_dispatch(note);
        context.find_bindless_clears(&kernel, &state.bindings);
        state.scratch = state.scratch.read_in(kernel.scratch_unit);
        context.note_scratch(state.scratch, &state.bindings);
        let cycles = if state.payload.stack_ids {
            let bindless = Bindless {
                bindings: state.bindings,
                scratch: self.compute.bindless_scratch.read_in(kernel.scratch_unit),
                // Only a shader's record gives its register count, so slots have room for the most.
                grfs: if self.register_mode.is_variable {
                    Grfs(256)
                } else {
                    state.grfs
                },
                timeout: TIMEOUTS[self.compute.timeout_code as usize],
            };
            context.note_scratch(bindless.scratch, &bindless.bindings);
            let base = state.bindings.bases.instruction;
            let load = &mut |memory: &Memory, start| {
                context
                    .kernels
                    .get(context.machine, memory, (base, start), Usage::Ordinary)
            };
            context
                .engine
                .spawn(context.memory, (&kernel, state), bindless, load)
        } else {
            context.engine.dispatch(context.memory, &kernel, state)
        };
        *context.clock += cycles.map_err(CommandError::Engine)?;
        Ok(())
    }
}

/// The order of local IDs, which matters only if the walker `emits_ids`.
fn walk_order(body: Packet, emits_ids: bool) -> Result<WalkOrder, CommandError> {
    use {WalkOrder::*, compute_walker_body::*};
    let order = body.pick(WALK_ORDER, &[Xyz, Xzy, Yxz, Yzx, Zxy, Zyx])?;
    if !emits_ids {
        return Ok(order);
    }
    // A narrower message would make the walker interleave the IDs of fused threads.
    body.require(MESSAGE_SIMD, |code| code == body.get(SIMD_SIZE))?;
    match (body.get(TILE_LAYOUT), order) {
        (LINEAR, _) => Ok(order),
        (TILE_Y_32BPE, Yxz) => Ok(TileY),
        _ => Err(body.not_modelled(TILE_LAYOUT)),
    }
}

/// Does a walker's post-sync flush and write. `started` is the timestamp of the walker's start.
fn post_sync(
    data: Packet,
    started: u64,
    context: &mut ExecutionContext,
) -> Result<(), CommandError> {
    use postsync_data::*;
    context.flush(Flush::of_post_sync(data, context.machine));
    let (operation, address) = (data.get(OPERATION), data.address(DESTINATION_ADDRESS));
    if operation != WRITE_TIMESTAMPS {
        return context.post_sync(operation, address, data.qword(IMMEDIATE_DATA));
    }
    // Four timestamps: the context's and the global one at the start, and then both at the end.
    let times = [started, started, context.timestamp(), context.timestamp()];
    let narrow = times.map(|time| time as u32);
    let bytes = match context.generation().caps().has_wide_timestamps {
        true => bytemuck::bytes_of(&times),
        false => bytemuck::bytes_of(&narrow),
    };
    Ok(context.memory.write_marked(address, bytes, true)?)
}
