//! The 3D pipeline's state. Commands are kept as they come, and read when a draw needs them, so
//! pointers that a draw does not use may be stale.

use std::collections::HashMap;

use eusim_core::bits::set_bits;
use eusim_core::draw::{ConstantBuffer, Urb, UrbAllocation};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Units32};

use crate::commands::*;

/// The parts of `3DSTATE_WM_DEPTH_STENCIL` that a command can leave as they were, from Gen12 on.
#[derive(Clone, Copy)]
pub(super) enum DepthStencilPart {
    References,
    TestMasks,
    WriteMasks,
    Stencil,
    Depth,
}

/// The stages that have constants: vertex, hull, domain, geometry and pixel, in that order.
const STAGES: usize = 5;

pub(super) struct GraphicsState {
    /// The latest command of each layout, by the layout's name and a number. The number is the
    /// command's variant, or the index of the buffer, element or part that the command sets.
    latest: HashMap<(&'static str, usize), Vec<u32>>,
    pub(super) constants: [[ConstantBuffer; 4]; STAGES],
    pub(super) urb: Urb,
    /// The addresses by Vertex Buffer Index. They are kept apart, because a buffer's new state can
    /// leave its address as it was.
    pub(super) vertex_buffer_addresses: [u64; 64],
}

const NO_CONSTANTS: [ConstantBuffer; 4] = [ConstantBuffer {
    address: 0,
    length: Units32(0),
}; 4];

impl Default for GraphicsState {
    fn default() -> Self {
        let none = allocation(0, 0, 0);
        Self {
            latest: HashMap::new(),
            constants: [NO_CONSTANTS; STAGES],
            urb: Urb {
                vs: none,
                hs: none,
                ds: none,
                gs: none,
                task: none,
                mesh: none,
            },
            vertex_buffer_addresses: [0; 64],
        }
    }
}

/// Converts a URB command's fields: the start in 8 KiB units, and the size in 64 bytes less one.
fn allocation(start: u32, size: u32, entries: u32) -> UrbAllocation {
    UrbAllocation {
        start: Bytes(8192 * start),
        entry_size: Bytes(64 * (size + 1)),
        entries,
    }
}

impl GraphicsState {
    /// Takes a command that only sets state.
    pub(super) fn set(&mut self, command: Packet) {
        let get = |field| command.get(field);
        match command.opcode() {
            vertex_buffers::OPCODE => {
                for buffer in command.elements(vertex_buffers::VERTEX_BUFFER_STATE) {
                    self.set_vertex_buffer(command.nested(buffer));
                }
            }
            vf_instancing::OPCODE => {
                self.keep(command, get(vf_instancing::VERTEX_ELEMENT_INDEX) as usize)
            }
            wm_depth_stencil::OPCODE => self.set_depth_stencil(command),
            constant::OPCODE => {
                self.constants[command.variant] = std::array::from_fn(|number| ConstantBuffer {
                    address: command.address(constant::BUFFER.at(number)),
                    length: Units32(get(constant::READ_LENGTH.at(number))),
                })
            }
            constant_all::OPCODE => self.set_all_constants(command),
            urb::OPCODE => {
                use urb::*;
                *self.allocation(command.variant) = allocation(
                    get(STARTING_ADDRESS),
                    get(ENTRY_ALLOCATION_SIZE),
                    get(NUMBER_OF_ENTRIES),
                )
            }
            urb_alloc::OPCODE => {
                use urb_alloc::*;
                *self.allocation(command.variant) = allocation(
                    get(STARTING_ADDRESS),
                    get(ENTRY_ALLOCATION_SIZE),
                    get(NUMBER_OF_ENTRIES),
                )
            }
            drawing_rectangle::OPCODE => self.keep(command, 0),
            _ => self.keep(command, command.variant),
        }
    }

    /// A stage's URB allocation, chosen by the variant of the command that sets it.
    fn allocation(&mut self, variant: usize) -> &mut UrbAllocation {
        let Urb {
            vs,
            hs,
            ds,
            gs,
            task,
            mesh,
        } = &mut self.urb;
        [vs, hs, ds, gs, task, mesh][variant]
    }

    fn set_vertex_buffer(&mut self, buffer: Packet) {
        use vertex_buffer_state::*;
        let index = buffer.get(VERTEX_BUFFER_INDEX) as usize;
        if buffer.flag(ADDRESS_MODIFY_ENABLE) {
            self.vertex_buffer_addresses[index] = buffer.address(BUFFER_STARTING_ADDRESS);
        }
        self.keep(buffer, index);
    }

    fn set_depth_stencil(&mut self, command: Packet) {
        use {DepthStencilPart::*, wm_depth_stencil::*};
        for (part, modify_disable) in [
            (References, STENCIL_REFERENCE_VALUE_MODIFY_DISABLE),
            (TestMasks, STENCIL_TEST_MASK_MODIFY_DISABLE),
            (WriteMasks, STENCIL_WRITE_MASK_MODIFY_DISABLE),
            (Stencil, STENCIL_STATE_MODIFY_DISABLE),
            (Depth, DEPTH_STATE_MODIFY_DISABLE),
        ] {
            if !command.flag(modify_disable) {
                self.keep(command, part as usize);
            }
        }
    }

    fn set_all_constants(&mut self, command: Packet) {
        use {constant_all::*, constant_all_data::*};
        for stage in set_bits(command.get(SHADER_UPDATE_ENABLE)) {
            if !command.flag(UPDATE_MODE) {
                self.constants[stage] = NO_CONSTANTS;
            }
            for (index, number) in set_bits(command.get(POINTER_BUFFER_MASK)).enumerate() {
                let data = command.nested(CONSTANT_BODY.at(index));
                self.constants[stage][number] = ConstantBuffer {
                    address: data.address(POINTER_TO_CONSTANT_BUFFER),
                    length: Units32(data.get(CONSTANT_BUFFER_READ_LENGTH)),
                };
            }
        }
    }

    pub(super) fn keep(&mut self, packet: Packet, number: usize) {
        let kept = self.latest.entry((packet.layout.name, number));
        packet.dwords().clone_into(kept.or_default());
    }

    /// The latest command with this layout and number, or all zeros if none was sent.
    pub(super) fn get(
        &self,
        layout: &'static Layout,
        number: usize,
        generation: Generation,
    ) -> Packet<'_> {
        let dwords = self.latest.get(&(layout.name, number));
        let mut packet = Packet::new(layout, generation, dwords.map_or(&[], Vec::as_slice));
        packet.variant = number;
        packet
    }
}
