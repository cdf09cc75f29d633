//! `eusim sweep`, as a user runs it.

use serde_json::{Value, json};

use crate::workspace::Workspace;

const GRID: &str = "[sweep]\nplatform = ['tgl', 'dg2']\nmachine.subslices = { from = 1, to = 3 }\n";

fn saxpy(table: &str) -> Workspace {
    let workspace = Workspace::of("saxpy");
    workspace.append("saxpy.toml", table);
    workspace
}

fn column(sweep: &Value, pointer: &str) -> Value {
    let points = sweep["points"].as_array().unwrap().iter();
    points
        .map(|point| point.pointer(pointer).cloned())
        .collect()
}

#[test]
fn each_point_is_what_run_gives_with_its_settings() {
    let place = saxpy(GRID);
    let sweep = place.json("sweep saxpy.toml --threads 3", 0);
    assert_eq!(sweep, place.json("sweep saxpy.toml --threads 1", 0));
    assert_eq!(
        column(&sweep, "/values/machine.subslices"),
        json!([1, 2, 3, 1, 2, 3])
    );
    for point in sweep["points"].as_array().unwrap() {
        let (values, measures) = (&point["values"], &point["measures"]);
        let (platform, subslices) = (&values["platform"], &values["machine.subslices"]);
        let set = format!("--set platform={platform} --set machine.subslices={subslices}");
        let run = place.json(&format!("run saxpy.toml {set}"), 0);
        let dispatch = &run["dispatches"][0];
        assert_eq!(measures["cycles"], run["cycles"]);
        assert_eq!(measures["instructions"], run["instructions"]);
        assert_eq!(measures["payload_bytes"], dispatch["payload_bytes"]);
        assert_eq!(measures["peak_registers"], dispatch["pressure"]["peak"]);
    }
}

#[test]
fn the_command_line_replaces_fixes_and_joins_axes() {
    let place = saxpy(GRID);
    let values = |options: &str| {
        let sweep = place.json(&format!("sweep saxpy.toml --functional {options}"), 0);
        let axes = sweep["axes"].as_array().unwrap().iter();
        Value::from_iter(axes.map(|axis| json!([axis["name"], axis["values"]])))
    };
    assert_eq!(
        values("--platform skl --axis machine.subslices=1..4x4"),
        json!([["machine.subslices", [1, 4]]])
    );
    assert_eq!(
        values("--set sweep=none --axis state.scratch=none,1024"),
        json!([["state.scratch", ["none", 1024]]])
    );
    assert_eq!(
        values("--set machine.subslices=2 --axis seed=5,6 --together seed,platform"),
        json!([["seed", [5, 6]]])
    );
}

#[test]
fn keys_move_together_and_each_piece_of_work_has_its_best() {
    let place = saxpy(
        "[sweep.together.size]\nlabels = ['small', 'large']\n\
         'work.global, arguments.n' = [256, 1024]\nwork.local = [32, 64]\n",
    );
    let options = "--set expect=none --axis machine.dram.latency=900,100";
    let sweep = place.json(&format!("sweep saxpy.toml {options}"), 0);
    // The kernel is SIMD32.
    assert_eq!(column(&sweep, "/measures/threads"), json!([8, 8, 32, 32]));
    assert_eq!(column(&sweep, "/best"), json!([false, true, false, true]));
    let text = place.text(&format!("sweep saxpy.toml {options} --same size"), 1);
    assert!(text.contains("`y` is not as at size=small"), "{text}");
}

#[test]
fn a_point_that_computes_something_else_fails_the_sweep() {
    let place = saxpy("[sweep]\nstate.right_mask = [0xffff, 'none', 0xffff_ffff]\n");
    let statuses = |options: &str, status| {
        let sweep = place.json(&format!("sweep saxpy.toml {options}"), status);
        column(&sweep, "/status")
    };
    assert_eq!(statuses("", 1), json!(["failed", "ok", "ok"]));
    let alone = "--set expect=none";
    assert_eq!(statuses(alone, 1), json!(["differs", "ok", "ok"]));
    for excuse in [
        "--differ state.right_mask",
        "--set sweep.results.ignore=['y']",
    ] {
        let statuses = statuses(&format!("{alone} {excuse}"), 0);
        assert_eq!(statuses, json!(["ok", "ok", "ok"]));
    }
}

