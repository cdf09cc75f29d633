//! The part of the dispatch state that decides a thread's payload layout.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::size::{Grfs, Units32};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Vs,
    Tcs,
    Tes,
    Gs,
    Fs,
    Cs,
    Task,
    Mesh,
    Bs,
}

impl Stage {
    pub const ALL: [Self; 9] = [
        Self::Vs,
        Self::Tcs,
        Self::Tes,
        Self::Gs,
        Self::Fs,
        Self::Cs,
        Self::Task,
        Self::Mesh,
        Self::Bs,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Vs => "vs",
            Self::Tcs => "tcs",
            Self::Tes => "tes",
            Self::Gs => "gs",
            Self::Fs => "fs",
            Self::Cs => "cs",
            Self::Task => "task",
            Self::Mesh => "mesh",
            Self::Bs => "bs",
        }
    }

    pub const fn is_task_or_mesh(self) -> bool {
        matches!(self, Self::Task | Self::Mesh)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown stage `{0}`; the stages are {names}", names = Stage::ALL.map(Stage::name).join(", "))]
pub struct UnknownStage(String);

impl FromStr for Stage {
    type Err = UnknownStage;

    fn from_str(name: &str) -> Result<Self, UnknownStage> {
        let stage = Self::ALL.into_iter().find(|stage| stage.name() == name);
        stage.ok_or_else(|| UnknownStage(name.to_owned()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SimdWidth {
    Simd8 = 8,
    Simd16 = 16,
    Simd32 = 32,
}

impl SimdWidth {
    pub const fn lanes(self) -> u32 {
        self as u32
    }

    pub const fn from_lanes(lanes: u32) -> Option<Self> {
        match lanes {
            8 => Some(Self::Simd8),
            16 => Some(Self::Simd16),
            32 => Some(Self::Simd32),
            _ => None,
        }
    }
}

impl fmt::Display for SimdWidth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SIMD{}", self.lanes())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the SIMD widths are 8, 16 and 32")]
pub struct UnknownWidth;

impl FromStr for SimdWidth {
    type Err = UnknownWidth;

    fn from_str(lanes: &str) -> Result<Self, UnknownWidth> {
        lanes
            .parse()
            .ok()
            .and_then(Self::from_lanes)
            .ok_or(UnknownWidth)
    }
}

/// Everything, besides the generation, that decides where a thread's payload goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PayloadState {
    Vs(VertexPayload),
    Tcs(TessControlPayload),
    Tes(TessEvalPayload),
    Gs(GeometryPayload),
    Fs(FragmentPayload),
    Cs(ComputePayload),
    Task(TaskMeshPayload),
    Mesh(TaskMeshPayload),
    Bs(BindlessPayload),
}

impl PayloadState {
    pub const fn stage(&self) -> Stage {
        match self {
            Self::Vs(_) => Stage::Vs,
            Self::Tcs(_) => Stage::Tcs,
            Self::Tes(_) => Stage::Tes,
            Self::Gs(_) => Stage::Gs,
            Self::Fs(_) => Stage::Fs,
            Self::Cs(_) => Stage::Cs,
            Self::Task(_) => Stage::Task,
            Self::Mesh(_) => Stage::Mesh,
            Self::Bs(_) => Stage::Bs,
        }
    }

    /// What a stage of the 3D pipeline takes from its constant buffers.
    pub const fn push_constants(&self) -> Units32 {
        match self {
            Self::Vs(payload) => payload.push_constants,
            Self::Tcs(payload) => payload.push_constants,
            Self::Tes(payload) => payload.push_constants,
            Self::Gs(payload) => payload.push_constants,
            Self::Fs(payload) => payload.push_constants,
            _ => Units32(0),
        }
    }

    pub const fn simd(&self) -> SimdWidth {
        match self {
            Self::Vs(payload) => payload.simd,
            Self::Tcs(payload) => payload.simd,
            Self::Tes(payload) => payload.simd,
            Self::Gs(payload) => payload.simd,
            Self::Fs(payload) => payload.simd,
            Self::Cs(payload) => payload.simd,
            Self::Task(payload) | Self::Mesh(payload) => payload.simd,
            Self::Bs(payload) => payload.simd,
        }
    }
}

/// What a vertex shader's thread receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VertexPayload {
    pub simd: SimdWidth,
    /// The sum of the four constant buffers' read lengths.
    pub push_constants: Units32,
    /// Of each vertex. A unit holds two slots of four components.
    pub urb_read_length: Units32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatchMode {
    /// A thread's lanes are the invocations of one patch.
    Single,
    /// Each lane has a patch of its own.
    Multi,
}

/// What a tessellation control shader's thread receives. It pulls its inputs from the URB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TessControlPayload {
    pub simd: SimdWidth,
    pub mode: PatchMode,
    pub vertices_in: u32,
    /// A single patch's ID is always in the header.
    pub primitive_id: bool,
    /// Whether the input vertices' URB handles come too. Mesa always asks for them.
    pub vertex_handles: bool,
    pub push_constants: Units32,
}

/// What a tessellation evaluation shader's thread receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TessEvalPayload {
    pub simd: SimdWidth,
    /// Whether the header has the patch's ID. Before Gen12 it always does.
    pub primitive_id: bool,
    /// Whether the third coordinate is that of the domain: Compute W Coordinate Enable is on for
    /// triangles, and off for the rest. Otherwise its register holds zeros.
    pub w_coordinate: bool,
    pub push_constants: Units32,
    /// Of the patch's entry, which all lanes share.
    pub urb_read_length: Units32,
}

