//! Makes up a program's work, uniforms, images and attributes.

use eusim_core::state::Stage;
use regex_lite::Regex;
use toml::{Table, Value};

use super::blocks::USUAL_BYTES;
use super::code::{Code, Program};
use super::fill::{MOST_GROUPS, usual_target};
use super::format::Format;
use super::interface::{Class, Dimension, Image, Input, Interface, Kind, Member, Scalar, Shape};
use super::names::{Names, plain};
use super::opengl::{Commands, patch_vertices};
use super::texels;
use super::vertices::RAMP;
use crate::bare::values::{Name, Values};
use crate::bare::{Brief, Invention};
use crate::error::Result;
use crate::scenario::Dimensions;

/// The side of a cell, in pixels. Its triangles are about as large as those of a game's scene.
const CELL: u32 = 16;
/// The most numbers that are listed. More come from a buffer.
const MOST_LISTED: u64 = 16;
/// The elements of a runtime array that every invocation loops over, such as a list of lights.
pub const LIST_LENGTH: u64 = 8;
/// The texels that an image repeats, which keeps its capture small.
const TEXELS: u64 = 4096;

struct Inventor<'a> {
    brief: &'a Brief<'a>,
    values: Values,
    /// The work-items or the pixels along each axis.
    extent: [u32; 3],
    is_draw: bool,
    made: Invention,
}

pub(crate) fn invent(brief: &Brief) -> Result<Invention> {
    let program = Program::read(brief.source, brief.given_as(&["program", "api"]))?;
    let (interface, mut made) = (&program.interface, Invention::default());
    let api = Value::try_from(program.api()).expect("it is a word");
    made.set(&["program", "api"], api);
    let commands = Commands::of(brief.source);
    let extent = match interface.has(Stage::Cs) {
        true => dispatch(brief, interface, &mut made),
        false => draw(brief, interface, &commands, &mut made),
    };
    let mut inventor = Inventor {
        brief,
        values: Values::new(brief, extent),
        extent,
        is_draw: !interface.has(Stage::Cs),
        made,
    };
    let names = Names::new(interface);
    for (resource, keys) in interface.resources.iter().zip(&names.resources) {
        let name = plain(&resource.name);
        match &resource.kind {
            Kind::Block(_) if !keys.contains(&name) && inventor.is_given(&name) => {}
            Kind::Block(block) => {
                for (member, key) in block.members.iter().zip(keys) {
                    let own = commands
                        .uniform(member)
                        .filter(|_| brief.attempt.values == 0);
                    let value = own.unwrap_or_else(|| inventor.member(member, block.class, key));
                    inventor.set(key, value);
                }
            }
            Kind::Texture(image) | Kind::Image(image) => {
                let value = inventor.image(image, &keys[0]);
                inventor.set(&keys[0], value);
            }
            Kind::Sampler => {}
        }
    }
    for (input, key) in interface.inputs.iter().zip(&names.inputs) {
        let own = commands
            .attribute(input)
            .filter(|_| brief.attempt.values == 0);
        let value = own.unwrap_or_else(|| inventor.input(input, interface.has(Stage::Vs)));
        inventor.set(key, value);
    }
    let mut made = inventor.finish();
    if let Code::Vulkan(pipeline) = &program.code {
        pipeline.amend(interface, &names, &mut made);
    }
    Ok(made)
}

/// Sizes a dispatch, in as many dimensions as its workgroup or its images have.
fn dispatch(brief: &Brief, interface: &Interface, made: &mut Invention) -> [u32; 3] {
    if let Some(global) = brief.given_as::<Dimensions>(&["work", "global"]) {
        return global.padded(1);
    }
    let (local, side) = (interface.local_size.unwrap_or([1; 3]), brief.attempt.side());
    let stored = interface.resources.iter().filter_map(|own| match own.kind {
        Kind::Image(image) => Some(texels::axes(&image).len()),
        _ => None,
    });
    let dimensions = local.iter().rposition(|&own| own > 1).unwrap_or(0) + 1;
    let wanted = match stored.fold(dimensions, usize::max) {
        1 => vec![side * side],
        2 => vec![side, side],
        _ => vec![side / 4, side / 4, 16],
    };
    let whole =
        |(&wanted, local): (&u32, u32)| wanted.div_ceil(local.max(1)).min(MOST_GROUPS) * local;
    let global = Vec::from_iter(wanted.iter().zip(local).map(whole));
    let extent = [0, 1, 2].map(|axis| global.get(axis).copied().unwrap_or(1));
    made.set(&["work", "global"], global);
    extent
}

