//! Sets up the attributes and the render targets, and draws.

use std::ffi::{CString, c_void};
use std::mem::transmute;
use std::ptr::null;

use eusim_core::state::Stage;

use super::super::data::Draw;
use super::super::interface::{Interface, Scalar};
use super::resources::buffer;
use super::{Shaders, feeder};
use crate::compile::mesa::{Context, Failure, Linked, output};

/// The tessellation level of an evaluation shader that has no control shader.
const LEVEL: f32 = 4.0;

/// The compatibility profile's arrays: a built-in attribute, its function and its client state.
const ARRAYS: [(&str, &str, u32); 6] = [
    ("gl_Vertex", "glVertexPointer", 0x8074),
    ("gl_Normal", "glNormalPointer", 0x8075),
    ("gl_Color", "glColorPointer", 0x8076),
    ("gl_MultiTexCoord", "glTexCoordPointer", 0x8078),
    ("gl_FogCoord", "glFogCoordPointer", 0x8457),
    ("gl_SecondaryColor", "glSecondaryColorPointer", 0x845e),
];
type TakeEnum = unsafe extern "system" fn(u32);
type SizedPointer = unsafe extern "system" fn(i32, u32, i32, *const c_void);
type UnsizedPointer = unsafe extern "system" fn(u32, i32, *const c_void);

/// `vertex` is the program that has the vertex shader.
pub fn draw(
    (program, vertex): (&Linked, &Linked),
    shaders: &Shaders,
    interface: &Interface,
    draw: &Draw,
) -> Result<(), Failure> {
    let context = program.context;
    // SAFETY: the context is current, and there is room for one name.
    unsafe { gl::BindVertexArray(output(|name| gl::GenVertexArrays(1, name))) };
    set_attributes(vertex, interface, draw);
    context.check("will not take its attributes")?;
    let text = shaders.text(Some(Stage::Fs));
    bind_targets(
        context,
        draw,
        draw.targets.is_empty() || text.contains("gl_FragDepth"),
    );
    context.check("will not take its render targets")?;
    // SAFETY: the context is current, and each pointer is to as many values as the call is told.
    unsafe {
        if !shaders.has(Stage::Fs) {
            gl::Enable(gl::RASTERIZER_DISCARD);
        }
        let mode = if shaders.has(Stage::Tcs) || shaders.has(Stage::Tes) {
            gl::PatchParameteri(gl::PATCH_VERTICES, draw.patch_vertices.into());
            if !shaders.has(Stage::Tcs) && !context.is_es {
                gl::PatchParameterfv(gl::PATCH_DEFAULT_OUTER_LEVEL, [LEVEL; 4].as_ptr());
                gl::PatchParameterfv(gl::PATCH_DEFAULT_INNER_LEVEL, [LEVEL; 2].as_ptr());
            }
            gl::PATCHES
        } else if shaders.has(Stage::Gs) {
            output(|mode| gl::GetProgramiv(program.name, gl::GEOMETRY_INPUT_TYPE, mode)) as u32
        } else {
            gl::TRIANGLES
        };
        gl::DrawArrays(mode, 0, draw.positions.len() as i32);
    }
    Ok(())
}

fn set_attributes(vertex: &Linked, interface: &Interface, draw: &Draw) {
    let location = |name: &str| {
        let name = CString::new(name).ok()?;
        // SAFETY: the context is current, and the name ends in a zero.
        u32::try_from(unsafe { gl::GetAttribLocation(vertex.name, name.as_ptr()) }).ok()
    };
    if !interface.has(Stage::Vs) {
        let vectors = [&draw.positions]
            .into_iter()
            .chain(draw.inputs.iter().flatten());
        for (index, values) in (0..=feeder::ATTRIBUTES).zip(vectors) {
            if let Some(location) = location(&feeder::attribute(index)) {
                set_generic(vertex.context, location, (Scalar::FLOAT, 4), values);
            }
        }
        return;
    }
    for (input, vectors) in interface.inputs.iter().zip(&draw.inputs) {
        let Some(first) = location(&input.name).or(input.location) else {
            set_built_in(vertex.context, &input.name, &vectors[0]);
            continue;
        };
        for (location, values) in (first..).zip(vectors) {
            set_generic(
                vertex.context,
                location,
                (input.shape.scalar, input.shape.rows),
                values,
            );
        }
    }
}

