//! The output merger: what happens to a subspan before its thread, and to its pixels after it.
//!
//! Pixels are merged in the order of their primitives. Depth and stencil are tested early if the
//! state demands it, or if the shader can change neither. A shader that reads its target, or has an
//! interlock, waits for earlier threads on the same subspan.

use eusim_core::bits::set_bits;
use eusim_core::dispatch::Bindings;
use eusim_core::draw::{Draw, TargetOperation, TestOrder};
use eusim_core::platform::Generation;
use eusim_core::state::Stage;
use eusim_units::timing::L3Access;
use eusim_units::{DepthStencilBuffers, Memory, Quad, RenderTarget, UnitError};

use super::output::Output;
use super::probe::Probe;
use super::shaders::shader_of;
use super::traffic::{Stream, Traffic};
use super::turn::Turn;
use crate::work::coverage::{Coverage, tested_at};
use crate::work::{Fragments, SLOTS, Subspan, Write};

pub(super) struct Merger<'a> {
    generation: Generation,
    draw: &'a Draw,
    /// The fragment shader's bindings, if there is a fragment shader.
    bindings: Option<Bindings>,
    /// The depth and stencil buffers, or `None` if neither test is on.
    buffers: Option<DepthStencilBuffers>,
    tests_early: bool,
    /// The render targets written so far, by binding table index. A null surface is `None`.
    targets: Vec<(u8, Option<RenderTarget>)>,
    pub probe: Option<Probe>,
}

/// What a shader has computed for the pixels of a subspan.
#[derive(Default)]
struct Computed {
    depths: Option<[f32; 4]>,
    references: Option<[u8; 4]>,
}

impl<'a> Merger<'a> {
    pub fn new(generation: Generation, draw: &'a Draw) -> Result<Self, UnitError> {
        let (pixel, blend) = (&draw.pixel, &draw.blend);
        let buffers = DepthStencilBuffers::new(
            generation,
            &draw.depth_stencil,
            draw.raster.samples.len() as u32,
        )?;
        let bindings = shader_of(draw, Stage::Fs).map(|shader| draw.shaders[shader].bindings);
        let may_kill = pixel.kills
            || pixel.computes_mask
            || blend.alpha_to_coverage
            || blend.alpha_test.is_some();
        let needs_shader =
            pixel.computes_depth || pixel.computes_stencil || may_kill && buffers.is_written();
        Ok(Self {
            generation,
            draw,
            bindings,
            tests_early: match pixel.tests {
                _ if bindings.is_none() => true,
                TestOrder::Normal => !needs_shader,
                order => order == TestOrder::Early,
            },
            buffers: buffers.is_on().then_some(buffers),
            targets: Vec::new(),
            probe: None,
        })
    }

    /// Whether the depth count is taken before shading. If not, a sample that the shader kills does
    /// not count.
    fn counts_early(&self) -> bool {
        self.bindings.is_none() || self.draw.pixel.tests == TestOrder::Early
    }

    /// Whether [`Self::before_shading`] does the same for subspans that have the same coverage.
    pub fn takes_rows(&self) -> bool {
        self.probe.is_none() && !(self.tests_early && self.buffers.is_some())
    }

    /// Runs the early tests, for a subspan that stands for a row of `count`.
    #[inline]
    pub fn before_shading(
        &self,
        subspan: &mut Subspan,
        count: usize,
        turn: &mut Turn,
    ) -> Result<(), UnitError> {
        if self.tests_early {
            subspan.live = self.test(subspan, subspan.live, &Computed::default(), turn)?;
        }
        if let Some(probe) = &self.probe {
            probe.tested_early(subspan);
        }
        if self.draw.pixel.mask_after_tests {
            subspan.covered = subspan.live;
        }
        if self.counts_early() {
            turn.statistics.depth_count += u64::from(subspan.live.0.count_ones()) * count as u64;
        }
        Ok(())
    }

    /// Runs the depth and stencil tests, and returns the samples of `live` that pass.
    #[inline(always)]
    fn test(
        &self,
        subspan: &Subspan,
        live: Coverage,
        computed: &Computed,
        turn: &mut Turn,
    ) -> Result<Coverage, UnitError> {
        match &self.buffers {
            Some(buffers) => self.test_in(buffers, subspan, (live, computed), turn),
            None => Ok(live),
        }
    }

    fn test_in(
        &self,
        buffers: &DepthStencilBuffers,
        subspan: &Subspan,
        (live, computed): (Coverage, &Computed),
        turn: &mut Turn,
    ) -> Result<Coverage, UnitError> {
        let (polygon, mut passing) = (&*subspan.polygon, 0);
        let [least, most] = polygon.surface.depth_range;
        for (sample, mask) in live.samples() {
            let offset = tested_at(&self.draw.raster, sample as usize);
            let interpolate = |pixel| polygon.depth.at(subspan.point(pixel, offset)) as f32;
            let depths = computed
                .depths
                .unwrap_or_else(|| std::array::from_fn(interpolate));
            let depths = depths.map(|depth| depth.max(least).min(most));
            let quad = subspan.quad(sample, mask);
            let passed = buffers.test(
                turn.memory,
                quad,
                polygon.surface.is_back,
                depths,
                computed.references,
            )?;
            self.count_test(buffers, quad, passed, turn.traffic);
            passing |= u64::from(passed) << (4 * sample);
        }
        Ok(Coverage(passing))
    }

