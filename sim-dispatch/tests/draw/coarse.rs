//! Coarse pixel shading. The rules are those of Vulkan's fragment shading rates.

use eusim_core::draw::*;
use eusim_core::machine::Machine;

use crate::merger::buffer;
use crate::{Rig, SPARE, Vertex, at, everywhere};

const COARSE_WRITE: &str = "sendc(8) nullUD g112UD nullUD 0x08071400 0x0 render { align1 @1 EOT };";
/// Red is the width plus 256 times the height.
const ACTUAL_SIZE: &str = "mov(8) g112<1>F g1.0<0,1,0>UW { align1 1Q };";

/// `code` leaves red in g112. The barycentrics are in g2 and g3, and what `words` add follows them.
fn coarse(platform: &str, size: [u8; 2], words: &str, code: &str) -> Rig {
    let mut rig = Rig::adding(Topology::TriangleList).with(&format!("coarse {words}"));
    rig.machine = Machine::builtin(platform).unwrap();
    rig.code[0] = format!("{code}\n{COARSE_WRITE}");
    rig.draw.coarse.rates = vec![ShadingRate {
        size: size.map(f32::from),
        ..ShadingRate::default()
    }];
    rig
}

/// A triangle that covers the pixels with x + y < 21. Its barycentrics are X and Y over 21.25.
fn corner() -> [Vertex; 3] {
    [[0.0, 0.0], [21.25, 0.0], [0.0, 21.25]].map(|[x, y]| at(x, y, 0.5, [0.0; 4]))
}

fn in_corner(x: usize, y: usize, red: f32) -> f32 {
    if x + y < 21 { red } else { 0.0 }
}

fn centre(pixel: usize, side: u8) -> f32 {
    ((pixel / usize::from(side)) as f32 + 0.5) * f32::from(side)
}

#[test]
fn covered_pixels_get_what_was_shaded_at_their_coarse_pixel_s_centre() {
    for size in (0..9).map(|n| [1 << (n % 3), 1 << (n / 3)]) {
        let code = "mul(8) g112<1>F g2<8,8,1>F 21.25F { align1 1Q };
            mul(8) g113<1>F g3<8,8,1>F 2125F { align1 1Q };
            add(8) g112<1>F g112<8,8,1>F g113<8,8,1>F { align1 1Q @1 };";
        let mut rig = coarse("tgl", size, "", code);
        let shaded = rig.run(&corner()).statistics.ps_invocations;
        rig.expect(0.01, |x, y| {
            in_corner(x, y, centre(x, size[0]) + 100.0 * centre(y, size[1]))
        });
        let rows = (0..21).step_by(size[1].into());
        assert_eq!(
            shaded,
            rows.map(|y: u64| (21 - y).div_ceil(size[0].into())).sum()
        );
    }
}

#[test]
fn depth_is_still_tested_at_each_pixel() {
    for tests in [TestOrder::Early, TestOrder::Late] {
        let mut rig = coarse("tgl", [4, 4], "", ACTUAL_SIZE);
        rig.draw.pixel.tests = tests;
        rig.draw.depth_stencil = DepthStencil {
            depth_buffer: Some((DepthFormat::Float32, buffer(SPARE[0]))),
            depth_test: Comparison::Greater,
            depth_write: true,
            ..DepthStencil::default()
        };
        rig.run(&[corner(), everywhere(0.25, [0.0; 4])].concat());
        rig.expect(0.0, |_, _| 0x404 as f32);
    }
}

#[test]
fn a_size_that_the_hardware_lacks_falls_back_and_the_payload_has_both() {
    let requested = "mov(8) g112<1>F g4.0<0,1,0>F { align1 1Q };";
    for (platform, size, samples, actual) in [
        ("tgl", [4, 1], 1, 0x104),
        ("dg2", [4, 1], 1, 0x102),
        ("dg2", [4, 4], 2, 0x402),
        ("dg2", [4, 4], 4, 0x202),
        ("dg2", [2, 2], 8, 0x101),
    ] {
        for (code, red) in [(ACTUAL_SIZE, actual as f32), (requested, size[0].into())] {
            let mut rig = coarse(platform, size, "requested-coarse-size", code);
            (rig.draw.raster.samples, rig.draw.raster.sample_mask) = (vec![[8, 8]; samples], 1);
            rig.run(&corner());
            rig.expect(0.0, |x, y| in_corner(x, y, red));
        }
    }
}

