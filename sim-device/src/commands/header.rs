//! A command's first dword, which says which command it is and how long.

use eusim_core::bits::{Bits, bits};

use super::layout::Opcode;
use super::memory_interface::{mi_flush_dw, mi_store_data_imm};
use super::output::so_decl_list;

const CLIENT: Bits = bits(31, 29);
/// The pipeline field of the render client's commands. Pipeline 1's commands are a single dword.
const PIPELINE: Bits = bits(28, 27);
/// Memory interface commands with a lower opcode than this are a single dword.
const FIRST_LONG_MI: Opcode = 0x0800;

/// The unit that takes a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Client {
    MemoryInterface,
    Blitter,
    Render,
    /// Any other client. Only Xe2's `RESOURCE_BARRIER` uses one.
    Other,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Header(pub u32);

impl Header {
    /// A command of `length` dwords whose fields are all zero.
    pub fn blank_command(opcode: Opcode, length: usize) -> Vec<u32> {
        let mut dwords = vec![0; length];
        dwords[0] = u32::from(opcode) << 16 | length.saturating_sub(2) as u32;
        dwords
    }

    pub fn client(self) -> Client {
        match CLIENT.of(self.0) {
            0 => Client::MemoryInterface,
            2 => Client::Blitter,
            3 => Client::Render,
            _ => Client::Other,
        }
    }

    fn opcode_bits(self) -> Bits {
        match self.client() {
            Client::MemoryInterface => bits(31, 23),
            Client::Blitter => bits(31, 22),
            Client::Render => bits(31, 16),
            Client::Other => bits(31, 26),
        }
    }

    /// The bits of the length field, or `None` for a command of one dword.
    fn length_bits(self) -> Option<Bits> {
        match self.opcode() {
            ..FIRST_LONG_MI => None,
            _ if self.client() == Client::Render && PIPELINE.of(self.0) == 1 => None,
            mi_store_data_imm::OPCODE => Some(bits(9, 0)),
            mi_flush_dw::OPCODE => Some(bits(5, 0)),
            so_decl_list::OPCODE => Some(bits(8, 0)),
            _ => Some(bits(7, 0)),
        }
    }

    pub fn opcode(self) -> Opcode {
        ((self.0 & self.opcode_bits().place(!0)) >> 16) as Opcode
    }

    /// The command's length in dwords, including the header.
    pub fn length(self) -> usize {
        (self.length_bits()).map_or(1, |length| length.of(self.0) as usize + 2)
    }

    /// The bits of the opcode and the length. Any others are fields of the command.
    pub fn own_bits(self) -> u32 {
        self.opcode_bits().place(!0) | self.length_bits().map_or(0, |length| length.place(!0))
    }
}
