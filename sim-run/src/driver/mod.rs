//! Makes submissions of what a real driver's commands ask for, live or from a file.

mod checksums;
mod overrides;
mod programs;
mod unmet;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use eusim_compare::dispatch::{Role, Work};
use eusim_core::bindless::Bindless;
use eusim_core::counters::Statistics;
use eusim_core::dispatch::ComputeDispatch;
use eusim_core::draw::{Draw, Shader};
use eusim_core::machine::Machine;
use eusim_core::state::PayloadState;
use eusim_device::{
    DeviceError, EarlyStop, Engine, EngineError, Flush, KernelFinder, LoadedKernel, Note,
};
use eusim_units::Memory;
use eusim_units::timing::{CacheContents, Cycle};

use crate::record::{Record, Stop, StopKind};
use crate::scenario::schema::Settings;
use crate::simulator::{Mode, Patch, Plan, Simulator, Spawning, TimeWatch, Warmth};
use overrides::Overrides;
use programs::Programs;
pub(crate) use unmet::Unmet;

/// The command streamer's engine. Under `exec`, the render node's thread has a clone.
#[derive(Clone)]
pub(crate) struct Driven(Arc<Mutex<Option<Run>>>);

struct Run {
    simulator: Simulator,
    overrides: Overrides,
    patch: Option<Patch>,
    programs: Programs,
    /// The note about the next compute dispatch.
    launch: Option<Arc<Note>>,
    /// A replay hurries to the chosen dispatch and ends there. A live program has to go on.
    is_replay: bool,
    /// The dispatches that are still to run before the first that the record has.
    hidden: u64,
    /// Whether the hidden dispatches are not run at all, since no later one will read their data.
    skips_hidden: bool,
    keeps_checksums: bool,
    /// Whether the times that shaders write are found, for a capture or for a comparison.
    follows_times: bool,
    shows_thread: bool,
}

impl Driven {
    /// `first` is the number of the first dispatch that the engine will get.
    pub fn new(
        machine: &Machine,
        mut plan: Plan,
        settings: &Settings,
        is_replay: bool,
        first: u64,
    ) -> Self {
        plan.fit_to_rebinding(settings.rebind.as_ref());
        plan.warmth = Warmth::of_key(settings.warm);
        let (keeps_checksums, shows_thread) = (plan.keeps_checksums, plan.shown.is_some());
        let (patch, skips_hidden) = (plan.patch.clone(), plan.only_prepares);
        // Finding them repeats a whole dispatch, and a sampled one's outputs are incomplete anyway.
        let follows_times = plan.options.mode != Mode::Sampled;
        let mut simulator = Simulator::new(
            machine,
            plan,
            (settings.seed, settings.instruction_limit),
            false,
        );
        simulator.record().dispatches = first;
        Self(Arc::new(Mutex::new(Some(Run {
            simulator,
            overrides: Overrides::new(settings.clone(), machine.isa.generation),
            patch,
            programs: Programs::default(),
            launch: None,
            is_replay,
            hidden: 0,
            skips_hidden,
            keeps_checksums,
            follows_times,
            shows_thread,
        }))))
    }

    /// Leaves the first dispatches out of the record, as those with which a driver uploads a program's data.
    pub fn hide(&self, dispatches: u64) {
        if let Some(run) = &mut *self.lock() {
            run.hidden = dispatches;
        }
    }

    /// Makes this engine, and its clones, go on as `other`.
    #[cfg(target_os = "linux")]
    pub fn replace(&self, other: Self) {
        *self.lock() = other.lock().take();
    }

    fn lock(&self) -> MutexGuard<'_, Option<Run>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives the record, and any choice of the user's that nothing met. `error` is what stopped the
    /// command streamer.
    pub fn finish(self, error: Option<&DeviceError>) -> (Record, Option<Unmet>) {
        let mut run = self.lock().take().expect("a run is finished once");
        let stopped = &mut run.simulator.record().stopped;
        let kind = stopped.as_ref().map_or(StopKind::Faulted, |stop| stop.kind);
        if let Some(error) = error {
            let is_unmodelled = stopped.as_ref().is_some_and(|stop| stop.is_unmodelled);
            *stopped = Some(Stop {
                kind,
                message: error.to_string(),
                is_unmodelled: is_unmodelled || error.is_unmodelled(),
            });
        }
        let record = run.simulator.finish();
        let unmet =
            (record.stopped.is_none()).then(|| run.overrides.unmet(&record, run.shows_thread));
        (record, unmet.flatten())
    }

