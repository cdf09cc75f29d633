//! `SURFACE_FORMAT`: how the bits of a texel or a vertex element become four channels, and back.
//!
//! Writes clamp and round to nearest, and a NaN becomes zero except in a float. BC1 to BC3 and ASTC
//! decode to eight bits, and sRGB ASTC can be one step off. Every page of a sparse surface is
//! resident.

mod bytes;
mod compressed;
mod description;
mod number;
mod table;

pub(crate) use self::bytes::ByteDecoder;
pub(crate) use self::compressed::BlockCache;
pub use self::description::{Channels, Format, Numeric};
use self::description::{Field, Packing};
use self::number::{FROM_SRGB, FROM_UNORM8, from_shared_exponent, to_shared_exponent, to_unorm8};
pub use self::number::{from_srgb, to_srgb};
use crate::UnitError;
use eusim_core::platform::Generation;

impl Format {
    pub const R8_UINT: Self = Self::plain("R8", Numeric::Uint);
    pub const R16_UNORM: Self = Self::plain("R16", Numeric::Unorm);
    pub const R24_UNORM_X8: Self = Self::plain("R24X8", Numeric::Unorm);
    pub const R32_FLOAT: Self = Self::plain("R32", Numeric::Float);

    /// The format with this `SURFACE_FORMAT` number.
    pub fn new(code: u32) -> Result<Self, UnitError> {
        table::find(code).ok_or_else(|| UnitError::NotModelled(format!("surface format {code:#x}")))
    }

    /// A format whose elements of 1, 2, 4, 8, 12 or 16 bytes are moved unchanged.
    pub const fn raw(bytes: u32) -> Self {
        let layout = match bytes {
            1 => "R8",
            2 => "R16",
            4 => "R32",
            8 => "R32G32",
            12 => "R32G32B32",
            _ => "R32G32B32A32",
        };
        Self::plain(layout, Numeric::Uint)
    }

    /// The format as a typed read decodes it. The hardware converts normalised channels from Gen11
    /// on, and packed ones from XeHPG on. Before that it gives the raw bits, which ANV's shaders
    /// unpack.
    pub fn in_typed_reads(self, generation: Generation) -> Self {
        let caps = generation.caps();
        let converts = match self.numeric {
            _ if self.widths().iter().any(|width| width % 8 != 0) => {
                caps.typed_reads_convert_packed
            }
            Numeric::Unorm | Numeric::Snorm => caps.typed_reads_convert_normalised,
            _ => true,
        };
        match converts {
            true => self,
            false => Self::raw(self.bytes.into()),
        }
    }

    /// An uncompressed format. `layout`, such as "B5G6R5", names the fields from the lowest bit up.
    /// L (luminance) fills three channels, I (intensity) four, and padding such as X none.
    const fn plain(layout: &str, numeric: Numeric) -> Self {
        let layout = layout.as_bytes();
        let mut fields = [Field { shift: 0, width: 0 }; 4];
        let (mut at, mut shift) = (0, 0);
        while at < layout.len() {
            let (mut channel, end) = match layout[at] {
                b'R' => (0, 1),
                b'G' => (1, 2),
                b'B' => (2, 3),
                b'A' => (3, 4),
                b'L' => (0, 3),
                b'I' => (0, 4),
                _ => (0, 0),
            };
            let mut width = 0;
            at += 1;
            while at < layout.len() && layout[at].is_ascii_digit() {
                width = 10 * width + (layout[at] - b'0');
                at += 1;
            }
            while channel < end {
                fields[channel] = Field {
                    shift: shift as u8,
                    width,
                };
                channel += 1;
            }
            shift += width as u32;
        }
        let packing = match (numeric, shift, fields[2].width) {
            (Numeric::Unorm | Numeric::Srgb, 32, 8) => Packing::Bytes,
            (_, _, 9) => Packing::SharedExponent,
            _ => Packing::Fields,
        };
        Self {
            numeric,
            packing,
            fields,
            bytes: (shift / 8) as u8,
            block: [1, 1],
        }
    }

    /// The size of an element: a texel, or a compressed block.
    #[inline]
    pub const fn bytes(&self) -> usize {
        self.bytes as usize
    }

    /// The width and height of an element, in texels.
    pub fn block(&self) -> [u32; 2] {
        self.block.map(u32::from)
    }

    #[inline]
    pub const fn numeric(&self) -> Numeric {
        self.numeric
    }

    #[inline]
    pub const fn is_integer(&self) -> bool {
        matches!(
            self.numeric,
            Numeric::Uint | Numeric::Sint | Numeric::Passthru
        )
    }

    pub const fn is_compressed(&self) -> bool {
        matches!(self.packing, Packing::Compressed(_))
    }

    /// The width of each channel in bits, or 0 if the format lacks the channel.
    pub fn widths(&self) -> [u32; 4] {
        self.fields.map(|field| field.width.into())
    }

    /// The value 1 in a channel.
    #[inline]
    pub const fn one(&self) -> u32 {
        if self.is_integer() { 1 } else { 1f32.to_bits() }
    }

    /// The texel that an out-of-bounds read gives: zeros, with alpha 1 if the format lacks alpha.
    pub(crate) const fn blank(&self) -> Channels {
        [
            0,
            0,
            0,
            if self.fields[3].width == 0 {
                self.one()
            } else {
                0
            },
        ]
    }

