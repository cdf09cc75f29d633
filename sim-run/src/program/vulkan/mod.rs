//! Vulkan's shaders: what they take, and the program that runs one on ANV.
//!
//! In a stripped module, arguments have names like `set0_binding1`, `push_constants_member2` and
//! `location3`. Every element of an array of descriptors is the same resource, and so are
//! declarations that share a binding. Render targets have one sample and one view, and only the
//! channels that the shader declares are written.

mod amend;
mod glsl;
#[cfg(target_os = "linux")]
mod guest;
mod reflect;

use eusim_core::state::Stage;
use serde::{Deserialize, Serialize};

use super::interface::{Interface, Member, Scalar};
use crate::compile::{Language, Source};
use crate::error::Result;
#[cfg(target_os = "linux")]
pub use guest::run;

/// What the guest has to know of the user's file, beside its [`Interface`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pipeline {
    module: Vec<u32>,
    /// The stage and the name of each entry point that is to run, in the pipeline's order.
    entries: Vec<(Stage, String)>,
    /// The SPIR-V capabilities that the module declares, but for some that it does not use.
    capabilities: Vec<u32>,
    constants: Vec<Constant>,
    /// The constant for the workgroup's size, if eusim chose its value.
    #[serde(skip)]
    unset_width: Option<u32>,
    /// The width that a compute, task or mesh shader must have.
    subgroup_size: Option<u32>,
    /// One for each of the interface's resources.
    bindings: Vec<Binding>,
    /// Each vector of each of the interface's inputs.
    inputs: Vec<Varying>,
    /// The outputs of the last stage, if that is a control or a fragment shader.
    outputs: Vec<Varying>,
    built_ins: BuiltIns,
    primitive: Primitive,
    /// The domain, the spacing and the winding, as SPIR-V's execution modes. Either tessellation stage
    /// may declare them, so the supplied one has them all.
    tessellation_modes: Vec<u32>,
    /// The size of patch that a tessellation shader seems to be written for.
    patch_vertices: u8,
    writes_depth: bool,
}

/// A specialisation constant that the user has set.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Constant {
    id: u32,
    size: u32,
    bits: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Binding {
    route: Route,
    /// The fewest bytes that a block can have.
    size: u32,
    /// The members of a block that the guest fills with addresses. The interface leaves them out.
    pointers: Vec<Pointer>,
    /// Whether each invocation loops over the whole of a block's runtime array.
    is_list: bool,
}

/// How a resource reaches the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Route {
    UniformBuffer,
    StorageBuffer,
    UniformTexelBuffer,
    StorageTexelBuffer,
    SampledImage,
    CombinedImageSampler,
    StorageImage,
    /// With its index among the subpass's input attachments.
    InputAttachment(u32),
    Sampler {
        compares: bool,
        filters: bool,
    },
    PushConstants,
    /// Through a buffer device address in another block.
    Address,
    /// From the task shader that the guest supplies.
    TaskPayload,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Pointer {
    member: Member,
    /// The index of the resource that it points to.
    target: usize,
}

/// A scalar or a vector that one stage passes to the next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Varying {
    location: u32,
    component: u32,
    scalar: Scalar,
    rows: u32,
    rate: Rate,
}

/// What a varying has one value for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Rate {
    Vertex,
    Patch,
    Primitive,
}

/// The built-ins of a vertex that the first stage may read, beside the position.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct BuiltIns {
    has_point_size: bool,
    clip_distances: u32,
    cull_distances: u32,
}

/// What the draw's vertices must be grouped into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Primitive {
    Point,
    Line,
    LineWithAdjacency,
    Triangle,
    TriangleWithAdjacency,
    Patch,
}

impl Pipeline {
    fn has(&self, stage: Stage) -> bool {
        self.entries.iter().any(|(own, _)| *own == stage)
    }
}

impl Route {
    fn is_descriptor(self) -> bool {
        !matches!(
            self,
            Self::PushConstants | Self::Address | Self::TaskPayload
        )
    }
}

/// GLSL is for Vulkan if it uses what only Vulkan has, and SPIR-V unless it shows otherwise.
pub fn is_for_vulkan(source: &Source) -> bool {
    match reflect::words(source.bytes) {
        Some(words) => !reflect::is_for_another_api(&words),
        // OpenGL's reader says what is wrong with a file that should have been a module.
        None if Language::of(source.path, source.bytes) == Some(Language::Spirv) => false,
        None => glsl::is_for_vulkan(source),
    }
}

/// Compiles GLSL to SPIR-V, and reads what the module takes and gives.
pub fn reflect(source: &Source) -> Result<(Pipeline, Interface)> {
    match reflect::words(source.bytes) {
        Some(words) => reflect::reflect(&words, source.choice),
        None => {
            let (words, choice) = glsl::compile(source)?;
            reflect::reflect(&words, &choice)
        }
    }
}
