//! `eusim disasm` and `eusim inspect`, which read a shader without running it.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use eusim_core::layout::{Choices, Layout};
use eusim_core::state::{SimdWidth, Stage};
use eusim_isa::container::Shader;

use super::{Output, Status};
use crate::report::{InspectReport, Listing, Title};

#[derive(clap::Args)]
struct Selection {
    /// A zebin, a dump from INTEL_DEBUG, Mesa's raw .bin, or assembly
    shader: PathBuf,
    /// A platform or a machine file; only a zebin names its own
    #[arg(long)]
    platform: Option<String>,
    /// Only the shaders with this name
    #[arg(long)]
    name: Option<String>,
    /// Only the shaders of this stage; or the stage, where the file gives none
    #[arg(long)]
    stage: Option<Stage>,
    /// Only the shaders of this width; or the width, where the file gives none
    #[arg(long, value_name = "N")]
    simd: Option<SimdWidth>,
}

#[derive(clap::Args)]
pub struct DisasmArguments {
    #[command(flatten)]
    selection: Selection,
    /// Start each line with the offset by which reports name it
    #[arg(long)]
    offsets: bool,
}

#[derive(clap::Args)]
pub struct InspectArguments {
    #[command(flatten)]
    selection: Selection,
    /// The dispatch state, in the words of `eusim layout`, to name the payload's fields
    #[arg(long, value_name = "WORDS")]
    with: Option<Vec<String>>,
}

impl Selection {
    fn load(&self) -> Result<Vec<Shader>> {
        let machine = self
            .platform
            .as_deref()
            .map(eusim_run::load_machine)
            .transpose()?;
        let mut shaders =
            eusim_run::load_shaders(&self.shader, machine.map(|machine| machine.isa))?;
        let held: Vec<_> = shaders
            .iter()
            .take(12)
            .map(|shader| Title::of(shader).to_string())
            .collect();
        shaders.retain_mut(|shader| {
            self.name.as_ref().is_none_or(|name| *name == shader.name)
                && self
                    .stage
                    .is_none_or(|stage| *shader.stage.get_or_insert(stage) == stage)
                && self
                    .simd
                    .is_none_or(|simd| *shader.simd.get_or_insert(simd) == simd)
        });
        if shaders.is_empty() {
            let file = self.shader.display();
            bail!(
                "{file}: no shader fits --name, --stage and --simd; the file holds {}",
                held.join("; ")
            );
        }
        Ok(shaders)
    }
}

pub fn disasm(arguments: &DisasmArguments, output: Output) -> Result<Status> {
    output.print(&Listing::new(
        &arguments.selection.load()?,
        arguments.offsets,
    ))?;
    Ok(Status::FINE)
}

pub fn inspect(arguments: &InspectArguments, output: Output) -> Result<Status> {
    let words = arguments.with.as_ref().map(|words| words.join(","));
    let mut shaders = Vec::new();
    for shader in arguments.selection.load()? {
        let layout = words
            .as_ref()
            .map(|words| layout(&shader, words))
            .transpose();
        let layout = layout.with_context(|| Title::of(&shader).to_string())?;
        shaders.push((shader, layout));
    }
    output.print(&InspectReport::new(&shaders))?;
    Ok(Status::FINE)
}

fn layout(shader: &Shader, words: &str) -> Result<Layout> {
    let generation = shader.program.isa.generation;
    let (stage, simd) = shader
        .stage
        .zip(shader.simd)
        .context("--with needs --stage and --simd, as the file gives none")?;
    let choices = Choices::parse(generation, stage, simd, words)?;
    Ok(Layout::new(generation, &choices.state)?)
}
