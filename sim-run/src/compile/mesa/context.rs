//! An OpenGL context with no display, through EGL. The library is loaded at run time, so that eusim
//! builds and runs without it.

use std::ffi::c_char;
use std::ptr::{null, null_mut};

use khronos_egl as egl;

use super::exchange::Failure;

const PACKAGES: &str = "on Debian, install libegl1, libegl-mesa0 and libgl1-mesa-dri";
/// `EGL_PLATFORM_SURFACELESS_MESA`.
const SURFACELESS: egl::Enum = 0x31dd;
const VERSION_4_5_CORE: [egl::Int; 7] = [
    egl::CONTEXT_MAJOR_VERSION,
    4,
    egl::CONTEXT_MINOR_VERSION,
    5,
    egl::CONTEXT_OPENGL_PROFILE_MASK,
    egl::CONTEXT_OPENGL_CORE_PROFILE_BIT,
    egl::NONE,
];

/// `glSpecializeShader`, which is newer than the `gl` crate's OpenGL 4.5.
type SpecializeShader = unsafe extern "system" fn(u32, *const c_char, u32, *const u32, *const u32);

/// A current context. Its holder may call the `gl` crate's functions on the thread that made it.
pub struct Context {
    pub specialize_shader: SpecializeShader,
    _library: egl::DynamicInstance<egl::EGL1_5>,
}

impl Context {
    pub fn new() -> Result<Self, Failure> {
        // SAFETY: the library of this name implements EGL.
        let egl = unsafe { egl::DynamicInstance::<egl::EGL1_5>::load_required() }
            .map_err(|error| format!("Mesa cannot be loaded: {error}; {PACKAGES}"))?;
        let make_current = || {
            // SAFETY: the surfaceless platform takes no native display, and Mesa needs no config.
            let (display, config) = unsafe {
                let display =
                    egl.get_platform_display(SURFACELESS, null_mut(), &[egl::ATTRIB_NONE]);
                (display?, egl::Config::from_ptr(null_mut()))
            };
            egl.initialize(display)?;
            egl.bind_api(egl::OPENGL_API)?;
            let context = egl.create_context(display, config, None, &VERSION_4_5_CORE)?;
            egl.make_current(display, None, None, Some(context))
        };
        let specialize = make_current()
            .ok()
            .and_then(|()| egl.get_proc_address("glSpecializeShader"));
        let specialize = specialize.ok_or_else(|| {
            format!("Mesa's iris driver is not installed, or is too old for this platform; {PACKAGES}, from Mesa 25.0 or later")
        })?;
        gl::load_with(|name| {
            egl.get_proc_address(name)
                .map_or(null(), |found| found as _)
        });
        Ok(Self {
            // SAFETY: OpenGL 4.6 declares the function so.
            specialize_shader: unsafe {
                std::mem::transmute::<extern "system" fn(), SpecializeShader>(specialize)
            },
            _library: egl,
        })
    }
}

/// Returns the value that an OpenGL function writes through its last argument.
pub fn output<T: Default>(call: impl FnOnce(*mut T)) -> T {
    let mut value = T::default();
    call(&raw mut value);
    value
}

/// Returns the text that an OpenGL function writes, given the room and pointers to length and text.
pub fn text(call: impl FnOnce(i32, *mut i32, *mut c_char)) -> String {
    let mut bytes = vec![0u8; 1 << 14];
    let length = output(|length| call(bytes.len() as i32, length, bytes.as_mut_ptr().cast()));
    String::from_utf8_lossy(&bytes[..length as usize]).into_owned()
}
