//! The shape of a made-up compute dispatch.

use super::{Brief, Invention};
use crate::scenario::Dimensions;

#[derive(Clone, Copy)]
pub struct Work {
    pub dimensions: usize,
    pub global: [u32; 3],
    pub local: [u32; 3],
}

/// The product of `sizes` along the axes that have a bit in `axes`.
pub fn along(sizes: [u32; 3], axes: u8) -> i64 {
    let own = (0..3).filter(|axis| axes >> axis & 1 != 0);
    own.fold(1, |all: i64, axis| all.saturating_mul(sizes[axis].into()))
}

/// The dimensions in which a size is more than 1.
pub fn spanned(size: [u32; 3]) -> usize {
    size.iter()
        .rposition(|&own| own > 1)
        .map_or(1, |axis| axis + 1)
}

/// The largest divisor of `number` that is at most `most`.
fn divisor(number: u32, most: u32) -> u32 {
    (1..=most)
        .rfind(|&own| number.is_multiple_of(own))
        .unwrap_or(1)
}

impl Work {
    /// Work in `dimensions` with groups of the `required` size, or else of the `usual` one. It is as
    /// large as the user's keys say, or else as `wanted` along an axis, or else as the attempt is.
    pub fn new(
        brief: &Brief,
        dimensions: usize,
        required: Option<[u32; 3]>,
        usual: [u32; 3],
        wanted: [Option<u32>; 3],
    ) -> Self {
        let given = |key| brief.given_as::<Dimensions>(&["work", key]);
        let required = required.filter(|&size| size != [0; 3]);
        let local = given("local").map(|own| own.padded(1)).or(required);
        if let Some(global) = given("global") {
            let (dimensions, global) = (global.given().len(), global.padded(1));
            let fitting = std::array::from_fn(|axis| divisor(global[axis], usual[axis]));
            let local = local.unwrap_or(fitting);
            return Self {
                dimensions,
                global,
                local,
            };
        }
        let (local, side) = (local.unwrap_or(usual), brief.attempt.side());
        let dimensions = dimensions.max(spanned(local));
        let bits = 2 * side.ilog2();
        let mut sides = match dimensions {
            1 => [side * side, 1, 1],
            2 => [side, side, 1],
            _ => [2, 1, 0].map(|extra| 1 << ((bits + extra) / 3)),
        };
        // A group that is wider than the work takes its room from the next axis.
        for axis in 1..dimensions {
            let excess = local[axis - 1].div_ceil(sides[axis - 1]).max(1);
            sides[axis] = (sides[axis] / excess).max(1);
        }
        let global = std::array::from_fn(|axis| {
            let size = wanted[axis].unwrap_or(sides[axis]).max(1);
            size.checked_next_multiple_of(local[axis]).unwrap_or(size)
        });
        Self {
            dimensions,
            global,
            local,
        }
    }

    pub fn items(self) -> u64 {
        along(self.global, 0b111) as u64
    }

    /// Sets the keys of `[work]`, but for a group's size that is `required` anyway.
    pub fn write(self, required: Option<[u32; 3]>, invention: &mut Invention) {
        let local = Some(("local", self.local)).filter(|_| required != Some(self.local));
        for (key, size) in [("global", self.global)].into_iter().chain(local) {
            match self.dimensions.max(spanned(size)) {
                1 => invention.set(&["work", key], size[0]),
                dimensions => invention.set(&["work", key], size[..dimensions].to_vec()),
            }
        }
    }
}
