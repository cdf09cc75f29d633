//! What a payload can hold. [`table`] states each field once, and the other files give it its terms.

mod enables;
mod format;
mod index;
mod name;
mod parts;
pub(crate) mod table;
mod wave;

pub use self::enables::Enables;
pub use self::format::{
    Element, LaneShape, Length, RegisterFile, barycentric_dwords, plane_dwords, plane_pair_dwords,
};
pub(crate) use self::format::{Requirement, Size};
pub use self::index::{Barycentric, Component, Dimension};
pub use self::name::UnknownField;
pub use self::parts::{Part, PartKind, PolygonOf};
pub use self::table::{Enable, FieldKind, Presence, Spec};
pub use self::wave::WaveField;
