//! Control flow.

use super::Decoder;
use super::basic::{IMMEDIATE, Operand};
use super::error::Decoded;
use super::field::{Field, field};
use crate::Opcode::{self, *};
use crate::{
    DataType, Destination, Instruction, Jump, Location, Region, RegisterSource, Select, Source,
};

const JIP: Field = IMMEDIATE;
const UIP: Field = field![95:64];

impl Decoder {
    /// Decodes a branch. `size` is the instruction's size in bytes.
    pub(super) fn branch(&self, opcode: Opcode, size: i32) -> Decoded<Instruction> {
        let fields = &self.encoding.basic;
        let mut instruction = self.header(opcode, None)?;
        instruction.saturate = false;
        instruction.options.acc_write = false;
        instruction.options.branch_control = self.word.is_set(self.encoding.header.branch_control);

        if matches!(opcode, Call | Calla) {
            instruction.dst = Some(Destination {
                location: self.dword(&fields.dst),
                ty: DataType::D,
                stride: 1,
                select: Select::None,
            });
        }
        let target = usize::from(
            self.encoding.branches_have_basic_operands && matches!(opcode, Jmpi | Call | Calla),
        );
        let in_register = match opcode {
            Ret => true,
            Jmpi | Call | Calla | Brd | Brc => !self.is_immediate(target),
            _ => false,
        };
        if in_register {
            instruction.src[0] = Some(Source::Register(RegisterSource {
                location: self.dword(&fields.src[target]),
                ty: DataType::D,
                region: Region::SCALAR,
                negate: false,
                abs: false,
                select: Select::None,
            }));
        } else {
            let from_next = opcode == Jmpi && self.isa.generation.caps().jmpi_counts_from_next;
            let counted_from = if from_next { size } else { 0 };
            let has_uip = matches!(opcode, If | Else | Break | Cont | Halt | Goto | Brc);
            instruction.jump = Some(Jump {
                jip: self.word.signed(JIP).wrapping_add(counted_from),
                uip: has_uip.then(|| self.word.signed(UIP)),
            });
        }
        Ok(instruction)
    }

    /// A branch's register operand, whose type and region are implied.
    fn dword(&self, fields: &Operand) -> Location {
        if self.encoding.branches_have_basic_operands {
            return self.location(fields, false);
        }
        // With 64-byte registers, the branch control bit is the destination's lowest offset bit.
        let byte = self.word.byte(fields.byte) & !1;
        self.direct(self.word.is_set(fields.is_grf), fields.number, byte)
    }
}
