//! `eusim check --against` is silent on two good runs, and finds where a bad one goes wrong.

mod folder;

use std::fs;

use folder::Folder;
use serde_json::{Value, json};

const END: &str = "mov(8) g126<1>UD g0<8,8,1>UD { align1 WE_all 1Q };
    send(8) nullUD g126UD nullUD 0x02000000 0x00000000 thread_spawner { align1 WE_all 1Q @1 EOT };";

/// out[i] = scale * in[i] + bias, where g2.0 is the scale and g2.1 the bias.
const SCALE: &str = "shl(1) g3<1>UD g0.1<0,1,0>UD 4UD { align1 WE_all 1N };
    add(16) g4<1>UD g1<8,8,1>UW g3<0,1,0>UD { align1 1H @1 };
    shl(16) g4<1>UD g4<8,8,1>UD 2UD { align1 1H @1 };
    send(16) g6UD g4UD nullUD 0x04205e00 0x00000000 dp data 1 { align1 1H @1 $0 };
    mul(16) g8<1>D g6<8,8,1>D g2<0,1,0>W { align1 1H $0.dst };
    add(16) g8<1>D g8<8,8,1>D g2.1<0,1,0>D { align1 1H @1 };
    send(16) nullUD g4UD g8UD 0x04025e01 0x00000080 dp data 1 { align1 1H @1 $1 };";

/// The same at SIMD8, with other registers, other operations and another order.
const NARROW: &str = "mov(8) g20<1>D g2.1<0,1,0>D { align1 1Q };
    mul(1) g30<1>UD g0.1<0,1,0>UD 16UW { align1 WE_all 1N };
    add(8) g31<1>UD g30<0,1,0>UD g1<8,8,1>UW { align1 1Q @1 };
    mul(8) g32<1>UD g31<8,8,1>UD 4UW { align1 1Q @1 };
    send(8) g33UD g32UD nullUD 0x02106e00 0x00000000 dp data 1 { align1 1Q @1 $0 };
    mul(8) g34<1>D g33<8,8,1>D g2<0,1,0>W { align1 1Q $0.dst };
    add(8) g35<1>D g20<8,8,1>D g34<8,8,1>D { align1 1Q @1 };
    send(8) nullUD g32UD g35UD 0x02026e01 0x00000040 dp data 1 { align1 1Q @1 $1 };";

const SCENARIO: &str = "format = 1\nplatform = 'tgl'\nwork = { global = 256, local = 16 }
    buffers.in = { type = 'i32', count = 256, ramp = { start = -100, step = 1 } }
    buffers.out = { type = 'i32', count = 256 }
    state.push_source = 'indirect'
    buffers.spare = { type = 'i32', count = 8 }
    surfaces = { 0 = 'in', 1 = 'out', 2 = 'spare' }
    push = { cross_thread = [3, 7, 11], per_thread = ['local_id_x'] }";

/// Writes `good.toml` and `bad.toml`, with these bodies for their shaders.
fn pair(good: &str, bad: &str) -> Folder {
    let folder = Folder::new();
    for (name, body) in [("good", good), ("bad", bad)] {
        folder.write(&format!("{name}.asm"), format!("{body}\n{END}"));
        let scenario = format!("{SCENARIO}\nshader.file = '{name}.asm'");
        folder.write(&format!("{name}.toml"), scenario);
    }
    folder
}

