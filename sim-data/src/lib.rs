//! The data of a run: buffers of typed elements, pictures, and the files that hold them.
//!
//! Code that visits each element of a user's data belongs here, since this crate is optimised and
//! `sim-run` is not.

mod buffer;
mod digest;
mod element;
mod expect;
pub mod file;
mod generator;
mod picture;

pub use buffer::Buffer;
pub use digest::Digest;
pub use element::{Decoded, Element, ElementError, MAX_BYTES, Number, little_endian};
pub use expect::{Expectation, Expected, Mismatch, Tolerance};
pub use generator::{Generator, Ramp, Random};
pub use picture::Picture;
