//! An ALU instruction while it is lowered, and the values that pass between its steps.

use eusim_core::platform::Generation;
use eusim_core::size::Bytes;
use eusim_isa::{DataType, Destination, Instruction};

use super::loops::Input;
use super::steps::Steps;
use crate::features::RareFeatures;

/// What a value's lanes hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

impl Class {
    pub(super) const fn integer(wide: bool, signed: bool) -> Self {
        match (wide, signed) {
            (false, false) => Self::U32,
            (false, true) => Self::I32,
            (true, false) => Self::U64,
            (true, true) => Self::I64,
        }
    }

    /// The narrowest class that holds every value of `ty`.
    pub(super) const fn of(ty: DataType) -> Self {
        match ty {
            DataType::Df => Self::F64,
            _ if ty.is_float() => Self::F32,
            _ => Self::integer(ty.size() == 8, ty.is_signed_int()),
        }
    }

    pub(super) const fn is_wide(self) -> bool {
        matches!(self, Self::U64 | Self::I64 | Self::F64)
    }

    pub(super) const fn is_signed_int(self) -> bool {
        matches!(self, Self::I32 | Self::I64)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub input: Input,
    pub class: Class,
}

pub(super) struct Alu<'a> {
    pub instruction: &'a Instruction,
    pub dst: Destination,
    pub generation: Generation,
    pub grf_bytes: Bytes,
    pub features: RareFeatures,
    pub steps: Steps,
}
