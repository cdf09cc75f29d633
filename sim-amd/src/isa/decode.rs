//! Tells an instruction's encoding, and decodes the scalar ones and the operands of all.

use std::collections::HashMap;
use std::sync::LazyLock;

use eusim_core::bits::{Bits, bits};

use super::memory::{self, MemoryOp, Space};
use super::operand::{EXEC, INLINE_FLOATS, NULL, Operand, Type, VCC, VCCZ};
use super::scalar::{CONTROLS, Control, Format, Implicit, OPERATIONS, ScalarOp};
use super::vector::{self, Code, VectorOp};
use super::{Instruction, Kind, unmodelled};
use crate::Target;

/// One target's operations, by their opcodes.
pub(super) struct Opcodes {
    scalar: HashMap<(Format, u16), &'static ScalarOp>,
    pub vector: HashMap<Code, &'static VectorOp>,
    pub memory: HashMap<(Space, u16), &'static MemoryOp>,
}

static OPCODES: LazyLock<[Opcodes; 2]> = LazyLock::new(|| {
    [0, 1].map(|at| Opcodes {
        scalar: (OPERATIONS.iter().copied().flatten())
            .map(|op| ((op.format, op.codes[at]), op))
            .collect(),
        vector: vector::ALL.iter().map(|op| (op.codes[at], op)).collect(),
        memory: (memory::ALL.iter())
            .map(|op| ((op.access.space, op.codes[at]), op))
            .collect(),
    })
});

pub(super) struct Decoder {
    pub target: Target,
    pub opcodes: &'static Opcodes,
    /// The dwords of a lane mask.
    pub mask_dwords: u8,
    /// The instruction's words, and those after it.
    pub words: [u32; 3],
    /// The words of the encoding, without a literal.
    pub length: usize,
    has_literal: bool,
    pub instruction: Instruction,
}

/// Decodes the instruction at the start of `words`. One that is not modelled has a kind of its own.
pub(super) fn decode(target: Target, lanes: u32, offset: u32, words: [u32; 3]) -> Instruction {
    let blank = Instruction {
        offset,
        size: 4,
        name: "",
        kind: Kind::Unmodelled("", words[0]),
        dst: Operand::None,
        mask: Operand::None,
        src: [Operand::None; 5],
    };
    let mut decoder = Decoder {
        target,
        opcodes: &OPCODES[target as usize],
        mask_dwords: (lanes / 32) as u8,
        words,
        length: 1,
        has_literal: false,
        instruction: blank,
    };
    let decoded = decoder.dispatch();
    let mut instruction = decoder.instruction;
    let mut operands = instruction
        .src
        .into_iter()
        .chain([instruction.dst, instruction.mask]);
    if decoded.is_none() || !operands.all(Operand::is_in_its_file) {
        let kind = match instruction.kind {
            Kind::Unmodelled(..) => instruction.kind,
            _ => blank.kind,
        };
        instruction = Instruction {
            kind,
            name: instruction.name,
            ..blank
        };
    }
    instruction.size = 4 * (decoder.length as u32 + u32::from(decoder.has_literal));
    instruction
}

impl Decoder {
    pub fn first(&self, field: Bits) -> u32 {
        field.of(self.words[0])
    }

    pub fn second(&self, field: Bits) -> u32 {
        field.of(self.words[1])
    }

    pub fn is_rdna(&self) -> bool {
        self.target.caps().has_rdna_encoding
    }

    /// Gives an opcode that no table has its name, if that is known.
    pub fn lacks<T>(&mut self, encoding: &'static str, opcode: u32) -> Option<T> {
        self.instruction.kind = Kind::Unmodelled(encoding, opcode);
        self.instruction.name = unmodelled::name(self.target, encoding, opcode).unwrap_or("");
        None
    }

    fn dispatch(&mut self) -> Option<()> {
        let prefix = self.first(bits(31, 26));
        self.length = if prefix >= 0b11_0000 { 2 } else { 1 };
        match (prefix, self.is_rdna()) {
            (..0b10_0000, _) => self.short_vector(),
            (..0b11_0000, _) => self.scalar(),
            (0b11_0000, false) | (0b11_1101, true) => self.scalar_memory(),
            (0b11_0100, false) if self.first(bits(25, 23)) == 7 => self.packed_vector(),
            (0b11_0011, true) => self.packed_vector(),
            (0b11_0100, false) | (0b11_0101, true) => self.long_vector(),
            (0b11_0110, _) => self.lds(),
            (0b11_0111, _) => self.flat(),
            (0b11_1000, _) => self.buffer(),
            (0b11_1010, _) => self.lacks("MTBUF", self.first(bits(18, 16))),
            (0b11_1100, is_rdna) => {
                self.length += usize::from(is_rdna) * self.first(bits(2, 1)) as usize;
                self.lacks("MIMG", self.first(bits(24, 18)))
            }
            (0b11_0001, false) | (0b11_1110, true) => self.lacks("EXP", 0),
            _ => {
                self.length = 1;
                None
            }
        }
    }

