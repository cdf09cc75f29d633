//! The state that a dispatch or a draw runs with.

use eusim_check::{Contract, Table};
use eusim_core::counters::{DispatchCounters, DrawCounters};
use eusim_core::dispatch::{Bindings, ComputeDispatch, Scratch};
use eusim_core::draw::Draw;
use eusim_core::layout::{Layout, LayoutError};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::Stage;
use eusim_dispatch::{DispatchError, Gpu};
use eusim_eu::{Kernel, Observer};
use eusim_units::Memory;

use super::{Launch, PushedData};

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

/// What a run of some [`Work`] has counted.
pub enum Ran {
    Dispatch(DispatchCounters),
    Draw(DrawCounters),
}

impl Work {
    /// Runs work whose kernels are all known beforehand.
    pub fn run(
        &self,
        gpu: &mut Gpu,
        memory: &mut Memory,
        code: &[(&Kernel, &dyn Observer)],
    ) -> Result<Ran, DispatchError> {
        Ok(match self {
            Self::Compute(state, _) => {
                Ran::Dispatch(gpu.dispatch(memory, code[0].0, state, code[0].1)?)
            }
            Self::Draw(draw) => Ran::Draw(gpu.draw(memory, draw, code)?),
            Self::Rays(draw, launch) => {
                Ran::Draw(launch.run(gpu, memory, &draw.shaders[0], code[0])?)
            }
        })
    }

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
