//! Follows an OpenCL program's kernels, their arguments and their launches, none of which reach the
//! hardware as such.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::Mutex;
use std::thread::ThreadId;

use crate::launch::{Argument, Code, Work, kernels, lock, set_argument};
use crate::library::{function, in_library};
use crate::lookup::by_name;
use crate::protocol::kind;

const INVALID_COMMAND_QUEUE: i32 = -36;
const INVALID_KERNEL: i32 = -48;

const QUEUE_PROPERTIES: u32 = 0x1093;
const OUT_OF_ORDER: u64 = 1;
const MEM_TYPE: u32 = 0x1100;
const MEM_SIZE: u32 = 0x1102;
const MEM_OBJECT_BUFFER: u32 = 0x10f0;
const PROGRAM_SOURCE: u32 = 0x1164;
const PROGRAM_BINARY_SIZES: u32 = 0x1165;
const PROGRAM_BINARIES: u32 = 0x1166;
const FUNCTION_NAME: u32 = 0x1190;
const REFERENCE_COUNT: u32 = 0x1192;
const KERNEL_CONTEXT: u32 = 0x1193;
const KERNEL_PROGRAM: u32 = 0x1194;
const ADDRESS_QUALIFIER: u32 = 0x1196;
const ADDRESS_GLOBAL: u32 = 0x119b;
const ADDRESS_LOCAL: u32 = 0x119c;
const ADDRESS_CONSTANT: u32 = 0x119d;
const BINARY_PROGRAM_INTEL: u32 = 0x407d;
const ALLOC_BASE_PTR_INTEL: u32 = 0x419b;
const ALLOC_SIZE_INTEL: u32 = 0x419c;
const BINARY_GPU_ADDRESS_INTEL: u32 = 0x10010;

const SET_USM_POINTER: &CStr = c"clSetKernelArgMemPointerINTEL";

/// An OpenCL object. Each starts with a pointer to its driver's dispatch table.
type Object = *const *const Dispatch;
type Pointer = *const c_void;
type Sizes = *const usize;
type Info = unsafe extern "C" fn(Object, u32, usize, *mut c_void, *mut usize) -> i32;
/// A query about one part of an object.
type PartInfo<Part> =
    unsafe extern "C" fn(Object, Part, u32, usize, *mut c_void, *mut usize) -> i32;
type Find = unsafe extern "C" fn(Object, *const c_char) -> Pointer;
type SetPointer = unsafe extern "C" fn(Object, u32, Pointer) -> i32;

/// `cl_icd_dispatch`. An array is named for the index of its first entry.
#[repr(C)]
struct Dispatch {
    from_0: [Pointer; 12],
    queue_info: Info,
    from_13: [Pointer; 7],
    memory_info: Info,
    from_21: [Pointer; 11],
    program_info: Info,
    from_33: [Pointer; 4],
    release_kernel: unsafe extern "C" fn(Object) -> i32,
    set_argument: unsafe extern "C" fn(Object, u32, usize, Pointer) -> i32,
    kernel_info: Info,
    from_40: [Pointer; 19],
    enqueue: unsafe extern "C" fn(
        Object,
        Object,
        u32,
        Sizes,
        Sizes,
        Sizes,
        u32,
        Pointer,
        Pointer,
    ) -> i32,
    enqueue_task: unsafe extern "C" fn(Object, Object, u32, Pointer, Pointer) -> i32,
    from_61: [Pointer; 4],
    extension: Option<unsafe extern "C" fn(*const c_char) -> *mut c_void>,
    from_66: [Pointer; 35],
    argument_info: Option<PartInfo<u32>>,
    from_102: [Pointer; 5],
    platform_extension: Option<Find>,
    from_108: [Pointer; 26],
    set_svm_pointer: SetPointer,
    from_135: [Pointer; 2],
    clone_kernel: unsafe extern "C" fn(Object, *mut i32) -> Object,
}

unsafe fn driver_of<'a>(object: Object) -> Option<&'a Dispatch> {
    unsafe { object.as_ref()?.as_ref() }
}

