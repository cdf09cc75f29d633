//! Asks Mesa for each shader's dump, which says whose the code is and has its final NIR, and tells the
//! node.
//!
//! Mesa prints NIR to `stderr` for the stages that `INTEL_DEBUG` names, and writes code to files in
//! `INTEL_SHADER_BIN_DUMP_PATH`. The shim answers Mesa's `getenv` with other values than the
//! environment's, so this holds whatever a script sets, and the program's children inherit nothing.
//!
//! `bt` is added to `INTEL_DEBUG` too: iris drops unused surfaces from its binding table, so only
//! the printed table tells which surface has which name.
//!
//! Over 22 piglit tests, collecting NIR costs 5 ms in the median, and 2.6 s where iris emulates
//! doubles. rusticl starts 0.7 s later. Three of llama.cpp's operations on ANV 25.0 take 1.9 s,
//! against 1.7 s with a cold cache and 0.7 s with a warm one.
//!
//! These have no NIR:
//!
//! - shaders from the disk cache, which have no label either;
//! - Mesa's own shaders;
//! - those of a library not named `libgallium`, `iris_dri`, `libvulkan_intel` or
//!   `libRusticlOpenCL`.

mod code;
mod dump;
mod got;
mod heading;
mod stream;
mod upload;

use std::ffi::{CStr, CString, c_char};
use std::ptr::null;
use std::sync::OnceLock;

pub use self::code::open_dump;
use self::dump::Stages;
use crate::hook;
use crate::protocol::{WANTS_NAMES, WANTS_NIR};

const ANV: &str = "libvulkan_intel";
/// Parts of the names of the libraries that hold Intel's compiler.
const LIBRARIES: [&str; 4] = ["libgallium", "iris_dri", ANV, "libRusticlOpenCL"];

/// The stages whose dumps the user has asked for, once Mesa has been asked for all.
static SHOWN: OnceLock<Stages> = OnceLock::new();

hook!(getenv(name: *const c_char) -> *const c_char, real => {
    let value = real(name);
    let is_wanted = || [WANTS_NAMES, WANTS_NIR].iter().any(|own| !real(own.as_ptr()).is_null());
    let is_asked = SHOWN.get().is_some();
    match CStr::from_ptr(name).to_bytes() {
        b"INTEL_DEBUG" if is_wanted() && listen() => {
            with_every_stage(if value.is_null() { c"" } else { CStr::from_ptr(value) })
        }
        // A shader that comes from the cache is not compiled, and so not printed.
        b"MESA_SHADER_CACHE_DISABLE" if value.is_null() && is_wanted() => c"true".as_ptr(),
        b"VK_ENABLE_PIPELINE_CACHE" if value.is_null() && is_wanted() => c"false".as_ptr(),
        b"INTEL_SHADER_BIN_DUMP_PATH" if value.is_null() && is_asked => code::FOLDER.as_ptr(),
        // Mesa 25.0 replaces only code that it lists. A listing that the user did not ask for must
        // replace none.
        b"INTEL_SHADER_ASM_READ_PATH" if is_asked && stream::starts_hidden_listing() => null(),
        _ => value,
    }
});

/// Takes over what Mesa's libraries print and copy. Returns whether any is loaded, and all of them
/// now print to the shim.
fn listen() -> bool {
    type Copy = unsafe extern "C" fn(*mut u8, *const u8, usize) -> *mut u8;
    let copy = |libraries, copy: Copy| got::redirect(libraries, c"memcpy", &|| Some(copy as usize));
    copy(&LIBRARIES, upload::copy::<false>);
    copy(&[ANV], upload::copy::<true>);
    got::redirect(&LIBRARIES, c"stderr", &|| Some(stream::variable()?.addr()))
}

/// The user's `INTEL_DEBUG` with every stage added. It is never freed, since Mesa may keep it.
fn with_every_stage(users: &CStr) -> *const c_char {
    let users = users.to_string_lossy();
    SHOWN.get_or_init(|| Stages::named_in(&users));
    // Mesa takes `all` only as the whole value.
    let words = match &*users {
        "all" => users.into_owned(),
        _ => format!("{users},{}", dump::every_stage()),
    };
    CString::new(words).unwrap_or_default().into_raw()
}
