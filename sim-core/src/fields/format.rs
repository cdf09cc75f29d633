//! The terms in which the table describes a field's bytes.

use serde::Serialize;

use crate::platform::Capabilities;
use crate::size::Bytes;

/// The registers that a field is delivered in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RegisterFile {
    /// An EU thread's one file, whose registers the lanes divide among them.
    General,
    /// A dword for a whole wave.
    Scalar,
    /// A dword for each lane of a wave.
    Vector,
}

/// How a field's elements belong to a thread's lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LaneShape {
    /// All lanes share each element.
    Uniform,
    /// An element for each lane.
    PerLane,
    /// Two elements for each lane, where [`barycentric_dwords`] says.
    Interleaved,
    /// An element for each lane, and that four times: for X, Y, Z and W.
    PerComponent,
    /// Elements for each subspan, which is four lanes.
    PerSubspan,
    /// A list, which a lane indexes by a vertex's or a sample's number.
    Indexed,
    /// Values of several shapes.
    Mixed,
}

impl LaneShape {
    /// The elements that each lane has to itself.
    pub const fn elements_per_lane(self) -> u32 {
        match self {
            Self::PerLane => 1,
            Self::Interleaved => 2,
            Self::PerComponent => 4,
            Self::Uniform | Self::PerSubspan | Self::Indexed | Self::Mixed => 0,
        }
    }
}

/// The type of a field's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Element {
    Byte,
    /// An X byte and a Y byte.
    BytePair,
    Word,
    /// An integer, or 32 bits whose type only the shaders know.
    Dword,
    Float,
    /// Bytes that the driver wrote, and that the dispatcher only copies.
    DriverData,
}

impl Element {
    pub const fn size(self) -> Bytes {
        match self {
            Self::Byte | Self::DriverData => Bytes(1),
            Self::BytePair | Self::Word => Bytes(2),
            Self::Dword | Self::Float => Bytes(4),
        }
    }
}

/// The rule for a field's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Size {
    /// The elements of all the lanes that the field serves.
    Lanes,
    /// The elements of as many lanes as fit in one register.
    LanesInRegister,
    /// An element for each input vertex.
    Vertices,
    Fixed(Bytes),
    Register,
    /// A register, or half of one where the subspans' coordinates take the other half.
    Header,
    /// One plane equation, whose dwords [`plane_dwords`] places.
    Plane,
    /// As many 32-byte units as the field's [`Length`] says.
    ReadLength,
}

/// A number in the dispatch state that says how much of something is delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// Push constants, in 32-byte units. A compute thread's are its cross-thread data.
    PushConstants,
    /// A compute thread's per-thread data, in 32-byte units.
    PerThreadData,
    /// The URB read length, in pairs of slots.
    UrbRead,
    /// A fragment thread's per-primitive attributes, in slots.
    PrimitiveAttributes,
    /// A fragment thread's plane equations, in slots.
    Attributes,
}

impl Length {
    pub const ALL: [Self; 5] = [
        Self::PushConstants,
        Self::PerThreadData,
        Self::UrbRead,
        Self::PrimitiveAttributes,
        Self::Attributes,
    ];

    /// The word of `--with` that sets the length.
    pub const fn word(self) -> &'static str {
        match self {
            Self::PushConstants => "push-constants",
            Self::PerThreadData => "per-thread-data",
            Self::UrbRead => "urb-read-length",
            Self::PrimitiveAttributes => "primitive-attributes",
            Self::Attributes => "attributes",
        }
    }
}

/// A capability that a state needs, under the name that an error gives it.
#[derive(Clone, Copy)]
pub(crate) struct Requirement(pub &'static str, pub fn(&Capabilities) -> bool);

/// The dwords of a lane's two barycentrics. The two coordinates take turns, a register at a time.
#[inline(always)]
pub fn barycentric_dwords(caps: &Capabilities, lane: usize) -> [usize; 2] {
    let register = caps.grf_size.get() / 4;
    let first = lane + (lane & !(register - 1));
    [first, first + register]
}

/// The dwords of an attribute's plane equation that hold `a0`, `a1-a0` and `a2-a0`.
#[inline(always)]
pub const fn plane_dwords(caps: &Capabilities) -> [usize; 3] {
    if caps.has_packed_planes {
        [0, 1, 2]
    } else {
        [3, 0, 1]
    }
}

/// The dwords of a field that holds two planes.
#[derive(Clone, Copy, Debug)]
pub struct PlanePair {
    /// Each plane's change with Y, its change with X, and its value at the origin.
    pub planes: [[usize; 3]; 2],
    /// The origin's X and Y.
    pub origin: [usize; 2],
}

pub const fn plane_pair_dwords(caps: &Capabilities) -> PlanePair {
    let (planes, origin) = match caps.has_packed_planes {
        true => ([[0, 1, 2], [3, 4, 5]], [6, 7]),
        false => ([[0, 1, 3], [4, 5, 7]], [2, 6]),
    };
    PlanePair { planes, origin }
}
