//! What machine code does with each value that it is given, which decides what is plausible for it.
//!
//! A listing has no types, and a kernel's declaration does not say which `int` bounds a loop. So the
//! code is walked once, and each loop twice, with every input taken to be zero.

mod arithmetic;
mod message;
mod value;
mod walk;

use std::collections::{BTreeMap, BTreeSet};

use eusim_core::layout::Layout;
use eusim_isa::{InstIndex, Program};

pub use arithmetic::is_copy;

/// A dword that comes from outside the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Input {
    /// A dword of the push constants, or of the cross-thread data with its inline part.
    Pushed(u32),
    /// A component of a slot in the input's URB entry, or of a fragment shader's attribute.
    Attribute {
        slot: u32,
        component: u32,
    },
    /// The relocation with this number.
    Placeholder(u32),
    /// A dword of the memory with this index, or any of them where the address varies.
    Loaded {
        memory: usize,
        dword: Option<u32>,
    },
    /// r0's pointers to a compute thread's data and to scratch space, which the hardware gives.
    IndirectData,
    Scratch,
}

/// The IDs that a value is computed from, with a bit for each axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ids {
    pub group: u8,
    pub local: u8,
}

impl Ids {
    pub fn axes(self) -> u8 {
        self.group | self.local
    }

    fn with(self, other: Self) -> Self {
        Self {
            group: self.group | other.group,
            local: self.local | other.local,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Computed on as a float of this many bytes.
    Float(usize),
    Integer,
    /// Part of an address in memory.
    Index,
    /// Part of an address in SLM, in scratch space or among the registers, which are all small.
    SmallIndex,
    /// Chooses a surface or a sampler.
    Descriptor,
    /// A half of the address of the memory with this index.
    LowAddress(usize),
    HighAddress(usize),
    /// Compared with a loop's counter.
    Trips,
    /// Compared with a value that is computed from IDs.
    Bound {
        ids: Ids,
        in_loop: bool,
    },
    /// Compared as it is, or with something added, and not as a factor of a product.
    Comparand,
    /// Multiplied by a value that is computed from IDs.
    Stride(Ids),
    /// Multiplied by some other value that is not a constant.
    Factor,
    Divisor,
    /// Multiplied by the thread's SIMD width, as a subgroup's ID is.
    TimesWidth,
}

/// How the code names some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    BindingTable(u8),
    /// The surface whose state is `offset` bytes after the one that `handle` names.
    Bindless {
        handle: Option<Handle>,
        offset: u32,
    },
    /// What the pointer with this lower half points to.
    Pointee(Input),
}

/// An input that holds the offset of a surface's state, shifted left by `shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle {
    pub input: Input,
    pub shift: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    Untyped,
    /// Sampled, or read or written by typed messages.
    Texels(Texels),
    Target,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Texels {
    /// The most coordinates that a message gives, or 0 if all only ask for the size.
    pub coordinates: u8,
    /// The sampler's index, if a message filters the texels.
    pub sampler: Option<u8>,
    pub is_typed: bool,
    pub compares: bool,
    pub has_atomics: bool,
    /// Whether untyped messages reach the surface too.
    pub is_buffer: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Memory {
    pub place: Place,
    pub usage: Usage,
    /// Whether the surface is one of an array, whose index is computed.
    pub is_computed: bool,
    /// The end of the last access, or `None` if an address varies.
    pub extent: Option<u32>,
}

#[derive(Default)]
pub struct Roles {
    pub inputs: BTreeMap<Input, BTreeSet<Role>>,
    pub memories: Vec<Memory>,
    /// The IDs that the code computes with.
    pub ids: Ids,
    /// The end of the furthest URB slot that the code reads at a constant offset.
    pub urb_slots: u32,
    /// The end of the furthest access to SLM by the first work-item.
    pub slm_reach: u32,
    /// How deep the loops are nested.
    pub loop_depth: usize,
    /// Whether each thread loads data of its own from where r0 points, as IGC's prologue does.
    pub loads_local_ids: bool,
}

impl Roles {
    /// Walks `program` from `start`. `inline_dwords` of the pushed data come before what r0 points to.
    pub fn new(program: &Program, start: InstIndex, layout: &Layout, inline_dwords: u32) -> Self {
        walk::Walk::new(program, layout, inline_dwords).run(start)
    }

    pub fn of(&self, input: Input) -> BTreeSet<Role> {
        self.inputs.get(&input).cloned().unwrap_or_default()
    }

    /// Each dword that is loaded from a memory, or `None` for those at varying addresses.
    pub fn loaded(&self, from: usize) -> impl Iterator<Item = (Option<u32>, &BTreeSet<Role>)> {
        self.inputs
            .iter()
            .filter_map(move |(input, roles)| match *input {
                Input::Loaded { memory, dword } if memory == from => Some((dword, roles)),
                _ => None,
            })
    }

    /// One more than the last axis whose IDs the code uses.
    pub fn dimensions(&self) -> usize {
        (u8::BITS - self.ids.axes().leading_zeros()).max(1) as usize
    }
}

/// The size of the float that a value with these roles is, unless it is an integer.
pub fn float_size(roles: &BTreeSet<Role>) -> Option<usize> {
    roles.iter().find_map(|role| match role {
        Role::Float(size) => Some(*size),
        _ => None,
    })
}

/// Whether a value is an integer. Code may also take a float apart with integer instructions.
pub fn is_integer(roles: &BTreeSet<Role>) -> bool {
    !roles.is_empty() && float_size(roles).is_none()
}
