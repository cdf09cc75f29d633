//! The software scoreboard field, whose meaning depends on the kind of instruction.

use eusim_core::platform::{Generation, Isa};

use super::error::{DecodeCause, Decoded};
use crate::DistancePipe::{self, All, Float, Inferred, Int, Long, Math, Scalar};
use crate::TokenMode::{self, Destination, Set, Source};
use crate::{DataType, Distance, Instruction, Opcode, Swsb, Token};

pub(super) fn decode(value: u32, instruction: &Instruction, isa: Isa) -> Decoded<Swsb> {
    let swsb = if isa.generation.caps().scoreboard_tokens == 32 {
        with_32_tokens(value, instruction.opcode, isa.generation)
    } else {
        with_16_tokens(value, instruction, isa)
    };
    let field = "scoreboard annotation";
    swsb.ok_or(DecodeCause::Reserved { field, value })
}

fn with_16_tokens(value: u32, instruction: &Instruction, isa: Isa) -> Option<Swsb> {
    let sbid = value & 0xf;
    let has_pipes = isa.generation.caps().has_distance_pipes;
    let (distance, token) = match value {
        0x00..=0x07 => (distance(Inferred, value), None),
        0x08..=0x0f if has_pipes => (distance(All, value), None),
        0x10..=0x17 if has_pipes => (distance(Float, value), None),
        0x18..=0x1f if has_pipes => (distance(Int, value), None),
        0x20..=0x2f => (None, token(Destination, sbid)),
        0x30..=0x3f => (None, token(Source, sbid)),
        0x40..=0x4f => (None, token(Set, sbid)),
        0x50..=0x57 if has_pipes => (distance(Long, value), None),
        0x80.. => {
            let mode = if is_out_of_order(instruction, isa) {
                Set
            } else {
                Destination
            };
            (distance(Inferred, value >> 4), token(mode, sbid))
        }
        _ => return None,
    };
    Some(Swsb { distance, token })
}

fn with_32_tokens(value: u32, opcode: Opcode, generation: Generation) -> Option<Swsb> {
    let sbid = value & 0x1f;
    let (distance, token) = match value {
        0x00..=0x2f => {
            let pipe = [Inferred, All, Float, Int, Long, Math][value as usize >> 3];
            (distance(pipe, value), None)
        }
        0x30..=0x37 if generation.caps().has_scalar_register => (distance(Scalar, value), None),
        0x80..=0x9f => (None, token(Destination, sbid)),
        0xa0..=0xbf => (None, token(Source, sbid)),
        0xc0..=0xdf => (None, token(Set, sbid)),
        // NoAccSBSet, which only keeps the hardware from tracking the accumulator.
        0xf0 => (None, None),
        0x100.. => {
            let pairs = match opcode {
                Opcode::Send | Opcode::Sendc => [(All, Set), (Float, Set), (Int, Set)],
                Opcode::Dpas(_) => [(Inferred, Set), (Inferred, Source), (Inferred, Destination)],
                _ => [
                    (Inferred, Destination),
                    (Inferred, Source),
                    (All, Destination),
                ],
            };
            let (pipe, mode) = pairs[(value as usize >> 8) - 1];
            (distance(pipe, value >> 5), token(mode, sbid))
        }
        _ => return None,
    };
    Some(Swsb { distance, token })
}

fn is_out_of_order(instruction: &Instruction, isa: Isa) -> bool {
    let types = instruction.sources().map(|source| source.ty());
    let mut types = types.chain(instruction.dst.map(|dst| dst.ty));
    matches!(
        instruction.opcode,
        Opcode::Send | Opcode::Sendc | Opcode::Math(_) | Opcode::Dpas(_)
    ) || isa.doubles_on_math_pipe && types.any(|ty| ty == DataType::Df)
}

/// A register distance from the low three bits of `count`, where zero means no wait.
fn distance(pipe: DistancePipe, count: u32) -> Option<Distance> {
    let count = count as u8 & 7;
    (count != 0).then_some(Distance { pipe, count })
}

fn token(mode: TokenMode, sbid: u32) -> Option<Token> {
    Some(Token {
        sbid: sbid as u8,
        mode,
    })
}
