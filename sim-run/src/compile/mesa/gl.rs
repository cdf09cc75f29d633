//! An OpenGL context with no display, through EGL. The library is loaded at run time, so that eusim
//! builds and runs without it.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;

const PACKAGES: &str = "on Debian, install libegl1, libegl-mesa0 and libgl1-mesa-dri";

const SURFACELESS: u32 = 0x31dd;
const OPENGL_API: u32 = 0x30a2;
/// Version 4.5 of the core profile.
const CONTEXT: [i32; 7] = [0x3098, 4, 0x30fb, 5, 0x30fd, 1, 0x3038];

pub type Pointer = *const c_void;

pub struct Gl {
    find: unsafe extern "C" fn(*const c_char) -> Pointer,
}

/// Declares each function as a method that looks it up by name.
macro_rules! functions {
    ($($method:ident = $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(clippy::too_many_arguments)]
        impl Gl {
            $(pub unsafe fn $method(&self, $($argument: $type),*) $(-> $result)? {
                type Function = unsafe extern "C" fn($($type),*) $(-> $result)?;
                // SAFETY: this is the function's declaration, and the caller keeps to its rules.
                unsafe {
                    let address = self.address(stringify!($name));
                    std::mem::transmute::<Pointer, Function>(address)($($argument),*)
                }
            })*
        }
    };
}

functions! {
    display = eglGetPlatformDisplay(platform: u32, native: Pointer, attributes: Pointer) -> Pointer;
    initialize = eglInitialize(display: Pointer, major: *mut i32, minor: *mut i32) -> u32;
    bind_api = eglBindAPI(api: u32) -> u32;
    context = eglCreateContext(display: Pointer, config: Pointer, shared: Pointer, list: *const i32) -> Pointer;
    make_current = eglMakeCurrent(display: Pointer, draw: Pointer, read: Pointer, context: Pointer) -> u32;

    create_shader = glCreateShader(kind: u32) -> u32;
    shader_source = glShaderSource(shader: u32, count: i32, texts: *const *const u8, lengths: *const i32);
    compile_shader = glCompileShader(shader: u32);
    shader_binary = glShaderBinary(count: i32, shaders: *const u32, format: u32, bytes: *const u8, length: i32);
    specialize = glSpecializeShader(shader: u32, entry: *const c_char, count: u32, ids: *const u32, values: *const u32);
    get_shader = glGetShaderiv(shader: u32, name: u32, value: *mut i32);
    shader_log = glGetShaderInfoLog(shader: u32, room: i32, length: *mut i32, text: *mut u8);
    create_program = glCreateProgram() -> u32;
    set_program = glProgramParameteri(program: u32, name: u32, value: i32);
    attach_shader = glAttachShader(program: u32, shader: u32);
    link_program = glLinkProgram(program: u32);
    get_program = glGetProgramiv(program: u32, name: u32, value: *mut i32);
    program_log = glGetProgramInfoLog(program: u32, room: i32, length: *mut i32, text: *mut u8);
    use_program = glUseProgram(program: u32);
    create_pipelines = glCreateProgramPipelines(count: i32, names: *mut u32);
    use_stages = glUseProgramStages(pipeline: u32, stages: u32, program: u32);
    bind_pipeline = glBindProgramPipeline(pipeline: u32);

    get_interface = glGetProgramInterfaceiv(program: u32, interface: u32, name: u32, value: *mut i32);
    get_resource = glGetProgramResourceiv(program: u32, interface: u32, index: u32, count: i32, names: *const u32, room: i32, length: *mut i32, values: *mut i32);
    resource_name = glGetProgramResourceName(program: u32, interface: u32, index: u32, room: i32, length: *mut i32, text: *mut u8);
    bind_uniform_block = glUniformBlockBinding(program: u32, index: u32, binding: u32);
    bind_storage_block = glShaderStorageBlockBinding(program: u32, index: u32, binding: u32);
    get_uniform = glGetUniformiv(program: u32, location: i32, value: *mut i32);
    set_unit = glProgramUniform1i(program: u32, location: i32, unit: i32);
    create_buffers = glCreateBuffers(count: i32, names: *mut u32);
    buffer_storage = glNamedBufferStorage(buffer: u32, size: isize, data: *const u32, flags: u32);
    bind_buffer = glBindBufferBase(target: u32, index: u32, buffer: u32);
    create_textures = glCreateTextures(target: u32, count: i32, names: *mut u32);
    texture_storage = glTextureStorage2D(texture: u32, levels: i32, format: u32, width: u32, height: u32);
    bind_texture = glBindTextureUnit(unit: u32, texture: u32);

    create_framebuffers = glCreateFramebuffers(count: i32, names: *mut u32);
    bind_framebuffer = glBindFramebuffer(target: u32, framebuffer: u32);
    attach_texture = glFramebufferTexture(target: u32, attachment: u32, texture: u32, level: i32);
    draw_buffers = glDrawBuffers(count: i32, attachments: *const u32);
    viewport = glViewport(x: i32, y: i32, width: u32, height: u32);
    create_vertex_arrays = glCreateVertexArrays(count: i32, names: *mut u32);
    bind_vertex_array = glBindVertexArray(array: u32);
    set_patch = glPatchParameteri(name: u32, value: i32);
    draw_arrays = glDrawArrays(mode: u32, first: i32, count: i32);
    dispatch = glDispatchCompute(x: u32, y: u32, z: u32);
    error = glGetError() -> u32;
    finish = glFinish();
}

impl Gl {
    /// The context is current on this thread from then on.
    pub fn new() -> Result<Self, String> {
        let missing = |error| format!("Mesa cannot be loaded: {error}; {PACKAGES}");
        // SAFETY: the calls are as EGL 1.5 declares them, and the library is never unloaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new("libEGL.so.1").map_err(missing)?));
            let gl = Self {
                find: *library.get(b"eglGetProcAddress").map_err(missing)?,
            };
            let display = gl.display(SURFACELESS, null(), null());
            let is_current = gl.initialize(display, null_mut(), null_mut()) != 0
                && gl.bind_api(OPENGL_API) != 0
                && {
                    let context = gl.context(display, null(), null(), CONTEXT.as_ptr());
                    !context.is_null() && gl.make_current(display, null(), null(), context) != 0
                };
            is_current.then_some(gl).ok_or_else(|| {
                format!("Mesa's iris driver is not installed, or is too old for this platform; {PACKAGES}, from Mesa 25.0 or later")
            })
        }
    }

    pub fn address(&self, name: &str) -> Pointer {
        let text = CString::new(name).expect("a function's name has no zero");
        // SAFETY: the name is a C string.
        let address = unsafe { (self.find)(text.as_ptr()) };
        assert!(!address.is_null(), "EGL has no {name}");
        address
    }
}

/// What a function writes through its last argument.
pub fn output<T: Default>(call: impl FnOnce(*mut T)) -> T {
    let mut value = T::default();
    call(&raw mut value);
    value
}

/// What a function writes given the room, a place for the length, and a place for the text.
pub fn text(call: impl FnOnce(i32, *mut i32, *mut u8)) -> String {
    let mut bytes = vec![0; 1 << 14];
    let length = output(|length| call(bytes.len() as i32, length, bytes.as_mut_ptr()));
    String::from_utf8_lossy(&bytes[..length as usize]).into_owned()
}
