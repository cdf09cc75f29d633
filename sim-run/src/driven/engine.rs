//! Runs what the command streamer asks for on the simulated GPU.

mod bindless;
mod rehearsal;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use eusim_check::trace::{TooManyIds, Trace, Tracer};
use eusim_check::{Contract, Table, Watch};
use eusim_core::bindless::Bindless;
use eusim_core::counters::Statistics;
use eusim_core::dispatch::ComputeDispatch;
use eusim_core::draw::Draw;
use eusim_core::machine::Machine;
use eusim_core::state::Stage;
use eusim_device::{EarlyStop, Engine, EngineError, KernelFinder, LoadedKernel};
use eusim_dispatch::{DispatchError, Gpu, Timeline};
use eusim_eu::Observer;
use eusim_units::Memory;
use eusim_units::timing::Cycle;

use super::log::{Part, Start, name_of};
use super::rebinder::{Bound, Rebinder};
use super::widths::Comparer;
use super::{Log, Plan, overrides};
use crate::scenario::schema::{Settings, State};
use crate::shown::Shown;
use crate::target::{self, Target};
use crate::{Counters, Mode, Options};

pub(super) struct Simulator {
    /// The dispatches before the chosen one are functional, and those after it are left out.
    pub hurries_to_chosen: bool,
    plan: Plan,
    state: State,
    /// In the plan's mode, functional, and for rehearsals, which must not move the others' clocks.
    gpus: [Gpu; 3],
    comparer: Comparer,
    rebinder: Rebinder,
    log: Arc<Mutex<Log>>,
}

/// How one dispatch is run.
struct Turn {
    number: u64,
    /// Names the dispatch and its kernels.
    title: String,
    _shown: Shown,
    is_hurried: bool,
    is_checked: bool,
    is_chosen: bool,
    takes_state: bool,
}

/// What looks on as a kernel runs.
enum Onlooker {
    None,
    Checker(Watch),
    Tracer(Tracer),
}

impl Onlooker {
    fn observer(&self) -> &dyn Observer {
        match self {
            Self::None => &(),
            Self::Checker(watch) => watch,
            Self::Tracer(tracer) => tracer,
        }
    }

    fn trace(self) -> Option<Trace> {
        match self {
            Self::Tracer(tracer) => tracer.finish(),
            _ => None,
        }
    }
}

impl Plan {
    /// The kernel's place in the log, and what is to watch it.
    fn enlist(
        &self,
        log: &mut Log,
        bound: &Bound,
        start: Start,
        contract: Option<Contract>,
    ) -> Result<(usize, Onlooker), TooManyIds> {
        let index = log.kernel(bound, start, self.options.mode == Mode::Checked);
        let record = &log.kernels[index];
        let shown = self
            .shown
            .filter(|_| self.chosen.unwrap_or(0) == log.dispatches);
        let onlooker = match (record.checker.as_ref().zip(contract), shown) {
            (Some((checker, contract)), _) => Onlooker::Checker(checker.watch(contract)),
            (_, Some(choice)) => Onlooker::Tracer(Tracer::new(choice, record.layout.clone())?),
            _ => Onlooker::None,
        };
        Ok((index, onlooker))
    }
}

impl Simulator {
    pub fn new(machine: &Machine, plan: Plan, settings: Settings, log: Arc<Mutex<Log>>) -> Self {
        let hurried = Options {
            mode: Mode::Functional,
            ..plan.options
        };
        let gpus = [plan.options, hurried, hurried].map(|options| {
            let mut gpu = options.gpu(machine, settings.seed, settings.instruction_limit);
            gpu.monitor(plan.monitor.clone());
            gpu
        });
        Self {
            hurries_to_chosen: false,
            plan,
            state: settings.state,
            gpus,
            comparer: Comparer::default(),
            rebinder: Rebinder::new(machine, settings.rebind),
            log,
        }
    }

