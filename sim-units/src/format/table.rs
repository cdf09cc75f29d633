//! The numbers of the surface formats.

use super::Numeric::{self, *};
use super::description::{Codec, Format, Packing};

/// A layout's `SURFACE_FORMAT` number for each numeric type.
type Codes = &'static [(u32, Numeric)];

/// The uncompressed formats. A layout names its fields from the lowest bit up.
#[rustfmt::skip]
const PLAIN: &[(&str, Codes)] = &[
    ("R64G64B64A64", &[(407, Float)]),
    ("R32G32B32A32X128", &[(444, Passthru)]),
    ("R64G64B64", &[(408, Float)]),
    ("R32G32B32A32X64", &[(445, Passthru)]),
    ("R32G32B32A32", &[(0, Float), (1, Sint), (2, Uint), (3, Unorm), (4, Snorm),
        (7, Sscaled), (8, Uscaled), (32, Sfixed), (33, Passthru)]),
    ("R64G64", &[(5, Float)]),
    ("R32G32B32X32", &[(6, Float)]),
    ("R32G32B32", &[(64, Float), (65, Sint), (66, Uint), (67, Unorm), (68, Snorm),
        (69, Sscaled), (70, Uscaled), (80, Sfixed)]),
    ("R16G16B16A16", &[(128, Unorm), (129, Snorm), (130, Sint), (131, Uint), (132, Float),
        (147, Sscaled), (148, Uscaled)]),
    ("R32G32", &[(133, Float), (134, Sint), (135, Uint), (139, Unorm), (140, Snorm),
        (149, Sscaled), (150, Uscaled), (151, Float), (160, Sfixed), (161, Passthru)]),
    ("R32X32", &[(136, Float)]),
    ("X32G8X24", &[(137, Uint)]),
    ("L32A32", &[(138, Float)]),
    ("R64", &[(141, Float)]),
    ("R16G16B16X16", &[(142, Unorm), (143, Float)]),
    ("A32X32", &[(144, Float)]),
    ("L32X32", &[(145, Float)]),
    ("I32X32", &[(146, Float)]),
    ("R16G16B16", &[(411, Float), (412, Unorm), (413, Snorm), (414, Sscaled), (415, Uscaled),
        (432, Uint), (433, Sint)]),
    ("B8G8R8A8", &[(192, Unorm), (193, Srgb)]),
    ("R10G10B10A2", &[(194, Unorm), (196, Uint), (435, Snorm), (436, Uscaled), (437, Sscaled),
        (438, Sint)]),
    ("R8G8B8A8", &[(199, Unorm), (200, Srgb), (201, Snorm), (202, Sint), (203, Uint),
        (244, Sscaled), (245, Uscaled)]),
    ("R16G16", &[(204, Unorm), (205, Snorm), (206, Sint), (207, Uint), (208, Float),
        (246, Sscaled), (247, Uscaled)]),
    ("B10G10R10A2", &[(209, Unorm), (439, Snorm), (440, Uscaled), (441, Sscaled), (442, Uint),
        (443, Sint)]),
    ("R11G11B10", &[(211, Float)]),
    ("R32", &[(214, Sint), (215, Uint), (216, Float), (241, Unorm), (242, Snorm),
        (248, Sscaled), (249, Uscaled), (434, Sfixed)]),
    ("R24X8", &[(217, Unorm)]),
    ("X24G8", &[(218, Uint)]),
    ("L32", &[(221, Unorm), (228, Float)]),
    ("A32", &[(222, Unorm), (229, Float)]),
    ("L16A16", &[(223, Unorm), (240, Float)]),
    ("I24X8", &[(224, Unorm)]),
    ("L24X8", &[(225, Unorm)]),
    ("A24X8", &[(226, Unorm)]),
    ("I32", &[(227, Float)]),
    ("B8G8R8X8", &[(233, Unorm), (234, Srgb)]),
    ("R8G8B8X8", &[(235, Unorm), (236, Srgb)]),
    ("R9G9B9E5", &[(237, Float)]),
    ("B10G10R10X2", &[(238, Unorm)]),
    ("R10G10B10X2", &[(243, Uscaled)]),
    ("R8G8B8", &[(403, Unorm), (404, Snorm), (405, Sscaled), (406, Uscaled), (424, Srgb),
        (456, Uint), (457, Sint)]),
    ("B5G6R5", &[(256, Unorm)]),
    ("B5G5R5A1", &[(258, Unorm)]),
    ("B4G4R4A4", &[(260, Unorm)]),
    ("R8G8", &[(262, Unorm), (263, Snorm), (264, Sint), (265, Uint), (284, Sscaled),
        (285, Uscaled)]),
    ("R16", &[(266, Unorm), (267, Snorm), (268, Sint), (269, Uint), (270, Float),
        (286, Sscaled), (287, Uscaled)]),
    ("I16", &[(273, Unorm), (277, Float)]),
    ("L16", &[(274, Unorm), (278, Float)]),
    ("A16", &[(275, Unorm), (279, Float)]),
    ("L8A8", &[(276, Unorm), (280, Srgb), (294, Uint), (295, Sint)]),
    ("B5G5R5X1", &[(282, Unorm)]),
    ("A1B5G5R5", &[(292, Unorm)]),
    ("A4B4G4R4", &[(293, Unorm)]),
    ("R8", &[(320, Unorm), (321, Snorm), (322, Sint), (323, Uint), (329, Sscaled),
        (330, Uscaled)]),
    ("A8", &[(324, Unorm)]),
    ("I8", &[(325, Unorm), (340, Uint), (341, Sint)]),
    ("L8", &[(326, Unorm), (332, Srgb), (338, Uint), (339, Sint)]),
];

