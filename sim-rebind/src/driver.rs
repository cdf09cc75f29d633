//! Plays the driver for a rebound shader: reads what it was given, and programs what it now needs.

use std::ops::Range;

use eusim_core::dispatch::{Bindings, ComputeDispatch, GpuAddress, Scratch, ScratchBuffer};
use eusim_core::draw::{Attribute, Draw, Location};
use eusim_core::layout::Layout;
use eusim_core::machine::Machine;
use eusim_core::size::{Bytes, Units32};
use eusim_core::state::{PayloadState, Stage};
use eusim_isa::InstIndex;
use eusim_isa::analysis::Entry;
use eusim_units::{Memory, ScratchSpace, SurfaceState};

use crate::subject::{Centres, PulledFrom};
use crate::{Compiler, Rebound, Refusal, Subject};

const LEAST_SCRATCH: u32 = 1 << 10;
/// How far r0's scratch pointer reaches: from the general state base before Xe-HPG, and from the
/// surface state base since.
const SCRATCH_REACH: [u64; 2] = [1 << 32, 1 << 26];
const ELSEWHERE: Range<GpuAddress> = 0x4100_0000_0000..0x5000_0000_0000;
/// The size in bytes of a buffer of pulled constants: more than any stage can be pushed.
const MOST_CONSTANTS: usize = 8 << 10;
/// Where pulled constants lie: from Xe-HPG on at an address that no driver uses, and before that in
/// the first gap of a part of the general state. Each stage has its own stretch.
const FLAT_CONSTANTS: GpuAddress = 0x4000_0000_0000;
const STATELESS_CONSTANTS: Range<u64> = 1 << 30..1 << 32;
const STAGE_CONSTANTS: u64 = 64 << 10;
const MOST_STAGES: u64 = 16;

const NO_ROOM: Refusal = Refusal::Limit("there is no room in memory for its spills or constants");
const UNREADABLE: Refusal = Refusal::Limit("its constants are not in memory");

fn scratch_size(memory: &Memory, bindings: &Bindings, scratch: Scratch) -> Bytes {
    let [first, _] = ScratchSpace::of(scratch, bindings, memory);
    first.map_or(Bytes(0), |space| space.per_thread)
}

fn place_for_constants(layout: &Layout, bindings: &Bindings, memory: &Memory) -> PulledFrom {
    let own = layout.stage as u64 * STAGE_CONSTANTS;
    if layout.generation.caps().has_lsc {
        return PulledFrom::Flat(FLAT_CONSTANTS + own);
    }
    let (base, Range { start, end }) = (bindings.bases.general_state, STATELESS_CONSTANTS);
    // With no gap, placing the constants fails, if there are any.
    let gap = memory.gap(base + start..base + end, MOST_STAGES * STAGE_CONSTANTS);
    PulledFrom::GeneralState((gap.map_or(start, |gap| gap - base) + own) as u32)
}

impl Subject {
    pub fn of_dispatch(
        state: &ComputeDispatch,
        assumed: Layout,
        start: InstIndex,
        memory: &Memory,
    ) -> Self {
        Self {
            compiler: Compiler::Mesa,
            payload: PayloadState::Cs(state.payload),
            entry: Entry {
                always_on: state.right_mask,
                ..Entry::of_layout(start, &assumed)
            },
            constants: place_for_constants(&assumed, &state.bindings, memory),
            assumed,
            grfs: state.grfs,
            scratch: scratch_size(memory, &state.bindings, state.scratch),
            urb_read_offset: Units32(0),
            needs_a_constant: false,
            centres: Centres::default(),
            local_ids: Vec::new(),
        }
    }

