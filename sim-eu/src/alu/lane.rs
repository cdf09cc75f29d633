//! The host types that lanes are computed in.

use bytemuck::Pod;
use half::f16;
use num_traits::{PrimInt, WrappingAdd, WrappingMul, WrappingSub};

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

pub(super) trait Int: Lane + PrimInt + WrappingAdd + WrappingSub + WrappingMul {
    const BITS: u32 = 8 * size_of::<Self>() as u32;
}

pub(super) trait Float: Lane + num_traits::Float {
    fn round_to_even(self) -> Self;
}

macro_rules! integer_lanes {
    ($($ty:ty),*) => {$(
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

        impl Int for $ty {}
    )*};
}

integer_lanes!(u8, u16, u32, u64);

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
