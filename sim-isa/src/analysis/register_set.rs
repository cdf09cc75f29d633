//! Sets of whole general registers.

use std::ops::{BitAnd, BitOr, BitOrAssign, Range, Sub};

use eusim_core::platform::Generation;
use eusim_core::size::Bytes;

use super::{ByteSet, storage};

/// A set of general registers, by number. A register has the platform's size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterSet([u64; storage::GRF.end / 32 / 64]);

impl RegisterSet {
    /// The registers with a byte in `bytes`.
    pub(super) fn holding(bytes: &ByteSet, generation: Generation) -> Self {
        let mut set = Self::default();
        let words = bytes.words.iter().enumerate();
        if generation.grf_size() == Bytes(64) {
            words.for_each(|(at, &word)| set.0[at / 64] |= u64::from(word != 0) << (at % 64));
        } else {
            for (at, &word) in words {
                let halves = u64::from(word as u32 != 0) | u64::from(word >> 32 != 0) << 1;
                set.0[at / 32] |= halves << (at % 32 * 2);
            }
        }
        set
    }

    #[inline]
    pub fn insert(&mut self, register: usize) {
        self.0[register / 64] |= 1 << (register % 64);
    }

    #[inline]
    pub fn contains(&self, register: usize) -> bool {
        self.0[register / 64] >> (register % 64) & 1 != 0
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    /// Whether the two sets have a register in common.
    pub fn meets(&self, other: &Self) -> bool {
        !(*self & *other).is_empty()
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        self.0.into_iter().enumerate().flat_map(|(at, mut rest)| {
            std::iter::from_fn(move || {
                let bit = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
                rest &= rest - 1;
                Some(64 * at + bit)
            })
        })
    }

    #[inline]
    fn combine(self, other: Self, word: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|at| word(self.0[at], other.0[at])))
    }
}

impl From<Range<usize>> for RegisterSet {
    fn from(registers: Range<usize>) -> Self {
        let mut set = Self::default();
        registers.for_each(|register| set.insert(register));
        set
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.combine(other, |own, theirs| own | theirs)
    }
}

impl BitOrAssign for RegisterSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        self.combine(other, |own, theirs| own & theirs)
    }
}

impl Sub for RegisterSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        self.combine(other, |own, theirs| own & !theirs)
    }
}
