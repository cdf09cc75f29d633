//! Proves that rebound code computes what the old code did.
//!
//! Each pass hands over two programs, and says which instruction came from which. The proofs use
//! nothing else of this crate: they work out operands, dependences and jumps for themselves, from
//! the instruction set's own dataflow. So a mistake in a pass cannot also be made in its check.
//!
//! The verifier proves the new order, allocation and recomputed values. It does not prove the added
//! loads, the removal of spills, or the scoreboard's annotations: only a check and the results test
//! those.

mod allocation;
mod listing;
mod locations;
mod order;
mod repeats;
#[cfg(test)]
mod tests;

use eusim_core::size::Bytes;

pub use self::allocation::AllocationProof;
pub use self::listing::Listing;
pub use self::order::OrderProof;
pub use self::repeats::{RepeatProof, Step};

/// A proof that failed, at an offset of the new code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unproven {
    pub at: Bytes,
    pub cause: Violation,
}

/// How rebound code fails to match the old code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    #[error("g{register} may not hold what g{old} did")]
    LostValue { register: usize, old: u16 },
    #[error("g{register} may not hold r0")]
    LostHeader { register: usize },
    #[error("g{register} is over the budget")]
    OverBudget { register: usize },
    #[error("the instructions are not the old ones")]
    OtherInstructions,
    #[error("the instruction has changed")]
    ChangedInstruction,
    #[error("the jump has another target")]
    ChangedTarget,
    #[error("the thread's last message is too low in the file")]
    LowEndOfThread,
    #[error("a wide result lands on a source")]
    ResultOnSource,
    #[error("a message is neither a spill nor a fill")]
    StrayMessage,
    #[error("a message goes to no slot of its own")]
    StraySlot,
    #[error("an added instruction changes a flag or an accumulator")]
    StrayEffect,
    #[error("the instruction has left its basic block")]
    LeftBlock,
    #[error("the instruction has passed one that it depends on")]
    BrokenDependence,
    #[error("an instruction that is repeated or left out does more than compute a value")]
    Impure,
    #[error("a repeated instruction may not give the value that it first gave")]
    Unavailable,
}
