//! Reads a listing: labels, machine code in hex, and instructions.

use std::collections::HashMap;

use eusim_core::platform::Isa;
use eusim_core::size::Bytes;

use super::cursor::{Cursor, Read};
use super::line::{has_number_after, hex_bytes, skip_address};
use super::misprints::{self, Context};
use super::names::Syntax;
use super::read_instruction::{Statement, Target, read_instruction};
use super::{DUMP_WITH_HEX, TextError, clean, iga};
use crate::{Instruction, Jump, Location, Opcode, Program, Register, Source};

/// Jumps are signed 32-bit byte counts.
const LONGEST_PROGRAM: u32 = i32::MAX as u32;

impl Program {
    /// Reads assembly, as Mesa or iga prints it or as written by hand. Where a line starts with its
    /// machine code, that is the instruction, and the text must agree with it.
    pub fn parse(text: &str, isa: Isa) -> Result<Self, TextError> {
        let text = clean(text);
        read_bare(Cursor::new(&text, 0..text.len()), isa, Context::default())
    }
}

struct Line<'a> {
    start: Cursor<'a>,
    offset: Bytes,
    statement: Statement<'a>,
    decoded: Option<Instruction>,
}

/// Reads a text without a header of Mesa's, which may be in any syntax. iga's syntax is looked for
/// first, since it can often be read as Mesa 26.2's with another meaning.
pub fn read_bare(cursor: Cursor, isa: Isa, context: Context) -> Read<Program> {
    let as_iga = || {
        iga::refuse_directives(cursor)?;
        read_listing(cursor, isa, context, Some(Syntax::Iga))
    };
    let as_mesa = || read_program(cursor, isa, context);
    match iga::is_recognised(cursor.rest()) {
        true => as_iga(),
        false => as_mesa().or_else(|error| as_iga().map_err(|_| error)),
    }
}

/// Reads a listing in either of Mesa's syntaxes.
pub fn read_program(cursor: Cursor, isa: Isa, context: Context) -> Read<Program> {
    read_listing(cursor, isa, context, None)
}

fn read_listing(
    mut cursor: Cursor,
    isa: Isa,
    context: Context,
    mut syntax: Option<Syntax>,
) -> Read<Program> {
    let mut labels = HashMap::new();
    let mut lines = Vec::new();
    let mut offset = Bytes(0);
    while !cursor.skip_lines().rest().is_empty() {
        let start = cursor;
        if let Some(name) = label(&mut cursor) {
            if labels.insert(name, offset).is_some() {
                let cause = format!("the label `{name}` is defined twice");
                return Err(start.error(cause, "rename one of them"));
            }
        } else if is_block_marker(cursor) {
            cursor.skip_line();
        } else {
            skip_address(&mut cursor);
            let decoded = machine_code(&mut cursor, isa)?;
            syntax = syntax.or_else(|| syntax_of(cursor, isa));
            let syntax = syntax.unwrap_or(Syntax::Brw);
            let statement = read_instruction(&mut cursor, isa.generation, syntax)?;
            let size = statement.instruction.size();
            lines.push(Line {
                start,
                offset,
                statement,
                decoded,
            });
            offset.0 += size;
            if offset.0 > LONGEST_PROGRAM {
                return Err(start.error("the program is over 2 GiB long", "split it"));
            }
        }
    }
    if lines.is_empty() {
        let mend = "give assembly in Mesa's syntax or iga's, or what INTEL_DEBUG=vs,fs,cs prints";
        return Err(cursor.error("there are no instructions", mend));
    }
    mend_destinations(&mut lines, context)?;
    number_state_reads(&mut lines, isa, context)?;
    let finished = (0..lines.len())
        .map(|index| Ok((lines[index].offset, finish(&lines, index, &labels, isa)?)));
    Ok(Program {
        isa,
        instructions: finished.collect::<Read<_>>()?,
    })
}

/// The syntax in which the instruction can be read, or else seems to be meant. `None` if the
/// instruction reads the same in both of Mesa's, as `nop` does.
fn syntax_of(cursor: Cursor, isa: Isa) -> Option<Syntax> {
    let reads = |syntax| read_instruction(&mut cursor.detached(), isa.generation, syntax).is_ok();
    let is_gen = match (reads(Syntax::Brw), reads(Syntax::Gen)) {
        (true, true) => return None,
        (false, false) => {
            let line = cursor.rest().lines().next().unwrap_or("");
            has_number_after(line, " (") && !has_number_after(line, " g")
        }
        (_, is_gen) => is_gen,
    };
    Some(if is_gen { Syntax::Gen } else { Syntax::Brw })
}

/// Corrects the three-source destinations that Mesa misprints on Gen11. A release with that fault
/// never shows a general register there, so one line that does proves the whole listing right.
fn mend_destinations(lines: &mut [Line], context: Context) -> Read<()> {
    // g0 to g15 prove nothing: users write them by hand in place of a `null` that was refused.
    let is_proof = |line: &Line| {
        let dst = line.statement.instruction.dst.map(|dst| dst.location);
        line.statement.doubtful_destination.is_some()
            && matches!(
                dst,
                Some(Location::Direct {
                    register: Register::Grf(16..),
                    ..
                })
            )
    };
    if context.names_destinations || lines.iter().any(is_proof) {
        return Ok(());
    }
    lines.iter_mut().try_for_each(|line| {
        let Statement {
            instruction,
            doubtful_destination,
            ..
        } = &mut line.statement;
        doubtful_destination.map_or(Ok(()), |start| {
            misprints::mend_destination(instruction, start, line.decoded.as_ref())
        })
    })
}

