//! `eusim layout`.

use anyhow::{Context, Result};
use eusim_core::layout::{Choices, Layout};
use eusim_core::state::{SimdWidth, Stage};
use eusim_rebind::proposal::table;
use eusim_rebind::proposed_layout;

use super::Output;
use super::output::write;
use super::status::Status;
use crate::report::LayoutReport;

const HELP_WIDTH: usize = 100;

/// The help's list of each stage's words.
pub fn words() -> String {
    let mut text = "Words for --with:\n".to_owned();
    for stage in Stage::ALL {
        let words = Choices::words(stage);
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
    /// skl, icl, tgl, dg2, mtl, lnl, bmg, ptl, pvc, or a machine file
    #[arg(long)]
    platform: String,
    /// vs, tcs, tes, gs, fs, cs, task, mesh or bs
    #[arg(long)]
    stage: Stage,
    /// The thread's lanes: 8, 16 or 32
    #[arg(long, value_name = "N")]
    simd: SimdWidth,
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
    let machine = eusim_run::load_machine(&arguments.platform)?;
    let generation = machine.isa.generation;
    let words = arguments.with.join(",");
    let choices = Choices::parse(generation, arguments.stage, arguments.simd, &words)?;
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
