//! A kernel's arithmetic, as a share of the machine's peak.

use std::collections::BTreeMap;
use std::fmt;

use eusim_core::counters::InstructionCounters;
use eusim_core::machine::Machine;
use eusim_isa::Program;
use eusim_run::{Arithmetic, ArithmeticClass};
use serde::Serialize;

use crate::report::text::percent;

#[derive(Serialize)]
pub struct Rate {
    #[serde(skip)]
    pub is_float: bool,
    class: String,
    operations: u64,
    per_second: f64,
    peak_per_second: f64,
    pub share_of_peak: f64,
}

impl Rate {
    /// The rate of each class of operation over `cycles`, with the nearest to its peak first.
    pub fn all(
        machine: &Machine,
        program: &Program,
        counters: &[InstructionCounters],
        cycles: u64,
    ) -> Vec<Self> {
        // Each class's operations, and the cycles that they would take at the peak.
        let mut sums = BTreeMap::<ArithmeticClass, (u64, f64)>::new();
        let instructions = program.instructions.iter().zip(counters);
        for ((_, instruction), counters) in instructions.filter(|(_, own)| own.executions > 0) {
            if let Some(own) = Arithmetic::of(instruction, machine) {
                let operations = counters.executions.saturating_mul(own.operations.into());
                let sum = sums.entry(own.class).or_default();
                *sum = (
                    sum.0.saturating_add(operations),
                    sum.1 + operations as f64 / own.peak,
                );
            }
        }
        let (hertz, cycles) = (f64::from(machine.clock_mhz) * 1e6, cycles.max(1) as f64);
        let rates = sums
            .into_iter()
            .map(|(class, (operations, least_cycles))| Self {
                is_float: matches!(
                    class,
                    ArithmeticClass::Float(_) | ArithmeticClass::Matrix { is_float: true, .. }
                ),
                class: class.to_string(),
                operations,
                per_second: operations as f64 * hertz / cycles,
                peak_per_second: operations as f64 * hertz / least_cycles,
                share_of_peak: least_cycles / cycles,
            });
        let mut rates = Vec::from_iter(rates);
        rates.sort_by(|a, b| b.share_of_peak.total_cmp(&a.share_of_peak));
        rates
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} of peak", self.class, percent(self.share_of_peak))?;
        match self.is_float {
            true => write!(
                f,
                " ({:.1} of {:.0} GFLOPS)",
                self.per_second / 1e9,
                self.peak_per_second / 1e9
            ),
            false => Ok(()),
        }
    }
}
