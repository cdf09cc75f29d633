//! `eusim extract`.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, bail};
use eusim_run::{Input, Mode, Named, Plan};
use indicatif::HumanBytes;
use serde::Serialize;

use super::Output;
use super::destination::{self, Destination, Kind};
use super::progress::ProgressLine;
use super::simulation::{Settings, options};
use super::status::Status;

#[derive(clap::Args)]
pub struct Arguments {
    /// A capture or an AUB file
    input: PathBuf,
    /// The new capture
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Serialize)]
struct Extracted {
    capture: String,
    bytes: u64,
    kernels: Vec<String>,
    /// Why the dispatch did not come to its end, as it will not in a replay either.
    stopped: Option<String>,
}

impl fmt::Display for Extracted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (size, kernels) = (HumanBytes(self.bytes), self.kernels.join("; "));
        writeln!(
            f,
            "Wrote {} ({size}), whose dispatch 0 has {kernels}",
            self.capture
        )?;
        (self.stopped.iter()).try_for_each(|cause| writeln!(f, "The dispatch stops: {cause}"))
    }
}

pub fn extract(arguments: &Arguments, output: Output) -> Result<Status> {
    let (input, path, settings) = (
        &arguments.input,
        &arguments.output,
        arguments.settings.all(),
    );
    let outputs = Destination::of("--output", Kind::Capture, Some(path));
    destination::check(outputs.as_slice(), || {
        [Named::by(input, None, &settings).files, vec![input.clone()]].concat()
    })?;
    let Input::Replay(replay) = Input::load(input, None, &settings)? else {
        bail!(
            "{}: a scenario stands alone already; `extract` takes a capture or an AUB file",
            input.display()
        );
    };
    let line = ProgressLine::new(format!("preparing {}", input.display()));
    let plan = Plan {
        monitor: Some(line.monitor()),
        ..options(Mode::Timed, None).into()
    };
    let record = replay.extract(plan, path)?;
    drop(line);
    output.print(&Extracted {
        capture: path.display().to_string(),
        bytes: path.metadata()?.len(),
        kernels: record
            .profiles
            .iter()
            .map(|own| own.kernel.title())
            .collect(),
        stopped: record.stopped.map(|stop| stop.message),
    })?;
    Ok(Status::FINE)
}
