//! Which bits of a thread's registers are undefined, and where they came from.

use std::ops::Range;

use eusim_isa::InstIndex;
use eusim_isa::analysis::storage::{self, GRF};

use crate::plan::Plan;
use crate::strips::Strip;
use crate::trail::{Source, TrailId, Trails};

/// The undefined bits of a value of up to eight bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Taint {
    pub bits: u64,
    /// The history of one of the undefined bits. Meaningless if `bits` is 0.
    pub trail: TrailId,
}

impl Taint {
    pub const DEFINED: Self = Self {
        bits: 0,
        trail: TrailId::DISPATCHED,
    };

    pub fn whole(trail: TrailId) -> Self {
        Self {
            bits: u64::MAX,
            trail,
        }
    }

    pub fn is_defined(self) -> bool {
        self.bits == 0
    }

    pub fn with_bits(self, bits: u64) -> Self {
        Self { bits, ..self }
    }

    /// Makes every bit undefined if any is.
    pub fn smeared(self) -> Self {
        self.with_bits(if self.is_defined() { 0 } else { u64::MAX })
    }

    pub fn or(self, other: Self) -> Self {
        let first = if self.is_defined() { other } else { self };
        first.with_bits(self.bits | other.bits)
    }
}

/// The definedness of a thread's registers, indexed as [`storage`] is.
pub(crate) struct Shadow {
    /// A bit for each byte that has an undefined bit.
    suspect: Vec<u64>,
    /// The undefined bits of each suspect byte, and their origin. Empty until an undefined value is
    /// written, which in most threads never happens.
    details: Vec<(u8, TrailId)>,
    pub trails: Trails,
}

/// Converts bytes of the register file to the numbering of [`storage`].
pub(crate) fn of_grf(bytes: Range<usize>) -> Range<usize> {
    GRF.start + bytes.start..GRF.start + bytes.end
}

/// The details of a suspect byte that nothing has written.
const UNTOUCHED: (u8, TrailId) = (u8::MAX, TrailId::DISPATCHED);

/// The words that hold the bits of `bytes`, each with the mask of those.
#[inline]
pub(crate) fn words(bytes: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (bytes.start / 64..bytes.end.div_ceil(64)).map(move |word| {
        let from = |byte: usize| u64::MAX.unbounded_shl(byte.saturating_sub(64 * word) as u32);
        (word, from(bytes.start) & !from(bytes.end))
    })
}

/// An access past the thread's registers is a finding of its own, and is not tracked.
impl Shadow {
    /// The shadow of a new thread with `size` bytes of general registers. Architecture registers
    /// are not payload, and count as defined.
    pub fn new(size: usize, defined: &[Range<usize>]) -> Self {
        let mut shadow = Self {
            suspect: vec![u64::MAX; (GRF.start + size) / 64],
            details: Vec::new(),
            trails: Trails::default(),
        };
        shadow.define(0..GRF.start);
        defined
            .iter()
            .for_each(|bytes| shadow.define(of_grf(bytes.clone())));
        shadow
    }

    #[inline]
    fn word(&self, word: usize) -> u64 {
        self.suspect.get(word).copied().unwrap_or(0)
    }

    #[inline]
    fn byte(&self, at: usize) -> (u8, TrailId) {
        match self.word(at / 64) >> (at % 64) & 1 {
            0 => (0, TrailId::DISPATCHED),
            _ => self.details.get(at).copied().unwrap_or(UNTOUCHED),
        }
    }

    fn set_byte(&mut self, at: usize, (bits, origin): (u8, TrailId)) {
        self.details.resize(64 * self.suspect.len(), UNTOUCHED);
        if let Some(word) = self.suspect.get_mut(at / 64) {
            *word = *word & !(1 << (at % 64)) | u64::from(bits != 0) << (at % 64);
            self.details[at] = (bits, origin);
        }
    }

    #[inline]
    pub fn is_defined(&self, bytes: Range<usize>) -> bool {
        words(bytes).all(|(word, mask)| self.word(word) & mask == 0)
    }

    #[inline]
    pub fn are_defined(&self, strips: &[Strip], lanes: u32) -> bool {
        strips.iter().all(|strip| {
            let suspect = self.word(strip.word.into()) & strip.bytes;
            suspect == 0 || suspect & strip.bytes_of(lanes) == 0
        })
    }

