//! Makes up a listing's pushed values, and the buffers and images that it reaches.
//!
//! Each surface that the code names is bound, by index or bindless. Its coordinates and its declaration
//! decide whether it is a buffer, a render target or some kind of image.

use std::collections::{BTreeMap, BTreeSet};

use eusim_data::MAX_BYTES;
use itertools::Itertools;
use toml::{Table, Value, toml};

use super::source::Source;
use crate::bare::contents::integer_buffer;
use crate::bare::roles::{
    Handle, Input, Memory, Place, Role, Roles, Texels, Usage, float_size, is_integer,
};
use crate::bare::values::Values;
use crate::bare::work::along;
use crate::bare::{Brief, Invention};
use crate::scenario::Dimensions;
use crate::scenario::graphics::ImageKind;
use crate::submit::{BINDING_TABLE_ENTRIES, BINDLESS_END};

/// The layers of an image that has them, each with a sixteenth of a flat image's texels.
const LAYERS: u32 = 12;
/// The bytes for each invocation in a buffer whose addresses vary. An access past the end of a
/// surface does no harm, and one through a pointer stops the run.
const SURFACE_SHARE: u64 = 64;
const POINTEE_SHARE: u64 = 512;
const TABLE_SIZE: u64 = 1 << 16;
/// How many surfaces an array is taken to have, after the one at index 0.
const ARRAY_LENGTH: u32 = 16;
/// The bytes of surface states that are set aside for each bindless handle.
const HANDLE_ROOM: u32 = 1 << 14;
const STATE_SIZE: u32 = 64;

pub struct Resources<'a> {
    pub brief: &'a Brief<'a>,
    pub source: &'a Source<'a>,
    pub roles: &'a Roles,
    pub values: Values,
    /// The invocations along each axis, and those of a workgroup.
    pub extent: [u32; 3],
    pub local: [u32; 3],
    /// No count or bound is larger than this, as where it may be a patch's number of vertices.
    pub most_count: i64,
    pub is_of_igc: bool,
    /// The memories that some pointer has been made to point to.
    pub pointees: BTreeSet<usize>,
}