    /// Reads the uncompressed element that `bytes` starts with. Absent channels are 0, 0, 0 and 1,
    /// and sRGB becomes linear.
    #[inline(always)]
    pub fn decode(&self, bytes: &[u8]) -> Channels {
        match self.packing {
            Packing::Bytes => self.byte_decoder().decode(bytes),
            _ => self.decode_fields(bytes),
        }
    }

    pub(crate) fn is_bytes(&self) -> bool {
        self.packing == Packing::Bytes
    }

    #[inline(always)]
    pub(crate) fn byte_decoder(&self) -> ByteDecoder {
        ByteDecoder {
            colour: if self.numeric == Numeric::Srgb {
                &FROM_SRGB
            } else {
                &FROM_UNORM8
            },
            is_srgb: self.numeric == Numeric::Srgb,
            is_bgr: self.fields[0].shift != 0,
            opaque: if self.fields[3].width == 0 { 0xff } else { 0 },
        }
    }

    fn decode_fields(&self, bytes: &[u8]) -> Channels {
        let bytes = &bytes[..self.bytes()];
        if self.packing == Packing::SharedExponent {
            return from_shared_exponent(little_endian(bytes) as u32);
        }
        let mut channels = [0, 0, 0, self.one()];
        for (index, Field { shift, width }) in self.fields.into_iter().enumerate() {
            if width != 0 {
                // No field crosses a multiple of 64 bits.
                let word = little_endian(&bytes[usize::from(shift / 64) * 8..]) >> (shift % 64);
                channels[index] = self.numeric_of(index).decode(word, width.into());
            }
        }
        channels
    }

    /// Writes the uncompressed element that `bytes` starts with, clamping and rounding to nearest.
    #[inline]
    pub fn encode(&self, channels: Channels, bytes: &mut [u8]) {
        self.encode_masked(channels, 0xf, bytes);
    }

    /// Like [`Format::encode`], but keeps the channels whose bits in `mask` are clear. Red is bit 0.
    #[inline(always)]
    pub fn encode_masked(&self, channels: Channels, mask: u8, bytes: &mut [u8]) {
        if !self.is_unorm_bytes() || mask != 0xf {
            return self.encode_fields(channels, mask, bytes);
        }
        let [word] = self.encode_bytes(channels.map(|channel| [channel]));
        bytes[..4].copy_from_slice(&word.to_le_bytes());
    }

    #[inline(always)]
    pub(crate) fn is_unorm_bytes(&self) -> bool {
        (self.packing, self.numeric) == (Packing::Bytes, Numeric::Unorm)
    }

    /// Encodes `N` texels, given by channel and then lane. The format must satisfy
    /// [`Self::is_unorm_bytes`].
    #[inline(always)]
    pub(crate) fn encode_bytes<const N: usize>(&self, channels: [[u32; N]; 4]) -> [u32; N] {
        // Whole vectors come only from code that is compiled for wide ones.
        match N == 8 && eusim_core::host::has_wide_vectors() {
            true => self.encode_bytes_by::<N, true>(channels),
            false => self.encode_bytes_by::<N, false>(channels),
        }
    }

    #[inline(always)]
    fn encode_bytes_by<const N: usize, const HAS_FMA: bool>(
        &self,
        [r, g, b, a]: [[u32; N]; 4],
    ) -> [u32; N] {
        let red = u32::from(self.fields[0].shift);
        let kept = if self.fields[3].width == 0 {
            0xff_ffff
        } else {
            !0
        };
        let mut words = [0; N];
        for lane in 0..N {
            words[lane] = to_unorm8::<HAS_FMA>(r[lane]) << red
                | to_unorm8::<HAS_FMA>(g[lane]) << 8
                | to_unorm8::<HAS_FMA>(b[lane]) << (16 - red)
                | to_unorm8::<HAS_FMA>(a[lane]) << 24 & kept;
        }
        words
    }

    fn encode_fields(&self, channels: Channels, mask: u8, bytes: &mut [u8]) {
        let bytes = &mut bytes[..self.bytes()];
        if self.packing == Packing::SharedExponent {
            return bytes.copy_from_slice(&to_shared_exponent(channels).to_le_bytes());
        }
        let mut words = [0; 4];
        if mask != 0xf {
            bytemuck::bytes_of_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        }
        // Red is written last: luminance and intensity share a field among channels, and keep red.
        for index in (0..4).rev() {
            let Field { shift, width } = self.fields[index];
            if width != 0 && mask >> index & 1 != 0 {
                let field = u64::MAX >> (64 - width) << (shift % 64);
                let value = self.numeric_of(index).encode(channels[index], width.into());
                let word: &mut u64 = &mut words[usize::from(shift / 64)];
                *word = *word & !field | value << (shift % 64) & field;
            }
        }
        match bytes.as_chunks_mut() {
            ([dword], []) => *dword = (words[0] as u32).to_le_bytes(),
            _ => bytes.copy_from_slice(&bytemuck::bytes_of(&words)[..bytes.len()]),
        }
    }

    #[inline(always)]
    fn numeric_of(&self, channel: usize) -> Numeric {
        match (self.numeric, channel) {
            (Numeric::Srgb, 3) => Numeric::Unorm,
            (numeric, _) => numeric,
        }
    }
}

/// Reads a little-endian number from at most the first eight bytes.
#[inline(always)]
fn little_endian(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h, ..] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => bytes
            .iter()
            .rfold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}
