//! Finds a linked program's blocks, uniforms and textures, and gives each its mark.

use std::ptr::null_mut;

use super::gl::{Gl, Pointer, output, text};
use super::marks::{self, MOST_DWORDS, MOST_RESOURCES};
use crate::compile::{Kind, Resource};

const UNIFORM: u32 = 0x92e1;
const UNIFORM_BLOCK: u32 = 0x92e2;
const OUTPUT: u32 = 0x92e4;
const STORAGE_BLOCK: u32 = 0x92e6;
const COUNTER_BUFFER: u32 = 0x92c0;
/// Each kind of block, the target that it binds to, and what it is called if it has no name.
const BLOCKS: [(u32, u32, &str); 3] = [
    (UNIFORM_BLOCK, 0x8a11, "ubo"),
    (STORAGE_BLOCK, 0x90d2, "ssbo"),
    (COUNTER_BUFFER, COUNTER_BUFFER, "counters"),
];

const ACTIVE_RESOURCES: u32 = 0x92f5;
const TYPE: u32 = 0x92fa;
const ARRAY_SIZE: u32 = 0x92fb;
const BINDING: u32 = 0x9302;
const DATA_SIZE: u32 = 0x9303;
const LOCATION: u32 = 0x930e;

const TEXTURE_2D: u32 = 0xde1;
const RGBA8: u32 = 0x8058;
/// Of floats, of integers, and of unsigned ones.
const SAMPLERS: [u32; 3] = [0x8b5e, 0x8dca, 0x8dd2];
/// A buffer that stays mapped gets its contents with no copy by the GPU, which here runs nothing.
const MAPPED: u32 = 0xc2;

/// A scenario's name for a component, OpenGL's suffix, and the types with one to four of them.
const VECTORS: [(&str, &str, [u32; 4]); 4] = [
    ("f32", "f", [0x1406, 0x8b50, 0x8b51, 0x8b52]),
    ("i32", "i", [0x1404, 0x8b53, 0x8b54, 0x8b55]),
    ("u32", "ui", [0x1405, 0x8dc6, 0x8dc7, 0x8dc8]),
    ("f64", "d", [0x140a, 0x8ffc, 0x8ffd, 0x8ffe]),
];
/// The types of float matrices, with their shapes as OpenGL's functions name them.
const MATRICES: [(u32, &str, usize); 9] = [
    (0x8b5a, "2", 4),
    (0x8b5b, "3", 9),
    (0x8b5c, "4", 16),
    (0x8b65, "2x3", 6),
    (0x8b66, "2x4", 8),
    (0x8b67, "3x2", 6),
    (0x8b68, "3x4", 12),
    (0x8b69, "4x2", 8),
    (0x8b6a, "4x3", 12),
];

pub struct Program<'a> {
    pub gl: &'a Gl,
    pub name: u32,
}

pub fn texture(gl: &Gl, [width, height]: [u32; 2]) -> u32 {
    // SAFETY: the context is current, and there is room for one name.
    unsafe {
        let texture = output(|name| gl.create_textures(TEXTURE_2D, 1, name));
        gl.texture_storage(texture, 1, RGBA8, width, height);
        texture
    }
}

