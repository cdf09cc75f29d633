//! Registers and constants.

use std::fmt;

use half::f16;

/// The scalar registers with names, by their numbers in an operand.
pub const FLAT_SCRATCH: u8 = 102;
pub const VCC: u8 = 106;
pub const M0: u8 = 124;
pub const NULL: u8 = 125;
pub const EXEC: u8 = 126;
/// The operands that read a state of the wave. The first is followed by the limit of the aperture of
/// LDS, and by the base and the limit of that of scratch space.
pub const SHARED_BASE: u8 = 235;
pub const VCCZ: u8 = 251;
pub const EXECZ: u8 = 252;
pub const SCC: u8 = 253;

/// The floats that an operand can hold without a literal, from code 240 on.
pub const INLINE_FLOATS: [f64; 9] = [
    0.5,
    -0.5,
    1.0,
    -1.0,
    2.0,
    -2.0,
    4.0,
    -4.0,
    0.159_154_943_091_895_32,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Register {
    Scalar(u8),
    Vector(u8),
}

impl Register {
    pub const COUNT: usize = 128 + 256;

    /// A number below [`Self::COUNT`], for tables over both files.
    pub fn index(self) -> usize {
        match self {
            Self::Scalar(number) => number.into(),
            Self::Vector(number) => 128 + usize::from(number),
        }
    }

    /// The register that is `count` further on in the same file.
    pub fn plus(self, count: u32) -> Self {
        match self {
            Self::Scalar(number) => Self::Scalar(number + count as u8),
            Self::Vector(number) => Self::Vector(number + count as u8),
        }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Scalar(VCC) => write!(f, "vcc"),
            Self::Scalar(number) => write!(f, "s{number}"),
            Self::Vector(number) => write!(f, "v{number}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    B16,
    F16,
    B32,
    F32,
    B64,
    I64,
    F64,
    /// A bit for each lane.
    Mask,
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::B16 | Self::F16 => 16,
            Self::B32 | Self::F32 => 32,
            Self::B64 | Self::I64 | Self::F64 | Self::Mask => 64,
        }
    }

    /// The bits of an inline float in an operand of this type.
    pub fn float_bits(self, value: f64) -> u64 {
        match self {
            Self::F16 => f16::from_f64(value).to_bits().into(),
            _ if self.bits() == 64 => value.to_bits(),
            _ => (value as f32).to_bits().into(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Operand {
    #[default]
    None,
    /// Reads as zero, and takes any write.
    Null,
    /// The first register, and their number.
    Scalar(u8, u8),
    Vector(u8, u8),
    Constant(u64, Type),
    /// One of [`SHARED_BASE`] and the codes after it.
    State(u8),
}

impl Operand {
    pub fn registers(self) -> impl Iterator<Item = Register> {
        let (first, count) = match self {
            Self::Scalar(first, count) => (Register::Scalar(first), count),
            Self::Vector(first, count) => (Register::Vector(first), count),
            _ => (Register::Scalar(0), 0),
        };
        (0..count.into()).map(move |number| first.plus(number))
    }

    pub fn is_in_its_file(self) -> bool {
        match self {
            Self::Scalar(first, count) => usize::from(first) + usize::from(count) <= 128,
            Self::Vector(first, count) => usize::from(first) + usize::from(count) <= 256,
            _ => true,
        }
    }
}