    /// Describes the shader `draw.shaders[index]`.
    pub fn of_draw(
        draw: &Draw,
        index: usize,
        assumed: Layout,
        start: InstIndex,
        memory: &Memory,
    ) -> Self {
        let shader = &draw.shaders[index];
        // A TCS indexes its vertices' handles by its instance number, so the analysis needs a bound
        // on that number.
        let instances = (draw.tessellation.extra_instances + 1).next_power_of_two();
        let clear_bits = match assumed.stage {
            Stage::Tcs => assumed
                .generation
                .caps()
                .tcs_instance
                .place(!(instances - 1)),
            _ => 0,
        };
        let is_one_sample = draw.raster.samples.len() == 1 && !draw.pixel.per_sample;
        Self {
            compiler: Compiler::Mesa,
            payload: shader.payload,
            entry: Entry {
                always_on: 0,
                clear_bits,
                ..Entry::of_layout(start, &assumed)
            },
            grfs: shader.grfs,
            scratch: scratch_size(memory, &shader.bindings, shader.scratch),
            urb_read_offset: shader.urb_read_offset,
            constants: place_for_constants(&assumed, &shader.bindings, memory),
            needs_a_constant: assumed.generation.caps().tbimr_needs_push_constants
                && draw.pixel.tiled,
            centres: Centres {
                all: is_one_sample,
                depth_and_w: is_one_sample || draw.pixel.depth_w_at == Location::Centre,
            },
            local_ids: Vec::new(),
            assumed,
        }
    }
}

/// The buffers that rebound shaders have in a GPU's memory for one dispatch or draw.
pub struct DriverBuffers {
    /// The hardware threads that scratch space must have a slot for.
    scratch_slots: u32,
    buffers: Vec<GpuAddress>,
}

impl DriverBuffers {
    pub fn new(machine: &Machine) -> Self {
        Self {
            scratch_slots: machine.scratch_slots(),
            buffers: Vec::new(),
        }
    }

    pub fn release(&mut self, memory: &mut Memory) {
        self.buffers
            .drain(..)
            .for_each(|address| memory.release(address));
    }

    fn reserve(
        &mut self,
        memory: &mut Memory,
        range: Range<GpuAddress>,
        size: u64,
    ) -> Result<GpuAddress, Refusal> {
        let address = memory.gap(range, size).ok_or(NO_ROOM)?;
        memory.reserve(address, size, None);
        self.buffers.push(address);
        Ok(address)
    }

    fn place(
        &mut self,
        memory: &mut Memory,
        range: Range<GpuAddress>,
        bytes: &[u8],
    ) -> Result<GpuAddress, Refusal> {
        let address = self.reserve(memory, range, bytes.len().max(1) as u64)?;
        memory.write(address, bytes).map_err(|_| NO_ROOM)?;
        Ok(address)
    }

    /// Puts a stage's constants where its code pulls them from. A fragment shader's widths share them.
    fn constants(
        &mut self,
        memory: &mut Memory,
        (place, bindings): (PulledFrom, &Bindings),
        mut bytes: Vec<u8>,
    ) -> Result<(), Refusal> {
        let address = match place {
            PulledFrom::Flat(address) => address,
            PulledFrom::GeneralState(offset) => bindings.bases.general_state + u64::from(offset),
        };
        if !self.buffers.contains(&address) {
            let page = eusim_units::PAGE as u64;
            bytes.resize(MOST_CONSTANTS, 0);
            self.place(
                memory,
                address - page..address + MOST_CONSTANTS as u64,
                &bytes,
            )?;
        }
        Ok(())
    }

    fn scratch(
        &mut self,
        memory: &mut Memory,
        rebound: &Rebound,
        bindings: &Bindings,
        old: Scratch,
    ) -> Result<Scratch, Refusal> {
        if rebound.scratch <= scratch_size(memory, bindings, old) {
            return Ok(old);
        }
        let per_thread = Bytes(rebound.scratch.0.max(LEAST_SCRATCH).next_power_of_two());
        let (size, bases) = (
            u64::from(per_thread.0) * u64::from(self.scratch_slots),
            bindings.bases,
        );
        if !rebound.program.isa.generation.caps().has_scratch_surface {
            let address = self.reserve(
                memory,
                bases.general_state..bases.general_state + SCRATCH_REACH[0],
                size,
            )?;
            let base = address - bases.general_state;
            return Ok(Scratch::Slots { base, per_thread });
        }
        let start = self.reserve(memory, ELSEWHERE, size)?;
        let [_, second] = ScratchSpace::of(old, bindings, memory);
        let states: Vec<_> = ([ScratchSpace { start, per_thread }]
            .into_iter()
            .chain(second))
        .flat_map(|space| {
            SurfaceState::scratch(space.start, space.per_thread, self.scratch_slots).encode()
        })
        .collect();
        let address = self.place(
            memory,
            bases.surface_state..bases.surface_state + SCRATCH_REACH[1],
            &states,
        )?;
        let offset = Bytes((address - bases.surface_state) as u32);
        Ok(Scratch::Surface(ScratchBuffer::at(
            offset,
            rebound.scratch_unit,
        )))
    }
}

