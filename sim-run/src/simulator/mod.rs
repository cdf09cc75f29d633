//! The one simulator. It takes the submissions of any input, runs them on the GPU, and keeps the record.

mod arguments;
mod as_compiled;
mod assumed;
mod caches;
mod declared;
mod each_width;
mod error;
mod inspect;
mod pixel;
mod plan;
mod prepare;
mod rebinder;
mod rehearsal;
mod submission;
mod times;
mod widths;

use std::collections::BTreeMap;

use eusim_check::Precedence;
use eusim_compare::dispatch::{Executed, Ran, Role, Work};
use eusim_compare::target::{self, Target};
use eusim_core::bindless::Bindless;
use eusim_core::counters::{DrawCounters, Statistics, Timing};
use eusim_core::draw::Shader;
use eusim_core::finding::Finding;
use eusim_core::machine::Machine;
use eusim_device::EngineError;
use eusim_dispatch::{Callee, DispatchError, Gpu, Roots};
use eusim_eu::{Kernel, Observer};
use eusim_units::Memory;
use eusim_units::timing::Cycle;

use crate::record::{Counters, Detail, KernelId, Record, Stop};
use arguments::{Arguments, Surfaces};
use as_compiled::AsCompiled;
pub use caches::Warmth;
pub use declared::{Enqueues, Metadata};
use each_width::Comparer;
pub use error::SimulationError;
pub use plan::{Mode, Options, Patch, Plan};
use prepare::{Prepared, Preparer};
use rebinder::Rebinder;
pub use submission::{CompiledFor, Submission, name_of};
pub use times::TimeWatch;

/// What a dispatch needs to spawn bindless shaders, whose code is found only as lanes ask for it.
pub struct Spawning<'a> {
    pub state: &'a Bindless,
    pub submit: &'a mut dyn FnMut(&Memory, Shader) -> Result<Submission, EngineError>,
}

pub struct Simulator {
    preparer: Preparer,
    /// The GPU in the plan's mode.
    gpu: Gpu,
    /// A functional GPU for the dispatches that lead up to the chosen one, and for each width's draw.
    untimed: Gpu,
    /// A functional GPU for rehearsals, which must not move the clocks of the others.
    rehearsing: Gpu,
    /// Whether a dispatch has run since the command streamer last stalled.
    has_work_to_drain: bool,
    comparer: Comparer,
    as_compiled: Option<AsCompiled>,
    /// Whether a submission has had `rebind.layout`, which promises the same results.
    has_layout: bool,
    surfaces: Surfaces,
    /// The first kernel of the dispatch that is running, or that has stopped the run.
    running: Option<KernelId>,
    /// What stopped a checked dispatch, and what widths disagree on.
    fatal: Option<Finding>,
    disagreements: Vec<Finding>,
}

/// The counters of each kernel of a dispatch, and the pipeline's statistics.
type Counted = (Vec<Counters>, Statistics);

impl Simulator {
    pub fn new(
        machine: &Machine,
        plan: Plan,
        (seed, limit): (u64, Option<u64>),
        is_scenario: bool,
    ) -> Self {
        let as_compiled = (plan.runs_as_compiled || plan.compares_results)
            .then(|| AsCompiled::new(machine, &plan, (seed, limit), is_scenario));
        let limit = limit.or(plan.instruction_limit);
        let gpu = |mode| {
            let defaults = eusim_dispatch::Options::default();
            let options = eusim_dispatch::Options {
                timed: mode != Mode::Functional,
                sampled: mode == Mode::Sampled,
                host_threads: plan.options.host_threads,
                seed,
                instruction_limit: limit.unwrap_or(defaults.instruction_limit),
                grid: plan.grid,
                ..defaults
            };
            let mut gpu = Gpu::new(machine.clone(), options);
            gpu.monitor(plan.monitor.clone());
            gpu
        };
        Self {
            gpu: gpu(plan.options.mode),
            untimed: gpu(Mode::Functional),
            rehearsing: gpu(Mode::Functional),
            preparer: Preparer {
                record: Record::new(machine, is_scenario, plan.options.mode == Mode::Checked),
                rebinder: Rebinder::new(machine),
                pixel: plan.shown.and_then(pixel::PixelWatch::new),
                plan,
            },
            has_work_to_drain: false,
            comparer: Comparer::default(),
            as_compiled,
            has_layout: false,
            surfaces: Surfaces::default(),
            running: None,
            fatal: None,
            disagreements: Vec::new(),
        }
    }

    pub fn record(&mut self) -> &mut Record {
        &mut self.preparer.record
    }

