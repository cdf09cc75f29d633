//! Follows a Vulkan program's pipelines: their entry points, and the names that `VK_EXT_debug_utils`
//! gives them and their modules.
//!
//! These functions stand between the loader and ANV, so it does not matter how the program has found
//! the loader. ANV compiles on the thread that creates a pipeline.

use std::ffi::{CStr, c_char, c_void};
use std::iter::successors;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::labels::{CREATING, Handle, Module, Program, Source, Stage, objects, text};
use crate::lookup::wrappers;

const SUCCESS: i32 = 0;
const OBJECT_NAME_INFO: u32 = 1_000_128_000;
const LIBRARY_CREATE_INFO: u32 = 1_000_290_000;
const CREATE_FLAGS_2_INFO: u32 = 1_000_470_005;
const OBJECT_SHADER_MODULE: u32 = 15;
const OBJECT_PIPELINE: u32 = 19;
const OBJECT_SHADER: u32 = 1_000_482_000;
const LINK_STAGE: u32 = 1;
const EARLY_RETURN_ON_FAILURE: u64 = 0x200;

static IS_FOLLOWED: AtomicBool = AtomicBool::new(false);

/// `VkBaseInStructure`.
#[repr(C)]
struct Header {
    kind: u32,
    next: *const Header,
}

/// `VkDebugUtilsObjectNameInfoEXT`.
#[repr(C)]
struct NameInfo {
    header: Header,
    object_type: u32,
    handle: u64,
    name: *const c_char,
}

/// `VkPipelineLibraryCreateInfoKHR`.
#[repr(C)]
struct Libraries {
    header: Header,
    count: u32,
    handles: *const u64,
}

/// `VkPipelineCreateFlags2CreateInfo`.
#[repr(C)]
struct Flags2 {
    header: Header,
    flags: u64,
}

/// `VkPipelineShaderStageCreateInfo`.
#[repr(C)]
struct StageInfo {
    header: Header,
    flags: u32,
    stage: Stage,
    module: u64,
    entry_point: *const c_char,
    specialization: usize,
}

/// `VkComputePipelineCreateInfo`.
#[repr(C)]
struct ComputeInfo {
    header: Header,
    flags: u32,
    stage: StageInfo,
    rest: [u64; 3],
}

/// `VkGraphicsPipelineCreateInfo` or `VkRayTracingPipelineCreateInfoKHR`, by the words that follow
/// the stages.
#[repr(C)]
struct StagesInfo<const REST: usize> {
    header: Header,
    flags: u32,
    count: u32,
    stages: *const StageInfo,
    rest: [usize; REST],
}

/// `VkShaderCreateInfoEXT`.
#[repr(C)]
struct ShaderInfo {
    header: Header,
    flags: u32,
    stage: Stage,
    code: [u64; 3],
    entry_point: *const c_char,
    rest: [u64; 5],
}

/// Stands in for ANV's `vk_icdGetInstanceProcAddr`.
pub fn wrap(real: *mut c_void) -> *mut c_void {
    IS_FOLLOWED.store(true, Relaxed);
    substitute(b"vk_icdGetInstanceProcAddr", real).unwrap_or(real)
}

/// Whether every pipeline of the program's is seen as it is created.
pub fn is_followed() -> bool {
    IS_FOLLOWED.load(Relaxed)
}

unsafe fn array<'a, T>(first: *const T, count: u32) -> &'a [T] {
    match first.is_null() {
        true => &[],
        false => unsafe { std::slice::from_raw_parts(first, count as usize) },
    }
}

impl Header {
    /// The structure of a `kind` that is chained to this one. `T` must be its type.
    unsafe fn chained<T>(&self, kind: u32) -> Option<&T> {
        let first = Some(self.next).filter(|own| !own.is_null());
        let next = |own: &*const Self| Some(unsafe { (**own).next }).filter(|own| !own.is_null());
        let found = successors(first, next).find(|&own| unsafe { (*own).kind } == kind)?;
        unsafe { found.cast::<T>().as_ref() }
    }

    unsafe fn chained_name(&self) -> Option<String> {
        unsafe { text(self.chained::<NameInfo>(OBJECT_NAME_INFO)?.name) }
    }
}

impl StageInfo {
    unsafe fn source(&self) -> Source {
        let known = (objects().modules.get(&Handle::Vulkan(self.module))).cloned();
        Source {
            stage: self.stage,
            entry_point: unsafe { text(self.entry_point) }.unwrap_or_default(),
            module: match (unsafe { self.header.chained_name() }, known) {
                (None, Some(known)) => known.module,
                (name, _) => Module::labelled(name),
            },
        }
    }
}

