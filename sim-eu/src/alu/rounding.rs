//! The directed rounding modes. The host always rounds to nearest, so each operation finds out on
//! which side of its nearest result the exact one lies, and steps to the neighbour if it must.

use std::cmp::Ordering;

use half::f16;

use super::lane::Lane;
use crate::registers::ROUNDING_MODE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rounding {
    Up,
    Down,
    TowardZero,
}

impl Rounding {
    /// The rounding mode in cr0, or `None` for round to nearest even.
    #[inline(always)]
    pub fn directed(control: u32) -> Option<Self> {
        match ROUNDING_MODE.of(control) {
            0 => None,
            1 => Some(Self::Up),
            2 => Some(Self::Down),
            _ => Some(Self::TowardZero),
        }
    }

    /// Picks the neighbour of an exact value that this mode rounds to. `near` is either neighbour,
    /// and `exact` compares the exact value with `near`.
    fn settle<T: Lane>(self, near: T, exact: Ordering) -> T {
        let negative = near.raw() >> (8 * size_of::<T>() - 1) != 0;
        let step = match (self, exact) {
            (Self::Up, Ordering::Greater) | (Self::Down, Ordering::Less) => true,
            (Self::TowardZero, Ordering::Greater) => negative,
            (Self::TowardZero, Ordering::Less) => !negative,
            _ => false,
        };
        let outward = negative == exact.is_lt();
        match (step, outward) {
            (false, _) => near,
            (true, true) => T::from_raw(near.raw() + 1),
            (true, false) => T::from_raw(near.raw().wrapping_sub(1)),
        }
    }
}

/// A format that results are rounded to.
pub(super) trait Format: Lane + Into<f64> {
    fn nearest(value: f64) -> Self;
}

impl Format for f16 {
    /// Rounds to odd on the way through `f32`, so that the value is in effect rounded once.
    fn nearest(value: f64) -> Self {
        let truncated: f32 = narrow([value], Rounding::TowardZero);
        let inexact = value.is_finite() && f64::from(truncated) != value;
        Self::from_f32(f32::from_bits(truncated.to_bits() | u32::from(inexact)))
    }
}

impl Format for f32 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}

impl Format for f64 {
    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

/// Rounds an exact value, given as the nearest `double` and how the value compares with that
/// (`beyond`).
fn round<T: Format>(double: f64, beyond: Ordering, rounding: Rounding) -> T {
    let near = T::nearest(double);
    rounding.settle(near, side(double, near.into()).then(beyond))
}

fn side(value: f64, of: f64) -> Ordering {
    value.partial_cmp(&of).unwrap_or(Ordering::Equal)
}

pub(super) fn narrow<A: Format, R: Format>([value]: [A; 1], rounding: Rounding) -> R {
    round(value.into(), Ordering::Equal, rounding)
}

pub(super) fn from_integer<R: Format>(value: i128, rounding: Rounding) -> R {
    let double = value as f64;
    round(double, value.cmp(&(double as i128)), rounding)
}

/// The sum and its rounding error (Knuth's TwoSum).
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let b_part = sum - a;
    (sum, (a - (sum - b_part)) + (b - b_part))
}

/// `a * b + c`, rounded once.
pub(super) fn fused<T: Format>(operands: [T; 3], rounding: Rounding) -> T {
    let [a, b, c]: [f64; 3] = operands.map(Into::into);
    let result = a.mul_add(b, c);
    if !(a.is_finite() && b.is_finite() && c.is_finite()) {
        return T::nearest(result);
    }
    let product = a * b;
    let beyond = if result.is_infinite() {
        side(0.0, result)
    } else {
        // Boldo and Muller's exact error of a fused multiply-add.
        let (low, lowest) = two_sum(c, a.mul_add(b, -product));
        let (high, middle) = two_sum(product, low);
        side((high - result + middle) + lowest, 0.0)
    };
    let underflowed = product == 0.0 && a != 0.0 && b != 0.0;
    let beyond = beyond.then(if underflowed {
        side(product.signum(), 0.0)
    } else {
        Ordering::Equal
    });
    if result == 0.0 && beyond.is_eq() && rounding == Rounding::Down {
        // Only rounding down makes an exact cancellation negative.
        return T::nearest(-(-a).mul_add(b, -c));
    }
    round(result, beyond, rounding)
}

pub(super) fn add<T: Format>([a, b]: [T; 2], rounding: Rounding) -> T {
    fused([a, T::nearest(1.0), b], rounding)
}

pub(super) fn multiply<T: Format>([a, b]: [T; 2], rounding: Rounding) -> T {
    let zero = 0f64.copysign(a.into() * b.into());
    fused([a, b, T::nearest(zero)], rounding)
}
