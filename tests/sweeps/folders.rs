//! Commands on folders, as a user runs them.

use std::fs;

use serde_json::{Value, json};

use crate::workspace::Workspace;

const ENDLESS: &str = "\
top:
add(16) g4<1>D g4<8,8,1>D 1D { align1 1H @1 };
while(16) JIP: top { align1 1H };
send(8) nullUD g126UD nullUD 0x02000000 0x00000000 thread_spawner { align1 WE_all 1Q @1 EOT };
";

/// `corpus` has a scenario with its zebin, a capture, and files that are no input.
fn corpus() -> Workspace {
    let place = Workspace::of("saxpy");
    for name in ["saxpy.toml", "tgl.zebin", "y.expected"] {
        let contents = fs::read(place.0.path().join(name)).unwrap();
        place.write(&format!("corpus/{name}"), contents);
    }
    let capture = fs::read("tests/data/v1/squares.eusim").unwrap();
    place.write("corpus/deep/er/squares.eusim", capture);
    place.write("corpus/Cargo.toml", "[package]\nname = 'other'");
    place.write("corpus/._saxpy.toml", [0, 5, 22, 7]);
    place
}

fn column(summary: &Value, key: &str) -> Value {
    let inputs = summary["inputs"].as_array().unwrap().iter();
    inputs.map(|own| own[key].clone()).collect()
}

#[test]
fn each_result_is_that_of_a_run_alone_and_failures_stop_nothing() {
    let place = corpus();
    place.write("corpus/broken.toml", "format = [");
    place.write("corpus/loop.asm", ENDLESS);
    place.write(
        "corpus/loop.toml",
        "format = 1\nplatform = 'tgl'\ninstruction_limit = 1000\n\
         shader.file = 'loop.asm'\nwork = { global = 16, local = 16 }",
    );
    let summary = place.json("run corpus -o out --threads 3", 1);
    let inputs = [
        "broken.toml",
        "deep/er/squares.eusim",
        "loop.toml",
        "saxpy.toml",
    ];
    assert_eq!(column(&summary, "input"), json!(inputs));
    assert_eq!(
        column(&summary, "status"),
        json!(["refused", "ok", "stopped", "ok"])
    );
    assert_eq!(
        (&summary["ran"], &summary["failed"]),
        (&json!(2), &json!(2))
    );
    for input in [inputs[1], inputs[3]] {
        let alone = place.text(&format!("run corpus/{input} --json"), 0);
        assert_eq!(place.read(&format!("out/{input}.json")), alone);
    }
    assert_eq!(place.json("run corpus --threads 1", 1), summary);

    let text = place.text("run corpus", 1);
    assert!(
        text.contains("broken.toml\n      line 1: unclosed array"),
        "{text}"
    );
    assert!(
        text.contains("loop.toml\n      no thread has ended"),
        "{text}"
    );
}

#[test]
fn only_what_has_changed_runs_again() {
    let place = corpus();
    let resumed = |options: &str| {
        let errors = place.run(&format!("run corpus -o out {options}"), 0).errors;
        let (_, rest) = errors.split_once("resumed, with ")?;
        rest[..1].parse::<u32>().ok()
    };
    assert_eq!((resumed(""), resumed("")), (None, Some(2)));
    let result = place.read("out/saxpy.toml.json");
    place.write("out/saxpy.toml.json", &result[..result.len() / 2]);
    assert_eq!(resumed(""), Some(1));
    assert_eq!(place.read("out/saxpy.toml.json"), result);

    place.append("corpus/saxpy.toml", "\n[machine]\nsubslices = 1\n");
    assert_eq!(resumed(""), Some(1));
    assert_ne!(place.read("out/saxpy.toml.json"), result);
    assert_eq!(resumed("--set machine.dram.latency=900"), None);
    // The first settings' checkpoints are still there, but their results are not.
    assert_eq!(resumed(""), None);
    assert_eq!(resumed("--functional"), None);
}

