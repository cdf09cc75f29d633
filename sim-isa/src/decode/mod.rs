//! Machine code to instructions.
//!
//! A compacted instruction is first expanded to its native 128 bits. Those are then read through
//! the generation's [`Encoding`], in one of four forms: basic, three-source, branch or send.
//!
//! Everything that iga has for a platform decodes, except three meaningless forms: channels past
//! the 32nd, a three-source region whose horizontal stride exceeds its vertical one, and a
//! three-source `f` or `df` immediate.

mod basic;
mod branch;
mod compact;
mod compact_tables;
mod encoding;
mod error;
mod field;
mod header;
mod opcodes;
mod register;
mod send;
mod swsb;
mod ternary;

use eusim_core::platform::Isa;
use eusim_core::size::Bytes;

use self::encoding::Encoding;
use self::error::Decoded;
pub use self::error::{DecodeCause, DecodeError};
use self::field::{Field, Word, field};
use self::opcodes::Form;
use crate::{Instruction, Program};

const OPCODE: Field = field![6:0];
const COMPACTED: Field = field![29];

impl Program {
    /// Decodes all of `bytes`. Padding of zeros becomes `illegal` instructions.
    pub fn decode(bytes: &[u8], isa: Isa) -> Result<Self, DecodeError> {
        let mut instructions = Vec::new();
        let mut rest = bytes;
        // After an odd number of compacted instructions, padding ends in half an `illegal`.
        while !rest.is_empty() && rest != [0; 8] {
            let offset = Bytes((bytes.len() - rest.len()) as u32);
            let instruction = decode(rest, isa).map_err(|cause| DecodeError { offset, cause })?;
            rest = &rest[instruction.size() as usize..];
            instructions.push((offset, instruction));
        }
        Ok(Self { isa, instructions })
    }
}

impl Instruction {
    /// Decodes the instruction at the start of `bytes`.
    pub fn decode(bytes: &[u8], isa: Isa) -> Result<Self, DecodeError> {
        let offset = Bytes(0);
        decode(bytes, isa).map_err(|cause| DecodeError { offset, cause })
    }
}

fn decode(bytes: &[u8], isa: Isa) -> Decoded<Instruction> {
    let left = bytes.len().min(16);
    let mut padded = [0; 16];
    padded[..left].copy_from_slice(&bytes[..left]);
    let word = Word(u128::from_le_bytes(padded));
    let compacted = word.is_set(COMPACTED);
    let size = if compacted { 8 } else { 16 };
    if left < size {
        return Err(DecodeCause::Truncated { size, left });
    }

    let form = opcodes::form(isa.generation, word.byte(OPCODE))?;
    let encoding = Encoding::of(isa.generation);
    let mut decoder = Decoder {
        isa,
        encoding,
        word,
    };
    if compacted {
        decoder.word = decoder.expand(form)?;
    }
    let mut instruction = match form {
        Form::Bare(opcode) => decoder.bare(opcode),
        Form::Basic(opcode, sources) => decoder.basic(opcode, sources)?,
        Form::Math => decoder.math()?,
        Form::Sync => decoder.sync()?,
        Form::Ternary(opcode) => decoder.ternary(opcode)?,
        Form::Bfn => decoder.bfn()?,
        Form::Dpas { is_shared } => decoder.dpas(is_shared)?,
        Form::Branch(opcode) => decoder.branch(opcode, size as i32)?,
        Form::Send(opcode) => decoder.send(opcode)?,
    };
    instruction.options.compacted = compacted;
    instruction.swsb = swsb::decode(decoder.word.get(encoding.header.swsb), &instruction, isa)?;
    Ok(instruction)
}

/// One instruction's bits, and the tables to read them by.
struct Decoder {
    isa: Isa,
    encoding: &'static Encoding,
    word: Word,
}

impl Decoder {
    /// The entry of `table` that `field` selects. A missing entry is a reserved value, and an
    /// error.
    fn pick<T: Copy>(&self, name: &'static str, field: Field, table: &[Option<T>]) -> Decoded<T> {
        let value = self.word.get(field);
        let entry = table.get(value as usize).copied().flatten();
        entry.ok_or(DecodeCause::Reserved { field: name, value })
    }
}

/// A table for [`Decoder::pick`], with `_` for each reserved value.
macro_rules! choices {
    (@entry _) => { None };
    (@entry $value:tt) => { Some($value) };
    ($($entry:tt)*) => { &[$(choices!(@entry $entry)),*] };
}
use choices;
