//! Recognises damage to a log that cannot be undone, so that its cause is named.
//!
//! - It is an error if a listing lacks its start or end, mixes several threads' lines, is held in
//!   JSON strings, or lost each `<…>` as an HTML tag. From Mesa 26.2, a lost start may get only a
//!   warning, and lost tags may go unnoticed without `hex`.
//! - It is a warning if a listing has too few or too many lines, since its user may have edited it. A
//!   broken first listing is skipped if whole ones follow.
//! - If the NIR cannot be matched to its code, eusim warns and does without it.

use std::collections::HashSet;

use super::TextError;
use super::cursor::{Cursor, Read};
use super::line::{is_instruction, lines};
use super::pasted::Kind;
use crate::{Location, Program, Register, Source};

const COPY_THE_START: &str = "copy the log from its `Native code for` line, or the NIR above that";

/// The offset and the text of the first of Mesa's `START B0` and `END B0` lines.
fn first_marker(text: &str) -> Option<(usize, &str)> {
    let trimmed = lines(text).map(|(offset, line)| (offset, line.trim()));
    let mut blocks = trimmed.filter(|(_, line)| Kind::of(line) == Kind::Block);
    blocks.find(|(_, line)| !line.starts_with('L') && !line.contains(':'))
}

/// Refuses a text without a header whose block markers show it to be a damaged listing.
pub fn check_markers(text: &str) -> Read<()> {
    let Some((offset, marker)) = first_marker(text) else {
        return Ok(());
    };
    let marker = Vec::from_iter(marker.split_whitespace().take(2)).join(" ");
    if marker == "START B0" {
        return check_regions(Cursor::new(text, 0..text.len()));
    }
    Err(Cursor::new(text, offset..offset).error(
        format_args!("the listing's start is missing: no `START B0` comes before `{marker}`"),
        format_args!("{COPY_THE_START}; if a part is meant, delete its START and END lines"),
    ))
}

/// Finds a label in Mesa's style that nothing jumps to. Mesa prints a label only for a jump, and
/// from 26.2 on no block markers. Hand-written code may have such a label, so it is no error.
pub fn unused_label(text: &str) -> Option<TextError> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let (blocks, others): (Vec<_>, Vec<_>) = lines(text)
        .partition(|(_, line)| Kind::of(line) == Kind::Block && line.trim().ends_with(':'));
    let words = others
        .iter()
        .flat_map(|(_, line)| line.split(|c| !is_in_word(c)));
    let targets: HashSet<_> = words.filter(|word| word.starts_with('L')).collect();
    let (code, _) = others.iter().find(|(_, line)| is_instruction(line))?;
    let (offset, label) = (blocks.iter())
        .map(|&(offset, line)| (offset, line.trim().trim_end_matches(':')))
        .find(|(offset, label)| offset > code && !targets.contains(label))?;
    Some(Cursor::new(text, offset..offset).error(
        format_args!("nothing jumps to `{label}`, so the listing's start may be missing"),
        format_args!("{COPY_THE_START}, or delete the label"),
    ))
}

/// The line on which a listing without a header ends, in the `preamble` before a log's first
/// header.
pub fn end_of_headless_listing(preamble: &str) -> Option<usize> {
    let is_end = |line: &str| line.contains("EOT") && Kind::of(line) == Kind::Code;
    let index = preamble.lines().position(is_end)?;
    // `INTEL_DEBUG=bat` lists kernels under titles of its own.
    let has_batches = preamble.lines().any(|line| Kind::of(line) == Kind::Batch);
    (!has_batches).then_some(index + 1)
}

fn has_region(code: &str) -> bool {
    let mut parts = code.split('<').skip(1);
    parts.any(|part| part.starts_with(|c: char| c.is_ascii_digit() || c == 'V'))
}

fn regions_lost(at: Cursor) -> TextError {
    at.error(
        "no operand of this listing has a region such as `<8,8,1>`, as when a web page or a tracker takes each for an HTML tag",
        "get the log again as an attachment or from a code block",
    )
}

/// Refuses a listing that has lost every region. Before 26.2, Mesa prints one on each operand of
/// any instruction but `send`, and the access mode among the options.
pub fn check_regions(listing: Cursor) -> Read<()> {
    let needs_region = |line: &str| {
        is_instruction(line)
            && line.contains("align1")
            && line.contains(" g")
            && !line.contains("send")
    };
    let code = listing.rest();
    match !has_region(code) && code.lines().any(needs_region) {
        true => Err(regions_lost(listing)),
        false => Ok(()),
    }
}

/// Refuses a Mesa 26.2 listing that has lost every region. That release leaves out the region of
/// consecutive elements, so the loss shows only where a scalar has become a vector of dwords that
/// starts in the middle of an oword.
pub fn check_scalars(listing: Cursor, program: &Program) -> Read<()> {
    let is_misaligned = |source: &Source| match source {
        Source::Register(source) => matches!(
            source.location,
            Location::Direct { register: Register::Grf(_), byte }
                if source.ty.size() >= 4 && !byte.is_multiple_of(16)
        ),
        _ => false,
    };
    let vectors = program
        .instructions
        .iter()
        .filter(|(_, own)| own.exec_size >= 8);
    let mut sources = vectors.flat_map(|(_, own)| own.src.iter().flatten());
    match !has_region(listing.rest()) && sources.any(is_misaligned) {
        true => Err(regions_lost(listing)),
        false => Ok(()),
    }
}

/// Replaces a syntax error by its cause, where the log's lines stand within JSON strings.
pub fn blame_json(text: &str, error: TextError) -> TextError {
    let is_escaped = |line: &str| line.contains(" instructions. ") && line.contains("%)\\n");
    match text.lines().any(is_escaped) {
        true => TextError {
            cause: "the log is held in JSON strings, as in Docker's own log files".into(),
            mend: "take it out with `docker logs` or `jq -j .log`".into(),
            ..error
        },
        false => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_without_its_jump_is_doubted() {
        let tail = "mov (8) r2 r3\nL1:\nmov (8) r4 r2\n";
        assert_eq!(unused_label(tail).unwrap().line, 2);
        assert_eq!(unused_label(&format!("L0:\njmpi (1) L1\n{tail}")), None);
    }
}
