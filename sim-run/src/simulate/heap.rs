//! Where a driver puts things in the GPU's address space.

use std::collections::BTreeMap;

use eusim_core::dispatch::{BaseAddresses, Bindings, GpuAddress};
use eusim_core::size::Bytes;
use eusim_units::{Memory, SurfaceState, plain_sampler};

use crate::scenario::graphics::Sampler;

/// No base is zero, so that an offset taken for an address faults.
pub const GENERAL_STATE: GpuAddress = 0x1000_0000;
const SURFACE_STATE: GpuAddress = 0x0800_0000;
const BINDING_TABLE_POOL: GpuAddress = 0x0900_0000;
const DYNAMIC_STATE: GpuAddress = 0x0a00_0000;
const INSTRUCTION: GpuAddress = 0x0b00_0000;
/// Past 4 GiB, so that an address that loses its upper half faults.
const BUFFERS: GpuAddress = 0x7f12_0000_0000;
/// Nothing is mapped for this far after each allocation.
const GUARD: u64 = 0x1_0000;

const BINDING_TABLE: Bytes = Bytes(0x40);
/// The indices above these have fixed meanings, such as SLM.
pub const BINDING_TABLE_ENTRIES: u8 = 240;
const SAMPLERS: usize = 128;
const SURFACE_STATE_SIZE: usize = 64;
/// The surface state heap is not mapped here, so a message to an unbound surface faults.
const UNBOUND: u32 = 0x00ba_d000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    /// Below 4 GiB and above the general state base.
    Low,
    High,
}

#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub address: GpuAddress,
    pub size: u64,
}

pub struct Heap {
    memory: Memory,
    /// The next free address of each zone.
    free: [GpuAddress; 2],
    surface_states: Vec<u8>,
    binding_table: BTreeMap<u8, Bytes>,
}

impl Heap {
    pub fn new(sampler: Sampler) -> Self {
        let mut memory = Memory::default();
        memory.map(
            DYNAMIC_STATE,
            plain_sampler(!sampler.nearest, !sampler.clamp).repeat(SAMPLERS),
        );
        Self {
            memory,
            free: [GENERAL_STATE + GUARD, BUFFERS],
            // An offset of zero in r0 means that there is no scratch surface.
            surface_states: SurfaceState::buffer(0, 0).encode().to_vec(),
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

    /// Adds a surface state after the last one, and gives its offset from the base.
    pub fn surface(&mut self, state: SurfaceState) -> Bytes {
        self.surface_states.extend(state.encode());
        Bytes((self.surface_states.len() - SURFACE_STATE_SIZE) as u32)
    }

    pub fn buffer_surface(&mut self, buffer: Placed) -> Bytes {
        // Bounds are checked in whole dwords, so drivers round the size up.
        self.surface(SurfaceState::buffer(
            buffer.address,
            buffer.size.next_multiple_of(4),
        ))
    }

    pub fn bind(&mut self, index: u8, buffer: Placed) {
        let state = self.buffer_surface(buffer);
        self.binding_table.insert(index, state);
    }

    pub fn bind_state(&mut self, index: u8, state: SurfaceState) {
        let offset = self.surface(state);
        self.binding_table.insert(index, offset);
    }

    pub fn is_bound(&self, index: u8) -> bool {
        self.binding_table.contains_key(&index)
    }

    pub fn finish(mut self) -> (Memory, Bindings) {
        let entries = (0..=u8::MAX).map(|index| {
            self.binding_table
                .get(&index)
                .map_or(UNBOUND, |state| state.0)
        });
        let table = entries.flat_map(u32::to_le_bytes).collect();
        self.memory
            .map(BINDING_TABLE_POOL + u64::from(BINDING_TABLE.0), table);
        self.memory.map(SURFACE_STATE, self.surface_states);
        let bases = BaseAddresses {
            general_state: GENERAL_STATE,
            surface_state: SURFACE_STATE,
            binding_table_pool: BINDING_TABLE_POOL,
            bindless_surface_state: SURFACE_STATE,
            dynamic_state: DYNAMIC_STATE,
            bindless_sampler_state: DYNAMIC_STATE,
            instruction: INSTRUCTION,
        };
        (
            self.memory,
            Bindings {
                bases,
                binding_table: BINDING_TABLE,
                sampler_states: Bytes(0),
            },
        )
    }
}
