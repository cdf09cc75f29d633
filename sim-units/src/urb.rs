//! The unified return buffer, in which each stage leaves its results for the next.
//!
//! An entry is written by one lane or patch, then published, and freed when its last reader drops
//! it. So no thread sees another's writes early, wherever it runs.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use eusim_core::bits::set_bits;
use eusim_core::draw::UrbAllocation;
use eusim_isa::message::{UrbAccess, UrbAddressing};

use crate::UnitError;

/// The addresses of the URB entries that have been freed.
#[derive(Clone, Default)]
struct FreeList(Arc<Mutex<VecDeque<u32>>>);

impl FreeList {
    fn lock(&self) -> MutexGuard<'_, VecDeque<u32>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The part of the URB that holds one stage's entries.
pub struct UrbPartition {
    allocation: UrbAllocation,
    used: u32,
    free_list: FreeList,
}

pub struct UrbEntry {
    /// The entry's offset in the URB, in bytes.
    pub address: u32,
    dwords: OnceLock<Vec<u32>>,
    free_list: FreeList,
}

/// The URB entries that one lane, or one patch, can reach.
pub struct UrbLane {
    pub inputs: Vec<Arc<UrbEntry>>,
    pub output: Arc<UrbEntry>,
    /// The output's contents so far.
    pub written: Vec<u32>,
}

impl UrbPartition {
    pub fn new(allocation: UrbAllocation) -> Self {
        Self {
            allocation,
            used: 0,
            free_list: FreeList::default(),
        }
    }

    pub fn free(&self) -> usize {
        (self.allocation.entries - self.used) as usize + self.free_list.lock().len()
    }

    /// Allocates an output entry whose contents start with `written`. An entry must be free.
    pub fn allocate(&mut self, inputs: Vec<Arc<UrbEntry>>, mut written: Vec<u32>) -> UrbLane {
        let (start, size) = (self.allocation.start.0, self.allocation.entry_size.0);
        let address = if self.used < self.allocation.entries {
            self.used += 1;
            start.wrapping_add(size.wrapping_mul(self.used - 1))
        } else {
            self.free_list.lock().pop_front().expect("an entry is free")
        };
        written.resize(size as usize / 4, 0);
        let output = Arc::new(UrbEntry {
            address,
            dwords: OnceLock::new(),
            free_list: self.free_list.clone(),
        });
        UrbLane {
            inputs,
            output,
            written,
        }
    }
}

impl UrbEntry {
    /// The entry's contents, or `None` until its writer publishes them.
    #[inline]
    pub fn dwords(&self) -> Option<&[u32]> {
        self.dwords.get().map(Vec::as_slice)
    }
}

impl Drop for UrbEntry {
    fn drop(&mut self) {
        self.free_list.lock().push_back(self.address);
    }
}

impl UrbLane {
    pub fn publish(self) {
        self.output.dwords.get_or_init(|| self.written);
    }

    /// Whether a lane with this handle writes rows of the output.
    pub fn is_written_by(&self, access: &UrbAccess, handle: Option<&u32>) -> bool {
        access.is_write
            && matches!(access.addressing, UrbAddressing::Rows { .. })
            && handle.is_some_and(|&handle| row_address(handle) == self.output.address)
    }

    /// Serves one lane of a URB message. The payload's handles, per-slot offsets and channel masks
    /// come before its data.
    pub fn serve(
        &mut self,
        access: &UrbAccess,
        lane: usize,
        payload: &[u32],
        response: &mut [u32],
    ) -> Result<(), UnitError> {
        let stride = usize::from(access.stride);
        let mut vectors = payload.iter().skip(lane).step_by(stride).copied();
        let mut next = |present: bool| if present { vectors.next() } else { None };
        let handle = next(true).unwrap_or(0);
        let (address, selected, is_packed) = match access.addressing {
            UrbAddressing::Bytes { components } => (handle & 0xff_ffff, components.into(), true),
            UrbAddressing::Rows {
                slot_offsets,
                channel_masks,
            } => {
                let offset = next(slot_offsets).unwrap_or(0).wrapping_mul(16);
                let selected = next(channel_masks).map_or(0xff, |masks| masks >> 16 & 0xff);
                (offset.wrapping_add(row_address(handle)), selected, false)
            }
        };
        let address = address.wrapping_add_signed(access.offset);
        // The dword index and the address for each vector of data.
        let dwords = set_bits(if is_packed { selected } else { 0xff });
        let addresses = dwords.map(|dword| (dword, address.wrapping_add(4 * dword as u32)));
        if !access.is_write {
            for ((_, address), value) in
                addresses.zip(response.iter_mut().skip(lane).step_by(stride))
            {
                *value = self.read(address);
            }
            return Ok(());
        }
        for ((dword, address), value) in addresses.zip(vectors) {
            if selected >> dword & 1 != 0 {
                let within = self.written.get_mut(index(&self.output, address));
                *within.ok_or(UnitError::BeyondUrbEntry(address))? = value;
            }
        }
        Ok(())
    }

    /// Reads a dword, or 0 outside the lane's own entries. A shader's out-of-range index may reach
    /// any entry, whose contents are undefined, so this is no error.
    fn read(&self, address: u32) -> u32 {
        let mut inputs = self.inputs.iter();
        (self.written.get(index(&self.output, address)))
            .or_else(|| inputs.find_map(|entry| entry.dwords()?.get(index(entry, address))))
            .map_or(0, |&value| value)
    }
}

fn row_address(handle: u32) -> u32 {
    (handle & 0xffff) * 64
}

fn index(entry: &UrbEntry, address: u32) -> usize {
    address.wrapping_sub(entry.address) as usize / 4
}
