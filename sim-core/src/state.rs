//! The part of the dispatch state that decides a thread's payload layout.

use serde::{Deserialize, Serialize};

pub use crate::fields::{Barycentric, Enable, Enables, Length};
use crate::fields::{Dimension, FieldKind, Presence};
use crate::platform::Generation;
use crate::size::{Bytes, Grfs, Units32};
pub use crate::stage::{SimdWidth, Stage, UnknownStage, UnknownWidth};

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
    /// A state with everything off, or as Mesa always has it.
    pub fn plain(generation: Generation, stage: Stage, simd: SimdWidth) -> Self {
        let (push_constants, urb_read_length, vertices_in, primitive_id) =
            (Units32(0), Units32(0), 3, false);
        let mode = if generation.caps().prefers_multi_patch_dispatch {
            PatchMode::Multi
        } else {
            PatchMode::Single
        };
        let task_mesh = TaskMeshPayload {
            simd,
            inline_data: false,
        };
        match stage {
            Stage::Vs => Self::Vs(VertexPayload {
                simd,
                push_constants,
                urb_read_length,
            }),
            Stage::Tcs => Self::Tcs(TessControlPayload {
                simd,
                mode,
                vertices_in,
                primitive_id,
                vertex_handles: true,
                push_constants,
            }),
            Stage::Tes => Self::Tes(TessEvalPayload {
                simd,
                primitive_id: true,
                w_coordinate: true,
                push_constants,
                urb_read_length,
            }),
            Stage::Gs => Self::Gs(GeometryPayload {
                simd,
                vertices_in,
                primitive_id,
                vertex_handles: true,
                instanced: false,
                push_constants,
                urb_read_length,
            }),
            Stage::Fs => Self::Fs(FragmentPayload {
                simd,
                polygons: 1,
                enables: Enables::default(),
                coarse: false,

                attributes_bypass: false,
                push_constants,
                primitive_attributes: 0,
                attributes: 0,
            }),
            Stage::Cs => Self::Cs(ComputePayload {
                simd,
                emit_local_id: [false; 3],
                stack_ids: false,
                inline_data: false,
                push_source: PushSource::Curbe,
                cross_thread_read_length: Units32(0),
                per_thread_read_length: Units32(0),
            }),
            Stage::Task => Self::Task(task_mesh),
            Stage::Mesh => Self::Mesh(task_mesh),
            Stage::Bs => Self::Bs(BindlessPayload { simd }),
        }
    }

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

    /// The state bit, if the stage has it.
    pub fn enable_mut(&mut self, enable: Enable) -> Option<&mut bool> {
        if !enable.stages().contains(&self.stage()) {
            return None;
        }
        Some(match (self, enable) {
            (Self::Fs(payload), _) => &mut payload.enables[enable],
            (Self::Tcs(payload), Enable::PrimitiveId) => &mut payload.primitive_id,
            (Self::Tcs(payload), Enable::VertexHandles) => &mut payload.vertex_handles,
            (Self::Tes(payload), Enable::PrimitiveId) => &mut payload.primitive_id,
            (Self::Gs(payload), Enable::PrimitiveId) => &mut payload.primitive_id,
            (Self::Gs(payload), Enable::VertexHandles) => &mut payload.vertex_handles,
            (Self::Cs(payload), Enable::LocalIdX) => &mut payload.emit_local_id[0],
            (Self::Cs(payload), Enable::LocalIdY) => &mut payload.emit_local_id[1],
            (Self::Cs(payload), Enable::LocalIdZ) => &mut payload.emit_local_id[2],
            (Self::Cs(payload), Enable::StackIds) => &mut payload.stack_ids,
            (Self::Cs(payload), Enable::InlineData) => &mut payload.inline_data,
            (Self::Task(payload) | Self::Mesh(payload), Enable::InlineData) => {
                &mut payload.inline_data
            }
            (state, _) => unreachable!("the {} state does not hold {enable:?}", state.stage()),
        })
    }

    /// The value of the state bit, if the stage has it.
    pub fn enable(mut self, enable: Enable) -> Option<bool> {
        self.enable_mut(enable).copied()
    }

    /// The length, if the stage has it.
    pub fn length_mut(&mut self, length: Length) -> Option<&mut u32> {
        Some(match (length, self) {
            (Length::PushConstants, Self::Vs(payload)) => &mut payload.push_constants.0,
            (Length::PushConstants, Self::Tcs(payload)) => &mut payload.push_constants.0,
            (Length::PushConstants, Self::Tes(payload)) => &mut payload.push_constants.0,
            (Length::PushConstants, Self::Gs(payload)) => &mut payload.push_constants.0,
            (Length::PushConstants, Self::Fs(payload)) => &mut payload.push_constants.0,
            (Length::PushConstants, Self::Cs(payload)) => &mut payload.cross_thread_read_length.0,
            (Length::PerThreadData, Self::Cs(payload)) => &mut payload.per_thread_read_length.0,
            (Length::UrbRead, Self::Vs(payload)) => &mut payload.urb_read_length.0,
            (Length::UrbRead, Self::Tes(payload)) => &mut payload.urb_read_length.0,
            (Length::UrbRead, Self::Gs(payload)) => &mut payload.urb_read_length.0,
            (Length::PrimitiveAttributes, Self::Fs(payload)) => &mut payload.primitive_attributes,
            (Length::Attributes, Self::Fs(payload)) => &mut payload.attributes,
            _ => return None,
        })
    }

    /// The value of the length, if the stage has it.
    pub fn length(mut self, length: Length) -> Option<u32> {
        self.length_mut(length).copied()
    }

    /// Asks for the first `size` bytes of a field, as far as the stage's state can.
    pub fn request(&mut self, kind: FieldKind, size: Bytes) {
        self.set_enables(kind, true);
        // The walker makes X, X and Y, or all three.
        if let FieldKind::LocalId(dimension) = kind {
            for &lower in &Dimension::ALL[..dimension as usize] {
                self.set_enables(FieldKind::LocalId(lower), true);
            }
        }
        if let Presence::Counted(length) = kind.spec().presence
            && let Some(own) = self.length_mut(length)
        {
            *own = (*own).max(match kind.slot() {
                None => size.units32().0,
                Some(slot) if length == Length::UrbRead => slot / 2 + 1,
                Some(slot) => slot + 1,
            });
        }
    }

    /// Turns off the state bits that deliver a field, and those that need them.
    pub fn disable(&mut self, kind: FieldKind) {
        self.set_enables(kind, false);
        if let FieldKind::LocalId(dimension) = kind {
            for &higher in &Dimension::ALL[dimension as usize + 1..] {
                self.set_enables(FieldKind::LocalId(higher), false);
            }
        }
    }

    fn set_enables(&mut self, kind: FieldKind, is_on: bool) {
        for &enable in kind.enables() {
            if let Some(own) = self.enable_mut(enable) {
                *own = is_on;
            }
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
    /// The length that is pushed of each vertex. A unit holds two slots of four components.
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
    /// Whether each lane gets its patch's ID. A single patch's ID is always in the header.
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
    /// The length that is pushed of the patch's entry, which all lanes share.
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
    /// Whether the lanes are instances of one primitive, and not primitives of their own.
    pub instanced: bool,
    pub push_constants: Units32,
    /// The length that is pushed of each input vertex.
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

/// What a fragment shader's thread receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FragmentPayload {
    /// The width of the whole thread: two polygons of eight pixels each are SIMD16.
    pub simd: SimdWidth,
    pub polygons: u32,
    /// The optional fields that the thread gets.
    pub enables: Enables,
    /// Whether a lane is a coarse pixel, whose size takes the place of the sample numbers.
    pub coarse: bool,
    /// Whether an attribute comes as its values at the three vertices, and not as a plane equation.
    pub attributes_bypass: bool,
    pub push_constants: Units32,
    /// The slots that a mesh shader wrote for the whole primitive.
    pub primitive_attributes: u32,
    /// The slots that come as plane equations.
    pub attributes: u32,
}

/// Where the walker finds the data that it pushes, before Xe-HPG. In memory, cross-thread data
/// comes first in both; in the registers, the order differs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PushSource {
    /// `MEDIA_CURBE_LOAD`, which Mesa uses: cross-thread data, then the thread's own.
    #[default]
    Curbe,
    /// The walker's indirect data, which Intel's runtime uses: the thread's own data comes first.
    Indirect,
}

/// What a compute thread receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ComputePayload {
    pub simd: SimdWidth,
    /// The dimensions whose local IDs the walker generates, from Xe-HPG on.
    pub emit_local_id: [bool; 3],
    /// Whether each lane gets a ray-tracing stack, from Xe-HPG on.
    pub stack_ids: bool,
    /// Whether the walker delivers a register of inline data, from Xe-HPG on.
    pub inline_data: bool,
    pub push_source: PushSource,
    /// The length of the data that is pushed to every thread alike, before Xe-HPG.
    pub cross_thread_read_length: Units32,
    /// The length of the data that is pushed to each thread of a group from its own block, before
    /// Xe-HPG.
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
