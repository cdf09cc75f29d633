//! Programs for OpenGL, which go through iris.

mod commands;
mod dialect;
#[cfg(target_os = "linux")]
mod draw;
#[cfg(target_os = "linux")]
mod feeder;
#[cfg(target_os = "linux")]
mod guest;
#[cfg(target_os = "linux")]
mod reflection;
#[cfg(target_os = "linux")]
mod resources;
#[cfg(target_os = "linux")]
mod types;

use eusim_core::state::Stage;
use serde::{Deserialize, Serialize};

use crate::compile::mesa::{self, Code};
use crate::compile::spirv::{Module, STAGES};
use crate::compile::{Language, Source, Text, likely_stage};
use crate::error::{Result, ensure};
pub use commands::Commands;
pub use dialect::patch_vertices;
#[cfg(target_os = "linux")]
pub use guest::{reflect, run};
#[cfg(target_os = "linux")]
use {crate::compile::mesa::Profile, regex_lite::Regex};

/// The shaders to link, in the pipeline's order. A stage may have several.
#[derive(Clone, Serialize, Deserialize)]
pub struct Shaders(Vec<(Stage, Code)>);

/// Gives each shader's text too, unless it is SPIR-V.
pub fn read(source: &Source) -> Result<(Shaders, Vec<Text>)> {
    let wanted = source.choice.stage;
    let mut texts = match Language::of(source.path, source.bytes) {
        Some(Language::ShaderTest) => mesa::sections(source)?,
        Some(Language::Glsl(named)) => {
            let text = dialect::completed(source)?;
            let stage = wanted.or(named).unwrap_or_else(|| likely_stage(&text.text));
            vec![(stage, text)]
        }
        _ => {
            let shader = mesa::specialised(source, &Module::read(source.bytes)?)?;
            return Ok((Shaders(vec![shader]), Vec::new()));
        }
    };
    ensure!(
        !texts.is_empty(),
        "it has no section of GLSL, such as [fragment shader]; ARB programs and SPIR-V as text are not run"
    );
    for stage in texts.iter().map(|(stage, _)| stage) {
        ensure!(
            STAGES.contains(stage),
            "OpenGL has no {stage} stage; set `program.api = \"vulkan\"`"
        );
    }
    if let Some(stage) = wanted {
        let has_it = texts.iter().any(|(own, _)| *own == stage);
        ensure!(has_it, "the file has no shader of stage {stage}");
    }
    // A compute shader cannot be linked with the others.
    let computes = wanted.map_or(texts[0].0 == Stage::Cs, |stage| stage == Stage::Cs);
    texts.retain(|(stage, _)| (*stage == Stage::Cs) == computes);
    texts.sort_by_key(|(stage, _)| STAGES.iter().position(|own| own == stage));
    let code = |(stage, text): &(Stage, Text)| (*stage, Code::Glsl(text.text.clone()));
    let shaders = Shaders(texts.iter().map(code).collect());
    Ok((shaders, texts.into_iter().map(|(_, text)| text).collect()))
}

#[cfg(target_os = "linux")]
impl Shaders {
    fn has(&self, stage: Stage) -> bool {
        self.0.iter().any(|(own, _)| *own == stage)
    }

    fn module(&self) -> Option<Module> {
        match &self.0[0].1 {
            Code::Spirv { module, .. } => Module::read(module).ok(),
            Code::Glsl(_) => None,
        }
    }

    /// The GLSL of every shader, or of those of one stage.
    fn text(&self, stage: Option<Stage>) -> String {
        let texts = self.0.iter().filter_map(|(own, code)| match code {
            Code::Glsl(text) if stage.is_none_or(|stage| stage == *own) => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    /// The number and the profile in the `#version` line of each shader of GLSL.
    fn versions(&self) -> Vec<(u32, &str)> {
        let line = Regex::new(r"(?m)^\s*#\s*version\s+(\d{3})[ \t]*(\w*)").expect("it is valid");
        let versions = self.0.iter().filter_map(|(_, code)| {
            let Code::Glsl(text) = code else { return None };
            let found = line.captures(text).map(|own| own.extract().1);
            let [number, profile] = found.unwrap_or(["110", ""]);
            Some((number.parse().ok()?, profile))
        });
        versions.collect()
    }

    /// The profile that an application with these shaders would ask for.
    fn profile(&self) -> Profile {
        let versions = self.versions();
        let any = |is: fn(u32, &str) -> bool| versions.iter().any(|&(number, own)| is(number, own));
        if any(|number, profile| number == 100 || profile == "es") {
            Profile::Es
        } else if any(|number, profile| number < 150 || profile == "compatibility") {
            Profile::Compatibility
        } else {
            Profile::Core
        }
    }
}