/// The answer to a query, which `ask` makes with the answer's size and place. Zeros must be a `T`.
unsafe fn answer<T>(ask: impl FnOnce(usize, *mut c_void) -> i32) -> Option<T> {
    let mut value: T = unsafe { std::mem::zeroed() };
    (ask(size_of::<T>(), (&raw mut value).cast()) == 0).then_some(value)
}

unsafe fn query<T>(info: Info, object: Object, key: u32) -> Option<T> {
    unsafe { answer(|size, place| info(object, key, size, place, null_mut())) }
}

impl Dispatch {
    unsafe fn extension<F>(&self, name: &CStr) -> Option<F> {
        unsafe { function(self.extension?(name.as_ptr())) }
    }

    /// Where the kernel's code is. The node is told of it the first time. `None` unless the driver
    /// is Intel's runtime.
    unsafe fn code(&self, kernel: Object) -> Option<Code> {
        if let Some(code) = kernels().get(&kernel.addr()).and_then(|known| known.code) {
            return Some(code);
        }
        unsafe {
            let (address, mut size) = (
                query(self.kernel_info, kernel, BINARY_GPU_ADDRESS_INTEL)?,
                0,
            );
            if (self.kernel_info)(kernel, BINARY_PROGRAM_INTEL, 0, null_mut(), &mut size) != 0 {
                return None;
            }
            let name: [u8; 1024] = query(self.kernel_info, kernel, FUNCTION_NAME)?;
            let code = Code { address, size };
            code.describe(
                CStr::from_bytes_until_nul(&name).ok()?,
                self.binary(kernel),
                || self.source(kernel),
            );
            kernels().entry(kernel.addr()).or_default().code = Some(code);
            Some(code)
        }
    }

    /// The binary of the kernel's program. The queries fail if the program is for several devices.
    unsafe fn binary(&self, kernel: Object) -> Option<Vec<u8>> {
        unsafe {
            let program = query(self.kernel_info, kernel, KERNEL_PROGRAM)?;
            let mut binary = vec![0u8; query(self.program_info, program, PROGRAM_BINARY_SIZES)?];
            let mut place = binary.as_mut_ptr();
            let (size, places) = (size_of_val(&place), (&raw mut place).cast());
            let result = (self.program_info)(program, PROGRAM_BINARIES, size, places, null_mut());
            (result == 0).then_some(binary)
        }
    }

    /// The text that the kernel's program was made from, which is empty if it was made from a binary.
    unsafe fn source(&self, kernel: Object) -> Option<CString> {
        unsafe {
            let (program, mut size) = (query(self.kernel_info, kernel, KERNEL_PROGRAM)?, 0);
            (self.program_info)(program, PROGRAM_SOURCE, 0, null_mut(), &mut size);
            let mut text = vec![0u8; size + 1];
            (self.program_info)(
                program,
                PROGRAM_SOURCE,
                size,
                text.as_mut_ptr().cast(),
                null_mut(),
            );
            Some(CStr::from_bytes_until_nul(&text).ok()?.to_owned())
        }
    }

    /// What an argument that the driver has accepted stands for.
    unsafe fn argument(
        &self,
        (kernel, index): (Object, u32),
        size: usize,
        value: Pointer,
    ) -> Option<Argument> {
        unsafe {
            let info = self.argument_info?;
            let qualifier: u32 = answer(|size, place| {
                info(kernel, index, ADDRESS_QUALIFIER, size, place, null_mut())
            })?;
            match qualifier {
                ADDRESS_LOCAL => Some(Argument::Local { size: size as u64 }),
                ADDRESS_GLOBAL | ADDRESS_CONSTANT => {
                    let is_handle = !value.is_null() && size == size_of::<Object>();
                    let memory = is_handle.then(|| value.cast::<Object>().read_unaligned());
                    let Some(memory) = memory.filter(|own| !own.is_null()) else {
                        return Some(Argument::Buffer { size: 0 });
                    };
                    let kind: u32 = query(self.memory_info, memory, MEM_TYPE)?;
                    let size = query(self.memory_info, memory, MEM_SIZE)?;
                    (kind == MEM_OBJECT_BUFFER).then_some(Argument::Buffer { size })
                }
                _ => (!value.is_null()).then(|| Argument::value(value, size)),
            }
        }
    }

