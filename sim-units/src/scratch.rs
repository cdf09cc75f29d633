//! Where a shader's scratch space lies.

use eusim_core::dispatch::{Bindings, GpuAddress, Scratch};
use eusim_core::size::Bytes;

use crate::{Memory, SurfaceState};

/// A scratch space, which has a slot of `per_thread` bytes for each hardware thread.
#[derive(Clone, Copy, Debug)]
pub struct ScratchSpace {
    pub start: GpuAddress,
    pub per_thread: Bytes,
}

impl ScratchSpace {
    /// A shader's scratch spaces. From XeHPG on, the surface after the one that r0 names may be a
    /// second space.
    pub fn of(scratch: Scratch, bindings: &Bindings, memory: &Memory) -> [Option<Self>; 2] {
        let bases = bindings.bases;
        let surface = |offset: u32| {
            let state = memory.get(bases.surface_state + u64::from(offset)).ok()?;
            let (start, per_thread) = SurfaceState::new(state).scratch_space()?;
            Some(Self { start, per_thread })
        };
        match scratch {
            Scratch::None => [None; 2],
            Scratch::Slots { base, per_thread } => {
                let start = bases.general_state.wrapping_add(base);
                [Some(Self { start, per_thread }), None]
            }
            Scratch::Surface(buffer) => {
                [0, 64].map(|later| surface(buffer.offset().0.wrapping_add(later)))
            }
        }
    }
}
