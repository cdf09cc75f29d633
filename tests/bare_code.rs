//! Machine code with no scenario: logs, zebins and assembly.

#[expect(dead_code, reason = "the scenarios are not run as they stand")]
mod examples;

use std::fs;
use std::path::{Path, PathBuf};

use eusim_core::layout::Layout;
use eusim_run::{Input, Mode, Options, Record};

/// Checks a file with 256 invocations, unless the settings give other work.
fn check(path: &Path, platform: Option<&str>, settings: &[&str]) -> Result<Record, String> {
    let settings = ["invent.shrink=5", "instruction_limit=5000000"]
        .iter()
        .chain(settings);
    let settings = Vec::from_iter(settings.map(ToString::to_string));
    let options = Options {
        mode: Mode::Checked,
        host_threads: 1,
    };
    let record =
        Input::load(path, platform, &settings).and_then(|own| own.run_to_end(options.into()));
    record.map_err(|error| error.to_string())
}

fn assumed(record: &Record, key: &str) -> String {
    record.assumed.as_ref().unwrap().values[key].to_string()
}

fn layouts(record: &Record) -> Vec<Layout> {
    let details = record.details.iter();
    details.map(|own| own.kernel.layout.clone()).collect()
}

/// A copy of a log with only the sections whose first lines start with one of `kept`.
fn cut(log: &str, kept: &[&str], folder: &Path) -> PathBuf {
    let mut is_kept = false;
    let text = fs::read_to_string(log).unwrap();
    let lines = text.lines().filter(|line| {
        if ["NIR (", "Native code", "0x"]
            .iter()
            .any(|own| line.starts_with(own))
        {
            is_kept = kept.iter().any(|own| line.starts_with(own));
        }
        is_kept
    });
    let path = folder.join("cut.log");
    fs::write(&path, Vec::from_iter(lines).join("\n")).unwrap();
    path
}

#[test]
fn every_bundled_shader_runs_bare_on_its_own_platform_with_no_finding() {
    for (name, platform) in examples::names() {
        let paths = ["log", "zebin", "asm"].map(|end| format!("scenarios/{name}/{platform}.{end}"));
        for path in paths.iter().map(Path::new).filter(|path| path.exists()) {
            // Handwritten code need not show its platform.
            let given = path
                .extension()
                .is_some_and(|end| end == "asm")
                .then_some(platform);
            let record = check(path, given, &[]).unwrap();
            let file = path.display();
            assert_eq!(record.machine.name, platform, "{file}");
            assert_eq!(record.findings, [], "{file}");
            assert_eq!(record.cautions, [], "{file}");
        }
    }
}

#[test]
fn the_payload_from_the_nir_is_the_one_that_the_driver_programmed() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["sphere", "shards", "patch-levels", "meadow", "blades"] {
        for platform in ["skl", "tgl", "dg2", "lnl"] {
            let log = format!("scenarios/{name}/{platform}.log");
            if !Path::new(&log).exists() {
                continue;
            }
            let programmed = check(log.as_ref(), Some(platform), &[]).unwrap();
            let path = cut(&log, &["NIR (", "Native code"], folder.path());
            let inferred = check(&path, Some(platform), &[]).unwrap();
            assert_eq!(inferred.findings, [], "{log}");
            // A driver may leave a width that was compiled unused.
            let found = layouts(&inferred);
            for layout in layouts(&programmed) {
                let ends = |own: &Layout| (own.simd, own.grf_start, own.first_free);
                assert!(
                    found.iter().any(|own| ends(own) == ends(&layout)),
                    "{log}: {:?}",
                    ends(&layout)
                );
            }
        }
    }
}

#[test]
fn code_alone_runs_with_no_finding() {
    let folder = tempfile::tempdir().unwrap();
    for name in [
        "floor",
        "sphere",
        "skinning",
        "terrain",
        "shards",
        "patch-levels",
        "mesa-palette",
    ] {
        for platform in ["skl", "tgl", "lnl"] {
            let log = format!("scenarios/{name}/{platform}.log");
            let path = cut(&log, &["Native code"], folder.path());
            assert_eq!(
                check(&path, Some(platform), &[]).unwrap().findings,
                [],
                "{log}"
            );
        }
    }
}

#[test]
fn a_fragment_shader_gets_the_state_that_its_scenario_states() {
    let record = check("scenarios/floor/tgl.log".as_ref(), None, &[]).unwrap();
    let words = r#""persp-pixel source-depth source-w attributes=2""#;
    assert_eq!(assumed(&record, "state.fs.with"), words);
    assert_eq!(assumed(&record, "state.fs.flat"), "[1]");
    assert!(assumed(&record, "surfaces.1").contains("texture1"));
}