    fn log(&self) -> MutexGuard<'_, Log> {
        self.log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn turn<'a>(&self, kernels: impl IntoIterator<Item = (Stage, &'a Arc<LoadedKernel>)>) -> Turn {
        let number = self.log().dispatches;
        let names = kernels
            .into_iter()
            .map(|(stage, code)| name_of(code, stage));
        let names = Vec::from_iter(names).join(", ");
        let title = match names.is_empty() {
            true => format!("dispatch {number}"),
            false => format!("dispatch {number}, of {names}"),
        };
        let is_chosen = self.plan.chosen == Some(number);
        let is_hurried = self.hurries_to_chosen && self.plan.chosen.is_some() && !is_chosen;
        Turn {
            number,
            _shown: Shown::new(self.plan.monitor.clone(), &title),
            title,
            is_hurried,
            is_checked: self.plan.options.mode == Mode::Checked && !is_hurried,
            is_chosen,
            takes_state: is_chosen || self.plan.chosen.is_none(),
        }
    }

    fn kernel(
        &self,
        bound: &Bound,
        start: Start,
        contract: Option<Contract>,
    ) -> Result<(usize, Onlooker), TooManyIds> {
        self.plan.enlist(&mut self.log(), bound, start, contract)
    }

    /// In a check, what stops a dispatch may be a finding too.
    fn failed(&self, turn: &Turn, error: impl Into<DispatchError>) -> EngineError {
        let (error, mut log) = (error.into(), self.log());
        let message = format!("{error}\n  in {}", turn.title);
        log.fatal = error.finding().filter(|_| turn.is_checked);
        if let DispatchError::Interrupted { .. } = error {
            log.interrupted = Some(message.clone());
        }
        message.into()
    }

    fn gpu(&mut self, turn: &Turn) -> &mut Gpu {
        let gpu = &mut self.gpus[usize::from(turn.is_hurried)];
        gpu.record(self.plan.recorder.clone().filter(|_| turn.takes_state));
        gpu
    }

    /// Logs the timeline of the dispatch that has just ended or stopped, if it was recorded.
    fn timeline(&self, kernels: &[usize]) -> Option<Timeline> {
        let mut timeline = self.plan.recorder.as_ref()?.take().pop()?;
        self.log().record(kernels, &mut timeline);
        Some(timeline)
    }

    fn profile(&self, turn: &Turn, parts: &[Part], timeline: Option<Timeline>) {
        if self.plan.recorder.is_some() && turn.takes_state {
            self.log().profile(parts, timeline.as_ref());
        }
    }

    /// Lays the user's choices over a walker's state. Gives the code that runs, its place in the log,
    /// and what is to watch it.
    fn walked(
        &mut self,
        turn: &Turn,
        memory: &mut Memory,
        loaded: &Arc<LoadedKernel>,
        state: &mut ComputeDispatch,
    ) -> Result<(Bound, usize, Onlooker), EngineError> {
        let programmed = state.clone();
        let mut bound = Bound::as_compiled(loaded);
        if turn.takes_state {
            overrides::apply(&self.state, state, loaded.kernel.program())?;
            bound = self.rebinder.dispatch(loaded, state, memory);
        }
        let loaded = &bound.loaded;
        let layout_of = |state: &ComputeDispatch| {
            state
                .layout(loaded.kernel.program().isa.generation)
                .map_err(|error| self.failed(turn, error))
        };
        let delivery = |state: &ComputeDispatch| {
            layout_of(state).map(|layout| {
                Contract::of_dispatch(layout, state, Table::opaque(state.indirect_data), memory)
            })
        };
        let mut contract = turn.is_checked.then(|| delivery(state)).transpose()?;
        // Once the user has changed the state, the driver's stands for what the kernel assumes.
        let is_same_code = state.kernel_start == programmed.kernel_start && !bound.is_rebound();
        if let Some(contract) = contract
            .as_mut()
            .filter(|_| *state != programmed && is_same_code)
        {
            contract.assume(&delivery(&programmed)?);
        }
        let start = Start {
            layout: layout_of(state)?,
            at: state.kernel_start,
            grfs: state.grfs,
            always_on: state.right_mask,
        };
        let (kernel, onlooker) = self.kernel(&bound, start, contract)?;
        Ok((bound, kernel, onlooker))
    }

    fn ended(&self, turn: &Turn, elapsed: Cycle) -> Result<Cycle, EngineError> {
        if turn.is_chosen && self.hurries_to_chosen {
            Err(EarlyStop.into())
        } else {
            Ok(elapsed)
        }
    }
}

impl Engine for Simulator {
    fn dispatch(
        &mut self,
        memory: &mut Memory,
        loaded: &Arc<LoadedKernel>,
        mut state: ComputeDispatch,
    ) -> Result<Cycle, EngineError> {
        let turn = self.turn([(Stage::Cs, loaded)]);
        let loaded = &rehearsal::with_targets(&mut self.gpus[2], memory, loaded, &state);
        let (bound, kernel, onlooker) = self.walked(&turn, memory, loaded, &mut state)?;
        let loaded = &bound.loaded;
        let gpu = self.gpu(&turn);
        let started = gpu.clock();
        let counters = gpu.dispatch(memory, &loaded.kernel, &state, onlooker.observer());
        let elapsed = gpu.clock() - started;
        self.rebinder.finish(memory);
        self.log().traces.extend(onlooker.trace());
        let timeline = self.timeline(&[kernel]);
        let counters = counters.map_err(|error| self.failed(&turn, error))?;
        let cycles = counters.timing.map(|timing| timing.cycles);
        let parts = vec![Part {
            kernel,
            counters: counters.into(),
            targets: BTreeMap::new(),
        }];
        self.profile(&turn, &parts, timeline);
        self.log().dispatch(parts, cycles, turn.is_chosen);
        self.ended(&turn, elapsed)
    }

