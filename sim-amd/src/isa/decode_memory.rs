//! Decodes the encodings that reach memory and LDS.

use eusim_core::bits::{Bits, bit, bits};

use super::decode::Decoder;
use super::memory::{Access, Action, CACHE_OPERATIONS, MemoryOp, Space};
use super::operand::{NULL, Operand, Type};
use super::scalar::{Control, Immediate};
use super::{Instruction, Kind};

/// The scalar address that says that there is none. From RDNA on, it says so of both addresses.
const OFF: u32 = 0x7f;

fn sign_extended(word: u32, field: Bits) -> i32 {
    (field.of(word) << (32 - field.width())) as i32 >> (32 - field.width())
}

impl Decoder {
    fn flag(&self, at: u8) -> bool {
        self.first(bit(at)) == 1
    }

    fn vectors(&self, field: Bits, dwords: u8) -> Operand {
        match dwords {
            0 => Operand::None,
            _ => Operand::Vector(self.second(field) as u8, dwords),
        }
    }

    fn access(
        &mut self,
        space: Space,
        encoding: &'static str,
        opcode: u32,
    ) -> Option<&'static MemoryOp> {
        let Some(&op) = self.opcodes.memory.get(&(space, opcode as u16)) else {
            return self.lacks(encoding, opcode);
        };
        self.instruction.name = op.name;
        Some(op)
    }

    fn cache_operation(&mut self, space: Space, opcode: u32) -> Option<()> {
        let mut all = CACHE_OPERATIONS.iter();
        let found =
            all.find(|own| (own.1, own.2[self.target as usize].into()) == (space, opcode))?;
        self.instruction.name = found.0;
        self.instruction.kind = Kind::Control(Control::Hint(Immediate::Absent), 0);
        Some(())
    }

    /// Fills in the data and the destination of a FLAT or MUBUF instruction.
    fn finish_access(&mut self, access: Access, dst: Bits) {
        let dwords = access.dwords();
        let [loaded, stored] = match access.action {
            Action::Atomic { compares, .. } => [
                dwords * u8::from(access.cache[0]),
                dwords << u8::from(compares),
            ],
            Action::Store(_) => [0, dwords],
            _ => [dwords, 0],
        };
        self.instruction.dst = self.vectors(dst, loaded);
        self.instruction.src[Instruction::DATA] = self.vectors(bits(15, 8), stored);
        self.instruction.kind = Kind::Memory(access);
    }

    pub(super) fn scalar_memory(&mut self) -> Option<()> {
        let opcode = self.first(bits(25, 18));
        if self.cache_operation(Space::Constant, opcode).is_some() {
            return Some(());
        }
        let (space, base) = if opcode < 8 {
            (Space::Constant, 2)
        } else {
            (Space::ConstantBuffer, 4)
        };
        let mut access = self.access(space, "SMEM", opcode)?.access;
        let beside = self.scalars(self.second(bits(31, 25)), 1);
        access.offset = sign_extended(self.words[1], bits(20, 0));
        access.has_offset = if self.is_rdna() {
            access.offset != 0
        } else {
            self.flag(17)
        };
        access.cache = [self.flag(16), false, self.is_rdna() && self.flag(14)];
        self.instruction.src[Instruction::SCALAR_OFFSET] = match access.has_offset {
            true if beside == Operand::Null => Operand::None,
            _ if self.is_rdna() || self.flag(14) => beside,
            true => Operand::None,
            false => self.scalars(std::mem::take(&mut access.offset) as u32 & 0x7f, 1),
        };
        self.instruction.src[Instruction::BASE] = self.scalars(2 * self.first(bits(5, 0)), base);
        self.instruction.dst = self.scalars(self.first(bits(12, 6)), access.dwords());
        self.instruction.kind = Kind::Memory(access);
        Some(())
    }

    pub(super) fn lds(&mut self) -> Option<()> {
        let shift = u8::from(self.is_rdna());
        let op = self.access(Space::Lds, "DS", self.first(bits(24 + shift, 17 + shift)))?;
        let (offset, dwords) = (self.first(bits(15, 0)) as i32, op.access.dwords());
        let pair = dwords * u8::from(op.access.pair_unit.is_some());
        let [dst, first, second] = match op.access.action {
            Action::Load { .. } | Action::Swizzle => [dwords + pair, 0, 0],
            Action::Store(_) => [0, dwords, pair],
            Action::Atomic { compares, .. } => {
                [op.returns, true, compares].map(|has| dwords * u8::from(has))
            }
            Action::Permute { .. } => [1, 1, 0],
        };
        let sources = [
            (bits(7, 0), 1),
            (bits(15, 8), first),
            (bits(23, 16), second),
        ];
        let sources = sources.map(|(field, dwords)| self.vectors(field, dwords));
        self.instruction.src[..3].copy_from_slice(&sources);
        self.instruction.dst = self.vectors(bits(31, 24), dst);
        self.instruction.kind = Kind::Memory(Access {
            offset,
            ..op.access
        });
        let is_global_data_share = self.flag(16 + shift);
        (!is_global_data_share).then_some(())
    }

    pub(super) fn flat(&mut self) -> Option<()> {
        let space =
            *[Space::Flat, Space::Scratch, Space::Global].get(self.first(bits(15, 14)) as usize)?;
        let mut access = self.access(space, "FLAT", self.first(bits(24, 18)))?.access;
        access.offset = sign_extended(self.words[0], bits(12 - u8::from(self.is_rdna()), 0));
        access.cache = [
            self.flag(16),
            self.flag(17),
            self.is_rdna() && self.flag(12),
        ];
        let base = self.second(bits(22, 16));
        let has_base = base != OFF && !(self.is_rdna() && base == NULL.into());
        let [vector, scalar] = match (space, has_base) {
            (Space::Flat, _) | (Space::Global, false) => [2, 0],
            (Space::Global, true) => [1, 2],
            (_, true) => [0, 1],
            (_, false) => [u8::from(!self.is_rdna() || base != OFF), 0],
        };
        self.instruction.src[Instruction::ADDRESS] = self.vectors(bits(7, 0), vector);
        self.instruction.src[Instruction::BASE] = self.scalars(base, scalar);
        self.finish_access(access, bits(31, 24));
        let goes_to_lds = self.flag(13);
        (!goes_to_lds).then_some(())
    }

    pub(super) fn buffer(&mut self) -> Option<()> {
        let opcode = self.first(bits(24 + u8::from(self.is_rdna()), 18));
        if self.cache_operation(Space::Buffer, opcode).is_some() {
            return Some(());
        }
        let mut access = self.access(Space::Buffer, "MUBUF", opcode)?.access;
        access.offset = self.first(bits(11, 0)) as i32;
        (access.has_offset, access.has_index) = (self.flag(12), self.flag(13));
        access.cache = match self.is_rdna() {
            true => [self.flag(14), self.second(bit(22)) == 1, self.flag(15)],
            false => [self.flag(14), self.flag(17), false],
        };
        let vectors = u8::from(access.has_offset) + u8::from(access.has_index);
        let offset = Some(self.second(bits(31, 24))).filter(|&code| code != 255)?;
        self.instruction.src[Instruction::SCALAR_OFFSET] = self.source(offset, Type::B32)?;
        self.instruction.src[Instruction::ADDRESS] = self.vectors(bits(7, 0), vectors);
        self.instruction.src[Instruction::BASE] = self.scalars(4 * self.second(bits(20, 16)), 4);
        self.finish_access(access, bits(15, 8));
        let (goes_to_lds, has_status) = (self.flag(16), self.second(bit(23)) == 1);
        (!goes_to_lds && !has_status).then_some(())
    }
}