#[test]
fn a_tolerance_excuses_other_code_and_no_other_state() {
    let place = saxpy("");
    let loose = "--set expect.y.tolerance.absolute=1e30";
    let axes = "--axis platform=tgl,skl --axis state.right_mask=none,1";
    let command = format!("sweep saxpy.toml {loose} {axes}");
    let statuses = column(&place.json(&command, 1), "/status");
    assert_eq!(statuses, json!(["ok", "differs", "ok", "differs"]));
    let joined = format!("{command} --together platform,state.right_mask");
    place.text(&joined, 0);
    let text = place.text(&format!("{joined} --set expect=none"), 1);
    assert!(text.contains("give [expect.y] a `tolerance`"), "{text}");
}

#[test]
fn a_refused_point_is_a_row_with_its_reason() {
    let place = saxpy("");
    let sweep = place.json("sweep saxpy.toml --axis state.grfs=512,128", 0);
    assert_eq!(column(&sweep, "/status"), json!(["refused", "ok"]));
    let reason = sweep["points"][0]["reason"].as_str().unwrap();
    assert!(reason.contains("512 registers"), "{reason}");
    let sweep = place.json("sweep saxpy.toml --axis instruction_limit=1,none", 1);
    assert_eq!(column(&sweep, "/status"), json!(["stopped", "ok"]));
}

#[test]
fn a_check_gives_each_points_findings() {
    let axis = "--axis state.cross_thread_read_length=none,0";
    let sweep = saxpy("").json(&format!("sweep saxpy.toml --check {axis}"), 1);
    assert_eq!(sweep["points"][0]["findings"], json!([]));
    assert!(sweep["points"][1]["findings"][0]["code"].is_string());
}

#[test]
fn a_fragment_shaders_widths_trade_registers_for_cycles() {
    let sweep = Workspace::of("sphere").json("sweep sphere.toml --axis platform=tgl", 0);
    assert_eq!(column(&sweep, "/values/width"), json!([8, 16, 32]));
    assert_eq!(column(&sweep, "/best"), json!([false, false, true]));
    assert_eq!(column(&sweep, "/pareto"), json!([true, true, true]));
}

#[test]
fn a_point_that_is_slower_for_the_same_registers_is_no_trade() {
    let sweep = saxpy("").json("sweep saxpy.toml --axis machine.dram.latency=900,100", 0);
    assert_eq!(column(&sweep, "/pareto"), json!([false, true]));
}

#[test]
fn a_sweep_resumes_only_the_points_whose_inputs_are_the_same() {
    let place = saxpy(GRID);
    let whole = place.run("sweep saxpy.toml", 0);
    assert_eq!(whole.errors, "");
    // Its points have all run when it finds that it cannot write the result.
    let interrupt = || place.run("sweep saxpy.toml --plot p.svg --plot-x nothing", 2);
    interrupt();
    let resumed = place.run("sweep saxpy.toml", 0);
    assert_eq!(resumed.output, whole.output);
    assert!(resumed.errors.contains("6 done"), "{}", resumed.errors);
    assert_eq!(place.run("sweep saxpy.toml", 0).errors, "");

    interrupt();
    place.append("dg2.zebin", "\0");
    assert!(place.run("sweep saxpy.toml", 0).errors.contains("3 done"));
    interrupt();
    assert_eq!(place.run("sweep saxpy.toml --set seed=1", 0).errors, "");
    place.write("y.expected", [0; 16]);
    assert_eq!(place.run("sweep saxpy.toml", 1).errors, "");
}

