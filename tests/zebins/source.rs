//! With the `ocloc` in `PATH`, on each platform that it serves:
//! `cargo test --test zebins -- --ignored --nocapture`.
//!
//! Of the 13 OpenCL examples, all 62 checked runs are clean with ocloc 22.43, and all 89 with
//! 26.27.

use std::fs;
use std::path::Path;

use eusim::{Dispatch, Mode};

use crate::kinds;

const PLATFORMS: [&str; 9] = [
    "skl", "icl", "tgl", "dg2", "mtl", "lnl", "bmg", "ptl", "pvc",
];
const WITHOUT_DOUBLES: [&str; 3] = ["icl", "tgl", "dg2"];

fn scenario(name: &str, platform: &str) -> Dispatch {
    Dispatch::from_scenario(format!("scenarios/{name}/{name}.toml"))
        .platform(platform)
        .set("shader.file", format!("{name}.cl"))
}

fn served() -> Vec<&'static str> {
    let is_served = |platform: &&str| match scenario("saxpy", platform).run(Mode::Functional) {
        Err(error) => !error.to_string().contains("does not serve"),
        Ok(_) => true,
    };
    let served: Vec<_> = PLATFORMS.into_iter().filter(is_served).collect();
    assert!(!served.is_empty());
    served
}

#[test]
#[ignore = "needs ocloc"]
fn every_opencl_scenario_checks_clean_from_source() {
    let (mut runs, mut failures, platforms) = (0, Vec::new(), served());
    for entry in fs::read_dir("scenarios").unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let Ok(source) = fs::read_to_string(
            Path::new("scenarios")
                .join(&name)
                .join(format!("{name}.cl")),
        ) else {
            continue;
        };
        for platform in &platforms {
            if source.contains("cl_khr_fp64") && WITHOUT_DOUBLES.contains(platform) {
                continue;
            }
            runs += 1;
            match scenario(&name, platform).run(Mode::Checked) {
                Ok(outcome) if outcome.passed() => {}
                Ok(outcome) => {
                    failures.push(format!("{name} on {platform}: {:?}", outcome.findings()))
                }
                Err(error) => failures.push(format!("{name} on {platform}: {error}")),
            }
        }
    }
    println!("{} of {runs} pass on {platforms:?}", runs - failures.len());
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
#[ignore = "needs ocloc"]
fn every_kind_of_kernel_runs_with_each_option() {
    let mut failures = Vec::new();
    let platforms = served();
    if !platforms.contains(&"ptl") {
        return println!("skipped: older versions of ocloc crash on kinds.cl");
    }
    // One of the kernels takes images, which pvc lacks.
    for platform in platforms
        .into_iter()
        .filter(|own| !["skl", "icl", "pvc"].contains(own))
    {
        for options in [
            "",
            "-g",
            "-cl-opt-disable",
            "-cl-intel-greater-than-4GB-buffer-required",
            "-cl-intel-256-GRF-per-thread",
        ] {
            if options.contains("GRF") && platform == "tgl" {
                continue;
            }
            let file = Dispatch::new("tests/zebins/kinds.cl", platform)
                .set("shader.options", format!("\"-cl-std=CL2.0 {options}\""));
            // Unoptimised code for a bound image copies a handle that nothing has set, and a check
            // rightly says so.
            let is_sound =
                |kernel: &str| (kernel, platform, options) != ("images", "tgl", "-cl-opt-disable");
            let own = kinds::failures(&file, is_sound).into_iter();
            failures.extend(own.map(|failure| format!("{platform} {options}: {failure}")));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
