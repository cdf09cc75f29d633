//! A fast path that samples a whole subspan from a 2D image of normalised bytes, with blending and
//! no shadow comparison. The results match [`Filtering::sample`] bit for bit, and lookups that
//! reach the border fall back to that function.

use eusim_core::host::with_wide_vectors;

use super::filter::{Filtering, Position};
use super::results::Results;
use super::state::{Filter, Levels, Reduction, STEPS, SamplerState, Wrap};
use crate::port::LANES;
use crate::{Dimension, View};

pub(super) fn is_plain(view: &View, state: &SamplerState, compares: bool) -> bool {
    let layout = view.image.layout();
    layout.dimension == Dimension::D2
        && layout.format.is_bytes()
        && state.reduction == Reduction::Blend
        && !compares
}

/// Each lane's two texels along one axis, and the weight of the second.
struct Spans {
    texels: [[u32; 4]; 2],
    fractions: [f32; 4],
}

/// Each lane's 2x2 texels in one level.
#[derive(Clone, Copy, Default)]
struct Squares {
    /// The addresses, by corner and then lane.
    addresses: [u64; 16],
    fractions: [[f32; 4]; 2],
}

impl Filtering<'_, '_> {
    /// Samples the four lanes from `first` on. `at` has their U and V, and they share the rest of
    /// `position`. Returns `None` if the lanes need the general path.
    #[inline(always)]
    pub fn sample_subspan(
        &mut self,
        at: [&[f32; 4]; 2],
        position: &Position,
        levels: Levels,
        (results, first): (&mut Results, usize),
    ) -> Option<()> {
        let sums = match levels.fraction {
            0.0 => with_wide_vectors(
                #[inline(always)]
                || self.blend_levels(at, position, levels, [1.0]),
            ),
            second => with_wide_vectors(
                #[inline(always)]
                || self.blend_levels(at, position, levels, [1.0 - second, second]),
            ),
        };
        for (row, sums) in results.0.iter_mut().zip(sums?) {
            row.as_chunks_mut().0[first % LANES / 4] = bytemuck::cast::<_, [u32; 4]>(sums);
        }
        Some(())
    }

    /// Filters a subspan in each level and sums the levels. The result is by channel, then lane.
    #[inline(always)]
    fn blend_levels<const LEVELS: usize>(
        &mut self,
        at: [&[f32; 4]; 2],
        position: &Position,
        levels: Levels,
        weights: [f32; LEVELS],
    ) -> Option<[[f32; 4]; 4]> {
        let view = self.texture.view;
        let mut squares = [Squares::default(); LEVELS];
        for (next, squares) in (0..).zip(&mut squares) {
            let level = view.min_lod + levels.first + next;
            let size = view.image.layout().level_size(level);
            let x = self.spans_of_subspan(at[0], position, (0, size[0]), levels.filter)?;
            let y = self.spans_of_subspan(at[1], position, (1, size[1]), levels.filter)?;
            let plane = self.planes.get(view, level, position.layer);
            let (mut columns, mut rows) = ([[0; 4]; 2], [[0; 4]; 2]);
            plane.columns(x.texels.as_flattened(), columns.as_flattened_mut());
            plane.rows(y.texels.as_flattened(), rows.as_flattened_mut());
            for (index, address) in squares.addresses.iter_mut().enumerate() {
                let (corner, lane) = (index / 4, index % 4);
                *address = rows[corner / 2][lane].wrapping_add(columns[corner % 2][lane]);
            }
            squares.fractions = [x.fractions, y.fractions];
        }
        self.lookups += 4 * LEVELS as u32;

        let (reader, mut texels, mut are_read) =
            (&mut *self.texture.reader, [[0; 16]; LEVELS], true);
        for (squares, texels) in squares.iter().zip(&mut texels) {
            match reader.dwords_of_page(&squares.addresses) {
                Some(dwords) => *texels = dwords,
                None => are_read = false,
            }
        }
        // Lane by lane, cache lines are touched in the same order as on the general path.
        for lane in (0..4).filter(|_| !are_read) {
            for (squares, texels) in squares.iter().zip(&mut texels) {
                for corner in 0..4 {
                    let bytes = reader.element(squares.addresses[4 * corner + lane], 4);
                    texels[4 * corner + lane] = bytemuck::pod_read_unaligned(bytes);
                }
            }
        }
        let (bytes, mut sums) = (view.image.layout().format.byte_decoder(), [[-0.0; 4]; 4]);
        for level in 0..LEVELS {
            let [x, y] = squares[level].fractions;
            let mut shares = [0.0; 16];
            for (index, share) in shares.iter_mut().enumerate() {
                let (corner, lane) = (index / 4, index % 4);
                let across = if corner % 2 == 0 {
                    1.0 - x[lane]
                } else {
                    x[lane]
                };
                let down = if corner / 2 == 0 {
                    1.0 - y[lane]
                } else {
                    y[lane]
                };
                *share = weights[level] * down * across;
            }
            for (channel, sums) in sums.iter_mut().enumerate() {
                let values = bytes.decode_channel(channel, &texels[level]);
                for corner in 0..4 {
                    for (lane, sum) in sums.iter_mut().enumerate() {
                        *sum += values[4 * corner + lane] * shares[4 * corner + lane];
                    }
                }
            }
        }
        Some(sums)
    }

    #[inline(always)]
    fn spans_of_subspan(
        &self,
        at: &[f32; 4],
        position: &Position,
        (axis, size): (usize, u32),
        filter: Filter,
    ) -> Option<Spans> {
        /// Adding this to a float smaller than [`NEAR`] leaves the nearest integer in its low bits.
        const WHOLE: f32 = (3 << 22) as f32;
        const NEAR: f32 = (1 << 22) as f32;
        let scale = self.scale(size as i32);
        let (second, bias, kept) = match filter.is_linear {
            true => (1, 128, 255),
            false => (0, 0, 0),
        };
        let added = 256 * position.offset[axis] - bias - WHOLE.to_bits() as i32;
        let (mut texels, mut fractions) = ([[0; 4]; 2], [0.0; 4]);
        let (mut are_near, mut are_inside) = (true, true);
        for lane in 0..4 {
            let exact = at[lane] * scale;
            let rounded_up = !filter.rounds & (exact + WHOLE - WHOLE > exact);
            let steps =
                ((exact + WHOLE).to_bits() as i32).wrapping_add(added - i32::from(rounded_up));
            (texels[0][lane], texels[1][lane]) =
                ((steps >> 8) as u32, ((steps >> 8) + second) as u32);
            fractions[lane] = (steps & kept) as f32 / STEPS;
            are_near &= exact.abs() < NEAR;
            are_inside &= (texels[0][lane] < size) & (texels[1][lane] < size);
        }
        if !are_inside && are_near && self.wraps[axis] != Wrap::HalfBorder {
            are_inside = texels.as_flattened_mut().iter_mut().all(|texel| {
                *texel = self.wraps[axis].apply(*texel as i32, size as i32);
                *texel < size
            });
        }
        (are_near && are_inside).then_some(Spans { texels, fractions })
    }
}
