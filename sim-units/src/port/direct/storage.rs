//! SLM and memory as a [`Direct`](super::Direct) message reaches them. An access gives `None` where
//! it is left to the general path.

use std::ops::Range;

use bytemuck::Pod;

use super::elements::get;
use crate::Memory;
use crate::memory::{LINE, Line, LineAddress, MappingCache, split};
use crate::port::DataPort;
use crate::port::write_buffer::{LineIndex, WriteBuffer};
use crate::surface::Extent;

pub(super) trait Source {
    fn read<T: Pod>(&mut self, offset: u32) -> Option<T>;
}

pub(super) trait Sink {
    fn write<T: Pod>(&mut self, offset: u32, value: T) -> Option<()>;
}

impl Source for &[u8] {
    #[inline(always)]
    fn read<T: Pod>(&mut self, offset: u32) -> Option<T> {
        let bytes = self.get(offset as usize..offset as usize + size_of::<T>())?;
        Some(bytemuck::pod_read_unaligned(bytes))
    }
}

impl Sink for &mut [u8] {
    #[inline(always)]
    fn write<T: Pod>(&mut self, offset: u32, value: T) -> Option<()> {
        let bytes = self.get_mut(offset as usize..offset as usize + size_of::<T>())?;
        bytes.copy_from_slice(bytemuck::bytes_of(&value));
        Some(())
    }
}

/// A number that no line has.
const NO_LINE: LineAddress = LineAddress(u64::MAX);

/// A surface's lines in memory, and the list of those that the message touches.
struct Lines<'a> {
    extent: Extent,
    memory: &'a Memory,
    mappings: &'a mut MappingCache,
    touched: &'a mut Vec<LineAddress>,
    /// The line of the last access.
    current: LineAddress,
}

impl<'a> Lines<'a> {
    #[inline(always)]
    fn new(
        extent: Extent,
        memory: &'a Memory,
        port: &'a mut DataPort,
    ) -> (Self, &'a mut WriteBuffer) {
        port.touched.clear();
        let lines = Self {
            extent,
            memory,
            mappings: &mut port.mapping_cache,
            touched: &mut port.touched,
            current: NO_LINE,
        };
        (lines, &mut port.writes)
    }

    /// The address of a `T` at `offset`, if it is in bounds.
    #[inline(always)]
    fn address_of<T>(&self, offset: u32) -> Option<u64> {
        let end = u64::from(offset) + size_of::<T>() as u64;
        (end <= self.extent.size).then_some(self.extent.base.wrapping_add(offset.into()))
    }

    /// Makes `line` the current one, and returns whether it was not already.
    #[inline(always)]
    fn enter(&mut self, line: LineAddress) -> bool {
        let is_new = std::mem::replace(&mut self.current, line) != line;
        if is_new {
            self.touched.push(line);
        }
        is_new
    }
}

pub(super) struct LineReader<'a> {
    lines: Lines<'a>,
    writes: &'a WriteBuffer,
    /// The contents of the current line.
    bytes: &'a Line,
}

impl<'a> LineReader<'a> {
    #[inline(always)]
    pub fn new(extent: Extent, memory: &'a Memory, port: &'a mut DataPort) -> Self {
        let (lines, writes) = Lines::new(extent, memory, port);
        Self {
            lines,
            writes,
            bytes: &[0; _],
        }
    }

    #[inline(always)]
    fn line(&mut self, line: LineAddress) -> Option<&'a Line> {
        if self.lines.enter(line) {
            self.bytes = match self.writes.get(line) {
                Some(buffered) => (!buffered.awaits_atomic).then_some(&buffered.bytes)?,
                None => (self.lines.mappings).loaded_line(self.lines.memory, line)?,
            };
        }
        Some(self.bytes)
    }
}

impl Source for LineReader<'_> {
    #[inline(always)]
    fn read<T: Pod>(&mut self, offset: u32) -> Option<T> {
        let address = self.lines.address_of::<T>(offset)?;
        let within = address as usize % LINE;
        if within + size_of::<T>() <= LINE {
            return Some(get(self.line(LineAddress::of(address))?, within));
        }
        let mut value = T::zeroed();
        for (line, within, part) in split(address, size_of::<T>()) {
            bytemuck::bytes_of_mut(&mut value)[part].copy_from_slice(&self.line(line)?[within]);
        }
        Some(value)
    }
}

pub(super) struct LineWriter<'a> {
    lines: Lines<'a>,
    writes: &'a mut WriteBuffer,
    /// The current line's place in `writes`.
    index: LineIndex,
}

impl<'a> LineWriter<'a> {
    #[inline(always)]
    pub fn new(extent: Extent, memory: &'a Memory, port: &'a mut DataPort) -> Self {
        let (lines, writes) = Lines::new(extent, memory, port);
        Self {
            lines,
            writes,
            index: LineIndex::default(),
        }
    }

    #[inline(always)]
    fn write_line(&mut self, line: LineAddress, within: Range<usize>, bytes: &[u8]) -> Option<()> {
        if self.lines.enter(line) {
            let Lines {
                memory, mappings, ..
            } = &mut self.lines;
            let contents = || mappings.loaded_line(memory, line).ok_or(());
            self.index = self.writes.find_or_insert(line, contents).ok()?;
        }
        self.writes[self.index].write(within, bytes);
        Some(())
    }
}

impl Sink for LineWriter<'_> {
    #[inline(always)]
    fn write<T: Pod>(&mut self, offset: u32, value: T) -> Option<()> {
        let (address, bytes) = (
            self.lines.address_of::<T>(offset)?,
            bytemuck::bytes_of(&value),
        );
        let within = address as usize % LINE;
        if within + bytes.len() <= LINE {
            return self.write_line(
                LineAddress::of(address),
                within..within + bytes.len(),
                bytes,
            );
        }
        for (line, within, part) in split(address, bytes.len()) {
            self.write_line(line, within, &bytes[part])?;
        }
        Some(())
    }
}
