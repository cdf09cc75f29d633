//! Asks OpenGL what a linked program takes and gives.

use eusim_core::state::Stage;
use gl::types::GLenum;
use itertools::Itertools;
use regex_lite::Regex;

use super::super::format::Format;
use super::super::interface::{
    ArrayDimension, Block, Class, Input, Interface, Kind, Member, Resource, Scalar,
};
use super::{Shaders, types};
use crate::compile::mesa::{Failure, Linked, output};
use crate::compile::spirv::{INPUT, Module, UNIFORM_CONSTANT};

/// Each class of block, its interface, that of its members, and what it is called if it has no name.
pub const BLOCKS: [(Class, GLenum, GLenum, &str); 3] = [
    (Class::Uniform, gl::UNIFORM_BLOCK, gl::UNIFORM, "ubo"),
    (
        Class::Storage,
        gl::SHADER_STORAGE_BLOCK,
        gl::BUFFER_VARIABLE,
        "ssbo",
    ),
    (
        Class::AtomicCounters,
        gl::ATOMIC_COUNTER_BUFFER,
        gl::UNIFORM,
        "counters",
    ),
];
/// The built-in inputs that take data. The hardware makes the others.
const FED_BUILT_INS: [&str; 8] = [
    "gl_Vertex",
    "gl_Normal",
    "gl_Color",
    "gl_SecondaryColor",
    "gl_MultiTexCoord",
    "gl_FogCoord",
    "gl_TexCoord",
    "gl_FogFragCoord",
];

pub fn interface(program: &Linked, shaders: &Shaders) -> Result<Interface, Failure> {
    let stages = Vec::from_iter(shaders.0.iter().map(|(stage, _)| *stage).dedup());
    let local_size = shaders.has(Stage::Cs).then(|| {
        // SAFETY: the context is current, and there is room for three values.
        let size: [i32; 3] = output(|size: *mut [i32; 3]| unsafe {
            gl::GetProgramiv(program.name, gl::COMPUTE_WORK_GROUP_SIZE, size.cast())
        });
        size.map(|side| side as u32)
    });
    if local_size.is_some_and(|size| size.contains(&0)) {
        return Err(Failure::from(
            "its workgroup's size is left to the dispatch; give one in the source".to_owned(),
        ));
    }
    Ok(Interface {
        resources: resources(program, shaders)?,
        inputs: inputs(program, stages[0], shaders.module()),
        targets: match shaders.has(Stage::Fs) {
            true => targets(program, &shaders.text(Some(Stage::Fs))),
            false => Vec::new(),
        },
        stages,
        local_size,
    })
}

/// An array's name ends in `[0]`.
fn without_index(name: &str) -> &str {
    name.strip_suffix("[0]").unwrap_or(name)
}

/// Only the shaders themselves have the formats of their images, and the names in SPIR-V.
pub fn resources(program: &Linked, shaders: &Shaders) -> Result<Vec<Resource>, Failure> {
    let (text, module) = (shaders.text(None), shaders.module().unwrap_or_default());
    let mut resources = Vec::new();
    for (class, interface, variables, unnamed) in BLOCKS {
        for index in 0..program.count(interface) {
            let binding = program.get(interface, index, gl::BUFFER_BINDING);
            let name = program.resource_name(interface, index);
            let name = name.unwrap_or_else(|| format!("{unnamed}{binding}"));
            let members = program.variables(interface, index).into_iter();
            let members = members.filter_map(|own| member(program, (variables, own), &name));
            let members = members.sorted_by_key(|own| own.offset).collect();
            resources.push(Resource {
                name,
                set: 0,
                binding: index,
                count: 1,
                kind: Kind::Block(Block { class, members }),
            });
        }
    }
    for index in 0..program.count(gl::UNIFORM) {
        resources.extend(uniform(program, index, (&text, &module))?);
    }
    Ok(resources)
}

fn member(program: &Linked, (interface, index): (GLenum, u32), block: &str) -> Option<Member> {
    let get = |property| program.get(interface, index, property).max(0) as u32;
    let offset = get(gl::OFFSET);
    let name = program.resource_name(interface, index);
    let name = name.unwrap_or_else(|| format!("{block}_at{offset}"));
    // A member of a block with an instance name starts with the block's.
    let prefix = format!("{}.", block.split('[').next()?);
    let mut name = without_index(name.strip_prefix(&prefix).unwrap_or(&name)).to_owned();
    let dimension = |length, stride| ArrayDimension {
        length: Some(get(length)).filter(|&length| length > 0),
        stride: get(stride),
    };
    let mut dimensions = Vec::new();
    // Of a storage block's outermost array of structures or arrays, only the first element is listed.
    if interface == gl::BUFFER_VARIABLE
        && let Some((outer, rest)) = name.split_once("[0]")
        && !outer.contains('.')
    {
        dimensions.push(dimension(
            gl::TOP_LEVEL_ARRAY_SIZE,
            gl::TOP_LEVEL_ARRAY_STRIDE,
        ));
        name = format!("{outer}{rest}");
    }
    if get(gl::ARRAY_SIZE) != 1 {
        dimensions.push(dimension(gl::ARRAY_SIZE, gl::ARRAY_STRIDE));
    }
    Some(Member {
        name,
        shape: types::shape(get(gl::TYPE))?,
        offset,
        matrix_stride: get(gl::MATRIX_STRIDE),
        is_row_major: get(gl::IS_ROW_MAJOR) != 0,
        dimensions,
    })
}

