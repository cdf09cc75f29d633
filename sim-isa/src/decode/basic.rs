//! Instructions with up to two sources.

use super::error::{DecodeCause, Decoded};
use super::field::{Field, field};
use super::register::Types;
use super::{Decoder, choices};
use crate::DataType::{self, *};
use crate::{
    Condition, Destination, Instruction, Location, MathFunction, Opcode, Region, RegisterSource,
    Select, Source, SyncFunction,
};

pub(super) struct Fields {
    pub dst: Operand,
    pub src: [Operand; 2],
    register_types: Types,
    immediate_types: Types,
    immediate64: Field,
}

/// The fields of one operand. A destination has no modifiers, vertical stride or width, and is
/// never immediate.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    immediate: Field,
    pub is_grf: Field,
    ty: Field,
    pub indirect: Field,
    pub number: Field,
    pub byte: Field,
    address: Field,
    address_offset: Field,
    vertical: Field,
    width: Field,
    horizontal: Field,
    negate: Field,
    abs: Field,
    /// The swizzle, or the write mask.
    channels: Field,
    math_macro: Field,
}

pub(super) const IMMEDIATE: Field = field![127:96];

const ABSENT: Operand = Operand {
    immediate: field![],
    is_grf: field![],
    ty: field![],
    indirect: field![],
    number: field![],
    byte: field![],
    address: field![],
    address_offset: field![],
    vertical: field![],
    width: field![],
    horizontal: field![],
    negate: field![],
    abs: field![],
    channels: field![],
    math_macro: field![],
};

pub(super) const GEN9: Fields = Fields {
    dst: Operand {
        is_grf: field![35],
        ty: field![40:37],
        indirect: field![63],
        number: field![60:53],
        byte: field![52:48],
        address: field![60:57],
        address_offset: field![47, 56:48],
        horizontal: field![62:61],
        channels: field![51:48],
        math_macro: field![51:48],
        ..ABSENT
    },
    src: [
        Operand {
            immediate: field![42],
            is_grf: field![41],
            ty: field![46:43],
            indirect: field![79],
            number: field![76:69],
            byte: field![68:64],
            address: field![76:73],
            address_offset: field![95, 72:64],
            vertical: field![88:85],
            width: field![84:82],
            horizontal: field![81:80],
            negate: field![78],
            abs: field![77],
            channels: field![83:80, 67:64],
            math_macro: field![67:64],
        },
        Operand {
            immediate: field![90],
            is_grf: field![89],
            ty: field![94:91],
            indirect: field![111],
            number: field![108:101],
            byte: field![100:96],
            address: field![108:105],
            address_offset: field![121, 104:96],
            vertical: field![120:117],
            width: field![116:114],
            horizontal: field![113:112],
            negate: field![110],
            abs: field![109],
            channels: field![115:112, 99:96],
            math_macro: field![99:96],
        },
    ],
    register_types: choices![Ud D Uw W Ub B Df F Uq Q Hf],
    immediate_types: choices![Ud D Uw W Uv Vf V F Uq Q Df Hf],
    immediate64: field![127:64],
};

pub(super) const GEN11: Fields = Fields {
    register_types: choices![Ud D Uw W Ub B Uq Q Hf F Df Nf],
    immediate_types: choices![Ud D Uw W Uv V Uq Q Hf F Df Vf],
    ..GEN9
};

