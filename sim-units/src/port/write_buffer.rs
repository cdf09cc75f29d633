//! A subslice's stores that other subslices cannot see yet.
//!
//! While subslices run side by side, memory is read-only. Each keeps copies of the lines that it
//! writes, and reads them back from here. They reach memory in a fixed order when all have
//! stopped, so the outcome does not depend on the host's scheduling.

use std::ops::{Index, IndexMut, Range};

use crate::memory::{LINE, Line, LineAddress, Window};
use crate::{Memory, UnitError};

/// For each eight bits, a qword whose bytes are all ones where a bit is set.
static BYTE_MASKS: [u64; 256] = {
    let (mut masks, mut bits) = ([0; 256], 1);
    while bits < 256 {
        masks[bits] = masks[bits & (bits - 1)] | 0xff << (8 * bits.trailing_zeros());
        bits += 1;
    }
    masks
};

pub(super) struct BufferedLine {
    pub bytes: Line,
    address: LineAddress,
    /// One bit for each byte that was written.
    dirty: u64,
    /// Whether an atomic on this line waits for the commit. Later accesses must then wait too.
    pub awaits_atomic: bool,
    slot: u32,
}

impl BufferedLine {
    #[inline(always)]
    pub fn write(&mut self, within: Range<usize>, bytes: &[u8]) {
        self.dirty |= u64::MAX >> (LINE - within.len()) << within.start;
        self.bytes[within].copy_from_slice(bytes);
    }

    /// Copies the bytes that were written, eight at a time.
    fn merge_into(&self, target: &mut Line) {
        let qwords = target
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(self.bytes.as_chunks().0);
        for ((old, &new), dirty) in qwords.zip(self.dirty.to_le_bytes()) {
            let kept = u64::from_le_bytes(*old);
            let changes = (kept ^ u64::from_le_bytes(new)) & BYTE_MASKS[usize::from(dirty)];
            *old = (kept ^ changes).to_le_bytes();
        }
    }
}

/// The index of a line in a [`WriteBuffer`], which is valid until the next commit.
#[derive(Clone, Copy, Default)]
pub(super) struct LineIndex(usize);

pub(super) struct WriteBuffer {
    lines: Vec<BufferedLine>,
    /// An open-addressed index into `lines`, at most a quarter full.
    slots: Vec<u32>,
}

const EMPTY: u32 = u32::MAX;

impl Default for WriteBuffer {
    fn default() -> Self {
        Self {
            lines: Vec::new(),
            slots: vec![EMPTY; 1024],
        }
    }
}

impl Index<LineIndex> for WriteBuffer {
    type Output = BufferedLine;

    #[inline(always)]
    fn index(&self, index: LineIndex) -> &BufferedLine {
        &self.lines[index.0]
    }
}

impl IndexMut<LineIndex> for WriteBuffer {
    #[inline(always)]
    fn index_mut(&mut self, index: LineIndex) -> &mut BufferedLine {
        &mut self.lines[index.0]
    }
}

impl WriteBuffer {
    pub fn len(&self) -> usize {
        self.lines.len()
    }

    /// The index of the line at `address`, or else the empty slot where it belongs.
    #[inline(always)]
    fn search(&self, address: LineAddress) -> Result<LineIndex, usize> {
        let mut slot = (address.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize;
        loop {
            slot &= self.slots.len().wrapping_sub(1);
            let index = self.slots[slot] as usize;
            match self.lines.get(index) {
                Some(line) if line.address == address => return Ok(LineIndex(index)),
                Some(_) => slot += 1,
                None => return Err(slot),
            }
        }
    }

    #[inline(always)]
    pub fn find(&self, address: LineAddress) -> Option<LineIndex> {
        if self.lines.is_empty() {
            return None;
        }
        self.search(address).ok()
    }

    #[inline(always)]
    pub fn get(&self, address: LineAddress) -> Option<&BufferedLine> {
        Some(&self[self.find(address)?])
    }

    #[inline]
    pub fn find_or_copy<'a>(
        &mut self,
        address: LineAddress,
        memory: &'a Memory,
        window: &mut Window<'a>,
    ) -> Result<LineIndex, UnitError> {
        self.find_or_insert(address, || window.line(memory, address))
    }

    /// Finds a line, or adds it with the `contents` that memory has.
    #[inline(always)]
    pub fn find_or_insert<'a, E>(
        &mut self,
        address: LineAddress,
        contents: impl FnOnce() -> Result<&'a Line, E>,
    ) -> Result<LineIndex, E> {
        let slot = match self.search(address) {
            Ok(index) => return Ok(index),
            Err(slot) => slot,
        };
        let (index, bytes) = (self.lines.len(), contents()?);
        self.slots[slot] = index as u32;
        self.lines.push(BufferedLine {
            bytes: *bytes,
            address,
            dirty: 0,
            awaits_atomic: false,
            slot: slot as u32,
        });
        if 4 * index >= self.slots.len() {
            self.grow();
        }
        Ok(LineIndex(index))
    }

    #[cold]
    fn grow(&mut self) {
        self.slots = vec![EMPTY; 2 * self.slots.len()];
        for index in 0..self.lines.len() {
            let slot = self.search(self.lines[index].address);
            let slot = slot.err().expect("the line has no slot yet");
            (self.slots[slot], self.lines[index].slot) = (index as u32, slot as u32);
        }
    }

    pub fn commit(&mut self, memory: &mut Memory) -> Result<(), UnitError> {
        for line in &self.lines {
            self.slots[line.slot as usize] = EMPTY;
            let target = memory.line_mut(line.address)?;
            match line.dirty {
                u64::MAX => *target = line.bytes,
                _ => line.merge_into(target),
            }
        }
        self.lines.clear();
        Ok(())
    }
}
