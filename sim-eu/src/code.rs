//! A program at its place in the instruction heap.

use std::sync::Arc;

use eusim_core::platform::Generation;
use eusim_core::size::Bytes;
use eusim_isa::{InstIndex, Program};

use crate::error::Fault;
use crate::features::RareFeatures;

pub(crate) struct Code {
    pub program: Arc<Program>,
    /// The offset of the program's first byte from the instruction base.
    pub base: Bytes,
    /// The bytes of general registers that direct operands can reach. Every thread's register file
    /// is at least this large.
    pub grf_bytes: Bytes,
    pub features: RareFeatures,
}

impl Code {
    pub fn generation(&self) -> Generation {
        self.program.isa.generation
    }

    /// The instruction at `address` from the instruction base.
    pub fn index_of(&self, address: u32) -> Result<InstIndex, Fault> {
        let offset = address.wrapping_sub(self.base.0);
        self.program
            .index_at(Bytes(offset))
            .ok_or(Fault::WildJump(offset))
    }

    /// Whether the offset in a `jmpi`'s register counts from the instruction after it.
    pub fn jmpi_counts_from_next(&self) -> bool {
        self.generation().caps().jmpi_counts_from_next
    }
}
