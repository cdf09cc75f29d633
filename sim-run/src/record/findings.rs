//! The findings that come of comparing a run with another, and the kernels that findings name.
//!
//! For a whole program:
//!
//! - `unread-payload` names only the busiest graphics shader with unread fields, and only if there
//!   is no finding. `--dispatch` gives each dispatch's own.
//! - Widths are compared on each shader's first draw that shades pixels. A disagreement is a
//!   finding only if they read different parts of the payload. Otherwise it is advice, given when
//!   there is nothing else to report.

use eusim_compare::{Comparison, Results};
use eusim_core::finding::Finding;
use itertools::Itertools;

use super::Record;

impl Record {
    /// Adds how the run compares with a good one. A difference becomes the first finding.
    pub fn add_comparison(&mut self, comparison: Comparison) {
        let differs = comparison.difference.as_ref().map(|difference| {
            let mut finding = difference.finding();
            let rows = self
                .rows
                .iter()
                .filter(|row| row.dispatch == difference.dispatch.bad);
            let mut kernels = rows.map(|row| &self[row.kernel].kernel);
            finding.source = kernels.find_map(|kernel| kernel.locate(finding.offset?));
            finding
        });
        let missing = comparison.missing.map(|number| {
            Finding::new(
                "missing-dispatch",
                format!("the run ends before the good run's dispatch {number}; up to there, their outputs agree"),
                "see whether the program failed, or its driver dropped the work",
            )
        });
        self.findings
            .splice(..0, differs.into_iter().chain(missing));
        self.remarks.extend(comparison.advice());
        self.comparison = Some(comparison);
    }

    /// Whether any kernel got a layout that no GPU delivers.
    pub fn is_hypothetical(&self) -> bool {
        (self.profiles.iter()).any(|own| own.kernel.rebound().is_some_and(|own| own.hypothetical))
    }

    /// Whether any kernel's layout narrows or computes floats, so that results may round otherwise.
    pub fn is_inexact(&self) -> bool {
        (self.profiles.iter()).any(|own| own.kernel.rebound().is_some_and(|own| own.inexact))
    }

    /// Reports a difference that nothing explains. It is a finding under a layout of the user's,
    /// which promises the same results, and advice under any other rebinding.
    pub(crate) fn report_changed_results(&mut self, has_layout: bool) {
        let Some(output) = self.results.iter().flat_map(Results::unexplained).next() else {
            return;
        };
        let dispatch = match self.is_scenario {
            true => String::new(),
            false => format!(" of dispatch {}", output.largest.dispatch),
        };
        let finding = Finding::new(
            "rebinding-changes-results",
            format!(
                "rebinding changes the results{dispatch}, though it narrows no value; the largest difference is {output}"
            ),
            "unless the program's threads race, or `eusim check` finds a fault in the code as compiled, this is a fault of the layout or of eusim",
        );
        match has_layout {
            true => self.findings.push(finding),
            false => self.remarks.push(finding),
        }
    }

    /// What to call the kernel that a finding is in; nothing in a scenario, which has one shader.
    /// Programs with the same code share a name, and then each one's label is listed.
    pub fn kernel_of(&self, finding: &Finding) -> String {
        const MOST_LABELS: usize = 3;
        if self.is_scenario {
            return String::new();
        }
        let name = finding.kernel.as_str();
        let kernels = self.profiles.iter().map(|profile| &profile.kernel);
        let labels = kernels
            .filter(|own| own.name == name)
            .map(|own| own.label());
        let mut labels = labels.filter(|label| label != name).unique();
        let listed = labels.by_ref().take(MOST_LABELS).join(", ");
        match labels.count() {
            _ if listed.is_empty() => name.to_owned(),
            0 => format!("{listed} ({name})"),
            more => format!("{listed} and {more} more ({name})"),
        }
    }
}
