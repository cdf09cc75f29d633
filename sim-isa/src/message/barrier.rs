//! What a barrier message says of a named barrier, from Xe2 on.

use eusim_core::bits::{Bits, bits};

// The fields of the payload's dword 2.
const ID: Bits = bits(4, 0);
const TYPE: Bits = bits(15, 14);
const PRODUCERS: Bits = bits(23, 16);
const CONSUMERS: Bits = bits(31, 24);

const PRODUCER_ONLY: u32 = 1;
const CONSUMER_ONLY: u32 = 2;

/// A barrier opens when all its producers and consumers have signalled it. Only the consumers are
/// notified, and wait for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BarrierSignal {
    pub id: u8,
    pub produces: bool,
    pub consumes: bool,
    pub producers: u32,
    pub consumers: u32,
}

impl BarrierSignal {
    /// How many barriers a group can name.
    pub const IDS: usize = 32;

    pub fn named(dword: u32) -> Self {
        Self {
            id: ID.of(dword) as u8,
            produces: TYPE.of(dword) != CONSUMER_ONLY,
            consumes: TYPE.of(dword) != PRODUCER_ONLY,
            producers: PRODUCERS.of(dword),
            consumers: CONSUMERS.of(dword),
        }
    }

    /// The signal to a group's only barrier, which all its `threads` take part in.
    pub fn of_group(threads: u32) -> Self {
        Self {
            id: 0,
            produces: true,
            consumes: true,
            producers: threads,
            consumers: threads,
        }
    }
}
