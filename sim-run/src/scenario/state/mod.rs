//! The user's `[state]`, and how it is laid over what a driver programs.

mod error;
mod stages;
mod tessellation;
mod walk;

use eusim_core::dispatch::{ComputeDispatch, Scratch, ScratchBuffer};
use eusim_core::draw::Draw;
use eusim_core::layout::FieldKind;
use eusim_core::size::{Bytes, Grfs, Units32};
use eusim_core::state::{PushSource, SimdWidth, Stage};
use eusim_isa::Program;
use serde::Deserialize;

use super::dimensions::Dimensions;
pub use error::StateError;
pub use stages::route_attributes;
use stages::{StageKeys, replace, simd_width};
pub use walk::{WALK_ORDERS, walk_order};

/// The `[state]` table. Each key replaces what the driver would derive.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct State {
    pub simd: Option<u32>,
    pub local_ids: Option<LocalIds>,
    pub emit_local_id: Option<[bool; 3]>,
    pub stack_ids: Option<bool>,
    pub inline_data: Option<bool>,
    pub push_source: Option<PushSource>,
    pub cross_thread_read_length: Option<Units32>,
    pub per_thread_read_length: Option<Units32>,
    pub kernel_start: Option<Bytes>,
    pub grfs: Option<Grfs>,
    pub retain_denormals: Option<bool>,
    pub scratch: Option<Bytes>,
    pub scratch_surface: Option<Bytes>,
    pub slm: Option<Bytes>,
    pub barriers: Option<u32>,
    pub threads_per_group: Option<u32>,
    pub right_mask: Option<u32>,
    pub local_size: Option<Dimensions>,
    pub walk_order: Option<String>,
    pub first_group: Option<Dimensions>,
    pub end_group: Option<Dimensions>,
    pub vs: Option<Box<stages::Vs>>,
    pub tcs: Option<Box<stages::Tcs>>,
    pub tes: Option<Box<stages::Tes>>,
    pub gs: Option<Box<stages::Gs>>,
    pub fs: Option<Box<stages::Fs>>,
    pub task: Option<Box<stages::Task>>,
    pub mesh: Option<Box<stages::Mesh>>,
    pub bs: Option<Box<stages::Bs>>,
}

/// Who makes the local IDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LocalIds {
    Hardware,
    Driver,
}

impl State {
    pub fn simd_width(&self) -> Result<Option<SimdWidth>, StateError> {
        simd_width("state.simd", self.simd)
    }

    /// The tables of graphics and bindless stages that are given.
    pub fn stages(&self) -> impl Iterator<Item = (Stage, &dyn StageKeys)> {
        fn entry(
            stage: Stage,
            keys: &Option<Box<impl StageKeys>>,
        ) -> Option<(Stage, &dyn StageKeys)> {
            Some((stage, keys.as_deref()?))
        }
        let all = [
            entry(Stage::Vs, &self.vs),
            entry(Stage::Tcs, &self.tcs),
            entry(Stage::Tes, &self.tes),
            entry(Stage::Gs, &self.gs),
            entry(Stage::Fs, &self.fs),
            entry(Stage::Task, &self.task),
            entry(Stage::Mesh, &self.mesh),
            entry(Stage::Bs, &self.bs),
        ];
        all.into_iter().flatten()
    }

    /// The keys that are in no stage's table, and so are for compute.
    pub fn compute_keys(&self) -> Self {
        Self {
            vs: None,
            tcs: None,
            tes: None,
            gs: None,
            fs: None,
            task: None,
            mesh: None,
            bs: None,
            ..self.clone()
        }
    }

    /// The field that is to get garbage.
    pub fn corruption(&self) -> Option<(Stage, FieldKind)> {
        (self.stages()).find_map(|(stage, keys)| Some((stage, keys.corrupt()?)))
    }

    pub fn apply_to_draw(&self, draw: &mut Draw) -> Result<(), StateError> {
        self.stages().try_for_each(|(stage, keys)| {
            let applied = keys.apply(stage, draw);
            applied.map_err(|cause| StateError::InStage(stage, Box::new(cause)))
        })
    }

    /// Applies the keys to a dispatch whose local IDs and scratch space a real driver has made.
    pub fn apply_to_programmed(
        &self,
        dispatch: &mut ComputeDispatch,
        program: &Program,
    ) -> Result<(), StateError> {
        if self.local_ids.is_some() {
            return Err(StateError::LocalIds);
        }
        match (self.scratch, &mut dispatch.scratch) {
            (None, _) => {}
            (Some(size), Scratch::Slots { per_thread, .. }) => *per_thread = size,
            (Some(_), _) => return Err(StateError::ScratchSurface),
        }
        self.apply(dispatch, program)
    }

    /// Applies every key but `local_ids` and `scratch`, which take a driver to carry out.
    pub fn apply(
        &self,
        dispatch: &mut ComputeDispatch,
        program: &Program,
    ) -> Result<(), StateError> {
        let payload = &mut dispatch.payload;
        replace(&mut payload.simd, self.simd_width()?);
        replace(&mut payload.emit_local_id, self.emit_local_id);
        replace(&mut payload.stack_ids, self.stack_ids);
        replace(&mut payload.inline_data, self.inline_data);
        replace(&mut payload.push_source, self.push_source);
        let (cross_thread, per_thread) =
            (self.cross_thread_read_length, self.per_thread_read_length);
        replace(&mut payload.cross_thread_read_length, cross_thread);
        replace(&mut payload.per_thread_read_length, per_thread);
        replace(&mut dispatch.kernel_start, self.kernel_start);
        replace(&mut dispatch.grfs, self.grfs);
        replace(&mut dispatch.retain_denormals, self.retain_denormals);
        replace(&mut dispatch.slm, self.slm);
        replace(&mut dispatch.barriers, self.barriers);
        replace(&mut dispatch.threads_per_group, self.threads_per_group);
        replace(&mut dispatch.right_mask, self.right_mask);
        let padded = |given: Option<Dimensions>, rest| given.map(|given| given.padded(rest));
        replace(&mut dispatch.local_size, padded(self.local_size, 1));
        replace(&mut dispatch.first_group, padded(self.first_group, 0));
        replace(&mut dispatch.end_group, padded(self.end_group, 1));
        if let Some(offset) = self.scratch_surface {
            dispatch.scratch = Scratch::Surface(ScratchBuffer::at(offset, program.scratch_unit()));
        }
        if let Some(name) = &self.walk_order {
            dispatch.walk_order = walk_order(name)?;
        }
        Ok(())
    }
}
