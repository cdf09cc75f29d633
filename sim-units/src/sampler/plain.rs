//! A fast path that samples whole subspans from a 2D image of normalised bytes, with blending and
//! no shadow comparison. The results match those of `filter.rs` bit for bit, and lookups that
//! reach the border are left to that module.

use eusim_core::dispatch::GpuAddress;
use eusim_core::host::with_wide_vectors;
use eusim_isa::message::{Lod, SamplerFunction};

use super::SamplerMessage;
use super::conflicts::Conflicts;
use super::footprint::{Footprint, LodScale};
use super::results::Results;
use super::state::{Filter, Levels, Reduction, STEPS, SamplerState, Wrap};
use crate::format::ByteDecoder;
use crate::port::{LANES, Reader};
use crate::surface::NearPlane;
use crate::{Dimension, View};

/// A value for each lane of two subspans, which fill one of the host's vectors.
type Pair<T> = [T; 8];

/// A view with a sampler state, and what the fast path can work out from those two alone.
pub(super) struct PlainTexture {
    decoder: ByteDecoder,
    lod_scale: LodScale,
    /// What every lane reads, if the level of detail makes no difference.
    fixed: Option<Levels>,
    /// The even and the odd level that were read last, each with its number and its layer.
    levels: [([u32; 2], Option<Level>); 2],
}

#[derive(Clone, Copy)]
struct Level {
    plane: NearPlane,
    axes: [Axis; 2],
}

/// Two subspans that read the same levels through the same filter, and whose parameters differ only
/// in U and V. A subspan with no such neighbour pairs with itself.
struct SubspanPair {
    /// Each one's first lane.
    lanes: [usize; 2],
    levels: Levels,
    /// Each one's weight of the second level.
    fractions: [f32; 2],
    layer: u32,
    offset: [i32; 3],
    /// The message's lanes that are known to be like these, levels included.
    alike: u32,
}

/// How a coordinate along one axis of a level becomes texels.
#[derive(Clone, Copy)]
struct Axis {
    size: u32,
    /// The factor to 256ths of a texel.
    scale: f32,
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
    base: GpuAddress,
    /// The texels' offsets from `base`, by corner.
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

impl PlainTexture {
    pub fn new(view: &View, state: &SamplerState) -> Option<Self> {
        let layout = view.image.layout();
        let is_plain = layout.dimension == Dimension::D2
            && layout.format.is_bytes()
            && state.reduction == Reduction::Blend;
        is_plain.then(|| Self {
            decoder: layout.format.byte_decoder(),
            lod_scale: LodScale::new(view, state),
            fixed: (state.ignores_lod(view)).then(|| state.levels(view, 0.0, 0.0)),
            levels: [([u32::MAX; 2], None); 2],
        })
    }

    /// Samples the subspans of `left` in order, and takes them from it, until one needs the general
    /// path. Returns the count of lookups.
    #[inline(always)]
    pub fn sample(
        &mut self,
        (message, state): (&SamplerMessage, &SamplerState),
        left: &mut u32,
        reader: &mut Reader,
        results: &mut Results,
        conflicts: &mut Conflicts,
    ) -> u32 {
        with_wide_vectors(
            #[inline(always)]
            || {
                let (mut lookups, mut may_pair) = (0, true);
                while *left != 0
                    && let Some(mut pair) = self.next_pair((message, state), *left, may_pair)
                {
                    loop {
                        let sampled = match pair.levels.fraction {
                            0.0 => self.sample_pair::<1>((message, state), &pair, reader, results),
                            _ => self.sample_pair::<2>((message, state), &pair, reader, results),
                        };
                        let [first, last] = pair.lanes;
                        // The first subspan may do alone, if it is the second that reaches the border.
                        may_pair = sampled.is_some();
                        match sampled {
                            Some(count) => lookups += count,
                            None if first == last => return lookups,
                            None => break,
                        }
                        *left &= !(0xf << first | 0xf << last);
                        if message.is_timed {
                            for lane in (first..last + 1).step_by(4) {
                                let at = message.parameters.subspan(lane);
                                conflicts.add_filtered((message.view, state), at, 0xf, pair.levels);
                            }
                        }
                        if pair.alike >> last >> 4 & 0xff != 0xff {
                            break;
                        }
                        pair.lanes = [last + 4, last + 8];
                    }
                }
                lookups
            },
        )
    }

