use eusim_units::{Format, Numeric};
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use crate::{R8G8B8A8_UNORM, Rig, TEXELS};

fn decoded(code: u32, element: u128) -> [f32; 4] {
    bytemuck::cast(Format::new(code).unwrap().decode(&element.to_le_bytes()))
}

fn encoded<T: bytemuck::Pod>(code: u32, channels: [T; 4]) -> u128 {
    let mut bytes = [0; 16];
    Format::new(code)
        .unwrap()
        .encode(bytemuck::cast(channels), &mut bytes);
    u128::from_le_bytes(bytes)
}

#[test]
fn elements_decode() {
    #[rustfmt::skip]
    let cases = [
        ("B8G8R8A8_UNORM", 192, 0x00ff_3300, [1.0, 0.2, 0.0, 0.0]),
        ("B8G8R8X8_UNORM", 233, 0x00ff_3300, [1.0, 0.2, 0.0, 1.0]),
        ("R8G8B8A8_UNORM_SRGB", 200, 0x33ff_0080, [0.215_860_5, 0.0, 1.0, 0.2]),
        ("B5G6R5_UNORM", 256, 0xf81f, [1.0, 0.0, 1.0, 1.0]),
        ("R8G8_SNORM", 263, 0x7f80, [-1.0, 1.0, 0.0, 1.0]),
        ("R10G10B10A2_SSCALED", 437, 0x8000_0bff, [-1.0, 2.0, 0.0, -2.0]),
        ("R11G11B10_FLOAT", 211, 0x7020_03c0, [1.0, 2.0, 0.5, 1.0]),
        ("R9G9B9E5_SHAREDEXP", 237, 16 << 27 | 64 << 18 | 384 << 9 | 256, [1.0, 1.5, 0.25, 1.0]),
        ("R16G16B16_FLOAT", 411, 0xc000_3800_3c00, [1.0, 0.5, -2.0, 1.0]),
        ("R32_SFIXED", 434, 0xffff_8000, [-0.5, 0.0, 0.0, 1.0]),
        ("R64G64_FLOAT", 5, 0x4008 << 112 | 0x3ff8 << 48, [1.5, 3.0, 0.0, 1.0]),
        ("L8A8_UNORM", 276, 0xff33, [0.2, 0.2, 0.2, 1.0]),
        ("I16_UNORM", 273, 0x3333, [0.2; 4]),
        ("A8_UNORM", 324, 0x33, [0.0, 0.0, 0.0, 0.2]),
        ("R24_UNORM_X8", 217, 0xab33_3333, [0.2, 0.0, 0.0, 1.0]),
    ];
    for (name, code, element, wanted) in cases {
        let got = decoded(code, element);
        assert!(
            (0..4).all(|i| (got[i] - wanted[i]).abs() < 1e-7),
            "{name}: {got:?}"
        );
    }
}

#[test]
fn channels_are_clamped_and_rounded_to_nearest() {
    assert_eq!(encoded(R8G8B8A8_UNORM, [0.5, 2.0, -1.0, f32::NAN]), 0xff80);
    assert_eq!(encoded(201, [-2.0f32, 1.0, -0.5, 0.0]), 0xc0_7f81, "SNORM");
    assert_eq!(encoded(200, [0.5f32, 0.0, 1.0, 0.5]), 0x80ff_00bc, "sRGB");
    assert_eq!(encoded(202, [-200i32, 200, -3, 3]), 0x03fd_7f80, "SINT");
    assert_eq!(
        encoded(196, [2000u32, 1, 0, 9]),
        0xc000_07ff,
        "R10G10B10A2_UINT"
    );
    assert_eq!(
        encoded(211, [1e9, -1.0, f32::INFINITY, 0.0]),
        0xf800_07bf,
        "R11G11B10_FLOAT"
    );
    assert_eq!(
        encoded(237, [1.0f32, 1.5, 0.25, 0.0]),
        16 << 27 | 64 << 18 | 384 << 9 | 256
    );
}

#[test]
fn a_mask_keeps_channels() {
    let mut bytes = 0xffffu16.to_le_bytes();
    Format::new(256)
        .unwrap()
        .encode_masked([0; 4], 0b0010, &mut bytes);
    assert_eq!(u16::from_le_bytes(bytes), 0xf81f);
}

