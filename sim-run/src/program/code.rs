//! A program's shaders, ready for its API, and what they take.

use eusim_core::state::Stage;
use serde::{Deserialize, Serialize};

use super::interface::Interface;
use super::keys::Api;
use super::{job, opengl, vulkan};
use crate::compile::{Language, Source};
use crate::error::{Result, bail, ensure};

#[derive(Clone, Serialize, Deserialize)]
pub enum Code {
    OpenGl(opengl::Shaders),
    Vulkan(vulkan::Pipeline),
}

pub struct Program {
    pub code: Code,
    pub interface: Interface,
}

impl Program {
    /// Without `api`, the source shows which it is for.
    pub fn read(source: &Source, api: Option<Api>) -> Result<Self> {
        source.expect_mesa()?;
        let is_vulkan = match (Language::of(source.path, source.bytes), api) {
            (None | Some(Language::OpenCl), _) => {
                bail!("[program] is for GLSL, a .shader_test, or SPIR-V for OpenGL or Vulkan")
            }
            (Some(Language::ShaderTest), api) => {
                ensure!(api != Some(Api::Vulkan), "a .shader_test is for OpenGL");
                false
            }
            (_, Some(api)) => api == Api::Vulkan,
            (_, None) => vulkan::is_for_vulkan(source),
        };
        let (code, interface) = match is_vulkan {
            true => {
                let (pipeline, interface) = vulkan::reflect(source)?;
                (Code::Vulkan(pipeline), interface)
            }
            false => {
                let (shaders, texts) = opengl::read(source)?;
                let code = Code::OpenGl(shaders);
                let interface = job::reflect(source, &code, &texts)?;
                (code, interface)
            }
        };
        let program = Self { code, interface };
        source.check_shape(program.last_stage())?;
        Ok(program)
    }

    pub fn api(&self) -> Api {
        match self.code {
            Code::OpenGl(_) => Api::OpenGl,
            Code::Vulkan(_) => Api::Vulkan,
        }
    }

    /// The stage that `shader.simd` is for.
    pub fn last_stage(&self) -> Stage {
        *self.interface.stages.last().expect("a program has a stage")
    }
}
