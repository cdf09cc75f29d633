//! Plays the driver: lays a scenario's buffers, surfaces and scratch space out in memory.

use std::collections::BTreeMap;

use eusim_core::dispatch::{GpuAddress, Scratch, ScratchBuffer};
use eusim_core::size::Bytes;
use eusim_isa::Program;
use eusim_isa::container::{ContainerError, Shader};
use eusim_units::{Memory, SurfaceState};

use super::heap::{BINDING_TABLE_ENTRIES, GENERAL_STATE, Heap, Placed, Zone};
use super::images::IMAGE_FORMATS;
use super::implicit::runtime_symbols;
use super::needs::Needs;
use super::print_buffers::PrintBuffers;
use crate::scenario::graphics::Surface;
use crate::scenario::{Datum, MAX_BYTES, Scenario, little_endian, named};
use crate::simulator::Work;

/// The range of a thread's scratch space: before XeHPG, and then as a surface's pitch.
const MIN_SCRATCH: u32 = 1 << 10;
const MAX_SCRATCH: [u32; 2] = [2 << 20, 256 << 10];
const LARGEST_IMAGE: u32 = 1 << 14;

/// Where each of a scenario's buffers is.
pub type Places = BTreeMap<String, Placed>;

/// A scenario in memory, with one dispatch programmed.
pub struct Programmed {
    pub memory: Memory,
    pub program: Program,
    pub work: Work,
    pub buffers: Places,
    pub print_buffers: PrintBuffers,
}

pub struct Driver<'a> {
    pub scenario: &'a Scenario,
    pub shader: &'a Shader,
    pub heap: Heap,
    pub buffers: BTreeMap<String, Placed>,
    pub sections: Vec<Placed>,
}

impl<'a> Driver<'a> {
    pub fn new(scenario: &'a Scenario, shader: &'a Shader) -> Self {
        let mut heap = Heap::new(scenario.schema.sampler);
        let sections = shader
            .sections
            .iter()
            .map(|section| heap.reserve(Zone::High, section.bytes.len()))
            .collect();
        let buffers = scenario.buffers.iter().map(|(name, buffer)| {
            // Mesa keeps a shader's constants below 4 GiB, and patches in only the lower half.
            let patched_in = scenario
                .schema
                .relocations
                .values()
                .any(|value| matches!(value, Datum::Buffer(target) if target == name));
            let zone = if patched_in { Zone::Low } else { Zone::High };
            (name.clone(), heap.place_buffer(zone, buffer))
        });
        let buffers = buffers.collect();
        Self {
            scenario,
            shader,
            heap,
            buffers,
            sections,
        }
    }

    fn encode(&self, datum: &Datum) -> Result<Vec<u8>, String> {
        datum.encode(None, &|name| {
            named(&self.buffers, name).map(|buffer| buffer.address)
        })
    }

    pub fn pushed(
        &self,
        values: &Option<Vec<Datum>>,
        key: &str,
    ) -> Result<Option<Vec<u8>>, String> {
        let bytes = values
            .as_ref()
            .map(|values| self.encode(&Datum::List(values.clone())));
        bytes
            .transpose()
            .map_err(|cause| format!("`{key}`: {cause}"))
    }

    pub fn link(&mut self) -> Result<Program, String> {
        let shader = self.shader;
        let mut externals = runtime_symbols(shader)?;
        for (name, datum) in &self.scenario.schema.relocations {
            let blame = |cause: &str| format!("`relocations.{name}`: {cause}");
            if !shader.refers_to(name) {
                return Err(blame("the shader has no such relocation"));
            }
            let bytes = self.encode(datum).map_err(|cause| blame(&cause))?;
            if bytes.len() > 8 {
                return Err(blame("the value is longer than 8 bytes"));
            }
            externals.insert(name.clone(), little_endian(&bytes));
        }
        let addresses: Vec<_> = self
            .sections
            .iter()
            .map(|section| section.address)
            .collect();
        let linked = shader.link(&addresses, &externals).map_err(|error| match &error {
            ContainerError::Unresolved(name) if shader.info.is_some() => format!("{error}; link the zebin to the module that defines it or, if it is data, write `{name} = \"BUFFER\"` in [relocations]"),
            ContainerError::Unresolved(name) => format!("{error}; put its data in a buffer, and write `{name} = \"BUFFER\"` in [relocations]"),
            _ => error.to_string(),
        })?;
        for (&place, section) in self.sections.iter().zip(linked.sections) {
            self.heap.fill(place, section.bytes);
        }
        Ok(linked.program)
    }

