//! The memory behind each of a kernel's pointer arguments, in the addresses that its messages use.

use std::ops::Range;

use eusim_core::enqueue::Argument;
use eusim_isa::container::ze_info::{
    AddressMode, AddressSpace, ArgumentType, KernelInfo, PayloadArgument,
};
use eusim_isa::message::Space;
use eusim_units::SurfaceState;

use crate::declared::Declaration;
use crate::pointee::Pointee;

/// The bits of a virtual address. A driver may repeat the highest of them above.
pub(crate) const ADDRESS_BITS: u64 = (1 << 48) - 1;

/// The bytes that one argument may reach in one address space.
pub(crate) struct Buffer {
    /// The argument's index, or `None` for all of a group's SLM.
    pub argument: Option<u32>,
    /// What findings call the bytes.
    pub name: String,
    pub space: Space,
    /// The address that the argument points to. With SVM and USM, it may lie inside the bytes.
    pub pointer: u64,
    pub bytes: Range<u64>,
    pub pointee: Pointee,
}

impl Buffer {
    /// The first `size` bytes of a group's SLM.
    pub fn slm(size: u64) -> Self {
        Self {
            argument: None,
            name: "the group's SLM".to_owned(),
            space: Space::Slm,
            pointer: 0,
            bytes: 0..size,
            pointee: Pointee::Unknown,
        }
    }

    #[inline]
    pub fn holds(&self, bytes: &Range<u64>) -> bool {
        self.bytes.start <= bytes.start && bytes.end <= self.bytes.end
    }

    /// How many bytes lie between the buffer and `bytes`.
    pub fn distance(&self, bytes: &Range<u64>) -> u64 {
        (bytes.start.saturating_sub(self.bytes.end)).max(self.bytes.start.saturating_sub(bytes.end))
    }

    /// The buffers of a dispatch's arguments, as far as their sizes are known.
    pub fn all(declaration: &Declaration) -> Vec<Self> {
        let info = declaration.info;
        let pointers = info.payload_arguments.iter().filter(|entry| {
            matches!(
                entry.arg_type,
                ArgumentType::ByPointer | ArgumentType::BufferAddress
            ) && !matches!(
                entry.addrspace,
                Some(AddressSpace::Image | AddressSpace::Sampler)
            )
        });
        let of_entry = |entry| Self::of_entry(declaration, entry);
        pointers.filter_map(of_entry).collect()
    }

    fn of_entry(declaration: &Declaration, entry: &PayloadArgument) -> Option<Self> {
        let (info, index) = (declaration.info, entry.arg_index?);
        // The bytes before the pointer, and those from it on.
        let mut extent = match declaration.argument(index) {
            Some(&(Argument::Buffer { size } | Argument::Local { size })) => Some((0, size)),
            Some(&Argument::Pointer {
                address,
                base,
                size,
            }) => {
                let before = address.checked_sub(base)?;
                Some((before, size.checked_sub(before)?))
            }
            _ => None,
        };
        let (space, pointer) = match entry.addrmode {
            Some(AddressMode::Slm) => {
                let offset = declaration.number(entry)? & 0xff_ffff;
                (Space::Slm, offset + added_by_code(info))
            }
            None | Some(AddressMode::Stateless) if entry.size.0 == 8 => {
                (Space::Flat, declaration.number(entry)? & ADDRESS_BITS)
            }
            None | Some(AddressMode::Stateless) => return None,
            Some(AddressMode::Stateful | AddressMode::Bindless) => {
                let space = surface_of(declaration, entry)?;
                let state =
                    SurfaceState::bound(declaration.memory, &declaration.state.bindings, space);
                let size = state.ok()?.buffer_size()?;
                // A surface starts at an aligned address, and this entry says how far before the buffer.
                let mut entries = info.payload_arguments.iter();
                let offset = entries.find(|own| {
                    own.arg_type == ArgumentType::BufferOffset && own.arg_index == Some(index)
                });
                let offset = offset.and_then(|own| declaration.number(own)).unwrap_or(0);
                extent = extent.or(Some((0, size.saturating_sub(offset))));
                (space, offset)
            }
        };
        let (before, after) = extent?;
        Some(Self {
            argument: Some(index),
            name: format!("argument `{}`", info.argument_name(index)),
            space,
            pointer,
            bytes: pointer.saturating_sub(before)..pointer.saturating_add(after),
            pointee: Pointee::of(info, index),
        })
    }
}

/// What the code adds to its local pointers, to step over its own arrays.
fn added_by_code(info: &KernelInfo) -> u64 {
    match info.execution_env.slm_alloc_mode {
        0 => info.execution_env.slm_size.0.into(),
        _ => 0,
    }
}

pub(crate) fn surface_of(declaration: &Declaration, entry: &PayloadArgument) -> Option<Space> {
    if entry.addrmode == Some(AddressMode::Bindless) {
        // The value is the extended descriptor of a message to the surface.
        let descriptor = declaration.number(entry)? as u32;
        let caps = declaration.machine.isa.generation.caps();
        return Some(Space::Bindless(match caps.has_byte_surface_offsets {
            true => descriptor,
            false => descriptor >> 12 << 6,
        }));
    }
    let mut bindings = declaration.info.binding_table_indices.iter();
    let binding = bindings.find(|own| Some(own.arg_index) == entry.arg_index)?;
    Some(Space::BindingTable(binding.bti_value))
}

/// The SLM that a kernel's own arrays and its local pointers take, and whether the size behind
/// each of those pointers is known.
pub(crate) fn slm_in_use(info: &KernelInfo, buffers: &[Buffer]) -> (u64, bool) {
    let local = buffers.iter().filter(|buffer| buffer.space == Space::Slm);
    let entries = info.payload_arguments.iter();
    let declared = entries.filter(|entry| entry.addrmode == Some(AddressMode::Slm));
    let ends = local.clone().map(|buffer| buffer.bytes.end);
    (
        ends.fold(info.execution_env.slm_size.0.into(), u64::max),
        local.count() == declared.count(),
    )
}

/// The buffer that a driver has allocated for the threads' private memory.
pub(crate) fn private_memory(declaration: &Declaration) -> Option<Range<u64>> {
    let mut entries = declaration.info.payload_arguments.iter();
    let entry = entries.find(|own| own.arg_type == ArgumentType::PrivateBaseStateless)?;
    let base = declaration.number(entry)? & ADDRESS_BITS;
    let mut buffers = declaration.memory.buffers_within(0..base + 1);
    Some(base..buffers.find(|buffer| buffer.contains(&base))?.end)
}
