//! Each generation's opcode numbers.

use eusim_core::platform::Generation;

use super::encoding::Encoding;
use super::error::{DecodeCause, Decoded};
use crate::Opcode::{self, *};

/// How the rest of an instruction is laid out.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Bare(Opcode),
    /// An instruction of up to two sources, with their number.
    Basic(Opcode, usize),
    Math,
    Sync,
    Ternary(Opcode),
    Bfn,
    Dpas {
        is_shared: bool,
    },
    Branch(Opcode),
    Send(Opcode),
}

pub(super) fn form(generation: Generation, number: u8) -> Decoded<Form> {
    use Form::{Bare, Basic, Branch, Ternary};
    let (caps, encoding) = (generation.caps(), Encoding::of(generation));
    let logic_base = encoding.logic_base;
    let reserved = DecodeCause::Reserved {
        field: "opcode",
        value: number.into(),
    };
    Ok(match number {
        0x00 => Bare(Illegal),
        0x01 if caps.has_software_scoreboard => Form::Sync,
        _ if number == encoding.nop => Bare(Nop),
        _ if number & 0x60 == logic_base => match number - logic_base {
            0x01 => Basic(Mov, 1),
            0x02 => Basic(Sel, 2),
            0x03 => Basic(Movi, encoding.movi_sources),
            0x04 => Basic(Not, 1),
            0x05 => Basic(And, 2),
            0x06 => Basic(Or, 2),
            0x07 => Basic(Xor, 2),
            0x08 => Basic(Shr, 2),
            0x09 => Basic(Shl, 2),
            0x0a => Basic(Smov, 2),
            0x0b if caps.has_bfn => Form::Bfn,
            0x0c => Basic(Asr, 2),
            0x0e if caps.has_rotate => Basic(Ror, 2),
            0x0f if caps.has_rotate => Basic(Rol, 2),
            0x10 => Basic(Cmp, 2),
            0x11 => Basic(Cmpn, 2),
            0x12 => Ternary(Csel),
            0x17 => Basic(Bfrev, 1),
            0x18 => Ternary(Bfe),
            0x19 => Basic(Bfi1, 2),
            0x1a => Ternary(Bfi2),
            _ => return Err(reserved),
        },
        0x20 => Branch(Jmpi),
        0x21 => Branch(Brd),
        0x22 => Branch(If),
        0x23 => Branch(Brc),
        0x24 => Branch(Else),
        0x25 => Branch(Endif),
        0x27 => Branch(While),
        0x28 => Branch(Break),
        0x29 => Branch(Cont),
        0x2a => Branch(Halt),
        0x2b => Branch(Calla),
        0x2c => Branch(Call),
        0x2d => Branch(Ret),
        0x2e => Branch(Goto),
        0x2f => Branch(Join),
        0x30 if !caps.has_software_scoreboard => Basic(Wait, 0),
        0x31 => Form::Send(Send),
        0x32 => Form::Send(Sendc),
        0x33 if !caps.has_unified_send => Form::Send(Sends),
        0x34 if !caps.has_unified_send => Form::Send(Sendsc),
        0x38 => Form::Math,
        0x40 => Basic(Add, 2),
        0x41 => Basic(Mul, 2),
        0x42 => Basic(Avg, 2),
        0x43 => Basic(Frc, 1),
        0x44 => Basic(Rndu, 1),
        0x45 => Basic(Rndd, 1),
        0x46 => Basic(Rnde, 1),
        0x47 => Basic(Rndz, 1),
        0x48 => Basic(Mac, 2),
        0x49 => Basic(Mach, 2),
        0x4a => Basic(Lzd, 1),
        0x4b => Basic(Fbh, 1),
        0x4c => Basic(Fbl, 1),
        0x4d => Basic(Cbit, 1),
        0x4e => Basic(Addc, 2),
        0x4f => Basic(Subb, 2),
        0x50 if caps.has_vector_opcodes => Basic(Sad2, 2),
        0x51 if caps.has_vector_opcodes => Basic(Sada2, 2),
        0x52 if caps.has_add3 => Ternary(Add3),
        0x53 if caps.has_macl => Basic(Macl, 2),
        0x54 if caps.has_srnd => Basic(Srnd, 2),
        0x54 if caps.has_vector_opcodes => Basic(Dp4, 2),
        0x55 if caps.has_vector_opcodes => Basic(Dph, 2),
        0x56 if caps.has_vector_opcodes => Basic(Dp3, 2),
        0x57 if caps.has_vector_opcodes => Basic(Dp2, 2),
        0x58 if caps.has_dp4a => Ternary(Dp4a),
        0x59 if caps.has_vector_opcodes => Basic(Line, 2),
        0x59 if caps.has_dpas => Form::Dpas { is_shared: false },
        0x5a if caps.has_vector_opcodes => Basic(Pln, 2),
        0x5a if caps.has_dpasw => Form::Dpas { is_shared: true },
        0x5b => Ternary(Mad),
        0x5c if caps.has_vector_opcodes => Ternary(Lrp),
        0x5d => Ternary(Madm),
        _ => return Err(reserved),
    })
}
