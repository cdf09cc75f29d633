//! Fields of a 128-bit instruction, which may be scattered over several bit ranges.

use eusim_core::bits::Bits;

#[derive(Clone, Copy)]
pub(super) struct Field {
    /// The field's bit ranges, most significant first.
    pub pieces: &'static [Bits],
    /// The bytes, or channels, that the field counts in.
    pub unit: u32,
}

/// A field from its ranges, most significant first: `field![95, 72:64]`. An encoding that lacks a
/// field has `field![]`, which reads as zero.
macro_rules! field {
    (@low $bit:literal) => { $bit };
    (@low $high:literal $low:literal) => { $low };
    ($($high:literal $(: $low:literal)?),*) => {
        $crate::decode::field::Field {
            pieces: &[$(eusim_core::bits::Bits { high: $high, low: field!(@low $high $($low)?) }),*],
            unit: 1,
        }
    };
}
pub(super) use field;

impl Field {
    pub const fn times(self, unit: u32) -> Self {
        Self { unit, ..self }
    }

    pub fn width(self) -> u32 {
        self.pieces.iter().map(|piece| piece.width()).sum()
    }
}

/// The bits of one instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct Word(pub u128);

impl Word {
    pub fn wide(self, field: Field) -> u64 {
        let append = |value: u128, piece: &Bits| {
            value << piece.width() | self.0 >> piece.low & ones(piece.width())
        };
        field.pieces.iter().fold(0, append) as u64 * u64::from(field.unit)
    }

    pub fn get(self, field: Field) -> u32 {
        self.wide(field) as u32
    }

    pub fn byte(self, field: Field) -> u8 {
        self.wide(field) as u8
    }

    pub fn is_set(self, field: Field) -> bool {
        self.wide(field) != 0
    }

    /// The field as a two's complement number.
    pub fn signed(self, field: Field) -> i32 {
        let spare = 32 - field.width() - field.unit.ilog2();
        (self.get(field) << spare) as i32 >> spare
    }

    pub fn set(&mut self, field: Field, value: u64) {
        let mut rest = u128::from(value);
        for piece in field.pieces.iter().rev() {
            let mask = ones(piece.width());
            self.0 = self.0 & !(mask << piece.low) | (rest & mask) << piece.low;
            rest >>= piece.width();
        }
    }
}

const fn ones(count: u32) -> u128 {
    (1 << count) - 1
}