#[track_caller]
fn check(folder: &Folder, arguments: &str, status: i32) -> Value {
    let output = folder.eusim(&format!("check --json {arguments}")).output();
    let output = output.unwrap();
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn difference(good: &str, bad: &str) -> Value {
    let result = check(&pair(good, bad), "bad.toml --against good.toml", 1);
    assert_eq!(result["findings"][0]["code"], "differs-from-good");
    result["against"]["difference"].clone()
}

#[track_caller]
fn assert_same(good: &str, bad: &str) -> Value {
    let result = check(&pair(good, bad), "bad.toml --against good.toml", 0);
    assert_eq!(result["against"]["compared"], 1);
    result
}

fn scenario(name: &str) -> String {
    format!(
        "{}/scenarios/{name}/{name}.toml",
        env!("CARGO_MANIFEST_DIR")
    )
}

#[test]
fn one_constant_taken_for_another_is_named() {
    let bad = SCALE.replace("g2.1<", "g2.2<");
    pair(SCALE, &bad).run("check bad.toml", 0);
    let found = difference(SCALE, &bad);
    let first = &found["first"];
    let sources =
        json!({ "good": ["byte 4 of cross-thread-data"], "bad": ["byte 8 of cross-thread-data"] });
    assert_eq!(
        (&first["cause"], &first["sources"]),
        (&json!("other-source"), &sources)
    );
    assert_eq!(
        first["values"]["good"],
        json!({ "bits": 7, "type": "D", "text": "7" })
    );
    assert_eq!(first["values"]["bad"]["text"], "11");
    assert_eq!(found["code"].as_array().unwrap().len(), 1);
    assert_eq!(found["code"][0]["bad"], first["at"]);
    assert_eq!(found["output"]["count"], 256);
}

#[test]
fn code_of_another_width_is_compared_by_its_values() {
    assert_same(SCALE, NARROW);
    let found = difference(SCALE, &NARROW.replace("g2.1<", "g2.2<"));
    let first = &found["first"];
    assert_eq!(
        (&found["code"], &first["at"]["offset"]),
        (&Value::Null, &json!(0))
    );
    assert_eq!(
        first["sources"]["bad"],
        json!(["byte 8 of cross-thread-data"])
    );
    assert_eq!(first["values"]["good"]["text"], "7");
}

#[test]
fn the_first_wrong_thread_and_lane_are_found() {
    let guarded = |limit: u32| {
        let guard = format!("cmp.l.f0.0(16) null<1>UD g4<8,8,1>UD {limit}UD {{ align1 1H @1 }};");
        SCALE.replace("add(16) g8", &format!("{guard}\n(+f0.0) add(16) g8"))
    };
    let found = difference(&guarded(4 * 200), &guarded(4 * 85));
    let thread = json!({ "stage": "cs", "group": [5, 0, 0], "thread": 0, "lane": 5 });
    assert_eq!(found["first"]["thread"], thread);
    assert_eq!(found["first"]["at"], found["code"][0]["bad"]);
    assert_eq!(found["output"]["offset"], 4 * 85);
}

#[test]
fn an_added_instruction_that_overwrites_the_payload_is_blamed() {
    let found = difference(
        SCALE,
        &format!("mov(1) g0.1<1>UD 0UD {{ align1 WE_all 1N }};\n{SCALE}"),
    );
    let first = &found["first"];
    assert_eq!(
        (&first["cause"], &first["at"]["offset"]),
        (&json!("overwrite"), &json!(0))
    );
    assert_eq!(first["sources"]["good"], json!(["group-id.x"]));
    assert_eq!(first["thread"]["group"], json!([1, 0, 0]));
}

#[test]
fn a_value_that_is_allocated_to_r0_is_blamed_at_its_write() {
    let counting = "mov(8) g50<1>UD 0UD { align1 WE_all 1Q };\n".to_owned()
        + &"shl(8) g50<1>UD g50<8,8,1>UD 1UD { align1 WE_all 1Q @1 };\n".repeat(4);
    let good = counting + SCALE;
    let found = difference(&good, &good.replace("g50", "g0"));
    assert_eq!(found["code"].as_array().unwrap().len(), 5);
    assert_eq!(found["first"]["cause"], "overwrite");
    assert_eq!(found["first"]["at"], found["code"][4]["bad"]);
}

#[test]
fn an_atomic_without_data_is_traced_by_its_address() {
    let counting = |id: &str| {
        format!(
            "and(8) g4<1>UD {id}<0,1,0>UD 1UD {{ align1 1Q }};
            shl(8) g4<1>UD g4<8,8,1>UD 2UD {{ align1 1Q @1 }};
            send(8) nullUD g4UD nullUD 0x02009501 0x00000000 dp data 1 {{ align1 1Q @1 $1 }};"
        )
    };
    let first = &difference(&counting("g0.1"), &counting("g0.6"))["first"];
    assert_eq!(
        first["sources"],
        json!({ "good": ["group-id.x"], "bad": ["group-id.y"] })
    );
    assert_eq!(first["thread"]["group"], json!([1, 0, 0]));
}

#[test]
fn a_loop_that_never_ends_is_traced_to_its_bound() {
    let looping = |bound: &str| {
        format!(
            "mov(16) g10<1>D 0D {{ align1 1H }};
            again:
            add(16) g10<1>D g10<8,8,1>D 1D {{ align1 1H @1 }};
            cmp.nz.f0.0(16) null<1>D g10<8,8,1>D {bound}<0,1,0>D {{ align1 1H @1 }};
            (+f0.0) while(16) JIP: again {{ align1 1H }};
            {SCALE}"
        )
    };
    let found = difference(&looping("g2.1"), &looping("g2.5"));
    assert_eq!(found["output"]["kind"], "stop");
    assert_eq!(found["first"]["at"], found["code"][0]["bad"]);
}

#[test]
fn a_stray_address_is_traced_to_its_source() {
    let flat = |half: &str| {
        format!(
            "mov(8) g10<2>UD g2.4<0,1,0>UD {{ align1 1Q }};
            mov(8) g10.1<2>UD {half}<0,1,0>UD {{ align1 1Q }};
            mov(8) g12<1>UD 5UD {{ align1 1Q }};
            send(8) nullUD g10UD g12UD 0x04066eff 0x00000040 dp data 1 {{ align1 1Q @1 $1 }};"
        )
    };
    let folder = pair(&flat("g2.5"), &flat("g2.1"));
    for name in ["good.toml", "bad.toml"] {
        let text = String::from_utf8(folder.read(name)).unwrap();
        folder.write(name, text.replace("11]", "11, 0, 'out']"));
    }
    let found = &check(&folder, "bad.toml --against good.toml", 1)["against"]["difference"];
    assert_eq!(found["output"]["kind"], "stop");
    assert_eq!(found["first"]["at"], found["code"][0]["bad"]);
}

#[test]
fn garbage_that_both_runs_store_is_no_difference() {
    let stores = |register: &str| SCALE.replace("g4UD g8UD", &format!("g4UD {register}UD"));
    let result = check(
        &pair(&stores("g40"), &stores("g50")),
        "bad.toml --against good.toml",
        1,
    );
    assert_eq!(result["against"]["difference"], Value::Null);
    let found = difference(SCALE, &stores("g50"));
    assert_eq!(
        found["first"]["sources"]["bad"],
        json!(["g50, where nothing is delivered"])
    );
}

#[test]
fn memory_that_is_addressed_by_the_threads_slot_is_private() {
    let storing = |slot: &str| {
        format!(
            "{SCALE}
            and(1) g20<1>UD {slot}<0,1,0>UD 7UD {{ align1 WE_all 1N }};
            shl(16) g22<1>UD g20<0,1,0>UD 2UD {{ align1 1H @1 }};
            send(16) nullUD g22UD g4UD 0x04025e02 0x00000080 dp data 1 {{ align1 1H @1 $2 }};"
        )
    };
    assert_same(SCALE, &storing("sr0"));
    let found = difference(SCALE, &storing("g0.1"));
    assert_eq!(found["output"]["values"]["good"], Value::Null);
}

#[test]
fn only_code_that_is_compiled_differently_may_round_differently() {
    let wide = |factor| {
        SCALE.replace("add(16) g8<1>D g8<8,8,1>D g2.1<0,1,0>D", &format!("mov(16) g12<1>F g8<8,8,1>D {{ align1 1H @1 }};\nmul(16) g8<1>F g12<8,8,1>F {factor}F"))
    };
    let narrow = NARROW.replace(
        "add(8) g35<1>D g20<8,8,1>D g34<8,8,1>D",
        "mov(8) g36<1>F g34<8,8,1>D { align1 1Q @1 };\nmul(8) g35<1>F g36<8,8,1>F 0x3dccccceF",
    );
    let result = assert_same(&wide("0x3dcccccd"), &narrow);
    assert_eq!(result["advice"][0]["code"], "rounding-difference");
    let found = difference(&wide("0x3dcccccd"), &wide("0x3dccccce"));
    assert_eq!(found["first"]["cause"], "other-operation");
}

#[test]
fn an_argument_is_named_whether_pushed_or_loaded() {
    let folder = Folder::new();
    for platform in ["skl", "dg2"] {
        let arguments =
            format!("saxpy.toml --platform {platform} --set arguments.a=3 --against saxpy.toml");
        let result = check(&folder, &arguments, 1);
        assert_eq!(result["findings"][0]["field"], "argument `a`");
        assert_eq!(
            result["against"]["difference"]["first"]["values"]["good"]["text"],
            "2.5"
        );
        let result = check(
            &folder,
            &format!("{arguments} --against-set arguments.a=3"),
            1,
        );
        assert_eq!(result["against"]["difference"], Value::Null);
    }
}

#[test]
fn each_width_of_a_fragment_shader_agrees_with_another() {
    let floor = scenario("floor");
    let result = check(
        &Folder::new(),
        &format!("{floor} --against {floor} --against-set shader.simd=16"),
        0,
    );
    assert_eq!(result["against"]["compared"], 3);
}

#[test]
fn a_capture_is_held_against_itself_with_another_state() {
    let folder = Folder::new();
    let same = folder.run("check floor.eusim --against floor.eusim", 0);
    assert!(same.contains("the same in all"), "{same}");
    let arguments =
        "floor.eusim --dispatch 1 --set state.vs.urb_read_offset=1 --against floor.eusim";
    let found = &check(&folder, arguments, 1)["against"]["difference"];
    assert_eq!(
        (&found["stage"], &found["output"]["kind"]),
        (&json!("vs"), &json!("pixel"))
    );
    assert_eq!(
        found["state"],
        json!([{ "name": "vs.urb_read_offset", "good": "0", "bad": "1" }])
    );
}

#[test]
fn dispatches_are_paired_across_files_that_hold_other_ones() {
    let folder = Folder::new();
    let aub = fs::read("tests/data/squares-tgl.aub.zst").unwrap();
    folder.write("squares.aub", zstd::decode_all(&aub[..]).unwrap());
    check(&folder, "squares.aub --against squares.eusim", 0);

    folder.run("extract squares.eusim --dispatch 1 -o second.eusim", 0);
    let result = check(&folder, "squares.eusim --against second.eusim", 0);
    assert_eq!(
        result["against"]["unpaired"],
        json!({ "good": [], "bad": [0] })
    );
    folder.run("extract squares.eusim --dispatch 0 -o first.eusim", 0);
    let result = check(&folder, "first.eusim --against squares.eusim", 1);
    assert_eq!(result["findings"][0]["code"], "missing-dispatch");
}

#[test]
fn inputs_that_cannot_be_compared_are_refused() {
    let folder = Folder::new();
    let text = String::from_utf8(folder.read("saxpy.toml")).unwrap();
    folder.write("dg2.toml", text.replace("\"tgl\"", "\"dg2\""));
    for (arguments, words) in [
        (
            "saxpy.toml --against dg2.toml",
            "compare runs of one platform",
        ),
        ("floor.eusim --against squares.eusim", "different programs"),
        (
            "saxpy.toml --against saxpy.toml --against-set state.slm=9999999",
            "SLM",
        ),
        ("saxpy.toml --against absent.eusim", "absent.eusim"),
    ] {
        let printed = folder.run(&format!("check {arguments}"), 2);
        assert!(printed.contains(words), "{printed}");
    }
}

#[test]
fn the_page_marks_the_bytes_and_links_them_both_ways() {
    let folder = pair(SCALE, &SCALE.replace("g2.1<", "g2.2<"));
    folder.run("check bad.toml --against good.toml --report page.html", 1);
    let page = String::from_utf8(folder.read("page.html")).unwrap();
    for part in [
        "Against the good run",
        r##"<a class="read" href="#f0" title="read" style="left:25.0%;width:12.5%">"##,
        r##"<a class="meant" href="#f0" title="meant" style="left:12.5%;width:12.5%">"##,
        r##"href="#k0-f0""##,
        r#"id="k0-f0""#,
    ] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn logs_whose_inferred_payloads_differ_get_a_warning() {
    let (folder, log) = (Folder::new(), include_str!("data/without-batches.log"));
    folder.write("good.log", log);
    // The attribute's reads move up a register, which passes for one more register of constants.
    folder.write("bad.log", log.replace(" g5.", " g6."));
    let warnings = |bad: &str| {
        let command = format!("check {bad} --against good.log --set shader.simd=8");
        String::from_utf8(folder.eusim(&command).output().unwrap().stderr).unwrap()
    };
    assert!(warnings("bad.log").contains("made up `state.fs.with` differently"));
    assert_eq!(warnings("good.log"), "");
}
