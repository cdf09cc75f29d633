//! Finds the functions of an API's loader.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute_copy;

use crate::lookup::real_dlsym;

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> isize;
}

/// Casts `address` to the function type `F`, unless it is null.
pub unsafe fn function<F>(address: *mut c_void) -> Option<F> {
    (!address.is_null()).then(|| unsafe { transmute_copy(&address) })
}

/// Looks a function up in a loader. A runtime such as SYCL's or Python's opens the loader privately,
/// where `RTLD_NEXT` would not find it.
pub unsafe fn in_library<F>(library: &CStr, name: &CStr) -> Option<F> {
    const RTLD_LAZY_AND_NOLOAD: c_int = 5;
    match unsafe { dlopen(library.as_ptr(), RTLD_LAZY_AND_NOLOAD) } {
        0 => None,
        loader => unsafe { function(real_dlsym()(loader, name.as_ptr())) },
    }
}
