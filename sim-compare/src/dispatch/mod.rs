//! A dispatch or a draw as data: its work, its kernels, and what it did to memory.

mod executed;
mod kernel;
mod launch;
mod naming;
mod pushed;
mod source;
mod work;

pub use executed::{ADDRESS_MASK, Changes, Executed, Halt};
pub use kernel::{Kernel, reads_clock};
pub use launch::{HOT_ZONE, Launch};
pub use naming::full_name;
pub use pushed::{FILLER, PerThread, PushedData, implicit_prefix};
pub use source::SourceMap;
pub use work::{Ran, Role, Start, Work};
