//! Why a run has not passed.

use eusim_core::finding::Finding;
use eusim_data::Expectation;

use super::Record;

/// The first finding, or else the first expectation that did not hold, in words.
pub(crate) fn failure(findings: &[Finding], expectations: &[Expectation]) -> Option<String> {
    let unexpected = expectations.iter().find_map(|expectation| {
        let first = expectation.first_mismatch.as_ref()?;
        Some(format!(
            "`{}` is wrong in {} of {} elements; [{}] is {}, not {}{}",
            expectation.buffer,
            expectation.mismatches,
            expectation.elements,
            first.index,
            first.actual,
            first.expected,
            expectation.likely_cause()
        ))
    });
    let finding = findings.first();
    let finding = finding.map(|finding| format!("{}: {}", finding.code, finding.message));
    finding.or(unexpected)
}

impl Record {
    /// The first reason why the run has not passed, in words.
    pub fn failure(&self) -> Option<String> {
        let assertion =
            (self.printed.assertion_failed).then(|| "an assertion of the kernel failed".to_owned());
        failure(&self.findings, &self.expectations).or(assertion)
    }
}
