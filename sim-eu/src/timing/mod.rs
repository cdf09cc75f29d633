//! When instructions issue. An instruction has taken effect by its issue; the scoreboard only
//! decides how long those after it wait.

mod arbiter;
mod arithmetic;
mod banks;
mod cost;
mod destination;
mod eu;
mod fetch;
mod lockstep;
mod pipe;
mod run_ahead;
mod scoreboard;
mod sender;
mod sites;
mod spin;
mod stream;
mod wait;

pub use arithmetic::{Arithmetic, Class};
pub(crate) use cost::Cost;
pub use eu::{Eu, Event, Shared};
pub(crate) use fetch::CodeLines;
pub use pipe::{awaits, counted_in, indirect_addresses, inferred};
pub use scoreboard::NEVER;
pub use sender::ResponseTag;
pub use sites::{SiteId, Sites};
