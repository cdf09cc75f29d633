//! Tells the lines that Mesa prints apart, by how each starts.

use crate::text::line::{CODE_HEADER, NIR_HEADER, is_instruction};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Header,
    Statistics,
    /// An instruction, or the second line of a `send`.
    Code,
    /// The start or the end of a basic block, or a label.
    Block,
    /// A statement of NIR, or one of the facts above them.
    Nir,
    /// A command's dword, or the title of a kernel, in what `INTEL_DEBUG=bat` prints.
    Batch,
    Other,
}

impl Kind {
    pub fn of(line: &str) -> Self {
        let line = line.trim_start();
        let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
        if starts(&[CODE_HEADER]) {
            Self::Header
        } else if statistics_column(line) == Some(0) {
            Self::Statistics
        } else if starts(&["START B", "END B"]) || is_numbered_label(line) {
            Self::Block
        } else if starts(&[
            NIR_HEADER, "con ", "div ", "@store", "decl_", "impl ", "block b",
        ]) || starts(&["shader: MESA_", "source_blake3: ", "source_sha1: "])
        {
            Self::Nir
        } else if is_instruction(line) || starts_with_bytes(line) || is_message_line(line) {
            Self::Code
        } else if starts(&["Referenced "]) || starts_with_address(line) {
            Self::Batch
        } else {
            Self::Other
        }
    }
}

/// Where `SIMD16 shader: 42 instructions.` starts.
pub fn statistics_column(line: &str) -> Option<usize> {
    let (before, after) = line.split_once(" shader: ")?;
    let column = before
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix("SIMD")?
        .len();
    let count = after
        .trim_start()
        .trim_start_matches(|c: char| c.is_ascii_digit());
    count
        .trim_start()
        .starts_with("instructions")
        .then_some(column)
}

/// Whether the line shows that the text is a log, and not bare assembly.
pub fn is_of_log(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with(CODE_HEADER)
        || (line.starts_with("SIMD") && Kind::of(line) == Kind::Statistics)
}

fn is_numbered_label(line: &str) -> bool {
    let name = line.strip_prefix("LABEL").or(line.strip_prefix('L'));
    let number = name.and_then(|rest| rest.split_once(':'));
    number.is_some_and(|(number, _)| number.parse::<u32>().is_ok())
}

fn starts_with_bytes(line: &str) -> bool {
    let is_byte = |word: &&str| word.len() == 2 && u8::from_str_radix(word, 16).is_ok();
    line.split_whitespace().take_while(is_byte).count() >= 8
}

fn starts_with_address(line: &str) -> bool {
    let address = line
        .strip_prefix("0x")
        .and_then(|rest| rest.split_once(':'));
    address.is_some_and(|(digits, rest)| {
        u64::from_str_radix(digits, 16).is_ok() && rest.starts_with(' ')
    })
}

/// Whether the line describes a send's message, as in `dp data 1 MsgDesc: ...`.
fn is_message_line(line: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || " _:/".contains(c);
    line.trim_start()
        .split_once(" MsgDesc:")
        .is_some_and(|(name, _)| {
            name.starts_with(char::is_lowercase)
                && name.chars().all(is_in_name)
                && !name.contains(": ")
        })
}
