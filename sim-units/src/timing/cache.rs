//! The tags of a set-associative cache that evicts the least recently used line.

use eusim_core::machine::Cache;

use super::Cycle;
use crate::memory::{LINE, LineAddress};

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Way {
    /// The line's address plus one, so that zeroed memory is an empty cache, ORed with [`DIRTY`].
    tag: u64,
    /// When the line's data arrives or arrived.
    pub filled: Cycle,
}

const DIRTY: u64 = 1 << 63;

impl Way {
    pub fn set_dirty(&mut self) {
        self.tag |= DIRTY;
    }
}

pub(super) struct Tags {
    /// The ways of all sets. Within a set, the most recently used comes first.
    ways: Vec<Way>,
    associativity: usize,
    sets: u64,
}

impl Tags {
    pub fn new(cache: &Cache) -> Self {
        let associativity = cache.ways as usize;
        let sets = (cache.size.get() / LINE / associativity).max(1);
        Self {
            ways: bytemuck::zeroed_vec(sets * associativity),
            associativity,
            sets: sets as u64,
        }
    }

    #[inline]
    fn set(&mut self, line: LineAddress) -> &mut [Way] {
        let set = (spread(line) % self.sets) as usize;
        &mut self.ways[set * self.associativity..][..self.associativity]
    }

    /// Finds the line's way, which does not count as a use.
    #[inline]
    pub fn find(&mut self, line: LineAddress) -> Option<&mut Way> {
        let mut set = self.set(line).iter_mut();
        set.find(|way| way.tag & !DIRTY == line.0 + 1)
    }

    /// Finds the line's way, or allocates one on a miss, and makes it the most recently used.
    #[inline]
    pub fn claim(&mut self, line: LineAddress) -> (&mut Way, Claim) {
        let (set, tag) = (self.set(line), line.0 + 1);
        // Each way moves down by one as the search passes it.
        let mut carried = Way { tag, filled: 0 };
        for way in 0..set.len() {
            std::mem::swap(&mut set[way], &mut carried);
            if carried.tag & !DIRTY == tag {
                set[0] = carried;
                return (&mut set[0], Claim::Hit);
            }
        }
        let evicts_dirty = carried.tag & DIRTY != 0;
        (&mut set[0], Claim::Miss { evicts_dirty })
    }

    /// Brings the line's set into the host's cache. The host overlaps the misses of many
    /// prefetches, which it cannot do for searches.
    #[inline]
    pub fn prefetch(&mut self, line: LineAddress) {
        let ways = self.set(line).iter().step_by(LINE / size_of::<Way>());
        std::hint::black_box(ways.fold(0, |all, way| all | way.tag));
    }
}

pub(super) enum Claim {
    Hit,
    Miss { evicts_dirty: bool },
}

/// Folds upper address bits in, as the hardware's hashes do, so that a power-of-two stride does
/// not land in one set or one bank.
#[inline]
pub(super) fn spread(line: LineAddress) -> u64 {
    line.0 ^ line.0 >> 5 ^ line.0 >> 11 ^ line.0 >> 18
}
