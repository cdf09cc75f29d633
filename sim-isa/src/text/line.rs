//! Splits a log or assembly into lines, and recognises a line by how it starts.

use super::cursor::Cursor;
use super::names;

pub const CODE_HEADER: &str = "Native code for ";
pub const NIR_HEADER: &str = "NIR (";

/// Each line with its offset.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| {
        *next += line.len();
        Some((*next - line.len(), line))
    })
}

/// Whether a line holds an instruction, by its first word and its execution size.
pub fn is_instruction(line: &str) -> bool {
    let mut cursor = Cursor::new(line, 0..line.len());
    skip_address(cursor.skip_spaces());
    hex_bytes(&mut cursor);
    if cursor.eat("(") {
        cursor.take_while(|c| c != ')');
        cursor.eat(")");
    }
    let name = cursor.skip_spaces().word();
    names::MNEMONICS.iter().any(|known| known.name == name)
        && (has_number_after(cursor.rest(), "(") || cursor.at_options())
}

pub fn has_number_after(line: &str, mark: &str) -> bool {
    let mut parts = line.split(mark).skip(1);
    parts.any(|part| part.starts_with(|c: char| c.is_ascii_digit()))
}

/// `INTEL_DEBUG=shaders-lineno` puts `0x00000040:` before an instruction.
pub fn skip_address(cursor: &mut Cursor) {
    let mut ahead = *cursor;
    if ahead.eat("0x") && !ahead.word().is_empty() && ahead.eat(":") {
        *cursor = *ahead.skip_spaces();
    }
}

/// The bytes that `INTEL_DEBUG=hex` puts before an instruction.
pub fn hex_bytes(cursor: &mut Cursor) -> Vec<u8> {
    let mut bytes = Vec::new();
    loop {
        let mut ahead = *cursor;
        let word = ahead.word();
        match u8::from_str_radix(word, 16) {
            Ok(byte) if word.len() == 2 => bytes.push(byte),
            _ => return bytes,
        }
        *cursor = *ahead.skip_spaces();
    }
}
