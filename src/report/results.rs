//! Whether rebound code computed what the code as compiled does, and if not, how far it is off.

use std::fmt;

use eusim_run::Record;
use eusim_run::record::{DifferenceCause, DifferingOutput, Results, ValueDifference};
use indicatif::HumanCount;
use serde::Serialize;

use super::text::count;

/// The outputs that the text and the page name.
const MOST_OUTPUTS: usize = 8;
pub const EXACT_BY_CHANCE: &str = "The layout is inexact, but made-up values can be exact even as halves, \
    as barycentrics are over a power of two pixels. `--set program.cells=7` gives others.";

#[derive(Serialize)]
pub struct ResultsReport {
    same: bool,
    largest: Option<ValueDifference>,
    #[serde(flatten)]
    results: Results,
    /// What follows the verdict: each output's largest difference, and what was left out.
    #[serde(skip)]
    pub lines: Vec<String>,
}

impl ResultsReport {
    pub fn new(record: &Record) -> Option<Self> {
        let results = record.results.clone()?;
        let outputs = results.outputs.iter().take(MOST_OUTPUTS);
        let mut lines = Vec::from_iter(outputs.map(|own| describe(record, own)));
        let more = results.outputs.len().saturating_sub(MOST_OUTPUTS);
        lines.extend(
            (more > 0).then(|| format!("--json gives {}.", count(more as u64, "more output"))),
        );
        lines.extend((results.left_out > 0).then(|| {
            format!(
                "That leaves out {}, where the compiled code's own results are undefined, or depend on timing.",
                count(results.left_out, "differing value")
            )
        }));
        if record.is_inexact() && results.are_same() && record.assumed.is_some() {
            lines.push(EXACT_BY_CHANCE.to_owned());
        }
        Some(Self {
            same: results.are_same(),
            largest: results.largest().cloned(),
            results,
            lines,
        })
    }

    pub fn verdict(&self) -> String {
        let values = count(self.results.differing, "value");
        let has = |cause| self.results.outputs.iter().any(|own| own.cause == cause);
        if has(DifferenceCause::Unexplained) {
            format!(
                "Results DIFFER from the compiled code's in {values}, for no cause that eusim knows"
            )
        } else if has(DifferenceCause::Rounding) {
            format!(
                "Results differ from the compiled code's in {values}, since the layout is inexact"
            )
        } else if has(DifferenceCause::Order) {
            format!(
                "Results differ from the compiled code's in {values}, which the order of threads can explain"
            )
        } else if self.results.has_output {
            "Results are the same to the bit as the compiled code's".to_owned()
        } else {
            "There are no results to compare: neither code changes any memory".to_owned()
        }
    }

    /// A word or a figure, and a note on it.
    pub fn brief(&self) -> (String, String) {
        match &self.largest {
            None if !self.results.has_output => ("none".into(), "no memory changes".into()),
            None => ("the same".into(), "to the bit, as compiled".into()),
            Some(largest) => {
                let values = count(self.results.differing, "value");
                (
                    largest.to_string(),
                    format!("the largest difference, of {values}"),
                )
            }
        }
    }

    /// `None` for a difference that has a cause, which only the user can weigh.
    pub fn is_good(&self) -> Option<bool> {
        match self.results.unexplained().next() {
            Some(_) => Some(false),
            None => (self.same && self.results.has_output).then_some(true),
        }
    }
}

fn describe(record: &Record, output: &DifferingOutput) -> String {
    let number = output.largest.dispatch;
    let within = match (record.is_scenario, record.details.get(number as usize)) {
        (true, Some(own)) if record.details.len() > 1 => {
            format!(", at {},", own.kernel.layout.simd)
        }
        (false, _) if record.dispatches > 1 => format!(", in dispatch {number},"),
        _ => String::new(),
    };
    format!(
        "In {} of {}, the largest difference{within} is {output}.",
        HumanCount(output.differing),
        count(output.written, "value")
    )
}

impl fmt::Display for ResultsReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}.", self.verdict())?;
        self.lines
            .iter()
            .try_for_each(|line| writeln!(f, "  {line}"))
    }
}

/// The cell that marks a row of a table as hypothetical.
pub fn hardware(is_hypothetical: bool) -> Option<String> {
    is_hypothetical.then(|| "HYPOTHETICAL".to_owned())
}

/// The cell with a row's largest difference. It says `none` only where there might have been one.
pub fn largest_difference(results: &Results, is_inexact: bool) -> Option<String> {
    let largest = results.largest().map(ToString::to_string);
    largest.or(is_inexact.then(|| "none".to_owned()))
}
