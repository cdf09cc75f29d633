//! Converts one channel between its stored bits and the value that a shader sees.

use std::sync::LazyLock;

use half::f16;

use super::description::{Channels, Numeric};

pub(super) static FROM_UNORM8: [f32; 256] = {
    let (mut table, mut byte) = ([0.0; 256], 0);
    while byte < 256 {
        table[byte] = byte as f32 / 255.0;
        byte += 1;
    }
    table
};

pub(super) static FROM_SRGB: LazyLock<[f32; 256]> = LazyLock::new(|| FROM_UNORM8.map(from_srgb));

/// The linear values at which the nearest sRGB byte steps up.
static SRGB_STEPS: LazyLock<[f32; 255]> =
    LazyLock::new(|| std::array::from_fn(|byte| from_srgb((byte as f32 + 0.5) / 255.0)));

pub fn from_srgb(encoded: f32) -> f32 {
    match f64::from(encoded) {
        low @ ..=0.04045 => (low / 12.92) as f32,
        high => libm::pow((high + 0.055) / 1.055, 2.4) as f32,
    }
}

/// Encodes a linear value as the nearest sRGB byte.
pub fn to_srgb(linear: f32) -> u8 {
    SRGB_STEPS.partition_point(|&step| step <= linear) as u8
}

impl Numeric {
    /// Converts the low `width` bits of `word`.
    #[inline(always)]
    pub(super) fn decode(self, word: u64, width: u32) -> u32 {
        let max = u64::MAX >> (64 - width);
        let unsigned = (word & max) as u32;
        let signed = ((word << (64 - width)) as i64 >> (64 - width)) as i32;
        let float = match self {
            Self::Uint | Self::Passthru => return unsigned,
            Self::Sint => return signed as u32,
            Self::Unorm => (f64::from(unsigned) / f64::from(max as u32)) as f32,
            Self::Snorm => (f64::from(signed) / f64::from(max as u32 >> 1)).max(-1.0) as f32,
            Self::Srgb => FROM_SRGB[usize::from(word as u8)],
            Self::Uscaled => unsigned as f32,
            Self::Sscaled => signed as f32,
            Self::Sfixed => signed as f32 / 65536.0,
            Self::Float => match width {
                32 => return unsigned,
                64 => f64::from_bits(word) as f32,
                16 => f16::from_bits(unsigned as u16).to_f32_const(),
                // An 11-bit or 10-bit float is a half without its sign and lowest bits.
                _ => f16::from_bits((unsigned << (15 - width)) as u16).to_f32_const(),
            },
        };
        float.to_bits()
    }

    /// Converts a channel to a field, which is the result's low `width` bits. A NaN becomes zero
    /// unless the field is a float.
    #[inline(always)]
    pub(super) fn encode(self, channel: u32, width: u32) -> u64 {
        let max = (u64::MAX >> (64 - width.min(32))) as i64;
        let float = f32::from_bits(channel);
        let scaled = |scale: i64| nearest(f64::from(float) * scale as f64);
        let signed = |value: i64| value.clamp(-1 - (max >> 1), max >> 1);
        (match self {
            Self::Uint | Self::Passthru => i64::from(channel).min(max),
            Self::Sint => signed((channel as i32).into()),
            Self::Unorm => scaled(max).clamp(0, max),
            Self::Snorm => scaled(max >> 1).clamp(-(max >> 1), max >> 1),
            Self::Srgb => to_srgb(float).into(),
            Self::Uscaled => scaled(1).clamp(0, max),
            Self::Sscaled => signed(scaled(1)),
            Self::Sfixed => signed(scaled(65536)),
            Self::Float => match width {
                32 => channel.into(),
                64 => f64::from(float).to_bits() as i64,
                16 => f16::from_f32_const(float).to_bits().into(),
                _ => to_small_float(float, width - 5).into(),
            },
        }) as u64
    }
}

/// [`Numeric::encode`] for an 8-bit `Unorm`, in a form that vectorises.
#[inline(always)]
pub(super) fn to_unorm8<const HAS_FMA: bool>(channel: u32) -> u32 {
    let value = f32::from_bits(channel);
    let value = if value > 0.0 { value } else { 0.0 };
    let value = if value < 1.0 { value } else { 1.0 };
    // Either way the product is exact, and the sum rounds it to an integer in the low bits.
    match HAS_FMA {
        true => value.mul_add(255.0, (1 << 23) as f32).to_bits() & 0xff,
        false => (f64::from(value) * 255.0 + (1u64 << 52) as f64).to_bits() as u32,
    }
}

/// Rounds to even without the library call that baseline x86-64 would make.
#[inline(always)]
fn nearest(value: f64) -> i64 {
    const NO_FRACTION: f64 = (3u64 << 51) as f64;
    (value + NO_FRACTION - NO_FRACTION) as i64
}

/// Encodes an unsigned float with a five-bit exponent, as in R11G11B10. A finite value stays
/// finite.
fn to_small_float(value: f32, mantissa: u32) -> u32 {
    let infinity = 31 << mantissa;
    match value {
        f32::INFINITY => infinity,
        ..=0.0 => 0,
        _ if value.is_nan() => infinity | ((1 << mantissa) - 1),
        _ => {
            let exponent = libm::ilogbf(value).max(-14);
            let steps = nearest(libm::scalbn(value.into(), mantissa as i32 - exponent)) as u32;
            ((((exponent + 14) as u32) << mantissa) + steps).min(infinity - 1)
        }
    }
}

/// R9G9B9E5's exponent bias, plus the nine bits of a mantissa.
const SHARED_SCALE: i32 = 15 + 9;

pub(super) fn from_shared_exponent(word: u32) -> Channels {
    let channel = |at: u32| {
        libm::scalbnf(
            (word >> at & 511) as f32,
            (word >> 27) as i32 - SHARED_SCALE,
        )
    };
    [channel(0), channel(9), channel(18), 1.0].map(f32::to_bits)
}

pub(super) fn to_shared_exponent(channels: Channels) -> u32 {
    let [r, g, b, _] = channels.map(|bits| match f32::from_bits(bits) {
        positive @ 0.0.. => positive.min(65408.0),
        _ => 0.0,
    });
    let steps = |value, exponent| (libm::scalbnf(value, SHARED_SCALE - exponent) + 0.5) as u32;
    let largest = r.max(g).max(b);
    let mut exponent = libm::ilogbf(largest).max(-16) + 16;
    exponent += i32::from(steps(largest, exponent) == 512);
    steps(r, exponent)
        | steps(g, exponent) << 9
        | steps(b, exponent) << 18
        | (exponent as u32) << 27
}
