//! The arithmetic that takes more than a line of the vector table.

use half::f16;

/// The first 1,280 bits of 2/π.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 20] = [
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab, 0xf0cfbc209af4361d,
];

pub trait Float: Copy + PartialOrd {
    const LARGEST_BELOW_ONE: f64;
    const SMALLEST_NORMAL: f64;
    fn wide(self) -> f64;
    fn narrow(value: f64) -> Self;
    fn is_negative(self) -> bool;
    fn is_quiet(self) -> bool;
}

macro_rules! floats {
    ($($ty:ty, $narrow:expr;)+) => {$(
        impl Float for $ty {
            const LARGEST_BELOW_ONE: f64 = 1.0 - 1.0 / (1u64 << <$ty>::MANTISSA_DIGITS) as f64;
            const SMALLEST_NORMAL: f64 = f64::from_bits((<$ty>::MIN_EXP as i64 + 1022 << 52) as u64);
            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }
            #[inline(always)]
            fn narrow(value: f64) -> Self {
                $narrow(value)
            }
            #[inline(always)]
            fn is_negative(self) -> bool {
                self.is_sign_negative()
            }
            fn is_quiet(self) -> bool {
                self.to_bits() >> (<$ty>::MANTISSA_DIGITS - 2) & 1 == 1
            }
        }
    )+};
}

floats! {
    f16, to_half;
    f32, |value| value as f32;
    f64, |value| value;
}

/// Rounds once. The way through a float rounds to odd, and so loses nothing that decides a tie.
fn to_half(value: f64) -> f16 {
    let near = value as f32;
    let bits = match f64::from(near) == value || !near.is_finite() {
        true => near.to_bits(),
        false => (near.to_bits() - u32::from(f64::from(near).abs() > value.abs())) | 1,
    };
    f16::from_f32(f32::from_bits(bits))
}

pub fn half_toward_zero(value: f32) -> u32 {
    let near = f16::from_f32(value);
    u32::from(near.to_bits() - u16::from(near.to_f32().abs() > value.abs()))
}

/// A function that is computed on doubles.
#[inline(always)]
pub fn widely<T: Float>(value: T, function: impl Fn(f64) -> f64) -> T {
    T::narrow(function(value.wide()))
}

#[inline(always)]
#[expect(clippy::eq_op, reason = "only a NaN differs from itself")]
pub fn min<T: Float>(a: T, b: T) -> T {
    if a < b || b != b || a == b && a.is_negative() {
        a
    } else {
        b
    }
}

#[inline(always)]
#[expect(clippy::eq_op, reason = "only a NaN differs from itself")]
pub fn max<T: Float>(a: T, b: T) -> T {
    if a > b || b != b || a == b && b.is_negative() {
        a
    } else {
        b
    }
}

pub fn median<T: Float>(a: T, b: T, c: T) -> T {
    match [a, b, c].iter().any(|own| own.wide().is_nan()) {
        true => min(min(a, b), c),
        false => max(min(a, b), min(max(a, b), c)),
    }
}

#[inline(always)]
pub fn flushed(value: f32) -> f32 {
    match value.abs() < f32::MIN_POSITIVE {
        true => 0f32.copysign(value),
        false => value,
    }
}

/// `v_mad_f32`, which rounds twice and never keeps a denormal.
#[inline(always)]
pub fn unfused(a: f32, b: f32, c: f32) -> f32 {
    flushed(flushed(flushed(a) * flushed(b)) + flushed(c))
}

pub fn fused_halves(a: f16, b: f16, c: f16) -> f16 {
    to_half(a.wide() * b.wide() + c.wide())
}

pub fn fraction<T: Float>(value: T) -> T {
    widely(value, |own| match own - own.floor() {
        rest if rest > T::LARGEST_BELOW_ONE => T::LARGEST_BELOW_ONE,
        rest => rest,
    })
}

pub fn frexp<T: Float>(value: T) -> (T, i32) {
    match value.wide().is_finite() {
        true => {
            let (mantissa, exponent) = libm::frexp(value.wide());
            (T::narrow(mantissa), exponent)
        }
        false => (value, 0),
    }
}

pub fn sine_of_turns(turns: f64) -> f64 {
    libm::sin(turns.fract() * std::f64::consts::TAU)
}

pub fn cosine_of_turns(turns: f64) -> f64 {
    libm::cos(turns.fract() * std::f64::consts::TAU)
}

/// Whether `value` is in one of the `classes` of `v_cmp_class`.
pub fn is_in_class<T: Float>(value: T, classes: u32) -> bool {
    let size = value.wide().abs();
    let rank = [0.0, T::SMALLEST_NORMAL.next_down(), f64::MAX].map(|end| u32::from(size > end));
    let bit = match (size.is_nan(), value.is_negative()) {
        (true, _) => value.is_quiet().into(),
        (_, true) => 5 - rank.iter().sum::<u32>(),
        (_, false) => 6 + rank.iter().sum::<u32>(),
    };
    classes >> bit & 1 == 1
}

/// `v_trig_preop_f64`: the 53 bits of 2/π that make one segment of an argument's reduction.
pub fn segment_of_two_over_pi(argument: f64, segment: u32) -> f64 {
    let exponent = (argument.to_bits() >> 52 & 0x7ff) as usize;
    let shift = 53 * (segment as usize & 31) + exponent.saturating_sub(1077);
    let word = |at: usize| u128::from(*TWO_OVER_PI.get(at).unwrap_or(&0));
    let bits = (word(shift / 64) << 64 | word(shift / 64 + 1)) << (shift % 64) >> 75;
    let scale = if exponent >= 1968 { 128 } else { 0 };
    libm::ldexp(bits as f64, scale - 53 - shift as i32)
}

/// `v_perm_b32`: each byte of `selectors` picks a byte of `high:low`, a sign, or a constant.
pub fn permute(high: u32, low: u32, selectors: u32) -> u32 {
    let bytes = (u64::from(high) << 32 | u64::from(low)).to_le_bytes();
    u32::from_le_bytes(selectors.to_le_bytes().map(|own| match usize::from(own) {
        at @ 0..8 => bytes[at],
        at @ 8..12 => (bytes[2 * (at - 8) + 1] as i8 >> 7) as u8,
        12 => 0,
        _ => 0xff,
    }))
}

/// The sum of the products of the `bits`-wide elements of `a` and `b`.
pub fn dot(a: u32, b: u32, bits: u32, is_signed: bool) -> i64 {
    let element = |word: u32, at: u32| match word << (32 - bits - at) {
        top if is_signed => i64::from(top as i32 >> (32 - bits)),
        top => i64::from(top >> (32 - bits)),
    };
    let places = (0..32).step_by(bits as usize);
    places.map(|at| element(a, at) * element(b, at)).sum()
}

pub fn dot_of_halves(a: u32, b: u32, addend: f32) -> f32 {
    let product = |at: u32| {
        let [a, b] = [a, b].map(|own| f16::from_bits((own >> at) as u16).wide());
        a * b
    };
    (product(0) + product(16) + f64::from(addend)) as f32
}

/// The position of a set bit, given the zeros before it, or -1 if all `bits` are zero.
#[inline(always)]
pub fn found(zeros: u32, bits: u32) -> u32 {
    if zeros == bits { u32::MAX } else { zeros }
}
