//! The two by two pixels, or coarse pixels, that four lanes shade.

use std::sync::Arc;

use eusim_core::bits::set_bits;
use eusim_core::draw::{Location, Raster};
use eusim_units::Quad;

use super::coverage::{CENTRE, Coverage, tested_at};
use super::polygon::Polygon;

#[derive(Clone)]
pub(crate) struct Subspan {
    pub polygon: Arc<Polygon>,
    pub origin: [u32; 2],
    /// The one sample that the subspan shades, in per-sample dispatch.
    pub sample: Option<u8>,
    /// The samples that the shader is told are covered.
    pub covered: Coverage,
    /// The samples that the shader may still write.
    pub live: Coverage,
    /// Present in dispatch per coarse pixel. Then `live` has a bit for each coarse pixel, and the
    /// samples are in the parts.
    pub coarse: Option<Box<Coarse>>,
}

impl Subspan {
    /// Where in a pixel `location` is, in sixteenths.
    #[inline(always)]
    pub fn offset(&self, raster: &Raster, pixel: usize, location: Location) -> [u8; 2] {
        if let Some(coarse) = &self.coarse {
            return match location {
                Location::Centroid => coarse.centroid(raster, pixel),
                _ => coarse.centre(),
            };
        }
        match (location, self.sample) {
            (Location::Centre, _) | (Location::Sample, None) => CENTRE,
            (_, Some(sample)) => tested_at(raster, sample.into()),
            (Location::Centroid, None) => match self.covered.of_pixel(pixel) {
                mask if mask == 0 || mask.count_ones() as usize == raster.samples.len() => CENTRE,
                mask => tested_at(raster, mask.trailing_zeros() as usize),
            },
        }
    }

    /// The width and height of what a lane shades, in pixels.
    #[inline(always)]
    pub fn size(&self) -> [u8; 2] {
        self.coarse.as_ref().map_or([1; 2], |coarse| coarse.size)
    }

    /// The position, from the polygon's origin, of the point `offset` sixteenths into a lane's
    /// pixel.
    #[inline(always)]
    pub fn point(&self, pixel: usize, offset: [u8; 2]) -> [f64; 2] {
        let size = self.size();
        let along = |axis: usize| {
            let corner = self.origin[axis] + (pixel as u32 >> axis & 1) * u32::from(size[axis]);
            f64::from(16 * corner + u32::from(offset[axis])) / 16.0 - self.polygon.origin[axis]
        };
        [along(0), along(1)]
    }

    /// The X and the Y of `location` in each pixel, from the polygon's origin.
    #[inline(always)]
    pub fn points(&self, raster: &Raster, location: Location) -> [[f64; 4]; 2] {
        if location == Location::Centroid {
            return self.centroids(raster);
        }
        let offset = self.offset(raster, 0, location);
        let (size, mut points) = (self.size(), [[0.0; 4]; 2]);
        for (axis, points) in points.iter_mut().enumerate() {
            let first = (16 * self.origin[axis] + u32::from(offset[axis])) as i32;
            for (pixel, point) in points.iter_mut().enumerate() {
                let sixteenths = first + (pixel >> axis & 1) as i32 * 16 * i32::from(size[axis]);
                *point = f64::from(sixteenths) / 16.0 - self.polygon.origin[axis];
            }
        }
        points
    }

    #[inline(never)]
    fn centroids(&self, raster: &Raster) -> [[f64; 4]; 2] {
        let point = |pixel| self.point(pixel, self.offset(raster, pixel, Location::Centroid));
        let points = [0, 1, 2, 3].map(point);
        [0, 1].map(|axis| points.map(|point| point[axis]))
    }

    #[inline]
    pub fn quad(&self, sample: u32, mask: u32) -> Quad {
        Quad {
            origin: self.origin,
            layer: self.polygon.surface.layer,
            sample,
            mask,
        }
    }

    #[inline]
    pub fn pixel(&self, pixel: usize) -> [u32; 2] {
        [0, 1].map(|axis| self.origin[axis] + (pixel as u32 >> axis & 1))
    }
}

/// The extra state of a subspan of two by two coarse pixels.
#[derive(Clone)]
pub(crate) struct Coarse {
    pub size: [u8; 2],
    pub requested_size: [f32; 2],
    /// The subspans of ordinary pixels that the coarse subspan stands for.
    pub parts: Vec<Subspan>,
}

/// One pixel of a coarse subspan.
pub(crate) struct FinePixel<'a> {
    part: &'a Subspan,
    /// The pixel's number among the part's four.
    pixel: usize,
    /// The lane of the coarse pixel that contains this pixel, and this pixel's X and Y within that.
    pub lane: usize,
    within: [u8; 2],
}

impl Coarse {
    pub fn locate<'a>(&self, part: &'a Subspan, pixel: usize) -> FinePixel<'a> {
        // A coarse subspan lies at a multiple of its size.
        let (place, size) = (part.pixel(pixel), self.size.map(u32::from));
        let [column, row] = [0, 1].map(|axis| place[axis] / size[axis] % 2);
        FinePixel {
            part,
            pixel,
            lane: (column + 2 * row) as usize,
            within: [0, 1].map(|axis| (place[axis] % size[axis]) as u8),
        }
    }

    fn pixels(&self, lane: usize) -> impl Iterator<Item = FinePixel<'_>> {
        let parts = self.parts.iter();
        let all = parts.flat_map(move |part| (0..4).map(move |pixel| self.locate(part, pixel)));
        all.filter(move |fine| fine.lane == lane)
    }

    /// The bit of a coarse pixel's sample mask at which a pixel's samples start. As in Vulkan, the
    /// last pixel of the last row has the lowest bits.
    pub fn first_bit(&self, fine: &FinePixel, samples: usize) -> u32 {
        let ([width, height], [x, y]) = (self.size, fine.within);
        u32::from(width * height - 1 - (y * width + x)) * samples as u32
    }

    /// The covered samples of all of a coarse pixel's pixels.
    pub fn sample_mask(&self, raster: &Raster, lane: usize) -> u32 {
        self.pixels(lane).fold(0, |mask, fine| {
            let samples = fine.part.covered.of_pixel(fine.pixel);
            mask | samples.unbounded_shl(self.first_bit(&fine, raster.samples.len()))
        })
    }

    /// The centre of a coarse pixel, in sixteenths of a pixel from its corner, as all offsets are.
    pub fn centre(&self) -> [u8; 2] {
        self.size.map(|side| 8 * side)
    }

    /// A coarse pixel's centroid: its centre if all samples are covered or none is, and otherwise
    /// the first covered sample.
    pub fn centroid(&self, raster: &Raster, lane: usize) -> [u8; 2] {
        let covered = || {
            self.pixels(lane).flat_map(|fine| {
                set_bits(fine.part.covered.of_pixel(fine.pixel))
                    .map(move |sample| (fine.within[1], fine.within[0], sample))
            })
        };
        let all = usize::from(self.size[0] * self.size[1]) * raster.samples.len();
        match covered().min().filter(|_| covered().count() < all) {
            Some((y, x, sample)) => {
                let offset = tested_at(raster, sample);
                [16 * x + offset[0], 16 * y + offset[1]]
            }
            None => self.centre(),
        }
    }
}
