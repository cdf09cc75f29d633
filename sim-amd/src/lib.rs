//! AMD's side of the payload's contract: a wave's preloaded registers and its scratch descriptor.
//!
//! An [`Object`] has kernels. A kernel's [`Descriptor`] alone gives its [`Layout`], and a
//! [`Launch`] fills the registers from that and runs the code. Nothing here counts cycles.

mod check;
mod costs;
mod descriptor;
mod dispatch;
mod error;
mod isa;
mod layout;
mod object;
mod occupancy;
mod runtime;
mod target;
mod wave;

pub use costs::{Costs, Pressure};
pub use descriptor::Descriptor;
pub use dispatch::{Counters, Launch, Outcome, Progress};
pub use error::{Error, Fault, Stop};
pub use layout::{Field, Layout};
pub use object::{Argument, Convention, Function, Kernel, Metadata, Object};
pub use occupancy::Occupancy;
pub use runtime::{BUFFERS, Grid, Value};
pub use target::Target;
