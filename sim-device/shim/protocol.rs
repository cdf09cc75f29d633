//! What the shim and the node agree on.
//!
//! Each ioctl is one connection, on which the shim sends a request and the node a reply. The node
//! reaches the program's memory itself.

/// The ioctl's request, its argument, its file descriptor, and a number for the open file.
pub type Request = [u64; 4];
/// The `errno`, and the address at which to store the number of a file descriptor that comes with
/// the reply, or zero if none does.
pub type Reply = [u64; 2];

/// The variable that names the folder which stands in for `/` in the paths of GPU files.
pub const ROOT: &str = "EUSIM_ROOT";
/// The variable that holds the PCI device ID, in decimal.
pub const PCI_ID: &str = "EUSIM_PCI_ID";
/// The variable that holds the PCI revision, in decimal.
pub const PCI_REVISION: &str = "EUSIM_PCI_REVISION";
/// The variable that is set if eusim wants Mesa's NIR.
pub const WANTS_NIR: &std::ffi::CStr = c"EUSIM_WANTS_NIR";
/// The variable that is set if eusim wants to know whose each of Mesa's kernels is.
pub const WANTS_NAMES: &std::ffi::CStr = c"EUSIM_WANTS_NAMES";
/// What Mesa's compiler leaves in an immediate that the driver fills in as it uploads the code.
pub const PLACEHOLDER: [u8; 4] = 0x4a7c_c037_u32.to_le_bytes();
pub const SOCKET: &str = "/socket";
pub const NODE: &std::ffi::CStr = c"/dev/dri/renderD128";
pub const SYSFS: &str = "/sys/bus/pci/devices/0000:00:02.0";
/// The size of the node's file, by which the shim recognises it. The file is sparse and holds every
/// buffer, so `mmap` needs no hook.
pub const NODE_SIZE: u64 = 0x000e_0051_0915_0000;
/// eusim's own ioctl that names a kernel. The argument is the kernel's address and size, and then
/// the name's address and length.
pub const NAME_KERNEL: u32 = 0x4020_64ff;
/// eusim's own ioctl that sends a note: what a compiler or an API knows of a kernel. The argument is
/// the note's [`kind`], what it is [`about`], the code's address and size, and then the address and
/// size of the note's content.
pub const NOTE: u32 = 0x4030_64fd;

/// The kinds of note.
pub mod kind {
    /// Mesa's final NIR, as text.
    pub const NIR: u64 = 0;
    /// The native binary of the OpenCL program or Level Zero module that a kernel is from.
    pub const BINARY: u64 = 1;
    /// For a binary with debug information: a kernel's name, the program's source or nothing, and the
    /// binary, with a zero between each two.
    pub const LINES: u64 = 6;
    /// A kernel's name in that binary.
    pub const KERNEL: u64 = 2;
    /// A launch, in little-endian words: the number of dimensions or zero; the global size; the
    /// local size and the global offset, each after a word that says whether it is known; and then
    /// each argument's index, its kind of [`argument`](super::argument) and its size.
    pub const ENQUEUE: u64 = 3;
    /// The same, for a kernel whose launches need not run once each and in the order of their notes.
    pub const UNORDERED_ENQUEUE: u64 = 4;
    /// Whose one of Mesa's kernels is: a byte of [`origin`](super::origin), and then texts with zeros
    /// between them. They are its label, its module's, its entry point, and the hashes of its source
    /// and of its assembly. An unknown one is empty.
    pub const IDENTITY: u64 = 5;
}

/// Who has written a kernel.
pub mod origin {
    pub const PROGRAM: u8 = 0;
    /// Mesa, for work that may be the program's or its own.
    pub const GENERATED: u8 = 1;
    /// Mesa, for work of its own.
    pub const DRIVER: u8 = 2;
}

/// The kinds of argument in a note about a launch.
pub mod argument {
    pub const BUFFER: u64 = 0;
    /// The size is the allocation's. The pointer and the allocation's base follow.
    pub const POINTER: u64 = 1;
    pub const LOCAL: u64 = 2;
    /// The bytes follow, padded to whole words.
    pub const VALUE: u64 = 3;
}

/// What a note is about.
pub mod about {
    /// Any kernel with the machine code that lies at an address of the program's.
    pub const BYTES: u64 = 0;
    /// The kernel at a GPU address.
    pub const KERNEL: u64 = 1;
    /// The first dispatch of the kernel at a GPU address that has no such note yet.
    pub const DISPATCH: u64 = 2;
    /// The kernel at an address of the program's, where it has mapped a buffer.
    pub const UPLOAD: u64 = 3;
}

/// eusim's own ioctl, with no argument, that reports a connection to an X server.
pub const X11_CLIENT: u32 = 0x64fe;
/// The variable that lists, as words `NAME=VALUE`, what a process sets when it connects to X.
pub const ON_X11: &str = "EUSIM_ON_X11";
