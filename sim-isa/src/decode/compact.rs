//! Expands a compacted instruction's 64 bits to the native 128.

use super::basic::IMMEDIATE;
use super::compact_tables as tables;
use super::error::{DecodeCause, Decoded};
use super::field::{Field, Word, field};
use super::opcodes::Form;
use super::{Decoder, OPCODE};
use crate::DataType;

/// Fills native bits from compacted ones: as they are, or with the table entry that they index.
#[derive(Clone, Copy)]
struct Step {
    from: Field,
    table: Option<&'static [u64]>,
    to: Field,
}

const fn copy(from: Field, to: Field) -> Step {
    Step {
        from,
        table: None,
        to,
    }
}

const fn look_up(from: Field, table: &'static [u64], to: Field) -> Step {
    Step {
        from,
        table: Some(table),
        to,
    }
}

impl Step {
    const fn with(self, table: &'static [u64]) -> Self {
        look_up(self.from, table, self.to)
    }
}

pub(super) struct Formats {
    basic: Basic,
    ternary: Ternary,
    dpas: Ternary,
}

#[derive(Clone, Copy)]
struct Basic {
    control: Step,
    data_types: Step,
    subregisters: Step,
    src0: Step,
    copied: Step,
    /// `src1` and `src1_number` do not apply if the instruction has an immediate, which takes their
    /// bits.
    src1: Step,
    src1_number: Step,
    immediate: Field,
}

#[derive(Clone, Copy)]
struct Ternary {
    control: Step,
    sources: Step,
    subregisters: Step,
    copied: Step,
}

const GEN9_TERNARY: Ternary = Ternary {
    control: look_up(
        field![9:8],
        tables::GEN9_TERNARY_CONTROL,
        field![36:32, 28:8],
    ),
    sources: look_up(
        field![11:10],
        tables::GEN9_TERNARY_SOURCES,
        field![126:125, 105:104, 84:83, 114:107, 93:86, 72:65, 55:37],
    ),
    subregisters: copy(field![42:34], field![117:115, 96:94, 75:73]),
    // Register numbers, replicate controls, saturation and the breakpoint.
    copied: copy(
        field![63:43, 18:12, 33:32, 28, 31:30],
        field![124:118, 103:97, 82:76, 62:56, 106, 85, 64, 31:30],
    ),
};

pub(super) const GEN9: Formats = Formats {
    basic: Basic {
        control: look_up(
            field![12:8],
            tables::GEN9_CONTROL,
            field![33:31, 23:12, 10:9, 34, 8],
        ),
        data_types: look_up(
            field![17:13],
            tables::GEN9_DATA_TYPES,
            field![63:61, 94:89, 46:35],
        ),
        subregisters: look_up(
            field![22:18],
            tables::GEN9_SUBREGISTERS,
            field![100:96, 68:64, 52:48],
        ),
        src0: look_up(field![34:30], tables::GEN9_SOURCE, field![88:77]),
        // Register numbers, the condition, accumulator write and the breakpoint.
        copied: copy(field![55:40, 27:23, 7], field![76:69, 60:53, 27:24, 28, 30]),
        src1: look_up(field![39:35], tables::GEN9_SOURCE, field![120:109]),
        src1_number: copy(field![63:56], field![108:101]),
        immediate: field![39:35, 63:56],
    },
    ternary: GEN9_TERNARY,
    dpas: GEN9_TERNARY,
};

pub(super) const GEN11: Formats = Formats {
    basic: Basic {
        data_types: GEN9.basic.data_types.with(tables::GEN11_DATA_TYPES),
        ..GEN9.basic
    },
    ..GEN9
};

