//! Replays what Intel's OpenCL runtime submitted for `data/squares.cl`.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

const CAPTURE: &str = "tests/data/v1/squares.eusim";

fn run(capture: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eusim"));
    command
        .args(["run", "--json"])
        .arg(capture)
        .args(arguments)
        .output()
        .unwrap()
}

/// The report, and each saved buffer's dwords.
fn replay(arguments: &[&str]) -> (Value, Vec<Vec<i32>>) {
    replay_file(CAPTURE.as_ref(), arguments)
}

fn replay_file(path: &Path, arguments: &[&str]) -> (Value, Vec<Vec<i32>>) {
    let folder = tempfile::tempdir().unwrap();
    let output = run(
        path,
        &[arguments, &["--save", folder.path().to_str().unwrap()]].concat(),
    );
    assert!(output.status.success(), "{output:?}");
    let files = folder
        .path()
        .read_dir()
        .unwrap()
        .map(|entry| std::fs::read(entry.unwrap().path()).unwrap());
    let dwords = files.map(|bytes| {
        bytes
            .as_chunks()
            .0
            .iter()
            .copied()
            .map(i32::from_le_bytes)
            .collect()
    });
    (
        serde_json::from_slice(&output.stdout).unwrap(),
        dwords.collect(),
    )
}

fn holds(buffers: &[Vec<i32>], values: &[i32]) -> bool {
    buffers
        .iter()
        .any(|buffer| buffer.windows(values.len()).any(|window| window == values))
}

fn refusal(capture: &Path, arguments: &[&str]) -> String {
    let output = run(capture, arguments);
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_replay_computes_what_the_program_did() {
    for mode in [
        &[][..],
        &["--functional"],
        &["--set", "machine.subslices=1"],
    ] {
        let (report, buffers) = replay(mode);
        assert!(
            holds(&buffers, &[1, 4, 9, 16, 25, 36, 49, 64])
                && holds(&buffers, &[200, 400, 600, 800])
        );
        assert_eq!(
            [0, 1].map(|row| &report["dispatches"][row]["name"]),
            ["squares", "doubles"]
        );
        assert_eq!(report["replay"]["different"], 0);
    }
}

#[test]
fn a_chosen_dispatch_takes_the_same_cycles_and_ends_the_replay() {
    let (all, _) = replay(&[]);
    let (second, _) = replay(&["--dispatch", "1"]);
    assert_eq!(
        second["details"][0]["timing"]["cycles"],
        all["dispatches"][1]["cycles"]
    );
    assert!(!holds(
        &replay(&["--dispatch", "0"]).1,
        &[200, 400, 600, 800]
    ));
    assert!(refusal(CAPTURE.as_ref(), &["--dispatch", "2"]).contains("there is no dispatch 2"));
}

#[test]
fn new_state_changes_the_results() {
    let (report, buffers) = replay(&["--set", "state.end_group=2"]);
    assert!(holds(&buffers, &[1, 4, 9, 16, 5, 6, 7, 8]));
    assert_ne!(report["replay"]["different"], 0);
    assert!(refusal(CAPTURE.as_ref(), &["--set", "work.local=4"]).contains("unknown field `work`"));
    assert!(refusal(CAPTURE.as_ref(), &["--platform", "dg2"]).contains("machine code for tgl"));
}

#[test]
fn a_truncated_or_damaged_capture_is_refused() {
    let (whole, file) = (
        std::fs::read(CAPTURE).unwrap(),
        tempfile::NamedTempFile::new().unwrap(),
    );
    let refusal = |bytes: &[u8]| {
        std::fs::write(&file, bytes).unwrap();
        refusal(file.path(), &[])
    };
    for length in [3, 20, 24, 100, whole.len() / 2, whole.len() - 1] {
        assert!(refusal(&whole[..length]).contains("the capture is truncated"));
    }
    for at in [7, 12].into_iter().chain((24..whole.len()).step_by(499)) {
        let mut damaged = whole.clone();
        damaged[at] ^= 4;
        assert!(refusal(&damaged).contains("the capture is damaged"));
    }
    assert!(refusal(&[&whole[..8], &[2], &whole[9..]].concat()).contains("format 2"));
}

fn aub(platform: &str) -> Vec<u8> {
    let packed = std::fs::File::open(format!("tests/data/squares-{platform}.aub.zst"));
    zstd::decode_all(packed.unwrap()).unwrap()
}

#[test]
fn an_aub_file_computes_what_the_program_expects() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for platform in ["skl", "tgl", "dg2"] {
        std::fs::write(&file, aub(platform)).unwrap();
        let (report, buffers) = replay_file(file.path(), &[]);
        assert!(
            holds(&buffers, &[1, 4, 9, 16, 25, 36, 49, 64])
                && holds(&buffers, &[200, 400, 600, 800])
        );
        assert_eq!(report["platform"], platform);
        let rows = report["dispatches"].as_array().unwrap().iter();
        let names = Vec::from_iter(rows.map(|row| row["name"].as_str().unwrap()));
        assert!(names.contains(&"squares") && names.contains(&"doubles"));

        let check = |settings: &[&str]| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_eusim"));
            let output = command
                .arg("check")
                .arg(file.path())
                .args(settings)
                .output();
            output.unwrap().status.code()
        };
        assert_eq!(check(&[]), Some(0));
        if platform != "dg2" {
            let broken = ["--set", "state.cross_thread_read_length=1"];
            assert_eq!(check(&broken), Some(1));
        }
    }
}

