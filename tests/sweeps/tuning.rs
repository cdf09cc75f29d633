//! `eusim tune`. What it claims is held against plain runs and sweeps.

use std::fs;

use serde_json::Value;

use crate::workspace::Workspace;

/// Makes the floor's small picture wait for its payloads.
const STARVED: &str = "--set machine.dispatcher.payload_bytes_per_cycle=4";

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn set(point: &Value) -> Vec<&str> {
    Vec::from_iter(list(&point["set"]).iter().map(|own| own.as_str().unwrap()))
}

fn cycles(point: &Value) -> u64 {
    point["cycles"].as_u64().unwrap()
}

fn with_capture() -> Workspace {
    let place = Workspace::of("floor");
    for name in ["floor.eusim", "squares.eusim"] {
        place.write(name, fs::read(format!("tests/data/v1/{name}")).unwrap());
    }
    place
}

/// Tunes an input, and repeats the baseline and the best point with `run`.
#[track_caller]
fn repeated(place: &Workspace, input: &str, options: &str) -> Value {
    let result = place.json(&format!("tune {input} {options} --ranges off"), 0);
    for point in [&result["baseline"], &result["best"]] {
        let set = String::from_iter(set(point).iter().map(|own| format!(" --set {own}")));
        let run = place.json(&format!("run {input} --ranges off{set}"), 0);
        assert_eq!(run["cycles"], point["cycles"], "{input}{set}");
    }
    assert!(cycles(&result["best"]) <= cycles(&result["baseline"]));
    result
}

#[test]
fn pulling_is_tried_whenever_delivery_is_the_limit() {
    let input = "shards.toml --set machine.subslices=1 \
                 --set machine.dispatcher.payload_bytes_per_cycle=8";
    let result = repeated(&Workspace::of("shards"), input, "");
    assert_eq!(result["baseline"]["limiter"], "payload");
    assert!(4 * cycles(&result["best"]) < 3 * cycles(&result["baseline"]));
}

#[test]
fn run_repeats_the_cycles_of_each_kind_of_input() {
    let place = with_capture();
    let widths = repeated(&place, &format!("floor.toml {STARVED}"), "");
    let run = place.json(&format!("run floor.toml {STARVED} --ranges off"), 0);
    assert_eq!(run["fastest"]["cycles"], widths["baseline"]["cycles"]);

    let bare = format!("lnl.log --set invent.shrink=4 {STARVED}");
    let bare_widths = repeated(&place, &bare, "");
    let run = place.json(&format!("run {bare} --ranges off"), 0);
    assert_eq!(run["fastest"]["cycles"], bare_widths["baseline"]["cycles"]);

    for input in [
        "floor.toml --set shader.simd=16",
        "floor.eusim --dispatch 1",
        "floor.eusim --dispatch 1 --set machine.subslices=2",
        "squares.eusim --dispatch 1",
    ] {
        assert_eq!(
            set(&repeated(&place, input, "--points 4")["baseline"]),
            [""; 0]
        );
    }
    let kernels = Workspace::of("saxpy");
    repeated(&kernels, "saxpy.toml", "--exhaustive");
    repeated(&kernels, "dg2.zebin --set work.global=4096", "");
}

#[test]
fn the_search_finds_what_a_sweep_does_and_the_grid_has_more_points() {
    let place = Workspace::of("sphere");
    let input = format!("sphere.toml {STARVED} --set machine.subslices=2 --ranges off");
    let axes = "--axis rebind.push=none,0,1,2 --set rebind.drop_unread=true";
    let sweep = place.json(&format!("sweep {input} --set sweep=none {axes}"), 0);
    let fewest = list(&sweep["points"])
        .iter()
        .map(|own| cycles(&own["measures"]));
    let fewest = fewest.min().unwrap();
    let [search, grid] =
        ["", "--exhaustive"].map(|own| place.json(&format!("tune {input} {own}"), 0));
    for result in [&search, &grid] {
        assert!(
            100 * cycles(&result["best"]) <= 101 * fewest,
            "{}",
            result["best"]
        );
    }
    assert!(search["simulated"].as_u64() < grid["simulated"].as_u64());
    assert_eq!(
        [&search["ending"], &grid["ending"]],
        ["converged", "exhausted"]
    );
}

#[test]
fn a_field_that_is_never_read_is_named_by_its_state_bit() {
    // Mesa asks for depth as well as W, and this shader reads only W.
    let result = with_capture().json("tune floor.eusim", 0);
    assert_eq!(result["verdict"], "gain");
    assert_eq!(result["costliest"]["dispatch"], 1);
    assert!(set(&result["best"]).contains(&"dispatch=1"));
    assert!(
        result["advice"]
            .to_string()
            .contains("Pixel Shader Uses Source Depth")
    );
    assert!(result["why"].to_string().contains("payload delivery"));
    assert_eq!(result["ranges"]["choices"][0]["name"], "the best");
}

#[test]
fn a_budget_of_points_gives_one_answer_on_any_threads() {
    let place = Workspace::of("floor");
    let with = |threads| {
        place.text(
            &format!(
                "tune floor.toml {STARVED} --points 5 --exhaustive --json --threads {threads}"
            ),
            0,
        )
    };
    let text = with(1);
    assert_eq!(text, with(3));
    let result: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(
        (&result["simulated"], &result["ending"]),
        (&5.into(), &"points".into())
    );
}

