//! Tells eusim the names of Level Zero kernels, which never reach the hardware.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::transmute_copy;
use std::ptr::null_mut;

use crate::channel::name_kernel;
use crate::dlsym;

const ERROR_UNINITIALIZED: u32 = 0x7800_0001;
const HANDLE_KERNEL: u32 = 11;

type Handle = *mut c_void;
type Create = unsafe extern "C" fn(Handle, *const Description, *mut Handle) -> u32;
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

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> isize;
}

/// Casts `address` to the function type `F`, unless it is null.
unsafe fn function<F>(address: *mut c_void) -> Option<F> {
    (!address.is_null()).then(|| unsafe { transmute_copy(&address) })
}

/// Looks a function up in the Level Zero loader. A runtime such as SYCL's opens the loader
/// privately, where `RTLD_NEXT` would not find it.
unsafe fn in_loader<F>(name: &CStr) -> Option<F> {
    const RTLD_LAZY_AND_NOLOAD: c_int = 5;
    match unsafe { dlopen(c"libze_loader.so.1".as_ptr(), RTLD_LAZY_AND_NOLOAD) } {
        0 => None,
        loader => unsafe { function(dlsym(loader, name.as_ptr())) },
    }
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

unsafe fn announce(kernel: Handle, name: &CStr) -> Option<()> {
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
        is_known.then(|| name_kernel(address, size, name))
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn zeKernelCreate(
    module: Handle,
    description: *const Description,
    kernel: *mut Handle,
) -> u32 {
    unsafe {
        let Some(create) = in_loader::<Create>(c"zeKernelCreate") else {
            return ERROR_UNINITIALIZED;
        };
        let result = create(module, description, kernel);
        if result == 0 {
            announce(*kernel, CStr::from_ptr((*description).name));
        }
        result
    }
}
