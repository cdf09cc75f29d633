//! AMD's waves. The code objects are clang's, each listing is `llvm-objdump`'s, and the expected
//! results are the host's. `cargo xtask amd objects` makes the first two again.

#[path = "sweeps/workspace.rs"]
#[expect(dead_code, reason = "the sweeps' tests use the rest")]
mod workspace;

use std::fs;

use eusim::{Dispatch, Mode};
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::workspace::Workspace;

const CONVENTIONS: [&str; 4] = [".hsaco", "-pal.o", "-mesa.o", "-relocations.o"];
const S_NOP: u32 = 0xbf80_0000;
/// `s_add_u32 s0, s0, s9`, by which gfx906.hsaco adds the wave's offset to its scratch descriptor.
const ADD_OFFSET: u32 = 0x8000_0900;

fn codes(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap().iter();
    Vec::from_iter(findings.map(|own| own["code"].as_str().unwrap()))
}

/// One of the example's code objects, with `change` applied to each word.
fn changed(file: &str, change: impl Fn(u32) -> u32) -> Vec<u8> {
    let old = fs::read(format!("scenarios/private/{file}")).unwrap();
    let (words, rest) = old.as_chunks();
    let words = words
        .iter()
        .flat_map(|&own| change(u32::from_le_bytes(own)).to_le_bytes());
    let new = Vec::from_iter(words.chain(rest.iter().copied()));
    assert_ne!(old, new);
    new
}

/// The codes and fields of the example's findings, with a [`changed`] code object.
fn findings(file: &str, change: impl Fn(u32) -> u32) -> Vec<(Value, Value)> {
    let place = Workspace::of("private");
    place.write("changed.o", changed(file, change));
    let platform = file.split(['-', '.']).next().unwrap();
    let report = place.json(
        &format!("check private.toml --platform {platform} --set shader.file=changed.o"),
        1,
    );
    let all = report["findings"].as_array().unwrap().iter();
    Vec::from_iter(all.map(|own| (own["code"].clone(), own["field"].clone())))
}

fn replacing(pairs: &[(u32, u32)]) -> impl Fn(u32) -> u32 {
    move |word| {
        pairs
            .iter()
            .find(|own| own.0 == word)
            .map_or(word, |own| own.1)
    }
}

#[test]
fn compiled_scenarios_give_their_results_and_print_as_llvm_prints_them() {
    let paths = fs::read_dir("tests/data/amd")
        .unwrap()
        .map(|own| own.unwrap().path());
    let objects = Vec::from_iter(paths.filter(|own| own.extension().unwrap() == "hsaco"));
    assert!(objects.len() >= 7);
    for path in objects {
        let words = Vec::from_iter(path.file_stem().unwrap().to_str().unwrap().split('-'));
        let (place, [name, platform, ..]) = (Workspace::of(words[0]), &words[..]) else {
            panic!("{words:?}");
        };
        place.write("code.hsaco", fs::read(&path).unwrap());
        let report = place.json(
            &format!("check {name}.toml --platform {platform} --set shader.file=code.hsaco"),
            0,
        );
        assert_eq!(
            (&report["cycles"], &report["expectations"][0]["mismatches"]),
            (&Value::Null, &json!(0))
        );
        let listing = place.text("disasm code.hsaco", 0);
        let listing = Vec::from_iter(listing.lines().filter(|line| !line.starts_with("//")));
        assert_eq!(
            listing.join("\n") + "\n",
            fs::read_to_string(path.with_extension("s")).unwrap()
        );
    }
}

#[test]
fn a_private_array_runs_under_each_convention() {
    let place = Workspace::of("private");
    for (platform, end) in ["gfx906", "gfx1030"]
        .into_iter()
        .flat_map(|own| CONVENTIONS.map(|end| (own, end)))
    {
        let report = place.json(
            &format!("check private.toml --platform {platform} --set shader.file={platform}{end}"),
            0,
        );
        // Each work-item stores 32 dwords, and loads one.
        assert_eq!(report["dispatches"][0]["scratch_bytes"], 512 * 33 * 4);
        assert_eq!(report["expectations"][0]["elements"], 512);
    }
}

#[test]
fn the_layout_has_the_order_of_llvms_manual() {
    let words = "private-segment-wavefront-offset,workgroup-id-z,.amdhsa_user_sgpr_kernarg_segment_ptr,\
                 private_segment_buffer,flat-scratch-init,dispatch-ptr,system-vgpr-workitem-id=1";
    let layout =
        Workspace::of("private").json(&format!("layout --platform gfx906 --with {words}"), 0);
    let fields = layout["fields"].as_array().unwrap().iter();
    let fields = fields.map(|own| format!("{} {}", own["register"], own["name"].as_str().unwrap()));
    assert_eq!(
        Vec::from_iter(fields).join(", "),
        "0 private-segment-buffer, 4 dispatch-ptr, 6 kernarg-segment-ptr, 8 flat-scratch-init, \
         10 workgroup-id-x, 11 workgroup-id-z, 12 private-segment-wavefront-offset, \
         0 workitem-id-x, 1 workitem-id-y"
    );
}

