//! Finds the shaders in what `INTEL_DEBUG` prints.

use std::ops::Range;

use eusim_core::platform::Isa;
use eusim_core::size::Bytes;
use eusim_core::state::{SimdWidth, Stage};

use super::cursor::{Cursor, Read};
use super::misprints::Context;
use super::read::{is_instruction, read_bare, read_program};
use super::{TextError, clean};
use crate::{InstIndex, Opcode, Program, Source};

/// What Mesa puts in a `mov` whose value the driver patches in when it uploads the shader.
pub const RELOCATION_PLACEHOLDER: u32 = 0x4a7c_c037;

pub(super) const CODE_HEADER: &str = "Native code for ";
const NIR_HEADER: &str = "NIR (";
/// How C prints the name of a shader that has none, as under Vulkan.
const NO_NAME: &str = "(null)";

/// A shader from a log, or a handwritten one.
#[derive(Clone, Debug, PartialEq)]
pub struct DumpedShader {
    /// Absent where the text is bare assembly.
    pub listing: Option<Listing>,
    pub program: Program,
}

/// What Mesa printed about a shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    /// The application's label for it, or else Mesa's name, such as `GLSL3`. One source can give
    /// several shaders with the same name. Empty if there is neither.
    pub name: String,
    /// The line of `Native code for`, counted from 1.
    pub line: usize,
    pub stage: Stage,
    pub simd: SimdWidth,
    pub statistics: Statistics,
    /// Absent where the log lacks the shader's NIR, or the size is chosen at dispatch.
    pub workgroup_size: Option<[u32; 3]>,
    /// The workgroup's shared memory. Absent where the log lacks the shader's NIR.
    pub shared_size: Option<Bytes>,
    /// Each invocation's private memory. Spills take more, and Mesa does not say how much.
    /// Absent where the log lacks the shader's NIR.
    pub scratch_size: Option<Bytes>,
    /// The push constants that it reads are its inline data, as ANV has it from 26.1 on when they
    /// fit. Otherwise inline data starts with their address.
    pub has_inline_constants: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statistics {
    /// Without `nop` and `sync nop`.
    pub instructions: u32,
    pub loops: u32,
    /// Mesa's own estimate for one thread.
    pub cycles: u32,
    pub spills: u32,
    pub fills: u32,
    pub sends: u32,
}

impl Program {
    /// Each `mov` whose first source is still [`RELOCATION_PLACEHOLDER`].
    pub fn relocation_placeholders(&self) -> impl Iterator<Item = InstIndex> + '_ {
        let numbered = (0..).map(InstIndex).zip(&self.instructions);
        numbered.filter_map(|(index, (_, instruction))| {
            match (instruction.opcode, instruction.src[0]) {
                (Opcode::Mov, Some(Source::Immediate { bits, .. })) => {
                    (bits == RELOCATION_PLACEHOLDER.into()).then_some(index)
                }
                _ => None,
            }
        })
    }
}

/// Reads every shader of a log, in order. Text with no `Native code for` line is one shader.
pub fn read_dump(text: &str, isa: Isa) -> Result<Vec<DumpedShader>, TextError> {
    let text = clean(text);
    let mut nirs = Vec::new();
    let mut shaders = Vec::new();
    let sections = sections(&text);
    let of_log = Context::of_log(&text);
    for (line, range) in &sections {
        let section = &text[range.clone()];
        if section.starts_with(NIR_HEADER) {
            nirs.push(Nir(section));
            continue;
        }
        let mut cursor = Cursor::new(&text, range.start..range.start + code_length(section));
        let in_log = |error: TextError| TextError {
            mend: error.mend + ", or delete this if it is the program's own output",
            ..error
        };
        let (listing, nir) = listing(&mut cursor, *line, &nirs).map_err(in_log)?;
        let context = Context {
            uses_vector_mask: nir.map(Nir::uses_vector_mask),
            ..of_log
        };
        let program = read_program(cursor, isa, context).map_err(in_log)?;
        if !has_ending(&program) {
            let end = range.start + section.trim_end().len();
            return Err(Cursor::new(&text, end..end).error(
                format_args!("the shader that starts on line {line} never ends its thread"),
                "the log seems cut short: copy it up to the shader's last line",
            ));
        }
        shaders.push(DumpedShader {
            listing: Some(listing),
            program,
        });
    }
    if !shaders.is_empty() {
        return Ok(shaders);
    }
    if let Some((_, nir)) = sections.first() {
        let mend = format!(
            "copy the log on through `{}` and the listing under it",
            CODE_HEADER.trim()
        );
        return Err(
            Cursor::new(&text, nir.clone()).error("the log has NIR but no machine code", mend)
        );
    }
    let program = read_bare(Cursor::new(&text, 0..text.len()), isa, of_log)?;
    Ok(vec![DumpedShader {
        listing: None,
        program,
    }])
}

