//! A journal of the commands that bring a new command streamer to an existing one's state.
//!
//! Two state commands set the same state if they have the same opcode and the same *selectors*: the
//! indices, masks and modify enables that say which parts a command sets. Only the later of two
//! such commands is kept, so the journal does not grow with the number of draws.

use std::collections::HashMap;

use eusim_core::dispatch::GpuAddress;

use super::registers::Registers;
use crate::commands::*;

#[derive(Default)]
pub(super) struct Journal {
    /// The latest command with each opcode and selectors, and its place in the order of arrival.
    state: HashMap<(Opcode, Vec<u32>), (u64, Vec<u32>)>,
    arrivals: u64,
    /// A command that starts the latest dispatch or draw, and does nothing else.
    launch: Vec<u32>,
}

/// The fields that choose which part of its state a command sets. A new command that sets only a
/// part must be listed here.
fn selectors(opcode: Opcode) -> &'static [Field] {
    use {state_base_address::*, state_compute_mode::*, wm_depth_stencil::*};
    match opcode {
        state_base_address::OPCODE => &[
            GENERAL_MODIFY,
            SURFACE_MODIFY,
            DYNAMIC_MODIFY,
            INDIRECT_OBJECT_MODIFY,
            INSTRUCTION_MODIFY,
            BINDLESS_SURFACE_MODIFY,
            BINDLESS_SAMPLER_MODIFY,
        ],
        state_compute_mode::OPCODE => &[LARGE_GRF_MODE_MASK, VARIABLE_REGISTER_SIZE_MASK],
        wm_depth_stencil::OPCODE => &[
            STENCIL_REFERENCE_VALUE_MODIFY_DISABLE,
            STENCIL_TEST_MASK_MODIFY_DISABLE,
            STENCIL_WRITE_MASK_MODIFY_DISABLE,
            STENCIL_STATE_MODIFY_DISABLE,
            DEPTH_STATE_MODIFY_DISABLE,
        ],
        constant_all::OPCODE => &[
            constant_all::SHADER_UPDATE_ENABLE,
            constant_all::POINTER_BUFFER_MASK,
            constant_all::UPDATE_MODE,
        ],
        vf_instancing::OPCODE => &[vf_instancing::VERTEX_ELEMENT_INDEX],
        so_buffer::OPCODE => &[so_buffer::SO_BUFFER_INDEX],
        _ => &[],
    }
}

/// Turns off a walker's post-sync write, which is no part of its dispatch, and may be a timestamp.
fn remove_post_sync(body: Packet, dwords: &mut [u32]) {
    let post_sync = body.nested(compute_walker_body::POST_SYNC);
    post_sync.write(postsync_data::OPERATION, 0, dwords);
}

impl Journal {
    /// Records a command of the render client, before it runs.
    pub fn note(&mut self, command: Packet) {
        let mut dwords = command.dwords().to_vec();
        match command.opcode() {
            pipe_control::OPCODE
            | wm_hz_op::OPCODE
            | execute_indirect_dispatch::OPCODE
            | execute_indirect_draw::OPCODE => {}
            primitive::OPCODE | mesh_1d::OPCODE | mesh_3d::OPCODE | gpgpu_walker::OPCODE => {
                self.launch = dwords
            }
            compute_walker::OPCODE => {
                remove_post_sync(command.nested(compute_walker::BODY), &mut dwords);
                self.launch = dwords;
            }
            vertex_buffers::OPCODE => self.note_vertex_buffers(command),
            opcode => {
                // The stream offset is restored in its register, and is to stay out of memory.
                if opcode == so_buffer::OPCODE {
                    command.write(so_buffer::STREAM_OFFSET_WRITE_ENABLE, 0, &mut dwords);
                    command.write(so_buffer::OFFSET_ADDRESS_ENABLE, 0, &mut dwords);
                }
                self.keep(command, selectors(opcode), dwords);
            }
        }
    }

    /// Keeps a command for each buffer, since a later command may replace any subset of them.
    fn note_vertex_buffers(&mut self, command: Packet) {
        use vertex_buffer_state::*;
        for buffer in command.elements(vertex_buffers::VERTEX_BUFFER_STATE) {
            let buffer = command.nested(buffer);
            let mut dwords = Header::blank_command(vertex_buffers::OPCODE, 5);
            (dwords[1..].iter_mut().zip(buffer.dwords())).for_each(|(to, from)| *to = *from);
            self.keep(
                buffer,
                &[VERTEX_BUFFER_INDEX, ADDRESS_MODIFY_ENABLE],
                dwords,
            );
        }
    }

    fn keep(&mut self, packet: Packet, selectors: &[Field], dwords: Vec<u32>) {
        let selected = selectors.iter().map(|&field| packet.get(field)).collect();
        self.arrivals += 1;
        let key = (Header(dwords[0]).opcode(), selected);
        self.state.insert(key, (self.arrivals, dwords));
    }

    /// Records one dispatch of an `EXECUTE_INDIRECT_DISPATCH`: the one whose size is at
    /// `arguments`.
    pub fn note_indirect_dispatch(&mut self, command: Packet, arguments: GpuAddress) {
        use execute_indirect_dispatch::*;
        let mut dwords = command.dwords().to_vec();
        command.write(MAX_COUNT, 1, &mut dwords);
        command.write(COUNT_BUFFER_INDIRECT_ENABLE, 0, &mut dwords);
        command.write_address(ARGUMENT_BUFFER_START_ADDRESS, arguments, &mut dwords);
        remove_post_sync(command.nested(BODY), &mut dwords);
        self.launch = dwords;
    }

    /// Records one draw of an `EXECUTE_INDIRECT_DRAW`, as a direct command. An indirect command of
    /// one draw would not do, because it gives the shaders a draw ID of zero.
    pub fn note_indirect_draw(&mut self, direct: Vec<u32>) {
        self.launch = direct;
    }

    /// A batch that restores the state and `registers`, and starts the latest dispatch or draw.
    pub fn batch(&self, registers: &Registers) -> Vec<u32> {
        let mut state = Vec::from_iter(self.state.values());
        state.sort_unstable();
        let mut batch = Vec::from_iter(state.into_iter().flat_map(|(_, dwords)| dwords).copied());
        for load in registers.loads_for_launch() {
            let mut command = Header::blank_command(mi_load_register_imm::OPCODE, 3);
            command[1..].copy_from_slice(&load);
            batch.extend(command);
        }
        batch.extend(&self.launch);
        batch.extend(Header::blank_command(mi_batch_buffer_end::OPCODE, 1));
        batch
    }
}