const GEN12_TERNARY: Ternary = Ternary {
    control: look_up(
        field![28:24],
        tables::GEN12_TERNARY_CONTROL,
        field![95:92, 90:88, 82:80, 50, 48, 42:36, 34:31, 28:16],
    ),
    sources: look_up(
        field![34:30],
        tables::GEN12_TERNARY_SOURCES,
        field![114:112, 98:96, 91, 87:83, 66:64, 47:43, 35],
    ),
    subregisters: look_up(
        field![39:35],
        tables::GEN12_TERNARY_SUBREGISTERS,
        field![119:115, 103:99, 71:67, 55:51],
    ),
    // Register numbers, the scoreboard and the breakpoint.
    copied: copy(
        field![63:40, 23:7],
        field![111:104, 127:120, 79:72, 63:56, 15:8, 30],
    ),
};

pub(super) const GEN12: Formats = Formats {
    basic: Basic {
        control: look_up(
            field![28:24],
            tables::GEN12_CONTROL,
            field![95:92, 34:31, 28:16],
        ),
        data_types: look_up(
            field![34:30],
            tables::GEN12_DATA_TYPES,
            field![98, 91:88, 66, 50:46, 43:35],
        ),
        subregisters: look_up(
            field![39:35],
            tables::GEN12_SUBREGISTERS,
            field![103:99, 71:67, 55:51],
        ),
        src0: look_up(
            field![51:48],
            tables::GEN12_SRC0,
            field![87:80, 65:64, 45:44],
        ),
        copied: copy(field![47:40, 23:7], field![79:72, 63:56, 15:8, 30]),
        src1: look_up(field![55:52], tables::GEN12_SRC1, field![121:112, 97:96]),
        src1_number: copy(field![63:56], field![111:104]),
        immediate: field![63:52],
    },
    ternary: GEN12_TERNARY,
    dpas: GEN12_TERNARY,
};

const XE_HPG_TERNARY: Ternary = Ternary {
    control: look_up(
        field![28:24],
        tables::XE_HPG_TERNARY_CONTROL,
        field![95:92, 90:88, 82:80, 50:48, 42:36, 34:31, 28:16],
    ),
    sources: GEN12_TERNARY.sources.with(tables::XE_HPG_TERNARY_SOURCES),
    ..GEN12_TERNARY
};

pub(super) const XE_HPG: Formats = Formats {
    basic: Basic {
        src0: GEN12.basic.src0.with(tables::XE_HPG_SRC0),
        src1: GEN12.basic.src1.with(tables::XE_HPG_SRC1),
        ..GEN12.basic
    },
    ternary: XE_HPG_TERNARY,
    dpas: XE_HPG_TERNARY,
};

const XE2_TERNARY: Ternary = Ternary {
    control: look_up(
        field![21:18],
        tables::XE2_TERNARY_CONTROL,
        field![95:92, 90:88, 82:80, 50:48, 42:36, 34, 32:31, 28:18],
    ),
    sources: look_up(
        field![25:22],
        tables::XE2_TERNARY_SOURCES,
        GEN12_TERNARY.sources.to,
    ),
    subregisters: look_up(
        field![31:30, 28:26],
        tables::XE2_TERNARY_SUBREGISTERS,
        GEN12_TERNARY.subregisters.to,
    ),
    copied: copy(
        field![63:32, 17:7],
        field![111:104, 127:120, 79:72, 63:56, 17:8, 30],
    ),
};

pub(super) const XE2: Formats = Formats {
    basic: Basic {
        control: look_up(
            field![22:18],
            tables::XE2_CONTROL,
            field![95:92, 34, 32:31, 28:18],
        ),
        data_types: look_up(
            field![31:30, 28:26],
            tables::XE2_DATA_TYPES,
            GEN12.basic.data_types.to,
        ),
        subregisters: look_up(
            field![51:48],
            tables::XE2_SUBREGISTERS,
            field![87, 71:67, 55:51, 33],
        ),
        src0: look_up(field![25:23], tables::XE2_SRC0, field![86:80, 65:64, 45:44]),
        copied: copy(field![47:32, 17:7], field![79:72, 63:56, 17:8, 30]),
        src1: look_up(
            field![55:52],
            tables::XE2_SRC1,
            field![121:120, 118:112, 103:99, 97:96],
        ),
        ..GEN12.basic
    },
    ternary: XE2_TERNARY,
    dpas: Ternary {
        control: XE2_TERNARY.control.with(tables::XE2_DPAS_CONTROL),
        sources: XE2_TERNARY.sources.with(tables::XE2_DPAS_SOURCES),
        ..XE2_TERNARY
    },
};

