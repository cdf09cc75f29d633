//! The GPU's virtual address space. A shader reaches the buffers mapped here and nothing else.
//!
//! Memory holds its own copy of every page, made when the page is first touched.

mod snapshot;
mod times;
mod window;

use std::borrow::Cow;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use eusim_core::dispatch::GpuAddress;

use crate::UnitError;
pub use snapshot::Snapshot;
pub use times::{TimeMarks, Undo};
pub(crate) use window::{MappingCache, Window};

/// The bytes in a cache line. Buffers are mapped in whole lines.
pub const LINE: usize = 64;
/// The bytes in a page. Pages start at their buffer's start, and a buffer's last may be shorter.
pub const PAGE: usize = 1 << 16;
const LINES_PER_PAGE: u64 = (PAGE / LINE) as u64;
/// The 48 significant bits of an address. Bits 63:48 only repeat bit 47.
const ADDRESS_MASK: u64 = (1 << 48) - 1;

pub(crate) type Line = [u8; LINE];

/// An address divided by the size of a line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LineAddress(pub(crate) u64);

impl LineAddress {
    #[inline]
    pub const fn of(address: GpuAddress) -> Self {
        Self((address & ADDRESS_MASK) / LINE as u64)
    }

    #[inline]
    pub(crate) const fn start(self) -> GpuAddress {
        self.0 * LINE as u64
    }

    /// The offset of the line's start from `base`, in the canonical form that sign-extends bit 47.
    #[inline]
    pub(crate) const fn offset_from(self, base: GpuAddress) -> u64 {
        ((self.start().wrapping_sub(base) << 16) as i64 >> 16) as u64
    }
}

/// Splits `length` bytes at `address` by cache line. Each item is a line, the range within that
/// line, and the matching range within `0..length`.
#[inline]
pub(crate) fn split(
    address: GpuAddress,
    length: usize,
) -> impl Iterator<Item = (LineAddress, Range<usize>, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = address.wrapping_add(done as u64);
        let within = at as usize % LINE;
        let count = (length - done).min(LINE - within);
        done += count;
        (count > 0).then(|| {
            (
                LineAddress::of(at),
                within..within + count,
                done - count..done,
            )
        })
    })
}

/// Where a buffer's contents come from.
pub trait Backing: Send + Sync {
    /// Fills `page` with the bytes at `offset`, or says why they cannot be had.
    fn read(&self, offset: u64, page: &mut [u8]) -> io::Result<()>;
}

struct Page {
    bytes: Box<[u8]>,
    /// The page's contents before its first write. Only a tracked buffer keeps them.
    original: Option<Box<[u8]>>,
    last_write: u64,
    /// Set by each read, and cleared by [`Memory::watch_times`].
    is_reached: AtomicBool,
}

impl Page {
    #[inline(always)]
    fn note_read(&self) {
        // A store each time would make the host's threads fight over the flag's cache line.
        if !self.is_reached.load(Ordering::Relaxed) {
            self.is_reached.store(true, Ordering::Relaxed);
        }
    }
}

/// A page of a backed buffer that has been read or written.
pub struct Touched {
    /// The buffer's index, in the order in which buffers were mapped.
    pub buffer: usize,
    pub offset: u64,
    pub before: Box<[u8]>,
    /// The page's final contents, or `None` if the page was only read.
    pub after: Option<Box<[u8]>>,
}

impl Touched {
    /// The page's new contents, if they differ from the old.
    pub fn changed(&self) -> Option<&[u8]> {
        self.after
            .as_deref()
            .filter(|&after| *after != *self.before)
    }
}

struct Mapping {
    number: usize,
    first: LineAddress,
    lines: u64,
    pages: Box<[OnceLock<Box<Page>>]>,
    backing: Option<Arc<dyn Backing>>,
    /// Whether [`Memory::into_touched`] reports the buffer's pages. Tracking costs a copy of each
    /// page that is written.
    is_tracked: bool,
}

