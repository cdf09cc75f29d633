//! Whose a kernel is: what its program calls it, or what the driver runs it for.

use std::sync::Arc;

use eusim_core::draw::{Draw, Shader, TargetOperation, Topology};
use eusim_core::state::Stage;
use eusim_isa::Program;
use serde::{Deserialize, Serialize};

use crate::Note;

/// The starts of the names of the kernels with which Intel's runtime copies and fills memory.
const BUILT_IN_KERNELS: [&str; 4] = ["CopyBuffer", "CopyImage", "FillBuffer", "FillImage"];
/// The shared functions of the sampler and of the render targets.
const SAMPLER: u8 = 2;
const RENDER_CACHE: u8 = 5;

/// Who has written a kernel, and for whose work. Captures store a variant by its index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum KernelOrigin {
    /// The program's own kernel, or one of which nothing is known.
    #[default]
    Program,
    /// The driver's code for the program's work: OpenGL's fixed functions, or a stage that it adds.
    Generated,
    /// The driver's code for its own work: a clear, a blit, a copy or a fill.
    Driver,
}

/// What an API and a compiler call a kernel. Captures store the members in this order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    pub origin: KernelOrigin,
    /// The debug label of the kernel's pipeline or program, or else an OpenGL program's number. For
    /// the driver's own kernel, what it does.
    pub label: Option<String>,
    /// The debug label of its Vulkan shader module or OpenGL shader object.
    pub module: Option<String>,
    pub entry_point: Option<String>,
    /// Mesa's `src_hash`, as its dumps print it. All widths and variants of a shader share it.
    pub source_hash: Option<String>,
    /// Mesa's hash of this code, which names its file for `INTEL_SHADER_ASM_READ_PATH`.
    pub assembly_hash: Option<String>,
}

/// What the state that starts a kernel says of whose work it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    /// A walker starts it.
    Compute,
    /// A spawn message, or a draw that is the program's as far as its state tells.
    Ordinary,
    /// A draw whose vertex shader has no constants. If Mesa has made that shader, the draw is one of
    /// gallium's masked clears or pixel transfers, since OpenGL's fixed functions need a matrix.
    Untransformed,
    /// A draw of a rectangle list, which no API has and BLORP always uses.
    Rectangles(TargetOperation),
}

impl Usage {
    pub fn of_draw(draw: &Draw) -> Self {
        let is_plain = |own: &Shader| own.payload.stage() == Stage::Vs && own.constants.is_empty();
        match draw.fetch.topology {
            Topology::RectList => Self::Rectangles(draw.pixel.operation),
            _ if draw.shaders.first().is_some_and(is_plain) => Self::Untransformed,
            _ => Self::Ordinary,
        }
    }

    /// The usage of a draw's later shaders, once one is known to have `identity`.
    pub fn after(self, identity: &Identity) -> Self {
        match (self, identity.origin) {
            (Self::Untransformed, KernelOrigin::Program) => Self::Ordinary,
            _ => self,
        }
    }
}

impl Identity {
    /// `notes` are those about the code, and `name` is its name in Intel's runtime.
    pub(crate) fn new(
        notes: &[Arc<Note>],
        name: Option<&str>,
        usage: Usage,
        program: &Program,
    ) -> Self {
        let is_built_in = |name: &str| BUILT_IN_KERNELS.iter().any(|own| name.starts_with(own));
        let noted = notes.iter().find_map(|note| match &**note {
            Note::Identity(identity) => Some(identity),
            _ => None,
        });
        let mut identity = noted.cloned().unwrap_or_else(|| Self {
            entry_point: name.map(String::from),
            ..Self::default()
        });
        let is_drivers = match usage {
            Usage::Rectangles(operation) => {
                identity.label = purpose(operation, program).map(String::from);
                true
            }
            // An AUB file has no notes, and names built-in kernels as it does the program's.
            _ if notes.is_empty() => name.is_some_and(is_built_in),
            _ if identity.origin != KernelOrigin::Generated => false,
            Usage::Untransformed => {
                identity.label = purpose(TargetOperation::Render, program).map(String::from);
                true
            }
            Usage::Compute => true,
            Usage::Ordinary => false,
        };
        if is_drivers {
            identity.origin = KernelOrigin::Driver;
        }
        identity
    }
}

/// What one of the driver's own shaders is for, as far as its messages tell.
fn purpose(operation: TargetOperation, program: &Program) -> Option<&'static str> {
    let sends = || program.instructions.iter().filter_map(|(_, own)| own.send);
    match operation {
        TargetOperation::FastClear => Some("fast clear"),
        TargetOperation::Resolve => Some("resolve"),
        _ if sends().any(|send| send.sfid == SAMPLER) => Some("blit"),
        _ => (sends().all(|send| send.sfid == RENDER_CACHE)).then_some("clear"),
    }
}
