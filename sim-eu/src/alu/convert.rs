//! Saturates a result and converts it to its destination's type.

use eusim_isa::{DataType, Opcode};
use half::{bf16, f16};

use super::formula::{Formula, Single, floats};
use super::lane::{Float, Lane, Word};
use super::loops::Input;
use super::lowering::{Alu, Class, Value};
use super::rounding::{self, Format, Rounding};
use crate::registers::{CONTROL, ROUND_TO_INTEGERS};

/// The least and the greatest value of an integer type.
pub(super) fn range(ty: DataType) -> (i128, i128) {
    let bits = 8 * ty.size() as u32;
    match ty.is_signed_int() {
        true => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
        false => (0, (1 << bits) - 1),
    }
}

impl Alu<'_> {
    /// Converts `value` to `ty`. The low bits of each resulting lane are an element of that type.
    pub(super) fn convert(&mut self, value: Value, ty: DataType) -> Value {
        let class = Class::of(ty);
        let input = match (value.class, ty.is_float()) {
            (Class::F32, false) => self.truncate::<f32>(value.input, ty),
            (Class::F64, false) => self.truncate::<f64>(value.input, ty),
            (_, false) if self.instruction.saturate => return self.clamp(value, ty),
            (_, false) => return value,
            (Class::F32 | Class::F64, true) => self.narrow(value, ty),
            (_, true) => {
                let float = if class == Class::F64 {
                    self.float_from::<f64>(value)
                } else {
                    self.float_from::<f32>(value)
                };
                self.narrow(
                    Value {
                        input: float,
                        class,
                    },
                    ty,
                )
            }
        };
        Value { input, class }
    }

    /// Saturates an integer to the range of `ty`. A saturating instruction runs in 64-bit lanes.
    fn clamp(&mut self, value: Value, ty: DataType) -> Value {
        let (least, greatest) = range(ty);
        let input = if value.class.is_signed_int() {
            let (least, greatest) = (least as i64, greatest.min(i64::MAX.into()) as i64);
            let clamp = move |[value]: [u64; 1]| (value as i64).max(least).min(greatest) as u64;
            self.steps.map([value.input], (clamp, None))
        } else {
            let clamp = move |[value]: [u64; 1]| value.min(greatest as u64);
            self.steps.map([value.input], (clamp, None))
        };
        Value { input, ..value }
    }

    /// Converts a float to an integer. The conversion rounds toward zero unless cr0 says otherwise,
    /// and always saturates. NaN becomes zero, just as with Rust's `as`.
    fn truncate<T: Float + Format>(&mut self, mut input: Input, ty: DataType) -> Input {
        if self.features.integer_rounding {
            let inputs = [input, Input::Scalar(CONTROL)];
            let round = |[value, control]: [T; 2]| {
                let control = control.raw() as u32;
                match Rounding::directed(control) {
                    _ if !ROUND_TO_INTEGERS.is_set(control) => value,
                    None => value.round_to_even(),
                    Some(Rounding::Up) => value.ceil(),
                    Some(Rounding::Down) => value.floor(),
                    Some(Rounding::TowardZero) => value,
                }
            };
            input = self.steps.map(inputs, (round, None));
        }
        let (least, greatest) = range(ty);
        match ty {
            DataType::Q => self
                .steps
                .each_lane([input], |[value]: [T; 1]| value.into() as i64 as u64),
            DataType::Uq => self
                .steps
                .each_lane([input], |[value]: [T; 1]| value.into() as u64),
            DataType::Ud => {
                let convert = |[value]: [T; 1]| value.into() as u32;
                self.steps.map([input], (convert, unsigned_from_single()))
            }
            _ => {
                let (least, greatest) = (least as i32, greatest as i32);
                let convert =
                    move |[value]: [T; 1]| (value.into() as i32).max(least).min(greatest) as u32;
                (self.steps).map([input], (convert, signed_from_single(least, greatest)))
            }
        }
    }

    fn float_from<T: Float + Format>(&mut self, value: Value) -> Input {
        let inputs = [value.input];
        match value.class {
            Class::U32 => self.steps.arithmetic(
                inputs,
                (
                    |[value]: [u32; 1]| T::nearest(value.into()),
                    single_from_unsigned(),
                ),
                Some(|[value]: [u32; 1], mode| rounding::from_integer(value.into(), mode)),
            ),
            Class::I32 => self.steps.arithmetic(
                inputs,
                (
                    |[value]: [u32; 1]| T::nearest((value as i32).into()),
                    Formula::of(|[value]| value.float_from_signed()),
                ),
                Some(|[value], mode| rounding::from_integer((value as i32).into(), mode)),
            ),
            Class::U64 => self.steps.arithmetic(
                inputs,
                (
                    |[value]: [u64; 1]| T::from(value).unwrap_or(T::zero()),
                    None,
                ),
                Some(|[value]: [u64; 1], mode| rounding::from_integer(value.into(), mode)),
            ),
            _ => self.steps.arithmetic(
                inputs,
                (
                    |[value]: [u64; 1]| T::from(value as i64).unwrap_or(T::zero()),
                    None,
                ),
                Some(|[value], mode| rounding::from_integer((value as i64).into(), mode)),
            ),
        }
    }

    /// Saturates a float to the range 0 to 1. NaN becomes zero.
    fn saturate<T: Float>(&mut self, input: Input) -> Input {
        let clamp = floats!(T, |value| {
            let (zero, one) = (value.constant(0.0), value.constant(1.0));
            let positive = value.or_unless(zero.is_less(value), zero);
            positive.or_unless(positive.is_less(one), one)
        });
        self.steps.map([input], clamp)
    }

    fn narrow(&mut self, value: Value, ty: DataType) -> Input {
        let input = match value.class {
            _ if !self.instruction.saturate => value.input,
            Class::F32 => self.saturate::<f32>(value.input),
            _ => self.saturate::<f64>(value.input),
        };
        let halves = match (value.class, ty) {
            (Class::F32, DataType::Df) => {
                return self.steps.arithmetic(
                    [input],
                    (|[single]: [f32; 1]| f64::from(single), None),
                    None,
                );
            }
            (Class::F32, DataType::Bf) => {
                return self.steps.each_lane([input], |[single]: [f32; 1]| {
                    u32::from(bf16::from_f32(single).to_bits())
                });
            }
            (Class::F32, DataType::Hf) => self.steps.arithmetic(
                [input],
                (|[single]: [f32; 1]| single_to_half(single), None),
                Some(directed_half::<f32>),
            ),
            (Class::F32, _) | (_, DataType::Df) => return input,
            (_, DataType::Hf) => self.steps.arithmetic(
                [input],
                (|[double]: [f64; 1]| f16::nearest(double).raw() as u32, None),
                Some(directed_half::<f64>),
            ),
            _ => {
                return self.steps.arithmetic(
                    [input],
                    (|[double]: [f64; 1]| f32::nearest(double), None),
                    Some(rounding::narrow),
                );
            }
        };
        // A `mov` yields denormal halves whatever cr0's denormal mode.
        if self.instruction.opcode == Opcode::Mov {
            halves
        } else {
            self.flush_halves(halves)
        }
    }
}

