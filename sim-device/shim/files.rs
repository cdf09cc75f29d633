//! Redirects the paths of GPU files to eusim's own folder, and makes the virtual render node look
//! like a character device.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::atomic::{AtomicI64, Ordering};

use crate::mesa::open_dump;
use crate::protocol::{NODE_SIZE, SYSFS};
use crate::{hook, root};

const REDIRECTED: [&str; 3] = ["/dev/dri", "/sys/dev/char/226:", SYSFS];

/// `struct stat`, as 32-bit words.
type Stat = [u32; 36];
const SIZE: usize = 12;
const MODE: usize = if cfg!(target_arch = "x86_64") { 6 } else { 4 };
const DEVICE: usize = if cfg!(target_arch = "x86_64") { 10 } else { 8 };
const CHARACTER_DEVICE: u32 = 0o020_666;
const RENDER_NODE: u32 = 226 << 8 | 128;

unsafe fn redirected<T>(path: *const c_char, call: impl FnOnce(*const c_char) -> T) -> T {
    let given = if path.is_null() {
        &[]
    } else {
        unsafe { CStr::from_ptr(path) }.to_bytes()
    };
    if !REDIRECTED
        .iter()
        .any(|prefix| given.starts_with(prefix.as_bytes()))
    {
        return call(path);
    }
    let ours = CString::new([root().as_bytes(), given].concat()).unwrap_or_default();
    call(ours.as_ptr())
}

unsafe fn disguise(result: c_int, stat: *mut u32) -> c_int {
    unsafe {
        if result == 0 && stat.add(SIZE).cast::<u64>().read_unaligned() == NODE_SIZE {
            (*stat.add(MODE), *stat.add(DEVICE)) = (CHARACTER_DEVICE, RENDER_NODE);
        }
    }
    result
}

pub fn is_node(fd: c_int) -> bool {
    let mut stat: Stat = [0; _];
    unsafe {
        fstat64(fd, stat.as_mut_ptr()) == 0
            && stat[DEVICE] == RENDER_NODE
            && stat[SIZE] == NODE_SIZE as u32
    }
}

/// A number that identifies one `open` of the node. The number is kept as the file position, which
/// nothing else uses and all duplicates of a descriptor share.
pub fn open_file(fd: c_int) -> u64 {
    unsafe extern "C" {
        safe fn lseek(fd: c_int, offset: i64, whence: c_int) -> i64;
    }
    const SEEK_SET: c_int = 0;
    const SEEK_CUR: c_int = 1;
    static OPENED: AtomicI64 = AtomicI64::new(0);
    let fresh = || i64::from(std::process::id()) << 32 | OPENED.fetch_add(1, Ordering::Relaxed);
    match lseek(fd, 0, SEEK_CUR) {
        0 => lseek(fd, fresh(), SEEK_SET) as u64,
        known => known as u64,
    }
}

type Path = *const c_char;

hook!(open(path: Path, flags: c_int, mode: c_int) -> c_int, real => open_dump(path, flags).unwrap_or_else(|| redirected(path, |path| real(path, flags, mode))));
hook!(open64(path: Path, flags: c_int, mode: c_int) -> c_int, real => open_dump(path, flags).unwrap_or_else(|| redirected(path, |path| real(path, flags, mode))));
hook!(__open_2(path: Path, flags: c_int) -> c_int, real => redirected(path, |path| real(path, flags)));
hook!(__open64_2(path: Path, flags: c_int) -> c_int, real => redirected(path, |path| real(path, flags)));
hook!(openat(at: c_int, path: Path, flags: c_int, mode: c_int) -> c_int, real => redirected(path, |path| real(at, path, flags, mode)));
hook!(openat64(at: c_int, path: Path, flags: c_int, mode: c_int) -> c_int, real => redirected(path, |path| real(at, path, flags, mode)));
hook!(fopen(path: Path, mode: Path) -> *mut c_void, real => redirected(path, |path| real(path, mode)));
hook!(fopen64(path: Path, mode: Path) -> *mut c_void, real => redirected(path, |path| real(path, mode)));
hook!(opendir(path: Path) -> *mut c_void, real => redirected(path, |path| real(path)));
hook!(access(path: Path, mode: c_int) -> c_int, real => redirected(path, |path| real(path, mode)));
hook!(stat(path: Path, into: *mut u32) -> c_int, real => disguise(redirected(path, |path| real(path, into)), into));
hook!(stat64(path: Path, into: *mut u32) -> c_int, real => disguise(redirected(path, |path| real(path, into)), into));
hook!(fstat(fd: c_int, into: *mut u32) -> c_int, real => disguise(real(fd, into), into));
hook!(fstat64(fd: c_int, into: *mut u32) -> c_int, real => disguise(real(fd, into), into));
