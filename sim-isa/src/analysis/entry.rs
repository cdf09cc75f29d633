//! What an analysis assumes about a thread's start.

use std::ops::Range;

use eusim_core::layout::Layout;
use eusim_core::size::Bytes;

use crate::InstIndex;

/// How a thread starts. Ranges are bytes of the register file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub start: InstIndex,
    /// The bytes that the dispatcher fills. `None` stands for whatever is read before it is
    /// written.
    pub delivered: Option<Vec<Range<Bytes>>>,
    /// The payload that the code's own prologue puts in place, from XeHPG on.
    pub loaded: Vec<Range<Bytes>>,
    /// The channels that are on in every thread: a compute walker's right mask. Bits above the SIMD
    /// width make no difference.
    pub always_on: u32,
    /// The bits of r0's dword 2 that are clear in every thread.
    pub clear_bits: u32,
}

impl Entry {
    /// Full threads that start with the fields of `layout`.
    pub fn of_layout(start: InstIndex, layout: &Layout) -> Self {
        let delivered = layout.fields.iter().map(|field| field.bytes.clone());
        Self {
            start,
            delivered: Some(delivered.collect()),
            ..Self::default()
        }
    }
}

/// Full threads that start at the first instruction, with an unknown payload.
impl Default for Entry {
    fn default() -> Self {
        Self {
            start: InstIndex(0),
            delivered: None,
            loaded: Vec::new(),
            always_on: u32::MAX,
            clear_bits: 0,
        }
    }
}