/// Ponte Vecchio has Xe2's formats, with other entries in most tables.
pub(super) const XE_HPC: Formats = Formats {
    basic: Basic {
        control: XE2.basic.control.with(tables::XE_HPC_CONTROL),
        data_types: XE2.basic.data_types.with(tables::XE_HPC_DATA_TYPES),
        subregisters: XE2.basic.subregisters.with(tables::XE_HPC_SUBREGISTERS),
        src0: XE2.basic.src0.with(tables::XE_HPC_SRC0),
        src1: XE2.basic.src1.with(tables::XE_HPC_SRC1),
        ..XE2.basic
    },
    ternary: Ternary {
        control: XE2.ternary.control.with(tables::XE_HPC_TERNARY_CONTROL),
        sources: XE2.ternary.sources.with(tables::XE_HPC_TERNARY_SOURCES),
        subregisters: XE_HPC_TERNARY_SUBREGISTERS,
        ..XE2.ternary
    },
    dpas: Ternary {
        subregisters: XE_HPC_TERNARY_SUBREGISTERS,
        ..XE2.dpas
    },
};

const XE_HPC_TERNARY_SUBREGISTERS: Step = XE2_TERNARY
    .subregisters
    .with(tables::XE_HPC_TERNARY_SUBREGISTERS);

impl Decoder {
    /// The native bits of the compacted instruction that `self` holds.
    pub(super) fn expand(&self, form: Form) -> Decoded<Word> {
        let formats = &self.encoding.compact;
        let opcode = Word(self.word.get(OPCODE).into());
        let ternary = |format: &Ternary| {
            self.apply(
                opcode,
                &[
                    format.control,
                    format.sources,
                    format.subregisters,
                    format.copied,
                ],
            )
        };
        match form {
            Form::Ternary(_) | Form::Bfn => ternary(&formats.ternary),
            Form::Dpas { .. } => ternary(&formats.dpas),
            _ => self.expand_basic(opcode, &formats.basic),
        }
    }

    fn expand_basic(&self, opcode: Word, format: &Basic) -> Decoded<Word> {
        let steps = [
            format.control,
            format.data_types,
            format.subregisters,
            format.src0,
            format.copied,
        ];
        let mut word = self.apply(opcode, &steps)?;
        let native = Decoder { word, ..*self };
        let Some(ty) = native.immediate_type(usize::from(!native.is_immediate(0)))? else {
            return self.apply(word, &[format.src1, format.src1_number]);
        };
        let bits = self.word.get(format.immediate);
        let extended = self.word.signed(format.immediate) as u32;
        let value = match ty {
            _ if ty.size() == 8 => {
                return Err(DecodeCause::Malformed(
                    "a compacted immediate is 64 bits wide",
                ));
            }
            _ if !self.encoding.compacts_immediates_by_type => extended,
            DataType::F => bits << 20,
            DataType::Hf => bits << 4,
            DataType::D | DataType::W => extended,
            _ => bits,
        };
        word.set(IMMEDIATE, value.into());
        Ok(word)
    }

    fn apply(&self, mut native: Word, steps: &[Step]) -> Decoded<Word> {
        for step in steps {
            let value = self.word.wide(step.from);
            let entry = step
                .table
                .map_or(Some(value), |table| table.get(value as usize).copied());
            let reserved = DecodeCause::Reserved {
                field: "compaction index",
                value: value as u32,
            };
            native.set(step.to, entry.ok_or(reserved)?);
        }
        Ok(native)
    }
}
