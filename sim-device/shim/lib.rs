//! The shim: a preloaded library that shows a program one Intel GPU, and hands that GPU's ioctls to
//! eusim.
//!
//! Every hook has the contract of the C function whose name it takes. Variadic ones are defined
//! with their one optional argument, which Linux's 64-bit ABIs pass the same way.

#![cfg(target_os = "linux")]

mod channel;
mod environment;
mod files;
mod labels;
mod launch;
mod level_zero;
mod libdrm;
mod library;
mod lookup;
mod mesa;
mod opencl;
mod opengl;
mod protocol;
mod vulkan;
mod x11;

use std::ffi::{c_int, c_ulong};

unsafe extern "C" {
    safe fn __errno_location() -> *mut c_int;
}

/// Overrides a function of the C library. The body can call the original as `$real`.
macro_rules! hook {
    ($name:ident($($argument:ident: $type:ty),*) -> $result:ty, $real:ident => $body:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
            type Real = unsafe extern "C" fn($($type),*) -> $result;
            // An atomic and not a lock: `dlsym` calls the allocator, which may open files.
            static NEXT: AtomicPtr<std::ffi::c_void> = AtomicPtr::new(std::ptr::null_mut());
            unsafe {
                if NEXT.load(Relaxed).is_null() {
                    NEXT.store($crate::lookup::real_dlsym()($crate::lookup::RTLD_NEXT, concat!(stringify!($name), "\0").as_ptr().cast()), Relaxed);
                }
                let $real = std::mem::transmute::<*mut std::ffi::c_void, Real>(NEXT.load(Relaxed));
                $body
            }
        }
    };
}
use hook;

hook!(ioctl(fd: c_int, request: c_ulong, argument: usize) -> c_int, real => {
    const ENOTTY: c_int = 25;
    let open_file = match (request >> 8) as u8 {
        b'd' if files::is_node(fd) => files::open_file(fd),
        // The node's dma-bufs and sync files are plain files and pipes, which know no such ioctl.
        b'b' | b'>' => match real(fd, request, argument) {
            -1 if *__errno_location() == ENOTTY => 0,
            result => return result,
        },
        _ => return real(fd, request, argument),
    };
    match channel::ask([request, argument as u64, fd as u64, open_file]) {
        0 => 0,
        errno => {
            *__errno_location() = errno;
            -1
        }
    }
});

fn root() -> String {
    std::env::var(protocol::ROOT).unwrap_or_default()
}
