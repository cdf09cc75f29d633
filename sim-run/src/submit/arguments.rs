//! An OpenCL kernel's cross-thread data and surfaces, set as `.ze_info` asks.

use std::collections::BTreeMap;

use eusim_core::dispatch::GpuAddress;
use eusim_core::enqueue::Argument;
use eusim_core::size::Bytes;
use eusim_data::{Element, Number};
use eusim_isa::container::Section;
use eusim_isa::container::ze_info::{
    AddressMode, AddressSpace, ArgumentType, KernelInfo, PayloadArgument,
};
use eusim_units::SurfaceState;
use itertools::Itertools;

use super::driver::Driver;
use super::heap::{Placed, Zone};
use super::images::{Sampler, Shape};
use super::implicit::{ImplicitArguments, precedes_cross_thread, sync_buffer};
use crate::error::{InputError, Locate, Location, Result, bail, ensure, invalid};
use crate::scenario::{Datum, named};

/// Intel's runtime keeps the size of the cross-thread data in 16 bits.
const MAX_CROSS_THREAD: Bytes = Bytes(0xffff);
/// Intel's runtime gives a kernel's local pointers whole units of this size together.
const SLM_UNIT: u32 = 1024;

#[derive(Default)]
pub struct CrossThread {
    pub bytes: Vec<u8>,
    /// The implicit arguments, where they lie ahead of the cross-thread data in memory.
    pub prefix: Vec<u8>,
    /// The kernel's own SLM, and that of its local pointers.
    pub slm: Bytes,
    /// The memory behind each pointer argument.
    pub arguments: BTreeMap<u32, Argument>,
}

/// What a kernel's payload arguments draw on.
pub struct ArgumentWriter<'a, 'b> {
    driver: &'a mut Driver<'b>,
    info: &'a KernelInfo,
    dispatch: ImplicitArguments<'a>,
    private: GpuAddress,
    /// Where the next local pointer's memory may start.
    slm_end: u32,
    arguments: BTreeMap<u32, Argument>,
}

impl<'a, 'b> ArgumentWriter<'a, 'b> {
    pub fn deliver(
        driver: &'a mut Driver<'b>,
        dispatch: ImplicitArguments<'a>,
        private: GpuAddress,
    ) -> Result<CrossThread> {
        let writer = Self {
            driver,
            info: dispatch.info,
            dispatch,
            private,
            slm_end: 0,
            arguments: BTreeMap::new(),
        };
        writer.cross_thread()
    }

    fn cross_thread(mut self) -> Result<CrossThread> {
        self.refuse_unknown_names()?;
        let info = self.info;
        let size = info.cross_thread_size();
        ensure!(
            size <= MAX_CROSS_THREAD,
            OverLimit,
            "the kernel has {} bytes of cross-thread data, and the limit is {}",
            size.0,
            MAX_CROSS_THREAD.0
        );
        // The kernel's own SLM comes first. Either its code or its runtime steps over that.
        let env = &info.execution_env;
        let (own, mode) = (env.slm_size.0, env.slm_alloc_mode);
        let added_by_code = match mode {
            0 => own,
            1 => 0,
            _ => bail!(NotModelled, "`slm_alloc_mode` {mode} is not modelled"),
        };
        self.slm_end = own - added_by_code;

        let mut bytes = vec![0; size.get()];
        let mut entries: Vec<_> = info.payload_arguments.iter().collect();
        // SLM is handed out in the order of the arguments.
        entries.sort_by_key(|entry| entry.arg_index);
        for entry in entries {
            let value = match entry.arg_index {
                Some(index) => self.explicit(entry, index).at(self.key(index))?,
                None => self.implicit(entry)?,
            };
            let place = &mut bytes[entry.offset.get()..][..entry.size.get()];
            place.iter_mut().set_from(value);
        }
        self.bind_tables()?;
        let prefix = match precedes_cross_thread(self.driver.shader, info) {
            true => self.implicit_arguments()?,
            false => Vec::new(),
        };
        let rounded = self.slm_end.div_ceil(SLM_UNIT).saturating_mul(SLM_UNIT);
        Ok(CrossThread {
            bytes,
            prefix,
            slm: Bytes(rounded.saturating_add(added_by_code)),
            arguments: self.arguments,
        })
    }