/// The least single that no signed dword can hold.
const PAST_SIGNED: f32 = (1u32 << 31) as f32;

/// Rust's `as i32`, and then a clamp. The host's own conversion gives the least integer for a NaN,
/// and for a value that is too great.
fn signed_from_single(least: i32, greatest: i32) -> Formula {
    Formula::of(|[bits]| {
        let value = Single(bits);
        let is_too_great = value.constant(PAST_SIGNED).is_at_most(value).0;
        let whole = (value.signed_from_float().0 ^ is_too_great) & value.is_equal(value).0;
        let [least, greatest] = [least, greatest].map(|limit| bits.constant(limit as u64));
        let whole = whole.is_less_signed(least).select(least, whole);
        greatest.is_less_signed(whole).select(greatest, whole)
    })
}

/// Rust's `as u32`, from conversions to signed dwords.
fn unsigned_from_single() -> Formula {
    Formula::of(|[bits]| {
        let (value, past_signed) = (Single(bits), Single(bits).constant(PAST_SIGNED));
        let low = value.signed_from_float().0 & value.constant(0.0).is_less(value).0;
        let high = (value - past_signed).signed_from_float().0.flipped(1 << 31);
        let whole = past_signed.is_at_most(value).0.select(high, low);
        whole | value.constant(2.0 * PAST_SIGNED).is_at_most(value).0
    })
}

/// Converts each half of a dword exactly, and joins them with one rounding.
fn single_from_unsigned() -> Formula {
    Formula::of(|[value]| {
        let halves = [
            value.shifted_right(value.constant(16)),
            value.masked(0xffff),
        ];
        let [high, low] = halves.map(|half| Single(half.float_from_signed()));
        high.mul_add(high.constant(65536.0), low).0
    })
}

fn directed_half<T: Format>(value: [T; 1], mode: Rounding) -> u32 {
    rounding::narrow::<T, f16>(value, mode).raw() as u32
}

/// The bits of the half-precision float nearest to `single`, computed without a branch.
#[inline(always)]
fn single_to_half(single: f32) -> u32 {
    let magnitude = single.abs().to_bits();
    let half = match magnitude {
        0x7f80_0001.. => 0x7e00 | magnitude >> 13 & 0x3ff,
        0x4780_0000.. => 0x7c00,
        0x3880_0000.. => (magnitude - ((127 - 15) << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13,
        // The last mantissa bit of the single 0.5 is worth as much as that of a denormal half, so
        // adding 0.5 does the rounding.
        _ => (single.abs() + 0.5)
            .to_bits()
            .wrapping_sub(0.5f32.to_bits()),
    };
    single.to_bits() >> 16 & 0x8000 | half
}
