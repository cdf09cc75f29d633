//! The command, as a user runs it.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use eusim_isa::container::ze_info::{ArgumentType, MemoryKind};
use serde_json::{Value, json};

const SAXPY: &str = "scenarios/saxpy/saxpy.toml";
const MESA_LOG: &str = "scenarios/mesa-palette/tgl.log";

fn command(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_eusim"));
    command.args(arguments.split_whitespace());
    command
}

#[track_caller]
fn finish(command: &mut Command, status: i32) -> Output {
    let output = command.output().unwrap();
    assert_eq!(
        output.status.code(),
        Some(status),
        "{command:?}: {output:?}"
    );
    output
}

#[track_caller]
fn text(arguments: &str, status: i32) -> String {
    String::from_utf8(finish(&mut command(arguments), status).stdout).unwrap()
}

#[track_caller]
fn report(arguments: &str, status: i32) -> Value {
    let report: Value =
        serde_json::from_str(&text(&format!("{arguments} --json"), status)).unwrap();
    assert_eq!(report["format"], 1);
    report
}

fn saved(name: &str, contents: &str) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, contents).unwrap();
    path
}

/// The entry of a payload map, or the part of one, with this name.
fn field<'a>(map: &'a Value, name: &str) -> Option<&'a Value> {
    let mut rows = map.as_array().unwrap().iter();
    rows.find_map(|row| match row["name"] == name {
        true => Some(row),
        false => field(row.get("parts")?, name),
    })
}

#[test]
fn layout_counts_in_the_platforms_own_registers() {
    let request =
        "layout --platform lnl --stage fs --simd 32 --with source-depth,source-w --with polygons=4";
    let layout = report(request, 0);
    assert_eq!(
        (&layout["grf_start"], &layout["grf_size"]),
        (&json!(6), &json!(64))
    );
    let last = json!({
        "name": "source-w", "register": 5, "offset": 0, "size": 64, "registers": 1,
        "half": 1, "polygon": null, "parts": [],
    });
    assert_eq!(layout["fields"][7], last);
}

#[test]
fn help_and_manual_name_every_word_that_a_stage_takes() {
    let help = text("layout --help", 0);
    for stage in ["vs", "tcs", "tes", "gs", "fs", "cs", "task", "mesh"] {
        let arguments = format!("layout --platform dg2 --stage {stage} --simd 8 --with x");
        let error = String::from_utf8(finish(&mut command(&arguments), 2).stderr).unwrap();
        for word in error.trim().split_once("which has ").unwrap().1.split(", ") {
            assert!(
                help.split_whitespace().any(|listed| listed == word),
                "{word}"
            );
            assert!(
                include_str!("../docs/layouts.md").contains(&format!("`{word}`")),
                "{word}"
            );
        }
    }
}

#[test]
fn a_machine_file_serves_as_a_platform() {
    let path = saved(
        "small.toml",
        "inherits = 'tgl'\nname = 'small'\nsubslices = 1\n",
    );
    let output = finish(
        command(&format!("run {SAXPY} --json --platform")).arg(path),
        0,
    );
    let run: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (&run["platform"], &run["eus"]),
        (&json!("small"), &json!(16))
    );
}

#[test]
fn bad_input_gets_status_2_and_its_cause() {
    for (arguments, cause) in [
        ("layout --platform hsw --stage vs --simd 8", "skl, icl"),
        (
            "layout --platform pvc --stage fs --simd 16",
            "no 3D pipeline",
        ),
        (
            "layout --platform none.toml --stage vs --simd 8",
            "none.toml",
        ),
        ("layout --platform skl --stage ps --simd 8", "vs, tcs"),
        ("layout --platform skl --stage vs --simd 4", "8, 16 and 32"),
        ("layout --platform lnl --stage vs --simd 8", "at SIMD16"),
        ("disasm missing.bin", "missing.bin"),
        (&format!("disasm {MESA_LOG} --platform lnl"), "is for tgl"),
        ("disasm scenarios/assembly/skl.asm", "--platform"),
        ("disasm scenarios/saxpy/dg2.zebin --platform skl", "dg2"),
        (
            "inspect scenarios/saxpy/dg2.zebin --name daxpy",
            "holds saxpy",
        ),
        ("run docs/plots", "docs/plots"),
        ("sweep tests/data/v1/squares.eusim", "nothing to sweep"),
        (&format!("run {SAXPY} --threads 0"), "--threads"),
        (
            &format!("run {SAXPY} --set machine.subslices=0"),
            "from 1 to 256",
        ),
        (&format!("check {SAXPY} --set work.glbal=1"), "glbal"),
    ] {
        let output = finish(&mut command(arguments), 2);
        let error = String::from_utf8(output.stderr).unwrap();
        assert!(
            error.contains(cause) && output.stdout.is_empty(),
            "{arguments}: {error}"
        );
    }
}

