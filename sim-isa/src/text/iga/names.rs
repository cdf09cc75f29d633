//! iga's words, where they are not those of Mesa.

use crate::text::names::Names;
use crate::{Condition, DataType, MathFunction};

#[rustfmt::skip]
pub const MATH_FUNCTIONS: Names<MathFunction> = {
    use MathFunction::*;
    Names(&[
        (Inv, "inv"), (Log, "log"), (Exp, "exp"), (Sqrt, "sqt"), (Rsq, "rsqt"), (Sin, "sin"),
        (Cos, "cos"), (Fdiv, "fdiv"), (Pow, "pow"), (IntDivBoth, "idiv"), (IntDivQuotient, "iqot"),
        (IntDivRemainder, "irem"), (Invm, "invm"), (Rsqrtm, "rsqtm"),
    ])
};

#[rustfmt::skip]
pub const SHARED_FUNCTIONS: Names<u8> = Names(&[
    (0, "null"), (1, "ugml"), (2, "smpl"), (3, "gtwy"), (4, "dc2"), (5, "rc"), (6, "urb"),
    (7, "ts"), (7, "btd"), (8, "vme"), (8, "rta"), (9, "dcro"), (10, "dc0"), (11, "pixi"),
    (12, "dc1"), (13, "cre"), (13, "tgm"), (14, "slm"), (15, "ugm"),
]);

/// The conditions that iga has besides those of Mesa 26.2. `eo` is the early out of `invm` and
/// `rsqtm`.
#[rustfmt::skip]
pub const CONDITIONS: Names<Condition> = Names(&[
    (Condition::Overflow, "eo"), (Condition::Zero, "ze"),
]);

/// The types that iga has besides Mesa's in lower case. Each comes with the bits of an element,
/// which for `dpas` can be fewer than eight.
#[rustfmt::skip]
pub const TYPES: Names<(DataType, u8)> = {
    use DataType::*;
    Names(&[
        ((Ub, 1), "u1"), ((Ub, 2), "u2"), ((Ub, 4), "u4"), ((B, 2), "s2"), ((B, 4), "s4"),
        ((Ub, 8), "u8"), ((Uw, 16), "u16"), ((Ud, 32), "u32"), ((Uq, 64), "u64"),
        ((B, 8), "s8"), ((W, 16), "s16"), ((D, 32), "s32"), ((Q, 64), "s64"),
        ((Hf, 16), "f16"), ((Bf, 16), "bf16"), ((F, 32), "f32"), ((Df, 64), "f64"),
    ])
};

/// The architecture registers that Mesa names differently or not at all, with their first numbers.
#[rustfmt::skip]
pub const REGISTERS: Names<u8> = Names(&[
    (0x40, "ce"), (0x50, "msg"), (0x60, "sp"), (0xd0, "fc"), (0xf0, "dbg"),
]);

/// The opcodes of the load/store cache.
#[rustfmt::skip]
pub const LSC_OPERATIONS: Names<u32> = Names(&[
    (0x00, "load"), (0x01, "load_strided"), (0x02, "load_quad"), (0x03, "load_block2d"),
    (0x04, "store"), (0x05, "store_strided"), (0x06, "store_quad"), (0x07, "store_block2d"),
    (0x08, "atomic_iinc"), (0x09, "atomic_idec"), (0x0a, "atomic_load"), (0x0b, "atomic_store"),
    (0x0c, "atomic_iadd"), (0x0d, "atomic_isub"), (0x0e, "atomic_smin"), (0x0f, "atomic_smax"),
    (0x10, "atomic_umin"), (0x11, "atomic_umax"), (0x12, "atomic_icas"), (0x13, "atomic_fadd"),
    (0x14, "atomic_fsub"), (0x15, "atomic_fmin"), (0x16, "atomic_fmax"), (0x17, "atomic_fcas"),
    (0x18, "atomic_and"), (0x19, "atomic_or"), (0x1a, "atomic_xor"),
    (0x1c, "store_uncompressed"), (0x20, "store_uncompressed_quad"),
    (0x28, "atomic_acadd"), (0x29, "atomic_acsub"), (0x2a, "atomic_acstore"),
    (0x31, "load_quad_msrt"), (0x32, "store_quad_msrt"),
]);

#[rustfmt::skip]
pub const LSC_DATA_SIZES: Names<u32> = Names(&[
    (0, "d8"), (1, "d16"), (2, "d32"), (3, "d64"), (4, "d8u32"), (5, "d16u32"), (6, "d16u32h"),
]);

pub const LSC_ADDRESS_SIZES: Names<u32> = Names(&[(1, "a16"), (2, "a32"), (3, "a64")]);

pub const LSC_ADDRESS_TYPES: Names<u32> =
    Names(&[(0, ""), (0, "flat"), (1, "bss"), (2, "ss"), (3, "bti")]);

/// Cache controls for the L1 and then the L3, in Xe2's four bits. XeHPG lacks the lowest bit.
#[rustfmt::skip]
pub const LSC_CACHING: Names<u32> = Names(&[
    (0, "df.df"), (2, "uc.uc"), (4, "uc.ca"), (4, "uc.wb"), (5, "uc.cc"), (6, "ca.uc"),
    (6, "wt.uc"), (8, "ca.ca"), (8, "wt.wb"), (9, "ca.cc"), (10, "st.uc"), (12, "st.ca"),
    (12, "st.wb"), (14, "ri.ca"), (14, "ri.ri"), (14, "wb.wb"),
]);
