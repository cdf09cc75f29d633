//! Faults that were chosen from the projects' logs with no regard to the checker's rules. Each is in
//! a real compiler's output, and no check is told what state the shader assumes. IGC's graphics
//! faults are put into Mesa's code for a like shader.
//!
//! Ten of these were held out from the checker's design. At the first try, a finding pointed at the
//! cause of five and elsewhere for two, one was refused as impossible on hardware, and two were
//! missed. All nine that run now get a finding at the cause. One of them needs several samples, so
//! it is found only under a driver.

use std::process::{Command, Output};

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::{assembly, caught};

const NOTHING: &str = "assumes.nothing=true";

/// The log `name`, with each edit made in the one place that has its text.
fn edited(name: &str, edits: &[(&str, &str)]) -> (NamedTempFile, String) {
    let log = std::fs::read_to_string(format!("tests/faults/shipped/{name}.log")).unwrap();
    assembly(&edits.iter().fold(log, |log, (old, new)| {
        assert_eq!(log.matches(old).count(), 1, "{old}");
        log.replace(old, new)
    }))
}

fn command(scenario: &str, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_eusim"))
        .args(["check", scenario, "--json", "--set", NOTHING])
        .args(arguments)
        .output()
        .unwrap()
}

/// How the scenario with the setting `fault` differs from itself without, which checks clean.
#[track_caller]
fn against_mended(scenario: &str, platform: &str, fault: &str) -> Value {
    let mended = command(scenario, &["--platform", platform]);
    assert!(mended.status.success(), "{mended:?}");
    let arguments = [
        "--platform",
        platform,
        "--set",
        fault,
        "--against",
        scenario,
    ];
    let faulty = command(scenario, &arguments);
    assert_eq!(faulty.status.code(), Some(1), "{faulty:?}");
    serde_json::from_slice::<Value>(&faulty.stdout).unwrap()["against"]["difference"].take()
}

#[track_caller]
fn assert_has(value: &Value, words: &str) {
    assert!(value.to_string().contains(words), "{value:#}");
}

/// Mesa 945fb51fb59d, of merge request 14625: on Gen12, `gl_FrontFacing ? -1.0 : 1.0` was negated as
/// an integer before the header's other bits were masked off. The code is inferred from the message.
#[test]
fn the_facing_bit_is_negated_along_with_its_neighbours() {
    let negation = "mov(8) g0<1>D -g0<8,8,1>D { align1 1Q @1 };\nand(8)";
    let edits = [
        ("~g1.2", "g1.2"),
        ("and(8)", negation),
        ("Compacted 96 to 96", "Compacted 112 to 112"),
    ];
    let log = edited("facing", &edits);
    let words = "writes only a part of each lane's value";
    caught(
        ("shipped/facing.toml", "tgl", &[]),
        [&[&log.1], &[]],
        "undelivered-read",
        words,
    );
    let difference = against_mended("tests/faults/shipped/facing.toml", "tgl", &log.1);
    assert_has(&difference["first"]["at"], "-g0<8,8,1>D");
}

/// Mesa's merge request 9749, "anv: clamp per vertex input accesses to patchControlPoints". A fourth
/// vertex's handles would be in g5, which by then has the result of a message.
#[test]
fn a_handle_is_read_for_a_vertex_past_the_patch() {
    let edits = [
        ("_input (%20,", "_input (%2 (0x3),"),
        (
            "g33<1>UD        g[a0]<VxH,1,0>UD                { align1 1Q @1 compacted }",
            "g33<1>UD g5<8,8,1>UD { align1 1Q @1 $0.dst }",
        ),
    ];
    let log = edited("corners", &edits);
    let case = ("shipped/corners.toml", "tgl", &[][..]);
    let words = "the NIR reads vertex 3, which is past the last";
    caught(case, [&[&log.1], &[]], "wrong-handle", words);
    let difference = against_mended("tests/faults/shipped/corners.toml", "tgl", &log.1);
    assert_has(&difference["first"]["at"], "g5<8,8,1>UD");
}

