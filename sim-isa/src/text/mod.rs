//! Assembly: a printer of Mesa's syntax, readers of Mesa's and iga's, and a reader of whole
//! `INTEL_DEBUG` logs.
//!
//! The printer follows Mesa 25.0. The readers take any mixture of these releases' differences:
//!
//! - 22.3 has no `src_hash` in a header. A constant table's address has two placeholders, the upper
//!   half first.
//! - 26.1 names shared functions `hdc0`, `hdc1`, `hdc2`, `hdc:ro` and `ts/btd`, prints `bfn[0xca]`,
//!   and gives a gathering `send` no src1. An offset beside a descriptor in a0 shows as
//!   `surface_state_index`.
//! - 26.2 has a new syntax, and no `START` and `END` lines. `shaders-lineno` puts an address before
//!   each line.
//!
//! They also take the spellings of Mesa 25.0's assembler: `r4`, `:UD`, `ce0`, `nomask`, `<2>` for
//! `<2,1,0>`, `<width,stride>` on an indirect source, `[0x00, 0x30, 0x40, 0x48]VF` and `jmpi(1)
//! 32D`. The words `JIP:` and `UIP:` are optional, and the low four bits of an extended descriptor
//! may name the shared function.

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
