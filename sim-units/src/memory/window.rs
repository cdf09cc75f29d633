//! Ways to find a line without searching the mappings for it.

use eusim_core::dispatch::GpuAddress;

use super::{ADDRESS_MASK, LINES_PER_PAGE, Line, LineAddress, Mapping, Memory, split};
use crate::UnitError;

/// A cursor that remembers one page, so that nearby reads need no search for their mapping.
#[derive(Clone, Copy, Default)]
pub(crate) struct Window<'a> {
    first: LineAddress,
    lines: &'a [Line],
    mapping: Option<&'a Mapping>,
}

impl<'a> Window<'a> {
    /// Finds a line, moving to its page if it is in another.
    #[inline]
    pub fn line(&mut self, memory: &'a Memory, line: LineAddress) -> Result<&'a Line, UnitError> {
        match self.lines.get(line.0.wrapping_sub(self.first.0) as usize) {
            Some(found) => Ok(found),
            None => self.move_to(memory, line),
        }
    }

    #[inline]
    pub fn read(
        &mut self,
        memory: &'a Memory,
        address: GpuAddress,
        bytes: &mut [u8],
    ) -> Result<(), UnitError> {
        for (line, within, part) in split(address, bytes.len()) {
            bytes[part].copy_from_slice(&self.line(memory, line)?[within]);
        }
        Ok(())
    }

    /// The page that holds `address`, and where it starts, counted back from `address`.
    #[inline(always)]
    pub fn page_around(
        &mut self,
        memory: &'a Memory,
        address: GpuAddress,
    ) -> Option<(GpuAddress, &'a [u8])> {
        self.line(memory, LineAddress::of(address)).ok()?;
        let within = (address & ADDRESS_MASK) - self.first.start();
        Some((address - within, self.lines.as_flattened()))
    }

    fn move_to(&mut self, memory: &'a Memory, line: LineAddress) -> Result<&'a Line, UnitError> {
        let (mapping, page) = match self
            .mapping
            .and_then(|mapping| Some((mapping, mapping.page_of(line)?)))
        {
            Some(near) => near,
            None => memory
                .find(line)
                .map(|(mapping, page)| (&memory.mappings[mapping], page))?,
        };
        let first = LineAddress(mapping.first.0 + page as u64 * LINES_PER_PAGE);
        let page = mapping.page(page)?;
        page.note_read();
        *self = Self {
            first,
            lines: page.bytes.as_chunks().0,
            mapping: Some(mapping),
        };
        Ok(&self.lines[(line.0 - first.0) as usize])
    }
}

/// The indices of the mappings that recent messages used, by a hash of the address.
#[derive(Default)]
pub(crate) struct MappingCache([usize; 32]);

impl MappingCache {
    /// The mapping that holds `line`, if one does.
    #[inline(always)]
    fn mapping<'a>(&mut self, memory: &'a Memory, line: LineAddress) -> Option<&'a Mapping> {
        let page = line.0 / LINES_PER_PAGE;
        let hint = &mut self.0[((page as u32).wrapping_mul(0x9e37_79b1) >> 27) as usize];
        match memory.mappings.get(*hint) {
            Some(mapping) if mapping.page_of(line).is_some() => Some(mapping),
            _ => Self::search(hint, memory, line),
        }
    }

    #[cold]
    fn search<'a>(hint: &mut usize, memory: &'a Memory, line: LineAddress) -> Option<&'a Mapping> {
        *hint = memory.find(line).ok()?.0;
        memory.mappings.get(*hint)
    }

    /// A window that finds `address`, and what is near it, without a search.
    #[inline]
    pub fn window<'a>(&mut self, memory: &'a Memory, address: GpuAddress) -> Window<'a> {
        Window {
            mapping: self.mapping(memory, LineAddress::of(address)),
            ..Window::default()
        }
    }

    /// A line's contents, if its page has been touched before.
    #[inline(always)]
    pub fn loaded_line<'a>(&mut self, memory: &'a Memory, line: LineAddress) -> Option<&'a Line> {
        let mapping = self.mapping(memory, line)?;
        let within = line.0 - mapping.first.0;
        let page = mapping
            .pages
            .get((within / LINES_PER_PAGE) as usize)?
            .get()?;
        page.note_read();
        (page.bytes.as_chunks().0).get((within % LINES_PER_PAGE) as usize)
    }
}
