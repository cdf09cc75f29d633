//! What an ALU instruction says about its operands, and what it makes of them.

use std::rc::Rc;

use eusim_isa::analysis::footprint::{self, Piece, is_predicated};
use eusim_isa::analysis::storage;
use eusim_isa::{DataType, Instruction, MathFunction, Opcode, Source};

use super::value::{Path, Traced, Value};
use super::walk::Walk;
use super::{Input, Role};

/// One lane's source, or one dword of it.
#[derive(Clone)]
struct Operand {
    value: Value,
    ty: DataType,
    /// The bits that the lane takes, with the source's modifier.
    bits: u32,
}

impl PartialEq for Operand {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.value, &other.value) && self.bits == other.bits
    }
}

/// Whether the result is a source's bits, whatever their type says. Compilers copy with any type.
pub fn is_copy(instruction: &Instruction) -> bool {
    let keeps = |source: &Source| {
        let is_plain = !matches!(source, Source::Register(own) if own.negate || own.abs);
        let (from, to) = (source.ty(), instruction.dst.map(|dst| dst.ty));
        is_plain && to.is_some_and(|to| to == from || !to.is_float() && !from.is_float())
    };
    matches!(instruction.opcode, Opcode::Mov | Opcode::Sel)
        && instruction.condition.is_none()
        && !instruction.saturate
        && instruction.sources().all(keeps)
}

impl Walk<'_> {
    pub(super) fn arithmetic(&mut self, instruction: &Instruction, pieces: &[Piece]) {
        if is_self_comparison(instruction) {
            return;
        }
        // Gen12's fused EUs need a predicate on every NoMask instruction in a branch.
        let may_miss = is_predicated(instruction) && !instruction.no_mask;
        let mut sources = [[None; 3]; 32];
        for piece in pieces {
            if let (footprint::Role::Source(number @ ..3), Some(lane)) = (piece.role, piece.lane) {
                sources[usize::from(lane % 32)][usize::from(number)].get_or_insert(piece);
            }
        }
        let immediates = instruction.src.map(|source| match source? {
            Source::Immediate { ty, bits } => Some(self.immediate(ty, bits)),
            Source::Register(_) => None,
        });
        let is_wide = instruction.dst.is_some_and(|dst| dst.ty.size() == 8)
            || instruction.sources().any(|own| own.ty().size() == 8);
        // Neighbouring lanes nearly always have the same operands, and so share their result.
        let mut last: [Option<(Vec<Operand>, Value)>; 2] = [None, None];
        let mut results = Vec::new();
        for (lane, sources) in sources
            .iter()
            .take(instruction.exec_size.into())
            .enumerate()
        {
            results.push([0, 1].map(|half| {
                (half == 0 || is_wide).then_some(())?;
                let operands = (0..3).filter_map(|number| {
                    let immediate = immediates[number].as_ref().map(|own| &own[half]);
                    self.operand(instruction.src[number]?, sources[number], immediate, half)
                });
                let operands = Vec::from_iter(operands);
                if last[half].as_ref().is_none_or(|own| own.0 != operands) {
                    self.note(instruction, &operands, lane == 0 && half == 0);
                    let result = result(instruction, &operands);
                    last[half] = Some((operands, result));
                }
                last[half].as_ref().map(|own| own.1.clone())
            }));
        }
        let has_carry = matches!(instruction.opcode, Opcode::Addc | Opcode::Subb);
        for piece in pieces
            .iter()
            .filter(|own| own.role == footprint::Role::Result)
        {
            let (bytes, lane) = (piece.bytes(), usize::from(piece.lane.unwrap_or(0)));
            let is_carry = has_carry && storage::ACCUMULATORS.contains(&bytes.start);
            for (half, start) in bytes.clone().step_by(4).take(2).enumerate() {
                let value = results.get(lane).and_then(|own| own[half].clone());
                let value = value.filter(|_| !is_carry).unwrap_or_default();
                self.write(start..bytes.end, &value, may_miss);
            }
        }
    }

    /// The lower and the upper dword of an immediate.
    fn immediate(&self, ty: DataType, bits: u64) -> [Value; 2] {
        let low = match (self.placeholders.get(&self.at), ty) {
            (Some(&number), _) => Traced::input(Input::Placeholder(number)),
            (_, DataType::V | DataType::Uv | DataType::Vf) => Rc::default(),
            (_, DataType::W) => Traced::constant(i32::from(bits as i16) as u32),
            _ => Traced::constant(bits as u32),
        };
        [low, Traced::constant((bits >> 32) as u32)]
    }

    fn operand(
        &self,
        source: Source,
        piece: Option<&Piece>,
        immediate: Option<&Value>,
        half: usize,
    ) -> Option<Operand> {
        let ty = source.ty();
        (4 * half < ty.size()).then_some(())?;
        let bytes = piece.map(|own| own.bytes().start + 4 * half..own.bytes().end);
        let (value, bits) = match (immediate, bytes.filter(|own| !own.is_empty())) {
            (Some(value), _) => (value.clone(), value.bits),
            (_, Some(bytes)) => (self.value(bytes.start), self.bits(bytes)),
            _ => (Rc::default(), 0),
        };
        let is_negated = matches!(source, Source::Register(own) if own.negate);
        let bits = if is_negated {
            bits.wrapping_neg()
        } else {
            bits
        };
        Some(Operand { value, ty, bits })
    }

    /// Gives the operands' inputs the roles that the instruction shows.
    fn note(&mut self, instruction: &Instruction, operands: &[Operand], is_first_lane: bool) {
        if is_copy(instruction) {
            return;
        }
        for Operand { value, ty, .. } in operands {
            self.roles.ids = self.roles.ids.with(value.ids);
            let role = match ty.is_float() {
                true => Role::Float(ty.size()),
                false => Role::Integer,
            };
            self.give(value, Path::Copy, role);
        }
        match (instruction.opcode, operands) {
            (Opcode::Math(MathFunction::Inv), [divisor, ..])
            | (
                Opcode::Math(
                    MathFunction::IntDivBoth
                    | MathFunction::IntDivQuotient
                    | MathFunction::IntDivRemainder,
                ),
                [_, divisor],
            ) => self.give(&divisor.value, Path::Other, Role::Divisor),
            _ if operands.iter().any(|own| own.ty.is_float()) => {}
            (Opcode::Mul | Opcode::Mach | Opcode::Macl | Opcode::Mad, [.., first, second]) => {
                self.factor(&first.value, &second.value);
                self.factor(&second.value, &first.value);
            }
            (Opcode::Shl, [first, count])
                if count.value.is_constant() && count.bits == self.layout.simd.lanes().ilog2() =>
            {
                self.give(&first.value, Path::Copy, Role::TimesWidth)
            }
            (_, [first, rest @ ..]) if instruction.condition.is_some() && is_first_lane => {
                let second = rest.first().unwrap_or(first);
                self.comparison(first, second);
            }
            _ => {}
        }
    }

    fn factor(&mut self, value: &Traced, other: &Traced) {
        let role = match other.ids.axes() {
            _ if value.ids.axes() != 0 || other.is_constant() && !self.is_in_loop() => return,
            0 => Role::Factor,
            _ => Role::Stride(other.ids),
        };
        self.give(value, Path::Other, role);
    }

    fn comparison(&mut self, first: &Operand, second: &Operand) {
        let has_changed = self.has_changed([first.bits, second.bits]);
        let ids = first.value.ids.with(second.value.ids);
        let role = match ids.axes() {
            0 if has_changed => Role::Trips,
            0 => return,
            _ => Role::Bound {
                ids,
                in_loop: self.is_in_loop(),
            },
        };
        // What an ID is scaled or moved by does not bound it.
        for side in [first, second]
            .into_iter()
            .filter(|own| own.value.ids.axes() == 0)
        {
            self.give(&side.value, Path::Other, role);
            self.give(&side.value, Path::Sum, Role::Comparand);
        }
    }
}

