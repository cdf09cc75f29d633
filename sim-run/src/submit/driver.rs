//! Plays the driver: lays a scenario's buffers, surfaces and scratch space out in memory.
//!
//! Each hardware thread gets a share of scratch space and of private memory. The surface of a
//! zebin's second scratch slot follows that of its first.

use std::collections::BTreeMap;
use std::sync::Arc;

use eusim_compare::dispatch::Work;
use eusim_core::dispatch::{GpuAddress, Scratch, ScratchBuffer};
use eusim_core::enqueue::Enqueue;
use eusim_core::size::Bytes;
use eusim_data::{Element, MAX_BYTES, little_endian};
use eusim_isa::Program;
use eusim_isa::container::{ContainerError, Shader};
use eusim_units::{Memory, SurfaceState};

use super::fields::Filled;
use super::heap::{BINDING_TABLE_ENTRIES, BINDLESS_END, GENERAL_STATE, Heap, Placed, Zone};
use super::images::Shape;
use super::implicit::runtime_symbols;
use super::needs::Needs;
use super::print_buffers::PrintBuffers;
use crate::error::{Locate, Location, Result, bail, ensure, invalid};
use crate::scenario::graphics::Surface;
use crate::scenario::{Datum, Scenario, named};

/// The range of a thread's scratch space: before XeHPG, and then as a surface's pitch.
const MIN_SCRATCH: u32 = 1 << 10;
const MAX_SCRATCH: [u32; 2] = [2 << 20, 256 << 10];

/// The offset of the surface state that a key such as `bindless128` names.
fn bindless_offset(key: &str) -> Option<Bytes> {
    let offset: u32 = key.strip_prefix("bindless")?.parse().ok()?;
    (offset < BINDLESS_END && offset.is_multiple_of(64)).then_some(Bytes(offset))
}

/// A scenario in memory, with one dispatch programmed.
pub struct Programmed {
    pub memory: Memory,
    pub program: Program,
    pub work: Work,
    pub buffers: BTreeMap<String, Placed>,
    /// Where each of the shader's sections of data is.
    pub sections: Vec<Placed>,
    pub print_buffers: PrintBuffers,
    /// What a program would ask for, to get this dispatch of a zebin.
    pub enqueue: Option<Enqueue>,
}

pub struct Driver<'a> {
    pub scenario: &'a Scenario,
    pub shader: &'a Shader,
    pub heap: Heap,
    pub buffers: BTreeMap<String, Placed>,
    pub sections: Vec<Placed>,
    pub print_buffers: PrintBuffers,
}

impl<'a> Driver<'a> {
    pub fn new(scenario: &'a Scenario, shader: &'a Shader) -> Result<Self> {
        let schema = &scenario.schema;
        let bindless = schema
            .surfaces
            .keys()
            .filter_map(|key| bindless_offset(key));
        let mut heap = Heap::new(schema.sampler, bindless.max().unwrap_or_default());
        let sizes = shader.sections.iter().map(|section| section.bytes.len());
        let sections = sizes.map(|size| heap.reserve(Zone::High, size)).collect();
        let buffers = scenario.buffers.iter().map(|(name, buffer)| {
            // Mesa keeps a shader's constants below 4 GiB, and patches in only the lower half.
            let is_own = |value: &Datum| matches!(value, Datum::Buffer(target) if target == name);
            let patched_in = schema.relocations.values().any(is_own);
            let zone = if patched_in { Zone::Low } else { Zone::High };
            (name.clone(), heap.reserve(zone, buffer.size as usize))
        });
        let buffers = buffers.collect();
        let mut driver = Self {
            scenario,
            shader,
            heap,
            buffers,
            sections,
            print_buffers: PrintBuffers::default(),
        };
        for (name, buffer) in &scenario.buffers {
            let contents = Filled::new(
                &|datum| driver.encode(datum, None),
                buffer,
                schema.buffers.get(name),
            );
            let contents = contents.at_key("buffers", name)?;
            driver.heap.back(driver.buffers[name], Arc::new(contents));
        }
        Ok(driver)
    }

    pub fn finish(self, program: Program, work: Work) -> Programmed {
        Programmed {
            memory: self.heap.finish(),
            program,
            work,
            buffers: self.buffers,
            sections: self.sections,
            print_buffers: self.print_buffers,
            enqueue: None,
        }
    }

    pub fn encode(&self, datum: &Datum, element: Option<Element>) -> Result<Vec<u8>> {
        datum.encode(element, &|name| Ok(named(&self.buffers, name)?.address))
    }

    /// The bytes of the list at `key`, which are none if the scenario does not give it.
    pub fn pushed(&self, values: &Option<Vec<Datum>>, key: &str) -> Result<Vec<u8>> {
        let list = Datum::List(values.clone().unwrap_or_default());
        self.encode(&list, None).at(Location::Key(key.to_owned()))
    }

