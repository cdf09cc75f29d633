//! A shader that is bound to another layout computes the same.

mod compiled;
#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../examples/mod.rs"]
mod examples;
mod proposals;
mod results;
mod symbolic;

use eusim_run::{Mode, Options, Record, Scenario, simulate};

fn run(scenario: &Scenario, mode: Mode) -> Result<Record, String> {
    let options = Options {
        mode,
        host_threads: 1,
    };
    simulate(scenario, options).map_err(|error| error.to_string())
}
