//! Physical memory as an AUB file fills it, and the page tables that lead there.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::ops::Range;
use std::sync::Arc;

use eusim_core::bits::bit;
use eusim_core::dispatch::GpuAddress;

use super::packet::{Space, damaged};

const FRAME: u64 = 4096;
const MOST_BYTES: u64 = 16 << 30;
const FRAME_MASK: u64 = (1 << 48) - FRAME;
const PRESENT: u64 = 1;
/// The bits of a page directory entry that select a page larger than 4 KiB.
const LARGE: u64 = 0x8c0;

/// The bits of a virtual address that the four levels of tables translate, and that eusim keeps.
const ADDRESS_BITS: u32 = 48;

/// Drops the bits that only a GPU with a wider address space has.
pub(super) fn narrowed(address: GpuAddress) -> GpuAddress {
    address % (1 << ADDRESS_BITS)
}

/// A physical address in system or local memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PhysicalAddress(Space, u64);

impl PhysicalAddress {
    fn of_entry(entry: u64, local: u8) -> Self {
        let space = match bit(local).is_set(entry as u32) {
            true => Space::Local,
            false => Space::System,
        };
        Self(space, entry & FRAME_MASK)
    }

    fn plus(self, bytes: u64) -> Self {
        Self(self.0, self.1 + bytes)
    }
}

/// Splits `length` bytes at `start` by frame. Each item is an address, and a range of `0..length`.
fn pieces(start: u64, length: usize) -> impl Iterator<Item = (u64, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = start + done as u64;
        let count = (length - done).min((FRAME - at % FRAME) as usize);
        done += count;
        (count > 0).then_some((at, done - count..done))
    })
}

/// The 4 KiB frames of physical memory. A frame that has never been written holds zeros.
#[derive(Clone, Default)]
pub(super) struct Frames(HashMap<PhysicalAddress, Box<[u8]>>);

impl Frames {
    /// Reads bytes that lie within one frame.
    fn read(&self, PhysicalAddress(space, at): PhysicalAddress, bytes: &mut [u8]) {
        match self.0.get(&PhysicalAddress(space, at & FRAME_MASK)) {
            Some(frame) => bytes.copy_from_slice(&frame[(at % FRAME) as usize..][..bytes.len()]),
            None => bytes.fill(0),
        }
    }

