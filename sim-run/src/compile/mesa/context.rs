//! An OpenGL context with no display, through EGL. The library is loaded at run time, so that eusim
//! builds and runs without it.

use std::ffi::c_char;
use std::ptr::{null, null_mut};

use khronos_egl as egl;

use super::exchange::Failure;

const PACKAGES: &str = "on Debian, install libegl1, libegl-mesa0 and libgl1-mesa-dri";
/// `EGL_PLATFORM_SURFACELESS_MESA`.
const SURFACELESS: egl::Enum = 0x31dd;

#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    Core,
    Compatibility,
    Es,
}

impl Profile {
    /// The API and the attributes of a context. Mesa gives the latest version that it has.
    fn request(self) -> (egl::Enum, Vec<egl::Int>) {
        let version = |major, minor| {
            [
                egl::CONTEXT_MAJOR_VERSION,
                major,
                egl::CONTEXT_MINOR_VERSION,
                minor,
            ]
        };
        let bit = match self {
            Self::Core => egl::CONTEXT_OPENGL_CORE_PROFILE_BIT,
            Self::Compatibility => egl::CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT,
            Self::Es => {
                return (
                    egl::OPENGL_ES_API,
                    [&version(3, 1)[..], &[egl::NONE]].concat(),
                );
            }
        };
        let rest = [egl::CONTEXT_OPENGL_PROFILE_MASK, bit, egl::NONE];
        (egl::OPENGL_API, [&version(4, 5)[..], &rest].concat())
    }
}

/// `glSpecializeShader`, which is newer than the `gl` crate's OpenGL 4.5.
type SpecializeShader = unsafe extern "system" fn(u32, *const c_char, u32, *const u32, *const u32);

/// A current context. Its holder may call the `gl` crate's functions on the thread that made it.
pub struct Context {
    pub specialize_shader: SpecializeShader,
    pub is_es: bool,
    library: egl::DynamicInstance<egl::EGL1_5>,
}

impl Context {
    pub fn new(profile: Profile) -> Result<Self, Failure> {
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
            let (api, attributes) = profile.request();
            egl.bind_api(api)?;
            let context = egl.create_context(display, config, None, &attributes)?;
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
            is_es: profile == Profile::Es,
            library: egl,
        })
    }

    /// A function that the `gl` crate lacks, to be cast to its own type.
    pub fn function(&self, name: &str) -> extern "system" fn() {
        let found = self.library.get_proc_address(name);
        found.expect("Mesa has every function that its shaders call for")
    }

    /// Fails if a call since the last check has. `refusal` says what OpenGL then does not do.
    pub fn check(&self, refusal: &str) -> Result<(), Failure> {
        // SAFETY: the context is current.
        match unsafe { gl::GetError() } {
            gl::NO_ERROR => Ok(()),
            error => {
                Err(format!("OpenGL links the program, but {refusal}: error {error:#x}").into())
            }
        }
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
