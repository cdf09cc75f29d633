//! Captures: every batch of a program, with the memory that the GPU touched.
//!
//! The recorder keeps a mirror of what a replay will hold, and stores only where the program's
//! memory differs from it. So what the GPU computes is never stored, and a replay with other state
//! carries its own results on from one batch to the next.
//!
//! An older capture has only whole pages' checksums, so its pages with a time count as
//! `replay.unverified`. If you change a setting, eusim also replays the capture unchanged, and
//! compares those pages with that replay.

mod batch;
mod file;
mod machine;
mod notes;
mod record;
mod replay;

pub use file::is_capture;
pub use record::Captured;
pub(crate) use record::Recorder;
pub use replay::Capture;
