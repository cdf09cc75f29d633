//! The `.asm` files that IGC writes under `IGC_ShaderDumpEnable=1`.

use eusim_core::machine::Machine;
use eusim_core::platform::Isa;

use super::error::ContainerError;
use super::shader::Shader;
use crate::text::DumpedShader;
use crate::text::iga::header::{Dump, kernels};
use crate::text::iga::read_kernel;

/// The built-in platform that a dump's header names.
pub(super) fn platform(text: &str) -> Result<Option<&'static str>, ContainerError> {
    let named = Dump(text).platform().transpose();
    named.map_err(|name| ContainerError::NotModelled(format!("code for the platform {name}")))
}

/// The shaders of one or more joined dumps. Empty if the text has none of IGC's headers.
pub(super) fn shaders(text: &str, isa: Option<Isa>) -> Result<Vec<Shader>, ContainerError> {
    let shaders = kernels(text).into_iter().map(|part| {
        let dump = Dump(&text[part.clone()]);
        let isa = match platform(dump.0)? {
            Some(name) => {
                let own = Machine::builtin(name)
                    .expect("the name is a built-in one")
                    .isa;
                if isa.is_some_and(|isa| isa != own) {
                    return Err(ContainerError::WrongPlatform(name));
                }
                own
            }
            None => isa.ok_or(ContainerError::NoPlatform)?,
        };
        let program = read_kernel(text, part, isa)?;
        Ok(Shader {
            name: dump.name().to_owned(),
            simd: dump.simd(),
            header: Some(dump.header(&program)),
            lines: None,
            relocations: dump.relocations(&program),
            ..DumpedShader {
                listing: None,
                program,
            }
            .into()
        })
    });
    shaders.collect()
}