/// Gives nothing for a block's member, an atomic counter, or built-in state. None has a location.
fn uniform(
    program: &Linked,
    index: u32,
    (text, module): (&str, &Module),
) -> Result<Option<Resource>, Failure> {
    let get = |property| program.get(gl::UNIFORM, index, property);
    let Ok(location) = u32::try_from(get(gl::LOCATION)) else {
        return Ok(None);
    };
    let variable = module.located.get(&(UNIFORM_CONSTANT, location));
    let name = program.resource_name(gl::UNIFORM, index);
    let name = name.or_else(|| variable?.name.clone());
    let name = name.map_or(format!("location{location}"), |own| {
        without_index(&own).to_owned()
    });
    let (ty, mut count) = (get(gl::TYPE) as GLenum, get(gl::ARRAY_SIZE).max(1) as u32);
    let kind = if let Some(image) = types::sampler(ty) {
        Kind::Texture(image)
    } else if let Some(mut image) = types::storage_image(ty) {
        let numbered =
            variable.and_then(|own| Format::all().nth(own.format.checked_sub(1)? as usize));
        image.format = numbered.or_else(|| declared_format(text, &name));
        Kind::Image(image)
    } else {
        let unknown =
            || format!("the uniform `{name}` has a type that eusim cannot fill ({ty:#x})");
        let shape = types::shape(ty).ok_or_else(unknown)?;
        let matrix_stride = shape.rows * shape.scalar.size();
        let array = ArrayDimension {
            length: Some(std::mem::replace(&mut count, 1)),
            stride: matrix_stride * shape.columns,
        };
        let member = Member {
            name: name.clone(),
            shape,
            offset: 0,
            matrix_stride,
            is_row_major: false,
            dimensions: Vec::from_iter((array.length > Some(1)).then_some(array)),
        };
        Kind::Block(Block {
            class: Class::Loose,
            members: vec![member],
        })
    };
    Ok(Some(Resource {
        name,
        set: 0,
        binding: location,
        count,
        kind,
    }))
}

/// The format among the words of an image's declaration.
fn declared_format(text: &str, name: &str) -> Option<Format> {
    let name = regex_lite::escape(name.rsplit('.').next()?.split('[').next()?);
    let declaration = Regex::new(&format!(r"layout[^;]*image\w+\s[^;]*\b{name}\b")).ok()?;
    let words = declaration.find(text)?.as_str();
    (words.split(|c: char| !c.is_alphanumeric() && c != '_')).find_map(Format::named)
}

fn inputs(program: &Linked, first: Stage, module: Option<Module>) -> Vec<Input> {
    let inputs = (0..program.count(gl::PROGRAM_INPUT)).filter_map(|index| {
        let get = |property| program.get(gl::PROGRAM_INPUT, index, property);
        let location = u32::try_from(get(gl::LOCATION)).ok();
        let whole = program.resource_name(gl::PROGRAM_INPUT, index);
        // In SPIR-V, OpenGL gives a built-in a location too, which no variable has.
        let whole = whole.or_else(|| {
            let variable = module.as_ref()?.located.get(&(INPUT, location?))?;
            Some(
                variable
                    .name
                    .clone()
                    .unwrap_or(format!("input{}", location?)),
            )
        })?;
        let name = without_index(&whole);
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        if name.starts_with("gl_") && !FED_BUILT_INS.contains(&stem) {
            return None;
        }
        // A stage that takes a whole primitive has each input in an array, unless a block is.
        let is_of_primitive = !matches!(first, Stage::Vs | Stage::Fs) && !name.contains('.');
        let is_array = name != whole && !is_of_primitive;
        Some(Input {
            name: name.to_owned(),
            location,
            shape: types::shape(get(gl::TYPE) as GLenum)?,
            elements: is_array.then(|| get(gl::ARRAY_SIZE).max(1) as u32),
        })
    });
    inputs
        .sorted_by(|one, other| one.name.cmp(&other.name))
        .collect()
}

fn targets(program: &Linked, text: &str) -> Vec<Scalar> {
    let mut targets = Vec::new();
    for index in 0..program.count(gl::PROGRAM_OUTPUT) {
        let get = |property| program.get(gl::PROGRAM_OUTPUT, index, property);
        let name = program.resource_name(gl::PROGRAM_OUTPUT, index);
        let (location, count) = match name.as_deref().map(without_index) {
            Some("gl_FragColor") => (0, 1),
            Some("gl_FragData") => (0, indexed_targets(text)),
            _ => (get(gl::LOCATION), get(gl::ARRAY_SIZE).max(1)),
        };
        if let (Ok(first), Some(shape)) = (
            usize::try_from(location),
            types::shape(get(gl::TYPE) as GLenum),
        ) {
            let end = first + count as usize;
            targets.resize(targets.len().max(end), Scalar::FLOAT);
            targets[first..end].fill(shape.scalar);
        }
    }
    targets
}

/// The targets that a shader writes through `gl_FragData`, which OpenGL lists as an array of them all.
fn indexed_targets(text: &str) -> i32 {
    let written = Regex::new(r"gl_FragData\s*\[\s*([0-7])\s*\]").expect("it is valid");
    let indices = written
        .captures_iter(text)
        .filter_map(|own| own[1].parse::<i32>().ok());
    indices.max().map_or(1, |last| last + 1)
}
