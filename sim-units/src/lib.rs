//! The shared functions that answer a `send`: memory, surfaces, the data port and SLM, and their
//! timing.

mod error;
mod format;
mod memory;
mod port;
mod sampler;
mod scratch;
mod surface;
mod target;
pub mod timing;
mod urb;

pub use error::UnitError;
pub use format::{Channels, Format, Numeric, from_srgb, to_srgb};
pub use memory::{Backing, LINE, LineAddress, Memory, PAGE, Snapshot, TimeMarks, Touched, Undo};
pub use port::{DataPort, Direct, Progress, Request, Requester};
pub use sampler::{Wrap, plain_sampler};
pub use scratch::ScratchSpace;
pub use surface::{Dimension, Image, ImageLayout, Plane, Select, SurfaceState, Tiling, View};
pub use target::{Attachment, CoarseSizeBuffer, DepthStencilBuffers, Quad, RenderTarget};
pub use urb::{UrbEntry, UrbLane, UrbPartition};
