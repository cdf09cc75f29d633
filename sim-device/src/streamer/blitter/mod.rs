//! The copy engine's commands.

mod images;
mod linear;

use super::Surroundings;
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

/// The bytes that a blit reads and writes.
type Traffic = u64;

/// A corner's coordinates are signed, and a rectangle is cut off at zero.
fn corner(command: Packet, fields: [Field; 2]) -> [u32; 2] {
    fields.map(|field| (command.get(field) as i16).max(0) as u32)
}

/// The width and the height between two corners.
fn extent(near: [u32; 2], far: [u32; 2]) -> [u32; 2] {
    [0, 1].map(|axis| far[axis].saturating_sub(near[axis]))
}
