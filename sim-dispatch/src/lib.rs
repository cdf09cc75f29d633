//! The thread dispatcher and the GPU's clock.
//!
//! Subslices run side by side on memory that is read-only. When all have stopped, their stores and
//! atomics are committed in a fixed order, so no result depends on the host's threads.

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