fn has_ending(program: &Program) -> bool {
    let mut sends = program
        .instructions
        .iter()
        .filter_map(|(_, instruction)| instruction.send);
    sends.any(|send| send.end_of_thread)
}

/// Each line with its offset.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| {
        *next += line.len();
        Some((*next - line.len(), line))
    })
}

/// From each header to the next, with the header's line number.
fn sections(text: &str) -> Vec<(usize, Range<usize>)> {
    let mut sections: Vec<(usize, Range<usize>)> = Vec::new();
    for (index, (offset, line)) in lines(text).enumerate() {
        // An application's unfinished line can come before a header.
        let code = line.find(CODE_HEADER).filter(|_| line.contains(" shader "));
        let nir = line
            .find(NIR_HEADER)
            .filter(|_| line.contains(" form) for "));
        let commented = ["//", "#", "/*"]
            .iter()
            .any(|start| line.trim_start().starts_with(start));
        if let Some(column) = code.or(nir).filter(|_| !commented) {
            if let Some((_, previous)) = sections.last_mut() {
                previous.end = offset;
            }
            sections.push((index + 1, offset + column..text.len()));
        }
    }
    sections
}

/// A listing ends with its last block's `END` line, where Mesa marks blocks. What comes after is
/// the application's.
fn code_length(section: &str) -> usize {
    let starts = |line: &str, word| {
        line.trim_start()
            .strip_prefix(word)
            .is_some_and(|rest: &str| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let markers =
        lines(section).filter(|(_, line)| starts(line, "START B") || starts(line, "END B"));
    match markers.last() {
        Some((offset, line)) if starts(line, "END B") => offset + line.len(),
        Some(_) => section.len(),
        None => unmarked_code_length(section),
    }
}

/// A listing with no `END` lines ends where, after an end of the thread, a line is not code.
pub(super) fn unmarked_code_length(section: &str) -> usize {
    let (mut end, mut is_in_send) = (None, false);
    for (offset, line) in lines(section) {
        let text = line.trim();
        let is_code = is_in_send || is_instruction(text);
        let label = text.split_once(':').and_then(|(name, _)| {
            let number = name.strip_prefix("LABEL").or(name.strip_prefix('L'))?;
            number.parse::<u32>().ok()
        });
        if text.contains("EOT") && (is_code || end.is_none())
            || end.is_some() && (is_code || label.is_some())
        {
            end = Some(offset + line.len());
        } else if end.is_some() && !text.is_empty() && !text.starts_with("//") {
            break;
        }
        // Before 26.2, a `send` takes two lines.
        is_in_send = is_code && text.contains("send") && text.contains("UD") && !text.contains('{');
    }
    end.unwrap_or(section.len())
}

#[rustfmt::skip]
const STAGES: [(&str, Stage); 14] = [
    ("vertex", Stage::Vs), ("tessellation control", Stage::Tcs),
    ("tessellation evaluation", Stage::Tes), ("geometry", Stage::Gs), ("fragment", Stage::Fs),
    ("compute", Stage::Cs), ("task", Stage::Task), ("mesh", Stage::Mesh), ("raygen", Stage::Bs),
    ("any hit", Stage::Bs), ("closest hit", Stage::Bs), ("miss", Stage::Bs),
    ("intersection", Stage::Bs), ("callable", Stage::Bs),
];

/// Reads `Native code for LABEL STAGE shader NAME (src_hash HASH) (sha1 DIGEST)` and the
/// statistics under it, and finds the shader's NIR. Mesa 22.3 has no `src_hash`.
fn listing<'a>(
    cursor: &mut Cursor,
    line: usize,
    nirs: &'a [Nir<'a>],
) -> Read<(Listing, Option<&'a Nir<'a>>)> {
    let start = *cursor;
    let header = cursor.take_while(|c| c != '\n');
    let header = header.strip_prefix(CODE_HEADER).unwrap_or(header);
    let header = header
        .rsplit_once(" (sha1 ")
        .map_or(header, |(rest, _)| rest);
    let (title, hash) = header.rsplit_once(" (src_hash ").unwrap_or((header, ""));
    let (kind, name) = title.rsplit_once(" shader ").unwrap_or((title, ""));
    let name = name.trim().trim_start_matches(NO_NAME);
    let kind = kind.split_once(" resume(").map_or(kind, |(kind, _)| kind);
    // A bindless shader's header has the name of its enumerator, where its NIR has words.
    let kind = match kind.rsplit_once("MESA_SHADER_") {
        Some((label, stage)) => label.to_owned() + &stage.to_lowercase().replace('_', " "),
        None => kind.to_owned(),
    };
    let found = STAGES
        .iter()
        .find_map(|&(word, stage)| Some((kind.strip_suffix(word)?.trim(), word, stage)));
    let Some((label, stage_word, stage)) = found else {
        return Err(start.error(
            "the header names no stage that eusim knows",
            "copy the line as Mesa printed it",
        ));
    };
    let (simd, statistics) = statistics(cursor)?;
    // The hash starts the source's digest, and Mesa 26.2 prints it with eight more digits.
    let hash = hash.split(')').next().unwrap_or(hash);
    let hash = hash.get(hash.len().saturating_sub(8)..).unwrap_or("");
    let nir = nirs
        .iter()
        .rev()
        .find(|nir| nir.describes(stage_word, name, hash));
    let size = |key| {
        nir.map(|nir| {
            Bytes(
                nir.value(key)
                    .and_then(|size| size.parse().ok())
                    .unwrap_or(0),
            )
        })
    };
    let listing = Listing {
        name: if label == "unnamed" { name } else { label }.to_owned(),
        line,
        stage,
        simd,
        statistics,
        workgroup_size: nir.and_then(Nir::workgroup_size),
        shared_size: size("shared_size"),
        scratch_size: size("scratch"),
        has_inline_constants: nir.is_some_and(Nir::has_inline_constants),
    };
    Ok((listing, nir))
}