#[test]
fn with_no_time_the_baseline_is_the_best_so_far() {
    let place = Workspace::of("saxpy");
    let result = place.json("tune saxpy.toml --time 0", 0);
    assert_eq!(
        (&result["simulated"], &result["ending"]),
        (&1.into(), &"time".into())
    );
    assert_eq!(result["best"], result["baseline"]);
    assert!(
        place
            .text("tune saxpy.toml --time 0", 0)
            .contains("the best so far")
    );
    place.refuses("tune saxpy.toml --time soon", "such as 30");
}

#[test]
fn a_key_that_is_set_is_not_searched() {
    let place = Workspace::of("sphere");
    let fixed = "--set shader.simd=16 --set rebind.push=1";
    let result = place.json(
        &format!("tune sphere.toml {fixed} --exhaustive --ranges off"),
        0,
    );
    for point in list(&result["points"]) {
        let kernel = &point["kernels"][0];
        assert_eq!(
            [&kernel["simd"], &kernel["payload"]["constants"]],
            [16, 1],
            "{point}"
        );
    }
}

#[test]
fn a_width_with_other_results_is_reported_and_never_wins() {
    let place = Workspace::of("floor");
    let log = place.read("tgl.log");
    let (narrow, wide) = log.split_at(log.find("SIMD32 shader").unwrap());
    place.write(
        "tgl.log",
        format!("{narrow}{}", wide.replace("math inv(", "math sqrt(")),
    );
    for (options, status) in [("", 1), ("--set expect=none", 0)] {
        let command = format!("tune floor.toml {STARVED} --ranges off {options}");
        let result = place.json(&command, status);
        let points = list(&result["points"]);
        let wide = points
            .iter()
            .find(|own| set(own) == ["shader.simd=32"])
            .unwrap();
        assert_eq!(wide["status"], ["differs", "failed"][status as usize]);
        assert!(
            points
                .iter()
                .all(|own| own["status"] != "ok" || own["kernels"][0]["simd"] != 32)
        );
        assert_eq!(result["verdict"] == "failed", status == 1);
    }
    assert!(
        place
            .text("tune floor.toml --set expect=none", 0)
            .contains("WRONG at 1 point")
    );
}

#[test]
fn proposals_run_only_on_request_and_are_marked() {
    let place = Workspace::of("floor");
    let input = format!("floor.toml --set shader.simd=16 {STARVED}");
    let real = place.json(&format!("tune {input} --exhaustive --ranges off"), 0);
    assert!(
        list(&real["points"])
            .iter()
            .all(|own| own["hypothetical"] != true)
    );

    let result = repeated(
        &place,
        &format!("{input} --set expect=none"),
        "--layout half-barycentrics",
    );
    let best = &result["best"];
    assert_eq!([&best["hypothetical"], &best["inexact"]], [true, true]);
    assert!(
        best["largest_difference"]["steps"].as_u64() > Some(0),
        "{best}"
    );
    assert_eq!(result["best_real"]["cycles"], real["best"]["cycles"]);
    let text = place.text(&format!("tune {input} --proposals --ranges off"), 0);
    assert!(
        text.contains("HYPOTHETICAL") && text.contains("packed-planes"),
        "{text}"
    );
    place.refuses("tune floor.toml --layout missing.toml", "missing.toml");
}

#[test]
fn a_folder_has_a_row_for_each_input_and_resumes() {
    let place = with_capture();
    let command = format!("tune floor.toml squares.eusim {STARVED} --points 4 -o results");
    let summary = place.json(&command, 0);
    let inputs = list(&summary["inputs"]);
    assert_eq!(inputs.len(), 2);
    for side in ["baseline", "best"] {
        let sum: u64 = inputs.iter().map(|own| cycles(&own[side])).sum();
        assert_eq!(cycles(&summary[side]), sum);
    }
    let alone = place.text(
        &format!("tune floor.toml {STARVED} --points 4 --ranges off --json"),
        0,
    );
    assert_eq!(place.read("results/floor.toml.json"), alone);
    let again = place.run(&command, 0);
    assert!(
        again.errors.contains("resumed, with 2 done"),
        "{}",
        again.errors
    );
    assert!(
        again.output.contains("rebind.drop_unread=true"),
        "{}",
        again.output
    );
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupt_gives_the_best_so_far() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let mut command = Command::new(env!("CARGO_BIN_EXE_eusim"));
    command.args("tune scenarios/sphere/sphere.toml --exhaustive --proposals --json -v".split(' '));
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("rebind.")));
    let kill = format!("kill -TERM {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
    let result: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(result["ending"], "interrupted");
    assert!(cycles(&result["best"]) <= cycles(&result["baseline"]));
}

#[test]
#[ignore = "needs Mesa"]
fn with_source_mesa_compiles_the_widths_that_it_left_out() {
    let place = Workspace::of("floor");
    let input = "floor.shader_test --set program.size=[128,128] --set program.cells=4";
    let result = repeated(&place, &format!("{input} {STARVED}"), "");
    let widest = |point: &Value| {
        list(&point["kernels"])
            .iter()
            .filter_map(|own| own["simd"].as_u64())
            .max()
    };
    assert_eq!(widest(&result["best"]), Some(32), "{}", result["best"]);
    assert!(
        list(&result["points"])
            .iter()
            .all(|own| own["status"] == "ok")
    );
    assert_eq!(result["verdict"], "gain");
}
