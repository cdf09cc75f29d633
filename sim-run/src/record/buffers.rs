//! What buffers hold after a run.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

use eusim_core::dispatch::GpuAddress;
use eusim_device::WrittenBuffer;
use eusim_units::{Memory, PAGE};

/// Where a buffer is in memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placed {
    pub address: GpuAddress,
    pub size: u64,
}

/// A scenario's buffers, or those that the GPU wrote in a replay.
#[derive(Default)]
pub struct Buffers {
    pub(crate) memory: Memory,
    pub(crate) places: BTreeMap<String, Placed>,
    /// The address for the next buffer of a replay, whose own addresses are used again and again.
    free: GpuAddress,
}

impl std::fmt::Debug for Buffers {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}

impl Buffers {
    pub(crate) fn new(memory: Memory, places: BTreeMap<String, Placed>) -> Self {
        Self {
            memory,
            places,
            free: 0,
        }
    }

    pub(crate) fn add(&mut self, WrittenBuffer { name, size, pages }: WrittenBuffer) {
        let address = self.free;
        self.free += size.next_multiple_of(PAGE as u64);
        self.memory.reserve(address, size, None);
        for (offset, page) in pages {
            // What a damaged capture has past a buffer's end is no part of the buffer.
            let _ = self.memory.write(address + offset, &page);
        }
        self.places.insert(name, Placed { address, size });
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.places.keys().map(String::as_str)
    }

    /// A buffer's contents a page at a time, so that no reader needs room for all of them.
    pub(crate) fn pages(&self, name: &str) -> impl Iterator<Item = io::Result<Cow<'_, [u8]>>> {
        let places = self.places.get(name).into_iter();
        places.flat_map(move |place| {
            (0..place.size).step_by(PAGE).map(move |offset| {
                let page = self.memory.peek_page(place.address + offset);
                let mut page = page.map_err(io::Error::other)?;
                let rest = (place.size - offset) as usize;
                if rest < page.len() {
                    page.to_mut().truncate(rest);
                }
                Ok(page)
            })
        })
    }

    pub fn get(&self, name: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.places.get(name)?.size as usize);
        for page in self.pages(name) {
            bytes.extend_from_slice(&page.ok()?);
        }
        Some(bytes)
    }

    /// Writes a buffer as a sparse file.
    pub fn save(&self, name: &str, file: &mut File) -> io::Result<()> {
        let mut pages = self.pages(name).peekable();
        while let Some(page) = pages.next().transpose()? {
            match pages.peek().is_some() && *page == [0; PAGE] {
                true => file.seek(SeekFrom::Current(PAGE as i64)).map(drop)?,
                false => file.write_all(&page)?,
            }
        }
        Ok(())
    }
}
