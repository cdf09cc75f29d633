//! The table of payload fields: the state bits that enable them, what each holds, and the order in
//! which each stage gets them.

use super::format::{Element, LaneShape, Length, RegisterFile, Requirement, Size};
use super::index::{Barycentric, Component, Dimension};
use crate::size::Bytes;
use crate::stage::Stage;

macro_rules! enables {
    ($($name:ident $word:literal [$($stage:ident)+] $($requirement:expr)?;)+) => {
        /// A bit of the dispatch state that asks for a field.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Enable {
            $($name),+
        }

        impl Enable {
            pub const ALL: [Self; [$($word),+].len()] = [$(Self::$name),+];

            /// The word of `--with` that sets the bit.
            pub const fn word(self) -> &'static str {
                match self {
                    $(Self::$name => $word),+
                }
            }

            /// The stages whose state has the bit.
            pub const fn stages(self) -> &'static [Stage] {
                match self {
                    $(Self::$name => &[$(Stage::$stage),+]),+
                }
            }

            pub(crate) fn requirement(self) -> Option<Requirement> {
                match self {
                    $(Self::$name => None$(.or(Some($requirement)))?),+
                }
            }
        }
    };
}

// Each row has a name, a word, the stages, and what the hardware must have.
enables! {
    PerspPixel "persp-pixel" [Fs];
    PerspCentroid "persp-centroid" [Fs];
    PerspSample "persp-sample" [Fs];
    LinearPixel "linear-pixel" [Fs];
    LinearCentroid "linear-centroid" [Fs];
    LinearSample "linear-sample" [Fs];
    SourceDepth "source-depth" [Fs];
    SourceW "source-w" [Fs];
    PositionOffsets "position-offset" [Fs];
    SampleMask "sample-mask" [Fs];
    DepthWPlanes "depth-w-planes" [Fs] PLANES;
    PerspPlanes "persp-planes" [Fs] PLANES;
    LinearPlanes "linear-planes" [Fs] PLANES;
    SampleOffsets "sample-offsets" [Fs] SAMPLE_OFFSETS;
    RequestedCoarseSize "requested-coarse-size" [Fs] COARSE_SHADING;
    PrimitiveId "primitive-id" [Tcs Tes Gs];
    VertexHandles "vertex-handles" [Tcs Gs];
    LocalIdX "local-id-x" [Cs] LOCAL_IDS;
    LocalIdY "local-id-y" [Cs] LOCAL_IDS;
    LocalIdZ "local-id-z" [Cs] LOCAL_IDS;
    StackIds "stack-ids" [Cs] Requirement("stack IDs", |caps| caps.has_ray_tracing);
    InlineData "inline-data" [Cs Task Mesh] Requirement("inline data", |caps| caps.has_inline_data);
}

const PLANES: Requirement = Requirement("plane coefficients in the payload", |caps| {
    caps.has_plane_coefficients
});
const SAMPLE_OFFSETS: Requirement = Requirement("sample offsets in the payload", |caps| {
    caps.has_sample_offsets
});
pub(crate) const COARSE_SHADING: Requirement =
    Requirement("coarse pixel shading", |caps| caps.has_coarse_shading);
const LOCAL_IDS: Requirement = Requirement("hardware-generated local IDs", |caps| {
    caps.has_hardware_local_ids
});

/// What a field holds. A slot is four dwords of a URB entry, counted from the read offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FieldKind {
    /// r0, which consists of [parts](super::Part).
    Header,
    PushConstants,

    LocalId(Dimension),
    /// The index in its group of each lane of a task or mesh thread.
    LocalIndex,
    StackIds,
    InlineData,
    CrossThreadData,
    PerThreadData,

    /// The URB entry that each lane writes.
    OutputHandles,
    PrimitiveIds,
    /// The URB entry of each input vertex of the thread's one patch or primitive.
    PatchVertexHandles,
    /// The URB entry of one vertex of each lane's patch or primitive.
    VertexHandles {
        vertex: u32,
    },
    TessCoord(Dimension),
    /// What comes in place of a third coordinate that is not computed.
    Zeros,
    /// A slot of each lane's vertex.
    Attribute {
        slot: u32,
    },
    /// A slot of one vertex of each lane's primitive.
    VertexAttribute {
        vertex: u32,
        slot: u32,
    },
    /// A slot of the thread's one patch.
    PatchAttribute {
        slot: u32,
    },

    /// The pixel masks and the X and Y of each subspan, as [parts](super::Part).
    SubspanCoordinates,
    Barycentric(Barycentric),
    SourceDepth,
    SourceW,
    PositionOffsets,
    SampleMask,
    /// The X offsets of sixteen samples, and then their Y offsets.
    SampleOffsets,
    /// Each subspan's width, and then each one's height, before they are rounded to a size that the
    /// hardware has.
    RequestedCoarseSize,
    /// The planes of depth and W, before Xe2.
    DepthWPlanes,
    /// The planes of the perspective barycentrics, before Xe2.
    PerspPlanes,
    /// The planes of depth, W and the perspective barycentrics, which share a register from Xe2 on.
    /// Either state bit delivers it.
    DepthWAndPerspPlanes,
    LinearPlanes,
    /// A slot that holds for the whole primitive.
    PrimitiveAttribute {
        slot: u32,
    },
    /// An attribute's plane equation or, with the attributes bypass, its values at the vertices.
    Setup {
        slot: u32,
        component: Component,
    },
}

