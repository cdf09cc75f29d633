//! The state of the mesh pipeline, whose task and mesh shaders take the place of all that comes
//! before the clipper.

use super::Topology;
use crate::size::{Bytes, Units32};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Meshes {
    /// The group counts in X, Y and Z of the task shader or, without one, of the mesh shader.
    pub groups: [u32; 3],
    /// The index of the first group.
    pub first_group: u32,
    /// The extended parameter, in which drivers pass the draw's number.
    pub extended_parameter: u32,
    /// Whether a task's entry launches the mesh shader's groups, and `groups` does not.
    pub has_tasks: bool,
    pub entry: MeshEntry,
    /// Where in a primitive's data the fragment payload's per-primitive attributes start.
    pub primitive_read_offset: Units32,
}

/// How the threads of a task or mesh shader form a group. Other stages ignore it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workgroup {
    pub threads: u32,
    /// The lanes that are on in the last thread.
    pub right_mask: u32,
    pub slm: Bytes,
    /// The part of a subslice's SLM that its groups share, or `None` for all of it.
    pub preferred_slm: Option<Bytes>,
    pub barriers: u32,
    /// Whether r0 has the draw's extended parameter.
    pub takes_parameter: bool,
    /// The indirect data's offset from the general state base.
    pub indirect_data: Bytes,
    pub inline_data: [u32; 8],
}

impl Default for Workgroup {
    fn default() -> Self {
        Self {
            threads: 1,
            right_mask: u32::MAX,
            slm: Bytes(0),
            preferred_slm: None,
            barriers: 0,
            takes_parameter: false,
            indirect_data: Bytes(0),
            inline_data: [0; 8],
        }
    }
}

impl Workgroup {
    /// The lanes that are on in the group's `thread`th thread.
    pub fn mask(&self, thread: u32, lanes: u32) -> u32 {
        let all = u32::MAX >> (32 - lanes);
        match thread + 1 == self.threads {
            true => all & self.right_mask,
            false => all,
        }
    }

    pub fn invocations(&self, lanes: u32) -> u32 {
        self.threads.saturating_sub(1) * lanes + (self.right_mask << (32 - lanes)).count_ones()
    }
}

/// A mesh shader's URB entry holds the count of primitives, their indices, each one's data, and
/// then the vertices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MeshEntry {
    /// A list of points, lines or triangles.
    pub topology: Topology,
    pub most_primitives: u32,
    /// Whether a primitive's indices are the bytes of one dword, and not a dword each.
    pub packed_indices: bool,
    pub primitive_pitch: Units32,
    /// Whether a primitive's data starts with its shading rate, layer, viewport and cull mask.
    pub primitive_header: bool,
    pub vertex_pitch: Units32,
}

/// Offsets within the entry, all counted in dwords.
impl MeshEntry {
    pub const FIRST_INDEX: u32 = 1;
    /// The dword of a primitive's header that has its cull mask.
    pub const CULL_MASK: u32 = 3;

    pub fn corners(&self) -> u32 {
        match self.topology {
            Topology::PointList => 1,
            Topology::LineList => 2,
            _ => 3,
        }
    }

    pub fn primitive_at(&self, primitive: u32) -> u32 {
        let indices = if self.packed_indices {
            1
        } else {
            self.corners()
        };
        (Self::FIRST_INDEX + indices * self.most_primitives).next_multiple_of(8)
            + 8 * self.primitive_pitch.0 * primitive
    }

    pub fn vertex_at(&self, vertex: u32) -> u32 {
        (vertex.saturating_mul(8 * self.vertex_pitch.0))
            .saturating_add(self.primitive_at(self.most_primitives))
    }
}
