//! A command's dwords, and how long it is.

use eusim_core::bits::{Bits, bit, bits};
use eusim_core::dispatch::GpuAddress;
use eusim_units::Memory;

use crate::CommandError;

/// A dword of a command or of a piece of state, and bits of it.
pub(super) type Field = (usize, Bits);

/// Xe2's flush and stall, with a client of its own.
pub(super) const RESOURCE_BARRIER: u32 = 0xac00;
const CLIENT: Bits = bits(31, 29);
const MI_OPCODE: Bits = bits(28, 23);
const BLITTER_OPCODE: Bits = bits(28, 22);
const RENDER_OPCODE: Bits = bits(31, 16);
const RENDER_PIPELINE: Bits = bits(28, 27);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Opcode {
    Mi(u32),
    Blitter(u32),
    /// The header's whole upper word.
    Render(u32),
}

/// Dwords past the end read as zero, as the fields that a generation's shorter command lacks do.
#[derive(Clone, Copy)]
pub(crate) struct Dwords<'a>(pub &'a [u32]);

impl<'a> Dwords<'a> {
    pub fn dword(self, index: usize) -> u32 {
        self.0.get(index).copied().unwrap_or(0)
    }

    pub fn get(self, (index, field): Field) -> u32 {
        field.of(self.dword(index))
    }

    /// A field that is the upper bits of an offset.
    pub fn aligned(self, (index, field): Field) -> u32 {
        self.dword(index) & field.place(!0)
    }

    pub fn flag(self, index: usize, at: u8) -> bool {
        self.get((index, bit(at))) != 0
    }

    pub fn qword(self, index: usize) -> u64 {
        bytemuck::cast([self.dword(index), self.dword(index + 1)])
    }

    /// An address in two dwords, whose low `alignment` bits are other fields.
    pub fn address(self, index: usize, alignment: u32) -> GpuAddress {
        (self.qword(index) & ((1 << 48) - 1)) >> alignment << alignment
    }

    pub fn from(self, index: usize) -> Dwords<'a> {
        Self(self.0.get(index..).unwrap_or_default())
    }
}

pub(super) fn reserved(field: &str, value: u32) -> CommandError {
    CommandError::Invalid(format!("{field} has the reserved value {value}"))
}

pub(super) fn pick<T: Copy>(field: &str, values: &[T], index: u32) -> Result<T, CommandError> {
    values
        .get(index as usize)
        .copied()
        .ok_or_else(|| reserved(field, index))
}

/// Reads the command that `header` starts at `address`.
pub(super) fn fetch(
    memory: &Memory,
    address: GpuAddress,
    header: u32,
    dwords: &mut Vec<u32>,
) -> Result<Opcode, CommandError> {
    let (opcode, length) = match CLIENT.of(header) {
        0 => {
            let opcode = MI_OPCODE.of(header);
            let length = match opcode {
                ..0x10 => None,
                super::mi::STORE_DATA_IMM => Some(bits(9, 0)),
                super::mi::FLUSH_DW => Some(bits(5, 0)),
                _ => Some(bits(7, 0)),
            };
            (Opcode::Mi(opcode), length)
        }
        2 => (Opcode::Blitter(BLITTER_OPCODE.of(header)), Some(bits(7, 0))),
        3 => (
            Opcode::Render(RENDER_OPCODE.of(header)),
            (RENDER_PIPELINE.of(header) != 1).then_some(render_length(header)),
        ),
        5 if header >> 26 == RESOURCE_BARRIER >> 10 => {
            (Opcode::Render(RESOURCE_BARRIER), Some(bits(7, 0)))
        }
        client => {
            return Err(CommandError::Invalid(format!(
                "no unit takes commands of type {client}"
            )));
        }
    };
    dwords.resize(length.map_or(1, |length| length.of(header) as usize + 2), 0);
    memory.read(address, bytemuck::cast_slice_mut(dwords))?;
    Ok(opcode)
}

fn render_length(header: u32) -> Bits {
    const SO_DECL_LIST: u32 = 0x7917;
    if RENDER_OPCODE.of(header) == SO_DECL_LIST {
        bits(8, 0)
    } else {
        bits(7, 0)
    }
}
