//! How many registers are live at each instruction, and how long the payload holds its own.

use std::ops::Range;

use eusim_core::size::{Bytes, Grfs};
use serde::Serialize;

use super::ByteSet;
use super::liveness::Liveness;
use crate::InstIndex;

/// The registers with a live byte, just before an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Point {
    pub live: Grfs,
    /// How many of the live registers hold live payload, where it was delivered or loaded.
    pub payload: Grfs,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pressure {
    /// The pressure before each instruction.
    pub curve: Vec<Point>,
    pub peak: Point,
    /// The first instruction with the most live registers.
    pub peak_at: InstIndex,
    /// Whether an indirect operand or a jump could not be bounded, so that everything it might
    /// reach is counted.
    pub is_upper_bound: bool,
    /// The last use of each byte of the register file, if the byte holds payload that is read.
    last_use: Vec<Option<InstIndex>>,
}

impl Pressure {
    pub(super) fn new(liveness: &Liveness) -> Self {
        let (generation, extent) = (liveness.sites.generation, liveness.sites.extent);
        let mut curve = Vec::with_capacity(liveness.sites.sites.len());
        let mut last_use = vec![None; extent];
        let mut held = ByteSet::new(extent);
        liveness.visit(|at, live, payload| {
            curve.push(Point {
                live: live.registers(generation),
                payload: payload.registers(generation),
            });
            if *payload != held {
                // Payload that the prologue moves away counts as used in its new register, not
                // here.
                let stays = |&byte: &usize| !liveness.is_still_to_load(at - 1, byte);
                for byte in held.without(payload).filter(stays) {
                    last_use[byte] = Some(InstIndex(at as u32 - 1));
                }
                held.clone_from(payload);
            }
        });
        for byte in held.without(&ByteSet::new(extent)) {
            last_use[byte] = Some(InstIndex(curve.len() as u32 - 1));
        }
        let points = curve.iter().copied().enumerate().rev();
        let (at, peak) = points.max_by_key(|(_, p)| p.live).unwrap_or_default();
        Self {
            curve,
            peak,
            peak_at: InstIndex(at as u32),
            is_upper_bound: !liveness.is_exact(),
            last_use,
        }
    }

    /// The last instruction before which any of these payload bytes is live: their last reader, or
    /// the end of the loop around it. `None` if none of them is ever read.
    pub fn last_use(&self, payload: Range<Bytes>) -> Option<InstIndex> {
        self.uses(payload).max()
    }

    /// How many of these payload bytes are ever read.
    pub fn bytes_read(&self, payload: Range<Bytes>) -> Bytes {
        Bytes(self.uses(payload).count() as u32)
    }

    fn uses(&self, payload: Range<Bytes>) -> impl Iterator<Item = InstIndex> + '_ {
        let bytes = self.last_use.iter().take(payload.end.get());
        bytes.skip(payload.start.get()).flatten().copied()
    }
}