    fn bind_tables(&mut self) -> Result<()> {
        for binding in &self.info.binding_table_indices {
            let index = binding.arg_index;
            let state = self.surface(index).at(self.key(index))?;
            self.driver.heap.bind_state(binding.bti_value, state);
        }
        // Where inline samplers are arguments, they are bindless and take no place in the table.
        if !self.info.has_argument(&ArgumentType::InlineSampler) {
            for declared in &self.info.inline_samplers {
                let state = Sampler::inline(declared)?.state();
                self.driver.heap.bind_sampler(declared.sampler_index, state);
            }
        }
        Ok(())
    }

    fn key(&self, index: u32) -> Location {
        Location::Key(format!("arguments.{}", self.info.argument_name(index)))
    }

    fn refuse_unknown_names(&self) -> Result<()> {
        let info = self.info;
        let declared = info.args_info.iter().map(|argument| argument.index);
        let used = (info.payload_arguments.iter()).filter_map(|entry| entry.arg_index);
        let indices = declared.chain(used).sorted().dedup();
        let names = indices.map(|index| info.argument_name(index)).collect_vec();
        let mut given = self.driver.scenario.schema.arguments.keys();
        let Some(name) = given.find(|name| !names.contains(name)) else {
            return Ok(());
        };
        let names = names.join(", ");
        Err(invalid!("the kernel has no such argument; it has {names}")).at_key("arguments", name)
    }

    fn implicit_arguments(&mut self) -> Result<Vec<u8>> {
        (self.dispatch).bytes(&mut self.driver.heap, &mut self.driver.print_buffers)
    }

    fn implicit(&mut self, entry: &PayloadArgument) -> Result<Vec<u8>> {
        let (grid, heap) = (self.dispatch.grid, &mut self.driver.heap);
        let dwords = |values: [u32; 3]| Ok(values.map(u32::to_le_bytes).concat());
        let value = match &entry.arg_type {
            ArgumentType::LocalSize | ArgumentType::EnqueuedLocalSize => return dwords(grid.local),
            ArgumentType::GlobalSize => return dwords(grid.global),
            ArgumentType::GlobalIdOffset => return dwords(grid.offset),
            ArgumentType::GroupCount => return dwords(grid.groups()),
            ArgumentType::WorkDimensions => grid.dimensions.into(),
            ArgumentType::PrivateBaseStateless => self.private,
            ArgumentType::ConstBase => self.section(entry, Section::CONSTANTS),
            ArgumentType::GlobalBase => self.section(entry, Section::GLOBALS),
            ArgumentType::PrintfBuffer => self.driver.print_buffers.printf(heap),
            ArgumentType::AssertBuffer => self.driver.print_buffers.assert(heap),
            ArgumentType::SyncBuffer => sync_buffer(heap, grid),
            ArgumentType::ImplicitArgBuffer => {
                let bytes = self.implicit_arguments()?;
                self.driver.heap.place(Zone::High, bytes).address
            }
            ArgumentType::InlineSampler => {
                let mut declared = self.info.inline_samplers.iter();
                let declared = declared.find(|own| Some(own.sampler_index) == entry.sampler_index);
                let declared = declared
                    .ok_or("an `inline_sampler` argument is not among `inline_samplers`")?;
                u64::from(heap.bindless_sampler(Sampler::inline(declared)?.state()).0)
            }
            other => return Err(not_modelled(other.name())),
        };
        Ok(value.to_le_bytes().to_vec())
    }

