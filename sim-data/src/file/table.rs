//! Numbers as text, row by row, as `numpy.savetxt` and spreadsheets write them.

use super::commas;
use super::error::{DataFileError, TableError};
use crate::element::{Decoded, Element, Number, Overflow};

/// How much of a file's start tells whether it is text.
const SAMPLE: usize = 4096;
/// What R, pandas, SQL and spreadsheets write in place of a number, in lower case.
const PLACEHOLDERS: [&str; 11] = [
    "na",
    "n/a",
    "n.a.",
    "nat",
    "null",
    "none",
    "nil",
    "missing",
    "undefined",
    "true",
    "false",
];

/// What may be amiss with a text that is read all the same.
#[derive(Debug, thiserror::Error)]
pub enum TableDoubt {
    #[error("line {0}: `{1:.40}` is skipped as a heading; start the line with `#` if it is one")]
    Heading(usize, String),
    #[error("line {0}: {1}")]
    Overflow(usize, Overflow),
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

/// A `count` that the scenario states settles whether commas separate columns.
pub fn read(
    file: &[u8],
    element: Element,
    stated_count: Option<u64>,
    room: u64,
) -> Result<(Decoded, Vec<TableDoubt>), DataFileError> {
    let text = str::from_utf8(file).map_err(|_| TableError::Encoding)?;
    // With only one separator in force, a decimal comma is an error and not a second number.
    let separator = [';', '\t', ',']
        .into_iter()
        .find(|&separator| rows(text).any(|(_, row)| row.contains(separator)));
    let mut rows = rows(text).peekable();
    let has_no_number = |row| fields(row, separator).all(|field| field.parse::<Number>().is_err());
    let heading = rows.next_if(|&(_, row)| is_heading(row) && has_no_number(row));
    if let Some((line, row)) = heading
        && fields(row, separator).count() > 1
    {
        return Err(TableError::NamedColumns(line).into());
    }
    let widths = rows.clone().map(|(_, row)| fields(row, separator).count());
    let first = widths.clone().next().unwrap_or(0);
    let count = widths.sum::<usize>();
    if separator == Some(',')
        && stated_count != Some(count as u64)
        && let Some((line, row)) = ambiguous_row(rows.clone(), heading.is_some(), element)
    {
        return Err(TableError::Commas {
            line,
            row: row.to_owned(),
            columns: fields(row, separator).count(),
            count,
        }
        .into());
    }
    let size = (count * element.size) as u64;
    if size > room {
        return Err(DataFileError::TooLarge(size));
    }
    let mut bytes = Vec::with_capacity(size as usize);
    let mut overflow = None;
    for (line, row) in rows {
        for field in fields(row, separator) {
            let number = field.parse().ok().map(|number| element.adopt(number));
            if overflow.is_none() {
                let found = number.and_then(|number| element.overflow(number));
                overflow = found.map(|found| TableDoubt::Overflow(line, found));
            }
            if number.is_none_or(|number| element.push(number, &mut bytes).is_err()) {
                return Err(TableError::Field(line, field.to_owned(), element).into());
            }
        }
        let found = fields(row, separator).count();
        if separator.is_some() && found != first {
            return Err(TableError::Columns(line, found, first).into());
        }
    }
    let heading = heading.map(|(line, row)| TableDoubt::Heading(line, row.to_owned()));
    let doubts = heading.into_iter().chain(overflow).collect();
    Ok((Decoded { element, bytes }, doubts))
}

/// A heading starts with a letter, and is neither a missing value nor a mistyped one such as `O.5`.
fn is_heading(row: &str) -> bool {
    let word = row.trim_matches(['"', ',', ';']).to_lowercase();
    let is_mistyped = word.contains(|c: char| c.is_ascii_digit())
        && word.replace(['o', 'l', 'i'], "0").parse::<f64>().is_ok();
    word.starts_with(char::is_alphabetic) && !is_mistyped && !PLACEHOLDERS.contains(&&*word)
}

/// The first row with a comma, if the text could as well have one number in each row.
fn ambiguous_row<'a>(
    rows: impl Iterator<Item = (usize, &'a str)> + Clone,
    has_one_heading: bool,
    element: Element,
) -> Option<(usize, &'a str)> {
    let has_commas = |(_, row): &(usize, &str)| row.trim_end_matches(',').contains(',');
    let mut with_commas = rows.clone().filter(has_commas);
    let first = with_commas.clone().next()?;
    // A lone row such as `100,200` is a list, since a file seldom holds only one number.
    let may_be_column = rows.clone().nth(1).is_some() || commas::has_padded_field(first.1);
    let may_be_numbers = with_commas.all(|(_, row)| commas::may_be_one_number(row, element));
    (has_one_heading || may_be_column && may_be_numbers).then_some(first)
}

fn fields(row: &str, separator: Option<char>) -> impl Iterator<Item = &str> {
    let fields = row.split_terminator(move |c: char| separator.map_or(c == ' ', |own| c == own));
    let fields = fields.filter(move |field| separator.is_some() || !field.is_empty());
    // Half of `"1,000"` keeps its quote, and so is no number.
    let unquoted = |field| str::strip_prefix(field, '"')?.strip_suffix('"');
    (fields.map(str::trim)).map(move |field| unquoted(field).unwrap_or(field))
}