impl Program<'_> {
    fn count(&self, interface: u32) -> u32 {
        // SAFETY: the context is current, and there is room for one value.
        output(|count| unsafe {
            self.gl
                .get_interface(self.name, interface, ACTIVE_RESOURCES, count)
        }) as u32
    }

    fn get(&self, interface: u32, index: u32, property: u32) -> i32 {
        // SAFETY: the context is current, and there is room for one value.
        output(|value| unsafe {
            self.gl.get_resource(
                self.name,
                interface,
                index,
                1,
                &property,
                1,
                null_mut(),
                value,
            )
        })
    }

    /// Absent in SPIR-V, and for atomic counters.
    fn resource_name(&self, interface: u32, index: u32) -> Option<String> {
        // SAFETY: the context is current, and the call is told how much room there is.
        let name = (interface != COUNTER_BUFFER).then(|| {
            text(|room, length, text| unsafe {
                self.gl
                    .resource_name(self.name, interface, index, room, length, text)
            })
        });
        name.filter(|name| !name.is_empty())
    }

    /// The render targets that its fragment shader writes.
    pub fn targets(&self) -> u32 {
        let ends = (0..self.count(OUTPUT))
            .map(|index| self.get(OUTPUT, index, LOCATION) + self.get(OUTPUT, index, ARRAY_SIZE));
        ends.fold(1, i32::max) as u32
    }

    /// Each resource's mark is made from its place in the list.
    pub fn mark(&self) -> Result<Vec<Resource>, String> {
        let mut resources = Vec::new();
        for (interface, target, kind) in BLOCKS {
            for index in 0..self.count(interface) {
                let binding = self.get(interface, index, BINDING);
                let name = self.resource_name(interface, index);
                self.mark_block(interface, target, index, resources.len());
                resources.push(Resource {
                    name: name.unwrap_or_else(|| format!("{kind}{binding}")),
                    kind: Kind::Block,
                });
            }
        }
        for index in 0..self.count(UNIFORM) {
            self.mark_uniform(index, &mut resources)?;
        }
        match resources.len() > MOST_RESOURCES {
            true => Err(format!(
                "it has more than {MOST_RESOURCES} uniforms and blocks"
            )),
            false => Ok(resources),
        }
    }

    fn mark_block(&self, interface: u32, target: u32, index: u32, resource: usize) {
        let (gl, size) = (self.gl, self.get(interface, index, DATA_SIZE) as usize);
        let marks = marks::dwords(resource, size.div_ceil(4).clamp(4, MOST_DWORDS));
        // SAFETY: the context is current, and each pointer is to as many values as the call is told.
        unsafe {
            // Blocks that state no binding all have the first.
            match interface {
                UNIFORM_BLOCK => gl.bind_uniform_block(self.name, index, index),
                STORAGE_BLOCK => gl.bind_storage_block(self.name, index, index),
                _ => {}
            }
            let buffer = output(|name| gl.create_buffers(1, name));
            gl.buffer_storage(buffer, 4 * marks.len() as isize, marks.as_ptr(), MAPPED);
            gl.bind_buffer(target, self.get(interface, index, BINDING) as u32, buffer);
        }
    }

    fn mark_uniform(&self, index: u32, resources: &mut Vec<Resource>) -> Result<(), String> {
        let [location, kind, count] =
            [LOCATION, TYPE, ARRAY_SIZE].map(|p| self.get(UNIFORM, index, p));
        // A member of a block has no location.
        if location < 0 {
            return Ok(());
        }
        let (gl, kind, name) = (self.gl, kind as u32, self.resource_name(UNIFORM, index));
        let name = name.map(|name| name.trim_end_matches("[0]").to_owned());
        if SAMPLERS.contains(&kind) {
            for element in 0..count {
                let unit = resources.iter().filter(|r| r.kind == Kind::Texture).count() as u32;
                // SAFETY: the context is current, and a sampler has one value.
                let binding = unsafe {
                    let binding =
                        output(|unit| gl.get_uniform(self.name, location + element, unit));
                    gl.set_unit(self.name, location + element, unit as i32);
                    gl.bind_texture(unit, texture(gl, [marks::width(resources.len()), 1]));
                    binding
                };
                resources.push(Resource {
                    name: match &name {
                        Some(name) if count > 1 => format!("{name}[{element}]"),
                        Some(name) => name.clone(),
                        None => format!("texture{binding}"),
                    },
                    kind: Kind::Texture,
                });
            }
            return Ok(());
        }
        let name = name.unwrap_or_else(|| format!("location{location}"));
        let element = self.set(location, kind, count, resources.len()).ok_or_else(|| {
            format!("a scenario cannot give the uniform `{name}`; it gives blocks, 2D samplers, float matrices, and vectors of float, int, uint and double")
        })?;
        resources.push(Resource {
            name,
            kind: Kind::Uniform(element.to_owned()),
        });
        Ok(())
    }

    /// Gives the type of the uniform's components.
    fn set(&self, location: i32, kind: u32, count: i32, resource: usize) -> Option<&'static str> {
        type SetVectors = unsafe extern "C" fn(u32, i32, i32, *const u32);
        type SetMatrices = unsafe extern "C" fn(u32, i32, i32, u8, *const u32);
        if let Some((_, shape, size)) = MATRICES.into_iter().find(|matrix| matrix.0 == kind) {
            let set = self.gl.address(&format!("glProgramUniformMatrix{shape}fv"));
            let marks = marks::dwords(resource, size * count as usize);
            // SAFETY: each such function has this declaration, and reads that many floats.
            unsafe {
                let set = std::mem::transmute::<Pointer, SetMatrices>(set);
                set(self.name, location, count, 0, marks.as_ptr());
            }
            return Some("f32");
        }
        let (element, suffix, size) =
            VECTORS.into_iter().find_map(|(element, suffix, kinds)| {
                Some((
                    element,
                    suffix,
                    1 + kinds.iter().position(|&own| own == kind)?,
                ))
            })?;
        let set = self.gl.address(&format!("glProgramUniform{size}{suffix}v"));
        let marks = marks::dwords(resource, 2 * size * count as usize);
        // SAFETY: each such function has this declaration, and there are dwords enough for doubles.
        unsafe {
            let set = std::mem::transmute::<Pointer, SetVectors>(set);
            set(self.name, location, count, marks.as_ptr());
        }
        Some(element)
    }
}