#[test]
fn a_closed_pipe_changes_no_status() {
    for (arguments, status) in [
        ("disasm scenarios/spill/dg2.zebin", 0),
        ("disasm missing.bin", 2),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        finish(
            command(arguments)
                .stdout(writer.try_clone().unwrap())
                .stderr(writer),
            status,
        );
    }
}

#[test]
fn disasm_prints_a_log_as_mesa_did() {
    let squeezed = |text: &str| -> Vec<String> {
        let instructions = text.lines().filter(|line| line.contains("{ align"));
        instructions
            .map(|line| line.split_whitespace().collect())
            .collect()
    };
    let printed = squeezed(&text(&format!("disasm {MESA_LOG} --platform tgl"), 0));
    assert!(printed.len() > 40);
    assert_eq!(printed, squeezed(&fs::read_to_string(MESA_LOG).unwrap()));
}

#[test]
fn inspect_agrees_with_ze_info() {
    let folders = fs::read_dir("scenarios")
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let paths = folders
        .flat_map(|folder| ["skl", "tgl", "dg2"].map(|name| folder.join(format!("{name}.zebin"))));
    let paths: Vec<_> = paths.filter(|path| path.exists()).collect();
    assert!(paths.len() >= 24);
    for path in paths {
        let name = path.to_str().unwrap();
        let info = eusim_run::load_shaders(&path, None)
            .unwrap()
            .remove(0)
            .info
            .unwrap();
        let shader = &report(&format!("inspect {name}"), 0)["shaders"][0];
        let (usage, env) = (&shader["usage"], &info.execution_env);
        let number = |value: &Value| value.as_u64().unwrap() as u32;

        assert_eq!(number(&usage["channels"]), env.simd_size, "{name}");
        assert!(
            number(&usage["register_extent"]) <= env.grf_count.0,
            "{name}"
        );
        assert!(
            number(&shader["pressure"]["peak"]) <= number(&usage["registers"]),
            "{name}"
        );
        assert_eq!(usage["barriers"] != 0, env.barrier_count > 0, "{name}");

        let mut arguments = info.payload_arguments.iter();
        let slm_argument = arguments.any(|argument| {
            argument.arg_type == ArgumentType::ByPointer && argument.slm_alignment.is_some()
        });
        assert_eq!(
            !usage["slm"].is_null(),
            env.slm_size.0 > 0 || slm_argument,
            "{name}"
        );

        // Scratch holds spills, or private arrays that the code writes by address.
        let mut buffers = info.per_thread_memory_buffers.iter();
        if buffers.any(|buffer| buffer.kind == MemoryKind::Scratch) {
            assert!(
                usage["spills"] != 0 || usage["stateless"]["written"] == true,
                "{name}"
            );
        } else {
            assert!(usage["spills"] == 0 && usage["fills"] == 0, "{name}");
        }

        for index in usage["surfaces"].as_object().unwrap().keys() {
            let mut bound = info.binding_table_indices.iter();
            assert!(
                bound.any(|entry| entry.bti_value.to_string() == *index),
                "{name}: {index}"
            );
        }
        // Every byte that is read of the kernel's data belongs to a declared argument.
        for block in &shader["payload"].as_array().unwrap()[1..] {
            let parts = block["parts"].as_array().unwrap().iter();
            let declared: u32 = parts.map(|part| number(&part["bytes_read"])).sum();
            assert_eq!(number(&block["bytes_read"]), declared, "{name}");
        }
    }
}

#[test]
fn inspect_names_a_dumps_payload_from_the_state() {
    let code = "mov(8) g9<1>F g3<8,8,1>F { align1 1Q };
        send(8) null<1>UW g9<0,1,0>F 0x88031400 render MsgDesc: mlen 4 rlen 0 { align1 1Q EOT };";
    let path = saved("fragment.asm", code);
    let inspect = |arguments: &str| {
        let output = finish(
            command(&format!("inspect --json --platform skl {arguments}")).arg(&path),
            0,
        );
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["shaders"][0]["payload"].take()
    };
    assert_eq!(inspect("")[1]["register"], 3);
    let named = inspect("--stage fs --simd 8 --with source-depth,source-w");
    assert_eq!(field(&named, "source-depth").unwrap()["bytes_read"], 0);
    assert_eq!(field(&named, "source-w").unwrap()["bytes_read"], 32);
}

