//! The commands, for an input that is for an AMD GPU.

use anyhow::{Result, anyhow, bail, ensure};
use eusim_amd::{Descriptor, Layout, Target};
use eusim_core::state::Stage;
use eusim_run::Plan;
use eusim_run::amd::{Code, Scenario};

use super::Output;
use super::delivery::Delivery;
use super::progress::ProgressLine;
use super::simulation::Simulation;
use super::status::{Status, stopped};
use crate::report::{Heading, WaveLayout, WaveListing, WaveRun, wave_page};

pub fn layout(
    target: Target,
    stage: Option<Stage>,
    lanes: Option<u32>,
    words: &str,
) -> Result<WaveLayout> {
    ensure!(
        stage.is_none_or(|own| own == Stage::Cs),
        "on {target}, eusim has only the stage cs"
    );
    let lanes = lanes.unwrap_or(target.usual_lanes());
    ensure!(
        target.has_waves_of(lanes),
        "{target} has no waves of {lanes} lanes"
    );
    let mut descriptor = Descriptor::usual(lanes);
    descriptor.change(target, words)?;
    if let Some(cause) = descriptor.user_sgpr_overflow() {
        bail!(cause);
    }
    Ok(WaveLayout::new(target, &Layout::new(&descriptor)))
}

/// All functions, or those with a `name`.
pub fn listing<'a>(
    scenario: &'a Scenario,
    name: Option<&str>,
    offsets: bool,
) -> Result<WaveListing<'a>> {
    let all = &scenario.object.functions;
    let named = || {
        all.iter()
            .filter(|own| name.is_none_or(|name| name == own.name))
    };
    let names = Vec::from_iter(all.iter().take(12).map(|own| own.name.as_str())).join(", ");
    ensure!(
        named().count() > 0,
        "no function fits --name; the code object has {names}"
    );
    Ok(WaveListing::new(&scenario.object, named(), offsets))
}

pub fn inspection(
    scenario: &Scenario,
    name: Option<&str>,
    words: Option<&str>,
) -> Result<Vec<Code>> {
    let named = scenario
        .kernels()
        .filter(|own| name.is_none_or(|name| name == own.name));
    let all = named.map(|own| scenario.inspect(own, words.unwrap_or("")));
    let all = all.collect::<Result<Vec<_>, _>>()?;
    let names = Vec::from_iter(
        scenario
            .object
            .kernels
            .iter()
            .take(12)
            .map(|own| own.name.as_str()),
    )
    .join(", ");
    ensure!(
        !all.is_empty(),
        "no kernel fits; the code object has: {names}"
    );
    Ok(all)
}

/// `subject` is the input's name.
pub fn run(
    (scenario, subject): (&Scenario, String),
    (simulation, plan, line): (&Simulation, &Plan, ProgressLine),
    delivery: &Delivery,
    output: Output,
) -> Result<Status> {
    let target = scenario.object.target;
    ensure!(
        simulation.shown().is_none(),
        "--dump, --follow and --pixel are for Intel's GPUs, and not for {target}"
    );
    ensure!(
        !simulation.files.needs_time(),
        "--trace and --stalls need timing, and {target} has no cycle model"
    );
    let record = scenario.run(plan)?;
    drop(line);
    let (report, has_findings) = (WaveRun::new(&record), !record.findings.is_empty());
    delivery.note(output.print(&report));
    if !eusim_core::interrupt::is_requested() {
        simulation.save_buffers(delivery, &record.buffers);
        if let Some(path) = simulation.files.page() {
            let command = if record.is_checked { "check" } else { "run" };
            let heading = Heading {
                command,
                subject: subject.clone(),
                settings: simulation.settings.all(),
            };
            delivery.text(
                path,
                listing(scenario, None, true).and_then(|code| wave_page(&heading, &report, &code)),
            );
        }
    }
    Ok(delivery.status(match &record.stopped {
        Some(stop) if !has_findings => stopped(anyhow!("{subject}: {stop}"), false),
        _ => Status::of(record.failure().is_none()),
    }))
}