#[test]
fn a_truncated_aub_file_is_refused() {
    let (whole, file) = (aub("tgl"), tempfile::NamedTempFile::new().unwrap());
    for length in [6, whole.len() / 2 + 1, whole.len() - 1] {
        std::fs::write(&file, &whole[..length]).unwrap();
        assert!(refusal(file.path(), &[]).contains("the AUB file is truncated"));
    }
}

/// The captures are of the sources beside them: shader tests and `layers.c` on Mesa 26.2, with `INTEL_SIMD_DEBUG=cs16`,
/// and `spill.cl` on Intel's runtime 22.43.
fn replay_current(name: &str, arguments: &[&str]) -> (Value, Vec<Vec<i32>>) {
    let path = format!("tests/data/current/{name}.eusim");
    replay_file(path.as_ref(), &[&["--functional"], arguments].concat())
}

/// How often a pixel occurs in the buffers that a capture's replay writes.
fn pixels(name: &str, pixel: [u8; 4]) -> usize {
    let dwords = replay_current(name, &[]).1.into_iter().flatten();
    dwords
        .filter(|&dword| dword == i32::from_le_bytes(pixel))
        .count()
}

#[test]
fn memory_cleared_through_another_format_gets_its_surfaces_colour() {
    assert!(pixels("clear", [255, 51, 0, 255]) >= 64 * 128);
    assert!(pixels("clear", [0, 0, 255, 255]) >= 64 * 128);
}

#[test]
fn a_layer_is_cleared_again_while_its_neighbour_is_resolved() {
    for name in ["layers-skl", "layers-dg2"] {
        assert!(pixels(name, [255, 0, 0, 255]) >= 128 * 128, "{name}");
        assert!(pixels(name, [0, 0, 255, 255]) >= 128 * 128, "{name}");
    }
}

#[test]
fn a_new_depth_buffer_on_gen9_holds_the_clear_value() {
    assert!(pixels("depth", [0, 255, 51, 255]) >= 32 * 64);
    assert_eq!(pixels("depth", [255, 0, 51, 255]), 0);
}

#[test]
fn a_tiled_walk_gives_a_thread_four_by_four_items() {
    let (_, buffers) = replay_current("tiles", &[]);
    let last_of_thread = |item: i32| 1000 + 10 * ((item / 8) | 3) + ((item % 8) | 3);
    assert!(holds(
        &buffers,
        &Vec::from_iter((0..64).map(last_of_thread))
    ));
}

#[test]
fn a_reversed_patch_header_gives_the_tessellator_its_factors() {
    let (report, _) = replay_current("patches", &["--dispatch", "0"]);
    // The outer edges have 2 + 3 + 4 points, and an inner factor of 5 makes rings of 9 and of 3.
    assert_eq!(report["details"][2]["invocations"], 21, "{report}");
}

#[test]
fn an_opencl_kernel_spills_on_xe_hpg() {
    let (_, buffers) = replay_current("spill", &[]);
    let result = |input: u32| {
        let mut w: [u32; 44] = std::array::from_fn(|j| input * (2 * j as u32 + 1) + j as u32);
        for j in (0..=input & 3).flat_map(|_| 0..44) {
            w[j] = w[j].wrapping_mul(5).wrapping_add(w[(j + 7) % 44] >> 3);
        }
        w.into_iter().fold(0, |sum, word| sum ^ word) as i32
    };
    assert!(holds(&buffers, &Vec::from_iter((0..128).map(result))));
}
