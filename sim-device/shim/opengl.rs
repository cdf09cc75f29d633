//! Follows the labels of an OpenGL program's shaders and programs.
//!
//! libglvnd fills its dispatch tables from Mesa's `getProcAddress`, so every call comes through
//! here, whether the program has linked the function or looked it up.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Mutex;

use crate::labels::{Handle, Program, Source, Stage, objects, text};
use crate::launch::lock;
use crate::lookup::wrappers;

/// `GL_SHADER` and `GL_PROGRAM`, each with its twin from `GL_EXT_debug_label`.
const SHADER: [u32; 2] = [0x82e1, 0x8b48];
const PROGRAM: [u32; 2] = [0x82e2, 0x8b40];
/// The types of shaders, in the order of the bits of a [`Stage`].
const TYPES: [u32; 8] = [
    0x8b31, 0x8e88, 0x8e87, 0x8dd9, 0x8b30, 0x91b9, 0x955a, 0x9559,
];

/// The start of libglvnd's `__EGLapiImports`.
#[repr(C)]
struct Imports {
    before: [usize; 3],
    get_proc_address: *mut c_void,
}

/// Stands in for Mesa's `__egl_Main`.
pub fn wrap(real: *mut c_void) -> *mut c_void {
    substitute(b"__egl_Main", real).unwrap_or(real)
}

/// `length` is `None` if the label ends in a zero.
unsafe fn set_label(identifier: u32, name: u32, length: Option<usize>, label: *const c_char) {
    let label = match length {
        Some(length @ 1..) if !label.is_null() => {
            let bytes = unsafe { std::slice::from_raw_parts(label.cast(), length) };
            Some(String::from_utf8_lossy(bytes).trim_end_matches('\0').into())
        }
        Some(_) => None,
        None => unsafe { text(label) },
    };
    if PROGRAM.contains(&identifier) {
        objects().label_program(Handle::OpenGl(name), label);
    } else if SHADER.contains(&identifier) {
        objects().label_module(Handle::OpenGl(name), label);
    }
}

/// A binary that was loaded into `program`. Its NIR is still named after the program that was `saved`.
struct Binary {
    program: u32,
    saved: u32,
    bytes: Vec<u8>,
}

static BINARIES: Mutex<Vec<Binary>> = Mutex::new(Vec::new());

impl Binary {
    fn new(program: u32, bytes: &[u8]) -> Option<Self> {
        let saved = (0..bytes.len()).find_map(|at| {
            let number = CStr::from_bytes_until_nul(bytes[at..].strip_prefix(b"GLSL")?).ok()?;
            number.to_str().ok()?.parse().ok()
        })?;
        let bytes = bytes.to_vec();
        Some(Self {
            program,
            saved,
            bytes,
        })
    }
}

/// The program that has a shader whose NIR is named after the program `named`. A binary holds the
/// hash of each shader's source, which starts with the dword that Mesa prints.
pub fn owner(named: u32, source_hash: &str) -> u32 {
    let hash = u64::from_str_radix(source_hash.trim_start_matches("0x"), 16);
    let hash = (hash.unwrap_or_default() as u32).to_le_bytes();
    let binaries = lock(&BINARIES);
    let mut latest_first = binaries.iter().rev().filter(|own| own.saved == named);
    let loaded = latest_first.find(|own| own.bytes.windows(hash.len()).any(|own| own == hash));
    loaded.map_or(named, |own| own.program)
}

/// Forgets a program's code, whose memory Mesa may now give to other code.
fn forget_code(program: u32) {
    change(program, |own| own.uploads.clear());
    lock(&BINARIES).retain(|own| own.program != program);
}

fn change(program: u32, change: impl FnOnce(&mut Program)) {
    (objects().programs.get_mut(&Handle::OpenGl(program))).map(change);
}

wrappers! {
    substitute;
    b"__egl_Main" => fn(version: u32, exports: usize, vendor: usize, imports: *mut Imports) -> u32, real => {
        let succeeded = real(version, exports, vendor, imports);
        if succeeded != 0 {
            let find = &mut (*imports).get_proc_address;
            *find = substitute(b"getProcAddress", *find).unwrap_or(*find);
        }
        succeeded
    };
    b"getProcAddress" => fn(name: *const c_char) -> *mut c_void, real => {
        let found = real(name);
        substitute(CStr::from_ptr(name).to_bytes(), found).unwrap_or(found)
    };
    b"glObjectLabel" | b"glObjectLabelKHR" => fn(identifier: u32, name: u32, length: i32, label: *const c_char), real => {
        real(identifier, name, length, label);
        set_label(identifier, name, length.try_into().ok(), label)
    };
    b"glLabelObjectEXT" => fn(identifier: u32, name: u32, length: i32, label: *const c_char), real => {
        real(identifier, name, length, label);
        set_label(identifier, name, length.try_into().ok().filter(|&own| own > 0), label)
    };
    b"glCreateShader" => fn(kind: u32) -> u32, real => {
        let name = real(kind);
        let stage: Stage = TYPES.iter().position(|&own| own == kind).map_or(0, |bit| 1 << bit);
        objects().modules.insert(Handle::OpenGl(name), Source { stage, ..Source::default() });
        name
    };
    b"glCreateProgram" => fn() -> u32, real => {
        let name = real();
        objects().programs.insert(Handle::OpenGl(name), Program::default());
        name
    };
    b"glCreateShaderProgramv" => fn(kind: u32, count: i32, strings: usize) -> u32, real => {
        let name = real(kind, count, strings);
        // The program's code may have been uploaded already.
        objects().programs.entry(Handle::OpenGl(name)).or_default().label = None;
        name
    };
    b"glAttachShader" => fn(program: u32, shader: u32), real => {
        real(program, shader);
        let source = objects().modules.get(&Handle::OpenGl(shader)).cloned();
        if let Some(source) = source {
            change(program, |own| {
                own.sources.retain(|old| old.stage != source.stage);
                own.sources.push(source);
            });
        }
    };
    b"glLinkProgram" => fn(program: u32), real => {
        forget_code(program);
        real(program)
    };
    b"glProgramBinary" | b"glProgramBinaryOES" => fn(program: u32, format: u32, binary: *const u8, length: i32), real => {
        forget_code(program);
        if !binary.is_null() && length > 0 {
            lock(&BINARIES).extend(Binary::new(program, std::slice::from_raw_parts(binary, length as usize)));
        }
        real(program, format, binary, length)
    };
    b"glDeleteProgram" => fn(program: u32), real => {
        real(program);
        forget_code(program)
    };
}
