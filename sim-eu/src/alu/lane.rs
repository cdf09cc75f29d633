//! The host types that lanes are computed in.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use bytemuck::Pod;
use half::f16;

use crate::registers::{RETAIN_DOUBLE_DENORMALS, RETAIN_SINGLE_DENORMALS};

pub(super) trait Lane: Pod + Send + Sync {
    /// The bit of cr0 that must be set, or denormals of this type become zeros. Zero for integers.
    const RETAIN_DENORMALS: u32 = 0;

    /// The lane whose bit pattern is the low bits of `bits`.
    fn from_raw(bits: u64) -> Self;

    fn raw(self) -> u64;

    #[inline(always)]
    fn flushed(self) -> Self {
        self
    }

    /// Hosts differ in which NaN an operation returns, so every NaN result becomes the same one.
    #[inline(always)]
    fn canonical(self) -> Self {
        self
    }

    /// A result under cr0's alternate floating-point mode: an infinity becomes the largest finite
    /// value. The mode affects only singles.
    fn alternate_result(self) -> Self {
        self
    }

    /// A source of `log`, `rsq` or `sqrt` under the alternate mode: a single loses its sign.
    fn alternate_source(self) -> Self {
        self
    }
}

/// An integer lane, or a [symbol](super::formula::Symbol) for one. Arithmetic wraps, a shift's count
/// must be less than the width, and a comparison gives all ones or all zeros.
pub(super) trait Word:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    /// A lane of the same kind as this one, with the low bits of `bits`.
    fn constant(self, bits: u64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// The upper half of the unsigned product.
    fn high_product(self, other: Self) -> Self;
    fn shifted_left(self, count: Self) -> Self;
    fn shifted_right(self, count: Self) -> Self;
    fn shifted_right_signed(self, count: Self) -> Self;
    fn is_equal(self, other: Self) -> Self;
    fn is_less_signed(self, other: Self) -> Self;

    #[inline(always)]
    fn masked(self, bits: u64) -> Self {
        self & self.constant(bits)
    }

    #[inline(always)]
    fn flipped(self, bits: u64) -> Self {
        self ^ self.constant(bits)
    }
}

pub(super) trait Int: Lane + Word {
    const BITS: u32 = 8 * size_of::<Self>() as u32;
}

pub(super) trait Float: Lane + num_traits::Float {
    fn round_to_even(self) -> Self;

    // A formula cannot overload `<` or `if`, so meanings that have one use these.
    #[inline(always)]
    fn constant(self, value: f32) -> Self {
        Self::from(value).unwrap_or(self)
    }

    #[inline(always)]
    fn is_equal(self, other: Self) -> bool {
        self == other
    }

    #[inline(always)]
    fn is_less(self, other: Self) -> bool {
        self < other
    }

    #[inline(always)]
    fn is_at_most(self, other: Self) -> bool {
        self <= other
    }

    #[inline(always)]
    fn is_unordered(self, other: Self) -> bool {
        self.is_nan() | other.is_nan()
    }

    /// This value where `condition` holds, and otherwise `other`.
    #[inline(always)]
    fn or_unless(self, condition: bool, other: Self) -> Self {
        if condition { self } else { other }
    }
}

/// The outcome of a comparison in one lane.
pub(super) trait Truth {
    /// All ones if the comparison holds, and otherwise all zeros.
    fn into_dword(self) -> u32;
}

impl Truth for bool {
    #[inline(always)]
    fn into_dword(self) -> u32 {
        u32::from(self).wrapping_neg()
    }
}

impl<T: Int> Truth for T {
    #[inline(always)]
    fn into_dword(self) -> u32 {
        self.raw() as u32
    }
}

macro_rules! integer_lanes {
    ($($ty:ty, $signed:ty, $double:ty;)*) => {$(
        impl Lane for $ty {
            #[inline(always)]
            fn from_raw(bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn raw(self) -> u64 {
                self as u64
            }
        }

        impl Word for $ty {
            #[inline(always)]
            fn constant(self, bits: u64) -> Self {
                bits as Self
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            #[inline(always)]
            fn high_product(self, other: Self) -> Self {
                ((self as $double * other as $double) >> Self::BITS) as Self
            }

            #[inline(always)]
            fn shifted_left(self, count: Self) -> Self {
                self.wrapping_shl(count as u32)
            }

            #[inline(always)]
            fn shifted_right(self, count: Self) -> Self {
                self.wrapping_shr(count as u32)
            }

            #[inline(always)]
            fn shifted_right_signed(self, count: Self) -> Self {
                (self as $signed).wrapping_shr(count as u32) as Self
            }

            #[inline(always)]
            fn is_equal(self, other: Self) -> Self {
                Self::from(self == other).wrapping_neg()
            }

            #[inline(always)]
            fn is_less_signed(self, other: Self) -> Self {
                Self::from((self as $signed) < other as $signed).wrapping_neg()
            }
        }

        impl Int for $ty {}
    )*};
}

integer_lanes! {
    u8, i8, u16;
    u16, i16, u32;
    u32, i32, u64;
    u64, i64, u128;
}

macro_rules! float_lanes {
    ($($ty:ty, $bits:ty, $retain:expr, $nan:expr;)*) => {$(
        impl Lane for $ty {
            const RETAIN_DENORMALS: u32 = $retain.place(1);

            #[inline(always)]
            fn from_raw(bits: u64) -> Self {
                Self::from_bits(bits as $bits)
            }

            #[inline(always)]
            fn raw(self) -> u64 {
                self.to_bits() as u64
            }

            #[inline(always)]
            fn flushed(self) -> Self {
                let bits = self.to_bits();
                let sign = bits & !(<$bits>::MAX >> 1);
                Self::from_bits(if bits & Self::INFINITY.to_bits() == 0 { sign } else { bits })
            }

            #[inline(always)]
            fn canonical(self) -> Self {
                Self::from_bits(if self.is_nan() { $nan } else { self.to_bits() })
            }

            fn alternate_result(self) -> Self {
                if size_of::<Self>() == 4 { self.clamp(Self::MIN, Self::MAX) } else { self }
            }

            fn alternate_source(self) -> Self {
                if size_of::<Self>() == 4 { self.abs() } else { self }
            }
        }
    )*};
}

float_lanes! {
    f32, u32, RETAIN_SINGLE_DENORMALS, 0x7fc0_0000;
    f64, u64, RETAIN_DOUBLE_DENORMALS, 0x7ff8 << 48;
}

/// Halves are only ever a result's format. `Alu::flush_halves` applies their denormal mode.
impl Lane for f16 {
    fn from_raw(bits: u64) -> Self {
        Self::from_bits(bits as u16)
    }

    fn raw(self) -> u64 {
        self.to_bits().into()
    }
}

impl Float for f32 {
    #[inline(always)]
    fn round_to_even(self) -> Self {
        self.round_ties_even()
    }
}

impl Float for f64 {
    #[inline(always)]
    fn round_to_even(self) -> Self {
        self.round_ties_even()
    }
}