    /// The first subspan of `left`, with the next if the two are alike.
    #[inline(always)]
    fn next_pair(
        &self,
        (message, state): (&SamplerMessage, &SamplerState),
        left: u32,
        may_pair: bool,
    ) -> Option<SubspanPair> {
        let lane = left.trailing_zeros() as usize % LANES;
        let alike = (left & message.parameters.lanes_like(lane)) >> lane;
        if !lane.is_multiple_of(4) || alike & 0xf != 0xf {
            return None;
        }
        let fixed = self.fixed.filter(|_| !message.has_lod());
        let levels_at = |lane| match fixed {
            Some(fixed) => Some(fixed),
            None => self.levels_at((message, state), lane),
        };
        let (levels, kind) = (levels_at(lane)?, |own: &Levels| {
            (own.first, own.filter, own.fraction == 0.0)
        });
        let next = match may_pair && alike & 0xf0 == 0xf0 {
            true => levels_at(lane + 4).filter(|next| kind(next) == kind(&levels)),
            false => None,
        };
        let position = message.position(lane, Dimension::D2, message.offsets(), false);
        Some(SubspanPair {
            lanes: [lane, lane + 4 * usize::from(next.is_some())],
            levels,
            fractions: [levels.fraction, next.unwrap_or(levels).fraction],
            layer: position.layer,
            offset: position.offset,
            alike: if fixed.is_some() { alike << lane } else { 0 },
        })
    }

    /// The levels of the subspan that starts at `lane`, unless it takes several probes.
    #[inline(never)]
    fn levels_at(
        &self,
        (message, state): (&SamplerMessage, &SamplerState),
        lane: usize,
    ) -> Option<Levels> {
        let footprint = match message.function {
            SamplerFunction::Sample(Lod::Implicit) => {
                message.implicit_footprint(&self.lod_scale, lane, None)
            }
            _ => Footprint::POINT,
        };
        (footprint.probes == 1).then(|| message.levels(state, &footprint, lane).1)
    }

