//! The state that a driver programs for one dispatch. The dispatcher sees nothing else.

use std::sync::Arc;

use crate::layout::{Layout, LayoutError};
use crate::platform::Generation;
use crate::size::{Bytes, Grfs};
use crate::state::{ComputePayload, PayloadState};

/// An address in the GPU's virtual address space.
pub type GpuAddress = u64;

/// What `STATE_BASE_ADDRESS` and its companions set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BaseAddresses {
    /// The base of 32-bit stateless accesses.
    pub general_state: GpuAddress,
    pub surface_state: GpuAddress,
    pub binding_table_pool: GpuAddress,
    pub bindless_surface_state: GpuAddress,
    pub dynamic_state: GpuAddress,
    pub bindless_sampler_state: GpuAddress,
    pub instruction: GpuAddress,
}

/// Where a thread's messages find their surfaces and samplers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bindings {
    pub bases: BaseAddresses,
    /// The binding table's offset from the binding table pool's base.
    pub binding_table: Bytes,
    /// The sampler states' offset from the dynamic state base.
    pub sampler_states: Bytes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scratch {
    #[default]
    None,
    /// Scratch space before Xe-HPG: each thread finds in r0 the offset of its slot from the general
    /// state base.
    Slots { base: u64, per_thread: Bytes },
    /// Scratch space from Xe-HPG on: a surface, which the hardware divides among the threads.
    Surface(ScratchBuffer),
}

impl Scratch {
    /// The same state, for a kernel that takes a [`ScratchBuffer`] to count in `unit`.
    pub fn read_in(self, unit: Bytes) -> Self {
        match self {
            Self::Surface(buffer) => Self::Surface(ScratchBuffer { unit, ..buffer }),
            other => other,
        }
    }
}

/// The state's Scratch Space Buffer. The hardware copies it to r0.5 and gives it no meaning: the
/// kernel makes a descriptor of it, so its unit is an agreement between driver and compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScratchBuffer {
    pub value: u32,
    /// What the kernel's code takes the value to count in. The dispatcher does not use it.
    pub unit: Bytes,
}

impl ScratchBuffer {
    /// The size of a surface state, which is the unit that Intel specifies.
    pub const SURFACE_STATE: Bytes = Bytes(64);
    /// The unit that makes r0.5, as it stands, a descriptor without ExBSO. Mesa uses it on Xe-HPG.
    pub const UNSHIFTED: Bytes = Bytes(16);

    pub fn at(offset: Bytes, unit: Bytes) -> Self {
        let value = offset.0 / unit.0;
        Self { value, unit }
    }

    /// The offset of the scratch surface's state from the surface state base.
    pub fn offset(self) -> Bytes {
        Bytes(self.value.wrapping_mul(self.unit.0))
    }
}

/// The order in which the walker numbers a group's work-items, fastest dimension first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WalkOrder {
    #[default]
    Xyz,
    Xzy,
    Yxz,
    Yzx,
    Zxy,
    Zyx,
    /// `Yxz` with the Tile Layout "TileY 32bpe": columns of four rows, from left to right, and then
    /// the next four rows.
    TileY,
}

impl WalkOrder {
    pub const ALL: [Self; 7] = {
        use WalkOrder::*;
        [Xyz, Xzy, Yxz, Yzx, Zxy, Zyx, TileY]
    };

    /// The dimensions, fastest first.
    pub const fn axes(self) -> [usize; 3] {
        match self {
            Self::Xyz => [0, 1, 2],
            Self::Xzy => [0, 2, 1],
            Self::Yxz | Self::TileY => [1, 0, 2],
            Self::Yzx => [1, 2, 0],
            Self::Zxy => [2, 0, 1],
            Self::Zyx => [2, 1, 0],
        }
    }

    /// The local ID of the `item`th work-item of a group of this `size`. The slowest dimension
    /// does not wrap.
    pub fn local_id(self, size: [u32; 3], item: u32) -> [u32; 3] {
        let [fast, middle, slow] = self.axes();
        let size = size.map(|length| length.max(1));
        let plane = size[fast].saturating_mul(size[middle]);
        let (in_plane, mut id) = (item % plane, [0; 3]);
        let band = match self {
            Self::TileY => size[fast].min(4),
            _ => size[fast],
        };
        id[fast] = in_plane % band + in_plane / band.saturating_mul(size[middle]) * band;
        id[middle] = in_plane / band % size[middle];
        id[slow] = item / plane;
        id
    }
}

/// A compute walker with its interface descriptor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ComputeDispatch {
    pub payload: ComputePayload,
    /// The layout that is delivered in place of the hardware's, to code that was rebound to it.
    pub proposed: Option<Arc<Layout>>,
    /// The first instruction's offset from the instruction base.
    pub kernel_start: Bytes,
    pub grfs: Grfs,
    /// The initial state of cr0's denormal bits.
    pub retain_denormals: bool,
    pub bindings: Bindings,
    pub scratch: Scratch,
    pub slm: Bytes,
    /// The part of a subslice's SLM that its groups share, or `None` for all of it.
    pub preferred_slm: Option<Bytes>,
    pub barriers: u32,
    pub threads_per_group: u32,
    /// Whether fused EUs take their threads one by one, and not in pairs. It changes only timing.
    pub fusion_disabled: bool,
    /// The lanes that are on in a group's last thread.
    pub right_mask: u32,
    /// The shape for which the walker generates local IDs.
    pub local_size: [u32; 3],
    pub walk_order: WalkOrder,
    pub first_group: [u32; 3],
    /// One past the last group ID in each dimension.
    pub end_group: [u32; 3],
    /// The address of the cross-thread data, followed by each thread's block. Before Xe-HPG
    /// the dispatcher pushes it; later it passes the offset from the general state base in r0, and
    /// the kernel loads it.
    pub indirect_data: GpuAddress,
    /// The length of the indirect data, which changes no payload.
    pub indirect_length: Bytes,
    /// The walker's inline data, of which one register's worth is delivered.
    pub inline_data: [u8; 64],
}

impl ComputeDispatch {
    pub fn layout(&self, generation: Generation) -> Result<Layout, LayoutError> {
        match &self.proposed {
            Some(proposed) => Ok(Layout::clone(proposed)),
            None => Layout::new(generation, &PayloadState::Cs(self.payload)),
        }
    }
}
