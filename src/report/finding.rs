//! A finding, in the manner of a compiler's diagnostic.

use std::fmt;

use eusim_core::finding::{Finding, Hop};

use super::text::{address, count};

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
