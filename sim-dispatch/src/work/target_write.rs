//! A render target write, split into its parts.

use bytemuck::bytes_of;
use eusim_core::draw::Draw;
use eusim_core::host::prefetch;
use eusim_core::platform::Generation;
use eusim_eu::{Call, Fault};
use eusim_isa::message::{Colours, Lanes, TargetParts, TargetWrite};
use eusim_units::{Channels, RenderTarget};

use super::SLOTS;

/// A render target write that waits for the output merger.
pub(crate) struct Write {
    pub surface: Option<u8>,
    /// The render target's index in the blend state.
    pub index: usize,
    /// The thread's lanes that write.
    pub mask: u32,
    lanes: Lanes,
    colours: Colours,
    payload: Vec<u32>,
    /// The dword at which each part starts.
    alpha_at: Option<usize>,
    masks_at: Option<usize>,
    colours_at: usize,
    depths_at: Option<usize>,
    stencils_at: Option<usize>,
    /// The sample masks that a register holds.
    mask_lanes: usize,
}

pub(crate) fn need(part: &'static str, needed: usize, given: &[u32]) -> Result<(), Fault> {
    match needed <= given.len() {
        true => Ok(()),
        false => Err(Fault::ShortMessage {
            part,
            needed: 4 * needed,
            given: 4 * given.len(),
        }),
    }
}

impl Write {
    /// A write with no lanes.
    pub const NONE: Self = Self {
        surface: None,
        index: 0,
        mask: 0,
        lanes: Lanes { first: 0, count: 0 },
        colours: Colours::Single,
        payload: Vec::new(),
        alpha_at: None,
        masks_at: None,
        colours_at: 0,
        depths_at: None,
        stencils_at: None,
        mask_lanes: 0,
    };

    /// Makes this the write of a message, and keeps the buffer for its payload.
    #[inline(always)]
    pub fn set(
        &mut self,
        generation: Generation,
        draw: &Draw,
        message: &TargetWrite,
        call: &Call,
    ) -> Result<(), Fault> {
        let (lanes, payload) = (message.lanes, call.payload);
        let places = message.places(generation, TargetParts::of(&draw.pixel), payload);
        let places = places.ok_or_else(|| Fault::ShortMessage {
            part: "payload",
            needed: 4 * TargetWrite::HEADER,
            given: 4 * payload.len(),
        })?;
        need("payload", places.end, payload)?;
        let mask = (call.mask & (u32::MAX >> (32 - lanes.count))) << lanes.first;
        self.payload.clear();
        self.payload.extend_from_slice(payload);
        (self.surface, self.index, self.mask) =
            (message.surface, places.index, mask & places.pixel_mask);
        (self.lanes, self.colours, self.mask_lanes) = (lanes, message.colours, places.mask_lanes);
        (self.alpha_at, self.masks_at, self.colours_at) =
            (places.alpha, places.masks, places.colours);
        (self.depths_at, self.stencils_at) = (places.depths, places.stencils);
        Ok(())
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(&self.payload[..]);
    }

