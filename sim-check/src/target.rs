//! Which parts of a render target write reach a pixel.
//!
//! A channel that the target lacks or masks is not consumed, unless blending, the alpha test or
//! alpha-to-coverage takes it.

use std::ops::Range;

use eusim_core::draw::{Blend, BlendFunction, Draw, Equation, Factor, TargetBlend, Term};
use eusim_isa::analysis::footprint::{Piece, Role};
use eusim_isa::message::{Colours, Purpose, Space, TargetParts, TargetWrite};

use crate::lanes::each;
use crate::report::Use;
use crate::step::Step;
use crate::trail::Source;

const RGB: u8 = 7;
const ALPHA: u8 = 8;

/// The state that decides what becomes of a fragment shader's outputs.
pub(crate) struct Merger {
    blend: Blend,
    /// What a write holds besides colours, where the message does not say.
    parts: TargetParts,
    has_depth: bool,
    has_stencil: bool,
}

impl Merger {
    pub fn new(draw: &Draw) -> Self {
        let tests = &draw.depth_stencil;
        Self {
            blend: draw.blend,
            parts: TargetParts::of(&draw.pixel),
            has_depth: tests.depth_buffer.is_some(),
            has_stencil: tests.stencil_buffer.is_some() && tests.stencil.is_some(),
        }
    }
}

/// The channels of the first and of the second colour that decide the `stored` ones.
fn blended(blend: &TargetBlend, stored: u8) -> [u8; 2] {
    let enabled = each(0xf).filter(|&channel| !blend.write_disabled[usize::from(channel)]);
    let written = stored & enabled.map(|channel| 1 << channel).sum::<u8>();
    let Some(equations) = blend.equations.filter(|_| blend.logic_op.is_none()) else {
        return [written, 0];
    };
    let zero = Factor {
        term: Term::One,
        inverted: true,
    };
    let mut used = [0; 2];
    for (equation, channels) in equations.into_iter().zip([written & RGB, written & ALPHA]) {
        let Equation {
            function,
            source,
            destination,
        } = equation;
        if matches!(function, BlendFunction::Min | BlendFunction::Max) || channels == 0 {
            used[0] |= channels;
            continue;
        }
        used[0] |= if source == zero { 0 } else { channels };
        for factor in [source, destination] {
            match factor.term {
                Term::SourceColour => used[0] |= channels,
                Term::SourceAlpha | Term::SourceAlphaSaturate => used[0] |= ALPHA,
                Term::SecondColour => used[1] |= channels,
                Term::SecondAlpha => used[1] |= ALPHA,
                _ => {}
            }
        }
    }
    used
}

/// The place in the registers of each dword of a render target write's payload.
fn dwords(write: &TargetWrite, pieces: &[Piece]) -> Vec<usize> {
    let of = |purpose| {
        let own = pieces
            .iter()
            .filter(move |own| own.role == Role::Payload(purpose));
        own.flat_map(|piece| piece.bytes().step_by(4))
    };
    // The colours are listed apart, if the message alone says where they are.
    let mut all = Vec::from_iter(of(Purpose::Optional));
    let colours = write.first_colour().min(all.len());
    all.splice(colours..colours, of(Purpose::Output));
    all
}

impl Step<'_> {
    /// Consumes the outputs that the target stores, or that decide whether and how it does.
    pub fn target_write(&mut self, write: &TargetWrite, pieces: &[Piece], mut on: u32) {
        let Some(merger) = &self.contract.merger else {
            return;
        };
        let (dwords, blend) = (dwords(write, pieces), &merger.blend);
        let header = dwords.iter().take(TargetWrite::HEADER);
        let header = Vec::from_iter(header.map(|&at| self.registers.stored(at..at + 4) as u32));
        let generation = self.program.isa.generation;
        let Some(places) = write.places(generation, merger.parts, &header) else {
            return;
        };
        on &= places.pixel_mask >> write.lanes.first;
        let stored = write.surface.map_or(0, |index| {
            let surfaces = &self.contract.surfaces;
            surfaces
                .channels(Space::BindingTable(index))
                .unwrap_or(RGB | ALPHA)
        });
        let target = &blend.targets[places.index];
        let [mut first, second] = blended(target, stored);
        // The target only keeps this alpha. Nothing in the draw depends on it.
        let mut is_alpha_kept = blended(target, stored & RGB)[0] & ALPHA == 0;
        if blend.alpha_to_one {
            first &= RGB;
        }
        let tests_alpha = blend.alpha_to_coverage || blend.alpha_test.is_some();
        if tests_alpha && places.alpha.is_none() {
            (first, is_alpha_kept) = (first | ALPHA, false);
        }
        let count = usize::from(write.lanes.count);
        let channels = match write.colours {
            Colours::Dual => u32::from(first | second << 4),
            _ => first.into(),
        };
        for lane in each(on).filter(|&lane| usize::from(lane) < count) {
            let own = usize::from(lane);
            let colours = each(channels).map(|channel| {
                let at = match write.colours {
                    Colours::Replicated => usize::from(channel),
                    _ => usize::from(channel) * count + own,
                };
                (4 * (places.colours + at), 4, channel == 3 && is_alpha_kept)
            });
            let in_thread = usize::from(write.lanes.first) + own;
            let others = [
                (places.alpha.filter(|_| tests_alpha), own, 4),
                (places.masks, in_thread % places.mask_lanes, 2),
                (places.depths.filter(|_| merger.has_depth), own, 4),
                (places.stencils.filter(|_| merger.has_stencil), own, 1),
            ];
            let others = (others.into_iter())
                .filter_map(|(at, element, size)| Some((4 * at? + element * size, size, false)));
            for (byte, size, is_kept_alpha) in colours.chain(others) {
                if let Some(at) = dwords.get(byte / 4).map(|dword| dword + byte % 4) {
                    self.pixel_output(at..at + size, lane, is_kept_alpha);
                }
            }
        }
    }

    fn pixel_output(&mut self, registers: Range<usize>, lane: u8, is_kept_alpha: bool) {
        let taint = self.thread.shadow.read(registers, self.index);
        let used = Use::Payload(Purpose::Output);
        if taint.is_defined() || self.is_harmless(used, Some(lane)) {
            return;
        }
        // An input that an earlier stage left unset is no padding: the shader chose to output it.
        let (source, _) = self.thread.shadow.trails.follow(taint.trail);
        let is_own = !matches!(source, Source::Inherited(_));
        match is_kept_alpha && is_own && self.is_unset(taint) {
            true => {
                let reason =
                    "it is the target's alpha, which may be the padding of a colour of three";
                self.doubt(taint, used, Some(lane), reason)
            }
            false => self.consume(taint, used, Some(lane)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_channel_matters_if_it_is_stored_or_blends_one_that_is() {
        let mut blend = TargetBlend::default();
        assert_eq!(blended(&blend, 0b0011), [0b0011, 0]);
        blend.write_disabled = [true, false, false, true];
        assert_eq!(blended(&blend, 0b1111), [0b0110, 0]);
        let factor = |term| Factor {
            term,
            inverted: false,
        };
        let equation = Equation {
            function: BlendFunction::Add,
            source: factor(Term::SourceAlpha),
            destination: factor(Term::SecondColour),
        };
        blend.equations = Some([equation; 2]);
        assert_eq!(blended(&blend, 0b0011), [0b1010, 0b0010]);
        assert_eq!(blended(&blend, 0b0001), [0, 0]);
    }
}
