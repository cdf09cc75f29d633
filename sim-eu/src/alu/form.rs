//! A step as data: what [host code](super::native) needs in order to do the same as its lane loop.

use super::formula::Formula;
use super::loops::{Input, Output};
use crate::flags::{FlagBits, Predication};

pub(super) enum Form {
    Lanes(LaneForm),
    /// Writes the lanes for which a predicate holds to [`CHOICE`](crate::registers::CHOICE).
    Predicate(Predication),
}

pub(super) struct LaneForm {
    /// The [padded](super::host::padded) count of lanes.
    pub lanes: usize,
    pub sources: Vec<(Input, Element)>,
    pub formula: Formula,
    pub modes: Modes,
    pub sink: Sink,
}

/// What each lane of a packed operand has in the registers. A formula sees it as a dword.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Element {
    Byte,
    Word,
    Dword,
    /// One half of a qword.
    LowDword,
    HighDword,
}

impl Element {
    /// The element that has bit `bit` of a `C`.
    pub fn within<C>(bit: u32) -> Self {
        match size_of::<C>() {
            1 => Self::Byte,
            2 => Self::Word,
            4 => Self::Dword,
            _ if bit < 32 => Self::LowDword,
            _ => Self::HighDword,
        }
    }

    /// The bytes from one lane to the next.
    pub fn stride(self) -> usize {
        match self {
            Self::Byte => 1,
            Self::Word => 2,
            Self::Dword => 4,
            Self::LowDword | Self::HighDword => 8,
        }
    }

    /// Where the element starts within its lane's bytes.
    pub fn offset(self) -> usize {
        4 * usize::from(self == Self::HighDword)
    }

    /// The bits of a dword that the element has.
    pub fn bits(self) -> u32 {
        u32::MAX >> (32 - 8 * self.stride().min(4))
    }
}

/// How cr0's modes affect a step.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Modes {
    /// Whether the sources are singles, and whether the result is. These obey the denormal mode.
    pub of_sources: bool,
    pub of_result: bool,
    /// Whether the result depends on the rounding mode.
    pub rounds: bool,
    /// Whether the step obeys the alternate floating-point mode.
    pub is_arithmetic: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Sink {
    Registers(Output, Element),
    /// The outcome of a comparison, as [`Test`](super::loops::Test) leaves it.
    Outcome {
        inversion: u32,
        flag: Option<FlagBits>,
    },
}
