//! How a command ends: its exit status, and its message on an error.

use std::io::Write;

/// The exit status.
#[derive(Clone, Copy)]
pub(super) struct Status(pub u8);

impl Status {
    pub(super) const FINE: Self = Self(0);
    /// A finding or a failed expectation.
    pub(super) const FAILED: Self = Self(1);
    pub(super) const BAD_INPUT: Self = Self(2);

    pub(super) fn of(has_passed: bool) -> Self {
        if has_passed { Self::FINE } else { Self::FAILED }
    }
}

pub(super) fn complain(error: &anyhow::Error) {
    // Where standard error is closed too, the status is all that is left to give.
    let _ = writeln!(std::io::stderr(), "error: {error:#}");
}

/// Ends a run that stopped early. Findings are most often why, so they decide the status.
pub(super) fn stopped(error: anyhow::Error, has_findings: bool) -> Status {
    complain(&error);
    match has_findings {
        true => Status::FAILED,
        false => Status::BAD_INPUT,
    }
}
