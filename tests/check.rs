//! A checked run is silent on right state, and blames the right instruction for wrong state.

mod examples;

use eusim_core::finding::Finding;
use eusim_run::{Error, Mode, Options, Scenario, simulate};

/// Gives a check's findings, even if garbage stopped the run.
fn findings(scenario: &Scenario, host_threads: usize) -> Vec<Finding> {
    let mode = Mode::Checked;
    match simulate(scenario, Options { mode, host_threads }) {
        Ok(outcome) => outcome.findings,
        Err(Error::Run { findings, .. }) if !findings.is_empty() => findings,
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn no_scenario_has_a_finding() {
    let found = examples::all().map(|(name, scenario)| (name, findings(&scenario, 1)));
    let found: Vec<_> = found.filter(|(_, found)| !found.is_empty()).collect();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_finding_has_both_sides_and_the_path() {
    let setting = "state.fs.with=persp-pixel source-depth source-w sample-mask attributes=2";
    let scenario = examples::load("floor", "tgl", &["shader.simd=8", setting]);
    let found = findings(&scenario, 1);
    let message = "reads g6 from byte 12 as byte 12 of attribute[0].x, but the dispatcher put byte 12 of sample-mask there, \
                   because the state delivers sample-mask and the shader does not assume it; it is in g7 from byte 12";
    assert!(found[0].message.starts_with(message), "{found:#?}");
    assert_eq!(found[0].field.as_deref(), Some("attribute[0].x"));
    assert!(
        found[0]
            .path
            .last()
            .unwrap()
            .instruction
            .contains("sampler")
    );
    assert_eq!(found, findings(&scenario, 3));
}

#[test]
fn bytes_that_nothing_reads_may_move() {
    for (name, platform, setting) in [
        ("saxpy", "tgl", "state.cross_thread_read_length=3"),
        (
            "skinning",
            "tgl",
            "state.vs.with=push-constants=4 attributes=6",
        ),
        ("shards", "lnl", "state.gs.with=urb-read-length=0"),
    ] {
        assert_eq!(findings(&examples::load(name, platform, &[setting]), 1), []);
    }
}

#[test]
fn each_kind_of_fault_has_its_code() {
    let unknown = "assumes.nothing=true";
    let cases: [(_, _, &[&str], _); _] = [
        (
            "saxpy",
            "skl",
            &["state.cross_thread_read_length=2"],
            "undelivered-read",
        ),
        (
            "terrain",
            "tgl",
            &["state.tes.urb_read_offset=1"],
            "wrong-field",
        ),
        (
            "floor",
            "tgl",
            &["state.fs.grf_start=5", "shader.simd=8", unknown],
            "start-overlap",
        ),
        (
            "floor",
            "tgl",
            &[
                "state.fs.with=persp-pixel source-depth linear-pixel attributes=2",
                unknown,
            ],
            "width-disagreement",
        ),
        (
            "skinning",
            "tgl",
            &["state.vs.with=attributes=3 push-constants=5", unknown],
            "wrong-shape",
        ),
        (
            "floor",
            "tgl",
            &[
                "state.fs.with=persp-pixel linear-pixel linear-sample attributes=2",
                "shader.simd=8",
                unknown,
            ],
            "wrong-shape",
        ),
        ("spill", "tgl", &["state.scratch=1024"], "scratch-overrun"),
        ("spill", "dg2", &["state.scratch=1024"], "scratch-overrun"),
        ("spill", "tgl", &["state.scratch=0"], "scratch-state"),
    ];
    for (name, platform, settings, code) in cases {
        let found = findings(&examples::load(name, platform, settings), 1);
        assert!(
            found.iter().any(|finding| finding.code == code),
            "{settings:?}: {found:#?}"
        );
    }
}

#[test]
fn garbage_that_is_stored_is_counted_for_each_lane() {
    // The scale and the bias are in g2, and each of 256 work-items stores their result.
    let found = findings(
        &examples::load("assembly", "dg2", &["state.inline_data=false"]),
        1,
    );
    assert_eq!(found.len(), 1, "{found:#?}");
    assert!(
        found[0]
            .instruction
            .as_ref()
            .unwrap()
            .starts_with("mul(16) g8"),
        "{found:#?}"
    );
    assert!(found[0].message.ends_with("is written to memory"));
    assert_eq!(found[0].count, 256);
}

#[test]
fn a_spill_through_another_dword_of_r0_misses_the_slot() {
    let log = std::fs::read_to_string("scenarios/mesa-spill/lnl.log").unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, log.replace("g0.5<", "g0.1<")).unwrap();
    let setting = format!("shader.file='{}'", file.path().display());
    let found = findings(&examples::load("mesa-spill", "lnl", &[&setting]), 1);
    assert_eq!(
        (found.len(), found[0].code),
        (1, "scratch-address"),
        "{found:#?}"
    );
    assert!(found[0].message.contains("surface state at 0x0,"));
}
