//! Stream output's state, and the offsets that last from draw to draw.

use eusim_core::draw::{Buffer, Declaration, Reorder, StreamBuffer, StreamOutput};

use super::reader::Reader;
use crate::CommandError;
use crate::commands::{Packet, so_buffer, so_decl, so_decl_list, streamout};
use crate::streamer::context::ExecutionContext;
use crate::streamer::registers::Register;
use crate::streamer::state::Streamer;

pub(super) fn reorder(is_trailing: bool) -> Reorder {
    if is_trailing {
        Reorder::Trailing
    } else {
        Reorder::Leading
    }
}

impl Streamer {
    pub(super) fn set_stream_buffer(
        &mut self,
        command: Packet,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        use so_buffer::*;
        // From Gen12 on, each buffer also has a command of its own.
        let own = command.variant.checked_sub(1);
        let number = own.unwrap_or(command.get(SO_BUFFER_INDEX) as usize);
        self.graphics.keep(command, number);
        if !command.flag(SO_BUFFER_ENABLE) || !command.flag(STREAM_OFFSET_WRITE_ENABLE) {
            return Ok(());
        }
        let offset = match command.get(STREAM_OFFSET) {
            u32::MAX if command.flag(OFFSET_ADDRESS_ENABLE) => {
                context.memory.get(command.address(OFFSET_ADDRESS))?
            }
            u32::MAX => return Ok(()),
            offset => offset,
        };
        self.set_stream_offset(number, offset, context)
    }

    fn set_stream_offset(
        &mut self,
        number: usize,
        offset: u32,
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        use so_buffer::*;
        self.registers
            .set(Register::stream_offset(number as u32), offset);
        let command = self.graphics.get(&LAYOUT, number, context.generation());
        if command.flag(OFFSET_ADDRESS_ENABLE) {
            (context.memory).write(command.address(OFFSET_ADDRESS), &offset.to_le_bytes())?;
        }
        Ok(())
    }

    pub(super) fn advance_stream_buffers(
        &mut self,
        written: [u32; 4],
        context: &mut ExecutionContext,
    ) -> Result<(), CommandError> {
        for (number, written) in written
            .into_iter()
            .enumerate()
            .filter(|&(_, written)| written > 0)
        {
            let offset = self.registers.get(Register::stream_offset(number as u32));
            self.set_stream_offset(number, offset.wrapping_add(written), context)?;
        }
        Ok(())
    }
}

impl Reader<'_> {
    pub(super) fn stream_output(&self) -> StreamOutput {
        use streamout::*;
        let command = self.get(&LAYOUT);
        let buffer = |number: usize| {
            let buffer = self.numbered(&so_buffer::LAYOUT, number);
            buffer
                .flag(so_buffer::SO_BUFFER_ENABLE)
                .then(|| StreamBuffer {
                    buffer: Buffer {
                        address: buffer.address(so_buffer::SURFACE_BASE_ADDRESS),
                        size: 4 * (buffer.qword(so_buffer::SURFACE_SIZE) + 1),
                    },
                    pitch: command.get(BUFFER_SURFACE_PITCH.at(number)),
                    offset: (self.streamer.registers).get(Register::stream_offset(number as u32)),
                })
        };
        StreamOutput {
            declarations: (command.flag(SO_FUNCTION_ENABLE))
                .then(|| std::array::from_fn(|stream| self.declarations(stream))),
            buffers: std::array::from_fn(buffer),
            reorder: reorder(command.flag(REORDER_MODE)),
            render_stream: command.get(RENDER_STREAM_SELECT),
            rendering_disabled: match command.get(FORCE_RENDERING) {
                0 | 1 => command.flag(RENDERING_DISABLE),
                forced => forced == 2,
            },
        }
    }

    fn declarations(&self, stream: usize) -> Vec<Declaration> {
        use {so_decl::*, so_decl_list::*};
        let list = self.get(&so_decl_list::LAYOUT);
        let read_offset = streamout::STREAM_VERTEX_READ_OFFSET.at(stream);
        let first_slot = 2 * self.get(&streamout::LAYOUT).get(read_offset);
        let entries = 0..list.get(NUM_ENTRIES.at(stream)) as usize;
        let declarations = entries.map(|entry| {
            // An entry holds a declaration of each of the four streams.
            let declaration = list.nested(ENTRY.at(4 * entry + stream));
            Declaration {
                buffer: declaration.get(OUTPUT_BUFFER_SLOT) as u8,
                slot: (!declaration.flag(HOLE_FLAG))
                    .then(|| first_slot + declaration.get(REGISTER_INDEX)),
                components: declaration.get(COMPONENT_MASK) as u8,
            }
        });
        declarations.collect()
    }
}
