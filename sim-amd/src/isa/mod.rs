//! Machine code at rest: the instruction model, its tables, the decoder and the printer.
//!
//! A table's row gives an opcode for each [`Target`](crate::Target), in their order.

mod decode;
mod decode_memory;
mod decode_vector;
pub mod lanes;
mod math;
pub mod memory;
pub mod operand;
mod print;
mod program;
pub mod scalar;
mod unmodelled;
pub mod vector;

use self::memory::{Access, Action};
use self::operand::{Operand, Register};
pub use self::program::Program;
use self::scalar::{Control, ScalarOp};
use self::vector::{Modifiers, VectorOp};

/// An opcode that a target lacks.
const NO: u16 = u16::MAX;

#[derive(Clone, Copy)]
pub struct Instruction {
    /// The place in the code object, as `llvm-objdump` gives it.
    pub offset: u32,
    pub size: u32,
    pub name: &'static str,
    pub kind: Kind,
    pub dst: Operand,
    /// The lane mask that a comparison or a carry gives.
    pub mask: Operand,
    /// For an [`Access`], see [`Self::ADDRESS`] and its neighbours.
    pub src: [Operand; 5],
}

#[derive(Clone, Copy)]
pub enum Kind {
    Scalar(&'static ScalarOp),
    /// A branch, a wait or another control instruction, and its 16-bit immediate.
    Control(Control, u16),
    Vector(&'static VectorOp, Modifiers),
    Memory(Access),
    /// An instruction that eusim cannot run: its encoding's name, and its opcode or else its first word.
    Unmodelled(&'static str, u32),
}

impl Instruction {
    /// The sources of an access: each lane's address, the data, and the scalar base and offset.
    pub const ADDRESS: usize = 0;
    pub const DATA: usize = 1;
    pub const BASE: usize = 3;
    pub const SCALAR_OFFSET: usize = 4;

    pub fn end(&self) -> u32 {
        self.offset + self.size
    }

    pub fn reads(&self) -> impl Iterator<Item = Register> + use<> {
        self.src.into_iter().flat_map(Operand::registers)
    }

    pub fn writes(&self) -> impl Iterator<Item = Register> + use<> {
        self.dst.registers().chain(self.mask.registers())
    }

    /// Whether a part of the destination keeps its value, even in a lane that is on.
    pub fn writes_in_part(&self) -> bool {
        match self.kind {
            Kind::Vector(op, modifiers) => op.writes_in_part(&modifiers),
            Kind::Memory(access) => matches!(access.action, Action::Load { half: Some(_), .. }),
            _ => false,
        }
    }

    /// Where a branch goes.
    pub fn branch_target(&self) -> Option<u32> {
        let Kind::Control(Control::Branch(_), dwords) = self.kind else {
            return None;
        };
        Some(self.end().wrapping_add_signed(4 * i32::from(dwords as i16)))
    }
}
