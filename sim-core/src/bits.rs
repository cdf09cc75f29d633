//! Named bit ranges, as the manuals write them.

/// Bits `high:low` of a word, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub high: u8,
    pub low: u8,
}

/// Bits `high:low`.
pub const fn bits(high: u8, low: u8) -> Bits {
    Bits { high, low }
}

/// One bit.
pub const fn bit(at: u8) -> Bits {
    bits(at, at)
}

impl Bits {
    #[inline]
    pub const fn width(self) -> u32 {
        (self.high - self.low + 1) as u32
    }

    /// The largest value that the range holds.
    #[inline]
    pub const fn max(self) -> u32 {
        u32::MAX >> (32 - self.width())
    }

    /// The range's value in `word`.
    #[inline]
    pub const fn of(self, word: u32) -> u32 {
        (word >> self.low) & self.max()
    }

    #[inline]
    pub const fn is_set(self, word: u32) -> bool {
        self.of(word) != 0
    }

    /// `value` moved into the range, and cut to its width.
    #[inline]
    pub const fn place(self, value: u32) -> u32 {
        (value & self.max()) << self.low
    }
}

/// The positions of a mask's set bits, lowest first.
#[inline]
pub fn set_bits(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}
