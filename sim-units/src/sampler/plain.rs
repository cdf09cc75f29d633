//! A fast path that samples whole subspans from a 2D image of normalised bytes, with blending and
//! no shadow comparison. The results match [`Filtering::sample`] bit for bit, and lookups that
//! reach the border fall back to that function.

use eusim_core::host::with_wide_vectors;

use super::filter::{Filtering, Position};
use super::results::Results;
use super::state::{Filter, Levels, Reduction, STEPS, SamplerState, Wrap};
use crate::port::{LANES, Parameters};
use crate::surface::NearPlane;
use crate::{Dimension, View};

/// A value for each lane of two subspans, which fill one of the host's vectors.
type Pair<T> = [T; 8];

pub(super) fn is_plain(view: &View, state: &SamplerState, compares: bool) -> bool {
    let layout = view.image.layout();
    layout.dimension == Dimension::D2
        && layout.format.is_bytes()
        && state.reduction == Reduction::Blend
        && !compares
}

/// Consecutive subspans that read the same levels through the same filter, and whose parameters
/// differ only in U and V.
pub(super) struct Run {
    /// The first subspan's number in the message, and how many there are.
    first: usize,
    pub count: usize,
    levels: Levels,
    /// The weight of the second level in each subspan of the message.
    fractions: [f32; LANES / 4],
}

impl Run {
    pub fn new(first_lane: usize, levels: Levels) -> Self {
        Self {
            first: first_lane / 4,
            count: 1,
            levels,
            fractions: [levels.fraction; _],
        }
    }

    /// Adds subspans while their levels fit, up to `most` in all. `levels_at` takes a first lane.
    #[inline(always)]
    pub fn extend(&mut self, most: usize, levels_at: impl Fn(usize) -> Option<Levels>) {
        let kind = |own: Levels| (own.first, own.filter, own.fraction == 0.0);
        while self.count < most
            && let Some(levels) = levels_at(4 * (self.first + self.count))
            && kind(levels) == kind(self.levels)
        {
            self.fractions[self.first + self.count] = levels.fraction;
            self.count += 1;
        }
    }
}

/// How a coordinate along one axis of a level becomes texels.
#[derive(Clone, Copy)]
struct Axis {
    size: u32,
    /// The factor to 256ths of a texel, and the 256ths to add.
    scale: f32,
    added: i32,
    wrap: Wrap,
}

/// Each lane's two texels along one axis, and the weight of the second.
struct Spans {
    texels: [Pair<u32>; 2],
    fractions: Pair<f32>,
}

/// Each lane's 2x2 texels in one level.
#[derive(Clone, Copy, Default)]
struct Squares {
    /// The texels' offsets from their plane's base, by corner.
    offsets: [Pair<u32>; 4],
    fractions: [Pair<f32>; 2],
}

#[inline(always)]
fn each_lane<T: Copy + Default>(value: impl Fn(usize) -> T) -> Pair<T> {
    let mut values = Pair::default();
    for (lane, own) in values.iter_mut().enumerate() {
        *own = value(lane);
    }
    values
}

impl Filtering<'_, '_> {
    /// Samples a run, whose subspans share `position` but for U and V. Returns how many it has
    /// sampled: the next needs the general path, or pairs with one that does.
    #[inline(always)]
    pub fn sample_run(
        &mut self,
        run: &Run,
        (parameters, position): (&Parameters, &Position),
        results: &mut Results,
    ) -> usize {
        let mut done = 0;
        match run.levels.fraction {
            0.0 => with_wide_vectors(
                #[inline(always)]
                || self.sample_pairs::<1>(run, (parameters, position), results, &mut done),
            ),
            _ => with_wide_vectors(
                #[inline(always)]
                || self.sample_pairs::<2>(run, (parameters, position), results, &mut done),
            ),
        };
        done
    }

