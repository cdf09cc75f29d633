//! Where a texel lies in memory.
//!
//! All of an image's levels are laid out in one 2D slice: level 1 under level 0, level 2 to the
//! right of level 1, and the others under that. Layers, depth slices and samples repeat the slice.

use eusim_core::dispatch::GpuAddress;
use eusim_core::platform::Generation;

use super::tiling::{Tile, Tiling};
use crate::{Format, UnitError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    D1,
    D2,
    D3,
    /// Six layers to a cube.
    Cube,
    /// One row, whose elements are a pitch apart.
    Buffer,
    /// The null surface, which has a size but no memory.
    Null,
}

impl Dimension {
    /// The number of coordinates that name a texel within a layer or a face.
    pub(crate) const fn axes(self) -> usize {
        match self {
            Self::D3 => 3,
            Self::D2 | Self::Cube => 2,
            _ => 1,
        }
    }
}

/// What a driver programs about an image's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageLayout {
    pub base: GpuAddress,
    pub dimension: Dimension,
    pub format: Format,
    pub tiling: Tiling,
    /// The size of level 0, in texels. The depth is 1 unless the image is a volume.
    pub size: [u32; 3],
    /// Bytes from row to row, as programmed.
    pub pitch: u32,
    /// The distance from slice to slice, in rows of elements, or in elements if the image is linear
    /// 1D.
    pub qpitch: u32,
    /// Each level's alignment, in elements. A tiling with a mip tail aligns to its tiles instead.
    pub alignment: [u32; 2],
    pub samples: u32,
    /// Whether a pixel's samples lie side by side, as in depth and stencil, rather than in slices.
    pub interleaved: bool,
    /// The first level of the mip tail, in Tile64, Yf and Ys.
    pub mip_tail: u32,
    /// The X and Y offsets of the first texel from the base, in elements.
    pub origin: [u32; 2],
}

const LEVELS: usize = 16;

#[derive(Clone, Copy)]
pub struct Image {
    layout: ImageLayout,
    tile: &'static Tile,
    /// Bytes from element to element.
    stride: u32,
    /// Bytes from one row of tiles to the next.
    tile_row: u64,
    /// Bytes from one slice of tiles to the next, if QPitch does not count rows.
    linear_slice: u64,
    /// Where each level starts, in elements.
    levels: [[u32; 3]; LEVELS],
}

/// One sample of one slice of one level. An address is the sum of a row's and a column's parts.
#[derive(Clone, Copy)]
pub struct Plane {
    tile: &'static Tile,
    base: GpuAddress,
    stride: u32,
    tile_row: u64,
    origin: [u64; 2],
    /// Interleaved samples push pairs of pixels apart by these powers of two.
    spread: [u32; 2],
}

impl ImageLayout {
    /// A layout of one 2D level with one sample, from which other layouts can be derived.
    pub const fn flat(
        base: GpuAddress,
        format: Format,
        tiling: Tiling,
        [width, height]: [u32; 2],
        pitch: u32,
    ) -> Self {
        Self {
            base,
            dimension: Dimension::D2,
            format,
            tiling,
            size: [width, height, 1],
            pitch,
            qpitch: 0,
            alignment: [4, 4],
            samples: 1,
            interleaved: false,
            mip_tail: 15,
            origin: [0, 0],
        }
    }

    /// Sets the alignment from the codes of `Surface Horizontal` and `Vertical Alignment`.
    pub fn align(&mut self, [horizontal, vertical]: [u32; 2], generation: Generation) {
        let bytes = self.format.bytes() as u32;
        let width = match generation.caps().aligns_surfaces_in_bytes {
            // The code counts bytes, unless an element's size is a multiple of three.
            true if bytes.is_power_of_two() => (16 << horizontal) / bytes,
            true => 16 << horizontal,
            false if self.is_linear_1d() => 64,
            false => 2 << horizontal,
        };
        self.alignment = [width, 2 << vertical];
    }

    /// The width, height and depth of a level, in texels.
    #[inline]
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        let shrink = |axis: usize| (self.size[axis] >> level.min(31)).max(1);
        [shrink(0), shrink(1), shrink(2)]
    }

    fn planes(&self) -> u32 {
        if self.interleaved { 1 } else { self.samples }
    }

    fn is_linear_1d(&self) -> bool {
        (self.dimension, self.tiling) == (Dimension::D1, Tiling::Linear)
    }
}

