//! The state of fragment dispatch and of the output merger.

use crate::dispatch::GpuAddress;

/// The pixel state that all SIMD widths of the fragment shader share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pixel {
    pub per_sample: bool,
    /// Tile-based immediate mode, which changes no pixel and is not timed.
    pub tiled: bool,
    /// Whether the thread runs under its dispatch mask and not its vector mask, so without helpers.
    pub helpers_off: bool,
    pub kills: bool,
    /// Whether the shader computes depth, stencil or a sample mask. Before Xe2, these three flags
    /// say what a render target write holds.
    pub computes_depth: bool,
    pub computes_stencil: bool,
    pub computes_mask: bool,
    pub tests: TestOrder,
    /// Whether the payload's sample mask lacks the samples that fail the early tests.
    pub mask_after_tests: bool,
    /// Whether, in conservative rasterization, the payload's sample mask is empty unless the whole
    /// pixel is covered.
    pub inner_coverage: bool,
    pub depth_w_at: Location,
    pub position_offset_at: Location,
    pub operation: TargetOperation,
}

/// When the depth and stencil tests run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TestOrder {
    /// The tests run before the shader, if that cannot change the picture.
    #[default]
    Normal,
    Late,
    Early,
}

/// Where in a pixel something is evaluated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Location {
    #[default]
    Centre,
    Centroid,
    Sample,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TargetOperation {
    #[default]
    Render,
    /// Each pixel stands for a block of the render target, which gets the clear colour.
    FastClear,
    /// A resolve changes only how the render target is compressed.
    Resolve,
}

/// A comparison function. The variants are in the order of the hardware's encoding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Comparison {
    #[default]
    Always,
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
}

impl Comparison {
    pub const ALL: [Self; 8] = [
        Self::Always,
        Self::Never,
        Self::Less,
        Self::Equal,
        Self::LessOrEqual,
        Self::Greater,
        Self::NotEqual,
        Self::GreaterOrEqual,
    ];

    #[inline]
    pub fn holds<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Self::Always => true,
            Self::Never => false,
            Self::Less => left < right,
            Self::Equal => left == right,
            Self::LessOrEqual => left <= right,
            Self::Greater => left > right,
            Self::NotEqual => left != right,
            Self::GreaterOrEqual => left >= right,
        }
    }
}

/// The depth and stencil state. A test whose buffer is absent passes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DepthStencil {
    pub depth_buffer: Option<(DepthFormat, DepthSurface)>,
    pub stencil_buffer: Option<DepthSurface>,
    pub depth_test: Comparison,
    pub depth_write: bool,
    /// The bounds that the stored depth must lie within, if that test is on.
    pub depth_bounds: Option<[f32; 2]>,
    /// The stencil state of front faces and then of back faces, if the stencil test is on.
    pub stencil: Option<[StencilFace; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthFormat {
    Float32,
    Unorm24,
    Unorm16,
}

/// A depth or stencil buffer, or the CPsize control buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DepthSurface {
    pub address: GpuAddress,
    pub pitch: u32,
    /// The width and height of the first mip level.
    pub width: u32,
    pub height: u32,
    pub level: u32,
    pub first_layer: u32,
    pub layers: u32,
    /// The rows from one layer to the next.
    pub layer_pitch: u32,
    pub tiles: DepthTiles,
    /// The first level of the mip tail, if the tiles have one.
    pub mip_tail: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DepthTiles {
    /// W, Y or Tile4, by the generation and the format.
    #[default]
    Usual,
    Yf,
    Ys,
    Tile64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StencilFace {
    pub test: Comparison,
    pub reference: u8,
    pub test_mask: u8,
    pub write_mask: u8,
    pub on_fail: StencilOp,
    pub on_depth_fail: StencilOp,
    pub on_pass: StencilOp,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StencilOp {
    #[default]
    Keep,
    Zero,
    Replace,
    IncrementSaturating,
    DecrementSaturating,
    Increment,
    Decrement,
    Invert,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Blend {
    /// The blend state of each render target.
    pub targets: [TargetBlend; 8],
    pub constant: [f32; 4],
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
    pub alpha_test: Option<AlphaTest>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AlphaTest {
    pub test: Comparison,
    pub reference: f32,
    /// Whether alpha and the reference are rounded to eight bits before the test.
    pub unorm8: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TargetBlend {
    /// Whether writes of red, green, blue and alpha are disabled.
    pub write_disabled: [bool; 4],
    /// The blend equations for colour and then for alpha, if blending is on.
    pub equations: Option<[Equation; 2]>,
    /// The logic operation as a truth table: bit `2 * source + destination` is the result.
    pub logic_op: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Equation {
    pub function: BlendFunction,
    pub source: Factor,
    pub destination: Factor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlendFunction {
    Add,
    Subtract,
    ReverseSubtract,
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Factor {
    pub term: Term,
    /// Whether the factor is one minus the term.
    pub inverted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    One,
    SourceColour,
    SourceAlpha,
    DestinationAlpha,
    DestinationColour,
    SourceAlphaSaturate,
    ConstantColour,
    ConstantAlpha,
    SecondColour,
    SecondAlpha,
}