fn draw(
    brief: &Brief,
    interface: &Interface,
    commands: &Commands,
    made: &mut Invention,
) -> [u32; 3] {
    let side = brief.attempt.side();
    let [width, height] = brief.given_as(&["program", "size"]).unwrap_or([side; 2]);
    let cells = match interface.stages[..] {
        // With no pixels, it takes many vertices to fill the GPU.
        [Stage::Vs] => side / 4,
        _ => (width.max(height) / CELL).max(1),
    };
    made.set(&["program", "cells"], cells);
    if interface.has(Stage::Fs) {
        made.set(&["program", "size"], vec![width, height]);
        let targets = interface.targets.iter().map(|&own| usual_target(own));
        made.set(&["program", "targets"], Vec::from_iter(targets));
    }
    if interface.has(Stage::Fs) && interface.stages.len() > 1 {
        made.set(&["program", "positions"], "grid");
    }
    if interface.stages.iter().any(|own| own.is_task_or_mesh()) {
        made.set(&["program", "groups"], 4 * cells * cells);
    } else if !interface.has(Stage::Vs) {
        made.notes
            .push("A vertex shader of eusim's passes the inputs on, and is not reported. Mesa may move some arithmetic into it.".into());
    }
    if interface.has(Stage::Tcs) || interface.has(Stage::Tes) {
        let vertices = commands
            .patch_vertices()
            .unwrap_or_else(|| patch_vertices(brief.source));
        made.set(&["shader", "patch_vertices"], vertices);
    }
    [width, height, 1]
}

/// One number as itself, and several as a list.
pub fn listed<T: Into<Value>>(mut numbers: Vec<T>) -> Value {
    match numbers.len() {
        1 => numbers.remove(0).into(),
        _ => numbers.into(),
    }
}

/// Whether GLSL has a loop from a constant up to the length of the array that a member is in.
fn is_looped_over(source: &[u8], member: &Member) -> bool {
    let array = regex_lite::escape(member.name.split('.').next().unwrap_or_default());
    let pattern = format!(r"for\s*\([^;]*=\s*\d+u?\s*;[^;]*\b{array}\s*\.\s*length\s*\(");
    Regex::new(&pattern).is_ok_and(|own| own.is_match(&String::from_utf8_lossy(source)))
}

/// An identity matrix, column by column.
fn identity(rows: u32, columns: u32) -> Value {
    let ones = (0..rows * columns).map(|at| f64::from(at % rows == at / rows));
    Vec::from_iter(ones).into()
}

