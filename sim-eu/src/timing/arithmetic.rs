//! The arithmetic that an instruction does, and the most that a machine can do.

use std::fmt;

use eusim_core::machine::Machine;
use eusim_isa::{DataType, Instruction, Opcode, Source};

use super::pipe::{self, PipeKind};

/// Operations that have one peak rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// Sums and products of floats of this many bits.
    Float(u32),
    /// `dpas`, with this many products in each stage.
    Matrix { is_float: bool, terms: u32 },
    /// The sums and products of `dp4a`.
    Dp4a,
    /// The math unit's functions, on elements of this many bits.
    Math(u32),
    /// Any other work on integers of this many bits, but for moves and selections.
    Integer(u32),
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Float(bits) => write!(f, "fp{bits}"),
            Self::Matrix { is_float, terms } => {
                let kind = if is_float { "fp" } else { "int" };
                write!(f, "matrix {kind}{}", 32 / terms)
            }
            Self::Dp4a => f.write_str("dp4a"),
            Self::Math(32) => f.write_str("math"),
            Self::Math(bits) => write!(f, "math{bits}"),
            Self::Integer(bits) => write!(f, "int{bits}"),
        }
    }
}

/// What one execution of an instruction computes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Arithmetic {
    pub class: Class,
    /// The operations of all its lanes, on or off. A multiply-add of floats counts as two.
    pub operations: u32,
    /// The most operations of the class that the whole GPU does in a cycle.
    pub peak: f64,
}

impl Arithmetic {
    /// Gives `None` for an instruction that only moves, converts or compares data, or controls.
    pub fn of(instruction: &Instruction, machine: &Machine) -> Option<Self> {
        use Opcode::*;
        let types = || {
            let sources = instruction.sources().map(Source::ty);
            sources.chain(instruction.dst.map(|dst| dst.ty))
        };
        let is_float = types().any(DataType::is_float);
        let size = pipe::element_size(instruction);
        // The operations of a lane, the most that a lane can do, and the bytes that it takes of a pipe.
        let float = |each| (Class::Float(8 * size), each, 2, size);
        let (class, each, most, bytes) = match instruction.opcode {
            Dpas(shape) => {
                let terms = shape.terms_per_stage().max(1) as u32;
                let each = 2 * terms * u32::from(shape.depth) * u32::from(shape.repeat);
                (Class::Matrix { is_float, terms }, each, each, size)
            }
            Math(_) => (Class::Math(8 * size), 1, 1, size),
            Dp4a => (Class::Dp4a, 8, 8, size),
            Add | Mul if is_float => float(1),
            Mad | Madm | Mac | Line | Pln | Lrp | Dp2 | Dp3 | Dp4 | Dph if is_float => float(2),
            Not | And | Or | Xor | Bfn(_) | Shr | Shl | Asr | Ror | Rol | Bfrev | Bfe | Bfi1
            | Bfi2 | Lzd | Fbh | Fbl | Cbit | Add | Add3 | Addc | Subb | Avg | Sad2 | Sada2
            | Mul | Mac | Mach | Macl | Mad
                if !is_float =>
            {
                let passes = match size {
                    8 => machine.eu.long_integer_passes,
                    _ => 1,
                };
                (Class::Integer(8 * size), 1, 1, size * passes)
            }
            _ => return None,
        };
        let pipe = PipeKind::of(instruction, machine.isa, &machine.eu).parameters(&machine.eu);
        let eus = machine.subslices * machine.subslice.eus;
        let lanes = f64::from(pipe.count) * f64::from(pipe.bytes_per_cycle) / f64::from(bytes);
        Some(Self {
            class,
            operations: each * u32::from(instruction.exec_size),
            peak: f64::from(eus) * lanes * f64::from(most),
        })
    }
}