impl Mapping {
    #[inline]
    fn page_of(&self, line: LineAddress) -> Option<usize> {
        let within = line.0.wrapping_sub(self.first.0);
        (within < self.lines).then_some((within / LINES_PER_PAGE) as usize)
    }

    #[inline]
    fn page(&self, index: usize) -> Result<&Page, UnitError> {
        self.pages[index]
            .get()
            .map_or_else(|| self.load(index), |page| Ok(page))
    }

    /// What a page holds before it is touched.
    fn initial(&self, index: usize) -> Result<Box<[u8]>, UnitError> {
        let offset = (index * PAGE) as u64;
        let mut bytes =
            vec![0; PAGE.min((self.lines * LINE as u64 - offset) as usize)].into_boxed_slice();
        if let Some(backing) = &self.backing {
            let address = self.first.start() + offset;
            backing
                .read(offset, &mut bytes)
                .map_err(|cause| UnitError::unavailable(address, &cause))?;
        }
        Ok(bytes)
    }

    #[cold]
    fn load(&self, index: usize) -> Result<&Page, UnitError> {
        let bytes = self.initial(index)?;
        Ok(self.pages[index].get_or_init(|| {
            Box::new(Page {
                bytes,
                original: None,
                last_write: 0,
                is_reached: true.into(),
            })
        }))
    }
}

#[derive(Default)]
pub struct Memory {
    /// The buffers, sorted by address.
    mappings: Vec<Mapping>,
    writes: u64,
    /// The index of the mapping that was last written, which the next write tries first.
    recent: usize,
    /// Tells a [`Snapshot`] whether it has seen this memory before.
    identity: Arc<()>,
    times: TimeMarks,
    undo: Option<Undo>,
}

/// A backing that reads from the buffer at this address in another memory.
struct BaseBuffer(Arc<Memory>, GpuAddress);

impl Backing for BaseBuffer {
    fn read(&self, offset: u64, page: &mut [u8]) -> io::Result<()> {
        let read = self.0.read(self.1 + offset, page);
        read.map_err(io::Error::other)
    }
}

impl Memory {
    /// A memory that starts with the contents of `base`, and keeps its writes to itself.
    pub fn over(base: &Arc<Self>) -> Self {
        let mut memory = Self::default();
        for mapping in &base.mappings {
            let (address, size) = (mapping.first.start(), mapping.lines * LINE as u64);
            memory.reserve(
                address,
                size,
                Some(Arc::new(BaseBuffer(base.clone(), address))),
            );
        }
        memory
    }

    /// A count that rises with each write.
    pub fn writes(&self) -> u64 {
        self.writes
    }

    /// The pages that have been written, with their addresses, in rising order.
    pub fn written(&self) -> impl Iterator<Item = (GpuAddress, &[u8])> {
        self.written_since(0)
    }

    /// The pages that have been written since [`Self::writes`] gave `writes`.
    pub fn written_since(&self, writes: u64) -> impl Iterator<Item = (GpuAddress, &[u8])> {
        self.mappings.iter().flat_map(move |mapping| {
            let pages = (mapping.first.start()..).step_by(PAGE).zip(&mapping.pages);
            pages.filter_map(move |(address, page)| {
                let page = page.get().filter(|page| page.last_write > writes)?;
                Some((address, &*page.bytes))
            })
        })
    }

    /// Places a buffer of whole cache lines at a multiple of 64. Without a backing, it holds zeros.
    pub fn reserve(&mut self, address: GpuAddress, size: u64, backing: Option<Arc<dyn Backing>>) {
        let is_tracked = backing.is_some();
        self.insert(address, size, backing, is_tracked);
    }

    /// Like [`Self::reserve`], for a backing that only gives the initial contents:
    /// [`Self::into_touched`] leaves the buffer out.
    pub fn reserve_untracked(&mut self, address: GpuAddress, size: u64, backing: Arc<dyn Backing>) {
        self.insert(address, size, Some(backing), false);
    }

