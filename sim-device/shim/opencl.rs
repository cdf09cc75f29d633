//! Tells eusim the names of OpenCL kernels, which never reach the hardware.

use std::ffi::c_void;

use crate::channel::ask;
use crate::protocol::NAME_KERNEL;

const FUNCTION_NAME: u32 = 0x1190;
const BINARY_GPU_ADDRESS_INTEL: u32 = 0x10010;

/// Every object starts with a pointer to its driver's functions.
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
    let (mut address, mut name, mut length) = (0u64, [0u8; 1024], 0);
    unsafe {
        if (driver.kernel_info)(
            kernel,
            BINARY_GPU_ADDRESS_INTEL,
            8,
            (&raw mut address).cast(),
            &mut length,
        ) == 0
            && (driver.kernel_info)(
                kernel,
                FUNCTION_NAME,
                name.len(),
                name.as_mut_ptr().cast(),
                &mut length,
            ) == 0
        {
            let argument = [
                address,
                name.as_ptr().expose_provenance() as u64,
                length.saturating_sub(1) as u64,
            ];
            ask([
                NAME_KERNEL.into(),
                argument.as_ptr().expose_provenance() as u64,
                0,
                0,
            ]);
        }
        (driver.enqueue)(
            queue, kernel, dimensions, offset, global, local, waits, events, event,
        )
    }
}
