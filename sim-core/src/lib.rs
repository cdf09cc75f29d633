//! The vocabulary that every part of eusim shares.

pub mod bindless;
pub mod bits;
pub mod counters;
pub mod dispatch;
pub mod draw;
pub mod enqueue;
mod fields;
pub mod finding;
pub mod host;
pub mod interrupt;
pub mod layout;
pub mod limiter;
pub mod machine;
pub mod platform;
pub mod size;
mod stage;
pub mod state;
pub mod traffic;
pub mod warning;
