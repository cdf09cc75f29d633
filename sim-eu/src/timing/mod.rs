//! When instructions issue. An instruction has taken effect by its issue; the scoreboard only
//! decides how long those after it wait.
//!
//! A thread issues in order. An EU issues for up to `eu.issue_width` threads in a cycle. It prefers
//! the longest wait or, from Xe-HPG on, the oldest thread (`eu.arbitration`). A thread waits:
//!
//! - after arithmetic, for `eu.issue_interval`, and before Gen12 until that has left its pipe
//!   (`eu.pipe_holds_thread`);
//! - after a branch, for `eu.branch_latency`;
//! - for flags and a0 (`eu.flag_latency`), and accumulators (`eu.accumulator_latency`);
//! - for its registers before Gen12, and from then on for what its annotations say.
//!
//! An instruction holds its pipe for its widest operand's bytes over `bytes_per_cycle`. Each cycle
//! after the first adds to its latency. Some cases cost more:
//!
//! | Case | Cost |
//! |---|---|
//! | A product of dwords; 64-bit integers | `eu.multiply_passes` or `eu.long_integer_passes` times as much |
//! | From Gen12 on, two sources in one register bundle, or three in one bank; on Xe-HPG, a repeated source, as in `x*x+c` | A cycle for each register in conflict |
//! | An address for each lane, as in a shuffle | `eu.indirect_cycles` for each |
//! | `dpas` without `Atomic` | Its depth at least, plus `eu.systolic_gap` |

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
