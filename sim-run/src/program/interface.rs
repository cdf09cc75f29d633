//! What a program takes and gives, as its API reflects it. OpenGL and Vulkan fill the same types.

use eusim_core::state::Stage;
use serde::{Deserialize, Serialize};

use super::format::Format;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Interface {
    /// The stages of the user's file, in the pipeline's order.
    pub stages: Vec<Stage>,
    pub resources: Vec<Resource>,
    /// The attributes of a vertex shader. If the first stage is another, its inputs for each vertex.
    pub inputs: Vec<Input>,
    /// The type of each render target that a fragment shader writes, by location.
    pub targets: Vec<Scalar>,
    /// The workgroup of a compute, task or mesh shader.
    pub local_size: Option<[u32; 3]>,
}

/// The type of a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scalar {
    /// Each of these has its size in bytes.
    Float(u8),
    Signed(u8),
    Unsigned(u8),
    /// A dword that is 0 or 1.
    Bool,
}

/// A scalar, a vector or a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub scalar: Scalar,
    /// The components of a vector, or of a matrix's column.
    pub rows: u32,
    pub columns: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    /// The first location. A built-in of OpenGL, or a varying that is matched by name, has none.
    pub location: Option<u32>,
    pub shape: Shape,
    /// The length of an array, without the dimension that counts a primitive's vertices.
    pub elements: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resource {
    pub name: String,
    /// The descriptor set, which is 0 in OpenGL.
    pub set: u32,
    /// The binding. In OpenGL, the location of a uniform or the index of a block.
    pub binding: u32,
    /// The length of an array of descriptors, or 1. Every element gets the same contents.
    pub count: u32,
    pub kind: Kind,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Kind {
    Block(Block),
    /// A sampled image, with or without its sampler, or an input attachment.
    Texture(Image),
    /// A storage image.
    Image(Image),
    /// One of Vulkan's samplers, which has no contents.
    Sampler,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Block {
    pub class: Class,
    pub members: Vec<Member>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Class {
    /// One of OpenGL's uniforms outside any block. It is its own only member, packed tightly.
    Loose,
    Uniform,
    Storage,
    PushConstants,
    AtomicCounters,
}

/// A leaf of a block: structures are flattened, and arrays of them become dimensions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    /// The path in the block, as in `lights.colour`.
    pub name: String,
    pub shape: Shape,
    pub offset: u32,
    /// The bytes from one column of a matrix to the next, or from one row if it is row-major.
    pub matrix_stride: u32,
    pub is_row_major: bool,
    /// The arrays that the member is in, the outermost first.
    pub dimensions: Vec<ArrayDimension>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ArrayDimension {
    /// Absent for an array whose length the buffer's size decides.
    pub length: Option<u32>,
    pub stride: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Image {
    pub dimension: Dimension,
    pub is_array: bool,
    pub is_multisampled: bool,
    /// Whether samples are compared with a depth.
    pub is_shadow: bool,
    /// The type of the texels that the shader gets.
    pub scalar: Scalar,
    /// The format that a storage image is declared with.
    pub format: Option<Format>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dimension {
    D1,
    D2,
    D3,
    Cube,
    Rectangle,
    Buffer,
    /// An input attachment, which is as large as the render targets.
    Subpass,
}

impl Scalar {
    pub const FLOAT: Self = Self::Float(4);

    pub fn size(self) -> u32 {
        match self {
            Self::Float(size) | Self::Signed(size) | Self::Unsigned(size) => size.into(),
            Self::Bool => 4,
        }
    }

    /// The type's name in a scenario, such as `f32`.
    pub fn name(self) -> String {
        let letter = match self {
            Self::Float(_) => 'f',
            Self::Signed(_) => 'i',
            Self::Unsigned(_) | Self::Bool => 'u',
        };
        format!("{letter}{}", 8 * self.size())
    }
}

impl Shape {
    pub fn components(self) -> u32 {
        self.rows * self.columns
    }
}

impl Input {
    /// The vectors that the input has for each vertex: one for each column of each element.
    pub fn vectors(&self) -> u32 {
        self.shape.columns * self.elements.unwrap_or(1)
    }
}

impl Interface {
    pub fn has(&self, stage: Stage) -> bool {
        self.stages.contains(&stage)
    }
}
