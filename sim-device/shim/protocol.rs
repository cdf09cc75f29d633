//! What the shim and the node agree on.
//!
//! Each ioctl is one connection, on which the shim sends a request and the node a reply. The node
//! reaches the program's memory itself.

/// The ioctl's request, its argument, its file descriptor, and a number for the open file.
pub type Request = [u64; 4];
/// The `errno`, and the address for the number of a file descriptor that comes with it, or zero.
pub type Reply = [u64; 2];

/// The variable that names a folder which stands for `/`, as far as the GPU's files go.
pub const ROOT: &str = "EUSIM_ROOT";
/// The variable that holds the PCI device ID, in decimal.
pub const PCI_ID: &str = "EUSIM_PCI_ID";
pub const PCI_REVISION: u8 = 8;
pub const SOCKET: &str = "/socket";
pub const NODE: &std::ffi::CStr = c"/dev/dri/renderD128";
pub const SYSFS: &str = "/sys/bus/pci/devices/0000:00:02.0";
/// The node is a sparse file that holds every buffer, so `mmap` needs no hook. Its size marks it.
pub const NODE_SIZE: u64 = 0x000e_0051_0915_0000;
/// A request of eusim's own: the address and the size of a kernel, and those of its name.
pub const NAME_KERNEL: u32 = 0x4020_64ff;
/// Another, with no argument: the process has connected to an X server.
pub const X11_CLIENT: u32 = 0x64fe;
/// The variable that holds what such a process is to set, as words `NAME=VALUE`.
pub const ON_X11: &str = "EUSIM_ON_X11";
