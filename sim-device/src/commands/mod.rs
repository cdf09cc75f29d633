//! The commands of every generation, field by field, under the names of Mesa's genxml. A field that
//! only Intel's runtime describes has that name.
//!
//! Each field is read, or is ignored for a stated reason, or must hold its default. Any other bit
//! that is set, and any other command, is an error that names it.

mod blitter;
mod coarse;
mod compute;
mod fetch;
mod header;
mod layout;
mod memory_interface;
mod output;
mod packet;
mod rasterizer;
mod reasons;
mod render;
mod shaders;
#[cfg(test)]
mod tests;
mod unread;

use std::collections::HashMap;
use std::sync::LazyLock;

use eusim_core::platform::Generation;

pub(crate) use self::header::{Client, Header};
pub use self::layout::Treatment;
pub(crate) use self::layout::{Field, Layout, Opcode};
pub use self::packet::FieldReading;
pub(crate) use self::packet::Packet;
pub(crate) use self::{
    blitter::*, coarse::*, compute::*, fetch::*, memory_interface::*, output::*, rasterizer::*,
    render::*, shaders::*,
};
use crate::CommandError;

fn layouts() -> impl Iterator<Item = &'static Layout> {
    let tables = [
        blitter::LAYOUTS,
        coarse::LAYOUTS,
        compute::LAYOUTS,
        fetch::LAYOUTS,
        memory_interface::LAYOUTS,
        output::LAYOUTS,
        rasterizer::LAYOUTS,
        render::LAYOUTS,
        shaders::LAYOUTS,
    ];
    tables.into_iter().flatten().copied()
}

/// The layouts that have an opcode, on one generation or another, each with its variant's index.
static BY_OPCODE: LazyLock<HashMap<Opcode, Vec<(&Layout, usize)>>> = LazyLock::new(|| {
    let mut all = HashMap::<_, Vec<_>>::new();
    for layout in layouts() {
        for (variant, &(opcode, _)) in layout.variants.iter().enumerate() {
            all.entry(opcode).or_default().push((layout, variant));
        }
    }
    all
});

/// Finds the layout of the command that starts `dwords`, without checking its fields. Returns
/// `None` for a command that is ignored as a whole.
pub(crate) fn identify(
    generation: Generation,
    dwords: &[u32],
) -> Result<Option<Packet<'_>>, CommandError> {
    let header = Header(dwords.first().copied().unwrap_or(0));
    let (opcode, dwords) = (
        header.opcode(),
        &dwords[..header.length().min(dwords.len())],
    );
    let packets = BY_OPCODE.get(&opcode).into_iter().flatten();
    let mut elsewhere = None;
    for &(layout, variant) in packets {
        let mut packet = Packet::new(layout, generation, dwords);
        packet.variant = variant;
        if layout.is_on(generation) {
            return Ok(Some(packet));
        }
        elsewhere = Some(packet.name());
    }
    match (unread::find(opcode), elsewhere) {
        (Some((_, Some(_))), _) => Ok(None),
        (Some((name, None)), _) => Err(CommandError::not_modelled(name)),
        (None, Some(name)) => Err(CommandError::Invalid(format!("{generation} has no {name}"))),
        (None, None) => Err(CommandError::not_modelled(format!(
            "the command {opcode:#06x}"
        ))),
    }
}

/// How eusim interprets a command: field by field, or not at all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CommandReading {
    Fields {
        name: String,
        /// The fields in the order of their bits, with nested structures flattened.
        fields: Vec<FieldReading>,
    },
    Ignored {
        name: &'static str,
        reason: &'static str,
    },
}

/// Decodes a command, and fails if the command streamer would refuse it for its fields alone.
pub fn read_command(
    generation: Generation,
    dwords: &[u32],
) -> Result<CommandReading, CommandError> {
    let Some(packet) = identify(generation, dwords)? else {
        let opcode = Header(dwords.first().copied().unwrap_or(0)).opcode();
        let (name, reason) = unread::find(opcode).unwrap_or_default();
        let reason = reason.unwrap_or_default();
        return Ok(CommandReading::Ignored { name, reason });
    };
    Ok(CommandReading::Fields {
        name: packet.name(),
        fields: packet.check()?.readings(),
    })
}