/// What the three kinds of pipeline are created from.
struct Recipe<'a> {
    header: &'a Header,
    flags: u32,
    stages: &'a [StageInfo],
    libraries: Option<&'a Libraries>,
}

impl Recipe<'_> {
    unsafe fn program(&self) -> Program {
        let libraries = (self.libraries).map(|own| unsafe { array(own.handles, own.count) });
        let libraries = libraries.unwrap_or_default().iter().copied();
        let libraries = Vec::from_iter(libraries.map(Handle::Vulkan));
        let mut sources = Vec::from_iter(self.stages.iter().map(|own| unsafe { own.source() }));
        // Link-time optimisation compiles the libraries' shaders again.
        let objects = objects();
        let linked = libraries.iter().flat_map(|own| objects.programs.get(own));
        sources.extend(linked.flat_map(|own| own.sources.iter().cloned()));
        Program {
            sources,
            libraries,
            ..Program::default()
        }
    }

    unsafe fn returns_early(&self) -> bool {
        let wide = unsafe { self.header.chained::<Flags2>(CREATE_FLAGS_2_INFO) };
        wide.map_or(self.flags.into(), |own| own.flags) & EARLY_RETURN_ON_FAILURE != 0
    }
}

/// Runs `create`, and gives `program` the code that Mesa uploads meanwhile.
fn creating(program: Program, create: impl FnOnce() -> i32) -> (i32, Program) {
    CREATING.set(Some(program));
    (create(), CREATING.take().unwrap_or_default())
}