    /// The allocation that an SVM or USM pointer points into. The runtime answers for both.
    unsafe fn allocation(&self, kernel: Object, pointer: Pointer) -> Option<Argument> {
        unsafe {
            let info: PartInfo<Pointer> = self.extension(c"clGetMemAllocInfoINTEL")?;
            let context = query(self.kernel_info, kernel, KERNEL_CONTEXT)?;
            let ask =
                |key| answer(|size, place| info(context, pointer, key, size, place, null_mut()));
            let (base, size) = (ask(ALLOC_BASE_PTR_INTEL)?, ask(ALLOC_SIZE_INTEL)?);
            (size > 0).then_some(Argument::Pointer {
                address: pointer.addr() as u64,
                base,
                size,
            })
        }
    }

    /// Tells the node of a launch, and then makes it with `enqueue`, which may run it at once.
    unsafe fn launch(
        &self,
        (queue, kernel): (Object, Object),
        work: Option<Work>,
        enqueue: impl FnOnce() -> i32,
    ) -> i32 {
        /// The queue and the thread that first launched the code at each address.
        static LAUNCHERS: Mutex<BTreeMap<u64, (usize, ThreadId)>> = Mutex::new(BTreeMap::new());
        let Some((code, work)) = unsafe { self.code(kernel) }.zip(work) else {
            return enqueue();
        };
        let launcher = (queue.addr(), std::thread::current().id());
        let properties: Option<u64> = unsafe { query(self.queue_info, queue, QUEUE_PROPERTIES) };
        let is_ordered = properties.is_some_and(|own| own & OUT_OF_ORDER == 0)
            && *lock(&LAUNCHERS).entry(code.address).or_insert(launcher) == launcher;
        let known = kernels().get(&kernel.addr()).cloned().unwrap_or_default();
        let kind = if is_ordered {
            kind::ENQUEUE
        } else {
            kind::UNORDERED_ENQUEUE
        };
        for _ in 0..walkers(&work) {
            code.announce(kind, &work, &known.arguments);
        }
        let result = enqueue();
        if result != 0 {
            // No dispatch comes for that note, so the order of notes no longer tells whose each is.
            code.announce(kind::UNORDERED_ENQUEUE, &work, &known.arguments);
        }
        result
    }
}

