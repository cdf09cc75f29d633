//! Buffers' contents: generated, listed, or read from a file. A buffer that is generated or comes
//! from a large file holds no bytes, and makes those that are asked for.
//!
//! These are held whole in memory:
//!
//! - data from text, PNG, a pipe, or a big-endian or Fortran-order array;
//! - both sides of an `unordered` expectation, plus 16 bytes a record;
//! - a draw's render targets, for every width.
//!
//! A large array in an `.npz` is unpacked to a temporary file.

use std::io;
use std::sync::Arc;

use eusim_units::{Backing, PAGE};

use crate::file::InPlace;
use crate::{Digest, Element, ElementError, Generator, Number};

#[derive(Clone, Debug)]
pub struct Buffer {
    pub element: Element,
    /// The buffer's size in bytes.
    pub size: u64,
    contents: Contents,
}

#[derive(Clone, Debug)]
enum Contents {
    Held(Arc<Vec<u8>>),
    Generated(Generator),
    File(Arc<InPlace>),
}

impl Buffer {
    pub fn held(element: Element, bytes: impl Into<Arc<Vec<u8>>>) -> Self {
        let bytes = bytes.into();
        Self {
            element,
            size: bytes.len() as u64,
            contents: Contents::Held(bytes),
        }
    }

    pub fn listed(element: Element, numbers: &[Number]) -> Result<Self, ElementError> {
        element.warn_of_overflow(numbers);
        let mut bytes = Vec::with_capacity(numbers.len() * element.size);
        (numbers.iter()).try_for_each(|&number| element.push(number, &mut bytes))?;
        Ok(Self::held(element, bytes))
    }

    pub fn generated(
        element: Element,
        generator: Generator,
        count: u64,
    ) -> Result<Self, ElementError> {
        generator.check(element, count)?;
        Ok(Self {
            element,
            size: count * element.size as u64,
            contents: Contents::Generated(generator),
        })
    }

    pub fn in_place(file: InPlace) -> Self {
        Self {
            element: file.element,
            size: file.size,
            contents: Contents::File(Arc::new(file)),
        }
    }

    pub fn count(&self) -> u64 {
        self.size / self.element.size as u64
    }

    /// Fills `bytes` from `offset` on, with zeros past the buffer's end.
    pub fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let offset = offset.min(self.size);
        let (bytes, beyond) = bytes.split_at_mut(bytes.len().min((self.size - offset) as usize));
        beyond.fill(0);
        match &self.contents {
            Contents::Held(all) => bytes.copy_from_slice(&all[offset as usize..][..bytes.len()]),
            Contents::Generated(generator) => {
                let size = self.element.size as u64;
                let indices = offset / size..(offset + bytes.len() as u64).div_ceil(size);
                let elements = generator.elements(self.element, indices);
                bytes.copy_from_slice(&elements[(offset % size) as usize..][..bytes.len()]);
            }
            Contents::File(file) => file.read_at(offset, bytes)?,
        }
        Ok(())
    }

    /// The contents, a page at a time.
    pub fn pages(&self) -> impl Iterator<Item = io::Result<Vec<u8>>> {
        (0..self.size).step_by(PAGE).map(|offset| {
            let mut page = vec![0; PAGE.min((self.size - offset) as usize)];
            self.read_at(offset, &mut page).map(|()| page)
        })
    }

    pub fn to_vec(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.size as usize);
        for page in self.pages() {
            bytes.extend(page?);
        }
        Ok(bytes)
    }

    pub fn digest(&self) -> io::Result<String> {
        Digest::of_parts(self.size, self.pages())
    }
}

impl Backing for Buffer {
    fn read(&self, offset: u64, page: &mut [u8]) -> io::Result<()> {
        self.read_at(offset, page)
    }
}
