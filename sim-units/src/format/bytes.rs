//! Formats of four normalised bytes, which most textures have.

use super::Channels;
use super::number::FROM_UNORM8;

/// Decodes a format of four normalised bytes, whose last is alpha.
#[derive(Clone, Copy)]
pub(crate) struct ByteDecoder {
    pub(super) colour: &'static [f32; 256],
    pub(super) is_srgb: bool,
    pub(super) is_bgr: bool,
    /// ORed into the alpha byte: 0xff if that byte is only padding, and otherwise 0.
    pub(super) opaque: u8,
}

impl ByteDecoder {
    #[inline(always)]
    pub fn decode(&self, bytes: &[u8]) -> Channels {
        let colour = |at: usize| self.colour[usize::from(bytes[at])];
        let (red, alpha) = (
            2 * usize::from(self.is_bgr),
            usize::from(bytes[3] | self.opaque),
        );
        bytemuck::cast([colour(red), colour(1), colour(2 - red), FROM_UNORM8[alpha]])
    }

    /// Each channel's sum over some vectors of texels, each texel times its share.
    #[inline(always)]
    pub fn weighted_sums(&self, texels: &[[u32; 8]], shares: &[[f32; 8]]) -> [[f32; 8]; 4] {
        // For every byte this rounds as a division by 255 does, and it is much faster.
        let unorm = |byte: u32| byte as i32 as f32 * 3.0 * (1.0 / 765.0);
        let alpha = weighted_sum(texels, shares, |texel| {
            unorm(texel >> 24 | u32::from(self.opaque))
        });
        let [first, green, third] = match self.is_srgb {
            true => colour_sums(texels, shares, |byte| self.colour[byte as usize]),
            false => colour_sums(texels, shares, unorm),
        };
        match self.is_bgr {
            true => [third, green, first, alpha],
            false => [first, green, third, alpha],
        }
    }
}

/// The weighted sums of the texels' three low bytes.
#[inline(always)]
fn colour_sums(
    texels: &[[u32; 8]],
    shares: &[[f32; 8]],
    decode: impl Fn(u32) -> f32,
) -> [[f32; 8]; 3] {
    [
        weighted_sum(texels, shares, |texel| decode(texel & 0xff)),
        weighted_sum(texels, shares, |texel| decode(texel >> 8 & 0xff)),
        weighted_sum(texels, shares, |texel| decode(texel >> 16 & 0xff)),
    ]
}

#[inline(always)]
fn weighted_sum(texels: &[[u32; 8]], shares: &[[f32; 8]], value: impl Fn(u32) -> f32) -> [f32; 8] {
    let mut sums = [-0.0; 8];
    for (texels, shares) in texels.iter().zip(shares) {
        for lane in 0..8 {
            sums[lane] += value(texels[lane]) * shares[lane];
        }
    }
    sums
}
