//! The subspans of a fragment thread, and its writes.

use std::sync::Arc;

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
    pub writes: SmallVec<[Write; 1]>,
}

impl Fragments {
    /// Puts a subspan in a slot, above all that are taken.
    #[inline(always)]
    pub fn add(&mut self, slot: usize, subspan: Subspan) {
        let last = self.masks[1]
            .checked_ilog2()
            .map(|lane| &self.subspans[lane as usize / 4]);
        let is_alike = |own: &Subspan| Arc::ptr_eq(&own.polygon, &subspan.polygon);
        self.polygons += usize::from(!last.and_then(Option::as_ref).is_some_and(is_alike));
        self.masks[0] |= subspan.live.pixels() << (4 * slot);
        self.masks[1] |= 0xf << (4 * slot);
        self.subspans[slot].get_or_insert(subspan);
    }

    /// How many more times the thread has written its subspans' colours than once each.
    pub fn further_colour_writes(&self) -> u32 {
        if self.writes.len() < 2 {
            return 0;
        }
        let further = |(slot, _): (usize, _)| {
            let is_own =
                |write: &&Write| write.surface.is_some() && write.mask >> (4 * slot) & 0xf != 0;
            (self.writes.iter().filter(is_own).count() as u32).saturating_sub(1)
        };
        self.slots().map(further).sum()
    }

    #[inline]
    pub fn slots(&self) -> impl Iterator<Item = (usize, &Subspan)> {
        let slots = self.subspans.iter().enumerate();
        slots.filter_map(|(slot, subspan)| Some((slot, subspan.as_ref()?)))
    }
}
