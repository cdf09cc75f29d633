//! The OpenGL program that has Mesa compile an order.

use std::ffi::CString;
use std::{fs, io};

use eusim_core::state::Stage;

use super::gl::{Gl, output, text};
use super::marks::{GROUPS, RESOURCES, TARGET};
use super::resources::{Program, texture};
use super::{Code, FAILURE, Failure, ORDER, Order};

const SPIR_V: u32 = 0x9551;
const COMPILE_STATUS: u32 = 0x8b81;
const LINK_STATUS: u32 = 0x8b82;
const SEPARABLE: u32 = 0x8258;
const GEOMETRY_INPUT: u32 = 0x8917;
const FRAMEBUFFER: u32 = 0x8d40;
const FIRST_ATTACHMENT: u32 = 0x8ce0;
const PATCH_VERTICES: u32 = 0x8e72;
const TRIANGLES: u32 = 4;
const PATCHES: u32 = 0xe;
/// Enough for one primitive of any kind.
const VERTICES: i32 = 32;

/// These stand beside a stage that is compiled alone. If the first left a location unwritten, the
/// driver would replace the fragment shader's attribute with a constant.
const VERTEX: &str = "#version 450
    out gl_PerVertex { vec4 gl_Position; };
    layout(location = 0) in vec4 given;
    layout(location = 0) out vec4 every[32];
    void main() { gl_Position = given; for (int i = 0; i < 32; i++) every[i] = given; }";
const EVALUATION: &str = "#version 450
    layout(triangles) in;
    out gl_PerVertex { vec4 gl_Position; };
    void main() { gl_Position = vec4(gl_TessCoord, 1); }";

/// A stage's kind of shader, and its bit in a pipeline.
fn names(stage: Stage) -> (u32, u32) {
    match stage {
        Stage::Vs => (0x8b31, 1),
        Stage::Tcs => (0x8e88, 8),
        Stage::Tes => (0x8e87, 16),
        Stage::Gs => (0x8dd9, 4),
        Stage::Fs => (0x8b30, 2),
        _ => (0x91b9, 32),
    }
}

/// The body of `eusim mesa-guest`, in the folder of an order.
pub fn guest() -> io::Result<()> {
    let order = serde_json::from_slice(&fs::read(ORDER)?)?;
    match Gl::new()
        .map_err(Failure::from)
        .and_then(|gl| run(&gl, &order))
    {
        Ok(()) => Ok(()),
        Err(failure) => fs::write(FAILURE, serde_json::to_vec(&failure)?),
    }
}

fn run(gl: &Gl, order: &Order) -> Result<(), Failure> {
    let has = |stage| order.shaders.iter().any(|(own, _)| *own == stage);
    let is_alone = order.stage != Stage::Cs && (order.shaders.len() == 1 || !has(Stage::Vs));
    let name = link(gl, &order.shaders, is_alone)?;
    let program = Program { gl, name };
    let resources = serde_json::to_vec(&program.mark()?).expect("it has no map");
    fs::write(RESOURCES, resources).map_err(|error| error.to_string())?;

    // SAFETY: the context is current, and each pointer is to as many values as the call is told.
    unsafe {
        if is_alone {
            let pipeline = output(|name| gl.create_pipelines(1, name));
            let bits = order.shaders.iter().map(|&(stage, _)| names(stage).1);
            gl.use_stages(pipeline, bits.fold(0, |all, bit| all | bit), name);
            let helpers = [
                (Stage::Vs, VERTEX, true),
                (Stage::Tes, EVALUATION, has(Stage::Tcs)),
            ];
            for (stage, text, is_needed) in helpers {
                if is_needed && !has(stage) {
                    let helper = link(gl, &[(stage, Code::Glsl(text.to_owned()))], true);
                    let helper = helper.map_err(|failure| failure.message)?;
                    gl.use_stages(pipeline, names(stage).1, helper);
                }
            }
            gl.bind_pipeline(pipeline);
        } else {
            gl.use_program(name);
        }
        if order.stage == Stage::Cs {
            gl.dispatch(GROUPS[0], GROUPS[1], GROUPS[2]);
        } else {
            bind_targets(
                gl,
                if order.stage == Stage::Fs {
                    program.targets()
                } else {
                    1
                },
            );
            gl.bind_vertex_array(output(|name| gl.create_vertex_arrays(1, name)));
            gl.set_patch(PATCH_VERTICES, order.patch_vertices.into());
            let mode = match (has(Stage::Tcs) || has(Stage::Tes), has(Stage::Gs)) {
                (true, _) => PATCHES,
                (_, true) => output(|mode| gl.get_program(name, GEOMETRY_INPUT, mode)) as u32,
                _ => TRIANGLES,
            };
            gl.draw_arrays(mode, 0, VERTICES);
        }
        gl.finish();
        match gl.error() {
            0 => Ok(()),
            error => Err(format!(
                "OpenGL links the program, but will not run it: error {error:#x}"
            )
            .into()),
        }
    }
}

fn bind_targets(gl: &Gl, count: u32) {
    let attachments: Vec<_> = (FIRST_ATTACHMENT..).take(count as usize).collect();
    // SAFETY: the context is current, and each pointer is to as many values as the call is told.
    unsafe {
        gl.bind_framebuffer(FRAMEBUFFER, output(|name| gl.create_framebuffers(1, name)));
        for &attachment in &attachments {
            gl.attach_texture(FRAMEBUFFER, attachment, texture(gl, TARGET), 0);
        }
        gl.draw_buffers(count as i32, attachments.as_ptr());
        gl.viewport(0, 0, TARGET[0], TARGET[1]);
    }
}

fn link(gl: &Gl, shaders: &[(Stage, Code)], is_separable: bool) -> Result<u32, Failure> {
    // SAFETY: the context is current, and each pointer is to as many values as the call is told.
    unsafe {
        let program = gl.create_program();
        gl.set_program(program, SEPARABLE, is_separable.into());
        for (index, (stage, code)) in shaders.iter().enumerate() {
            let shader = gl.create_shader(names(*stage).0);
            match code {
                Code::Glsl(text) => {
                    gl.shader_source(shader, 1, &text.as_ptr(), &(text.len() as i32));
                    gl.compile_shader(shader);
                }
                Code::Spirv {
                    module,
                    entry,
                    constants,
                } => {
                    let entry = CString::new(entry.as_str()).map_err(|error| error.to_string())?;
                    let (ids, values): (Vec<_>, Vec<_>) = constants.iter().copied().unzip();
                    gl.shader_binary(1, &shader, SPIR_V, module.as_ptr(), module.len() as i32);
                    gl.specialize(
                        shader,
                        entry.as_ptr(),
                        ids.len() as u32,
                        ids.as_ptr(),
                        values.as_ptr(),
                    );
                }
            }
            if output(|status| gl.get_shader(shader, COMPILE_STATUS, status)) == 0 {
                let mut message =
                    text(|room, length, text| gl.shader_log(shader, room, length, text));
                if message.is_empty() {
                    message = "the module is not valid for OpenGL, or lacks a specialisation constant of `shader.defines`".into();
                }
                return Err(Failure {
                    shader: Some(index),
                    message,
                });
            }
            gl.attach_shader(program, shader);
        }
        gl.link_program(program);
        if output(|status| gl.get_program(program, LINK_STATUS, status)) == 0 {
            let log = text(|room, length, text| gl.program_log(program, room, length, text));
            return Err(format!("Mesa cannot link it:\n{}", log.trim()).into());
        }
        Ok(program)
    }
}
