//! `--pixel`, held against the saved pictures and against what the hardware tells a thread.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

fn eusim(arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eusim"));
    command.args(arguments.split(' ')).output().unwrap()
}

#[track_caller]
fn report(arguments: &str) -> Value {
    let output = eusim(&format!("run --json {arguments}"));
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn saved_pixel(path: &Path, [x, y]: [u64; 2]) -> Vec<u8> {
    let file = std::io::Cursor::new(std::fs::read(path).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut pixels).unwrap().width;
    pixels[4 * (y * u64::from(width) + x) as usize..][..4].to_vec()
}

/// A lane's pixel, by the payload of Gen9 to Xe-HPG: from dword 2 on, r1 and r2 each have the
/// corners of four subspans.
fn pixel_of(trace: &Value) -> [u64; 2] {
    let lane = trace["thread"]["lane"].as_u64().unwrap();
    let mut payload = trace["payload"].as_array().unwrap().iter();
    let register = payload.find(|own| own["register"] == 1 + lane / 16);
    let corner = &register.unwrap()["dwords"][2 + lane as usize % 16 / 4];
    let corner = corner.as_u64().unwrap();
    [(corner & 0xffff) + lane % 2, (corner >> 16) + lane % 4 / 2]
}

#[test]
fn each_width_names_the_lane_at_the_pixel_and_the_colour_in_its_picture() {
    for input in [
        "scenarios/floor/floor.toml",
        "scenarios/sphere/sphere.toml",
        "tests/data/v1/floor.eusim",
    ] {
        for at @ [x, y] in [[21, 42], [34, 27], [47, 45]] {
            let folder = tempfile::tempdir().unwrap();
            let saved = folder.path().display();
            let report = report(&format!(
                "{input} --functional --pixel {x},{y} --save {saved}"
            ));
            let [writes, traces] = [&report["pixel"]["writes"], &report["traces"]];
            let [writes, traces] = [writes, traces].map(|own| own.as_array().unwrap());
            assert!(!writes.is_empty() && writes.len() == traces.len());
            for (write, trace) in writes.iter().zip(traces) {
                assert_eq!(pixel_of(trace), at, "{input}");
                let target = &write["targets"][0];
                let picture = folder.path().join(target["picture"].as_str().unwrap());
                assert_eq!(target["rgba"], Value::from(saved_pixel(&picture, at)));
            }
        }
    }
}

#[test]
fn the_followed_lane_computes_the_colour_that_it_writes() {
    let command = "scenarios/floor/floor.toml --set shader.simd=16 --pixel 21,42 --follow";
    let report = report(command);
    let (write, trace) = (&report["pixel"]["writes"][0], &report["traces"][0]);
    let steps = trace["steps"].as_array().unwrap().iter();
    let dumps = steps.flat_map(|step| step["written"].as_array().unwrap());
    let of_lane = dumps.filter_map(|dump| {
        let mut lanes = dump["lanes"].as_array()?.iter();
        Some(&dump["values"][lanes.position(|own| *own == write["thread"]["lane"])?])
    });
    let red = &write["targets"][0]["output"][0];
    assert!(Vec::from_iter(of_lane).contains(&red));
    let text = String::from_utf8(eusim(&format!("run {command}")).stdout).unwrap();
    assert!(text.contains(&format!(" [{red}]")), "{text}");
}

#[test]
fn a_pixel_that_cannot_be_shown_says_why() {
    for (arguments, cause) in [
        (
            "scenarios/floor/floor.toml --pixel 5000,1",
            "outside every render target",
        ),
        (
            "tests/data/v1/floor.eusim --pixel 1,1 --dispatch 9",
            "there is no dispatch 9",
        ),
        (
            "scenarios/saxpy/saxpy.toml --pixel 0,0",
            "no fragment shader has a render target",
        ),
        (
            "scenarios/floor/floor.toml --pixel -1,2",
            "its column and its row",
        ),
        (
            "scenarios/floor/floor.toml --pixel 1,2 --follow 3",
            "--follow takes none",
        ),
        (
            "scenarios/floor/floor.toml --follow",
            "--follow needs a thread",
        ),
    ] {
        let output = eusim(&format!("run {arguments}"));
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && errors.contains(cause),
            "{errors}"
        );
    }
}
