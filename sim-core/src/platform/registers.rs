//! Converts between bytes and a generation's registers.

use super::Generation;
use crate::size::{Bytes, Grfs};

impl Bytes {
    /// The registers that this many bytes need.
    pub const fn grfs(self, generation: Generation) -> Grfs {
        Grfs(self.0.div_ceil(generation.grf_size().0))
    }
}

impl Grfs {
    pub const fn bytes(self, generation: Generation) -> Bytes {
        Bytes(self.0.saturating_mul(generation.grf_size().0))
    }
}
