//! Why a shader cannot be rebound.

use eusim_core::layout::{FieldKind, LayoutError, WordError};
use eusim_core::size::{Bytes, Grfs};

use crate::verify::{Unproven, Violation};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("the instruction at {:#06x} {what}", at.0)]
    Instruction { at: Bytes, what: &'static str },
    #[error("it reads {0}, which the new layout does not deliver")]
    Undelivered(FieldKind),
    /// A field for which a proposed layout cannot work, and why.
    #[error("the layout cannot work for {0}: {1}")]
    Field(FieldKind, String),
    #[error(
        "the layout cannot work for header: the shader spills, and so needs the whole header in g0"
    )]
    SpillsWithoutHeader,
    #[error(
        "`with` changes what a thread's lanes are or what a field means, which takes a compiler"
    )]
    OtherLanes,
    #[error("`order` names `{0}`, and the payload has no such field")]
    UnknownField(String),
    #[error("the payload alone fills {} registers, and the budget is {}; push less", payload.0, budget.0)]
    PayloadOverBudget { payload: Grfs, budget: Grfs },
    #[error("it does not fit in {} registers, even with all else spilled", budget.0)]
    OverBudget { budget: Grfs, at_least: Grfs },
    #[error("the machine gives no thread {} registers", .0.0)]
    NoAllocation(Grfs),
    #[error("{0}")]
    Limit(&'static str),
    #[error("the new code failed its check at {:#06x}: {cause}; this is a fault of eusim", at.0)]
    Unverified { at: Bytes, cause: Violation },
    #[error("`with`: {0}")]
    Words(#[from] WordError),
    #[error(transparent)]
    Layout(#[from] LayoutError),
}

impl Refusal {
    /// Whether the cause is a proposed layout, and not the shader.
    pub fn is_of_layout(&self) -> bool {
        matches!(self, Self::Field(..) | Self::SpillsWithoutHeader)
    }
}

impl From<Unproven> for Refusal {
    fn from(Unproven { at, cause }: Unproven) -> Self {
        Self::Unverified { at, cause }
    }
}
