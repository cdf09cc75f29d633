//! The line that Mesa prints under a `send`. The wording, typos included, is Mesa 25.0's.

use std::fmt::{self, Write};

use eusim_core::bits::{Bits, bit, bits};
use eusim_core::platform::{Capabilities, Generation};
use eusim_core::size::Bytes;

use super::message_names::*;
use super::names::{Names, channels};
use crate::{Descriptor, Send};

const URB: u8 = 6;
const LSC_UNITS: std::ops::RangeInclusive<u8> = 13..=15;
const MESSAGE_LENGTH: Bits = bits(28, 25);
const RESPONSE_LENGTH: Bits = bits(24, 20);
const SURFACE: Bits = bits(7, 0);
const PORT_CONTROL: Bits = bits(13, 8);
const PORT_TYPE: Bits = bits(18, 14);
const LSC_ADDRESS_TYPE: Bits = bits(30, 29);

/// Displays the name of a field's value, or Mesa's complaint about an invalid one.
struct Word(&'static str, &'static Names<u32>, u32);

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self(field, names, value) = *self;
        match names.name(value) {
            Some(name) => f.write_str(name),
            None => write!(f, "*** invalid {field} value {value} "),
        }
    }
}

pub struct Description {
    generation: Generation,
    sfid: u8,
    descriptor: Option<u32>,
    extended: Option<u32>,
}

impl Description {
    /// Describes `send`. Only a `split` one shows its extended descriptor.
    pub fn new(send: &Send, split: bool, generation: Generation) -> Self {
        let immediate = |descriptor| match descriptor {
            Descriptor::Immediate(value) => Some(value),
            Descriptor::Address(_) => None,
        };
        Self {
            generation,
            sfid: send.sfid,
            descriptor: immediate(send.descriptor),
            extended: immediate(send.extended).filter(|_| split),
        }
    }

    fn field(&self, field: Bits) -> u32 {
        field.of(self.descriptor.unwrap_or(0))
    }

    fn word(&self, name: &'static str, names: &'static Names<u32>, field: Bits) -> Word {
        Word(name, names, self.field(field))
    }

    /// `text`, if the descriptor has this bit.
    fn when(&self, at: u8, text: &'static str) -> &'static str {
        if self.field(bit(at)) != 0 { text } else { "" }
    }

    fn caps(&self) -> &'static Capabilities {
        self.generation.caps()
    }

    fn is_lsc(&self) -> bool {
        LSC_UNITS.contains(&self.sfid) || (self.sfid == URB && self.caps().has_lsc_urb)
    }

    fn src1_length(&self) -> u32 {
        // Mesa reads a fifth bit only where registers have 64 bytes.
        let is_wide = self.caps().grf_size == Bytes(64);
        bits(if is_wide { 10 } else { 9 }, 6).of(self.extended.unwrap_or(0))
    }

    /// Writes what the message does.
    pub fn operation(&self, out: &mut String) -> fmt::Result {
        if self.descriptor.is_none() {
            return out.write_str(" indirect");
        }
        match self.sfid {
            _ if self.is_lsc() => self.lsc(out),
            2 => self.sampler(out),
            3 => write!(
                out,
                " ({})",
                GATEWAY.name(self.field(bits(2, 0))).unwrap_or("(null)")
            ),
            4 | 9 => write!(
                out,
                " (bti {}, msg_ctrl {}, msg_type {})",
                self.field(SURFACE),
                self.field(PORT_CONTROL),
                self.field(PORT_TYPE)
            ),
            5 => self.render(out),
            URB => self.urb(out),
            7 => Ok(()),
            8 if self.caps().has_ray_tracing => {
                write!(out, " SIMD{},", 8 << self.field(bit(8)))
            }
            10 => self.data_port_0(out),
            11 => write!(
                out,
                " ({}, {}, {:#04x})",
                ["persp", "linear"][self.field(bit(14)) as usize],
                INTERPOLATOR.of(self.field(bits(13, 12))),
                self.field(bits(7, 0))
            ),
            12 => self.data_port_1(out),
            sfid => write!(out, "unsupported shared function ID {sfid}"),
        }?;
        out.write_char(' ')
    }

