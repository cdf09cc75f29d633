use std::collections::HashSet;

use eusim_core::platform::Generation::{self, Gen9, Gen11, Xe2, XeHpg};
use eusim_units::{Dimension, Format, Image, ImageLayout, Tiling};

fn flat(bytes: u32, tiling: Tiling, pitch: u32) -> ImageLayout {
    ImageLayout::flat(0, Format::raw(bytes), tiling, [512, 512], pitch)
}

fn image(layout: ImageLayout, generation: Generation) -> Image {
    Image::new(layout, generation).unwrap()
}

#[test]
fn tiles_are_as_the_manuals_draw_them() {
    /// An offset within a tile, from a byte and a row.
    type Within = fn(u64, u64) -> u64;
    let tilings: [(_, _, Within); 4] = [
        (Tiling::X, [512, 8], |x, y| 512 * y + x),
        (Tiling::Y, [128, 32], |x, y| x / 16 * 512 + 16 * y + x % 16),
        // Cache lines of 16x4 bytes, in blocks of four by two, of which two lie side by side.
        (Tiling::Tile4, [128, 32], |x, y| {
            512 * (y / 8 * 2 + x / 64) + 64 * (y / 4 % 2 * 4 + x / 16 % 4) + y % 4 * 16 + x % 16
        }),
        (Tiling::W, [64, 64], |x, y| {
            512 * (x / 8)
                + 64 * (y / 8)
                + 32 * (y / 4 % 2)
                + 16 * (x / 4 % 2)
                + 8 * (y / 2 % 2)
                + 4 * (x / 2 % 2)
                + 2 * (y % 2)
                + x % 2
        }),
    ];
    for (tiling, [width, height], within) in tilings {
        let plane = image(
            flat(1, tiling, if tiling == Tiling::W { 2048 } else { 1024 }),
            Gen9,
        )
        .plane(0, 0, 0);
        for (x, y) in (0..1024)
            .step_by(7)
            .flat_map(|x| (0..130).map(move |y| (x, y)))
        {
            let tile = y / height * (1024 / width) + x / width;
            assert_eq!(
                plane.address(x as u32, y as u32),
                4096 * tile + within(x % width, y % height),
                "{tiling:?} {x} {y}"
            );
        }
    }
}

#[test]
fn levels_lie_below_and_then_to_the_right() {
    let layout = ImageLayout {
        qpitch: 772,
        ..flat(4, Tiling::Linear, 2048)
    };
    let start = |level, layer| image(layout, Gen9).address([0, 0, layer], level, 0);
    let corners = [
        [0, 0],
        [0, 512],
        [256, 512],
        [256, 640],
        [256, 704],
        [256, 736],
        [256, 752],
        [256, 760],
        [256, 764],
        [256, 768],
    ];
    for (level, [x, y]) in (0..).zip(corners) {
        assert_eq!(start(level, 3), 4 * x + 2048 * (y + 3 * 772));
    }
}

#[test]
fn linear_1d_levels_follow_one_another() {
    let mut layout = ImageLayout {
        dimension: Dimension::D1,
        size: [100, 1, 1],
        qpitch: 256,
        ..flat(4, Tiling::Linear, 1)
    };
    layout.align([1, 1], Gen9);
    assert_eq!(
        image(layout, Gen9).address([5, 0, 2], 2, 0),
        4 * (2 * 256 + 128 + 64 + 5)
    );
}

#[test]
fn samples_are_slices_or_interleaved() {
    let planes = ImageLayout {
        samples: 4,
        qpitch: 8,
        ..flat(1, Tiling::Linear, 100)
    };
    assert_eq!(
        image(planes, Gen9).address([3, 2, 1], 0, 2),
        100 * (6 * 8 + 2) + 3
    );
    let interleaved = |samples| {
        image(
            ImageLayout {
                samples,
                interleaved: true,
                ..planes
            },
            Gen9,
        )
    };
    assert_eq!(interleaved(4).address([3, 2, 0], 0, 2), 100 * 6 + 5);
    assert_eq!(interleaved(16).address([3, 2, 0], 0, 13), 100 * 12 + 15);
}

#[test]
fn no_two_texels_of_an_image_with_a_mip_tail_meet() {
    use Tiling::{Tile64, Ys};
    for (generation, tiling) in [(Gen9, Ys), (Gen11, Ys), (XeHpg, Tile64), (Xe2, Tile64)] {
        for bytes in [1, 2, 4, 8, 16] {
            let base = ImageLayout {
                qpitch: 256,
                size: [20, 20, 1],
                ..flat(bytes, tiling, 2048)
            };
            let multisampled = [2, 4, 8, 16].map(|samples| (ImageLayout { samples, ..base }, 1));
            let flat_tail = ImageLayout {
                size: [32, 32, 1],
                mip_tail: 0,
                ..base
            };
            let volume_tail = ImageLayout {
                dimension: Dimension::D3,
                size: [8, 8, 8],
                ..flat_tail
            };
            for (layout, levels) in multisampled
                .into_iter()
                .chain([(flat_tail, 6), (volume_tail, 4)])
            {
                let (image, mut seen) = (image(layout, generation), HashSet::new());
                for (level, sample) in (0..levels)
                    .flat_map(|level| (0..layout.samples).map(move |sample| (level, sample)))
                {
                    let [width, height, depth] = layout.level_size(level);
                    for at in 0..width * height * depth {
                        let address = image.address(
                            [at % width, at / width % height, at / width / height],
                            level,
                            sample,
                        );
                        assert!(
                            seen.insert(address) && (levels == 1 || address < 1 << 16),
                            "{layout:?}"
                        );
                    }
                }
            }
        }
    }
}

/// The shapes and the slots are those of Mesa's isl.
#[test]
fn yf_and_ys_tiles_follow_the_element_s_size() {
    for (tiling, bytes, [width, height], size) in [
        (Tiling::Yf, 1, [64, 64], 1 << 12),
        (Tiling::Yf, 4, [32, 32], 1 << 12),
        (Tiling::Yf, 16, [16, 16], 1 << 12),
        (Tiling::Ys, 2, [256, 128], 1 << 16),
        (Tiling::Ys, 8, [128, 64], 1 << 16),
    ] {
        let image = image(flat(bytes, tiling, 2 * width * bytes), Gen9);
        let address = |x, y| image.address([x, y, 0], 0, 0);
        assert_eq!(address(width - 1, height - 1), size - u64::from(bytes));
        assert_eq!([address(width, 0), address(0, height)], [size, 2 * size]);
    }
    for (generation, dimension, level, slot) in [
        (Gen9, Dimension::D2, 0, [16, 0, 0]),
        (Gen9, Dimension::D2, 7, [4, 4, 0]),
        (Gen11, Dimension::D2, 7, [0, 0, 0]),
        (Gen9, Dimension::D3, 5, [4, 0, 2]),
        (Gen11, Dimension::D3, 2, [0, 4, 4]),
    ] {
        let whole = ImageLayout {
            dimension,
            ..flat(4, Tiling::Yf, 128)
        };
        let tail = ImageLayout {
            mip_tail: 0,
            ..whole
        };
        assert_eq!(
            image(tail, generation).address([0; 3], level, 0),
            image(whole, generation).address(slot, 0, 0)
        );
    }
}
