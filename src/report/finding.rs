//! A finding, in the manner of a compiler's diagnostic.

use std::fmt;

use eusim_core::finding::{Finding, Hop};

use super::causes::printable;
use super::text::{address, count};

/// The characters of a source line that are shown.
const LONGEST_LINE: usize = 120;

/// `kind` is "finding" or "advice". `kernel` is what to call the kernel, and may be empty.
pub fn write_finding(
    f: &mut fmt::Formatter<'_>,
    kind: &str,
    finding: &Finding,
    kernel: &str,
) -> fmt::Result {
    let Finding {
        kernel: _,
        code,
        message,
        offset,
        instruction,
        source,
        field,
        payload: _,
        thread,
        path,
        help,
        count: times,
    } = finding;
    writeln!(f, "{kind}[{code}]: {message}")?;
    match (offset, instruction) {
        (Some(offset), Some(instruction)) => writeln!(
            f,
            "  --> {}: {instruction}",
            format!("{kernel} {}", address(*offset)).trim_start()
        )?,
        _ if !kernel.is_empty() => writeln!(f, "  --> {kernel}")?,
        _ => {}
    }
    if let Some(source) = source {
        match &source.text {
            Some(text) => writeln!(f, "  --> {source}: {}", printable(text, LONGEST_LINE))?,
            None => writeln!(f, "  --> {source}")?,
        }
    }
    for Hop {
        stage,
        offset,
        instruction,
    } in path
    {
        writeln!(f, "   |  {stage} {}: {instruction}", address(*offset))?;
    }
    if let Some(field) = field {
        writeln!(f, "   =  field: {field}")?;
    }
    if let Some(thread) = thread {
        writeln!(f, "   =  seen {}, first in {thread}", count(*times, "time"))?;
    }
    writeln!(f, "   =  help: {help}\n")
}
