//! A subspan's samples: where each is tested, and which are covered.

use eusim_core::bits::set_bits;
use eusim_core::draw::Raster;

/// The centre of a pixel, in sixteenths.
pub(crate) const CENTRE: [u8; 2] = [8, 8];

/// A bit for each sample of a subspan: bit `4 * sample + pixel`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Coverage(pub u64);

impl Coverage {
    const FIRST_PIXEL: u64 = 0x1111_1111_1111_1111;

    /// The pixels that have any sample.
    #[inline]
    pub fn pixels(self) -> u32 {
        if self.0 <= 0xf {
            return self.0 as u32;
        }
        let folded = [32, 16, 8, 4]
            .iter()
            .fold(self.0, |bits, shift| bits | bits >> shift);
        folded as u32 & 0xf
    }

    /// Each sample that any pixel has, with the mask of those pixels.
    #[inline]
    pub fn samples(self) -> impl Iterator<Item = (u32, u32)> {
        let mut left = self.0;
        std::iter::from_fn(move || {
            let shift = (left != 0).then(|| left.trailing_zeros() & !3)?;
            let pixels = left >> shift & 0xf;
            left ^= pixels << shift;
            Some((shift / 4, pixels as u32))
        })
    }

    /// The mask of a pixel's samples.
    pub fn of_pixel(self, pixel: usize) -> u32 {
        self.samples().fold(0, |mask, (sample, pixels)| {
            mask | (pixels >> pixel & 1) << sample
        })
    }

    #[inline]
    pub fn within_pixels(self, pixels: u32) -> Self {
        Self(self.0 & (u64::from(pixels & 0xf) * Self::FIRST_PIXEL))
    }

    /// Takes the samples that are not in `mask` from a pixel.
    pub fn restrict(&mut self, pixel: usize, mask: u32) {
        for sample in set_bits(!mask & 0xffff) {
            self.0 &= !(1 << (4 * sample + pixel));
        }
    }
}

#[inline]
pub(crate) fn is_multisampled(raster: &Raster) -> bool {
    raster.multisample && raster.samples.len() > 1
}

/// Where coverage is tested for a sample.
#[inline]
pub(crate) fn tested_at(raster: &Raster, sample: usize) -> [u8; 2] {
    match is_multisampled(raster) {
        true => raster.samples[sample % raster.samples.len()],
        false => CENTRE,
    }
}
