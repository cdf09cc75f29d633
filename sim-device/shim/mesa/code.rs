//! Gets the machine code that Mesa writes to a file, or reads from one.

use std::ffi::{CStr, OsStr, c_char, c_int, c_uint};
use std::fs::{self, File};
use std::os::fd::{FromRawFd, IntoRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::{SHOWN, upload};

/// The folder that Mesa is given for its code, unless the user names one. It is on no disk.
pub const FOLDER: &CStr = c"/dev/dri/eusim-code";

/// A file to which Mesa writes code.
pub struct Dump {
    /// The hash of the code, which names the file.
    pub hash: String,
    file: DumpFile,
}

enum DumpFile {
    InMemory(File),
    Users(PathBuf),
}

unsafe extern "C" {
    fn memfd_create(name: *const c_char, flags: c_uint) -> c_int;
}

/// Notes that Mesa is about to write code, if `path` is in the folder for that. For [`FOLDER`], it
/// opens a new file in memory.
pub unsafe fn open_dump(path: *const c_char, flags: c_int) -> Option<c_int> {
    const MFD_CLOEXEC: c_uint = 1;
    const O_CREAT: c_int = 0o100;
    SHOWN
        .get()
        .filter(|_| flags & O_CREAT != 0 && !path.is_null())?;
    let bytes = unsafe { CStr::from_ptr(path) }.to_bytes();
    let stem = Path::new(OsStr::from_bytes(bytes.strip_suffix(b".bin")?));
    let hash = stem.file_name()?.to_string_lossy().into();
    if !bytes.starts_with(FOLDER.to_bytes()) {
        let folder = std::env::var_os("INTEL_SHADER_BIN_DUMP_PATH")?;
        if stem.parent() == Some(folder.as_ref()) {
            let file = DumpFile::Users(OsStr::from_bytes(bytes).into());
            upload::expect(Dump { hash, file });
        }
        return None;
    }
    let fd = unsafe { memfd_create(c"eusim-code".as_ptr(), MFD_CLOEXEC) };
    let opened = (fd >= 0).then(|| unsafe { File::from_raw_fd(fd) })?;
    let file = DumpFile::InMemory(opened.try_clone().ok()?);
    upload::expect(Dump { hash, file });
    Some(opened.into_raw_fd())
}

impl Dump {
    /// The code, once Mesa has written it.
    pub fn read(&mut self) -> Option<Vec<u8>> {
        let code = match &self.file {
            DumpFile::Users(path) => fs::read(path).ok()?,
            DumpFile::InMemory(file) => {
                let mut code = vec![0; file.metadata().ok()?.len() as usize];
                file.read_exact_at(&mut code, 0).ok()?;
                code
            }
        };
        (!code.is_empty()).then_some(code)
    }
}

/// The user's replacement for the code that has `hash`.
pub fn replacement(hash: &str) -> Option<Vec<u8>> {
    let folder = PathBuf::from(std::env::var_os("INTEL_SHADER_ASM_READ_PATH")?);
    fs::read(folder.join(format!("{hash}.bin"))).ok()
}
