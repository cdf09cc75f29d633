//! Gives a linked program its blocks, uniforms, textures and images.

use std::ffi::c_void;

use gl::types::GLenum;

use super::super::data::{Contents, Data, Texels};
use super::super::format::Format;
use super::super::interface::{Class, Dimension, Image, Interface, Kind, Member, Resource, Scalar};
use super::{Shaders, reflection, types};
use crate::compile::mesa::{Context, Failure, Linked, output};

const SAMPLES: i32 = 4;

/// `glProgramUniform*v`, and `glProgramUniformMatrix*v`.
type SetVectors = unsafe extern "system" fn(u32, i32, i32, *const c_void);
type SetMatrices = unsafe extern "system" fn(u32, i32, i32, u8, *const c_void);

/// `interface` is that of the shaders alone, in which a resource may have another location or index.
pub fn bind(
    program: &Linked,
    shaders: &Shaders,
    interface: &Interface,
    data: &Data,
) -> Result<(), Failure> {
    let (mut textures, mut images) = (0.., 0..);
    for resource in reflection::resources(program, shaders)? {
        let mut known = interface.resources.iter().zip(&data.resources);
        let Some((_, contents)) = known.find(|(own, _)| own.name == resource.name) else {
            continue;
        };
        match (&resource.kind, contents) {
            (Kind::Block(block), Contents::Bytes(bytes)) => match block.class {
                Class::Loose => set_uniform(program, resource.binding, &block.members[0], bytes),
                class => bind_block(program, class, resource.binding, bytes),
            },
            (Kind::Texture(image), Contents::Texels(texels)) => {
                bind_units(program, &resource, &mut textures, |unit| {
                    // SAFETY: the context is current.
                    unsafe { gl::ActiveTexture(gl::TEXTURE0 + unit) };
                    texture(program.context, image, texels);
                })
            }
            (Kind::Image(image), Contents::Texels(texels)) => {
                bind_units(program, &resource, &mut images, |unit| {
                    let format = texels.format.opengl();
                    // SAFETY: the context is current.
                    unsafe {
                        // The image is made on a texture unit that no sampler has.
                        let units: i32 = output(|count| {
                            gl::GetIntegerv(gl::MAX_COMBINED_TEXTURE_IMAGE_UNITS, count)
                        });
                        gl::ActiveTexture(gl::TEXTURE0 + units as u32 - 1);
                        let name = texture(program.context, image, texels);
                        gl::BindImageTexture(unit, name, 0, gl::TRUE, 0, gl::READ_WRITE, format);
                    }
                })
            }
            _ => unreachable!("a resource's contents are of its kind"),
        }
        (program.context).check(&format!("will not take the value of `{}`", resource.name))?;
    }
    Ok(())
}

/// Gives each element of an array of samplers or images a unit, which `fill` fills.
fn bind_units(
    program: &Linked,
    resource: &Resource,
    free: &mut impl Iterator<Item = u32>,
    fill: impl Fn(u32),
) {
    for location in (resource.binding as i32..).take(resource.count as usize) {
        let is_fixed = program.context.is_es && matches!(resource.kind, Kind::Image(_));
        // SAFETY: the context is current, and there is room for one value.
        fill(unsafe {
            match free.next().filter(|_| !is_fixed) {
                Some(unit) => {
                    gl::ProgramUniform1i(program.name, location, unit as i32);
                    unit
                }
                // OpenGL ES lets only the shader say which unit an image has.
                None => output(|unit| gl::GetUniformiv(program.name, location, unit)) as u32,
            }
        });
    }
}

/// Makes a buffer of these bytes, and leaves it bound to `target`.
pub fn buffer(_: &Context, target: GLenum, bytes: &[u8]) -> u32 {
    // SAFETY: the context is current, and each pointer is to as many values as the call is told.
    unsafe {
        let name = output(|name| gl::GenBuffers(1, name));
        gl::BindBuffer(target, name);
        gl::BufferData(
            target,
            bytes.len() as isize,
            bytes.as_ptr().cast(),
            gl::STATIC_DRAW,
        );
        name
    }
}

