//! Reads the files that a scenario names, within a limit on their size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::{Cause, Result};

/// The largest scenario, machine or shader file.
pub(super) const MAX_FILE: u64 = 256 << 20;

pub fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = File::open(path)?;
    let length = file.metadata().map_or(0, |metadata| metadata.len());
    let mut bytes = Vec::new();
    if length <= limit {
        bytes.reserve_exact(length as usize);
        // A pipe or a device states no length.
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    match length.max(bytes.len() as u64) > limit {
        true => Err(Cause::FileTooLarge(limit).into()),
        false => Ok(bytes),
    }
}
