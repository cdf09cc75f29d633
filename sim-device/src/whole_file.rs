//! Writes files atomically, so that a full disk or a signal cannot leave one half written.

use std::fs::{self, File};
use std::io;
use std::path::{self, Path};

use atomic_write_file::AtomicWriteFile;

/// A file that takes its name only when it is published.
pub(crate) enum PendingFile {
    Unnamed(AtomicWriteFile),
    /// A pipe or a device, which is written to directly.
    Special(File),
}

impl PendingFile {
    /// Starts a file for `path`, and makes the folders that lead to it. A link is followed.
    pub fn new(path: &Path) -> io::Result<Self> {
        let path = match path.metadata() {
            Ok(old) if old.is_file() => path.canonicalize()?,
            Ok(_) => return File::create(path).map(Self::Special),
            Err(_) => path::absolute(path)?,
        };
        fs::create_dir_all(path.parent().unwrap_or(&path))?;
        AtomicWriteFile::open(path).map(Self::Unnamed)
    }

    pub fn file(&mut self) -> &mut File {
        match self {
            Self::Unnamed(file) => file.as_file_mut(),
            Self::Special(file) => file,
        }
    }

    pub fn publish(self) -> io::Result<()> {
        match self {
            Self::Unnamed(file) => file.commit(),
            Self::Special(_) => Ok(()),
        }
    }
}

/// Makes a file, and the folders that lead to it. The file appears whole or not at all.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let mut pending = PendingFile::new(path)?;
    write(pending.file())?;
    pending.publish()
}