fn bind_block(program: &Linked, class: Class, index: u32, bytes: &[u8]) {
    let (target, interface) = match class {
        Class::Uniform => (gl::UNIFORM_BUFFER, gl::UNIFORM_BLOCK),
        Class::Storage => (gl::SHADER_STORAGE_BUFFER, gl::SHADER_STORAGE_BLOCK),
        _ => (gl::ATOMIC_COUNTER_BUFFER, gl::ATOMIC_COUNTER_BUFFER),
    };
    let (mut bytes, least) = (
        bytes.to_vec(),
        program.get(interface, index, gl::BUFFER_DATA_SIZE),
    );
    bytes.resize(bytes.len().max(least as usize), 0);
    // SAFETY: the context is current.
    unsafe {
        // Blocks that state no binding all have the first.
        match class {
            Class::Uniform => gl::UniformBlockBinding(program.name, index, index),
            Class::Storage if !program.context.is_es => {
                gl::ShaderStorageBlockBinding(program.name, index, index)
            }
            _ => {}
        }
        let binding = program.get(interface, index, gl::BUFFER_BINDING) as u32;
        gl::BindBufferBase(target, binding, buffer(program.context, target, &bytes));
    }
}

fn set_uniform(program: &Linked, location: u32, member: &Member, bytes: &[u8]) {
    let shape = member.shape;
    let suffix = match shape.scalar {
        Scalar::Float(8) => "dv",
        Scalar::Float(_) => "fv",
        Scalar::Signed(8) => "i64vARB",
        Scalar::Unsigned(8) => "ui64vARB",
        Scalar::Unsigned(_) => "uiv",
        Scalar::Signed(_) | Scalar::Bool => "iv",
    };
    let size = match (shape.columns, shape.rows) {
        (1, rows) => rows.to_string(),
        (columns, rows) if columns == rows => format!("Matrix{rows}"),
        (columns, rows) => format!("Matrix{columns}x{rows}"),
    };
    let function = program
        .context
        .function(&format!("glProgramUniform{size}{suffix}"));
    let count = (bytes.len() as u32 / (shape.components() * shape.scalar.size())) as i32;
    let (name, location, values) = (program.name, location as i32, bytes.as_ptr().cast());
    // SAFETY: OpenGL declares the function so, and `bytes` holds `count` values of its type.
    unsafe {
        use std::mem::transmute;
        match shape.columns {
            1 => transmute::<extern "system" fn(), SetVectors>(function)(
                name, location, count, values,
            ),
            _ => transmute::<extern "system" fn(), SetMatrices>(function)(
                name,
                location,
                count,
                gl::FALSE,
                values,
            ),
        }
    }
}

/// How the bytes of a texel are described to OpenGL: its channels and their type.
fn layout(format: Format) -> (GLenum, GLenum) {
    let channels = match (format.elements(), format.is_integer()) {
        _ if format.is_depth() => gl::DEPTH_COMPONENT,
        (1, false) => gl::RED,
        (1, true) => gl::RED_INTEGER,
        (2, false) => gl::RG,
        (2, true) => gl::RG_INTEGER,
        (_, false) => gl::RGBA,
        (_, true) => gl::RGBA_INTEGER,
    };
    match (format.opengl(), format.element()) {
        (gl::R11F_G11F_B10F, _) => (gl::RGB, gl::UNSIGNED_INT_10F_11F_11F_REV),
        (gl::RGB10_A2, _) => (gl::RGBA, gl::UNSIGNED_INT_2_10_10_10_REV),
        (gl::RGB10_A2UI, _) => (gl::RGBA_INTEGER, gl::UNSIGNED_INT_2_10_10_10_REV),
        (_, "u8") => (channels, gl::UNSIGNED_BYTE),
        (_, "i8") => (channels, gl::BYTE),
        (_, "u16") => (channels, gl::UNSIGNED_SHORT),
        (_, "i16") => (channels, gl::SHORT),
        (_, "u32") => (channels, gl::UNSIGNED_INT),
        (_, "i32") => (channels, gl::INT),
        (_, "f16") => (channels, gl::HALF_FLOAT),
        _ => (channels, gl::FLOAT),
    }
}

