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
    /// The address of the byte in HiZ that marks this slice as written. A layer of HiZ has at least
    /// 16 bytes, and there are at most 15 levels.
    fn marker(self) -> GpuAddress {
        self.address + u64::from(16 * self.layer + self.level)
    }

    pub fn mark_written(self, memory: &mut Memory) -> Result<(), UnitError> {
        memory.write(self.marker(), &[1])
    }
}

#[derive(Default)]
pub(crate) struct ZeroedHiz {
    /// Whether any slice has been used with a HiZ of zeros.
    is_relied_on: bool,
    /// The slices that `3DSTATE_WM_HZ_OP` set up before `is_relied_on` was set. They have no mark
    /// in memory, so that a capture from a release without this model replays to the same pages.
    unmarked: HashSet<HizSlice>,
    /// Whether a slice in `unmarked` gets its mark when it is next used.
    marks_on_use: bool,
}

impl ZeroedHiz {
    /// A copy that moves what it knows of a slice into memory when the slice is used. Marking all
    /// slices at once would write to memory that the program has since freed and reused.
    pub fn marking_on_use(&self) -> Self {
        Self {
            unmarked: self.unmarked.clone(),
            marks_on_use: true,
            ..*self
        }
    }

    fn is_zeroed(&self, slice: HizSlice, memory: &Memory) -> bool {
        !self.unmarked.contains(&slice) && memory.get(slice.marker()) == Ok(0u8)
    }

    /// Notes a use of the slice, and returns whether it must be filled with the clear value.
    pub fn needs_fill(&mut self, slice: HizSlice, memory: &mut Memory) -> bool {
        if self.marks_on_use && self.unmarked.remove(&slice) {
            // A marker that cannot be written cannot be read as zero either.
            let _ = slice.mark_written(memory);
        }
        let is_zeroed = self.is_zeroed(slice, memory);
        self.is_relied_on |= is_zeroed;
        is_zeroed
    }

    /// Notes a clear of the slice, or a resolve of its HiZ from its pixels.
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
