//! Sampling against whole runs, on compiled kernels that its thresholds were not chosen on.
//!
//! ```text
//! cargo test --test sweeps sampling -- --ignored --nocapture
//! ```
//!
//! On nine held-out kernels, sampling a sixth to a half of the groups changes the cycles by 0.1% on
//! average, and 0.7% at most. DRAM bounds none of them. Two kernels that it does bound, used for
//! tuning, are off by up to 1.6%. Scattered samples of a texture are off by 3%.

use std::process::Command;

use serde_json::Value;

/// A scenario of `validation/limiter`, a platform, the kernel, the work-items, and other settings.
const CASES: &[&str] = &[
    "algorithms skl filter 1048576",
    "algorithms tgl bitonic 1048576 arguments.n=128",
    "algorithms tgl votes 1048576",
    "algorithms skl largest 8388608 machine.subslices=3",
    "algorithms dg2 rotations 524288",
    "algorithms skl logistic 524288 arguments.n=32",
    "algorithms dg2 products 262144 shader.defines.MATRICES=1 arguments.n=32",
    "algorithms dg2 both 262144 arguments.n=32 machine.eu.issue_width=1",
    "algorithms dg2 lookup 1572864 machine.l1.banks=1",
    "kernels skl stencil 4194304 arguments.n=3",
    "kernels skl options 3145728",
    // These two, whose groups share lines with their neighbours, did lead to rules.
    "algorithms a380 triad 8388608 machine.subslices=4",
    "kernels dg2 stencil 2097152 machine.subslices=4 machine.l3.size=1048576 machine.dram.bytes_per_cycle=8",
];

fn report(case: &str, options: &[&str]) -> Value {
    let words = Vec::from_iter(case.split(' '));
    let [scenario, platform, name, items, ref settings @ ..] = words[..] else {
        panic!("{case}");
    };
    let mut command = Command::new(env!("CARGO_BIN_EXE_eusim"));
    command
        .arg("run")
        .arg(format!("validation/limiter/{scenario}.toml"));
    command
        .args(["--json", "--platform", platform])
        .args(options);
    let own = [
        format!("shader.name={name}"),
        format!("work.global={items}"),
    ];
    let sizes = ["buffers.a.count=9000000", "buffers.c.count=9000000"];
    for setting in own
        .iter()
        .map(String::as_str)
        .chain(sizes)
        .chain(settings.iter().copied())
    {
        command.args(["--set", setting]);
    }
    let output = command.output().unwrap();
    assert!(output.status.success(), "{case}: {output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
#[ignore = "needs ocloc"]
fn estimates_are_within_five_percent_of_whole_runs() {
    let mut errors = Vec::new();
    for case in CASES {
        let [whole, estimate] = [&[][..], &["--sample"]].map(|options| report(case, options));
        let [exact, estimated] = [&whole, &estimate].map(|own| own["cycles"].as_f64().unwrap());
        let (dispatch, limiter) = (&estimate["dispatches"][0], &whole["limiter"]["resource"]);
        let ran = dispatch["timing"]["sampled_groups"].as_f64();
        let share = ran.map_or(1.0, |ran| ran / dispatch["groups"].as_f64().unwrap());
        let error = 100.0 * (estimated / exact - 1.0);
        println!(
            "{error:+6.2}% from {:3.0}% of {case}: {limiter}",
            100.0 * share
        );
        errors.extend(ran.map(|_| error.abs()));
    }
    let worst = errors.iter().copied().fold(0.0, f64::max);
    let mean = errors.iter().sum::<f64>() / errors.len() as f64;
    println!(
        "{} sampled: mean {mean:.2}%, worst {worst:.2}%",
        errors.len()
    );
    assert!(worst <= 5.0 && 2 * errors.len() > CASES.len());
}
