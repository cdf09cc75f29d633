//! `eusim diff`, as a user runs it.

use std::fs;

use serde_json::{Value, json};

use crate::workspace::Workspace;

impl Workspace {
    #[track_caller]
    fn keep(&self, name: &str, arguments: &str, status: i32) -> Value {
        let result = self.json(arguments, status);
        self.write(name, result.to_string());
        result
    }
}

fn measure<'a>(diff: &'a Value, name: &str) -> &'a Value {
    let mut measures = diff["measures"].as_array().unwrap().iter();
    measures
        .find(|own| own["name"] == name)
        .unwrap_or(&Value::Null)
}

fn names(changed: &Value) -> Value {
    let changed = changed.as_array().unwrap().iter();
    changed.map(|own| own["name"].clone()).collect()
}

#[test]
fn two_folders_give_totals_helped_hurt_lost_and_gained() {
    let place = Workspace::of("saxpy");
    let run = |name: &str, latency: u32| {
        let command = format!("run saxpy.toml --set machine.dram.latency={latency}");
        place.keep(name, &command, 0)["cycles"].as_u64().unwrap()
    };
    let [fast, usual, slow] = [
        ("old/a.json", 100),
        ("old/same.json", 300),
        ("old/sub/b.json", 900),
    ]
    .map(|(name, latency)| run(name, latency));
    for (name, latency) in [("a", 300), ("same", 300), ("sub/b", 100), ("added", 100)] {
        run(&format!("new/{name}.json"), latency);
    }
    run("old/removed.json", 100);
    place.write("new/notes.txt", "not a result");
    place.write("new/._a.json", [0, 5, 22, 7]);

    let diff = place.json("diff old new", 0);
    let expected = json!({
        "name": "cycles",
        "total": { "before": fast + usual + slow, "after": usual + usual + fast },
        "affected": { "before": fast + slow, "after": usual + fast },
        "helped": [{ "name": "sub/b.json: cs SIMD32", "before": slow, "after": fast }],
        "hurt": [{ "name": "a.json: cs SIMD32", "before": fast, "after": usual }],
    });
    assert_eq!(*measure(&diff, "cycles"), expected);
    assert_eq!(measure(&diff, "instructions")["hurt"], json!([]));
    assert_eq!(diff["lost"], json!(["removed.json: cs SIMD32"]));
    assert_eq!(diff["gained"], json!(["added.json: cs SIMD32"]));

    let text = place.text("diff old new", 0);
    let percent = format!("(+{:.2}%)", 100.0 * (usual - fast) as f64 / fast as f64);
    assert!(text.contains(&percent), "{text}");
    assert!(text.ends_with("3 shared, 1 lost, 1 gained\n"), "{text}");
}

#[test]
fn widths_pair_by_width_unless_each_side_has_one() {
    let place = Workspace::of("sphere");
    let run = "run sphere.toml --functional";
    place.keep("all.json", run, 0);
    let [narrow, wide] = [8, 16].map(|lanes| {
        let run = format!("{run} --set shader.simd={lanes}");
        place.keep(&format!("{lanes}.json"), &run, 0)["dispatches"][0]["payload_bytes"].clone()
    });
    let diff = place.json("diff all.json 16.json", 0);
    assert_eq!(diff["lost"], json!(["fs SIMD8", "fs SIMD32"]));
    assert!(measure(&diff, "cycles").is_null());
    let diff = place.json("diff 8.json 16.json", 0);
    let total = &measure(&diff, "payload_bytes")["total"];
    assert_eq!(*total, json!({ "before": narrow, "after": wide }));
}

#[test]
fn a_lost_width_shows_what_the_fastest_now_takes() {
    let place = Workspace::of("floor");
    let all = place.keep("all.json", "run floor.toml --ranges off", 0);
    let narrow = place.keep("8.json", "run floor.toml --set shader.simd=8", 0);
    let fastest = json!([{
        "name": format!("fs SIMD{}", all["fastest"]["simd"]),
        "width_after": "SIMD8",
        "before": all["fastest"]["cycles"],
        "after": narrow["cycles"],
    }]);
    assert_eq!(place.json("diff all.json 8.json", 0)["fastest"], fastest);
    assert_eq!(
        place.json("diff all.json all.json", 0)["fastest"],
        json!([])
    );
}

