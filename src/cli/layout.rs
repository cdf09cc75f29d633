//! `eusim layout`.

use anyhow::Result;
use eusim_core::layout::{Choices, Layout};
use eusim_core::state::{SimdWidth, Stage};

use super::{Output, Status};
use crate::report::LayoutReport;

pub const WORDS: &str = "\
Words for --with:
  vs          push-constants=N  attributes=N  urb-read-length=N
  tcs         push-constants=N  vertices-in=N  primitive-id  vertex-handles  single-patch
              multi-patch
  tes         push-constants=N  attributes=N  urb-read-length=N  primitive-id  compute-w
  gs          push-constants=N  vertices-in=N  primitive-id  vertex-handles  instanced  attributes=N
              urb-read-length=N
  fs          persp-pixel  persp-centroid  persp-sample  linear-pixel  linear-centroid
              linear-sample  source-depth  source-w  position-offset  sample-mask
              depth-w-planes  persp-planes  linear-planes  sample-offsets  polygons=N
              push-constants=N  primitive-attributes=N  attributes=N  attributes-bypass
              coarse  requested-coarse-size
  cs          local-ids  local-id-x  local-id-y  local-id-z  stack-ids  inline-data
              push-constants=N  per-thread-data=N  indirect-data
  task, mesh  inline-data
Lengths count 32-byte units, and attributes count slots of four components. WORD=0 turns one off.";

#[derive(clap::Args)]
pub struct Arguments {
    /// skl, icl, tgl, dg2, mtl, lnl, bmg, ptl, or a machine file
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
}

pub fn layout(arguments: &Arguments, output: Output) -> Result<Status> {
    let machine = eusim_run::load_machine(&arguments.platform)?;
    let generation = machine.isa.generation;
    let words = arguments.with.join(",");
    let choices = Choices::parse(generation, arguments.stage, arguments.simd, &words)?;
    let layout = Layout::new(generation, &choices.state)?;
    output.print(&LayoutReport::new(
        &machine.name,
        &layout,
        choices.pulled_attributes,
    ))?;
    Ok(Status::FINE)
}
