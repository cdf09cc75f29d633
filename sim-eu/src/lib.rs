//! The execution unit: what an instruction does and, separately, when it issues.

mod alu;
mod block;
mod code;
mod dpasw;
mod error;
mod features;
mod flags;
mod flow;
mod kernel;
mod observer;
mod pipeline;
mod registers;
mod send;
mod thread;
pub mod timing;

pub use error::Fault;
pub use flags::Predication;
pub use kernel::Kernel;
pub use observer::{LanesOn, Observer, ThreadObserver, ThreadStart};
pub use pipeline::{Call, Pipeline};
pub use registers::Registers;
pub use send::{Ports, Sent};
pub use thread::{Context, Launch, Outcome, Thread};
