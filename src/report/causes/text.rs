//! The few causes that matter, in words.

use std::fmt;
use std::path::Path;

use indicatif::HumanBytes;

use super::{ArgumentTraffic, Causes, KernelCauses, Stalled};
use crate::report::text::{Columns, address, count, list, percent, ratio};

pub const ARGUMENT_COLUMNS: [&str; 7] = [
    "Argument", "Waits", "Read", "Written", "L1 hits", "L3 hits", "Pattern",
];
const MOST_ARGUMENTS: usize = 6;
const MOST_LINES: usize = 5;
const MOST_RATES: usize = 3;
/// A smaller share of the cycles, or of a peak, is left to the page and the JSON.
const LEAST_SHARE: f64 = 0.02;
/// The characters of a name and of a source line that the terminal gets.
const LONGEST_NAME: usize = 32;
const LONGEST_LINE: usize = 120;

/// At most `length` characters of a text that may be a stranger's, with none that a terminal obeys.
pub fn printable(text: &str, length: usize) -> String {
    let letters = (text.chars()).map(|own| if own.is_control() { ' ' } else { own });
    match text.chars().count() > length {
        true => letters.take(length - 3).chain("...".chars()).collect(),
        false => letters.collect(),
    }
}

/// A line by its file's name alone, as in `gemm.cl:12`.
pub fn brief(file: &str, line: u32) -> String {
    let name = Path::new(file).file_name().unwrap_or_default();
    format!(
        "{}:{}",
        printable(&name.to_string_lossy(), LONGEST_NAME),
        line
    )
}

impl ArgumentTraffic {
    /// The argument, in backticks if the name is the user's.
    pub fn label(&self) -> String {
        let name = printable(self.argument.as_deref().unwrap_or("-"), LONGEST_NAME);
        match self.named {
            true => format!("`{name}`"),
            false => name,
        }
    }

    /// How much more the accesses took than they had to, if that shows in one decimal.
    pub fn waste(&self) -> Option<String> {
        let shows = |ratio: &f64| *ratio >= 1.05;
        let conflicts = self.bank_conflict_ways.filter(shows);
        let lines = self.lines_over_least.filter(shows);
        (conflicts.map(|ways| format!("{ways:.1}-way bank conflicts")))
            .or(lines.map(|times| format!("{times:.1}x the least lines")))
    }

    /// A cell for each of [`ARGUMENT_COLUMNS`]. `all` is the kernel's thread cycles.
    pub fn cells(&self, all: u64) -> [String; 7] {
        let bytes = |bytes| match bytes {
            0 => "-".to_owned(),
            _ => HumanBytes(bytes).to_string(),
        };
        let rate = |rate: Option<f64>| rate.map_or("-".to_owned(), percent);

        let best = match (self.bank_conflict_ways, self.lines_over_least) {
            (Some(_), _) => "no bank conflicts",
            (_, Some(_)) => "coalesced",
            _ => "-",
        };
        [
            self.label(),
            percent(ratio(self.waits(), all)),
            bytes(self.counted.bytes_read),
            bytes(self.counted.bytes_written),
            rate(self.l1_hit_rate),
            rate(self.l3_hit_rate),
            self.waste().unwrap_or(best.to_owned()),
        ]
    }
}

impl Causes {
    fn matters(&self, cycles: u64) -> bool {
        ratio(cycles, self.thread_cycles) >= LEAST_SHARE
    }

    /// The instructions that threads stalled for most, a line each.
    pub fn stalls(&self) -> impl Iterator<Item = String> {
        let stalls = self.stalls.iter().enumerate();
        let stalls = stalls.filter(|(rank, own)| *rank == 0 || self.matters(own.cycles));
        stalls.map(|(_, own)| self.stall(own))
    }

    fn stall(&self, stalled: &Stalled) -> String {
        let share = percent(ratio(stalled.cycles, self.thread_cycles));
        let line = (stalled.source.as_ref()).map_or(String::new(), |own| {
            format!(" ({})", brief(&own.file, own.line))
        });
        let sent = self
            .instructions
            .iter()
            .filter(|own| own.index == stalled.index);
        let sent = Vec::from_iter(
            sent.map(|own| &own.traffic)
                .filter(|own| own.argument.is_some()),
        );
        let (at, instruction) = (address(stalled.site.offset), &stalled.site.instruction);
        let Some(first) = sent.first() else {
            return format!("{share} at {at}{line}: {instruction}");
        };
        let verb = match (first.counted.bytes_read, first.counted.bytes_written) {
            (1.., _) => "load from",
            (_, 1..) => "write to",
            _ => "message to",
        };
        let mut to = Vec::from_iter(sent.iter().take(2).map(|own| own.label()));
        to.extend((sent.len() > 2).then(|| "others".to_owned()));
        format!("{share} for the {verb} {} at {at}{line}", to.join(" or "))
    }

    /// The argument that threads wait for most, with its share, if that matters.
    pub fn worst_argument(&self) -> Option<String> {
        let worst = self
            .arguments
            .first()
            .filter(|own| self.matters(own.waits()))?;
        let share = percent(ratio(worst.waits(), self.thread_cycles));
        Some(format!("{} {share}", worst.label()))
    }

    /// The classes of arithmetic that are nearest to their peaks, and the busiest one of floats.
    pub fn arithmetic(&self) -> String {
        let float = self.arithmetic.iter().position(|own| own.is_float);
        let rates = self.arithmetic.iter().enumerate().filter(|&(rank, own)| {
            rank == 0
                || Some(rank) == float
                || rank < MOST_RATES && own.share_of_peak >= LEAST_SHARE
        });
        list(rates.map(|(_, own)| own))
    }

    fn argument_table(&self) -> Option<String> {
        let all = self.arguments.iter();
        let all = Vec::from_iter(all.filter(|own| own.bytes() > 0 || self.matters(own.waits())));
        let mut table = Columns::new();
        table.row(ARGUMENT_COLUMNS);
        for own in all.iter().take(MOST_ARGUMENTS) {
            table.row(own.cells(self.thread_cycles));
        }
        let rest = match all.len().saturating_sub(MOST_ARGUMENTS) {
            0 => String::new(),
            more => format!(
                "and {}, in the page and the JSON\n",
                count(more as u64, "other")
            ),
        };
        (!all.is_empty()).then(|| format!("{table}{rest}"))
    }

    fn line_table(&self) -> Option<String> {
        let lines = self.lines.iter().take(MOST_LINES);
        let lines = Vec::from_iter(lines.filter(|own| self.matters(own.cycles)));
        let mut table = Columns::new();
        table.row(["Line", "Cycles", "Source"]);
        for own in &lines {
            let text = own.source.text.as_deref().unwrap_or("-");
            let share = percent(ratio(own.cycles, self.thread_cycles));
            table.row([
                brief(&own.source.file, own.source.line),
                share,
                printable(text, LONGEST_LINE),
            ]);
        }
        (!lines.is_empty()).then(|| table.to_string())
    }
}

/// Prints the tables of arguments and of lines, each after an empty line.
impl fmt::Display for Causes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tables = self.argument_table().into_iter().chain(self.line_table());
        tables.try_for_each(|table| write!(f, "\n{table}"))
    }
}

impl fmt::Display for KernelCauses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut facts = Columns::new();
        facts.fact("Costliest", &self.title);
        facts.fact("Arithmetic", self.causes.arithmetic());
        facts.fact("Stalls", Vec::from_iter(self.causes.stalls()).join("\n"));
        write!(f, "{facts}{}", self.causes)
    }
}
