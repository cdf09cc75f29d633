//! Plays the driver for a scenario: makes a submission of each of its shaders, and judges the results.

mod arguments;
mod compute;
mod draw;
mod driver;
mod fetch;
mod fields;
mod heap;
mod images;
mod implicit;
mod mesh;
mod needs;
mod patch_header;
mod print_buffers;
mod push;
mod rays;
mod targets;
mod work;

use std::sync::Arc;

use eusim_compare::dispatch::{Role, Work};
use eusim_core::finding::Finding;
use eusim_core::size::Bytes;
use eusim_core::warning::warn_once;
use eusim_data::{Expectation, Number};
use eusim_device::{LoadedKernel, Note};
use eusim_eu::Kernel;

use crate::error::{Error, InputError, Locate, Location, Result, bail, invalid};
use crate::record::{Buffers, Record};
use crate::replay::plain;
use crate::scenario::state::LocalIds;
use crate::scenario::{Chosen, Datum, Scenario};
use crate::simulator::{
    CompiledFor, Enqueues, Metadata, Mode, Plan, SimulationError, Simulator, Submission, Warmth,
};
use driver::Programmed;
pub(crate) use fields::Filled;
pub(crate) use heap::{BINDING_TABLE_ENTRIES, BINDLESS_END};
pub(crate) use images::Shape;
pub(crate) use needs::Needs;
pub(crate) use work::Grid;

/// Runs the scenario's shader, or each width of its fragment shader, each on buffers of its own.
pub(crate) fn run(scenario: &Scenario, mut plan: Plan) -> Result<Record, Error> {
    plan.fit_to_rebinding(scenario.schema.rebind.as_ref());
    plan.warmth = Warmth::of_key(scenario.schema.warm);
    let (machine, schema, path) = (&scenario.machine, &scenario.schema, &scenario.path);
    let (only_prepares, is_checked) = (plan.only_prepares, plan.options.mode == Mode::Checked);
    let (compiles_for_lines, untimed) = (plan.compiles_for_lines, plain(&plan, Mode::Functional));
    let mut simulator =
        Simulator::new(machine, plan, (schema.seed, schema.instruction_limit), true);
    for (number, chosen) in scenario.shaders.iter().enumerate() {
        // Only the last width's buffers are kept, so the others make way before it runs.
        simulator.record().buffers = Buffers::default();
        simulator.reset();
        let programmed = program(scenario, chosen).map_err(|cause| Error::input(path, cause))?;
        let (mut memory, work) = (programmed.memory, programmed.work);
        if (schema.rebind.as_ref()).is_some_and(|own| !own.applies_to(work.stages()[0])) {
            warn_once("[rebind] has no effect, since `stage` is not the shader's".to_owned());
        }
        let kernel = Kernel::new(Arc::new(programmed.program), Bytes(0), machine);
        let mut kernel = LoadedKernel::standalone(kernel, &chosen.shader.name);
        let nir = chosen.shader.listing.iter().flat_map(|own| &own.nir);
        kernel
            .notes
            .extend(nir.map(|text| Arc::new(Note::Nir(text.clone()))));
        let needs_assumption = is_checked || schema.rebind.is_some();
        let assumed = (needs_assumption && !schema.assumes.nothing)
            .then(|| assumed(scenario, chosen, &work))
            .transpose();
        let assumed = assumed.unwrap_or_else(|cause| {
            note_unknown_assumption(simulator.record(), &cause);
            None
        });
        let lines = match &chosen.opencl {
            Some(source) if compiles_for_lines => source.lines(&chosen.shader),
            Some(_) => None,
            None => chosen.shader.lines.clone(),
        };
        let metadata =
            (chosen.shader.info.as_ref())
                .zip(programmed.enqueue)
                .map(|(info, enqueue)| Metadata {
                    info: Arc::new(info.clone()),
                    address: None,
                    enqueues: Enqueues::Known(enqueue),
                    lines: lines.map(Arc::new),
                });
        let submission = Submission {
            code: vec![Arc::new(kernel)],
            role: Role::Chosen,
            compiled_for: CompiledFor {
                work: assumed,
                places: schema.assumes.places.clone(),
                symbolic: chosen.symbolic.as_ref().map(|(layout, _)| layout.clone()),
                info: chosen.shader.info.clone(),
                metadata,
                buffers: targets::of_buffers(schema, &programmed.buffers)
                    .chain(targets::of_sections(&chosen.shader, &programmed.sections))
                    .collect(),
                typed: targets::typed(scenario, &programmed.buffers),
            },
            work,
            rebind: schema.rebind.clone(),
            corrupt: schema.state.corruption(),
        };
        match simulator.submit(&mut memory, submission, None) {
            Ok(_) if only_prepares => continue,
            Ok(_) => {}
            Err(SimulationError::Dispatch(_)) => break,
            Err(error) => return Err(Error::input(path, error)),
        }
        let record = simulator.record();
        if number == 0 {
            record.printed = programmed.print_buffers.read(&memory);
        }
        record.buffers = Buffers::new(memory, programmed.buffers);
        let expected = scenario.expected.iter().filter(|_| record.estimated() == 0);
        let compared =
            expected.map(|(name, own)| own.compare(name, number, &mut record.buffers.pages(name)));
        let compared = compared.collect::<Result<_, _>>();
        record.add_expectations(compared.map_err(|cause| Error::input(path, cause))?);
    }
    let mut record = simulator.finish();
    blame_rounding(scenario, &mut record, untimed);
    Ok(record)
}

