//! Has Mesa compile a scenario's `.shader_test` or its Vulkan shaders, and keeps its log.
//!
//! A log is the standard error of a program that runs through `eusim exec` with `INTEL_DEBUG` set.
//! For a `.shader_test`, the program is piglit's `shader_runner`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::conformance::{build, built_eusim, piglit};

const NEWEST: &[&str] = &["lnl", "ptl"];
const DRAWING: &[&str] = &["skl", "tgl", "dg2", "lnl"];
const MESHING: &[&str] = &["dg2", "lnl"];

/// Each scenario with its `INTEL_DEBUG` and its platforms.
const LOGS: [(&str, &str, &[&str]); 13] = [
    ("blades", "mesh,bat", MESHING),
    ("floor", "fs,do32", DRAWING),
    ("hailstones", "rt", MESHING),
    ("meadow", "task,bat", MESHING),
    ("mesa-divisors", "cs,no32", NEWEST),
    ("mesa-palette", "cs", &["skl", "tgl", "dg2", "lnl", "ptl"]),
    ("mesa-reduce", "cs", NEWEST),
    ("mesa-spill", "cs,no16", NEWEST),
    ("patch-levels", "tcs,bat", DRAWING),
    ("shards", "gs,bat", DRAWING),
    ("skinning", "vs", DRAWING),
    ("sphere", "fs,bat,do32", DRAWING),
    ("terrain", "tes,hex", &["skl", "icl", "tgl", "dg2", "lnl"]),
];

pub fn compile(folder: &Path, name: &str) -> Result<()> {
    let Some((_, debug, platforms)) = LOGS.into_iter().find(|&(own, ..)| own == name) else {
        return Ok(());
    };
    let eusim = built_eusim()?;
    let program = program(folder, name)?;
    for platform in platforms {
        let output = Command::new(&eusim)
            .args([
                "exec",
                "--quiet",
                "--functional",
                "--platform",
                platform,
                "--",
            ])
            .args(&program)
            .envs([
                ("INTEL_DEBUG", debug),
                ("MESA_SHADER_CACHE_DISABLE", "1"),
                ("PIGLIT_PLATFORM", "surfaceless_egl"),
            ])
            .current_dir(folder)
            .output()
            .context("cannot run eusim")?;
        let log = String::from_utf8(output.stderr)?;
        ensure!(
            output.status.success(),
            "{name} fails on {platform}: {}",
            log.lines().last().unwrap_or("")
        );
        fs::write(
            folder.join(format!("{platform}.log")),
            without_fields(&without_long_nir(&log)),
        )?;
    }
    Ok(())
}

/// The command that makes Mesa compile the scenario's shader, when run in the scenario's folder.
fn program(folder: &Path, name: &str) -> Result<Vec<String>> {
    let spirv = |file: &str| build::spirv(&folder.with_file_name(file).to_string_lossy());
    Ok(match name {
        "hailstones" => vec![
            build::host("callables")?,
            "direct".into(),
            spirv("hailstones/hailstones.rgen")?,
        ],
        "blades" | "meadow" => vec![
            build::host("meshes")?,
            "direct".into(),
            spirv("meadow/meadow.task")?,
            spirv("blades/blades.mesh")?,
            spirv("blades/blades.frag")?,
        ],
        _ => vec![
            format!("{}/bin/shader_runner", piglit::FOLDER),
            format!("{}.shader_test", name.trim_start_matches("mesa-")),
            "-auto".into(),
            "-fbo".into(),
        ],
    })
}

/// Drops the body of a long compute shader's NIR, of which eusim reads only the headings.
fn without_long_nir(log: &str) -> String {
    let is_long = log.contains("compute shader") && log.lines().count() > 1000;
    let mut in_body = false;
    let keeps = |line: &&str| {
        let was_in_body = in_body;
        in_body = is_long && (line.starts_with("impl ") || in_body && !line.starts_with('}'));
        !(was_in_body && in_body)
    };
    log.split_inclusive('\n').filter(keeps).collect()
}

/// Drops the bulk of a log with batches: the fields of dwords that are also given in hex, and state
/// that lies far from any command.
fn without_fields(log: &str) -> String {
    let (mut is_in_dword, mut command) = (false, 0);
    let kept = log.lines().filter(|line| {
        let address = line
            .strip_prefix("0x")
            .and_then(|rest| rest.split_once(':'));
        let address = address.and_then(|(digits, _)| u64::from_str_radix(digits, 16).ok());
        command = address
            .filter(|_| !line.contains("Dword"))
            .unwrap_or(command);
        is_in_dword = line.starts_with("0x") || is_in_dword && line.starts_with("    ");
        !is_in_dword || address.is_some_and(|address| address.abs_diff(command) < 4096)
    });
    kept.flat_map(|line| [line.trim_end(), "\n"]).collect()
}
