//! Zebins are set up as Intel's runtime sets them up. Every result is computed here, on the host.
//!
//! The two fat binaries are from ocloc 26.27:
//!
//! ```sh
//! ocloc compile -file kinds.cl -exclude_ir -o kinds.ar -device tgllp,dg2,ptl -options -cl-std=CL2.0
//! IGC_FunctionControl=4 ocloc compile -file kinds.cl -exclude_ir -o linked.ar \
//!   -device tgllp,dg2,lnl -options '-cl-std=CL2.0 -DONLY_CALLS'
//! ```

mod kinds;
mod metadata;
mod source;

use eusim::{Dispatch, Mode};

const FAT_BINARY: &str = "tests/zebins/kinds.ar";
const LINKED: &str = "tests/zebins/linked.ar";

fn passes_on(platform: &str) {
    let failures = kinds::failures(&Dispatch::new(FAT_BINARY, platform), |_| true);
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn every_kind_of_kernel_runs_on_tgl() {
    passes_on("tgl");
}

#[test]
fn every_kind_of_kernel_runs_on_dg2() {
    passes_on("dg2");
}

#[test]
fn every_kind_of_kernel_runs_on_ptl() {
    passes_on("ptl");
}

#[test]
fn a_separately_compiled_function_is_linked_and_finds_the_implicit_arguments() {
    for platform in ["tgl", "dg2", "lnl"] {
        let failures = kinds::failures(&Dispatch::new(LINKED, platform), |name| name == "call");
        assert!(failures.is_empty(), "{platform}: {failures:?}");
    }
}

#[test]
fn a_failed_assertion_fails_the_run_and_shows_its_message() {
    let run = |value: u32| {
        let dispatch = Dispatch::new(LINKED, "lnl").set("shader.name", "assertion");
        let dispatch = dispatch.set("work.global", 4).set("work.local", 4);
        dispatch
            .buffer("v", &[value; 4])
            .run(Mode::Checked)
            .unwrap()
    };
    let (held, failed) = (run(4), run(5));
    assert!(held.passed() && held.printed().is_empty());
    assert!(!failed.passed() && failed.findings().is_empty());
    let said = failed.printed();
    assert!(
        said.starts_with("kinds.cl:7: assertion") && said.contains("`v[3] < 5`"),
        "{said}"
    );
}

#[test]
fn a_fat_binary_without_the_platform_names_those_that_it_has() {
    let error = Dispatch::new(FAT_BINARY, "skl")
        .set("work.global", 1)
        .run(Mode::Functional);
    let error = error.unwrap_err().to_string();
    assert!(error.contains("holds code for tgl, dg2, ptl"), "{error}");
}