/// Creates pipelines one at a time, as ANV would, so that each piece of code has a known owner.
unsafe fn create_each<'a, Info: 'a>(
    (infos, count, handles): (*const Info, u32, *mut u64),
    recipe: impl Fn(&'a Info) -> Recipe<'a>,
    create: impl Fn(*const Info, *mut u64) -> i32,
) -> i32 {
    let mut overall = SUCCESS;
    (0..count as usize).for_each(|index| unsafe { handles.add(index).write(0) });
    for (index, info) in unsafe { array(infos, count) }.iter().enumerate() {
        let (recipe, handle) = (recipe(info), unsafe { handles.add(index) });
        let (result, program) = creating(unsafe { recipe.program() }, || create(info, handle));
        if result != SUCCESS && overall >= SUCCESS {
            overall = result;
        }
        match unsafe { *handle } {
            0 if unsafe { recipe.returns_early() } => break,
            0 => {}
            handle => drop(objects().programs.insert(Handle::Vulkan(handle), program)),
        }
    }
    overall
}

/// Creates shader objects one at a time, unless they are linked, and so of different stages.
unsafe fn create_shaders(
    infos: &[ShaderInfo],
    handles: *mut u64,
    create: impl Fn(&[ShaderInfo], *mut u64) -> i32,
) -> i32 {
    let source = |info: &ShaderInfo| Source {
        stage: info.stage,
        entry_point: unsafe { text(info.entry_point) }.unwrap_or_default(),
        module: Module::default(),
    };
    let is_linked = infos.iter().any(|own| own.flags & LINK_STAGE != 0);
    let together = if is_linked { infos.len() } else { 1 };
    (0..infos.len()).for_each(|index| unsafe { handles.add(index).write(0) });
    for (first, infos) in (0..).step_by(together).zip(infos.chunks(together)) {
        let all = Program {
            sources: infos.iter().map(source).collect(),
            ..Program::default()
        };
        let (result, mut all) = creating(all, || create(infos, unsafe { handles.add(first) }));
        if result != SUCCESS {
            return result;
        }
        for (index, info) in (first..).zip(infos) {
            let uploads = (all.uploads).extract_if(.., |own| own.compiled.stage == info.stage);
            let program = Program {
                sources: vec![source(info)],
                uploads: uploads.collect(),
                ..Program::default()
            };
            let handle = Handle::Vulkan(unsafe { *handles.add(index) });
            objects().programs.insert(handle, program);
        }
    }
    SUCCESS
}

wrappers! {
    substitute;
    b"vk_icdGetInstanceProcAddr" | b"vkGetInstanceProcAddr" => fn(instance: usize, name: *const c_char) -> *mut c_void, real => {
        let found = real(instance, name);
        match CStr::from_ptr(name).to_bytes() {
            b"vkGetInstanceProcAddr" | b"vkGetDeviceProcAddr" => {
                substitute(CStr::from_ptr(name).to_bytes(), found).unwrap_or(found)
            }
            // The loader may take this one from the instance, which has a stub that asks the device.
            name @ b"vkSetDebugUtilsObjectNameEXT" => of_instance(name, found).unwrap_or(found),
            _ => found,
        }
    };
    b"vkGetDeviceProcAddr" => fn(device: usize, name: *const c_char) -> *mut c_void, real => {
        let found = real(device, name);
        substitute(CStr::from_ptr(name).to_bytes(), found).unwrap_or(found)
    };
    b"vkSetDebugUtilsObjectNameEXT" => fn(device: usize, info: &NameInfo) -> i32, real => {
        info.apply();
        real(device, info)
    };
    b"vkCreateShaderModule" => fn(device: usize, info: usize, allocator: usize, handle: *mut u64) -> i32, real => {
        let result = real(device, info, allocator, handle);
        if result == SUCCESS {
            objects().modules.insert(Handle::Vulkan(*handle), Source::default());
        }
        result
    };
    b"vkCreateComputePipelines" => fn(
        device: usize, cache: u64, count: u32, infos: *const ComputeInfo, allocator: usize, handles: *mut u64
    ) -> i32, real => create_each(
        (infos, count, handles),
        |ComputeInfo { header, flags, stage, .. }| {
            Recipe { header, flags: *flags, stages: std::slice::from_ref(stage), libraries: None }
        },
        |info, handle| real(device, cache, 1, info, allocator, handle),
    );
    b"vkCreateGraphicsPipelines" => fn(
        device: usize, cache: u64, count: u32, infos: *const StagesInfo<14>, allocator: usize, handles: *mut u64
    ) -> i32, real => create_each(
        (infos, count, handles),
        |info| info.graphics_recipe(),
        |info, handle| real(device, cache, 1, info, allocator, handle),
    );
    b"vkCreateRayTracingPipelinesKHR" => fn(
        device: usize, deferred: u64, cache: u64, count: u32, infos: *const StagesInfo<9>, allocator: usize,
        handles: *mut u64
    ) -> i32, real => create_each(
        (infos, count, handles),
        |info| info.recipe((info.rest[3] as *const Libraries).as_ref()),
        |info, handle| real(device, deferred, cache, 1, info, allocator, handle),
    );
    b"vkCreateShadersEXT" => fn(
        device: usize, count: u32, infos: *const ShaderInfo, allocator: usize, handles: *mut u64
    ) -> i32, real => create_shaders(array(infos, count), handles, |infos, handles| {
        real(device, infos.len() as u32, infos.as_ptr(), allocator, handles)
    });
    b"vkDestroyPipeline" => fn(device: usize, handle: u64, allocator: usize), real => {
        objects().programs.remove(&Handle::Vulkan(handle));
        real(device, handle, allocator)
    };
}

wrappers! {
    of_instance;
    b"vkSetDebugUtilsObjectNameEXT" => fn(device: usize, info: &NameInfo) -> i32, real => {
        info.apply();
        real(device, info)
    };
}

impl<const REST: usize> StagesInfo<REST> {
    unsafe fn recipe<'a>(&'a self, libraries: Option<&'a Libraries>) -> Recipe<'a> {
        Recipe {
            header: &self.header,
            flags: self.flags,
            stages: unsafe { array(self.stages, self.count) },
            libraries,
        }
    }

    /// A library without shaders may have any value in the pointer to its stages.
    unsafe fn graphics_recipe(&self) -> Recipe<'_> {
        const GRAPHICS_LIBRARY_CREATE_INFO: u32 = 1_000_320_002;
        const PARTS_WITH_SHADERS: u32 = 0b110;
        #[repr(C)]
        struct Parts(Header, u32);
        let libraries = unsafe { self.header.chained::<Libraries>(LIBRARY_CREATE_INFO) };
        let has_shaders = match unsafe { self.header.chained(GRAPHICS_LIBRARY_CREATE_INFO) } {
            Some(Parts(_, parts)) => parts & PARTS_WITH_SHADERS != 0,
            None => libraries.is_none_or(|own| own.count == 0),
        };
        match has_shaders {
            true => unsafe { self.recipe(libraries) },
            false => Recipe {
                header: &self.header,
                flags: self.flags,
                stages: &[],
                libraries,
            },
        }
    }
}

impl NameInfo {
    unsafe fn apply(&self) {
        let (handle, name) = (Handle::Vulkan(self.handle), || unsafe { text(self.name) });
        match self.object_type {
            OBJECT_PIPELINE | OBJECT_SHADER => objects().label_program(handle, name()),
            OBJECT_SHADER_MODULE => objects().label_module(handle, name()),
            _ => {}
        }
    }
}