    #[inline(always)]
    fn sample_pairs<const LEVELS: usize>(
        &mut self,
        run: &Run,
        (parameters, position): (&Parameters, &Position),
        results: &mut Results,
        done: &mut usize,
    ) -> Option<()> {
        let first = self.level(run.levels.first, position)?;
        let mut levels = [first; LEVELS];
        if LEVELS > 1 {
            levels[LEVELS - 1] = self.level(run.levels.first + 1, position)?;
        }
        let bytes = self.texture.view.image.layout().format.byte_decoder();
        while *done < run.count {
            // An odd subspan out pairs with itself.
            let count = (run.count - *done).min(2);
            let pair = [run.first + *done, run.first + *done + count - 1];
            let ([u0, v0], [u1, v1]) = (
                parameters.subspan(4 * pair[0]),
                parameters.subspan(4 * pair[1]),
            );
            let [u, v]: [Pair<f32>; 2] = bytemuck::cast([*u0, *u1, *v0, *v1]);
            let mut squares = [Squares::default(); LEVELS];
            for (squares, (plane, axes)) in squares.iter_mut().zip(&levels) {
                let x = axes[0].spans(u, run.levels.filter)?;
                let y = axes[1].spans(v, run.levels.filter)?;
                let (columns, rows) = (plane.columns(x.texels), plane.rows(y.texels));
                for (corner, offsets) in squares.offsets.iter_mut().enumerate() {
                    let (row, column) = (rows[corner / 2], columns[corner % 2]);
                    *offsets = each_lane(|lane| row[lane].wrapping_add(column[lane]));
                }
                squares.fractions = [x.fractions, y.fractions];
            }
            let texels = self.read(&levels, &squares, 4 * count);
            let second = each_lane(|lane| run.fractions[pair[lane / 4] % (LANES / 4)]);
            let mut weights = [[1.0; 8]; LEVELS];
            if LEVELS > 1 {
                (weights[0], weights[LEVELS - 1]) = (each_lane(|lane| 1.0 - second[lane]), second);
            }
            let shares = shares(&squares, &weights);
            let sums = bytes.weighted_sums(texels.as_flattened(), shares.as_flattened());
            for (row, sums) in results.0.iter_mut().zip(sums) {
                let [low, high]: [[u32; 4]; 2] = bytemuck::cast(sums);
                let subspans = row.as_chunks_mut().0;
                (
                    subspans[pair[1] % (LANES / 4)],
                    subspans[pair[0] % (LANES / 4)],
                ) = (high, low);
            }
            self.lookups += (4 * count * LEVELS) as u32;
            *done += count;
        }
        Some(())
    }

    /// The plane and the axes of one of the view's levels.
    #[inline(always)]
    fn level(&self, level: u32, position: &Position) -> Option<(NearPlane, [Axis; 2])> {
        let (image, level) = (&self.texture.view.image, self.texture.view.min_lod + level);
        let [width, height, _] = image.layout().level_size(level);
        let axis = |axis: usize, size: u32| Axis {
            size,
            scale: self.scale(size as i32),
            added: 256 * position.offset[axis],
            wrap: self.wraps[axis],
        };
        let plane = image
            .plane(level, position.layer, 0)
            .near([width, height])?;
        Some((plane, [axis(0, width), axis(1, height)]))
    }

    /// Reads the texels of the first `lanes` lanes, by level and corner.
    #[inline(always)]
    fn read<const LEVELS: usize>(
        &mut self,
        levels: &[(NearPlane, [Axis; 2]); LEVELS],
        squares: &[Squares; LEVELS],
        lanes: usize,
    ) -> [[Pair<u32>; 4]; LEVELS] {
        let (reader, mut texels) = (&mut *self.texture.reader, [[[0; 8]; 4]; LEVELS]);
        let mut are_read = true;
        for level in 0..LEVELS {
            let (offsets, dwords) = (&squares[level].offsets, &mut texels[level]);
            are_read &= reader.dwords_of_page(levels[level].0.base, offsets, dwords);
        }
        // Lane by lane, cache lines are touched in the same order as on the general path.
        for lane in (0..lanes.min(8)).take_while(|_| !are_read) {
            for (((plane, _), squares), texels) in levels.iter().zip(squares).zip(&mut texels) {
                for (offsets, texels) in squares.offsets.iter().zip(texels) {
                    let address = plane.base.wrapping_add(offsets[lane].into());
                    texels[lane] = bytemuck::pod_read_unaligned(reader.element(address, 4));
                }
            }
        }
        texels
    }
}

