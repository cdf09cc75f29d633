//! Register numbers, and the operand fields that several forms share.

use eusim_core::platform::Generation;

use super::Decoder;
use super::error::{DecodeCause, Decoded};
use super::field::Field;
use crate::{DataType, Location, Register, Select, Source};

pub(super) type Types = &'static [Option<DataType>];

impl Register {
    /// The architecture register with this encoded number.
    pub(crate) fn architecture(number: u8, generation: Generation) -> Self {
        match (number >> 4, number & 0xf) {
            (0x0, _) => Self::Null,
            (0x1, 0) => Self::Address,
            (0x2, index) => Self::Accumulator(index),
            (0x3, index) => Self::Flag(index),
            (0x4, 0) => Self::ChannelEnable,
            (0x6, 0) if generation.caps().has_scalar_register => Self::Scalar,
            (0x7, index) => Self::State(index),
            (0x8, 0) => Self::Control,
            (0x9, index) => Self::Notification(index),
            (0xa, 0) => Self::Ip,
            (0xb, 0) => Self::ThreadDependency,
            (0xc, 0) => Self::Timestamp,
            _ => Self::OtherArf(number),
        }
    }
}

impl Decoder {
    pub(super) fn register(&self, is_grf: bool, number: Field) -> Register {
        let number = self.word.byte(number);
        if is_grf {
            return Register::Grf(number.into());
        }
        Register::architecture(number, self.isa.generation)
    }

    pub(super) fn direct(&self, is_grf: bool, number: Field, byte: u8) -> Location {
        let register = self.register(is_grf, number);
        Location::Direct { register, byte }
    }

    pub(super) fn math_macro(&self, field: Field) -> Decoded<Select> {
        match self.word.byte(field) {
            accumulator @ 0..=8 => Ok(Select::MathMacro(accumulator)),
            value => Err(DecodeCause::Reserved {
                field: "math macro register",
                value: value.into(),
            }),
        }
    }

    /// An Align16 swizzle, in elements. The encoding names 32-bit channels, so a double takes a
    /// pair of them, and the choice repeats after two doubles.
    pub(super) fn swizzle(&self, field: Field, ty: DataType) -> Decoded<Select> {
        let channels = [0, 2, 4, 6].map(|shift| self.word.byte(field) >> shift & 3);
        match channels {
            _ if ty.size() < 8 => Ok(Select::Swizzle(channels)),
            [x @ (0 | 2), y, z @ (0 | 2), w] if y == x + 1 && w == z + 1 => {
                Ok(Select::Swizzle([x / 2, z / 2, x / 2 + 2, z / 2 + 2]))
            }
            _ => Err(DecodeCause::Malformed(
                "its swizzle splits a 64-bit element",
            )),
        }
    }

    /// An Align16 write mask, in elements, as for [`Self::swizzle`].
    pub(super) fn write_mask(&self, field: Field, ty: DataType) -> Decoded<Select> {
        Ok(Select::WriteMask(match self.word.byte(field) {
            mask if ty.size() < 8 => mask,
            0b0011 => 0b0101,
            0b1100 => 0b1010,
            0b1111 => 0b1111,
            _ => {
                return Err(DecodeCause::Malformed(
                    "its write mask splits a 64-bit element",
                ));
            }
        }))
    }

    pub(super) fn immediate(&self, field: Field, ty: DataType) -> Source {
        let bits = self.word.wide(field);
        let bits = match ty {
            DataType::Uv | DataType::V => bits,
            _ => bits & u64::MAX >> (64 - 8 * ty.size()),
        };
        Source::Immediate { ty, bits }
    }
}
