//! Coarse pixel shading. The rasterizer and the tests still work on subspans of pixels. Between them,
//! those are gathered into subspans of coarse pixels, which is what a thread shades.
//!
//! From Gen11 on, a lane can shade a *coarse pixel* of 1, 2 or 4 pixels each way. Coverage, tests
//! and blending stay per sample. From Xe-HPG on, the primitive and each 8×8 tile can change the
//! viewport's size. A size that ANV does not report becomes the largest that fits in it. A thread
//! has only one size. Inputs are interpolated at the coarse pixel's centre or centroid.
//!
//! Three rules are assumed, and give what Vulkan asks for:
//!
//! - A sample mask has each pixel's samples in turn, with the last pixel lowest.
//! - Interpolation offsets count sixteenths of a pixel from the coarse pixel's centre, and can
//!   reach across it.
//! - That holds even if the message lacks its coarse bit, as in Mesa 26.2.

use std::collections::BTreeMap;

use eusim_core::bits::set_bits;
use eusim_core::draw::{CoarseShading, Combiner, Draw};
use eusim_core::platform::Generation;
use eusim_units::{CoarseSizeBuffer, Memory, UnitError};
use half::f16;

use crate::work::coverage::Coverage;
use crate::work::{Coarse, Fragments, Subspan};

/// Each size of coarse pixel, in the order in which a request falls back to the next. From Xe-HPG
/// on a size serves only so many samples per pixel; the figures are those that ANV reports.
const SIZES: [([u8; 2], usize); 8] = [
    ([4, 4], 1),
    ([4, 2], 1),
    ([2, 4], 2),
    ([2, 2], 4),
    ([4, 1], 0),
    ([1, 4], 0),
    ([2, 1], 4),
    ([1, 2], 4),
];

/// What a thread of coarse pixels leaves for the output merger: each subspan of pixels, with the
/// outputs of the lanes that shaded them.
pub(super) fn spread(fragments: &Fragments, samples: usize) -> impl Iterator<Item = Fragments> {
    let slots = fragments.slots();
    let slots = slots.filter_map(|(slot, subspan)| Some((slot, subspan.coarse.as_deref()?)));
    slots.flat_map(move |(slot, coarse)| {
        coarse.parts.iter().map(move |part| {
            let pixels = [0, 1, 2, 3].map(|pixel| {
                let fine = coarse.locate(part, pixel);
                (4 * slot + fine.lane, coarse.first_bit(&fine, samples))
            });
            let mut fine = Fragments::default();
            fine.add(0..1, part);
            for write in fragments.writes() {
                *fine.add_write() = write.spread(pixels);
            }
            fine
        })
    })
}

/// Gathers the subspans of one shape, a row of tiles at a time.
pub(super) struct Coarsener<'a> {
    state: &'a CoarseShading,
    size_buffer: Option<CoarseSizeBuffer>,
    /// The entries of [`SIZES`] that the draw's sample count allows.
    sizes: Vec<[u8; 2]>,
    /// The coarse subspans of the row, by their tile's column, their Y and their X.
    gathered: BTreeMap<[u32; 3], Subspan>,
}

impl<'a> Coarsener<'a> {
    pub fn new(generation: Generation, draw: &'a Draw) -> Result<Self, UnitError> {
        let (state, samples) = (&draw.coarse, draw.raster.samples.len());
        let size_buffer = (state.size_buffer).map(|own| CoarseSizeBuffer::new(generation, own));
        let sizes = SIZES.into_iter();
        let sizes = sizes
            .filter(|&(_, most)| !generation.caps().samples_limit_coarse_size || samples <= most);
        Ok(Self {
            state,
            size_buffer: size_buffer.transpose()?,
            sizes: sizes.map(|(size, _)| size).collect(),
            gathered: BTreeMap::new(),
        })
    }

    /// The largest size that the hardware has within `requested`.
    fn supported(&self, requested: [f32; 2]) -> [u8; 2] {
        let fits =
            |size: &[u8; 2]| (0..2).all(|axis| f32::from(size[axis]) <= requested[axis].max(1.0));
        self.sizes.iter().copied().find(fits).unwrap_or([1; 2])
    }

    fn requested_size(&self, subspan: &Subspan, memory: &Memory) -> Result<[f32; 2], UnitError> {
        let surface = &subspan.polygon.surface;
        let rate = self.state.rate(surface.viewport);
        let of_primitive =
            [0, 16].map(|low| f16::from_bits((surface.coarse_size >> low) as u16).to_f32());
        let of_tile = match &self.size_buffer {
            Some(buffer) if rate.combiners[1] != Combiner::Passthrough => {
                buffer.size(memory, subspan.origin, surface.layer)?
            }
            _ => [1.0; 2],
        };
        // A combiner's inputs are first rounded to sizes that the hardware has.
        let rounded = |size| self.supported(size).map(f32::from);
        let steps = rate.combiners.into_iter().zip([of_primitive, of_tile]);
        let steps = steps.filter(|&(combiner, _)| combiner != Combiner::Passthrough);
        Ok(steps.fold(rate.size, |size, (combiner, other)| {
            combiner.combine(rounded(size), rounded(other))
        }))
    }

    /// Whether the subspan at `origin` is below all that has been gathered.
    pub fn is_past_row(&self, origin: [u32; 2]) -> bool {
        (self.gathered.first_key_value()).is_some_and(|(&[_, y, _], _)| {
            y / CoarseShading::TILE != origin[1] / CoarseShading::TILE
        })
    }

    pub fn add(&mut self, part: Subspan, memory: &Memory) -> Result<(), UnitError> {
        let requested_size = self.requested_size(&part, memory)?;
        let size = self.supported(requested_size);
        let [x, y] = [0, 1].map(|axis| part.origin[axis] & !(2 * u32::from(size[axis]) - 1));
        let entry = self.gathered.entry([x / CoarseShading::TILE, y, x]);
        let subspan = entry.or_insert_with(|| Subspan {
            origin: [x, y],
            covered: Coverage(0),
            live: Coverage(0),
            ..part.clone()
        });
        let coarse = subspan.coarse.get_or_insert_with(|| {
            Box::new(Coarse {
                size,
                requested_size,
                parts: Vec::new(),
            })
        });
        for pixel in set_bits(part.live.pixels()) {
            subspan.live.0 |= 1 << coarse.locate(&part, pixel).lane;
        }
        coarse.parts.push(part);
        Ok(())
    }

    /// Takes out the coarse subspans gathered for the row.
    pub fn finish_row(&mut self) -> impl Iterator<Item = Subspan> + use<> {
        std::mem::take(&mut self.gathered).into_values()
    }
}
