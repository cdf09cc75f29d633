//! Hardware features that few programs use. Modelling them always would slow down all programs.

use eusim_isa::{Instruction, Location, Opcode, Program, Register, Source};

use crate::registers::ROUND_TO_INTEGERS;

/// The rarely used features that must be modelled for a program, because one of its instructions
/// may depend on them.
#[derive(Clone, Copy)]
pub(crate) struct RareFeatures {
    /// Whether the program reads the upper halves of the products that `mul` leaves in an
    /// accumulator.
    pub wide_accumulator: bool,
    /// Whether the program may set cr0's [`ROUND_TO_INTEGERS`].
    pub integer_rounding: bool,
}

impl RareFeatures {
    pub fn of(program: &Program) -> Self {
        let any =
            |test: fn(&Instruction) -> bool| program.instructions.iter().any(|(_, own)| test(own));
        Self {
            wide_accumulator: any(only_reads_accumulator),
            integer_rounding: any(may_set_integer_rounding),
        }
    }
}

/// Whether the instruction is a `mach` or `macl` by zero. Both add the product of src0 and src1's
/// upper word to the accumulator, so oneDNN multiplies by a word with a `mul`, and then fetches the
/// result with a src1 of zero.
pub(crate) fn only_reads_accumulator(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::Mach | Opcode::Macl)
        && matches!(instruction.src[1], Some(Source::Immediate { bits: 0, .. }))
}

fn may_set_integer_rounding(instruction: &Instruction) -> bool {
    let is_control = |location| {
        matches!(
            location,
            Location::Direct {
                register: Register::Control,
                ..
            }
        )
    };
    let may_have_bit = |source: &Source| match *source {
        Source::Immediate { bits, .. } => ROUND_TO_INTEGERS.is_set(bits as u32),
        Source::Register(source) => !is_control(source.location),
    };
    instruction.dst.is_some_and(|dst| is_control(dst.location))
        && instruction.opcode != Opcode::And
        && instruction.sources().any(may_have_bit)
}
