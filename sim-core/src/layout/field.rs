//! The things that a payload can hold.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::size::Bytes;
use crate::state::Barycentric;

/// A run of delivered bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub kind: FieldKind,
    /// From the start of the register file.
    pub bytes: Range<Bytes>,
    /// Which sixteen lanes of a fragment thread it serves, if it comes once for each sixteen.
    pub half: Option<u32>,
    /// Which of a fragment thread's polygons it serves, if it comes once for each.
    pub polygon: Option<u32>,
}

impl Field {
    pub const fn size(&self) -> Bytes {
        Bytes(self.bytes.end.0 - self.bytes.start.0)
    }

    /// The field's bytes as indices into a register file.
    pub const fn span(&self) -> Range<usize> {
        self.bytes.start.get()..self.bytes.end.get()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    X,
    Y,
    Z,
}

impl Dimension {
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];
}

/// One of the four dwords of a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Component {
    X,
    Y,
    Z,
    W,
}

impl Component {
    pub const ALL: [Self; 4] = [Self::X, Self::Y, Self::Z, Self::W];
}

/// What a field holds. A slot is four dwords of a URB entry, counted from the read offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldKind {
    /// r0. [`Layout::parts`](super::Layout::parts) names what is in it.
    Header,
    PushConstants,

    /// A word for each lane.
    LocalId(Dimension),
    /// A word for each lane of a task or mesh thread: its index in the group.
    LocalIndex,
    /// A word for each lane.
    StackIds,
    InlineData,
    CrossThreadData,
    PerThreadData,

    /// A dword for each lane: the URB entry that it writes.
    OutputHandles,
    /// A dword for each lane.
    PrimitiveIds,
    /// A dword for each input vertex of the thread's one patch or primitive.
    PatchVertexHandles,
    /// A dword for each lane: the URB entry of this vertex of its patch or primitive.
    VertexHandles {
        vertex: u32,
    },
    /// A float for each lane.
    TessCoord(Dimension),
    /// What comes in place of a third coordinate that is not computed.
    Zeros,
    /// Four registers, one for each component, with a dword for each lane.
    Attribute {
        slot: u32,
    },
    /// Like [`Self::Attribute`], for one vertex of each lane's primitive.
    VertexAttribute {
        vertex: u32,
        slot: u32,
    },
    /// Four dwords that all lanes share.
    PatchAttribute {
        slot: u32,
    },

    /// The pixel masks, and the X and Y of each subspan.
    SubspanCoordinates,
    /// Two floats for each lane: eight of the first, then eight of the second, and so on; from
    /// Xe2 on, sixteen and sixteen.
    Barycentric(Barycentric),
    /// A float for each lane.
    SourceDepth,
    /// A float for each lane.
    SourceW,
    /// An X and a Y byte for each lane.
    PositionOffsets,
    /// A dword for each lane.
    SampleMask,
    SampleOffsets,
    /// Four floats with each subspan's width, and four with its height, before they are rounded to
    /// a size that the hardware has.
    RequestedCoarseSize,
    /// Before Xe2.
    DepthWPlanes,
    /// Before Xe2.
    PerspPlanes,
    /// From Xe2 on, the two share a register, and either state bit delivers it.
    DepthWAndPerspPlanes,
    LinearPlanes,
    /// Four dwords that hold for the whole primitive.
    PrimitiveAttribute {
        slot: u32,
    },
    /// A plane equation: `a1-a0`, `a2-a0`, an unused dword and `a0`; from Xe2 on, `a0` and the
    /// two differences or, with the attributes bypass, `a0`, `a1` and `a2`.
    Setup {
        slot: u32,
        component: Component,
    },
}

impl fmt::Display for Dimension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["x", "y", "z"][*self as usize])
    }
}

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["x", "y", "z", "w"][*self as usize])
    }
}

