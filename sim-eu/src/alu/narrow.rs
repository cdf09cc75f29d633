//! The floats that are only converted to and from: BF8, HF8 and TF32. Also `srnd`, which rounds
//! stochastically. The rules are those of vISA's FCVT and SRND.

use eusim_isa::{DataType, Opcode};
use half::f16;

use super::lowering::{Alu, Class, Value};
use super::rounding::{self, Rounding};
use crate::error::Fault;

/// The low bits of a single's mantissa that a half and a TF32 lack.
const DROPPED_BITS: u32 = 0x1fff;
const HF8_NAN: u8 = 0x7f;

pub(super) fn is_narrow(ty: DataType) -> bool {
    matches!(ty, DataType::Bf8 | DataType::Hf8 | DataType::Tf32)
}

/// BF8 is the high byte of a half.
pub(super) fn from_bf8(bits: u8) -> f16 {
    f16::from_bits(u16::from(bits) << 8)
}

/// HF8 has four bits of exponent and three of mantissa, one NaN of each sign, and no infinity.
pub(super) fn from_hf8(bits: u8) -> f16 {
    let (sign, magnitude) = (u16::from(bits & 0x80) << 8, u16::from(bits & 0x7f));
    if magnitude == HF8_NAN.into() {
        return f16::from_bits(sign | f16::NAN.to_bits());
    }
    // A half with the same fields has an exponent bias that is greater by eight.
    f16::from_f32_const(f16::from_bits(sign | magnitude << 7).to_f32_const() * 256.0)
}

pub(super) fn from_tf32(bits: u32) -> f32 {
    f32::from_bits(bits & !DROPPED_BITS)
}

/// `bits` without its `count` low ones, rounded to nearest even.
fn shift_to_nearest(bits: u32, count: u32) -> u32 {
    (bits + (1 << (count - 1)) - 1 + (bits >> count & 1)) >> count
}

fn to_bf8(half: u32) -> u32 {
    match half & 0x7fff {
        0x7c01.. => half >> 8 | 2,
        _ => shift_to_nearest(half, 8),
    }
}

/// Rounds a half's bits to HF8. A value too large for HF8 becomes NaN.
fn to_hf8(half: u32) -> u32 {
    let magnitude = half & 0x7fff;
    let rounded = match magnitude {
        // 0x2400 is HF8's least normal value, as a half.
        0x2400.. => shift_to_nearest(magnitude - (8 << 10), 7),
        _ => (f16::from_bits(magnitude as u16).to_f32_const() * 512.0).round_ties_even() as u32,
    };
    half >> 8 & 0x80 | rounded.min(HF8_NAN.into())
}

/// Rounds a single's bits to TF32. Denormals become zeros.
fn to_tf32(single: u32) -> u32 {
    match single & 0x7fff_ffff {
        0x7f80_0001.. => (single | 0x0040_0000) & !DROPPED_BITS,
        ..0x0080_0000 => single & 0x8000_0000,
        _ => shift_to_nearest(single, 13) << 13,
    }
}

/// `srnd` from single to half: adds random bits below the result's last place, and truncates. A
/// carry out of the greatest exponent gives infinity.
fn stochastic_half(single: u32, random: u32) -> u32 {
    let value = f32::from_bits(single);
    if !value.is_finite() {
        return f16::from_f32_const(value).to_bits().into();
    }
    let sum = (single & 0x7fff_ffff) + (random & DROPPED_BITS);
    let magnitude = match sum {
        0x4780_0000.. => f16::INFINITY,
        _ => rounding::narrow([f32::from_bits(sum)], Rounding::TowardZero),
    };
    single >> 16 & 0x8000 | u32::from(magnitude.to_bits())
}

fn stochastic_bf8(half: u32, random: u32) -> u32 {
    match half & 0x7fff {
        0x7c00.. => to_bf8(half),
        _ => (half + (random & 0xff)) >> 8,
    }
}

impl Alu<'_> {
    /// Compiles an `srnd`, or any instruction but `dpas` with an operand that [`is_narrow`].
    pub(super) fn narrow_conversion(&mut self) -> Result<(), Fault> {
        use DataType::{Bf8, F, Hf, Hf8, Tf32, Ub};
        let instruction = self.instruction;
        if instruction.saturate || instruction.condition.is_some() || instruction.options.acc_write
        {
            return Err(self.unmodelled());
        }
        let meaning: fn(u32, u32) -> u32 =
            match (instruction.opcode, self.dst.ty, self.operand(0)?.ty()) {
                (Opcode::Srnd, Hf, F) => stochastic_half,
                (Opcode::Srnd, Bf8 | Ub, Hf) => stochastic_bf8,
                (Opcode::Mov, Bf8, Hf) => |half, _| to_bf8(half),
                (Opcode::Mov, Hf8, Hf) => |half, _| to_hf8(half),
                (Opcode::Mov, Tf32, F) => |single, _| to_tf32(single),
                (Opcode::Mov, Hf, Bf8) => |bits, _| from_bf8(bits as u8).to_bits().into(),
                (Opcode::Mov, Hf, Hf8) => |bits, _| from_hf8(bits as u8).to_bits().into(),
                (Opcode::Mov, F, Tf32) => |bits, _| bits,
                (Opcode::Mov, to, from) if to == from => |bits, _| bits,
                _ => return Err(self.unmodelled()),
            };
        let last = instruction.sources().count() - 1;
        let inputs = [self.raw_source(0)?, self.raw_source(last)?];
        let value = Value {
            input: self.steps.each_lane(inputs, move |[a, b]| meaning(a, b)),
            class: Class::U32,
        };
        if let Some(place) = self.destination()? {
            self.write(value, &place, self.dst.ty);
        }
        Ok(())
    }
}
