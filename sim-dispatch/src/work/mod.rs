//! What the threads of a draw take with them. The fixed functions make it, and payloads are filled
//! from it.

pub(crate) mod coverage;
mod fragments;
mod invocation;
pub(crate) mod polygon;
mod subspan;
mod target_write;

pub(crate) use self::fragments::{Fragments, SLOTS};
pub(crate) use self::invocation::{Identity, Invocation};
pub(crate) use self::subspan::{Coarse, Subspan};
pub(crate) use self::target_write::{Write, need};

/// What a group of a draw works on.
pub(crate) enum Work {
    Vertices(Vec<Invocation>),
    Fragments(Box<Fragments>),
}
