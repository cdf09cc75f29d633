//! `dpas`: a matrix product, added to a matrix. Each lane is a column of src0, of src1 and of the
//! result, and src2 has a row for each repeat.

use eusim_core::bits::set_bits;
use eusim_isa::{DataType, Location, Register, Source, Systolic};
use half::{bf16, f16};

use super::lowering::Alu;
use super::narrow;
use crate::error::Fault;
use crate::registers::{GRFS, TEMPORARIES, get, set};

const DEPTH: usize = 8;
const MOST_ROWS: usize = 8;
const MOST_LANES: usize = 16;

/// A matrix operand of `dpas`, whose elements are packed in the register file.
#[derive(Clone, Copy)]
struct Matrix {
    start: usize,
    ty: DataType,
    bits: usize,
}

impl Matrix {
    /// Element `index`. A double holds every integer and float of these sizes exactly.
    #[inline]
    fn get(self, file: &[u8], index: usize) -> f64 {
        let at = index * self.bits;
        let top = get::<u32>(file, self.start + at / 8) << (32 - self.bits - at % 8);
        match self.ty {
            DataType::F | DataType::Bf => f32::from_bits(top).into(),
            DataType::Hf => f16::from_bits((top >> 16) as u16).to_f64_const(),
            DataType::Tf32 => narrow::from_tf32(top).into(),
            DataType::Bf8 => narrow::from_bf8((top >> 24) as u8).to_f64_const(),
            DataType::Hf8 => narrow::from_hf8((top >> 24) as u8).to_f64_const(),
            ty if ty.is_signed_int() => (top as i32 >> (32 - self.bits)).into(),
            _ => (top >> (32 - self.bits)).into(),
        }
    }

    fn set(self, file: &mut [u8], index: usize, value: f64) {
        let at = self.start + index * self.bits / 8;
        let float = if value.is_nan() {
            f32::NAN
        } else {
            value as f32
        };
        match self.ty {
            DataType::F => set(file, at, float),
            DataType::Hf => set(file, at, f16::from_f32_const(float)),
            DataType::Bf => set(file, at, bf16::from_f32_const(float)),
            _ => set(file, at, value as i64 as u32),
        }
    }
}

impl Alu<'_> {
    pub(super) fn systolic(&mut self, shape: Systolic) -> Result<(), Fault> {
        let (lanes, rows) = (self.steps.lanes, usize::from(shape.repeat));
        let [weight_bits, activation_bits] = shape.element_bits.map(usize::from);
        let per_stage = shape.terms_per_stage();
        let terms = DEPTH * per_stage;
        let source = |index: usize| match self.instruction.src[index] {
            Some(Source::Register(source)) => Ok((source.location, source.ty)),
            _ => Err(Fault::MissingOperand),
        };
        let sum_bits = |ty: DataType| 8 * ty.size();
        let sums = match source(0)? {
            (
                Location::Direct {
                    register: Register::Null,
                    ..
                },
                _,
            ) => None,
            sums => Some(self.matrix(sums, sum_bits(sums.1), rows * lanes)?),
        };
        let weights = self.matrix(source(1)?, weight_bits, terms * lanes)?;
        let mut activations = self.matrix(
            source(2)?,
            activation_bits,
            8 * shape.activation_bytes() / activation_bits.max(1),
        )?;
        if shape.is_shared {
            activations.start = TEMPORARIES;
        }
        let result = self.matrix(
            (self.dst.location, self.dst.ty),
            sum_bits(self.dst.ty),
            rows * lanes,
        )?;
        let is_float = result.ty.is_float();
        let is_legal = |part: Matrix| match part.ty {
            DataType::F => false,
            ty if is_float => ty.is_float() && part.bits == 8 * ty.size(),
            ty => !ty.is_float() && part.bits <= 8,
        };
        let has_legal_sums = matches!((is_float, result.bits), (_, 32) | (true, 16))
            && !narrow::is_narrow(result.ty);
        if usize::from(shape.depth) != DEPTH
            || is_float && weight_bits != activation_bits
            || rows > MOST_ROWS
            || lanes > MOST_LANES
            || !(has_legal_sums && is_legal(weights) && is_legal(activations))
        {
            return Err(self.unmodelled());
        }
        // A dword of src1 holds consecutive terms of one column.
        let per_dword = 32 / weight_bits;
        self.steps.push(move |file, mask| {
            let mut totals = [[0.0; MOST_LANES]; MOST_ROWS];
            if let Some(sums) = sums {
                (0..rows * lanes)
                    .for_each(|at| totals[at / lanes][at % lanes] = sums.get(file, at));
            }
            for term in 0..terms {
                let mut column = [0.0; MOST_LANES];
                for (lane, weight) in column[..lanes].iter_mut().enumerate() {
                    *weight = weights.get(
                        file,
                        (term / per_dword * lanes + lane) * per_dword + term % per_dword,
                    );
                }
                // Each systolic stage rounds its sum to a single before it hands it on.
                let rounds = is_float && (term + 1) % per_stage == 0;
                for (row, totals) in totals[..rows].iter_mut().enumerate() {
                    let activation = activations.get(file, row * terms + term);
                    for (total, weight) in totals.iter_mut().zip(column) {
                        let sum = *total + activation * weight;
                        *total = if rounds { f64::from(sum as f32) } else { sum };
                    }
                }
            }
            for (row, totals) in totals[..rows].iter().enumerate() {
                set_bits(mask).for_each(|lane| result.set(file, row * lanes + lane, totals[lane]));
            }
        });
        Ok(())
    }

    fn matrix(
        &self,
        (location, ty): (Location, DataType),
        bits: usize,
        count: usize,
    ) -> Result<Matrix, Fault> {
        let (
            Location::Direct {
                register: Register::Grf(number),
                byte,
            },
            2 | 4 | 8 | 16 | 32,
        ) = (location, bits)
        else {
            return Err(self.unmodelled());
        };
        let offset = usize::from(number) * self.generation.grf_size().get() + usize::from(byte);
        match offset + count * bits / 8 <= self.grf_bytes.get() {
            true => Ok(Matrix {
                start: GRFS + offset,
                ty,
                bits,
            }),
            false => Err(Fault::BeyondRegisters),
        }
    }
}
