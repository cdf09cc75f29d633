//! Runs from end to end. An input makes submissions, one simulator runs them, and one record has
//! what came of it.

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
