//! What registers and SLM hold before anything writes them.

use std::ops::Range;

use eusim_core::size::Bytes;
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64;

/// A seeded pool of random bytes. Each thread gets a different stretch, which costs only a copy.
pub(crate) struct Garbage(Vec<u8>);

const STARTS: usize = 4096;
const LARGEST_FILE: usize = 256 * 64;

impl Garbage {
    pub fn new(seed: u64) -> Self {
        let mut pool = vec![0; STARTS + LARGEST_FILE];
        Pcg64::seed_from_u64(seed).fill_bytes(&mut pool);
        Self(pool)
    }

    pub fn fill(&self, bytes: &mut [u8]) {
        for part in bytes.chunks_mut(self.0.len()) {
            part.copy_from_slice(&self.0[..part.len()]);
        }
    }

    /// Fills `parts` of the registers of the dispatch's `thread`th thread.
    pub fn refill(&self, grfs: &mut [u8], parts: &[Range<Bytes>], thread: u64) {
        let pool = &self.0[thread.wrapping_mul(2531) as usize % STARTS..];
        for part in parts {
            let part = part.start.get()..part.end.get();
            grfs[part.clone()].copy_from_slice(&pool[part]);
        }
    }
}