#[test]
fn the_combiners_take_the_primitive_s_size_and_then_the_tile_s() {
    use Combiner::*;
    // The draw asks for 2x1, the primitive for 1x2, the second tile for 2x2 and the others for 1x1.
    for (combiners, of_second_tile, elsewhere) in [
        ([Passthrough, Passthrough], 0x102, 0x102),
        ([Override, Passthrough], 0x201, 0x201),
        ([HighQuality, LowQuality], 0x202, 0x101),
        ([LowQuality, Relative], 0x404, 0x202),
        ([Relative, HighQuality], 0x202, 0x101),
        ([Passthrough, Relative], 0x204, 0x102),
        ([Override, Override], 0x202, 0x101),
    ] {
        let mut rig = coarse("dg2", [2, 1], "", ACTUAL_SIZE);
        rig.draw.coarse.rates[0].combiners = combiners;
        rig.draw.coarse.size_buffer = Some(buffer(SPARE[0]));
        rig.memory.write(SPARE[0] + 1, &[0b0101]).unwrap();
        let mut vertices = corner();
        vertices[0][0][0] = f32::from_bits(0x4000_3c00);
        rig.run(&vertices);
        rig.expect(0.0, |x, y| {
            let size = if (x / 8, y / 8) == (1, 0) {
                of_second_tile
            } else {
                elsewhere
            };
            in_corner(x, y, size as f32)
        });
    }
}

#[test]
fn a_sample_mask_has_a_bit_for_each_pixel_coming_in_and_going_out() {
    let mut rig = coarse(
        "tgl",
        [2, 2],
        "sample-mask",
        "mov(8) g112<1>F g4<8,8,1>UD { align1 1Q };",
    );
    rig.run(&corner());
    // On the diagonal, only a coarse pixel's first pixel is covered.
    rig.expect(0.0, |x, y| {
        in_corner(x, y, if x / 2 + y / 2 == 10 { 8.0 } else { 15.0 })
    });

    let code = "mov(16) g111<1>UW 0x0004UW { align1 WE_all 1H };\n".to_owned() + ACTUAL_SIZE;
    let mut rig = coarse("tgl", [2, 2], "", &code);
    rig.code[0] = rig.code[0].replace("g112UD nullUD 0x08", "g111UD nullUD 0x0a");
    rig.draw.pixel.computes_mask = true;
    rig.run(&corner());
    rig.expect(0.0, |x, y| {
        in_corner(x, y, if (x % 2, y % 2) == (1, 0) { 514.0 } else { 0.0 })
    });
}

#[test]
fn the_interpolator_s_offsets_reach_across_the_coarse_pixel() {
    let code = "mov(8) g20<1>D -24D { align1 1Q };
        mov(8) g21<1>D 0D { align1 1Q };
        send(8) g22UD g20UD nullUD 0x0420b000 0x0 pixel interp { align1 1Q @1 $0 };
        mul(8) g112<1>F g22<8,8,1>F 21.25F { align1 1Q $0.dst };";
    let mut rig = coarse("tgl", [4, 2], "", code);
    rig.run(&corner());
    rig.expect(1e-4, |x, y| in_corner(x, y, centre(x, 4) - 1.5));

    // Without the message's coarse bit, an offset has four bits.
    let mut rig = coarse("tgl", [4, 2], "", &code.replace("0x0420b", "0x04203"));
    rig.run(&corner());
    rig.expect(1e-4, |x, y| in_corner(x, y, centre(x, 4) - 0.5));
}

#[test]
fn a_write_at_another_rate_than_the_dispatch_s_is_an_error() {
    let mut per_pixel = Rig::new(Topology::TriangleList);
    per_pixel.code[0] = COARSE_WRITE.into();
    for mut rig in [per_pixel, Rig::new(Topology::TriangleList).with("coarse")] {
        rig.load(&corner());
        let error = rig.try_run().unwrap_err().to_string();
        assert!(error.contains("per coarse pixel"), "{error}");
    }
}
