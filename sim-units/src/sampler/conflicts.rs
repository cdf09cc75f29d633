//! Conflicts in the sampler's cache.
//!
//! The sampler reads a subspan's texels in one cycle if no two lie in the same bank. The banks tile
//! a texture in blocks of four rows. perftest shows their width on Gen9 and Gen11: lanes that are 32
//! bytes apart in a row halve the rate, and lanes that are 16 apart do not.

use eusim_core::bits::set_bits;

use super::state::{Levels, STEPS, SamplerState};
use crate::{Format, View};

const BLOCK_BYTES: u32 = 32;
const ROWS: u32 = 4;
/// A texel of fewer bytes, or a compressed one, is held in this many.
const LEAST_TEXEL_BYTES: u32 = 4;
const MOST_COLUMNS: u32 = BLOCK_BYTES / LEAST_TEXEL_BYTES;

/// Counts the cycles in which a message's subspans read the cache.
pub(super) struct Conflicts {
    columns: u32,
    subspans: u32,
    cycles: u32,
}

impl Conflicts {
    pub fn new(format: &Format) -> Self {
        let bytes = match format.is_compressed() {
            true => LEAST_TEXEL_BYTES,
            false => (format.bytes() as u32).next_power_of_two(),
        };
        Self {
            columns: BLOCK_BYTES >> bytes.clamp(LEAST_TEXEL_BYTES, BLOCK_BYTES).ilog2(),
            subspans: 0,
            cycles: 0,
        }
    }

    /// Adds a subspan. Each lane of `mask` reads `side` by `side` texels from its place in `first`,
    /// which has X and then Y. `wrap` brings a coordinate along an axis into the texture.
    #[inline(always)]
    pub fn add(
        &mut self,
        first: [[i32; 4]; 2],
        mask: u32,
        side: u32,
        wrap: impl Fn(usize, i32) -> u32,
    ) {
        let extent = |at: [i32; 4]| {
            let (least, most) = (
                at[0].min(at[1]).min(at[2].min(at[3])),
                at[0].max(at[1]).max(at[2].max(at[3])),
            );
            most.abs_diff(least).saturating_add(side)
        };
        self.subspans += 1;
        self.cycles += match extent(first[0]) <= self.columns && extent(first[1]) <= ROWS {
            true => 1,
            false => self.busiest_bank(first, mask, side, wrap),
        };
    }

    /// Adds a filtered subspan whose U and V are `at`, by its texels in the first of `levels`.
    #[inline(always)]
    pub fn add_filtered(
        &mut self,
        (view, state): (&View, &SamplerState),
        at: [&[u32; 4]; 2],
        mask: u32,
        levels: Levels,
    ) {
        let layout = view.image.layout();
        let size = layout.level_size(view.min_lod + levels.first);
        let (side, back) = match levels.filter.is_linear {
            true => (2, 0.5),
            false => (1, 0.0),
        };
        let first = |axis: usize| {
            let scale = state.scale(size[axis] as i32) / STEPS;
            at[axis].map(|at| (f32::from_bits(at) * scale - back) as i32)
        };
        let wrap =
            |axis: usize, at| state.wraps_in(layout.dimension)[axis].apply(at, size[axis] as i32);
        self.add([first(0), first(1)], mask, side, wrap);
    }

    /// The most distinct texels that one bank must give.
    #[inline(never)]
    fn busiest_bank(
        &self,
        [x, y]: [[i32; 4]; 2],
        mask: u32,
        side: u32,
        wrap: impl Fn(usize, i32) -> u32,
    ) -> u32 {
        // A lane's own texels never share a bank, unless it is one column wide.
        let mut banks = [(0, [[0; 2]; 8]); (MOST_COLUMNS * ROWS) as usize];
        let mut most = 1;
        for lane in set_bits(mask) {
            for corner in 0..(side * side) as i32 {
                let texel = [
                    wrap(0, x[lane % 4].wrapping_add(corner % 2)),
                    wrap(1, y[lane % 4].wrapping_add(corner / 2)),
                ];
                let bank = texel[1] % ROWS * MOST_COLUMNS + (texel[0] & (self.columns - 1));
                let (count, texels) = &mut banks[bank as usize];
                if *count < texels.len() && !texels[..*count].contains(&texel) {
                    texels[*count] = texel;
                    *count += 1;
                    most = most.max(*count);
                }
            }
        }
        most as u32
    }

    /// What `lookups` cost, if each meets as many conflicts as the subspans' first did.
    pub fn stretch(&self, lookups: u32) -> u32 {
        (lookups * self.cycles)
            .checked_div(self.subspans)
            .unwrap_or(lookups)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cycles that perftest measures for a subspan, against one cycle for 4-byte texels.
    #[test]
    fn lanes_32_bytes_apart_conflict() {
        let cycles = |format, x, y| {
            let mut conflicts = Conflicts::new(&Format::new(format).unwrap());
            conflicts.add([x, y], 0xf, 1, |_, at| at as u32);
            conflicts.stretch(1)
        };
        let (rgba8, rgba16f, rgba32f) = (0xc7, 0x84, 0x00);
        assert_eq!(cycles(rgba8, [0, 4, 0, 4], [0; 4]), 1);
        assert_eq!(cycles(rgba16f, [3, 4, 5, 6], [0; 4]), 1);
        assert_eq!(cycles(rgba16f, [0, 4, 0, 4], [0; 4]), 2);
        assert_eq!(cycles(rgba32f, [0, 4, 0, 4], [0; 4]), 2);
        // Skylake's PRM gives 16-byte texels the full rate, which a square of them gets.
        assert_eq!(cycles(rgba32f, [0, 1, 0, 1], [0, 0, 1, 1]), 1);
    }
}