    fn spawn(
        &mut self,
        memory: &mut Memory,
        root: (&Arc<LoadedKernel>, ComputeDispatch),
        state: Bindless,
        find: KernelFinder,
    ) -> Result<Cycle, EngineError> {
        self.spawn_from(memory, root, &state, find)
    }

    fn draw(
        &mut self,
        memory: &mut Memory,
        loaded: &[Arc<LoadedKernel>],
        mut draw: Draw,
    ) -> Result<(Cycle, Statistics), EngineError> {
        let stages = draw.shaders.iter().map(|shader| shader.payload.stage());
        let turn = self.turn(stages.zip(loaded));
        let generation = self.gpus[0].machine().isa.generation;
        let programmed = turn.is_checked.then(|| draw.clone());
        let mut bound = Vec::from_iter(loaded.iter().map(Bound::as_compiled));
        if turn.takes_state {
            self.state.apply_to_draw(&mut draw)?;
            bound = self.rebinder.draw(loaded, &mut draw, memory);
        }
        let mut contracts = Vec::new();
        if let Some(programmed) = programmed {
            let delivery = |draw| {
                Contract::of_draw(generation, draw, memory)
                    .map_err(|error| self.failed(&turn, error))
            };
            contracts = delivery(&draw)?;
            if programmed.shaders != draw.shaders {
                (contracts.iter_mut().zip(delivery(&programmed)?).zip(&bound))
                    .filter(|(_, bound)| !bound.is_rebound())
                    .for_each(|((contract, assumed), _)| contract.assume(&assumed));
            }
        }
        let (mut contracts, mut known) = (contracts.into_iter(), Vec::new());
        for (shader, bound) in draw.shaders.iter().zip(&bound) {
            let layout = shader
                .layout(generation)
                .map_err(|error| self.failed(&turn, error))?;
            let start = Start {
                layout,
                at: shader.kernel_start,
                grfs: shader.grfs,
                always_on: 0,
            };
            known.push(self.kernel(bound, start, contracts.next())?);
        }
        let watched = bound.iter().zip(&known);
        let kernels: Vec<_> = watched
            .map(|(bound, (_, onlooker))| (&bound.loaded.kernel, onlooker.observer()))
            .collect();
        if turn.is_checked {
            let records = Vec::from_iter(known.iter().map(|&(record, _)| record));
            let found = self
                .comparer
                .compare(&mut self.gpus[1], memory, &draw, &kernels, &records);
            self.log().disagreements.extend(found);
        }
        let corruption = self.state.corruption(&draw, generation);
        let gpu = self.gpu(&turn);
        let started = gpu.clock();
        gpu.corrupt(corruption.filter(|_| turn.takes_state));
        let counters = gpu.draw(memory, &draw, &kernels);
        self.rebinder.finish(memory);
        let (known, onlookers): (Vec<_>, Vec<_>) = known.into_iter().unzip();
        self.log()
            .traces
            .extend(onlookers.into_iter().filter_map(Onlooker::trace));
        let timeline = self.timeline(&known);
        let gpu = &self.gpus[usize::from(turn.is_hurried)];
        let counters = counters.map_err(|error| self.failed(&turn, error))?;
        let (elapsed, timing) = (gpu.clock() - started, counters.timing);
        let mut parts = Vec::new();
        for (place, kernel) in counters
            .kernels
            .into_iter()
            .enumerate()
            .filter(|(_, kernel)| kernel.threads > 0)
        {
            let (program, bindings) = (
                loaded[place].kernel.program(),
                &draw.shaders[place].bindings,
            );
            if turn.takes_state && self.plan.keeps_pictures {
                let targets = Target::all(memory, program, bindings)?;
                self.log()
                    .last_targets
                    .update(turn.number, targets, memory)?;
            }
            let targets = match turn.is_chosen {
                true => target::pictures(memory, program, bindings)?,
                false => BTreeMap::new(),
            };
            parts.push(Part {
                kernel: known[place],
                counters: Counters::of_draw(kernel, timing, gpu.machine()),
                targets,
            });
        }
        let cycles = timing.map(|timing| timing.cycles);
        self.profile(&turn, &parts, timeline);
        self.log().dispatch(parts, cycles, turn.is_chosen);
        Ok((self.ended(&turn, elapsed)?, counters.statistics))
    }
}
