//! Runs a shader that comes with no scenario, by making up the keys that a scenario would have.
//!
//! A bare file stands for a scenario that names it and has an `[invent]` table. What is made up lies
//! beneath the user's own keys, so from there on it is an ordinary scenario.

mod assumed;
mod blame;
mod brief;
mod caution;
mod contents;
mod kernel;
mod kind;
mod listing;
pub(crate) mod rehearsal;
mod roles;
mod search;
pub(crate) mod values;
mod work;
mod written;

pub use assumed::{Assumed, Invented};
pub(crate) use brief::{Attempt, Brief, Invention, Pinned};
pub use caution::{Caution, CautionCode};
pub(crate) use kind::is_bare;
pub use kind::{is_shader, is_source};
pub(crate) use search::complete;
