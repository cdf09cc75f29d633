//! Where a driver puts things in the GPU's address space.

use std::collections::BTreeMap;
use std::sync::Arc;

use eusim_core::dispatch::{BaseAddresses, Bindings, GpuAddress};
use eusim_core::size::Bytes;
use eusim_units::{Backing, Memory, SurfaceState, Wrap, plain_sampler};

pub(super) use crate::record::Placed;
use crate::scenario::graphics::Sampler;

/// No base is zero, so that an offset taken for an address faults.
pub const GENERAL_STATE: GpuAddress = 0x1000_0000;
const SURFACE_STATE: GpuAddress = 0x0800_0000;
const BINDING_TABLE_POOL: GpuAddress = 0x0900_0000;
const DYNAMIC_STATE: GpuAddress = 0x0a00_0000;
const INSTRUCTION: GpuAddress = 0x0b00_0000;
/// Buffers start past 4 GiB, so that an address that loses its upper half faults.
const BUFFERS: GpuAddress = 0x7f12_0000_0000;
/// Nothing is mapped for this far after each allocation.
const GUARD: u64 = 0x1_0000;

const BINDING_TABLE: Bytes = Bytes(0x40);
/// Binding table indices from this one on have fixed meanings, such as SLM.
pub const BINDING_TABLE_ENTRIES: u8 = 240;
/// The offsets of bindless surface states are below this.
pub const BINDLESS_END: u32 = 1 << 22;
const SAMPLERS: usize = 256;
const SAMPLER_SIZE: usize = 16;
/// The offset of the border colour, transparent black, which follows the table of samplers.
pub const BORDER_COLOUR: Bytes = Bytes((SAMPLERS * SAMPLER_SIZE) as u32);
pub const SURFACE_STATE_SIZE: usize = 64;
/// The surface state heap is not mapped here, so a message to an unbound surface faults.
const UNBOUND: u32 = 0x00ba_d000;

pub const BINDINGS: Bindings = Bindings {
    bases: BaseAddresses {
        general_state: GENERAL_STATE,
        surface_state: SURFACE_STATE,
        binding_table_pool: BINDING_TABLE_POOL,
        bindless_surface_state: SURFACE_STATE,
        dynamic_state: DYNAMIC_STATE,
        bindless_sampler_state: DYNAMIC_STATE,
        instruction: INSTRUCTION,
    },
    binding_table: BINDING_TABLE,
    sampler_states: Bytes(0),
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    /// Below 4 GiB and above the general state base.
    Low,
    High,
}

impl Placed {
    pub fn surface(self) -> SurfaceState {
        // Bounds are checked in whole dwords, so drivers round the size up.
        SurfaceState::buffer(self.address, self.size.next_multiple_of(4))
    }
}

pub struct Heap {
    memory: Memory,
    /// The next free address of each zone.
    free: [GpuAddress; 2],
    surface_states: Vec<u8>,
    dynamic_state: Vec<u8>,
    binding_table: BTreeMap<u8, Bytes>,
}

impl Heap {
    /// The surface states up to the one at `last_bindless` are left for [`Self::put_state`].
    pub fn new(sampler: Sampler, last_bindless: Bytes) -> Self {
        let wrap = match sampler.clamp {
            true => Wrap::Clamp,
            false => Wrap::Repeat,
        };
        let table = plain_sampler(!sampler.nearest, wrap, true, BORDER_COLOUR).repeat(SAMPLERS);
        // An offset of zero in r0 means that there is no scratch surface.
        let null = SurfaceState::buffer(0, 0).encode();
        Self {
            memory: Memory::default(),
            dynamic_state: [table, vec![0; 64]].concat(),
            free: [GENERAL_STATE + GUARD, BUFFERS],
            surface_states: null.repeat(last_bindless.get() / SURFACE_STATE_SIZE + 1),
            binding_table: BTreeMap::new(),
        }
    }

    /// Sets addresses aside for what [`Self::fill`] brings later.
    pub fn reserve(&mut self, zone: Zone, size: usize) -> Placed {
        let (address, size) = (self.free[zone as usize], size as u64);
        self.free[zone as usize] += size.next_multiple_of(GUARD) + GUARD;
        Placed { address, size }
    }

    pub fn fill(&mut self, place: Placed, bytes: Vec<u8>) {
        self.memory.map(place.address, bytes);
    }

    pub fn place(&mut self, zone: Zone, bytes: Vec<u8>) -> Placed {
        let place = self.reserve(zone, bytes.len());
        self.fill(place, bytes);
        place
    }

    /// Gives a scenario's buffer its contents. A page takes room only when the run touches it.
    pub fn back(&mut self, place: Placed, contents: Arc<dyn Backing>) {
        (self.memory).reserve_untracked(place.address, place.size, contents);
    }

    pub fn place_zeros(&mut self, zone: Zone, size: usize) -> Placed {
        let place = self.reserve(zone, size);
        self.memory.reserve(place.address, place.size, None);
        place
    }

    /// Adds a surface state after the last one, and gives its offset from the base.
    pub fn surface(&mut self, state: SurfaceState) -> Bytes {
        self.surface_states.extend(state.encode());
        Bytes((self.surface_states.len() - SURFACE_STATE_SIZE) as u32)
    }

    pub fn put_state(&mut self, offset: Bytes, state: SurfaceState) {
        self.surface_states[offset.get()..][..SURFACE_STATE_SIZE].copy_from_slice(&state.encode());
    }

    pub fn bind_sampler(&mut self, index: u8, state: [u8; SAMPLER_SIZE]) {
        self.dynamic_state.as_chunks_mut().0[usize::from(index)] = state;
    }

    /// Adds a sampler outside the table, and gives its offset from the base.
    pub fn bindless_sampler(&mut self, state: [u8; SAMPLER_SIZE]) -> Bytes {
        let offset = Bytes(self.dynamic_state.len() as u32);
        // A message's pointer to samplers is a multiple of 32.
        self.dynamic_state
            .extend([state, [0; SAMPLER_SIZE]].as_flattened());
        offset
    }

    pub fn bind_state(&mut self, index: u8, state: SurfaceState) {
        let offset = self.surface(state);
        self.binding_table.insert(index, offset);
    }

    pub fn is_bound(&self, index: u8) -> bool {
        self.binding_table.contains_key(&index)
    }

    /// Writes the binding table and the state heaps, where [`BINDINGS`] says that they are.
    pub fn finish(mut self) -> Memory {
        let entry = |index| self.binding_table.get(&index).map_or(UNBOUND, |at| at.0);
        let table = (0..=u8::MAX).map(entry).flat_map(u32::to_le_bytes);
        let address = BINDING_TABLE_POOL + u64::from(BINDING_TABLE.0);
        self.memory.map(address, table.collect());
        self.memory.map(SURFACE_STATE, self.surface_states);
        self.memory.map(DYNAMIC_STATE, self.dynamic_state);
        self.memory
    }
}
