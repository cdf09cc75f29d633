//! Why a shader cannot be rebound.

use eusim_core::layout::{FieldKind, LayoutError, WordError};
use eusim_core::size::{Bytes, Grfs};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error("the instruction at {:#06x} {what}", at.0)]
    Instruction { at: Bytes, what: &'static str },
    #[error("it reads {0}, which the new layout does not deliver")]
    Undelivered(FieldKind),
    #[error("the new layout puts {0} elsewhere within its register")]
    Repacked(FieldKind),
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
    #[error("the new allocation failed its check at {:#06x}: {cause}; this is a fault of eusim", at.0)]
    Unverified { at: Bytes, cause: String },
    #[error("`with`: {0}")]
    Words(#[from] WordError),
    #[error(transparent)]
    Layout(#[from] LayoutError),
}
