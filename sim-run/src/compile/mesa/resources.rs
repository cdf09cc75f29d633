//! Finds a linked program's blocks, uniforms and textures, and gives each its mark.

use gl::types::GLenum;

use super::context::{Context, output};
use super::exchange::Failure;
use super::linked::Linked;
use super::marks::{self, MOST_DWORDS, MOST_RESOURCES};
use crate::compile::{Kind, Resource};

/// Each kind of block, the target that it binds to, and what it is called if it has no name.
const BLOCKS: [(GLenum, GLenum, &str); 3] = [
    (gl::UNIFORM_BLOCK, gl::UNIFORM_BUFFER, "ubo"),
    (gl::SHADER_STORAGE_BLOCK, gl::SHADER_STORAGE_BUFFER, "ssbo"),
    (
        gl::ATOMIC_COUNTER_BUFFER,
        gl::ATOMIC_COUNTER_BUFFER,
        "counters",
    ),
];
const SAMPLERS: [GLenum; 3] = [
    gl::SAMPLER_2D,
    gl::INT_SAMPLER_2D,
    gl::UNSIGNED_INT_SAMPLER_2D,
];
/// A buffer that stays mapped gets its contents with no copy by the GPU, which here runs nothing.
const MAPPED: u32 = gl::MAP_WRITE_BIT | gl::MAP_PERSISTENT_BIT | gl::MAP_COHERENT_BIT;
/// The dwords of the largest type of uniform that a scenario can give, a `mat4`.
const LARGEST_UNIFORM: usize = 16;

pub fn texture(_: &Context, [width, height]: [u32; 2]) -> u32 {
    // SAFETY: the context is current, and there is room for one name.
    unsafe {
        let texture = output(|name| gl::CreateTextures(gl::TEXTURE_2D, 1, name));
        gl::TextureStorage2D(texture, 1, gl::RGBA8, width as i32, height as i32);
        texture
    }
}

