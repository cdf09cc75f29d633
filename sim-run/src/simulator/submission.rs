//! What every input hands the simulator: state, kernels, and what the code was compiled for.

use std::collections::BTreeMap;
use std::sync::Arc;

use eusim_compare::dispatch::{Role, Work};
use eusim_compare::rebound::TypedBuffer;
use eusim_core::layout::{FieldKind, Layout};
use eusim_core::size::Grfs;
use eusim_core::state::Stage;
use eusim_core::traffic::Target;
use eusim_device::LoadedKernel;
use eusim_isa::container::ze_info::KernelInfo;

use super::declared::Metadata;
use crate::record::Argument;

/// One dispatch or draw, with the user's state laid over the driver's.
pub struct Submission {
    pub work: Work,
    /// The code of each of the work's shaders.
    pub code: Vec<Arc<LoadedKernel>>,
    pub role: Role,
    pub compiled_for: CompiledFor,
    pub rebind: Option<eusim_rebind::Choices>,
    /// The field that gets garbage after the fill.
    pub corrupt: Option<(Stage, FieldKind)>,
}

/// What is known of the payload that the code expects.
#[derive(Default)]
pub struct CompiledFor {
    /// The work with the state that the code assumes.
    pub work: Option<Work>,
    /// The register in which the code looks for a field, by the field's name.
    pub places: BTreeMap<String, Grfs>,
    /// The layout that symbolic assembly was read for. Such code is always rebound.
    pub symbolic: Option<Layout>,
    pub info: Option<KernelInfo>,
    /// What names a compute dispatch's arguments and lines, and what a check holds it against.
    pub metadata: Option<Metadata>,
    /// The name of each of a scenario's buffers, by each way in which a message can reach it.
    pub buffers: BTreeMap<Target, Argument>,
    /// A scenario's buffers with their types, in which a rebinding's differences are told.
    pub typed: Vec<TypedBuffer>,
}

/// A kernel that neither a scenario nor Intel's runtime names is known by its stage and its checksum.
pub fn name_of(code: &LoadedKernel, stage: Stage) -> String {
    code.name.clone().unwrap_or_else(|| id_of(code, stage))
}

pub(super) fn id_of(code: &LoadedKernel, stage: Stage) -> String {
    format!("{stage}-{:08x}", code.checksum)
}
