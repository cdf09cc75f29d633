//! Finds the texels around a position, and blends them.

use super::cube;
use super::footprint::Footprint;
use super::state::{Filter, Levels, Reduction, STEPS, SamplerState, Wrap};
use crate::format::BlockCache;
use crate::port::Reader;
use crate::{Channels, Numeric, Plane, View};

type Colour = [f32; 4];

/// A view, with the reader and the block cache that fetch its texels.
pub(super) struct Texture<'a, 'b> {
    pub view: &'a View,
    pub reader: &'a mut Reader<'b>,
    pub blocks: &'a mut BlockCache,
}

/// What one lane samples.
#[derive(Clone, Copy)]
pub(super) struct Position {
    /// The coordinates. On a cube, they are within the face.
    pub at: [f32; 3],
    /// The layer, counted from the image's first. On a cube, this is the layer of the +X face.
    pub layer: u32,
    pub face: usize,
    /// The offset to add to the coordinates, in texels.
    pub offset: [i32; 3],
    pub reference: Option<f32>,
}

/// A texture with a sampler state.
pub(super) struct Filtering<'a, 'b> {
    texture: Texture<'a, 'b>,
    state: &'a SamplerState,
    axes: usize,
    wraps: [Wrap; 3],
    planes: Planes,
    /// The count of lookups so far. A lookup reads up to four texels, in a fixed time.
    pub lookups: u32,
}

/// The two texels along one axis, and the weight of the second.
#[derive(Clone, Copy, Default)]
struct Span {
    texels: [u32; 2],
    fraction: f32,
}

/// The row and column of a texel within a 2x2 square.
type Corner = (usize, usize);

impl Texture<'_, '_> {
    /// The texel at coordinates that are within the plane.
    #[inline(always)]
    pub fn texel(&mut self, plane: &Plane, x: u32, y: u32) -> Channels {
        let format = &self.view.image.layout().format;
        match format.is_compressed() {
            true => self.decompress(plane, x, y),
            false => format.decode(self.reader.element(plane.address(x, y), format.bytes())),
        }
    }

    fn decompress(&mut self, plane: &Plane, x: u32, y: u32) -> Channels {
        let format = &self.view.image.layout().format;
        let length = format.bytes();
        let ([width, height], mut block) = (format.block(), [0; 16]);
        block[..length].copy_from_slice(
            self.reader
                .element(plane.address(x / width, y / height), length),
        );
        self.blocks
            .texel(format, block, (y % height * width + x % width) as usize)
    }
}

/// The planes that were read last, by level and slice.
#[derive(Default)]
struct Planes([Option<([u32; 2], Plane)>; 4]);

impl Planes {
    #[inline(always)]
    fn get(&mut self, view: &View, level: u32, slice: u32) -> &Plane {
        let slot = &mut self.0[(2 * level + slice % 2) as usize % 4];
        slot.take_if(|(key, _)| *key != [level, slice]);
        &slot
            .get_or_insert_with(|| ([level, slice], view.image.plane(level, slice, 0)))
            .1
    }
}

impl<'a, 'b> Filtering<'a, 'b> {
    #[inline(always)]
    pub fn new(texture: Texture<'a, 'b>, state: &'a SamplerState) -> Self {
        let dimension = texture.view.image.layout().dimension;
        Self {
            texture,
            state,
            axes: dimension.axes(),
            wraps: state.wraps_in(dimension),
            planes: Planes::default(),
            lookups: 0,
        }
    }

    #[inline(never)]
    fn border(&self) -> Channels {
        let format = &self.texture.view.image.layout().format;
        let (mut border, widths) = (format.blank(), format.widths());
        for channel in (0..4).filter(|&channel| widths[channel] != 0) {
            let value = f32::from_bits(self.state.border[channel]);
            border[channel] = match format.numeric() {
                Numeric::Unorm | Numeric::Srgb => value.clamp(0.0, 1.0).to_bits(),
                Numeric::Snorm => value.clamp(-1.0, 1.0).to_bits(),
                _ => self.state.border[channel],
            };
        }
        border
    }

