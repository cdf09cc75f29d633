//! Input at the stated limits: a kernel to rebind, and buffers to check.

use std::fs;

use anyhow::{Context, Result};

use super::runner::{Runner, Usage};
use super::{Figure, Target};
use crate::conformance::repository;

const INSTRUCTIONS: usize = 199_000;
/// The count of values that are live throughout, in two registers each from g10 on.
const VALUES: usize = 55;
/// The floats in each of two buffers, which makes 2 GiB in all.
const ELEMENTS: u32 = 1 << 28;

pub fn figures(runner: &Runner) -> Result<Vec<Figure>> {
    let saxpy = repository("scenarios/saxpy/saxpy.toml")
        .display()
        .to_string();
    let check = |touched: u32| {
        let settings = [
            format!("--set=buffers.x.count={ELEMENTS}"),
            format!("--set=buffers.y.count={ELEMENTS}"),
            format!("--set=work.global={touched}"),
            format!("--set=arguments.n={touched}"),
        ];
        let settings = settings.each_ref().map(String::as_str);
        runner.usage(&[&["check", &saxpy][..], &settings].concat())
    };
    let rebinding = rebind(runner)?;
    Ok(vec![
        (
            "Checking 2 GiB of buffers with 32 KiB touched, in MB",
            check(4096)?.peak_megabytes,
            Target::AtMost(100.0),
        ),
        (
            "Rebinding 199,000 instructions, in s",
            rebinding.processor_seconds,
            Target::AtMost(10.0),
        ),
        (
            "Rebinding 199,000 instructions, in MB",
            rebinding.peak_megabytes,
            Target::AtMost(600.0),
        ),
        (
            "Checking 2 GiB of buffers, all touched, in MB",
            check(ELEMENTS)?.peak_megabytes,
            Target::AtMost(3000.0),
        ),
    ])
}

/// The time and memory to run the `assembly` scenario, with its kernel padded and made to spill.
fn rebind(runner: &Runner) -> Result<Usage> {
    let folder = tempfile::tempdir()?;
    let kernel = fs::read_to_string(repository("scenarios/assembly/tgl.asm"))?;
    let end = kernel
        .find("mov(8)")
        .context("the kernel does not copy r0")?;
    let padded = [&kernel[..end], &padding(), &kernel[end..]].concat();
    fs::write(folder.path().join("tgl.asm"), padded)?;
    let scenario = folder.path().join("assembly.toml");
    fs::copy(repository("scenarios/assembly/assembly.toml"), &scenario)?;
    runner.usage(&[
        "run",
        &scenario.display().to_string(),
        "--functional",
        "--set=work.global=16",
        "--set=expect.out.count=16",
        "--set=rebind.registers=96",
    ])
}

/// Instructions that add into long-lived values, each in an `if` within a loop that runs once.
fn padding() -> String {
    let register = |value: usize| 10 + 2 * (value % VALUES);
    let starts =
        (0..VALUES).map(|value| format!("mov(16) g{}<1>D 1D {{ align1 1H }};\n", register(value)));
    let loops = (0..INSTRUCTIONS / 6).map(|trip| {
        let (sum, term) = (register(trip), register(7 * trip + 3));
        format!(
            "loop{trip}:
            cmp.l.f0.0(16) null<1>D g{term}<8,8,1>D 100D {{ align1 1H }};
            (+f0.0) if(16) JIP: endif{trip} UIP: endif{trip} {{ align1 1H }};
            add(16) g{sum}<1>D g{sum}<8,8,1>D g{term}<8,8,1>D {{ align1 1H }};
            endif{trip}:
            endif(16) JIP: next{trip} {{ align1 1H }};
            next{trip}:
            cmp.l.f0.0(16) null<1>D g4<8,8,1>D 0D {{ align1 1H }};
            (+f0.0) while(16) JIP: loop{trip} {{ align1 1H }};\n"
        )
    });
    starts.chain(loops).collect()
}
