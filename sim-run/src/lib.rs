//! Runs from end to end. An input makes submissions, one simulator runs them, and one record has
//! what came of it.
//!
//! | Module of `sim-run` | Job |
//! |---|---|
//! | `against` | Replays two inputs, for `sim-compare` to compare |
//! | `ranges` | Says whether an order holds |
//! | `tune` | Searches for the best choice |
//! | `simulator/arguments.rs` | Names the causes of waits and traffic |
//! | `batch` | Runs a sweep's or a folder's jobs side by side, and resumes them |
//! | `amd` | Takes the same scenario for AMD, and makes a record of its own |

pub mod against;
pub mod amd;
pub mod bare;
pub mod batch;
mod cache;
#[cfg(target_os = "linux")]
pub mod calibrate;
pub mod compile;
pub mod corpus;
mod driver;
mod error;
mod file;
mod input;
mod launcher;
pub mod program;
pub mod ranges;
pub mod record;
mod replay;
mod scenario;
mod simulator;
mod submit;
pub mod sweep;
pub mod tune;

#[cfg(target_os = "linux")]
pub use driver::execute;
pub use error::{Cause, Error, InputError, Location};
pub use eusim_data::{Expectation, Mismatch, Picture};
pub use eusim_eu::timing::{Arithmetic, Class as ArithmeticClass};
pub use input::{Input, simulate};
pub use record::{Counters, Packing, Record};
pub use scenario::{
    GivenBuffer, Named, Origin, Scenario, bundled_proposal, load_machine, load_proposal,
    load_shaders,
};
pub use simulator::{Mode, Options, Patch, Plan, name_of};
