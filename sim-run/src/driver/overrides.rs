//! Lays the user's settings over what a driver programmed, and notes which of them found no use.

use std::collections::BTreeSet;
use std::sync::Arc;

use eusim_compare::dispatch::{Role, Work};
use eusim_core::draw::{Draw, Shader};
use eusim_core::platform::Generation;
use eusim_core::state::{PayloadState, Stage};
use eusim_device::LoadedKernel;
use eusim_rebind::Refusal;

use super::unmet::{Scope, Unmet};
use crate::record::Record;
use crate::scenario::schema::{Settings, WidthChoice};
use crate::scenario::state::{State, StateError};
use crate::simulator::{CompiledFor, Submission};

pub(super) struct Overrides {
    settings: Settings,
    generation: Generation,
    /// The stages of the dispatches that took the settings.
    stages: BTreeSet<Stage>,
    /// The lanes and polygons of their compute and fragment kernels.
    widths: BTreeSet<(u32, u32)>,
    has_corrupted: bool,
}

fn fragment_width(shader: &Shader) -> Option<(u32, u32)> {
    match shader.payload {
        PayloadState::Fs(payload) => Some((shader.payload.simd().lanes(), payload.polygons)),
        _ => None,
    }
}

impl WidthChoice {
    fn fits(self, (lanes, polygons): (u32, u32)) -> bool {
        self.simd.is_none_or(|own| own == lanes) && self.polygons.is_none_or(|own| own == polygons)
    }

    /// Turns the other widths off. A draw that lacks this one, as a driver's clear may, stays as it is.
    fn force(self, draw: &mut Draw, code: &mut Vec<Arc<LoadedKernel>>) {
        let widths = draw.shaders.iter().filter_map(fragment_width);
        let fitting = widths.filter(|&width| self != Self::default() && self.fits(width));
        let Some(width) = fitting.min_by_key(|&(_, polygons)| polygons) else {
            return;
        };
        let both = std::mem::take(&mut draw.shaders)
            .into_iter()
            .zip(std::mem::take(code));
        (draw.shaders, *code) = both
            .filter(|(shader, _)| fragment_width(shader).is_none_or(|own| own == width))
            .unzip();
    }
}

impl Overrides {
    pub fn new(settings: Settings, generation: Generation) -> Self {
        Self {
            settings,
            generation,
            stages: BTreeSet::new(),
            widths: BTreeSet::new(),
            has_corrupted: false,
        }
    }

    pub fn chosen(&self) -> Option<u64> {
        self.settings.dispatch
    }

    pub fn submission(
        &mut self,
        mut work: Work,
        mut code: Vec<Arc<LoadedKernel>>,
        role: Role,
    ) -> Result<Submission, StateError> {
        let is_taken = role >= Role::Summed;
        let programmed = is_taken
            .then(|| self.apply(&mut work, &mut code))
            .transpose()?;
        Ok(Submission {
            work,
            code,
            role,
            compiled_for: CompiledFor {
                work: programmed.flatten(),
                ..CompiledFor::default()
            },
            rebind: self.settings.rebind.clone().filter(|_| is_taken),
            corrupt: self.settings.state.corruption().filter(|_| is_taken),
        })
    }

    /// If this changes how the code starts, gives the driver's work, which is what the code assumes.
    fn apply(
        &mut self,
        work: &mut Work,
        code: &mut Vec<Arc<LoadedKernel>>,
    ) -> Result<Option<Work>, StateError> {
        self.stages.extend(work.stages());
        let Settings {
            state,
            shader: width,
            ..
        } = &self.settings;
        match work {
            Work::Compute(dispatch, _) => {
                self.widths.insert((dispatch.payload.simd.lanes(), 1));
                let programmed = dispatch.clone();
                state.apply_to_programmed(dispatch, code[0].kernel.program())?;
                let is_same_code = dispatch.kernel_start == programmed.kernel_start;
                Ok((is_same_code && *dispatch != programmed)
                    .then_some(Work::Compute(programmed, None)))
            }
            Work::Draw(draw) | Work::Rays(draw, _) => {
                self.widths
                    .extend(draw.shaders.iter().filter_map(fragment_width));
                width.force(draw, code);
                if state.stages().next().is_none() {
                    return Ok(None);
                }
                let programmed = draw.clone();
                state.apply_to_draw(draw)?;
                let mut layouts = draw
                    .shaders
                    .iter()
                    .flat_map(|own| own.layout(self.generation));
                self.has_corrupted |= state.corruption().is_some_and(|(stage, field)| {
                    layouts.any(|own| {
                        own.stage == stage && own.fields.iter().any(|own| own.kind == field)
                    })
                });
                Ok((draw.shaders != programmed.shaders).then_some(Work::Draw(programmed)))
            }
        }
    }

    pub fn unmet(&self, record: &Record, shows_thread: bool) -> Option<Unmet> {
        let Settings {
            state,
            dispatch,
            shader: width,
            ..
        } = &self.settings;
        let scope = Scope(*dispatch);
        if let Some(chosen) = dispatch.filter(|&chosen| chosen >= record.dispatches) {
            return Some(Unmet::Dispatch(chosen, record.dispatches));
        }
        if let Some(cause) = (record.pixel.as_ref()).and_then(|own| own.why_unwritten(*dispatch)) {
            return Some(Unmet::Pixel(cause));
        }
        if shows_thread && record.traces.is_empty() && record.pixel.is_none() {
            return Some(Unmet::Thread(dispatch.unwrap_or(0)));
        }
        if state.compute_keys() != State::default() && !self.stages.contains(&Stage::Cs) {
            return Some(Unmet::ComputeState(scope));
        }
        if let Some((stage, _)) = state
            .stages()
            .find(|(stage, _)| !self.stages.contains(stage))
        {
            return Some(Unmet::StageState(stage, scope));
        }
        if let Some((stage, field)) = state.corruption().filter(|_| !self.has_corrupted) {
            return Some(Unmet::State(StateError::NotDelivered(stage, field)));
        }
        if *width != WidthChoice::default() && !self.widths.iter().any(|&own| width.fits(own)) {
            let names = self.widths.iter().map(|&(lanes, polygons)| match polygons {
                1 => format!("SIMD{lanes}"),
                _ => format!("SIMD{lanes} with {polygons} polygons"),
            });
            let names = names.reduce(|all, name| all + ", " + &name);
            return Some(Unmet::Width(
                scope,
                names.unwrap_or("no fragment shader".into()),
            ));
        }
        let rebound = self.settings.rebind.as_ref().and_then(|own| own.stage);
        if let Some(stage) = rebound.filter(|stage| !self.stages.contains(stage)) {
            return Some(Unmet::RebindStage(stage, scope));
        }
        // A word or a field may suit only some stages. One that suits none is misspelt.
        let is_misspelt = |refusal: &&Refusal| {
            matches!(refusal, Refusal::Words(_) | Refusal::UnknownField(_))
                || refusal.is_of_layout()
        };
        let rebindings = record
            .profiles
            .iter()
            .filter_map(|own| own.kernel.rebinding.as_ref());
        let misspelt: Option<Vec<_>> = rebindings
            .map(|own| own.as_ref().err().filter(is_misspelt))
            .collect();
        misspelt?.pop().cloned().map(Unmet::Rebind)
    }
}