/// What decides whether a field is delivered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Always,
    /// Any one of these bits delivers the field. A stage whose state lacks the bit always gets it.
    Enabled(&'static [Enable]),
    Counted(Length),
    /// A switch with the field's own name delivers it.
    Switched,
}

/// A row of the table.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    /// The field's name, in which an `N` stands for the number of a vertex or a slot.
    pub name: &'static str,
    pub file: RegisterFile,
    pub presence: Presence,
    pub(crate) size: Size,
    pub shape: LaneShape,
    pub element: Element,
}

impl FieldKind {
    #[rustfmt::skip]
    pub const fn spec(self) -> Spec {
        use self::{Barycentric as Mode, Component as C, Dimension as D, Enable as E, Length as L};
        use Element::*;
        use LaneShape::*;
        use Presence::*;
        use Size::{Fixed, Lanes, LanesInRegister, Plane, ReadLength, Register, Vertices};

        let (name, presence, size, shape, element) = match self {
            Self::Header =>
                ("header", Always, Size::Header, Mixed, Dword),
            Self::PushConstants =>
                ("push-constants", Counted(L::PushConstants), ReadLength, Uniform, DriverData),

            Self::LocalId(D::X) =>
                ("local-id.x", Enabled(&[E::LocalIdX]), Lanes, PerLane, Word),
            Self::LocalId(D::Y) =>
                ("local-id.y", Enabled(&[E::LocalIdY]), Lanes, PerLane, Word),
            Self::LocalId(D::Z) =>
                ("local-id.z", Enabled(&[E::LocalIdZ]), Lanes, PerLane, Word),
            Self::LocalIndex =>
                ("local-index", Always, Lanes, PerLane, Word),
            Self::StackIds =>
                ("stack-ids", Enabled(&[E::StackIds]), LanesInRegister, PerLane, Word),
            Self::InlineData =>
                ("inline-data", Enabled(&[E::InlineData]), Register, Uniform, DriverData),
            Self::CrossThreadData =>
                ("cross-thread-data", Counted(L::PushConstants), ReadLength, Uniform, DriverData),
            Self::PerThreadData =>
                ("per-thread-data", Counted(L::PerThreadData), ReadLength, Mixed, DriverData),

            Self::OutputHandles =>
                ("output-handles", Always, Lanes, PerLane, Dword),
            Self::PrimitiveIds =>
                ("primitive-id", Enabled(&[E::PrimitiveId]), Lanes, PerLane, Dword),
            Self::PatchVertexHandles =>
                ("vertex-handles", Enabled(&[E::VertexHandles]), Vertices, Indexed, Dword),
            Self::VertexHandles { .. } =>
                ("vertex[N].handles", Enabled(&[E::VertexHandles]), Lanes, PerLane, Dword),
            Self::TessCoord(D::X) =>
                ("tess-coord.x", Always, Lanes, PerLane, Float),
            Self::TessCoord(D::Y) =>
                ("tess-coord.y", Always, Lanes, PerLane, Float),
            Self::TessCoord(D::Z) =>
                ("tess-coord.z", Always, Lanes, PerLane, Float),
            Self::Zeros =>
                ("zeros", Always, Lanes, PerLane, Float),
            Self::Attribute { .. } =>
                ("attribute[N]", Counted(L::UrbRead), Lanes, PerComponent, Dword),
            Self::VertexAttribute { .. } =>
                ("vertex[N].attribute[N]", Counted(L::UrbRead), Lanes, PerComponent, Dword),
            Self::PatchAttribute { .. } =>
                ("patch-attribute[N]", Counted(L::UrbRead), Fixed(SLOT), Uniform, Dword),

            Self::SubspanCoordinates =>
                ("subspan-coordinates", Always, Fixed(Bytes(32)), Mixed, Dword),
            Self::Barycentric(Mode::PerspPixel) =>
                ("persp-pixel", Enabled(&[E::PerspPixel]), Lanes, Interleaved, Float),
            Self::Barycentric(Mode::PerspCentroid) =>
                ("persp-centroid", Enabled(&[E::PerspCentroid]), Lanes, Interleaved, Float),
            Self::Barycentric(Mode::PerspSample) =>
                ("persp-sample", Enabled(&[E::PerspSample]), Lanes, Interleaved, Float),
            Self::Barycentric(Mode::LinearPixel) =>
                ("linear-pixel", Enabled(&[E::LinearPixel]), Lanes, Interleaved, Float),
            Self::Barycentric(Mode::LinearCentroid) =>
                ("linear-centroid", Enabled(&[E::LinearCentroid]), Lanes, Interleaved, Float),
            Self::Barycentric(Mode::LinearSample) =>
                ("linear-sample", Enabled(&[E::LinearSample]), Lanes, Interleaved, Float),
            Self::SourceDepth =>
                ("source-depth", Enabled(&[E::SourceDepth]), Lanes, PerLane, Float),
            Self::SourceW =>
                ("source-w", Enabled(&[E::SourceW]), Lanes, PerLane, Float),
            Self::PositionOffsets =>
                ("position-offset", Enabled(&[E::PositionOffsets]), Lanes, PerLane, BytePair),
            Self::SampleMask =>
                ("sample-mask", Enabled(&[E::SampleMask]), Lanes, PerLane, Dword),
            Self::SampleOffsets =>
                ("sample-offsets", Enabled(&[E::SampleOffsets]), Register, Indexed, Byte),
            Self::RequestedCoarseSize =>
                ("requested-coarse-size", Enabled(&[E::RequestedCoarseSize]), Fixed(Bytes(32)),
                 PerSubspan, Float),
            Self::DepthWPlanes =>
                ("depth-w-planes", Enabled(&[E::DepthWPlanes]), Register, Uniform, Float),
            Self::PerspPlanes =>
                ("persp-planes", Enabled(&[E::PerspPlanes]), Register, Uniform, Float),
            Self::DepthWAndPerspPlanes =>
                ("depth-w-planes+persp-planes", Enabled(&[E::DepthWPlanes, E::PerspPlanes]),
                 Register, Uniform, Float),
            Self::LinearPlanes =>
                ("linear-planes", Enabled(&[E::LinearPlanes]), Register, Uniform, Float),
            Self::PrimitiveAttribute { .. } =>
                ("primitive-attribute[N]", Counted(L::PrimitiveAttributes), Fixed(SLOT), Uniform,
                 Dword),
            Self::Setup { component: C::X, .. } =>
                ("attribute[N].x", Counted(L::Attributes), Plane, Uniform, Float),
            Self::Setup { component: C::Y, .. } =>
                ("attribute[N].y", Counted(L::Attributes), Plane, Uniform, Float),
            Self::Setup { component: C::Z, .. } =>
                ("attribute[N].z", Counted(L::Attributes), Plane, Uniform, Float),
            Self::Setup { component: C::W, .. } =>
                ("attribute[N].w", Counted(L::Attributes), Plane, Uniform, Float),
        };
        Spec { name, file: RegisterFile::General, presence, size, shape, element }
    }

