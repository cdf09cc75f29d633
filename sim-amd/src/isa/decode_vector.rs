//! Decodes the vector ALU's encodings.

use eusim_core::bits::{bit, bits};

use super::Kind;
use super::decode::Decoder;
use super::operand::{EXEC, Operand, Type, VCC};
use super::vector::{Code, Form, Modifiers, Shape, VectorOp};

/// The codes of a first source that say that a word of modifiers follows.
const SDWA: u32 = 249;
const DPP: u32 = 250;
const FIRST_VGPR: u32 = 256;

impl Decoder {
    fn operation(&mut self, code: Code) -> Option<&'static VectorOp> {
        match (self.opcodes.vector.get(&code), code) {
            (Some(&op), _) => Some(op),
            (_, Code::V1(opcode)) => self.lacks("VOP1", opcode.into()),
            (_, Code::V2(opcode)) => self.lacks("VOP2", opcode.into()),
            (_, Code::Compare(opcode)) => self.lacks("VOPC", opcode.into()),
            (_, Code::V3(opcode)) => self.lacks("VOP3", opcode.into()),
            (_, Code::P(opcode)) => self.lacks("VOP3P", opcode.into()),
            (_, Code::No) => None,
        }
    }

    /// `codes` are those of the sources, the destination's number, and the mask's.
    fn finish(
        &mut self,
        op: &'static VectorOp,
        (codes, dst, mask): ([u32; 3], u32, u32),
        mut modifiers: Modifiers,
    ) -> Option<()> {
        self.instruction.name = op.names[self.target as usize];
        let dst = match (op.shape, op.result) {
            (Shape::ReadFirstLane | Shape::ReadLane, _) => self.scalars(dst, 1),
            (_, Some(ty)) => Operand::Vector(dst as u8, self.dwords(ty)),
            (_, None) => Operand::None,
        };
        let mut codes = codes.into_iter();
        for (index, &ty) in op.sources.iter().enumerate() {
            self.instruction.src[index] = match op.shape {
                Shape::Accumulating if index == 2 => dst,
                Shape::Literal(at) if at == index => self.literal(ty),
                // An inline constant is a half, even where the operand is taken as a float.
                Shape::Mixed(_) => self.source(codes.next()?, Type::F16)?,
                _ => self.source(codes.next()?, ty)?,
            };
        }
        self.instruction.mask = match op.shape {
            Shape::Compare(_, true) if self.is_rdna() => Operand::Scalar(EXEC, self.mask_dwords),
            _ if op.has_mask => self.scalars(mask, self.mask_dwords),
            Shape::Swap => self.instruction.src[0],
            _ => Operand::None,
        };
        if op.shape == Shape::Swap {
            self.instruction.src[1] = dst;
        }
        let is_short = matches!(op.codes[self.target as usize], Code::V1(_) | Code::V2(_));
        let clears = is_short || op.names[0].contains("legacy");
        modifiers.keeps_half = !(clears && self.target.caps().clears_upper_half);
        (self.instruction.kind, self.instruction.dst) = (Kind::Vector(op, modifiers), dst);
        Some(())
    }

    pub(super) fn short_vector(&mut self) -> Option<()> {
        let mut codes = [
            self.first(bits(8, 0)),
            FIRST_VGPR + self.first(bits(16, 9)),
            VCC.into(),
        ];
        self.length += usize::from([SDWA, DPP].contains(&codes[0]));
        let op = self.operation(match self.first(bits(30, 25)) {
            0x3f => Code::V1(self.first(bits(16, 9)) as u16),
            0x3e => Code::Compare(self.first(bits(24, 17)) as u16),
            opcode => Code::V2(opcode as u16),
        })?;
        let (mut mask, mut modifiers) = (VCC.into(), Modifiers::default());
        let pair = |first, second| (self.second(bit(first)) | self.second(bit(second)) << 1) as u8;
        if codes[0] == SDWA {
            codes[0] = self.second(bits(7, 0)) + FIRST_VGPR * (1 - self.second(bit(23)));
            codes[1] -= FIRST_VGPR * self.second(bit(31));
            let mut parts =
                [bits(18, 16), bits(26, 24), bits(10, 8)].map(|own| self.second(own) as u8);
            let mut unused = self.second(bits(12, 11)) as u8;
            if op.result.is_none() {
                (parts[2], unused) = (6, 0);
                mask = if self.second(bit(15)) == 1 {
                    self.second(bits(14, 8))
                } else {
                    mask
                };
            } else {
                modifiers.clamp = self.second(bit(13)) == 1;
                modifiers.omod = self.second(bits(15, 14)) as u8;
            }
            (parts.iter().all(|&own| own < 7) && unused < 3).then_some(())?;
            modifiers.form = Form::Sdwa {
                parts,
                extends: pair(19, 27),
                unused,
            };
            (modifiers.neg, modifiers.abs) = (pair(20, 28), pair(21, 29));
        } else if codes[0] == DPP {
            codes[0] = FIRST_VGPR + self.second(bits(7, 0));
            modifiers.form = Form::Dpp {
                control: self.second(bits(16, 8)) as u16,
                rows: self.second(bits(31, 28)) as u8,
                banks: self.second(bits(27, 24)) as u8,
                zeroes: self.second(bit(19)) == 1,
                fetches_inactive: self.second(bit(18)) == 1,
            };
            (modifiers.neg, modifiers.abs) = (pair(20, 22), pair(21, 23));
        }
        self.finish(op, (codes, self.first(bits(24, 17)), mask), modifiers)
    }

    /// The sources' codes and the modifiers, which VOP3 and VOP3P keep in the same bits.
    fn long_fields(&self) -> ([u32; 3], Modifiers) {
        let modifiers = Modifiers {
            form: Form::Long,
            neg: self.second(bits(31, 29)) as u8,
            abs: self.first(bits(10, 8)) as u8,
            op_sel: self.first(bits(14, 11)) as u8,
            clamp: self.first(bit(15)) == 1,
            omod: self.second(bits(28, 27)) as u8,
            ..Modifiers::default()
        };
        (
            [bits(8, 0), bits(17, 9), bits(26, 18)].map(|own| self.second(own)),
            modifiers,
        )
    }

    pub(super) fn long_vector(&mut self) -> Option<()> {
        let first_of_vop1 = if self.is_rdna() { 0x180 } else { 0x140 };
        let op = self.operation(match self.first(bits(25, 16)) as u16 {
            opcode @ ..0x100 => Code::Compare(opcode),
            opcode @ ..0x140 => Code::V2(opcode - 0x100),
            opcode if (first_of_vop1..first_of_vop1 + 0x80).contains(&opcode) => {
                Code::V1(opcode - first_of_vop1)
            }
            opcode => Code::V3(opcode),
        })?;
        let ((codes, mut modifiers), dst) = (self.long_fields(), self.first(bits(7, 0)));
        let mut mask = dst;
        if op.has_mask && op.result.is_some() {
            (mask, modifiers.abs, modifiers.op_sel) = (self.first(bits(14, 8)), 0, 0);
        }
        self.finish(op, (codes, dst, mask), modifiers)
    }

    pub(super) fn packed_vector(&mut self) -> Option<()> {
        let op = self.operation(Code::P(self.first(bits(22, 16)) as u16))?;
        let (codes, mut modifiers) = self.long_fields();
        modifiers.op_sel_hi = std::mem::take(&mut modifiers.omod) | modifiers.op_sel >> 3 << 2;
        modifiers.op_sel &= 7;
        let Modifiers {
            neg,
            abs,
            op_sel,
            op_sel_hi,
            ..
        } = modifiers;
        self.finish(op, (codes, self.first(bits(7, 0)), 0), modifiers)?;
        // A dot product is modelled only on its sources as they are.
        (op.shape != Shape::Plain || [neg, abs, op_sel, op_sel_hi] == [0, 0, 0, 7]).then_some(())
    }
}
