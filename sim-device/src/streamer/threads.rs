//! The state that every kind of thread has: its registers and scratch space, and its group's
//! width, SLM and barriers.

use eusim_core::dispatch::{Scratch, ScratchBuffer};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::SimdWidth;

use crate::CommandError;
use crate::commands::{Field, Packet, state_compute_mode};

/// The size for each code of Shared Local Memory Size.
const SLM_KIB: [u32; 15] = [0, 1, 2, 4, 8, 16, 32, 64, 24, 48, 96, 128, 192, 256, 384];
/// The size for each code of Preferred SLM Allocation Size.
const PREFERRED_SLM_KIB: [u32; 11] = [0, 16, 32, 64, 96, 128, 160, 192, 224, 256, 384];
/// Xe-HPG's sizes for the codes from 8 on. Code 0 there asks for all of the SLM.
const XE_HPG_PREFERRED_SLM_KIB: [u32; 8] = [0, 16, 32, 64, 96, 128, 192, 256];
/// The count for each code of Number Of Barriers.
const BARRIERS: [u32; 8] = [0, 1, 2, 4, 8, 16, 24, 32];

/// How `STATE_COMPUTE_MODE` divides an EU's registers among its threads.
#[derive(Clone, Copy, Default)]
pub(super) struct RegisterMode {
    large_grf: bool,
    /// Whether each thread gets the registers that its own state asks for, as on Xe3.
    pub is_variable: bool,
}

impl RegisterMode {
    pub fn set(&mut self, command: Packet) {
        use state_compute_mode::*;
        if command.flag(LARGE_GRF_MODE_MASK) {
            self.large_grf = command.flag(LARGE_GRF_MODE);
        }
        if command.flag(VARIABLE_REGISTER_SIZE_MASK) {
            self.is_variable = command.flag(VARIABLE_REGISTER_SIZE);
        }
    }

    /// The registers of a thread of the 3D pipeline, whose state has Registers Per Thread in `field`.
    /// That field counts only while Enable Variable Register Size Allocation is set.
    pub fn graphics_grfs(self, state: Packet, field: Field) -> Grfs {
        match self.is_variable && state.has(field) {
            true => Grfs(32 * (state.get(field) + 1)),
            false => Grfs(128),
        }
    }

    /// Like [`Self::graphics_grfs`], but only compute threads can have the large register file.
    pub fn compute_grfs(self, descriptor: Packet, field: Field) -> Grfs {
        match self.large_grf && !self.is_variable {
            true => Grfs(256),
            false => self.graphics_grfs(descriptor, field),
        }
    }
}

/// Decodes Scratch Space Base Pointer and Per-Thread Scratch Space.
pub(super) fn scratch_slots(state: Packet, base: Field, size: Field) -> Scratch {
    Scratch::Slots {
        base: state.address(base),
        per_thread: Bytes(1024 << state.get(size)),
    }
}

/// Decodes Scratch Space Buffer.
pub(super) fn scratch_surface(state: Packet, buffer: Field) -> Scratch {
    Scratch::Surface(ScratchBuffer {
        value: state.get(buffer),
        unit: ScratchBuffer::SURFACE_STATE,
    })
}

pub(super) fn simd_size(state: Packet, field: Field) -> Result<SimdWidth, CommandError> {
    use SimdWidth::{Simd8, Simd16, Simd32};
    state.pick(field, &[Simd8, Simd16, Simd32])
}

pub(super) fn slm_size(state: Packet, field: Field) -> Result<Bytes, CommandError> {
    Ok(Bytes(1024 * state.pick(field, &SLM_KIB)?))
}

/// The part of a subslice's SLM that its groups are to share, or `None` for all of it.
pub(super) fn preferred_slm(
    state: Packet,
    field: Field,
    generation: Generation,
) -> Result<Option<Bytes>, CommandError> {
    let kib = match (
        generation.caps().preferred_slm_defaults_to_max,
        state.get(field),
    ) {
        _ if !state.has(field) => return Ok(None),
        (true, 0) => return Ok(None),
        (true, code @ 8..) => XE_HPG_PREFERRED_SLM_KIB[code as usize - 8],
        (true, _) => return Err(state.reserved(field)),
        (false, _) => state.pick(field, &PREFERRED_SLM_KIB)?,
    };
    Ok(Some(Bytes(1024 * kib)))
}

/// The count of barriers, from Number Of Barriers and Barrier Enable.
pub(super) fn barriers(state: Packet, count: Field, enable: Field) -> u32 {
    BARRIERS[state.get(count) as usize].max(state.get(enable))
}

/// The work-items of a group whose last thread has the lanes of `right_mask`.
pub(super) fn items_in_group(threads: u32, simd: SimdWidth, right_mask: u32) -> u32 {
    threads.saturating_sub(1) * simd.lanes() + (right_mask << (32 - simd.lanes())).count_ones()
}
