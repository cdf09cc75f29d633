//! What describes a surface format: its channels' places, meaning and compression.

/// Red, green, blue and alpha: integers if the format [is one](Format::is_integer), or the bits of
/// floats.
pub type Channels = [u32; 4];

/// What the bits of a channel mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numeric {
    Unorm,
    /// Colour channels are sRGB, and alpha is `Unorm`.
    Srgb,
    Snorm,
    Uint,
    Sint,
    Float,
    Uscaled,
    Sscaled,
    /// 16.16 fixed point.
    Sfixed,
    /// Dwords that are copied. An element of more than 16 bytes decodes to its first four.
    Passthru,
}

/// A way to compress blocks of texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Codec {
    Bc1,
    /// BC1 whose transparent texels are opaque.
    Dxt1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc6,
    Bc7,
    Etc2,
    Etc2Punchthrough,
    Etc2Eac,
    EacR,
    EacRg,
    Fxt1,
    Astc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Packing {
    Fields,
    /// Four normalised 8-bit channels, which are common enough to have a fast path.
    Bytes,
    SharedExponent,
    Compressed(Codec),
}

/// Where a channel lies in its element, in bits. The width is 0 if the format lacks the channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Field {
    pub shift: u8,
    pub width: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub(super) numeric: Numeric,
    pub(super) packing: Packing,
    pub(super) fields: [Field; 4],
    pub(super) bytes: u8,
    pub(super) block: [u8; 2],
}
