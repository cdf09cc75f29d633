//! Sets of register file bytes.

use std::ops::Range;

use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs};

/// Bytes of the register file, counted from g0. Sets that are combined have the same extent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ByteSet {
    pub(super) words: Vec<u64>,
}

impl ByteSet {
    pub(super) fn new(extent: usize) -> Self {
        Self {
            words: vec![0; extent.div_ceil(64)],
        }
    }

    pub(super) fn of(extent: usize, ranges: &[Range<Bytes>]) -> Self {
        let mut set = Self::new(extent);
        for range in ranges {
            set.insert(range.start.get()..range.end.get());
        }
        set
    }

    pub fn contains(&self, byte: Bytes) -> bool {
        let word = self.words.get(byte.get() / 64);
        word.is_some_and(|word| word >> (byte.0 % 64) & 1 != 0)
    }

    /// How many registers have a byte in the set.
    pub fn registers(&self, generation: Generation) -> Grfs {
        let words = self.words.iter();
        Grfs(if generation.grf_size() == Bytes(64) {
            words.map(|&word| u32::from(word != 0)).sum()
        } else {
            let halves = |&word: &u64| u32::from(word as u32 != 0) + u32::from(word >> 32 != 0);
            words.map(halves).sum()
        })
    }

    pub(super) fn insert(&mut self, bytes: Range<usize>) {
        self.update(bytes, |word, mask| word | mask);
    }

    pub(super) fn remove(&mut self, bytes: Range<usize>) {
        self.update(bytes, |word, mask| word & !mask);
    }

    /// Adds the bytes of `other`, and returns whether the set grew.
    pub(super) fn unite(&mut self, other: &Self) -> bool {
        let mut added = 0;
        for (word, other) in self.words.iter_mut().zip(&other.words) {
            added |= other & !*word;
            *word |= other;
        }
        added != 0
    }

    pub(super) fn intersect(&mut self, other: &Self) {
        for (word, other) in self.words.iter_mut().zip(&other.words) {
            *word &= other;
        }
    }

    /// The bytes that are in this set and not in `other`.
    pub(super) fn without<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        let words = self.words.iter().zip(&other.words).enumerate();
        words.flat_map(|(at, (word, other))| {
            let mut rest = word & !other;
            std::iter::from_fn(move || {
                let bit = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
                rest &= rest - 1;
                Some(at * 64 + bit)
            })
        })
    }

    fn update(&mut self, bytes: Range<usize>, apply: impl Fn(u64, u64) -> u64) {
        let (mut at, end) = (bytes.start, bytes.end.min(self.words.len() * 64));
        while at < end {
            let count = (end - at).min(64 - at % 64);
            let word = &mut self.words[at / 64];
            *word = apply(*word, (u64::MAX >> (64 - count)) << (at % 64));
            at += count;
        }
    }
}
