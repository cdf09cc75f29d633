//! Tells eusim the names of OpenCL kernels, which never reach the hardware.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use crate::channel::name_kernel;

const FUNCTION_NAME: u32 = 0x1190;
const BINARY_PROGRAM_INTEL: u32 = 0x407d;
const BINARY_GPU_ADDRESS_INTEL: u32 = 0x10010;

/// An OpenCL object. Each starts with a pointer to its driver's dispatch table.
type Object = *const *const Dispatch;
type Pointer = *const c_void;

#[repr(C)]
struct Dispatch {
    first: [Pointer; 39],
    kernel_info: unsafe extern "C" fn(Object, u32, usize, *mut c_void, *mut usize) -> i32,
    second: [Pointer; 19],
    enqueue: unsafe extern "C" fn(
        Object,
        Object,
        u32,
        Pointer,
        Pointer,
        Pointer,
        u32,
        Pointer,
        Pointer,
    ) -> i32,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clEnqueueNDRangeKernel(
    queue: Object,
    kernel: Object,
    dimensions: u32,
    offset: Pointer,
    global: Pointer,
    local: Pointer,
    waits: u32,
    events: Pointer,
    event: Pointer,
) -> i32 {
    const INVALID_COMMAND_QUEUE: i32 = -36;
    let Some(driver) = (unsafe { queue.as_ref().map(|&driver| &*driver) }) else {
        return INVALID_COMMAND_QUEUE;
    };
    let (mut address, mut size, mut name) = (0u64, 0, [0u8; 1024]);
    unsafe {
        let has =
            |key, room, value, size| (driver.kernel_info)(kernel, key, room, value, size) == 0;
        if has(
            BINARY_GPU_ADDRESS_INTEL,
            8,
            (&raw mut address).cast(),
            null_mut(),
        ) && has(BINARY_PROGRAM_INTEL, 0, null_mut(), &mut size)
            && has(
                FUNCTION_NAME,
                name.len(),
                name.as_mut_ptr().cast(),
                null_mut(),
            )
            && let Ok(name) = CStr::from_bytes_until_nul(&name)
        {
            name_kernel(address, size, name);
        }
        (driver.enqueue)(
            queue, kernel, dimensions, offset, global, local, waits, events, event,
        )
    }
}
