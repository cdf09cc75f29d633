//! Which platforms a real compiler's code is taken to be for.

use std::fs;
use std::path::Path;

use eusim_core::machine::Machine;
use eusim_isa::container::{self, Foreign};

const PLATFORMS: [&str; 8] = ["skl", "icl", "tgl", "dg2", "mtl", "pvc", "lnl", "ptl"];

fn scenario_file(name: &str) -> Vec<u8> {
    fs::read(Path::new("../scenarios").join(name)).unwrap()
}

fn foreign(bytes: &[u8], platform: &str) -> Option<Foreign> {
    let isa = Machine::builtin(platform).unwrap().isa;
    container::foreign(bytes, isa, &container::load(bytes, Some(isa)))
}

#[test]
fn a_log_fits_its_own_platform_and_only_those_with_the_same_code() {
    for (name, fitting) in [
        ("floor/skl.log", &["skl"][..]),
        ("terrain/icl.log", &["icl"]),
        ("floor/tgl.log", &["tgl"]),
        ("floor/dg2.log", &["dg2", "mtl"]),
        ("floor/lnl.log", &["lnl"]),
        ("skinning/tgl.log", &["tgl"]),
        ("mesa-palette/tgl.log", &["tgl"]),
        ("mesa-palette/lnl.log", &["lnl"]),
        ("mesa-palette/ptl.log", &["ptl"]),
        ("../tests/data/mesa/22.3-mesa-palette-tgl.log", &["tgl"]),
        ("../tests/data/mesa/26.2-sphere-skl.log", &["skl"]),
    ] {
        let log = scenario_file(name);
        assert_eq!(
            Vec::from_iter(container::platforms(&log)),
            fitting,
            "{name}"
        );
        for platform in PLATFORMS {
            let found = foreign(&log, platform).map(|own| own.fitting);
            let expected = (!fitting.contains(&platform)).then(|| fitting.to_vec());
            assert_eq!(found, expected, "{name} on {platform}");
        }
    }
}

#[test]
fn raw_code_shows_its_platform() {
    for name in [
        "skl-1.0", "tgl-1.0", "dg2-1.0", "mtl-2.40", "lnl-2.40", "ptl-2.40",
    ] {
        let code = fs::read(format!("tests/data/iga/{name}.dat")).unwrap();
        assert_eq!(foreign(&code, &name[..3]), None, "{name}");
        let other = if name.starts_with("tgl") {
            "lnl"
        } else {
            "tgl"
        };
        assert!(foreign(&code, other).is_some(), "{name} on {other}");
    }
}

#[test]
fn only_what_a_platform_cannot_run_as_compiled_is_certain() {
    let certainty = |name, platform| foreign(&scenario_file(name), platform).unwrap().is_certain;
    assert!(certainty("floor/tgl.log", "lnl"));
    // Xe3 can run this code, though its compiler would not have made it.
    assert!(!certainty("floor/lnl.log", "ptl"));
    // A person may write what no compiler would, to try it.
    assert!(!certainty("assembly/dg2.asm", "tgl"));
}

#[test]
fn a_listing_that_lacks_one_annotation_is_faulty_and_not_foreign() {
    let log = String::from_utf8(scenario_file("floor/dg2.log")).unwrap();
    let edited = log.replacen(" F@1", "", 1);
    assert_ne!(edited, log);
    assert_eq!(foreign(edited.as_bytes(), "dg2"), None);
}