    /// Writes the end of the line: the lengths, or for an LSC message the surface.
    pub fn ending(&self, out: &mut String) -> fmt::Result {
        if self.is_lsc() {
            let extended = self.extended.unwrap_or(0);
            return match self.field(LSC_ADDRESS_TYPE) {
                0 => write!(out, " base_offset {} ", bits(31, 12).of(extended)),
                1 | 2 => write!(out, " surface_state_index {} ", bits(31, 6).of(extended)),
                _ => write!(
                    out,
                    " BTI {}  base_offset {} ",
                    bits(31, 24).of(extended),
                    bits(23, 12).of(extended)
                ),
            };
        }
        if self.descriptor.is_some() {
            write!(out, " mlen {}", self.field(MESSAGE_LENGTH))?;
        }
        if self.extended.is_some() {
            write!(out, " ex_mlen {}", self.src1_length())?;
        }
        if self.descriptor.is_some() {
            write!(out, " rlen {}", self.field(RESPONSE_LENGTH))?;
        }
        Ok(())
    }

    fn sampler(&self, out: &mut String) -> fmt::Result {
        let mut message = self.field(bits(16, 12));
        let (mut messages, mut modes) = (&SAMPLER, &SAMPLER_SIMD);
        if self.caps().has_packed_sampler_parameters {
            message |= self.field(bit(31)) << 5;
            modes = &XE2_SAMPLER_SIMD;
            if XE2_SAMPLER.name(message).is_some() {
                messages = &XE2_SAMPLER;
            }
        }
        let mode = self.field(bits(18, 17)) | self.field(bit(29)) << 2;
        write!(
            out,
            " {} {}{} Surface = {} Sampler = {}",
            Word("sampler message", messages, message),
            Word("sampler simd mode", modes, mode),
            self.when(30, " HP"),
            self.field(SURFACE),
            self.field(bits(11, 8))
        )
    }

    fn render(&self, out: &mut String) -> fmt::Result {
        let message = self.word("DP rc message type", &RENDER, bits(17, 14));
        write!(out, " {message}")?;
        if message.2 == RENDER_TARGET_WRITE {
            let modes = if self.caps().has_headerless_target_writes {
                &XE2_RENDER_WRITE
            } else {
                &RENDER_WRITE
            };
            let mode = self.word("RT message type", modes, bits(10, 8));
            write!(
                out,
                " {mode}{}{}",
                self.when(11, " Hi"),
                self.when(12, " LastRT")
            )?;
            if self.caps().has_coarse_shading {
                out.write_str(self.when(18, " CoarseWrite"))?;
            }
        } else {
            // Mesa puts 0x before a decimal number here.
            write!(out, " MsgCtrl = 0x{}", self.field(PORT_CONTROL))?;
        }
        write!(out, " Surface = {}", self.field(SURFACE))
    }

    fn urb(&self, out: &mut String) -> fmt::Result {
        let operation = self.word("urb opcode", &URB_OPERATIONS, bits(3, 0));
        let bit_15 = match operation.2 {
            7 | 8 => " masked",
            9 => "",
            _ => " interleave",
        };
        write!(
            out,
            " offset {} {operation}{}{}",
            self.field(bits(14, 4)),
            self.when(17, " per-slot"),
            self.when(15, bit_15)
        )
    }

    fn lsc(&self, out: &mut String) -> fmt::Result {
        let operation = self.word("operation", &LSC_OPERATIONS, bits(5, 0));
        let address = self.word("addr_size", &LSC_ADDRESS_SIZES, bits(8, 7));
        write!(out, " ( {operation}, {address}, ")?;
        if operation.2 == LSC_FENCE && self.sfid != URB {
            write!(
                out,
                "{}, {}, {}",
                self.word("scope", &LSC_FENCE_SCOPES, bits(11, 9)),
                self.word("flush_type", &LSC_FLUSHES, bits(14, 12)),
                ["normal_routing", "route_to_lsc"][self.field(bit(18)) as usize]
            )?;
        } else {
            self.lsc_access(operation.2, out)?;
        }
        write!(
            out,
            " dst_len = {}, src0_len = {},",
            self.field(RESPONSE_LENGTH),
            self.field(MESSAGE_LENGTH)
        )?;
        if self.extended.is_some() || self.sfid == URB {
            write!(out, " src1_len = {}", self.src1_length())?;
        }
        write!(
            out,
            " {} )",
            LSC_ADDRESS_TYPES.of(self.field(LSC_ADDRESS_TYPE))
        )
    }

