//! Points operands at the places in which a new layout has their values.

use std::ops::Range;

use eusim_core::layout::Narrowed;
use eusim_isa::analysis::footprint::{Role, footprint};
use eusim_isa::analysis::{RegisterSet, Value, storage};
use eusim_isa::{DataType, Instruction, Location, Opcode, Program, Region, RegisterSource, Source};

use super::PayloadMap;
use crate::analysis::Analysis;
use crate::operand::Position;
use crate::untouched::written_before;
use crate::vector::location;

/// The program with each source that reads `unpacked` registers as they were dispatched, and can be
/// written so, reading the new layout from byte `base` on.
pub fn redirect(
    map: &PayloadMap,
    analysis: &Analysis,
    unpacked: RegisterSet,
    base: usize,
) -> Program {
    let (mut program, written) = (analysis.program.clone(), written_before(analysis));
    for at in analysis.reachable() {
        let instruction = &mut program.instructions[at].1;
        for operand in &analysis.operands[at] {
            let registers = RegisterSet::from(operand.registers.clone());
            let is_payload = (registers - (unpacked - written[at])).is_empty();
            if let (Position::Source(index), true) = (operand.position, is_payload)
                && let Some(source) = redirected(map, instruction, index, base)
            {
                instruction.src[index] = Some(Source::Register(source));
            }
        }
    }
    program
}

/// The bytes of the register file that each lane reads through a source.
fn reads(map: &PayloadMap, instruction: &Instruction, index: usize) -> Vec<Range<usize>> {
    let (unknown, mut pieces) = (
        |bytes: Range<usize>, _| Value::unknown(bytes.len()),
        Vec::new(),
    );
    footprint(map.layout.generation, instruction, &unknown, &mut pieces);
    let own = (pieces.iter()).filter(|piece| piece.role == Role::Source(index as u8));
    Vec::from_iter(own.map(|piece| storage::in_grf(piece.bytes())))
}

/// The type in which an instruction can read a narrowed element in place of one of type `ty`.
/// Only a `mov` converts on every generation.
fn converted(instruction: &Instruction, ty: DataType, narrowed: Narrowed) -> Option<DataType> {
    let result = instruction.dst?.ty;
    match (narrowed, ty) {
        _ if instruction.opcode != Opcode::Mov || result.size() < ty.size() => None,
        (Narrowed::Half, DataType::F) if result == DataType::F => Some(DataType::Hf),
        (Narrowed::Word, DataType::D | DataType::Ud) => Some(DataType::Uw),
        (Narrowed::Byte, DataType::D | DataType::Ud | DataType::W | DataType::Uw) => {
            (result.size() <= 4).then_some(DataType::Ub)
        }
        _ => None,
    }
}

fn redirected(
    map: &PayloadMap,
    instruction: &Instruction,
    index: usize,
    base: usize,
) -> Option<RegisterSource> {
    let Some(Source::Register(source)) = instruction.src[index] else {
        return None;
    };
    if !matches!(source.location, Location::Direct { .. }) || instruction.send.is_some() {
        return None;
    }
    let (generation, size) = (map.layout.generation, map.size());
    let old = reads(map, instruction, index);
    let narrowed = map.trace(old.first()?.start)?.new?.narrowed();
    let ty = match narrowed {
        Some(narrowed) => converted(instruction, source.ty, narrowed)?,
        None => source.ty,
    };
    let moved = |bytes: &Range<usize>| {
        let first = map.trace(bytes.start)?;
        let (field, start) = (first.new?, base + first.place()?);
        let unit = field.whole_element().get();
        let is_whole = match narrowed {
            Some(_) => bytes.len() == unit && (first.offset as usize).is_multiple_of(unit),
            None => (bytes.clone().zip(start..)).all(|(byte, place)| {
                let own = map
                    .trace(byte)
                    .filter(|own| own.new.is_some_and(|new| new.narrowed().is_none()));
                own.and_then(|own| own.place()) == Some(place - base)
            }),
        };
        let length = narrowed.map_or(bytes.len(), |own| own.size().get());
        (is_whole && field.narrowed() == narrowed).then_some(start..start + length)
    };
    let new: Vec<_> = old.iter().map(moved).collect::<Option<_>>()?;
    let (start, end) = (new[0].start, new.iter().map(|bytes| bytes.end).max()?);

    // The hardware restricts where a vector may start, but takes a scalar from anywhere.
    let is_scalar = new
        .iter()
        .all(|bytes| *bytes == new[0] && bytes.len() == ty.size());
    let is_in_register = start / size == (end - 1) / size;
    let is_plain = instruction.src[2].is_none() && !instruction.options.align16;
    let is_rigid = ty.size() > 4
        || instruction.dst.is_some_and(|dst| dst.ty.size() > 4)
        || instruction.dst.is_some_and(|dst| dst.ty.is_float())
            && generation.caps().floats_need_aligned_regions
        || !matches!(
            instruction.opcode,
            Opcode::Mov | Opcode::Add | Opcode::And | Opcode::Or | Opcode::Shl | Opcode::Shr
        );
    let is_broadcast = source.region.width > 1 && source.region.horizontal == 0;
    let is_allowed = is_scalar
        || narrowed.is_none() && (is_broadcast || start % size == old[0].start % size)
        || is_plain && !is_rigid && is_in_register;
    if !is_allowed || !start.is_multiple_of(ty.size()) {
        return None;
    }
    let candidates = [source.region, Region::SCALAR].map(|region| RegisterSource {
        location: location(generation, start),
        ty,
        region,
        ..source
    });
    candidates.into_iter().find(|&candidate| {
        let mut changed = *instruction;
        changed.src[index] = Some(Source::Register(candidate));
        reads(map, &changed, index) == new
    })
}
