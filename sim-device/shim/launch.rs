//! Tells eusim what OpenCL and Level Zero know of a kernel and of each of its launches: the
//! compiler's metadata, the shape of the work, and the memory behind each argument.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_void};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::channel::{Subject, name_kernel, note};
use crate::protocol::{argument, kind};

#[derive(Clone)]
pub enum Argument {
    Buffer { size: u64 },
    Pointer { address: u64, base: u64, size: u64 },
    Local { size: u64 },
    Value(Vec<u8>),
}

/// Where a kernel's machine code is on the GPU.
#[derive(Clone, Copy)]
pub struct Code {
    pub address: u64,
    pub size: usize,
}

/// What is known of one of the program's kernel objects.
#[derive(Clone, Default)]
pub struct Kernel {
    /// `None` until the node has been told of the code.
    pub code: Option<Code>,
    pub arguments: BTreeMap<u32, Argument>,
    /// Level Zero keeps the size of a group in the kernel.
    pub local_size: Option<[u64; 3]>,
}

pub struct Work {
    pub dimensions: Option<u32>,
    pub global_size: [u64; 3],
    pub local_size: Option<[u64; 3]>,
    pub global_offset: Option<[u64; 3]>,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The kernel objects, by their handles.
pub fn kernels() -> MutexGuard<'static, BTreeMap<usize, Kernel>> {
    static KERNELS: Mutex<BTreeMap<usize, Kernel>> = Mutex::new(BTreeMap::new());
    lock(&KERNELS)
}

/// Records an argument that the driver has accepted, or that its value is unknown.
pub fn set_argument(kernel: usize, index: u32, argument: Option<Argument>) {
    let mut kernels = kernels();
    let arguments = &mut kernels.entry(kernel).or_default().arguments;
    match argument {
        Some(argument) => arguments.insert(index, argument),
        None => arguments.remove(&index),
    };
}

impl Argument {
    /// `value` must point to `size` bytes.
    pub unsafe fn value(value: *const c_void, size: usize) -> Self {
        Self::Value(unsafe { std::slice::from_raw_parts(value.cast(), size) }.to_vec())
    }
}

impl Code {
    /// Tells the node the kernel's name, and the native binary of the program that it is from. The
    /// program's `source` is asked for only if the binary has a line table.
    pub fn describe(
        self,
        name: &CStr,
        binary: Option<Vec<u8>>,
        source: impl FnOnce() -> Option<CString>,
    ) {
        const LINE_SECTION: &[u8] = b".debug_line\0";
        let Self { address, size } = self;
        name_kernel(address, size, name);
        let kernel = || Subject::Kernel { address, size };
        note(kernel(), kind::KERNEL, name.to_bytes());
        let binary = binary.unwrap_or_default();
        note(kernel(), kind::BINARY, &binary);
        if (binary.windows(LINE_SECTION.len())).any(|bytes| bytes == LINE_SECTION) {
            let source = source().unwrap_or_default();
            let parts = [
                name.to_bytes_with_nul(),
                source.to_bytes_with_nul(),
                &binary,
            ];
            note(kernel(), kind::LINES, &parts.concat());
        }
    }

    /// Tells the node of a launch, as a note of [`kind::ENQUEUE`] or [`kind::UNORDERED_ENQUEUE`].
    pub fn announce(self, kind: u64, work: &Work, arguments: &BTreeMap<u32, Argument>) {
        let mut words = vec![work.dimensions.unwrap_or(0).into()];
        words.extend(work.global_size);
        for sizes in [work.local_size, work.global_offset] {
            words.push(sizes.is_some().into());
            words.extend(sizes.unwrap_or_default());
        }
        for (&index, own) in arguments {
            words.push(index.into());
            match *own {
                Argument::Buffer { size } => words.extend([argument::BUFFER, size]),
                Argument::Pointer {
                    address,
                    base,
                    size,
                } => words.extend([argument::POINTER, size, address, base]),
                Argument::Local { size } => words.extend([argument::LOCAL, size]),
                Argument::Value(ref bytes) => {
                    words.extend([argument::VALUE, bytes.len() as u64]);
                    let word = |bytes: &[u8]| {
                        (bytes.iter()).rfold(0, |word, &byte| word << 8 | u64::from(byte))
                    };
                    words.extend(bytes.chunks(8).map(word));
                }
            }
        }
        let content = Vec::from_iter(words.into_iter().flat_map(u64::to_le_bytes));
        let Self { address, size } = self;
        note(Subject::Dispatch { address, size }, kind, &content);
    }
}