#[test]
fn sweeps_pair_by_their_values_and_a_wrong_point_is_named() {
    let place = Workspace::of("saxpy");
    let (grfs, mask) = (
        "--axis state.grfs=128,256",
        "--axis state.right_mask=none,1",
    );
    place.keep(
        "old.json",
        &format!("sweep saxpy.toml --platform dg2 {grfs} {mask}"),
        1,
    );
    place.keep(
        "new.json",
        &format!("sweep saxpy.toml --platform tgl {mask} {grfs}"),
        1,
    );
    let diff = place.json("diff old.json new.json", 0);
    assert_eq!(diff["compared"], 2);
    // Only dg2 has large-register mode.
    assert_eq!(diff["lost"][0], "state.grfs=256 state.right_mask=none");
    assert_eq!(
        diff["failed_after"],
        json!(["state.right_mask=1 state.grfs=128"])
    );
}

#[test]
fn replays_pair_by_dispatch() {
    let place = Workspace::of("saxpy");
    place.write("capture", fs::read("tests/data/v1/squares.eusim").unwrap());
    let old = place.keep("old.json", "run capture", 0);
    let new = place.keep("new.json", "run capture --set machine.dram.latency=2000", 0);
    let diff = place.json("diff old.json new.json", 0);
    let cycles = measure(&diff, "cycles");
    assert_eq!(
        cycles["total"],
        json!({ "before": old["cycles"], "after": new["cycles"] })
    );
    assert!(
        cycles["hurt"][0]["name"]
            .as_str()
            .unwrap()
            .starts_with("dispatch ")
    );
}

#[test]
fn a_draws_cycles_count_once_and_its_kernels_may_change_their_names() {
    let place = Workspace::of("saxpy");
    let draw = |name: &str, cycles: u64, kernels: &[(&str, u32)]| {
        let rows = kernels.iter().map(|(stage, simd)| {
            json!({
                "number": 0, "name": format!("{stage}-{name}"), "stage": stage, "simd": simd,
                "polygons": 1, "payload_bytes": 64, "peak_registers": cycles / 10,
                "instructions": 10, "cycles": cycles,
            })
        });
        let rows = Value::from_iter(rows);
        let result = json!({ "format": 1, "findings": [], "replay": null, "dispatches": rows });
        // As an editor on Windows saves it.
        place.write(name, format!("\u{feff}{result:#}").replace('\n', "\r\n"));
    };
    draw("a", 100, &[("vs", 8), ("fs", 8), ("fs", 16)]);
    draw("b", 90, &[("vs", 8), ("fs", 8)]);
    let diff = place.json("diff a b", 0);
    let total = |name| &measure(&diff, name)["total"];
    assert_eq!(*total("cycles"), json!({ "before": 100, "after": 90 }));
    assert_eq!(*total("instructions"), json!({ "before": 30, "after": 20 }));
    assert_eq!(
        names(&measure(&diff, "peak_registers")["helped"]),
        json!(["dispatch 0, vs-b SIMD8", "dispatch 0, fs-b SIMD8"])
    );
    assert_eq!(diff["lost"], json!(["dispatch 0, fs-a SIMD16"]));
}