    pub fn sample(
        &mut self,
        position: &Position,
        levels: Levels,
        footprint: &Footprint,
    ) -> Channels {
        let view = self.texture.view;
        let level = view.min_lod + levels.first;
        let is_single = !levels.filter.is_linear && levels.fraction == 0.0;
        if is_single || view.image.layout().format.is_integer() {
            // Copy the texel without arithmetic, so that every bit pattern comes through.
            let [x, y, z] = self.spans(
                position,
                level,
                Filter {
                    is_linear: false,
                    ..levels.filter
                },
            );
            let [texel] = self.square(position, level, [x, y], z.texels[0], [(0, 0)]);
            return texel;
        }
        let mut sum = [match self.state.reduction {
            Reduction::Blend => -0.0,
            Reduction::Minimum => f32::INFINITY,
            Reduction::Maximum => f32::NEG_INFINITY,
        }; 4];
        let (mut probe, probes) = (*position, footprint.probes);
        for index in 0..probes {
            let mut share = 1.0;
            if probes > 1 {
                let distance = index as f32 - 0.5 * (probes - 1) as f32;
                probe.at =
                    std::array::from_fn(|axis| position.at[axis] + distance * footprint.step[axis]);
                share /= probes as f32;
            }
            for next in 0..1 + u32::from(levels.fraction != 0.0) {
                let weight = if next == 0 {
                    1.0 - levels.fraction
                } else {
                    levels.fraction
                };
                self.add_level(
                    &probe,
                    level + next,
                    levels.filter,
                    weight * share,
                    &mut sum,
                );
            }
        }
        // Hosts differ in which NaN they produce, so use a fixed one.
        for value in sum.iter_mut().filter(|value| value.is_nan()) {
            *value = f32::NAN;
        }
        bytemuck::cast(sum)
    }

    /// The four texels of a bilinear lookup, counterclockwise from the lower left.
    pub fn gather(&mut self, position: &Position, levels: Levels) -> [Channels; 4] {
        let level = self.texture.view.min_lod + levels.first + u32::from(levels.fraction > 0.5);
        let [x, y, z] = self.spans(
            position,
            level,
            Filter {
                is_linear: true,
                rounds: true,
            },
        );
        self.square(
            position,
            level,
            [x, y],
            z.texels[0],
            [(1, 0), (1, 1), (0, 1), (0, 0)],
        )
    }

    #[inline(always)]
    fn add_level(
        &mut self,
        position: &Position,
        level: u32,
        filter: Filter,
        weight: f32,
        sum: &mut Colour,
    ) {
        const CORNERS: [Corner; 4] = [(0, 0), (0, 1), (1, 0), (1, 1)];
        let [x, y, z] = self.spans(position, level, filter);
        let weights = |span: Span| [1.0 - span.fraction, span.fraction];
        for depth in 0..1 + usize::from(z.fraction != 0.0) {
            let texels = self.square(position, level, [x, y], z.texels[depth], CORNERS);
            for (texel, (row, column)) in texels.into_iter().zip(CORNERS) {
                let weight = weight * weights(z)[depth] * weights(y)[row] * weights(x)[column];
                // A texel without weight counts for nothing, even if it is infinite.
                if weight == 0.0 {
                    continue;
                }
                let lanes = sum.iter_mut().zip(bytemuck::cast::<_, Colour>(texel));
                match self.state.reduction {
                    Reduction::Blend => lanes.for_each(|(sum, value)| *sum += value * weight),
                    Reduction::Minimum => lanes.for_each(|(sum, value)| *sum = sum.min(value)),
                    Reduction::Maximum => lanes.for_each(|(sum, value)| *sum = sum.max(value)),
                }
            }
        }
    }

    #[inline(always)]
    fn spans(&self, position: &Position, level: u32, filter: Filter) -> [Span; 3] {
        let size = self.texture.view.image.layout().level_size(level);
        let axes = self.axes;
        [
            self.span(position, 0, size[0] as i32, filter),
            if axes > 1 {
                self.span(position, 1, size[1] as i32, filter)
            } else {
                Span::default()
            },
            if axes > 2 {
                self.span(position, 2, size[2] as i32, filter)
            } else {
                Span::default()
            },
        ]
    }

