//! What eusim, the host and the guest pass to each other.

use eusim_core::state::Stage;
use eusim_isa::Program;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The files through which the three processes talk.
pub(super) const REQUEST: &str = "request.json";
pub(super) const LOG: &str = "log";
pub(super) const INTERFACE: &str = "interface.json";
pub(crate) const FAILURE: &str = "failure.json";

#[derive(Serialize, Deserialize)]
pub(super) struct Request {
    pub platform: String,
    /// The stage that the scenario runs.
    pub stage: Stage,
    /// The shaders to link into one program.
    pub shaders: Vec<(Stage, Code)>,
    pub patch_vertices: u8,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Code {
    Glsl(String),
    Spirv {
        module: Vec<u8>,
        entry: String,
        /// Each specialisation constant's ID and bits.
        constants: Vec<(u32, u32)>,
    },
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Failure {
    /// The index, in the request, of the shader that the message is about.
    pub shader: Option<usize>,
    pub message: String,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self {
            shader: None,
            message,
        }
    }
}

/// Whether `uploaded` is the code of `compiled`, apart from the relocations that a driver patches.
pub(crate) fn is_uploaded_as(compiled: &Program, uploaded: &Program) -> bool {
    let patched = compiled.relocation_placeholders().map(|index| index.get());
    let patched = patched.collect_vec();
    let pairs = compiled.instructions.iter().zip(&uploaded.instructions);
    uploaded.instructions.len() <= compiled.instructions.len()
        && (pairs.enumerate())
            .all(|(at, (own, other))| own.1.is_equivalent(&other.1) || patched.contains(&at))
}
