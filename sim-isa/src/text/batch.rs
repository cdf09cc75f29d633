//! Finds the commands in what `INTEL_DEBUG=bat` prints.

use eusim_core::bits::bit;
use eusim_core::platform::Isa;

use super::cursor::Cursor;
use super::dump::unmarked_code_length;
use super::line::lines;
use super::misprints::Context;
use super::read::read_program;
use super::{TextError, clean};
use crate::Program;

const KERNEL_HEADER: &str = "Referenced ";

#[derive(Clone, Debug)]
pub struct LoggedCommand {
    /// The command's line in the log, counted from 1.
    pub line: usize,
    /// The command's dwords. Mesa leaves out trailing dwords that have no field.
    pub dwords: Vec<u32>,
    /// The kernels that the command points to, in the order in which Mesa lists them.
    pub kernels: Vec<Program>,
}

impl LoggedCommand {
    /// 3DSTATE_PS's Vector Mask Enable.
    fn uses_vector_mask(&self) -> Option<bool> {
        const PIXEL_SHADER: u32 = 0x7820;
        let flags = self
            .dwords
            .get(3)
            .filter(|_| self.dwords[0] >> 16 == PIXEL_SHADER)?;
        Some(bit(30).is_set(*flags))
    }
}

/// Parses a line into its address, its dword, and whether it starts a command. `ADDRESS: DWORD:
/// NAME` starts a command, and `ADDRESS: DWORD : Dword N` is a dword of that command or of some
/// state that it points to.
fn entry(line: &str) -> Option<(u64, u32, bool)> {
    let mut parts = line.splitn(3, ':').map(str::trim);
    let mut number = || u64::from_str_radix(parts.next()?.strip_prefix("0x")?, 16).ok();
    let (address, dword) = (number()?, number()?.try_into().ok()?);
    Some((address, dword, !parts.next()?.starts_with("Dword")))
}

/// Reads the commands of every batch in a log. A log without batches gives an empty list.
pub fn read_batches(text: &str, isa: Isa) -> Result<Vec<LoggedCommand>, TextError> {
    const LONGEST_COMMAND: u64 = 1024;
    let text = clean(text);
    let (mut commands, mut start) = (Vec::<LoggedCommand>::new(), 0);
    let (mut listing, of_log) = (None, Context::of_log(&text));
    for (index, (offset, line)) in lines(&text).enumerate() {
        let (entry, is_header) = (entry(line), line.trim_start().starts_with(KERNEL_HEADER));
        if let Some(code) = listing.take_if(|_| entry.is_some() || is_header)
            && let Some(command) = commands.last_mut()
        {
            let context = Context {
                uses_vector_mask: command.uses_vector_mask(),
                ..of_log
            };
            let code = code..code + unmarked_code_length(&text[code..offset]);
            let program = read_program(Cursor::new(&text, code), isa, context)?;
            command.kernels.push(program);
        }
        match (entry, commands.last_mut()) {
            (Some((address, header, true)), _) => {
                start = address;
                commands.push(LoggedCommand {
                    line: index + 1,
                    dwords: vec![header],
                    kernels: Vec::new(),
                });
            }
            (Some((address, dword, false)), Some(command))
                if address.wrapping_sub(start) / 4 < LONGEST_COMMAND =>
            {
                let at = (address.wrapping_sub(start) / 4) as usize;
                command.dwords.resize(command.dwords.len().max(at + 1), 0);
                command.dwords[at] = dword;
            }
            _ if is_header => listing = Some(offset + line.len()),
            _ => {}
        }
    }
    Ok(commands)
}