    /// Makes the next submission run as if it were the first.
    pub fn reset(&mut self) {
        self.gpu.reset();
        self.as_compiled.iter_mut().for_each(AsCompiled::reset);
    }

    /// Runs one dispatch or draw. Gives the cycles that it took, and what the pipeline counted. An
    /// error is also noted in the record.
    pub fn submit(
        &mut self,
        memory: &mut Memory,
        submission: Submission,
        mut spawning: Option<Spawning>,
    ) -> Result<(Cycle, Statistics), SimulationError> {
        if submission.role == Role::Chosen
            && self.preparer.plan.times_leading()
            && !self.record().is_scenario
        {
            self.share_caches();
        }
        self.has_layout |= (submission.rebind.as_ref()).is_some_and(|own| own.layout.is_some());
        let next = (self.record().dispatches, &submission);
        self.as_compiled =
            (self.as_compiled.take()).and_then(|own| own.submit(memory, next, spawning.as_mut()));
        let Some(mut compiled) = self
            .as_compiled
            .as_mut()
            .and_then(AsCompiled::take_dispatch)
        else {
            return self.submit_witnessed(memory, (submission, spawning), None);
        };
        let mut compared = None;
        let witness = &mut |rebound: &Executed| compared = compiled.compare(rebound);
        let result = self.submit_witnessed(memory, (submission, spawning), Some(witness));
        if let Some(compared) = compared {
            self.record().results.get_or_insert_default().add(compared);
        }
        result
    }

    /// `witness` sees the dispatch once it has come to its end.
    fn submit_witnessed(
        &mut self,
        memory: &mut Memory,
        (submission, spawning): (Submission, Option<Spawning>),
        witness: Option<&mut dyn FnMut(&Executed)>,
    ) -> Result<(Cycle, Statistics), SimulationError> {
        let Preparer { plan, record, .. } = &self.preparer;
        let names = submission.code.iter().zip(submission.work.stages());
        let names =
            Vec::from_iter(names.map(|(code, stage)| {
                crate::record::full_name(&name_of(code, stage), &code.identity)
            }));
        let (is_scenario, role) = (record.is_scenario, submission.role);
        let title = match (is_scenario, names.join(", ")) {
            (true, name) if name.is_empty() => "the shader".to_owned(),
            (true, name) => name,
            (_, names) if names.is_empty() => format!("dispatch {}", record.dispatches),
            (_, names) => format!("dispatch {}, of {names}", record.dispatches),
        };
        let monitor = plan.monitor.clone();
        monitor.iter().for_each(|monitor| monitor.started(&title));
        let result = self.run(memory, submission, spawning, witness);
        monitor.iter().for_each(|monitor| monitor.ended());
        let running = self.running.take();
        if let Err(error) = &result {
            let mut source = None;
            if let SimulationError::Dispatch(error) = error {
                let instruction = error.place().and_then(|place| place.instruction.as_ref());
                let place = running.zip(instruction);
                source = place.and_then(|(id, (at, _))| self.record()[id].kernel.locate(*at));
                let finding = error.finding().filter(|_| role != Role::Leading);
                self.fatal = finding.map(|own| Finding {
                    source: source.clone(),
                    ..own
                });
            }
            let line = source.map_or(String::new(), |own| format!("\n  from {own}"));
            self.record().stopped = Some(Stop {
                kind: error.kind(),
                is_unmodelled: matches!(error, SimulationError::Dispatch(own) if own.is_unmodelled()),
                message: match is_scenario {
                    true => format!("{error}{line}"),
                    false => format!("{error}{line}\n  in {title}"),
                },
            });
        }
        result
    }

