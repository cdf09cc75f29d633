//! Where each of a dispatch's arguments lies, so that its traffic can be told from the others'.

use std::ops::Range;

use eusim_isa::container::ze_info::{AddressMode, ArgumentType, PayloadArgument};
use eusim_isa::message::Space;

use crate::buffers::{ADDRESS_BITS, Buffer, surface_of};
use crate::declared::Declaration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The argument with this index.
    Argument(u32),
    /// What the driver adds, as in `private memory`.
    Implicit(&'static str),
}

/// One way in which messages reach an argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    pub owner: Owner,
    pub space: Space,
    /// The address that the argument points to, and the bytes around it. A surface has neither.
    pub pointer: u64,
    pub bytes: Range<u64>,
}

impl Access {
    fn of_surface(owner: Owner, space: Space) -> Self {
        Self {
            owner,
            space,
            pointer: 0,
            bytes: 0..0,
        }
    }
}

fn owner(entry: &PayloadArgument) -> Option<Owner> {
    Some(Owner::Implicit(match entry.arg_type {
        ArgumentType::ByPointer | ArgumentType::BufferAddress => {
            return entry.arg_index.map(Owner::Argument);
        }
        ArgumentType::PrivateBaseStateless => "private memory",
        ArgumentType::ConstBase => "constants",
        ArgumentType::GlobalBase => "globals",
        ArgumentType::PrintfBuffer => "printf buffer",
        ArgumentType::AssertBuffer => "assert buffer",
        ArgumentType::SyncBuffer => "sync buffer",
        ArgumentType::ImplicitArgBuffer => "implicit arguments",
        _ => return None,
    }))
}

impl Declaration<'_> {
    pub fn accesses(&self) -> Vec<Access> {
        let sized = Buffer::all(self).into_iter().filter_map(|buffer| {
            let is_addressed = matches!(buffer.space, Space::Flat | Space::Slm);
            is_addressed.then_some(Access {
                owner: Owner::Argument(buffer.argument?),
                space: buffer.space,
                pointer: buffer.pointer,
                bytes: buffer.bytes,
            })
        });
        let mut all = Vec::from_iter(sized);
        all.extend(self.info.binding_table_indices.iter().map(|own| {
            Access::of_surface(
                Owner::Argument(own.arg_index),
                Space::BindingTable(own.bti_value),
            )
        }));
        for entry in &self.info.payload_arguments {
            let Some(owner) = owner(entry) else { continue };
            let surface = match entry.addrmode {
                Some(AddressMode::Bindless) if entry.sampler_index.is_none() => {
                    surface_of(self, entry)
                }
                _ => entry.bti_value.map(Space::BindingTable),
            };
            all.extend(surface.map(|space| Access::of_surface(owner, space)));
            if !all
                .iter()
                .any(|own| (own.owner, own.space) == (owner, Space::Flat))
            {
                all.extend(self.of_unknown_size(owner, entry));
            }
        }
        all
    }

    /// A pointer whose size nothing gives is taken to reach to the end of the driver's buffer.
    fn of_unknown_size(&self, owner: Owner, entry: &PayloadArgument) -> Option<Access> {
        let is_address = matches!(entry.addrmode, None | Some(AddressMode::Stateless));
        let pointer = self
            .number(entry)
            .filter(|_| is_address && entry.size.0 == 8)?
            & ADDRESS_BITS;
        Some(Access {
            owner,
            space: Space::Flat,
            pointer,
            bytes: pointer..self.memory.buffer_at(pointer)?.end,
        })
    }
}
