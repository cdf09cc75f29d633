use eusim_eu::Fault;

use crate::{Rig, agrees};

#[test]
fn if_and_else_split_the_lanes() {
    let text = "
        cmp.l.f0.0(8) null<1>D g10<8,8,1>D 0D
        (+f0.0) if(8) JIP: other UIP: done
        mov(8) g20<1>D g12<8,8,1>D
        else(8) JIP: done UIP: done
        other:
        mov(8) g20<1>D g14<8,8,1>D
        done:
        endif(8) JIP: after
        after:
        add(8) g20<1>D g20<8,8,1>D 1D";
    agrees("skl", text, |a: i32, b: i32, c| {
        (if a < 0 { b } else { c }).wrapping_add(1)
    });
}

#[test]
fn lanes_leave_a_loop_one_by_one() {
    let text = "
        mov(8) g20<1>UD 0UD
        head:
        mov.z.f0.0(8) g30<1>UD g10<8,8,1>UD
        (+f0.0) break(8) JIP: tail UIP: tail
        shr(8) g10<1>UD g10<8,8,1>UD 1UD
        and.z.f0.0(8) null<1>UD g30<8,8,1>UD 1UD
        (+f0.0) cont(8) JIP: tail UIP: tail
        add(8) g20<1>UD g20<8,8,1>UD 1UD
        tail:
        while(8) JIP: head";
    agrees("tgl", text, |a: u32, _, _| a.count_ones());
}

#[test]
fn goto_and_join_make_a_loop() {
    let text = "
        mov(8) g20<1>UD 0UD
        cmp.z.f0.0(8) null<1>UD g10<8,8,1>UD 0UD
        (+f0.0) goto(8) JIP: done UIP: done
        head:
        add(8) g20<1>UD g20<8,8,1>UD 1UD
        shr.nz.f0.0(8) g10<1>UD g10<8,8,1>UD 1UD
        (+f0.0) goto(8) JIP: done UIP: head
        done:
        join(8) JIP: after
        after:
        add(8) g20<1>UD g20<8,8,1>UD 100UD";
    agrees("tgl", text, |a: u32, _, _| 132 - a.leading_zeros());
    // Gen9 jumps forward where the predicate fails, and backward where it holds.
    let gen9 = text.replacen("(+f0.0)", "(-f0.0)", 1);
    agrees("skl", &gen9, |a: u32, _, _| 132 - a.leading_zeros());
}

#[test]
fn a_call_takes_only_its_lanes() {
    let text = "
        mov(8) g20<1>UD g12<8,8,1>UD
        and.nz.f0.0(8) null<1>UD g10<8,8,1>UD 1UD
        (+f0.0) call(8) g40<1>D JIP: function
        xor(8) g20<1>UD g20<8,8,1>UD 1UD
        jmpi(1) JIP: end { WE_all };
        function:
        shl(8) g20<1>UD g20<8,8,1>UD 4UD
        ret(8) g40<2,2,1>D
        end:
        nop";
    agrees("tgl", text, |a: u32, b: u32, _| {
        (if a & 1 != 0 { b << 4 } else { b }) ^ 1
    });
}

#[test]
fn a_jump_table_counts_from_the_jmpi_from_gen12_on() {
    // From Gen12 on, IGC makes up for that by adding one entry to the index.
    for (platform, first) in [
        ("skl", 0),
        ("icl", 0),
        ("tgl", 16),
        ("dg2", 16),
        ("lnl", 16),
    ] {
        let text = "
            jmpi(1) g0<0,1,0>D { WE_all }
            jmpi(1) JIP: zero { WE_all }
            jmpi(1) JIP: one { WE_all }
            zero:
            add(1) g0.1<1>D g0.1<0,1,0>D 10D
            one:
            add(1) g0.1<1>D g0.1<0,1,0>D 1D";
        for (index, sum) in [(0, 11), (1, 1)] {
            let mut rig = Rig::new(platform, text);
            let [_, result]: [u32; 2] = rig.set(0, [first + 16 * index, 0]).run(1).get(0);
            assert_eq!(result, sum, "{platform}");
        }
    }
}

#[test]
fn brd_takes_some_lanes_away_and_brc_brings_them_back() {
    let fixed = ["JIP: odd", "JIP: even UIP: end"];
    let through_registers = ["g40<0,1,0>D", "g40.2<0,1,0>D"];
    for [diverge, converge] in [fixed, through_registers] {
        let text = format!(
            "mov(1) g40<1>D 48D {{ WE_all }}
            mov(1) g40.2<1>D -48D {{ WE_all }}
            mov(1) g40.3<1>D 32D {{ WE_all }}
            and.nz.f0.0(8) null<1>UD g10<8,8,1>UD 1UD
            (+f0.0) brd(8) {diverge}
            even:
            shr(8) g20<1>UD g10<8,8,1>UD 1UD
            brc(8) JIP: end UIP: end
            odd:
            not(8) g20<1>UD g10<8,8,1>UD
            brc(8) {converge}
            nop
            end:
            xor(8) g20<1>UD g20<8,8,1>UD 4UD"
        );
        agrees("tgl", &text, |a: u32, _, _| {
            (if a & 1 != 0 { !a } else { a >> 1 }) ^ 4
        });
    }
}

#[test]
fn a_jump_into_nothing_is_an_error() {
    let mut rig = Rig::new("tgl", "ret(8) g40<2,2,1>D");
    assert_eq!(rig.set(40, 0x123u32).fault(0xff), Fault::WildJump(0x123));
}

#[test]
fn a_write_of_the_dispatch_mask_turns_channels_on() {
    let widened =
        "mov(16) g10<1>UW 1UW\nmov(1) sr0.2<1>UD 0xffffUW { WE_all };\nmov(16) g11<1>UW 2UW";
    let mut rig = Rig::new("dg2", widened);
    rig.set(10, [0u16; 32]).run(0xff);
    assert_eq!(
        rig.get::<[[u16; 8]; 4]>(10),
        [[1; 8], [0; 8], [2; 8], [2; 8]]
    );
}
