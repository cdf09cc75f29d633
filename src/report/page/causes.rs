//! A kernel's traffic by argument and by instruction, and its annotated source.

use std::collections::{BTreeMap, BTreeSet};

use eusim_isa::container::SourceFile;
use eusim_run::record::Kernel;
use indicatif::HumanCount;
use serde::Serialize;

use super::code::{Bars, Code};
use super::palette::Colour;
use crate::report::causes::{ARGUMENT_COLUMNS, Causes, LineCost, printable};
use crate::report::text::{address, count, percent, ratio};

const MOST_ARGUMENTS: usize = 64;
const MOST_INSTRUCTIONS: usize = 32;
/// The lines before and after one that has code.
const CONTEXT: u32 = 3;
const LONGEST_LINE: usize = 400;

#[derive(Serialize)]
pub struct Traffic {
    columns: [&'static str; 7],
    arguments: Vec<[String; 7]>,
    instructions: Vec<Message>,
    /// What the two tables leave out.
    rest: [Option<String>; 2],
}

#[derive(Serialize)]
struct Message {
    offset: String,
    /// Whether the listing has the instruction, so that the offset can be a link.
    is_listed: bool,
    line: String,
    cells: [String; 7],
}

#[derive(Serialize)]
pub struct Source {
    /// The file's place in the line table, which its anchors have.
    id: usize,
    name: String,
    has_text: bool,
    lines: Vec<Line>,
}

#[derive(Default, Serialize)]
struct Line {
    follows_gap: bool,
    number: u32,
    text: String,
    instructions: String,
    share: String,
    stalls: Vec<(Colour, f64)>,
    stall_tip: String,
    /// The line's first instruction that the listing has.
    offset: Option<String>,
    /// Each argument that the line reaches, with what is notable about it.
    notes: Vec<String>,
}

impl Traffic {
    pub fn new(causes: &Causes, code: &Code) -> Self {
        let all = causes.thread_cycles;
        let sent = (causes.instructions.iter()).filter(|own| own.traffic.argument.is_some());
        let messages = sent.clone().take(MOST_INSTRUCTIONS).map(|own| Message {
            offset: address(own.site.offset),
            is_listed: code.lists(own.site.offset),
            line: (own.source.as_ref()).map_or(String::new(), ToString::to_string),
            cells: own.traffic.cells(all),
        });
        let rest = |all: usize, most: usize| {
            (all > most).then(|| {
                format!(
                    "The JSON report has {}.",
                    count((all - most) as u64, "other")
                )
            })
        };
        let arguments = causes.arguments.iter().take(MOST_ARGUMENTS);
        Self {
            columns: ARGUMENT_COLUMNS,
            arguments: arguments.map(|own| own.cells(all)).collect(),
            instructions: messages.collect(),
            rest: [
                rest(causes.arguments.len(), MOST_ARGUMENTS),
                rest(sent.count(), MOST_INSTRUCTIONS),
            ],
        }
    }
}

/// The lines that the page shows of each file: the costliest with those around them, up to `room`.
pub fn shown_lines(causes: &Causes, room: usize) -> BTreeSet<(usize, u32)> {
    let mut shown = BTreeSet::new();
    for LineCost { line, source, .. } in &causes.lines {
        if shown.len() >= room {
            break;
        }
        let context = if source.text.is_some() { CONTEXT } else { 0 };
        let around =
            line.number.saturating_sub(context).max(1)..=line.number.saturating_add(context);
        shown.extend(around.map(|number| (line.file, number)));
    }
    shown
}

impl Source {
    /// Each file of which lines are `shown`.
    pub fn all(
        kernel: &Kernel,
        causes: &Causes,
        shown: &BTreeSet<(usize, u32)>,
        code: &Code,
    ) -> Vec<Self> {
        let costs = causes.lines.iter();
        let costs = BTreeMap::from_iter(costs.map(|own| ((own.line.file, own.line.number), own)));
        let files = kernel.source.iter().flat_map(|own| &own.table.files);
        let source = |(id, file): (usize, &SourceFile)| {
            let texts = Vec::from_iter(file.text.iter().flat_map(|text| text.lines()));
            let (mut lines, mut last) = (Vec::new(), None);
            for &(_, number) in shown.range((id, 0)..=(id, u32::MAX)) {
                let (text, cost) = (texts.get(number as usize - 1), costs.get(&(id, number)));
                if text.is_some() || cost.is_some() {
                    lines.push(Line {
                        follows_gap: last.replace(number).is_some_and(|last| last + 1 < number),
                        number,
                        text: printable(&text.unwrap_or(&"").replace('\t', "    "), LONGEST_LINE),
                        ..cost.map_or_else(Line::default, |cost| Line::of(cost, causes, code))
                    });
                }
            }
            (!lines.is_empty()).then(|| Self {
                id,
                name: file.name.clone(),
                has_text: file.text.is_some(),
                lines,
            })
        };
        files.enumerate().filter_map(source).collect()
    }
}

impl Line {
    fn of(cost: &LineCost, causes: &Causes, code: &Code) -> Self {
        let bars = Bars::new(&cost.stalls, causes.lines[0].cycles, causes.thread_cycles);
        let notes = cost
            .arguments
            .iter()
            .filter(|own| own.bytes() > 0)
            .map(|own| {
                let waits = percent(ratio(own.waits(), causes.thread_cycles));
                let waste = own
                    .waste()
                    .map_or(String::new(), |waste| format!(", {waste}"));
                format!("{} {waits}{waste}", own.label())
            });
        Self {
            instructions: HumanCount(cost.instructions).to_string(),
            share: bars.share,
            stalls: bars.widths,
            stall_tip: bars.tip,
            offset: (cost.offsets.iter().copied().find(|&at| code.lists(at))).map(address),
            notes: notes.take(8).collect(),
            ..Self::default()
        }
    }
}
