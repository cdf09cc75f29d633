//! The rectangle that a blit covers.

use crate::commands::{Field, Packet};

/// The bytes that a blit reads and writes.
pub(super) type Traffic = u64;

/// Reads a corner's coordinates, which are signed, and clamps them at zero.
pub(super) fn corner(command: Packet, fields: [Field; 2]) -> [u32; 2] {
    fields.map(|field| (command.get(field) as i16).max(0) as u32)
}

/// The width and the height between two corners.
pub(super) fn extent(near: [u32; 2], far: [u32; 2]) -> [u32; 2] {
    [0, 1].map(|axis| far[axis].saturating_sub(near[axis]))
}
