//! The thread dispatcher and the GPU's clock.
//!
//! Subslices run side by side on memory that is read-only. When all have stopped, their stores and
//! atomics are committed in a fixed order, so no result depends on the host's threads.
//!
//! Each subslice keeps the lines that it writes in a buffer of its own, and queues its atomics. The
//! commit takes the buffers and then the atomics, subslice by subslice, and gives the groups that
//! have ended back to their source. An access to a line with a queued atomic waits for that commit.
//!
//! A timed run stops after each window of the L3's latency, and a functional one after a fixed
//! count of instructions or buffered lines. Each host thread starts on its own share of the
//! subslices, and then helps with the rest.

mod barrier;
mod bindless;
mod compute;
mod draw;
mod error;
mod functional;
mod garbage;
mod gpu;
mod index;
mod job;
mod load;
mod options;
mod payload;
mod placement;
mod progress;
mod subslice;
mod tessellator;
mod timed;
mod timeline;
mod topology;
mod watchdog;
mod work;
mod workers;

pub use bindless::{Callee, Loader, Roots};
pub use draw::Grid;
pub use draw::{Fate, Lane, Output, PixelObserver};
pub use error::DispatchError;
pub use gpu::Gpu;
pub use options::Options;
pub use progress::{Monitor, Progress};
pub use timeline::{Recorder, Residency, ThreadSpan, Timeline};