    fn run(
        &mut self,
        memory: &mut Memory,
        mut submission: Submission,
        spawning: Option<Spawning>,
        witness: Option<&mut dyn FnMut(&Executed)>,
    ) -> Result<(Cycle, Statistics), SimulationError> {
        let role = submission.role;
        if let (Work::Compute(state, _), None, false) =
            (&submission.work, &spawning, self.record().is_scenario)
        {
            let code = &mut submission.code[0];
            *code = rehearsal::with_targets(&mut self.rehearsing, memory, code, state);
        }
        let Preparer { plan, record, .. } = &self.preparer;
        let arguments = match plan.options.mode != Mode::Functional && role != Role::Leading {
            true => Arguments::new(&submission, &record.machine, memory),
            false => Arguments::default(),
        };
        // A bindless dispatch adds kernels while the GPU reads the earlier ones.
        let kernels = boxcar::Vec::from_iter(self.preparer.prepare(&mut submission, memory)?);
        self.running = kernels.get(0).map(|own| own.id);
        if self.preparer.plan.only_prepares && role == Role::Chosen {
            self.preparer.rebinder.finish(memory);
            self.record().dispatches += 1;
            return Ok(Default::default());
        }
        let Preparer { plan, record, .. } = &self.preparer;
        if let Work::Draw(draw) = &submission.work
            && record.is_checked
            && role != Role::Leading
        {
            let kernels = Vec::from_iter(kernels.iter().map(|(_, own)| (own.code().0, own.id)));
            let found = (self.comparer).compare(&mut self.untimed, memory, draw, &kernels, record);
            self.disagreements.extend(found);
        }

        let recorder = plan.recorder.clone().filter(|_| role >= Role::Summed);
        let is_untimed = role == Role::Leading && !plan.times_leading();
        let repeated = spawning.is_none().then_some(&kernels);
        self.prepare_caches(memory, (&submission.work, role), repeated);
        self.has_work_to_drain = true;
        let gpu = match is_untimed {
            true => &mut self.untimed,
            false => &mut self.gpu,
        };
        gpu.record(recorder.clone());
        let watch = self.preparer.pixel.clone().filter(|_| role >= Role::Summed);
        gpu.observe_pixel(watch.clone().map(|own| own as _));
        gpu.corrupt(submission.corrupt);
        gpu.distinguish(arguments.ranges.clone());
        let (started, is_warm) = (gpu.clock(), gpu.caches().is_warm());
        let spawning = (spawning, &mut self.preparer);
        let mut counted =
            inspect::execute_inspected(gpu, memory, &submission, &kernels, spawning, witness);
        let elapsed = gpu.clock() - started;
        self.preparer.rebinder.finish(memory);
        let counters = counted.iter_mut().flat_map(|(counters, _)| counters);
        for (counters, (_, kernel)) in counters.zip(&kernels) {
            arguments.name(counters, &kernel.code, &mut self.surfaces);
        }

        let ids = Vec::from_iter(kernels.iter().map(|(_, kernel)| kernel.id));
        let record = self.record();
        record
            .traces
            .extend(kernels.into_iter().filter_map(Prepared::into_trace));
        if let Some(timeline) = recorder.and_then(|recorder| recorder.take().pop()) {
            record.add_timeline(&ids, timeline);
        }
        let (mut counters, statistics) = counted?;
        for own in &mut counters {
            let timing = own.timing.filter(|_| role != Role::Leading);
            own.timing = timing.map(|timing| Timing {
                warm: is_warm,
                ..timing
            });
        }
        crate::record::share_cycles(&mut counters);
        record.samples_written = statistics.depth_count;
        if let (Some(watch), Work::Draw(draw)) = (watch, &submission.work) {
            let added = watch.add_draw(record, (memory, draw), (&ids, &counters));
            added.map_err(DispatchError::from)?;
        }
        self.add_dispatch(memory, &submission, ids.into_iter().zip(counters))?;
        Ok((elapsed, statistics))
    }

    fn add_dispatch(
        &mut self,
        memory: &Memory,
        Submission { work, role, .. }: &Submission,
        parts: impl Iterator<Item = (KernelId, Counters)>,
    ) -> Result<(), DispatchError> {
        let Preparer { plan, record, .. } = &mut self.preparer;
        let (parts, mut cycles) = (Vec::from_iter(parts), None);
        record.add_limit(&parts);
        for (index, (id, counters)) in parts.into_iter().enumerate() {
            cycles = counters.timing.map(|timing| timing.cycles);
            let (kernel, mut targets) = (record[id].kernel.clone(), BTreeMap::new());
            if let Work::Draw(draw) = work {
                // A driver enables widths that a draw may never use.
                if counters.threads == 0 && !record.is_scenario {
                    continue;
                }
                let bindings = &draw.shaders[index].bindings;
                if *role >= Role::Summed && plan.keeps_pictures && !record.is_scenario {
                    let all = Target::all(memory, &kernel.program, bindings)?;
                    let draw = (record.dispatches, kernel.is_drivers_own());
                    record.last_targets.update(draw, all, memory)?;
                }
                if *role == Role::Chosen {
                    targets = target::pictures(memory, &kernel.program, bindings)?;
                }
            }
            record.add_row(id, &counters, *role >= Role::Summed);
            if *role == Role::Chosen {
                record.details.push(Detail {
                    kernel,
                    counters,
                    targets,
                });
            }
        }
        if let Some(cycles) = cycles {
            record.cycles = Some(cycles.saturating_add(record.cycles.unwrap_or(0)));
        }
        record.dispatches += 1;
        Ok(())
    }

