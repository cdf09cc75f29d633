//! How far the results of two good runs may lie apart. Compilers fuse and reorder floating-point
//! operations, so code that was compiled differently rounds differently.

use eusim_units::{Format, Numeric, to_srgb};

/// The share of their size by which two singles may differ: 16 to 32 units in the last place.
const SINGLE_ERROR: f32 = 16.0 * f32::EPSILON;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Tolerance {
    /// The code has the same floating-point operations, so it must give the same bits.
    Exact,
    /// The code has other floating-point operations, or was compiled differently.
    Rounding,
    /// An earlier dispatch has rounded differently, and this one may copy its pixels as integers.
    Inherited,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Agreement {
    Same,
    Rounded,
    Different,
}

/// The single that a dword of unknown type would be, unless its size makes that unlikely.
pub(super) fn plausible_float(bits: u32) -> Option<f32> {
    Some(f32::from_bits(bits)).filter(|float| (1e-12..1e12).contains(&float.abs()))
}

fn are_near(floats: [f32; 2], error: f32) -> bool {
    let [one, other] = floats;
    (one - other).abs() <= error * one.abs().max(other.abs())
        && floats.iter().all(|own| own.is_finite())
}

impl Tolerance {
    /// Compares two dwords of unknown type.
    pub fn dwords(self, dwords: [u32; 2]) -> Agreement {
        let floats = plausible_float(dwords[0]).zip(plausible_float(dwords[1]));
        self.judge(dwords, || {
            floats.is_some_and(|floats| are_near(floats.into(), SINGLE_ERROR))
        })
    }

    /// Compares one decoded channel of two texels.
    pub fn channels(self, values: [u32; 2], format: Format, channel: usize) -> Agreement {
        let (floats, width) = (values.map(f32::from_bits), format.widths()[channel]);
        let steps = |bits: u32| (floats[0] - floats[1]).abs() * (2f32.powi(bits as i32) - 1.0);
        match format.numeric() {
            _ if format.is_integer() => self.dwords(values),
            Numeric::Srgb if channel < 3 => self.judge(values, || {
                to_srgb(floats[0]).abs_diff(to_srgb(floats[1])) <= 1
            }),
            Numeric::Unorm | Numeric::Srgb => self.judge(values, || {
                steps(width) < 1.5 || are_near(floats, SINGLE_ERROR)
            }),
            Numeric::Snorm => self.judge(values, || steps(width.saturating_sub(1)) < 1.5),
            _ if width >= 32 => self.judge(values, || are_near(floats, SINGLE_ERROR)),
            // The narrow floats have five bits of exponent, and a half has a sign too.
            _ => self.judge(values, || are_near(floats, 2f32.powi(6 - width as i32))),
        }
    }

    fn judge(self, values: [u32; 2], is_near: impl Fn() -> bool) -> Agreement {
        let [one, other] = values.map(u32::to_le_bytes);
        let bytes_are_near =
            || (one.iter().zip(other)).all(|(one, other)| one.abs_diff(other) <= 1);
        match self {
            _ if one == other => Agreement::Same,
            Self::Rounding | Self::Inherited if is_near() => Agreement::Rounded,
            Self::Inherited if bytes_are_near() => Agreement::Rounded,
            _ => Agreement::Different,
        }
    }
}
