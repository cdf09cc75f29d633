//! Surfaces: their state, and where their texels lie.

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
