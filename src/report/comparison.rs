//! How a run compares with a good one, for the terminal and the page.

use std::fmt;

use eusim_run::against::{CodeChange, Comparison, Difference, Line, Pair, Setting};
use serde::Serialize;

use super::text::{address, count};

/// The most settings or instructions of one kind that are listed. JSON has them all.
const MOST_LISTED: usize = 8;

#[derive(Serialize)]
pub struct Fact {
    label: &'static str,
    lines: Vec<String>,
    is_code: bool,
}

impl Fact {
    fn new(label: &'static str, line: impl ToString) -> Self {
        Self {
            label,
            lines: vec![line.to_string()],
            is_code: false,
        }
    }

    /// The first few of `items`, each as some lines.
    fn list<T>(label: &'static str, items: &[T], lines: impl Fn(&T) -> Vec<String>) -> Self {
        if items.is_empty() {
            return Self::new(label, "the same");
        }
        let mut lines = Vec::from_iter(items.iter().take(MOST_LISTED).flat_map(lines));
        let more = items.len().saturating_sub(MOST_LISTED);
        lines.extend((more > 0).then(|| format!("and {more} more")));
        Self {
            label,
            lines,
            is_code: true,
        }
    }
}

pub fn facts(comparison: &Comparison) -> Vec<Fact> {
    let Some(difference) = &comparison.difference else {
        let output = match (comparison.compared, comparison.rounded) {
            (1, None) => "the same in the one dispatch that both have".to_owned(),
            (all, None) => format!("the same in all {all} dispatches that both have"),
            (_, Some(_)) => "the same but for rounding".to_owned(),
        };
        return vec![Fact::new("Output", output)];
    };
    let Difference {
        dispatch,
        output,
        kernel,
        state,
        payload,
        code,
        first,
        ..
    } = difference;
    let mut facts = vec![
        Fact::new("Dispatch", both(*dispatch)),
        Fact::new("Output", output),
    ];
    facts.extend(
        kernel
            .iter()
            .map(|own| both(own.as_ref()))
            .filter(|names| !names.is_empty())
            .map(|names| Fact::new("Kernel", names)),
    );
    facts.push(Fact::list("State", state, setting));
    facts.extend(
        first
            .iter()
            .map(|_| Fact::list("Payload", payload, setting)),
    );
    facts.push(match code {
        Some(changes) => Fact::list("Code", changes, change),
        None => Fact::new(
            "Code",
            "compiled differently, and so compared by its values",
        ),
    });
    let good_at = first
        .as_ref()
        .and_then(|own| own.good_at.as_ref().filter(|at| **at != own.at));
    facts.extend(good_at.map(|at| Fact {
        is_code: true,
        ..Fact::new("Good run at", line(at))
    }));
    if comparison.compared > 1 {
        let earlier = count(comparison.compared - 1, "earlier pair");
        facts.push(Fact::new("Agreeing", format!("{earlier} of dispatches")));
    }
    facts
}

fn both<T: fmt::Display + PartialEq>(Pair { good, bad }: Pair<T>) -> String {
    match good == bad {
        true => bad.to_string(),
        false => format!("{bad}, and {good} in the good run"),
    }
}

fn setting(Setting { name, values }: &Setting) -> Vec<String> {
    let values = values
        .as_ref()
        .map(|own| own.as_deref().unwrap_or("absent"));
    vec![format!("{name}: {}", both(values))]
}

fn line(own: &Line) -> String {
    format!("{}: {}", address(own.offset), own.instruction)
}

fn change(change: &CodeChange) -> Vec<String> {
    let sides = [("good", &change.good), ("here", &change.bad)].into_iter();
    let lines = sides.filter_map(|(side, own)| Some(format!("{side} {}", line(own.as_ref()?))));
    lines.collect()
}

/// A comparison as the terminal shows it. Its lines are not wrapped, since most are code.
pub struct Text<'a>(pub &'a Comparison);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Against the good run")?;
        let facts = facts(self.0);
        let width = facts.iter().map(|own| own.label.len()).max().unwrap_or(0);
        for Fact { label, lines, .. } in facts {
            let labels = [label].into_iter().chain(std::iter::repeat(""));
            for (label, line) in labels.zip(lines) {
                writeln!(f, "  {label:width$}  {line}")?;
            }
        }
        Ok(())
    }
}