#[test]
fn run_reports_what_saxpy_reads_and_moves() {
    for platform in ["skl", "tgl", "dg2"] {
        let run = report(&format!("run {SAXPY} --platform {platform} --threads 1"), 0);
        assert_eq!(
            run,
            report(&format!("run {SAXPY} --platform {platform} --threads 3"), 0)
        );
        assert!(run["cycles"].as_u64() > Some(0));
        assert_eq!(run["findings"], json!([]));
        let dispatch = &run["dispatches"][0];
        assert_eq!(
            (&dispatch["stage"], &dispatch["invocations"]),
            (&json!("cs"), &json!(4096))
        );
        assert_eq!(dispatch["memory"]["bytes_written"], 4000 * 4);
        for (name, bytes) in [
            ("a", 4),
            ("n", 4),
            ("local-id.x", 64),
            ("group-id.x", 4),
            ("group-id.y", 0),
        ] {
            assert_eq!(
                field(&dispatch["payload"], name).unwrap()["bytes_read"],
                bytes,
                "{platform} {name}"
            );
        }
        let functional = report(
            &format!("run {SAXPY} --platform {platform} --functional"),
            0,
        );
        assert!(functional["cycles"].is_null());
        assert_eq!(functional["instructions"], run["instructions"]);
    }
}

#[test]
fn the_map_tells_delivered_payload_from_what_the_prologue_loads() {
    for (local_ids, expected) in [
        (
            "hardware",
            "header local-id.x local-id.y local-id.z inline-data +cross-thread-data",
        ),
        (
            "driver",
            "header inline-data +per-thread-data +cross-thread-data",
        ),
    ] {
        let run = report(
            &format!("run {SAXPY} --platform dg2 --set state.local_ids={local_ids}"),
            0,
        );
        let map = &run["dispatches"][0]["payload"];
        let rows = map.as_array().unwrap().iter().map(|row| {
            let mark = if row["loaded"] == true { "+" } else { "" };
            format!("{mark}{}", row["name"].as_str().unwrap())
        });
        assert_eq!(rows.collect::<Vec<_>>().join(" "), expected);
        if local_ids == "hardware" {
            let inspected = report(
                "inspect scenarios/saxpy/dg2.zebin --with local-ids,inline-data",
                0,
            );
            assert_eq!(&inspected["shaders"][0]["payload"], map);
        }
        let moved = field(map, "inline-data").unwrap()["bytes_read"].is_null();
        assert_eq!(moved, local_ids == "driver");
    }
}

#[test]
fn runs_report_fits_a_tall_screen_and_starts_with_the_verdict() {
    let screen = text(&format!("run {SAXPY} --platform dg2"), 0);
    assert!(screen.lines().count() <= 50, "{screen}");
    assert!(screen.lines().nth(2).unwrap().starts_with("Limited by"));
    assert!(
        screen.lines().all(|line| line.chars().count() <= 100),
        "{screen}"
    );
    for topic in [
        "never read",
        "Pressure",
        "Spills",
        "Occupancy",
        "cycles",
        "Throughput",
        "SbidStall",
        "as expected",
    ] {
        assert!(screen.contains(topic), "{topic}: {screen}");
    }
}

#[test]
fn a_failed_expectation_gets_status_1() {
    let screen = text(&format!("run {SAXPY} --set arguments.n=3999"), 1);
    assert!(
        screen.contains("y: FAILED in 1 of 4,000 elements; [3999] is 999.75"),
        "{screen}"
    );
}

#[test]
fn check_reports_payload_that_was_not_delivered() {
    let clean = report(&format!("check {SAXPY}"), 0);
    assert_eq!(clean["findings"], json!([]));
    assert_eq!(
        clean["cycles"],
        report(&format!("run {SAXPY}"), 0)["cycles"]
    );
    let short = format!("check {SAXPY} --set state.cross_thread_read_length=2");
    assert_eq!(report(&short, 1)["findings"][0]["code"], "undelivered-read");
    let cause = "the state delivers 64 bytes of cross-thread-data and the shader assumes 96";
    let printed = text(&short, 1);
    assert!(printed.contains("finding[undelivered-read]") && printed.contains(cause));
}

