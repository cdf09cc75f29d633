//! The tags of a set-associative cache that evicts the least recently used line.

use eusim_core::host;
use eusim_core::size::Bytes;

use super::Cycle;
use crate::memory::{LINE, LineAddress};

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Way {
    /// The line's address plus one, so that zeroed memory is an empty cache, ORed with [`DIRTY`].
    tag: u64,
    /// When the line's data arrives or arrived.
    pub filled: Cycle,
}

const DIRTY: u64 = 1 << 63;
/// A bit above those of any line's address.
const ALIEN: u64 = 1 << 50;

impl Way {
    /// The way's line, if it has been written and not yet written back.
    fn dirty_line(self) -> Option<LineAddress> {
        (self.tag & DIRTY != 0).then(|| LineAddress((self.tag & !DIRTY) - 1))
    }
}

/// Marks of a set, which spare a flush the sets that it would not change: the set holds a line, one
/// of its lines was used in the present job, or one is dirty.
const HOLDS_LINE: u8 = 1;
const USED_IN_JOB: u8 = 2;
const HOLDS_DIRTY: u8 = 4;

#[derive(Clone)]
pub(super) struct Tags {
    /// The ways of all sets. Within a set, the most recently used comes first.
    ways: Vec<Way>,
    associativity: usize,
    marks: Vec<u8>,
    /// The ways that have never been filled since the cache was empty.
    vacant: usize,
    /// What the present job has done to the cache.
    pub turnover: Turnover,
}

/// Counts of lines, which tell how far a job has replaced what a cache held before it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Turnover {
    pub misses: u64,
    /// The lines that have become dirty, each of which costs a write-back sooner or later.
    pub dirtied: u64,
    pub written_back: u64,
}

pub(super) enum Claim {
    Hit,
    /// The line was not there. It has replaced `dirty_victim`, which must be written back.
    Miss {
        dirty_victim: Option<LineAddress>,
    },
}

impl Tags {
    pub fn new(size: Bytes, ways: u32) -> Self {
        let associativity = ways as usize;
        let sets = (size.get() / LINE / associativity).max(1);
        Self {
            ways: bytemuck::zeroed_vec(sets * associativity),
            associativity,
            marks: vec![0; sets],
            vacant: sets * associativity,
            turnover: Turnover::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.vacant == self.ways.len()
    }

    #[inline]
    fn set(&mut self, line: LineAddress) -> (&mut [Way], &mut u8) {
        let set = (spread(line) % self.marks.len() as u64) as usize;
        let ways = &mut self.ways[set * self.associativity..][..self.associativity];
        (ways, &mut self.marks[set])
    }

    /// Finds the line's way, which does not count as a use.
    #[inline]
    pub fn find(&mut self, line: LineAddress) -> Option<&mut Way> {
        let mut set = self.set(line).0.iter_mut();
        set.find(|way| way.tag & !DIRTY == line.0 + 1)
    }

    /// Finds the line's way, or allocates one on a miss, and makes it the most recently used.
    #[inline]
    pub fn claim(&mut self, line: LineAddress, writes: bool) -> (&mut Way, Claim) {
        let index = (spread(line) % self.marks.len() as u64) as usize;
        let set = &mut self.ways[index * self.associativity..][..self.associativity];
        self.marks[index] |= HOLDS_LINE | USED_IN_JOB | if writes { HOLDS_DIRTY } else { 0 };
        let (tag, dirty) = (line.0 + 1, if writes { DIRTY } else { 0 });
        let found = set.iter().position(|way| way.tag & !DIRTY == tag);
        let last = found.unwrap_or(set.len() - 1);
        let old = set[last];
        if last > 0 {
            set.copy_within(..last, 1);
        }
        if found.is_some() {
            self.turnover.dirtied += u64::from(dirty & !old.tag != 0);
            (set[0].tag, set[0].filled) = (old.tag | dirty, old.filled);
            return (&mut set[0], Claim::Hit);
        }
        (set[0].tag, set[0].filled) = (tag | dirty, 0);
        self.vacant = self.vacant.saturating_sub(1);
        let dirty_victim = old.dirty_line();
        self.turnover.misses += 1;
        self.turnover.dirtied += u64::from(writes);
        self.turnover.written_back += u64::from(dirty_victim.is_some());
        (&mut set[0], Claim::Miss { dirty_victim })
    }

    /// Brings the line's set into the host's cache. The host overlaps the misses of many
    /// prefetches, which it cannot do for searches.
    #[inline]
    pub fn prefetch(&mut self, line: LineAddress) {
        let (lines, _) = self.set(line).0.as_chunks::<{ LINE / size_of::<Way>() }>();
        lines.iter().for_each(host::prefetch);
    }

    /// Calls `each` for the ways of the sets that have `mark`, and takes the mark from them.
    fn sweep(&mut self, mark: u8, mut each: impl FnMut(&mut Way)) {
        let sets = self.ways.chunks_exact_mut(self.associativity);
        for (set, marks) in sets.zip(&mut self.marks) {
            if *marks & mark != 0 {
                *marks &= !mark;
                set.iter_mut().for_each(&mut each);
            }
        }
    }

    /// Lets every fill arrive, since the next job counts its cycles from 0 again.
    pub fn end_job(&mut self) {
        self.sweep(USED_IN_JOB, |way| way.filled = 0);
        self.turnover = Turnover::default();
    }

    /// Each line and whether it is dirty, in an order in which claims bring an empty cache to this
    /// state: the least recently used of every set first, by rising address.
    pub fn lines(&self) -> impl Iterator<Item = (LineAddress, bool)> {
        (0..self.associativity).rev().flat_map(|age| {
            let ways = self.ways[age..].iter().step_by(self.associativity);
            let held = ways.filter(|way| way.tag != 0);
            let mut lines =
                Vec::from_iter(held.map(|way| ((way.tag & !DIRTY) - 1, way.tag & DIRTY != 0)));
            lines.sort_unstable();
            lines
                .into_iter()
                .map(|(line, is_dirty)| (LineAddress(line), is_dirty))
        })
    }

    /// Moves every line to an address that nothing reaches. It keeps its way, and stays dirty.
    pub fn alienate(&mut self) {
        let held = self.ways.iter_mut().filter(|way| way.tag != 0);
        held.for_each(|way| way.tag |= ALIEN);
    }

    /// Calls `write` for each dirty line, which stays in the cache and is then clean.
    pub fn write_back(&mut self, mut write: impl FnMut(LineAddress)) {
        self.sweep(HOLDS_DIRTY, |way| {
            way.dirty_line().map(&mut write);
            way.tag &= !DIRTY;
        });
    }

    /// Drops every line, dirty or not.
    pub fn invalidate(&mut self) {
        if !self.is_empty() {
            self.sweep(HOLDS_LINE, |way| *way = Way::default());
            self.vacant = self.ways.len();
        }
    }
}

/// Folds upper address bits in, as the hardware's hashes do, so that a power-of-two stride does
/// not land in one set or one bank.
#[inline]
pub(super) fn spread(line: LineAddress) -> u64 {
    line.0 ^ line.0 >> 5 ^ line.0 >> 11 ^ line.0 >> 18
}
