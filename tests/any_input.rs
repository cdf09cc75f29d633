//! Every command takes every input. `floor.eusim` has a clear and then a draw, whose fragment shader
//! has SIMD8 and SIMD16; `squares.eusim` has the OpenCL kernels `squares` and `doubles`.

mod folder;

use eusim::{Dispatch, Mode};
use folder::Folder;
use serde_json::{Value, json};

impl Folder {
    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        let output = self.eusim(arguments).arg("--json").output().unwrap();
        assert!(output.status.success(), "{arguments}: {output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

fn column(list: &Value, pointer: &str) -> Value {
    let items = list.as_array().unwrap().iter();
    items.map(|item| item.pointer(pointer).cloned()).collect()
}

#[test]
fn a_capture_and_a_scenario_are_listed_and_inspected() {
    let folder = Folder::new();
    let listed = folder.json("disasm squares.eusim");
    assert_eq!(
        column(&listed["shaders"], "/name"),
        json!(["squares", "doubles"])
    );
    let inspected = folder.json("inspect floor.eusim --dispatch 1 --stage fs");
    assert_eq!(column(&inspected["shaders"], "/simd"), json!([8, 16]));
    assert!(
        inspected["shaders"][0]["payload"]
            .to_string()
            .contains("persp-pixel")
    );
    assert_eq!(
        folder.json("disasm saxpy.toml"),
        folder.json("disasm tgl.zebin")
    );
    let rebound = folder.json("inspect saxpy.toml --set rebind.registers=24");
    assert!(
        rebound["shaders"][0]["usage"]["register_extent"]
            .as_u64()
            .unwrap()
            <= 24
    );
}

#[test]
fn each_width_of_a_captured_draw_can_be_forced_and_draws_the_same() {
    let folder = Folder::new();
    let pictures = [8, 16].map(|lanes| {
        let report = folder.json(&format!(
            "check floor.eusim --dispatch 1 --set shader.simd={lanes}"
        ));
        let [vertex, fragment] = &report["details"].as_array().unwrap()[..] else {
            panic!("{report}");
        };
        assert_eq!(
            (&vertex["stage"], &fragment["simd"]),
            (&json!("vs"), &json!(lanes))
        );
        fragment["targets"][0]["checksum"]
            .as_str()
            .unwrap()
            .to_owned()
    });
    assert_eq!(pictures[0], pictures[1]);
}

#[test]
fn a_setting_that_no_dispatch_takes_is_an_error() {
    let folder = Folder::new();
    for (setting, cause) in [
        ("state.fs.corrupt=persp-pixle", "no field `persp-pixle`"),
        ("state.fs.corrupt=sample-mask", "no field `sample-mask`"),
        ("state.gs.grf_start=3", "dispatch 1 has no gs shader"),
        ("state.slm=1024", "dispatch 1 has no compute kernel"),
        ("state.vs.flat=[0]", "unknown field `flat`"),
        ("shader.simd=32", "dispatch 1 has SIMD8, SIMD16"),
        ("rebind.with=sorce-w", "sorce-w"),
        ("rebind.stage=tes", "dispatch 1 has no tes shader"),
        ("work.global=64", "unknown field `work`"),
    ] {
        let said = folder.run(&format!("run floor.eusim --dispatch 1 --set {setting}"), 2);
        assert!(said.contains(cause), "{setting}: {said}");
    }
}

#[test]
fn a_sweep_of_one_dispatch_replays_the_earlier_ones_once_and_counts_as_a_run_does() {
    let folder = Folder::new();
    folder.write(
        "draw.toml",
        "format = 1\ncapture = 'floor.eusim'\ndispatch = 1\n[rebind]\nregisters = 64\n\
         [sweep]\nshader.simd = [8, 16]\nmachine.subslices = [1, 6]\n",
    );
    assert_eq!(
        folder
            .run("sweep draw.toml -v", 0)
            .matches("replaying")
            .count(),
        1
    );
    let sweep = folder.json("sweep draw.toml");
    assert_eq!(
        column(&sweep["points"], "/measures/simd"),
        json!([8, 8, 16, 16])
    );
    for point in sweep["points"].as_array().unwrap() {
        let values = point["values"].as_object().unwrap().iter();
        let set = String::from_iter(values.map(|(key, value)| format!(" --set {key}={value}")));
        let run = folder.json(&format!("run draw.toml{set}"));
        assert_eq!(point["measures"]["cycles"], run["cycles"], "{set}");
        assert_eq!(run["details"][1]["rebound"]["budget"], 64);
    }
}

#[test]
fn a_sweep_of_a_capture_sees_a_point_that_computes_otherwise() {
    let folder = Folder::new();
    for chosen in ["", "--dispatch 0"] {
        let axes = "--axis machine.subslices=1,2 --axis state.right_mask=none,1";
        let said = folder.run(&format!("sweep squares.eusim {chosen} {axes} --csv"), 1);
        assert_eq!(
            [",ok,", ",differs,"].map(|status| said.matches(status).count()),
            [2, 2],
            "{said}"
        );
    }
}

#[test]
fn a_sweep_ranks_no_stage_against_another() {
    let sweep = Folder::new().json("sweep floor.eusim --dispatch 1 --axis rebind.stage=vs,fs,gs");
    assert_eq!(
        column(&sweep["points"], "/best"),
        json!([true, true, false])
    );
    assert_eq!(sweep["points"][2]["status"], "refused");
}

#[test]
fn glsl_is_refused_where_mesa_drives_nothing() {
    let folder = Folder::new();
    folder.write(
        "a.comp",
        "#version 450\nlayout(local_size_x = 1) in;\nvoid main() {}\n",
    );
    let said = folder.run("run saxpy.toml --platform pvc --set shader.file=a.comp", 2);
    assert!(said.contains("Mesa does not drive pvc"), "{said}");
}

#[test]
fn an_extracted_dispatch_stands_alone() {
    let folder = Folder::new();
    for capture in ["floor.eusim", "squares.eusim"] {
        folder.run(&format!("extract {capture} --dispatch 1 -o one.eusim"), 0);
        let whole = folder.json(&format!("run {capture} --dispatch 1"));
        assert_eq!(
            folder.json("run one.eusim --dispatch 0")["details"],
            whole["details"]
        );
        assert_eq!(folder.json("run one.eusim")["replay"]["different"], 0);
    }
    let before = folder.read("floor.eusim");
    for (arguments, cause) in [
        ("--dispatch 1 -o floor.eusim", "an input"),
        ("-o one.eusim", "--dispatch"),
        ("--dispatch 99 -o one.eusim", "no dispatch 99"),
    ] {
        let said = folder.run(&format!("extract floor.eusim {arguments}"), 2);
        assert!(said.contains(cause), "{said}");
    }
    assert_eq!(folder.read("floor.eusim"), before);
}

#[test]
fn the_page_says_what_the_terminal_says() {
    let folder = Folder::new();
    for (arguments, words) in [
        (
            "run squares.eusim --set state.right_mask=1",
            "Memory differs from the live run",
        ),
        (
            "run squares.eusim --dispatch 1",
            "184 instructions, the last 80 of them in",
        ),
        ("check floor.eusim", "unread-payload"),
        ("run saxpy.toml --dump 3/1", "hread 1 of group (3, 0, 0)"),
    ] {
        let said = folder.run(&format!("{arguments} --report r.html"), 0);
        let page = String::from_utf8(folder.read("r.html")).unwrap();
        assert!(said.contains(words) && page.contains(words), "{arguments}");
    }
}

#[test]
fn the_library_replays_a_capture() {
    let capture = Dispatch::from_capture("tests/data/v1/squares.eusim");
    let outcome = capture
        .clone()
        .set("dispatch", 0)
        .run(Mode::Checked)
        .unwrap();
    let [counters] = outcome.counters() else {
        panic!("{outcome:?}");
    };
    assert!(outcome.passed() && counters.kernel == "squares");
    let mut buffers = outcome
        .buffer_names()
        .filter_map(|name| outcome.buffer::<u32>(name));
    assert!(buffers.any(|words| words.windows(4).any(|run| run == [1, 4, 9, 16])));
    assert_eq!(capture.run(Mode::Functional).unwrap().counters().len(), 2);
}
