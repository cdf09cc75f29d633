//! `eusim layout`.

use anyhow::{Context, Result, anyhow, ensure};
use eusim_amd::{Descriptor, Target};
use eusim_core::layout::{Choices, Layout};
use eusim_core::state::{SimdWidth, Stage};
use eusim_rebind::proposal::table;
use eusim_rebind::proposed_layout;

use super::Output;
use super::output::write;
use super::status::Status;
use super::waves;
use crate::report::LayoutReport;

const HELP_WIDTH: usize = 100;

/// The help's list of each stage's words.
pub fn words() -> String {
    let mut text = "Words for --with:\n".to_owned();
    let of_stage =
        |stage: Stage| Vec::from_iter(Choices::words(stage).iter().map(ToString::to_string));
    let stages = Stage::ALL.map(|stage| (stage.name(), of_stage(stage)));
    for (stage, words) in stages.into_iter().chain([("AMD", Descriptor::words())]) {
        if words.is_empty() {
            continue;
        }
        let mut line = format!("  {stage:4}");
        for word in words {
            if line.len() + 2 + word.len() > HELP_WIDTH {
                text += &(std::mem::replace(&mut line, " ".repeat(6)) + "\n");
            }
            line += &format!("  {word}");
        }
        text += &(line + "\n");
    }
    text + "Lengths count 32-byte units, and attributes count slots of four components. WORD=0 turns one off."
}

#[derive(clap::Args)]
pub struct Arguments {
    /// skl, icl, tgl, dg2, mtl, lnl, bmg, ptl, pvc, gfx906, gfx1030, or a machine file
    #[arg(long)]
    platform: String,
    /// vs, tcs, tes, gs, fs, cs, task, mesh or bs
    #[arg(long)]
    stage: Option<Stage>,
    /// The thread's lanes: 8, 16 or 32; or an AMD wave's: 32 or 64
    #[arg(long, value_name = "N")]
    simd: Option<String>,
    /// The dispatch state, as words that commas or spaces separate
    #[arg(long, value_name = "WORDS")]
    with: Vec<String>,
    /// Write the fields as a file to edit, for `--set rebind.layout=FILE`
    #[arg(long, conflicts_with = "json")]
    toml: bool,
    /// Show the layout that this file, or this bundled proposal, makes of the hardware's
    #[arg(long, value_name = "FILE")]
    proposal: Option<String>,
}

pub fn layout(arguments: &Arguments, output: Output) -> Result<Status> {
    let (words, simd) = (arguments.with.join(","), arguments.simd.as_deref());
    if let Some(target) = Target::named(&arguments.platform) {
        ensure!(
            !arguments.toml && arguments.proposal.is_none(),
            "proposed layouts are for Intel's GPUs"
        );
        let lanes = simd
            .map(str::parse)
            .transpose()
            .context("--simd takes 32 or 64")?;
        output.print(&waves::layout(target, arguments.stage, lanes, &words)?)?;
        return Ok(Status::FINE);
    }
    let machine = eusim_run::load_machine(&arguments.platform)?;
    let generation = machine.isa.generation;
    let (stage, simd) = arguments
        .stage
        .zip(simd)
        .context("give --stage and --simd")?;
    let simd: SimdWidth = simd
        .parse()
        .map_err(|cause| anyhow!("--simd {simd}: {cause}"))?;
    let choices = Choices::parse(generation, stage, simd, &words)?;
    let layout = Layout::new(generation, &choices.state)?;
    let report =
        |layout: &Layout| LayoutReport::new(&machine.name, layout, choices.pulled_attributes);
    match (&arguments.proposal, arguments.toml) {
        (None, false) => output.print(&report(&layout))?,
        (None, true) => write(table(&machine.name, &layout).as_bytes())?,
        (Some(name), false) => {
            let proposed = proposed_layout(&layout, &eusim_run::load_proposal(name)?)?;
            output.print(&report(&proposed).hypothetical(proposed != layout))?
        }
        (Some(name), true) => {
            let text = eusim_run::bundled_proposal(name);
            write(
                text.context("with `--toml`, `--proposal` takes the name of a bundled layout")?
                    .as_bytes(),
            )?
        }
    }
    Ok(Status::FINE)
}
