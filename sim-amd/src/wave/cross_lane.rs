//! The instructions and modifiers that move values between lanes.

use super::{Registers, lanes_of};
use crate::isa::Instruction;
use crate::isa::lanes::Row;
use crate::isa::memory::{Access, Action};
use crate::isa::operand::Operand;
use crate::isa::vector::{Modifiers, Shape};

impl Registers {
    /// The first dword of an operand, for each lane.
    pub fn row(&self, operand: Operand) -> Row {
        match operand {
            Operand::Vector(first, _) => self.vector[usize::from(first)],
            _ => [self.read(operand) as u32; 64],
        }
    }

    fn write_lanes(&mut self, operand: Operand, mask: u64, value: impl Fn(usize) -> u32) {
        if let Operand::Vector(first, _) = operand {
            lanes_of(mask).for_each(|lane| self.vector[usize::from(first)][lane] = value(lane));
        }
    }
}

/// The lane from which DPP's `control` has `lane` take its first source, if there is one.
pub(super) fn neighbour(control: u16, lane: usize, lanes: usize) -> Option<usize> {
    let (row, within, count) = (lane & !15, lane & 15, usize::from(control & 15));
    let in_row = |from: Option<usize>| from.filter(|&from| from < 16).map(|from| row + from);
    match control {
        ..0x100 => Some(lane & !3 | usize::from(control >> (2 * (lane & 3)) & 3)),
        0x100..0x110 => in_row(Some(within + count)),
        0x110..0x120 => in_row(within.checked_sub(count)),
        0x120..0x130 => in_row(Some((within + 16 - count) % 16)),
        0x130 => Some(lane + 1).filter(|&from| from < lanes),
        0x134 => Some((lane + 1) % lanes),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + lanes - 1) % lanes),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..0x160 => Some(row + count),
        _ => Some(lane ^ count),
    }
}

/// Executes a vector instruction whose shape is no loop over the lanes.
pub(super) fn execute(
    registers: &mut Registers,
    instruction: &Instruction,
    shape: Shape,
    modifiers: &Modifiers,
) {
    let ([a, b, c, ..], exec) = (instruction.src, registers.exec());
    let chosen = registers.read(b) as usize & (registers.lanes - 1);
    let of_lane = |lane: usize| match a {
        Operand::Vector(first, _) => registers.vector[usize::from(first)][lane],
        _ => registers.read(a) as u32,
    };
    match shape {
        Shape::ReadFirstLane => registers.write(
            instruction.dst,
            of_lane(lanes_of(exec).next().unwrap_or(0)).into(),
        ),
        Shape::ReadLane => registers.write(instruction.dst, of_lane(chosen).into()),
        Shape::WriteLane => {
            let value = of_lane(0);
            registers.write_lanes(instruction.dst, 1 << chosen, |_| value)
        }
        Shape::PermuteRows { crosses } => {
            let (selectors, row) = (
                registers.read(c) << 32 | registers.read(b),
                registers.row(a),
            );
            let from = |lane: usize| {
                (lane & !15) ^ (usize::from(crosses) << 4)
                    | (selectors >> (4 * (lane & 15)) & 15) as usize
            };
            let is_on = |lane: usize| modifiers.op_sel & 1 == 1 || exec >> from(lane) & 1 == 1;
            let written = lanes_of(exec).filter(|&lane| is_on(lane) || modifiers.op_sel & 2 != 0);
            let written = written.fold(0, |mask, lane| mask | 1 << lane);
            registers.write_lanes(instruction.dst, written, |lane| {
                if is_on(lane) { row[from(lane)] } else { 0 }
            });
        }
        _ => {
            let [first, second] = [a, b].map(|own| registers.row(own));
            registers.write_lanes(b, exec, |lane| first[lane]);
            registers.write_lanes(a, exec, |lane| second[lane]);
        }
    }
}

/// `ds_swizzle`, `ds_permute` and `ds_bpermute`. A lane that is off gives zero.
pub(super) fn through_lds(registers: &mut Registers, instruction: &Instruction, access: &Access) {
    let [addresses, data] = [0, 1].map(|at| registers.row(instruction.src[at]));
    let (exec, offset) = (registers.exec(), access.offset as usize);
    // RDNA's crossbar has 32 lanes, whatever the wave's size.
    let reach = if registers.flat_scratch.is_some() {
        31
    } else {
        63
    };
    let other = |lane: usize| lane & !reach | (addresses[lane] as usize + offset) >> 2 & reach;
    let taken = |row: &Row, from: usize| if exec >> from & 1 == 1 { row[from] } else { 0 };
    registers.write_lanes(instruction.dst, exec, |lane| match access.action {
        Action::Permute { pulls: true } => taken(&data, other(lane)),
        Action::Permute { .. } => lanes_of(exec)
            .filter(|&from| other(from) == lane)
            .last()
            .map_or(0, |from| data[from]),
        _ if offset >> 15 == 1 => taken(&addresses, lane & !3 | offset >> (2 * (lane & 3)) & 3),
        _ => taken(
            &addresses,
            lane & 32 | ((lane & offset | offset >> 5) ^ offset >> 10) & 31,
        ),
    });
}
