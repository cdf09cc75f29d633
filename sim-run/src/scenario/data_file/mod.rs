//! The file that fills a buffer: raw elements, NumPy's arrays, a picture, or numbers as text.

mod numpy;
mod table;
#[cfg(test)]
mod tests;

use std::path::Path;

use serde::Deserialize;

use super::schema::Array;
use super::{Buffer, Element, MAX_BYTES};
use crate::Picture;

/// A scenario's own word on a file whose contents could be taken either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ReadAs {
    Raw,
    Text,
}

#[derive(Debug, thiserror::Error)]
pub enum DataFileError {
    #[error("`type` is missing; write `type = \"f32\"`, for example")]
    NoType,
    #[error("it holds {found}, not {wanted}; change `type`, or convert the file")]
    OtherType { found: Element, wanted: Element },
    #[error("its {0} bytes are not a whole number of {1} elements")]
    PartialElement(usize, Element),
    #[error("its {0} bytes take the scenario past the limit of {gib} GiB", gib = MAX_BYTES >> 30)]
    TooLarge(u64),
    #[error("this is a Git LFS pointer, not the data; fetch the data with `git lfs pull`")]
    LfsPointer,
    #[error(
        "this is {0}, not raw elements; unpack or convert it, or write `read_as = \"raw\"` to take its bytes"
    )]
    Foreign(&'static str),
    #[error("`array` chooses within an .npz file, and this is not one")]
    NotAnArchive,
    #[error("{0}")]
    Png(String),
    #[error(transparent)]
    Numpy(#[from] numpy::NumpyError),
    #[error("{0}; to take the file's bytes, write `read_as = \"raw\"`")]
    Table(#[from] table::TableError),
}

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const PNG_MAGIC: &[u8] = b"\x89PNG\r\n\x1a\n";
const LFS_MAGIC: &[u8] = b"version https://git-lfs.github.com/spec/";

/// How other kinds of file start. Each mark is long enough not to start raw data by chance.
const FOREIGN: [(&[u8], &str); 13] = [
    (b"\x1f\x8b\x08\x00", "a gzip file"),
    (b"\x1f\x8b\x08\x08", "a gzip file"),
    (b"\x28\xb5\x2f\xfd", "a Zstandard file"),
    (b"\xfd7zXZ\x00", "an xz file"),
    (b"BZh91AY&SY", "a bzip2 file"),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive"),
    (ZIP_MAGIC, "a zip archive without NumPy's arrays"),
    (b"\xff\xd8\xff\xe0\x00\x10JFIF", "a JPEG picture"),
    (b"\x89HDF\r\n\x1a\n", "an HDF5 file"),
    (b"MATLAB 5.0", "a MATLAB file"),
    (b"\x80\x04\x95", "a Python pickle"),
    (b"\x80\x05\x95", "a Python pickle"),
    (b"<!DOCTYPE html", "a web page"),
];

/// A file that has been read, with what the scenario says of it.
pub struct DataFile<'a> {
    pub path: &'a Path,
    pub bytes: Vec<u8>,
    pub array: &'a Array,
    pub element: Option<Element>,
    /// The most bytes that the buffer may take.
    pub room: u64,
}

impl DataFile<'_> {
    pub fn decode(self) -> Result<Buffer, DataFileError> {
        let wanted = self.element;
        let buffer = match self.array.read_as {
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

    fn by_contents(self) -> Result<Buffer, DataFileError> {
        if self.bytes.starts_with(LFS_MAGIC) {
            return Err(DataFileError::LfsPointer);
        }
        if self.has_extension(&["npz"]) || numpy::is_archive(&self.bytes) {
            return numpy::read_archive(&self.bytes, self.array.array.as_deref(), self.room);
        }
        if self.array.array.is_some() {
            return Err(DataFileError::NotAnArchive);
        }
        if self.has_extension(&["npy"]) || self.bytes.starts_with(numpy::MAGIC) {
            return Ok(numpy::read_array(self.bytes)?);
        }
        if self.has_extension(&["png"]) || self.bytes.starts_with(PNG_MAGIC) {
            return Ok(Buffer {
                element: Element::U8,
                bytes: Picture::read_png(&self.bytes, self.room).map_err(DataFileError::Png)?,
            });
        }
        // A kernel that takes single bytes may well work on an archive or on text.
        let takes_bytes = self.element.is_some_and(|element| element.size == 1);
        if let Some(kind) = self.foreign_kind() {
            return match takes_bytes {
                true => self.raw_although(kind),
                false => Err(DataFileError::Foreign(kind)),
            };
        }
        let is_numbers = table::is_mostly_numbers(&self.bytes);
        let is_named_as_text = self.has_extension(&["csv", "tsv", "txt"]);
        let counts_bytes = self.array.count == Some(self.bytes.len() as u64);
        match (takes_bytes, is_numbers) {
            (true, true) if counts_bytes || !is_named_as_text => {
                self.raw_although("numbers as text")
            }
            (_, true) => self.table(),
            (false, false) if is_named_as_text && table::is_text(&self.bytes) => self.table(),
            (_, false) => self.raw(),
        }
    }

    fn has_extension(&self, extensions: &[&str]) -> bool {
        let own = self.path.extension().unwrap_or_default();
        extensions.iter().any(|name| own.eq_ignore_ascii_case(name))
    }

    fn foreign_kind(&self) -> Option<&'static str> {
        // A pickle's mark is short, so its closing full stop counts too.
        let is = |magic: &[u8]| {
            self.bytes.starts_with(magic) && (magic.len() > 3 || self.bytes.ends_with(b"."))
        };
        FOREIGN.iter().find(|row| is(row.0)).map(|row| row.1)
    }

    fn table(self) -> Result<Buffer, DataFileError> {
        let element = self.element.ok_or(DataFileError::NoType)?;
        table::read(&self.bytes, element, self.room)
    }

    fn raw_although(self, kind: &str) -> Result<Buffer, DataFileError> {
        crate::warn_once(format!(
            "{} seems to be {kind}, and the buffer takes its bytes as they are; say what is meant with `read_as`",
            self.path.display()
        ));
        self.raw()
    }

    fn raw(self) -> Result<Buffer, DataFileError> {
        let (element, bytes) = (self.element.ok_or(DataFileError::NoType)?, self.bytes);
        match bytes.len().is_multiple_of(element.size) {
            true => Ok(Buffer { element, bytes }),
            false => Err(DataFileError::PartialElement(bytes.len(), element)),
        }
    }
}
