//! `--pixel` on a program whose strips `hosts/layers.c` lists.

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
