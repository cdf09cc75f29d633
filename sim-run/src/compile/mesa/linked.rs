//! Compiles and links shaders, and asks the program about its resources.

use std::ffi::CString;
use std::ptr::null_mut;

use eusim_core::state::Stage;
use gl::types::{GLbitfield, GLenum};

use super::context::{Context, output, text};
use super::exchange::{Code, Failure};

/// `GL_SHADER_BINARY_FORMAT_SPIR_V`, of OpenGL 4.6.
const SPIR_V: GLenum = 0x9551;

pub struct Linked<'a> {
    pub context: &'a Context,
    pub name: u32,
}

/// A stage's kind of shader, and its bit in a pipeline.
fn names(stage: Stage) -> (GLenum, GLbitfield) {
    match stage {
        Stage::Vs => (gl::VERTEX_SHADER, gl::VERTEX_SHADER_BIT),
        Stage::Tcs => (gl::TESS_CONTROL_SHADER, gl::TESS_CONTROL_SHADER_BIT),
        Stage::Tes => (gl::TESS_EVALUATION_SHADER, gl::TESS_EVALUATION_SHADER_BIT),
        Stage::Gs => (gl::GEOMETRY_SHADER, gl::GEOMETRY_SHADER_BIT),
        Stage::Fs => (gl::FRAGMENT_SHADER, gl::FRAGMENT_SHADER_BIT),
        _ => (gl::COMPUTE_SHADER, gl::COMPUTE_SHADER_BIT),
    }
}

pub fn stage_bit(stage: Stage) -> GLbitfield {
    names(stage).1
}

pub fn link<'a>(
    context: &'a Context,
    shaders: &[(Stage, Code)],
    is_separable: bool,
) -> Result<Linked<'a>, Failure> {
    // SAFETY: the context is current, and each pointer is to as many values as the call is told.
    unsafe {
        let program = gl::CreateProgram();
        gl::ProgramParameteri(program, gl::PROGRAM_SEPARABLE, is_separable.into());
        for (index, (stage, code)) in shaders.iter().enumerate() {
            let shader = gl::CreateShader(names(*stage).0);
            match code {
                Code::Glsl(text) => {
                    gl::ShaderSource(shader, 1, &text.as_ptr().cast(), &(text.len() as i32));
                    gl::CompileShader(shader);
                }
                Code::Spirv {
                    module,
                    entry,
                    constants,
                } => {
                    let entry = CString::new(entry.as_str()).map_err(|error| error.to_string())?;
                    let (ids, values): (Vec<_>, Vec<_>) = constants.iter().copied().unzip();
                    let (size, count) = (module.len() as i32, ids.len() as u32);
                    gl::ShaderBinary(1, &shader, SPIR_V, module.as_ptr().cast(), size);
                    let specialize = context.specialize_shader;
                    specialize(shader, entry.as_ptr(), count, ids.as_ptr(), values.as_ptr());
                }
            }
            if output(|status| gl::GetShaderiv(shader, gl::COMPILE_STATUS, status)) == 0 {
                let mut message =
                    text(|room, length, text| gl::GetShaderInfoLog(shader, room, length, text));
                if message.is_empty() {
                    message = "the module is not valid for OpenGL, or lacks a specialisation constant of `shader.defines`".into();
                }
                let shader = Some(index);
                return Err(Failure { shader, message });
            }
            gl::AttachShader(program, shader);
        }
        gl::LinkProgram(program);
        if output(|status| gl::GetProgramiv(program, gl::LINK_STATUS, status)) == 0 {
            let log = text(|room, length, text| gl::GetProgramInfoLog(program, room, length, text));
            return Err(format!("Mesa cannot link it:\n{}", log.trim()).into());
        }
        Ok(Linked {
            context,
            name: program,
        })
    }
}

impl Linked<'_> {
    pub fn count(&self, interface: GLenum) -> u32 {
        // SAFETY: the context is current, and there is room for one value.
        output(|count| unsafe {
            gl::GetProgramInterfaceiv(self.name, interface, gl::ACTIVE_RESOURCES, count)
        }) as u32
    }

    pub fn get(&self, interface: GLenum, index: u32, property: GLenum) -> i32 {
        // SAFETY: the context is current, and there is room for one value.
        output(|value| unsafe {
            let (name, length) = (self.name, null_mut());
            gl::GetProgramResourceiv(name, interface, index, 1, &property, 1, length, value)
        })
    }

    /// A resource has no name in SPIR-V, nor does a buffer of atomic counters.
    pub fn resource_name(&self, interface: GLenum, index: u32) -> Option<String> {
        // SAFETY: the context is current, and the call is told how much room there is.
        let name = (interface != gl::ATOMIC_COUNTER_BUFFER).then(|| {
            text(|room, length, text| unsafe {
                gl::GetProgramResourceName(self.name, interface, index, room, length, text)
            })
        });
        name.filter(|name| !name.is_empty())
    }

    /// The indices of a block's members.
    pub fn variables(&self, interface: GLenum, index: u32) -> Vec<u32> {
        let count = self.get(interface, index, gl::NUM_ACTIVE_VARIABLES);
        let (mut indices, property) = (vec![0; count as usize], gl::ACTIVE_VARIABLES);
        // SAFETY: the context is current, and the call is told how much room there is.
        let written = output(|written| unsafe {
            let room = indices.as_mut_ptr();
            gl::GetProgramResourceiv(
                self.name, interface, index, 1, &property, count, written, room,
            )
        });
        Vec::from_iter(
            indices
                .into_iter()
                .take(written as usize)
                .map(|own| own as u32),
        )
    }
}
