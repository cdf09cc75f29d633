//! Regenerates the scenarios' kernels with ocloc and Mesa, and their expected results on the host.
//!
//! The committed shaders are from ocloc 22.43 and Mesa 25.0.7.

mod graphics;
mod inputs;
mod mesa;
mod reference;
mod results;
mod vulkan;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use inputs::Inputs;

/// Each platform with ocloc's name for it, and whether it has doubles.
const DEVICES: [(&str, &str, bool); 4] = [
    ("skl", "skl", true),
    ("tgl", "tgllp", false),
    ("dg2", "dg2", false),
    ("pvc", "pvc", true),
];

#[derive(clap::Args)]
pub struct Args {
    /// The scenarios to regenerate. The default is all.
    names: Vec<String>,
    /// Leaves the kernels as they are, and so needs no compiler.
    #[arg(long)]
    results_only: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenarios");
    let known = reference::ALL.map(|(name, _)| name);
    for name in &args.names {
        ensure!(
            known.contains(&name.as_str()),
            "`{name}` is not one of {}",
            known.join(", ")
        );
    }
    for (name, reference) in reference::ALL {
        if !args.names.is_empty() && !args.names.iter().any(|wanted| wanted == name) {
            continue;
        }
        let folder = root.join(name);
        if !args.results_only && folder.join(format!("{name}.cl")).exists() {
            compile(&folder, name)?;
        }
        if !args.results_only {
            mesa::compile(&folder, name)?;
        }
        let inputs = Inputs::read(&folder.join(format!("{name}.toml")))?;
        for (buffer, bytes) in reference(&inputs).with_context(|| format!("in {name}.toml"))? {
            fs::write(folder.join(format!("{buffer}.expected")), bytes)?;
        }
        println!("{name}");
    }
    Ok(())
}

fn compile(folder: &Path, name: &str) -> Result<()> {
    let source = format!("{name}.cl");
    let needs_doubles = fs::read_to_string(folder.join(&source))?.contains("cl_khr_fp64");
    // ocloc leaves SPIR-V beside its output.
    let output = tempfile::tempdir()?;
    for (platform, device, has_doubles) in DEVICES {
        if needs_doubles && !has_doubles {
            continue;
        }
        let status = Command::new("ocloc")
            .args([
                "compile", "-q", "-file", &source, "-device", device, "--format", "zebin",
            ])
            .args(["-output", platform, "-output_no_suffix", "-out_dir"])
            .arg(output.path())
            .current_dir(folder)
            .status()
            .context("cannot run ocloc; install intel-opencl-icd, or pass --results-only")?;
        ensure!(
            status.success(),
            "ocloc cannot compile {source} for {device}"
        );
        // Later versions of ocloc add an extension.
        let made = output.path().join(platform);
        let code = fs::read(&made).or_else(|_| fs::read(made.with_extension("bin")))?;
        fs::write(folder.join(format!("{platform}.zebin")), code)?;
    }
    Ok(())
}
