//! `eusim run` and `eusim check`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};
use eusim_check::trace::{Choice, Tracer};
use eusim_core::interrupt;
use eusim_device::{BufferSink, Recorded};
use eusim_run::driven::Driven;
use eusim_run::{Error, Mode, Named, Options, Scenario, load_machine, simulate_recorded};

use super::delivery::Delivery;
use super::destination::{self, Destination, Kind};
use super::progress::ProgressLine;
use super::simulation::Simulation;
use super::{Output, Status};
use crate::report::{DrivenReport, Heading, RunPage, RunReport, StoppedReport, TraceReport};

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

    /// `named` is what a scenario names, and is empty for a capture.
    fn check_outputs(&self, named: Named) -> Result<()> {
        let mut outputs = self.simulation.destinations();
        if let Some(folder) = &self.simulation.save {
            for name in &named.buffers {
                ensure!(
                    !name.contains(['/', '\\']),
                    "`{name}.bin` cannot be saved: it is no file name"
                );
            }
            let buffers = named.buffers.iter().map(|name| format!("{name}.bin"));
            // The pictures are not known before the run, but an input that is named like one is.
            let inputs = named
                .files
                .iter()
                .filter_map(|file| file.file_name()?.to_str());
            let pictures =
                inputs.filter(|name| name.starts_with("draw") && name.contains("-target"));
            let paths = buffers
                .map(|name| folder.join(name))
                .chain(pictures.map(|name| folder.join(name)));
            outputs.extend(
                paths.filter_map(|path| Destination::of("--save", Kind::Buffer, Some(path))),
            );
        }
        let machine = self.platform.as_ref().map(PathBuf::from);
        let inputs = named.files.into_iter().chain(machine);
        destination::check(&outputs, || {
            let nearby = self
                .simulation
                .save
                .iter()
                .flat_map(|_| Named::files_nearby(&self.input));
            inputs.chain(nearby).chain([self.input.clone()]).collect()
        })
    }

    fn progress_line(&self) -> ProgressLine {
        ProgressLine::new(format!("preparing {}", self.input.display()))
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

fn scenario(arguments: &Arguments, mode: Mode, output: Output) -> Result<Status> {
    let Arguments {
        input,
        platform,
        simulation,
    } = arguments;
    arguments.check_outputs(Named::by(input, platform.as_deref(), &simulation.set))?;
    let line = arguments.progress_line();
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
        return show_thread(&scenario, choice, simulation.options(mode), line, output);
    }
    let (options, started) = (simulation.options(mode), Instant::now());
    let files = &simulation.files;
    let recorder = files.recorder(mode)?;
    let result = simulate_recorded(&scenario, options, recorder.as_ref(), Some(line.monitor()));
    drop(line);
    let delivery = Delivery::default();
    let timelines = recorder.map(|recorder| recorder.take()).unwrap_or_default();
    tracing::info!(elapsed = ?started.elapsed(), threads = options.host_threads, "simulated");

    if let Err(Error::Run {
        cause, findings, ..
    }) = &result
        && files.are_wanted()
        && !interrupt::is_requested()
    {
        let widths: Vec<_> = eusim_run::Simulation::all(&scenario).flatten().collect();
        let (heading, why) = (arguments.heading(mode), (cause.to_string(), &findings[..]));
        let page = RunPage::of_stopped(heading, &scenario.machine, why, &widths, &timelines);
        files.write(&delivery, &page, &page.recording(&timelines));
    }
    let outcome = match result {
        Ok(outcome) => outcome,
        Err(Error::Run {
            cause, findings, ..
        }) if !findings.is_empty() => {
            output.print(&StoppedReport::new(&cause, &findings))?;
            return Ok(delivery.status(Status::FAILED));
        }
        Err(error) => return Err(error.into()),
    };
    for name in outcome.buffer_names() {
        simulation.save_file(&delivery, &format!("{name}.bin"), |file| {
            outcome.write_buffer(name, file)
        });
    }
    for (number, dispatch) in outcome.dispatches.iter().enumerate() {
        for (index, picture) in &dispatch.targets {
            let name = format!(
                "draw{number}-simd{}-target{index}.png",
                dispatch.layout.simd.lanes()
            );
            simulation.save_file(&delivery, &name, |file| picture.write_png(file));
        }
    }
    let report = RunReport::new(&outcome, mode == Mode::Checked);
    delivery.note(output.print(&report));
    let page = RunPage::of_outcome(arguments.heading(mode), &outcome, &report, &timelines);
    files.write(&delivery, &page, &page.recording(&timelines));
    Ok(delivery.status(Status::of(outcome.passed())))
}

fn show_thread(
    scenario: &Scenario,
    choice: Choice,
    options: Options,
    line: ProgressLine,
    output: Output,
) -> Result<Status> {
    let (mut report, mut stopped) = (TraceReport::default(), None);
    for simulation in eusim_run::Simulation::all(scenario) {
        let mut simulation = simulation?;
        simulation.monitor = Some(line.monitor());
        let tracer = Tracer::new(choice, simulation.layout.clone())?;
        stopped = stopped.or(simulation.run(options, &tracer).err());
        report.traces.extend(tracer.finish());
    }
    drop(line);
    output.print(&report)?;
    stopped.map_or(Ok(()), Err)?;
    ensure!(!report.traces.is_empty(), "no such thread ran");
    Ok(Status::FINE)
}

fn replay(recorded: Recorded, arguments: &Arguments, mode: Mode, output: Output) -> Result<Status> {
    arguments.check_outputs(Named::default())?;
    let (simulation, line) = (&arguments.simulation, arguments.progress_line());
    let machine = arguments
        .platform
        .as_deref()
        .map_or(Ok(recorded.machine().clone()), load_machine)?;
    let driven = Driven::new(&machine, simulation.plan(mode, Some(line.monitor()))?)?;
    let machine = driven.machine().clone();
    ensure!(
        machine.isa == recorded.machine().isa,
        "{} holds machine code for {}, which {} cannot run",
        arguments.input.display(),
        recorded.machine().name,
        machine.name
    );
    let delivery = Delivery::default();
    let sink: BufferSink = &mut |buffer| {
        let name = format!("{}.bin", buffer.name);
        simulation.save_file(&delivery, &name, |file| buffer.write(file))
    };
    let (log, replayed) = driven.replay(recorded, simulation.save.as_ref().map(|_| sink));
    drop(line);

    let mut report = DrivenReport::new(&machine, &log, mode == Mode::Checked, true);
    report.replay = replayed.as_ref().ok().copied();
    report.stopped = replayed.as_ref().err().map(ToString::to_string);
    if replayed.is_ok() {
        arguments.simulation.check_chosen(&log)?;
    }
    delivery.note(output.print(&report));
    if !interrupt::is_requested() {
        simulation.save_pictures(&delivery, &log);
        let page = RunPage::of_log(arguments.heading(mode), &machine, &log, &report);
        simulation.files.write(&delivery, &page, &log.recording);
    }
    Ok(delivery.status(match replayed {
        Ok(_) => Status::of(report.findings.is_empty()),
        Err(error) => super::stopped(error.into(), !report.findings.is_empty()),
    }))
}
