//! The two kinds of storage behind a message, SLM and global memory, as bytes at offsets.

use std::ops::Range;

use eusim_core::dispatch::GpuAddress;
use eusim_core::host;

use super::write_buffer::{LineIndex, WriteBuffer};
use crate::memory::{LINE, Line, LineAddress, Window, split};
use crate::surface::Extent;
use crate::{Memory, UnitError};

pub(super) trait Storage {
    /// The size in bytes. Offsets from here on are out of bounds.
    fn size(&self) -> u64;

    fn read(&mut self, offset: u64, bytes: &mut [u8]) -> Result<(), UnitError>;

    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<(), UnitError>;

    /// The offset and contents of in-bounds bytes around the last read. A caller may read these
    /// directly, with no further lookup or accounting.
    fn last_read(&self) -> (u64, &[u8]);

    #[inline(always)]
    fn holds(&self, offset: u64, length: usize) -> bool {
        offset.saturating_add(length as u64) <= self.size()
    }
}

/// A workgroup's shared local memory.
impl Storage for [u8] {
    #[inline(always)]
    fn size(&self) -> u64 {
        self.len() as u64
    }

    #[inline(always)]
    fn last_read(&self) -> (u64, &[u8]) {
        (0, self)
    }

    #[inline(always)]
    fn read(&mut self, offset: u64, bytes: &mut [u8]) -> Result<(), UnitError> {
        bytes.copy_from_slice(&self[offset as usize..][..bytes.len()]);
        Ok(())
    }

