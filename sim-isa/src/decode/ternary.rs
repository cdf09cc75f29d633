//! Three-source instructions.

use super::error::{DecodeCause, Decoded};
use super::field::{Field, field};
use super::register::Types;
use super::{Decoder, choices};
use crate::DataType::{self, *};
use crate::{
    Condition, Destination, Instruction, Location, Opcode, Region, RegisterSource, Select, Source,
    Systolic,
};

/// The fields of the Align1 form.
pub(super) struct Fields {
    dst: Operand,
    src: [Operand; 3],
    /// The value of an operand's `file` that means a general register.
    grf: u32,
    /// The bit that gives the execution type, and with it the meaning of each operand's type.
    is_float: Field,
    integer_types: Types,
    float_types: Types,
    vertical_strides: [u8; 4],
}

#[derive(Clone, Copy)]
struct Operand {
    is_immediate: Field,
    immediate: Field,
    file: Field,
    ty: Field,
    number: Field,
    byte: Field,
    /// Empty for the destination and for src2, which encode no vertical stride.
    vertical: Field,
    horizontal: Field,
    /// Two bits: negate, then absolute value.
    modifiers: Field,
    math_macro: Field,
}

pub(super) const GEN11: Fields = Fields {
    dst: Operand {
        is_immediate: field![],
        immediate: field![],
        file: field![36],
        ty: field![48:46],
        number: field![63:56],
        byte: field![55:54].times(8),
        vertical: field![],
        horizontal: field![49],
        modifiers: field![],
        math_macro: field![55:52],
    },
    src: [
        Operand {
            is_immediate: field![43],
            immediate: field![82:67],
            file: field![43],
            ty: field![66:64],
            number: field![83:76],
            byte: field![75:71],
            vertical: field![68:67],
            horizontal: field![70:69],
            modifiers: field![38:37],
            math_macro: field![75:72],
        },
        Operand {
            is_immediate: field![],
            immediate: field![],
            file: field![44],
            ty: field![87:85],
            number: field![104:97],
            byte: field![96:92],
            vertical: field![89:88],
            horizontal: field![91:90],
            modifiers: field![40:39],
            math_macro: field![96:93],
        },
        Operand {
            is_immediate: field![45],
            immediate: field![124:109],
            file: field![45],
            ty: field![108:106],
            number: field![125:118],
            byte: field![117:113],
            vertical: field![],
            horizontal: field![112:111],
            modifiers: field![42:41],
            math_macro: field![117:114],
        },
    ],
    grf: 0,
    is_float: field![35],
    integer_types: choices![Ud D Uw W Ub B],
    float_types: choices![Hf F Df Nf],
    vertical_strides: [0, 2, 4, 8],
};

pub(super) const GEN12: Fields = Fields {
    dst: Operand {
        file: field![50],
        ty: field![38:36],
        byte: field![55:51],
        horizontal: field![48],
        math_macro: field![54:51],
        ..GEN11.dst
    },
    src: [
        Operand {
            is_immediate: field![46],
            immediate: field![79:64],
            file: field![66],
            ty: field![42:40],
            number: field![79:72],
            byte: field![71:67],
            vertical: field![43, 35],
            horizontal: field![65:64],
            modifiers: field![45:44],
            math_macro: field![70:67],
        },
        Operand {
            file: field![98],
            ty: field![90:88],
            number: field![111:104],
            byte: field![103:99],
            vertical: field![91, 83],
            horizontal: field![97:96],
            modifiers: field![87:86],
            math_macro: field![102:99],
            ..GEN11.src[1]
        },
        Operand {
            is_immediate: field![47],
            immediate: field![127:112],
            file: field![114],
            ty: field![82:80],
            number: field![127:120],
            byte: field![119:115],
            vertical: field![],
            horizontal: field![113:112],
            modifiers: field![85:84],
            math_macro: field![118:115],
        },
    ],
    grf: 1,
    is_float: field![39],
    integer_types: choices![Ub Uw Ud Uq B W D Q],
    float_types: choices![_ Hf F Df _ Bf],
    vertical_strides: [0, 1, 4, 8],
};

pub(super) const XE_HPC: Fields = Fields {
    dst: GEN12.dst.in_words(),
    src: [
        GEN12.src[0].in_words(),
        GEN12.src[1].in_words(),
        GEN12.src[2].in_words(),
    ],
    float_types: choices![Bf8 Hf F Df Hf8 Bf Tf32],
    ..GEN12
};

