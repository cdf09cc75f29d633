//! Surfaces: their state, and where their texels lie.
//!
//! Texels lie at the hardware's addresses, so drivers can tile on the CPU. There are:
//!
//! - 1D, 2D, 3D, cube, buffer and null surfaces, with arrays, mip levels and up to 16 samples;
//! - linear, X, Y, W, Yf, Ys, Tile4 and Tile64 tiling;
//! - the plain formats, and BC1 to BC7, ETC1, ETC2, EAC, FXT1 and ASTC LDR.

mod image;
mod picture;
mod state;
mod tiling;
mod view;

pub(crate) use self::image::NearPlane;
pub use self::image::{Dimension, Image, ImageLayout, Plane};
pub(crate) use self::state::Extent;
pub use self::state::SurfaceState;
pub use self::tiling::Tiling;
pub use self::view::{Select, View};
