//! Turns a scenario's arguments into the data that a guest hands to its driver.

use std::collections::BTreeMap;

use eusim_core::state::Stage;
use eusim_data::{Buffer, Number};
use itertools::Itertools;

use super::data::{Contents, Data, Draw, Work};
use super::format::Format;
use super::interface::{Interface, Kind, Scalar};
use super::keys::ProgramKeys;
use super::names::{Names, plain};
use super::{blocks, texels, vertices};
use crate::error::{Cause, Locate, Location, Result, bail, ensure, invalid};
use crate::scenario::schema::Schema;
use crate::scenario::spelling::or_misspelt;
use crate::scenario::{Datum, named};

/// The most workgroups along an axis that OpenGL and Vulkan promise.
pub const MOST_GROUPS: u32 = 65535;

/// A scenario's arguments, and the buffers that they may name.
pub struct Arguments<'a> {
    values: BTreeMap<String, &'a Datum>,
    pub buffers: &'a BTreeMap<String, Buffer>,
    /// The work-items or the pixels, which is the length of an array that nothing else sizes.
    pub items: u64,
}

impl<'a> Arguments<'a> {
    pub fn find(&self, key: &str) -> Option<&'a Datum> {
        self.values.get(key).copied()
    }

    /// Reads an argument with `read`, and names it in any error.
    pub fn read<T>(&self, key: &str, read: impl FnOnce(&'a Datum) -> Result<T>) -> Result<T> {
        let advice = "it is missing; give it, or add an empty [invent] table to have it made up";
        let value = self.find(key).ok_or_else(|| advice.into());
        value.and_then(read).at_key("arguments", key)
    }

    pub fn buffer(&self, name: &str) -> Result<&'a Buffer> {
        or_misspelt(named(self.buffers, name), name)
    }

    /// The numbers of a value, a list, or a list of lists; or those in a buffer.
    pub fn numbers(&self, value: &Datum) -> Result<Vec<Number>> {
        let numbers: Vec<_> = match value {
            Datum::Number(number) => vec![*number],
            Datum::List(all) => {
                (all.iter().map(|own| self.numbers(own)).flatten_ok()).try_collect()?
            }
            Datum::Buffer(name) => {
                let buffer = self.buffer(name)?;
                let bytes = buffer.to_vec()?;
                let elements = bytes.chunks(buffer.element.size);
                elements.map(|own| buffer.element.read(own)).collect()
            }
            Datum::Tagged(_) => bail!("give a number, a list, or a buffer's name"),
        };
        ensure!(!numbers.is_empty(), "the list is empty");
        Ok(numbers)
    }
}

pub fn data(
    interface: &Interface,
    schema: &Schema,
    keys: &ProgramKeys,
    buffers: &BTreeMap<String, Buffer>,
) -> Result<Data> {
    let names = Names::new(interface);
    let mut known = names.all();
    let blocks = interface.resources.iter().map(|own| plain(&own.name));
    let blocks = Vec::from_iter(blocks);
    known.extend(blocks.iter().map(String::as_str));
    if let Some(key) = (schema.arguments.keys()).find(|key| !known.contains(&*plain(key))) {
        let all = names.all().into_iter().join(", ");
        let cause = match all.is_empty() {
            true => invalid!("the program has no argument in use"),
            false => invalid!("the program has no such argument in use; it has {all}"),
        };
        return Err(cause).at_key("arguments", key);
    }
    // A name as the source spells it is the user's, and so comes after a plain one that is made up.
    let values = schema.arguments.iter();
    let values = values.sorted_by_key(|(key, _)| plain(key) != **key);
    let mut arguments = Arguments {
        values: values.map(|(key, value)| (plain(key), value)).collect(),
        buffers,
        items: keys.size()?.iter().map(|&side| u64::from(side)).product(),
    };
    let work = match interface.has(Stage::Cs) {
        true => {
            let (global, groups) = groups(interface, schema)?;
            arguments.items = (global.iter()).fold(1, |all, &own| all.saturating_mul(own.into()));
            Work::Dispatch(groups)
        }
        false => Work::Draw(draw(interface, schema, keys, (&names, &arguments))?),
    };
    let resources = interface.resources.iter().zip(&names.resources);
    let resources = resources.map(|(resource, keys)| match &resource.kind {
        Kind::Block(block) => {
            blocks::bytes(&plain(&resource.name), block, keys, &arguments).map(Contents::Bytes)
        }
        Kind::Texture(image) | Kind::Image(image) => {
            let has_levels = matches!(resource.kind, Kind::Texture(_));
            let read = |value| texels::of(value, image, has_levels, &arguments);
            arguments.read(&keys[0], read).map(Contents::Texels)
        }
        Kind::Sampler => Ok(Contents::None),
    });
    Ok(Data {
        resources: resources.try_collect()?,
        work,
    })
}

