//! Finds the source lines of a kernel that eusim has compiled from OpenCL C.
//!
//! Asking IGC for a line table can change the code. So the code that runs is compiled without, and
//! the table comes from another compilation, if that gives the same instructions.
//!
//! A line table changed the code in 1 of 46 compilations of Rodinia (ocloc 22.43 for `skl`, 26.27
//! for `lnl`). Mesa prints no lines, even with `OpLine` or `shaders-lineno`.

use std::path::PathBuf;

use eusim_core::machine::Machine;
use eusim_core::warning::warn_once;
use eusim_isa::container::{LineTable, Shader, load, unlinked_line_table};
use eusim_isa::{Instruction, Opcode, Program};

use super::guards::directive;
use super::{ShaderChoice, Source, ocloc, spirv};

/// All that it takes to compile a file of OpenCL C again.
#[derive(Debug, PartialEq)]
pub struct OpenClSource {
    path: PathBuf,
    bytes: Vec<u8>,
    choice: ShaderChoice,
    folder: PathBuf,
    machine: Machine,
}

impl OpenClSource {
    /// Gives `None` unless `shader`, which was compiled from `source`, is from OpenCL C.
    pub fn of(source: &Source, shader: &Shader) -> Option<Self> {
        (shader.info.is_some() && !source.bytes.starts_with(spirv::MAGIC)).then(|| Self {
            path: source.path.to_owned(),
            bytes: source.bytes.to_vec(),
            choice: source.choice.clone(),
            folder: source.folder.to_owned(),
            machine: source.machine.clone(),
        })
    }

    /// The table of `shader` in terms of the user's files. The compiler saw one text, with every
    /// define and included file in it.
    pub fn lines(&self, shader: &Shader) -> Option<LineTable> {
        let source = Source {
            path: &self.path,
            bytes: &self.bytes,
            choice: &self.choice,
            folder: &self.folder,
            draws: false,
            machine: &self.machine,
        };
        let text = source.text().ok()?;
        if text.text.lines().any(renumbers) {
            return None;
        }
        let compiled = (shader.lines.clone()).or_else(|| compile_again(&source, shader))?;
        // The compiler has headers of its own.
        let rows = compiled.rows().map(|(offset, place)| {
            let place = place.filter(|(file, _)| !file.ends_with(".h"));
            (offset, place.and_then(|(_, number)| text.origin(number)))
        });
        let mut table = LineTable::new(rows);
        for file in &mut table.files {
            file.text = text.files.get(&file.name).cloned();
        }
        Some(table)
    }
}

/// Whether a line is a `#line`, after which the compiler's numbers are not those of the text.
fn renumbers(line: &str) -> bool {
    let is_marker = |rest: &str| rest.starts_with(|own: char| own.is_ascii_digit());
    directive(line, "line").is_some() || directive(line, "").is_some_and(is_marker)
}

fn compile_again(source: &Source, shader: &Shader) -> Option<LineTable> {
    let files = ocloc::debug_files(source)?;
    let (zebin, kernels) = files.split_first()?;
    let mut all = load(zebin, None).ok()?.into_iter();
    let again = all.find(|own| own.name == shader.name)?;
    let of_own_file = |elf: &Vec<u8>| {
        let (table, code) = unlinked_line_table(elf, &shader.name)?;
        let program = Program::decode(code, again.program.isa).ok()?;
        is_same_code(&again.program, &program).then_some(table)
    };
    let table = (again.lines.clone()).or_else(|| kernels.iter().find_map(of_own_file))?;
    let is_same = is_same_code(&shader.program, &again.program);
    if !is_same {
        warn_once(format!(
            "`{}` has no source lines, since a line table changes its code; to run that code, add -gline-tables-only to `shader.options`",
            shader.name
        ));
    }
    is_same.then_some(table)
}

/// Whether two programs agree for as far as both go. A `mov` may have another immediate, as those do
/// that hold an address or the hash of the compiler's options.
fn is_same_code(ours: &Program, theirs: &Program) -> bool {
    let without_value = |mut instruction: Instruction| {
        if let (Opcode::Mov, Some(eusim_isa::Source::Immediate { bits, .. })) =
            (instruction.opcode, &mut instruction.src[0])
        {
            *bits = 0;
        }
        instruction
    };
    let mut pairs = ours.instructions.iter().zip(&theirs.instructions);
    pairs.all(|(a, b)| a.0 == b.0 && without_value(a.1) == without_value(b.1))
}