fn statistics(cursor: &mut Cursor) -> Read<(SimdWidth, Statistics)> {
    let mend = "keep the line of statistics that Mesa prints under the header";
    cursor.skip_lines().expect("SIMD", mend)?;
    let simd = match cursor.number("a SIMD width", |n| matches!(n, 8 | 16 | 32), mend)? {
        8u8 => SimdWidth::Simd8,
        16 => SimdWidth::Simd16,
        _ => SimdWidth::Simd32,
    };
    cursor.expect("shader:", mend)?;
    let mut count = |unit| {
        let count = cursor.number("a count", |_| true, mend)?;
        cursor.expect(unit, mend).map(|()| count)
    };
    let statistics = Statistics {
        instructions: count("instructions.")?,
        loops: count("loops.")?,
        cycles: count("cycles.")?,
        spills: count(":")?,
        fills: count("spills:fills,")?,
        sends: count("sends")?,
    };
    cursor.skip_line();
    Ok((simd, statistics))
}

/// A shader's NIR, from its `NIR (final form) for compute shader:` line on.
struct Nir<'a>(&'a str);

impl Nir<'_> {
    /// NIR leaves out a key whose value is zero. Mesa 22.3 has hyphens for its underscores.
    fn value(&self, key: &str) -> Option<&str> {
        let lines = self.0.lines().map(str::trim);
        let mut header =
            lines.take_while(|line| !line.starts_with("decl_") && !line.starts_with("impl "));
        header.find_map(|line| {
            let (name, value) = line.split_once(": ")?;
            name.split(['_', '-']).eq(key.split('_')).then_some(value)
        })
    }

    /// From XeHPG on, Mesa asks for the vector mask only if helper invocations matter.
    fn uses_vector_mask(&self) -> bool {
        [
            "needs_coarse_quad_helper_invocations",
            "uses_wide_subgroup_intrinsics",
        ]
        .iter()
        .any(|key| self.value(key) == Some("true"))
    }

    /// A load of the constants' address has no range.
    fn has_inline_constants(&self) -> bool {
        self.0.lines().any(|line| {
            line.contains("@load_inline_data_intel")
                && line.contains("(base=0, range=")
                && !line.contains("range=0)")
        })
    }

    fn describes(&self, stage: &str, name: &str, hash: &str) -> bool {
        let title = self.0.lines().next().unwrap_or("");
        let source = self.value("source_blake3").or(self.value("source_sha1"));
        let source = source.unwrap_or("");
        title.contains(stage)
            && (self.value("name").unwrap_or("") == name
                || (!hash.is_empty() && source.contains(hash)))
    }

    fn workgroup_size(&self) -> Option<[u32; 3]> {
        let sizes = self.value("workgroup_size")?.split(',');
        let sizes: Option<Vec<u32>> = sizes
            .map(|size| size.trim().parse().ok().filter(|&size| size > 0))
            .collect();
        sizes?.try_into().ok()
    }
}