    /// The compiler may ask for a section that the module does not have. Its address is then null.
    fn section(&mut self, entry: &PayloadArgument, name: &str) -> u64 {
        let mut sections = self.driver.shader.sections.iter();
        let found = sections.position(|section| section.name == name);
        let place = found.map_or_else(Placed::default, |index| self.driver.sections[index]);
        if let Some(index) = entry.bti_value {
            self.driver.heap.bind_state(index, place.surface());
        }
        match entry.addrmode {
            Some(AddressMode::Bindless) => self.bindless(place.surface()),
            _ => place.address,
        }
    }

    /// The extended descriptor of a message to this surface.
    fn bindless(&mut self, state: SurfaceState) -> u64 {
        let offset = u64::from(self.driver.heap.surface(state).0);
        let generation = self.driver.scenario.machine.isa.generation;
        match generation.caps().has_byte_surface_offsets {
            true => offset,
            false => offset << 6,
        }
    }

    fn explicit(&mut self, entry: &PayloadArgument, index: u32) -> Result<Vec<u8>> {
        let image = entry.image_type.as_deref();
        let image = image.filter(|kind| Shape::dimensions_of(kind).is_none());
        let sampler = entry.sampler_type.as_deref();
        if let Some(kind) = image.or(sampler.filter(|&kind| kind != "texture")) {
            return Err(not_modelled(kind));
        }
        if let (Some(AddressSpace::Global | AddressSpace::Constant), Ok(Placed { address, size })) =
            (entry.addrspace, self.buffer(index))
        {
            let base = address;
            self.arguments.insert(
                index,
                Argument::Pointer {
                    address,
                    base,
                    size,
                },
            );
        }
        let value = match (&entry.arg_type, entry.addrmode) {
            (ArgumentType::ByValue, _) => return self.by_value(entry, index),
            (ArgumentType::ByPointer, _) if entry.addrspace == Some(AddressSpace::Sampler) => {
                self.sampler(entry, index)?
            }
            (ArgumentType::ByPointer, Some(AddressMode::Slm)) => {
                self.local_pointer(entry, index)?
            }
            (ArgumentType::ByPointer, Some(AddressMode::Bindless)) => {
                let state = self.surface(index)?;
                self.bindless(state)
            }
            (ArgumentType::ByPointer, _) if self.is_image(index) => 0,
            (ArgumentType::ByPointer | ArgumentType::BufferAddress, _) => {
                self.buffer(index)?.address
            }
            // Buffers are aligned, so a surface starts where its buffer does.
            (ArgumentType::BufferOffset, _) => 0,
            (ArgumentType::BufferSize, _) => self.buffer(index)?.size,
            (&ArgumentType::Image(property), _) => {
                let (name, shape) = self.image(index)?;
                let element = named(&self.driver.scenario.buffers, name)?.element;
                shape.property(property, element).into()
            }
            (&ArgumentType::Sampler(property), _) => {
                Sampler::given(self.given(index))?.property(property).into()
            }
            (other, _) => return Err(not_modelled(other.name())),
        };
        Ok(value.to_le_bytes().to_vec())
    }