    /// Returns the count of lookups, or `None` if it has sampled nothing.
    #[inline(always)]
    fn sample_pair<const LEVELS: usize>(
        &mut self,
        (message, state): (&SamplerMessage, &SamplerState),
        pair: &SubspanPair,
        reader: &mut Reader,
        results: &mut Results,
    ) -> Option<u32> {
        let [[u0, v0], [u1, v1]] = [
            message.parameters.subspan(pair.lanes[0]),
            message.parameters.subspan(pair.lanes[1]),
        ];
        let [u, v]: [Pair<f32>; 2] = bytemuck::cast([*u0, *u1, *v0, *v1]);
        let mut squares = [Squares::default(); LEVELS];
        for (number, squares) in (pair.levels.first..).zip(&mut squares) {
            let (key, level) = &mut self.levels[number as usize % 2];
            if *key != [number, pair.layer] {
                (*key, *level) = (
                    [number, pair.layer],
                    Level::new(message.view, state, number, pair.layer),
                );
            }
            let Level { plane, axes } = level.as_ref()?;
            let x = axes[0].spans(u, pair.offset[0], pair.levels.filter)?;
            let y = axes[1].spans(v, pair.offset[1], pair.levels.filter)?;
            let (columns, rows) = (plane.columns(x.texels), plane.rows(y.texels));
            for (corner, offsets) in squares.offsets.iter_mut().enumerate() {
                let (row, column) = (rows[corner / 2], columns[corner % 2]);
                *offsets = each_lane(|lane| row[lane].wrapping_add(column[lane]));
            }
            (squares.base, squares.fractions) = (plane.base, [x.fractions, y.fractions]);
        }
        let lanes = pair.lanes[1] + 4 - pair.lanes[0];
        let texels = read(reader, &squares, lanes);
        let mut weights = [[1.0; 8]; LEVELS];
        if LEVELS > 1 {
            let second = each_lane(|lane| pair.fractions[lane / 4]);
            (weights[0], weights[LEVELS - 1]) = (each_lane(|lane| 1.0 - second[lane]), second);
        }
        let shares = shares(&squares, &weights);
        let sums = (self.decoder).weighted_sums(texels.as_flattened(), shares.as_flattened());
        for (row, sums) in results.0.iter_mut().zip(sums) {
            let sums: Pair<u32> = bytemuck::cast(sums);
            match lanes {
                8 => row[pair.lanes[0].min(LANES - 8)..][..8].copy_from_slice(&sums),
                _ => row[pair.lanes[0].min(LANES - 4)..][..4].copy_from_slice(&sums[..4]),
            }
        }
        Some((lanes * LEVELS) as u32)
    }
}

impl Level {
    /// `number` counts from the view's first level. Gives `None` if the plane is too large.
    #[inline(never)]
    fn new(view: &View, state: &SamplerState, number: u32, layer: u32) -> Option<Self> {
        let level = view.min_lod + number;
        let [width, height, _] = view.image.layout().level_size(level);
        let axis = |axis: usize, size: u32| Axis {
            size,
            scale: state.scale(size as i32),
            wrap: state.wraps_in(Dimension::D2)[axis],
        };
        Some(Self {
            plane: view.image.plane(level, layer, 0).near([width, height])?,
            axes: [axis(0, width), axis(1, height)],
        })
    }
}

/// Reads the texels of the first `lanes` lanes, by level and corner.
#[inline(always)]
fn read<const LEVELS: usize>(
    reader: &mut Reader,
    squares: &[Squares; LEVELS],
    lanes: usize,
) -> [[Pair<u32>; 4]; LEVELS] {
    let mut texels = [[[0; 8]; 4]; LEVELS];
    for (own, dwords) in squares.iter().zip(&mut texels) {
        match reader.dwords_of_page(own.base, own.offsets) {
            Some(found) => *dwords = found,
            None => return read_by_lane(reader, *squares, lanes),
        }
    }
    texels
}

/// Touches the lines of the cache in the same order as the general path.
#[inline(never)]
fn read_by_lane<const LEVELS: usize>(
    reader: &mut Reader,
    squares: [Squares; LEVELS],
    lanes: usize,
) -> [[Pair<u32>; 4]; LEVELS] {
    let mut texels = [[[0; 8]; 4]; LEVELS];
    for lane in 0..lanes.min(8) {
        for (squares, texels) in squares.iter().zip(&mut texels) {
            for (offsets, texels) in squares.offsets.iter().zip(texels) {
                let address = squares.base.wrapping_add(offsets[lane].into());
                texels[lane] = bytemuck::pod_read_unaligned(reader.element(address, 4));
            }
        }
    }
    texels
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
    /// `offset` is in texels. Gives `None` if a lane reaches the border, or is too far outside the level.
    #[inline(always)]
    fn spans(self, at: Pair<f32>, offset: i32, filter: Filter) -> Option<Spans> {
        /// Adding this to a float smaller than [`NEAR`] leaves the nearest integer in its low bits.
        const WHOLE: f32 = (3 << 22) as f32;
        const NEAR: f32 = (1 << 22) as f32;
        let (second, bias, kept) = match filter.is_linear {
            true => (1, 128, 255),
            false => (0, 0, 0),
        };
        let (size, added) = (self.size, 256 * offset - bias - WHOLE.to_bits() as i32);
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
        let any = |lanes: Pair<u32>| lanes.into_iter().fold(0, |all, own| all | own) != 0;
        let is_far = each_lane(|lane| u32::from(exact[lane].abs().to_bits() >= NEAR.to_bits()));
        let is_outside = each_lane(|lane| u32::from(first[lane].max(next[lane]) >= size));
        let texels = match any(each_lane(|lane| is_far[lane] | is_outside[lane])) {
            true if any(is_far) => return None,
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