    fn submit(
        &self,
        memory: &mut Memory,
        (work, code): (Work, &[Arc<LoadedKernel>]),
        bindless: Option<(&Bindless, KernelFinder)>,
    ) -> Result<(Cycle, Statistics), EngineError> {
        let mut run = self.lock();
        let Run {
            simulator,
            overrides,
            patch,
            programs,
            launch,
            is_replay,
            hidden,
            skips_hidden,
            keeps_checksums,
            follows_times,
            ..
        } = run.as_mut().ok_or(EarlyStop)?;
        if *skips_hidden && *hidden > 0 {
            *hidden -= 1;
            return Ok(Default::default());
        }
        let role = match overrides.chosen() {
            _ if *hidden > 0 => Role::Leading,
            None => Role::Summed,
            Some(chosen) if chosen == simulator.record().dispatches => Role::Chosen,
            Some(_) if *is_replay => Role::Leading,
            Some(_) => Role::Unchosen,
        };
        let watch = (*follows_times && bindless.is_none())
            .then(|| TimeWatch::new(memory, &work, code))
            .flatten();
        let code = match patch {
            Some(patch) => patched(patch, &work, code),
            None => code.to_vec(),
        };
        let mut submission = overrides
            .submission(work, code, role)
            .inspect_err(|error| {
                simulator.record().stopped = Some(Stop {
                    kind: StopKind::Refused,
                    message: error.to_string(),
                    is_unmodelled: false,
                });
            })?;
        let (record, launch) = (simulator.record(), launch.take());
        if let (Work::Compute(..), true) = (&submission.work, role != Role::Leading) {
            let generation = record.machine.isa.generation;
            submission.compiled_for.metadata =
                programs.metadata(&submission.code[0], launch.as_deref(), generation);
        }
        let (writes, scratch) = (memory.writes(), submission.work.scratch());
        let result = match bindless {
            None => simulator.submit(memory, submission, None),
            Some((state, find)) => {
                let submit = &mut |memory: &Memory, shader: Shader| {
                    let code = vec![find(memory, shader.kernel_start)?];
                    Ok(overrides.submission(Work::Draw(Box::new(shader.into())), code, role)?)
                };
                simulator.submit(memory, submission, Some(Spawning { state, submit }))
            }
        };
        let record = simulator.record();
        let counted = result.map_err(|_| {
            record
                .stopped
                .clone()
                .expect("the simulator notes its errors")
        })?;
        if let Some(watch) = watch {
            watch.finish(memory, simulator);
        }
        let record = simulator.record();
        if *hidden > 0 {
            *hidden -= 1;
            record.rows.clear();
            record.dispatches = 0;
        }
        if *keeps_checksums && role >= Role::Summed {
            checksums::add(&mut record.checksums, memory, writes, &scratch);
        }
        match *is_replay && role == Role::Chosen {
            true => Err(EarlyStop.into()),
            false => Ok(counted),
        }
    }
}

fn patched(patch: &Patch, work: &Work, code: &[Arc<LoadedKernel>]) -> Vec<Arc<LoadedKernel>> {
    let states = match work {
        Work::Compute(state, _) => vec![PayloadState::Cs(state.payload)],
        Work::Draw(draw) | Work::Rays(draw, _) => {
            draw.shaders.iter().map(|own| own.payload).collect()
        }
    };
    let patched = |(own, state)| patch(own, &state).unwrap_or_else(|| own.clone());
    code.iter().zip(states).map(patched).collect()
}

impl Engine for Driven {
    fn note_dispatch(&mut self, note: Option<Arc<Note>>) {
        if let Some(run) = &mut *self.lock() {
            run.launch = note;
        }
    }

    fn flush(&mut self, flush: Flush) -> Cycle {
        (self.lock().as_mut()).map_or(0, |run| run.simulator.flush(flush))
    }

    fn caches(&self) -> CacheContents {
        let contents = self
            .lock()
            .as_ref()
            .map(|run| run.simulator.cache_contents());
        contents.unwrap_or_default()
    }

    fn set_caches(&mut self, contents: &CacheContents) {
        if let Some(run) = &mut *self.lock() {
            run.simulator.set_caches(contents);
        }
    }

    fn dispatch(
        &mut self,
        memory: &mut Memory,
        kernel: &Arc<LoadedKernel>,
        state: ComputeDispatch,
    ) -> Result<Cycle, EngineError> {
        let work = Work::Compute(Box::new(state), None);
        Ok(self
            .submit(memory, (work, std::slice::from_ref(kernel)), None)?
            .0)
    }

    fn spawn(
        &mut self,
        memory: &mut Memory,
        (kernel, walker): (&Arc<LoadedKernel>, ComputeDispatch),
        state: Bindless,
        find: KernelFinder,
    ) -> Result<Cycle, EngineError> {
        let root = (
            Work::Compute(Box::new(walker), None),
            std::slice::from_ref(kernel),
        );
        Ok(self.submit(memory, root, Some((&state, find)))?.0)
    }

    fn draw(
        &mut self,
        memory: &mut Memory,
        kernels: &[Arc<LoadedKernel>],
        draw: Draw,
    ) -> Result<(Cycle, Statistics), EngineError> {
        self.submit(memory, (Work::Draw(Box::new(draw)), kernels), None)
    }
}

/// Runs a program with a simulated GPU as its only one. Each of `settings` is `KEY=VALUE`.
#[cfg(target_os = "linux")]
pub fn execute(
    mut command: std::process::Command,
    (platform, settings): (&str, &[String]),
    plan: Plan,
    capture: Option<&std::path::Path>,
) -> Result<(Record, eusim_device::node::Ending), crate::Error> {
    use crate::{error::Error, scenario::load_machine};
    let settings = Settings::parse(settings).map_err(Error::Settings)?;
    let machine = load_machine(platform)?.with_overrides(&settings.machine);
    let machine = machine.map_err(|error| Error::Machine(error.into()))?;
    eusim_device::node::ask_for_names(&mut command);
    if plan.options.mode != crate::Mode::Functional || capture.is_some() {
        eusim_device::node::ask_for_nir(&mut command);
    }
    let engine = Driven::new(&machine, plan, &settings, false, 0);
    if let Some(run) = &mut *engine.lock() {
        run.follows_times &= capture.is_some();
    }
    let ending = eusim_device::node::run(command, machine, Box::new(engine.clone()), capture)?;
    let (mut record, unmet) = engine.finish(ending.status.as_ref().err());
    record.exit = (ending.status.as_ref().ok()).map(|&status| crate::record::Exit {
        status,
        signal: ending.signal.clone(),
    });
    // The exit status is the program's.
    unmet.inspect(|unmet| tracing::warn!("{unmet}"));
    Ok((record, ending))
}