    pub fn push_constants(&self) -> Result<Vec<u8>> {
        self.pushed(&self.scenario.schema.push.constants, "push.constants")
    }

    fn relocation(&self, name: &str, datum: &Datum) -> Result<u64> {
        let mut widths = self.scenario.shaders.iter();
        ensure!(
            widths.any(|own| own.shader.refers_to(name)),
            "the shader has no such relocation"
        );
        let bytes = self.encode(datum, None)?;
        ensure!(bytes.len() <= 8, "the value is longer than 8 bytes");
        Ok(little_endian(&bytes))
    }

    pub fn link(&mut self) -> Result<Program> {
        let shader = self.shader;
        let mut externals = runtime_symbols(shader)?;
        for (name, datum) in &self.scenario.schema.relocations {
            let value = self.relocation(name, datum).at_key("relocations", name)?;
            externals.insert(name.clone(), value);
        }
        let addresses = Vec::from_iter(self.sections.iter().map(|section| section.address));
        let linked = shader.link(&addresses, &externals).map_err(|error| match &error {
            ContainerError::Unresolved(name) if shader.info.is_some() => invalid!("{error}; link the zebin to the module that defines it or, if it is data, write `{name} = \"BUFFER\"` in [relocations]"),
            ContainerError::Unresolved(name) => invalid!("{error}; put its data in a buffer, and write `{name} = \"BUFFER\"` in [relocations]"),
            _ => error.into(),
        })?;
        for (&place, section) in self.sections.iter().zip(linked.sections) {
            self.heap.fill(place, section.bytes);
        }
        Ok(linked.program)
    }

    pub fn image(&self, name: &str, shape: Shape) -> Result<SurfaceState> {
        let buffer = named(&self.scenario.buffers, name)?;
        shape.state(self.buffers[name].address, name, buffer)
    }

    fn bind_surface(&mut self, key: &str, surface: &Surface) -> Result<()> {
        let state = match *surface {
            Surface::Buffer(ref name) => named(&self.buffers, name)?.surface(),
            Surface::Image { ref image, size } => self.image(image, Shape::flat(size))?,
            Surface::Shaped {
                ref image,
                size,
                kind,
                channels,
            } => {
                let (size, channels) = (size.padded(1), channels.unwrap_or(4));
                self.image(
                    image,
                    Shape {
                        kind,
                        size,
                        channels,
                    },
                )?
            }
        };
        match (key.parse(), bindless_offset(key)) {
            (Ok(index @ ..BINDING_TABLE_ENTRIES), _) => self.heap.bind_state(index, state),
            (_, Some(offset)) => self.heap.put_state(offset, state),
            _ => bail!(
                "a key is a binding table index, below {BINDING_TABLE_ENTRIES}, or `bindless` and a multiple of 64 below {BINDLESS_END}"
            ),
        }
        Ok(())
    }

    pub fn bind_surfaces(&mut self, needs: &Needs) -> Result<()> {
        for (key, surface) in &self.scenario.schema.surfaces {
            self.bind_surface(key, surface).at_key("surfaces", key)?;
        }
        for &index in &needs.surfaces {
            ensure!(
                self.heap.is_bound(index),
                "the shader uses surface {index}, which is not bound; write `{index} = \"BUFFER\"` in [surfaces]"
            );
        }
        Ok(())
    }

    /// Allocates `per_thread` bytes of zeros for every hardware thread slot.
    pub fn for_each_slot(
        &mut self,
        zone: Zone,
        per_thread: Bytes,
        what: &str,
    ) -> Result<GpuAddress> {
        let size = u64::from(per_thread.0) * u64::from(self.scenario.machine.scratch_slots());
        ensure!(
            size <= MAX_BYTES,
            OverLimit,
            "{} bytes of {what} for each hardware thread make more than the limit of {} GiB",
            per_thread.0,
            MAX_BYTES >> 30
        );
        Ok(self.heap.place_zeros(zone, size as usize).address)
    }

    pub fn scratch(&mut self, needs: &Needs, program: &Program) -> Result<Scratch> {
        let machine = &self.scenario.machine;
        let has_surface = machine.isa.generation.caps().has_scratch_surface;
        let rounded = |size: Bytes| match MAX_SCRATCH[usize::from(has_surface)] {
            most if size.0 > most => Err(invalid!(
                OverLimit,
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
        let mut surface = |size: Bytes| -> Result<Bytes> {
            let per_thread = rounded(size)?;
            let address = self.for_each_slot(Zone::High, per_thread, "scratch space")?;
            let state = SurfaceState::scratch(address, per_thread, machine.scratch_slots());
            Ok(self.heap.surface(state))
        };
        let offset = surface(first)?;
        if needs.second_scratch > Bytes(0) {
            surface(needs.second_scratch)?;
        }
        let buffer = ScratchBuffer::at(offset, program.scratch_unit());
        Ok(Scratch::Surface(buffer))
    }
}
