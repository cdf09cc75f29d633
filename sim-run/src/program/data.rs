//! All that a guest gives its driver beside the code. A guest makes nothing up.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::format::Format;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Data {
    /// The contents of each of the interface's resources, in order.
    pub resources: Vec<Contents>,
    pub work: Work,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Contents {
    /// A block, laid out as its members say.
    Bytes(#[serde(with = "serde_bytes")] Vec<u8>),
    Texels(Texels),
    /// A sampler has nothing.
    None,
}

/// An image. It is filtered linearly within and between levels, unless its texels are integers, and
/// it repeats. A comparison passes if the reference is at most the texel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Texels {
    pub format: Format,
    /// The width, the height, and the depth or the layers. A cube has six layers, and a 1D array a height of 1.
    pub size: [u32; 3],
    /// Each mip level, tightly packed. A multisampled image has 4 samples, which all get the first texel.
    pub levels: Vec<ByteBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Work {
    /// The workgroups of a compute shader.
    Dispatch([u32; 3]),
    Draw(Draw),
}

/// One draw with no indices. Nothing is culled, tested or blended.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draw {
    /// The size of the render targets and of the viewport.
    pub size: [u32; 2],
    /// The format of each render target, by location.
    pub targets: Vec<Format>,
    /// Each vertex's position in clip space, for a vertex shader that the guest has to supply. Every
    /// three make a triangle, and a stage that takes other primitives groups the same vertices otherwise.
    pub positions: Vec<[f64; 4]>,
    /// The value at each vertex, for each vector of each of the interface's inputs. An input of another
    /// type than float gets the value converted.
    pub inputs: Vec<Vec<Vec<[f64; 4]>>>,
    pub patch_vertices: u8,
    /// The workgroups of a task or mesh shader, which takes no vertices.
    pub groups: [u32; 3],
}
