//! Numbers as text, row by row, as `numpy.savetxt` and spreadsheets write them.

use super::super::Number;
use super::{DataFileError, Decoded, Element};

/// How much of a file's start tells whether it is text.
const SAMPLE: usize = 4096;
/// A double holds every integer up to this.
const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("this is not text in UTF-8")]
    Encoding,
    #[error("line {line} of this text has `{field:.40}`, which is not a number of type {element}")]
    Field {
        line: usize,
        field: String,
        element: Element,
    },
    #[error("line {line} of this text has {found} columns, and the first row {first}")]
    Columns {
        line: usize,
        found: usize,
        first: usize,
    },
    #[error(
        "line {0} of this text names several columns; keep one, or delete the line to read all of them row by row"
    )]
    NamedColumns(usize),
}

fn sample(file: &[u8]) -> &[u8] {
    &file[..file.len().min(SAMPLE)]
}

/// Text in UTF-16 counts, so that it is refused and not taken for raw elements.
pub fn is_text(file: &[u8]) -> bool {
    let is_control = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    file.starts_with(b"\xff\xfe") || !sample(file).iter().any(is_control)
}

pub fn is_mostly_numbers(file: &[u8]) -> bool {
    let text = String::from_utf8_lossy(sample(file));
    let words = rows(&text).flat_map(|(_, row)| row.split([' ', '\t', ',', ';', '[', ']', '"']));
    let (numbers, others): (Vec<_>, Vec<_>) = words
        .filter(|word| !word.is_empty())
        .partition(|word| word.parse::<Number>().is_ok());
    is_text(file) && numbers.len() > others.len().max(1)
}

/// The lines that hold more than a comment or separators, with their numbers.
fn rows(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    let lines = text.trim_start_matches('\u{feff}').lines();
    let lines = (1..).zip(lines.flat_map(|line| line.split('\r')));
    let rows = lines.map(|(number, line)| (number, without_comment(line).trim()));
    rows.filter(|(_, row)| !row.trim_matches([',', ';']).is_empty())
}

fn without_comment(line: &str) -> &str {
    const CELL_ERRORS: [&str; 7] = ["DIV/0!", "N/A", "NAME?", "NULL!", "NUM!", "REF!", "VALUE!"];
    match line.split_once('#') {
        Some((row, rest)) if !CELL_ERRORS.iter().any(|error| rest.starts_with(error)) => row,
        _ => line,
    }
}

pub fn read(file: &[u8], element: Element, room: u64) -> Result<Decoded, DataFileError> {
    let text = str::from_utf8(file).map_err(|_| TableError::Encoding)?;
    // With only one separator in force, a decimal comma is an error and not a second number.
    let separator = [';', '\t', ',']
        .into_iter()
        .find(|&separator| rows(text).any(|(_, row)| row.contains(separator)));
    let mut rows = rows(text).peekable();
    let has_no_number = |row| fields(row, separator).all(|field| field.parse::<Number>().is_err());
    let is_heading = |row: &str| row.trim_start_matches('"').starts_with(char::is_alphabetic);
    if let Some((line, row)) = rows.next_if(|&(_, row)| is_heading(row) && has_no_number(row))
        && fields(row, separator).count() > 1
    {
        return Err(TableError::NamedColumns(line).into());
    }
    let widths = rows.clone().map(|(_, row)| fields(row, separator).count());
    let first = widths.clone().next().unwrap_or(0);
    let size = (widths.sum::<usize>() * element.size) as u64;
    if size > room {
        return Err(DataFileError::TooLarge(size));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    for (line, row) in rows {
        for field in fields(row, separator) {
            let number = number(field, element);
            if number.is_none_or(|number| element.push(number, &mut bytes).is_err()) {
                let field = field.to_owned();
                return Err(TableError::Field {
                    line,
                    field,
                    element,
                }
                .into());
            }
        }
        let found = fields(row, separator).count();
        if separator.is_some() && found != first {
            return Err(TableError::Columns { line, found, first }.into());
        }
    }
    Ok(Decoded { element, bytes })
}

fn fields(row: &str, separator: Option<char>) -> impl Iterator<Item = &str> {
    let fields = row.split_terminator(move |c: char| separator.map_or(c == ' ', |own| c == own));
    let fields = fields.filter(move |field| separator.is_some() || !field.is_empty());
    // Half of `"1,000"` keeps its quote, and so is no number.
    fields.map(str::trim).map(|field| {
        let unquoted = field
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        unquoted.unwrap_or(field)
    })
}

/// `numpy.savetxt` writes even integers as `1.000000000000000000e+00`.
fn number(field: &str, element: Element) -> Option<Number> {
    Some(match field.parse().ok()? {
        Number::Float(value)
            if !element.is_float() && value.fract() == 0.0 && value.abs() < EXACT =>
        {
            Number::Integer(value as i128)
        }
        number => number,
    })
}
