//! Bytes, 32-byte units and physical registers. Before Xe2 the last two are the same size, which
//! is why mixing them up goes unnoticed until Xe2.

use serde::{Deserialize, Serialize};

/// A size or an offset in bytes.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Bytes(pub u32);

/// A size or an offset in 32-byte units, as read lengths and Mesa's compiler count them.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Units32(pub u32);

/// A count of, or an index into, the platform's own registers: 32 bytes before Xe2, then 64.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Grfs(pub u32);

impl Bytes {
    /// The 32-byte units that this many bytes need.
    pub const fn units32(self) -> Units32 {
        Units32(self.0.div_ceil(32))
    }

    pub const fn get(self) -> usize {
        self.0 as usize
    }
}

impl Units32 {
    pub const fn bytes(self) -> Bytes {
        Bytes(self.0.saturating_mul(32))
    }
}

impl Grfs {
    /// The most registers that an instruction can name, since it has eight bits for their numbers.
    pub const MOST: Self = Self(256);
}
