//! The keys of a scenario that draws. `docs/scenarios.md` describes them.

use eusim_core::draw::Topology;
use serde::{Deserialize, Serialize};

use super::datum::Datum;
use super::dimensions::Dimensions;

/// What goes into the scenario's one stage, and where its results go.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DrawWork {
    /// A buffer of vertices, of patches for `tes`, or of tasks' entries for `mesh`.
    pub input: Option<String>,
    /// The number of four-dword slots in each vertex, patch or entry of `input`.
    pub slots: Option<u32>,
    /// The number of vertices of a vertex shader that takes no `input`.
    pub vertices: Option<u32>,
    /// A fragment shader's viewport, if that is not to be the size of surface 0.
    pub size: Option<[u16; 2]>,
    /// The number of workgroups of a task or mesh shader.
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
    /// The data that follows the handle in the shader record.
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

#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a buffer's name, or { image = \"BUFFER\", size = [WIDTH, HEIGHT] }, perhaps with `channels` and a `kind` of 2d, 3d, array, cube, cube-array or buffer"
)]
pub enum Surface {
    Buffer(String),
    Image {
        image: String,
        size: [u32; 2],
    },
    Shaped {
        image: String,
        size: Dimensions,
        #[serde(default)]
        kind: ImageKind,
        channels: Option<u32>,
    },
}

/// What an image's third size, or its lack of a second, means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ImageKind {
    #[default]
    #[serde(rename = "2d")]
    Flat,
    #[serde(rename = "3d")]
    Volume,
    Array,
    Cube,
    CubeArray,
    Buffer,
}

/// The `[sampler]` table, which sets every sampler of a scenario alike.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Sampler {
    pub nearest: bool,
    pub clamp: bool,
}
