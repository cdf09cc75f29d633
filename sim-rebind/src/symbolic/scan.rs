//! Takes the symbols out of symbolic assembly, and leaves text that the assembler reads.

use std::collections::BTreeMap;

use eusim_core::state::{SimdWidth, Stage};
use eusim_isa::text::{TextError, clean};

const DIRECTIVE: &str = ".shader";

/// The line `.shader STAGE simdN WORDS`.
pub struct Header {
    pub stage: Stage,
    pub simd: SimdWidth,
    /// Words as `eusim layout` takes them, for state that no operand implies.
    pub words: String,
}

/// An error's cause, and how to mend it.
type Diagnostic = (&'static str, &'static str);

pub type Arguments = BTreeMap<String, String>;

pub enum Name {
    Virtual(String),
    Intrinsic(String, Arguments),
    /// `g0`, which is in the same place in every layout.
    Header,
}

pub struct Symbol {
    pub name: Name,
    /// The offset in registers, such as the 1 of `%pair+1`.
    pub later: u8,
    line: usize,
    column: usize,
}

pub struct Scanned {
    pub header: Header,
    /// The text with each symbol replaced by `g0`, padded with zeros so that errors keep their
    /// columns.
    pub plain: String,
    pub symbols: Vec<Symbol>,
}

fn error(
    line: usize,
    column: usize,
    cause: impl Into<String>,
    mend: impl Into<String>,
) -> TextError {
    TextError {
        line,
        column,
        cause: cause.into(),
        mend: mend.into(),
    }
}

impl Symbol {
    pub fn error(&self, cause: impl Into<String>, mend: impl Into<String>) -> TextError {
        error(self.line, self.column, cause, mend)
    }
}

/// The text with its comments blanked out.
fn code(text: &str) -> String {
    let (text, mut code) = (clean(text), String::new());
    let mut rest = text.as_str();
    while let Some(first) = rest.chars().next() {
        let comment = match rest.strip_prefix("/*") {
            Some(body) => body.find("*/").map_or(rest.len(), |end| end + 4),
            None if first == '#' || rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            None => 0,
        };
        code.extend(
            rest[..comment]
                .chars()
                .map(|c| if c == '\n' { c } else { ' ' }),
        );
        code.extend((comment == 0).then_some(first));
        rest = &rest[comment.max(first.len_utf8())..];
    }
    code
}

/// Whether `text`, comments aside, begins with `.shader`.
pub fn is_symbolic(text: &str) -> bool {
    text.contains(DIRECTIVE) && code(text).trim_start().starts_with(DIRECTIVE)
}

pub fn scan(text: &str) -> Result<Scanned, TextError> {
    let (mut header, mut plain, mut symbols) = (None, String::new(), Vec::new());
    let bad_header = |line| {
        error(
            line,
            1,
            "expected the stage and the SIMD width",
            "begin with a line like `.shader fs simd16`",
        )
    };
    for (line, number) in code(text).lines().zip(1..) {
        if header.is_some() {
            scan_line(line, number, &mut plain, &mut symbols)?;
        } else if !line.trim().is_empty() {
            header = Some(Header::new(line).ok_or_else(|| bad_header(number))?);
        }
        plain.push('\n');
    }
    Ok(Scanned {
        header: header.ok_or_else(|| bad_header(1))?,
        plain,
        symbols,
    })
}

impl Header {
    fn new(line: &str) -> Option<Self> {
        let mut words = line.trim().strip_prefix(DIRECTIVE)?.split_whitespace();
        Some(Self {
            stage: words.next()?.parse().ok()?,
            simd: words.next()?.strip_prefix("simd")?.parse().ok()?,
            words: Vec::from_iter(words).join(" "),
        })
    }
}

/// Splits off a leading run of the characters that `belongs` accepts.
fn split(text: &str, belongs: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()))
}

/// Names are in lower case, since a type may follow at once, as in `%addressUD`.
fn is_in_name(c: char) -> bool {
    c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_'
}

fn scan_line(
    line: &str,
    number: usize,
    plain: &mut String,
    symbols: &mut Vec<Symbol>,
) -> Result<(), TextError> {
    let (mut rest, mut column) = (line, 1);
    while let Some(first) = rest.chars().next() {
        let found = symbol(rest).map_err(|(cause, mend)| error(number, column, cause, mend))?;
        let length = match &found {
            Some((.., after)) => rest.len() - after.len(),
            None => split(rest, |c| c.is_alphanumeric() || c == '_')
                .0
                .len()
                .max(first.len_utf8()),
        };
        let width = rest[..length].chars().count();
        match found {
            Some((name, later, _)) => {
                symbols.push(Symbol {
                    name,
                    later,
                    line: number,
                    column,
                });
                *plain += &format!("{:0<width$}", "g");
            }
            None => *plain += &rest[..length],
        }
        (rest, column) = (&rest[length..], column + width);
    }
    Ok(())
}

/// The symbol that `text` begins with, its offset in registers, and what follows.
fn symbol(text: &str) -> Result<Option<(Name, u8, &str)>, Diagnostic> {
    let (word, after) = split(text, is_in_name);
    let is_register = word
        .strip_prefix('g')
        .is_some_and(|number| number.parse::<u32>().is_ok());
    let (name, after) = if let Some(text) = text.strip_prefix('%') {
        match split(text, is_in_name) {
            ("", _) => {
                return Err((
                    "expected a virtual register's name",
                    "use lower-case letters, digits and `_`",
                ));
            }
            (name, after) => (Name::Virtual(name.to_owned()), after),
        }
    } else if word == "g0" {
        (Name::Header, after)
    } else if is_register || text.starts_with("g[") {
        return Err((
            "only g0 has a fixed place",
            "use a virtual register, such as %sum",
        ));
    } else if word.starts_with("load_") && after.starts_with('(') {
        let malformed = (
            "expected arguments and `)`",
            "write them as in load_input(base=0, component=1)",
        );
        let (list, after) = after[1..].split_once(')').ok_or(malformed)?;
        let pairs = list
            .split(',')
            .filter(|pair| !pair.trim().is_empty())
            .map(|pair| {
                let (key, value) = pair.split_once('=')?;
                Some((key.trim().to_owned(), value.trim().to_owned()))
            });
        (
            Name::Intrinsic(
                word.to_owned(),
                pairs.collect::<Option<_>>().ok_or(malformed)?,
            ),
            after,
        )
    } else {
        return Ok(None);
    };
    let Some(after) = after.strip_prefix('+') else {
        return Ok(Some((name, 0, after)));
    };
    let (digits, after) = split(after, |c| c.is_ascii_digit());
    let later = digits
        .parse()
        .map_err(|_| ("expected a number of registers", "write from +0 to +255"))?;
    Ok(Some((name, later, after)))
}