impl Image {
    pub fn new(layout: ImageLayout, generation: Generation) -> Result<Self, UnitError> {
        let ImageLayout {
            format,
            tiling,
            pitch,
            samples,
            ..
        } = layout;
        let bytes = format.bytes();
        let fits_tiles =
            bytes.is_power_of_two() && bytes <= if tiling == Tiling::W { 1 } else { 16 };
        if tiling != Tiling::Linear && !fits_tiles {
            return Err(UnitError::NotModelled(format!(
                "tiling {tiling:?} with {bytes}-byte texels"
            )));
        }
        if !matches!(samples, 1 | 2 | 4 | 8 | 16) {
            return Err(UnitError::NotModelled(format!(
                "a surface with {samples} samples"
            )));
        }
        let is_volume = layout.dimension == Dimension::D3;
        let tile = tiling.tile(bytes, is_volume, layout.planes(), generation);
        let (alignment, tail) = match tiling.has_mip_tail() {
            true => (
                [(1 << tile.x.bits) / bytes as u32, 1 << tile.y.bits],
                layout.mip_tail,
            ),
            false => (layout.alignment, u32::MAX),
        };
        let mut at = layout.origin;
        let levels = std::array::from_fn(|level| {
            let (start, level) = (at, level as u32);
            if let Some(slot) = level.checked_sub(tail) {
                let [x, y, z] = tiling.mip_tail_slot(slot as usize, bytes, is_volume, generation);
                return [start[0].wrapping_add(x), start[1].wrapping_add(y), z];
            }
            let axis = usize::from(level != 1 && !layout.is_linear_1d());
            let elements = layout.level_size(level)[axis].div_ceil(format.block()[axis]);
            at[axis] = at[axis].wrapping_add(
                elements
                    .checked_next_multiple_of(alignment[axis])
                    .unwrap_or(0),
            );
            [start[0], start[1], 0]
        });
        let row_bytes = if tiling == Tiling::W {
            pitch / 2
        } else {
            pitch
        };
        Ok(Self {
            layout,
            tile,
            stride: if layout.dimension == Dimension::Buffer {
                pitch
            } else {
                bytes as u32
            },
            tile_row: u64::from(row_bytes >> tile.x.bits) * tile.bytes,
            linear_slice: if layout.is_linear_1d() {
                u64::from(layout.qpitch) * bytes as u64
            } else {
                0
            },
            levels,
        })
    }

    #[inline]
    pub const fn layout(&self) -> &ImageLayout {
        &self.layout
    }

    /// Locates a plane. `slice` is a layer, a cube's face or a volume's depth. Nothing is checked
    /// against bounds.
    #[inline]
    pub fn plane(&self, level: u32, slice: u32, sample: u32) -> Plane {
        let layout = &self.layout;
        let [x, y, z] = self.levels[level as usize % LEVELS];
        let (mut origin, mut spread) = ([u64::from(x), u64::from(y)], [0, 0]);
        let mut slice = u64::from(slice) + u64::from(z);
        if layout.interleaved {
            let (bits, sample) = (layout.samples.trailing_zeros(), u64::from(sample));
            spread = [bits.div_ceil(2), bits / 2];
            origin[0] += sample & 4 | (sample & 1) << 1;
            origin[1] += (sample & 8) >> 1 | sample & 2;
        } else {
            slice = slice * u64::from(layout.samples) + u64::from(sample);
        }
        if !layout.is_linear_1d() {
            origin[1] += (slice >> self.tile.z.bits) * u64::from(layout.qpitch);
        }
        Plane {
            tile: self.tile,
            base: layout
                .base
                .wrapping_add(self.tile.z.offset(slice, self.linear_slice)),
            stride: self.stride,
            tile_row: self.tile_row,
            origin,
            spread,
        }
    }

    /// The address of the element at x, y and slice.
    #[inline]
    pub fn address(&self, [x, y, slice]: [u32; 3], level: u32, sample: u32) -> GpuAddress {
        self.plane(level, slice, sample).address(x, y)
    }
}

impl Plane {
    #[inline(always)]
    fn position(&self, axis: usize, at: u32) -> u64 {
        self.origin[axis] + (u64::from(at & !1) << self.spread[axis] | u64::from(at & 1))
    }

    /// The column's part of an address. `x` counts elements.
    #[inline(always)]
    pub fn column(&self, x: u32) -> u64 {
        self.tile.x.offset(
            self.position(0, x) * u64::from(self.stride),
            self.tile.bytes,
        )
    }

    /// The row's part of an address, including the base. `y` counts rows of elements.
    #[inline(always)]
    pub fn row(&self, y: u32) -> GpuAddress {
        self.base
            .wrapping_add(self.tile.y.offset(self.position(1, y), self.tile_row))
    }

    /// The plane with 32-bit offsets, if those reach all of its `size` texels.
    #[inline(always)]
    pub(crate) fn near(&self, [width, height]: [u32; 2]) -> Option<NearPlane> {
        let end = self.address(width, height).wrapping_sub(self.base);
        (self.spread == [0; 2] && end < 1 << 31).then_some(NearPlane {
            tile: self.tile,
            base: self.base,
            stride: self.stride,
            tile_row: self.tile_row as u32,
            origin: [self.origin[0] as u32, self.origin[1] as u32],
        })
    }

    #[inline(always)]
    pub fn address(&self, x: u32, y: u32) -> GpuAddress {
        self.row(y).wrapping_add(self.column(x))
    }
}

/// A [`Plane`] whose texels are less than 4 GiB from its base, so that their offsets vectorise.
#[derive(Clone, Copy)]
pub(crate) struct NearPlane {
    tile: &'static Tile,
    pub base: GpuAddress,
    stride: u32,
    tile_row: u32,
    origin: [u32; 2],
}

impl NearPlane {
    /// Each column's part of an offset from the base.
    #[inline(always)]
    pub fn columns(&self, mut xs: [[u32; 8]; 2]) -> [[u32; 8]; 2] {
        for x in xs.as_flattened_mut() {
            *x = x.wrapping_add(self.origin[0]).wrapping_mul(self.stride);
        }
        self.tile.x.offsets(xs, self.tile.bytes as u32)
    }

    /// Each row's part of an offset from the base.
    #[inline(always)]
    pub fn rows(&self, mut ys: [[u32; 8]; 2]) -> [[u32; 8]; 2] {
        for y in ys.as_flattened_mut() {
            *y = y.wrapping_add(self.origin[1]);
        }
        self.tile.y.offsets(ys, self.tile_row)
    }
}
