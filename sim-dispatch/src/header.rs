//! The parts of r0 that all stages have.

use eusim_core::bits::{Bits, bits};
use eusim_core::dispatch::{Bindings, Scratch};

/// Fields of r0, in the dwords that their uses show.
const STATE_POINTER: Bits = bits(31, 5);
const SCRATCH_SIZE: Bits = bits(3, 0);
const SCRATCH_POINTER: Bits = bits(31, 10);
const THREAD_ID: Bits = bits(9, 0);
const THREAD_IN_GROUP: Bits = bits(7, 0);
const BARRIER_THREADS: [Bits; 2] = [bits(31, 24), bits(23, 16)];

pub(crate) fn header(bindings: &Bindings, scratch: Scratch, hardware_thread: u32) -> [u32; 8] {
    let mut r0 = [0; 8];
    r0[3] = bindings.sampler_states.0 & STATE_POINTER.place(!0);
    r0[4] = bindings.binding_table.0 & STATE_POINTER.place(!0);
    r0[5] = THREAD_ID.place(hardware_thread)
        | match scratch {
            Scratch::None => 0,
            Scratch::Slots { base, per_thread } => {
                r0[3] |= SCRATCH_SIZE.place((per_thread.0 / 1024).max(1).ilog2());
                (base as u32).wrapping_add(per_thread.0.wrapping_mul(hardware_thread))
                    & SCRATCH_POINTER.place(!0)
            }
            Scratch::Surface(buffer) => SCRATCH_POINTER.place(buffer.value),
        };
    r0
}

/// r0.2 from XeHPG on, for one of a group of `threads`.
pub(crate) fn membership(thread: u32, threads: u32) -> u32 {
    let counts = BARRIER_THREADS.map(|field| field.place(threads));
    THREAD_IN_GROUP.place(thread) | counts[0] | counts[1]
}