    #[inline(always)]
    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<(), UnitError> {
        self[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}

/// A surface in memory, as one subslice sees it.
pub(super) struct Global<'a> {
    extent: Extent,
    memory: &'a Memory,
    pub window: Window<'a>,
    writes: &'a mut WriteBuffer,
    /// The lines that the message touches. Only consecutive repeats are left out.
    touched: &'a mut Vec<LineAddress>,
    /// The line that was last read, and the line that was last written with its index in `writes`.
    read: Option<(LineAddress, Found<'a>)>,
    written: Option<(LineAddress, LineIndex)>,
}

#[derive(Clone, Copy)]
enum Found<'a> {
    Buffered(LineIndex),
    InMemory(&'a Line),
}

impl<'a> Global<'a> {
    #[inline]
    pub fn new(
        extent: Extent,
        memory: &'a Memory,
        writes: &'a mut WriteBuffer,
        touched: &'a mut Vec<LineAddress>,
    ) -> Self {
        Self {
            extent,
            memory,
            window: Window::default(),
            writes,
            touched,
            read: None,
            written: None,
        }
    }

    #[inline(always)]
    pub fn touch(&mut self, line: LineAddress) {
        if self.touched.last() != Some(&line) {
            self.touched.push(line);
        }
    }

    #[inline(always)]
    fn line(&mut self, line: LineAddress) -> Result<&Line, UnitError> {
        let found = match self.read {
            Some((last, found)) if last == line => found,
            _ => {
                self.touch(line);
                let found = match self.writes.find(line) {
                    Some(index) => Found::Buffered(index),
                    None => Found::InMemory(self.window.line(self.memory, line)?),
                };
                self.read.insert((line, found)).1
            }
        };
        Ok(self.bytes_of(found))
    }

    #[inline(always)]
    fn bytes_of(&self, found: Found<'a>) -> &Line {
        match found {
            Found::Buffered(index) => &self.writes[index].bytes,
            Found::InMemory(bytes) => bytes,
        }
    }

    #[inline(always)]
    fn write_line(
        &mut self,
        line: LineAddress,
        within: Range<usize>,
        bytes: &[u8],
    ) -> Result<(), UnitError> {
        let index = match self.written {
            Some((last, index)) if last == line => index,
            _ => {
                self.touch(line);
                let index = self
                    .writes
                    .find_or_copy(line, self.memory, &mut self.window)?;
                self.read = None;
                self.written.insert((line, index)).1
            }
        };
        self.writes[index].write(within, bytes);
        Ok(())
    }
}

impl Storage for Global<'_> {
    #[inline(always)]
    fn size(&self) -> u64 {
        self.extent.size
    }

    #[inline(always)]
    fn last_read(&self) -> (u64, &[u8]) {
        let Some((line, found)) = self.read else {
            return (0, &[]);
        };
        let start = line.offset_from(self.extent.base);
        match self.holds(start, LINE) {
            true => (start, self.bytes_of(found)),
            false => (0, &[]),
        }
    }

    #[inline(always)]
    fn read(&mut self, offset: u64, bytes: &mut [u8]) -> Result<(), UnitError> {
        let address = self.extent.base.wrapping_add(offset);
        let within = address as usize % LINE;
        // An access within one line skips the loop below, so that its copy has a constant size.
        if within + bytes.len() <= LINE {
            bytes.copy_from_slice(&self.line(LineAddress::of(address))?[within..][..bytes.len()]);
            return Ok(());
        }
        for (line, within, part) in split(address, bytes.len()) {
            bytes[part].copy_from_slice(&self.line(line)?[within]);
        }
        Ok(())
    }

    #[inline(always)]
    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<(), UnitError> {
        let address = self.extent.base.wrapping_add(offset);
        let within = address as usize % LINE;
        if within + bytes.len() <= LINE {
            return self.write_line(
                LineAddress::of(address),
                within..within + bytes.len(),
                bytes,
            );
        }
        split(address, bytes.len())
            .try_for_each(|(line, within, part)| self.write_line(line, within, &bytes[part]))
    }
}

/// Memory as a subslice's sampler sees it. Neighbouring texels mostly share a line.
pub(crate) struct Reader<'a> {
    memory: &'a Memory,
    window: Window<'a>,
    writes: &'a WriteBuffer,
    touched: &'a mut Vec<LineAddress>,
    is_timed: bool,
    /// Recently read lines, with their addresses.
    recent: [Option<(GpuAddress, &'a Line)>; 16],
    /// Room to assemble an element that straddles two lines.
    joined: [u8; 32],
    /// The first fault, if any. Reporting it when the message ends keeps errors out of the loops.
    pub outcome: Result<(), UnitError>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        (memory, window): (&'a Memory, Window<'a>),
        writes: &'a WriteBuffer,
        touched: &'a mut Vec<LineAddress>,
        is_timed: bool,
    ) -> Self {
        Self {
            is_timed,
            memory,
            window,
            writes,
            touched,
            recent: [None; _],
            joined: [0; _],
            outcome: Ok(()),
        }
    }

    /// Reads an element of `length` bytes, which is at most 32.
    #[inline(always)]
    pub fn element(&mut self, address: GpuAddress, length: usize) -> &[u8] {
        let within = address as usize % LINE;
        if within + length > LINE {
            self.join(address, length);
            return &self.joined[..length];
        }
        &self.line(address - within as u64)[within..within + length]
    }

    /// Reads the dwords at `offsets` from `base` if they lie in one page.
    /// It does not list the lines, so it is only for a run with no clock.
    #[inline(always)]
    pub fn dwords_of_page(
        &mut self,
        base: GpuAddress,
        mut offsets: [[u32; 8]; 4],
    ) -> Option<[[u32; 8]; 4]> {
        if self.is_timed || self.writes.len() > 0 {
            return None;
        }
        let first = base.wrapping_add(offsets[0][0].into());
        let (start, page) = self.window.page_around(self.memory, first)?;
        let added = base.wrapping_sub(start) as u32;
        // The rotation turns an offset that is no multiple of four into a large index.
        for offset in offsets.as_flattened_mut() {
            *offset = offset.wrapping_add(added).rotate_right(2);
        }
        host::gather(page.as_chunks().0, offsets)
    }

    #[cold]
    fn join(&mut self, address: GpuAddress, length: usize) {
        for (line, within, part) in split(address, length) {
            let line = self.line(line.start());
            self.joined[part].copy_from_slice(&line[within]);
        }
    }

    #[inline(always)]
    fn line(&mut self, start: GpuAddress) -> &'a Line {
        let slot = (start >> 6 ^ start >> 8) as usize % self.recent.len();
        match self.recent[slot] {
            Some((held, line)) if held == start => line,
            _ => {
                let line = self.find(LineAddress::of(start));
                self.recent[slot].insert((start, line)).1
            }
        }
    }

    #[inline(never)]
    fn find(&mut self, line: LineAddress) -> &'a Line {
        self.touched.push(line);
        if let Some(buffered) = self.writes.get(line) {
            return &buffered.bytes;
        }
        self.window.line(self.memory, line).unwrap_or_else(|fault| {
            self.outcome = self.outcome.clone().and(Err(fault));
            &[0; LINE]
        })
    }
}