/// Makes a texture, and leaves it bound to the active unit.
fn texture(context: &Context, image: &Image, texels: &Texels) -> u32 {
    let (target, sized) = (types::target(image), texels.format.opengl());
    let ([width, height, depth], levels) = (
        texels.size.map(|own| own as i32),
        texels.levels.len() as i32,
    );
    let (channels, ty) = layout(texels.format);
    // SAFETY: the context is current, and each level has as many texels as its size.
    unsafe {
        let name = output(|name| gl::GenTextures(1, name));
        gl::BindTexture(target, name);
        match target {
            gl::TEXTURE_BUFFER => {
                gl::TexBuffer(target, sized, buffer(context, target, &texels.levels[0]))
            }
            gl::TEXTURE_2D_MULTISAMPLE => {
                gl::TexStorage2DMultisample(target, SAMPLES, sized, width, height, gl::TRUE)
            }
            gl::TEXTURE_2D_MULTISAMPLE_ARRAY => {
                gl::TexStorage3DMultisample(target, SAMPLES, sized, width, height, depth, gl::TRUE)
            }
            gl::TEXTURE_1D => gl::TexStorage1D(target, levels, sized, width),
            gl::TEXTURE_1D_ARRAY => gl::TexStorage2D(target, levels, sized, width, depth),
            _ if image.is_array || image.dimension == Dimension::D3 => {
                gl::TexStorage3D(target, levels, sized, width, height, depth)
            }
            _ => gl::TexStorage2D(target, levels, sized, width, height),
        }
        if image.is_multisampled {
            // OpenGL ES has no such clear, and leaves zeros.
            if !context.is_es {
                gl::ClearTexImage(name, 0, channels, ty, texels.levels[0].as_ptr().cast());
            }
        } else if target != gl::TEXTURE_BUFFER {
            upload(context, image, texels);
            let (within, between) = match (texels.format.is_integer(), levels) {
                (true, 1) => (gl::NEAREST, gl::NEAREST),
                (true, _) => (gl::NEAREST, gl::NEAREST_MIPMAP_NEAREST),
                (false, 1) => (gl::LINEAR, gl::LINEAR),
                (false, _) => (gl::LINEAR, gl::LINEAR_MIPMAP_LINEAR),
            };
            gl::TexParameteri(target, gl::TEXTURE_MAG_FILTER, within as i32);
            gl::TexParameteri(target, gl::TEXTURE_MIN_FILTER, between as i32);
            if image.is_shadow {
                gl::TexParameteri(
                    target,
                    gl::TEXTURE_COMPARE_MODE,
                    gl::COMPARE_REF_TO_TEXTURE as i32,
                );
            }
        }
        name
    }
}

/// Fills each level of the bound texture.
fn upload(_: &Context, image: &Image, texels: &Texels) {
    let (target, (channels, ty)) = (types::target(image), layout(texels.format));
    for (level, bytes) in (0..).zip(&texels.levels) {
        let [width, height, slices] = texels.size.map(|own| (own as i32 >> level).max(1));
        let (layers, all) = (texels.size[2] as i32, bytes.as_ptr().cast());
        // SAFETY: the context is current, and the level has as many texels as its size.
        unsafe {
            gl::PixelStorei(gl::UNPACK_ALIGNMENT, 1);
            let flat = |target, height, bytes| {
                gl::TexSubImage2D(target, level, 0, 0, width, height, channels, ty, bytes)
            };
            let deep = |depth| {
                gl::TexSubImage3D(
                    target, level, 0, 0, 0, width, height, depth, channels, ty, all,
                )
            };
            match target {
                gl::TEXTURE_1D => gl::TexSubImage1D(target, level, 0, width, channels, ty, all),
                gl::TEXTURE_1D_ARRAY => flat(target, layers, all),
                gl::TEXTURE_3D => deep(slices),
                gl::TEXTURE_CUBE_MAP => {
                    for (face, bytes) in
                        (gl::TEXTURE_CUBE_MAP_POSITIVE_X..).zip(bytes.chunks(bytes.len() / 6))
                    {
                        flat(face, height, bytes.as_ptr().cast());
                    }
                }
                _ if image.is_array => deep(layers),
                _ => flat(target, height, all),
            }
        }
    }
}
