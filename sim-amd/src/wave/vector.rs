//! Executes a vector instruction: prepares its sources, runs its loop, and writes the lanes that are on.

use half::f16;

use super::cross_lane::{self, neighbour};
use super::{Registers, lanes_of};
use crate::Fault;
use crate::isa::Instruction;
use crate::isa::lanes::{Inputs, Output, Outputs, Row};
use crate::isa::operand::{EXEC, Operand, Type};
use crate::isa::vector::{Form, Half, Modifiers, Shape, VectorOp};

/// MODE's bits for the rounding of floats and of other types, and those that keep denormal floats
/// in sources and in results.
const ROUNDING: [u32; 2] = [0x3, 0xc];
const KEEPS_DENORMALS: [u32; 2] = [0x10, 0x20];

/// Room for the values on their way through an instruction.
pub struct Workspace {
    sources: [[Row; 2]; 3],
    outputs: Outputs,
    /// A lane mask, and all ones for each of its lanes.
    spread: (u64, Row),
}

impl Default for Workspace {
    fn default() -> Self {
        Self {
            sources: [[[0; 64]; 2]; 3],
            outputs: Outputs {
                rows: [[0; 64]; 2],
                flags: [0; 64],
            },
            spread: (0, [0; 64]),
        }
    }
}

fn spread(mask: u64, row: &mut Row) {
    const NIBBLES: [[u32; 4]; 16] = {
        let (mut all, mut at) = ([[0; 4]; 16], 0);
        while at < 64 {
            all[at / 4][at % 4] = (((at / 4) >> (at % 4)) as u32 & 1).wrapping_neg();
            at += 1;
        }
        all
    };
    for (at, lanes) in row.as_chunks_mut().0.iter_mut().enumerate() {
        *lanes = NIBBLES[(mask >> (4 * at)) as usize & 15];
    }
}

fn gathered(flags: &[u8; 64]) -> u64 {
    // The product has the lowest bit of each of eight bytes in its top byte.
    let bytes = flags
        .as_chunks()
        .0
        .iter()
        .map(|&own| u64::from_le_bytes(own).wrapping_mul(0x0102_0408_1020_4080) >> 56);
    bytes.rfold(0, |mask, byte| mask << 8 | byte)
}

#[inline(always)]
fn change(row: &mut [u32], change: impl Fn(u32) -> u32) {
    row.iter_mut().for_each(|own| *own = change(*own));
}

fn flush(bits: u32) -> u32 {
    if bits & 0x7f80_0000 == 0 {
        bits & 1 << 31
    } else {
        bits
    }
}

/// The first bit and the width of the part of a dword that SDWA names.
fn sub_dword(part: u8) -> (u32, u32) {
    match u32::from(part) {
        byte @ ..4 => (8 * byte, 8),
        word @ ..6 => (16 * (word - 4), 16),
        _ => (0, 32),
    }
}

/// A dword's part, with or without its sign.
fn extended(bits: u32, (first, width): (u32, u32), is_signed: bool) -> u32 {
    match bits << (32 - first - width) {
        top if is_signed => (top as i32 >> (32 - width)) as u32,
        top => top >> (32 - width),
    }
}

struct Step<'a> {
    instruction: &'a Instruction,
    op: &'a VectorOp,
    modifiers: &'a Modifiers,
    lanes: usize,
    mode: u32,
}

