//! What a compiler takes and gives.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use eusim_core::machine::Machine;
use eusim_core::state::Stage;
use serde::Deserialize;

use super::interface::Interface;
use crate::error::{Result, ensure};

/// A scenario's `[shader]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ShaderChoice {
    pub file: String,
    pub name: Option<String>,
    pub stage: Option<Stage>,
    pub simd: Option<u32>,
    /// The number of polygons in each thread of a fragment shader.
    pub polygons: Option<u32>,
    /// Picks one of a log's compilations of that name and stage, with its widths, counting from 0.
    pub variant: Option<usize>,
    /// Picks one of the shaders that the other keys leave, counting from 0.
    pub index: Option<usize>,
    /// Keys of a zebin's `.ze_info` that the user knows to be harmless.
    #[serde(default)]
    pub ignore_keys: Vec<String>,

    // The remaining keys are for a compiler.
    #[serde(default)]
    pub defines: BTreeMap<String, toml::Value>,
    #[serde(default)]
    pub include: Vec<PathBuf>,
    pub options: Option<String>,
    pub large_grf: Option<bool>,
    pub patch_vertices: Option<u8>,
}

impl ShaderChoice {
    /// The vertices in each input patch. `own` is the number that the shader's file gives.
    pub fn patch_size(&self, own: Option<u8>) -> Result<u8> {
        let vertices = self.patch_vertices.or(own).unwrap_or(3);
        ensure!(
            (1..=32).contains(&vertices),
            "`shader.patch_vertices` is from 1 to 32"
        );
        Ok(vertices)
    }
}

/// A shader's file, and what the scenario asks of it.
pub(crate) struct Source<'a> {
    pub path: &'a Path,
    pub bytes: &'a [u8],
    pub choice: &'a ShaderChoice,
    /// The scenario's folder, which `shader.include` is relative to.
    pub folder: &'a Path,
    pub draws: bool,
    /// The platform's built-in machine, without the scenario's changes.
    pub machine: &'a Machine,
}

pub(crate) struct Compiled {
    /// A zebin, or Mesa's log.
    pub code: Vec<u8>,
    /// Only Mesa's code has an interface, since a zebin describes itself.
    pub interface: Option<Interface>,
    /// The GLSL source with its defines and included files, in which `[arguments]` are looked for.
    pub text: Option<String>,
}
