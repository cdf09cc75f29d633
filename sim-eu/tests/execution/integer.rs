use crate::{agrees, simple};

#[test]
fn dword_arithmetic_wraps() {
    agrees("dg2", &simple("add", "D", "D", 2), |a: i32, b, _| {
        a.wrapping_add(b)
    });
    agrees("dg2", &simple("add3", "D", "D", 3), |a: i32, b, c| {
        a.wrapping_add(b).wrapping_add(c)
    });
    agrees("skl", &simple("mul", "D", "D", 2), |a: i32, b, _| {
        a.wrapping_mul(b)
    });
    agrees(
        "skl",
        "add(8) g20<1>D -g10<8,8,1>D (abs)g12<8,8,1>D",
        |a: i32, b, _| b.wrapping_abs().wrapping_sub(a),
    );
}

#[test]
fn sources_are_extended_by_their_own_types() {
    agrees("skl", &simple("mul", "Q", "D", 2), |a: i32, b, _| {
        i64::from(a) * i64::from(b)
    });
    agrees("skl", &simple("mul", "UQ", "UD", 2), |a: u32, b, _| {
        u64::from(a) * u64::from(b)
    });
    agrees(
        "skl",
        "add(8) g20<1>D g10<8,8,1>B g12<8,8,1>UB",
        |a: u8, b, _| i32::from(a as i8) + i32::from(b),
    );
    agrees("skl", &simple("avg", "D", "D", 2), |a: i32, b, _| {
        ((i64::from(a) + i64::from(b) + 1) >> 1) as i32
    });
}

#[test]
fn saturation_clamps_the_exact_result() {
    agrees("skl", &simple("add.sat", "D", "D", 2), |a: i32, b, _| {
        a.saturating_add(b)
    });
    agrees("skl", &simple("add.sat", "UW", "UW", 2), |a: u16, b, _| {
        a.saturating_add(b)
    });
    agrees("skl", &simple("add.sat", "Q", "Q", 2), |a: i64, b, _| {
        a.saturating_add(b)
    });
    agrees(
        "skl",
        "add.sat(8) g20<1>UD g10<8,8,1>UD -g12<8,8,1>UD",
        |a: u32, b, _| a.saturating_sub(b),
    );
    agrees("skl", &simple("mov.sat", "UW", "D", 1), |a: i32, _, _| {
        a.clamp(0, 0xffff) as u16
    });
}

#[test]
fn shift_counts_wrap() {
    agrees("tgl", &simple("shl", "UD", "UD", 2), |a: u32, b, _| {
        a.wrapping_shl(b)
    });
    agrees("tgl", &simple("shr", "UD", "UD", 2), |a: u32, b, _| {
        a.wrapping_shr(b)
    });
    agrees("tgl", &simple("asr", "D", "D", 2), |a: i32, b, _| {
        a.wrapping_shr(b as u32)
    });
    agrees("skl", &simple("asr", "Q", "Q", 2), |a: i64, b, _| {
        a.wrapping_shr(b as u32)
    });
    agrees("tgl", &simple("rol", "UW", "UW", 2), |a: u16, b, _| {
        a.rotate_left(b.into())
    });
}

#[test]
fn bit_operations() {
    agrees(
        "tgl",
        "and(8) g20<1>UD g10<8,8,1>UD ~g12<8,8,1>UD",
        |a: u32, b, _| a & !b,
    );
    agrees("tgl", &simple("cbit", "UD", "UD", 1), |a: u32, _, _| {
        a.count_ones()
    });
    agrees("tgl", &simple("lzd", "UD", "UD", 1), |a: u32, _, _| {
        a.leading_zeros()
    });
    agrees("tgl", &simple("fbl", "UD", "UD", 1), |a: u32, _, _| {
        if a == 0 { !0 } else { a.trailing_zeros() }
    });
    agrees(
        "tgl",
        &simple("bfe", "UD", "UD", 3),
        |width: u32, offset, value| value >> (offset % 32) & ((1 << (width % 32)) - 1),
    );
}

#[test]
fn the_accumulator_takes_carries_and_low_products() {
    let carry = "addc(8) g30<1>UD g10<8,8,1>UD g12<8,8,1>UD\nmov(8) g20<1>UD acc0<8,8,1>UD";
    agrees("skl", carry, |a: u32, b, _| {
        u32::from(a.checked_add(b).is_none())
    });
    let product = "mul(8) acc0<1>D g10<8,8,1>D g12<16,8,2>UW\nmach(8) g20<1>D g10<8,8,1>D g12<8,8,1>D { AccWrEnable }";
    agrees("tgl", product, |a: i32, b, _| {
        ((i64::from(a) * i64::from(b)) >> 32) as i32
    });
    agrees(
        "tgl",
        &format!("{product};\nmov(8) g20<1>D acc0<8,8,1>D"),
        |a: i32, b, _| a.wrapping_mul(b),
    );
}