/// Marks each expectation that fails under an inexact layout, and holds for the code as compiled.
fn blame_rounding(scenario: &Scenario, record: &mut Record, plan: Plan) {
    if !record.is_inexact() || record.expectations.iter().all(Expectation::held) {
        return;
    }
    let mut compiled = scenario.clone();
    compiled.schema.rebind = None;
    let before = run(&compiled, plan).map_or(Vec::new(), |own| own.expectations);
    for (own, before) in record.expectations.iter_mut().zip(before) {
        own.fails_by_rounding = !own.held() && before.held();
    }
}

/// Lays the scenario out in memory, and programs one dispatch.
fn program(scenario: &Scenario, chosen: &Chosen) -> Result<Programmed> {
    let schema = &scenario.schema;
    let programmed = match (&schema.work, &schema.draw, &schema.rays) {
        (Some(work), None, None) => compute::submit(scenario, chosen, work)?,
        (None, Some(work), None) => draw::submit(scenario, chosen, work)?,
        (None, None, Some(work)) => rays::submit(scenario, chosen, work)?,
        _ => bail!("a scenario has either [work], for a compute shader, or [draw], or [rays]"),
    };
    let starts = programmed.work.starts(scenario.machine.isa.generation);
    let at = starts.at(Location::Table("state"))?[0].at;
    match programmed.program.index_at(at) {
        Some(_) => Ok(programmed),
        None => {
            Err(invalid!("no instruction starts at byte {}", at.0)).at_key("state", "kernel_start")
        }
    }
}

/// The work as it would be if the scenario did all that the shader assumes. A file whose own state
/// is incomplete, and needs `--set`, says nothing of the shader.
fn assumed(scenario: &Scenario, chosen: &Chosen, work: &Work) -> Result<Work> {
    let assumed = scenario.assumed.clone();
    let (mut state, mut push) = assumed.ok_or("the scenario is incomplete without `--set`")?;
    // Only the places of assumed push constants matter, so any value stands in for absent ones.
    if matches!(work, Work::Draw(_)) && push.constants.as_ref().is_none_or(Vec::is_empty) {
        push.constants = Some(vec![Datum::Number(Number::Integer(0))]);
    }
    if let (Work::Compute(dispatch, _), Some(info)) = (work, &chosen.shader.info) {
        // What a kernel assumes depends on the entry that it starts at.
        let later = info.execution_env.offset_to_skip_per_thread_data_load;
        state.local_ids = Some(match later.0 > 0 && dispatch.kernel_start == later {
            true => LocalIds::Hardware,
            false => LocalIds::Driver,
        });
    }
    let mut scenario = scenario.clone();
    (scenario.schema.state, scenario.schema.push) = (state, push);
    Ok(program(&scenario, chosen)?.work)
}

/// Tells the user that the run goes on without knowing what the shader was compiled for.
fn note_unknown_assumption(record: &mut Record, cause: &InputError) {
    let message = format!("the state that the shader was compiled for is unknown: {cause}");
    if !record.is_checked {
        return warn_once(message);
    }
    let help = "give that state in the file's [state], or in `assumes.state`; until then, a field that is read in another's place may go unnoticed";
    let advice = Finding::new("assumption-unknown", message, help);
    if !record.remarks.contains(&advice) {
        record.remarks.push(advice);
    }
}
