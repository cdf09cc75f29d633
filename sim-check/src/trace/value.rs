//! Bits as a number of some type.

use std::fmt;

use eusim_isa::DataType;
use half::f16;
use serde::{Serialize, Serializer};

/// An unsigned value from here on is more likely an address, a mask or a float that is being copied.
const LEAST_HEXADECIMAL: u64 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub ty: DataType,
    pub bits: u64,
}

enum Number {
    Unsigned(u64),
    Signed(i64),
    Single(f32),
    Double(f64),
}

impl Value {
    /// The value that starts `bytes`, unless they are too few.
    pub(super) fn read(ty: DataType, bytes: &[u8]) -> Option<Self> {
        let bytes = bytes.get(..ty.size())?.iter();
        let bits = bytes.rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Some(Self { ty, bits })
    }

    fn number(self) -> Number {
        let (Self { ty, bits }, unused) = (self, 64 - 8 * self.ty.size());
        match ty {
            DataType::Df => Number::Double(f64::from_bits(bits)),
            DataType::F | DataType::Tf32 => Number::Single(f32::from_bits(bits as u32)),
            DataType::Bf => Number::Single(f32::from_bits((bits as u32) << 16)),
            DataType::Hf => Number::Single(f16::from_bits(bits as u16).into()),
            // BF8 is the high byte of a half.
            DataType::Bf8 => Number::Single(f16::from_bits((bits as u16) << 8).into()),
            DataType::Hf8 if bits & 0x7f == 0x7f => Number::Single(f32::NAN),
            // A half with HF8's fields has an exponent bias that is greater by eight.
            DataType::Hf8 => {
                let half = f16::from_bits(((bits & 0x80) << 8 | (bits & 0x7f) << 7) as u16);
                Number::Single(256.0 * f32::from(half))
            }
            _ if ty.is_signed_int() => Number::Signed((bits << unused) as i64 >> unused),
            _ => Number::Unsigned(bits),
        }
    }
}

/// A float always has a point or an exponent, and an integer never.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number() {
            Number::Unsigned(bits @ LEAST_HEXADECIMAL..) => write!(f, "{bits:#010x}"),
            Number::Unsigned(own) => write!(f, "{own}"),
            Number::Signed(own) => write!(f, "{own}"),
            Number::Single(own) => write!(f, "{own:?}"),
            Number::Double(own) => write!(f, "{own:?}"),
        }
    }
}

/// JSON has no number for an infinity or a NaN, so those are strings.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.number() {
            Number::Unsigned(own) => own.serialize(serializer),
            Number::Signed(own) => own.serialize(serializer),
            Number::Single(own) if own.is_finite() => own.serialize(serializer),
            Number::Double(own) if own.is_finite() => own.serialize(serializer),
            _ => serializer.collect_str(self),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bits_read_as_their_type_says() {
        use DataType::*;
        for (ty, bits, text) in [
            (F, 0xc020_0000, "-2.5"),
            (F, 0x7f80_0000, "inf"),
            (Df, 0x3ff8 << 48, "1.5"),
            (Hf, 0x7bff, "65504.0"),
            (Bf, 0x3f80, "1.0"),
            (Bf8, 0x7b, "57344.0"),
            (Hf8, 0xfe, "-448.0"),
            (B, 0x80, "-128"),
            (W, 0xffff, "-1"),
            (Q, u64::MAX, "-1"),
            (Uw, 0xffff, "65535"),
            (Ud, 0x3f80_0000, "0x3f800000"),
        ] {
            assert_eq!(Value { ty, bits }.to_string(), text);
        }
    }
}