impl Inventor<'_> {
    fn is_given(&self, key: &str) -> bool {
        let given = self.brief.given(&["arguments"]).and_then(Value::as_table);
        given.is_some_and(|all| all.keys().any(|own| plain(own) == key))
    }

    fn set(&mut self, key: &str, value: Value) {
        if !self.is_given(key) {
            self.made.set(&["arguments", key], value);
        }
    }

    /// Drops the buffers that were made for arguments which the user gives otherwise.
    fn finish(mut self) -> Invention {
        let tables = [
            self.made.keys.get("arguments"),
            self.brief.given(&["arguments"]),
        ];
        let values = tables.into_iter().flatten().filter_map(Value::as_table);
        let named = (values.flat_map(Table::values))
            .filter_map(|own| Some(own.get("image").unwrap_or(own).as_str()?.to_owned()));
        let named = Vec::from_iter(named);
        if let Some(Value::Table(buffers)) = self.made.keys.get_mut("buffers") {
            let is_changed = |name: &str| self.brief.given(&["buffers", name]).is_some();
            buffers.retain(|name, _| named.iter().any(|own| own == name) || is_changed(name));
        }
        self.made
    }

    fn vector(&self, name: &str, Shape { scalar, rows, .. }: Shape) -> Value {
        let most = 2i64.pow((8 * scalar.size() - 1).min(62)) - 1;
        match scalar {
            Scalar::Float(_) => listed(self.values.floats(name, rows as usize)),
            Scalar::Unsigned(4) if self.values.has_bits(name) => {
                listed(self.values.bits(name, rows as usize))
            }
            Scalar::Bool => self.values.boolean(name).into(),
            _ => {
                let integers = self.values.integers(name, rows as usize).into_iter();
                // Pixels are not numbered, so nothing in a draw counts them all.
                let (is_draw, [width, height, _]) = (self.is_draw, self.extent.map(i64::from));
                let own = |own| {
                    if is_draw && own == width * height && height > 1 {
                        LIST_LENGTH as i64
                    } else {
                        own
                    }
                };
                listed(integers.map(|all| own(all).min(most)).collect())
            }
        }
    }

    fn member(&mut self, member: &Member, class: Class, key: &str) -> Value {
        let (shape, name) = (member.shape, Name::new(&member.name));
        let elements = member.components(1) / u64::from(shape.components());
        // Shaders that come from HLSL have their matrices as arrays of rows.
        let is_rows = shape.rows == 4
            && matches!(shape.scalar, Scalar::Float(_))
            && (3..=4).contains(&elements)
            && name.has(&["matri", "mtx", "proj", "transform", "mvp"]);
        if shape.columns > 1 {
            return identity(shape.rows, shape.columns);
        } else if is_rows {
            return identity(shape.rows, elements as u32);
        } else if class == Class::AtomicCounters {
            return 0.into();
        }
        let items = self.extent.iter().map(|&own| u64::from(own));
        let items = items.fold(1, u64::saturating_mul);
        // A work-item often takes several elements of an array of scalars.
        let length = member.open_stride().map(|stride| {
            let wanted = match is_looped_over(self.brief.source.bytes, member) {
                true => LIST_LENGTH,
                false => items.saturating_mul(if stride <= 4 { 4 } else { 1 }),
            };
            wanted.min(USUAL_BYTES / stride).max(1)
        });
        let (count, is_array) = (member.components(length.unwrap_or(1)), elements > 1);
        match (shape.scalar, length) {
            (Scalar::Float(_), None) if is_array && count <= MOST_LISTED => {
                listed(self.values.any_floats(key, count as usize))
            }
            (Scalar::Bool, _) => self.vector(&member.name, shape),
            (_, None) if !is_array => self.vector(&member.name, shape),
            (scalar, _) => {
                let buffer = match scalar == Scalar::Unsigned(4) && self.values.has_bits(key) {
                    true => self.values.buffer_between(key, "u32", count, (0, u32::MAX)),
                    false => self.values.buffer(key, &scalar.name(), count),
                };
                self.made.set(&["buffers", key], buffer);
                key.into()
            }
        }
    }

    fn image(&mut self, image: &Image, key: &str) -> Value {
        let side = self.brief.attempt.side();
        let [width, height, depth] = match self.extent {
            [_, 1, 1] => [side, side, 1],
            extent => extent.map(|own| own.min(4096)),
        };
        let size = match image.dimension {
            Dimension::Buffer => [side * side, 1, 1],
            Dimension::D3 if depth > 1 => [width, height, depth].map(|own| own.min(256)),
            Dimension::D3 => [32; 3],
            Dimension::Cube => [side / 4, side / 4, 2],
            _ => [width, height, depth.clamp(4, 256)],
        };
        let size = Vec::from_iter(texels::axes(image).iter().map(|&axis| size[axis]));
        let usual = match image.is_shadow {
            true => Format::DEPTH,
            false => usual_target(image.scalar),
        };
        let format = (image.format.or(Format::named(usual))).expect("the usual formats are listed");
        let (element, count) = (format.element(), TEXELS * u64::from(format.elements()));
        let buffer = match element {
            _ if format.is_depth() => self.values.buffer_between(key, element, count, (0.5, 1.0)),
            _ if format.is_integer() || element.starts_with('f') => {
                self.values.buffer(key, element, count)
            }
            // Either packed format has ordinary colours in this range.
            "u32" => (self.values).buffer_between(key, element, count, (0x6000_0000, 0x7000_0000)),
            _ => {
                let bits = if element.ends_with('8') { 8 } else { 16 };
                let one = f64::from(2i32.pow(bits - u32::from(element.starts_with('i'))) - 1);
                let (least, most) = self.values.range();
                let [least, most] =
                    [least / most.max(1.0), most].map(|own| one * own.clamp(0.0, 1.0));
                (self.values).buffer_between(key, element, count, (least as i64, most as i64))
            }
        };
        self.made.set(&["buffers", key], buffer);
        let value = toml::toml! {
            image = key
            size = size
            repeat = true
        };
        value.into()
    }

    /// An attribute, or the varying of a stage that has none before it.
    fn input(&self, input: &Input, is_attribute: bool) -> Value {
        let (shape, name) = (input.shape, Name::new(&input.name));
        if shape.columns > 1 {
            return identity(shape.rows, shape.columns);
        } else if !matches!(shape.scalar, Scalar::Float(_)) {
            return self.vector(&input.name, shape);
        }
        let is_coordinate = name.has(&["tex", "coord"]) || name.has_word(&["uv", "st", "tc"]);
        let is_direction = name.has(&["normal", "tangent", "dir", "eye", "view", "light"]);
        let is_position = name.has(&["pos"])
            || name.is(&["vertex", "vert"])
            || name.has(&["glvertex", "piglitvertex"]);
        let (least, most) = self.values.range();
        let (corner, gain) = match () {
            _ if name.has(&["weight"]) => return 0.25.into(),
            _ if is_position && is_attribute => ([-1.0, -1.0, 0.5, 1.0], 2.0),
            _ if is_coordinate => ([0.0, 0.0, 0.5, 1.0], 1.0),
            _ if is_direction => ([0.1, 0.1, 0.9, 1.0], 0.4),
            _ if name.has(&["col"]) => ([0.5, 0.5, 0.75, 1.0], 0.5),
            _ if self.brief.attempt.values == 0 => ([0.05, 0.05, 0.5, 1.0], 0.9),
            _ => ([least, least, most, most], most - least),
        };
        let terms = [corner, [gain, 0.0, 0.0, 0.0], [0.0, gain, 0.0, 0.0]];
        let terms = terms.map(|own| listed(own[..shape.rows as usize].to_vec()));
        Table::from_iter(RAMP.map(String::from).into_iter().zip(terms)).into()
    }
}