    /// Whether every byte of some words' masks is defined.
    #[inline(always)]
    pub fn has_all(&self, words: &[(u32, u64)]) -> bool {
        (words.iter()).all(|&(word, mask)| self.word(word as usize) & mask == 0)
    }

    /// Like [`Self::define_all`], for the results of `plan`, which are mostly defined already or
    /// written by all its lanes. Returns false, having changed nothing, if neither holds.
    #[inline(always)]
    pub fn define_results(&mut self, plan: &Plan, on: u32) -> bool {
        if plan.is_predicated || plan.lanes & !on != 0 {
            return (plan.results.iter())
                .all(|strip| self.word(strip.word.into()) & strip.bytes == 0);
        }
        for strip in &plan.results {
            if let Some(word) = self.suspect.get_mut(usize::from(strip.word)) {
                *word &= !strip.bytes;
            }
        }
        true
    }

    #[inline]
    pub fn define_all(&mut self, strips: &[Strip], lanes: u32) {
        for strip in strips {
            let word = self.suspect.get_mut(usize::from(strip.word));
            if let Some(word) = word.filter(|word| **word & strip.bytes != 0) {
                *word &= !strip.bytes_of(lanes);
            }
        }
    }

    /// The taint of `bytes`. For more than eight bytes, it only tells whether any bit is undefined.
    #[inline]
    pub fn read(&mut self, bytes: Range<usize>, reader: InstIndex) -> Taint {
        match self.is_defined(bytes.clone()) {
            true => Taint::DEFINED,
            false => self.read_undefined(bytes, reader),
        }
    }

    fn read_undefined(&mut self, bytes: Range<usize>, reader: InstIndex) -> Taint {
        let first = bytes
            .clone()
            .find(|&at| self.byte(at).0 != 0)
            .unwrap_or(bytes.start);
        let origin = match self.byte(first).1 {
            TrailId::DISPATCHED => self
                .trails
                .start(Source::Payload(storage::in_grf(first..first).start as u16)),
            origin => origin,
        };
        let bits = (bytes.enumerate()).fold(0, |all, (place, at)| {
            all | u64::from(self.byte(at).0) << (place % 8 * 8)
        });
        Taint {
            bits,
            trail: self.trails.through(origin, reader),
        }
    }

    #[inline]
    pub fn define(&mut self, bytes: Range<usize>) {
        for (word, mask) in words(bytes) {
            if let Some(word) = self.suspect.get_mut(word) {
                *word &= !mask;
            }
        }
    }

    /// Makes bytes of a new thread undefined, as if the dispatcher had not delivered them.
    pub fn forget(&mut self, bytes: Range<usize>) {
        for (word, mask) in words(bytes) {
            if let Some(word) = self.suspect.get_mut(word) {
                *word |= mask;
            }
        }
    }

    #[inline]
    pub fn write(&mut self, bytes: Range<usize>, taint: Taint) {
        if taint.is_defined() {
            return self.define(bytes);
        }
        let bits = taint.bits.to_le_bytes().into_iter().cycle();
        bytes
            .zip(bits)
            .for_each(|(at, bits)| self.set_byte(at, (bits, taint.trail)));
    }

    /// Makes flag `bit`, counted from f0.0's first, as defined as all of `taint` is.
    pub fn write_flag(&mut self, bit: usize, taint: Taint) {
        let (at, mask) = (storage::FLAGS.start + bit / 8, 1u8 << (bit % 8));
        let (bits, origin) = self.byte(at);
        match taint.is_defined() {
            true if bits == 0 => {}
            true => self.set_byte(at, (bits & !mask, origin)),
            // Eight lanes share an origin, which is that of the first that is undefined.
            false if bits & (mask - 1) == 0 => self.set_byte(at, (bits | mask, taint.trail)),
            false => self.set_byte(at, (bits | mask, origin)),
        }
    }

    /// The undefined bits of f0 to f3.
    pub fn undefined_flags(&self) -> [u8; 16] {
        std::array::from_fn(|at| self.byte(storage::FLAGS.start + at).0)
    }
}
