//! Compiles a scenario's source with the installed Mesa or ocloc.

mod guards;
mod interface;
pub mod mesa;
mod ocloc;
pub(crate) mod options;
mod spirv;
mod store;
mod text;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::{Result, bail};
use eusim_core::layout::Layout;
use eusim_core::machine::Machine;
use eusim_core::state::{PayloadState, SimdWidth, Stage};
pub(crate) use interface::{Bound, Interface, Kind, Resource, Word};
use itertools::Itertools;
use serde::Deserialize;
use text::Text;

/// GLSL's usual file extensions, in the order of SPIR-V's execution models.
const STAGES: [(&str, Stage); 6] = [
    ("vert", Stage::Vs),
    ("tesc", Stage::Tcs),
    ("tese", Stage::Tes),
    ("geom", Stage::Gs),
    ("frag", Stage::Fs),
    ("comp", Stage::Cs),
];

/// A scenario's `[shader]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ShaderChoice {
    pub file: String,
    pub name: Option<String>,
    pub stage: Option<Stage>,
    pub simd: Option<u32>,
    /// The number of polygons in each thread of a fragment shader.
    pub polygons: Option<u32>,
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

impl Source<'_> {
    /// Returns `None` if the file holds machine code already.
    pub fn compile(&self) -> Result<Option<Compiled>> {
        let extension = self.path.extension().unwrap_or_default();
        let extension = extension.to_string_lossy().to_lowercase();
        let stage = STAGES.iter().find(|(own, _)| *own == extension);
        let compiled = match (extension.as_str(), stage) {
            _ if self.bytes.starts_with(spirv::MAGIC) => {
                let module = spirv::Module::read(self.bytes)?;
                match module.is_kernel() {
                    true => ocloc::spirv(self),
                    false => mesa::spirv(self, &module),
                }
            }
            ("spv", _) => Err("this is not a SPIR-V module; `spirv-as` makes one from text".into()),
            ("cl", _) => ocloc::opencl(self),
            ("shader_test", _) => mesa::shader_test(self),
            ("glsl", _) => mesa::glsl(self, self.stage()?),
            (_, Some(&(_, stage))) => mesa::glsl(self, stage),
            _ => return self.expect_no_compiler().map(|()| None),
        };
        compiled.map(Some)
    }

    fn stage(&self) -> Result<Stage> {
        let stage = self.choice.stage.or((!self.draws).then_some(Stage::Cs));
        stage.ok_or_else(|| "give `shader.stage`, to say which stage is to run".into())
    }

    /// Asked for a thread that the hardware lacks, a compiler ignores the choice, or crashes.
    fn check_shape(&self, stage: Stage) -> Result<()> {
        let ShaderChoice { simd, polygons, .. } = *self.choice;
        let polygons = polygons.unwrap_or(1);
        if polygons != 1 && stage != Stage::Fs {
            bail!("`shader.polygons` is for a fragment shader");
        }
        let simd = match simd {
            Some(lanes) => SimdWidth::from_lanes(lanes).ok_or("`shader.simd` is 8, 16 or 32")?,
            None if polygons == 1 => return Ok(()),
            None if polygons == 2 => SimdWidth::Simd16,
            None => SimdWidth::Simd32,
        };
        let generation = self.machine.isa.generation;
        let mut payload = PayloadState::plain(generation, stage, simd);
        if let PayloadState::Fs(fragment) = &mut payload {
            fragment.polygons = polygons;
        }
        Ok(Layout::new(generation, &payload).map(drop)?)
    }

    /// A key that had no effect would make a sweep compare a point with itself.
    fn expect_no_compiler(&self) -> Result<()> {
        let choice = self.choice;
        let given = [
            ("defines", !choice.defines.is_empty()),
            ("include", !choice.include.is_empty()),
            ("options", choice.options.is_some()),
            ("large_grf", choice.large_grf.is_some()),
            ("patch_vertices", choice.patch_vertices.is_some()),
        ];
        if let Some((key, _)) = given.iter().find(|(_, is_given)| *is_given) {
            bail!(
                "`shader.{key}` is for a compiler, and this file is not source; name a .cl, .comp, .frag or .spv file"
            );
        }
        Ok(())
    }

    /// The whole file, ready for a compiler.
    fn text(&self) -> Result<Text> {
        let lines = text::decode(self.bytes)?.lines();
        Text::new(self, &(1..).zip(lines).collect_vec())
    }
}
