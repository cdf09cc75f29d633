//! Reads the formula that Mesa 26.2 prints for a `bfn`, such as `(a & b | ~a & c)`.
//! iga calls the sources s0, s1 and s2.

use super::cursor::{Cursor, Read};

type Operator = fn(u8, u8) -> u8;

const MEND: &str = "write a formula of a, b and c with ~, &, ^ and |, as in bfn.(a & b | ~a & c)";
/// The binary operators, by C's precedence, lowest first.
const OPERATORS: [(&str, Operator); 3] = [
    ("|", |a, b| a | b),
    ("^", |a, b| a ^ b),
    ("&", |a, b| a & b),
];
const MOST_NESTED: usize = 32;

pub fn truth_table(cursor: &mut Cursor) -> Read<u8> {
    term(cursor, 0)
}

fn formula(cursor: &mut Cursor, level: usize, depth: usize) -> Read<u8> {
    let Some((sign, apply)) = OPERATORS.get(level) else {
        return term(cursor, depth);
    };
    let mut table = formula(cursor, level + 1, depth)?;
    while cursor.skip_spaces().eat(sign) {
        table = apply(table, formula(cursor, level + 1, depth)?);
    }
    Ok(table)
}

fn term(cursor: &mut Cursor, depth: usize) -> Read<u8> {
    let start = *cursor.skip_spaces();
    if depth > MOST_NESTED {
        return Err(start.error("the formula nests too deeply", MEND));
    } else if cursor.eat("~") {
        return Ok(!term(cursor, depth + 1)?);
    } else if cursor.eat("(") {
        let table = formula(cursor, 0, depth + 1)?;
        return cursor.expect(")", MEND).map(|()| table);
    }
    match cursor.word() {
        "a" | "s0" => Ok(0xaa),
        "b" | "s1" => Ok(0xcc),
        "c" | "s2" => Ok(0xf0),
        "zeros" => Ok(0),
        "ones" => Ok(0xff),
        _ => Err(start.expected("a source of the formula", MEND)),
    }
}
