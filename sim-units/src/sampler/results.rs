//! The values that a sampler message returns.

use eusim_core::host::with_wide_vectors;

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

    /// Copies the first `ROW` bytes of each channel, if that is just what `response` has room for.
    #[inline(always)]
    pub(super) fn copy_to<const ROW: usize>(&self, response: &mut [u8]) -> bool {
        let Ok(rows) = <&mut [[u8; ROW]; 4]>::try_from(response.as_chunks_mut().0) else {
            return false;
        };
        with_wide_vectors(
            #[inline(always)]
            || {
                for (row, results) in rows.iter_mut().zip(&self.0) {
                    row.copy_from_slice(&bytemuck::bytes_of(results)[..ROW]);
                }
            },
        );
        true
    }

    pub(super) fn fill(&mut self, channels: Channels) {
        self.0 = channels.map(|value| [value; LANES]);
    }
}