#[test]
fn a_fault_in_the_state_is_found_against_what_was_inferred() {
    let fault = ["state.fs.with='persp-pixel source-w attributes=2'"];
    let record = check("scenarios/floor/tgl.log".as_ref(), None, &fault).unwrap();
    assert_ne!(record.findings, []);
}

#[test]
fn a_bound_follows_the_work_and_the_work_a_bound() {
    for platform in ["skl", "dg2", "pvc"] {
        let path = format!("scenarios/saxpy/{platform}.zebin");
        let run = |setting| check(path.as_ref(), None, &[setting]).unwrap();
        assert_eq!(assumed(&run("work.global=6000"), "arguments.n"), "6000");
        let record = run("arguments.n=1000");
        assert_eq!(assumed(&record, "work.global"), "1024");
        assert_eq!(record.findings, []);
    }
}

#[test]
fn an_overrun_is_a_finding_only_where_the_user_gave_the_size() {
    let saxpy = "scenarios/saxpy/tgl.zebin".as_ref();
    let record = check(saxpy, None, &["buffers.x.count=100"]).unwrap();
    assert_eq!(
        Vec::from_iter(record.findings.iter().map(|own| own.code)),
        ["buffer-overrun"]
    );
    // The buffers that are made up cannot hold an index this large.
    let far = [
        "work.offset=500000000",
        "arguments.n=600000000",
        "work.global=256",
    ];
    let record = check(saxpy, None, &far).unwrap();
    assert_eq!(record.findings, []);
    assert!(
        record
            .advice(false)
            .iter()
            .any(|own| own.code == "buffer-overrun")
    );
}

#[test]
fn a_log_of_another_platform_is_refused_with_its_own() {
    let error = check("scenarios/floor/tgl.log".as_ref(), Some("lnl"), &[]).unwrap_err();
    assert!(error.contains("is for tgl, and not for lnl"), "{error}");
}

#[test]
fn fields_replace_a_buffers_values_in_every_record() {
    let settings = [
        "arguments.a=1.0",
        "buffers.x={constant=2,stride=12,fields={4=5.0}}",
        "buffers.y.constant=0",
        "expect.y={values=[2,5,2,2,5,2,2,5],count=8}",
    ];
    let scenario = examples::load("saxpy", "tgl", &settings);
    let record = eusim_run::simulate(&scenario, Options::default()).unwrap();
    assert!(record.passed(), "{:?}", record.expectations);
}

/// On dg2 the hardware gives the local IDs, so threads start after the code that would load them.
#[test]
fn a_prologue_that_the_state_skips_is_not_code_that_the_values_left_out() {
    let record = check(Path::new("scenarios/saxpy/dg2.zebin"), None, &[]).unwrap();
    assert_eq!(record.assumed.unwrap().executed, Some(1.0));
}

#[test]
fn made_up_values_are_blamed_for_a_stop_unless_its_cause_is_not_modelled() {
    let folder = tempfile::tempdir().unwrap();
    let is_blamed = |instruction: &str| {
        let kernel = fs::read_to_string("scenarios/assembly/tgl.asm").unwrap();
        let (path, at) = (
            folder.path().join("tgl.asm"),
            kernel.find("mov(8)").unwrap(),
        );
        fs::write(&path, [&kernel[..at], instruction, &kernel[at..]].concat()).unwrap();
        let input = Input::load(&path, Some("tgl"), &["invent.shrink=5".into()]).unwrap();
        let record = input.run(Options::default().into()).unwrap();
        assert!(record.stopped.is_some(), "{instruction}");
        !record.cautions.is_empty()
    };
    assert!(is_blamed("illegal(1) { align1 1N };\n"));
    assert!(!is_blamed(
        "mov(1) ip<1>UD 0x00000000UD { align1 WE_all 1N };\n"
    ));
}

#[test]
fn an_edited_listing_still_names_the_code_that_its_batch_runs() {
    let (log, folder) = ("scenarios/shards/tgl.log", tempfile::tempdir().unwrap());
    let text = fs::read_to_string(log).unwrap();
    let edited = text.replacen("and(8)          g125<1>", "and(8)          g124<1>", 1);
    assert_ne!(edited, text);
    let path = folder.path().join("edited.log");
    fs::write(&path, edited).unwrap();
    let [own, clean] = [&path, Path::new(log)].map(|path| {
        let record = check(path, None, &["shader.name=GLSL4"]).unwrap();
        let kernel = &record.details[0].kernel;
        (kernel.name.clone(), kernel.program.clone())
    });
    assert!(own == clean);
}
