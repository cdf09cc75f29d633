//! The output merger's buffers: render targets, depth and stencil.

mod blend;
mod coarse;
mod colour;
mod depth;

use eusim_core::bits::set_bits;
use eusim_core::draw::Rectangle;

pub use self::coarse::CoarseSizeBuffer;
pub use self::colour::RenderTarget;
pub use self::depth::DepthStencilBuffers;
use crate::memory::{LINE, Line, LineAddress, Window};
use crate::{Channels, Image, Memory, Plane, UnitError};

/// One sample of some pixels of a subspan.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quad {
    /// The coordinates of the upper left pixel.
    pub origin: [u32; 2],
    /// The render target array index.
    pub layer: u32,
    pub sample: u32,
    /// The pixels that are on. From bit 0: upper left, upper right, lower left, lower right.
    pub mask: u32,
}

/// The layers of one level of an image.
#[derive(Clone)]
pub struct Attachment {
    pub image: Image,
    pub level: u32,
    pub size: [u32; 2],
    pub first_layer: u32,
    pub layers: u32,
    /// The plane of the first sample of the first layer.
    first_plane: Plane,
}

/// The page that holds `address`, and where it starts, counted back from `address`.
#[inline(always)]
fn page_around(memory: &mut Memory, address: u64) -> Result<(u64, &mut [u8]), UnitError> {
    let line = LineAddress::of(address);
    let (first, lines) = memory.page_mut(line)?;
    let within = (line.0 - first.0) * LINE as u64 + address % LINE as u64;
    Ok((address - within, lines.as_flattened_mut()))
}

impl Attachment {
    pub fn new(image: Image, level: u32, first_layer: u32, layers: u32) -> Self {
        let [width, height, _] = image.layout().level_size(level);
        Self {
            image,
            level,
            size: [width, height],
            first_layer,
            layers,
            first_plane: image.plane(level, first_layer, 0),
        }
    }

    /// The plane of one sample of a render target array index.
    #[inline(always)]
    fn plane(&self, layer: u32, sample: u32) -> Plane {
        let layer = if layer < self.layers { layer } else { 0 };
        let sample = sample & (self.image.layout().samples - 1);
        (self.image).plane(self.level, self.first_layer + layer, sample)
    }

    /// The mask of the quad's pixels that lie within the level, and the addresses of all four.
    #[inline(always)]
    fn locate(&self, quad: Quad) -> (u32, [u64; 4]) {
        let plane = self.plane(quad.layer, quad.sample);
        let ([x, y], mut mask) = (quad.origin, quad.mask);
        if x + 1 >= self.size[0] || y + 1 >= self.size[1] {
            for (axis, first) in [(0, 0b0101), (1, 0b0011)] {
                mask &= match self.size[axis].saturating_sub(quad.origin[axis]) {
                    0 => 0,
                    1 => first,
                    _ => 0xf,
                };
            }
        }
        let (left, right) = (plane.column(x), plane.column(x + 1));
        let (upper, lower) = (plane.row(y), plane.row(y + 1));
        let at = u64::wrapping_add;
        (
            mask,
            [
                at(upper, left),
                at(upper, right),
                at(lower, left),
                at(lower, right),
            ],
        )
    }

    /// The addresses of a quad's upper left and lower right pixels.
    #[inline]
    pub fn corners(&self, quad: Quad) -> [u64; 2] {
        let (_, [first, .., last]) = self.locate(quad);
        [first, last]
    }

    #[inline(always)]
    fn within_line(&self, address: u64) -> Result<usize, UnitError> {
        let within = address as usize % LINE;
        match within + self.image.layout().format.bytes() <= LINE {
            true => Ok(within),
            false => Err(UnitError::NotModelled(
                "a render target whose pixels are not aligned".into(),
            )),
        }
    }

    /// Reads a quad's pixels. A pixel outside the level reads as zeros.
    fn read(&self, memory: &Memory, quad: Quad) -> Result<[Channels; 4], UnitError> {
        let (mask, addresses) = self.locate(quad);
        let (mut texels, mut window) = ([[0; 4]; 4], Window::default());
        for pixel in set_bits(mask) {
            let line = window.line(memory, LineAddress::of(addresses[pixel]))?;
            let bytes = &line[self.within_line(addresses[pixel])?..];
            texels[pixel] = self.image.layout().format.decode(bytes);
        }
        Ok(texels)
    }

