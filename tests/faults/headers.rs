//! Message headers that do not repeat what the thread was dispatched with.

use crate::{Case, assembly, caught};

/// `text` has the first or the second of `choices` in the place of `@@`.
#[track_caller]
fn caught_in(case: Case, text: &str, choices: [&str; 2], code: &str, words: &str) {
    let files = choices.map(|choice| assembly(&text.replace("@@", choice)));
    caught(case, [&[&files[0].1], &[&files[1].1]], code, words);
}

/// IGC 709e63c94, "Fix clobbered R0 in the payload section".
#[test]
fn a_prologue_takes_r0_for_a_temporary() {
    let text = "and(1) g8<1>UD g0<0,1,0>UD 0xffffffc0UD { align1 WE_all 1N };
        mov(8) @@<1>UD g8<0,1,0>UD { align1 WE_all 1Q I@1 };
        mov(8) g126<1>UD g0<8,8,1>UD { align1 WE_all 1Q I@1 };
        send(8) nullUD g126UD nullUD 0x02000000 0x00000000 gateway { align1 WE_all 1Q A@1 EOT };";
    for assumption in ["assumes.nothing=false", "assumes.nothing=true"] {
        caught_in(
            ("compute.toml", "dg2", &["expect=none", assumption]),
            text,
            ["g0", "g9"],
            "wrong-header",
            "overwrites g0 from byte 20, which holds thread-id",
        );
    }
}

#[test]
fn r0_may_be_reused_once_it_is_saved() {
    let text = "mov(8) g20<1>UD g0<8,8,1>UD { align1 WE_all 1Q };
        mov(8) g0<1>UD 0x55UD { align1 WE_all 1Q };
        mov(8) g126<1>UD @@ { align1 WE_all 1Q I@1 };
        send(8) nullUD g126UD nullUD 0x02000000 0x00000000 gateway { align1 WE_all 1Q A@1 EOT };";
    caught_in(
        ("compute.toml", "dg2", &["expect=none"]),
        text,
        ["0x77UD", "g20<8,8,1>UD"],
        "wrong-header",
        "sends 0x77 as thread-id",
    );
}

/// Mesa's `emit_barrier` masks r0.2 with 0x8f000000 on Gen9, and with 0x7f000000 from Gen11 on.
#[test]
fn a_barrier_message_names_another_groups_barrier() {
    for (platform, mask) in [("skl", "0x8f000000UD"), ("icl", "0x7f000000UD")] {
        let text = "mov(8) g20<1>UD 0UD { align1 WE_all 1Q };
            and(1) g20.2<1>UD g0.2<0,1,0>UD @@ { align1 WE_all 1N };
            send(8) null<1>UW g20<0,1,0>UD 0x02000004 gateway { align1 WE_all 1Q };
            wait(1) n0<1>UD { align1 WE_all 1N };
            mov(8) g127<1>UD g0<8,8,1>UD { align1 WE_all 1Q };
            send(8) null<1>UW g127<0,1,0>UD 0x82000000 thread_spawner { align1 WE_all 1Q EOT };";
        caught_in(
            (
                "compute.toml",
                platform,
                &["expect=none", "work.global=1024"],
            ),
            text,
            ["0UD", mask],
            "wrong-header",
            "sends 0x0 as barrier-id",
        );
    }
}

/// Reads the render target for the upper half of a SIMD32 thread, with `@@` to end the header.
const UPPER_HALF_READ: &str = "mov(8) g22<1>UD g0<8,8,1>UD { align1 WE_all 1Q };
    @@
    sendc(16) g112UD g22UD nullUD 0x048b4800 0x00000000 render { align1 2H @1 $1 };
    sync nop(1) null<0,1,0>UB { align1 WE_all 1N $1.dst };
    sendc(16) nullUD g112UD nullUD 0x10031800 0x00000000 render { align1 2H EOT };";
const UPPER_SUBSPANS: &str = "mov(8) g23<1>UD g2<8,8,1>UD { align1 WE_all 1Q };";
const POLYGON: &str = "mov(1) g23.1<1>UD g1.1<0,1,0>UD { align1 WE_all 1N @1 };";

/// Mesa's `lower_fb_read_logical_send`: on Gen12, r1.1 has the viewport and the layer, and r2.1 does
/// not.
#[test]
fn the_upper_halfs_header_lacks_the_layer() {
    for assumption in ["assumes.nothing=false", "assumes.nothing=true"] {
        caught_in(
            ("fragment.toml", "tgl", &[assumption]),
            UPPER_HALF_READ,
            [UPPER_SUBSPANS, &format!("{UPPER_SUBSPANS}\n{POLYGON}")],
            "undelivered-read",
            "only the lower half's register has it",
        );
    }
}

/// The same function: "the higher 16 channels want the subspan data from r2 instead of r1".
#[test]
fn the_upper_halfs_header_has_the_lower_halfs_subspans() {
    caught_in(
        ("fragment.toml", "tgl", &[]),
        UPPER_HALF_READ,
        [
            "mov(8) g23<1>UD g1<8,8,1>UD { align1 WE_all 1Q };",
            &format!("{UPPER_SUBSPANS}\n{POLYGON}"),
        ],
        "wrong-header",
        "as subspan-origins",
    );
}