impl Step<'_> {
    /// Whether a source's register can be read where it lies.
    #[inline]
    fn is_in_place(&self, index: usize) -> bool {
        let Modifiers {
            form,
            neg,
            abs,
            op_sel,
            ..
        } = *self.modifiers;
        matches!(self.instruction.src[index], Operand::Vector(..))
            && matches!(form, Form::Short | Form::Long)
            && (neg | abs | op_sel) >> index & 1 == 0
            && !matches!(
                self.op.shape,
                Shape::Packed | Shape::Mixed(_) | Shape::CountBelow(_)
            )
            && (self.op.sources[index] != Type::F32 || self.mode & KEEPS_DENORMALS[0] != 0)
    }

    /// Makes a source's values. A packed operation is prepared once for each `half`.
    fn prepare(&self, registers: &Registers, index: usize, half: Half, rows: &mut [Row; 2]) {
        let (ty, lanes) = (self.op.sources[index], self.lanes);
        let dwords = ty.bits().div_ceil(32) as usize;
        match self.instruction.src[index] {
            mask if ty == Type::Mask => return spread(registers.read(mask), &mut rows[0]),
            Operand::Vector(first, _) => {
                rows[..dwords].copy_from_slice(&registers.vector[first.into()..][..dwords])
            }
            shared => {
                let value = registers.read(shared);
                (0..dwords).for_each(|at| rows[at][..lanes].fill((value >> (32 * at)) as u32));
            }
        }
        let (row, has) = (&mut rows[dwords - 1][..lanes], |mask: u8| {
            mask >> index & 1 == 1
        });
        let Modifiers {
            mut neg,
            mut abs,
            mut op_sel,
            op_sel_hi,
            form,
            ..
        } = *self.modifiers;
        match self.op.shape {
            Shape::Packed if half == Half::High => (op_sel, neg, abs) = (op_sel_hi, abs, 0),
            Shape::Packed => abs = 0,
            Shape::Mixed(_) if !has(op_sel_hi) => op_sel = 0,
            Shape::CountBelow(half) if index == 0 => {
                let below = |lane: usize| (((1u64 << lane) - 1) >> (32 * half as u32)) as u32;
                row.iter_mut()
                    .enumerate()
                    .for_each(|(lane, own)| *own &= below(lane));
            }
            _ => {}
        }
        match form {
            Form::Sdwa { parts, extends, .. } if index < 2 => change(row, |own| {
                extended(own, sub_dword(parts[index]), has(extends))
            }),
            Form::Dpp {
                control,
                fetches_inactive,
                ..
            } if index == 0 => {
                let (old, exec) = (registers.row(self.instruction.src[0]), registers.exec());
                for (lane, own) in row.iter_mut().enumerate() {
                    let from = neighbour(control, lane, lanes)
                        .filter(|from| fetches_inactive || exec >> from & 1 == 1);
                    *own = from.map_or(0, |from| old[from]);
                }
            }
            _ if has(op_sel) => change(row, |own| own >> 16),
            _ => {}
        }
        if matches!(self.op.shape, Shape::Mixed(_)) && has(op_sel_hi) {
            change(row, |own| f16::from_bits(own as u16).to_f32().to_bits());
        }
        if has(abs | neg) {
            let sign = 1 << ((ty.bits() - 1) % 32);
            let [cleared, flipped] = [abs, neg].map(|mask| if has(mask) { sign } else { 0 });
            change(row, |own| own & !cleared ^ flipped);
        }
        if ty == Type::F32 && self.mode & KEEPS_DENORMALS[0] == 0 {
            change(row, flush);
        }
    }

    #[inline]
    fn compute(&self, registers: &Registers, half: Half, workspace: &mut Workspace) {
        let Workspace {
            sources, outputs, ..
        } = workspace;
        let mut places = [None; 3];
        for (index, rows) in sources.iter_mut().enumerate().take(self.op.sources.len()) {
            match self.instruction.src[index] {
                Operand::Vector(first, dwords) if self.is_in_place(index) => {
                    places[index] = Some(
                        [first, first + (dwords - 1)]
                            .map(|own| &registers.vector[usize::from(own)]),
                    )
                }
                _ => self.prepare(registers, index, half, rows),
            }
        }
        let inputs = Inputs {
            rows: [0, 1, 2].map(|index| places[index].unwrap_or(sources[index].each_ref())),
            lanes: self.lanes,
            saturates: self.modifiers.clamp,
            predicate: if let Shape::Compare(predicate, _) = self.op.shape {
                predicate
            } else {
                0
            },
        };
        (self.op.run)(&inputs, outputs);
        if self.modifiers.clamp || self.modifiers.omod != 0 {
            self.scale(&mut outputs.rows);
        }
        if self.op.result == Some(Type::F32) && self.mode & KEEPS_DENORMALS[1] == 0 {
            change(&mut outputs.rows[0][..self.lanes], flush);
        }
    }

    /// Applies `omod` and `clamp` to a float result. A NaN is clamped to zero.
    fn scale(&self, [low, high]: &mut [Row; 2]) {
        let scale =
            |value: f64| match value * [1.0, 2.0, 4.0, 0.5][usize::from(self.modifiers.omod)] {
                scaled if !self.modifiers.clamp => scaled,
                scaled if scaled > 0.0 => scaled.min(1.0),
                _ => 0.0,
            };
        for (low, high) in low.iter_mut().zip(high).take(self.lanes) {
            let (bits, _) = match self.op.result {
                Some(Type::F16) => {
                    f16::from_f64(scale(f16::from_bits(*low as u16).into())).bits(false)
                }
                Some(Type::F32) => (scale(f32::from_bits(*low).into()) as f32).bits(false),
                Some(Type::F64) => {
                    scale(f64::from_bits(u64::from(*high) << 32 | u64::from(*low))).bits(false)
                }
                _ => return,
            };
            (*low, *high) = (bits as u32, (bits >> 32) as u32);
        }
    }

    /// Moves a result to its part of the dword, and gives the bits of the register that it leaves.
    #[inline]
    fn place(&self, row: &mut [u32]) -> u32 {
        let half = match (self.op.shape, self.modifiers.form) {
            (Shape::Packed, _) | (Shape::Mixed(None), _) => return 0,
            (Shape::Mixed(Some(half)), _) => {
                change(row, |own| {
                    f16::from_f32(f32::from_bits(own)).to_bits().into()
                });
                half
            }
            (_, Form::Sdwa { parts, unused, .. }) => {
                let (first, width) = sub_dword(parts[2]);
                change(row, |own| extended(own, (0, width), unused == 1) << first);
                return if unused == 2 {
                    !(u32::MAX >> (32 - width) << first)
                } else {
                    0
                };
            }
            _ if !self.modifiers.keeps_half || self.op.result.is_none_or(|own| own.bits() > 16) => {
                return 0;
            }
            _ if self.modifiers.op_sel & 8 == 0 => Half::Low,
            _ => Half::High,
        };
        change(row, |own| own << (16 * half as u32));
        0xffff_0000 >> (16 * half as u32)
    }

    /// The lanes that DPP's masks and bounds leave on.
    fn written(&self, exec: u64) -> u64 {
        let Form::Dpp {
            control,
            rows,
            banks,
            zeroes,
            fetches_inactive,
        } = self.modifiers.form
        else {
            return exec;
        };
        let written = lanes_of(exec).filter(|&lane| {
            let has_source = neighbour(control, lane, self.lanes)
                .is_some_and(|from| fetches_inactive || exec >> from & 1 == 1);
            rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 == 1 && (zeroes || has_source)
        });
        written.fold(0, |mask, lane| mask | 1 << lane)
    }

    /// Only the directed roundings of results that can be inexact are refused.
    fn check_rounding(&self) -> Result<(), Fault> {
        let bits = match self.op.result {
            Some(Type::F32) => ROUNDING[0],
            Some(Type::F16 | Type::F64) => ROUNDING[1],
            _ => 0,
        };
        match self.mode & bits {
            0 => Ok(()),
            _ => Err(Fault::NotModelled("rounding other than to nearest".into())),
        }
    }
}

