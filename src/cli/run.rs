//! `eusim run` and `eusim check`.

use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use eusim_check::trace::{Choice, Tracer};
use eusim_device::Recorded;
use eusim_run::driven::{Driven, Progress};
use eusim_run::{Error, Mode, Options, Scenario, load_machine, simulate_recorded};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::simulation::Simulation;
use super::{Output, Status};
use crate::report::{DrivenReport, Heading, RunPage, RunReport, StoppedReport, TraceReport};

/// A shorter run shows no progress.
const QUIET: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Arguments {
    /// A scenario, a capture from `eusim exec`, or an AUB file from Intel's OpenCL runtime
    input: PathBuf,
    /// A platform or a machine file, in place of the input's
    #[arg(long)]
    platform: Option<String>,
    #[command(flatten)]
    simulation: Simulation,
}

impl Arguments {
    fn heading(&self, mode: Mode) -> Heading {
        let command = if mode == Mode::Checked {
            "check"
        } else {
            "run"
        };
        (self.simulation).heading(command, self.input.display().to_string())
    }
}

pub fn run(arguments: &Arguments, mode: Mode, output: Output) -> Result<Status> {
    ensure!(
        mode != Mode::Checked || arguments.simulation.shown().is_none(),
        "--dump and --follow go with `eusim run`"
    );
    match Recorded::open(&arguments.input)? {
        Some(recorded) => replay(recorded, arguments, mode, output),
        None => scenario(arguments, mode, output),
    }
}

/// It draws only on a terminal, and is cleared when it is dropped.
fn progress_bar() -> Result<Progress> {
    let started = Instant::now();
    let style =
        ProgressStyle::with_template("{bar:40} {human_pos} of {human_len} groups, {eta} left")?;
    let bar = ProgressBar::no_length()
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    Ok(Box::new(move |done, groups| {
        if started.elapsed() > QUIET {
            bar.set_length(groups);
            bar.set_position(done);
        }
    }))
}

fn scenario(arguments: &Arguments, mode: Mode, output: Output) -> Result<Status> {
    let Arguments {
        input,
        platform,
        simulation,
    } = arguments;
    let scenario = Scenario::load(input, platform.as_deref(), &simulation.set)?;
    ensure!(
        simulation.dispatch.is_none(),
        "`--dispatch` is for captures and AUB files; in a scenario, choose with `--set shader.simd=N`"
    );
    if let Some(choice) = simulation.shown() {
        ensure!(
            !simulation.files.are_wanted(),
            "--dump and --follow do not go with --report, --trace or --stalls"
        );
        return show_thread(&scenario, choice, simulation.options(mode), output);
    }
    let (options, started) = (simulation.options(mode), Instant::now());
    let files = &simulation.files;
    let recorder = files.recorder(mode)?;
    let result = simulate_recorded(&scenario, options, recorder.as_ref(), &mut progress_bar()?);
    let timelines = recorder.map(|recorder| recorder.take()).unwrap_or_default();
    tracing::info!(elapsed = ?started.elapsed(), threads = options.host_threads, "simulated");

    if let Err(Error::Run {
        cause, findings, ..
    }) = &result
        && files.are_wanted()
    {
        let widths: Vec<_> = eusim_run::Simulation::all(&scenario).flatten().collect();
        let (heading, why) = (arguments.heading(mode), (cause.to_string(), &findings[..]));
        let page = RunPage::of_stopped(heading, &scenario.machine, why, &widths, &timelines);
        files.write(&page, &page.recording(&timelines))?;
    }
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(Error::Run {
            cause, findings, ..
        }) if !findings.is_empty() => {
            output.print(&StoppedReport::new(&cause, &findings))?;
            return Ok(Status::FAILED);
        }
        Err(error) => return Err(error.into()),
    };
    for name in outcome.buffer_names() {
        simulation.save_file(&format!("{name}.bin"), |file| {
            file.write_all(&outcome.buffer(name).unwrap_or_default())
        })?;
    }
    for (number, dispatch) in outcome.dispatches.iter().enumerate() {
        for (index, picture) in &dispatch.targets {
            let name = format!(
                "draw{number}-simd{}-target{index}.png",
                dispatch.layout.simd.lanes()
            );
            simulation.save_file(&name, |file| picture.write_png(file))?;
        }
    }
    let report = RunReport::new(&outcome, mode == Mode::Checked);
    output.print(&report)?;
    let page = RunPage::of_outcome(arguments.heading(mode), &outcome, &report, &timelines);
    files.write(&page, &page.recording(&timelines))?;
    Ok(if outcome.passed() {
        Status::FINE
    } else {
        Status::FAILED
    })
}

fn show_thread(
    scenario: &Scenario,
    choice: Choice,
    options: Options,
    output: Output,
) -> Result<Status> {
    let (mut report, mut stopped) = (TraceReport::default(), None);
    for simulation in eusim_run::Simulation::all(scenario) {
        let simulation = simulation?;
        let tracer = Tracer::new(choice, simulation.layout.clone());
        stopped = stopped.or(simulation.run(options, &tracer, &mut progress_bar()?).err());
        report.traces.extend(tracer.finish());
    }
    output.print(&report)?;
    stopped.map_or(Ok(()), Err)?;
    ensure!(!report.traces.is_empty(), "no such thread ran");
    Ok(Status::FINE)
}

fn replay(recorded: Recorded, arguments: &Arguments, mode: Mode, output: Output) -> Result<Status> {
    let machine = arguments
        .platform
        .as_deref()
        .map_or(Ok(recorded.machine().clone()), load_machine)?;
    let driven = Driven::new(&machine, arguments.simulation.plan(mode, progress_bar()?)?)?;
    let machine = driven.machine().clone();
    ensure!(
        machine.isa == recorded.machine().isa,
        "{} holds machine code for {}, which {} cannot run",
        arguments.input.display(),
        recorded.machine().name,
        machine.name
    );
    let (log, replayed) = driven.replay(recorded, arguments.simulation.save.as_deref());
    arguments.simulation.save_pictures(&log)?;

    let mut report = DrivenReport::new(&machine, &log, mode == Mode::Checked, true);
    report.replay = replayed.as_ref().ok().copied();
    report.stopped = replayed.as_ref().err().map(ToString::to_string);
    if replayed.is_ok() {
        arguments.simulation.check_chosen(&log)?;
    }
    output.print(&report)?;
    let page = RunPage::of_log(arguments.heading(mode), &machine, &log, &report);
    arguments.simulation.files.write(&page, &log.recording)?;
    match replayed {
        Ok(_) => Ok(if report.findings.is_empty() {
            Status::FINE
        } else {
            Status::FAILED
        }),
        Err(error) => super::stopped(error.into(), !report.findings.is_empty()),
    }
}