pub(super) const GEN12: Fields = Fields {
    dst: Operand {
        is_grf: field![50],
        ty: field![39:36],
        indirect: field![35],
        number: field![63:56],
        byte: field![55:51],
        address: field![63:60],
        address_offset: field![59:50],
        horizontal: field![49:48],
        math_macro: field![54:51],
        ..ABSENT
    },
    src: [
        Operand {
            immediate: field![46],
            is_grf: field![66],
            ty: field![43:40],
            indirect: field![80],
            number: field![79:72],
            byte: field![71:67],
            address: field![79:76],
            address_offset: field![75:66],
            vertical: field![87:84],
            width: field![83:81],
            horizontal: field![65:64],
            negate: field![45],
            abs: field![44],
            math_macro: field![70:67],
            ..ABSENT
        },
        Operand {
            immediate: field![47],
            is_grf: field![98],
            ty: field![91:88],
            indirect: field![112],
            number: field![111:104],
            byte: field![103:99],
            address: field![111:108],
            address_offset: field![107:98],
            vertical: field![119:116],
            width: field![115:113],
            horizontal: field![97:96],
            negate: field![121],
            abs: field![120],
            math_macro: field![102:99],
            ..ABSENT
        },
    ],
    register_types: choices![Ub Uw Ud Uq B W D Q _ Hf F Df _ Bf],
    immediate_types: choices![Uv Uw Ud Uq V W D Q Vf Hf F Df],
    immediate64: field![95:64, 127:96],
};

/// Offsets within 64-byte registers take one more bit, for which src1 has no room.
pub(super) const XE_HPC: Fields = Fields {
    dst: Operand {
        byte: field![55:51, 33],
        address_offset: field![59:50, 33],
        ..GEN12.dst
    },
    src: [
        Operand {
            byte: field![71:67, 87],
            address_offset: field![75:66, 87],
            vertical: field![86:84],
            ..GEN12.src[0]
        },
        Operand {
            byte: field![103:99].times(2),
            address_offset: field![107:98].times(2),
            vertical: field![118:116],
            ..GEN12.src[1]
        },
    ],
    register_types: choices![Ub Uw Ud Uq B W D Q Bf8 Hf F Df Hf8 Bf Tf32],
    ..GEN12
};

impl Decoder {
    pub(super) fn basic(&self, opcode: Opcode, sources: usize) -> Decoded<Instruction> {
        let covered = self.encoding.immediate64_covers_condition
            && self.immediate_type(0)?.is_some_and(|ty| ty.size() == 8);
        let condition = if covered { None } else { self.condition()? };
        self.with_operands(self.header(opcode, condition)?, sources, false)
    }

    pub(super) fn math(&self) -> Decoded<Instruction> {
        use MathFunction::*;
        let table = choices![_ Inv Log Exp Sqrt Rsq Sin Cos _ Fdiv Pow IntDivBoth IntDivQuotient IntDivRemainder Invm Rsqrtm];
        let function = self.pick("math function", self.encoding.header.function, table)?;
        let is_macro = matches!(function, Invm | Rsqrtm);
        // A function of one source still encodes a null src1, unless an immediate covers it.
        let unary = matches!(function, Inv | Log | Exp | Sqrt | Rsq | Sin | Cos);
        let sources = if function == Rsqrtm || unary && self.is_immediate(0) {
            1
        } else {
            2
        };
        let early_out = is_macro.then_some(Condition::Overflow);
        self.with_operands(
            self.header(Opcode::Math(function), early_out)?,
            sources,
            is_macro,
        )
    }

    pub(super) fn sync(&self) -> Decoded<Instruction> {
        use SyncFunction::*;
        let table = choices![Nop _ Allrd Allwr _ _ _ _ _ _ _ _ Flush Fence Bar Host];
        let function = self.pick("sync function", self.encoding.header.function, table)?;
        Ok(Instruction {
            src: [Some(self.source(0, false)?), None, None],
            ..self.header(Opcode::Sync(function), None)?
        })
    }

    fn with_operands(
        &self,
        mut instruction: Instruction,
        sources: usize,
        is_macro: bool,
    ) -> Decoded<Instruction> {
        instruction.dst = Some(self.destination(is_macro)?);
        for index in 0..sources {
            instruction.src[index] = Some(self.source(index, is_macro)?);
        }
        match instruction.src {
            [Some(Source::Immediate { .. }), Some(_), _] => Err(DecodeCause::Malformed(
                "src0 of two sources is an immediate",
            )),
            [_, Some(Source::Immediate { ty, .. }), _] if ty.size() == 8 => {
                Err(DecodeCause::Malformed("src1 is a 64-bit immediate"))
            }
            _ => Ok(instruction),
        }
    }

