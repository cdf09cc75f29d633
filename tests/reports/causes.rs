//! Waits, traffic and source lines. The expected figures follow from the kernels' addresses.

use std::fs;

use serde_json::{Value, json};

use crate::workspace::Workspace;

/// One platform with a register scoreboard, and one with tokens.
const PLATFORMS: [&str; 2] = ["skl", "lnl"];

fn strides() -> Workspace {
    Workspace::of("../tests/data/lines")
}

fn dispatch(place: &Workspace, arguments: &str) -> Value {
    place.json(&format!("run {arguments}"), 0)["dispatches"][0].take()
}

fn each<'a>(dispatch: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    dispatch["causes"][list].as_array().unwrap().iter()
}

#[track_caller]
fn argument<'a>(dispatch: &'a Value, name: &str) -> &'a Value {
    let found = each(dispatch, "arguments").find(|own| own["argument"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {}", dispatch["causes"]["arguments"]))
}

/// The file's name, the number and the text of the line of each instruction that reaches `name`.
fn lines_of(dispatch: &Value, name: &str) -> Vec<Value> {
    let own = each(dispatch, "instructions").filter(|own| own["argument"] == name);
    let mut lines = Vec::from_iter(own.map(|own| {
        let source = &own["source"];
        json!([source["file"], source["line"], source["text"]])
    }));
    lines.dedup();
    lines
}

fn far_load() -> [Value; 1] {
    [json!(["pick.h", 2, "return from[index];"])]
}

#[test]
fn a_stride_shows_in_its_own_arguments_lines_and_in_bank_conflicts() {
    let place = strides();
    for (platform, stride) in PLATFORMS
        .into_iter()
        .flat_map(|own| [1, 4, 16].map(|by| (own, by)))
    {
        let options = format!("--platform {platform} --set arguments.stride={stride}");
        let run = dispatch(&place, &format!("strides.toml {options}"));
        let [near, far, out, tile] =
            ["near", "far", "out", "tile"].map(|name| argument(&run, name));
        assert_eq!(
            [
                &near["bytes_read"],
                &far["bytes_read"],
                &out["bytes_written"]
            ],
            [4096; 3]
        );
        assert_eq!(
            [&near["lines"], &near["dram_reads"], &out["lines"]],
            [64; 3]
        );
        assert_eq!([&far["lines"], &far["dram_reads"]], [64 * stride; 2]);
        assert_eq!(near["lines_over_least"], 1.0);
        assert_eq!(far["lines_over_least"], f64::from(stride));
        assert_eq!(tile["bank_conflict_ways"], f64::from(stride), "{options}");
    }
}

#[test]
fn a_wait_is_charged_to_the_load_and_not_to_its_consumer() {
    let place = strides();
    for platform in PLATFORMS {
        let arguments = format!("strides.toml --platform {platform} --set arguments.stride=16");
        let run = dispatch(
            &place,
            &format!("{arguments} --set machine.dram.bytes_per_cycle=1"),
        );
        let worst = each(&run, "instructions").next().unwrap();
        assert_eq!(worst["argument"], "far");
        assert!(worst["instruction"].as_str().unwrap().starts_with("send"));
        assert_eq!(
            each(&run, "lines").next().unwrap()["text"],
            "return from[index];"
        );
        let text = place.text(
            &format!("run {arguments} --set machine.dram.bytes_per_cycle=1"),
            0,
        );
        assert!(text.contains("for the load from `far` at 0x") && text.contains("(pick.h:2)"));
    }
}

#[test]
fn one_load_is_divided_among_the_arguments_that_it_reaches() {
    let place = strides();
    let scenario = place
        .read("strides.toml")
        .replace("\"strides\"", "\"either\"");
    let given = "stride = 4\ntile = { local = 4096 }";
    place.write(
        "either.toml",
        scenario.replace(given, "often = \"near\"\nseldom = \"far\""),
    );
    let run = dispatch(&place, "either.toml --platform lnl");
    assert_eq!(argument(&run, "often")["bytes_read"], 3072);
    assert_eq!(argument(&run, "seldom")["bytes_read"], 1024);
    assert_eq!(lines_of(&run, "seldom")[0][1], 8);
}

#[test]
fn the_parts_add_up_to_the_dispatchs_totals() {
    for name in [
        "matmul",
        "histogram",
        "spill",
        "crc",
        "mesa-palette",
        "floor",
    ] {
        for platform in ["skl", "tgl", "dg2"] {
            let run = dispatch(
                &Workspace::of(name),
                &format!("{name}.toml --platform {platform}"),
            );
            let sum = |key: &str| -> u64 {
                each(&run, "instructions")
                    .map(|own| own[key].as_u64().unwrap())
                    .sum()
            };
            let total = |key: &str| run["memory"][key].as_u64().unwrap();
            assert_eq!(
                sum("wait_cycles"),
                run["timing"]["stalls"]["SbidStall"],
                "{name}"
            );
            let bytes = total("bytes_read") + total("bytes_written") + total("slm_bytes");
            assert_eq!(sum("bytes_read") + sum("bytes_written"), bytes, "{name}");
            // A draw counts the L3 and DRAM only as a whole.
            let keys = ["l1_hits", "slm_conflict_cycles", "l3_hits", "dram_reads"];
            for key in &keys[..if name == "floor" { 2 } else { 4 }] {
                assert_eq!(sum(key), total(key), "{key} of {name} on {platform}");
            }
        }
    }
}

#[test]
fn what_has_no_name_is_called_what_it_is() {
    for (name, wanted) in [
        ("spill", "scratch"),
        ("matmul", "SLM"),
        ("crc", "constants"),
    ] {
        for platform in ["skl", "dg2"] {
            let run = dispatch(
                &Workspace::of(name),
                &format!("{name}.toml --platform {platform}"),
            );
            assert_eq!(argument(&run, wanted)["named"], false);
        }
    }
}

#[test]
fn a_matrix_product_does_two_operations_for_each_term() {
    let run = dispatch(&Workspace::of("matmul"), "matmul.toml --platform tgl");
    let floats = each(&run, "arithmetic")
        .find(|own| own["class"] == "fp32")
        .unwrap();
    assert_eq!(floats["operations"], 2 * 48 * 48 * 48);
    // Each of 96 EUs does eight multiply-adds in a cycle.
    let share = 48f64.powi(3) / (96.0 * 8.0 * run["timing"]["cycles"].as_f64().unwrap());
    assert!((floats["share_of_peak"].as_f64().unwrap() / share - 1.0).abs() < 1e-9);
}

#[test]
fn lines_are_those_of_the_users_files_also_after_rebinding() {
    let place = strides();
    for platform in PLATFORMS {
        for rebinding in ["", "--set rebind.registers=70%"] {
            let run = dispatch(
                &place,
                &format!("strides.toml --platform {platform} {rebinding}"),
            );
            assert_eq!(lines_of(&run, "far"), far_load());
            assert_eq!(
                lines_of(&run, "near"),
                [json!(["strides.cl", 15, "float a = near[i];"])]
            );
            assert_eq!(lines_of(&run, "out")[0][1], 18);
        }
    }
}

#[test]
fn a_finding_names_its_line() {
    let place = strides();
    let short = "check strides.toml --set buffers.far.count=4000";
    let source = &place.json(short, 1)["findings"][0]["source"];
    assert_eq!(
        [json!([source["file"], source["line"], source["text"]])],
        far_load()
    );
    assert!(
        place
            .text(short, 1)
            .contains("--> pick.h:2: return from[index];")
    );
}

#[test]
fn the_page_has_the_source_as_text() {
    let place = strides();
    place.run("run strides.toml --report page.html", 0);
    let page = place.read("page.html");
    assert!(page.contains("return from[index];") && page.contains("4.0-way bank conflicts"));
    assert!(page.contains("td&gt;&lt;script&gt;") && !page.contains("</td><script>"));
}

#[test]
fn a_source_that_has_changed_since_is_not_shown() {
    let place = strides();
    place.write(
        "strides.cl",
        "\n\n\n".to_owned() + &place.read("strides.cl"),
    );
    for platform in PLATFORMS {
        let run = dispatch(&place, &format!("strides.toml --platform {platform}"));
        let [_, line, text] = &lines_of(&run, "near")[0].as_array().unwrap().clone()[..] else {
            unreachable!();
        };
        assert_eq!((line, text), (&json!(15), &Value::Null));
    }
}

#[test]
fn a_zebin_cannot_have_other_files_read() {
    let place = strides();
    let zebin = fs::read(place.0.path().join("skl.zebin")).unwrap();
    let secret = "one\nsecret\n";
    place.write("in/strides.toml", place.read("strides.toml"));
    for file in ["a.h", "in/id_rsa", "in/.s/a.h", "in/good.h"] {
        place.write(file, secret);
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink("../a.h", place.0.path().join("in/link.h")).unwrap();
    for name in ["../a.h", "id_rsa", ".s/a.h", "link.h", "good.h"] {
        let mut named = zebin.clone();
        while let Some(at) = named.windows(6).position(|bytes| bytes == b"pick.h") {
            named[at..at + 6].copy_from_slice(name.as_bytes());
        }
        place.write("in/skl.zebin", named);
        let report = place.text("run in/strides.toml --json", 0);
        assert_eq!(report.contains("secret"), name == "good.h", "{name}");
    }
}

#[test]
fn a_damaged_line_table_costs_only_its_lines() {
    use object::{Object, ObjectSection};
    let zebin = fs::read("tests/data/lines/lnl.zebin").unwrap();
    let elf = object::File::parse(&*zebin).unwrap();
    let (start, size) = elf
        .section_by_name(".debug_line")
        .unwrap()
        .file_range()
        .unwrap();
    for at in (start..start + size).step_by(3) {
        for byte in [0, 0xff] {
            let mut damaged = zebin.clone();
            damaged[at as usize] = byte;
            assert_eq!(eusim_isa::container::load(&damaged, None).unwrap().len(), 2);
        }
    }
}

#[test]
fn a_capture_has_the_causes_of_each_kernel() {
    let report = crate::with_capture().json("run squares.eusim", 0);
    let arguments = report["causes"][0]["arguments"].as_array().unwrap();
    assert!(
        arguments
            .iter()
            .any(|own| own["bytes_written"].as_u64() > Some(0))
    );
}
