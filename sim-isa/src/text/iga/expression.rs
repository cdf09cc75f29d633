//! Reads iga's constant expressions, such as `(4 * 16 - 1)`, and the immediates that they give.

use crate::DataType;
use crate::text::cursor::{Cursor, Read};

const MEND: &str = "write a number as in -3, 0x1F, 1.5, inf or (4 * 16 - 1)";
/// The binary operators, by C's precedence, lowest first.
const OPERATORS: [&[&str]; 6] = [
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];
const MOST_NESTED: usize = 32;

#[derive(Clone, Copy)]
pub enum Constant {
    /// An integer, and whether it is a decimal literal, which cannot stand for a float's bits.
    Integer(i128, bool),
    Float(f64),
    Nan {
        is_negative: bool,
        is_quiet: bool,
        payload: u64,
    },
}

/// Reads an expression whose operators need no brackets around them.
pub fn expression(cursor: &mut Cursor) -> Read<Constant> {
    binary(cursor, 0, 0)
}

/// Reads a literal or a bracketed expression, with its signs.
pub fn primary(cursor: &mut Cursor) -> Read<Constant> {
    unary(cursor, 0)
}

/// Reads a constant with `read`, and requires a whole number that fits `T`.
pub fn integer<T: TryFrom<i128>>(
    cursor: &mut Cursor,
    what: &str,
    read: fn(&mut Cursor) -> Read<Constant>,
) -> Read<T> {
    let start = *cursor.skip_spaces();
    let mend = format_args!("write a whole number of up to {} bits", 8 * size_of::<T>());
    match read(cursor) {
        Ok(Constant::Integer(value, _)) => T::try_from(value).ok(),
        _ => None,
    }
    .ok_or_else(|| start.expected(what, mend))
}

fn binary(cursor: &mut Cursor, level: usize, depth: usize) -> Read<Constant> {
    let Some(signs) = OPERATORS.get(level) else {
        return unary(cursor, depth);
    };
    let mut left = binary(cursor, level + 1, depth)?;
    loop {
        let mut ahead = *cursor;
        let start = *ahead.skip_spaces();
        let Some(sign) = signs.iter().find(|sign| ahead.eat(sign)) else {
            return Ok(left);
        };
        *cursor = ahead;
        let result = apply(left, sign, binary(cursor, level + 1, depth)?);
        let mend = "keep it within 64 bits, divide by no zero, and mix no float with an integer";
        left =
            result.ok_or_else(|| start.error(format_args!("this `{sign}` has no value"), mend))?;
    }
}

fn apply(left: Constant, sign: &str, right: Constant) -> Option<Constant> {
    match (left, right) {
        (Constant::Integer(a, _), Constant::Integer(b, _)) => {
            let count = u32::try_from(b).ok().filter(|&count| count < 64);
            let value = match sign {
                "|" => a | b,
                "^" => a ^ b,
                "&" => a & b,
                "<<" => a.checked_mul(1 << count?)?,
                ">>" => a >> count?,
                "+" => a + b,
                "-" => a - b,
                "*" => a.checked_mul(b)?,
                "/" => a.checked_div(b)?,
                _ => a.checked_rem(b)?,
            };
            (value.unsigned_abs() >> 64 == 0).then_some(Constant::Integer(value, false))
        }
        (Constant::Float(a), Constant::Float(b)) => Some(Constant::Float(match sign {
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "/" => a / b,
            _ => return None,
        })),
        _ => None,
    }
}

