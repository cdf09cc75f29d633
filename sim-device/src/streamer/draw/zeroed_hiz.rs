//! Depth buffers that are cleared from the start.
//!
//! Before Gen12, a hierarchical depth (HiZ) buffer of zeros says that every pixel has the clear value.
//! iris 26 relies on that: it never clears a new depth buffer, and only sets the value. eusim keeps no
//! HiZ data, so it fills such a slice at each use, and sets one byte of HiZ when the slice is written.

use std::collections::HashSet;

use eusim_core::dispatch::GpuAddress;
use eusim_units::{Memory, UnitError};

/// One level and layer of the HiZ buffer at an address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct HizSlice {
    pub address: GpuAddress,
    pub level: u32,
    pub layer: u32,
}

impl HizSlice {
    /// The slice's own byte. A layer of HiZ has at least 16, and there are at most 15 levels.
    fn marker(self) -> GpuAddress {
        self.address + u64::from(16 * self.layer + self.level)
    }

    pub fn mark_written(self, memory: &mut Memory) -> Result<(), UnitError> {
        memory.write(self.marker(), &[1])
    }
}

#[derive(Default)]
pub(crate) struct ZeroedHiz {
    /// Some slice has been used with a HiZ of zeros.
    is_relied_on: bool,
    /// The slices that `3DSTATE_WM_HZ_OP` set up before that. They have no mark in memory, so that a
    /// capture from a release without this model replays to the same pages.
    unmarked: HashSet<HizSlice>,
}

impl ZeroedHiz {
    fn is_zeroed(&self, slice: HizSlice, memory: &Memory) -> bool {
        !self.unmarked.contains(&slice) && memory.get(slice.marker()) == Ok(0u8)
    }

    /// Follows a use of the slice, and gives whether it is to hold the clear value.
    pub fn needs_fill(&mut self, slice: HizSlice, memory: &Memory) -> bool {
        let is_zeroed = self.is_zeroed(slice, memory);
        self.is_relied_on |= is_zeroed;
        is_zeroed
    }

    /// Follows a clear of the slice, or a resolve of its HiZ from its pixels.
    pub fn set_up(&mut self, slice: HizSlice, memory: &mut Memory) -> Result<(), UnitError> {
        if self.is_relied_on {
            self.unmarked.remove(&slice);
            slice.mark_written(memory)?;
        } else {
            self.unmarked.insert(slice);
        }
        Ok(())
    }
}
