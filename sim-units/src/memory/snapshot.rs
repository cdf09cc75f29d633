//! A copy of a part of memory that is cheap to bring up to date.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use eusim_core::dispatch::GpuAddress;

use super::{ADDRESS_MASK, LINE, Memory, PAGE};
use crate::UnitError;

#[derive(Clone, Default)]
pub struct Snapshot {
    pages: BTreeMap<GpuAddress, Vec<u8>>,
    /// The identity of the memory that was last copied, and its count of writes at the time.
    source: (Arc<()>, u64),
}

impl Snapshot {
    /// Copies the pages that overlap `range`. From the same memory as last time, only pages that
    /// have been written since are copied. No page counts as touched for being copied.
    pub fn update(&mut self, memory: &Memory, range: Range<GpuAddress>) -> Result<(), UnitError> {
        let (start, page_size) = (range.start & ADDRESS_MASK, PAGE as u64);
        let end = start + (range.end - range.start);
        let is_same = Arc::ptr_eq(&self.source.0, &memory.identity);
        let mut earlier = std::mem::take(&mut self.pages);
        for mapping in &memory.mappings {
            let (base, size) = (mapping.first.start(), mapping.lines * LINE as u64);
            let first = start.saturating_sub(base) / page_size * page_size;
            for offset in (first..size.min(end.saturating_sub(base))).step_by(PAGE) {
                let (address, page) = (base + offset, mapping.pages[offset as usize / PAGE].get());
                let mut copy = earlier.remove(&address).unwrap_or_default();
                let is_written = page.is_some_and(|page| page.last_write > self.source.1);
                if !is_same || is_written || copy.is_empty() {
                    copy.clear();
                    copy.resize(page_size.min(size - offset) as usize, 0);
                    match (page, &mapping.backing) {
                        (Some(page), _) => copy.copy_from_slice(&page.bytes),
                        (None, Some(backing)) => (backing.read(offset, &mut copy))
                            .map_err(|cause| UnitError::unavailable(address, &cause))?,
                        (None, None) => {}
                    }
                }
                self.pages.insert(address, copy);
            }
        }
        self.source = (memory.identity.clone(), memory.writes);
        Ok(())
    }

    pub fn into_memory(self) -> Memory {
        let mut memory = Memory::default();
        for (address, bytes) in self.pages {
            memory.map(address, bytes);
        }
        memory
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snapshot_holds_memory_as_it_was_at_the_last_update() {
        let (base, far) = (0x10_0000, 0x10_0000 + 2 * PAGE as u64);
        let (mut memory, mut snapshot) = (Memory::default(), Snapshot::default());
        memory.map(base, vec![1; 3 * PAGE]);
        snapshot.update(&memory, base..far + 1).unwrap();
        memory.write(far, &[2]).unwrap();
        snapshot.update(&memory, base..far + 1).unwrap();
        memory.write(base, &[3]).unwrap();
        let bytes = |snapshot: Snapshot| {
            let copy = snapshot.into_memory();
            [base, far].map(|address| copy.get::<u8>(address).unwrap())
        };
        assert_eq!(bytes(snapshot.clone()), [1, 2]);

        let mut next_batch = Memory::default();
        next_batch.reserve(base, 3 * PAGE as u64, None);
        snapshot.update(&next_batch, base..far + 1).unwrap();
        assert_eq!(bytes(snapshot), [0, 0]);
    }
}
