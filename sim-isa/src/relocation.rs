//! A place in a shader where its driver fills in an address, and what that address is of.

use eusim_core::size::Bytes;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// The section that is patched, or `None` to patch the immediate of an instruction.
    pub section: Option<usize>,
    pub offset: Bytes,
    pub part: AddressPart,
    pub target: Target,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressPart {
    Whole,
    Low,
    High,
    /// The lowest 16 bits.
    Word,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Section(usize),
    /// A symbol that the file does not define. Mesa's placeholders have no names, so they go by
    /// their order in the code: `placeholder0`, `placeholder1`.
    External(String),
    /// The start of the shader's own program, which lies at the instruction base.
    Program,
    /// No symbol: the value is zero.
    Nothing,
    /// A relocation that is not modelled, with a description of what it asks for.
    Refused(String),
}

/// The symbol for the distance from the pointer in r0 to the cross-thread data.
pub const CROSS_THREAD_OFFSET: &str = "__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0";
/// The symbol for the distance from the cross-thread data in memory to the per-thread data.
pub const PER_THREAD_OFFSET: &str = "__INTEL_PER_THREAD_OFF";