fn set_generic(
    context: &Context,
    location: u32,
    (scalar, rows): (Scalar, u32),
    values: &[[f64; 4]],
) {
    let components = values.iter().flat_map(|own| &own[..rows as usize]);
    let bytes = components.flat_map(|&own| {
        let bits = match scalar {
            Scalar::Float(8) => own.to_bits(),
            Scalar::Float(_) => (own as f32).to_bits().into(),
            _ => own as i64 as u64,
        };
        bits.to_le_bytes().into_iter().take(scalar.size() as usize)
    });
    buffer(context, gl::ARRAY_BUFFER, &Vec::from_iter(bytes));
    let rows = rows as i32;
    // SAFETY: the context is current, and the pointer is an offset into the bound buffer.
    unsafe {
        match scalar {
            Scalar::FLOAT => {
                gl::VertexAttribPointer(location, rows, gl::FLOAT, gl::FALSE, 0, null())
            }
            _ if scalar.size() == 8 => {
                gl::VertexAttribLPointer(location, rows, gl::DOUBLE, 0, null())
            }
            _ => gl::VertexAttribIPointer(location, rows, gl::INT, 0, null()),
        }
        gl::EnableVertexAttribArray(location);
    }
}

fn set_built_in(context: &Context, name: &str, values: &[[f64; 4]]) {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let Some(&(_, function, state)) = ARRAYS.iter().find(|row| row.0 == stem) else {
        return;
    };
    let bytes = values
        .iter()
        .flatten()
        .flat_map(|&own| (own as f32).to_le_bytes());
    buffer(context, gl::ARRAY_BUFFER, &Vec::from_iter(bytes));
    let (function, stride) = (context.function(function), size_of::<[f32; 4]>() as i32);
    // SAFETY: OpenGL declares the functions so, and the pointer is an offset into the bound buffer.
    unsafe {
        let call = |name, value| {
            transmute::<extern "system" fn(), TakeEnum>(context.function(name))(value)
        };
        if let Ok(unit) = name[stem.len()..].parse::<u32>() {
            call("glClientActiveTexture", gl::TEXTURE0 + unit);
        }
        let sized = |size| {
            transmute::<extern "system" fn(), SizedPointer>(function)(
                size,
                gl::FLOAT,
                stride,
                null(),
            )
        };
        match stem {
            "gl_Normal" | "gl_FogCoord" => transmute::<extern "system" fn(), UnsizedPointer>(
                function,
            )(gl::FLOAT, stride, null()),
            "gl_SecondaryColor" => sized(3),
            _ => sized(4),
        }
        call("glEnableClientState", state);
    }
}

/// Without a depth buffer, a driver drops a shader that only discards or writes depth.
fn bind_targets(_: &Context, draw: &Draw, has_depth: bool) {
    let [width, height] = draw.size.map(|side| side as i32);
    let colours = Vec::from_iter((gl::COLOR_ATTACHMENT0..).take(draw.targets.len()));
    let formats = draw.targets.iter().map(|format| format.opengl());
    let depth = has_depth.then_some((gl::DEPTH_ATTACHMENT, gl::DEPTH_COMPONENT32F));
    // SAFETY: the context is current, and each pointer is to as many values as the call is told.
    unsafe {
        gl::BindFramebuffer(gl::FRAMEBUFFER, output(|name| gl::GenFramebuffers(1, name)));
        for (attachment, format) in colours.iter().copied().zip(formats).chain(depth) {
            let name = output(|name| gl::GenRenderbuffers(1, name));
            gl::BindRenderbuffer(gl::RENDERBUFFER, name);
            gl::RenderbufferStorage(gl::RENDERBUFFER, format, width, height);
            gl::FramebufferRenderbuffer(gl::FRAMEBUFFER, attachment, gl::RENDERBUFFER, name);
        }
        gl::DrawBuffers(colours.len() as i32, colours.as_ptr());
        gl::Viewport(0, 0, width, height);
        if has_depth {
            gl::Enable(gl::DEPTH_TEST);
            gl::DepthFunc(gl::ALWAYS);
        }
    }
}