impl Operand {
    const fn in_words(self) -> Self {
        Self {
            byte: self.byte.times(2),
            ..self
        }
    }
}

/// `bfn` keeps its truth table where others have their condition and two sources' modifiers.
const BFN_TABLE: Field = field![95:92, 87:84];
const BFN_CONDITION: Field = field![45:44];

const DPAS_DEPTH: Field = field![49:48];
const DPAS_REPEAT: Field = field![45:43];
const DPAS_SUB_BYTE: [Field; 2] = [field![87:86], field![85:84]];

/// A source of the Align16 form, which is always a general register.
struct Align16Source {
    number: Field,
    byte: Field,
    replicate: Field,
    swizzle: Field,
    math_macro: Field,
    /// Chooses between the two float types, where src0 has one of them.
    is_half: Option<Field>,
}

const ALIGN16_TYPES: Types = choices![F D Ud Df Hf];
const ALIGN16_DST_TYPE: Field = field![48:46];
const ALIGN16_DST_BYTE: Field = field![55:53].times(4);
const ALIGN16_WRITE_MASK: Field = field![52:49];
const ALIGN16_SOURCE_TYPE: Field = field![45:43];
const ALIGN16_SOURCES: [Align16Source; 3] = [
    Align16Source {
        number: field![83:76],
        byte: field![75:73, 84].times(2),
        replicate: field![64],
        swizzle: field![72:65],
        math_macro: field![68:65],
        is_half: None,
    },
    Align16Source {
        number: field![104:97],
        byte: field![96:94, 105].times(2),
        replicate: field![85],
        swizzle: field![93:86],
        math_macro: field![89:86],
        is_half: Some(field![36]),
    },
    Align16Source {
        number: field![125:118],
        byte: field![117:115, 126].times(2),
        replicate: field![106],
        swizzle: field![114:107],
        math_macro: field![110:107],
        is_half: Some(field![35]),
    },
];

impl Decoder {
    pub(super) fn ternary(&self, opcode: Opcode) -> Decoded<Instruction> {
        let header = self.header(opcode, self.condition()?)?;
        if self.is_align16() {
            self.align16(header)
        } else {
            self.align1(header)
        }
    }

    pub(super) fn bfn(&self) -> Decoded<Instruction> {
        use Condition::{Greater, Less, Zero};
        let conditions = [None, Some(Zero), Some(Greater), Some(Less)];
        let condition = conditions[self.word.get(BFN_CONDITION) as usize];
        self.align1(self.header(Opcode::Bfn(self.word.byte(BFN_TABLE)), condition)?)
    }

    pub(super) fn dpas(&self, is_shared: bool) -> Decoded<Instruction> {
        let fields = self.align1_fields()?;
        let element_bits = |index: usize| {
            let whole = 8 * self.align1_type(fields, &fields.src[index + 1])?.size() as u8;
            self.pick(
                "sub-byte precision",
                DPAS_SUB_BYTE[index],
                choices![whole 4 2 1],
            )
        };
        let systolic = Systolic {
            depth: self.pick("systolic depth", DPAS_DEPTH, choices![16 2 4 8])?,
            repeat: self.word.byte(DPAS_REPEAT) + 1,
            element_bits: [element_bits(0)?, element_bits(1)?],
            is_shared,
        };
        self.align1(self.header(Opcode::Dpas(systolic), None)?)
    }

