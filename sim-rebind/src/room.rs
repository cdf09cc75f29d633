//! How many registers the passes before allocation may keep live.

use eusim_core::size::Grfs;

#[derive(Clone, Copy)]
pub struct Room {
    /// More than this many live registers must spill.
    pub budget: usize,
    /// The pressure to aim for. It leaves some over, since operands need consecutive registers.
    pub aim: usize,
}

impl Room {
    pub fn of(budget: Grfs) -> Self {
        let budget = budget.0 as usize;
        Self {
            budget,
            aim: budget - budget / 16,
        }
    }
}
