//! Compiles OpenCL C for an AMD GPU, with clang and ROCm's device libraries.

use std::fs;
use std::path::{Path, PathBuf};

use eusim_amd::Target;
use itertools::Itertools;

use super::ShaderChoice;
use super::store::{Job, find_program};
use super::text::{Text, decode};
use crate::error::{Cause, Result, ensure};

const INPUT: &str = "source";
const OUTPUT: &str = "kernel.hsaco";
const NOT_INSTALLED: &str =
    "`clang` is not in PATH; on Debian, install clang-19, lld-19 and rocm-device-libs";
/// Where Debian and ROCm put the device libraries. `ROCM_DEVICE_LIB_PATH` comes before these.
const LIBRARIES: [&str; 3] = [
    "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode",
    "/usr/lib/aarch64-linux-gnu/amdgcn/bitcode",
    "/opt/rocm/amdgcn/bitcode",
];
/// The starts of the options that a scenario may give. None of them names a file or a program.
const OPTIONS: [&str; 14] = [
    "-O",
    "-D",
    "-U",
    "-w",
    "-Wno-",
    "-Werror",
    "-cl-",
    "-fno-",
    "-ffast-math",
    "-ffp-",
    "-funroll-loops",
    "-mno-",
    "-mcumode",
    "-mcode-object-version=",
];

fn clang() -> Option<PathBuf> {
    let numbered = (15..40).rev().map(|version| format!("clang-{version}"));
    numbered
        .chain(["clang".into()])
        .find_map(|name| find_program(&name))
}

/// Gives the code object, and its file in the cache.
pub(crate) fn compile(
    (path, bytes): (&Path, &[u8]),
    folder: &Path,
    choice: &ShaderChoice,
    (target, lanes): (Target, u32),
) -> Result<(Vec<u8>, PathBuf)> {
    ensure!(
        choice.large_grf.is_none() && choice.patch_vertices.is_none(),
        "`shader.large_grf` and `patch_vertices` are for Intel's GPUs"
    );
    let options = choice.options.iter().flat_map(|own| own.split_whitespace());
    if let Some(option) = options
        .clone()
        .find(|own| !OPTIONS.iter().any(|start| own.starts_with(start)))
    {
        let all = OPTIONS.join(", ");
        return Err(Cause::Invalid(format!("`shader.options` has `{option}`, and clang is given only options that start with {all}; for others, compile the code object yourself")).into());
    }
    let source = decode(bytes)?;
    let text = Text::of_file(
        (path, bytes),
        folder,
        choice,
        &(1..).zip(source.lines()).collect_vec(),
    )?;
    let libraries = std::env::var("ROCM_DEVICE_LIB_PATH")
        .ok()
        .into_iter()
        .chain(LIBRARIES.map(String::from));
    let libraries = libraries.filter(|own| Path::new(own).is_dir()).take(1);
    let fixed = format!(
        "-target amdgcn-amd-amdhsa -mcpu={target} -O2 -cl-kernel-arg-info -x cl {INPUT} -o {OUTPUT}"
    );
    let words = fixed
        .split(' ')
        .chain((lanes == 64).then_some("-mwavefrontsize64"))
        .chain(options)
        .map(str::to_owned);
    let job = Job {
        program: clang().ok_or(Cause::CompilerMissing(NOT_INSTALLED))?,
        arguments: words
            .chain(libraries.map(|own| format!("--rocm-device-lib-path={own}")))
            .collect(),
        variables: Vec::new(),
        files: vec![(INPUT, text.text.clone().into())],
        extension: "hsaco",
    };
    let product = job.product(|folder, output| match fs::read(folder.join(OUTPUT)) {
        Ok(code) if output.status.success() => Ok((code, ())),
        _ => {
            let said = text.locate(&String::from_utf8_lossy(&output.stderr));
            Err(Cause::CompilerFailed(format!(
                "clang cannot compile it for {target} ({}):\n{said}",
                output.status
            ))
            .into())
        }
    })?;
    Ok((product.code, product.path))
}
