//! The machine code that `eusim disasm` prints.

use std::fmt;

use eusim_core::state::{SimdWidth, Stage};
use eusim_isa::container::Shader;
use eusim_isa::{InstIndex, Program};
use eusim_run::record::Kernel;
use serde::Serialize;

use super::naming::Naming;
use super::text::Site;

/// What a shader is called, as far as that is known.
#[derive(Serialize)]
pub struct Title {
    pub name: String,
    #[serde(flatten)]
    pub naming: Option<Naming>,
    pub stage: Option<Stage>,
    pub simd: Option<u32>,
}

impl Title {
    pub fn of_kernel(kernel: &Kernel) -> Self {
        Self {
            name: kernel.name.clone(),
            naming: Naming::new(kernel),
            stage: Some(kernel.layout.stage),
            simd: Some(kernel.layout.simd.lanes()),
        }
    }

    pub fn of(shader: &Shader) -> Self {
        Self {
            name: shader.name.clone(),
            naming: None,
            stage: shader.stage,
            simd: shader.simd.map(SimdWidth::lanes),
        }
    }
}

impl fmt::Display for Title {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match &self.naming {
            Some(naming) => &naming.heading,
            None if self.name.is_empty() => "unnamed shader",
            None => &self.name,
        })?;
        if let Some(stage) = self.stage {
            write!(f, ", {stage}")?;
        }
        self.simd.map_or(Ok(()), |lanes| write!(f, ", SIMD{lanes}"))
    }
}

#[derive(Serialize)]
pub struct Listing<'a> {
    shaders: Vec<Code<'a>>,
    #[serde(skip)]
    offsets: bool,
}

#[derive(Serialize)]
struct Code<'a> {
    #[serde(flatten)]
    title: Title,
    instructions: Vec<Site>,
    #[serde(skip)]
    program: &'a Program,
}

impl<'a> Listing<'a> {
    /// `offsets` starts each line with the offset by which other reports name it.
    pub fn new(shaders: impl Iterator<Item = (Title, &'a Program)>, offsets: bool) -> Self {
        let shaders = shaders.map(|(title, program)| {
            let indices = (0..program.instructions.len() as u32).map(InstIndex);
            let instructions = indices.map(|index| Site::new(program, index)).collect();
            Code {
                title,
                instructions,
                program,
            }
        });
        Self {
            shaders: shaders.collect(),
            offsets,
        }
    }
}

impl fmt::Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for code in &self.shaders {
            if self.shaders.len() > 1 {
                writeln!(f, "// {}", code.title)?;
            }
            if self.offsets {
                code.instructions
                    .iter()
                    .try_for_each(|site| writeln!(f, "{site}"))?;
            } else {
                code.program.fmt(f)?;
            }
        }
        Ok(())
    }
}
