//! The formats of images, under the names of GLSL's layout qualifiers.

use serde::{Deserialize, Serialize};

/// A row of [`FORMATS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Format(u8);

/// Each format's name, the type and the number of a texel's elements in a scenario's buffer, its
/// sized format in OpenGL, and its `VkFormat`. The first 39 are in the order of SPIR-V's image formats.
const FORMATS: [(&str, &str, u32, u32, i32); 40] = [
    ("rgba32f", "f32", 4, 0x8814, 109),
    ("rgba16f", "f16", 4, 0x881a, 97),
    ("r32f", "f32", 1, 0x822e, 100),
    ("rgba8", "u8", 4, 0x8058, 37),
    ("rgba8_snorm", "i8", 4, 0x8f97, 38),
    ("rg32f", "f32", 2, 0x8230, 103),
    ("rg16f", "f16", 2, 0x822f, 83),
    ("r11f_g11f_b10f", "u32", 1, 0x8c3a, 122),
    ("r16f", "f16", 1, 0x822d, 76),
    ("rgba16", "u16", 4, 0x805b, 91),
    ("rgb10_a2", "u32", 1, 0x8059, 64),
    ("rg16", "u16", 2, 0x822c, 77),
    ("rg8", "u8", 2, 0x822b, 16),
    ("r16", "u16", 1, 0x822a, 70),
    ("r8", "u8", 1, 0x8229, 9),
    ("rgba16_snorm", "i16", 4, 0x8f9b, 92),
    ("rg16_snorm", "i16", 2, 0x8f99, 78),
    ("rg8_snorm", "i8", 2, 0x8f95, 17),
    ("r16_snorm", "i16", 1, 0x8f98, 71),
    ("r8_snorm", "i8", 1, 0x8f94, 10),
    ("rgba32i", "i32", 4, 0x8d82, 108),
    ("rgba16i", "i16", 4, 0x8d88, 96),
    ("rgba8i", "i8", 4, 0x8d8e, 42),
    ("r32i", "i32", 1, 0x8235, 99),
    ("rg32i", "i32", 2, 0x823b, 102),
    ("rg16i", "i16", 2, 0x8239, 82),
    ("rg8i", "i8", 2, 0x8237, 21),
    ("r16i", "i16", 1, 0x8233, 75),
    ("r8i", "i8", 1, 0x8231, 14),
    ("rgba32ui", "u32", 4, 0x8d70, 107),
    ("rgba16ui", "u16", 4, 0x8d76, 95),
    ("rgba8ui", "u8", 4, 0x8d7c, 41),
    ("r32ui", "u32", 1, 0x8236, 98),
    ("rgb10_a2ui", "u32", 1, 0x906f, 68),
    ("rg32ui", "u32", 2, 0x823c, 101),
    ("rg16ui", "u16", 2, 0x823a, 81),
    ("rg8ui", "u8", 2, 0x8238, 20),
    ("r16ui", "u16", 1, 0x8234, 74),
    ("r8ui", "u8", 1, 0x8232, 13),
    (Format::DEPTH, "f32", 1, 0x8cac, 126),
];

impl Format {
    /// The name of the one format of depth, which a shadow sampler needs.
    pub const DEPTH: &str = "depth32f";

    pub fn named(name: &str) -> Option<Self> {
        let row = FORMATS.iter().position(|row| row.0 == name)?;
        Some(Self(row as u8))
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..FORMATS.len() as u8).map(Self)
    }

    pub fn name(self) -> &'static str {
        FORMATS[usize::from(self.0)].0
    }

    /// The type of the elements of a buffer that holds such texels.
    pub fn element(self) -> &'static str {
        FORMATS[usize::from(self.0)].1
    }

    /// The elements in a texel.
    pub fn elements(self) -> u32 {
        FORMATS[usize::from(self.0)].2
    }

    pub fn opengl(self) -> u32 {
        FORMATS[usize::from(self.0)].3
    }

    pub fn vulkan(self) -> i32 {
        FORMATS[usize::from(self.0)].4
    }

    /// Whether the shader gets integers, which are not filtered.
    pub fn is_integer(self) -> bool {
        self.name().ends_with('i')
    }

    pub fn is_depth(self) -> bool {
        self.name() == Self::DEPTH
    }
}
