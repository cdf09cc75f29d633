//! Messages to the bindless thread dispatcher.

use std::ops::Range;

use eusim_core::bits::{Bits, bit, bits};

use super::request::Request;

const SIMD16: Bits = bit(8);
const FUNCTION: Bits = bits(17, 14);
const SPAWN: u32 = 1;

/// A message that hands each lane's stack to the shader of a record, or releases the stack. The
/// ranges that its items give are bytes of the payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spawn {
    pub lanes: u8,
    register_size: u8,
}

impl Spawn {
    /// The address of the global arguments.
    pub const HEADER: Range<usize> = 0..8;
    /// The flag that releases the stacks, in the lowest bit of the global arguments' address.
    pub const RELEASE: u64 = 1;

    pub fn stack(self, lane: usize) -> Range<usize> {
        let at = usize::from(self.register_size) + 2 * lane;
        at..at + 2
    }

    /// The address of the lane's shader record.
    pub fn record(self, lane: usize) -> Range<usize> {
        let at = 2 * usize::from(self.register_size) + 8 * lane;
        at..at + 8
    }
}

pub(super) fn decode(request: Request) -> Result<Spawn, &'static str> {
    match request.field(FUNCTION) {
        SPAWN => Ok(Spawn {
            lanes: 8 << request.field(SIMD16),
            register_size: request.generation.grf_size().0 as u8,
        }),
        _ => Err("a message to the bindless thread dispatcher other than a spawn"),
    }
}
