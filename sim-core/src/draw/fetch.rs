//! `3DPRIMITIVE`, and the vertex fetcher's state.

use crate::dispatch::GpuAddress;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VertexFetch {
    pub topology: Topology,
    /// The vertices in each instance.
    pub vertices: u32,
    /// The first position in the index buffer or, without one, the first vertex.
    pub first_vertex: u32,
    pub instances: u32,
    pub first_instance: u32,
    pub indices: Option<Indices>,
    /// The vertex elements. Each fills the next dwords of a vertex's URB entry: a slot, unless it
    /// is packed or has 256 bits.
    pub elements: Vec<VertexElement>,
    pub generated: Vec<Generated>,
}

impl Default for VertexFetch {
    fn default() -> Self {
        Self {
            topology: Topology::default(),
            vertices: 0,
            first_vertex: 0,
            instances: 1,
            first_instance: 0,
            indices: None,
            elements: Vec::new(),
            generated: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Topology {
    PointList,
    LineList,
    LineStrip,
    LineLoop,
    #[default]
    TriangleList,
    TriangleStrip,
    TriangleFan,
    QuadList,
    QuadStrip,
    Polygon,
    /// Three corners of each screen-aligned rectangle.
    RectList,
    LineListAdjacency,
    LineStripAdjacency,
    TriangleListAdjacency,
    TriangleStripAdjacency,
    /// Patches with this many vertices each, from 1 to 32.
    PatchList(u32),
}

/// A vertex, index or stream output buffer. Reads past `size` give zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Buffer {
    pub address: GpuAddress,
    pub size: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Indices {
    pub buffer: Buffer,
    pub format: IndexFormat,
    /// Base Vertex Location, which is added to each index, wrapping.
    pub base_vertex: u32,
    /// The index that restarts the topology.
    pub cut: Option<u32>,
}

/// The type of an index. Each discriminant is the size in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexFormat {
    Byte = 1,
    Word = 2,
    Dword = 4,
}

/// An element of a vertex. The default has four floats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VertexElement {
    pub buffer: Buffer,
    pub pitch: u32,
    pub offset: u32,
    /// The hardware's number of a surface format.
    pub format: u32,
    pub components: [ComponentControl; 4],
    /// The instances that share a value, if the element steps by instance and not by vertex.
    pub step_rate: Option<u32>,
    /// Whether the element is the edge flag, which says if the edge from this vertex is drawn, and
    /// fills no slot.
    pub edge_flag: bool,
    /// A mask of the components that component packing leaves out. Later ones close the gaps.
    pub disabled_components: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ComponentControl {
    NoStore,
    #[default]
    Source,
    Zero,
    OneFloat,
    OneInt,
    PrimitiveId,
}

/// A value that replaces one component of the fetched elements, before they are packed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Generated {
    /// The component replaced: four times the element's number, plus the component's.
    pub dword: u32,
    pub value: GeneratedValue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GeneratedValue {
    /// The vertex's index, or its position in a draw without indices, plus this offset.
    VertexId(u32),
    InstanceId,
    Constant(u32),
}
