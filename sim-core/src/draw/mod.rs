//! The state that a driver programs for one draw. The 3D pipeline sees nothing else.
//!
//! The defaults draw a list of triangles, clipped and unculled, with no tests and no blending.

mod coarse;
mod fetch;
mod geometry;
mod mesh;
mod output;
mod raster;

use std::sync::Arc;

pub use self::coarse::*;
pub use self::fetch::*;
pub use self::geometry::*;
pub use self::mesh::*;
pub use self::output::*;
pub use self::raster::*;
use crate::dispatch::{Bindings, GpuAddress, Scratch};
use crate::layout::{Layout, LayoutError, in_range};
use crate::platform::Generation;
use crate::size::{Bytes, Grfs, Units32};
use crate::state::PayloadState;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draw {
    /// A stage is on if it has a shader here. The fragment stage has one for each enabled width.
    /// Without a vertex shader, the fetched elements are the vertex. So that a stage can run alone,
    /// a patch is its first vertex if there is no hull shader, and a point if there is no domain shader.
    /// Likewise each fetched vertex is a task's entry if there is no task shader, and a task's entry
    /// is a point if there is no mesh shader.
    pub shaders: Vec<Shader>,
    pub fetch: VertexFetch,
    pub urb: Urb,
    pub tessellation: Tessellation,
    pub geometry: Geometry,
    pub meshes: Meshes,
    pub stream_output: StreamOutput,
    pub clip: Clip,
    pub raster: Raster,
    /// The setup of each of the fragment payload's attributes.
    pub attributes: Vec<Attribute>,
    pub pixel: Pixel,
    pub coarse: CoarseShading,
    pub depth_stencil: DepthStencil,
    pub blend: Blend,
}

/// A bindless shader has the state of a draw's shader, and is checked and rebound as one.
impl From<Shader> for Draw {
    fn from(shader: Shader) -> Self {
        Self {
            shaders: vec![shader],
            ..Self::default()
        }
    }
}

/// One kernel of a stage, and what its threads start with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shader {
    pub payload: PayloadState,
    /// The layout that is delivered in place of the hardware's, to code that was rebound to it.
    pub proposed: Option<Arc<Layout>>,
    /// The first instruction's offset from the instruction base.
    pub kernel_start: Bytes,
    /// Where push constants and attributes begin, if not right after the fixed payload.
    pub grf_start: Option<Grfs>,
    pub grfs: Grfs,
    /// The initial state of cr0's denormal bits.
    pub retain_denormals: bool,
    /// Whether Floating Point Mode is Alternate, in which no single-precision value is infinite, as
    /// OpenGL's assembly programs expect.
    pub alternate_floats: bool,
    /// A fragment shader finds its render targets in its binding table.
    pub bindings: Bindings,
    pub scratch: Scratch,
    /// The constant buffers, which are pushed one after another, as far as the payload has room.
    pub constants: Vec<ConstantBuffer>,
    /// Where in each input's URB entry the pushed attributes start.
    pub urb_read_offset: Units32,
    pub group: Workgroup,
    /// The offset of a bindless shader's local arguments from the start of its record.
    pub local_arguments: Bytes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ConstantBuffer {
    pub address: GpuAddress,
    pub length: Units32,
}

impl Shader {
    pub fn new(payload: PayloadState) -> Self {
        Self {
            payload,
            proposed: None,
            kernel_start: Bytes(0),
            grf_start: None,
            grfs: Grfs(128),
            retain_denormals: false,
            alternate_floats: false,
            bindings: Bindings::default(),
            scratch: Scratch::None,
            constants: Vec::new(),
            urb_read_offset: Units32(0),
            group: Workgroup::default(),
            local_arguments: Bytes(0),
        }
    }

    /// The shader's payload layout. A start register that is too low makes later fields overwrite
    /// earlier ones, as it does in hardware.
    pub fn layout(&self, generation: Generation) -> Result<Layout, LayoutError> {
        if let Some(proposed) = &self.proposed {
            return Ok(Layout::clone(proposed));
        }
        let mut layout = Layout::new(generation, &self.payload)?;
        let (from, to) = (layout.grf_start, self.grf_start.unwrap_or(layout.grf_start));
        in_range("the start register", to.0, 0, Grfs::MOST.0 - 1)?;
        in_range("the URB read offset", self.urb_read_offset.0, 0, 63)?;
        let (old, new) = (from.bytes(generation), to.bytes(generation));
        let moved = |at: Bytes| Bytes(at.0 - old.0 + new.0);
        for field in &mut layout.fields {
            if field.bytes.start >= old {
                field.bytes = moved(field.bytes.start)..moved(field.bytes.end);
            }
        }
        layout.first_free = from.max(Grfs(layout.first_free.0 - from.0 + to.0));
        layout.grf_start = to;
        Ok(layout)
    }
}
