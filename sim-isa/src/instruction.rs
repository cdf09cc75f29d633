//! The one instruction model, for every generation.

use eusim_core::size::Grfs;

use crate::{Destination, Location, Opcode, Register, Source, Swsb};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub opcode: Opcode,
    pub exec_size: u8,
    /// The thread's channel that is the instruction's lane 0.
    pub channel_offset: u8,
    /// NoMask, or `WE_all`.
    pub no_mask: bool,
    pub predicate: Option<Predicate>,
    pub condition: Option<Condition>,
    /// The 16-bit flag register of the predicate and the condition: f0.0 is 0, f0.1 is 1, f1.0 is 2.
    pub flag: u8,
    pub saturate: bool,
    pub dst: Option<Destination>,
    /// The sources. Those of a `send` are its payloads, and that of a jump through a register is
    /// its target.
    pub src: [Option<Source>; 3],
    pub jump: Option<Jump>,
    pub send: Option<Send>,
    pub swsb: Swsb,
    pub options: Options,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Predicate {
    pub control: PredicateControl,
    pub inverse: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PredicateControl {
    Normal,
    /// Holds if either of the lane's bits in f0 and f1 is set.
    AnyV,
    AllV,
    /// Holds if any bit is set in the lane's aligned group of this many channels.
    AnyH(u8),
    AllH(u8),
    /// Holds if any bit of the instruction's channels is set. Xe2 and later.
    Any,
    All,
    /// Align16: each group of four lanes takes the bit of this channel of the group.
    Replicate(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Zero,
    NotZero,
    Greater,
    GreaterOrEqual,
    Less,
    LessOrEqual,
    /// `.o`, which is also the early-out of `invm` and `rsqrtm`.
    Overflow,
    Unordered,
}

/// Immediate jump targets, in bytes from this instruction, or from the instruction base for
/// `calla`. Where an encoding counts from the next instruction, decoding has made up for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Jump {
    pub jip: i32,
    pub uip: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Send {
    /// The shared function's ID, as encoded.
    pub sfid: u8,
    pub descriptor: Descriptor,
    /// The extended descriptor. If it is immediate, its SFID and end-of-thread bits are zero.
    pub extended: Descriptor,
    /// ExDescImm: bits that the instruction holds beside an extended descriptor in a0, at their
    /// places in a descriptor. Bit 11 is CPS, and from Xe2 on, those above it are an address offset.
    pub extended_immediate: u32,
    /// The length of src1, where the instruction itself gives it.
    pub src1_length: Option<Grfs>,
    /// ExBSO: the whole extended descriptor is a surface state's offset.
    pub ex_bso: bool,
    pub end_of_thread: bool,
}

impl Send {
    /// The bit of `extended_immediate` that makes the sampler compensate its LOD for coarse pixels.
    pub(crate) const CPS: u32 = 1 << 11;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Descriptor {
    Immediate(u32),
    /// The descriptor is in this dword of a0.
    Address(u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub compacted: bool,
    pub align16: bool,
    pub acc_write: bool,
    pub branch_control: bool,
    pub no_dd_clear: bool,
    pub no_dd_check: bool,
    pub atomic: bool,
    pub switch: bool,
    pub breakpoint: bool,
}

impl Instruction {
    /// An instruction on one channel, with no operands and no options.
    pub fn bare(opcode: Opcode) -> Self {
        Self {
            opcode,
            exec_size: 1,
            channel_offset: 0,
            no_mask: false,
            predicate: None,
            condition: None,
            flag: 0,
            saturate: false,
            dst: None,
            src: [None; 3],
            jump: None,
            send: None,
            swsb: Swsb::default(),
            options: Options::default(),
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.src.iter().flatten()
    }

    /// Whether the destination is sr0.2, the thread's dispatch mask.
    pub fn writes_dispatch_mask(&self) -> bool {
        matches!(
            self.dst.map(|dst| dst.location),
            Some(Location::Direct {
                register: Register::State(0),
                byte: 8..12
            })
        )
    }

    /// The bytes that the instruction takes in its program.
    pub const fn size(&self) -> u32 {
        if self.options.compacted { 8 } else { 16 }
    }
}
