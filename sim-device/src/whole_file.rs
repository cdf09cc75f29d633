//! Results that a full disk or a signal cannot leave half written.

use std::fs::{self, File};
use std::io;
use std::path::{self, Path};

use atomic_write_file::AtomicWriteFile;

/// Makes a file, and the folders that lead to it. The file appears whole or not at all. A link is
/// followed, and a pipe or a device is written to as it is.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let path = match path.metadata() {
        Ok(old) if old.is_file() => path.canonicalize()?,
        Ok(_) => return write(&mut File::create(path)?),
        Err(_) => path::absolute(path)?,
    };
    fs::create_dir_all(path.parent().unwrap_or(&path))?;
    let mut file = AtomicWriteFile::open(path)?;
    write(file.as_file_mut())?;
    file.commit()
}
