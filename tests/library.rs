//! The library, as a program outside the project uses it.

use eusim::{Dispatch, Mode};

fn saxpy(platform: &str) -> Dispatch {
    Dispatch::new(format!("scenarios/saxpy/{platform}.zebin"), platform)
        .set("work.global", 128)
        .set("work.local", 64)
        .set("arguments.a", 3.0)
        .set("arguments.n", 100)
        .buffer("x", &Vec::from_iter((0..100u8).map(f32::from)))
        .buffer("y", &[0.5f32; 100])
}

#[test]
fn a_built_dispatch_computes_and_counts_in_every_mode() {
    let expected = Vec::from_iter((0..100u8).map(|x| 3.0 * f32::from(x) + 0.5));
    for platform in ["skl", "tgl", "dg2"] {
        for mode in [Mode::Functional, Mode::Timed, Mode::Checked] {
            let outcome = saxpy(platform).host_threads(2).run(mode).unwrap();
            assert_eq!(outcome.buffer("y").as_ref(), Some(&expected));
            assert_eq!(outcome.buffer::<f32>("z"), None);
            let counters = &outcome.counters()[0];
            assert_eq!((counters.simd, counters.threads), (32, 4));
            assert_eq!((counters.invocations, counters.bytes_written), (128, 400));
            assert_eq!(counters.cycles.is_some(), mode != Mode::Functional);
            assert!(outcome.passed());
        }
    }
}

#[test]
fn a_scenario_runs_at_each_width_and_takes_other_data() {
    let sphere = Dispatch::from_scenario("scenarios/sphere/sphere.toml");
    let outcome = sphere.run(Mode::Functional).unwrap();
    let widths = outcome.counters().iter().map(|counters| counters.simd);
    assert!(widths.eq([8, 16, 32]) && outcome.passed());

    let saxpy = Dispatch::from_scenario("scenarios/saxpy/saxpy.toml").platform("dg2");
    let outcome = saxpy.buffer("x", &[0.0f32; 4000]).run(Mode::Functional);
    let outcome = outcome.unwrap();
    assert_eq!(outcome.buffer::<f32>("y").unwrap()[8], 2.0);
    assert!(!outcome.passed());
}

#[test]
fn a_broken_layout_is_a_finding_and_bad_input_an_error() {
    let broken = saxpy("skl").set("state.cross_thread_read_length", 1);
    let findings = match broken.run(Mode::Checked) {
        Ok(outcome) => outcome.findings().to_vec(),
        Err(error) => error.findings().to_vec(),
    };
    assert!(findings[0].offset.is_some() && findings[0].field.is_some());

    let error = saxpy("tgl").set("work.glbal", 1).run(Mode::Timed);
    assert!(error.unwrap_err().to_string().contains("glbal"));
}

#[test]
fn a_dump_from_igc_is_dispatched_by_its_header() {
    let turn = |sum: f32, _| sum * 0.5 + 1.5;
    let expected = Vec::from_iter((0..64u8).map(|id| (0..id & 3).fold(f32::from(63 - id), turn)));
    for dump in ["skl-1.0", "tgl-1.0", "dg2-1.0", "lnl-2.40", "ptl-2.40"] {
        // IGC 1.0 puts the global offset and the local size before the arguments.
        let before = if dump.ends_with("1.0") {
            "0, 0, 0, 64, 1, 1, 0, 0,"
        } else {
            ""
        };
        let outcome = Dispatch::new(format!("sim-isa/tests/data/iga/{dump}.asm"), &dump[..3])
            .set("work.global", 64)
            .set("work.local", 64)
            .set("state.slm", 256)
            .set("surfaces.0", "out")
            .set("push.cross_thread", format!("[{before} 'out', 0.5, 0]"))
            .buffer("out", &[0f32; 64])
            .run(Mode::Checked)
            .unwrap();
        assert_eq!(outcome.buffer("out").as_ref(), Some(&expected), "{dump}");
        assert!(outcome.passed(), "{dump}: {:?}", outcome.findings());
    }
}
