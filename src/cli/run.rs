//! `eusim run` and `eusim check`.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use eusim_core::interrupt;
use eusim_run::bare::Invented;
use eusim_run::{Input, Mode, Named, amd};

use super::Output;
use super::against::Against;
use super::delivery::Delivery;
use super::destination::{self, Destination, Kind};
use super::files::ending_in;
use super::folder::{self, Common};
use super::progress::ProgressLine;
use super::simulation::Simulation;
use super::status::Status;
use super::waves;
use crate::report::RunReport;

#[derive(clap::Args)]
pub struct Arguments {
    /// A shader, a scenario, a capture from `eusim exec` or an AUB file; or a folder of them
    input: PathBuf,
    #[command(flatten)]
    folder: folder::Arguments,
    /// A platform or a machine file, in place of the input's
    #[arg(long)]
    platform: Option<String>,
    /// Write the scenario that is made up for a bare shader, to edit
    #[arg(long, value_name = "FILE.toml", value_parser = ending_in("toml"))]
    write_scenario: Option<PathBuf>,
    #[command(flatten)]
    simulation: Simulation,
    #[command(flatten)]
    ranges: super::ranges::Arguments,
}

impl Arguments {
    fn check_outputs(&self, settings: &[String], against: &Against) -> Result<()> {
        let named = Named::by(&self.input, self.platform.as_deref(), settings);
        let mut outputs = self.simulation.destinations();
        outputs.extend(Destination::of(
            "--write-scenario",
            Kind::Scenario,
            self.write_scenario.as_ref(),
        ));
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
        let inputs = named.files.into_iter().chain(against.files());
        destination::check(&outputs, || {
            let nearby = self
                .simulation
                .save
                .iter()
                .flat_map(|_| Named::files_nearby(&self.input));
            inputs.chain(nearby).chain([self.input.clone()]).collect()
        })
    }
}

pub fn run(arguments: &Arguments, mode: Mode, against: &Against, output: Output) -> Result<Status> {
    let Arguments {
        input: path,
        platform,
        write_scenario,
        simulation,
        ..
    } = arguments;
    if let Some(batch) = arguments.folder.batch(path) {
        let is_plain = simulation.shown().is_none()
            && simulation.destinations().is_empty()
            && write_scenario.is_none();
        ensure!(
            is_plain && against.files().next().is_none(),
            "--dump, --follow, --pixel, --against, --save, --report, --trace, --stalls and --write-scenario \
             are for one input, and go with neither a folder nor --output"
        );
        let common = Common {
            platform: platform.as_deref(),
            settings: &simulation.settings.all(),
            host_threads: simulation.plan(mode, None)?.options.host_threads,
        };
        return folder::run(
            &batch,
            &common,
            (mode, arguments.ranges.for_folder()),
            output,
        );
    }
    let (name, is_traced) = (path.display(), simulation.shown().is_some());
    ensure!(
        mode != Mode::Checked || !is_traced,
        "--dump, --follow and --pixel go with `eusim run`"
    );
    let settings = simulation.settings.all();
    arguments.check_outputs(&settings, against)?;
    let line = ProgressLine::new(format!("preparing {name}"));
    let mut plan = simulation.plan(mode, Some(line.monitor()))?;
    let delivery = Delivery::default();
    let write_invented = |invented: Option<&Invented>| {
        write_scenario.iter().try_for_each(|file| {
            let invented =
                invented.ok_or_else(|| anyhow!("{name}: --write-scenario is for a bare shader"))?;
            delivery.text(file, invented.scenario(file).map_err(Into::into));
            anyhow::Ok(())
        })
    };
    if let Some(scenario) = amd::Scenario::load(path, platform.as_deref(), &settings)? {
        ensure!(
            against.files().next().is_none(),
            "--against is for Intel's GPUs"
        );
        write_invented(scenario.invented.as_ref())?;
        return waves::run(
            (&scenario, name.to_string()),
            (simulation, &plan, line),
            &delivery,
            output,
        );
    }
    let input = Input::load(path, platform.as_deref(), &settings)?;
    write_invented(input.invented())?;
    let started = Instant::now();
    let comparison = against.compare(&input, platform.as_deref(), &plan)?;
    // A run that is known to hang need not go on to the default limit.
    plan.instruction_limit = comparison.as_ref().and_then(|own| own.hang_limit);
    // A thread's trace takes the place of the report that compares.
    if !is_traced {
        plan.ranges = arguments.ranges.for_one_input();
    }
    let mut record = input.run(plan)?;
    if let Some(comparison) = comparison {
        record.add_comparison(comparison);
    }
    tracing::info!(elapsed = ?started.elapsed(), "simulated");
    drop(line);

    let report = RunReport::new(&record, true);
    let (has_findings, has_traces) = (!record.findings.is_empty(), !record.traces.is_empty());
    let unshown = match &record.pixel {
        Some(pixel) => pixel.why_unwritten(None),
        None => (is_traced && !has_traces).then(|| "no such thread ran".to_owned()),
    };
    if let Some(cause) = unshown.filter(|_| record.stopped.is_none()) {
        return Err(anyhow!("{name}: {cause}"));
    }
    // A scenario that stopped has nothing to report but what it had found or traced.
    let is_bare = record.assumed.is_some();
    if !record.is_scenario || record.stopped.is_none() || has_findings || has_traces || is_bare {
        delivery.note(output.print(&report));
    }
    if !interrupt::is_requested() {
        let command = if record.is_checked { "check" } else { "run" };
        simulation.write(&delivery, (command, name.to_string()), &report);
    }
    Ok(delivery.status(match &record.stopped {
        None => Status::of(record.passed() || is_traced),
        Some(_) if record.is_scenario && has_findings => Status::FAILED,
        Some(stop) if record.is_scenario => {
            super::status::stopped(anyhow!("{name}: {stop}"), false)
        }
        Some(stop) => super::status::stopped(stop.clone().into(), has_findings),
    }))
}
