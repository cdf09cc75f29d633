//! Compiles the shim, which the command embeds: `cargo install` installs only executables.

use std::env;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=shim");
    let variable = |name| env::var(name).expect("Cargo sets it");
    if variable("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    let status = Command::new(variable("RUSTC"))
        .args([
            "shim/lib.rs",
            "--edition=2024",
            "--crate-type=cdylib",
            "--crate-name=shim",
        ])
        .args(["-Copt-level=s", "-Cpanic=abort", "-Cstrip=symbols"])
        // The shim hands out its own functions, though the program may have some of the same names.
        .arg("-Clink-arg=-Wl,-Bsymbolic-functions")
        .args([
            "--target",
            &variable("TARGET"),
            "--out-dir",
            &variable("OUT_DIR"),
        ])
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .status();
    assert!(
        status.is_ok_and(|status| status.success()),
        "the shim does not compile"
    );
}
