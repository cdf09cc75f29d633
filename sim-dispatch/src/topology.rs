//! How thread slots are numbered.

use eusim_core::bits::Bits;
use eusim_core::machine::Machine;
use eusim_core::platform::Generation;

use crate::index::ThreadSlot;

/// Where a thread slot is in the GPU.
#[derive(Clone, Copy)]
pub(crate) struct SlotLocation {
    pub subslice: u32,
    pub eu: u32,
    pub thread: u32,
}

impl SlotLocation {
    pub fn new(machine: &Machine, subslice: u32, slot: ThreadSlot) -> Self {
        let (eu, thread) = slot.eu_and_thread(machine.subslice.eus as usize);
        Self {
            subslice,
            eu: eu as u32,
            thread: thread as u32,
        }
    }

    /// The inverse of [`Self::hardware_thread`], within a subslice.
    pub fn slot_of(machine: &Machine, hardware_thread: u32) -> ThreadSlot {
        let (threads, eus) = (machine.eu.most_threads(), machine.subslice.eus);
        let (eu, thread) = (hardware_thread / threads % eus, hardware_thread % threads);
        ThreadSlot::on_eu(eu as usize, thread as usize, eus as usize)
    }

    /// The slot's number among all of the GPU's, below [`Machine::scratch_slots`].
    pub fn hardware_thread(self, machine: &Machine) -> u32 {
        (self.subslice * machine.subslice.eus + self.eu) * machine.eu.most_threads() + self.thread
    }

    /// What sr0.0 shows.
    pub fn state_register(self, generation: Generation) -> u32 {
        let fields = generation.caps().thread_id;
        self.thread | spread(self.eu, fields.eu) | spread(self.subslice, fields.subslice)
    }
}

/// Places a number in several bit fields, with its low bits in the first.
fn spread(mut number: u32, fields: &[Bits]) -> u32 {
    let mut word = 0;
    for field in fields {
        word |= field.place(number);
        number >>= field.width();
    }
    word
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The slice's and the subslice's bits are those that Mesa reads to find a bindless stack.
    #[test]
    fn sr0_has_four_subslices_in_a_slice() {
        let (subslice, eu, thread) = (11, 5, 3);
        let sr0 = |generation| {
            SlotLocation {
                subslice,
                eu,
                thread,
            }
            .state_register(generation)
        };
        assert_eq!(sr0(Generation::Xe2), 2 << 11 | 3 << 8 | 0x53);
        assert_eq!(sr0(Generation::Xe3), 2 << 14 | 3 << 8 | 0x53);
    }
}