#[test]
fn one_thread_is_dumped_and_traced() {
    // The second thread of 32 lanes starts at local ID 32, and r0.1 is its group.
    let dump = text(&format!("run {SAXPY} --dump 3/1"), 0);
    assert!(dump.contains("  g0       00000000 00000003 "), "{dump}");
    assert!(dump.contains("  g1       00210020 00230022 "), "{dump}");
    assert!(dump.contains("  :UW      32 33 34 35 "), "{dump}");
    // The second group of 16 starts at global ID 16.
    let trace = text("run scenarios/assembly/assembly.toml --follow 1", 0);
    let mut lines = trace
        .lines()
        .skip_while(|line| !line.starts_with("0x0010 [0000ffff] add(16) g4"));
    assert!(lines.nth(1).unwrap().contains(" 16 17 18 "));
    finish(&mut command(&format!("run {SAXPY} --dump 9999")), 2);
}

#[test]
fn state_beyond_its_field_is_refused_on_a_page_too() {
    for key in ["grfs", "grf_start", "urb_read_offset"] {
        let mut run = command(&format!(
            "run scenarios/floor/floor.toml --set state.fs.{key}=4294967295 --report"
        ));
        let error = finish(run.arg(saved("refused.html", "")), 2).stderr;
        assert!(String::from_utf8(error).unwrap().contains("4294967295"));
    }
}

#[test]
fn an_example_is_copied_out_and_runs_from_any_folder() {
    let listed = report("examples", 0);
    let listed = listed["examples"].as_array().unwrap();
    assert_eq!(listed.len(), fs::read_dir("scenarios").unwrap().count());
    for example in listed {
        assert!(example["description"] != "" && example["platforms"][0].is_string());
    }
    let home = tempfile::tempdir().unwrap();
    let copy = |status| {
        finish(
            command("examples saxpy").arg("my saxpy").current_dir(&home),
            status,
        )
    };
    copy(0);
    let scenario = home.path().join("my saxpy/saxpy.toml");
    finish(command("run").arg(&scenario).current_dir("docs"), 0);
    fs::write(&scenario, "edited").unwrap();
    copy(2);
    assert_eq!(fs::read(scenario).unwrap(), b"edited");
}

#[test]
fn completions_offer_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish"] {
        let script = text(&format!("completions {shell}"), 0);
        assert!(script.contains("sweep") && script.contains("functional"));
    }
}

/// Past its limit on a file's size, a process is killed; or, if it ignores that, its write fails.
#[cfg(target_os = "linux")]
#[test]
fn a_signal_or_a_full_disk_leaves_the_old_result_and_nothing_else() {
    for (trap, status) in [("", None), ("trap '' XFSZ;", Some(2))] {
        let folder = tempfile::tempdir().unwrap();
        let page = folder.path().join("page.html");
        fs::write(&page, "old").unwrap();
        let script = format!("{trap} ulimit -c 0; ulimit -f 8; exec \"$@\"");
        let output = Command::new("sh")
            .args(["-c", &script, "sh", env!("CARGO_BIN_EXE_eusim")])
            .args(["run", SAXPY, "--report"])
            .arg(&page)
            .output();
        assert_eq!(output.unwrap().status.code(), status);
        assert_eq!(fs::read(page).unwrap(), b"old");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_log_as_a_terminal_left_it_gives_the_clean_result() {
    let clean = fs::read_to_string("scenarios/terrain/tgl.log").unwrap();
    let run = |name: &str, log: &str, status| {
        let mut run = command("run scenarios/terrain/terrain.toml --json --set");
        let file = format!("shader.file='{}'", saved(name, log).display());
        finish(run.arg(file), status)
    };
    let chatter = "frame 3: 60.1 fps\0\n";
    let noisy = clean.lines().map(|line| {
        let is_new = line.starts_with("Native code") || line.contains("3DSTATE_");
        let before = if is_new { chatter } else { "" };
        format!(
            "{before}\x1b[1;32m{}\x1b[0m\r\n",
            line.replace("        ", "\t")
        )
    });
    let noisy = format!("\u{feff}{}", String::from_iter(noisy));
    assert!(run("noisy log.txt", &noisy, 0) == run("clean.log", &clean, 0));

    let within = clean.replace(" };\n", &format!(" }};\n{chatter}"));
    let error = String::from_utf8(run("within.log", &within, 2).stderr).unwrap();
    assert!(error.contains("the program's own output"), "{error}");
}
