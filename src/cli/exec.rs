//! `eusim exec`.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use eusim_device::Captured;
use eusim_run::Mode;

use super::Output;
use super::delivery::{self, Delivery};
use super::destination::{self, Destination, Kind};
use super::progress::ProgressLine;
use super::simulation::Simulation;
use super::status::Status;
use crate::report::RunReport;

#[derive(clap::Args)]
#[command(mut_arg("report", |report| {
    report
        .value_name("FILE")
        .value_parser(clap::value_parser!(PathBuf))
        .help("Write a page, if the name ends in .html; or else the report as JSON, and not to standard error")
}))]
pub struct Arguments {
    /// A platform or a machine file
    #[arg(long, default_value = "tgl")]
    platform: String,
    /// Skip timing
    #[arg(long)]
    functional: bool,
    /// Report faults of the payload, scratch space and annotations. The run is always timed
    #[arg(long, conflicts_with_all = ["functional", "dump", "follow", "pixel"])]
    check: bool,
    /// Estimate a large compute dispatch from a part of it, which leaves its outputs incomplete
    #[arg(long, conflicts_with_all = ["functional", "check"])]
    sample: bool,
    /// Record the GPU's work, for `eusim run` to replay
    #[arg(long, value_name = "FILE")]
    capture: Option<PathBuf>,
    /// Leave out the table of dispatches
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    simulation: Simulation,
    /// The program, and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn exec(arguments: &Arguments, output: Output) -> Result<Status> {
    let mode = match (arguments.functional, arguments.check) {
        (true, _) => Mode::Functional,
        (_, true) => Mode::Checked,
        _ if arguments.sample => Mode::Sampled,
        _ => Mode::Timed,
    };
    let mut outputs = arguments.simulation.destinations();
    outputs.extend(Destination::of(
        "--capture",
        Kind::Capture,
        arguments.capture.as_ref(),
    ));
    // An argument of the program's may be a file that it reads.
    let inputs = arguments.command.iter().map(PathBuf::from);
    destination::check(&outputs, || {
        inputs.chain([arguments.platform.clone().into()]).collect()
    })?;
    let line = (!arguments.quiet).then(ProgressLine::per_dispatch);
    let monitor = line.as_ref().map(ProgressLine::monitor);
    let (plan, settings) = (
        arguments.simulation.plan(mode, monitor)?,
        arguments.simulation.settings.all(),
    );
    let mut command = Command::new(&arguments.command[0]);
    command.args(&arguments.command[1..]);
    let capture = arguments.capture.as_deref();
    let (record, ending) =
        eusim_run::execute(command, (&arguments.platform, &settings), plan, capture)?;

    let is_idle = record.profiles.is_empty();
    // A program that failed before its first dispatch was most likely mistyped.
    let delivery = match is_idle && !matches!(ending.status, Ok(0) | Err(_)) {
        true => Delivery::replacing_nothing(),
        false => Delivery::default(),
    };
    let files = &arguments.simulation.files;
    let json = files.report.as_ref().filter(|_| files.page().is_none());
    let with_table = json.is_some() || !arguments.quiet;
    let report = RunReport::new(&record, with_table);
    // Where standard error is closed, the status is all that is left to give.
    let tell = |text: String| drop(std::io::stderr().write_all(text.as_bytes()));
    match json {
        Some(path) => delivery.text(path, Output::JSON.render(&report)),
        None => tell(output.render(&report)?),
    }
    let words = arguments.command.iter().map(|word| word.to_string_lossy());
    let subject = Vec::from_iter(words).join(" ");
    arguments
        .simulation
        .write(&delivery, ("exec", subject), &report);
    match (ending.captured, &arguments.capture) {
        (Some(Captured::Failed(error)), _) => delivery.note(Err(error.into())),
        (Some(Captured::KeptEarlier), Some(path)) => delivery::note_kept(path),
        _ => {}
    }
    let status = match ending.status {
        Ok(status) => status,
        Err(error) => {
            let status = super::status::stopped(error.into(), !record.findings.is_empty());
            return Ok(delivery.status(status));
        }
    };
    if let Some(stop) = &record.stopped {
        tell(format!("eusim: {stop}\n"));
    }
    // A shell tells of a signal that ends its own child, so even a quiet run does.
    if let Some(exit) = (record.crash()).filter(|own| own.signal.is_some() || !arguments.quiet) {
        tell(format!("eusim: the program {exit}\n"));
    }
    if is_idle && !arguments.quiet {
        tell(format!(
            "eusim: the program dispatched nothing on {}\n",
            record.machine.name
        ));
    }
    if is_idle || status != 0 {
        let advice = ending.advice.iter().filter(|_| is_idle);
        for line in advice.chain(&ending.refusals) {
            tell(format!("eusim: {line}\n"));
        }
    }
    Ok(delivery.status(match record.findings.is_empty() {
        true => Status(status),
        false => Status::FAILED,
    }))
}