    /// Calls `change` for each pixel, with its index in the quad and the bytes from its address on.
    #[inline(always)]
    fn update(
        &self,
        memory: &mut Memory,
        quad: Quad,
        mut change: impl FnMut(usize, &mut [u8]),
    ) -> Result<(), UnitError> {
        let (mask, addresses) = self.locate(quad);
        let mut held: Option<(LineAddress, &mut Line)> = None;
        for (pixel, address) in addresses.into_iter().enumerate() {
            if mask >> pixel & 1 != 0 {
                let own = LineAddress::of(address);
                let line = match held {
                    Some((last, line)) if last == own => line,
                    _ => memory.line_mut(own)?,
                };
                change(pixel, &mut line[self.within_line(address)?..]);
                held = Some((own, line));
            }
        }
        Ok(())
    }

    /// Stores a dword for each pixel of whole quads, from `first` to the right. Returns false if
    /// some are left, because they are not two qwords each of the first one's page.
    #[inline(always)]
    fn store_row(
        &self,
        memory: &mut Memory,
        first: Quad,
        quads: &[[u32; 4]],
    ) -> Result<bool, UnitError> {
        let [x, y] = first.origin;
        if x % 2 != 0 || x + 2 * quads.len() as u32 > self.size[0] || y + 2 > self.size[1] {
            return Ok(false);
        }
        let plane = match first.layer | first.sample {
            0 => &self.first_plane,
            _ => &self.plane(first.layer, first.sample),
        };
        let (rows, mut left) = ([plane.row(y), plane.row(y + 1)], plane.column(x));
        let (start, page) = page_around(memory, rows[0].wrapping_add(left))?;
        let (qwords, rows) = (
            page.as_chunks_mut().0,
            rows.map(|row| row.wrapping_sub(start)),
        );
        for (next, &dwords) in (x + 2..).step_by(2).zip(quads) {
            let [upper, lower] = rows.map(|row| row.wrapping_add(left).rotate_right(3) as usize);
            if upper >= qwords.len() || lower >= qwords.len() {
                return Ok(false);
            }
            [qwords[upper], qwords[lower]] = bytemuck::cast::<_, [[u8; 8]; 2]>(dwords);
            left = plane.column(next);
        }
        Ok(true)
    }

    /// Stores a dword for each of a quad's pixels.
    #[inline]
    fn store_quad(
        &self,
        memory: &mut Memory,
        quad: Quad,
        dwords: [u32; 4],
    ) -> Result<(), UnitError> {
        if quad.mask == 0xf && self.store_row(memory, quad, &[dwords])? {
            return Ok(());
        }
        self.update(memory, quad, |pixel, bytes| {
            bytes[..4].copy_from_slice(&dwords[pixel].to_le_bytes())
        })
    }

    /// The quads that cover every sample within `area`.
    fn quads(&self, area: Rectangle, layer: u32) -> impl Iterator<Item = Quad> {
        let Rectangle { min, end } = area.intersection(Rectangle {
            min: [0; 2],
            end: self.size.map(|size| size as i32),
        });
        // The subspans along an axis, each with the mask of its pixels that are inside.
        let along = move |axis: usize, first: u32| {
            (min[axis] & !1..end[axis]).step_by(2).map(move |at| {
                let (has_first, has_second) = (at >= min[axis], at + 1 < end[axis]);
                (
                    at as u32,
                    (u32::from(has_first) * first) | (u32::from(has_second) * (first ^ 0xf)),
                )
            })
        };
        (0..self.image.layout().samples).flat_map(move |sample| {
            along(1, 0b0011).flat_map(move |(y, rows)| {
                along(0, 0b0101).map(move |(x, columns)| Quad {
                    origin: [x, y],
                    layer,
                    sample,
                    mask: rows & columns,
                })
            })
        })
    }

    fn encoded(&self, value: Channels) -> [u8; 32] {
        let mut texel = [0; 32];
        self.image.layout().format.encode(value, &mut texel);
        texel
    }

    fn fill(
        &self,
        memory: &mut Memory,
        area: Rectangle,
        layer: u32,
        value: Channels,
    ) -> Result<(), UnitError> {
        let texel = &self.encoded(value)[..self.image.layout().format.bytes()];
        self.quads(area, layer).try_for_each(|quad| {
            self.update(memory, quad, |_, bytes| {
                bytes[..texel.len()].copy_from_slice(texel)
            })
        })
    }
}
