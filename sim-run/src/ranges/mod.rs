//! Whether the fastest of some choices stays the fastest when each of the machine's estimated
//! parameters moves over its plausible range.
//!
//! [`compare`] takes any choices that can be simulated again on another machine. A forecast from
//! their counters says which parameters could turn the order, and only those are simulated.
//!
//! A new timing key needs an arm in `exposure.rs`, or it is simulated in every comparison.

mod exposure;
mod forecast;
mod order;
mod run;
mod trials;
mod variation;

use std::sync::Arc;

use eusim_core::machine::Machine;
use serde::{Deserialize, Serialize};

use crate::record::Usage;
pub use order::{Order, Orders, Timed, Trial, Turn, Verdict};
pub(crate) use run::of_run;
use trials::Trials;

/// Two times that differ by at most this share of the lesser are a tie.
pub const TIE: f64 = 0.02;

/// Which of the parameters that have a range are varied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    #[default]
    Off,
    /// The parameters that the forecast says could turn the order, until one does or the runs
    /// are used up.
    Limiting,
    /// All, at both ends, for every choice.
    All,
}

/// Gives a choice's cycles on a machine, or nothing if it does not run to its end there.
pub type Simulate<'a> = Box<dyn Fn(&Machine) -> Option<u64> + 'a>;

/// One way to do some work, which has been simulated.
pub struct Choice<'a> {
    /// What reports call the choice. No rival has the same name.
    pub name: String,
    pub machine: Arc<Machine>,
    /// What its run on that machine came to.
    pub usage: Usage,
    /// Repeats that run, from the same memory and caches.
    pub simulate: Simulate<'a>,
}

/// Tests the fastest choice against the others. Of equals, that is the first. Gives nothing if
/// `scope` is off, or if there are not two choices.
pub fn compare(mut choices: Vec<Choice>, scope: Scope) -> Option<Order> {
    if scope == Scope::Off || choices.len() < 2 {
        return None;
    }
    choices.sort_by(|a, b| a.seconds().total_cmp(&b.seconds()));
    Some(Trials::new(&choices, scope).run())
}

impl Choice<'_> {
    fn seconds(&self) -> f64 {
        seconds(self.usage.cycles(), self.machine.clock_mhz)
    }
}

fn seconds(cycles: u64, clock_mhz: u32) -> f64 {
    cycles.max(1) as f64 / (f64::from(clock_mhz) * 1e6)
}

/// Whether a rival that takes `ratio` times the winner's time is faster by more than a tie.
fn is_turned(ratio: f64) -> bool {
    ratio * (1.0 + TIE) < 1.0
}

/// Whether such a rival is slower by more than a tie.
fn is_behind(ratio: f64) -> bool {
    ratio > 1.0 + TIE
}
