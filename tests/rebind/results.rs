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
        // With 64 registers, another one's garbage stands for g90's.
        let results = results(&format!("{input} --set rebind.registers=64"));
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

#[test]
fn with_a_layout_such_a_difference_fails_the_run() {
    let folder = tempfile::tempdir().unwrap();
    let scenario = assembly_with(folder.path(), &adding_the_scratch_pointer());
    let input = format!("{scenario} --set rebind.layout=packed-planes");
    let run = report(&format!("run {input} --set rebind.registers=32"), 1);
    assert_eq!(run["findings"][0]["code"], "rebinding-changes-results");
    let sweep = report(&format!("sweep {input} --axis rebind.registers=32,128"), 1);
    assert_eq!(
        [0, 1].map(|at| &sweep["points"][at]["status"]),
        ["failed", "ok"]
    );
}

#[test]
fn the_order_of_atomics_explains_a_difference() {
    // The kernel stores what an atomic on its input returns, so its results may depend on the order.
    let atomic = "send(16) g12UD g4UD g8UD 0x0420a700 0x00000080 dp data 1 { align1 1H @1 $2 };
        add(16) g8<1>D g8<8,8,1>D g12<8,8,1>D { align1 1H $2.dst };";
    let folder = tempfile::tempdir().unwrap();
    let scenario = assembly_with(folder.path(), &(adding_the_scratch_pointer() + atomic));
    let results = results(&format!(
        "{scenario} --set rebind.layout=packed-planes --set rebind.registers=32"
    ));
    assert_eq!(results["outputs"][0]["cause"], "order");
}

const FLOOR: &str = "scenarios/floor/floor.toml --set shader.simd=16";
const HALF: &str = "--set rebind.layout=half-barycentrics";

/// The floor's picture, which has 64 pixels of four bytes in a row, and the file that it is saved in.
fn picture(folder: &Path, settings: &str) -> (Vec<u8>, String) {
    eusim(
        &format!("run {FLOOR} {settings} --save {}", folder.display()),
        0,
    );
    let path = folder.join("picture.bin");
    (std::fs::read(&path).unwrap(), path.display().to_string())
}

#[test]
fn an_inexact_layouts_largest_difference_is_that_between_the_two_pictures() {
    let folder = tempfile::tempdir().unwrap();
    let half = format!("{HALF} --set expect=none");
    let [(compiled, _), (rebound, _)] = ["", &half].map(|own| picture(folder.path(), own));
    let steps = Vec::from_iter(compiled.iter().zip(&rebound).map(|(a, b)| a.abs_diff(*b)));
    let (differing, most) = (
        steps.iter().filter(|&&own| own > 0).count(),
        *steps.iter().max().unwrap(),
    );
    assert!(most > 0);

    let results = results(&format!("{FLOOR} {half}"));
    assert_eq!(results["differing"], differing);
    assert_eq!(results["outputs"][0]["cause"], "rounding");
    let (largest, place) = (&results["largest"], &results["largest"]["place"]);
    assert_eq!(largest["steps"], most);
    assert_eq!(largest["type"], "8-bit unorm");
    let [x, y, channel] = [&place["pixel"][0], &place["pixel"][1], &place["channel"]];
    let [x, y, channel] = [x, y, channel].map(|own| own.as_u64().unwrap() as usize);
    assert_eq!(steps[4 * (64 * y + x) + channel], most);

    let page = folder.path().join("page.html");
    let text = eusim(
        &format!("run {FLOOR} {half} --report {}", page.display()),
        0,
    );
    for view in [text, std::fs::read_to_string(page).unwrap()] {
        assert!(view.contains("since the layout is inexact"));
        assert!(view.contains(&format!("pixel ({x}, {y}) of render target 0")));
    }
}

#[test]
fn an_expectation_is_blamed_on_rounding_only_if_it_holds_as_compiled() {
    let folder = tempfile::tempdir().unwrap();
    let (_, exact) = picture(folder.path(), "");
    let expecting = |what: &str| format!("run {FLOOR} {HALF} --set expect.picture={what}");
    let text = eusim(
        &expecting(&format!("{{file='{exact}',tolerance={{absolute=0}}}}")),
        1,
    );
    assert!(
        text.contains("the likely cause is the layout's rounding"),
        "{text}"
    );
    let text = eusim(&expecting("{values=[7,7,7,7]}"), 1);
    assert!(
        text.contains("FAILED") && !text.contains("likely cause"),
        "{text}"
    );
}

#[test]
fn a_sweep_shows_an_inexact_points_difference_and_passes() {
    let axis = "--axis rebind.layout=none,half-barycentrics,small-header --ranges off";
    let capture = "tests/data/v1/floor.eusim";
    // The capture's picture happens to round alike.
    for (input, rounds) in [(FLOOR, true), (capture, false)] {
        let sweep: Value =
            serde_json::from_str(&eusim(&format!("sweep {input} {axis} --json"), 0)).unwrap();
        let column = |key: &str| [0, 1, 2].map(|at| sweep["points"][at][key].clone());
        assert_eq!(column("status"), ["ok"; 3]);
        assert_eq!(column("hypothetical"), [false, true, true]);
        assert_eq!(column("inexact"), [false, true, false]);
        let differs = column("results").map(|own| own["differing"].as_u64().map(|own| own > 0));
        assert_eq!(differs, [None, Some(rounds), Some(false)]);
    }
    let text = eusim(&format!("sweep {capture} {axis}"), 0);
    assert!(
        text.contains("Largest difference") && text.contains("HYPOTHETICAL"),
        "{text}"
    );
    let csv = eusim(&format!("sweep {capture} {axis} --csv"), 0);
    let rows = Vec::from_iter(csv.lines());
    assert!(rows[0].ends_with("hypothetical,inexact,differing_values,largest_difference"));
    assert!(
        rows[1].ends_with("false,false,,") && rows[3].ends_with("true,false,0,0"),
        "{csv}"
    );
}
