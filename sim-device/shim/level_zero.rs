//! Follows a Level Zero program's kernels, their arguments and their launches, none of which reach
//! the hardware as such.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::Mutex;

use crate::launch::{Argument, Code, Kernel, Work, kernels, lock, set_argument};
use crate::library::{function, in_library};
use crate::lookup::{by_name, wrappers};
use crate::protocol::kind;

const ERROR_UNINITIALIZED: u32 = 0x7800_0001;
const HANDLE_KERNEL: u32 = 11;

type Handle = *mut c_void;
type Pointer = *const c_void;
type Translate = unsafe extern "C" fn(u32, Handle, *mut Handle) -> u32;
type Extension = unsafe extern "C" fn(Handle, *const c_char, *mut *mut c_void) -> u32;
type BaseAddress = unsafe extern "C" fn(Handle, *mut u64) -> u32;
type Binary = unsafe extern "C" fn(Handle, *mut usize, *mut u8) -> u32;

/// `ze_kernel_desc_t`.
#[repr(C)]
struct Description {
    structure_type: u32,
    next: *const c_void,
    flags: u32,
    name: *const c_char,
}

unsafe fn in_loader<F>(name: &CStr) -> Option<F> {
    unsafe { in_library(c"libze_loader.so.1", name) }
}

/// Looks an extension function up in the first driver that has it.
unsafe fn extension<F>(name: &CStr) -> Option<F> {
    type Drivers = unsafe extern "C" fn(*mut u32, *mut Handle) -> u32;
    let mut drivers = [null_mut(); 4];
    unsafe {
        in_loader::<Drivers>(c"zeDriverGet")?(&mut (drivers.len() as u32), drivers.as_mut_ptr());
        let find: Extension = in_loader(c"zeDriverGetExtensionFunctionAddress")?;
        let mut drivers = drivers.into_iter().filter(|driver| !driver.is_null());
        drivers.find_map(|driver| {
            let mut address = null_mut();
            find(driver, name.as_ptr(), &mut address);
            function(address)
        })
    }
}

unsafe fn code_of(kernel: Handle) -> Option<Code> {
    let (mut drivers_handle, mut address, mut size) = (kernel, 0, 0);
    unsafe {
        let translate: Translate = in_loader(c"zelLoaderTranslateHandle")?;
        let is_known = translate(HANDLE_KERNEL, kernel, &mut drivers_handle) == 0
            && extension::<BaseAddress>(c"zexKernelGetBaseAddress")?(drivers_handle, &mut address)
                == 0
            && extension::<Binary>(c"zeIntelKernelGetBinaryExp")?(
                drivers_handle,
                &mut size,
                null_mut(),
            ) == 0;
        is_known.then_some(Code { address, size })
    }
}

unsafe fn binary_of(module: Handle) -> Option<Vec<u8>> {
    unsafe {
        let (get, mut size) = (in_loader::<Binary>(c"zeModuleGetNativeBinary")?, 0);
        get(module, &mut size, null_mut());
        let mut binary = vec![0; size];
        (get(module, &mut size, binary.as_mut_ptr()) == 0).then_some(binary)
    }
}

unsafe fn created(module: Handle, description: &Description, kernel: Handle) {
    let code = unsafe { code_of(kernel) };
    if let Some(code) = code {
        unsafe { code.describe(CStr::from_ptr(description.name), binary_of(module), || None) };
    }
    let known = Kernel {
        code,
        ..Kernel::default()
    };
    kernels().insert(kernel.addr(), known);
}

/// The size of each allocation, by its base.
static ALLOCATIONS: Mutex<BTreeMap<u64, u64>> = Mutex::new(BTreeMap::new());

fn allocated(base: Pointer, size: usize) {
    lock(&ALLOCATIONS).insert(base.addr() as u64, size as u64);
}

fn freed(base: Pointer) {
    lock(&ALLOCATIONS).remove(&(base.addr() as u64));
}

/// The API does not say of which kind an argument is. Only a local pointer has no value.
unsafe fn argument(size: usize, value: Pointer) -> Argument {
    if value.is_null() {
        return Argument::Local { size: size as u64 };
    }
    let address = (size == 8).then(|| unsafe { value.cast::<u64>().read_unaligned() });
    let pointer = address.and_then(|address| {
        let allocations = lock(&ALLOCATIONS);
        let (&base, &size) = allocations.range(..=address).next_back()?;
        (address - base < size).then_some(Argument::Pointer {
            address,
            base,
            size,
        })
    });
    pointer.unwrap_or_else(|| unsafe { Argument::value(value, size) })
}

