//! Assembly: a printer of Mesa's syntax, readers of Mesa's and iga's, and a reader of whole
//! `INTEL_DEBUG` logs.

mod batch;
mod cursor;
mod damage;
mod defaults;
mod describe;
mod dump;
mod equivalence;
mod float;
pub(crate) mod iga;
mod line;
mod message_names;
mod misprints;
mod names;
mod nir;
mod pasted;
mod print;
mod print_operand;
mod read;
mod read_gen;
mod read_immediate;
mod read_instruction;
mod read_operand;
mod read_options;
mod read_send;
mod truth_table;
mod warning;

pub use batch::{LoggedCommand, read_batches};
pub use dump::{DumpedShader, Listing, RELOCATION_PLACEHOLDER, Statistics, read_dump};
pub use iga::header::Header;
pub use pasted::clean;
pub use warning::ListingWarning;

/// How the mend starts where Mesa's text has lost something that its machine code has.
pub(crate) const DUMP_WITH_HEX: &str = "dump again with `hex` in INTEL_DEBUG";

/// Text that cannot be read, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}; {mend}")]
pub struct TextError {
    /// The line, counted from 1.
    pub line: usize,
    /// The column, counted from 1 in visible characters.
    pub column: usize,
    pub cause: String,
    pub mend: String,
}

/// Adds a space, and as many more as reach `column`.
fn pad(out: &mut String, column: usize) {
    let length = out.len() - out.rfind('\n').map_or(0, |newline| newline + 1);
    out.extend(std::iter::repeat_n(
        ' ',
        column.saturating_sub(length).max(1),
    ));
}
