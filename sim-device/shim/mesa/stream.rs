//! The stream that Mesa has for `stderr`. It keeps the dumps that eusim asked for, and passes all
//! else on.
//!
//! The stream has no buffer, so each write arrives on the thread that made it. iris compiles on
//! several threads at once, and each has its own reader.

use std::cell::RefCell;
use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::AtomicPtr;

use super::dump::{Code, Reader};
use super::{SHOWN, code, upload};
use crate::channel::{Subject, note};
use crate::protocol::{WANTS_NIR, kind};

/// The address of a variable of type `FILE *`.
pub type Variable = *mut *mut c_void;

/// `cookie_io_functions_t`.
#[repr(C)]
struct Functions {
    read: usize,
    write: unsafe extern "C" fn(*mut c_void, *const u8, usize) -> isize,
    seek: usize,
    close: usize,
}

unsafe extern "C" {
    static mut stderr: *mut c_void;
    fn fopencookie(cookie: *mut c_void, mode: *const c_char, functions: Functions) -> *mut c_void;
    fn setvbuf(stream: *mut c_void, buffer: *mut c_char, mode: c_int, size: usize) -> c_int;
    fn fwrite(bytes: *const u8, size: usize, count: usize, stream: *mut c_void) -> usize;
}

/// What one thread has written.
#[derive(Default)]
struct Written {
    /// The start of a line that has not ended yet.
    line: Vec<u8>,
    reader: Reader,
}

thread_local! {
    static WRITTEN: RefCell<Written> = RefCell::default();
}

/// A variable that holds the stream, or `None` if it cannot be opened.
pub fn variable() -> Option<Variable> {
    const UNBUFFERED: c_int = 2;
    static STREAM: OnceLock<Option<AtomicPtr<c_void>>> = OnceLock::new();
    let functions = Functions {
        read: 0,
        write,
        seek: 0,
        close: 0,
    };
    let open = || unsafe {
        let stream = fopencookie(null_mut(), c"w".as_ptr(), functions);
        let is_open = !stream.is_null() && setvbuf(stream, null_mut(), UNBUFFERED, 0) == 0;
        is_open.then(|| AtomicPtr::new(stream))
    };
    STREAM.get_or_init(open).as_ref().map(AtomicPtr::as_ptr)
}

/// Whether this thread is about to list code, and the user has not asked for that.
pub fn starts_hidden_listing() -> bool {
    let starts = WRITTEN.try_with(|written| {
        (written.try_borrow()).is_ok_and(|written| written.reader.starts_hidden_listing())
    });
    starts == Ok(true)
}

fn pass_on(bytes: &[u8]) {
    unsafe { fwrite(bytes.as_ptr(), 1, bytes.len(), stderr) };
}

unsafe extern "C" fn write(_: *mut c_void, bytes: *const u8, size: usize) -> isize {
    let bytes = unsafe { std::slice::from_raw_parts(bytes, size) };
    let errno = unsafe { *crate::__errno_location() };
    // A thread that is ending has no reader any more.
    let taken = WRITTEN.try_with(|own| own.try_borrow_mut().map(|mut own| own.take(bytes)));
    if !matches!(taken, Ok(Ok(()))) {
        pass_on(bytes);
    }
    unsafe { *crate::__errno_location() = errno };
    size as isize
}

impl Written {
    fn take(&mut self, bytes: &[u8]) {
        for part in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend(part);
            if part.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        let shown = SHOWN.get().copied().unwrap_or_default();
        let line = String::from_utf8_lossy(&self.line);
        let read = self.reader.read(&line, shown);
        if read.is_shown {
            pass_on(&self.line);
        }
        let code = read.code.and_then(|code| match code {
            Code::Compiled(_) => upload::listed(&line, self.reader.final_forms().next()?),
            Code::Replaced(hash) => code::replacement(&hash).inspect(|own| upload::replaced(own)),
        });
        self.line.clear();
        let wants_nir = |_: &_| std::env::var_os(&*WANTS_NIR.to_string_lossy()).is_some();
        if let Some(code) = code.filter(wants_nir) {
            for nir in self.reader.final_forms() {
                let text = [nir, self.reader.table()].concat();
                note(Subject::Bytes(&code), kind::NIR, text.as_bytes());
            }
        }
    }
}

impl Drop for Written {
    fn drop(&mut self) {
        pass_on(&self.line);
    }
}
