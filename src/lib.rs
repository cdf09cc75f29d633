//! A cycle-level simulator of Intel GPU execution units and their thread dispatcher.
//!
//! Build a [`Dispatch`], run it, and read its [`Outcome`]:
//!
//! ```
//! use eusim::{Dispatch, Mode};
//!
//! let outcome = Dispatch::new("scenarios/saxpy/tgl.zebin", "tgl")
//!     .set("work.global", 1024)
//!     .set("work.local", 64)
//!     .set("arguments.a", 2.5)
//!     .set("arguments.n", 1024)
//!     .buffer("x", &[2.0f32; 1024])
//!     .buffer("y", &[1.0f32; 1024])
//!     .run(Mode::Timed)?;
//!
//! assert_eq!(outcome.buffer("y"), Some(vec![6.0f32; 1024]));
//! let counters = &outcome.counters()[0];
//! assert_eq!(counters.invocations, 1024);
//! println!("{:?} cycles, {} registers", counters.cycles, counters.peak_registers);
//! # Ok::<(), eusim::Error>(())
//! ```
//!
//! This is the whole API. The `eusim-*` packages are eusim's parts, and change with any release.

#![deny(missing_docs)]

mod api {
    pub mod dispatch;
    pub mod element;
    pub mod outcome;
}

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

pub use api::dispatch::{Dispatch, Mode};
pub use api::element::Element;
pub use api::outcome::{Counters, Error, Finding, Outcome};