#[test]
fn what_was_decoded_survives_encoding() {
    let mut random = Pcg64::seed_from_u64(1);
    let formats = (0..512).filter_map(|code| Some((code, Format::new(code).ok()?)));
    // A single does not hold every 32-bit or 64-bit value.
    let is_exact =
        |format: &Format| format.is_integer() || format.widths().iter().all(|&bits| bits < 32);
    for (code, format) in formats.filter(|(_, format)| !format.is_compressed() && is_exact(format))
    {
        for _ in 0..200 {
            let mut bytes: [u8; 32] = random.random();
            let first = format.decode(&bytes);
            format.encode(first, &mut bytes);
            let has_nan = format.numeric() == Numeric::Float
                && first.iter().any(|&bits| f32::from_bits(bits).is_nan());
            assert!(
                has_nan || format.decode(&bytes) == first,
                "format {code}: {first:x?}"
            );
        }
    }
}

/// The first four texels of a block's top row, channel by channel.
fn top_row(code: u32, block: &[u8]) -> Vec<[f32; 4]> {
    let mut rig = Rig::new(code, [4, 4]);
    rig.memory.write(TEXELS, block).unwrap();
    let response = rig.send(2, 26 << 12 | 1 << 17, 0xf, &[&[0, 1, 2, 3]]);
    response
        .iter()
        .map(|lanes| std::array::from_fn(|x| f32::from_bits(lanes[x])))
        .collect()
}

#[test]
fn blocks_decode() {
    // The endpoints are blue and red, in the order that makes index 3 transparent.
    let bc1 = [0x1f, 0, 0, 0xf8, 0b1111_0100, 0, 0, 0];
    assert_eq!(
        top_row(390, &bc1),
        [
            [0.0, 1.0, 0.0, 0.0],
            [0.0; 4],
            [1.0, 0.0, 0.0, 0.0],
            [1.0, 1.0, 0.0, 0.0]
        ]
    );
    assert_eq!(top_row(401, &bc1)[3], [1.0; 4], "DXT1 without alpha");
    assert_eq!(
        top_row(409, &[0x7f, 0x80, 0b001_000, 0, 0, 0, 0, 0])[0],
        [1.0, -1.0, 1.0, 1.0],
        "BC4_SNORM"
    );
    // ETC's individual mode, with a first modifier of 2.
    let etc = top_row(425, &[0xf0, 0x30, 0x00, 0, 0, 0, 0, 0]);
    assert_eq!(
        [etc[0][0], etc[1][0], etc[2][0], etc[3][0]],
        [1.0, 53.0 / 255.0, 2.0 / 255.0, 1.0]
    );
    // Base 100 and multiplier 2, with the modifiers 14 and -3 of table 0.
    assert_eq!(
        top_row(427, &[100, 0x20, 0xe0, 0, 0, 0, 0, 0])[0][..2],
        [1028.0 / 2047.0, 756.0 / 2047.0],
        "EAC_R11"
    );
    // Chroma mode, whose entries 0 and 1 are blue and red.
    let fxt1 = 2u128 << 125 | 0x7c00 << 79 | 0x1f << 64 | 0b0100;
    assert_eq!(
        top_row(402, &fxt1.to_le_bytes())[..3],
        [[0.0, 1.0, 0.0, 0.0], [0.0; 4], [1.0, 0.0, 1.0, 1.0]]
    );
    let void_extent = 0xffff_0000_3333_ffff_ffff_ffff_ffff_fdfc_u128;
    assert_eq!(
        top_row(576, &void_extent.to_le_bytes()),
        [[1.0; 4], [0.2; 4], [0.0; 4], [1.0; 4]],
        "ASTC"
    );
}

#[test]
fn no_block_panics() {
    let mut random = Pcg64::seed_from_u64(2);
    for code in
        (0..1024).filter(|&code| Format::new(code).is_ok_and(|format| format.is_compressed()))
    {
        for _ in 0..100 {
            let channels = top_row(code, &random.random::<[u8; 16]>());
            assert!(
                channels[3].iter().all(|alpha| (0.0..=1.0).contains(alpha)),
                "format {code}"
            );
        }
    }
}

#[test]
fn typed_reads_give_raw_bits_until_the_hardware_converts_the_format() {
    use eusim_core::platform::Generation::{Gen9, Gen11, Gen12, XeHpg};
    let red = |code, generation| {
        let format = Format::new(code).unwrap().in_typed_reads(generation);
        format.decode(&[0xff, 0x03, 0, 0x80])[0]
    };
    // R8G8B8A8_UNORM, R10G10B10A2_UINT and R8G8B8A8_UINT.
    assert_eq!(
        [red(0xc7, Gen9), red(0xc7, Gen11)],
        [0x8000_03ff, 1f32.to_bits()]
    );
    assert_eq!([red(0xc4, Gen12), red(0xc4, XeHpg)], [0x8000_03ff, 0x3ff]);
    assert_eq!(red(0xcb, Gen9), 0xff);
}