#[test]
fn comparisons_go_by_value() {
    agrees("skl", &simple("cmp.l.f0.0", "D", "D", 2), |a: i32, b, _| {
        -i32::from(a < b)
    });
    agrees(
        "skl",
        &simple("cmp.ge.f0.0", "UQ", "UQ", 2),
        |a: u64, b, _| -i64::from(a >= b),
    );
    agrees(
        "skl",
        "cmp.g.f0.0(8) g20<1>D g10<8,8,1>UD g12<8,8,1>D",
        |a: u32, b, _| -i32::from(i64::from(a) > i64::from(b as i32)),
    );
    agrees("skl", &simple("sel.l", "UD", "UD", 2), |a: u32, b, _| {
        a.min(b)
    });
    let by_flag = "and.z.f1.1(8) null<1>UD g14<8,8,1>UD 1UD\n(-f1.1) sel(8) g20<1>UD g10<8,8,1>UD g12<8,8,1>UD";
    agrees(
        "skl",
        by_flag,
        |a: u32, b, c| if c & 1 != 0 { a } else { b },
    );
}

#[test]
fn sad2_sums_the_differences_of_each_pair() {
    let (a, b) = (
        [0u8, 255, 9, 3, 200, 100, 7, 7],
        [255u8, 0, 4, 5, 1, 2, 7, 7],
    );
    let text = "
        sad2(8) acc0<1>UW g10<8,8,1>UB g12<8,8,1>UB
        sada2(8) g20<1>UW g10<8,8,1>UB g14<0,1,0>UB";
    let mut rig = crate::Rig::new("skl", text);
    let sums: [[u16; 2]; 4] = rig.set(10, a).set(12, b).set(14, 7u8).run(0xff).get(20);
    assert_eq!(sums.map(|pair| pair[0]), [510 + 255, 7 + 6, 297 + 286, 0]);
}

#[test]
fn a_mach_by_zero_yields_what_the_accumulator_holds() {
    let product =
        "mul(8) acc0<1>D g10<8,8,1>D g12<16,8,2>W\nmach(8) g20<1>D g10<8,8,1>D 0D { AccWrEnable }";
    let exact = |a: i32, b: i32| i64::from(a) * i64::from(b as i16);
    agrees("dg2", product, |a, b, _| (exact(a, b) >> 32) as i32);
    let low = format!("{product};\nmov(8) g20<1>D acc0<8,8,1>D");
    agrees("dg2", &low, |a, b, _| exact(a, b) as i32);
}

#[test]
fn a_sum_that_does_not_fit_overflows() {
    let flagged = |ty: &str| {
        let sum = format!("add.o.f0.0(8) g10<1>{ty} g10<8,8,1>{ty} g12<8,8,1>{ty}");
        format!("{sum}\nmov(8) g20<1>UD 0UD\n(+f0.0) mov(8) g20<1>UD 1UD")
    };
    agrees("dg2", &flagged("UD"), |a: u32, b, _| {
        u32::from(a.overflowing_add(b).1)
    });
    agrees("dg2", &flagged("D"), |a: i32, b, _| {
        u32::from(a.overflowing_add(b).1)
    });
}

#[test]
fn cr0_can_make_conversions_to_integers_round() {
    let converted = |control: u32| {
        let mut rig = crate::Rig::new(
            "dg2",
            &format!(
                "or(1) cr0<1>UD cr0<0,1,0>UD {control:#x}UD {{ WE_all }};\nmov(4) g20<1>D g10<4,4,1>F"
            ),
        );
        rig.set(10, [1.5f32, 2.5, -0.75, 7.25])
            .run(0xf)
            .get::<[i32; 4]>(20)
    };
    assert_eq!(converted(0x10), [1, 2, 0, 7]);
    assert_eq!(converted(0x1000), [2, 2, -1, 7]);
    assert_eq!(converted(0x1010), [2, 3, 0, 8]);
}

#[test]
fn a_csel_of_like_sources_needs_no_condition() {
    let like = "csel(8) g20<1>F g10<8,8,1>F g10<8,8,1>F g12<1,1,1>F";
    agrees("dg2", like, |a: u32, _, _| a);
}
