//! The file that fills a buffer: raw elements, NumPy's arrays, a picture, or numbers as text.
//!
//! A `u8` or `i8` buffer takes text as raw bytes, unless it is mostly numbers, is named `.csv`,
//! `.tsv` or `.txt`, and `count` is not its length.

mod commas;
mod error;
mod foreign;
mod in_place;
mod numpy;
pub mod table;

use std::path::Path;

use eusim_core::warning::warn_once;
use serde::Deserialize;

use crate::{Decoded, Element, Picture};
pub use error::DataFileError;
pub use in_place::InPlace;

const TEXT_EXTENSIONS: [&str; 3] = ["csv", "tsv", "txt"];
const PNG_MAGIC: &[u8] = b"\x89PNG\r\n\x1a\n";
const LFS_MAGIC: &[u8] = b"version https://git-lfs.github.com/spec/";

/// The value of `read_as`, which settles a file whose contents could be taken either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReadAs {
    Raw,
    Text,
}

/// What a scenario says of a file.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub element: Option<Element>,
    pub count: Option<u64>,
    /// The name of the array to take from an `.npz` file.
    pub array: Option<&'a str>,
    pub read_as: Option<ReadAs>,
    /// The most bytes that the buffer may take.
    pub room: u64,
}

/// A file that has been read.
pub struct DataFile<'a> {
    pub path: &'a Path,
    pub bytes: Vec<u8>,
    pub wanted: Wanted<'a>,
}

impl DataFile<'_> {
    pub fn decode(self) -> Result<Decoded, DataFileError> {
        let wanted = self.wanted.element;
        let buffer = match self.wanted.read_as {
            Some(ReadAs::Raw) => self.raw()?,
            Some(ReadAs::Text) => self.table()?,
            None => self.by_contents()?,
        };
        let found = buffer.element;
        match wanted.filter(|&wanted| wanted != found) {
            Some(wanted) => Err(DataFileError::OtherType { found, wanted }),
            None => Ok(buffer),
        }
    }

    fn by_contents(self) -> Result<Decoded, DataFileError> {
        if self.bytes.starts_with(LFS_MAGIC) {
            return Err(DataFileError::LfsPointer);
        }
        if self.has_extension(&["npz"]) || numpy::is_archive(&self.bytes) {
            return numpy::read_archive(&self.bytes, self.wanted.array, self.wanted.room);
        }
        if self.wanted.array.is_some() {
            return Err(DataFileError::NotAnArchive);
        }
        if self.has_extension(&["npy"]) || self.bytes.starts_with(numpy::MAGIC) {
            return Ok(numpy::read_array(self.bytes)?);
        }
        if self.has_extension(&["png"]) || self.bytes.starts_with(PNG_MAGIC) {
            return Ok(Decoded {
                element: Element::U8,
                bytes: Picture::read_png(&self.bytes, self.wanted.room)?,
            });
        }
        // A kernel that takes single bytes may well work on an archive or on text.
        let takes_bytes = self.wanted.element.is_some_and(|element| element.size == 1);
        if let Some(kind) = foreign::by_contents(&self.bytes) {
            return match takes_bytes {
                true => self.raw_although(kind),
                false => Err(DataFileError::Foreign(kind)),
            };
        }
        let is_numbers = table::is_mostly_numbers(&self.bytes);
        let is_named_as_text = self.has_extension(&TEXT_EXTENSIONS);
        let counts_bytes = self.wanted.count == Some(self.bytes.len() as u64);
        match (takes_bytes, is_numbers) {
            (true, true) if counts_bytes || !is_named_as_text => {
                self.raw_although("numbers as text")
            }
            (_, true) => self.table(),
            (false, false) if is_named_as_text && table::is_text(&self.bytes) => self.table(),
            (_, false) => self.raw(),
        }
    }

    /// Whether `bytes`, which may be only the file's start, leave no doubt that it is raw elements.
    fn starts_as_raw(&self) -> bool {
        let magics = [LFS_MAGIC, PNG_MAGIC, numpy::MAGIC];
        let may_be_other = self.wanted.array.is_some()
            || self.has_extension(&["npz", "npy", "png"])
            || magics.iter().any(|magic| self.bytes.starts_with(magic))
            || foreign::by_start(&self.bytes).is_some()
            || table::is_mostly_numbers(&self.bytes)
            || self.has_extension(&TEXT_EXTENSIONS) && table::is_text(&self.bytes);
        !may_be_other
    }

    fn has_extension(&self, extensions: &[&str]) -> bool {
        let own = self.path.extension().unwrap_or_default();
        extensions.iter().any(|name| own.eq_ignore_ascii_case(name))
    }

    fn table(self) -> Result<Decoded, DataFileError> {
        let element = self.wanted.element.ok_or(DataFileError::NoType)?;
        let (decoded, doubts) =
            table::read(&self.bytes, element, self.wanted.count, self.wanted.room)?;
        for doubt in doubts {
            warn_once(format!("{}: {doubt}", self.path.display()));
        }
        Ok(decoded)
    }

    fn raw_although(self, kind: &str) -> Result<Decoded, DataFileError> {
        warn_once(format!(
            "{} seems to be {kind}, and the buffer takes its bytes as they are; say what is meant with `read_as`",
            self.path.display()
        ));
        self.raw()
    }

    fn raw(self) -> Result<Decoded, DataFileError> {
        let (element, bytes) = (
            self.wanted.element.ok_or(DataFileError::NoType)?,
            self.bytes,
        );
        match bytes.len().is_multiple_of(element.size) {
            true => Ok(Decoded { element, bytes }),
            false => Err(DataFileError::PartialElement(bytes.len(), element)),
        }
    }
}
