//! Layouts from files: the bundled proposals, and rules of each kind.

use std::process::Command;

use eusim_core::layout::{Choices, Layout};
use eusim_core::machine::Machine;
use eusim_core::state::{SimdWidth, Stage};
use eusim_rebind::proposal::table;
use eusim_rebind::{Summary, proposed_layout};
use eusim_run::{Mode, Record, Scenario, load_proposal};
use tempfile::NamedTempFile;

use crate::compiled::survive;
use crate::{examples, run};

/// A file with one entry for each of `rules`, whose keys have semicolons between them.
fn file(rules: &[&str]) -> NamedTempFile {
    let entries = rules
        .iter()
        .map(|keys| format!("[[field]]\n{}\n", keys.replace("; ", "\n")));
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, entries.collect::<String>()).unwrap();
    file
}

fn setting(file: &NamedTempFile) -> String {
    format!("rebind.layout={}", file.path().display())
}

fn checked(name: &str, platform: &str, settings: &[&str]) -> Result<Record, String> {
    let path = format!("scenarios/{name}/{name}.toml");
    let settings = Vec::from_iter(settings.iter().map(ToString::to_string));
    let scenario = Scenario::load(path.as_ref(), Some(platform), &settings);
    run(&scenario.map_err(|error| error.to_string())?, Mode::Checked)
}

/// The scenarios but for those that run long, and have no field that the others lack.
fn short_scenarios() -> Vec<(String, &'static str)> {
    let long = [
        "collatz",
        "hailstones",
        "mandelbrot",
        "nbody",
        "sort",
        "sphere",
    ];
    let mut all = examples::names();
    all.retain(|(name, _)| !long.contains(&name.as_str()));
    all
}

fn all_survive(settings: &[&str], least: usize, changed: fn(&Summary) -> bool) {
    survive(short_scenarios(), settings, least, changed)
}

fn is_smaller(summary: &Summary) -> bool {
    summary.hypothetical && !summary.inexact && summary.after.delivered < summary.before.delivered
}

#[test]
fn packed_planes() {
    all_survive(&["rebind.layout=packed-planes"], 3, is_smaller);
}

#[test]
fn a_small_header_even_with_spills() {
    let settings = ["rebind.layout=small-header", "rebind.registers='80%'"];
    all_survive(&settings, 10, is_smaller);
}

#[test]
fn only_what_is_read() {
    all_survive(&["rebind.layout=read-only"], 60, |summary| {
        is_smaller(summary) && summary.after.unread.0 == 0
    });
}

#[test]
fn computed_local_ids() {
    all_survive(&["rebind.layout=computed-local-ids"], 20, |summary| {
        is_smaller(summary) && summary.added.unpacks > 0
    });
}

#[test]
fn every_field_packed_in_another_order() {
    let file = file(&[
        "name = '*'; keep = 'defined'; align = 2",
        "name = ['push-constants', 'cross-thread-data', 'inline-data']",
        "name = 'attribute[N]'",
        "name = ['barycentrics', 'local-id', 'per-thread-data', 'output-handles']",
        "name = 'header'",
    ]);
    all_survive(&[&setting(&file)], 40, |summary| summary.added.unpacks > 0);
}

#[test]
fn constants_by_use_and_inputs_pulled() {
    let file = file(&[
        "name = ['patch-attribute[N]', 'vertex[N].attribute[N]']; source = 'pulled'",
        "name = 'attribute[N]'; stages = 'vs'; source = 'pulled'",
    ]);
    let settings = [&*setting(&file), "rebind.push=1", "rebind.push_by=use"];
    all_survive(&settings, 20, |summary| summary.added.loads > 0);
}

/// The largest difference between two runs' bytes of a picture.
fn largest_difference(one: &Record, other: &Record) -> u8 {
    let bytes = |record: &Record| {
        let all = record
            .buffers
            .names()
            .flat_map(|name| record.buffers.get(name));
        all.flatten().collect::<Vec<_>>()
    };
    let differences = bytes(one)
        .into_iter()
        .zip(bytes(other))
        .map(|(a, b)| a.abs_diff(b));
    differences.max().unwrap()
}

