//! Cache keys.

use std::fmt::Debug;
use std::io;

use xxhash_rust::xxh3::Xxh3Default;

/// A 128-bit hash of a list of byte strings, for use as a cache key.
#[derive(Default)]
pub struct Digest(Xxh3Default);

impl Digest {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn of(bytes: impl AsRef<[u8]>) -> String {
        let mut digest = Self::new();
        digest.add(bytes);
        digest.finish()
    }

    /// Gives the same digest as [`Self::of`], for `length` bytes that come in parts.
    pub fn of_parts(
        length: u64,
        parts: impl Iterator<Item = io::Result<Vec<u8>>>,
    ) -> io::Result<String> {
        let mut digest = Self::new();
        digest.update(&length.to_le_bytes());
        for part in parts {
            digest.update(&part?);
        }
        Ok(digest.finish())
    }

    pub fn add(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        self.update(&(bytes.len() as u64).to_le_bytes());
        self.update(bytes);
    }

    /// Generic callers are compiled in their own crates, where the hash would not be optimised.
    #[inline(never)]
    fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn add_debug(&mut self, value: &impl Debug) {
        self.add(format!("{value:?}"));
    }

    pub fn finish(&self) -> String {
        format!("{:032x}", self.0.digest128())
    }
}
