//! A sequence of instructions with their byte offsets.

use eusim_core::dispatch::ScratchBuffer;
use eusim_core::platform::Isa;
use eusim_core::size::Bytes;

use crate::message::{Message, Space};
use crate::{Descriptor, Instruction};

/// An index into a program's instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstIndex(pub u32);

impl InstIndex {
    pub const fn get(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    pub isa: Isa,
    /// The instructions, each with its offset from the program's start, in rising order.
    pub instructions: Vec<(Bytes, Instruction)>,
}

impl Program {
    /// The unit in which the code takes the scratch pointer in r0.5 to count. A scratch block
    /// message and a descriptor with ExBSO count in surface states, as IGC does. On Xe-HPG, Mesa
    /// uses r0.5 as a descriptor without ExBSO, which Xe2 no longer has.
    pub fn scratch_unit(&self) -> Bytes {
        let generation = self.isa.generation;
        let counts_in_states = |(_, instruction): &(Bytes, Instruction)| {
            let Some(send) = instruction.send else {
                return false;
            };
            let Descriptor::Immediate(descriptor) = send.descriptor else {
                return false;
            };
            let message = Message::decode(
                generation,
                send.sfid,
                descriptor,
                0,
                instruction.exec_size,
                true,
            );
            matches!(message, Ok(Message::Memory(access)) if match access.space {
                Space::SurfaceState(_) => send.ex_bso,
                space => space == Space::Scratch,
            })
        };
        let caps = generation.caps();
        let can_omit_ex_bso = caps.has_scratch_surface && !caps.ugm_implies_ex_bso;
        match can_omit_ex_bso && !self.instructions.iter().any(counts_in_states) {
            true => ScratchBuffer::UNSHIFTED,
            false => ScratchBuffer::SURFACE_STATE,
        }
    }

    /// The instruction that starts at `offset`.
    pub fn index_at(&self, offset: Bytes) -> Option<InstIndex> {
        let found = self
            .instructions
            .binary_search_by_key(&offset, |(at, _)| *at);
        found.ok().map(|index| InstIndex(index as u32))
    }
}
