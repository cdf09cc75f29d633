//! The OpenGL program that has Mesa compile a request.

use std::{fs, io};

use eusim_core::state::Stage;

use super::context::{Context, Profile, output};
use super::exchange::{Code, FAILURE, Failure, REQUEST, Request};
use super::linked::{link, stage_bit};
use super::marks::{GROUPS, RESOURCES, TARGET};
use super::resources::texture;

/// The vertices to draw: enough for one primitive of any kind.
const VERTICES: i32 = 32;

/// Helper shaders for the pipeline of a stage that is compiled alone. If the vertex shader left a
/// location unwritten, the driver would replace the fragment shader's attribute with a constant.
const VERTEX: &str = "#version 450
    out gl_PerVertex { vec4 gl_Position; };
    layout(location = 0) in vec4 given;
    layout(location = 0) out vec4 every[32];
    void main() { gl_Position = given; for (int i = 0; i < 32; i++) every[i] = given; }";
pub const EVALUATION: &str = "#version 450
    layout(triangles) in;
    out gl_PerVertex { vec4 gl_Position; };
    void main() { gl_Position = vec4(gl_TessCoord, 1); }";

/// The body of `eusim mesa-guest`, in the folder of a request.
pub fn guest() -> io::Result<()> {
    let request = serde_json::from_slice(&fs::read(REQUEST)?)?;
    match Context::new(Profile::Core).and_then(|context| run(&context, &request)) {
        Ok(()) => Ok(()),
        Err(failure) => fs::write(FAILURE, serde_json::to_vec(&failure)?),
    }
}

fn run(context: &Context, request: &Request) -> Result<(), Failure> {
    let has = |stage| request.shaders.iter().any(|(own, _)| *own == stage);
    let is_alone = request.stage != Stage::Cs && (request.shaders.len() == 1 || !has(Stage::Vs));
    let program = link(context, &request.shaders, is_alone)?;
    let name = program.name;
    let resources = serde_json::to_vec(&program.mark()?).expect("it has no map");
    fs::write(RESOURCES, resources).map_err(|error| error.to_string())?;

    // SAFETY: the context is current, and each pointer is to as many values as the call is told.
    unsafe {
        if is_alone {
            let pipeline = output(|name| gl::CreateProgramPipelines(1, name));
            let bits = request.shaders.iter().map(|&(stage, _)| stage_bit(stage));
            gl::UseProgramStages(pipeline, bits.fold(0, |all, bit| all | bit), name);
            let helpers = [
                (Stage::Vs, VERTEX, true),
                (Stage::Tes, EVALUATION, has(Stage::Tcs)),
            ];
            for (stage, text, is_needed) in helpers {
                if is_needed && !has(stage) {
                    let helper = link(context, &[(stage, Code::Glsl(text.to_owned()))], true);
                    let helper = helper.map_err(|failure| failure.message)?;
                    gl::UseProgramStages(pipeline, stage_bit(stage), helper.name);
                }
            }
            gl::BindProgramPipeline(pipeline);
        } else {
            gl::UseProgram(name);
        }
        if request.stage == Stage::Cs {
            gl::DispatchCompute(GROUPS[0], GROUPS[1], GROUPS[2]);
        } else {
            let targets = (request.stage == Stage::Fs).then(|| program.targets());
            bind_targets(context, targets.unwrap_or(1));
            gl::BindVertexArray(output(|name| gl::CreateVertexArrays(1, name)));
            gl::PatchParameteri(gl::PATCH_VERTICES, request.patch_vertices.into());
            let mode = match (has(Stage::Tcs) || has(Stage::Tes), has(Stage::Gs)) {
                (true, _) => gl::PATCHES,
                (_, true) => {
                    output(|mode| gl::GetProgramiv(name, gl::GEOMETRY_INPUT_TYPE, mode)) as u32
                }
                _ => gl::TRIANGLES,
            };
            gl::DrawArrays(mode, 0, VERTICES);
        }
        gl::Finish();
    }
    context.check("will not run it")
}

fn bind_targets(context: &Context, count: u32) {
    let attachments: Vec<_> = (gl::COLOR_ATTACHMENT0..).take(count as usize).collect();
    // SAFETY: the context is current, and each pointer is to as many values as the call is told.
    unsafe {
        let framebuffer = output(|name| gl::CreateFramebuffers(1, name));
        gl::BindFramebuffer(gl::FRAMEBUFFER, framebuffer);
        for &attachment in &attachments {
            gl::FramebufferTexture(gl::FRAMEBUFFER, attachment, texture(context, TARGET), 0);
        }
        gl::DrawBuffers(count as i32, attachments.as_ptr());
        gl::Viewport(0, 0, TARGET[0] as i32, TARGET[1] as i32);
    }
}
