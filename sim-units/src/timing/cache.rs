//! The tags of a set-associative cache that evicts the least recently used line.

use std::ops::Range;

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

/// What a search needs of 16 ways, in half a line of the host's cache. The ways themselves take
/// four lines, and a search then reads only one of them.
#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
#[repr(align(32))]
struct Summary {
    /// A hash of each way's line.
    hashes: [u8; SUMMARISED],
    /// How recently each way was used. The latest has the set's ways less one, and an empty way 0.
    ranks: [u8; SUMMARISED],
}

const SUMMARISED: usize = 16;

/// The first of a set's ways that has `value` in its `bytes` of the summaries, and that `fits`.
#[inline(always)]
fn first_way(
    summaries: &[Summary],
    (bytes, value): (impl Fn(&Summary) -> [u8; SUMMARISED], u8),
    fits: impl Fn(usize) -> bool,
) -> Option<usize> {
    for (number, summary) in summaries.iter().enumerate() {
        let mut equal = host::equal_bytes(bytes(summary), value);
        while equal != 0 {
            let way = number * SUMMARISED + equal.trailing_zeros() as usize;
            if fits(way) {
                return Some(way);
            }
            equal &= equal - 1;
        }
    }
    None
}

#[inline(always)]
fn way_ranked(summaries: &[Summary], rank: u8) -> Option<usize> {
    first_way(summaries, (|own| own.ranks, rank), |_| true)
}

#[inline(always)]
fn hash(line: LineAddress) -> u8 {
    (line.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8
}

#[derive(Clone)]
pub(super) struct Tags {
    /// The ways of all sets, and their summaries.
    ways: Vec<Way>,
    summaries: Vec<Summary>,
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
            summaries: bytemuck::zeroed_vec(sets * associativity.div_ceil(SUMMARISED)),
            associativity,
            marks: vec![0; sets],
            vacant: sets * associativity,
            turnover: Turnover::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.vacant == self.ways.len()
    }

    #[inline(always)]
    fn set_of(&self, line: LineAddress) -> usize {
        (spread(line) % self.marks.len() as u64) as usize
    }

    /// Where a set's ways are, and where their summaries are.
    #[inline(always)]
    fn places(&self, set: usize) -> [Range<usize>; 2] {
        [self.associativity, self.associativity.div_ceil(SUMMARISED)]
            .map(|count| set * count..set * count + count)
    }

    #[inline(always)]
    fn search(ways: &[Way], summaries: &[Summary], line: LineAddress) -> Option<usize> {
        let holds = |way: usize| {
            ways.get(way)
                .is_some_and(|way| way.tag & !DIRTY == line.0 + 1)
        };
        first_way(summaries, (|own| own.hashes, hash(line)), holds)
    }

    /// Finds the line's way, which does not count as a use.
    #[inline]
    pub fn find(&mut self, line: LineAddress) -> Option<&mut Way> {
        let [ways, summaries] = self.places(self.set_of(line));
        let ways = &mut self.ways[ways];
        ways.get_mut(Self::search(ways, &self.summaries[summaries], line)?)
    }

    /// Finds the line's way, or allocates one on a miss, and makes it the most recently used.
    #[inline(always)]
    pub fn claim(&mut self, line: LineAddress, writes: bool) -> (&mut Way, Claim) {
        let set = self.set_of(line);
        let [ways, summaries] = self.places(set);
        let (ways, summaries) = (&mut self.ways[ways], &mut self.summaries[summaries]);
        self.marks[set] |= HOLDS_LINE | USED_IN_JOB | if writes { HOLDS_DIRTY } else { 0 };
        let found = Self::search(ways, summaries, line);
        let index = found.or_else(|| way_ranked(summaries, 0)).unwrap_or(0);
        let (number, within) = (index / SUMMARISED, index % SUMMARISED);
        let rank = summaries[number].ranks[within];
        for summary in &mut *summaries {
            summary.ranks = summary.ranks.map(|own| own - u8::from(own > rank));
        }
        summaries[number].ranks[within] = ways.len() as u8 - 1;

        let (way, dirty) = (&mut ways[index], if writes { DIRTY } else { 0 });
        if found.is_some() {
            self.turnover.dirtied += u64::from(dirty & !way.tag != 0);
            way.tag |= dirty;
            return (way, Claim::Hit);
        }
        let dirty_victim = way.dirty_line();
        (way.tag, way.filled) = ((line.0 + 1) | dirty, 0);
        summaries[number].hashes[within] = hash(line);
        self.vacant = self.vacant.saturating_sub(1);
        self.turnover.misses += 1;
        self.turnover.dirtied += u64::from(writes);
        self.turnover.written_back += u64::from(dirty_victim.is_some());
        (way, Claim::Miss { dirty_victim })
    }

    /// Brings the line's set into the host's cache. The host overlaps the misses of many
    /// prefetches, which it cannot do for searches.
    #[inline]
    pub fn prefetch(&self, line: LineAddress) {
        let [ways, summaries] = self.places(self.set_of(line));
        host::prefetch(&self.summaries[summaries.start]);
        host::prefetch(&self.ways[ways]);
    }

    /// Calls `each` for the sets that have `mark`, and takes the mark from them.
    fn sweep(&mut self, mark: u8, mut each: impl FnMut(&mut [Way], &mut [Summary])) {
        let summaries = (self.summaries).chunks_exact_mut(self.associativity.div_ceil(SUMMARISED));
        let sets = self
            .ways
            .chunks_exact_mut(self.associativity)
            .zip(summaries);
        for ((ways, summaries), marks) in sets.zip(&mut self.marks) {
            if *marks & mark != 0 {
                *marks &= !mark;
                each(ways, summaries);
            }
        }
    }

    /// Lets every fill arrive, since the next job counts its cycles from 0 again.
    pub fn end_job(&mut self) {
        self.sweep(USED_IN_JOB, |ways, _| {
            ways.iter_mut().for_each(|way| way.filled = 0)
        });
        self.turnover = Turnover::default();
    }

    /// Each line and whether it is dirty, in an order in which claims bring an empty cache to this
    /// state: the least recently used of every set first, by rising address.
    pub fn lines(&self) -> impl Iterator<Item = (LineAddress, bool)> {
        (0..self.associativity as u8).flat_map(|rank| {
            let ways = (0..self.marks.len()).filter_map(|set| {
                let [ways, summaries] = self.places(set);
                self.ways[ways].get(way_ranked(&self.summaries[summaries], rank)?)
            });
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
        self.sweep(HOLDS_DIRTY, |ways, summaries| {
            let latest_first = (0..ways.len() as u8).rev();
            for way in latest_first.map_while(|rank| way_ranked(summaries, rank)) {
                ways[way].dirty_line().map(&mut write);
                ways[way].tag &= !DIRTY;
            }
        });
    }

    /// Drops every line, dirty or not.
    pub fn invalidate(&mut self) {
        if !self.is_empty() {
            self.sweep(HOLDS_LINE, |ways, summaries| {
                ways.fill(Way::default());
                summaries.fill(Summary::default());
            });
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
