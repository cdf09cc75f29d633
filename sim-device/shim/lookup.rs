//! Hands out the shim's functions to code that finds an API with `dlsym`, which a preloaded library
//! does not otherwise reach: programs that open a loader themselves, and loaders that open a driver.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::{level_zero, opencl, opengl, vulkan};

const RTLD_DEFAULT: isize = 0;
pub const RTLD_NEXT: isize = -1;

type Lookup = unsafe extern "C" fn(isize, *const c_char) -> *mut c_void;

/// `Dl_info`.
#[repr(C)]
struct Whereabouts {
    file: *const c_char,
    rest: [usize; 3],
}

unsafe extern "C" {
    fn dlvsym(library: isize, name: *const c_char, version: *const c_char) -> *mut c_void;
    fn dladdr(address: *const c_void, into: *mut Whereabouts) -> c_int;
}

/// The C library's `dlsym`.
pub fn real_dlsym() -> Lookup {
    static FOUND: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    for version in [c"GLIBC_2.34", c"GLIBC_2.2.5", c"GLIBC_2.17"] {
        if FOUND.load(Relaxed).is_null() {
            let found = unsafe { dlvsym(RTLD_NEXT, c"dlsym".as_ptr(), version.as_ptr()) };
            FOUND.store(found, Relaxed);
        }
    }
    unsafe { std::mem::transmute::<*mut c_void, Lookup>(FOUND.load(Relaxed)) }
}

/// What `RTLD_NEXT` and `RTLD_DEFAULT` find depends on the caller, which the C library knows by the
/// return address. So this jumps to the function that [`choose`] gives, and leaves no frame.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn dlsym(_library: isize, _name: *const c_char) -> *mut c_void {
    #[cfg(target_arch = "x86_64")]
    std::arch::naked_asm!(
        "push rdi", "push rsi", "push rax", "call {}", "pop rsi", "pop rsi", "pop rdi", "jmp rax",
        sym choose,
    );
    #[cfg(target_arch = "aarch64")]
    std::arch::naked_asm!(
        "stp x0, x1, [sp, -32]!", "str x30, [sp, 16]", "bl {}", "mov x16, x0",
        "ldr x30, [sp, 16]", "ldp x0, x1, [sp], 32", "br x16",
        sym choose,
    );
}

extern "C" fn choose(library: isize) -> Lookup {
    match library {
        RTLD_DEFAULT | RTLD_NEXT => real_dlsym(),
        _ => in_opened_library,
    }
}

unsafe extern "C" fn in_opened_library(library: isize, name: *const c_char) -> *mut c_void {
    let real = unsafe { real_dlsym()(library, name) };
    if real.is_null() {
        return real;
    }
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    let is_in = |start| is_in_library(real, start);
    let ours = match name {
        [b'c', b'l', ..] if is_in("libOpenCL") => opencl::substitute(name),
        [b'z', b'e', ..] if is_in("libze_loader") => level_zero::substitute(name, real),
        b"vk_icdGetInstanceProcAddr" if is_in("libvulkan_intel.") => Some(vulkan::wrap(real)),
        b"__egl_Main" if is_in("libEGL_mesa") => Some(opengl::wrap(real)),
        _ => None,
    };
    ours.unwrap_or(real)
}

/// Whether `function` is in a library whose file name starts with `start`.
fn is_in_library(function: *const c_void, start: &str) -> bool {
    let mut found: Whereabouts = unsafe { std::mem::zeroed() };
    if unsafe { dladdr(function, &mut found) } == 0 || found.file.is_null() {
        return false;
    }
    let path = unsafe { CStr::from_ptr(found.file) }.to_bytes();
    let mut parts = path.rsplit(|&byte| byte == b'/');
    (parts.next()).is_some_and(|file| file.starts_with(start.as_bytes()))
}

/// Defines functions that stand in for a driver's, and a function `$choose(name, real)` that gives
/// the one for a name and remembers the driver's. A body can call that as `$real`.
macro_rules! wrappers {
    ($choose:ident; $(
        $($name:literal)|+ => fn($($argument:ident: $type:ty),*) $(-> $result:ty)?, $real:ident => $body:expr;
    )*) => {
        pub fn $choose(name: &[u8], real: *mut std::ffi::c_void) -> Option<*mut std::ffi::c_void> {
            use std::ffi::c_void;
            use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
            match name {
                _ if real.is_null() => None,
                $($($name)|+ => {
                    type Function = unsafe extern "C" fn($($type),*) $(-> $result)?;
                    static REAL: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
                    unsafe extern "C" fn wrapper($($argument: $type),*) $(-> $result)? {
                        unsafe {
                            let $real = std::mem::transmute::<*mut c_void, Function>(REAL.load(Relaxed));
                            $body
                        }
                    }
                    let ours = wrapper as Function as *mut c_void;
                    if real != ours {
                        REAL.store(real, Relaxed);
                    }
                    Some(ours)
                })*
                _ => None,
            }
        }
    };
}
pub(crate) use wrappers;

/// The one of some functions that is called `$name`.
macro_rules! by_name {
    ($name:expr, $($function:ident),*) => {
        [$((stringify!($function), $function as *mut std::ffi::c_void)),*]
            .into_iter()
            .find_map(|(own, function)| (own.as_bytes() == $name).then_some(function))
    };
}
pub(crate) use by_name;