    pub fn image(
        &self,
        name: &str,
        size @ [width, height]: [u32; 2],
    ) -> Result<SurfaceState, String> {
        let (buffer, place) = (named(&self.scenario.buffers, name)?, self.buffers[name]);
        let format = IMAGE_FORMATS
            .iter()
            .find(|(element, ..)| *element == buffer.element.to_string());
        let (_, format, _) =
            format.ok_or_else(|| format!("an image cannot hold {}", buffer.element))?;
        if !size.iter().all(|side| (1..=LARGEST_IMAGE).contains(side)) {
            return Err(format!("an image's sides are from 1 to {LARGEST_IMAGE}"));
        }
        let needed = 4 * u64::from(width * height);
        if buffer.count() != needed {
            return Err(format!(
                "{width} by {height} pixels have {needed} channels, and `{name}` has {} elements",
                buffer.count()
            ));
        }
        Ok(SurfaceState::image(
            place.address,
            *format,
            size,
            4 * width * buffer.element.size as u32,
        ))
    }

    pub fn bind_surfaces(&mut self, needs: &Needs) -> Result<(), String> {
        for (key, surface) in &self.scenario.schema.surfaces {
            let blame = |cause| format!("`surfaces.{key}`: {cause}");
            let index = key
                .parse()
                .ok()
                .filter(|&index| index < BINDING_TABLE_ENTRIES);
            let index = index.ok_or_else(|| {
                blame(format!(
                    "a key is a binding table index, below {BINDING_TABLE_ENTRIES}"
                ))
            })?;
            match surface {
                Surface::Buffer(name) => self
                    .heap
                    .bind(index, *named(&self.buffers, name).map_err(blame)?),
                Surface::Image { image, size } => self
                    .heap
                    .bind_state(index, self.image(image, *size).map_err(blame)?),
            }
        }
        match needs
            .surfaces
            .iter()
            .find(|&&index| !self.heap.is_bound(index))
        {
            Some(index) => Err(format!(
                "the shader uses surface {index}, which is not bound; write `{index} = \"BUFFER\"` in [surfaces]"
            )),
            None => Ok(()),
        }
    }

    /// Memory of which every hardware thread has a share.
    pub fn for_each_slot(
        &mut self,
        zone: Zone,
        per_thread: Bytes,
        what: &str,
    ) -> Result<GpuAddress, String> {
        let size = u64::from(per_thread.0) * u64::from(self.scenario.machine.scratch_slots());
        if size > MAX_BYTES {
            return Err(format!(
                "{} bytes of {what} for each hardware thread make more than the limit of {} GiB",
                per_thread.0,
                MAX_BYTES >> 30
            ));
        }
        Ok(self.heap.place_zeros(zone, size as usize).address)
    }

    pub fn scratch(&mut self, needs: &Needs, program: &Program) -> Result<Scratch, String> {
        let machine = &self.scenario.machine;
        let has_surface = machine.isa.generation.caps().has_scratch_surface;
        let rounded = |size: Bytes| match MAX_SCRATCH[usize::from(has_surface)] {
            most if size.0 > most => Err(format!(
                "{} bytes of scratch space for a thread are more than the platform's {most}",
                size.0
            )),
            _ => Ok(Bytes(size.0.max(MIN_SCRATCH).next_power_of_two())),
        };
        let first = self.scenario.schema.state.scratch.or(needs.scratch);
        let first = first.ok_or("the shader uses scratch space, and a dump does not say how much; give `state.scratch`, in bytes for each thread")?;
        if first == Bytes(0) && needs.second_scratch == Bytes(0) {
            return Ok(Scratch::None);
        }
        if !has_surface {
            let per_thread = rounded(first)?;
            let base = self.for_each_slot(Zone::Low, per_thread, "scratch space")? - GENERAL_STATE;
            return Ok(Scratch::Slots { base, per_thread });
        }
        let mut surface = |size: Bytes| -> Result<Bytes, String> {
            let per_thread = rounded(size)?;
            let address = self.for_each_slot(Zone::High, per_thread, "scratch space")?;
            Ok(self.heap.surface(SurfaceState::scratch(
                address,
                per_thread,
                machine.scratch_slots(),
            )))
        };
        let offset = surface(first)?;
        if needs.second_scratch > Bytes(0) {
            surface(needs.second_scratch)?;
        }
        Ok(Scratch::Surface(ScratchBuffer::at(
            offset,
            program.scratch_unit(),
        )))
    }
}
