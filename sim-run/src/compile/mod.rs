//! Compiles a scenario's source with the installed Mesa or ocloc.

pub(crate) mod clang;
mod guards;
mod interface;
mod language;
mod lines;
pub mod mesa;
mod ocloc;
pub(crate) mod options;
mod source;
pub(crate) mod spirv;
pub(crate) mod store;
pub(crate) mod text;

use crate::error::{Result, bail};
use eusim_core::layout::Layout;
use eusim_core::state::{PayloadState, SimdWidth, Stage};
pub(crate) use interface::{Bound, Interface, Kind, Resource, Word};
use itertools::Itertools;
pub(crate) use language::{Language, likely_stage};
pub(crate) use lines::OpenClSource;
pub(crate) use source::{Compiled, ShaderChoice, Source};
pub(crate) use text::Text;

impl Source<'_> {
    /// Returns `None` if the file holds machine code already.
    pub fn compile(&self) -> Result<Option<Compiled>> {
        let compiled = match Language::of(self.path, self.bytes) {
            Some(Language::OpenCl) if self.bytes.starts_with(spirv::MAGIC) => ocloc::spirv(self),
            Some(Language::OpenCl) => ocloc::opencl(self),
            Some(Language::Spirv) => mesa::spirv(self, &spirv::Module::read(self.bytes)?),
            Some(Language::ShaderTest) => mesa::shader_test(self),
            Some(Language::Glsl(None)) => mesa::glsl(self, self.stage()?),
            Some(Language::Glsl(Some(stage))) => mesa::glsl(self, stage),
            None => return expect_no_compiler(self.choice).map(|()| None),
        };
        compiled.map(Some)
    }

    fn stage(&self) -> Result<Stage> {
        let stage = self.choice.stage.or((!self.draws).then_some(Stage::Cs));
        stage.ok_or_else(|| "give `shader.stage`, to say which stage is to run".into())
    }

    /// Asked for a thread that the hardware lacks, a compiler ignores the choice, or crashes.
    pub(crate) fn check_shape(&self, stage: Stage) -> Result<()> {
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

    /// The whole file, ready for a compiler.
    pub(crate) fn text(&self) -> Result<Text> {
        let text = text::decode(self.bytes)?;
        Text::new(self, &(1..).zip(text.lines()).collect_vec())
    }
}

/// A key that had no effect would make a sweep compare a point with itself.
pub(crate) fn expect_no_compiler(choice: &ShaderChoice) -> Result<()> {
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
