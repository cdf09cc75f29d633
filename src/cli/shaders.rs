//! `eusim disasm` and `eusim inspect`, which describe code, and not its run.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use eusim_core::layout::{Choices, Layout};
use eusim_core::state::{SimdWidth, Stage};
use eusim_device::Recorded;
use eusim_isa::container::Shader;
use eusim_run::bare::is_source;
use eusim_run::record::{Kernel, StopKind};
use eusim_run::{Input, Mode, Plan, amd};

use super::Output;
use super::folder::{self, Common, Done};
use super::output::write;
use super::progress::ProgressLine;
use super::results::has_extension;
use super::simulation::{Settings, options};
use super::status::Status;
use super::waves;
use crate::report::{InspectReport, Listing, Outcome, Title, WaveInspection, WaveKernel};

#[derive(Clone, clap::Args)]
struct Selection {
    /// Source, a zebin, a dump from INTEL_DEBUG, Mesa's raw .bin or assembly; or a scenario, a capture or an AUB file
    shader: PathBuf,
    /// A platform or a machine file; by default, the one that the file names or its code shows
    #[arg(long)]
    platform: Option<String>,
    /// Only the shaders with this name, or in a capture this label, entry point, ID or hash
    #[arg(long)]
    name: Option<String>,
    /// Only the shaders of this stage; or the stage, where the file gives none
    #[arg(long)]
    stage: Option<Stage>,
    /// Only the shaders of this width; or the width, where the file gives none
    #[arg(long, value_name = "N")]
    simd: Option<SimdWidth>,
    #[command(flatten)]
    settings: Settings,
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
    #[command(flatten)]
    folder: folder::Arguments,
    /// Host threads for a folder [default: one for each CPU]
    #[arg(long, value_name = "N")]
    threads: Option<std::num::NonZeroUsize>,
}

impl Selection {
    fn for_amd(&self) -> Result<Option<amd::Scenario>> {
        Ok(amd::Scenario::load(
            &self.shader,
            self.platform.as_deref(),
            &self.settings.all(),
        )?)
    }

    /// The kernels that an input would run. Absent for a file of machine code with no `--set`.
    fn kernels(&self) -> Result<Option<Vec<Arc<Kernel>>>> {
        let (path, settings) = (&self.shader, self.settings.all());
        let is_code = !has_extension(path, "toml") && !Recorded::is_at(path) && !is_source(path);
        if is_code && settings.is_empty() {
            return Ok(None);
        }
        let line = ProgressLine::new(format!("preparing {}", path.display()));
        let record = Input::load(path, self.platform.as_deref(), &settings)?.run(Plan {
            only_prepares: true,
            monitor: Some(line.monitor()),
            ..options(Mode::Functional, None).into()
        })?;
        drop(line);
        let reached = record
            .profiles
            .into_iter()
            .filter(|own| own.first.is_some());
        let kernels = Vec::from_iter(reached.map(|own| own.kernel));
        match record.stopped {
            Some(stop) if kernels.is_empty() || stop.kind != StopKind::Faulted => {
                bail!("{}: {stop}", path.display())
            }
            Some(stop) => {
                tracing::warn!("later kernels are left out, since the replay stopped: {stop}")
            }
            None => {}
        }
        let answers_to = |kernel: &Arc<Kernel>, name: &str| kernel.answers_to(name);
        self.choose(kernels, |kernel| Title::of_kernel(kernel), answers_to)
            .map(Some)
    }

    fn shaders(&self) -> Result<Vec<Shader>> {
        let machine = self
            .platform
            .as_deref()
            .map(eusim_run::load_machine)
            .transpose()?;
        let mut shaders =
            eusim_run::load_shaders(&self.shader, machine.map(|machine| machine.isa))?;
        for shader in &mut shaders {
            (shader.stage, shader.simd) = (shader.stage.or(self.stage), shader.simd.or(self.simd));
        }
        self.choose(shaders, Title::of, |shader, name| shader.name == name)
    }