impl Resources<'_> {
    fn name(&self, memory: usize) -> String {
        let Memory { place, usage, .. } = self.roles.memories[memory];
        let kind = match usage {
            Usage::Target => "target",
            Usage::Texels(Texels { is_typed: true, .. }) => "image",
            Usage::Texels(_) => "texture",
            Usage::Untyped => "buffer",
        };
        match place {
            Place::BindingTable(index) => format!("{kind}{index}"),
            Place::Bindless { .. } => format!("bindless-{kind}{memory}"),
            Place::Pointee(Input::Placeholder(number)) => format!("table{number}"),
            Place::Pointee(_) => format!("memory{memory}"),
        }
    }

    fn items(&self) -> u64 {
        along(self.extent, 0b111).min(1 << 40) as u64
    }

    /// The offset of the surface states that a handle leads to. Each has its own, so that a buffer
    /// in one descriptor set does not take the place of an image in another.
    fn handle_offset(&self, input: Input) -> Option<(u32, Handle)> {
        let handles = self
            .roles
            .memories
            .iter()
            .filter_map(|own| match own.place {
                Place::Bindless { handle, .. } => handle,
                _ => None,
            });
        let distinct = handles.unique_by(|own| own.input);
        let mut offsets = (1..).map(|number| number * HANDLE_ROOM).zip(distinct);
        offsets.find(|(_, own)| own.input == input)
    }

    /// A plausible value for one dword, which `key` names.
    pub fn dword(&mut self, key: &str, input: Input) -> Value {
        let roles = self.roles.of(input);
        // ANV's numbers of workgroups are an address only in an indirect dispatch.
        let is_factor = roles.iter().any(|own| matches!(own, Role::Stride(_)));
        for role in roles.iter().filter(|_| !is_factor) {
            let (half, memory) = match *role {
                Role::LowAddress(memory) => ("low", memory),
                Role::HighAddress(memory) => ("high", memory),
                _ => continue,
            };
            self.pointees.insert(memory);
            return Table::from_iter([(half.to_owned(), self.name(memory).into())]).into();
        }
        if roles.contains(&Role::Descriptor) {
            let offset = self.handle_offset(input).map(|(at, own)| at << own.shift);
            return offset.unwrap_or(0).into();
        }
        let floats = self.values.floats(key, 2);
        match float_size(&roles) {
            Some(2) => toml! { f16 = floats }.into(),
            // Either half of a double gets an upper half, which as the lower one is next to nothing.
            Some(8) => ((floats[0].to_bits() >> 32) as i64).into(),
            None if !roles.is_empty() => self.integer(key, &roles).into(),
            _ => floats[0].into(),
        }
    }

    fn integer(&self, key: &str, roles: &BTreeSet<Role>) -> i64 {
        let set = self.brief.attempt.values;
        let by_role = |role: &Role| match *role {
            Role::Bound { ids, .. } if ids.group == 0 => Some(along(self.local, ids.local)),
            Role::Bound { ids, .. } if !roles.contains(&Role::Trips) => {
                Some(along(self.extent, ids.axes()))
            }
            // IGC scales a group's ID by the group's size, which Mesa has as a constant. There, the
            // scale of Y or Z is the number of groups along the axis before it.
            Role::Stride(ids) if ids.local == 0 => Some(
                match ids.group.trailing_zeros() as usize {
                    axis @ 1..3 if !self.is_of_igc => {
                        self.extent[axis - 1] / self.local[axis - 1].max(1)
                    }
                    axis => self.local[axis.min(2)],
                }
                .into(),
            ),
            Role::Stride(_) if self.extent[1] > 1 => Some(self.extent[0].into()),
            _ => None,
        };
        let any = self.values.integers(key, 1)[0];
        let value = match roles.iter().find_map(by_role) {
            _ if roles.contains(&Role::Trips) => [4, 2, 16][set as usize % 3],
            Some(value) if set != 4 => value,
            // A patch's number of vertices clamps indices, and is never 0.
            _ if roles.contains(&Role::SmallIndex) && self.most_count < i64::MAX => 1,
            _ if roles.contains(&Role::SmallIndex) => i64::from(set % 3 == 2),
            _ if roles.contains(&Role::Divisor) => any.max(2),
            _ if roles.contains(&Role::Index) && !roles.contains(&Role::Factor) => {
                i64::from(set % 3)
            }
            _ => any,
        };
        value.min(self.most_count)
    }

    /// Values for the dwords in `range` of the pushed data.
    pub fn pushed(&mut self, range: std::ops::Range<u32>) -> Vec<Value> {
        range
            .map(|own| self.dword(&format!("pushed {own}"), Input::Pushed(own)))
            .collect()
    }

    /// Values for what is loaded from dword `first` on, through the pointer at dword `pointer` of the
    /// pushed data.
    pub fn behind(&mut self, pointer: u32, first: u32) -> Vec<Value> {
        let place = Place::Pointee(Input::Pushed(pointer));
        let Some(memory) = self
            .roles
            .memories
            .iter()
            .position(|own| own.place == place)
        else {
            return Vec::new();
        };
        let end = self.roles.memories[memory]
            .extent
            .map_or(first + 64, |own| own / 4);
        let dwords = (first..end).map(|own| {
            let dword = Some(own);
            self.dword(&format!("behind {own}"), Input::Loaded { memory, dword })
        });
        dwords.collect()
    }

    /// The `fields` of a buffer of floats, for those of `inputs` that are something else. Each input
    /// comes with its offset.
    pub fn fields(&mut self, name: &str, inputs: impl Iterator<Item = (u32, Input)>) -> Table {
        let mut fields = Table::new();
        for (offset, input) in inputs {
            let roles = self.roles.of(input);
            if !roles.is_empty() && float_size(&roles) != Some(4) {
                fields.insert(
                    offset.to_string(),
                    self.dword(&format!("{name} {offset}"), input),
                );
            }
        }
        fields
    }

    /// A buffer of `size` bytes, with contents that suit what the code does with them.
    fn contents(&mut self, memory: usize, size: u64) -> Table {
        let (name, roles, count) = (self.name(memory), self.roles, size / 4);
        let anywhere = roles.of(Input::Loaded {
            memory,
            dword: None,
        });
        let pointer = anywhere.iter().find_map(|role| match role {
            Role::LowAddress(target) => Some(*target),
            _ => None,
        });
        let mut buffer = match float_size(&anywhere) {
            _ if roles.loaded(memory).next().is_none() || anywhere.contains(&Role::Descriptor) => {
                toml! { type = "u32"  count = (count as i64) }
            }
            // Records may have indices and counts among their floats.
            Some(_) if anywhere.contains(&Role::Integer) && self.brief.attempt.values >= 3 => {
                self.values.buffer(&name, "u32", count)
            }
            Some(2) => self.values.buffer(&name, "f16", size / 2),
            Some(8) => self.values.buffer(&name, "f64", size / 8),
            None if is_integer(&anywhere) => {
                integer_buffer(&self.values, &name, "u32", count, &anywhere, self.items())
            }
            _ => self.values.buffer(&name, "f32", count),
        };
        let fixed = roles.loaded(memory).filter_map(|(dword, _)| dword);
        let fixed = fixed.filter(|&own| 4 * u64::from(own) < size).map(|own| {
            let dword = Some(own);
            (4 * own, Input::Loaded { memory, dword })
        });
        let mut fields = self.fields(&name, fixed);
        if let Some(target) = pointer.filter(|_| fields.is_empty()) {
            self.pointees.insert(target);
            fields.insert("0".into(), self.name(target).into());
            buffer.insert("stride".into(), 8.into());
        }
        buffer.extend((!fields.is_empty()).then(|| ("fields".to_owned(), fields.into())));
        buffer
    }

    fn buffer(&mut self, memory: usize) -> Table {
        let Memory { place, extent, .. } = self.roles.memories[memory];
        let varying = match place {
            Place::Pointee(Input::Placeholder(_)) => TABLE_SIZE,
            Place::Pointee(_) => POINTEE_SHARE * self.items(),
            _ => SURFACE_SHARE * self.items(),
        };
        let room = MAX_BYTES / 2 / self.roles.memories.len() as u64;
        let size = extent.map_or(varying.clamp(TABLE_SIZE, room.max(TABLE_SIZE)), u64::from);
        self.contents(memory, size.max(1).next_multiple_of(64))
    }

    /// The kind that the source declares for an image with three coordinates, as far as that shows.
    fn layered_kind(&self, texels: Texels) -> ImageKind {
        let kinds = self.source.textures().filter_map(|(ty, binding)| {
            let kind = match () {
                () if ty.contains("Cube") => ImageKind::Cube,
                () if ty.contains("3D") => ImageKind::Volume,
                () if ty.contains("Array") && !ty.contains("1D") => ImageKind::Array,
                () => return None,
            };
            (ty.contains("mage") == texels.is_typed).then_some((kind, binding))
        });
        // OpenGL's binding is the sampler's index.
        let likeliest = kinds.min_by_key(|(_, binding)| *binding != texels.sampler);
        match (likeliest, texels.sampler) {
            (Some((ImageKind::Cube, _)), None) => ImageKind::Array,
            (Some((kind, _)), _) => kind,
            (None, _) if texels.compares => ImageKind::Array,
            (None, _) => ImageKind::Volume,
        }
    }

    /// An image's surface and its buffer.
    fn image(&mut self, memory: usize, texels: Texels) -> (Table, Table) {
        let (name, side) = (self.name(memory), self.brief.attempt.side());
        let is_buffer = texels.is_buffer || texels.coordinates == 1 && texels.sampler.is_none();
        let [width, height] = match (texels.sampler, self.extent) {
            (None, [width, height @ (2..), _]) => [width, height].map(|own| own.min(1 << 12)),
            _ => [side; 2],
        };
        let (kind, size) = match texels.coordinates {
            _ if is_buffer => (ImageKind::Buffer, vec![side * side]),
            ..=2 => (ImageKind::Flat, vec![width, height]),
            3 => match self.layered_kind(texels) {
                ImageKind::Cube => (ImageKind::Cube, vec![side / 4, side / 4, 6]),
                kind => (kind, vec![side / 4, side / 4, LAYERS]),
            },
            _ => (ImageKind::CubeArray, vec![side / 4, side / 4, LAYERS]),
        };
        let channels = if texels.has_atomics || texels.compares {
            1
        } else {
            4
        };
        let count = size.iter().map(|&own| u64::from(own)).product::<u64>() * channels;
        let read = self.roles.of(Input::Loaded {
            memory,
            dword: None,
        });
        let buffer = match () {
            () if texels.is_buffer => self.contents(memory, 4 * count),
            () if texels.compares => self.values.buffer(&name, "f32", count),
            () if texels.has_atomics || is_integer(&read) => {
                self.values.buffer(&name, "u32", count)
            }
            () => self.values.buffer_between(&name, "u8", count, (0, 255)),
        };
        let mut surface = toml! { image = name  size = size };
        if kind != ImageKind::Flat {
            surface.extend(Value::try_from(kind).map(|own| ("kind".to_owned(), own)));
        }
        surface.extend((channels == 1).then(|| ("channels".to_owned(), 1.into())));
        (surface, buffer)
    }

    /// The keys under `[surfaces]` for a memory, first its own and then those of the rest of its array.
    fn keys(
        &self,
        Memory {
            place, is_computed, ..
        }: Memory,
    ) -> Vec<String> {
        let elements = 0..if is_computed { ARRAY_LENGTH } else { 1 };
        match place {
            Place::BindingTable(first) => {
                let indices = elements.map(|own| u32::from(first) + own);
                let indices = indices.filter(|&own| own < BINDING_TABLE_ENTRIES.into());
                indices.map(|own| own.to_string()).collect()
            }
            Place::Bindless { handle, offset } => {
                let base = handle.and_then(|own| self.handle_offset(own.input));
                let first = offset.saturating_add(base.map_or(0, |own| own.0));
                let offsets = elements.map(|own| first.saturating_add(own * STATE_SIZE));
                let offsets = offsets.filter(|&own| own < BINDLESS_END);
                offsets.map(|own| format!("bindless{own}")).collect()
            }
            Place::Pointee(_) => Vec::new(),
        }
    }

    /// Adds the relocations, the surfaces, and the buffers that they and the pointers lead to.
    pub fn finish(mut self, placeholders: usize, invention: &mut Invention) {
        let mut table = Value::from(0);
        for number in 0..placeholders as u32 {
            let input = Input::Placeholder(number);
            let is_pointer =
                |role: &Role| matches!(role, Role::LowAddress(_) | Role::HighAddress(_));
            let value = match self.roles.of(input) {
                roles if roles.iter().any(is_pointer) => self.dword("", input),
                // Another width may load the address more often than the one that was read.
                roles if roles.is_empty() => table.clone(),
                _ => 0.into(),
            };
            // A whole address puts the table below 4 GiB, where the code may take it to be.
            let value = value.get("low").cloned().unwrap_or(value);
            if value.is_str() {
                table = value.clone();
            }
            invention.set(&["relocations", &format!("placeholder{number}")], value);
        }
        let (mut surfaces, mut of_arrays) = (BTreeMap::new(), Vec::new());
        for (index, memory) in self.roles.memories.iter().enumerate() {
            let (name, keys) = (self.name(index), self.keys(*memory));
            let Some(key) = keys.first() else { continue };
            // A surface of the user's own has its own buffer, unless it only changes a size.
            let given = self.brief.given(&["surfaces", key]);
            if given.is_some_and(|own| own.is_str() || own.get("image").is_some()) {
                continue;
            }
            let (surface, mut buffer) = match memory.usage {
                Usage::Untyped => (name.clone().into(), self.buffer(index)),
                Usage::Texels(texels) => {
                    let (surface, buffer) = self.image(index, texels);
                    (Value::from(surface), buffer)
                }
                Usage::Target => {
                    let (image, size) = (name.clone(), self.extent[..2].to_vec());
                    let count = 4 * self.items() as i64;
                    (
                        toml! { image = image  size = size }.into(),
                        toml! { type = "u8"  count = count },
                    )
                }
            };
            if let Some(size) = self
                .brief
                .given_as::<Dimensions>(&["surfaces", key, "size"])
            {
                let channels = surface
                    .get("channels")
                    .and_then(Value::as_integer)
                    .unwrap_or(4);
                let count = size
                    .given()
                    .iter()
                    .fold(channels, |all, &own| all.saturating_mul(own.into()));
                buffer.insert("count".into(), count.into());
            }
            invention.set(&["buffers", &name], buffer);
            of_arrays.extend(keys[1..].iter().map(|key| (key.clone(), surface.clone())));
            surfaces.insert(key.clone(), surface);
        }
        // An element belongs to the array that starts nearest before it.
        of_arrays.sort_by_key(|(_, own)| own.to_string());
        for (key, surface) in of_arrays.into_iter().chain(surfaces) {
            invention.set(&["surfaces", &key], surface);
        }
        let mut made = BTreeSet::new();
        while let Some(&memory) = self.pointees.difference(&made).next() {
            made.insert(memory);
            let buffer = self.buffer(memory);
            invention.set(&["buffers", &self.name(memory)], buffer);
        }
    }
}