#[test]
fn register_counts_are_those_of_the_metadata() {
    for entry in fs::read_dir("tests/data/amd").unwrap() {
        let bytes = fs::read(entry.unwrap().path()).unwrap();
        let Ok(object) = eusim_amd::Object::read(&bytes, None) else {
            continue;
        };
        let kernel = &object.kernels[0];
        let costs = eusim_amd::Costs::new(&object, kernel, &kernel.descriptor).unwrap();
        assert_eq!(
            (Some(costs.sgprs), Some(costs.vgprs)),
            (kernel.metadata.sgprs, kernel.metadata.vgprs)
        );
        assert!(costs.peak_vgprs.live > 0 && costs.peak_vgprs.live <= costs.vgprs);
    }
}

#[test]
fn a_switch_that_the_code_was_not_compiled_for_is_named() {
    let place = Workspace::of("private");
    for (word, code, field) in [
        (
            "private-segment-buffer=0",
            "undelivered-read",
            json!("private-segment-buffer"),
        ),
        (
            "workgroup-id-x=0",
            "undelivered-read",
            json!("workgroup-id-x"),
        ),
        ("dispatch-ptr", "wrong-field", json!("kernarg-segment-ptr")),
        (
            "private-segment-fixed-size=64",
            "metadata-mismatch",
            Value::Null,
        ),
    ] {
        let report = place.json(&format!("check private.toml --set state.with={word}"), 1);
        assert_eq!(
            (codes(&report)[0], &report["findings"][0]["field"]),
            (code, &field),
            "{word}"
        );
    }
    let small = "check private.toml --set shader.file=gfx906-pal.o --set state.with=private-segment-fixed-size=64";
    assert_eq!(
        codes(&place.json(small, 1)),
        ["metadata-mismatch", "scratch-overrun"]
    );
}

#[test]
fn each_fault_of_a_prologue_is_named() {
    let offset = json!("private-segment-wavefront-offset");
    // The words are those of gfx1030-pal.o's prologue, whose descriptor is in s[8:11].
    let (narrow, add, carry, wait) = (0xbe8b_1b95, 0x8008_0308, 0x8209_8009, 0xbf8c_c07f);
    for (pairs, code, field) in [
        (
            &[(add, S_NOP), (carry, S_NOP)][..],
            "scratch-address",
            &offset,
        ),
        (&[(carry, S_NOP)], "scratch-address", &offset),
        (&[(narrow, S_NOP)], "width-mismatch", &Value::Null),
        (&[(wait, S_NOP)], "missing-waitcnt", &Value::Null),
        // The offset is taken from s30, which nothing has filled.
        (&[(add, 0x8008_1e08)], "undelivered-read", &Value::Null),
    ] {
        assert_eq!(
            findings("gfx1030-pal.o", replacing(pairs))[0],
            (code.into(), field.clone())
        );
    }
    // `v_mov_b32 v3, v0` becomes `s_mov_b32 s4, s1`, over the pointer to the arguments.
    let all = findings("gfx906.hsaco", replacing(&[(0x7e06_0300, 0xbe84_0001)]));
    assert!(
        all.contains(&("overwritten-payload".into(), json!("kernarg-segment-ptr"))),
        "{all:?}"
    );
}

/// At -O0, LLVM copies the descriptor for a call, and later uses the copy's registers for numbers.
#[test]
fn a_constant_beside_a_stale_copy_of_the_descriptor_is_a_number() {
    // The new words are `s_mov_b32 s20, s0`, `s_mov_b32 s22, 1` and `v_lshrrev_b32 v5, s22, v0`.
    let pairs = [
        (0x7e06_0300, 0xbe94_0000),
        (0x6808_0208, 0xbe96_0081),
        (0x260a_069f, 0x200a_0016),
    ];
    let all = findings("gfx906.hsaco", replacing(&pairs));
    assert!(all.iter().all(|(code, _)| code != "wrong-field"), "{all:?}");
}

#[test]
fn code_for_32_lanes_is_named_in_a_wave_of_64() {
    // `s_waitcnt lgkmcnt(0)` becomes `s_and_b32 exec_lo, exec_lo, -1`.
    let all = findings("gfx906.hsaco", replacing(&[(0xbf8c_c07f, 0x867e_c17e)]));
    assert!(all.contains(&("width-mismatch".into(), Value::Null)));
}

#[test]
fn a_register_beyond_the_metadatas_count_is_named() {
    // `v_mov_b32 v3, v0` becomes `s_mov_b32 s90, 0`.
    let all = findings("gfx906.hsaco", replacing(&[(0x7e06_0300, 0xbeda_0080)]));
    assert_eq!(all.last().unwrap().0, "metadata-mismatch");
}

#[test]
fn waves_that_share_a_slot_spoil_the_result() {
    let place = Workspace::of("private");
    let code = changed("gfx906.hsaco", replacing(&[(ADD_OFFSET, 0x8000_8000)]));
    place.write("gfx906.hsaco", code);
    assert!(place.text("run private.toml", 1).contains("found: FAILED"));
}

