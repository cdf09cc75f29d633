//! Runs from end to end: scenarios and their compilers, sweeps, and the work of real drivers.

mod cache;
pub mod compile;
pub mod driven;
mod error;
mod launcher;
mod outcome;
mod picture;
pub mod recording;
mod scenario;
mod shown;
mod simulate;
pub mod sweep;
mod target;
mod widths;

pub use error::Error;
pub use outcome::{Counters, DispatchOutcome, Outcome, Packing};
pub use picture::Picture;
pub use scenario::{
    Expectation, GivenBuffer, Mismatch, Named, Origin, Scenario, load_machine, load_shaders,
};
pub use simulate::{Mode, Options, Printed, Simulation, simulate, simulate_recorded};
