//! A large file whose elements need no converting. It stays on disk, and is read as a run needs it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use zip::ZipArchive;

use super::error::{DataFileError, NumpyError};
use super::foreign::ZIP_MAGIC;
use super::{DataFile, Element, ReadAs, Wanted, numpy};

/// An array below this size is read whole. This many bytes of a larger one tell its kind.
const LARGE: u64 = 1 << 20;

/// An open data file. The elements are the last `size` bytes of the file.
#[derive(Debug)]
pub struct InPlace {
    pub element: Element,
    pub size: u64,
    path: PathBuf,
    file: Mutex<File>,
    opened_as: Version,
}

/// The metadata that changes when a file is written.
#[derive(Debug, PartialEq)]
struct Version {
    length: u64,
    modified: Option<SystemTime>,
}

impl Version {
    fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
        })
    }
}

fn start_of(file: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(LARGE).read_to_end(&mut start)?;
    Ok(start)
}

impl InPlace {
    /// Returns `None` for a file that [`DataFile::decode`] has to read whole.
    pub fn open(path: &Path, wanted: Wanted) -> Result<Option<Self>, DataFileError> {
        // A pipe can be read only once.
        if !path.is_file() {
            return Ok(None);
        }
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        let start = DataFile {
            path,
            bytes: start_of(&file)?,
            wanted,
        };
        let elements = match wanted.read_as {
            None if start.bytes.starts_with(ZIP_MAGIC) => return Self::unpack(&start, file),
            _ if length < LARGE => None,
            None if start.bytes.starts_with(numpy::MAGIC) && wanted.array.is_none() => {
                numpy::plain_elements(&start.bytes, length)?
            }
            None if !start.starts_as_raw() => None,
            Some(ReadAs::Text) => None,
            None | Some(ReadAs::Raw) => {
                Some((wanted.element.ok_or(DataFileError::NoType)?, length))
            }
        };
        let Some((element, size)) = elements else {
            return Ok(None);
        };
        admit(&start, element, size)?;
        Self::new(path, file, element, size).map(Some)
    }

    /// Unpacks a large array of an `.npz` archive into a temporary file that has no name.
    fn unpack(start: &DataFile, file: File) -> Result<Option<Self>, DataFileError> {
        let Ok(mut archive) = ZipArchive::new(file) else {
            return Ok(None);
        };
        let entry = numpy::entry(&mut archive, start.wanted.array).ok();
        let Some(entry) = entry.filter(|entry| entry.size() >= LARGE) else {
            return Ok(None);
        };
        let length = entry.size();
        // The checksum is compared only by a read past the end.
        let mut entry = entry.take(length.saturating_add(1));
        let damaged = |error: io::Error| NumpyError::Archive(error.into());
        let mut part = start_of(&mut entry).map_err(damaged)?;
        let Some((element, size)) = numpy::plain_elements(&part, length)? else {
            return Ok(None);
        };
        admit(start, element, size)?;
        let mut unpacked = tempfile::tempfile().map_err(DataFileError::Unpacking)?;
        while !part.is_empty() {
            unpacked
                .write_all(&part)
                .map_err(DataFileError::Unpacking)?;
            part = start_of(&mut entry).map_err(damaged)?;
        }
        if unpacked.stream_position()? != length {
            return Err(damaged(io::ErrorKind::UnexpectedEof.into()).into());
        }
        Self::new(start.path, unpacked, element, size).map(Some)
    }

    fn new(path: &Path, file: File, element: Element, size: u64) -> Result<Self, DataFileError> {
        Ok(Self {
            element,
            size,
            path: path.to_owned(),
            opened_as: Version::of(&file)?,
            file: Mutex::new(file),
        })
    }

    /// `offset` counts from the first element.
    pub fn read_at(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let first = self.opened_as.length.saturating_sub(self.size);
        let read =
            (file.seek(SeekFrom::Start(first + offset))).and_then(|_| file.read_exact(bytes));
        let read = match Version::of(&file)? == self.opened_as {
            true => read,
            false => Err(io::Error::other("the file changed during the run")),
        };
        let path = self.path.display();
        read.map_err(|error| io::Error::new(error.kind(), format!("{path}: {error}")))
    }
}

/// Refuses `size` bytes of `found` elements, if they are not what the scenario has room for.
fn admit(start: &DataFile, found: Element, size: u64) -> Result<(), DataFileError> {
    if size > start.wanted.room {
        Err(DataFileError::TooLarge(size))
    } else if let Some(wanted) = start.wanted.element.filter(|&wanted| wanted != found) {
        Err(DataFileError::OtherType { found, wanted })
    } else if !size.is_multiple_of(found.size as u64) {
        Err(DataFileError::PartialElement(size as usize, found))
    } else {
        Ok(())
    }
}
