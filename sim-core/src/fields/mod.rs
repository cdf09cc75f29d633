//! What a payload can hold. [`table`] states each field once, and the other files give it its terms.
//!
//! # Adding a field
//!
//! A `Layout` is plain data, built from the table: fields, each with its bytes and its bit parts.
//! The fill takes every place from it. An optional field of the fragment payload takes three files:
//!
//! 1. In `table.rs`, add a row of `enables!` with the `--with` word, and a `FieldKind`. Give that
//!    its row of `spec`, with name, size, lane shape and element type, and its place in each
//!    `order` that has it.
//! 2. In `sim-dispatch/src/payload/fields.rs`, add its value as an arm of `writer`.
//! 3. In `sim-device/src/streamer/draw/fragment.rs`, add the command's bit that enables it as an
//!    arm of `fragment_enables`.
//!
//! The matches are exhaustive, so the compiler asks for each arm. `layout`, `--with` and its help,
//! `--dump`, `corrupt`, the checker, the rebinder and the mutator then know the field. A test asks
//! for the word in `docs/layouts.md`.
//!
//! The other stages keep each enable as a member of their state, in `sim-core/src/state.rs`. So a
//! field of theirs also takes that file, and those that build the state.
//!
//! A value inside r0 is a *part*. Its name is in `parts.rs`, its bits are in
//! `sim-core/src/layout/headers.rs`, and its value is in `sim-dispatch/src/payload/parts.rs`.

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