    /// Whether the field holds the driver's constants, which are the same for all threads.
    pub const fn is_constant(self) -> bool {
        let spec = self.spec();
        matches!(
            (spec.shape, spec.element),
            (LaneShape::Uniform, Element::DriverData)
        )
    }

    /// The state bits that deliver the field, if any do.
    pub const fn enables(self) -> &'static [Enable] {
        match self.spec().presence {
            Presence::Enabled(enables) => enables,
            Presence::Always | Presence::Counted(_) | Presence::Switched => &[],
        }
    }
}

/// Four dwords of a URB entry.
pub(crate) const SLOT: Bytes = Bytes(16);

/// How the fields of one section of a fixed payload repeat. Each field starts a register, unless
/// its section says otherwise.
#[derive(Clone, Copy)]
pub(crate) enum Repeat {
    Once,
    EachVertex,
    /// The fields come for the given half of a fragment thread, if it has that many lanes.
    Half(u32),
    /// Like `Half`, but with all the section's fields in one register.
    PackedHalf(u32),
    /// Each field comes for one half and, with no gap, for the other.
    BothHalves,
    EachPolygon,
}

/// A fixed payload, in register order. The state leaves out the fields that it does not enable.
pub(crate) type Order = &'static [(Repeat, &'static [FieldKind])];