    /// Counts the traffic of a quad's tests. The hierarchical depth buffer is taken to decide a
    /// quad whose pixels all pass or all fail, so that its depths need not be read.
    #[inline]
    fn count_test(
        &self,
        buffers: &DepthStencilBuffers,
        quad: Quad,
        passed: u32,
        traffic: &mut Traffic,
    ) {
        let state = &self.draw.depth_stencil;
        let usage = |reads, writes| match (reads, writes) {
            (false, false) => None,
            (true, false) => Some(L3Access::Read),
            (false, true) => Some(L3Access::Write),
            (true, true) => Some(L3Access::Modify),
        };
        let depth = usage(
            passed != 0 && passed != quad.mask,
            state.depth_write && passed != 0,
        );
        let mut faces = state.stencil.iter().flatten();
        let stencil = usage(
            state.stencil.is_some(),
            faces.any(|face| face.write_mask != 0),
        );
        let both = [
            buffers.tested_depth().zip(depth),
            buffers.stencil.as_ref().zip(stencil),
        ];
        for (buffer, usage) in both.into_iter().flatten() {
            traffic.quad(Stream::DepthStencil, buffer, quad, usage);
        }
    }

    pub fn merge(&mut self, fragments: &Fragments, turn: &mut Turn) -> Result<(), UnitError> {
        let mut live = [Coverage(0); SLOTS];
        let written = (fragments.writes().iter()).fold(0, |lanes, write| lanes | write.mask);
        for (slot, subspan) in fragments.slots() {
            live[slot] = subspan.live.within_pixels(written >> (4 * slot));
        }
        // With one sample to a pixel, the mask of lanes is quicker to count than the coverages.
        let mut samples =
            (self.draw.raster.samples.len() == 1).then_some(fragments.masks[0] & written);
        let (draw, blend) = (self.draw, &self.draw.blend);
        let may_change = blend.alpha_to_coverage
            || blend.alpha_test.is_some()
            || !fragments.writes().iter().all(Write::has_only_colours);
        if may_change || self.probe.is_some() || !self.tests_early && self.buffers.is_some() {
            self.after_shading(fragments, may_change, &mut live, turn)?;
            samples = None;
        }
        if !self.counts_early() {
            let all = || live.iter().map(|own| own.0.count_ones()).sum();
            turn.statistics.depth_count += u64::from(samples.map_or_else(all, u32::count_ones));
        }
        for write in fragments.writes() {
            if let Some(target) = self.target(write, turn.memory)? {
                Output {
                    draw,
                    target,
                    write,
                }
                .store(fragments, &live, turn)?;
            }
        }
        Ok(())
    }

    /// Takes the samples from `live` that the shader's outputs kill, if they `may_change` any, and
    /// those that fail the late tests.
    #[inline(never)]
    fn after_shading(
        &mut self,
        fragments: &Fragments,
        may_change: bool,
        live: &mut [Coverage; SLOTS],
        turn: &mut Turn,
    ) -> Result<(), UnitError> {
        for (slot, subspan) in fragments.slots() {
            let (mut shaded, mut computed) = (live[slot], Computed::default());
            if may_change {
                self.apply_outputs(&mut shaded, &mut computed, slot, fragments.writes());
            }
            live[slot] = shaded;
            if !self.tests_early {
                live[slot] = self.test(subspan, live[slot], &computed, turn)?;
            }
            if let Some(probe) = &mut self.probe {
                probe.merged(
                    self.draw,
                    (slot, subspan),
                    fragments.writes(),
                    [shaded, live[slot]],
                );
            }
        }
        Ok(())
    }

    /// Takes the samples from `live` that the shader's mask, the alpha test or alpha-to-coverage
    /// kill, and notes what the shader has computed. Each pixel's first write decides.
    fn apply_outputs(
        &self,
        live: &mut Coverage,
        computed: &mut Computed,
        slot: usize,
        writes: &[Write],
    ) {
        let mut decided = 0;
        for write in writes {
            let pixels = write.mask >> (4 * slot) & 0xf & !decided;
            decided |= pixels;
            for pixel in set_bits(pixels) {
                let lane = 4 * slot + pixel;
                if let Some(depth) = write.depth(lane) {
                    computed.depths.get_or_insert_default()[pixel] = depth;
                }
                if let Some(reference) = write.stencil(lane) {
                    computed.references.get_or_insert_default()[pixel] = reference;
                }
                live.restrict(pixel, self.sample_mask(write, lane));
            }
        }
    }

    fn sample_mask(&self, write: &Write, lane: usize) -> u32 {
        let (blend, alpha) = (&self.draw.blend, write.alpha(lane));
        let steps = |value: f32, steps: usize| (value.clamp(0.0, 1.0) * steps as f32).round();
        let tested = if blend.alpha_to_one { 1.0 } else { alpha };
        let passes = blend.alpha_test.is_none_or(|state| match state.unorm8 {
            true => state
                .test
                .holds(steps(tested, 255), steps(state.reference, 255)),
            false => state.test.holds(tested, state.reference),
        });
        match write.sample_mask(lane) {
            _ if !passes => 0,
            // A sample mask from the shader turns alpha-to-coverage off.
            Some(mask) => mask,
            None if blend.alpha_to_coverage => {
                (1 << steps(alpha, self.draw.raster.samples.len()) as u32) - 1
            }
            None => !0,
        }
    }

    /// The render target of a write, or `None` if the write changes no pixel.
    fn target(
        &mut self,
        write: &Write,
        memory: &Memory,
    ) -> Result<Option<&RenderTarget>, UnitError> {
        let (Some(surface), Some(bindings)) = (write.surface, &self.bindings) else {
            return Ok(None);
        };
        if self.draw.pixel.operation == TargetOperation::Resolve {
            return Ok(None);
        }
        let known = self.targets.iter().position(|&(own, _)| own == surface);
        if known.is_none() {
            let target = RenderTarget::new(self.generation, memory, bindings, surface)?;
            self.targets.push((surface, target));
        }
        Ok(self.targets[known.unwrap_or(self.targets.len() - 1)]
            .1
            .as_ref())
    }
}
