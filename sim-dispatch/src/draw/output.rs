//! Stores the colours of one render target write, for the samples that have passed every test.

use eusim_core::bits::set_bits;
use eusim_core::draw::{Draw, TargetOperation};
use eusim_core::host::with_wide_vectors;
use eusim_units::timing::L3Access;
use eusim_units::{RenderTarget, UnitError};

use super::traffic::Stream;
use super::turn::Turn;
use crate::work::coverage::Coverage;
use crate::work::polygon::float_bits;
use crate::work::{Fragments, SLOTS, Subspan, Write};

pub(super) struct Output<'a> {
    pub draw: &'a Draw,
    pub target: &'a RenderTarget,
    pub write: &'a Write,
}

/// A subspan with its slot in the thread, and its samples that are to be stored.
type Passed<'a> = (usize, &'a Subspan, Coverage);

impl Output<'_> {
    /// `live` has the samples of each of the thread's subspans that have passed every test.
    pub fn store(
        &self,
        fragments: &Fragments,
        live: &[Coverage; SLOTS],
        turn: &mut Turn,
    ) -> Result<(), UnitError> {
        let Self {
            draw,
            target,
            write,
        } = *self;
        let passed = |slot: usize| {
            let live = live[slot % SLOTS].within_pixels(write.mask >> (4 * slot));
            let subspan = fragments.subspans[slot % SLOTS].as_ref()?;
            (live.0 != 0).then_some((slot, subspan, live))
        };
        let subspans = (0..fragments.used_slots()).filter_map(passed);
        let blend = (&draw.blend.targets[write.index % 8], draw.blend.constant);
        let renders = draw.pixel.operation == TargetOperation::Render;
        if renders && target.is_replaced(blend.0) {
            return with_wide_vectors(
                #[inline(always)]
                || self.replace((fragments, live), subspans, turn),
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

    /// The fast path, for colours that replace the target's.
    #[inline(always)]
    fn replace<'a>(
        &self,
        (fragments, live): (&Fragments, &[Coverage; SLOTS]),
        subspans: impl Iterator<Item = Passed<'a>>,
        turn: &mut Turn,
    ) -> Result<(), UnitError> {
        let (target, all) = (self.target, self.write.encoded(self.target));
        let (count, lanes) = (fragments.used_slots(), fragments.masks[1]);
        let is_stored = match fragments.row() {
            Some(first)
                if self.write.mask & lanes == lanes
                    && live[..count].iter().all(|own| own.0 == 0xf)
                    && !self.may_change_alphas() =>
            {
                target.replace_row(turn.memory, first.quad(0, 0xf), &all[..count])?
            }
            _ => false,
        };
        if is_stored && !turn.traffic.is_counted() {
            return Ok(());
        }
        for (slot, subspan, live) in subspans {
            let dwords = match self.may_change_alphas() {
                true => target.encode(self.channels(slot, subspan)),
                false => all[slot % SLOTS],
            };
            for (sample, mask) in live.samples() {
                let quad = subspan.quad(sample, mask);
                (turn.traffic).quad(Stream::Colour, target.attachment(), quad, L3Access::Write);
                if !is_stored {
                    target.replace(turn.memory, quad, dwords)?;
                }
            }
        }
        Ok(())
    }

    fn may_change_alphas(&self) -> bool {
        let raster = &self.draw.raster;
        self.draw.blend.alpha_to_one || raster.smooth_lines || raster.smooth_points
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