    /// A coarse write, as a write of one subspan. Each pixel comes with the lane that shaded it, and
    /// the bit of that lane's sample mask at which its samples start.
    pub fn spread(&self, pixels: [(usize, u32); 4]) -> Self {
        let is_on = |lane: usize| self.mask >> lane & 1 != 0;
        let vector = |value: &dyn Fn(usize, u32) -> Option<u32>| {
            pixels.map(|(lane, bit)| is_on(lane).then(|| value(lane, bit)).flatten().unwrap_or(0))
        };
        let mut payload = Vec::new();
        let mut append = |bytes: &[u8]| {
            payload.extend(bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes));
            payload.len() - bytes.len() / 4
        };
        let colours: [_; 8] = std::array::from_fn(|channel| {
            vector(&|lane, _| Some(self.colour(lane, channel >= 4)[channel % 4]))
        });
        let alphas = vector(&|lane, _| Some(self.alpha(lane).to_bits()));
        let masks = vector(&|lane, bit| self.sample_mask(lane)?.checked_shr(bit));
        let depths = vector(&|lane, _| self.depth(lane).map(f32::to_bits));
        let stencils = vector(&|lane, _| self.stencil(lane).map(u32::from));
        Self {
            mask: (0..4).fold(0, |mask, pixel| {
                mask | u32::from(is_on(pixels[pixel].0)) << pixel
            }),
            lanes: Lanes { first: 0, count: 4 },
            colours: if self.is_dual() {
                Colours::Dual
            } else {
                Colours::Single
            },
            colours_at: append(bytes_of(&colours)),
            alpha_at: Some(append(bytes_of(&alphas))),
            masks_at: (self.masks_at).map(|_| append(bytes_of(&masks.map(|mask| mask as u16)))),
            depths_at: self.depths_at.map(|_| append(bytes_of(&depths))),
            stencils_at: (self.stencils_at).map(|_| append(&stencils.map(|value| value as u8))),
            payload,
            ..*self
        }
    }

    #[inline(always)]
    fn own(&self, lane: usize) -> usize {
        lane - usize::from(self.lanes.first)
    }

    pub fn has_only_colours(&self) -> bool {
        self.masks_at
            .or(self.depths_at)
            .or(self.stencils_at)
            .is_none()
    }

    #[inline(always)]
    pub fn colour(&self, lane: usize, second: bool) -> Channels {
        let count = usize::from(self.lanes.count);
        let (first, step) = match self.colours {
            Colours::Replicated => (0, 1),
            Colours::Dual if second => (4 * count + self.own(lane), count),
            _ => (self.own(lane), count),
        };
        let channel = |channel: usize| self.payload[self.colours_at + first + channel * step];
        [channel(0), channel(1), channel(2), channel(3)]
    }

    pub fn is_dual(&self) -> bool {
        self.colours == Colours::Dual
    }

    /// The first colours of a subspan that the message covers: each channel's pixels.
    #[inline(always)]
    pub fn channels(&self, slot: usize) -> [[u32; 4]; 4] {
        if self.colours == Colours::Replicated {
            return self.colour(4 * slot, false).map(|value| [value; 4]);
        }
        let (rows, count) = (
            &self.payload[self.colours_at + self.own(4 * slot)..],
            usize::from(self.lanes.count),
        );
        let row = |channel: usize| rows[channel * count..].as_chunks().0[0];
        [row(0), row(1), row(2), row(3)]
    }

    /// The first colours in the bytes of `target`, by the thread's subspan and then pixel.
    #[inline(always)]
    pub fn encoded(&self, target: &RenderTarget) -> [[u32; 4]; SLOTS] {
        let (first, count) = (usize::from(self.lanes.first), usize::from(self.lanes.count));
        if self.colours == Colours::Replicated || count < 8 {
            return [target.encode(self.channels(first / 4)); _];
        }
        let mut all = [[0; 8]; SLOTS / 2];
        let rows = &self.payload[self.colours_at..].as_chunks().0[..count / 2];
        for (chunk, own) in all[first / 8..][..count / 8].iter_mut().enumerate() {
            let row = |channel: usize| rows[channel * (count / 8) + chunk];
            *own = target.encode([row(0), row(1), row(2), row(3)]);
        }
        bytemuck::cast(all)
    }

    /// The alpha of the first render target.
    pub fn alpha(&self, lane: usize) -> f32 {
        let given = self.alpha_at.map(|at| self.payload[at + self.own(lane)]);
        f32::from_bits(given.unwrap_or_else(|| self.colour(lane, false)[3]))
    }

    pub fn sample_mask(&self, lane: usize) -> Option<u32> {
        let words: &[u16] = bytemuck::cast_slice(&self.payload[self.masks_at?..]);
        Some(words[lane % self.mask_lanes].into())
    }

    pub fn depth(&self, lane: usize) -> Option<f32> {
        Some(f32::from_bits(
            self.payload[self.depths_at? + self.own(lane)],
        ))
    }

    pub fn stencil(&self, lane: usize) -> Option<u8> {
        Some(bytemuck::cast_slice(&self.payload[self.stencils_at?..])[self.own(lane)])
    }
}
