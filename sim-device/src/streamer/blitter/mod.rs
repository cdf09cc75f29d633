//! The copy engine's commands.
//!
//! | Commands | Platforms | Move |
//! |---|---|---|
//! | `XY_SRC_COPY_BLT`, `XY_COLOR_BLT` | Up to Gen12 | Linear images, with only the plain raster operation |
//! | `XY_BLOCK_COPY_BLT`, `XY_FAST_COLOR_BLT` | From Gen12 | Linear or tiled images with one sample |
//! | `MEM_COPY`, `MEM_SET` | From Xe2 | Bytes |

mod images;
mod linear;
mod rectangle;

use super::context::ExecutionContext;
use crate::CommandError;
use crate::commands::*;

pub(super) fn execute(command: Packet, context: &mut ExecutionContext) -> Result<(), CommandError> {
    let traffic = match command.opcode() {
        xy_block_copy_blt::OPCODE => images::copy(command, context)?,
        xy_fast_color_blt::OPCODE => images::fill(command, context)?,
        mem_copy::OPCODE => linear::mem_copy(command, context.memory)?,
        mem_set::OPCODE => linear::mem_set(command, context.memory)?,
        xy_src_copy_blt::OPCODE => linear::source_copy(command, context.memory)?,
        xy_color_blt::OPCODE => linear::colour_fill(command, context.memory)?,
        _ => return Err(CommandError::not_modelled(command.name())),
    };
    *context.clock += traffic / u64::from(context.machine.dram.bytes_per_cycle);
    Ok(())
}
