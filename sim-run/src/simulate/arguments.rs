//! An OpenCL kernel's cross-thread data and surfaces, set as `.ze_info` asks.

use std::collections::{BTreeMap, BTreeSet};

use eusim_core::dispatch::GpuAddress;
use eusim_core::size::Bytes;
use eusim_isa::container::ze_info::{AddressMode, ArgumentType, KernelInfo, PayloadArgument};

use super::heap::{Heap, Placed};
use super::work::Grid;
use crate::scenario::{Datum, Element, Number, named};

/// Intel's runtime keeps the size of the cross-thread data in 16 bits.
const MAX_CROSS_THREAD: Bytes = Bytes(0xffff);

/// What a kernel's payload arguments draw on.
pub struct Sources<'a> {
    pub info: &'a KernelInfo,
    pub arguments: &'a BTreeMap<String, Datum>,
    pub buffers: &'a BTreeMap<String, Placed>,
    pub grid: &'a Grid,
    pub private: GpuAddress,
    pub constants: Option<GpuAddress>,
    pub globals: Option<GpuAddress>,
}

pub struct CrossThread {
    pub bytes: Vec<u8>,
    /// The kernel's own, and that of its arguments.
    pub slm: Bytes,
}

impl Sources<'_> {
    pub fn deliver(&self, heap: &mut Heap) -> Result<CrossThread, String> {
        self.refuse_unknown_names()?;
        let size = self.info.cross_thread_size();
        if size > MAX_CROSS_THREAD {
            return Err(format!(
                "the kernel has {} bytes of cross-thread data, and the limit is {}",
                size.0, MAX_CROSS_THREAD.0
            ));
        }
        let mut data = CrossThread {
            bytes: vec![0; size.get()],
            slm: self.info.execution_env.slm_size,
        };
        let mut entries: Vec<_> = self.info.payload_arguments.iter().collect();
        // SLM is handed out in the order of the arguments.
        entries.sort_by_key(|entry| entry.arg_index);
        for entry in entries {
            let value = match entry.arg_index {
                Some(index) => self
                    .explicit(entry, index, heap, &mut data.slm)
                    .map_err(|cause| self.blame(index, &cause))?,
                None => self.implicit(&entry.arg_type)?,
            };
            let place = &mut data.bytes[entry.offset.get()..][..entry.size.get()];
            place
                .iter_mut()
                .zip(value)
                .for_each(|(byte, value)| *byte = value);
        }
        for binding in &self.info.binding_table_indices {
            let index = binding.arg_index;
            heap.bind(
                binding.bti_value,
                self.buffer(index)
                    .map_err(|cause| self.blame(index, &cause))?,
            );
        }
        Ok(data)
    }

    fn blame(&self, index: u32, cause: &str) -> String {
        format!("`arguments.{}`: {cause}", self.info.argument_name(index))
    }

    fn refuse_unknown_names(&self) -> Result<(), String> {
        let declared = self.info.args_info.iter().map(|argument| argument.index);
        let indices: BTreeSet<_> = declared
            .chain(
                self.info
                    .payload_arguments
                    .iter()
                    .filter_map(|entry| entry.arg_index),
            )
            .collect();
        let names: Vec<_> = indices
            .into_iter()
            .map(|index| self.info.argument_name(index))
            .collect();
        match self.arguments.keys().find(|name| !names.contains(name)) {
            Some(name) => Err(format!(
                "`arguments.{name}`: the kernel has no such argument; it has {}",
                names.join(", ")
            )),
            None => Ok(()),
        }
    }

    fn implicit(&self, ty: &ArgumentType) -> Result<Vec<u8>, String> {
        let dwords = |values: &[u32]| {
            values
                .iter()
                .flat_map(|value| value.to_le_bytes())
                .collect()
        };
        let section = |address: Option<GpuAddress>| match address {
            Some(address) => Ok(address.to_le_bytes().to_vec()),
            None => Err(format!(
                "the kernel asks for `{}`, and its zebin has no such section",
                ty.name()
            )),
        };
        Ok(match ty {
            ArgumentType::LocalSize | ArgumentType::EnqueuedLocalSize => dwords(&self.grid.local),
            ArgumentType::GlobalSize => dwords(&self.grid.global),
            ArgumentType::GlobalIdOffset => dwords(&self.grid.offset),
            ArgumentType::GroupCount => dwords(&self.grid.groups()),
            ArgumentType::WorkDimensions => dwords(&[self.grid.dimensions]),
            ArgumentType::PrivateBaseStateless => self.private.to_le_bytes().to_vec(),
            ArgumentType::ConstBase => section(self.constants)?,
            ArgumentType::GlobalBase => section(self.globals)?,
            _ => return Err(not_modelled(ty.name())),
        })
    }

    fn explicit(
        &self,
        entry: &PayloadArgument,
        index: u32,
        heap: &mut Heap,
        slm: &mut Bytes,
    ) -> Result<Vec<u8>, String> {
        if let Some(space @ ("image" | "sampler")) = entry.addrspace.as_deref() {
            return Err(not_modelled(space));
        }
        let value = match (&entry.arg_type, entry.addrmode) {
            (ArgumentType::ByValue, _) => return self.by_value(entry, index),
            (ArgumentType::ByPointer, Some(AddressMode::Slm)) => {
                let start = slm.0.checked_next_multiple_of(
                    entry
                        .slm_alignment
                        .map_or(1, |alignment| alignment.0.max(1)),
                );
                let size = self.local_size(index)?;
                *slm = start
                    .and_then(|start| start.checked_add(size))
                    .map(Bytes)
                    .ok_or("it is larger than any SLM")?;
                (slm.0 - size).into()
            }
            (ArgumentType::ByPointer, Some(AddressMode::Bindless)) => {
                heap.buffer_surface(self.buffer(index)?).0.into()
            }
            (ArgumentType::ByPointer | ArgumentType::BufferAddress, _) => {
                self.buffer(index)?.address
            }
            // Buffers are aligned, so a surface starts where its buffer does.
            (ArgumentType::BufferOffset, _) => 0,
            (ArgumentType::BufferSize, _) => self.buffer(index)?.size,
            (other, _) => return Err(not_modelled(other.name())),
        };
        Ok(value.to_le_bytes().to_vec())
    }

    fn given(&self, index: u32) -> Option<&Datum> {
        self.arguments.get(&self.info.argument_name(index))
    }

    /// A pointer takes the buffer of its own name, unless the scenario names another.
    fn buffer(&self, index: u32) -> Result<Placed, String> {
        match self.given(index) {
            Some(Datum::Buffer(name)) => named(self.buffers, name).copied(),
            Some(_) => Err("it is a pointer, so it takes a buffer's name".to_owned()),
            None => named(self.buffers, &self.info.argument_name(index))
                .copied()
                .map_err(|cause| format!("it is not given, and {cause}")),
        }
    }

    fn local_size(&self, index: u32) -> Result<u32, String> {
        let size = match self.given(index).and_then(Datum::tagged) {
            Some(("local", Datum::Number(Number::Integer(size @ 1..)))) => {
                u32::try_from(*size).ok()
            }
            _ => None,
        };
        size.ok_or_else(|| {
            "it points to local memory, so it takes a size in bytes, as in { local = 1024 }"
                .to_owned()
        })
    }

    fn by_value(&self, entry: &PayloadArgument, index: u32) -> Result<Vec<u8>, String> {
        let datum = self
            .given(index)
            .ok_or("it is not given; add it to [arguments]")?;
        let declared = self
            .info
            .args_info
            .iter()
            .find(|argument| argument.index == index);
        let (ty, size) = declared
            .and_then(|argument| argument.type_name.split_once(';'))
            .unwrap_or(("unknown", ""));
        let element = Element::from_opencl(ty);
        if element.is_none() && datum.has_bare_number() {
            return Err(format!(
                "its type is `{ty}`, so each number needs a type, as in {{ u32 = 7 }}"
            ));
        }
        let mut bytes = datum.encode(element, &|name| {
            named(self.buffers, name).map(|buffer| buffer.address)
        })?;
        // A vector of three has the size of four.
        if let Some(element) =
            element.filter(|element| ty.ends_with('3') && bytes.len() == 3 * element.size)
        {
            bytes.resize(4 * element.size, 0);
        }
        let start = entry.source_offset.unwrap_or_default().get();
        let (needed, fits) = match size.parse().ok().filter(|_| element.is_some()) {
            Some(size) => (size, bytes.len() == size),
            None => (
                start + entry.size.get(),
                bytes.len() > start && bytes.len().next_multiple_of(4) >= start + entry.size.get(),
            ),
        };
        match bytes.get(start..) {
            Some(rest) if fits => Ok(rest.to_vec()),
            _ => Err(format!(
                "its type `{ty}` takes {needed} bytes, and the value has {}",
                bytes.len()
            )),
        }
    }
}

fn not_modelled(what: &str) -> String {
    format!("a kernel argument of type `{what}` is not modelled")
}
