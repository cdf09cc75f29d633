//! Reads immediates.

use super::cursor::Read;
use super::names::{Syntax, TYPES};
use super::read_instruction::Reader;
use crate::{DataType, Source};

impl Reader<'_> {
    pub fn immediate(&mut self) -> Read<Source> {
        let start = self.cursor;
        if self.cursor.eat("[") {
            return self.packed_bytes();
        }
        let text = self
            .cursor
            .take_while(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '+' | '-'));
        let (number, ty) = if self.cursor.eat(":") {
            (text, TYPES.value(&self.cursor.word().to_uppercase()))
        } else if self.syntax == Syntax::Gen {
            (text, Some(DataType::Ud))
        } else {
            // D and F are hex digits too, so a type that starts with one needs digits in lower case.
            let is_type = text.find(['U', 'W', 'Q', 'V', 'H']);
            let end = is_type.or(text.find(char::is_uppercase));
            let (number, ty) = text.split_at(end.unwrap_or(text.len()));
            (number, TYPES.value(ty))
        };
        let ty = ty.filter(|&ty| ty.size() > 1 && ty != DataType::Nf);
        let mend = match self.syntax {
            Syntax::Brw => {
                "write one as in -3D, 0x1fUW, 1.5F or 0x3f800000F, with hex digits in lower case"
            }
            _ => "write one as in 0x1f, -3:d, 1.5:f or 0x3f800000:f",
        };
        let ty = ty.ok_or_else(|| start.expected("an immediate with its type", mend))?;
        match immediate_bits(number, ty) {
            Some(bits) => Ok(Source::Immediate { ty, bits }),
            None => Err(start.error(format_args!("{number:.32} is no {}", TYPES.of(ty)), mend)),
        }
    }

    /// Reads the rest of `[0x00, 0x30, 0x40, 0x48]VF`, as Mesa's assembler takes it.
    fn packed_bytes(&mut self) -> Read<Source> {
        let mend = "write the four elements' bits, as in [0x00, 0x30, 0x40, 0x48]VF";
        let mut bytes = [0; 4];
        for (byte, after) in bytes.iter_mut().zip([",", ",", ",", "]"]) {
            *byte = self.bits("an element")?;
            self.cursor.expect(after, mend)?;
        }
        self.cursor.eat(":");
        self.cursor.expect("VF", mend)?;
        Ok(Source::Immediate {
            ty: DataType::Vf,
            bits: u32::from_le_bytes(bytes).into(),
        })
    }
}

pub fn is_vector(ty: DataType) -> bool {
    matches!(ty, DataType::V | DataType::Uv | DataType::Vf)
}

/// The bits of an immediate. A hex number gives the bits themselves, and a decimal one the value.
fn immediate_bits(number: &str, ty: DataType) -> Option<u64> {
    let width = if is_vector(ty) {
        32
    } else {
        8 * ty.size() as u32
    };
    let mask = u64::MAX >> (64 - width);
    let value = if let Some(digits) = number.strip_prefix("0x") {
        u64::from_str_radix(digits, 16).ok()?.into()
    } else {
        let finite = |bits: u64, is_finite: bool| is_finite.then_some(bits);
        match ty {
            DataType::F => {
                return number
                    .parse()
                    .ok()
                    .and_then(|x: f32| finite(x.to_bits().into(), x.is_finite()));
            }
            DataType::Df => {
                return number
                    .parse()
                    .ok()
                    .and_then(|x: f64| finite(x.to_bits(), x.is_finite()));
            }
            DataType::Hf => {
                let half = half::f16::from_f64(number.parse().ok()?);
                return finite(half.to_bits().into(), half.is_finite());
            }
            _ if is_vector(ty) || ty.is_float() => return None,
            _ => number.parse::<i128>().ok()?,
        }
    };
    (-(1 << (width - 1))..=i128::from(mask))
        .contains(&value)
        .then_some(value as u64 & mask)
}
