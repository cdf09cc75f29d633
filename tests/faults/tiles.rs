//! What today's compilers and matrix libraries do on purpose, beside the faults that look like it.

use crate::{assembly, caught_in_assembly, check};

#[test]
fn a_bare_distance_on_quadwords_waits_for_the_integer_pipe() {
    let body = "mov(16) g20<1>UQ 7UD { align1 1H };
        mov(16) g22<2>UD g20<1,1,0>UQ { align1 1H @@ };
        mov(16) g10<1>UD g22<2,1,0>UD { align1 1H I@1 };";
    caught_in_assembly(
        "lnl",
        &[],
        body,
        ["F@1", "@1"],
        "scoreboard-hazard",
        "reads g20",
    );
}

#[test]
fn garbage_passes_through_slm() {
    // g21 is never written. The block's first half comes back in g24, and its second in g25.
    let body = "mov(16) g20<1>UD 7UD { align1 WE_all 1H };
        add(16) g21<1>UD g21<1,1,0>UD 1UD { align1 WE_all 1H };
        mov(16) g19<1>UD 0UD { align1 WE_all 1H };
        send(1) nullUD g19UD g20UD 0x0200e504 0x00000080 slm { align1 WE_all 1N I@1 $0 };
        send(1) g24UD g19UD nullUD 0x0220e500 0x00000000 slm { align1 WE_all 1N $1 };
        mov(16) g10<1>UD @@<1,1,0>UD { align1 1H $1.dst };";
    let settings = ["state.slm=1024"];
    caught_in_assembly(
        "lnl",
        &settings,
        body,
        ["g25", "g24"],
        "undelivered-read",
        "reads g21",
    );
}

#[test]
fn minus_infinity_blots_out_garbage() {
    let body = "mov(16) g21<1>UD @@ { align1 1H };
        sel.l(16) g22<1>F g20<1,1,0>F g21<1,1,0>F { align1 1H I@1 };
        add(16) g10<1>UD g22<1,1,0>UD 0x00800007UD { align1 1H F@1 };";
    caught_in_assembly(
        "lnl",
        &[],
        body,
        ["0x7f800000UD", "0xff800000UD"],
        "undelivered-read",
        "reads g20",
    );
}

/// Multiplies g20 to g27 by two rows in g28, of which only the first is set, into g12 and g13.
fn product(ty: &str, result: &str) -> String {
    let zeros = (20..28).map(|grf| format!("mov(16) g{grf}<1>UD 0UD {{ align1 WE_all 1H }};\n"));
    String::from_iter(zeros)
        + &format!(
            "mov(8) g28<1>UD 0UD {{ align1 WE_all 1Q }};
            sync nop(1) null<0,1,0>UB {{ align1 WE_all 1N I@1 }};
            dpas.8x2(16) g12<1>{result} null<1,1,0>{result} g20<1,1,0>{ty} g28<1,1,0>{ty} {{ align1 WE_all 1H $1 }};
            sync nop(1) null<0,1,0>UB {{ align1 WE_all 1N $1.dst }};
            add(16) g10<1>UD @@<1,1,0>UD 7UD {{ align1 1H }};"
        )
}

#[test]
fn a_row_of_garbage_spoils_only_its_own_sums() {
    let body = product("HF", "F");
    caught_in_assembly(
        "lnl",
        &[],
        &body,
        ["g13", "g12"],
        "undelivered-read",
        "reads g28",
    );
}

#[test]
fn bytes_of_garbage_times_zero_are_zero() {
    let body = product("B", "D").replace("@@", "g13");
    let body = body.replace("g27<1>UD 0UD", "g27<1>UD @@");
    caught_in_assembly(
        "lnl",
        &[],
        &body,
        ["1UD", "0UD"],
        "undelivered-read",
        "reads g28",
    );
}

#[test]
fn a_2d_block_store_consumes_what_is_within_the_matrix() {
    // The matrix is the one dword of `out`. Of a block of two dwords, only one is set.
    let body = "mov(16) g20<1>UD 0UD { align1 WE_all 1H };
        mov(2) g20<1>UD g1<1,1,0>UD { align1 WE_all 1N };
        mov(1) g20.2<1>UD 3UD { align1 WE_all 1N };
        mov(1) g20.4<1>UD 63UD { align1 WE_all 1N };
        mov(1) g20.7<1>UD 1UD { align1 WE_all 1N };
        mov(1) g21.@@<1>UD 7UD { align1 WE_all 1N };
        send(1) nullUD g20UD g21UD 0x02000407 0x00000040 ugm { align1 WE_all 1N I@1 $1 };
        mov(16) g10<1>UD 7UD { align1 1H };";
    let settings = [
        "push.cross_thread=['out']",
        "state.inline_data=true",
        "assumes.nothing=true",
    ];
    caught_in_assembly(
        "lnl",
        &settings,
        body,
        ["1", "0"],
        "undelivered-read",
        "reads g21",
    );
}

#[test]
fn a_named_barrier_opens_without_the_rest_of_the_group() {
    // Thread 0 alone is the one producer and the one consumer of barrier 1.
    let (_file, shader) = assembly(
        "cmp.nz.f0.0(1) null<1>UD g0.8<0,1,0>UB 0UW { align1 WE_all 1N };
        (+f0.0) jmpi(1) JIP: end { align1 WE_all 1N };
        mov(16) g20<1>UD 0x01014001UD { align1 WE_all 1H };
        mov(16) g21<1>UD 0x01018001UD { align1 WE_all 1H };
        send(1) nullUD g21UD nullUD 0x02000004 0x00000000 gateway { align1 WE_all 1N I@1 $1 };
        send(1) nullUD g20UD nullUD 0x02000004 0x00000000 gateway { align1 WE_all 1N $2 };
        sync bar(1) 1UD { align1 WE_all 1N };
        end:
        mov(16) g31<1>UD g0<1,1,0>UD { align1 WE_all 1H };
        send(16) nullUD g31UD nullUD 0x02000000 0x00000000 gateway { align1 WE_all 1H I@1 EOT };",
    );
    let case = (
        "compute.toml",
        "lnl",
        &[&shader, "expect=none", "state.barriers=2"][..],
    );
    assert_eq!(check(case, &[]), (Vec::new(), true));
}