/// The dispatches that the runtime makes of a launch. In each dimension, the whole groups and a
/// last, smaller one take a walker each.
fn walkers(work: &Work) -> usize {
    let parts = |axis: usize| {
        let global = work.global_size[axis];
        let local = work.local_size.map_or(1, |size| size[axis].max(1));
        usize::from(global >= local) + usize::from(!global.is_multiple_of(local))
    };
    (0..3).map(parts).product()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clEnqueueNDRangeKernel(
    queue: Object,
    kernel: Object,
    dimensions: u32,
    offset: Sizes,
    global: Sizes,
    local: Sizes,
    waits: u32,
    events: Pointer,
    event: Pointer,
) -> i32 {
    unsafe {
        let Some(driver) = driver_of(queue) else {
            return INVALID_COMMAND_QUEUE;
        };
        let padded = |sizes: Sizes, padding| {
            let size = |axis| match axis < dimensions as usize {
                true => *sizes.add(axis) as u64,
                false => padding,
            };
            (!sizes.is_null() && (1..=3).contains(&dimensions)).then(|| std::array::from_fn(size))
        };
        let work = padded(global, 1).map(|global_size| Work {
            dimensions: Some(dimensions),
            global_size,
            local_size: padded(local, 1),
            global_offset: padded(offset, 0).or(Some([0; 3])),
        });
        driver.launch((queue, kernel), work, || {
            (driver.enqueue)(
                queue, kernel, dimensions, offset, global, local, waits, events, event,
            )
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clEnqueueTask(
    queue: Object,
    kernel: Object,
    waits: u32,
    events: Pointer,
    event: Pointer,
) -> i32 {
    let work = Work {
        dimensions: None,
        global_size: [1; 3],
        local_size: Some([1; 3]),
        global_offset: Some([0; 3]),
    };
    unsafe {
        driver_of(queue).map_or(INVALID_COMMAND_QUEUE, |driver| {
            let enqueue = || (driver.enqueue_task)(queue, kernel, waits, events, event);
            driver.launch((queue, kernel), Some(work), enqueue)
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clSetKernelArg(
    kernel: Object,
    index: u32,
    size: usize,
    value: Pointer,
) -> i32 {
    unsafe {
        let Some(driver) = driver_of(kernel) else {
            return INVALID_KERNEL;
        };
        let result = (driver.set_argument)(kernel, index, size, value);
        let argument = (result == 0).then(|| driver.argument((kernel, index), size, value));
        set_argument(kernel.addr(), index, argument.flatten());
        result
    }
}

/// Sets a pointer argument with the driver's function that `find` gives.
unsafe fn set_pointer(
    find: impl FnOnce(&Dispatch) -> Option<SetPointer>,
    (kernel, index): (Object, u32),
    pointer: Pointer,
) -> i32 {
    unsafe {
        let Some((driver, set)) = driver_of(kernel).and_then(|own| Some((own, find(own)?))) else {
            return INVALID_KERNEL;
        };
        let result = set(kernel, index, pointer);
        let argument = (result == 0).then(|| driver.allocation(kernel, pointer));
        set_argument(kernel.addr(), index, argument.flatten());
        result
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clSetKernelArgSVMPointer(kernel: Object, index: u32, pointer: Pointer) -> i32 {
    unsafe { set_pointer(|own| Some(own.set_svm_pointer), (kernel, index), pointer) }
}

unsafe extern "C" fn set_usm_pointer(kernel: Object, index: u32, pointer: Pointer) -> i32 {
    unsafe {
        set_pointer(
            |own| own.extension(SET_USM_POINTER),
            (kernel, index),
            pointer,
        )
    }
}

/// A program reaches an extension's functions only through this one.
#[unsafe(no_mangle)]
unsafe extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: Object,
    name: *const c_char,
) -> Pointer {
    unsafe {
        let find = in_library::<Find>(
            c"libOpenCL.so.1",
            c"clGetExtensionFunctionAddressForPlatform",
        );
        // A Python wheel may bring its own copy of the loader, under another name.
        let find = find.or_else(|| driver_of(platform)?.platform_extension);
        let found = find.map_or(null(), |find| find(platform, name));
        let is_followed = !found.is_null()
            && CStr::from_ptr(name) == SET_USM_POINTER
            && driver_of(platform).and_then(|own| own.extension(SET_USM_POINTER)) == Some(found);
        match is_followed {
            true => set_usm_pointer as SetPointer as Pointer,
            false => found,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clCloneKernel(kernel: Object, error: *mut i32) -> Object {
    unsafe {
        let Some(driver) = driver_of(kernel) else {
            error
                .as_mut()
                .into_iter()
                .for_each(|error| *error = INVALID_KERNEL);
            return null();
        };
        let clone = (driver.clone_kernel)(kernel, error);
        let mut kernels = kernels();
        if let Some(known) = kernels
            .get(&kernel.addr())
            .filter(|_| !clone.is_null())
            .cloned()
        {
            kernels.insert(clone.addr(), known);
        }
        clone
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clReleaseKernel(kernel: Object) -> i32 {
    unsafe {
        let Some(driver) = driver_of(kernel) else {
            return INVALID_KERNEL;
        };
        // Another kernel may get the same handle.
        if query(driver.kernel_info, kernel, REFERENCE_COUNT) == Some(1u32) {
            kernels().remove(&kernel.addr());
        }
        (driver.release_kernel)(kernel)
    }
}

/// The function above that stands in for the loader's function `name`.
pub fn substitute(name: &[u8]) -> Option<*mut c_void> {
    by_name!(
        name,
        clCloneKernel,
        clEnqueueNDRangeKernel,
        clEnqueueTask,
        clGetExtensionFunctionAddressForPlatform,
        clReleaseKernel,
        clSetKernelArg,
        clSetKernelArgSVMPointer
    )
}
