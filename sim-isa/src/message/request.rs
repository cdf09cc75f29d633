//! The raw fields of a `send`.

use eusim_core::bits::{Bits, bits};
use eusim_core::platform::Generation;

pub(crate) const MESSAGE_LENGTH: Bits = bits(28, 25);

pub(crate) const RESPONSE_LENGTH: Bits = bits(24, 20);

/// The raw fields of a `send`, which each shared function's decoder works from.
#[derive(Clone, Copy)]
pub(super) struct Request {
    pub generation: Generation,
    pub descriptor: u32,
    pub extended: u32,
    /// The instruction's ExDescImm bits, if the extended descriptor is in a0.
    pub beside_a0: Option<u32>,
    pub exec_size: u8,
    pub ex_bso: bool,
    pub has_src1: bool,
}

impl Request {
    pub(super) fn field(self, field: Bits) -> u32 {
        field.of(self.descriptor)
    }

    pub(super) fn has_response(self) -> bool {
        RESPONSE_LENGTH.is_set(self.descriptor)
    }

    /// The byte offset of the surface state that the extended descriptor names.
    pub(super) fn surface_offset(self) -> u32 {
        let index = if self.ex_bso {
            bits(31, 6)
        } else {
            bits(31, 12)
        };
        index.of(self.extended) * 64
    }

    /// The bits that hold Xe2's immediate offsets, at their places in an extended descriptor.
    pub(super) fn offset_bits(self) -> u32 {
        self.beside_a0.unwrap_or(self.extended)
    }
}