    /// Writes bytes that lie within one frame.
    fn write(
        &mut self,
        PhysicalAddress(space, at): PhysicalAddress,
        bytes: &[u8],
    ) -> io::Result<()> {
        if self.0.len() as u64 > MOST_BYTES / FRAME {
            return Err(io::Error::other(format!(
                "the AUB file fills more than the limit of {} GiB",
                MOST_BYTES >> 30
            )));
        }
        let frame = (self.0.entry(PhysicalAddress(space, at & FRAME_MASK)))
            .or_insert_with(|| vec![0; FRAME as usize].into());
        frame[(at % FRAME) as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}

/// Consecutive pages of a context's address space.
pub(super) struct Extent {
    pub start: GpuAddress,
    pages: Vec<PhysicalAddress>,
}

impl Extent {
    pub fn size(&self) -> u64 {
        self.pages.len() as u64 * FRAME
    }

    fn translate(&self, offset: u64) -> PhysicalAddress {
        self.pages[(offset / FRAME) as usize].plus(offset % FRAME)
    }

    pub fn read(&self, frames: &Frames, offset: u64, bytes: &mut [u8]) {
        for (at, part) in pieces(offset, bytes.len()) {
            frames.read(self.translate(at), &mut bytes[part]);
        }
    }

    pub fn write(&self, frames: &mut Frames, offset: u64, bytes: &[u8]) -> io::Result<()> {
        pieces(offset, bytes.len())
            .try_for_each(|(at, part)| frames.write(self.translate(at), &bytes[part]))
    }
}

#[derive(Default)]
pub(super) struct Physical {
    /// The `Arc` is shared only while a batch runs, so writes between batches copy nothing.
    pub frames: Arc<Frames>,
    /// The entries of the global table and of the page tables, by their addresses.
    global_table: BTreeMap<u64, u64>,
    page_tables: BTreeMap<u64, u64>,
    /// A cache of [`Self::extents`] by root table, which is emptied when any entry changes.
    walked: HashMap<u64, Arc<[Arc<Extent>]>>,
}

impl Physical {
    pub fn write(&mut self, space: Space, address: u64, bytes: &[u8]) -> io::Result<()> {
        let table = match space {
            Space::GlobalTable => &mut self.global_table,
            Space::PageTables => &mut self.page_tables,
            Space::System | Space::Local => {
                let frames = Arc::make_mut(&mut self.frames);
                return pieces(address, bytes.len()).try_for_each(|(at, part)| {
                    frames.write(PhysicalAddress(space, at), &bytes[part])
                });
            }
        };
        let ((entries, []), 0) = (bytes.as_chunks(), address % 8) else {
            return Err(damaged("a write covers part of a page table's entry"));
        };
        for (at, &entry) in (address..).step_by(8).zip(entries) {
            let entry = u64::from_le_bytes(entry);
            if table.insert(at, entry) != Some(entry) {
                self.walked.clear();
            }
        }
        Ok(())
    }

    /// Translates the address of a dword in the global address space, where rings and context
    /// images are.
    fn global(&self, address: u64) -> io::Result<PhysicalAddress> {
        let entry = self.global_table.get(&(address / FRAME * 8));
        let entry = (entry.filter(|&entry| entry & PRESENT != 0))
            .ok_or_else(|| damaged(format!("the global address {address:#x} is not mapped")))?;
        Ok(PhysicalAddress::of_entry(*entry, 1).plus((address % FRAME) & !3))
    }

    pub fn global_dword(&self, address: u64) -> io::Result<u32> {
        let mut bytes = [0; 4];
        self.frames.read(self.global(address)?, &mut bytes);
        Ok(u32::from_le_bytes(bytes))
    }

    pub fn set_global_dword(&mut self, address: u64, value: u32) -> io::Result<()> {
        let physical = self.global(address)?;
        Arc::make_mut(&mut self.frames).write(physical, &value.to_le_bytes())
    }

    /// The extents that the four levels of page tables under `root` map, sorted by address. For
    /// addresses of over 48 bits, the runtime makes the top table longer, and adds no fifth level.
    pub fn extents(&mut self, root: u64, address_bits: u32) -> io::Result<Arc<[Arc<Extent>]>> {
        if let Some(known) = self.walked.get(&root) {
            return Ok(known.clone());
        }
        let mut extents = Vec::new();
        let (top, mut seen) = (root & FRAME_MASK, HashSet::new());
        for frame in 0..1 << (address_bits - ADDRESS_BITS) {
            let mut own = Vec::new();
            self.walk(top + frame * FRAME, 3, 0, &mut seen, &mut own)?;
            extents.append(&mut own);
        }
        extents.sort_by_key(|extent| extent.start);
        let overlaps = |pair: &&[Extent]| pair[0].start + pair[0].size() > pair[1].start;
        if let Some(pair) = extents.windows(2).find(overlaps) {
            return Err(io::Error::other(format!(
                "two buffers at {:#x}, whose addresses differ only above bit 47, are not modelled",
                pair[1].start
            )));
        }
        let extents: Arc<[_]> = extents.into_iter().map(Arc::new).collect();
        self.walked.insert(root, extents.clone());
        Ok(extents)
    }

    fn walk(
        &self,
        table: u64,
        level: u32,
        base: GpuAddress,
        seen: &mut HashSet<u64>,
        extents: &mut Vec<Extent>,
    ) -> io::Result<()> {
        if !seen.insert(table) {
            return Err(damaged("two entries lead to one page table"));
        }
        let entries = self.page_tables.range(table..table + FRAME);
        for (at, &entry) in entries.filter(|&(_, entry)| entry & PRESENT != 0) {
            let start = base + (((at - table) / 8 * FRAME) << (9 * level));
            if level == 1 && entry & LARGE != 0 {
                return Err(io::Error::other("pages of over 4 KiB are not modelled"));
            } else if level > 0 {
                self.walk(entry & FRAME_MASK, level - 1, start, seen, extents)?;
                continue;
            }
            let physical = PhysicalAddress::of_entry(entry, 11);
            match extents.last_mut() {
                Some(last) if last.start + last.size() == start => last.pages.push(physical),
                _ => extents.push(Extent {
                    start,
                    pages: vec![physical],
                }),
            }
        }
        Ok(())
    }
}
