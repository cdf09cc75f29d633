//! The subspans of a fragment thread, and its writes.

use std::ops::Range;
use std::sync::Arc;

use eusim_core::bits::set_bits;
use eusim_core::host::prefetch;
use smallvec::SmallVec;

use super::subspan::Subspan;
use super::target_write::Write;

/// The subspans of a SIMD32 thread.
pub(crate) const SLOTS: usize = 8;

/// The work of a fragment thread.
#[derive(Default)]
pub(crate) struct Fragments {
    /// The subspans, of four lanes each. A polygon that does not fill its share of them leaves
    /// gaps.
    pub subspans: [Option<Subspan>; SLOTS],
    /// The lanes that have a pixel to write, and those with their helpers.
    pub masks: [u32; 2],
    pub polygons: usize,
    /// Whether the subspans came as one row.
    is_row: bool,
    /// The thread's own writes are the first `written`. The rest are an earlier thread's, to reuse.
    writes: SmallVec<[Write; 1]>,
    written: usize,
}

impl Fragments {
    /// Makes an ended thread's work empty, for a new thread that will fill the slots `taken`. What
    /// the slots hold stays, since overwriting it is faster than counting references.
    #[inline(always)]
    pub fn reuse(&mut self, taken: u32) {
        for slot in set_bits(!taken & ((1 << self.used_slots()) - 1)) {
            self.subspans[slot] = None;
        }
        (self.masks, self.polygons, self.written) = ([0; 2], 0, 0);
    }

    #[inline(always)]
    pub fn writes(&self) -> &[Write] {
        &self.writes[..self.written]
    }

    /// Adds a write, for the caller to fill in.
    #[inline(always)]
    pub fn add_write(&mut self) -> &mut Write {
        if self.written == self.writes.len() {
            self.writes.push(Write::NONE);
        }
        self.written += 1;
        &mut self.writes[self.written - 1]
    }

    /// Puts `first`, and the subspans that are like it to its right, in `slots`. Those lie above
    /// all that are taken.
    #[inline(always)]
    pub fn add(&mut self, slots: Range<usize>, first: &Subspan) {
        let last = (self.used_slots().checked_sub(1)).and_then(|slot| self.subspans[slot].as_ref());
        let is_alike = |own: &Subspan| Arc::ptr_eq(&own.polygon, &first.polygon);
        self.polygons += usize::from(!last.is_some_and(is_alike));
        self.is_row = slots.start == 0 && first.coarse.is_none();
        let lanes = ((1u64 << (4 * slots.end)) - (1 << (4 * slots.start))) as u32;
        self.masks[0] |= (first.live.pixels() * 0x1111_1111) & lanes;
        self.masks[1] |= lanes;
        for (step, slot) in (0..).zip(&mut self.subspans[slots]) {
            let own = match slot {
                Some(own) if is_alike(own) && own.coarse.is_none() && first.coarse.is_none() => own,
                other => replace(other, first),
            };
            own.origin = [first.origin[0] + 2 * step, first.origin[1]];
            (own.sample, own.covered, own.live) = (first.sample, first.covered, first.live);
        }

        #[inline(never)]
        fn replace<'a>(slot: &'a mut Option<Subspan>, by: &Subspan) -> &'a mut Subspan {
            slot.insert(by.clone())
        }
    }

    /// Brings the subspans into the host's cache. Hundreds of other threads' come between two uses.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(&self.masks);
        prefetch(&self.writes);
        prefetch(&self.subspans.as_chunks::<{ SLOTS / 2 }>().0[0]);
    }

    /// The first subspan, if the others follow it to the right and differ from it only in X. Most
    /// threads inside a large polygon are so.
    #[inline(always)]
    pub fn row(&self) -> Option<&Subspan> {
        self.subspans[0].as_ref().filter(|_| self.is_row)
    }

    /// One past the last slot that is taken.
    #[inline(always)]
    pub fn used_slots(&self) -> usize {
        SLOTS - self.masks[1].leading_zeros() as usize / 4
    }

    /// How many more times the thread has written its subspans' colours than once each.
    pub fn further_colour_writes(&self) -> u32 {
        if self.written < 2 {
            return 0;
        }
        let further = |(slot, _): (usize, _)| {
            let is_own =
                |write: &&Write| write.surface.is_some() && write.mask >> (4 * slot) & 0xf != 0;
            (self.writes().iter().filter(is_own).count() as u32).saturating_sub(1)
        };
        self.slots().map(further).sum()
    }

    #[inline]
    pub fn slots(&self) -> impl Iterator<Item = (usize, &Subspan)> {
        let slots = self.subspans[..self.used_slots()].iter().enumerate();
        slots.filter_map(|(slot, subspan)| Some((slot, subspan.as_ref()?)))
    }
}