impl Linked<'_> {
    /// The render targets that the fragment shader writes.
    pub fn targets(&self) -> u32 {
        let ends = (0..self.count(gl::PROGRAM_OUTPUT)).map(|index| {
            self.get(gl::PROGRAM_OUTPUT, index, gl::LOCATION)
                + self.get(gl::PROGRAM_OUTPUT, index, gl::ARRAY_SIZE)
        });
        ends.fold(1, i32::max) as u32
    }

    /// Fills each resource with marks made from its index in the list that is returned.
    pub fn mark(&self) -> Result<Vec<Resource>, Failure> {
        let mut resources = Vec::new();
        for (interface, target, kind) in BLOCKS {
            for index in 0..self.count(interface) {
                let binding = self.get(interface, index, gl::BUFFER_BINDING);
                let name = self.resource_name(interface, index);
                self.mark_block(interface, target, index, resources.len());
                resources.push(Resource {
                    name: name.unwrap_or_else(|| format!("{kind}{binding}")),
                    kind: Kind::Block,
                });
            }
        }
        for index in 0..self.count(gl::UNIFORM) {
            self.mark_uniform(index, &mut resources)?;
        }
        match resources.len() > MOST_RESOURCES {
            true => Err(format!("it has more than {MOST_RESOURCES} uniforms and blocks").into()),
            false => Ok(resources),
        }
    }

    fn mark_block(&self, interface: GLenum, target: GLenum, index: u32, resource: usize) {
        let size = self.get(interface, index, gl::BUFFER_DATA_SIZE) as usize;
        let marks = marks::dwords(resource, size.div_ceil(4).clamp(4, MOST_DWORDS));
        // SAFETY: the context is current, and each pointer is to as many values as the call is told.
        unsafe {
            // Blocks that state no binding all have the first.
            match interface {
                gl::UNIFORM_BLOCK => gl::UniformBlockBinding(self.name, index, index),
                gl::SHADER_STORAGE_BLOCK => gl::ShaderStorageBlockBinding(self.name, index, index),
                _ => {}
            }
            let buffer = output(|name| gl::CreateBuffers(1, name));
            let size = 4 * marks.len() as isize;
            gl::NamedBufferStorage(buffer, size, marks.as_ptr().cast(), MAPPED);
            let binding = self.get(interface, index, gl::BUFFER_BINDING);
            gl::BindBufferBase(target, binding as u32, buffer);
        }
    }

    fn mark_uniform(&self, index: u32, resources: &mut Vec<Resource>) -> Result<(), Failure> {
        let [location, kind, count] =
            [gl::LOCATION, gl::TYPE, gl::ARRAY_SIZE].map(|p| self.get(gl::UNIFORM, index, p));
        // A member of a block has no location.
        if location < 0 {
            return Ok(());
        }
        let (kind, name) = (kind as u32, self.resource_name(gl::UNIFORM, index));
        let name = name.map(|name| name.trim_end_matches("[0]").to_owned());
        if SAMPLERS.contains(&kind) {
            for element in 0..count {
                let unit = resources.iter().filter(|r| r.kind == Kind::Texture).count() as u32;
                // SAFETY: the context is current, and a sampler has one value.
                let binding = unsafe {
                    let binding =
                        output(|unit| gl::GetUniformiv(self.name, location + element, unit));
                    gl::ProgramUniform1i(self.name, location + element, unit as i32);
                    let size = [marks::width(resources.len()), 1];
                    gl::BindTextureUnit(unit, texture(self.context, size));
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

    /// Gives the uniform its marks. Returns a scenario's name for the type of its components.
    fn set(
        &self,
        location: i32,
        kind: GLenum,
        count: i32,
        resource: usize,
    ) -> Option<&'static str> {
        let marks = marks::dwords(resource, LARGEST_UNIFORM * count as usize);
        let uniform = (self.name, location, count, &marks[..]);
        Some(match kind {
            gl::FLOAT => vectors(gl::ProgramUniform1fv, "f32", uniform),
            gl::FLOAT_VEC2 => vectors(gl::ProgramUniform2fv, "f32", uniform),
            gl::FLOAT_VEC3 => vectors(gl::ProgramUniform3fv, "f32", uniform),
            gl::FLOAT_VEC4 => vectors(gl::ProgramUniform4fv, "f32", uniform),
            gl::INT => vectors(gl::ProgramUniform1iv, "i32", uniform),
            gl::INT_VEC2 => vectors(gl::ProgramUniform2iv, "i32", uniform),
            gl::INT_VEC3 => vectors(gl::ProgramUniform3iv, "i32", uniform),
            gl::INT_VEC4 => vectors(gl::ProgramUniform4iv, "i32", uniform),
            gl::UNSIGNED_INT => vectors(gl::ProgramUniform1uiv, "u32", uniform),
            gl::UNSIGNED_INT_VEC2 => vectors(gl::ProgramUniform2uiv, "u32", uniform),
            gl::UNSIGNED_INT_VEC3 => vectors(gl::ProgramUniform3uiv, "u32", uniform),
            gl::UNSIGNED_INT_VEC4 => vectors(gl::ProgramUniform4uiv, "u32", uniform),
            gl::DOUBLE => vectors(gl::ProgramUniform1dv, "f64", uniform),
            gl::DOUBLE_VEC2 => vectors(gl::ProgramUniform2dv, "f64", uniform),
            gl::DOUBLE_VEC3 => vectors(gl::ProgramUniform3dv, "f64", uniform),
            gl::DOUBLE_VEC4 => vectors(gl::ProgramUniform4dv, "f64", uniform),
            gl::FLOAT_MAT2 => matrices(gl::ProgramUniformMatrix2fv, uniform),
            gl::FLOAT_MAT3 => matrices(gl::ProgramUniformMatrix3fv, uniform),
            gl::FLOAT_MAT4 => matrices(gl::ProgramUniformMatrix4fv, uniform),
            gl::FLOAT_MAT2x3 => matrices(gl::ProgramUniformMatrix2x3fv, uniform),
            gl::FLOAT_MAT2x4 => matrices(gl::ProgramUniformMatrix2x4fv, uniform),
            gl::FLOAT_MAT3x2 => matrices(gl::ProgramUniformMatrix3x2fv, uniform),
            gl::FLOAT_MAT3x4 => matrices(gl::ProgramUniformMatrix3x4fv, uniform),
            gl::FLOAT_MAT4x2 => matrices(gl::ProgramUniformMatrix4x2fv, uniform),
            gl::FLOAT_MAT4x3 => matrices(gl::ProgramUniformMatrix4x3fv, uniform),
            _ => return None,
        })
    }
}

/// A program, a location in it, the elements there, and dwords enough for that many of any type.
type Uniform<'a> = (u32, i32, i32, &'a [u32]);

fn vectors<T>(
    set: unsafe fn(u32, i32, i32, *const T),
    element: &'static str,
    uniform: Uniform,
) -> &'static str {
    let (program, location, count, dwords) = uniform;
    // SAFETY: the context is current, and there are dwords enough.
    unsafe { set(program, location, count, dwords.as_ptr().cast()) };
    element
}

fn matrices(set: unsafe fn(u32, i32, i32, u8, *const f32), uniform: Uniform) -> &'static str {
    let (program, location, count, dwords) = uniform;
    // SAFETY: the context is current, and there are dwords enough.
    unsafe { set(program, location, count, gl::FALSE, dwords.as_ptr().cast()) };
    "f32"
}
