//! The keys of a scenario that draws. `docs/scenarios.md` describes them.

use eusim_core::draw::{Domain, OutputTopology, Partitioning, PatchHeader, Topology};
use eusim_core::size::{Bytes, Grfs, Units32};
use serde::Deserialize;

use super::datum::Datum;
use super::schema::Dimensions;

/// What goes into the scenario's one stage, and where its results go.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DrawWork {
    /// A buffer of vertices, of patches for `tes`, or of tasks' entries for `mesh`.
    pub input: Option<String>,
    /// Of four dwords each, in one of those.
    pub slots: Option<u32>,
    /// Of a task or mesh shader.
    pub groups: Option<Dimensions>,
    pub extended_parameter: Option<u32>,
    pub indices: Option<String>,
    pub instances: Option<u32>,
    pub topology: Option<Primitives>,
    pub output: Option<String>,
    #[serde(default)]
    pub output_slots: Vec<u32>,
}

/// The launch of a ray generation shader.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RayWork {
    pub size: Dimensions,
    /// What follows the handle in its shader record.
    pub record: Option<Vec<Datum>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Primitives {
    Points,
    Lines,
    LineStrip,
    Triangles,
    TriangleStrip,
    TriangleFan,
    LinesAdjacency,
    TrianglesAdjacency,
}

impl From<Primitives> for Topology {
    fn from(primitives: Primitives) -> Self {
        match primitives {
            Primitives::Points => Self::PointList,
            Primitives::Lines => Self::LineList,
            Primitives::LineStrip => Self::LineStrip,
            Primitives::Triangles => Self::TriangleList,
            Primitives::TriangleStrip => Self::TriangleStrip,
            Primitives::TriangleFan => Self::TriangleFan,
            Primitives::LinesAdjacency => Self::LineListAdjacency,
            Primitives::TrianglesAdjacency => Self::TriangleListAdjacency,
        }
    }
}

/// Each key replaces one part of a graphics stage's state.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StageState {
    /// In the words of `eusim layout`.
    pub with: Option<String>,
    pub grf_start: Option<Grfs>,
    pub grfs: Option<Grfs>,
    pub urb_read_offset: Option<Units32>,
    /// The field that gets garbage.
    pub corrupt: Option<String>,

    pub instances: Option<std::num::NonZeroU8>,
    pub domain: Option<PatchDomain>,
    pub spacing: Option<Spacing>,
    pub patch_header: Option<HeaderLayout>,
    pub point_mode: Option<bool>,

    pub output: Option<Primitives>,
    pub vertex_size: Option<Bytes>,
    pub static_vertices: Option<u32>,
    pub control_data: Option<Units32>,
    pub stream_ids: Option<bool>,

    pub flat: Option<Vec<usize>>,
    pub kills: Option<bool>,
    pub per_sample: Option<bool>,
    pub tiled: Option<bool>,
    pub computes_depth: Option<bool>,
    pub computes_mask: Option<bool>,
    /// The width and height of a coarse pixel.
    pub coarse_size: Option<[u8; 2]>,
    pub conservative: Option<bool>,

    pub simd: Option<u32>,
    pub threads_per_group: Option<u16>,
    pub right_mask: Option<u32>,
    pub slm: Option<Bytes>,
    pub barriers: Option<u32>,
    pub extended_parameter: Option<bool>,
    pub primitives: Option<u16>,
    pub primitive_size: Option<Bytes>,
    pub packed_indices: Option<bool>,

    pub local_arguments: Option<Bytes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PatchDomain {
    Triangles,
    Quads,
    Isolines,
}

impl From<PatchDomain> for (Domain, OutputTopology) {
    /// With OpenGL's default winding.
    fn from(domain: PatchDomain) -> Self {
        match domain {
            PatchDomain::Triangles => (Domain::Triangle, OutputTopology::TriangleCw),
            PatchDomain::Quads => (Domain::Quad, OutputTopology::TriangleCw),
            PatchDomain::Isolines => (Domain::Isoline, OutputTopology::Line),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Spacing {
    Equal,
    FractionalOdd,
    FractionalEven,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HeaderLayout {
    Legacy,
    Reversed,
    ReversedTriInsideSeparate,
}

impl From<HeaderLayout> for PatchHeader {
    fn from(layout: HeaderLayout) -> Self {
        match layout {
            HeaderLayout::Legacy => Self::Legacy,
            HeaderLayout::Reversed => Self::Reversed,
            HeaderLayout::ReversedTriInsideSeparate => Self::ReversedTriangleInsideSeparate,
        }
    }
}

impl From<Spacing> for Partitioning {
    fn from(spacing: Spacing) -> Self {
        match spacing {
            Spacing::Equal => Self::Integer,
            Spacing::FractionalOdd => Self::OddFractional,
            Spacing::FractionalEven => Self::EvenFractional,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a buffer's name, or { image = \"BUFFER\", size = [WIDTH, HEIGHT] }"
)]
pub enum Surface {
    Buffer(String),
    Image { image: String, size: [u32; 2] },
}

/// All of a scenario's samplers.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Sampler {
    pub nearest: bool,
    pub clamp: bool,
}
