//! The state between the vertex shader and the clipper.

use super::{Buffer, Topology};
use crate::size::{Bytes, Units32};

/// The entries that each stage writes its results to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Urb {
    pub vs: UrbAllocation,
    pub hs: UrbAllocation,
    pub ds: UrbAllocation,
    pub gs: UrbAllocation,
    pub task: UrbAllocation,
    pub mesh: UrbAllocation,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UrbAllocation {
    pub start: Bytes,
    /// The size of an entry, which is a multiple of 64 bytes.
    pub entry_size: Bytes,
    pub entries: u32,
}

/// Entries as large as the APIs allow.
impl Default for Urb {
    fn default() -> Self {
        let allocation = |start_kib: u32, entry_size, entries| UrbAllocation {
            start: Bytes(start_kib << 10),
            entry_size: Bytes(entry_size),
            entries,
        };
        Self {
            vs: allocation(32, 576, 640),
            hs: allocation(512, 32768, 32),
            ds: allocation(1536, 576, 640),
            gs: allocation(2048, 32768, 32),
            task: allocation(512, 65536, 16),
            mesh: allocation(2048, 65536, 32),
        }
    }
}

/// The hull shader's and the tessellator's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tessellation {
    /// The hull shader threads that work on a patch, besides the first.
    pub extra_instances: u32,
    pub domain: Domain,
    pub partitioning: Partitioning,
    pub output: OutputTopology,
    pub header: PatchHeader,
}

/// Where the tessellation factors lie in the first eight dwords of a patch's URB entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PatchHeader {
    /// The factors run from the last dword down: the outer ones, and then the inner ones.
    #[default]
    Legacy,
    /// The factors run from the first dword up. Gen12 adds this layout and the next.
    Reversed,
    /// `Reversed`, but a triangle's inner factor is in dword 4, like a quad's first.
    ReversedTriangleInsideSeparate,
}

impl Tessellation {
    /// The dwords of the outer factors and of the inner ones, in the APIs' order. A domain that has
    /// fewer repeats its last.
    pub fn factor_dwords(self) -> ([u32; 4], [u32; 2]) {
        let (outer, inner) = match (self.domain, self.header) {
            (Domain::Quad, _) => ([0, 1, 2, 3], [4, 5]),
            (Domain::Triangle, PatchHeader::ReversedTriangleInsideSeparate) => {
                ([0, 1, 2, 2], [4, 4])
            }
            (Domain::Triangle, _) => ([0, 1, 2, 2], [3, 3]),
            (Domain::Isoline, _) => ([1, 0, 0, 0], [0, 0]),
        };
        let place = |dword| match self.header {
            PatchHeader::Legacy => 7 - dword,
            _ => dword,
        };
        (outer.map(place), inner.map(place))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Domain {
    Quad,
    #[default]
    Triangle,
    Isoline,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Partitioning {
    #[default]
    Integer,
    OddFractional,
    EvenFractional,
}

/// What the tessellator makes. The windings are the hardware's, which are the reverse of OpenGL's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OutputTopology {
    Point,
    Line,
    #[default]
    TriangleCw,
    TriangleCcw,
}

/// A geometry shader's URB entry holds the vertex count unless it is static, then the control
/// data, then the vertices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Geometry {
    /// The invocations for each primitive, besides the first.
    pub extra_instances: u32,
    pub reorder: Reorder,
    pub output: Topology,
    pub vertex_size: Bytes,
    pub static_vertices: Option<u32>,
    pub control_data: Units32,
    /// Whether the control data has two bits of stream ID for each vertex, in place of one cut bit
    /// that ends a strip.
    pub stream_ids: bool,
    pub default_stream: u32,
}

/// Which vertex keeps its place when a triangle of a strip or fan is put in winding order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reorder {
    Leading,
    #[default]
    Trailing,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StreamOutput {
    /// The declarations of each stream, or `None` if stream output is off.
    pub declarations: Option<[Vec<Declaration>; 4]>,
    pub buffers: [Option<StreamBuffer>; 4],
    pub reorder: Reorder,
    /// The stream that goes on to the clipper.
    pub render_stream: u32,
    pub rendering_disabled: bool,
}

/// `SO_DECL`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub buffer: u8,
    /// The slot of the vertex's URB entry, or `None` for a hole, whose components are skipped.
    pub slot: Option<u32>,
    pub components: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamBuffer {
    pub buffer: Buffer,
    pub pitch: u32,
    /// Where the next vertex goes.
    pub offset: u32,
}
