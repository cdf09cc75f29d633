//! The copy engine's commands.

mod images;
mod linear;
mod rectangle;

use super::surroundings::Surroundings;
use crate::CommandError;
use crate::commands::*;

pub(super) fn execute(command: Packet, around: &mut Surroundings) -> Result<(), CommandError> {
    let traffic = match command.opcode() {
        xy_block_copy_blt::OPCODE => images::copy(command, around)?,
        xy_fast_color_blt::OPCODE => images::fill(command, around)?,
        mem_copy::OPCODE => linear::mem_copy(command, around.memory)?,
        mem_set::OPCODE => linear::mem_set(command, around.memory)?,
        xy_src_copy_blt::OPCODE => linear::source_copy(command, around.memory)?,
        xy_color_blt::OPCODE => linear::colour_fill(command, around.memory)?,
        _ => return Err(CommandError::not_modelled(command.name())),
    };
    *around.clock += traffic / u64::from(around.machine.dram.bytes_per_cycle);
    Ok(())
}
