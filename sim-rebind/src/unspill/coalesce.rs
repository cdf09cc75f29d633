//! Moves variables into the registers of the slots that they are copied from or to.
//!
//! As in Chaitin's allocator, two values can share a register unless one is written, by anything
//! but a copy of the other, while the other is live.

use std::collections::BTreeMap;

use eusim_isa::analysis::{Live, RegisterSet};
use eusim_isa::{Location, Opcode, Program, Source};

use crate::analysis::Analysis;
use crate::candidates::runs;
use crate::operand::{Operand, Position};
use crate::variables::{VariableId, Variables, reading};

/// An instruction that copies one register to or from the one that stands for a slot.
pub struct SlotCopy {
    pub at: usize,
    pub register: usize,
    pub slot: usize,
}

/// One register of a variable.
type Part = (VariableId, usize);

struct Coalescer<'a> {
    analysis: &'a Analysis<'a>,
    live: &'a [Live],
    variables: Variables,
    is_copy: Vec<bool>,
    /// How far each variable's registers have moved.
    shifts: Vec<isize>,
    /// The parts that lie in each slot's register.
    tenants: BTreeMap<usize, Vec<Part>>,
}

/// The program with its variables moved, and with all of its copies still in it.
pub fn coalesce(
    analysis: &Analysis,
    live: &[Live],
    copies: &[SlotCopy],
    slots: RegisterSet,
) -> Program {
    let variables = Variables::new(analysis, live);
    let mut this = Coalescer {
        analysis,
        live,
        is_copy: vec![false; live.len()],
        shifts: vec![0; variables.all.len()],
        tenants: BTreeMap::from_iter(slots.iter().map(|slot| (slot, Vec::new()))),
        variables,
    };
    copies.iter().for_each(|copy| this.is_copy[copy.at] = true);
    for id in (0..this.shifts.len()).map(VariableId) {
        this.settle(id);
    }
    let (runs, mut copies) = (runs(analysis), Vec::from_iter(copies));
    copies.sort_by(|a, b| runs[b.at].total_cmp(&runs[a.at]));
    for copy in copies {
        let mut operands =
            (analysis.operands[copy.at].iter()).zip(&this.variables.of_operands[copy.at]);
        let own = operands.find(|(operand, _)| operand.registers.start == copy.register);
        let Some((_, &id)) = own.filter(|(_, id)| this.shifts[id.0] == 0) else {
            continue;
        };
        this.shifts[id.0] = copy.slot as isize - copy.register as isize;
        match this.can_stay(id) {
            true => this.settle(id),
            false => this.shifts[id.0] = 0,
        }
    }
    let mut program = analysis.program.clone();
    for at in analysis.reachable() {
        for (operand, id) in (analysis.operands[at].iter()).zip(&this.variables.of_operands[at]) {
            let instruction = &mut program.instructions[at].1;
            (operand.position).shift(instruction, this.shifts[id.0], program.isa.generation);
        }
    }
    program
}

fn byte_of(location: Location) -> Option<u8> {
    match location {
        Location::Direct { byte, .. } => Some(byte),
        Location::Indirect { .. } => None,
    }
}

impl Coalescer<'_> {
    fn place(&self, (id, register): Part) -> usize {
        register.wrapping_add_signed(self.shifts[id.0])
    }

    fn settle(&mut self, id: VariableId) {
        for register in self.variables.all[id.0].shape.registers.clone() {
            let place = self.place((id, register));
            (self.tenants.get_mut(&place).into_iter()).for_each(|own| own.push((id, register)));
        }
    }

    fn can_stay(&self, id: VariableId) -> bool {
        let variable = &self.variables.all[id.0];
        let hull = variable.shape.hull();
        let is_free = |register| {
            self.tenants
                .get(&self.place((id, register)))
                .is_some_and(|tenants| {
                    tenants.iter().all(|&other| {
                        let theirs = self.variables.all[other.0.0].shape.hull();
                        theirs.end <= hull.start
                            || hull.end <= theirs.start
                            || !self.clobbers((id, register), other)
                                && !self.clobbers(other, (id, register))
                    })
                })
        };
        variable.initial.is_empty()
            && !variable.is_link
            && variable.shape.registers.clone().all(is_free)
            && variable.uses.iter().all(|&at| self.can_run(at, id))
    }

    /// Whether `writer` is given a value of its own while `other` is live.
    fn clobbers(&self, writer: Part, other: Part) -> bool {
        self.variables.all[writer.0.0].uses.iter().any(|&at| {
            let (operands, ids) = (&self.analysis.operands[at], &self.variables.of_operands[at]);
            let writes = operands.iter().zip(ids).any(|(operand, &id)| {
                operand.is_written() && id == writer.0 && operand.registers.contains(&writer.1)
            });
            let is_copy = || {
                self.is_copy[at]
                    && self.place((ids[0], operands[0].registers.start)) == self.place(writer)
            };
            let next = reading(at + 1);
            let shape = &self.variables.all[other.0.0].shape;
            writes
                && !is_copy()
                && self.live[at].after.contains(other.1)
                && shape.within(other.1..other.1 + 1, next..next + 1).area() > 0
        })
    }

    /// Whether instruction `at` can name the variable `id` in its new place.
    fn can_run(&self, at: usize, id: VariableId) -> bool {
        let instruction = self.analysis.instruction(at);
        let operands = || (self.analysis.operands[at].iter()).zip(&self.variables.of_operands[at]);
        let is_direct = operands()
            .filter(|&(_, &own)| own == id)
            .all(|(operand, _)| {
                matches!(
                    operand.position.location(&instruction),
                    Some(Location::Direct { .. })
                )
            });
        let Some(((result, &owner), dst)) = operands()
            .find(|(own, _)| own.is_written())
            .zip(instruction.dst)
        else {
            return is_direct;
        };
        // Hardware runs a wide instruction in passes, so each pass must read only what it writes.
        let is_safe = |(source, &own): (&Operand, &VariableId)| {
            let Position::Source(index) = source.position else {
                return true;
            };
            let [from, to] = [(own, source), (owner, result)]
                .map(|(id, own)| self.place((id, own.registers.start)));
            let lengths = [source, result].map(|own| own.registers.len());
            let lines_up = matches!(instruction.src[index], Some(Source::Register(source))
            if byte_of(source.location) == byte_of(dst.location) && (0..usize::from(instruction.exec_size)).all(|lane| {
                source.region.element(lane) * source.ty.size() == lane * usize::from(dst.stride) * dst.ty.size()
            }));
            own == owner
                || from + lengths[0] <= to
                || to + lengths[1] <= from
                || from == to
                    && lines_up
                    && !matches!(instruction.opcode, Opcode::Dpas(_) | Opcode::Pln)
        };
        let is_wide = operands().any(|(own, _)| own.registers.len() > 1);
        is_direct && (instruction.send.is_some() || !is_wide || operands().all(is_safe))
    }
}
