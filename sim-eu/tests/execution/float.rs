use eusim_eu::Fault;
use half::f16;

use crate::{Rig, agrees, simple};

const RETAIN_DENORMALS: &str = "mov(1) cr0<1>UD 0x4c0UD { WE_all };\n";

fn single(value: f32) -> u32 {
    if value.is_nan() {
        0x7fc0_0000
    } else {
        value.to_bits()
    }
}

fn double(value: f64) -> u64 {
    if value.is_nan() {
        0x7ff8 << 48
    } else {
        value.to_bits()
    }
}

#[test]
fn a_plain_move_keeps_every_bit() {
    agrees("tgl", &simple("mov", "HF", "HF", 1), |a: u16, _, _| a);
    agrees("tgl", &simple("mov", "F", "F", 1), |a: u32, _, _| a);
}

#[test]
fn arithmetic_is_ieee_when_denormals_are_retained() {
    let retaining =
        |opcode, ty, count| format!("{RETAIN_DENORMALS}{}", simple(opcode, ty, ty, count));
    agrees("tgl", &retaining("add", "F", 2), |a: f32, b, _| {
        single(a + b)
    });
    agrees("tgl", &retaining("mad", "F", 3), |a: f32, b: f32, c| {
        single(b.mul_add(c, a))
    });
    agrees("tgl", &retaining("rnde", "F", 1), |a: f32, _, _| {
        single(a.round_ties_even())
    });
    agrees("skl", &retaining("mul", "DF", 2), |a: f64, b, _| {
        double(a * b)
    });
    agrees("tgl", &retaining("mul", "HF", 2), |a: f16, b, _| {
        if (a * b).is_nan() {
            0x7e00
        } else {
            (a * b).to_bits()
        }
    });
}

#[test]
fn denormals_are_flushed_by_default() {
    let flushed = |value: f32| {
        if value.is_subnormal() {
            0f32.copysign(value)
        } else {
            value
        }
    };
    agrees("tgl", &simple("mul", "F", "F", 2), |a: f32, b, _| {
        single(flushed(flushed(a) * flushed(b)))
    });
    agrees("tgl", &simple("mov", "F", "F", 1), |a: u32, _, _| a);
}

#[test]
fn rounding_modes_pick_a_neighbour() {
    let in_mode = |mode: u32, text: String| {
        format!(
            "mov(1) cr0<1>UD {}UD {{ WE_all }};\n{text}",
            0x4c0 | mode << 4
        )
    };
    let up = |exact: f64| {
        if f64::from(exact as f32) < exact {
            (exact as f32).next_up()
        } else {
            exact as f32
        }
    };
    let toward_zero = |exact: f64| -up(-exact.abs()) * exact.signum() as f32;
    // A product of two singles is exact as a double.
    agrees(
        "tgl",
        &in_mode(1, simple("mul", "F", "F", 2)),
        |a: f32, b, _| single(up(f64::from(a) * f64::from(b))),
    );
    agrees(
        "tgl",
        &in_mode(2, simple("mul", "F", "F", 2)),
        |a: f32, b, _| single(-up(-f64::from(a) * f64::from(b))),
    );
    agrees(
        "tgl",
        &in_mode(3, simple("mov", "F", "D", 1)),
        |a: i32, _, _| single(toward_zero(a.into())),
    );
}

#[test]
fn conversions_to_integers_truncate_and_saturate() {
    agrees("skl", &simple("mov", "D", "F", 1), |a: f32, _, _| a as i32);
    agrees("skl", &simple("mov", "UW", "F", 1), |a: f32, _, _| a as u16);
    agrees("skl", &simple("mov", "Q", "DF", 1), |a: f64, _, _| a as i64);
    agrees("skl", &simple("mov", "F", "UQ", 1), |a: u64, _, _| {
        single(a as f32)
    });
}

#[test]
fn extremes_and_saturation_avoid_nan() {
    let mut rig = Rig::new(
        "tgl",
        "sel.l(4) g20<1>F g10<4,4,1>F g11<4,4,1>F\nmov.sat(4) g21<1>F g10<4,4,1>F",
    );
    rig.set(10, [f32::NAN, 2.0, -3.0, 0.25])
        .set(11, [1.0, f32::NAN, 4.0, 0.125])
        .run(0xf);
    assert_eq!(rig.get::<[f32; 4]>(20), [1.0, 2.0, -3.0, 0.125]);
    assert_eq!(rig.get::<[f32; 4]>(21), [0.0, 1.0, 0.0, 0.25]);
}

#[test]
fn the_math_unit_works_in_base_two() {
    let mut rig = Rig::new(
        "tgl",
        "math log(2) g20<1>F g10<2,2,1>F\nmath exp(2) g21<1>F g10<2,2,1>F\nmath rsq(2) g22<1>F g10<2,2,1>F",
    );
    rig.set(10, [4f32, 16.0]).run(3);
    assert_eq!(
        [20, 21, 22].map(|grf| rig.get::<[f32; 2]>(grf)),
        [[2.0, 4.0], [16.0, 65536.0], [0.5, 0.25]]
    );
}

#[test]
fn what_is_not_modelled_is_an_error() {
    let fault = Rig::new("tgl", "add(8) g20<1>F g10<8,8,1>F g12<8,8,1>D").fault(0xff);
    assert!(matches!(fault, Fault::NotModelled(_)), "{fault}");
}

/// The expected values follow vISA's specification of the alternate floating-point mode.
#[test]
fn the_alternate_mode_has_no_infinities_and_takes_roots_of_magnitudes() {
    let alternate = |text: String| format!("mov(1) cr0<1>UD 0x4c1UD {{ WE_all }};\n{text}");
    agrees(
        "tgl",
        &alternate(simple("mul", "F", "F", 2)),
        |a: f32, b, _| single((a * b).clamp(f32::MIN, f32::MAX)),
    );
    let root = alternate("math sqrt(8) g20<1>F g10<8,8,1>F null<8,8,1>F".into());
    agrees("tgl", &root, |a: f32, _, _| {
        single(a.abs().sqrt().clamp(0.0, f32::MAX))
    });
    agrees(
        "skl",
        &alternate(simple("mul", "DF", "DF", 2)),
        |a: f64, b, _| double(a * b),
    );
}