/// Whether the instruction compares a register with itself. IGC does that in workarounds for
/// Gen12, with any register, and nothing of the register's value comes of it.
fn is_self_comparison(instruction: &Instruction) -> bool {
    let location = |number: usize| match instruction.src[number]? {
        Source::Register(own) => Some(own.location).filter(|_| !own.ty.is_float()),
        Source::Immediate { .. } => None,
    };
    let is_idle_select = instruction.opcode == Opcode::Csel
        && instruction.dst.map(|own| own.location) == location(0);
    (instruction.opcode == Opcode::Cmp || is_idle_select)
        && location(0).is_some()
        && location(0) == location(1)
}

fn result(instruction: &Instruction, operands: &[Operand]) -> Value {
    if let ([only], true) = (operands, is_copy(instruction))
        && only.bits == only.value.bits
    {
        return only.value.clone();
    }
    let is_float = operands.iter().any(|own| own.ty.is_float());
    let bits = Vec::from_iter(operands.iter().map(|own| own.bits));
    let sum = bits.iter().fold(0, |sum: u32, &own| sum.wrapping_add(own));
    let (path, bits) = match (instruction.opcode, &bits[..]) {
        (_, &[only]) if is_copy(instruction) => (Path::Copy, Some(only)),
        _ if is_copy(instruction) => (Path::Copy, None),
        _ if is_float => (Path::Other, None),
        (Opcode::Add | Opcode::Add3 | Opcode::Addc, _) => (Path::Sum, Some(sum)),
        (Opcode::And, &[a, b]) => (Path::Sum, Some(a & b)),
        (Opcode::Or, &[a, b]) => (Path::Sum, Some(a | b)),
        (Opcode::Mul, &[a, b]) => (Path::Other, Some(a.wrapping_mul(b))),
        (Opcode::Shl, &[a, b]) => (Path::Other, Some(a.wrapping_shl(b))),
        (Opcode::Shr | Opcode::Asr, &[a, b]) => (Path::Other, Some(a.wrapping_shr(b))),
        _ => (Path::Other, None),
    };
    let mut value = Traced::from(operands.iter().map(|own| &own.value), path);
    (value.bits, value.is_known) = (bits.unwrap_or(0), value.is_known && bits.is_some());
    Rc::new(value)
}