pub(crate) mod order {
    use super::FieldKind::{self, *};
    use super::Repeat::*;
    use super::{Barycentric as Mode, Component, Dimension as D, Order};

    const BARYCENTRICS: &[FieldKind] = &[
        Barycentric(Mode::PerspPixel),
        Barycentric(Mode::PerspCentroid),
        Barycentric(Mode::PerspSample),
        Barycentric(Mode::LinearPixel),
        Barycentric(Mode::LinearCentroid),
        Barycentric(Mode::LinearSample),
    ];

    /// What follows a half's barycentrics before Xe2.
    const HALF: &[FieldKind] = &[
        SourceDepth,
        SourceW,
        PositionOffsets,
        SampleMask,
        RequestedCoarseSize,
    ];

    pub const FRAGMENT: Order = &[
        (Once, &[Header]),
        (BothHalves, &[SubspanCoordinates]),
        (Half(0), BARYCENTRICS),
        (Half(0), HALF),
        (Half(1), BARYCENTRICS),
        (Half(1), HALF),
        (EachPolygon, &[DepthWPlanes, PerspPlanes, LinearPlanes]),
        (Once, &[SampleOffsets]),
    ];

    /// What follows a half's barycentrics from Xe2 on.
    const XE2_HALF: &[FieldKind] = &[SourceDepth, SourceW, SampleMask];

    pub const XE2_FRAGMENT: Order = &[
        (PackedHalf(0), &[Header, SubspanCoordinates]),
        (PackedHalf(1), &[Header, SubspanCoordinates]),
        (Half(0), BARYCENTRICS),
        (Half(0), XE2_HALF),
        (BothHalves, &[PositionOffsets, RequestedCoarseSize]),
        (Once, &[SampleOffsets]),
        (Half(1), BARYCENTRICS),
        (Half(1), XE2_HALF),
        (EachPolygon, &[DepthWAndPerspPlanes, LinearPlanes]),
    ];

    pub const VERTEX: Order = &[(Once, &[Header, OutputHandles])];

    pub const SINGLE_PATCH: Order = &[(Once, &[Header, PatchVertexHandles])];

    /// The order for a tessellation control or geometry thread with a patch or a primitive in each
    /// lane.
    pub const PRIMITIVE_PER_LANE: Order = &[
        (Once, &[Header, OutputHandles, PrimitiveIds]),
        (EachVertex, &[VertexHandles { vertex: 0 }]),
    ];

    pub const INSTANCED_GEOMETRY: Order = &[(
        Once,
        &[Header, OutputHandles, PrimitiveIds, PatchVertexHandles],
    )];

    pub const DOMAIN: Order = &[
        (
            Once,
            &[Header, TessCoord(D::X), TessCoord(D::Y), TessCoord(D::Z)],
        ),
        (Once, &[OutputHandles]),
    ];

    pub const COMPUTE: Order = &[
        (Once, &[Header, LocalId(D::X), LocalId(D::Y), LocalId(D::Z)]),
        (Once, &[StackIds, InlineData]),
    ];

    pub const TASK_MESH: Order = &[(Once, &[Header, LocalIndex, InlineData])];

    pub const BINDLESS: Order = &[(Once, &[Header, StackIds, InlineData])];

    /// Every kind of field at least once, with vertex 0 and slot 0 where it has one.
    pub fn kinds() -> impl Iterator<Item = FieldKind> {
        let fixed = [
            FRAGMENT,
            XE2_FRAGMENT,
            VERTEX,
            SINGLE_PATCH,
            PRIMITIVE_PER_LANE,
            INSTANCED_GEOMETRY,
            DOMAIN,
            COMPUTE,
            TASK_MESH,
            BINDLESS,
        ];
        let (vertex, slot) = (0, 0);
        let others = [
            Zeros,
            PushConstants,
            CrossThreadData,
            PerThreadData,
            Attribute { slot },
            VertexAttribute { vertex, slot },
            PatchAttribute { slot },
            PrimitiveAttribute { slot },
        ];
        (fixed.into_iter().flatten())
            .flat_map(|(_, kinds)| kinds.iter().copied())
            .chain(others)
            .chain(Component::ALL.map(|component| Setup { slot, component }))
    }
}
