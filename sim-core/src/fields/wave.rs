//! The table's rows for a GPU that preloads a wave's scalar and vector registers. The names and the
//! order are those of "Initial Kernel Execution State" in LLVM's `AMDGPUUsage`.

use super::format::{Element, LaneShape, RegisterFile, Size};
use super::index::Dimension;
use super::table::{Presence, Spec};
use crate::size::Bytes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WaveField {
    /// The lower half of the address of PAL's global table, whose upper half is the code's.
    GlobalTablePtr,
    /// Mesa's way to scratch space. A compute shader takes it for a descriptor's first two words.
    ImplicitBufferPtr,
    /// The descriptor of the dispatch's scratch space.
    PrivateSegmentBuffer,
    DispatchPtr,
    QueuePtr,
    KernargSegmentPtr,
    DispatchId,
    /// The address of the dispatch's scratch space.
    FlatScratchInit,
    PrivateSegmentSize,
    /// The rest of the user SGPRs, which hold a shader's arguments.
    UserData,
    WorkgroupId(Dimension),
    WorkgroupInfo,
    /// The bytes from the dispatch's scratch space to the wave's own slot.
    WavefrontOffset,
    WorkitemId(Dimension),
}

impl WaveField {
    /// The user SGPRs, which the driver fills, in their order.
    pub const USER: [Self; 10] = [
        Self::GlobalTablePtr,
        Self::ImplicitBufferPtr,
        Self::PrivateSegmentBuffer,
        Self::DispatchPtr,
        Self::QueuePtr,
        Self::KernargSegmentPtr,
        Self::DispatchId,
        Self::FlatScratchInit,
        Self::PrivateSegmentSize,
        Self::UserData,
    ];

    /// The system SGPRs, which the dispatcher adds after the user's, in their order.
    pub const SYSTEM: [Self; 5] = [
        Self::WorkgroupId(Dimension::X),
        Self::WorkgroupId(Dimension::Y),
        Self::WorkgroupId(Dimension::Z),
        Self::WorkgroupInfo,
        Self::WavefrontOffset,
    ];

    #[rustfmt::skip]
    pub const fn spec(self) -> Spec {
        use Dimension::{X, Y, Z};
        use RegisterFile::{Scalar, Vector};

        let (name, file, dwords) = match self {
            Self::GlobalTablePtr => ("global-table-ptr", Scalar, 1),
            Self::ImplicitBufferPtr => ("implicit-buffer-ptr", Scalar, 2),
            Self::PrivateSegmentBuffer => ("private-segment-buffer", Scalar, 4),
            Self::DispatchPtr => ("dispatch-ptr", Scalar, 2),
            Self::QueuePtr => ("queue-ptr", Scalar, 2),
            Self::KernargSegmentPtr => ("kernarg-segment-ptr", Scalar, 2),
            Self::DispatchId => ("dispatch-id", Scalar, 2),
            Self::FlatScratchInit => ("flat-scratch-init", Scalar, 2),
            Self::PrivateSegmentSize => ("private-segment-size", Scalar, 1),
            Self::UserData => ("user-data", Scalar, 0),
            Self::WorkgroupId(X) => ("workgroup-id-x", Scalar, 1),
            Self::WorkgroupId(Y) => ("workgroup-id-y", Scalar, 1),
            Self::WorkgroupId(Z) => ("workgroup-id-z", Scalar, 1),
            Self::WorkgroupInfo => ("workgroup-info", Scalar, 1),
            Self::WavefrontOffset => ("private-segment-wavefront-offset", Scalar, 1),
            Self::WorkitemId(X) => ("workitem-id-x", Vector, 1),
            Self::WorkitemId(Y) => ("workitem-id-y", Vector, 1),
            Self::WorkitemId(Z) => ("workitem-id-z", Vector, 1),
        };
        let shape = match file {
            Vector => LaneShape::PerLane,
            _ => LaneShape::Uniform,
        };
        let size = Size::Fixed(Bytes(4 * dwords));
        Spec { name, file, presence: Presence::Switched, size, shape, element: Element::Dword }
    }

    /// The registers that the field takes, or 0 where the state counts them.
    pub const fn registers(self) -> u32 {
        match self.spec().size {
            Size::Fixed(bytes) => bytes.0 / 4,
            _ => 0,
        }
    }
}

impl std::fmt::Display for WaveField {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.spec().name)
    }
}
