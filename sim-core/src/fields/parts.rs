//! The values that are packed inside a field, mostly the header.

use std::fmt;
use std::ops::Range;

use super::index::Dimension;
use crate::bits::Bits;

/// A value, and its place within its field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub kind: PartKind,
    /// Counted from the start of the field.
    pub dwords: Range<u32>,
    /// The bits that hold the value in each of `dwords`.
    pub bits: Bits,
    /// Whether the value's place holds garbage: the state does not ask for the value, or only the
    /// lower half of a fragment thread gets it.
    pub is_withheld: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PartKind {
    /// A dword in which eusim defines nothing, and delivers zero.
    Reserved,
    /// The offset of the sampler states, in 32-byte units.
    SamplerStates,
    /// The offset of the binding table, in 32-byte units.
    BindingTable,
    /// The hardware thread's number (FFTID).
    ThreadId,
    /// The offset of the thread's scratch slot in KiB, or else the state's Scratch Space Buffer.
    Scratch,
    /// The logarithm of a scratch slot's size in KiB.
    ScratchSize,

    /// The offset of the data that the kernel loads, in 64-byte units.
    IndirectData,
    GroupId(Dimension),
    GroupIndex,
    GroupCount(Dimension),
    /// The thread's number in its group.
    SubgroupId,
    BarrierId,
    /// Bit 4 of the barrier's ID, where [`Self::BarrierId`] has only four bits.
    BarrierIdHigh,
    /// The threads that signal the group's barrier, which are all of them.
    BarrierProducers,
    /// The threads that wait at the group's barrier, which are all of them.
    BarrierConsumers,

    PatchHandle,
    /// The thread's number among the tessellation control threads of its patch.
    PatchInstance,
    PrimitiveId,
    OutputHandle,
    /// The instance of the geometry shader that a lane runs.
    InstanceId,
    ExtendedParameter,
    TaskHandle,

    ShaderType,
    GlobalArguments,
    LocalArguments,

    /// A byte of width and one of height.
    CoarseSize,
    /// Four bits for each subspan: the sample that it shades.
    SampleNumbers,
    /// A dword for each subspan: a word of X and one of Y.
    SubspanOrigins,
    PixelMask,
    PixelMaskCopy,
    /// A coordinate, as a float, of the origin of the polygon's plane equations.
    PolygonOrigin(Dimension),
    Topology(PolygonOf),
    BackFacing(PolygonOf),
    Layer(PolygonOf),
    Viewport(PolygonOf),
}

/// Which of a fragment thread's polygons a part describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PolygonOf {
    /// The thread's polygon of this number.
    Thread(u32),
    /// The polygon of this pair of the half's subspans.
    SubspanPair(u32),
}

impl PartKind {
    /// Whether a register map lists the part. The map leaves out the parts that only messages
    /// use, and those that every thread of a fragment shader has.
    pub const fn is_listed(self) -> bool {
        use PartKind::*;
        matches!(
            self,
            Scratch
                | IndirectData
                | GroupId(_)
                | GroupIndex
                | GroupCount(_)
                | SubgroupId
                | PatchHandle
                | PrimitiveId
                | OutputHandle
                | InstanceId
                | ExtendedParameter
                | TaskHandle
                | ShaderType
                | GlobalArguments
                | LocalArguments
                | CoarseSize
        )
    }
}

impl fmt::Display for PolygonOf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Thread(number) => write!(f, "polygon[{number}]"),
            Self::SubspanPair(number) => write!(f, "subspan-pair[{number}]"),
        }
    }
}

impl fmt::Display for PartKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::GroupId(dimension) => return write!(f, "group-id.{dimension}"),
            Self::GroupCount(dimension) => return write!(f, "group-count.{dimension}"),
            Self::PolygonOrigin(dimension) => return write!(f, "polygon-origin.{dimension}"),
            Self::Topology(polygon) => return write!(f, "{polygon}.topology"),
            Self::BackFacing(polygon) => return write!(f, "{polygon}.back-facing"),
            Self::Layer(polygon) => return write!(f, "{polygon}.layer"),
            Self::Viewport(polygon) => return write!(f, "{polygon}.viewport"),
            Self::Reserved => "reserved",
            Self::SamplerStates => "sampler-states",
            Self::BindingTable => "binding-table",
            Self::ThreadId => "thread-id",
            Self::Scratch => "scratch",
            Self::ScratchSize => "scratch-size",
            Self::IndirectData => "indirect-data",
            Self::GroupIndex => "group-index",
            Self::SubgroupId => "subgroup-id",
            Self::BarrierId => "barrier-id",
            Self::BarrierIdHigh => "barrier-id-high",
            Self::BarrierProducers => "barrier-producers",
            Self::BarrierConsumers => "barrier-consumers",
            Self::PatchHandle => "patch-handle",
            Self::PatchInstance => "patch-instance",
            Self::PrimitiveId => "primitive-id",
            Self::OutputHandle => "output-handle",
            Self::InstanceId => "instance-id",
            Self::ExtendedParameter => "extended-parameter",
            Self::TaskHandle => "task-handle",
            Self::ShaderType => "shader-type",
            Self::GlobalArguments => "global-arguments",
            Self::LocalArguments => "local-arguments",
            Self::CoarseSize => "coarse-size",
            Self::SampleNumbers => "sample-numbers",
            Self::SubspanOrigins => "subspan-origins",
            Self::PixelMask => "pixel-mask",
            Self::PixelMaskCopy => "pixel-mask-copy",
        })
    }
}