#[test]
fn merged_shards_are_the_whole_sweep() {
    let place = saxpy("[sweep]\nstate.right_mask = [1, 'none', 0xffff_ffff]\nseed = [0]\n");
    let shard = |k: u32, options: &str| {
        let common = "sweep saxpy.toml --set expect=none";
        place.run(&format!("{common} --shard {k}/4 -o {k}.json {options}"), 0);
    };
    (1..=4).for_each(|k| shard(k, ""));
    // No shard could see that the first point differs.
    let merge = "sweep --merge 3.json 1.json 4.json 2.json";
    assert_eq!(
        place.json(merge, 1),
        place.json("sweep saxpy.toml --set expect=none", 1)
    );

    place.refuses("sweep --merge 1.json 3.json", "missing: 2,4");
    place.refuses(&format!("{merge} 1.json"), "both shard 1/4");
    shard(2, "--set arguments.a=3");
    place.refuses(merge, "2.json is not of the same sweep");
    place.append("tgl.zebin", "\0");
    shard(2, "");
    place.refuses(merge, "`tgl.zebin` was not the same");
}

#[test]
fn names_stay_text_in_csv() {
    let place = saxpy("[sweep.together.'=a']\nlabels = ['@b,\"c\"', -1]\nseed = [1, 2]\n");
    let printed = place.text("sweep saxpy.toml --csv -o out.csv", 0);
    assert_eq!(printed, place.read("out.csv"));
    let lines: Vec<_> = printed.lines().collect();
    assert!(lines[0].starts_with("'=a,cycles,"), "{printed}");
    assert!(lines[1].starts_with(r#""'@b,""c""","#), "{printed}");
    assert!(lines[2].starts_with("-1,"), "{printed}");
    let sweep = place.json("sweep saxpy.toml", 0);
    let columns: Vec<_> = lines[0].split(',').zip(lines[2].split(',')).collect();
    for (key, value) in sweep["points"][1]["measures"].as_object().unwrap() {
        let cell = value.as_str().map_or(value.to_string(), str::to_owned);
        assert!(columns.contains(&(key, &cell)), "{key}");
    }
}

#[test]
fn a_bad_grid_is_refused_with_its_cause() {
    let cases = [
        ("", "", "nothing to sweep"),
        ("[sweep]\nseed = 3", "", "`sweep.seed`: expected a list"),
        ("[sweep]\nseed = []", "", "no values"),
        ("[sweep]\nseed = [1, 1]", "", "the value 1 twice"),
        ("[sweep]\nseed = { from = 1, until = 4 }", "", "`until`"),
        ("[sweep]\nwork.locl = [32]", "", "unknown field `locl`"),
        ("[sweep]\nstate.grf = ['none']", "", "unknown field `grf`"),
        (
            "[sweep]\nseed = [1]\nresults.same = ['x']",
            "",
            "no axis `x`",
        ),
        (
            GRID,
            "--together platform,machine.subslices",
            "need as many",
        ),
        (GRID, "--axis seed=1..20000", "2 by 3 by 20000"),
        (GRID, "--axis seed", "KEY=VALUES"),
        (GRID, "--shard 0/2", "K from 1 to N"),
        (GRID, "-o out.txt", ".json or .csv"),
        (GRID, "--merge", "not JSON"),
    ];
    for (table, options, cause) in cases {
        saxpy(table).refuses(&format!("sweep saxpy.toml {options}"), cause);
    }
}

#[test]
fn across_clocks_the_best_point_takes_the_least_time_and_ties_show() {
    // The seed changes only garbage, so its points tie. The first size takes fewer cycles.
    let place = saxpy(
        "[sweep]\nseed = [1, 2]\n[sweep.together.size]\n\
         machine.subslices = [6, 1]\nmachine.clock_mhz = [500, 2000]\n",
    );
    let sweep = place.json("sweep saxpy.toml --report page.html", 0);
    let points = sweep["points"].as_array().unwrap();
    let cycles = |at: usize| points[at]["measures"]["cycles"].as_u64().unwrap();
    assert!(cycles(0) < cycles(1) && cycles(1) < 4 * cycles(0));
    let marks = |key: &str| Vec::from_iter(points.iter().map(|own| own[key] == true));
    assert_eq!(marks("best"), [false, true, false, false]);
    assert_eq!(marks("tied"), [false, false, false, true]);
    for shown in [place.text("sweep saxpy.toml", 0), place.read("page.html")] {
        assert!(
            shown.contains("ranked by time") && shown.contains("tied"),
            "{shown}"
        );
    }
}