    #[inline(always)]
    fn span(&self, position: &Position, axis: usize, size: i32, filter: Filter) -> Span {
        /// Adding this to a double leaves the nearest integer in its low bits.
        const WHOLE: f64 = (3u64 << 51) as f64;
        /// A bound on coordinates: far beyond any image, yet too small for sums to overflow.
        const FAR: f32 = (1 << 30) as f32;
        let exact = position.at[axis] * self.state.scale(size);
        let exact = f64::from(if exact.abs() < FAR {
            exact
        } else if exact.is_nan() {
            0.0
        } else {
            FAR.copysign(exact)
        });
        let rounded_up = !filter.rounds & (exact + WHOLE - WHOLE > exact);
        let mut steps =
            (exact + WHOLE).to_bits() as i32 - i32::from(rounded_up) + 256 * position.offset[axis];
        let mut wrap = self.wraps[axis];
        if matches!(wrap, Wrap::HalfBorder | Wrap::Cube) {
            steps = steps.max(0).min(256 * size);
            wrap = if filter.is_linear { wrap } else { Wrap::Clamp };
        }
        if !filter.is_linear {
            return Span {
                texels: [wrap.apply(steps >> 8, size); 2],
                fraction: 0.0,
            };
        }
        let (first, fraction) = ((steps - 128) >> 8, (steps - 128) & 255);
        Span {
            texels: [wrap.apply(first, size), wrap.apply(first + 1, size)],
            fraction: fraction as f32 / STEPS,
        }
    }

    /// Does one lookup, which reads the given `corners` of the square that two spans cover.
    #[inline(always)]
    fn square<const N: usize>(
        &mut self,
        position: &Position,
        level: u32,
        [x, y]: [Span; 2],
        z: u32,
        corners: [Corner; N],
    ) -> [Channels; N] {
        self.lookups += 1;
        let image = &self.texture.view.image;
        let [width, height, depth] = image.layout().level_size(level);
        let mut texels = [[0; 4]; N];
        if x.texels[0].max(x.texels[1]) >= width
            || y.texels[0].max(y.texels[1]) >= height
            || z >= depth
        {
            for (texel, (row, column)) in texels.iter_mut().zip(corners) {
                *texel = self.near_edge(position, level, [x.texels[column], y.texels[row], z]);
            }
            return texels;
        }
        let slice = position.layer + position.face as u32 + z;
        let plane = self.planes.get(self.texture.view, level, slice);
        let format = &image.layout().format;
        if format.is_bytes() {
            let (columns, rows) = (
                x.texels.map(|x| plane.column(x)),
                y.texels.map(|y| plane.row(y)),
            );
            let decoder = format.byte_decoder();
            for (texel, (row, column)) in texels.iter_mut().zip(corners) {
                let address = rows[row].wrapping_add(columns[column]);
                *texel = decoder.decode(self.texture.reader.element(address, 4));
            }
        } else {
            for (texel, (row, column)) in texels.iter_mut().zip(corners) {
                *texel = self.texture.texel(plane, x.texels[column], y.texels[row]);
            }
        }
        if position.reference.is_some() {
            texels = texels.map(|texel| self.state.compared(texel, position.reference));
        }
        texels
    }

    /// A texel that may be in the border, or on another face of a cube.
    #[inline(never)]
    fn near_edge(&mut self, position: &Position, level: u32, [x, y, z]: [u32; 3]) -> Channels {
        let image = &self.texture.view.image;
        let [width, height, depth] = image.layout().level_size(level);
        let (face, [x, y]) = match (x < width, y < height) {
            (true, true) if z < depth => (position.face, [x, y]),
            _ if self.wraps[0] != Wrap::Cube => {
                return self.state.compared(self.border(), position.reference);
            }
            (false, false) => return self.cube_corner(position, level, [x, y], [width, height]),
            _ => cube::over_edge(position.face, [x as i32, y as i32], width as i32),
        };
        let plane = image.plane(level, position.layer + face as u32 + z, 0);
        let texel = self.texture.texel(&plane, x, y.min(height - 1));
        self.state.compared(texel, position.reference)
    }

    /// The missing texel at a cube's corner, where only three meet. Its value is their mean.
    fn cube_corner(
        &mut self,
        position: &Position,
        level: u32,
        [x, y]: [u32; 2],
        [width, height]: [u32; 2],
    ) -> Channels {
        let near = |at: u32, size: u32| if (at as i32) < 0 { 0 } else { size - 1 };
        let (near_x, near_y) = (near(x, width), near(y, height));
        let texels = [[near_x, near_y, 0], [x, near_y, 0], [near_x, y, 0]]
            .map(|at| self.near_edge(position, level, at));
        if self.texture.view.image.layout().format.is_integer() {
            return texels[0];
        }
        let [a, b, c]: [Colour; 3] = bytemuck::cast(texels);
        std::array::from_fn(|i| ((a[i] + b[i] + c[i]) / 3.0).to_bits())
    }
}
