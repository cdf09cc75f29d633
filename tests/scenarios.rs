//! Every scenario gives the result that the host computed for it.

use std::fs;
use std::path::{Path, PathBuf};

use eusim_run::{Mode, Options, Record, Scenario, simulate};

fn path(name: &str) -> PathBuf {
    Path::new("scenarios")
        .join(name)
        .join(format!("{name}.toml"))
}

fn run(name: &str, platform: &str, settings: &[&str], options: Options) -> Result<Record, String> {
    let settings: Vec<_> = settings.iter().map(ToString::to_string).collect();
    let scenario = Scenario::load(&path(name), Some(platform), &settings)
        .map_err(|error| error.to_string())?;
    simulate(&scenario, options).map_err(|error| error.to_string())
}

fn passes(
    name: &str,
    platform: &str,
    settings: &[&str],
    options: Options,
) -> Result<Record, String> {
    let outcome = run(name, platform, settings, options)?;
    if outcome.expectations.is_empty() || !outcome.passed() {
        return Err(format!(
            "{name}, {options:?}: {:?} {:?}",
            outcome.expectations, outcome.findings
        ));
    }
    Ok(outcome)
}

fn passes_in_every_way(name: &str, platform: &str) -> Result<(), String> {
    let counters = |mode, host_threads| {
        passes(name, platform, &[], Options { mode, host_threads })
            .map(|mut outcome| outcome.details.remove(0).counters)
    };
    let (functional, timed) = (counters(Mode::Functional, 1)?, counters(Mode::Timed, 1)?);
    if functional != counters(Mode::Functional, 2)? || timed != counters(Mode::Timed, 2)? {
        return Err(format!("{name}: the counters depend on the host's threads"));
    }
    if functional.instructions() != timed.instructions() {
        return Err(format!("{name}: timing changes how many instructions run"));
    }
    Ok(())
}

fn all_pass_on(platform: &str, at_least: usize) {
    let folders = fs::read_dir("scenarios")
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_dir());
    let names = folders.map(|folder| folder.file_name().into_string().unwrap());
    let has_shader = |name: &String| {
        let mut files = fs::read_dir(Path::new("scenarios").join(name)).unwrap();
        files.any(|file| {
            file.unwrap()
                .file_name()
                .to_string_lossy()
                .starts_with(platform)
        })
    };
    let names: Vec<_> = names.filter(has_shader).collect();
    assert!(names.len() >= at_least);
    let failures: Vec<_> = names
        .iter()
        .filter_map(|name| passes_in_every_way(name, platform).err())
        .collect();
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn all_pass_on_skl() {
    all_pass_on("skl", 15);
}

#[test]
fn all_pass_on_icl() {
    all_pass_on("icl", 1);
}

#[test]
fn all_pass_on_tgl() {
    all_pass_on("tgl", 14);
}

#[test]
fn all_pass_on_dg2() {
    all_pass_on("dg2", 14);
}

#[test]
fn all_pass_on_lnl() {
    all_pass_on("lnl", 4);
}

#[test]
fn all_pass_on_ptl() {
    all_pass_on("ptl", 4);
}

#[test]
fn the_spill_scenario_spills() {
    for (name, platform) in [
        ("spill", "skl"),
        ("spill", "tgl"),
        ("spill", "dg2"),
        ("mesa-spill", "lnl"),
    ] {
        let traffic = passes(name, platform, &[], Options::default())
            .unwrap()
            .details[0]
            .counters
            .memory;
        assert!(
            traffic.scratch_bytes_written > 0 && traffic.scratch_bytes_read > 0,
            "{platform}"
        );
    }
}

#[test]
fn local_ids_from_the_driver_and_from_the_walker_agree() {
    for name in ["mandelbrot", "matmul", "crc"] {
        let start = |setting| {
            let outcome = passes(name, "dg2", &[setting], Options::default()).unwrap();
            let dispatch = &outcome.details[0];
            dispatch.kernel.program.instructions[dispatch.kernel.entry.start.get()]
                .0
                .0
        };
        assert_eq!(
            (
                start("state.local_ids=driver"),
                start("state.local_ids=hardware")
            ),
            (0, 192)
        );
    }
}

#[test]
fn state_that_disagrees_with_the_shader_gives_wrong_results() {
    for (platform, setting) in [
        ("skl", "state.cross_thread_read_length=1"),
        ("skl", "state.right_mask=0xffff"),
        ("tgl", "state.push_source=curbe"),
        ("tgl", "state.threads_per_group=7"),
        ("tgl", "state.end_group=15"),
        ("dg2", "state.emit_local_id=[false, false, false]"),
        ("dg2", "state.inline_data=false"),
        ("dg2", "state.simd=16"),
    ] {
        let outcome = run("saxpy", platform, &[setting], Options::default()).unwrap();
        assert!(!outcome.passed(), "{setting} on {platform}");
    }
}

#[test]
fn a_mismatch_is_counted_and_located() {
    let outcome = run(
        "assembly",
        "tgl",
        &["push.cross_thread=[3, 8]"],
        Options::default(),
    )
    .unwrap();
    let expectation = &outcome.expectations[0];
    let first = expectation.first_mismatch.as_ref().unwrap();
    assert_eq!((expectation.mismatches, first.index), (256, 0));
    assert_eq!(
        (first.expected.as_str(), first.actual.as_str()),
        ("-293", "-292")
    );
}

#[test]
fn settings_reach_the_machine_the_work_and_the_data() {
    let settings = [
        "machine.subslices=1",
        "work.local=64",
        "work.offset=64",
        "arguments.a={ f32 = 2 }",
        "buffers.x.constant=1.5",
        "buffers.y.constant=0",
        "arguments.n=66",
        "expect.y.values=[0, 0]",
    ];
    let outcome = passes("saxpy", "dg2", &settings, Options::default()).unwrap();
    assert_eq!(
        (
            outcome.machine.subslices,
            outcome.details[0].counters.invocations
        ),
        (1, 4096)
    );
    let whole = [&settings[..], &["expect.y.constant=0"]].concat();
    let expectation = run("saxpy", "dg2", &whole, Options::default())
        .unwrap()
        .expectations
        .remove(0);
    let first = expectation.first_mismatch.unwrap();
    assert_eq!(
        (expectation.mismatches, first.index, first.actual.as_str()),
        (2, 64, "3.0")
    );
}

#[test]
fn buffers_at_the_limit_are_compared_page_by_page() {
    let settings = [
        "buffers.in.count=268435456",
        "buffers.out.count=268435456",
        "buffers.out.ramp={ start = -293, step = 3 }",
        "expect.out.count=100000",
    ];
    let options = Options {
        mode: Mode::Checked,
        ..Options::default()
    };
    passes("assembly", "tgl", &settings, options).unwrap();

    // The kernel writes 256 elements, and the two ramps drift apart by more than 20,000 later on.
    let drifting = [
        "buffers.out.ramp={ start = -293, step = 4 }",
        "expect.out.tolerance.absolute=20000",
    ];
    let outcome = run(
        "assembly",
        "tgl",
        &[&settings[..], &drifting].concat(),
        options,
    )
    .unwrap();
    let expectation = &outcome.expectations[0];
    let first = expectation.first_mismatch.as_ref().unwrap();
    assert_eq!((expectation.mismatches, first.index), (79_999, 20_001));
}