    /// Gathers the findings, and gives the record.
    pub fn finish(self) -> Record {
        let mut record = self.preparer.record;
        (self.preparer.pixel).inspect(|watch| watch.finish(&mut record));
        for profile in &record.profiles {
            let Some(checker) = &profile.checker else {
                continue;
            };
            let mut found = checker.findings();
            if found.is_empty() && profile.is_suspect {
                found = checker.suspicions();
            }
            add_findings(&mut record.findings, found, &profile.kernel);
            add_findings(&mut record.remarks, checker.advice(), &profile.kernel);
        }
        if record.is_scenario && record.is_checked && record.stopped.is_none() {
            record.findings.extend(widths::of_details(&record.details));
        }
        // A real program's pictures may differ for reasons of its own, such as an unset output.
        let is_explained = !record.findings.is_empty() || !record.remarks.is_empty();
        // Rebinding may put an unset output in a field's register, which then seems to be read.
        let has_moved_garbage = (record.profiles.iter()).any(|own| own.kernel.rebound().is_some())
            && (record.remarks.iter()).any(|own| own.code == "undelivered-read");
        for finding in self.disagreements {
            match finding.field.as_ref().filter(|_| !has_moved_garbage) {
                Some(_) => record.findings.push(finding),
                None if is_explained => {}
                None => record.remarks.push(finding),
            }
        }
        if record.is_checked && record.findings.is_empty() && record.stopped.is_some() {
            record.findings.extend(self.fatal);
        }
        (record.findings).sort_by_key(|finding| Precedence::of(finding) == Precedence::Hazard);
        record.report_changed_results(self.has_layout);
        let as_compiled = self
            .as_compiled
            .filter(|_| self.preparer.plan.runs_as_compiled);
        record.as_compiled = as_compiled.map(AsCompiled::finish);
        record.finish();
        record
    }
}

/// Adds what the checker of `kernel` has found. A value from an earlier stage may reach
/// several kernels, and is listed once.
fn add_findings(all: &mut Vec<Finding>, found: Vec<Finding>, kernel: &crate::record::Kernel) {
    for mut finding in found {
        if finding.kernel.is_empty() || finding.kernel == kernel.name {
            finding.source = finding.offset.and_then(|offset| kernel.locate(offset));
        }
        let is_same = |known: &&mut Finding| {
            (&known.kernel, known.offset, &known.message)
                == (&finding.kernel, finding.offset, &finding.message)
        };
        let is_inherited = !finding.kernel.is_empty();
        match all.iter_mut().find(|known| is_inherited && is_same(known)) {
            Some(known) => known.count += finding.count,
            None => all.push(finding.or_in_kernel(&kernel.name)),
        }
    }
}

fn execute(
    gpu: &mut Gpu,
    memory: &mut Memory,
    work: &Work,
    kernels: &boxcar::Vec<Prepared>,
    (spawning, preparer): (Option<Spawning>, &mut Preparer),
) -> Result<Counted, DispatchError> {
    let code = Vec::from_iter(kernels.iter().map(|(_, kernel)| kernel.code()));
    let counters = match (work, spawning) {
        (Work::Compute(walker, _), Some(Spawning { state, submit })) => {
            let mut load = |memory: &mut Memory, shader| -> Result<_, EngineError> {
                let mut callee = submit(memory, shader)?;
                let prepared = preparer.prepare(&mut callee, memory)?.remove(0);
                let Work::Draw(mut alone) = callee.work else {
                    unreachable!("a bindless shader is submitted as a draw");
                };
                Ok(Callee {
                    shader: alone.shaders.remove(0),
                    code: kernels[kernels.push(prepared)].code(),
                })
            };
            let roots = Roots::Walker {
                code: code[0],
                state: walker,
            };
            gpu.spawn(memory, roots, state, &mut load)?
        }
        _ => return execute_code(gpu, memory, work, &code),
    };
    Ok(count(counters, gpu.machine()))
}

/// Runs work whose kernels are all known beforehand.
fn execute_code(
    gpu: &mut Gpu,
    memory: &mut Memory,
    work: &Work,
    code: &[(&Kernel, &dyn Observer)],
) -> Result<Counted, DispatchError> {
    Ok(match work.run(gpu, memory, code)? {
        Ran::Dispatch(counters) => (vec![counters.into()], Statistics::default()),
        Ran::Draw(counters) => count(counters, gpu.machine()),
    })
}

fn count(counters: DrawCounters, machine: &Machine) -> Counted {
    let each = counters.kernels.into_iter();
    let each = each.map(|kernel| Counters::of_draw(kernel, counters.timing, machine));
    (each.collect(), counters.statistics)
}
