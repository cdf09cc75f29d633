//! The pieces that reports are made of.

use std::fmt;

use comfy_table::{Cell, ColumnConstraint, ContentArrangement, Row, Table, Width, presets};
use eusim_core::size::Bytes;
use eusim_isa::{InstIndex, Program};
use indicatif::HumanCount;
use serde::Serialize;

const WIDTH: u16 = 100;
/// The least width of the last column, so that no number is broken.
const NARROWEST: u16 = 30;

/// Aligned columns without rules. Only the last column wraps.
pub struct Columns(Table);

impl Columns {
    pub fn new() -> Self {
        let mut table = Table::new();
        table
            .load_preset(presets::NOTHING)
            .set_content_arrangement(ContentArrangement::Dynamic)
            .set_width(WIDTH);
        Self(table)
    }

    pub fn row<T: ToString>(&mut self, cells: impl IntoIterator<Item = T>) {
        self.0
            .add_row(cells.into_iter().map(|cell| cell.to_string()));
        let last = self.0.column_count() - 1;
        for column in self.0.column_iter_mut() {
            column.set_padding((0, 2));
            column.set_constraint(match column.index < last {
                true => ColumnConstraint::ContentWidth,
                false => ColumnConstraint::LowerBoundary(Width::Fixed(NARROWEST)),
            });
        }
    }

    pub fn fact(&mut self, label: &str, text: impl fmt::Display) {
        self.row([label, &text.to_string()]);
    }

    /// The text of each cell, row by row.
    pub fn cells(&self) -> Vec<Vec<String>> {
        let cells = |row: &Row| row.cell_iter().map(Cell::content).collect();
        self.0.row_iter().map(cells).collect()
    }
}

impl fmt::Display for Columns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .lines()
            .try_for_each(|line| writeln!(f, "{}", line.trim_end()))
    }
}

/// A number with its noun, as in "1 group" or "2,048 groups".
pub fn count(number: impl Into<u64>, noun: &str) -> String {
    let number = number.into();
    let plural = if number == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", HumanCount(number))
}

/// Divides `part` by `whole`, or gives 0 if that is 0.
pub fn ratio(part: u64, whole: u64) -> f64 {
    if whole == 0 {
        0.0
    } else {
        part as f64 / whole as f64
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// A time, in the unit that leaves at most three digits before the point.
pub fn duration(seconds: f64) -> String {
    match seconds {
        1.0.. => format!("{seconds:.2} s"),
        1e-3.. => format!("{:.2} ms", seconds * 1e3),
        _ => format!("{:.2} µs", seconds * 1e6),
    }
}

pub fn shares(parts: &[(impl fmt::Display, u64)]) -> String {
    let whole = parts.iter().map(|(_, part)| part).sum();
    let share = |(name, part): &(_, u64)| format!("{name} {}", percent(ratio(*part, whole)));
    list(parts.iter().map(share))
}

pub fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    if items.is_empty() {
        "none".to_owned()
    } else {
        items.join(", ")
    }
}

/// An instruction's offset in its program.
pub fn address(offset: Bytes) -> String {
    format!("{:#06x}", offset.0)
}

/// An instruction and where it is.
#[derive(Serialize)]
pub struct Site {
    pub offset: Bytes,
    pub instruction: String,
}

impl Site {
    pub fn new(program: &Program, index: InstIndex) -> Self {
        let (offset, instruction) = program.instructions[index.get()];
        let padded = instruction.display(program.isa).to_string();
        let instruction = padded.split_whitespace().collect::<Vec<_>>().join(" ");
        Self {
            offset,
            instruction,
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", address(self.offset), self.instruction)
    }
}