    fn insert(
        &mut self,
        address: GpuAddress,
        size: u64,
        backing: Option<Arc<dyn Backing>>,
        is_tracked: bool,
    ) {
        let (first, lines) = (LineAddress::of(address), size.div_ceil(LINE as u64));
        let pages = (0..lines.div_ceil(LINES_PER_PAGE))
            .map(|_| OnceLock::new())
            .collect();
        let index = self
            .mappings
            .partition_point(|mapping| mapping.first.0 <= first.0);
        self.mappings.insert(
            index,
            Mapping {
                number: self.mappings.len(),
                first,
                lines,
                pages,
                backing,
                is_tracked,
            },
        );
    }

    /// The lowest page-aligned address within `range` at which `size` bytes are free, with a free
    /// page on either side.
    pub fn gap(&self, range: Range<GpuAddress>, size: u64) -> Option<GpuAddress> {
        let page = PAGE as u64;
        let mut start = range.start.next_multiple_of(page) + page;
        for mapping in &self.mappings {
            let first = mapping.first.start();
            if first < start + size + page {
                let end = first + mapping.lines * LINE as u64;
                start = start.max(end.next_multiple_of(page) + page);
            }
        }
        (start + size <= range.end).then_some(start)
    }

    /// The buffers that start within `range`.
    pub fn buffers_within(
        &self,
        range: Range<GpuAddress>,
    ) -> impl Iterator<Item = Range<GpuAddress>> {
        let buffers = self.mappings.iter().map(|mapping| {
            let first = mapping.first.start();
            first..first + mapping.lines * LINE as u64
        });
        buffers.filter(move |buffer| range.contains(&buffer.start))
    }

    /// The buffer that holds `address`.
    pub fn buffer_at(&self, address: GpuAddress) -> Option<Range<GpuAddress>> {
        let mapping = &self.mappings[self.find(LineAddress::of(address)).ok()?.0];
        let first = mapping.first.start();
        Some(first..first + mapping.lines * LINE as u64)
    }

    /// Unmaps the buffer that starts at `address`, unless the buffer has a backing.
    pub fn release(&mut self, address: GpuAddress) {
        let first = LineAddress::of(address);
        self.mappings
            .retain(|mapping| mapping.first != first || mapping.backing.is_some());
    }

    /// Places a buffer at a multiple of 64, padded with zeros to whole cache lines.
    pub fn map(&mut self, address: GpuAddress, bytes: Vec<u8>) {
        self.reserve(address, bytes.len() as u64, None);
        let first = LineAddress::of(address).start();
        for (offset, page) in (0..).step_by(PAGE).zip(bytes.chunks(PAGE)) {
            if page.iter().any(|&byte| byte != 0) {
                self.write(first + offset, page)
                    .expect("the buffer has just been placed");
            }
        }
    }

    pub fn read(&self, address: GpuAddress, bytes: &mut [u8]) -> Result<(), UnitError> {
        Window::default().read(self, address, bytes)
    }

