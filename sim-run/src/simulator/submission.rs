//! What every input hands the simulator: state, kernels, and what the code was compiled for.

use std::collections::BTreeMap;
use std::sync::Arc;

use eusim_check::{Contract, Table};
use eusim_core::dispatch::{Bindings, ComputeDispatch, Scratch};
use eusim_core::draw::Draw;
use eusim_core::layout::{FieldKind, Layout, LayoutError};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::Stage;
use eusim_core::traffic::Target;
use eusim_device::LoadedKernel;
use eusim_isa::container::ze_info::KernelInfo;
use eusim_units::Memory;

use super::declared::Metadata;
use super::launch::Launch;
use super::pushed::PushedData;
use crate::against::rebound::TypedBuffer;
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

/// How much a dispatch matters to the run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// A dispatch that leads up to the chosen one in a replay, and is not checked. It is timed
    /// only to fill the caches.
    Leading,
    /// A live program's dispatch, where another is chosen.
    Unchosen,
    /// A dispatch of a run in which none is chosen. Each adds to its kernels' profiles.
    Summed,
    /// A dispatch that is reported in full, as a scenario's always is.
    Chosen,
}

#[derive(Clone)]
pub enum Work {
    /// Only a scenario can name the parts of the pushed data.
    Compute(Box<ComputeDispatch>, Option<PushedData>),
    Draw(Box<Draw>),
    /// The draw holds the bindless shader alone.
    Rays(Box<Draw>, Launch),
}

/// How one kernel's threads start.
pub struct Start {
    pub layout: Layout,
    /// The first instruction, from the instruction base.
    pub at: Bytes,
    pub grfs: Grfs,
    /// The lanes that are on in every thread.
    pub always_on: u32,
}

impl Work {
    pub fn stages(&self) -> Vec<Stage> {
        match self {
            Self::Compute(..) => vec![Stage::Cs],
            Self::Draw(draw) | Self::Rays(draw, _) => {
                draw.shaders.iter().map(|own| own.payload.stage()).collect()
            }
        }
    }

    pub fn starts(&self, generation: Generation) -> Result<Vec<Start>, LayoutError> {
        let start = |layout: Result<_, _>, at, grfs, always_on| {
            layout.map(|layout| Start {
                layout,
                at,
                grfs,
                always_on,
            })
        };
        match self {
            Self::Compute(state, _) => {
                let layout = state.layout(generation);
                Ok(vec![start(
                    layout,
                    state.kernel_start,
                    state.grfs,
                    state.right_mask,
                )?])
            }
            Self::Draw(draw) | Self::Rays(draw, _) => (draw.shaders.iter())
                .map(|own| start(own.layout(generation), own.kernel_start, own.grfs, 0))
                .collect(),
        }
    }

    pub fn scratch(&self) -> Vec<(Scratch, Bindings)> {
        match self {
            Self::Compute(state, _) => vec![(state.scratch, state.bindings)],
            Self::Draw(draw) | Self::Rays(draw, _) => draw
                .shaders
                .iter()
                .map(|own| (own.scratch, own.bindings))
                .collect(),
        }
    }

    pub fn pushed(&self) -> Option<&PushedData> {
        match self {
            Self::Compute(_, pushed) => pushed.as_ref(),
            _ => None,
        }
    }

    /// What the hardware delivers to each shader, for the checker.
    pub fn contracts(
        &self,
        generation: Generation,
        memory: &Memory,
    ) -> Result<Vec<Contract>, LayoutError> {
        match self {
            Self::Compute(state, pushed) => {
                let (layout, address) = (state.layout(generation)?, state.indirect_data);
                let table = (pushed.as_ref())
                    .map_or_else(|| Table::opaque(address), |own| own.table(address));
                Ok(vec![Contract::of_dispatch(layout, state, table, memory)])
            }
            Self::Draw(draw) | Self::Rays(draw, _) => Contract::of_draw(generation, draw, memory),
        }
    }
}

/// A kernel that neither a scenario nor Intel's runtime names is known by its stage and its checksum.
pub fn name_of(code: &LoadedKernel, stage: Stage) -> String {
    code.name.clone().unwrap_or_else(|| id_of(code, stage))
}

pub(super) fn id_of(code: &LoadedKernel, stage: Stage) -> String {
    format!("{stage}-{:08x}", code.checksum)
}
