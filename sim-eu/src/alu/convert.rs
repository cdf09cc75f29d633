//! Saturates a result and converts it to its destination's type.

use eusim_isa::{DataType, Opcode};
use half::{bf16, f16};

use super::lane::{Float, Lane};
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
            self.steps.map([value.input], move |[value]: [u64; 1]| {
                (value as i64).max(least).min(greatest) as u64
            })
        } else {
            self.steps.map([value.input], move |[value]: [u64; 1]| {
                value.min(greatest as u64)
            })
        };
        Value { input, ..value }
    }

    /// Converts a float to an integer. The conversion rounds toward zero unless cr0 says otherwise,
    /// and always saturates. NaN becomes zero, just as with Rust's `as`.
    fn truncate<T: Float + Format>(&mut self, mut input: Input, ty: DataType) -> Input {
        if self.features.integer_rounding {
            let inputs = [input, Input::Scalar(CONTROL)];
            input = self.steps.map(inputs, |[value, control]: [T; 2]| {
                let control = control.raw() as u32;
                match Rounding::directed(control) {
                    _ if !ROUND_TO_INTEGERS.is_set(control) => value,
                    None => value.round_to_even(),
                    Some(Rounding::Up) => value.ceil(),
                    Some(Rounding::Down) => value.floor(),
                    Some(Rounding::TowardZero) => value,
                }
            });
        }
        let (least, greatest) = range(ty);
        match ty {
            DataType::Q => self
                .steps
                .each_lane([input], |[value]: [T; 1]| value.into() as i64 as u64),
            DataType::Uq => self
                .steps
                .each_lane([input], |[value]: [T; 1]| value.into() as u64),
            DataType::Ud => self
                .steps
                .map([input], |[value]: [T; 1]| value.into() as u32),
            _ => self.steps.map([input], move |[value]: [T; 1]| {
                (value.into() as i32).max(least as i32).min(greatest as i32) as u32
            }),
        }
    }

    fn float_from<T: Float + Format>(&mut self, value: Value) -> Input {
        let inputs = [value.input];
        match value.class {
            Class::U32 => self.steps.arithmetic(
                inputs,
                |[value]: [u32; 1]| T::nearest(value.into()),
                Some(|[value]: [u32; 1], mode| rounding::from_integer(value.into(), mode)),
            ),
            Class::I32 => self.steps.arithmetic(
                inputs,
                |[value]: [u32; 1]| T::nearest((value as i32).into()),
                Some(|[value], mode| rounding::from_integer((value as i32).into(), mode)),
            ),
            Class::U64 => self.steps.arithmetic(
                inputs,
                |[value]: [u64; 1]| T::from(value).unwrap_or(T::zero()),
                Some(|[value]: [u64; 1], mode| rounding::from_integer(value.into(), mode)),
            ),
            _ => self.steps.arithmetic(
                inputs,
                |[value]: [u64; 1]| T::from(value as i64).unwrap_or(T::zero()),
                Some(|[value], mode| rounding::from_integer((value as i64).into(), mode)),
            ),
        }
    }

    fn narrow(&mut self, value: Value, ty: DataType) -> Input {
        let input = match value.class {
            _ if !self.instruction.saturate => value.input,
            Class::F32 => self
                .steps
                .map([value.input], |[value]: [f32; 1]| unit_interval(value)),
            _ => self
                .steps
                .map([value.input], |[value]: [f64; 1]| unit_interval(value)),
        };
        let halves = match (value.class, ty) {
            (Class::F32, DataType::Df) => {
                return self.steps.arithmetic(
                    [input],
                    |[single]: [f32; 1]| f64::from(single),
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
                |[single]| single_to_half(single),
                Some(directed_half::<f32>),
            ),
            (Class::F32, _) | (_, DataType::Df) => return input,
            (_, DataType::Hf) => self.steps.arithmetic(
                [input],
                |[double]| f16::nearest(double).raw() as u32,
                Some(directed_half::<f64>),
            ),
            _ => {
                return self.steps.arithmetic(
                    [input],
                    |[double]| f32::nearest(double),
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

/// Saturates a float to the range 0 to 1. NaN becomes zero.
#[inline(always)]
fn unit_interval<T: Float>(value: T) -> T {
    let positive = if value > T::zero() { value } else { T::zero() };
    if positive < T::one() {
        positive
    } else {
        T::one()
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn singles_round_to_the_nearest_half() {
        for bits in (0..=u32::MAX)
            .step_by(0x1000)
            .flat_map(|bits| [bits, bits + 1, bits + 0xfff])
        {
            let single = f32::from_bits(bits);
            assert_eq!(
                single_to_half(single),
                f16::from_f32(single).raw() as u32,
                "{bits:#x}"
            );
        }
    }
}
