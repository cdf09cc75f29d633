//! BF8, HF8 and TF32, against each format's definition.

use half::f16;

use crate::Rig;

/// The value of an 8-bit float's magnitude, if its greatest exponent were like any other.
fn value(magnitude: u8, mantissa_bits: i32) -> f64 {
    let bias = (1 << (6 - mantissa_bits)) - 1;
    let exponent = i32::from(magnitude) >> mantissa_bits;
    let fraction = f64::from(magnitude) / 2f64.powi(mantissa_bits) - f64::from(exponent);
    (fraction + f64::from(exponent.min(1))) * 2f64.powi(exponent.max(1) - bias)
}

#[test]
fn halves_round_to_the_nearest_8_bit_float_and_come_back_exactly() {
    // The last magnitude is infinity in BF8, and NaN in HF8.
    for (ty, mantissa_bits, last) in [("BF8", 2, 0x7c), ("HF8", 3, 0x7f)] {
        let text = format!("mov(16) g10<1>{ty} g5<1,1,0>HF\nmov(16) g15<1>HF g10<1,1,0>{ty}");
        let mut rig = Rig::new("ptl", &text);
        for first in (0..0x7c00u16).step_by(16) {
            let sign = first << 11 & 0x8000;
            let halves: [u16; 16] = std::array::from_fn(|lane| sign | (first + lane as u16));
            rig.set(10, halves).run(0xffff);
            let (bytes, back): ([u8; 16], [f16; 16]) = (rig.get(20), rig.get(30));
            for lane in 0..16 {
                let exact = f16::from_bits(halves[lane]).to_f64();
                let rank =
                    |&code: &u8| ((value(code, mantissa_bits) - exact.abs()).abs(), code & 1);
                let nearest = (0..=last).min_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap());
                let nearest = nearest.unwrap();
                assert_eq!(bytes[lane], nearest | (sign >> 8) as u8, "{ty} of {exact}");
                match nearest == last {
                    true => assert!(!back[lane].is_finite()),
                    false => assert_eq!(
                        back[lane].to_f64(),
                        value(nearest, mantissa_bits).copysign(exact)
                    ),
                }
            }
        }
    }
}

#[test]
fn tf32_rounds_to_even_and_has_no_denormals() {
    let place = 2f32.powi(-10);
    let singles = [1.0 + place / 2.0, -1.0 - 1.5 * place, -1e-40, f32::MAX];
    let mut rig = Rig::new("lnl", "mov(4) g10<1>TF32 g5<1,1,0>F");
    let rounded: [f32; 4] = rig.set(10, singles).run(0xf).get(20);
    let expected = [1.0, -1.0 - 2.0 * place, -0.0, f32::INFINITY];
    assert_eq!(rounded.map(f32::to_bits), expected.map(f32::to_bits));
}

#[test]
fn srnd_rounds_up_as_often_as_the_dropped_bits_say() {
    // Each value lies a quarter of the way from one result to the next, away from zero.
    let mut rig = Rig::new("lnl", "srnd(1) g10<1>HF g5<0,1,0>F g6<0,1,0>F");
    rig.set(10, -2.0 - 2f32.powi(-11));
    let mut halves = |random: u32| rig.set(12, random | 0xabcd_e000).run(1).get::<f16>(20);
    let results = [0, 0x17ff, 0x1800, 0x1fff].map(|random| halves(random).to_f32());
    let next = -2.0 - 2f32.powi(-9);
    assert_eq!(results, [-2.0, -2.0, next, next]);

    let mut rig = Rig::new("lnl", "srnd(1) g10<1>BF8 g5<0,1,0>HF g6<0,1,0>HF");
    let mut byte = |half, random: u16| rig.set(10, half).set(12, random).run(1).get::<u8>(20);
    let half = f16::from_f32(1.0625);
    assert_eq!([0x12bf, 0x12c0].map(|bits| byte(half, bits)), [0x3c, 0x3d]);
    assert_eq!(byte(f16::INFINITY, 0xff), 0x7c);
}

#[test]
fn dpas_multiplies_narrow_floats() {
    // Each case has a dword of src1, a dword of src2, and the sum of their products.
    for (types, weights, activations, product) in [
        (["TF32"; 2], 0x4040_1fffu32, 0xbfc0_0000u32, 3.0 * -1.5),
        (["BF8"; 2], 0x3c40_4244, 0x3c3c_bc3c, 1.0 + 2.0 - 3.0 + 4.0),
        (
            ["HF8", "BF8"],
            0x3840_4448,
            0x3c3c_3c40,
            1.0 + 2.0 + 3.0 + 8.0,
        ),
    ] {
        let [first, second] = types;
        let text =
            format!("dpas.8x1(16) g30<1>F null<1,1,0>F g10<1,1,0>{first} g20<1,1,0>{second}");
        let mut rig = Rig::new("ptl", &text);
        rig.set(20, [[weights; 16]; 8]).set(40, [activations; 8]);
        assert_eq!(rig.run(0xffff).get::<[f32; 16]>(60), [8.0 * product; 16]);
    }
}

#[test]
fn arithmetic_on_a_narrow_float_is_refused() {
    let mut rig = Rig::new("lnl", "add(16) g10<1>HF g5<1,1,0>BF8 g6<1,1,0>HF");
    assert!(matches!(rig.fault(1), eusim_eu::Fault::NotModelled(_)));
}

#[test]
fn singles_round_to_the_nearest_half() {
    let mut rig = Rig::new("dg2", "mov(16) g20<2>HF g10<8,8,1>F { align1 1H };");
    // Each single with at most one bit below a half's last, and its neighbours.
    let singles = (0..=u32::MAX).step_by(0x1000);
    let singles = Vec::from_iter(singles.flat_map(|bits| [bits, bits + 1, bits + 0xfff]));
    for &lanes in singles.as_chunks::<16>().0 {
        rig.launch(!0);
        let file: &mut [u32] = bytemuck::cast_slice_mut(rig.thread.registers.file_mut());
        file[crate::CONTROL / 4] = crate::RETAIN_ALL_DENORMALS;
        rig.set(10, lanes);
        rig.thread.run_alone(&rig.kernel, 1, |_| {});
        for (bits, half) in lanes.into_iter().zip(rig.get::<[u32; 16]>(20)) {
            let (expected, half) = (
                f16::from_f32(f32::from_bits(bits)),
                f16::from_bits(half as u16),
            );
            assert!(
                half.to_bits() == expected.to_bits() || half.is_nan() && expected.is_nan(),
                "{bits:#x}"
            );
        }
    }
}