/// The work-items and the workgroups along each axis.
fn groups(interface: &Interface, schema: &Schema) -> Result<([u32; 3], [u32; 3])> {
    let advice = "; a compute shader needs `work.global`".into();
    let work = (schema.work.as_ref()).ok_or(Cause::MissingKey("work", advice))?;
    let (global, local) = (
        work.global.padded(1),
        interface.local_size.unwrap_or([1; 3]),
    );
    let groups = || {
        ensure!(work.offset.is_none(), "only OpenCL has an `offset`");
        ensure!(
            work.local.is_none_or(|own| own.padded(1) == local),
            "the shader's own `local` is {local:?}; change it in the source, or with `shader.defines`"
        );
        let groups = [0, 1, 2].map(|axis| global[axis] / local[axis].max(1));
        ensure!(
            (0..3).all(|axis| groups[axis] > 0 && groups[axis] * local[axis] == global[axis]),
            "`global` is {global:?}, which is no multiple of the shader's workgroup, {local:?}"
        );
        ensure!(
            groups.iter().all(|&count| count <= MOST_GROUPS),
            "`global` makes {groups:?} workgroups, and an axis can have at most {MOST_GROUPS}"
        );
        Ok((global, groups))
    };
    groups().at(Location::Table("work"))
}

fn draw(
    interface: &Interface,
    schema: &Schema,
    keys: &ProgramKeys,
    (names, arguments): (&Names, &Arguments),
) -> Result<Draw> {
    ensure!(
        schema.work.is_none(),
        "[work] is for a compute shader; a draw has `program.size` and `program.cells`"
    );
    let positions = vertices::positions(keys.cells()?);
    let inputs = interface.inputs.iter().zip(&names.inputs);
    let inputs = inputs.map(|(input, key)| {
        arguments.read(key, |value| {
            vertices::of(value, input, &positions, arguments)
        })
    });
    let given = keys.targets.as_deref().unwrap_or_default();
    let targets = interface
        .targets
        .iter()
        .enumerate()
        .map(|(index, &scalar)| {
            let name = given
                .get(index)
                .map_or(usual_target(scalar), String::as_str);
            let format = texels::format_named(name, scalar).at_key("program", "targets")?;
            ensure!(!format.is_depth(), "`program.targets` are for colours");
            Ok::<Format, _>(format)
        });
    let patch_vertices = schema.shader.patch_size(None)?;
    Ok(Draw {
        size: keys.size()?,
        targets: targets.try_collect()?,
        inputs: inputs.try_collect()?,
        positions,
        patch_vertices,
        groups: keys.groups.map_or([1; 3], |groups| groups.padded(1)),
    })
}

/// The format of a render target or a texture with this type of colour.
pub fn usual_target(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Float(_) => "rgba8",
        Scalar::Signed(_) => "rgba8i",
        Scalar::Unsigned(_) | Scalar::Bool => "rgba8ui",
    }
}