pub(super) fn execute(
    registers: &mut Registers,
    instruction: &Instruction,
    (op, modifiers): (&VectorOp, &Modifiers),
    workspace: &mut Workspace,
) -> Result<(), Fault> {
    let (lanes, mode) = (registers.lanes, registers.mode);
    let step = Step {
        instruction,
        op,
        modifiers,
        lanes,
        mode,
    };
    step.check_rounding()?;
    match op.shape {
        Shape::ReadFirstLane
        | Shape::ReadLane
        | Shape::WriteLane
        | Shape::PermuteRows { .. }
        | Shape::Swap => {
            cross_lane::execute(registers, instruction, op.shape, modifiers);
            return Ok(());
        }
        Shape::Packed => {
            step.compute(registers, Half::High, workspace);
            let high = workspace.outputs.rows[0];
            step.compute(registers, Half::Low, workspace);
            (workspace.outputs.rows[0].iter_mut().zip(high))
                .for_each(|(own, high)| *own |= high << 16);
        }
        _ => step.compute(registers, Half::Low, workspace),
    }
    let written = step.written(registers.exec());
    if let Operand::Vector(first, dwords) = instruction.dst {
        let kept = step.place(&mut workspace.outputs.rows[0][..lanes]);
        let is_whole = kept == 0 && written.count_ones() as usize == lanes;
        if !is_whole && workspace.spread.0 != written {
            workspace.spread.0 = written;
            spread(written, &mut workspace.spread.1);
        }
        let rows = registers.vector[first.into()..][..dwords.into()].iter_mut();
        for (row, result) in rows.zip(&workspace.outputs.rows) {
            match is_whole {
                true => *row = *result,
                false => (row[..lanes].iter_mut().zip(result).zip(&workspace.spread.1))
                    .for_each(|((own, new), on)| *own ^= (*own ^ new) & on & !kept),
            }
        }
    }
    if op.has_mask {
        let mask = gathered(&workspace.outputs.flags) & written;
        registers.write(instruction.mask, mask);
        if matches!(op.shape, Shape::Compare(_, true)) {
            registers.write(Operand::Scalar(EXEC, (lanes / 32) as u8), mask);
        }
    }
    Ok(())
}
