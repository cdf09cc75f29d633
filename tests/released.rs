//! What users stored in format 1, which every release must open. Never regenerate `data/v1`.
//! `captures.rs` replays its compute capture.

use std::process::Command;

use serde_json::Value;

fn report(arguments: &str) -> Value {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eusim"));
    command.args(arguments.split(' ')).arg("--json");
    let output = command.current_dir("tests/data/v1").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

fn stored(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(format!("tests/data/v1/{name}")).unwrap()).unwrap()
}

/// Every key that a program could have read is still there, with the same type.
#[track_caller]
fn assert_keeps(new: &Value, old: &Value, path: &str) {
    let kind = std::mem::discriminant;
    assert!(old.is_null() || kind(new) == kind(old), "{path}");
    for (key, value) in old.as_object().into_iter().flatten() {
        assert_keeps(&new[key], value, &format!("{path}.{key}"));
    }
    if let Some(first) = old.get(0) {
        assert_keeps(&new[0], first, &format!("{path}[0]"));
    }
}

#[test]
fn a_scenario_meets_its_expectations_and_its_report_keeps_its_keys() {
    assert_keeps(&report("run saxpy.toml"), &stored("run.json"), "run");
    let sweep = report("sweep saxpy.toml --axis work.local=4,8");
    assert_keeps(&sweep, &stored("sweep.json"), "sweep");
}

#[test]
fn a_captured_draw_leaves_the_memory_that_it_did() {
    let replay = report("run floor.eusim --functional");
    assert_eq!(replay["replay"]["different"], 0);
    assert!(replay["replay"]["written"].as_u64() > Some(0));
    assert_keeps(&replay, &stored("replay.json"), "replay");
}

#[test]
fn results_can_be_compared() {
    for name in ["run", "sweep", "replay"] {
        assert_eq!(
            report(&format!("diff {name}.json {name}.json"))["format"],
            1
        );
    }
}
