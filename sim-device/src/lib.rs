//! Real drivers' work: the command streamer, a virtual i915 render node, captures and AUB files.

mod aub;
mod capture;
mod device;
mod error;
mod kernels;
#[cfg(target_os = "linux")]
pub mod node;
mod recorded;
mod streamer;

use std::fs::File;
use std::io;
use std::path::Path;

pub use device::{Engine, KernelFinder};
pub use error::{CommandError, DeviceError, EngineError, Enough};
pub use kernels::LoadedKernel;
pub use recorded::{Recorded, Replayed};
pub use streamer::logged_draws;

/// Makes a file, and the folders that lead to it. The file appears whole or not at all.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    write(file.as_file_mut())?;
    Ok(file.persist(&path).map(drop)?)
}