    pub(super) fn is_immediate(&self, index: usize) -> bool {
        self.word.is_set(self.encoding.basic.src[index].immediate)
    }

    /// The type of a source, if it is an immediate.
    pub(super) fn immediate_type(&self, index: usize) -> Decoded<Option<DataType>> {
        let fields = &self.encoding.basic;
        let ty = || {
            self.pick(
                "immediate type",
                fields.src[index].ty,
                fields.immediate_types,
            )
        };
        self.is_immediate(index).then(ty).transpose()
    }

    pub(super) fn destination(&self, is_macro: bool) -> Decoded<Destination> {
        let fields = &self.encoding.basic.dst;
        let ty = self.register_type(fields)?;
        let (stride, select) = if is_macro {
            (1, self.math_macro(fields.math_macro)?)
        } else if self.is_align16() {
            (1, self.write_mask(fields.channels, ty)?)
        } else {
            let stride = self.pick("destination stride", fields.horizontal, choices![_ 1 2 4])?;
            (stride, Select::None)
        };
        Ok(Destination {
            location: self.location(fields, is_macro),
            ty,
            stride,
            select,
        })
    }

    pub(super) fn source(&self, index: usize, is_macro: bool) -> Decoded<Source> {
        if let Some(ty) = self.immediate_type(index)? {
            let wide = self.encoding.basic.immediate64;
            return Ok(self.immediate(if ty.size() == 8 { wide } else { IMMEDIATE }, ty));
        }
        let fields = &self.encoding.basic.src[index];
        let ty = self.register_type(fields)?;
        let select = if is_macro {
            self.math_macro(fields.math_macro)?
        } else if self.is_align16() {
            self.swizzle(fields.channels, ty)?
        } else {
            Select::None
        };
        let region = if is_macro && self.is_align16() {
            Region::new(4, 4, 1)
        } else {
            self.region(fields)?
        };
        Ok(Source::Register(RegisterSource {
            location: self.location(fields, is_macro),
            ty,
            region,
            negate: self.word.is_set(fields.negate),
            abs: self.word.is_set(fields.abs),
            select,
        }))
    }

    pub(super) fn is_align16(&self) -> bool {
        self.word.is_set(self.encoding.header.align16)
    }

    pub(super) fn register_type(&self, fields: &Operand) -> Decoded<DataType> {
        self.pick(
            "register type",
            fields.ty,
            self.encoding.basic.register_types,
        )
    }

    pub(super) fn location(&self, fields: &Operand, is_macro: bool) -> Location {
        let word = self.word;
        // Channel selects and math macro registers take the place of an offset's low bits.
        let kept = if self.is_align16() {
            !0xf
        } else if is_macro {
            0
        } else {
            !0
        };
        if word.is_set(fields.indirect) {
            let offset = word.signed(fields.address_offset) as i16 & kept;
            Location::Indirect {
                address: word.byte(fields.address),
                offset,
            }
        } else {
            self.direct(
                word.is_set(fields.is_grf),
                fields.number,
                word.byte(fields.byte) & kept as u8,
            )
        }
    }

    pub(super) fn region(&self, fields: &Operand) -> Decoded<Region> {
        let all_ones = (1 << fields.vertical.width()) - 1;
        let row_addresses =
            self.word.is_set(fields.indirect) && self.word.get(fields.vertical) == all_ones;
        let vertical = || {
            self.pick(
                "vertical stride",
                fields.vertical,
                choices![0 1 2 4 8 16 32],
            )
        };
        if self.is_align16() {
            return Ok(Region::new(vertical()?, 4, 1));
        }
        Ok(Region {
            vertical: (!row_addresses).then(vertical).transpose()?,
            width: self.pick("region width", fields.width, choices![1 2 4 8 16])?,
            horizontal: self.horizontal_stride(fields.horizontal),
        })
    }

    pub(super) fn horizontal_stride(&self, field: Field) -> u8 {
        (1 << self.word.byte(field)) >> 1
    }
}
