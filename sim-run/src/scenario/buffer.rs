//! Buffers' contents: generated, listed, or read from a file. A buffer that is generated or comes
//! from a large file holds no bytes, and makes those that are asked for.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use eusim_units::{Backing, PAGE};

use super::data_file::{DataFile, DataFileError, InPlace};
use super::element::{Decoded, Element};
use super::generator::Generator;
use super::schema::Array;
use crate::cache::Digest;
use crate::error::{Cause, Locate, Location, Result, bail, ensure};
use crate::file::read_file;

/// Looks up the buffer that a scenario names, in any map whose keys are the buffers' names.
pub(crate) fn named<'a, T>(buffers: &'a BTreeMap<String, T>, name: &str) -> Result<&'a T> {
    buffers.get(name).ok_or_else(|| {
        let (name, known) = (name.to_owned(), buffers.keys().cloned().collect());
        Cause::UnknownBuffer { name, known }.into()
    })
}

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

/// A buffer whose contents a program supplies.
#[derive(Clone, Debug)]
pub struct GivenBuffer {
    pub name: String,
    /// The type of the elements, as a scenario names it: `f32`, for example.
    pub element: &'static str,
    pub bytes: Arc<Vec<u8>>,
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

    pub fn given(given: &GivenBuffer, room: u64) -> Result<Self> {
        ensure!(fit(given.bytes.len() as u64, room)? > 0, "{EMPTY}");
        let element = given.element.to_owned().try_into()?;
        Ok(Self::held(element, given.bytes.clone()))
    }

    pub fn count(&self) -> u64 {
        self.size / self.element.size as u64
    }

    /// Makes an array of at most `room` bytes. `like` supplies a missing type or count.
    pub fn new(array: &Array, like: Option<&Self>, folder: &Path, room: u64) -> Result<Self> {
        let given = [
            array.constant.is_some(),
            array.random.is_some(),
            array.ramp.is_some(),
            array.values.is_some(),
            array.file.is_some(),
        ];
        let sources = given.iter().filter(|&&given| given).count();
        if sources > 1 || (sources == 0 && like.is_some()) {
            bail!("give exactly one of {}", Array::SOURCES.join(", "));
        }
        let element = array.element.or(like.map(|like| like.element));
        let buffer = match &array.file {
            Some(file) => {
                let path = folder.join(file);
                Self::of_file(&path, array, element, room).at(Location::File(path))?
            }
            None => {
                let listed = array.values.as_ref().map(|values| values.len() as u64);
                let count = listed.or(array.count).or(like.map(Self::count));
                let count = count.ok_or(Cause::MissingKey("count", String::new()))?;
                Self::generate(array, element.ok_or(DataFileError::NoType)?, count, room)?
            }
        };
        let found = buffer.count();
        if let Some(count) = array.count.filter(|&count| count != found) {
            bail!("`count` is {count}, but {found} elements are given");
        }
        ensure!(buffer.size > 0, "{EMPTY}");
        Ok(buffer)
    }

    fn of_file(path: &Path, array: &Array, element: Option<Element>, room: u64) -> Result<Self> {
        if let Some(file) = InPlace::open(path, array, element, room)? {
            return Ok(Self {
                element: file.element,
                size: file.size,
                contents: Contents::File(Arc::new(file)),
            });
        }
        let file = DataFile {
            path,
            bytes: read_file(path, room)?,
            array,
            element,
            room,
        };
        let Decoded { element, bytes } = file.decode()?;
        Ok(Self::held(element, bytes))
    }

    fn generate(array: &Array, element: Element, count: u64, room: u64) -> Result<Self> {
        let size = fit(count.saturating_mul(element.size as u64), room)?;
        if let Some(values) = &array.values {
            element.warn_of_overflow(values);
            let mut bytes = Vec::with_capacity(size);
            (values.iter()).try_for_each(|&number| element.push(number, &mut bytes))?;
            return Ok(Self::held(element, bytes));
        }
        Ok(Self {
            element,
            size: size as u64,
            contents: Contents::Generated(Generator::new(array, element, count)?),
        })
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

const EMPTY: &str = "it has no elements";

pub(super) fn fit(size: u64, room: u64) -> Result<usize> {
    match size > room {
        true => Err(DataFileError::TooLarge(size).into()),
        false => Ok(size as usize),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::MAX_BYTES;

    fn buffer(keys: &str) -> Result<Buffer> {
        let array = toml::from_str(keys).unwrap();
        Buffer::new(&array, None, Path::new(""), MAX_BYTES)
    }

    #[test]
    fn any_part_of_a_generated_buffer_agrees_with_the_whole() {
        for source in [
            "constant = -2",
            "ramp = { start = -5, step = 3 }",
            "random = { min = -9, max = 1000000, seed = 4 }",
        ] {
            let buffer = buffer(&format!("type = 'i64'\ncount = 9000\n{source}")).unwrap();
            let mut whole = vec![1; 72_020];
            buffer.read_at(0, &mut whole).unwrap();
            assert_eq!(whole[72_000..], [0; 20]);
            assert_eq!(buffer.to_vec().unwrap(), whole[..72_000]);
            for offset in [3, 65_531, 71_995, 72_004] {
                let mut part = [1; 14];
                buffer.read_at(offset as u64, &mut part).unwrap();
                assert_eq!(part, whole[offset..][..14], "{source} at {offset}");
            }
        }
    }

    #[test]
    fn a_ramp_is_refused_at_its_first_number_outside_the_type() {
        let ramp = |count| {
            buffer(&format!(
                "type = 'u8'\ncount = {count}\nramp = {{ start = 0, step = 5 }}"
            ))
        };
        assert_eq!(ramp(52).unwrap().size, 52);
        for count in [53, MAX_BYTES] {
            let error = ramp(count).unwrap_err().to_string();
            assert_eq!(error, "260 is not a value of type u8");
        }
    }
}
