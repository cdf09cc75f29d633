//! Compiles OpenCL C, and OpenCL's SPIR-V, with Intel's offline compiler.

use std::fs;
use std::path::Path;

use eusim_core::size::Grfs;
use eusim_core::state::Stage;
use itertools::Itertools;

use super::store::{Job, find_program};
use super::text::Text;
use super::{Compiled, Source, options};
use crate::error::{Cause, Result, ensure, invalid};

const INPUT: &str = "source";
const OUTPUT: &str = "kernel";
/// What every ocloc says of a device that it does not serve.
const UNKNOWN_DEVICE: &str = "Cannot get HW Info for device";
const NOT_INSTALLED: &str =
    "`ocloc` is not in PATH; on Debian, install intel-opencl-icd or intel-ocloc";
const LARGE_GRF: Grfs = Grfs(256);

#[derive(Clone, Copy, PartialEq)]
enum Output {
    Zebin,
    /// The zebin with line tables, and each kernel's own ELF file, as a list in `postcard`'s format.
    DebugFiles,
}

pub(super) fn opencl(source: &Source) -> Result<Compiled> {
    compile(source, Some(source.text()?), Output::Zebin)
}

/// Compiles OpenCL C with line tables. Gives the zebin, and then the ELF file that IGC makes of each
/// kernel's debug information. ocloc 22.43 fails to link several of those into the zebin.
pub(super) fn debug_files(source: &Source) -> Option<Vec<Vec<u8>>> {
    let compiled = compile(source, Some(source.text().ok()?), Output::DebugFiles);
    postcard::from_bytes(&compiled.ok()?.code).ok()
}

fn with_elf_files(zebin: Vec<u8>, folder: &Path) -> Vec<u8> {
    let paths = (folder.read_dir().into_iter().flatten().flatten()).map(|entry| entry.path());
    let paths = paths.filter(|path| path.extension().is_some_and(|own| own == "elf"));
    let files = paths.sorted().filter_map(|path| fs::read(path).ok());
    let files = Vec::from_iter([zebin].into_iter().chain(files));
    postcard::to_stdvec(&files).expect("bytes can be serialized")
}

pub(super) fn spirv(source: &Source) -> Result<Compiled> {
    ensure!(
        source.choice.defines.is_empty(),
        "ocloc takes no `shader.defines` for SPIR-V"
    );
    compile(source, None, Output::Zebin)
}

fn options(source: &Source) -> Result<String> {
    let (choice, machine) = (source.choice, source.machine);
    let options = choice.options.clone().unwrap_or_default();
    options::check(&options)?;
    ensure!(
        choice.patch_vertices.is_none(),
        "`shader.patch_vertices` is for tessellation shaders"
    );
    match (choice.large_grf, machine.eu.allocation(LARGE_GRF)) {
        (Some(true), None) => Err(invalid!("{} has no large-register mode", machine.name)),
        (Some(true), _) => Ok(options + " -cl-intel-256-GRF-per-thread"),
        _ => Ok(options),
    }
}

fn compile(source: &Source, text: Option<Text>, wanted: Output) -> Result<Compiled> {
    source.check_shape(Stage::Cs)?;
    let device = match source.machine.name.as_str() {
        "icl" => "icllp",
        "tgl" => "tgllp",
        other => other,
    };
    let mut arguments = vec!["compile", "-file", INPUT, "-device", device];
    arguments.extend(["--format", "zebin", "-output", OUTPUT, "-output_no_suffix"]);
    arguments.extend(text.is_none().then_some("-spirv_input"));
    let mut options = options(source)?;
    if wanted == Output::DebugFiles
        && !options
            .split_whitespace()
            .any(|word| word.starts_with("-g"))
    {
        options += " -gline-tables-only";
    }
    if !options.is_empty() {
        arguments.extend(["-options", options.trim()]);
    }
    let width = source.choice.simd.map(|lanes| lanes.to_string());
    let mut variables = Vec::from_iter(width.map(|lanes| ("IGC_ForceOCLSIMDWidth", lanes)));
    if wanted == Output::DebugFiles {
        variables.push(("IGC_ElfDumpEnable", "1".to_owned()));
    }
    if wanted == Output::DebugFiles || options::has_debug_flags(&options) {
        // Whatever a debug flag writes then stays in the compiler's own folder.
        variables.push(("IGC_DumpToCurrentDir", "1".to_owned()));
    }
    let input = text.as_ref().map_or(source.bytes, |own| own.text.as_ref());
    let job = Job {
        program: find_program("ocloc").ok_or(Cause::CompilerMissing(NOT_INSTALLED))?,
        arguments: arguments.into_iter().map(str::to_owned).collect(),
        variables,
        files: vec![(INPUT, input.to_vec())],
        extension: match wanted {
            Output::Zebin => "zebin",
            Output::DebugFiles => "debug",
        },
    };
    job.run(|folder, output| {
        // Later versions add an extension, despite `-output_no_suffix`.
        let path = folder.join(OUTPUT);
        let code = fs::read(&path).or_else(|_| fs::read(path.with_extension("bin")));
        let said = [output.stdout, output.stderr].concat();
        let said = String::from_utf8_lossy(&said);
        let is_message = |line: &&str| !line.is_empty() && !line.starts_with("Command was:");
        let said = said.lines().filter(is_message).join("\n");
        let said = text.as_ref().map_or(said.clone(), |text| text.locate(&said));
        let (program, name, status) = (job.program.display(), &source.machine.name, output.status);
        let failure = match code {
            Ok(code) if status.success() && wanted == Output::DebugFiles => {
                return Ok((with_elf_files(code, folder), None));
            }
            Ok(code) if status.success() => return Ok((code, None)),
            _ if said.contains(UNKNOWN_DEVICE) => format!(
                "{program} does not serve {name}; put one that does first in PATH (22.43 serves skl to dg2, 26.27 tgl to ptl, and both pvc)"
            ),
            _ if status.success() => format!("ocloc wrote no zebin for {device}:\n{said}"),
            _ => format!("ocloc cannot compile it for {device} ({status}):\n{said}"),
        };
        Err(Cause::CompilerFailed(failure).into())
    })
}