    fn given(&self, index: u32) -> Option<&'b Datum> {
        let arguments = &self.driver.scenario.schema.arguments;
        arguments.get(&self.info.argument_name(index))
    }

    /// A pointer takes the buffer of its own name, unless the scenario names another.
    fn buffer(&self, index: u32) -> Result<Placed> {
        let buffers = &self.driver.buffers;
        match self.given(index) {
            Some(Datum::Buffer(name)) => named(buffers, name).copied(),
            Some(_) => Err("it is a pointer, so it takes a buffer's name".into()),
            None => match named(buffers, &self.info.argument_name(index)) {
                Ok(&buffer) => Ok(buffer),
                Err(cause) => bail!("it is not given, and {cause}"),
            },
        }
    }

    fn is_image(&self, index: u32) -> bool {
        (self.info.payload_arguments.iter()).any(|entry| {
            (entry.arg_index, entry.addrspace) == (Some(index), Some(AddressSpace::Image))
        })
    }

    fn image(&self, index: u32) -> Result<(&'b str, Shape)> {
        let advice = "it is an image, so it takes { image = \"BUFFER\", size = [WIDTH, HEIGHT] }";
        let given = self.given(index).and_then(Datum::sized_image);
        let (name, size) = given.ok_or(advice)?;
        let entries = self.info.payload_arguments.iter();
        let mut own = entries.filter(|entry| entry.arg_index == Some(index));
        let kind = own.find_map(|entry| entry.image_type.as_deref());
        // Early releases of the compiler do not say which type an image has.
        let by_size = ["image_1d", "image_2d", "image_3d"][size.len().clamp(1, 3) - 1];
        Ok((name, Shape::of_argument(kind.unwrap_or(by_size), &size)?))
    }

    fn surface(&self, index: u32) -> Result<SurfaceState> {
        if !self.is_image(index) {
            return Ok(self.buffer(index)?.surface());
        }
        let (name, shape) = self.image(index)?;
        self.driver.image(name, shape)
    }

    fn sampler(&mut self, entry: &PayloadArgument, index: u32) -> Result<u64> {
        let state = Sampler::given(self.given(index))?.state();
        let heap = &mut self.driver.heap;
        if entry.addrmode == Some(AddressMode::Bindless) {
            return Ok(heap.bindless_sampler(state).0.into());
        }
        let index = entry.sampler_index;
        heap.bind_sampler(index.ok_or("its `sampler_index` is missing")?, state);
        Ok(0)
    }

    fn local_pointer(&mut self, entry: &PayloadArgument, index: u32) -> Result<u64> {
        let size = match self.given(index).and_then(Datum::tagged) {
            Some(("local", &Datum::Number(Number::Integer(size @ 1..=0xffff_ffff)))) => size as u32,
            _ => bail!(
                "it points to local memory, so it takes a size in bytes, as in {{ local = 1024 }}"
            ),
        };
        let alignment = entry.slm_alignment.unwrap_or_default().0.max(1);
        let start = self.slm_end.checked_next_multiple_of(alignment);
        let end = start.and_then(|start| start.checked_add(size));
        self.slm_end = end.ok_or("it is larger than any SLM")?;
        self.arguments
            .insert(index, Argument::Local { size: size.into() });
        Ok((self.slm_end - size).into())
    }

    fn by_value(&self, entry: &PayloadArgument, index: u32) -> Result<Vec<u8>> {
        let datum = self.given(index);
        let datum = datum.ok_or("it is not given; add it to [arguments]")?;
        let declared = self.info.args_info.iter().find(|own| own.index == index);
        let (ty, size) = declared
            .and_then(|argument| argument.type_name.split_once(';'))
            .unwrap_or(("unknown", ""));
        let element = Element::from_opencl(ty);
        if element.is_none() && datum.has_bare_number() {
            bail!("its type is `{ty}`, so each number needs a type, as in {{ u32 = 7 }}");
        }
        let mut bytes = self.driver.encode(datum, element)?;
        // A vector of three has the size of four.
        if ty.ends_with('3') && element.is_some_and(|element| bytes.len() == 3 * element.size) {
            bytes.resize(bytes.len() / 3 * 4, 0);
        }
        let start = entry.source_offset.unwrap_or_default().get();
        let (found, end) = (bytes.len(), start + entry.size.get());
        let (needed, fits) = match size.parse().ok().filter(|_| element.is_some()) {
            Some(size) => (size, found == size && found >= start),
            // Before version 1.51, a member's size is rounded up to whole dwords.
            None => (end, found > start && found + 3 >= end),
        };
        ensure!(
            fits,
            "its type `{ty}` takes {needed} bytes, and the value has {found}"
        );
        Ok(bytes.split_off(start))
    }
}

fn not_modelled(what: &str) -> InputError {
    invalid!(
        NotModelled,
        "a kernel argument of type `{what}` is not modelled"
    )
}
