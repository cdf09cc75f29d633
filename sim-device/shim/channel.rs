//! Carries an ioctl to eusim's virtual render node, and the reply back.

use std::ffi::{CStr, c_int, c_void};
use std::io::{self, ErrorKind, IoSliceMut, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::ptr;

use crate::protocol::{NAME_KERNEL, NOTE, Reply, Request, SOCKET, about};

/// `struct msghdr`.
#[repr(C)]
struct Message<'a> {
    name: *mut c_void,
    name_length: u32,
    data: *mut IoSliceMut<'a>,
    data_count: usize,
    control: *mut Rights,
    control_length: usize,
    flags: c_int,
}

/// `struct cmsghdr`, and one file descriptor.
#[derive(Default)]
#[repr(C)]
struct Rights {
    length: usize,
    level: c_int,
    kind: c_int,
    fd: c_int,
}

unsafe extern "C" {
    fn recvmsg(socket: c_int, message: *mut Message, flags: c_int) -> isize;
    safe fn raise(signal: c_int) -> c_int;
}

fn receive(node: &UnixStream) -> io::Result<c_int> {
    const MSG_CMSG_CLOEXEC: c_int = 0x4000_0000;
    const EMFILE: c_int = 24;
    let (mut words, mut rights) = ([[0; 8]; 2], Rights::default());
    let mut data = IoSliceMut::new(words.as_flattened_mut());
    let mut message = Message {
        name: ptr::null_mut(),
        name_length: 0,
        data: &mut data,
        data_count: 1,
        control: &mut rights,
        control_length: size_of::<Rights>(),
        flags: 0,
    };
    match unsafe { recvmsg(node.as_raw_fd(), &mut message, MSG_CMSG_CLOEXEC) } {
        -1 => return Err(io::Error::last_os_error()),
        length if length as usize != size_of::<Reply>() => {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        _ => {}
    }
    let [errno, address]: Reply = words.map(u64::from_ne_bytes);
    if address != 0 {
        if rights.length == 0 {
            return Ok(EMFILE);
        }
        let field = ptr::with_exposed_provenance_mut::<c_int>(address as usize);
        unsafe { field.write_unaligned(rights.fd) };
    }
    Ok(errno as c_int)
}

fn uninterrupted<T>(call: impl Fn() -> io::Result<T>) -> io::Result<T> {
    loop {
        match call() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

/// Tells the node the name of the `size` bytes of code at a GPU address.
pub fn name_kernel(address: u64, size: usize, name: &CStr) {
    let [size, text, length] = [size, name.as_ptr().expose_provenance(), name.count_bytes()];
    let argument = [address, size as u64, text as u64, length as u64];
    let argument = argument.as_ptr().expose_provenance() as u64;
    ask([NAME_KERNEL.into(), argument, 0, 0]);
}

/// What a note is about.
pub enum Subject<'a> {
    /// Any kernel with this machine code, but for its relocations.
    Bytes(&'a [u8]),
    /// The kernel of `size` bytes at a GPU address.
    Kernel { address: u64, size: usize },
    /// The next dispatch of the kernel of `size` bytes at a GPU address.
    Dispatch { address: u64, size: usize },
    /// The kernel of `size` bytes at an address of this process, in a buffer that it has mapped.
    Upload { address: usize, size: usize },
}

/// Sends the node a note of a [`kind`](crate::protocol::kind). Returns whether the node took it.
pub fn note(subject: Subject, kind: u64, content: &[u8]) -> bool {
    let address_of = |bytes: &[u8]| bytes.as_ptr().expose_provenance() as u64;
    let (about, code, size) = match subject {
        Subject::Bytes(code) => (about::BYTES, address_of(code), code.len()),
        Subject::Kernel { address, size } => (about::KERNEL, address, size),
        Subject::Dispatch { address, size } => (about::DISPATCH, address, size),
        Subject::Upload { address, size } => (about::UPLOAD, address as u64, size),
    };
    let [size, length] = [size, content.len()].map(|size| size as u64);
    let argument = [kind, about, code, size, address_of(content), length];
    let argument = argument.as_ptr().expose_provenance() as u64;
    ask([NOTE.into(), argument, 0, 0]) == 0
}

/// Sends a request to the node, and returns its `errno`. Kills the program if the node cannot be
/// reached, since a driver would otherwise wait for ever.
pub fn ask(request: Request) -> c_int {
    const SIGKILL: c_int = 9;
    let node = uninterrupted(|| UnixStream::connect(crate::root() + SOCKET));
    let answered = node.and_then(|mut node| {
        node.write_all(request.map(u64::to_ne_bytes).as_flattened())?;
        uninterrupted(|| receive(&node))
    });
    answered.unwrap_or_else(|error| {
        let _ = writeln!(
            io::stderr(),
            "eusim: the simulated GPU cannot be reached: {error}"
        );
        raise(SIGKILL)
    })
}