impl fmt::Display for FieldKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Header => f.write_str("header"),
            Self::PushConstants => f.write_str("push-constants"),
            Self::LocalId(dimension) => write!(f, "local-id.{dimension}"),
            Self::LocalIndex => f.write_str("local-index"),
            Self::StackIds => f.write_str("stack-ids"),
            Self::InlineData => f.write_str("inline-data"),
            Self::CrossThreadData => f.write_str("cross-thread-data"),
            Self::PerThreadData => f.write_str("per-thread-data"),
            Self::OutputHandles => f.write_str("output-handles"),
            Self::PrimitiveIds => f.write_str("primitive-id"),
            Self::PatchVertexHandles => f.write_str("vertex-handles"),
            Self::VertexHandles { vertex } => write!(f, "vertex[{vertex}].handles"),
            Self::TessCoord(dimension) => write!(f, "tess-coord.{dimension}"),
            Self::Zeros => f.write_str("zeros"),
            Self::Attribute { slot } => write!(f, "attribute[{slot}]"),
            Self::VertexAttribute { vertex, slot } => {
                write!(f, "vertex[{vertex}].attribute[{slot}]")
            }
            Self::PatchAttribute { slot } => write!(f, "patch-attribute[{slot}]"),
            Self::SubspanCoordinates => f.write_str("subspan-coordinates"),
            Self::Barycentric(mode) => f.write_str(mode.name()),
            Self::SourceDepth => f.write_str("source-depth"),
            Self::SourceW => f.write_str("source-w"),
            Self::PositionOffsets => f.write_str("position-offset"),
            Self::SampleMask => f.write_str("sample-mask"),
            Self::SampleOffsets => f.write_str("sample-offsets"),
            Self::RequestedCoarseSize => f.write_str("requested-coarse-size"),
            Self::DepthWPlanes => f.write_str("depth-w-planes"),
            Self::PerspPlanes => f.write_str("persp-planes"),
            Self::DepthWAndPerspPlanes => f.write_str("depth-w-planes+persp-planes"),
            Self::LinearPlanes => f.write_str("linear-planes"),
            Self::PrimitiveAttribute { slot } => write!(f, "primitive-attribute[{slot}]"),
            Self::Setup { slot, component } => write!(f, "attribute[{slot}].{component}"),
        }
    }
}

impl FieldKind {
    /// Every kind of field, with this `vertex` and this `slot` where it has one.
    fn all(vertex: u32, slot: u32) -> impl Iterator<Item = Self> {
        let single = [
            Self::Header,
            Self::PushConstants,
            Self::LocalIndex,
            Self::StackIds,
            Self::InlineData,
            Self::CrossThreadData,
            Self::PerThreadData,
            Self::OutputHandles,
            Self::PrimitiveIds,
            Self::PatchVertexHandles,
            Self::VertexHandles { vertex },
            Self::Zeros,
            Self::Attribute { slot },
            Self::VertexAttribute { vertex, slot },
            Self::PatchAttribute { slot },
            Self::SubspanCoordinates,
            Self::SourceDepth,
            Self::SourceW,
            Self::PositionOffsets,
            Self::SampleMask,
            Self::SampleOffsets,
            Self::RequestedCoarseSize,
            Self::DepthWPlanes,
            Self::PerspPlanes,
            Self::DepthWAndPerspPlanes,
            Self::LinearPlanes,
            Self::PrimitiveAttribute { slot },
        ];
        (single.into_iter())
            .chain(Dimension::ALL.map(Self::LocalId))
            .chain(Dimension::ALL.map(Self::TessCoord))
            .chain(Barycentric::ALL.map(Self::Barycentric))
            .chain(Component::ALL.map(|component| Self::Setup { slot, component }))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the payload has no field `{0}`; the fields are {names}", names = field_names())]
pub struct UnknownField(String);

fn field_names() -> String {
    let names = FieldKind::all(0, 0).map(|kind| kind.to_string().replace("[0]", "[N]"));
    names.collect::<Vec<_>>().join(", ")
}

impl FromStr for FieldKind {
    type Err = UnknownField;

    fn from_str(name: &str) -> Result<Self, UnknownField> {
        let mut indices = name.split(['[', ']']).filter_map(|part| part.parse().ok());
        let first = indices.next().unwrap_or(0);
        let kind =
            Self::all(first, indices.next().unwrap_or(first)).find(|kind| kind.to_string() == name);
        kind.ok_or_else(|| UnknownField(name.to_owned()))
    }
}
