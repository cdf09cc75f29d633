//! Stores the colours of one render target write, for the samples that have passed every test.

use eusim_core::bits::set_bits;
use eusim_core::draw::{Draw, TargetOperation};
use eusim_core::host::with_wide_vectors;
use eusim_units::timing::L3Access;
use eusim_units::{Quad, RenderTarget, UnitError};

use super::traffic::Stream;
use super::turn::Turn;
use crate::work::coverage::Coverage;
use crate::work::polygon::float_bits;
use crate::work::{SLOTS, Subspan, Write};

pub(super) struct Output<'a> {
    pub draw: &'a Draw,
    pub target: &'a RenderTarget,
    pub write: &'a Write,
}

/// A subspan with its slot in the thread, and its samples that are to be stored.
type Passed<'a> = (usize, &'a Subspan, Coverage);

impl Output<'_> {
    pub fn store<'a>(
        &self,
        subspans: impl Iterator<Item = Passed<'a>>,
        turn: &mut Turn,
    ) -> Result<(), UnitError> {
        let Self {
            draw,
            target,
            write,
        } = *self;
        let blend = (&draw.blend.targets[write.index % 8], draw.blend.constant);
        let renders = draw.pixel.operation == TargetOperation::Render;
        if renders && target.is_replaced(blend.0) && !draw.blend.alpha_to_one {
            return with_wide_vectors(
                #[inline(always)]
                || self.replace(subspans, turn),
            );
        }
        let usage = match blend.0.equations.is_some() || blend.0.logic_op.is_some() {
            true => L3Access::Modify,
            false => L3Access::Write,
        };
        for (slot, subspan, live) in subspans {
            let first = self.channels(slot, subspan);
            let colours = |pixel: usize, second| match second && write.is_dual() {
                true => write.colour(4 * slot + pixel, true),
                false => first.map(|pixels| pixels[pixel % 4]),
            };
            if renders {
                for (sample, mask) in live.samples() {
                    let quad = subspan.quad(sample, mask);
                    (turn.traffic).quad(Stream::Colour, target.attachment(), quad, usage);
                    target.write(turn.memory, quad, blend, colours)?;
                }
                continue;
            }
            for pixel in set_bits(live.pixels()) {
                let place = (subspan.pixel(pixel), subspan.polygon.surface.layer);
                target.fast_clear(turn.memory, place, colours(pixel, false))?;
            }
        }
        Ok(())
    }

    /// The fast path, for colours that replace the target's. Quads are stored in batches.
    #[inline(always)]
    fn replace<'a>(
        &self,
        subspans: impl Iterator<Item = Passed<'a>>,
        turn: &mut Turn,
    ) -> Result<(), UnitError> {
        let (target, mut batch, mut count) = (self.target, [(Quad::default(), [0; 4]); SLOTS], 0);
        let all = self.write.encoded(target);
        for (slot, subspan, live) in subspans {
            let dwords = match subspan.polygon.surface.falloff {
                None => all[slot % SLOTS],
                Some(_) => target.encode(self.channels(slot, subspan)),
            };
            for (sample, mask) in live.samples() {
                if count == batch.len() {
                    Self::flush(target, &batch[..std::mem::take(&mut count)], turn)?;
                }
                (batch[count], count) = ((subspan.quad(sample, mask), dwords), count + 1);
            }
        }
        Self::flush(target, &batch[..count], turn)
    }

    #[inline(never)]
    fn flush(
        target: &RenderTarget,
        batch: &[(Quad, [u32; 4])],
        turn: &mut Turn,
    ) -> Result<(), UnitError> {
        for &(quad, _) in if turn.traffic.is_counted() {
            batch
        } else {
            &[]
        } {
            (turn.traffic).quad(Stream::Colour, target.attachment(), quad, L3Access::Write);
        }
        with_wide_vectors(
            #[inline(always)]
            || target.replace(turn.memory, batch),
        )
    }

    /// A subspan's first colours, by channel and then pixel, with the alphas that are stored.
    #[inline(always)]
    fn channels(&self, slot: usize, subspan: &Subspan) -> [[u32; 4]; 4] {
        let mut channels = self.write.channels(slot);
        if self.draw.blend.alpha_to_one {
            channels[3] = [1f32.to_bits(); 4];
        }
        if subspan.polygon.surface.falloff.is_some() {
            channels[3] = faded(subspan, channels[3]);
        }
        channels
    }
}

/// The alphas of an antialiased line's or point's pixels, each scaled by its coverage.
#[cold]
fn faded(subspan: &Subspan, mut alphas: [u32; 4]) -> [u32; 4] {
    for (pixel, alpha) in alphas.iter_mut().enumerate() {
        if let Some(falloff) = &subspan.polygon.surface.falloff {
            let coverage = falloff.coverage(subspan.pixel(pixel));
            *alpha = float_bits((f32::from_bits(*alpha) * coverage).into());
        }
    }
    alphas
}