fn read(memory: &Memory, address: GpuAddress, length: Units32) -> Result<Vec<u8>, Refusal> {
    let mut bytes = vec![0; length.bytes().get()];
    memory.read(address, &mut bytes).map_err(|_| UNREADABLE)?;
    Ok(bytes)
}

impl Rebound {
    /// Changes the original shader's dispatch into the one that the rebound code needs.
    pub fn program_dispatch(
        &self,
        state: &mut ComputeDispatch,
        memory: &mut Memory,
        driver_buffers: &mut DriverBuffers,
    ) -> Result<(), Refusal> {
        let (old, PayloadState::Cs(new)) = (state.payload, self.payload) else {
            unreachable!("a dispatch has a compute shader");
        };
        let mut constants = state.inline_data.to_vec();
        let mut indirect_data = state.indirect_data;
        if self.program.isa.generation.caps().has_compute_push {
            // Each thread's block follows the cross-thread data, so a new length moves them all.
            let (shared, own) = (old.cross_thread_read_length, old.per_thread_read_length);
            constants = read(memory, indirect_data, shared)?;
            let mut data = constants.clone();
            data.resize(new.cross_thread_read_length.bytes().get(), 0);
            for thread in 0..state.threads_per_group {
                let offset = Units32(shared.0 + thread * own.0).bytes();
                let mut block = read(memory, indirect_data + u64::from(offset.0), own)?;
                block.resize(new.per_thread_read_length.bytes().get(), 0);
                data.extend(block);
            }
            indirect_data = driver_buffers.place(memory, ELSEWHERE, &data)?;
        }
        if self.summary.added.loads > 0 {
            driver_buffers.constants(memory, (self.constants, &state.bindings), constants)?;
        }
        state.scratch = driver_buffers.scratch(memory, self, &state.bindings, state.scratch)?;
        (state.payload, state.proposed) = (new, self.proposed.clone());
        (state.kernel_start, state.grfs) = (Bytes(0), self.summary.budget);
        state.indirect_data = indirect_data;
        Ok(())
    }

    /// Changes `draw.shaders[index]`, the original shader, into what the rebound code needs.
    pub fn program_draw(
        &self,
        draw: &mut Draw,
        index: usize,
        memory: &mut Memory,
        driver_buffers: &mut DriverBuffers,
    ) -> Result<(), Refusal> {
        let shader = &mut draw.shaders[index];
        if self.summary.added.loads > 0 {
            let buffers = shader.constants.iter();
            let parts: Result<Vec<_>, _> = buffers
                .map(|buffer| read(memory, buffer.address, buffer.length))
                .collect();
            let constants = match self.payload.stage().is_task_or_mesh() {
                true => shader.group.inline_data.map(u32::to_le_bytes).concat(),
                false => parts?.concat(),
            };
            driver_buffers.constants(memory, (self.constants, &shader.bindings), constants)?;
        }
        shader.scratch = driver_buffers.scratch(memory, self, &shader.bindings, shader.scratch)?;
        (shader.payload, shader.proposed) = (self.payload, self.proposed.clone());
        (shader.kernel_start, shader.grf_start, shader.grfs) =
            (Bytes(0), None, self.summary.budget);
        if let PayloadState::Fs(payload) = self.payload {
            let count = draw.attributes.len().max(payload.attributes as usize);
            draw.attributes.resize(count, Attribute::default());
        }
        Ok(())
    }
}