    /// The page that holds `address`. Unlike a read, this does not keep a page that is untouched.
    pub fn peek_page(&self, address: GpuAddress) -> Result<Cow<'_, [u8]>, UnitError> {
        let (mapping, index) = self.find(LineAddress::of(address))?;
        let mapping = &self.mappings[mapping];
        Ok(match mapping.pages[index].get() {
            Some(page) => Cow::Borrowed(&page.bytes),
            None => Cow::Owned(mapping.initial(index)?.into()),
        })
    }

    pub fn write(&mut self, address: GpuAddress, bytes: &[u8]) -> Result<(), UnitError> {
        for (line, within, part) in split(address, bytes.len()) {
            self.line_mut(line)?[within].copy_from_slice(&bytes[part]);
        }
        Ok(())
    }

    /// Reads a little-endian value, or an array of them.
    pub fn get<T: bytemuck::Pod>(&self, address: GpuAddress) -> Result<T, UnitError> {
        let mut value = T::zeroed();
        self.read(address, bytemuck::bytes_of_mut(&mut value))?;
        Ok(value)
    }

    #[inline]
    pub(crate) fn line_mut(&mut self, line: LineAddress) -> Result<&mut Line, UnitError> {
        let (first, lines) = self.page_mut(line)?;
        Ok(&mut lines[(line.0 - first.0) as usize])
    }

    /// The page that holds `line`, with the address of its first line. This counts as a write.
    #[inline]
    pub(crate) fn page_mut(
        &mut self,
        line: LineAddress,
    ) -> Result<(LineAddress, &mut [Line]), UnitError> {
        let guessed = self
            .mappings
            .get(self.recent)
            .and_then(|recent| recent.page_of(line));
        let index;
        (self.recent, index) =
            guessed.map_or_else(|| self.find(line), |page| Ok((self.recent, page)))?;
        let mapping = &mut self.mappings[self.recent];
        mapping.page(index)?;
        let page = mapping.pages[index]
            .get_mut()
            .expect("the page has just been loaded");
        if page.original.is_none() && mapping.is_tracked {
            page.original = Some(page.bytes.clone());
        }
        if let Some(undo) = &mut self.undo
            && page.last_write <= undo.writes
        {
            let address = mapping.first.start() + (index * PAGE) as u64;
            undo.pages.push((address, page.bytes.clone()));
        }
        self.writes += 1;
        page.last_write = self.writes;
        let first = LineAddress(mapping.first.0 + index as u64 * LINES_PER_PAGE);
        Ok((first, page.bytes.as_chunks_mut().0))
    }

    /// The indices of the mapping and of its page that hold `line`.
    #[inline]
    fn find(&self, line: LineAddress) -> Result<(usize, usize), UnitError> {
        let index = self
            .mappings
            .partition_point(|mapping| mapping.first.0 <= line.0)
            .wrapping_sub(1);
        let page = self
            .mappings
            .get(index)
            .and_then(|mapping| mapping.page_of(line));
        Ok((index, page.ok_or(UnitError::PageFault(line.start()))?))
    }

    /// The touched pages of tracked buffers: first those that were only read, then the written ones
    /// in the order of their last writes.
    pub fn into_touched(self) -> Vec<Touched> {
        let mut all = Vec::new();
        for Mapping { number, pages, .. } in self
            .mappings
            .into_iter()
            .filter(|mapping| mapping.is_tracked)
        {
            for (index, page) in pages
                .into_iter()
                .enumerate()
                .filter_map(|(index, page)| Some((index, page.into_inner()?)))
            {
                let (before, after) = match page.original {
                    Some(original) => (original, Some(page.bytes)),
                    None => (page.bytes, None),
                };
                all.push((
                    page.last_write,
                    Touched {
                        buffer: number,
                        offset: (index * PAGE) as u64,
                        before,
                        after,
                    },
                ));
            }
        }
        all.sort_by_key(|&(last_write, _)| last_write);
        all.into_iter().map(|(_, page)| page).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;

    /// A backing full of sevens, which counts the pages that are read from it.
    struct Sevens(AtomicUsize);

    impl Backing for Sevens {
        fn read(&self, _: u64, page: &mut [u8]) -> io::Result<()> {
            self.0.fetch_add(1, Ordering::Relaxed);
            page.fill(7);
            Ok(())
        }
    }

    #[test]
    fn only_a_touched_page_is_kept() {
        let (mut memory, backing) = (Memory::default(), Arc::new(Sevens(0.into())));
        memory.reserve_untracked(0, 2 << 30, backing.clone());
        memory.write(1 << 30, &[1]).unwrap();
        for _ in 0..2 {
            assert_eq!(memory.peek_page(1 << 30).unwrap()[..2], [1, 7]);
            assert_eq!(memory.peek_page(0).unwrap()[..2], [7, 7]);
        }
        assert_eq!(backing.0.load(Ordering::Relaxed), 3);
        assert!(memory.into_touched().is_empty());
    }
}
