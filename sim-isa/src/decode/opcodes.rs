//! Each generation's opcode numbers.

use eusim_core::platform::Generation::{self, Gen9, Gen11, Gen12, Xe2, XeHpg};

use super::{DecodeCause, Decoded};
use crate::Opcode::{self, *};

/// How the rest of an instruction is laid out.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Bare(Opcode),
    /// With its number of sources.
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
    let from = |first| generation >= first;
    // Gen12 moved the moves, logic and comparisons up by 0x60.
    let logic_base = if from(Gen12) { 0x60 } else { 0 };
    let reserved = DecodeCause::Reserved {
        field: "opcode",
        value: number.into(),
    };
    Ok(match number {
        0x00 => Bare(Illegal),
        0x01 if from(Gen12) => Form::Sync,
        0x60 if from(Gen12) => Bare(Nop),
        0x7e if !from(Gen12) => Bare(Nop),
        _ if number & 0x60 == logic_base => match number - logic_base {
            0x01 => Basic(Mov, 1),
            0x02 => Basic(Sel, 2),
            0x03 => Basic(Movi, if from(Gen11) { 2 } else { 1 }),
            0x04 => Basic(Not, 1),
            0x05 => Basic(And, 2),
            0x06 => Basic(Or, 2),
            0x07 => Basic(Xor, 2),
            0x08 => Basic(Shr, 2),
            0x09 => Basic(Shl, 2),
            0x0a => Basic(Smov, 2),
            0x0b if from(XeHpg) => Form::Bfn,
            0x0c => Basic(Asr, 2),
            0x0e if from(Gen11) => Basic(Ror, 2),
            0x0f if from(Gen11) => Basic(Rol, 2),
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
        0x30 if !from(Gen12) => Basic(Wait, 0),
        0x31 => Form::Send(Send),
        0x32 => Form::Send(Sendc),
        0x33 if !from(Gen12) => Form::Send(Sends),
        0x34 if !from(Gen12) => Form::Send(Sendsc),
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
        0x50 if generation == Gen9 => Basic(Sad2, 2),
        0x51 if generation == Gen9 => Basic(Sada2, 2),
        0x52 if from(XeHpg) => Ternary(Add3),
        0x53 if from(Xe2) => Basic(Macl, 2),
        0x54 if from(Xe2) => Basic(Srnd, 2),
        0x54 if generation == Gen9 => Basic(Dp4, 2),
        0x55 if generation == Gen9 => Basic(Dph, 2),
        0x56 if generation == Gen9 => Basic(Dp3, 2),
        0x57 if generation == Gen9 => Basic(Dp2, 2),
        0x58 if from(Gen12) => Ternary(Dp4a),
        0x59 if generation == Gen9 => Basic(Line, 2),
        0x59 if from(XeHpg) => Form::Dpas { is_shared: false },
        0x5a if generation == Gen9 => Basic(Pln, 2),
        0x5a if generation == XeHpg => Form::Dpas { is_shared: true },
        0x5b => Ternary(Mad),
        0x5c if generation == Gen9 => Ternary(Lrp),
        0x5d => Ternary(Madm),
        _ => return Err(reserved),
    })
}
