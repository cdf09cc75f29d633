//! `--pixel` on a program whose strips `hosts/layers.c` lists.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::names::with_host;

#[test]
#[ignore = "needs Mesa"]
fn the_last_write_is_found_through_overdraw_depth_tests_and_discards() {
    let workspace = with_host("layers", &["-lEGL", "-lOpenGL"]);
    workspace.run(
        "exec --capture run.eusim --pixel 10,5 --report live.json -- ./layers",
        0,
    );
    let pixel =
        |more: &str| workspace.json(&format!("run run.eusim --pixel {more}"), 0)["pixel"].take();
    let live: Value = serde_json::from_str(&workspace.read("live.json")).unwrap();
    assert_eq!(live["pixel"], pixel("10,5"));

    for (x, more, draw, red, [fragments, failed, discarded]) in [
        (2, "", 1, 0.25, [1, 0, 0]),
        (6, "", 1, 0.25, [1, 1, 0]),
        (10, "", 2, 0.5, [2, 1, 0]),
        (10, "--dispatch 1", 1, 0.25, [1, 0, 0]),
        (17, "", 1, 0.25, [1, 0, 1]),
        (18, "", 4, 1.0, [2, 0, 0]),
    ] {
        let pixel = pixel(&format!("{x},5 {more}"));
        let (write, rejected) = (&pixel["writes"][0], &pixel["rejected"]);
        assert_eq!(write["dispatch"], draw, "{x}");
        let [colour, place] = [0, 1].map(|index| &write["targets"][index]);
        assert_eq!(
            colour["output"],
            json!([red, f64::from(x) / 32.0, 0.0, 1.0])
        );
        assert_eq!([&place["stored"][0], &place["stored"][1]], [-x, 5]);
        let counts = [
            &colour["fragments"],
            &rejected["failed_test"],
            &rejected["discarded"],
        ];
        assert_eq!(counts, [fragments, failed, discarded], "{x}");
    }
    assert_eq!(pixel("30,5")["writes"][0]["label"], "driver's clear");
    workspace.refuses("run run.eusim --pixel 25,5 --dispatch 4", "1 discarded");
    workspace.refuses(
        "run run.eusim --pixel 6,5 --dispatch 3",
        "1 failed the depth",
    );
    workspace.refuses(
        "run run.eusim --pixel 30,5 --dispatch 1",
        "no primitive covers it",
    );
}

/// The two triangles of a strip meet on a diagonal, and the last subspans of one share a thread with
/// the first of the other.
#[test]
#[ignore = "needs Mesa"]
fn a_thread_of_two_polygons_has_each_pixel_in_its_own_lane() {
    let workspace = with_host("layers", &["-lEGL", "-lOpenGL"]);
    let widths = "INTEL_SIMD_DEBUG=fs16,fs2x16";
    workspace.run(
        &format!("exec --platform lnl --capture run.eusim -- /usr/bin/env {widths} ./layers"),
        0,
    );
    let mut polygons = BTreeSet::new();
    for (x, y) in (0..4).flat_map(|x| [(x, 15), (x, 14), (20 + x, 0), (20 + x, 1)]) {
        let report = workspace.json(&format!("run run.eusim --dispatch 1 --pixel {x},{y}"), 0);
        let write = &report["pixel"]["writes"][0];
        let place = &write["targets"][1]["output"];
        assert_eq!([&place[0], &place[1]], [-x, y]);
        assert_eq!(write["label"], "sky: flat");
        polygons.insert(write["polygon"].as_u64());
    }
    assert_eq!(polygons, [None, Some(0), Some(1)].into());
}
