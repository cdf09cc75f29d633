//! Who wants each byte of storage, at the start of every block of a program.
//!
//! A program may have 100,000 blocks, each with thousands of bytes. Few patterns recur in them, so
//! a block holds only an index for each 64 bytes.

use std::collections::HashMap;

/// The channels, or the thread, that will read a byte: see `liveness.rs`. Wants are merged with a
/// bitwise or.
pub(super) type Want = u8;

const CHUNK: usize = 64;
/// The wants of 64 bytes, as words, which the host merges and compares faster than bytes.
type Chunk = [u64; CHUNK / 8];

#[inline(always)]
fn differ(a: &Chunk, b: &Chunk) -> bool {
    a.iter().zip(b).fold(0, |bits, (a, b)| bits | a ^ b) != 0
}

pub(super) struct WantTable {
    /// Every pattern that has occurred. The first wants nothing.
    patterns: Vec<Chunk>,
    index_of: HashMap<Chunk, u32>,
    /// An index into `patterns` for each chunk of storage, block after block.
    rows: Vec<u32>,
    /// The pattern last stored for each chunk. Neighbouring blocks mostly agree, which saves a hash.
    latest: Vec<u32>,
}

impl WantTable {
    /// Makes a table in which nothing is wanted. `bytes` is a multiple of 64.
    pub fn new(blocks: usize, bytes: usize) -> Self {
        Self {
            patterns: vec![[0; _]],
            index_of: HashMap::from([([0; _], 0)]),
            rows: vec![0; blocks * (bytes / CHUNK)],
            latest: vec![0; bytes / CHUNK],
        }
    }

    fn row(&self, block: usize) -> &[u32] {
        &self.rows[block * self.latest.len()..][..self.latest.len()]
    }

    pub fn get(&self, block: usize, byte: usize) -> Want {
        bytemuck::bytes_of(&self.patterns[self.row(block)[byte / CHUNK] as usize])[byte % CHUNK]
    }

    /// Adds the wants of `whom` at the start of `block` to `wants`.
    pub fn merge_into(&self, wants: &mut [Want], block: usize, whom: Want) {
        let chunks = wants.as_chunks_mut::<CHUNK>().0.iter_mut();
        for (chunk, &index) in chunks
            .zip(self.row(block))
            .filter(|(_, index)| **index != 0)
        {
            let pattern = &self.patterns[index as usize];
            let mut merged: Chunk = bytemuck::cast(*chunk);
            for (word, wants) in merged.iter_mut().zip(pattern) {
                *word |= wants & u64::from_ne_bytes([whom; 8]);
            }
            *chunk = bytemuck::cast(merged);
        }
    }

    /// Adds `wants` to those at the start of `block`, and says whether any was new.
    pub fn add(&mut self, block: usize, wants: &[Want]) -> bool {
        let row = self.rows[block * self.latest.len()..].iter_mut();
        let mut grew = false;
        for ((index, latest), chunk) in row.zip(&mut self.latest).zip(wants.as_chunks::<CHUNK>().0)
        {
            let old = &self.patterns[*index as usize];
            let mut new: Chunk = bytemuck::cast(*chunk);
            new.iter_mut().zip(old).for_each(|(new, old)| *new |= old);
            if !differ(&new, old) {
                continue;
            }
            if differ(&new, &self.patterns[*latest as usize]) {
                *latest = *self.index_of.entry(new).or_insert_with(|| {
                    self.patterns.push(new);
                    self.patterns.len() as u32 - 1
                });
            }
            (*index, grew) = (*latest, true);
        }
        grew
    }
}
