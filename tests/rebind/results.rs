//! A rebound run says whether it computed what the compiled code does, and how far it is off.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

const SAME: &str = "Results are the same to the bit as the compiled code's.";

#[track_caller]
fn eusim(arguments: &str, status: i32) -> String {
    let cache = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_eusim"));
    command.args(arguments.split_whitespace());
    let output = command
        .env("XDG_CACHE_HOME", cache.path())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn report(arguments: &str, status: i32) -> Value {
    serde_json::from_str(&eusim(&format!("{arguments} --json --ranges off"), status)).unwrap()
}

#[track_caller]
fn results(arguments: &str) -> Value {
    report(&format!("run {arguments}"), 0)["as_compiled"]["results"].clone()
}

/// The scenario `assembly`, with `code` in place of its addition of the bias, and nothing expected.
fn assembly_with(folder: &Path, code: &str) -> String {
    let read = |name| std::fs::read_to_string(format!("scenarios/assembly/{name}")).unwrap();
    let (text, scenario) = (read("tgl.asm"), read("assembly.toml"));
    let bias = text.lines().find(|line| line.contains("g2.1<")).unwrap();
    std::fs::write(folder.join("tgl.asm"), text.replace(bias, code)).unwrap();
    let path = folder.join("assembly.toml");
    std::fs::write(&path, scenario.split("[expect").next().unwrap()).unwrap();
    path.display().to_string()
}

/// Code that holds 40 registers at once, and then adds r0's scratch pointer to the results. It
/// computes something else once a rebinding has to spill.
fn adding_the_scratch_pointer() -> String {
    let held = || (20..60).step_by(2);
    let copies = held().map(|at| format!("mov(16) g{at}<1>D g8<8,8,1>D {{ align1 1H @1 }};\n"));
    let add = |source: String| format!("add(16) g8<1>D g8<8,8,1>D {source} {{ align1 1H @1 }};\n");
    let sums = held().map(|at| add(format!("g{at}<8,8,1>D")));
    let pointer = "and(1) g10<1>UD g0.5<0,1,0>UD 0xfffffc00UD { align1 WE_all 1N };\n".to_owned();
    String::from_iter((copies.chain(sums)).chain([pointer, add("g10<0,1,0>D".into())]))
}

#[test]
fn spills_and_pulled_constants_are_no_results() {
    for input in [
        "scenarios/spill/spill.toml",
        "scenarios/floor/floor.toml",
        "tests/data/current/spill.eusim",
        "tests/data/current/depth.eusim",
    ] {
        let settings = "--functional --set rebind.push=0 --set rebind.registers=70%";
        let text = eusim(&format!("run {input} {settings}"), 0);
        assert!(text.contains(SAME), "{input}: {text}");
    }
}

#[test]
fn times_and_garbage_are_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let garbage = "add(16) g8<1>D g8<8,8,1>D g90<8,8,1>D { align1 1H @1 };";
    let garbage = assembly_with(folder.path(), garbage);
    for input in ["tests/data/earlier/times.eusim", &garbage] {
        let results = results(&format!("{input} --set rebind.push=0"));
        assert_eq!(results["same"], true, "{input}: {results}");
        assert!(results["left_out"].as_u64().unwrap() > 0, "{input}");
    }
}

#[test]
fn a_difference_with_no_cause_is_advice_without_a_layout() {
    let folder = tempfile::tempdir().unwrap();
    let scenario = assembly_with(folder.path(), &adding_the_scratch_pointer());
    let command = format!("run {scenario} --set rebind.registers=32");
    let report = report(&command, 0);
    let results = &report["as_compiled"]["results"];
    assert_eq!(results["differing"], 256);
    assert_eq!(results["outputs"][0]["name"], "`out`");
    assert_eq!(results["outputs"][0]["cause"], "unexplained");
    assert_eq!(results["largest"]["type"], "i32");
    // The input is a ramp from -100, which is scaled by 3 and then summed 21 times.
    let index = results["largest"]["place"]["index"].as_i64().unwrap();
    assert_eq!(
        results["largest"]["compiled"],
        (63 * (index - 100)).to_string()
    );
    assert_eq!(report["advice"][0]["code"], "rebinding-changes-results");
    assert!(eusim(&command, 0).contains("Results DIFFER from the compiled code's in 256 values"));
    let summary = eusim(
        &format!("run {} --set rebind.registers=32", folder.path().display()),
        0,
    );
    assert!(
        summary.contains("Rebinding CHANGED THE RESULTS"),
        "{summary}"
    );
}