#[test]
fn what_is_not_modelled_is_refused_by_name() {
    let place = Workspace::of("private");
    let code = changed("gfx906.hsaco", replacing(&[(ADD_OFFSET, 0xbf90_0001)]));
    place.write("sends.hsaco", code);
    place.refuses(
        "run private.toml --set shader.file=sends.hsaco",
        "`s_sendmsg` is not modelled",
    );
    place.refuses(
        "run private.toml --set shader.file=gfx1030.hsaco",
        "which gfx906 cannot run",
    );
    place.refuses(
        "run private.toml --set state.with=wavefront-size32",
        "only waves of 64",
    );
    place.refuses(
        "run private.toml --set state.with=kernarg=0",
        "no such switch",
    );
    place.refuses(
        "run private.toml --set rebind.push=0",
        "`rebind` is for Intel's GPUs",
    );
    place.refuses(
        "run private.toml --set arguments.step=1",
        "-cl-kernel-arg-info",
    );
    place.refuses(
        "run private.toml --set shader.file=private.cl",
        "`clang` is not in PATH",
    );
    place.refuses(
        "run private.toml --set shader.file=private.cl --set shader.options=-fplugin=a",
        "only options",
    );
    place.refuses("tune private.toml", "no cycle model");
}

#[test]
fn sweeps_folders_pages_and_the_library_take_waves_too() {
    let place = Workspace::of("private");
    let sweep = place.json("sweep private.toml --axis platform=gfx906,gfx1030", 0);
    let lanes = [0, 1].map(|at| &sweep["points"][at]["measures"]["simd"]);
    assert_eq!(lanes, [64, 32]);
    assert_eq!(
        sweep["points"][0]["checksum"],
        sweep["points"][1]["checksum"]
    );
    place.text("run private.toml -o results", 0);
    place.text("diff results results", 0);
    place.text(
        "check private.toml --set state.with=dispatch-ptr --report page.html",
        1,
    );
    assert!(place.read("page.html").contains("finding[wrong-field]"));
    assert!(place.text("run gfx906.hsaco", 0).contains("Assumed"));

    let dispatch =
        Dispatch::from_scenario("scenarios/private/private.toml").set("arguments.arg2", 9);
    let outcome = dispatch.run(Mode::Timed).unwrap();
    assert_eq!(outcome.buffer("found"), Some(Vec::from_iter(9..521u32)));
    assert_eq!(outcome.counters()[0].cycles, None);
}

#[test]
fn no_damage_to_a_code_object_panics() {
    let (folder, mut random) = (
        tempfile::tempdir().unwrap(),
        rand_pcg::Pcg32::seed_from_u64(1),
    );
    let rounds = std::env::var("EUSIM_DAMAGES").map_or(40, |own| own.parse().unwrap());
    let (path, mut ran) = (folder.path().join("damaged.o"), 0);
    for (platform, end) in ["gfx906", "gfx1030"]
        .into_iter()
        .flat_map(|own| CONVENTIONS.map(|end| (own, end)))
    {
        let good = fs::read(format!("scenarios/private/{platform}{end}")).unwrap();
        for _ in 0..rounds {
            let mut bytes = good.clone();
            for _ in 0..random.random_range(1..12) {
                bytes[random.random_range(0..good.len())] = random.random();
            }
            fs::write(&path, bytes).unwrap();
            let dispatch =
                Dispatch::from_scenario("scenarios/private/private.toml").platform(platform);
            let dispatch = dispatch
                .set("shader.file", path.display())
                .set("work.global", 128)
                .set("instruction_limit", 2000);
            ran += u32::from(dispatch.run(Mode::Checked).is_ok());
        }
    }
    assert!(ran > 0);
}

#[test]
#[ignore = "needs clang"]
fn clang_compiles_source_for_each_wave_size() {
    for (platform, lanes, level) in [
        ("gfx906", 64, "-O2"),
        ("gfx1030", 32, "-O0"),
        ("gfx1030", 64, "-O2"),
    ] {
        let dispatch = Dispatch::from_scenario("scenarios/matmul/matmul.toml").platform(platform);
        let outcome = dispatch
            .set("shader.simd", lanes)
            .set("shader.options", level)
            .run(Mode::Checked)
            .unwrap();
        assert!(outcome.passed());
        assert_eq!(outcome.counters()[0].simd, lanes);
    }
}

#[test]
fn occupancy_follows_the_descriptors_allocation() {
    let place = Workspace::of("private");
    let mut object = fs::read("scenarios/private/gfx906.hsaco").unwrap();
    // The descriptor starts with the sizes of its segments and arguments. 48 bytes on, the low
    // bits of COMPUTE_PGM_RSRC1 count the VGPRs in fours, less one.
    let sizes = [0, 132].map(u32::to_le_bytes).concat();
    let descriptor = object.chunks(64).position(|own| own.starts_with(&sizes));
    object[64 * descriptor.unwrap() + 48] |= 31;
    place.write("wide.o", object);
    let report = place.json("run private.toml --set shader.file=wide.o", 0);
    // A SIMD's 256 VGPRs hold two waves of 128.
    assert_eq!(report["dispatches"][0]["occupancy"]["waves_per_simd"], 2);
}