    pub fn literal(&mut self, ty: Type) -> Operand {
        self.has_literal = true;
        let word = self.words[self.length];
        let value = match ty {
            Type::F64 => u64::from(word) << 32,
            Type::I64 => word as i32 as u64,
            _ => word.into(),
        };
        Operand::Constant(value, ty)
    }

    pub fn dwords(&self, ty: Type) -> u8 {
        match ty {
            Type::Mask => self.mask_dwords,
            _ => ty.bits().div_ceil(32) as u8,
        }
    }

    pub fn scalars(&self, code: u32, dwords: u8) -> Operand {
        match code as u8 {
            _ if dwords == 0 => Operand::None,
            NULL if self.is_rdna() => Operand::Null,
            first => Operand::Scalar(first, dwords),
        }
    }

    /// The source that a 9-bit code stands for.
    pub fn source(&mut self, code: u32, ty: Type) -> Option<Operand> {
        let dwords = self.dwords(ty);
        let integer =
            |value: i64| Operand::Constant(value as u64 & u64::MAX >> (64 - 32 * dwords), ty);
        Some(match code {
            0..128 => self.scalars(code, dwords),
            128..=192 => integer(i64::from(code) - 128),
            193..=208 => integer(192 - i64::from(code)),
            235..=238 | 251..=253 => Operand::State(code as u8),
            240..=248 => Operand::Constant(ty.float_bits(INLINE_FLOATS[code as usize - 240]), ty),
            255 if self.length == 1 || self.is_rdna() => self.literal(ty),
            256.. => Operand::Vector(code as u8, dwords),
            _ => return None,
        })
    }

    fn scalar_source(&mut self, field: Bits, dwords: u8) -> Option<Operand> {
        match dwords {
            0 => Some(Operand::None),
            1 => self.source(self.first(field), Type::B32),
            _ => self.source(self.first(field), Type::B64),
        }
    }

    fn scalar(&mut self) -> Option<()> {
        let (format, encoding, opcode) = match self.first(bits(29, 23)) {
            0x7d => (Format::Sop1, "SOP1", self.first(bits(15, 8))),
            0x7e => (Format::Sopc, "SOPC", self.first(bits(22, 16))),
            0x7f => (Format::Sopp, "SOPP", self.first(bits(22, 16))),
            code @ 0x60.. => (Format::Sopk, "SOPK", code - 0x60),
            code => (Format::Sop2, "SOP2", code),
        };
        let (register, immediate) = (self.first(bits(22, 16)), self.first(bits(15, 0)));
        let Some(&op) = self.opcodes.scalar.get(&(format, opcode as u16)) else {
            return self.control((format, encoding, opcode), register, immediate as u16);
        };
        let [dst, a, b] = op.dwords;
        let dst = self.scalars(register, dst);
        let [a, b] = match format {
            Format::Sopk => [
                self.scalars(register, a),
                Operand::Constant(immediate.into(), Type::B32),
            ],
            _ => [
                self.scalar_source(bits(7, 0), a)?,
                self.scalar_source(bits(15, 8), b)?,
            ],
        };
        let own = &mut self.instruction;
        (own.name, own.kind, own.dst) = (op.name, Kind::Scalar(op), dst);
        own.src[..2].copy_from_slice(&[a, b]);
        match op.implicit {
            Implicit::ReadsDestination => own.src[2] = dst,
            Implicit::SavesExec => {
                [own.src[1], own.mask] = [Operand::Scalar(EXEC, op.dwords[0]); 2]
            }
            _ => {}
        }
        Some(())
    }

    fn control(
        &mut self,
        (format, encoding, opcode): (Format, &'static str, u32),
        register: u32,
        mut immediate: u16,
    ) -> Option<()> {
        let is_it = |row: &&(_, Format, [u16; 2], _, _)| {
            (row.1, u32::from(row.2[self.target as usize])) == (format, opcode)
        };
        let Some(&(name, _, _, control, [dst, source])) = CONTROLS.iter().find(is_it) else {
            return self.lacks(encoding, opcode);
        };
        let source = match (control, format) {
            (Control::SetReg, _) if source == 0 => self.literal(Type::B32),
            (Control::Branch(Some((VCCZ, _))), _) => Operand::Scalar(VCC, self.mask_dwords),
            (_, Format::Sopk) => self.scalars(register, source),
            _ => self.scalar_source(bits(7, 0), source)?,
        };
        if format == Format::Sopc {
            immediate >>= 8;
        }
        self.instruction.dst = self.scalars(register, dst);
        let own = &mut self.instruction;
        (own.name, own.kind, own.src[0]) = (name, Kind::Control(control, immediate), source);
        Some(())
    }
}