fn number_state_reads(lines: &mut [Line], isa: Isa, context: Context) -> Read<()> {
    if lines
        .iter()
        .all(|line| line.statement.unnumbered_state.is_none())
    {
        return Ok(());
    }
    let program: Vec<_> = lines
        .iter()
        .map(|line| line.statement.instruction)
        .collect();
    for (index, line) in lines.iter_mut().enumerate() {
        let (Some(start), Some(Source::Register(source))) = (
            line.statement.unnumbered_state,
            &mut line.statement.instruction.src[0],
        ) else {
            continue;
        };
        source.location = match line.decoded.and_then(|decoded| decoded.src[0]) {
            Some(Source::Register(known))
                if matches!(
                    known.location,
                    Location::Direct {
                        register: Register::State(0),
                        ..
                    }
                ) =>
            {
                known.location
            }
            Some(_) => continue,
            None => {
                let dword = misprints::state_dword(&program, index, isa.generation, context);
                let dword = dword.ok_or_else(|| {
                    start.error(
                        "Mesa 26.2 prints each dword of sr0 as `sr0`, and nothing here tells which this is",
                        format_args!("{DUMP_WITH_HEX}, or write sr0.0 to sr0.3"),
                    )
                })?;
                Location::Direct {
                    register: Register::State(0),
                    byte: 4 * dword,
                }
            }
        };
    }
    Ok(())
}

fn label<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    let mut ahead = *cursor;
    let name = ahead.word();
    (!name.is_empty() && !cursor.at_digit() && ahead.eat(":")).then(|| {
        *cursor = ahead;
        name
    })
}

/// Whether this is one of the `START B0` and `END B0` lines around Mesa's basic blocks.
fn is_block_marker(mut cursor: Cursor) -> bool {
    matches!(cursor.word(), "START" | "END") && cursor.skip_spaces().eat("B") && cursor.at_digit()
}

fn machine_code(cursor: &mut Cursor, isa: Isa) -> Read<Option<Instruction>> {
    let start = *cursor;
    let bytes = iga::printed_bits(start.line_before()).unwrap_or_else(|| hex_bytes(cursor));
    if bytes.is_empty() {
        return Ok(None);
    }
    if !matches!(bytes.len(), 8 | 16) {
        let cause = format!("an instruction has 8 or 16 bytes, not {}", bytes.len());
        return Err(start.error(cause, "copy the whole line, or delete its bytes"));
    }
    match Instruction::decode(&bytes, isa) {
        Ok(instruction) => Ok(Some(instruction)),
        Err(error) => Err(start.error(error, "check that the dump is for this platform")),
    }
}

/// Resolves the jumps of `lines[index]`, and compares it with its machine code.
fn finish(
    lines: &[Line],
    index: usize,
    labels: &HashMap<&str, Bytes>,
    isa: Isa,
) -> Read<Instruction> {
    let line = &lines[index];
    let mut instruction = line.statement.instruction;
    let base = if matches!(instruction.opcode, Opcode::Calla | Opcode::Mov) {
        Bytes(0)
    } else {
        line.offset
    };
    let resolve = |target: Target| match target {
        Target::Bytes(bytes) => Ok(bytes),
        Target::Instructions(count, at) => {
            let target = index.checked_add_signed(count as isize);
            match target.and_then(|target| lines.get(target)) {
                Some(target) => Ok(target.offset.0 as i32 - base.0 as i32),
                None => Err(at.error("the jump leaves the program", "write a label")),
            }
        }
        Target::Label(name, at) => match labels.get(name) {
            Some(offset) => Ok(offset.0 as i32 - base.0 as i32),
            None => Err(at.error(
                format_args!("there is no label `{name}`"),
                format_args!("put `{name}:` before the instruction to jump to"),
            )),
        },
    };
    if let (Opcode::Mov, Some(label), Some(Source::Immediate { bits, .. })) = (
        instruction.opcode,
        line.statement.targets[0],
        &mut instruction.src[0],
    ) {
        // In iga's syntax, a label can be moved as a number.
        *bits = resolve(label)?.cast_unsigned().into();
    } else if let [Some(jip), uip] = line.statement.targets {
        instruction.jump = Some(Jump {
            jip: resolve(jip)?,
            uip: uip.map(resolve).transpose()?,
        });
    }
    let Some(decoded) = line.decoded else {
        return Ok(instruction);
    };
    // The bytes may hold more than Mesa prints, so it is the printed forms that must agree.
    let printed = |instruction: &Instruction| instruction.display(isa).to_string();
    if decoded.is_equivalent(&instruction) || printed(&decoded) == printed(&instruction) {
        return Ok(decoded);
    }
    Err(line.start.error(
        format_args!(
            "the text disagrees with its bytes, which mean `{:#}`",
            decoded.display(isa)
        ),
        "check that the dump is for this platform; after an edit, delete the line's bytes",
    ))
}