    fn lsc_access(&self, operation: u32, out: &mut String) -> fmt::Result {
        write!(
            out,
            "{}, ",
            self.word("data_size", &LSC_DATA_SIZES, bits(11, 9))
        )?;
        match (operation, self.field(bits(15, 12))) {
            (LSC_LOAD_CMASK | LSC_STORE_CMASK, 0) => {
                write!(out, "{}", Word("component_mask", &Names(&[]), 0))
            }
            (LSC_LOAD_CMASK | LSC_STORE_CMASK, mask) => out.write_str(&channels(mask)),
            _ => write!(
                out,
                "V{}{}",
                LSC_VECTOR_SIZES[self.field(bits(14, 12)) as usize],
                self.when(15, ", transpose")
            ),
        }?;
        let cache = match (
            matches!(operation, LSC_LOAD | LSC_LOAD_CMASK),
            self.caps().has_wide_cache_control,
        ) {
            (true, false) => self.word("cache_load", &LOAD_CACHING, bits(19, 17)),
            (true, true) => self.word("cache_load", &XE2_LOAD_CACHING, bits(19, 16)),
            (false, false) => self.word("cache_store", &STORE_CACHING, bits(19, 17)),
            (false, true) => self.word("cache_store", &XE2_STORE_CACHING, bits(19, 16)),
        };
        write!(out, ", {cache}")
    }

    fn owords(&self, out: &mut String) -> fmt::Result {
        let count = OWORDS.name(self.field(bits(10, 8))).unwrap_or("(null)");
        write!(
            out,
            "owords = {count}, aligned = {}",
            self.field(bits(12, 11))
        )
    }

    fn data_port_0(&self, out: &mut String) -> fmt::Result {
        // Mesa emits no scratch block message, and has no words for one.
        if self.field(bit(18)) != 0 {
            let operation = ["read", "write"][self.field(bit(17)) as usize];
            let (registers, offset) = (1 << self.field(bits(13, 12)), self.field(bits(11, 0)));
            return write!(
                out,
                " (DC scratch block {operation}, hwords = {registers}, offset = {offset})"
            );
        }
        let message = self.word("DP DC0 message type", &DATA_PORT_0, PORT_TYPE);
        write!(out, " ({message}, bti {}, ", self.field(SURFACE))?;
        match message.2 {
            6 => write!(out, " {}", self.word("atomic op", &ATOMICS, bits(11, 8))),
            0 | 8 => self.owords(out),
            _ => write!(out, "{}", self.field(PORT_CONTROL)),
        }?;
        out.write_char(')')
    }

    fn data_port_1(&self, out: &mut String) -> fmt::Result {
        let message = self.word("DP DC1 message type", &DATA_PORT_1, PORT_TYPE);
        write!(out, " ({message}, Surface = {}, ", self.field(SURFACE))?;
        let atomic = self.word("atomic op", &ATOMICS, bits(11, 8));
        let float_atomic = self.word("atomic float op", &FLOAT_ATOMICS, bits(11, 8));
        let simd = 16 >> self.field(bit(12));
        match message.2 {
            0x02 | 0x06 | 0x0b => write!(out, "SIMD{simd}, {atomic}"),
            0x03 | 0x07 | 0x0c | 0x12 | 0x13 => write!(out, " {atomic}"),
            0x01 | 0x05 | 0x09 | 0x0d | 0x11 | 0x19 => write!(
                out,
                "SIMD{}, Mask = {:#x}",
                ["4x2", "16", "8", "?"][self.field(bits(13, 12)) as usize],
                self.field(bits(11, 8))
            ),
            0x1b | 0x1d | 0x1e => write!(out, "SIMD{simd}, {float_atomic}"),
            0x14 | 0x15 => self.owords(out),
            _ => write!(out, "{:#x}", self.field(PORT_CONTROL)),
        }?;
        out.write_char(')')
    }
}