    fn choose<T>(
        &self,
        mut all: Vec<T>,
        title: impl Fn(&T) -> Title,
        answers_to: impl Fn(&T, &str) -> bool,
    ) -> Result<Vec<T>> {
        let held = Vec::from_iter(all.iter().take(12).map(|own| title(own).to_string()));
        all.retain(|own| {
            let Title { stage, simd, .. } = title(own);
            self.name.as_ref().is_none_or(|name| answers_to(own, name))
                && self.stage.is_none_or(|own| Some(own) == stage)
                && self.simd.is_none_or(|own| Some(own.lanes()) == simd)
        });
        let (file, held) = (self.shader.display(), held.join("; "));
        ensure!(
            !held.is_empty(),
            "{file}: it has no dispatch, and so no kernel"
        );
        ensure!(
            !all.is_empty(),
            "{file}: no shader fits --name, --stage and --simd; the file holds {held}"
        );
        Ok(all)
    }
}

pub fn disasm(
    DisasmArguments { selection, offsets }: &DisasmArguments,
    output: Output,
) -> Result<Status> {
    if let Some(scenario) = selection.for_amd()? {
        output.print(&waves::listing(
            &scenario,
            selection.name.as_deref(),
            *offsets,
        )?)?;
        return Ok(Status::FINE);
    }
    match selection.kernels()? {
        Some(kernels) => {
            let code = kernels
                .iter()
                .map(|own| (Title::of_kernel(own), &*own.program));
            output.print(&Listing::new(code, *offsets))?;
        }
        None => {
            let shaders = selection.shaders()?;
            let code = shaders.iter().map(|own| (Title::of(own), &own.program));
            output.print(&Listing::new(code, *offsets))?;
        }
    }
    Ok(Status::FINE)
}

pub fn inspect(arguments: &InspectArguments, output: Output) -> Result<Status> {
    let words = arguments.with.as_ref().map(|words| words.join(","));
    let (selection, words) = (&arguments.selection, words.as_deref());
    let Some(batch) = arguments.folder.batch(&selection.shader) else {
        write(inspect_one(selection, words, output)?.1.as_bytes())?;
        return Ok(Status::FINE);
    };
    let common = Common {
        platform: selection.platform.as_deref(),
        settings: &selection.settings.all(),
        host_threads: options(Mode::Functional, arguments.threads).host_threads,
    };
    batch.run(&common, output, |job| {
        let mut own = selection.clone();
        own.shader = job.path.to_owned();
        let (outcome, json) = inspect_one(&own, words, Output::JSON)?;
        Ok(Done {
            outcome,
            json: Some(json),
            ..Done::default()
        })
    })
}

/// One input's outcome, and its report as `output` has it.
fn inspect_one(
    selection: &Selection,
    words: Option<&str>,
    output: Output,
) -> Result<(Outcome, String)> {
    let Some(scenario) = selection.for_amd()? else {
        let report = inspection(selection, words)?;
        return Ok((Outcome::of_inspection(&report), output.render(&report)?));
    };
    let all = waves::inspection(&scenario, selection.name.as_deref(), words)?;
    let shaders = all.iter().map(WaveKernel::new).collect();
    Ok((
        Outcome::of_wave_code(&all),
        output.render(&WaveInspection { shaders })?,
    ))
}

fn inspection(selection: &Selection, words: Option<&str>) -> Result<InspectReport> {
    if let Some(kernels) = selection.kernels()? {
        ensure!(
            words.is_none(),
            "a scenario or a capture has its own state; change it with `--set state.STAGE.with=WORDS`"
        );
        return Ok(InspectReport::of_kernels(&kernels));
    }
    let mut shaders = Vec::new();
    for shader in selection.shaders()? {
        let layout = words
            .as_ref()
            .map(|words| layout(&shader, words))
            .transpose();
        let layout = layout.with_context(|| Title::of(&shader).to_string())?;
        shaders.push((shader, layout));
    }
    Ok(InspectReport::new(&shaders))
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
