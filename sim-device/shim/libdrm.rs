//! The calls with which Mesa finds GPUs. libdrm would answer them from sysfs.

use std::ffi::{c_char, c_int};
use std::ptr::null;

use crate::files::is_node;
use crate::protocol::{NODE, PCI_ID, PCI_REVISION};

const RENDER: c_int = 2;
const PCI: c_int = 0;
const ENODEV: c_int = 19;

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut Device;
    fn strdup(text: *const c_char) -> *mut c_char;
}

/// `drmDevice`, followed by what it points to, since libdrm frees it in one piece.
#[repr(C)]
struct Device {
    nodes: *const [*const c_char; 3],
    available_nodes: c_int,
    bus_type: c_int,
    bus: *const [u8; 6],
    ids: *const [u16; 5],
    own_nodes: [*const c_char; 3],
    own_bus: [u8; 6],
    /// Vendor, device, their two subsystem IDs, and the revision.
    own_ids: [u16; 5],
}

fn device() -> *mut Device {
    let number = |name| std::env::var(name).ok()?.parse().ok();
    let [id, revision] = [PCI_ID, PCI_REVISION].map(|name| number(name).unwrap_or(0));
    let device = malloc(size_of::<Device>());
    assert!(!device.is_null());
    unsafe {
        device.write(Device {
            nodes: &raw const (*device).own_nodes,
            available_nodes: 1 << RENDER,
            bus_type: PCI,
            bus: &raw const (*device).own_bus,
            ids: &raw const (*device).own_ids,
            own_nodes: [null(), null(), NODE.as_ptr()],
            own_bus: [0, 0, 0, 2, 0, 0],
            own_ids: [0x8086, id, 0, 0, revision],
        });
    }
    device
}

#[unsafe(no_mangle)]
unsafe extern "C" fn drmGetDevices2(_flags: u32, devices: *mut *mut Device, room: c_int) -> c_int {
    if !devices.is_null() && room > 0 {
        unsafe { *devices = device() };
    }
    1
}

#[unsafe(no_mangle)]
unsafe extern "C" fn drmGetDevice2(fd: c_int, flags: u32, device: *mut *mut Device) -> c_int {
    if is_node(fd) {
        unsafe { drmGetDevices2(flags, device, 1) - 1 }
    } else {
        -ENODEV
    }
}

#[unsafe(no_mangle)]
extern "C" fn drmGetNodeTypeFromFd(fd: c_int) -> c_int {
    if is_node(fd) { RENDER } else { -1 }
}

#[unsafe(no_mangle)]
extern "C" fn drmGetRenderDeviceNameFromFd(_fd: c_int) -> *mut c_char {
    unsafe { strdup(NODE.as_ptr()) }
}
