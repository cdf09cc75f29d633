//! Lets a script that runs under `exec` name a driver in any of its loader's variables.

use std::env;

/// Pairs of a variable that the user may set and one that eusim sets. A loader ignores the first
/// while the second has a value.
const OVERRULED: [(&str, &str); 3] = [
    ("VK_ADD_DRIVER_FILES", "VK_ICD_FILENAMES"),
    ("OPENCL_VENDOR_PATH", "OCL_ICD_VENDORS"),
    ("OCL_ICD_FILENAMES", "OCL_ICD_VENDORS"),
];

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = give_way;

extern "C" fn give_way() {
    for (users, eusims) in OVERRULED {
        let is_eusims = env::var(eusims).is_ok_and(|value| value.starts_with(&crate::root()));
        if let Some(value) = env::var_os(users).filter(|value| is_eusims && !value.is_empty()) {
            // SAFETY: this runs as the shim is loaded, when the program has no other thread yet.
            unsafe { env::set_var(eusims, value) };
        }
    }
}