#[test]
fn shards_write_what_one_run_would() {
    let place = corpus();
    place.run("check corpus -o whole", 0);
    let parts = [1, 2, 3].map(|shard| {
        let summary = place.json(&format!("check corpus -o parts --shard {shard}/3"), 0);
        column(&summary, "input")
    });
    assert_eq!(
        json!(parts),
        json!([["deep/er/squares.eusim"], ["saxpy.toml"], []])
    );
    for name in ["deep/er/squares.eusim.json", "saxpy.toml.json"] {
        assert_eq!(
            place.read(&format!("parts/{name}")),
            place.read(&format!("whole/{name}"))
        );
    }
}

#[test]
fn a_diff_has_static_figures_and_names_what_no_longer_runs() {
    let place = corpus();
    place.run("run corpus -o before", 0);
    place.run("run corpus -o after", 0);
    place.write("corpus/tgl.zebin", "damaged");
    let summary = place.text("run corpus -o after --set rebind.registers=70% --json", 1);
    place.write("after/summary.json", summary);

    let diff = place.json("diff before after", 0);
    assert_eq!(diff["lost"], json!(["saxpy.toml: cs SIMD32"]));
    assert_eq!(diff["errors_after"][0]["name"], "saxpy.toml");
    let text = place.text("diff before after", 0);
    let (_, longer) = text.split_once("code_instructions HURT\n").expect(&text);
    let line = longer.lines().next().unwrap();
    assert!(
        line.starts_with("  deep/er/squares.eusim: dispatch "),
        "{line}"
    );
    assert!(
        line.contains(" cs SIMD32: ") && line.contains("%); cycles "),
        "{line}"
    );
}

#[test]
fn a_sweep_sums_each_point_over_the_inputs() {
    let place = corpus();
    let summary = place.json("sweep corpus --axis machine.subslices=1,2 -o out", 0);
    for (point, subslices) in [1, 2].into_iter().enumerate() {
        let alone = ["saxpy.toml", "deep/er/squares.eusim"].map(|input| {
            let run = format!("run corpus/{input} --set machine.subslices={subslices}");
            place.json(&run, 0)["cycles"].as_u64().unwrap()
        });
        assert_eq!(
            summary["totals"]["points"][point]["cycles"],
            alone[0] + alone[1]
        );
    }
    assert_eq!(place.json("diff out out", 0)["compared"], 4);
}

#[test]
fn several_inputs_are_named_from_the_folder_that_holds_them_all() {
    let place = corpus();
    let summary = place.json("inspect corpus/deep corpus/tgl.zebin dg2.zebin -o out", 0);
    let inputs = [
        "corpus/deep/er/squares.eusim",
        "corpus/tgl.zebin",
        "dg2.zebin",
    ];
    assert_eq!(column(&summary, "input"), json!(inputs));
    let alone = place.text("inspect dg2.zebin --json", 0);
    assert_eq!(place.read("out/dg2.zebin.json"), alone);
}

#[test]
fn a_slip_is_refused_before_anything_is_written() {
    let place = corpus();
    place.write("empty/notes.txt", "");
    place.write("taken/saxpy.toml.json", r#"{ "mine": true }"#);
    // A scenario may name any file as its data.
    place.write("named/a.toml.json", r#"{"format": 1}"#);
    let scenario = place
        .read("saxpy.toml")
        .replace("y.expected", "a.toml.json");
    place.write("named/a.toml", scenario);
    for (arguments, cause) in [
        ("corpus -o taken", "not a result of eusim's"),
        ("named -o named", "this is an input"),
        ("corpus -o saxpy.toml", "this is not a folder"),
        ("saxpy.toml -o result.json", "takes a folder"),
        ("corpus --report page.html", "for one input"),
        ("corpus --platform tiger", "tiger"),
        ("corpus absent", "absent: No such file"),
        ("empty", "no shader, scenario or capture"),
    ] {
        place.refuses(&format!("run {arguments}"), cause);
    }
    assert!(!place.0.path().join("taken/deep").exists());
    place.run("run corpus --set machine.subslice_count=1", 2);
}