    fn align1_fields(&self) -> Decoded<&'static Fields> {
        let cause = DecodeCause::Malformed("a three-source instruction is not in Align16");
        self.encoding.ternary.as_ref().ok_or(cause)
    }

    fn align1(&self, mut instruction: Instruction) -> Decoded<Instruction> {
        let (fields, opcode) = (self.align1_fields()?, instruction.opcode);
        let (location, select) = self.align1_place(fields, &fields.dst, opcode)?;
        let packed = matches!(opcode, Opcode::Dpas(_));
        instruction.dst = Some(Destination {
            location,
            ty: self.align1_type(fields, &fields.dst)?,
            stride: if packed {
                1
            } else {
                1 + self.word.byte(fields.dst.horizontal)
            },
            select,
        });
        for (slot, source) in instruction.src.iter_mut().zip(&fields.src) {
            *slot = Some(self.align1_source(fields, source, opcode)?);
        }
        Ok(instruction)
    }

    fn align1_source(&self, fields: &Fields, source: &Operand, opcode: Opcode) -> Decoded<Source> {
        let ty = self.align1_type(fields, source)?;
        // Gen11 has one bit for "not a general register", and only the accumulator holds NF.
        if self.word.is_set(source.is_immediate) && ty != Nf {
            let bits = match ty {
                // iga allows a dword or qword immediate here, whose value is the field's 16 bits,
                // sign-extended.
                D | Q => self.word.signed(source.immediate) as u64,
                _ if ty.is_float() && ty.size() != 2 => {
                    return Err(DecodeCause::Malformed(
                        "a three-source float immediate is not 16 bits wide",
                    ));
                }
                _ => self.word.wide(source.immediate),
            };
            let bits = bits & u64::MAX >> (64 - 8 * ty.size());
            return Ok(Source::Immediate { ty, bits });
        }
        let (location, select) = self.align1_place(fields, source, opcode)?;
        let (region, modifiers) = match opcode {
            Opcode::Dpas(_) => (Region::new(1, 1, 0), 0),
            Opcode::Bfn(_) => (self.implied_region(fields, source)?, 0),
            _ => (
                self.implied_region(fields, source)?,
                self.word.get(source.modifiers),
            ),
        };
        let (negate, abs) = (modifiers & 2 != 0, modifiers & 1 != 0);
        Ok(Source::Register(RegisterSource {
            location,
            ty,
            region,
            negate,
            abs,
            select,
        }))
    }

    fn align1_type(&self, fields: &Fields, operand: &Operand) -> Decoded<DataType> {
        let is_float = self.word.is_set(fields.is_float);
        let types = if is_float {
            fields.float_types
        } else {
            fields.integer_types
        };
        self.pick("three-source type", operand.ty, types)
    }

    fn align1_place(
        &self,
        fields: &Fields,
        operand: &Operand,
        opcode: Opcode,
    ) -> Decoded<(Location, Select)> {
        let is_grf = self.word.get(operand.file) == fields.grf;
        let (byte, select) = match opcode {
            Opcode::Madm => (0, self.math_macro(operand.math_macro)?),
            _ => (self.word.byte(operand.byte), Select::None),
        };
        Ok((self.direct(is_grf, operand.number, byte), select))
    }

    /// A three-source operand's region. The width is never encoded, nor is src2's vertical stride.
    fn implied_region(&self, fields: &Fields, source: &Operand) -> Decoded<Region> {
        let horizontal = self.horizontal_stride(source.horizontal);
        let vertical = match source.vertical.width() {
            0 => horizontal,
            _ => fields.vertical_strides[self.word.get(source.vertical) as usize],
        };
        let width = vertical.checked_div(horizontal).unwrap_or(vertical.max(1));
        if width == 0 {
            return Err(DecodeCause::Malformed(
                "a three-source region's horizontal stride exceeds its vertical one",
            ));
        }
        Ok(Region::new(vertical, width, horizontal))
    }

    fn align16(&self, mut instruction: Instruction) -> Decoded<Instruction> {
        let word = self.word;
        let is_macro = instruction.opcode == Opcode::Madm;
        let ty = self.pick("three-source type", ALIGN16_DST_TYPE, ALIGN16_TYPES)?;
        instruction.dst = Some(Destination {
            location: self.direct(true, GEN11.dst.number, word.byte(ALIGN16_DST_BYTE)),
            ty,
            stride: 1,
            select: if is_macro {
                self.math_macro(ALIGN16_WRITE_MASK)?
            } else {
                self.write_mask(ALIGN16_WRITE_MASK, ty)?
            },
        });
        let shared_type = self.pick("three-source type", ALIGN16_SOURCE_TYPE, ALIGN16_TYPES)?;
        for (index, source) in ALIGN16_SOURCES.iter().enumerate() {
            let ty = match (shared_type, source.is_half) {
                (F | Hf, Some(is_half)) if word.is_set(is_half) => Hf,
                (F | Hf, Some(_)) => F,
                _ => shared_type,
            };
            let (region, select) = if is_macro {
                (Region::new(4, 4, 1), self.math_macro(source.math_macro)?)
            } else if word.is_set(source.replicate) {
                (Region::SCALAR, Select::None)
            } else {
                (Region::new(4, 4, 1), self.swizzle(source.swizzle, ty)?)
            };
            let modifiers = word.get(GEN11.src[index].modifiers);
            instruction.src[index] = Some(Source::Register(RegisterSource {
                location: self.direct(true, source.number, word.byte(source.byte)),
                ty,
                region,
                negate: modifiers & 2 != 0,
                abs: modifiers & 1 != 0,
                select,
            }));
        }
        Ok(instruction)
    }
}
