//! Which tables each generation is read by.

use eusim_core::platform::Generation;

use super::{basic, compact, header, send, ternary};

pub(super) struct Encoding {
    pub header: header::Fields,
    pub basic: basic::Fields,
    /// The Align1 form of three-source instructions. `None` on Gen9, which has them in Align16
    /// only.
    pub ternary: Option<ternary::Fields>,
    /// The fields of the sends that have two payloads.
    pub send: send::Fields,
    pub compact: compact::Formats,
    /// The first opcode number of the moves, the logic and the comparisons.
    pub logic_base: u8,
    pub nop: u8,
    pub movi_sources: usize,
    /// A 64-bit immediate takes the bits of the conditional modifier.
    pub immediate64_covers_condition: bool,
    /// A compacted float keeps its 12 highest bits, and only a signed integer is sign-extended.
    pub compacts_immediates_by_type: bool,
    /// A branch's operands are laid out as those of any other instruction, with its target in src1.
    pub branches_have_basic_operands: bool,
}

const GEN9: Encoding = Encoding {
    header: header::GEN9,
    basic: basic::GEN9,
    ternary: None,
    send: send::GEN9,
    compact: compact::GEN9,
    logic_base: 0,
    nop: 0x7e,
    movi_sources: 1,
    immediate64_covers_condition: false,
    compacts_immediates_by_type: false,
    branches_have_basic_operands: true,
};

const GEN11: Encoding = Encoding {
    basic: basic::GEN11,
    ternary: Some(ternary::GEN11),
    compact: compact::GEN11,
    movi_sources: 2,
    ..GEN9
};

const GEN12: Encoding = Encoding {
    header: header::GEN12,
    basic: basic::GEN12,
    ternary: Some(ternary::GEN12),
    send: send::GEN12,
    compact: compact::GEN12,
    logic_base: 0x60,
    nop: 0x60,
    immediate64_covers_condition: true,
    compacts_immediates_by_type: true,
    branches_have_basic_operands: false,
    ..GEN11
};

const XE_HPG: Encoding = Encoding {
    send: send::XE_HPG,
    compact: compact::XE_HPG,
    ..GEN12
};

const XE_HPC: Encoding = Encoding {
    header: header::XE_HPC,
    basic: basic::XE_HPC,
    ternary: Some(ternary::XE_HPC),
    compact: compact::XE_HPC,
    ..XE_HPG
};

const XE2: Encoding = Encoding {
    compact: compact::XE2,
    ..XE_HPC
};

impl Encoding {
    pub fn of(generation: Generation) -> &'static Self {
        match generation {
            Generation::Gen9 => &GEN9,
            Generation::Gen11 => &GEN11,
            Generation::Gen12 => &GEN12,
            Generation::XeHpg => &XE_HPG,
            Generation::XeHpc => &XE_HPC,
            Generation::Xe2 | Generation::Xe3 => &XE2,
        }
    }
}
