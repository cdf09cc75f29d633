//! Blocks of compressed texels.

use astc_decode::{Footprint, astc_decode_block};
use texture2ddecoder as etc;

use super::description::{Channels, Codec, Format, Numeric, Packing};
use super::number::{FROM_SRGB, FROM_UNORM8};

/// A decoded block, row by row. The largest block is ASTC's, of 12x12 texels.
type Texels = [[f32; 4]; 12 * 12];

/// A cache of recently decoded blocks, keyed by their format and compressed bits.
#[derive(Default)]
pub(crate) struct BlockCache(Vec<(Option<(Format, u128)>, Texels)>);

impl BlockCache {
    /// Texel `index` of a compressed block, which the caller pads to 16 bytes with zeros.
    pub fn texel(&mut self, format: &Format, block: [u8; 16], index: usize) -> Channels {
        const SLOT_BITS: u32 = 5;
        if self.0.is_empty() {
            self.0.resize(1 << SLOT_BITS, (None, [[0.0; 4]; _]));
        }
        let bits = u128::from_le_bytes(block);
        let slot = (bits as u64 ^ (bits >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            >> (64 - SLOT_BITS);
        let (key, texels) = &mut self.0[slot as usize];
        if *key != Some((*format, bits)) {
            *key = Some((*format, bits));
            decode(format, &block, texels);
        }
        bytemuck::cast(texels[index])
    }
}

fn decode(format: &Format, block: &[u8; 16], texels: &mut Texels) {
    let Packing::Compressed(codec) = format.packing else {
        unreachable!("only compressed formats have blocks");
    };
    let signed = matches!(format.numeric, Numeric::Snorm | Numeric::Sscaled);
    let mut rgba = [[0u8; 4]; 12 * 12];
    let bytes = rgba.as_flattened_mut();
    let mut from_bgra = |decode: fn(&[u8], &mut [u32])| {
        let mut words = [0; 16];
        decode(block, &mut words);
        let swapped = words.map(|word| word.to_be().rotate_right(8));
        bytes[..64].copy_from_slice(bytemuck::bytes_of(&swapped));
    };
    match codec {
        Codec::Bc4 | Codec::Bc5 | Codec::EacR | Codec::EacRg => {
            texels[..16].fill([0.0, 0.0, 0.0, 1.0]);
            for (channel, half) in block[..format.bytes()].as_chunks().0.iter().enumerate() {
                let mut values = [0.0; 16];
                match codec {
                    Codec::Bc4 | Codec::Bc5 => bcdec_rs::bc4_float(half, &mut values, 4, signed),
                    _ => values = eac(half, signed),
                }
                texels
                    .iter_mut()
                    .zip(values)
                    .for_each(|(texel, value)| texel[channel] = value.max(-1.0));
            }
            return;
        }
        Codec::Bc6 => {
            let mut rgb = [[0.0; 3]; 16];
            bcdec_rs::bc6h_float(block, rgb.as_flattened_mut(), 4 * 3, signed);
            return texels[..16].copy_from_slice(&rgb.map(|[r, g, b]| [r, g, b, 1.0]));
        }
        Codec::Etc2 => from_bgra(etc::decode_etc2_rgb_block),
        Codec::Etc2Punchthrough => from_bgra(etc::decode_etc2_rgba1_block),
        Codec::Etc2Eac => from_bgra(etc::decode_etc2_rgba8_block),
        Codec::Bc1 | Codec::Dxt1 => bcdec_rs::bc1(block, bytes, 16),
        Codec::Bc2 => bcdec_rs::bc2(block, bytes, 16),
        Codec::Bc3 => bcdec_rs::bc3(block, bytes, 16),
        Codec::Bc7 => bcdec_rs::bc7(block, bytes, 16),
        Codec::Fxt1 => {
            (0..32).for_each(|at| rgba[at] = fxt1(u128::from_le_bytes(*block), at as u32))
        }
        Codec::Astc => {
            // An illegal block gives the error colour.
            let [width, height] = format.block();
            astc_decode_block(block, Footprint::new(width, height), |x, y, texel| {
                rgba[(y * width + x) as usize] = texel;
            });
        }
    }
    let colour = if format.numeric == Numeric::Srgb {
        &*FROM_SRGB
    } else {
        &FROM_UNORM8
    };
    let count = usize::from(format.block[0] * format.block[1]);
    for (texel, bytes) in texels.iter_mut().zip(&rgba[..count]) {
        let [r, g, b, a] = bytes.map(usize::from);
        *texel = match (codec, a) {
            (Codec::Etc2Punchthrough, 0) => [0.0; 4],
            (Codec::Dxt1, _) => [colour[r], colour[g], colour[b], 1.0],
            _ => [colour[r], colour[g], colour[b], FROM_UNORM8[a]],
        };
    }
}

/// Decodes one 11-bit channel of an EAC block.
fn eac(block: &[u8; 8], signed: bool) -> [f32; 16] {
    // EAC has the same modifiers as ETC2's alpha. Decoding the block as alpha, with a base of 128
    // and a multiplier of 1, gives each texel's modifier plus 128.
    let (mut probe, mut modifiers) = (*block, [0; 16]);
    (probe[0], probe[1]) = (128, 0x10 | block[1] & 0xf);
    etc::decode_etc2_a8_block(&probe, &mut modifiers);
    let multiplier = (8 * i32::from(block[1] >> 4)).max(1);
    let (base, least, most) = match signed {
        true => (8 * i32::from(block[0] as i8).max(-127), -1023, 1023),
        false => (8 * i32::from(block[0]) + 4, 0, 2047),
    };
    modifiers.map(|word| {
        (base + multiplier * ((word >> 24) as i32 - 128)).clamp(least, most) as f32 / most as f32
    })
}

/// Decodes texel `at` of an FXT1 block: two halves of 4x4 texels, whose coding mode is in the top
/// three bits.
fn fxt1(block: u128, at: u32) -> [u8; 4] {
    let field = |low: u32, width: u32| (block >> low) as u32 & ((1 << width) - 1);
    let widen = |value: u32, max: u32| (value * 255 + max / 2) / max;
    let five = |low| widen(field(low, 5), 31);
    let colour = |low| [five(low + 10), five(low + 5), five(low), 255];
    let blend = |from: [u32; 4], to: [u32; 4], step: u32, steps: u32| {
        std::array::from_fn(|i| ((steps - step) * from[i] + step * to[i] + steps / 2) / steps)
    };
    let half = at >> 2 & 1;
    let texel = 16 * half + 4 * (at / 8) + at % 4;
    let index = field(2 * texel, 2);
    let entry = |number: u32| colour(64 + 15 * number);
    let with_alpha = |number: u32| {
        let [r, g, b, _] = entry(number);
        [r, g, b, five(109 + 5 * number)]
    };
    let with_green = |number: u32, lowest: u32| {
        let [r, _, b, a] = entry(number);
        [r, widen(field(69 + 15 * number, 5) << 1 | lowest, 63), b, a]
    };
    let green = field(125 + half, 1);
    let value = match (field(125, 3), field(124, 1), index) {
        (0 | 1, ..) => match field(3 * texel, 3) {
            7 => [0; 4],
            step => blend(colour(96), colour(111), step, 6),
        },
        (2, ..) => entry(index),
        (3, 1, _) => blend(with_alpha(2 * half), with_alpha(1), index, 3),
        (3, _, 3) | (_, 1, 3) => [0; 4],
        (3, ..) => with_alpha(index),
        (_, 1, _) => blend(entry(2 * half), with_green(2 * half + 1, green), index, 2),
        _ => {
            let first = with_green(2 * half, green ^ field(32 * half + 1, 1));
            blend(first, with_green(2 * half + 1, green), index, 3)
        }
    };
    value.map(|channel| channel as u8)
}