fn unary(cursor: &mut Cursor, depth: usize) -> Read<Constant> {
    let start = *cursor.skip_spaces();
    if depth > MOST_NESTED {
        Err(start.error("the expression nests too deeply", MEND))
    } else if cursor.eat("-") {
        Ok(match unary(cursor, depth + 1)? {
            Constant::Integer(value, is_decimal) => Constant::Integer(-value, is_decimal),
            Constant::Float(value) => Constant::Float(-value),
            Constant::Nan {
                is_negative,
                is_quiet,
                payload,
            } => Constant::Nan {
                is_negative: !is_negative,
                is_quiet,
                payload,
            },
        })
    } else if cursor.eat("~") {
        match unary(cursor, depth + 1)? {
            Constant::Integer(value, _) => Ok(Constant::Integer(!value, false)),
            _ => Err(start.error("`~` needs an integer", MEND)),
        }
    } else if cursor.eat("(") {
        let value = binary(cursor, 0, depth + 1)?;
        cursor.expect(")", MEND).map(|()| value)
    } else {
        literal(cursor, depth)
    }
}

fn literal(cursor: &mut Cursor, depth: usize) -> Read<Constant> {
    let start = *cursor;
    let word = cursor.word();
    let whole = |digits, radix| {
        let value = u64::from_str_radix(digits, radix).ok()?;
        Some(Constant::Integer(value.into(), radix == 10))
    };
    let value = match (word, word.get(..2)) {
        ("inf", _) => Some(Constant::Float(f64::INFINITY)),
        ("qnan" | "snan", _) => {
            let is_quiet = word == "qnan";
            let payload = match cursor.rest().starts_with('(') {
                true => match unary(cursor, depth + 1)? {
                    Constant::Integer(payload, _) => u64::try_from(payload).ok(),
                    _ => None,
                },
                false => Some((!is_quiet).into()),
            };
            payload.map(|payload| Constant::Nan {
                is_negative: false,
                is_quiet,
                payload,
            })
        }
        (_, Some("0x" | "0X")) => whole(&word[2..], 16),
        (_, Some("0b" | "0B")) => whole(&word[2..], 2),
        _ if !start.at_digit() => None,
        _ => {
            let last = if cursor.eat(".") { cursor.word() } else { word };
            if last.ends_with(['e', 'E']) && (cursor.eat("+") || cursor.eat("-")) {
                cursor.word();
            }
            let text = &start.rest()[..start.rest().len() - cursor.rest().len()];
            match text.contains(['.', 'e', 'E']) {
                true => text.parse().ok().map(Constant::Float),
                false => whole(text, 10),
            }
        }
    };
    value.ok_or_else(|| start.expected("a number", MEND))
}

impl Constant {
    /// The constant's bits as an immediate of type `ty`, if it can be one. A hex integer gives a
    /// float's bits.
    pub fn bits(self, ty: DataType) -> Option<u64> {
        use DataType::{Df, F, Hf, Uv, V, Vf};
        let width = match ty {
            Uv | V | Vf => 32,
            _ => 8 * ty.size() as u32,
        };
        let mantissa_width = match ty {
            Hf => Some(10),
            F => Some(23),
            Df => Some(52),
            _ => None,
        };
        let mask = u64::MAX >> (64 - width);
        match (self, ty) {
            (Self::Integer(value, true), _) if value != 0 && mantissa_width.is_some() => None,
            (Self::Integer(value, _), _) => {
                matches!(value >> width, 0 | -1).then_some(value as u64 & mask)
            }
            (Self::Float(value), Hf) => Some(half::f16::from_f64_const(value).to_bits().into()),
            (Self::Float(value), F) => Some((value as f32).to_bits().into()),
            (Self::Float(value), Df) => Some(value.to_bits()),
            (Self::Float(_), _) => None,
            (
                Self::Nan {
                    is_negative,
                    is_quiet,
                    payload,
                },
                _,
            ) => {
                let quiet_bit = 1u64 << (mantissa_width? - 1);
                let exponent = mask >> 1 & !(2 * quiet_bit - 1);
                let sign = u64::from(is_negative) << (width - 1);
                (payload < quiet_bit && (is_quiet || payload != 0))
                    .then_some(sign | exponent | (u64::from(is_quiet) * quiet_bit) | payload)
            }
        }
    }
}
