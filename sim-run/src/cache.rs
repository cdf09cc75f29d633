//! What eusim keeps between runs: where it lies, and the keys that it is kept under.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, io};

use serde::{Deserialize, Serialize};

/// The cache's folder for one kind of entry, such as `shaders`. The folder may not exist yet.
pub fn folder(kind: &str) -> PathBuf {
    let chosen = env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty());
    let usual = || env::home_dir().unwrap_or_default().join(".cache");
    let root = chosen.map_or_else(usual, PathBuf::from);
    root.join("eusim").join(kind)
}

/// Removes a folder's oldest files, once the newer ones hold more than `most` bytes. Empty files are locks, and stay.
pub fn trim(folder: &Path, most: u64) {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let stamps = entries.filter_map(|entry| Stamp::of(&entry.path()).ok());
    let mut stamps = Vec::from_iter(stamps.filter(|stamp| stamp.size > 0));
    stamps.sort_by_key(|stamp| std::cmp::Reverse(stamp.modified));
    let mut held = 0;
    for stamp in stamps {
        if held > most {
            // Another run may have removed it.
            let _ = fs::remove_file(&stamp.path);
        }
        held += stamp.size;
    }
}

/// Tells one build of a program or a library from another, without reading it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub path: PathBuf,
    size: u64,
    modified: SystemTime,
}

impl Stamp {
    pub fn of(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        Ok(Self {
            path: path.to_owned(),
            size: metadata.len(),
            modified: metadata.modified()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trimming_keeps_the_newest_files_and_the_locks() {
        let folder = tempfile::tempdir().unwrap();
        let sizes = [0, 10, 10, 10];
        let path = |age: usize| folder.path().join(age.to_string());
        for (age, size) in sizes.into_iter().enumerate() {
            let file = fs::File::create(path(age)).unwrap();
            file.set_len(size).unwrap();
            let time = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(age as u64);
            file.set_modified(time).unwrap();
        }
        trim(folder.path(), 15);
        assert_eq!(
            [0, 1, 2, 3].map(|age| path(age).exists()),
            [true, false, true, true]
        );
    }
}