/// Mesa 31f1863ace73, "anv: only expose up to 28 vertex attributes". Beyond 30 with the driver's own,
/// the read length is too long. A scenario that asks for it is refused.
#[test]
fn a_vertex_has_more_attributes_than_can_be_read() {
    let with = |attributes| {
        let setting = format!("state.vs.with=push-constants=4 attributes={attributes}");
        let arguments = ["--platform", "skl", "--set", &setting];
        command("scenarios/skinning/skinning.toml", &arguments)
    };
    let (faulty, mended) = (with(31), with(30));
    let said = String::from_utf8([faulty.stdout, faulty.stderr].concat()).unwrap();
    assert!(!faulty.status.success());
    assert!(
        said.contains("is 16, but the hardware takes from 0 to 15"),
        "{said}"
    );
    assert!(mended.status.success(), "{mended:?}");
}

/// IGC 4479e2c24, "Fixing the URB read offsets in Geometry Shader".
#[test]
fn a_vertexs_handles_are_indexed_as_if_registers_had_32_bytes() {
    let log = edited("pick", &[("0x00000006UD", "0x00000005UD")]);
    caught(
        ("shipped/pick.toml", "lnl", &[]),
        [&[&log.1], &[]],
        "wrong-handle",
        "in no entry of the lane's",
    );
}

/// IGC 2f1483aee, "In mov instruction setting up mask data for DualBlendRT instruction, …". That the
/// uniform is a push constant is this test's choice.
#[test]
fn a_uniform_sample_mask_is_copied_as_a_vector() {
    let log = edited("coverage", &[("g2<0,1,0>UW", "g2<2,1,0>UW")]);
    caught(
        ("shipped/coverage.toml", "tgl", &[]),
        [&[&log.1], &[]],
        "unneeded-read",
        "byte 4 of push-constants, but the NIR has no use for that",
    );
}

/// IGC bbc56afbb, "Fix in allocating payload in calculating the constant buffer length". The length
/// ended at the first argument of another kind; that it then came out short is inferred.
#[test]
fn the_length_of_cross_thread_data_ends_early() {
    caught(
        ("saxpy", "skl", &[NOTHING]),
        [&["state.cross_thread_read_length=1"], &[]],
        "undelivered-read",
        "delivers 32 bytes of cross-thread-data and the shader assumes 96",
    );
}

/// compute-runtime 125946e374, "ZEBin: fix CTD passing when inline data is supported".
#[test]
fn a_kernel_that_takes_inline_data_gets_none() {
    let fault = "state.inline_data=false";
    let words = "bytes of inline data, but the walker emits none";
    caught(
        ("saxpy", "dg2", &[NOTHING]),
        [&[fault], &[]],
        "unmet-requirement",
        words,
    );
    let difference = against_mended("scenarios/saxpy/saxpy.toml", "dg2", fault);
    assert_has(&difference["payload"], "inline-data");
}

/// compute-runtime bb518adf34, "fix: patching payload arguments in inline data in case of indirect
/// kernel". That the unpatched count is zero is inferred.
#[test]
fn an_indirect_launch_leaves_the_inline_group_count_unpatched() {
    caught(
        ("shipped/groups.toml", "dg2", &[]),
        [
            &["push.cross_thread=['out', 0, 0, 0, 0]"],
            &["push.cross_thread=['out', 4, 1, 1, 0]"],
        ],
        "wrong-argument",
        "as group_count.x, but the driver put 0 there, and the walker has 4",
    );
}

/// compute-runtime 8272b3f3de, "Add missing numGrfRequired in blocked kernel DispatchFlags". The
/// commit is older than DG2, on which the missing count would have this effect.
#[test]
fn a_blocked_launch_forgets_its_large_registers() {
    caught(
        ("shipped/groups.toml", "dg2", &[]),
        [&["state.grfs=128"], &[]],
        "forbidden-state",
        "uses 256 registers, but the dispatch gives a thread 128",
    );
}
