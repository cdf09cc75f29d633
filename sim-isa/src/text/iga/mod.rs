//! The syntax of iga, Intel's assembler: that of IGC's dumps, of `ocloc disasm` and of IGT's shaders.
//!
//! Labels and whole listings are read as Mesa's are. This module has what differs within a line.
//!
//! The reader takes:
//!
//! - the `.asm` dumps of IGC 1.0 and 2.40, from `IGC_ShaderDumpEnable=1
//!   IGC_DumpToCustomDir=FOLDER`;
//! - the output of `ocloc disasm` (`.text.KERNEL.asm`, or `KERNEL_KernelHeap.asm` from 22.43) and
//!   `iga64 -d`, also with `-n`, `-Xsyntax-exts`, `-Xprint-pc`, `-Xprint-ldst`, `-Xprint-deps`,
//!   `-Xprint-hex-floats` or `-Xprint-bits`, which counts as `hex`;
//! - handwritten shaders such as IGT's, after `cpp -P` if they have directives.
//!
//! ```text
//! // For ptl.
//! top:
//!         add (16|M0)  (gt)f0.0  r2.0<1>:d  r2.0<1;1,0>:d  -1:w  {I@1}
//! (f0.0)  while (16|M0)  top
//!         store.ugm.d32.a32 (16|M0)  bti[0][r4:1+0x40]  r2:1  {A@1,$0}
//! (W)     send.gtwy (1|M0)  null  r0  null:0  0x0  0x02000010  {EOT}
//! ```
//!
//! As in iga, regions, subregisters and `|M0` may be left out, and immediates may be constant
//! expressions. Unlike iga, eusim needs the length of a `load`, `store` or atomic's payload, as in
//! `r4:2`. It sets no dependency and compacts nothing by itself. It does not read `.inline_inst` or
//! legacy directives, and ignores `NoPreempt` and `NoAccSBSet`.

mod align16;
mod expression;
pub mod header;
mod instruction;
mod load_store;
mod names;
mod operand;
mod send;

use std::ops::Range;

use eusim_core::platform::Isa;

use super::cursor::{Cursor, Read};
use super::line::lines;
use super::misprints::Context;
use super::read::read_bare;
use crate::Program;

/// Reads the kernel in `part` of one of IGC's dumps.
pub fn read_kernel(text: &str, part: Range<usize>, isa: Isa) -> Read<Program> {
    read_bare(Cursor::new(text, part), isa, Context::default())
}

/// Whether the text has what only iga writes: IGC's header, or outside comments `(8|M0)` or a
/// destination's `<1>:`. Mesa 26.2 leaves both out.
pub(super) fn is_recognised(text: &str) -> bool {
    text.lines().any(|line| {
        let code = line.split("//").next().unwrap_or(line);
        // Mesa has `<1>:` only on a last operand, or with a type in capitals.
        let has_stride = code.split_once("<1>:").is_some_and(|(_, rest)| {
            let next = rest.split_whitespace().nth(1);
            rest.starts_with(char::is_lowercase) && next.is_some_and(|word| !word.starts_with('{'))
        });
        line.starts_with(header::KERNEL) || code.contains("|M0)") || has_stride
    })
}

/// Refuses text with C preprocessor directives, which would pass for comments. IGT's shaders must
/// go through the preprocessor first.
pub(super) fn refuse_directives(whole: Cursor) -> Read<()> {
    for (offset, line) in lines(whole.rest()) {
        let mut cursor = whole;
        let directive = line.trim_start().strip_prefix('#');
        let word = directive.and_then(|rest| rest.split_whitespace().next());
        if let Some(word @ ("if" | "ifdef" | "ifndef" | "define" | "include")) = word {
            cursor.eat(&whole.rest()[..offset]);
            let cause = format!("`#{word}` is for the C preprocessor");
            return Err(cursor.error(cause, "pass the file through `cpp -P` first"));
        }
    }
    Ok(())
}

/// The machine code that `-Xprint-bits` puts before an instruction, as in
/// ``/* [0010] 00000000`00100404`02050220`00030061 */``.
pub(super) fn printed_bits(before: &str) -> Option<Vec<u8>> {
    let comment = before.trim().strip_prefix("/*")?.strip_suffix("*/")?;
    let dwords = comment.split_whitespace().last()?.rsplit('`');
    let dwords: Option<Vec<u32>> = dwords
        .map(|digits| {
            u32::from_str_radix(digits, 16)
                .ok()
                .filter(|_| digits.len() == 8)
        })
        .collect();
    let dwords = dwords.filter(|dwords| matches!(dwords.len(), 2 | 4))?;
    Some(dwords.into_iter().flat_map(u32::to_le_bytes).collect())
}
