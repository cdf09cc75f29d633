//! What is known of an integer: enough to bound an indirect address, or to find the lengths in a
//! descriptor whose surface is computed.

/// The values that an integer may have: `min`, `min + step`, and so on up to `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub(super) min: i64,
    pub(super) max: i64,
    /// The step's logarithm: how many low bits every possibility shares. At most 32.
    pub(super) shared_bits: u32,
}

impl Value {
    pub const fn exactly(value: u32) -> Self {
        Self {
            min: value as i64,
            max: value as i64,
            shared_bits: 32,
        }
    }

    /// Anything that fits `size` bytes, up to four.
    pub fn unknown(size: usize) -> Self {
        Self::from_bits(0, u32::MAX >> (32 - 8 * size.min(4)))
    }

    fn from_bits(ones: u32, unknown: u32) -> Self {
        Self {
            min: ones.into(),
            max: (ones | unknown).into(),
            shared_bits: unknown.trailing_zeros(),
        }
    }

    pub(super) fn constant(self) -> Option<u32> {
        (self.min == self.max).then_some(self.min as u32)
    }

    /// The bits that are sure to be set, and the bits that are unknown.
    pub(super) fn bits(self) -> (u32, u32) {
        let Self { min, max, .. } = self.truncated(4);
        let differing = u32::MAX.checked_shr(((min ^ max) as u32).leading_zeros());
        let unknown = differing.unwrap_or(0) & (u64::MAX << self.shared_bits) as u32;
        (min as u32 & !unknown, unknown)
    }

    /// The value after it is stored in `size` bytes, up to four.
    pub(super) fn truncated(self, size: usize) -> Self {
        let width = 8 * size.min(4) as u32;
        let mask = (1i64 << width) - 1;
        if self.min >> width == self.max >> width {
            let (min, max) = (self.min & mask, self.max & mask);
            return Self { min, max, ..self };
        }
        let unknown = mask & (-1 << self.shared_bits);
        Self::from_bits((self.min & mask & !unknown) as u32, unknown as u32)
    }

    /// The value of `size` stored bytes, read as a signed number.
    pub(super) fn signed(self, size: usize) -> Self {
        let sign = 1i64 << (8 * size.min(4) - 1);
        if self.max < sign {
            self
        } else if self.min >= sign {
            let (min, max) = (self.min - 2 * sign, self.max - 2 * sign);
            Self { min, max, ..self }
        } else {
            let min = self.min - 2 * sign;
            let shared_bits = self.shared_bits.min(sign.trailing_zeros());
            Self {
                min,
                shared_bits,
                ..self
            }
        }
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            min: self.min + other.min,
            max: self.max + other.max,
            shared_bits: self.shared_bits.min(other.shared_bits),
        }
    }

    pub(super) fn times(self, other: Self) -> Option<Self> {
        let (value, factor) = match (self.constant(), other.constant()) {
            (_, Some(_)) => (self, other.min),
            (Some(_), _) => (other, self.min),
            _ => return None,
        };
        let ends = [
            value.min.checked_mul(factor)?,
            value.max.checked_mul(factor)?,
        ];
        Some(Self {
            min: ends[0].min(ends[1]),
            max: ends[0].max(ends[1]),
            shared_bits: (value.shared_bits + factor.trailing_zeros()).min(32),
        })
    }

    pub(super) fn shifted_left(self, count: Self) -> Option<Self> {
        self.times(Self::exactly(1 << (count.constant()? % 32)))
    }

    pub(super) fn shifted_right(self, count: Self) -> Option<Self> {
        let count = count.constant()? % 32;
        let (ones, unknown) = self.bits();
        (self.min >= 0).then(|| Self::from_bits(ones >> count, unknown >> count))
    }

    pub(super) fn least(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.min(other.max),
            shared_bits: 0,
        }
    }

    pub(super) fn and(self, other: Self) -> Self {
        let ((a, a_unknown), (b, b_unknown)) = (self.bits(), other.bits());
        Self::from_bits(a & b, (a | a_unknown) & (b | b_unknown) & !(a & b))
    }

    pub(super) fn or(self, other: Self) -> Self {
        let ((a, a_unknown), (b, b_unknown)) = (self.bits(), other.bits());
        Self::from_bits(a | b, (a_unknown | b_unknown) & !(a | b))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(value: Value, actual: u32) -> bool {
        let (ones, unknown) = value.bits();
        (value.min..=value.max).contains(&actual.into()) && actual & !unknown == ones
    }

    #[test]
    fn every_concrete_result_is_among_the_possibilities() {
        let mut seed = 7u64;
        let mut random = || {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 32) as u32 >> (seed >> 27 & 31)
        };
        for _ in 0..4000 {
            let (mut value, mut actual) = (Value::unknown(4), random());
            for _ in 0..6 {
                let k = random();
                let known = Value::exactly(k);
                let (next, result) = match random() % 8 {
                    0 => (Some(value.and(known)), actual & k),
                    1 => (Some(value.or(known)), actual | k),
                    2 => (Some(value.plus(known.signed(4))), actual.wrapping_add(k)),
                    3 => (value.signed(4).times(known), actual.wrapping_mul(k)),
                    4 => (value.shifted_left(known), actual.wrapping_shl(k)),
                    5 => (value.shifted_right(known), actual.wrapping_shr(k)),
                    6 => (Some(value.least(known)), actual.min(k)),
                    _ => (Some(value.truncated(2).signed(2)), actual as i16 as u32),
                };
                (value, actual) = (next.unwrap_or(Value::unknown(4)).truncated(4), result);
                assert!(holds(value, actual), "{actual:#x} is not in {value:x?}");
            }
        }
    }
}