#[test]
fn inexact_barycentrics_shade_nearly_the_same_picture() {
    for platform in ["skl", "tgl", "dg2", "lnl"] {
        let compiled = checked("floor", platform, &[]).unwrap();
        let [computed, half] = ["computed", "half"].map(|own| {
            let setting = format!("rebind.layout={own}-barycentrics");
            let record = checked("floor", platform, &[&setting]).unwrap();
            assert!(record.findings.is_empty(), "{:?}", record.findings);
            assert!(record.is_inexact() && record.is_hypothetical());
            record
        });
        // The scenario's expected picture is llvmpipe's.
        assert!(computed.passed(), "{platform}");
        // A half is off by up to 1/4096 of the way over some 30 texels, which differ by up to 255.
        let difference = largest_difference(&compiled, &half);
        assert!((1..=3).contains(&difference), "{platform}: {difference}");
    }
}

#[test]
fn a_proposal_is_held_against_code_that_is_rebound_to_the_hardwares_layout() {
    let run = |setting: &str| {
        let arguments = [
            "run",
            "scenarios/floor/floor.toml",
            "--json",
            "--set",
            setting,
        ];
        let output = Command::new(env!("CARGO_BIN_EXE_eusim"))
            .args(arguments)
            .output();
        serde_json::from_slice::<serde_json::Value>(&output.unwrap().stdout).unwrap()
    };
    let (real, proposed) = (
        run("rebind.registers=128"),
        run("rebind.layout=computed-barycentrics"),
    );
    let change = &proposed["as_compiled"]["proposal"];
    assert_eq!(change["before"], real["as_compiled"]["cycles"]["after"]);
    assert!(change["after"].as_u64() > change["before"].as_u64());
}

#[test]
fn local_ids_are_computed_for_any_size_of_group() {
    for (platform, local) in [("tgl", 96), ("dg2", 40), ("dg2", 7)] {
        let sizes = [
            format!("work.local={local}"),
            format!("work.global={}", 4 * local),
        ];
        let mut settings = vec![&*sizes[0], &*sizes[1], "expect=none"];
        let compiled = checked("saxpy", platform, &settings).unwrap();
        settings.push("rebind.layout=computed-local-ids");
        let rebound = checked("saxpy", platform, &settings).unwrap();
        assert_eq!(largest_difference(&compiled, &rebound), 0);
    }
}

#[test]
fn a_uniform_field_comes_once_and_an_integer_is_narrowed() {
    let file = file(&[
        "name = 'local-id'; lanes = 'once'; optional = true",
        "name = 'local-id.x'; lanes = 'each'; type = 'byte'",
        "name = 'output-handles'; stages = 'vs'; type = 'dword'",
    ]);
    let record = checked("matmul", "dg2", &[&setting(&file)]).unwrap();
    assert!(record.passed(), "{:?}", record.findings);
    let kernel = &record.details[0].kernel;
    let size = |name: &str| {
        let mut fields = kernel.layout.fields.iter();
        fields
            .find(|own| own.kind.to_string() == name)
            .unwrap()
            .size()
            .0
    };
    assert_eq!(size("local-id.x"), kernel.layout.simd.lanes());
    assert_eq!(size("local-id.z"), 2);
}

#[test]
fn a_layout_that_cannot_work_is_refused_with_the_field_and_the_reason() {
    #[rustfmt::skip]
    let cases = [
        ("sphere", "name = 'persp-pixel'; source = 'none'", "for persp-pixel: the shader reads it"),
        ("sphere", "name = 'persp-pixel'; source = 'pulled'", "for persp-pixel: only constants"),
        ("sphere", "name = 'persp-pixel'; type = 'word'", "it holds floats"),
        ("sphere", "name = 'persp-pixel'; lanes = 'once'", "persp-pixel once for a thread, and its lanes have different"),
        ("sphere", "name = 'attribute[0]'; keep = ['x']", "for attribute[0].y: the shader reads it"),
        ("sphere", "name = 'attribute[N]'; keep = [0, 1]", "the shader reads its dword 3"),
        ("sphere", "name = 'attribute[N]'; source = 'computed'", "only barycentrics"),
        ("sphere", "name = 'header'; keep = ['colour']", "`keep` names `colour`, and it has binding-table"),
        ("sphere", "name = 'persp'", "line 2: the payload has no field `persp`"),
        ("sphere", "name = 'header'; align = 3", "line 3: `align` is"),
        ("saxpy", "name = 'header'; keep = [5]", "its dword 1 (group-id.x)"),
        ("saxpy", "name = 'cross-thread-data'; type = 'byte'", "a value that does not fit"),
    ];
    for (name, rule, reason) in cases {
        let file = file(&[rule]);
        let error = checked(name, "tgl", &[&setting(&file)]).expect_err(rule);
        assert!(error.contains(reason), "{rule}: {error}");
    }
    let error = checked("saxpy", "tgl", &["rebind.layout=tiny"])
        .err()
        .unwrap();
    assert!(
        error.contains("the bundled layouts are packed-planes"),
        "{error}"
    );
}

