//! Tells a source's language, and a GLSL shader's stage.

use std::path::Path;

use eusim_core::state::Stage;

use super::spirv::{MAGIC, Module};

/// The extensions that name a stage of GLSL.
const STAGES: [(&[&str], Stage); 9] = [
    (&["vert", "vs", "vsh"], Stage::Vs),
    (&["tesc", "tcs"], Stage::Tcs),
    (&["tese", "tes"], Stage::Tes),
    (&["geom", "gs", "gsh"], Stage::Gs),
    (&["frag", "fs", "fsh"], Stage::Fs),
    (&["comp"], Stage::Cs),
    (&["task"], Stage::Task),
    (&["mesh"], Stage::Mesh),
    (
        &["rgen", "rint", "rahit", "rchit", "rmiss", "rcall"],
        Stage::Bs,
    ),
];
/// What only a shader of one stage has, for a file whose name does not say. The first that fits wins.
const SIGNS: [(&str, Stage); 8] = [
    ("EmitMeshTasks", Stage::Task),
    ("SetMeshOutputs", Stage::Mesh),
    ("local_size_", Stage::Cs),
    ("gl_TessCoord", Stage::Tes),
    ("gl_TessLevel", Stage::Tcs),
    ("max_vertices", Stage::Gs),
    ("gl_Position", Stage::Vs),
    ("", Stage::Fs),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    /// OpenCL C, or SPIR-V for OpenCL.
    OpenCl,
    /// GLSL, with the stage that the file's name gives.
    Glsl(Option<Stage>),
    /// piglit's format, which holds the stages of one program.
    ShaderTest,
    /// SPIR-V for Vulkan or OpenGL.
    Spirv,
}

impl Language {
    /// Gives nothing for machine code, or for any other file.
    pub fn of(path: &Path, bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(MAGIC) {
            let is_kernel = Module::read(bytes).is_ok_and(|module| module.is_kernel());
            return Some(if is_kernel { Self::OpenCl } else { Self::Spirv });
        }
        if String::from_utf8_lossy(bytes).contains("Native code for") {
            return None;
        }
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let (stem, extension) = name.rsplit_once('.')?;
        let stage = |word: &str| {
            let row = STAGES.iter().find(|(names, _)| names.contains(&word));
            row.map(|&(_, stage)| stage)
        };
        match extension {
            "cl" => Some(Self::OpenCl),
            "spv" | "spvasm" => Some(Self::Spirv),
            "shader_test" => Some(Self::ShaderTest),
            "glsl" => Some(Self::Glsl(
                stem.rsplit_once(['.', '_', '-'])
                    .and_then(|(_, word)| stage(word)),
            )),
            _ => stage(extension).map(Some).map(Self::Glsl),
        }
    }
}

/// The stage that a text of GLSL is most likely for.
pub(crate) fn likely_stage(text: &str) -> Stage {
    let sign = SIGNS.iter().find(|(sign, _)| text.contains(sign));
    sign.expect("the last sign is in any text").1
}
