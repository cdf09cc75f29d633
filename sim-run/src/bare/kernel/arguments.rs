//! A kernel's arguments, and values and memory for each.

use std::collections::BTreeSet;

use eusim_data::{Element, MAX_BYTES};
use eusim_isa::container::ze_info::{
    AddressMode, AddressSpace, ArgumentType, KernelInfo, PayloadArgument,
};
use itertools::Itertools;
use toml::{Table, Value, toml};

use super::Kernel;
use super::fit::Room;
use crate::bare::Invention;
use crate::bare::contents::integer_buffer;
use crate::bare::roles::{Input, Place, Role, Roles, float_size, is_integer};
use crate::bare::values::Values;
use crate::bare::work::Work;
use crate::submit::Shape;

/// The elements for each work-item in a buffer, where no argument is a stride.
const SHARE: u64 = 16;
/// The SLM that every platform gives a workgroup.
const MOST_SLM: u32 = 64 << 10;
/// The bytes that a structure behind a pointer is taken to have.
const STRUCTURE_SIZE: u64 = 64;
/// The sides of an image, by its dimensions, where the work has other dimensions.
const IMAGE_SIZES: [&[u32]; 3] = [&[4096], &[512, 512], &[64, 64, 64]];

#[derive(Clone)]
pub enum Kind {
    /// A scalar or a vector.
    Numbers(Element, usize),
    /// A value of another type, with the roles of each of its dwords.
    Structure(Vec<BTreeSet<Role>>),
    /// A pointer, with its element and their number in a vector, if it is to numbers.
    Pointer(Option<(Element, usize)>),
    Local(Option<(Element, usize)>),
    /// An image, with its dimensions.
    Image(usize),
    Sampler,
}

pub struct Argument {
    pub name: String,
    pub kind: Kind,
    /// The roles of a number, or of what is loaded through a pointer or from an image.
    pub roles: BTreeSet<Role>,
}

/// The element and the length of a type such as `float4`.
fn numbers(ty: &str) -> Option<(Element, usize)> {
    let length = ty.trim_start_matches(|c: char| !c.is_ascii_digit());
    Some((Element::from_opencl(ty)?, length.parse().unwrap_or(1)))
}

fn dwords(entry: &PayloadArgument) -> impl Iterator<Item = Input> + use<> {
    let end = entry.offset.0.saturating_add(entry.size.0).min(1 << 16);
    (entry.offset.0 / 4..end.div_ceil(4)).map(Input::Pushed)
}

impl Argument {
    pub fn all(info: &KernelInfo, roles: &Roles) -> Vec<Self> {
        let indices = info
            .payload_arguments
            .iter()
            .filter_map(|entry| entry.arg_index);
        indices
            .sorted()
            .dedup()
            .map(|index| Self::new(info, index, roles))
            .collect()
    }

    fn new(info: &KernelInfo, index: u32, all: &Roles) -> Self {
        let entries = info.payload_arguments.iter();
        let entries = Vec::from_iter(entries.filter(|entry| entry.arg_index == Some(index)));
        let declared = info.args_info.iter().find(|own| own.index == index);
        let ty = declared
            .and_then(|own| own.type_name.split(';').next())
            .unwrap_or("");
        let pointee = numbers(ty.trim_end_matches('*').trim_end());
        let has_space = |space| entries.iter().any(|entry| entry.addrspace == Some(space));
        let inputs = Vec::from_iter(entries.iter().flat_map(|own| dwords(own)));
        let kind = match () {
            () if entries
                .iter()
                .any(|own| own.arg_type == ArgumentType::ByValue) =>
            {
                match numbers(ty) {
                    Some((element, length)) => Kind::Numbers(element, length),
                    None => Kind::Structure(members(&entries, all)),
                }
            }
            () if has_space(AddressSpace::Sampler) => Kind::Sampler,
            () if has_space(AddressSpace::Image) => {
                let named = entries.iter().find_map(|own| own.image_type.as_deref());
                let declared = 2 + usize::from(ty.contains("3d"));
                Kind::Image(named.and_then(Shape::dimensions_of).unwrap_or(declared))
            }
            () if entries
                .iter()
                .any(|own| own.addrmode == Some(AddressMode::Slm)) =>
            {
                Kind::Local(pointee)
            }
            () => Kind::Pointer(pointee),
        };
        let mut bindings = info.binding_table_indices.iter();
        let binding = bindings
            .find(|own| own.arg_index == index)
            .map(|own| own.bti_value);
        let is_own = |place| match place {
            Place::BindingTable(own) => Some(own) == binding,
            Place::Bindless { handle, .. } => handle.is_some_and(|own| inputs.contains(&own.input)),
            Place::Pointee(base) => inputs.contains(&base),
        };
        let memories = all.memories.iter().positions(|own| is_own(own.place));
        let roles = match kind {
            Kind::Numbers(..) => inputs.iter().flat_map(|&own| all.of(own)).collect(),
            _ => memories
                .flat_map(|own| all.loaded(own))
                .flat_map(|own| own.1.clone())
                .collect(),
        };
        let name = info.argument_name(index);
        Self { name, kind, roles }
    }
}