/// What a geometry shader's thread receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GeometryPayload {
    pub simd: SimdWidth,
    pub vertices_in: u32,
    pub primitive_id: bool,
    /// Whether the input vertices' URB handles come too. Mesa always asks for them.
    pub vertex_handles: bool,
    /// The lanes are instances of one primitive, and not primitives of their own.
    pub instanced: bool,
    pub push_constants: Units32,
    /// Of each input vertex.
    pub urb_read_length: Units32,
}

impl GeometryPayload {
    /// The registers that Mesa spends on pushed inputs at most. The shader pulls the rest.
    pub const PUSH_LIMIT: Grfs = Grfs(24);

    /// The read length that Mesa programs where the inputs of each vertex would need `wanted`.
    pub fn limited_read_length(wanted: Units32, vertices_in: u32) -> Units32 {
        // Each of a unit's eight components takes a register, for every vertex.
        wanted.min(Units32(Self::PUSH_LIMIT.0 / 8 / vertices_in.max(1)))
    }
}

/// A set of barycentric coordinates, in the order of the payload and of the state's mode bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Barycentric {
    PerspPixel,
    PerspCentroid,
    PerspSample,
    LinearPixel,
    LinearCentroid,
    LinearSample,
}

impl Barycentric {
    pub const ALL: [Self; 6] = [
        Self::PerspPixel,
        Self::PerspCentroid,
        Self::PerspSample,
        Self::LinearPixel,
        Self::LinearCentroid,
        Self::LinearSample,
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Self::PerspPixel => "persp-pixel",
            Self::PerspCentroid => "persp-centroid",
            Self::PerspSample => "persp-sample",
            Self::LinearPixel => "linear-pixel",
            Self::LinearCentroid => "linear-centroid",
            Self::LinearSample => "linear-sample",
        }
    }
}

/// What a fragment shader's thread receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FragmentPayload {
    /// Of the whole thread: two polygons of eight pixels each are SIMD16.
    pub simd: SimdWidth,
    pub polygons: u32,
    /// Indexed by [`Barycentric`].
    pub barycentrics: [bool; Barycentric::ALL.len()],
    pub source_depth: bool,
    pub source_w: bool,
    pub position_offset: bool,
    pub sample_mask: bool,
    pub depth_w_planes: bool,
    pub persp_planes: bool,
    pub linear_planes: bool,
    pub sample_offsets: bool,
    /// A lane is a coarse pixel, whose size takes the place of the sample numbers.
    pub coarse: bool,
    pub requested_coarse_size: bool,
    /// An attribute comes as its values at the three vertices, and not as a plane equation.
    pub attributes_bypass: bool,
    pub push_constants: Units32,
    /// The slots that a mesh shader wrote for the whole primitive.
    pub primitive_attributes: u32,
    /// The slots that come as plane equations.
    pub attributes: u32,
}

/// Where the walker finds the data that it pushes, before XeHPG. In memory, cross-thread data
/// comes first in both; in the registers, the order differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PushSource {
    /// `MEDIA_CURBE_LOAD`, which Mesa uses: cross-thread data, then the thread's own.
    Curbe,
    /// The walker's indirect data, which Intel's runtime uses: the thread's own data comes first.
    Indirect,
}

/// What a compute thread receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ComputePayload {
    pub simd: SimdWidth,
    /// The dimensions whose local IDs the walker generates, from XeHPG on.
    pub emit_local_id: [bool; 3],
    /// From XeHPG on.
    pub stack_ids: bool,
    /// From XeHPG on.
    pub inline_data: bool,
    pub push_source: PushSource,
    /// Pushed to every thread alike, before XeHPG.
    pub cross_thread_read_length: Units32,
    /// Pushed to each thread of a group from its own block, before XeHPG.
    pub per_thread_read_length: Units32,
}

/// What a task or mesh shader's thread receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TaskMeshPayload {
    pub simd: SimdWidth,
    pub inline_data: bool,
}

/// What a ray-tracing shader's thread receives from the bindless thread dispatcher.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindlessPayload {
    pub simd: SimdWidth,
}
