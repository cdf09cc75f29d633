//! Divides registers into elements, each with a type and, if it has one, a lane.
//!
//! Most results have their instruction's type, and most payload fields one of their own. What a
//! message returns and what a driver pushes have the type with which the code first reads them.

use std::collections::BTreeMap;
use std::ops::Range;

use eusim_core::layout::{self, Field, LaneShape, barycentric_dwords};
use eusim_core::platform::Generation;
use eusim_isa::analysis::footprint::{Role, footprint};
use eusim_isa::analysis::{Value, storage};
use eusim_isa::{DataType, Instruction, Location, Opcode, Program, Source};

use crate::plan::Plan;

/// A reader is looked for in this many instructions.
const LONGEST_SEARCH: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Element {
    /// The offset in the register file.
    pub start: usize,
    /// `None` for a dword of no known type.
    pub ty: Option<DataType>,
    pub lane: Option<u8>,
    /// False for the element of a lane that is off.
    pub is_written: bool,
}

/// The types with which code first reads some bytes of the register file, by each value's offset.
pub(super) struct FirstReads(BTreeMap<usize, DataType>);

impl FirstReads {
    /// Looks through the instructions from `first` on, in the order of their addresses.
    pub fn new(program: &Program, first: usize, bytes: Range<usize>) -> Self {
        let (mut types, mut pieces) = (BTreeMap::new(), Vec::new());
        let mut is_open = vec![true; bytes.len()];
        for (_, instruction) in program.instructions.iter().skip(first).take(LONGEST_SEARCH) {
            pieces.clear();
            let unknown = |_, _| Value::exactly(0);
            footprint(program.isa.generation, instruction, &unknown, &mut pieces);
            for piece in &pieces {
                let own = storage::in_grf(piece.bytes());
                let start = own.start.wrapping_sub(bytes.start);
                let end = own.end.min(bytes.end).wrapping_sub(bytes.start);
                let Some(open @ [true, ..]) = is_open.get_mut(start..end) else {
                    continue;
                };
                match (piece.role, source_type(instruction, piece.role)) {
                    (Role::Result, _) => open.fill(false),
                    (_, Some(ty)) => {
                        // Compilers copy bits of any type as integers, so a later reader knows better.
                        let is_copy = instruction.opcode == Opcode::Mov
                            && instruction.dst.is_some_and(|dst| dst.ty == ty)
                            && !ty.is_float();
                        let ty = if is_copy && ty == DataType::D {
                            DataType::Ud
                        } else {
                            ty
                        };
                        types.extend(own.step_by(ty.size()).map(|at| (at, ty)));
                        open.fill(is_copy);
                    }
                    _ => {}
                }
            }
            if !is_open.contains(&true) {
                break;
            }
        }
        Self(types)
    }

    /// The elements of `bytes`. Where the code reads nothing, they are dwords.
    fn elements(&self, bytes: Range<usize>, lane: Option<u8>) -> impl Iterator<Item = Element> {
        let mut start = bytes.start;
        std::iter::from_fn(move || {
            let mut in_dword = self.0.range(start..start / 4 * 4 + 4);
            let ty = match in_dword.next() {
                Some((&at, &ty)) if at == start => Some(ty),
                None if start.is_multiple_of(4) => None,
                _ if start.is_multiple_of(2) && !self.0.contains_key(&(start + 1)) => {
                    Some(DataType::Uw)
                }
                _ => Some(DataType::Ub),
            };
            let element = (start < bytes.end).then_some(Element {
                start,
                ty,
                lane,
                is_written: true,
            });
            start += ty.map_or(4, DataType::size);
            element
        })
    }
}

fn source_type(instruction: &Instruction, role: Role) -> Option<DataType> {
    let Role::Source(number) = role else {
        return None;
    };
    match instruction.src.get(usize::from(number))? {
        Some(Source::Register(own)) if matches!(own.location, Location::Direct { .. }) => {
            Some(own.ty)
        }
        _ => None,
    }
}

/// The elements of a payload field, unless it is a header of mixed bits.
pub(super) fn of_field(generation: Generation, field: &Field, reads: &FirstReads) -> Vec<Element> {
    let spec = field.kind.spec();
    let ty = match (spec.element, spec.shape) {
        // The code that unpacks a form knows its types.
        _ if field.form.is_some() => return reads.elements(field.span(), None).collect(),
        (layout::Element::Float, _) => DataType::F,
        (layout::Element::Dword, LaneShape::Mixed) => return Vec::new(),
        (layout::Element::Byte | layout::Element::BytePair, _) => DataType::Ub,
        (layout::Element::Word, _) => DataType::Uw,
        (layout::Element::Dword, LaneShape::PerLane) => DataType::Ud,
        _ => return reads.elements(field.span(), None).collect(),
    };
    let lane_of = |offset: usize| {
        let index = offset / spec.element.size().get();
        let lane = match spec.shape {
            LaneShape::PerLane => index,
            LaneShape::Interleaved => (0..32)
                .find(|&lane| barycentric_dwords(generation.caps(), lane).contains(&index))?,
            _ => return None,
        };
        Some(lane as u8 + 16 * field.half.unwrap_or(0) as u8)
    };
    let elements = field.span().step_by(ty.size()).map(|start| Element {
        start,
        // A flat attribute's plane holds an integer.
        ty: Some(
            reads
                .0
                .get(&start)
                .copied()
                .filter(|own| *own == DataType::D)
                .unwrap_or(ty),
        ),
        lane: lane_of(start - field.span().start),
        is_written: true,
    });
    elements.collect()
}

/// The elements that an instruction writes, in the order of their places. A message has `reads` of
/// its response.
pub(super) fn of_result(
    instruction: &Instruction,
    plan: &Plan,
    reads: Option<&FirstReads>,
) -> Vec<Element> {
    let mut elements = Vec::new();
    for piece in plan.pieces.iter().filter(|own| own.role == Role::Result) {
        let (stored, bytes) = (piece.bytes().start, storage::in_grf(piece.bytes()));
        let is_written = plan.writes.iter().any(|run| run.contains(&stored));
        // An instruction that ignores the mask works for the whole thread.
        let lane = piece.lane.filter(|_| !instruction.no_mask);
        match (reads, instruction.dst) {
            (Some(reads), _) => {
                let own = reads.elements(bytes, lane);
                elements.extend(own.map(|own| Element { is_written, ..own }));
            }
            (None, Some(dst)) => {
                elements.extend(bytes.step_by(dst.ty.size()).map(|start| Element {
                    start,
                    ty: Some(dst.ty),
                    lane,
                    is_written,
                }))
            }
            (None, None) => {}
        }
    }
    elements.sort_by_key(|own| (own.start, !own.is_written));
    elements.dedup_by_key(|own| own.start);
    elements
}
