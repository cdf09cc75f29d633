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
    pub writes: SmallVec<[Write; 1]>,
}

impl Fragments {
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

    /// The lanes that have a pixel to write, and those with their helpers.
    pub fn masks(&self) -> [u32; 2] {
        self.slots().fold([0; 2], |[lit, all], (slot, subspan)| {
            [
                lit | subspan.live.pixels() << (4 * slot),
                all | 0xf << (4 * slot),
            ]
        })
    }

    pub fn polygons(&self) -> usize {
        let (mut count, mut previous) = (0, std::ptr::null());
        for subspan in self.subspans.iter().flatten() {
            let polygon = Arc::as_ptr(&subspan.polygon);
            count += usize::from(std::mem::replace(&mut previous, polygon) != polygon);
        }
        count.max(1)
    }
}