/// The compressed formats. A codec's layout only gives its channels and the size of its block. BC6H
/// holds floats, and is listed as `Uscaled` or `Sscaled` only to tell its sign.
#[rustfmt::skip]
const COMPRESSED: &[(Codec, &str, Codes)] = &[
    (Codec::Bc1, "R16G16B16A16", &[(390, Unorm), (395, Srgb)]),
    (Codec::Dxt1, "R16G16B16X16", &[(401, Unorm), (384, Srgb)]),
    (Codec::Bc2, "R32G32B32A32", &[(391, Unorm), (396, Srgb)]),
    (Codec::Bc3, "R32G32B32A32", &[(392, Unorm), (397, Srgb)]),
    (Codec::Bc4, "R64", &[(393, Unorm), (409, Snorm)]),
    (Codec::Bc5, "R64G64", &[(394, Unorm), (410, Snorm)]),
    (Codec::Bc6, "R32G32B32X32", &[(420, Uscaled), (417, Sscaled)]),
    (Codec::Bc7, "R32G32B32A32", &[(418, Unorm), (419, Srgb)]),
    (Codec::Etc2, "R16G16B16X16", &[(425, Unorm), (426, Unorm), (431, Srgb)]),
    (Codec::Etc2Punchthrough, "R16G16B16A16", &[(448, Unorm), (449, Srgb)]),
    (Codec::Etc2Eac, "R32G32B32A32", &[(450, Unorm), (451, Srgb)]),
    (Codec::EacR, "R64", &[(427, Unorm), (429, Snorm)]),
    (Codec::EacRg, "R64G64", &[(428, Unorm), (430, Snorm)]),
    (Codec::Fxt1, "R32G32B32A32", &[(402, Unorm)]),
];

const RAW: u32 = 0x1ff;

pub(super) fn find(code: u32) -> Option<Format> {
    let among = |layout, codes: Codes| {
        let &(_, numeric) = codes.iter().find(|entry| entry.0 == code)?;
        Some(Format::plain(layout, numeric))
    };
    let compressed = |codec, block, format| Format {
        packing: Packing::Compressed(codec),
        block,
        ..format
    };
    match code {
        RAW => Some(Format::R8_UINT),
        // ASTC: bit 6 is clear for sRGB, and the block's sides have three bits each.
        0x200..0x280 => {
            let side = |code: u32| [4, 5, 6, 0, 8, 0, 10, 12][code as usize & 7];
            let block = [side(code >> 3), side(code)];
            let format = Format::plain("R32G32B32A32", if code & 0x40 == 0 { Srgb } else { Unorm });
            (!block.contains(&0)).then(|| compressed(Codec::Astc, block, format))
        }
        _ => PLAIN
            .iter()
            .find_map(|&(layout, codes)| among(layout, codes))
            .or_else(|| {
                COMPRESSED.iter().find_map(|&(codec, layout, codes)| {
                    let block = [if codec == Codec::Fxt1 { 8 } else { 4 }, 4];
                    Some(compressed(codec, block, among(layout, codes)?))
                })
            }),
    }
}
