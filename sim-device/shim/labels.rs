//! Keeps what a Vulkan or OpenGL program calls its pipelines, programs and shaders, and tells the
//! node of it for each piece of code that Mesa uploads. A label may come long after the code.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::sync::{Arc, Mutex, MutexGuard};

use crate::channel::{Subject, note};
use crate::launch::lock;
use crate::protocol::{kind, origin};

/// An API's object. A program holds machine code, and a module only a shader's source.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handle {
    Vulkan(u64),
    OpenGl(u32),
}

/// A stage, as its bit in `VkShaderStageFlags`.
pub type Stage = u32;

/// A Vulkan shader module or an OpenGL shader object. It outlives its handle.
#[derive(Clone, Default)]
pub struct Module(Arc<Mutex<Option<String>>>);

/// One of a program's shaders.
#[derive(Clone, Default)]
pub struct Source {
    pub stage: Stage,
    pub entry_point: String,
    pub module: Module,
}

/// What Mesa's dump says of some code. A text that the dump lacks is empty.
#[derive(Clone, Default)]
pub struct Compiled {
    /// One of [`origin`].
    pub origin: u8,
    pub stage: Stage,
    pub label: String,
    /// The name of the NIR's function.
    pub function: String,
    pub source_hash: String,
    pub assembly_hash: String,
}

/// Code in a buffer, by its address in this process.
pub struct Upload {
    pub address: usize,
    pub size: usize,
    pub compiled: Compiled,
}

/// A Vulkan pipeline or shader object, or an OpenGL program.
#[derive(Default)]
pub struct Program {
    pub label: Option<String>,
    pub sources: Vec<Source>,
    pub uploads: Vec<Upload>,
    /// The pipeline libraries whose code this pipeline runs.
    pub libraries: Vec<Handle>,
}

pub struct Objects {
    pub programs: BTreeMap<Handle, Program>,
    /// Each module, with its stage if it has one.
    pub modules: BTreeMap<Handle, Source>,
}

thread_local! {
    /// The Vulkan pipeline that this thread is creating, which has no handle yet.
    pub static CREATING: RefCell<Option<Program>> = const { RefCell::new(None) };
}

pub fn objects() -> MutexGuard<'static, Objects> {
    static OBJECTS: Mutex<Objects> = Mutex::new(Objects {
        programs: BTreeMap::new(),
        modules: BTreeMap::new(),
    });
    lock(&OBJECTS)
}

/// The text of a C string, unless that is null or empty.
pub unsafe fn text(string: *const c_char) -> Option<String> {
    let string = (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) })?;
    (!string.is_empty()).then(|| string.to_string_lossy().into())
}

impl Module {
    pub fn labelled(label: Option<String>) -> Self {
        Self(Arc::new(Mutex::new(label)))
    }
}

impl Upload {
    /// Sends the node the code's identity. Returns false if the code is in none of its buffers.
    pub fn announce(&self, program: &Program) -> bool {
        let Compiled {
            stage, function, ..
        } = &self.compiled;
        let of_stage = program.sources.iter().filter(|own| own.stage == *stage);
        let mut sources = Vec::from_iter(of_stage);
        // A ray-tracing pipeline may have many shaders of one stage.
        if sources.len() > 1 {
            sources.retain(|own| own.entry_point == *function);
        }
        let is_programs = self.compiled.origin == origin::PROGRAM;
        let (entry_point, module) = match sources[..] {
            [only] if is_programs => (&only.entry_point, lock(&only.module.0).clone()),
            _ => (function, None),
        };
        let label = program.label.as_ref().filter(|_| is_programs);
        let texts = [
            label.unwrap_or(&self.compiled.label),
            &module.unwrap_or_default(),
            Some(entry_point)
                .filter(|own| !own.is_empty())
                .unwrap_or(function),
            &self.compiled.source_hash,
            &self.compiled.assembly_hash,
        ];
        let texts = texts.map(|own| own.replace('\0', " ")).join("\0");
        let Self { address, size, .. } = *self;
        let content = [&[self.compiled.origin], texts.as_bytes()].concat();
        note(Subject::Upload { address, size }, kind::IDENTITY, &content)
    }
}

impl Program {
    /// Takes code that Mesa has copied somewhere, and returns whether that was to a buffer.
    pub fn add(&mut self, upload: Upload) -> bool {
        let is_in_buffer = upload.announce(self);
        self.uploads.extend(is_in_buffer.then_some(upload));
        is_in_buffer
    }

    fn announce(&self) {
        for upload in &self.uploads {
            upload.announce(self);
        }
    }
}

impl Objects {
    /// Labels a program, and any of its libraries that has no label of its own.
    pub fn label_program(&mut self, handle: Handle, label: Option<String>) {
        let Some(program) = self.programs.get_mut(&handle) else {
            return;
        };
        program.label.clone_from(&label);
        program.announce();
        for library in program.libraries.clone() {
            let known = self.programs.get(&library);
            if label.is_some() && known.is_some_and(|own| own.label.is_none()) {
                self.label_program(library, label.clone());
            }
        }
    }

    pub fn label_module(&mut self, handle: Handle, label: Option<String>) {
        let Some(Source { module, .. }) = self.modules.get(&handle) else {
            return;
        };
        *lock(&module.0) = label;
        let is_it = |source: &Source| Arc::ptr_eq(&source.module.0, &module.0);
        let users = (self.programs.values()).filter(|own| own.sources.iter().any(is_it));
        users.for_each(Program::announce);
    }
}
