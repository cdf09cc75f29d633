//! A short functional run, which shows whether made-up values make a shader do its work.

use std::sync::{Arc, OnceLock};

use eusim_dispatch::{Monitor, Progress};
use serde::{Deserialize, Serialize};

use super::caution::{self, CautionCode};
use crate::record::Record;
use crate::simulator::{Mode, Options, Plan};

/// The instructions that made-up work may take, which a timed run executes in about three seconds.
pub const BUDGET: u64 = 40_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Rehearsal {
    /// The run came to its end, or to a fault.
    Ended {
        instructions: u64,
        worst: Option<CautionCode>,
        executed_share: f64,
    },
    OverBudget {
        /// Whether any thread ended in the budget's second half.
        has_ended_threads: bool,
    },
}

/// Stops a run at [`BUDGET`].
#[derive(Default)]
pub struct Budget {
    is_limited: bool,
    /// How far the run had come at half of the budget, and at its end.
    half_at: OnceLock<Progress>,
    spent_at: OnceLock<Progress>,
}

impl Budget {
    pub fn new(is_limited: bool) -> Arc<Self> {
        Arc::new(Self {
            is_limited,
            ..Self::default()
        })
    }

    pub fn plan(self: &Arc<Self>) -> Plan {
        let options = Options {
            mode: Mode::Functional,
            host_threads: 1,
        };
        Plan {
            monitor: Some(self.clone()),
            ..options.into()
        }
    }

    /// What came of a run under [`Self::plan`].
    pub fn outcome(&self, record: &Record) -> Rehearsal {
        match self.spent_at.get() {
            Some(progress) => Rehearsal::OverBudget {
                has_ended_threads: self
                    .half_at
                    .get()
                    .is_some_and(|half| progress.ended_threads > half.ended_threads),
            },
            None => Rehearsal::Ended {
                instructions: record
                    .rows
                    .iter()
                    .filter(|row| row.dispatch + 1 == record.dispatches)
                    .map(|row| row.instructions)
                    .sum(),
                worst: caution::of(record).iter().map(|own| own.code).max(),
                executed_share: caution::executed_share(record),
            },
        }
    }
}

impl Monitor for Budget {
    fn started(&self, _: &str) {}

    fn advanced(&self, progress: Progress) {
        if progress.instructions > BUDGET / 2 {
            self.half_at.get_or_init(|| progress);
        }
        if self.is_limited && progress.instructions > BUDGET {
            self.spent_at.get_or_init(|| progress);
        }
    }

    fn has_seen_enough(&self) -> bool {
        self.spent_at.get().is_some()
    }

    fn ended(&self) {}
}
