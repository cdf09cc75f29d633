//! The values that a sampler message returns.

use crate::Channels;
use crate::port::LANES;

/// A message's results by channel and lane, before the surface's channel selects apply.
#[derive(Default)]
pub(super) struct Results(pub [[u32; LANES]; 4]);

impl Results {
    #[inline(always)]
    pub(super) fn set(&mut self, lane: usize, channels: Channels) {
        for (row, value) in self.0.iter_mut().zip(channels) {
            row[lane % LANES] = value;
        }
    }

    pub(super) fn fill(&mut self, channels: Channels) {
        self.0 = channels.map(|value| [value; LANES]);
    }
}