/// The roles of each dword of a structure, whose members that the code uses each have an entry.
fn members(entries: &[&PayloadArgument], all: &Roles) -> Vec<BTreeSet<Role>> {
    let mut members = Vec::new();
    for entry in entries {
        let first = entry.source_offset.unwrap_or_default().get().min(1 << 16) / 4;
        for (number, input) in (first..).zip(dwords(entry)) {
            members.resize(members.len().max(number + 1), BTreeSet::new());
            members[number].extend(all.of(input));
        }
    }
    members
}

fn largest(element: Element) -> i64 {
    i64::MAX >> (64 - 8 * element.size)
}

impl Kernel<'_> {
    pub(super) fn arguments(
        &self,
        work: Work,
        room: Room,
        values: &Values,
        invention: &mut Invention,
    ) {
        // The largest integer that scales an index, and the largest of all.
        let (mut stride, mut most) = (1, 1);
        for argument in &self.arguments {
            let key = &argument.name;
            let value = match &argument.kind {
                &Kind::Numbers(element, length) if element.is_float() => {
                    one_or_all(values.floats(key, length))
                }
                &Kind::Numbers(element, 1) => {
                    let own = self
                        .integer(key, argument, work, values)
                        .min(largest(element));
                    let in_force = self.given_integer(argument).unwrap_or(own);
                    let scales =
                        |role: &Role| matches!(role, Role::Stride(_) | Role::Factor | Role::Trips);
                    if argument.roles.iter().any(scales) {
                        stride = stride.max(in_force);
                    }
                    most = most.max(in_force);
                    own.into()
                }
                &Kind::Numbers(element, length) => {
                    let all = values.integers(key, length).into_iter();
                    one_or_all(all.map(|own| own.min(largest(element))).collect())
                }
                Kind::Structure(members) => self.structure(key, members, work, values),
                Kind::Local(pointee) => self.local_pointer(*pointee, work, room),
                Kind::Sampler => vec!["nearest", "clamp_edge"].into(),
                Kind::Image(dimensions) => {
                    self.image(argument, *dimensions, work, values, invention)
                }
                Kind::Pointer(_) => continue,
            };
            invention.set(&["arguments", key], value);
        }
        let (stride, most) = (stride as u64, most as u64);
        let elements = match work.dimensions {
            1 => work.items().max(most).saturating_mul(stride.max(SHARE)),
            _ => work
                .items()
                .max(most)
                .max(stride.saturating_mul(stride))
                .saturating_mul(SHARE),
        };
        let elements = if room.is_generous { u64::MAX } else { elements };
        for argument in &self.arguments {
            // A buffer of the user's own may stand for the one of the argument's name.
            if let (Kind::Pointer(pointee), None) = (
                &argument.kind,
                self.brief.given(&["arguments", &argument.name]),
            ) {
                let buffer = self.buffer(argument, *pointee, elements, work, values);
                invention.set(&["buffers", &argument.name], buffer);
            }
        }
    }

    fn structure(
        &self,
        name: &str,
        members: &[BTreeSet<Role>],
        work: Work,
        values: &Values,
    ) -> Value {
        let member = |(number, roles): (usize, &BTreeSet<Role>)| {
            let key = format!("{name} member {number}");
            let floats = values.floats(&key, 2);
            let argument = Argument {
                name: key.clone(),
                kind: Kind::Numbers(Element::U32, 1),
                roles: roles.clone(),
            };
            Value::from(match float_size(roles) {
                Some(2) => toml! { f16 = floats },
                Some(8) => toml! { u32 = ((floats[0].to_bits() >> 32) as i64) },
                Some(_) => toml! { f32 = (floats[0]) },
                None => {
                    toml! { u32 = (self.integer(&key, &argument, work, values).min(u32::MAX.into())) }
                }
            })
        };
        members.iter().enumerate().map(member).collect_vec().into()
    }

    fn local_pointer(&self, pointee: Option<(Element, usize)>, work: Work, room: Room) -> Value {
        let pointers = self
            .arguments
            .iter()
            .filter(|own| matches!(own.kind, Kind::Local(_)));
        let left = MOST_SLM.saturating_sub(self.info.execution_env.slm_size.0);
        let most = (left / pointers.count() as u32 / 128 * 128).max(128);
        let element = pointee.map_or(16, |(element, length)| {
            element.size * length.next_power_of_two()
        });
        let size = work
            .local
            .into_iter()
            .fold(element as u32 * room.local_share(), u32::saturating_mul);
        toml! { local = (size.clamp(1, most)) }.into()
    }

    /// An image with a pixel for each work-item, if it has the work's dimensions.
    fn image(
        &self,
        argument: &Argument,
        dimensions: usize,
        work: Work,
        values: &Values,
        invention: &mut Invention,
    ) -> Value {
        let name = argument.name.clone();
        let size = match dimensions {
            2.. if dimensions == work.dimensions => work.global[..dimensions]
                .iter()
                .map(|own| own.next_multiple_of(4).min(2048))
                .collect(),
            _ => IMAGE_SIZES[dimensions - 1].to_vec(),
        };
        if self.brief.given(&["arguments", &name]).is_none() {
            let count = size.iter().fold(4, |all, &own| all * u64::from(own));
            let buffer = match is_integer(&argument.roles) {
                true => values.buffer(&name, "u32", count),
                false => values.buffer_between(&name, "u8", count, (0, 255)),
            };
            invention.set(&["buffers", &name], buffer);
        }
        toml! { image = name  size = size }.into()
    }

    fn buffer(
        &self,
        argument: &Argument,
        pointee: Option<(Element, usize)>,
        elements: u64,
        work: Work,
        values: &Values,
    ) -> Table {
        let Argument { name, roles, .. } = argument;
        let has_indices = [Role::Index, Role::SmallIndex, Role::Trips]
            .iter()
            .any(|own| roles.contains(own));
        let is_odd_set = self.brief.attempt.values % 2 == 1;
        let by_code = match float_size(roles) {
            Some(8) => "f64",
            Some(2) => "f16",
            // A structure may have indices and counts among its floats.
            Some(_) if roles.contains(&Role::Integer) && has_indices != is_odd_set => "u32",
            None if !roles.is_empty() => "u32",
            _ => "f32",
        };
        let given = self.brief.given_as::<Element>(&["buffers", name, "type"]);
        // Bytes that the code takes for floats are what a cast pointer points to.
        let declared = pointee
            .map(|own| own.0)
            .filter(|own| own.size > 1 || float_size(roles).is_none());
        let element = given
            .or(declared)
            .or(by_code.to_owned().try_into().ok())
            .unwrap_or(Element::U32);
        let size = pointee.map_or(STRUCTURE_SIZE / 4, |(own, length)| {
            (own.size * length.next_power_of_two()) as u64
        });
        let buffers = self
            .arguments
            .iter()
            .filter(|own| matches!(own.kind, Kind::Pointer(_)));
        let room = 1 << (MAX_BYTES * 3 / 4 / buffers.count() as u64).ilog2();
        let count = elements.saturating_mul(size).min(room) / element.size as u64;
        match element.is_float() {
            true => values.buffer(name, &element.to_string(), count),
            false => integer_buffer(
                values,
                name,
                &element.to_string(),
                count,
                roles,
                work.items(),
            ),
        }
    }
}

fn one_or_all<T: Into<Value> + Copy>(components: Vec<T>) -> Value {
    match components[..] {
        [only] => only.into(),
        _ => components.into(),
    }
}