/// A command list may run any number of times, and at any time, so its launches have no order.
fn announce(kernel: Handle, groups: [u32; 3]) -> Option<()> {
    let known = kernels().get(&kernel.addr())?.clone();
    let size = known.local_size?;
    let work = Work {
        dimensions: None,
        global_size: std::array::from_fn(|axis| size[axis] * u64::from(groups[axis])),
        local_size: Some(size),
        global_offset: None,
    };
    (known.code?).announce(kind::UNORDERED_ENQUEUE, &work, &known.arguments);
    Some(())
}

/// Overrides a function of the loader. `before` runs ahead of it, and `after` if it succeeds.
macro_rules! follow {
    ($name:ident($($argument:ident: $type:ty),*) $(, before: $before:expr)? $(, after: $after:expr)?) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) -> u32 {
            type Real = unsafe extern "C" fn($($type),*) -> u32;
            unsafe {
                let name = concat!(stringify!($name), "\0").as_bytes();
                let Some(real) = in_loader::<Real>(CStr::from_bytes_with_nul_unchecked(name)) else {
                    return ERROR_UNINITIALIZED;
                };
                $($before;)?
                let result = real($($argument),*);
                $(if result == 0 {
                    $after;
                })?
                result
            }
        }
    };
}

follow!(zeKernelCreate(module: Handle, description: *const Description, kernel: *mut Handle),
    after: created(module, &*description, *kernel));
follow!(zeKernelSetArgumentValue(kernel: Handle, index: u32, size: usize, value: Pointer),
    after: set_argument(kernel.addr(), index, Some(argument(size, value))));
follow!(zeKernelSetGroupSize(kernel: Handle, x: u32, y: u32, z: u32),
    after: kernels().entry(kernel.addr()).or_default().local_size = Some([x, y, z].map(u64::from)));
follow!(zeCommandListAppendLaunchKernel(
    list: Handle, kernel: Handle, groups: *const [u32; 3], event: Handle, waits: u32, events: Pointer
), before: groups.as_ref().and_then(|&groups| announce(kernel, groups)));
follow!(zeMemAllocHost(context: Handle, host: Pointer, size: usize, alignment: usize, base: *mut Pointer),
    after: allocated(*base, size));
follow!(zeMemAllocDevice(
    context: Handle, description: Pointer, size: usize, alignment: usize, device: Handle, base: *mut Pointer
), after: allocated(*base, size));
follow!(zeMemAllocShared(
    context: Handle, description: Pointer, host: Pointer, size: usize, alignment: usize, device: Handle,
    base: *mut Pointer
), after: allocated(*base, size));
follow!(zeMemFree(context: Handle, base: Pointer), before: freed(base));
follow!(zeMemFreeExt(context: Handle, description: Pointer, base: Pointer), before: freed(base));

/// The function that stands in for the loader's function `name`, which is `real`.
pub fn substitute(name: &[u8], real: *mut c_void) -> Option<*mut c_void> {
    let followed = by_name!(
        name,
        zeCommandListAppendLaunchKernel,
        zeKernelCreate,
        zeKernelSetArgumentValue,
        zeKernelSetGroupSize,
        zeMemAllocDevice,
        zeMemAllocHost,
        zeMemAllocShared,
        zeMemFree,
        zeMemFreeExt
    );
    followed.or_else(|| through_tables(name, real))
}

// A program that is linked with the static loader, as SYCL's runtime is, takes whole tables of
// functions from the shared one. Only its kernels' names and metadata are followed.
wrappers! {
    through_tables;
    b"zeGetKernelProcAddrTable" => fn(version: u32, first: *mut *mut c_void) -> u32, real => {
        let result = real(version, first);
        if result == 0 {
            *first = through_tables(b"pfnCreate", *first).unwrap_or(*first);
        }
        result
    };
    b"pfnCreate" => fn(module: Handle, description: *const Description, kernel: *mut Handle) -> u32, real => {
        let result = real(module, description, kernel);
        if result == 0 {
            created(module, &*description, *kernel);
        }
        result
    };
}