/// The share of each texel in its lane's result, by level and corner. The levels have `weights`.
#[inline(always)]
fn shares<const LEVELS: usize>(
    squares: &[Squares; LEVELS],
    weights: &[Pair<f32>; LEVELS],
) -> [[Pair<f32>; 4]; LEVELS] {
    let mut shares = [[[0.0; 8]; 4]; LEVELS];
    for level in 0..LEVELS {
        let [x, y] = squares[level].fractions;
        let across = [each_lane(|lane| 1.0 - x[lane]), x];
        let down = [each_lane(|lane| 1.0 - y[lane]), y];
        for (corner, shares) in shares[level].iter_mut().enumerate() {
            let (down, across) = (down[corner / 2], across[corner % 2]);
            *shares = each_lane(|lane| weights[level][lane] * down[lane] * across[lane]);
        }
    }
    shares
}

impl Axis {
    /// Gives `None` if a lane reaches the border, or is too far outside the level.
    #[inline(always)]
    fn spans(self, at: Pair<f32>, filter: Filter) -> Option<Spans> {
        /// Adding this to a float smaller than [`NEAR`] leaves the nearest integer in its low bits.
        const WHOLE: f32 = (3 << 22) as f32;
        const NEAR: f32 = (1 << 22) as f32;
        let (second, bias, kept) = match filter.is_linear {
            true => (1, 128, 255),
            false => (0, 0, 0),
        };
        let (size, added) = (self.size, self.added - bias - WHOLE.to_bits() as i32);
        let wrapped = match self.wrap == Wrap::Repeat && size.is_power_of_two() {
            true => size - 1,
            false => u32::MAX,
        };
        let exact = each_lane(|lane| at[lane] * self.scale);
        let mut nearest = each_lane(|lane| (exact[lane] + WHOLE).to_bits() as i32);
        if !filter.rounds {
            let is_above = |lane: usize| exact[lane] + WHOLE - WHOLE > exact[lane];
            nearest = each_lane(|lane| nearest[lane].wrapping_sub(is_above(lane).into()));
        }
        let steps = each_lane(|lane| nearest[lane].wrapping_add(added));
        let first = each_lane(|lane| (steps[lane] >> 8) as u32 & wrapped);
        let next = each_lane(|lane| ((steps[lane] >> 8) + second) as u32 & wrapped);
        let fractions = each_lane(|lane| (steps[lane] & kept) as f32 / STEPS);
        let reaches = |values: Pair<u32>, limit| values.into_iter().fold(0, u32::max) >= limit;
        if reaches(
            each_lane(|lane| exact[lane].abs().to_bits()),
            NEAR.to_bits(),
        ) {
            return None;
        }
        let texels = match reaches(each_lane(|lane| first[lane].max(next[lane])), size) {
            true => self.wrapped([first, next])?,
            false => [first, next],
        };
        Some(Spans { texels, fractions })
    }

    /// Wraps texels into the level, unless one is in the border.
    #[inline(never)]
    fn wrapped(self, mut texels: [Pair<u32>; 2]) -> Option<[Pair<u32>; 2]> {
        let are_inside = texels.as_flattened_mut().iter_mut().all(|texel| {
            *texel = self.wrap.apply(*texel as i32, self.size as i32);
            *texel < self.size
        });
        (are_inside && self.wrap != Wrap::HalfBorder).then_some(texels)
    }
}
