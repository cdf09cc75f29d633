//! A scenario's dispatches are alternatives: the widths of one shader, of which a GPU needs one.

use super::{Record, Row};

impl Record {
    /// The fastest width of a scenario's shader. Of equals, it is the one with the fewest instructions.
    pub fn fastest_width(&self) -> Option<&Row> {
        let widths = self.rows.iter().filter(|_| self.is_scenario);
        widths.min_by_key(|row| (row.cycles, row.instructions))
    }

    /// The cycles that the work takes once: a scenario's at its fastest width, or all of a program's.
    pub fn needed_cycles(&self) -> Option<u64> {
        self.fastest_width().map_or(self.cycles, |row| row.cycles)
    }
}