#[test]
fn what_cannot_be_compared_is_refused_with_its_cause() {
    let place = Workspace::of("saxpy");
    place.keep("set/run.json", "run saxpy.toml --functional", 0);
    place.keep(
        "sweep.json",
        "sweep saxpy.toml --functional --axis seed=1",
        0,
    );
    place.keep(
        "layout.json",
        "layout --platform tgl --stage cs --simd 8",
        0,
    );
    place.write("later.json", r#"{ "format": 2 }"#);
    place.write("empty/notes.txt", "");
    let cases = [
        ("sweep.json", "nothing in common"),
        ("layout.json", "layout.json: this is not a result of `run`"),
        ("later.json", "`format` is 2"),
        ("saxpy.toml", "make a result with --json"),
        ("absent.json", "absent.json: No such file"),
        ("set", "two files or two folders"),
        ("empty", "holds no .json file"),
    ];
    for (other, cause) in cases {
        place.refuses(&format!("diff set/run.json {other}"), cause);
    }
}

#[test]
fn across_clocks_time_says_what_is_helped() {
    let place = Workspace::of("saxpy");
    // Fewer subslices take more cycles, but not four times as many.
    let old = place.keep("old.json", "run saxpy.toml --set machine.clock_mhz=500", 0);
    let faster = "run saxpy.toml --set machine.clock_mhz=2000 --set machine.subslices=1";
    let new = place.keep("new.json", faster, 0);
    let [old, new] = [old, new].map(|run| run["cycles"].as_u64().unwrap());
    assert!(old < new);
    let diff = place.json("diff old.json new.json", 0);
    let total = json!({ "before": 2 * old, "after": new.div_ceil(2) });
    assert_eq!(measure(&diff, "nanoseconds")["total"], total);
    let text = place.text("diff old.json new.json", 0);
    assert!(
        text.contains("nanoseconds helped") && !text.contains("cycles HURT"),
        "{text}"
    );
    assert!(text.contains("500 -> 2000 MHz"), "{text}");
    assert!(measure(&place.json("diff old.json old.json", 0), "nanoseconds").is_null());
}

#[test]
fn inspections_have_the_figures_that_mesa_printed() {
    let place = Workspace::of("mesa-spill");
    place.keep("a.json", "inspect lnl.log --platform lnl", 0);
    let diff = place.json("diff a.json a.json", 0);
    assert!(
        place
            .read("lnl.log")
            .contains("1 loops. 84678 cycles. 31:89 spills:fills, 3 sends")
    );
    for (name, printed) in [("loops", 1), ("spills", 31), ("fills", 89), ("sends", 3)] {
        assert_eq!(measure(&diff, name)["total"]["after"], printed, "{name}");
    }
}

#[test]
fn runs_on_other_made_up_work_are_compared_only_in_their_code() {
    let place = Workspace::of("saxpy");
    let mut run = place.json("run saxpy.toml", 0);
    for (file, platform, size) in [("a", "tgl", 64), ("b", "adl", 64), ("c", "tgl", 16)] {
        run["assumed"] = json!({ "values": { "platform": platform, "work.global": [size] } });
        place.write(file, run.to_string());
    }
    assert!(!measure(&place.json("diff a b", 0), "cycles").is_null());
    let diff = place.json("diff a c", 0);
    assert!(measure(&diff, "cycles").is_null() && !measure(&diff, "sends").is_null());
    assert_eq!(diff["other_work"][0]["reason"], "`work.global` differs");
}

#[test]
fn inspected_kernels_pair_by_name_whatever_their_order() {
    let place = Workspace::of("saxpy");
    let shader = place.json("inspect tgl.zebin", 0)["shaders"][0].clone();
    let write = |file: &str, kernels: [(&str, u32); 2]| {
        let shaders = kernels.map(|(name, instructions)| {
            let mut shader = shader.clone();
            (shader["name"], shader["usage"]["instructions"]) = (name.into(), instructions.into());
            shader
        });
        place.write(file, json!({ "format": 1, "shaders": shaders }).to_string());
    };
    write("old.json", [("gone", 10), ("kept", 20)]);
    write("new.json", [("kept", 15), ("added", 10)]);
    let diff = place.json("diff old.json new.json", 0);
    let total = &measure(&diff, "code_instructions")["total"];
    assert_eq!(*total, json!({ "before": 20, "after": 15 }));
    assert_eq!(
        [&diff["lost"][0], &diff["gained"][0]],
        ["gone cs SIMD32", "added cs SIMD32"]
    );
}

#[test]
fn a_change_of_limiter_is_named() {
    let place = Workspace::of("sphere");
    place.write("capture", fs::read("tests/data/v1/floor.eusim").unwrap());
    // A byte a cycle starves any draw, and no draw is bound by this many.
    let [narrow, wide] =
        [1, 4096].map(|bytes| format!("machine.dispatcher.payload_bytes_per_cycle={bytes}"));
    for command in [
        "run sphere.toml",
        "run capture",
        "sweep capture --axis seed=1",
    ] {
        place.keep("old.json", &format!("{command} --set {wide}"), 0);
        place.keep("new.json", &format!("{command} --set {narrow}"), 0);
        let text = place.text("diff old.json new.json", 0);
        let (_, changes) = text
            .split_once("Limited by another resource\n")
            .expect(&text);
        assert!(
            changes.lines().next().unwrap().ends_with(" -> payload"),
            "{text}"
        );
    }
}
