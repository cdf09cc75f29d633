//! The types of a buffer's elements, and numbers as a scenario writes them.

use std::fmt;
use std::num::ParseFloatError;
use std::str::FromStr;

use eusim_core::warning::warn_once;
use half::{bf16, f16};
use serde::Deserialize;

/// The most that a scenario's buffers, or its expected results, may hold together.
pub const MAX_BYTES: u64 = 2 << 30;

/// A file's elements, in little-endian order.
pub struct Decoded {
    pub element: Element,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(from = "Literal")]
pub enum Number {
    Integer(i128),
    Float(f64),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number")]
enum Literal {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Boolean(bool),
}

impl From<Literal> for Number {
    fn from(literal: Literal) -> Self {
        match literal {
            Literal::Signed(value) => Self::Integer(value.into()),
            Literal::Unsigned(value) => Self::Integer(value.into()),
            Literal::Float(value) => Self::Float(value),
            Literal::Boolean(value) => Self::Integer(value.into()),
        }
    }
}

impl Number {
    pub fn float(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

/// Takes the spellings of C and Python too: `.5`, `5.`, `+1`, `1E3`, `0X1F`.
impl FromStr for Number {
    type Err = ParseFloatError;

    fn from_str(text: &str) -> Result<Self, ParseFloatError> {
        let integer = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            Some(digits) => i128::from_str_radix(digits, 16),
            None => text.parse(),
        };
        (integer.map(Self::Integer)).or_else(|_| text.parse().map(Self::Float))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Integer(value) => write!(f, "{value}"),
            Self::Float(value) if f64::from(value as f32) == value => {
                write!(f, "{:?}", value as f32)
            }
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Unsigned,
    Signed,
    Float,
    BrainFloat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Element {
    kind: Kind,
    pub size: usize,
}

/// A finite number that a type of float can hold only as infinity.
#[derive(Debug, thiserror::Error)]
#[error("{0} is beyond the range of {1}, and becomes infinite; write `inf` if that is meant")]
pub struct Overflow(Number, Element);

#[derive(Debug, thiserror::Error)]
pub enum ElementError {
    #[error("unknown type `{0}`; the types are {types}", types = TYPES.map(|row| row.1).join(", "))]
    UnknownType(String),
    #[error("{0} is not a value of type {1}")]
    Value(Number, Element),
    #[error("`random` needs finite bounds in order, not {0} and {1}")]
    Bounds(Number, Number),
}

/// Each type with its name in a scenario and in OpenCL C.
const TYPES: [(Element, &str, Option<&str>); 12] = [
    (Element::U8, "u8", Some("uchar")),
    (Element::new(Kind::Signed, 1), "i8", Some("char")),
    (Element::new(Kind::Unsigned, 2), "u16", Some("ushort")),
    (Element::new(Kind::Signed, 2), "i16", Some("short")),
    (Element::U32, "u32", Some("uint")),
    (Element::I32, "i32", Some("int")),
    (Element::new(Kind::Unsigned, 8), "u64", Some("ulong")),
    (Element::new(Kind::Signed, 8), "i64", Some("long")),
    (Element::new(Kind::Float, 2), "f16", Some("half")),
    (Element::new(Kind::BrainFloat, 2), "bf16", None),
    (Element::F32, "f32", Some("float")),
    (Element::new(Kind::Float, 8), "f64", Some("double")),
];

impl TryFrom<String> for Element {
    type Error = ElementError;

    fn try_from(name: String) -> Result<Self, ElementError> {
        let row = TYPES.iter().find(|row| row.1 == name);
        Ok(row.ok_or(ElementError::UnknownType(name))?.0)
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let row = TYPES.iter().find(|row| row.0 == *self);
        f.write_str(row.map_or("", |row| row.1))
    }
}

impl Element {
    pub const U8: Self = Self::new(Kind::Unsigned, 1);
    pub const U32: Self = Self::new(Kind::Unsigned, 4);
    const I32: Self = Self::new(Kind::Signed, 4);
    const F32: Self = Self::new(Kind::Float, 4);

    const fn new(kind: Kind, size: usize) -> Self {
        Self { kind, size }
    }

    /// The dword type that a number has when nothing gives it another.
    pub fn natural(number: Number) -> Self {
        match number {
            Number::Integer(0..) => Self::U32,
            Number::Integer(_) => Self::I32,
            Number::Float(_) => Self::F32,
        }
    }

    /// The element of an OpenCL C scalar or vector type.
    pub fn from_opencl(name: &str) -> Option<Self> {
        let scalar = name.trim_end_matches(|c: char| c.is_ascii_digit());
        Some(TYPES.iter().find(|row| row.2 == Some(scalar))?.0)
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::BrainFloat)
    }

    /// Makes a whole float an integer for an integer type. People write `4e3`, and
    /// `numpy.savetxt` writes even integers as `1.000000000000000000e+00`.
    pub fn adopt(self, number: Number) -> Number {
        /// A double holds every integer up to this.
        const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        match number {
            Number::Float(value)
                if !self.is_float() && value.fract() == 0.0 && value.abs() < EXACT =>
            {
                Number::Integer(value as i128)
            }
            number => number,
        }
    }

    pub fn overflow(self, number: Number) -> Option<Overflow> {
        let value = number.float();
        let becomes_infinite = match (self.kind, self.size) {
            (Kind::BrainFloat, _) => bf16::from_f64(value).is_infinite(),
            (Kind::Float, 2) => f16::from_f64(value).is_infinite(),
            (Kind::Float, 4) => (value as f32).is_infinite(),
            _ => false,
        };
        (becomes_infinite && value.is_finite()).then_some(Overflow(number, self))
    }

    /// Warns of the first of `numbers` that overflows.
    pub fn warn_of_overflow(self, numbers: &[Number]) {
        if let Some(overflow) = numbers.iter().find_map(|&number| self.overflow(number)) {
            warn_once(overflow.to_string());
        }
    }

    /// Appends a number. Floats round to nearest; an integer type takes only what it can hold.
    pub fn push(self, number: Number, bytes: &mut Vec<u8>) -> Result<(), ElementError> {
        let bits = match (self.kind, self.size, number) {
            (Kind::BrainFloat, ..) => bf16::from_f64(number.float()).to_bits().into(),
            (Kind::Float, 2, _) => f16::from_f64(number.float()).to_bits().into(),
            (Kind::Float, 4, _) => (number.float() as f32).to_bits().into(),
            (Kind::Float, ..) => number.float().to_bits(),
            (.., Number::Integer(value)) if self.value(value as u64) == number => value as u64,
            _ => return Err(ElementError::Value(number, self)),
        };
        bytes.extend_from_slice(&bits.to_le_bytes()[..self.size]);
        Ok(())
    }

    fn value(self, bits: u64) -> Number {
        let unused = 64 - 8 * self.size;
        match (self.kind, self.size) {
            (Kind::Unsigned, _) => Number::Integer((bits << unused >> unused).into()),
            (Kind::Signed, _) => Number::Integer(((bits << unused) as i64 >> unused).into()),
            (Kind::BrainFloat, _) => Number::Float(bf16::from_bits(bits as u16).into()),
            (Kind::Float, 2) => Number::Float(f16::from_bits(bits as u16).into()),
            (Kind::Float, 4) => Number::Float(f32::from_bits(bits as u32).into()),
            (Kind::Float, _) => Number::Float(f64::from_bits(bits)),
        }
    }

    /// The number in one element's bytes.
    pub fn read(self, bytes: &[u8]) -> Number {
        self.value(little_endian(bytes))
    }

    /// An element's place among the type's values, so that neighbours differ by one.
    pub fn rank(self, bytes: &[u8]) -> i128 {
        let (bits, sign) = (little_endian(bytes), 1 << (8 * self.size - 1));
        match self.value(bits) {
            Number::Integer(value) => value,
            Number::Float(_) if bits & sign == 0 => bits.into(),
            Number::Float(_) => -i128::from(bits ^ sign),
        }
    }
}

/// The value of at most eight bytes.
pub fn little_endian(bytes: &[u8]) -> u64 {
    (bytes.iter()).rfold(0, |value, &byte| value << 8 | u64::from(byte))
}
