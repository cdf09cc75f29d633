//! Lays the user's `[state]` over a dispatch.

use eusim_core::dispatch::{ComputeDispatch, Scratch, ScratchBuffer};
use eusim_core::state::SimdWidth;
use eusim_isa::Program;

use super::work::Walk;
use crate::scenario::schema::State;

pub fn replace<T>(value: &mut T, given: Option<T>) {
    if let Some(given) = given {
        *value = given;
    }
}

impl State {
    pub(crate) fn simd_width(&self) -> Result<Option<SimdWidth>, String> {
        let width = |lanes| {
            SimdWidth::from_lanes(lanes)
                .ok_or_else(|| format!("`state.simd` is {lanes}, and must be 8, 16 or 32"))
        };
        self.simd.map(width).transpose()
    }

    /// All but `local_ids` and `scratch`, which take a driver to carry out.
    pub(crate) fn apply(
        &self,
        dispatch: &mut ComputeDispatch,
        program: &Program,
    ) -> Result<(), String> {
        let payload = &mut dispatch.payload;
        replace(&mut payload.simd, self.simd_width()?);
        replace(&mut payload.emit_local_id, self.emit_local_id);
        replace(&mut payload.stack_ids, self.stack_ids);
        replace(&mut payload.inline_data, self.inline_data);
        replace(&mut payload.push_source, self.push_source);
        replace(
            &mut payload.cross_thread_read_length,
            self.cross_thread_read_length,
        );
        replace(
            &mut payload.per_thread_read_length,
            self.per_thread_read_length,
        );
        replace(&mut dispatch.kernel_start, self.kernel_start);
        replace(&mut dispatch.grfs, self.grfs);
        replace(&mut dispatch.retain_denormals, self.retain_denormals);
        replace(&mut dispatch.slm, self.slm);
        replace(&mut dispatch.barriers, self.barriers);
        replace(&mut dispatch.threads_per_group, self.threads_per_group);
        replace(&mut dispatch.right_mask, self.right_mask);
        replace(
            &mut dispatch.local_size,
            self.local_size.map(|size| size.padded(1)),
        );
        replace(
            &mut dispatch.first_group,
            self.first_group.map(|group| group.padded(0)),
        );
        replace(
            &mut dispatch.end_group,
            self.end_group.map(|group| group.padded(1)),
        );
        replace(
            &mut dispatch.scratch,
            (self.scratch_surface)
                .map(|offset| Scratch::Surface(ScratchBuffer::at(offset, program.scratch_unit()))),
        );
        let walk = self.walk_order.as_deref().map(Walk::named).transpose()?;
        replace(&mut dispatch.walk_order, walk.map(|walk| walk.order));
        Ok(())
    }
}
