//! Why a kernel cannot be launched, or why its waves stop.

use eusim_core::finding::Witness;
use eusim_units::UnitError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the code object is damaged: {0}")]
    Damaged(String),
    #[error("{0} is not modelled")]
    NotModelled(String),
    #[error(
        "the code object is for another GPU (EF_AMDGPU_MACH {0:#x}); eusim has gfx906 and gfx1030"
    )]
    OtherMachine(u32),
    #[error(
        "the symbol `{0}` is undefined; link the library that has it, or give a value in [relocations]"
    )]
    Undefined(String),
    /// A word of `--with`, and what is wrong with it.
    #[error("`{0}`: {1}")]
    Word(String, String),
    #[error("no GPU can launch this: {0}")]
    Forbidden(String),
    #[error("{0}")]
    OverLimit(String),
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Memory(#[from] UnitError),
    #[error("{0} is not modelled")]
    NotModelled(String),
    #[error("the wave goes to {0:#x}, where no instruction starts")]
    WildJump(u64),
    #[error("the wave traps")]
    Trap,
    #[error(
        "no wave has ended in {0} instructions: the kernel may loop for ever; `instruction_limit` sets the limit"
    )]
    InstructionLimit(u64),
    #[error("interrupted")]
    Interrupted,
}

/// The early end of a dispatch.
#[derive(Debug, thiserror::Error)]
#[error("{fault}\n  in {wave}, at {offset:#x}: {instruction}")]
pub struct Stop {
    pub fault: Fault,
    pub wave: Witness,
    pub offset: u32,
    pub instruction: String,
}