#[test]
fn a_map_without_a_shader_has_what_fields_are_computed_from() {
    let map = |platform, stage, words, proposal| {
        let generation = Machine::builtin(platform).unwrap().isa.generation;
        let choices = Choices::parse(generation, stage, SimdWidth::Simd16, words).unwrap();
        let hardware = Layout::new(generation, &choices.state).unwrap();
        let proposed = proposed_layout(&hardware, &load_proposal(proposal).unwrap()).unwrap();
        Vec::from_iter(proposed.fields.iter().map(|own| own.kind.to_string())).join(" ")
    };
    assert_eq!(
        map("tgl", Stage::Fs, "persp-pixel", "computed-barycentrics"),
        "header subspan-coordinates persp-planes depth-w-planes"
    );
    assert_eq!(
        map("dg2", Stage::Cs, "local-ids", "computed-local-ids"),
        "header local-index"
    );
}

#[test]
fn the_written_table_gives_the_hardwares_layout() {
    let fragments = "persp-pixel linear-sample source-depth source-w position-offset sample-mask \
                     push-constants=3 attributes=3";
    let planes = format!("{fragments} persp-planes linear-planes sample-offsets polygons=2");
    let states = [
        (Stage::Fs, fragments),
        (Stage::Fs, &planes),
        (
            Stage::Fs,
            "coarse requested-coarse-size primitive-attributes=3 attributes=1",
        ),
        (Stage::Vs, "push-constants=1 attributes=4"),
        (Stage::Tcs, "single-patch push-constants=1"),
        (Stage::Tcs, "multi-patch primitive-id"),
        (Stage::Tes, "attributes=6 push-constants=1"),
        (
            Stage::Gs,
            "instanced primitive-id attributes=2 push-constants=2",
        ),
        (Stage::Gs, "attributes=2"),
        (
            Stage::Cs,
            "per-thread-data=3 push-constants=2 indirect-data",
        ),
        (Stage::Cs, "local-ids inline-data stack-ids"),
        (Stage::Mesh, "inline-data"),
        (Stage::Bs, ""),
    ];
    let (file, mut count) = (NamedTempFile::new().unwrap(), 0);
    for platform in Machine::NAMES {
        let generation = Machine::builtin(platform).unwrap().isa.generation;
        let widths = [SimdWidth::Simd8, SimdWidth::Simd16, SimdWidth::Simd32];
        for ((stage, words), simd) in states.iter().flat_map(|own| widths.map(|simd| (own, simd))) {
            let state = Choices::parse(generation, *stage, simd, words).ok();
            let Some(layout) = state.and_then(|own| Layout::new(generation, &own.state).ok())
            else {
                continue;
            };
            std::fs::write(&file, table(platform, &layout)).unwrap();
            let proposal = load_proposal(file.path().to_str().unwrap()).unwrap();
            let proposed = proposed_layout(&layout, &proposal).unwrap();
            assert_eq!(proposed, layout, "{stage} with {words} on {platform}");
            count += 1;
        }
    }
    assert!(count > 100, "{count}");
}

#[test]
fn unread_values_in_the_middle_are_dropped_on_real_hardware() {
    let count = short_scenarios().into_iter().filter(|(name, platform)| {
        let record = checked(name, platform, &["rebind.drop_unread=true"]).unwrap();
        assert!(
            record.passed(),
            "{name} on {platform}: {:?}",
            record.findings
        );
        let mut kernels = record.details.iter().map(|own| &own.kernel);
        assert!(
            kernels
                .clone()
                .all(|own| !own.rebound().unwrap().hypothetical)
        );
        kernels.any(|own| own.layout.fields.iter().any(|field| field.form.is_some()))
    });
    assert!(count.count() > 0);
}
