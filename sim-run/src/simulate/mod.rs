//! Runs a scenario on the engine, and gathers what came of it.

mod arguments;
mod check;
mod compute;
mod draw;
mod driver;
mod heap;
mod images;
mod implicit;
mod mesh;
mod needs;
mod patch_header;
mod printed;
mod push;
mod pushed;
mod rays;
mod rebind;
mod stage_state;
mod state;
mod work;

use std::collections::BTreeMap;
use std::sync::Arc;

use eusim_check::Checker;
use eusim_core::layout::Layout;
use eusim_core::machine::Machine;
use eusim_core::size::{Bytes, Grfs};
use eusim_dispatch::{DispatchError, Gpu, Monitor, Recorder};
use eusim_eu::{Kernel, Observer};
use eusim_isa::analysis::Entry;
use eusim_isa::container::Shader;
use eusim_rebind::Summary;

use crate::outcome::Buffers;
use crate::shown::Shown;
use crate::{Counters, DispatchOutcome, Error, Expectation, Outcome, Picture, Scenario, target};
use driver::{Submission, Work};
pub(crate) use heap::Placed;
pub use printed::Printed;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Timed,
    /// Results and instruction counts, without cycles.
    Functional,
    /// Timed, and with findings.
    Checked,
    /// Timed, but a large compute dispatch runs only in part, and its figures are estimates.
    Sampled,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub mode: Mode,
    /// No result depends on it.
    pub host_threads: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            mode: Mode::default(),
            host_threads: 1,
        }
    }
}

impl Options {
    pub(crate) fn gpu(self, machine: &Machine, seed: u64, instruction_limit: Option<u64>) -> Gpu {
        let defaults = eusim_dispatch::Options::default();
        let options = eusim_dispatch::Options {
            timed: self.mode != Mode::Functional,
            sampled: self.mode == Mode::Sampled,
            host_threads: self.host_threads,
            seed,
            instruction_limit: instruction_limit.unwrap_or(defaults.instruction_limit),
            ..defaults
        };
        Gpu::new(machine.clone(), options)
    }
}

/// Runs a scenario.
pub fn simulate(scenario: &Scenario, options: Options) -> Result<Outcome, Error> {
    simulate_recorded(scenario, options, None, None)
}

/// Leaves each dispatch's timeline with `recorder`.
pub fn simulate_recorded(
    scenario: &Scenario,
    options: Options,
    recorder: Option<&Recorder>,
    monitor: Option<Arc<dyn Monitor>>,
) -> Result<Outcome, Error> {
    let run = |simulation: Result<Simulation, Error>| {
        let mut simulation = simulation?;
        simulation.recorder = recorder.cloned();
        simulation.monitor = monitor.clone();
        simulation.run_in_mode(options)
    };
    let mut simulations = Simulation::all(scenario);
    let mut all = run(simulations.next().expect("a scenario has a shader"))?;
    for simulation in simulations {
        // Only the last width's buffers are kept, so the others make way before it runs.
        all.buffers = Arc::default();
        let Outcome {
            dispatches,
            expectations,
            findings,
            buffers,
            ..
        } = run(simulation)?;
        all.dispatches.extend(dispatches);
        all.expectations.extend(expectations);
        all.findings.extend(findings);
        all.buffers = buffers;
    }
    if options.mode == Mode::Checked {
        all.findings.extend(check::compare_widths(&all.dispatches));
    }
    Ok(all)
}

/// A scenario laid out in memory, with one dispatch programmed.
pub struct Simulation<'a> {
    /// Its program is linked.
    pub shader: Shader,
    pub grfs: Grfs,
    pub layout: Layout,
    pub entry: Entry,
    pub rebinding: Option<Summary>,
    pub monitor: Option<Arc<dyn Monitor>>,
    scenario: &'a Scenario,
    /// Its place among the scenario's.
    number: usize,
    work: Work,
    buffers: Buffers,
    recorder: Option<Recorder>,
}

impl<'a> Simulation<'a> {
    /// One, or one for each width of a fragment shader.
    pub fn all(scenario: &'a Scenario) -> impl Iterator<Item = Result<Self, Error>> {
        let bad = |cause| Error::Input {
            file: scenario.path.clone(),
            cause,
        };
        (0..scenario.shaders.len()).map(move |number| {
            Self::new(scenario, number)
                .and_then(Self::rebound)
                .map_err(bad)
        })
    }

    fn new(scenario: &'a Scenario, number: usize) -> Result<Self, String> {
        let (chosen, generation) = (&scenario.shaders[number], scenario.machine.isa.generation);
        let Submission {
            memory,
            program,
            work,
            buffers,
            loaded,
        } = match (
            &scenario.schema.work,
            &scenario.schema.draw,
            &scenario.schema.rays,
        ) {
            (Some(work), None, None) => compute::submit(scenario, chosen, work)?,
            (None, Some(work), None) => draw::submit(scenario, chosen, work)?,
            (None, None, Some(work)) => rays::submit(scenario, chosen, work)?,
            _ => {
                return Err(
                    "a scenario has either [work], for a compute shader, or [draw], or [rays]"
                        .into(),
                );
            }
        };
        let (layout, grfs, start, always_on) = match &work {
            Work::Compute(state, ..) => (
                state.layout(generation),
                state.grfs,
                state.kernel_start,
                state.right_mask,
            ),
            Work::Draw(draw) | Work::Rays(draw, _) => (
                draw.shaders[0].layout(generation),
                draw.shaders[0].grfs,
                Bytes(0),
                0,
            ),
        };
        let layout = layout.map_err(|error| format!("[state]: {error}"))?;
        let start = program.index_at(start).ok_or_else(|| {
            format!(
                "`state.kernel_start`: no instruction starts at byte {}",
                start.0
            )
        })?;
        let entry = Entry {
            loaded: loaded.into_iter().collect(),
            always_on,
            ..Entry::of_layout(start, &layout)
        };
        let shader = Shader {
            program,
            ..chosen.shader.clone()
        };
        Ok(Self {
            shader,
            grfs,
            layout,
            entry,
            rebinding: None,
            monitor: None,
            scenario,
            number,
            work,
            buffers: Buffers {
                memory,
                places: buffers,
            },
            recorder: None,
        })
    }

    fn run_in_mode(self, options: Options) -> Result<Outcome, Error> {
        if options.mode != Mode::Checked {
            return self.run(options, &());
        }
        let checker = Checker::new(Arc::new(self.shader.program.clone()));
        let contract = self.contract().map_err(|cause| Error::Input {
            file: self.scenario.path.clone(),
            cause,
        })?;
        let mut result = self.run(options, &checker.watch(contract));
        let found = checker.findings();
        match &mut result {
            Ok(outcome)
                if found.is_empty() && !outcome.expectations.iter().all(Expectation::held) =>
            {
                outcome.findings = checker.suspicions()
            }
            Ok(outcome) => outcome.findings = found,
            Err(Error::Run {
                cause, findings, ..
            }) => {
                *findings = if found.is_empty() {
                    Vec::from_iter(cause.finding())
                } else {
                    found
                }
            }
            Err(_) => {}
        }
        result
    }

    pub fn run(mut self, options: Options, observer: &dyn Observer) -> Result<Outcome, Error> {
        let stopped = |cause| Error::Run {
            file: self.scenario.path.clone(),
            cause,
            findings: Vec::new(),
        };
        let (counters, targets) = self.execute(options, observer).map_err(stopped)?;
        let Self {
            shader,
            grfs,
            layout,
            entry,
            rebinding,
            scenario,
            number,
            work,
            buffers,
            ..
        } = self;
        let printed = match work {
            Work::Compute(.., print_buffers) => print_buffers.read(&buffers.memory),
            _ => Printed::default(),
        };
        let is_whole = counters.sampled_groups().is_none();
        let expectations = (scenario.expected.iter())
            .filter(|_| is_whole)
            .map(|(name, expected)| expected.compare(name, number, buffers.pages(name)))
            .collect::<Result<_, _>>()
            .map_err(|error| Error::Input {
                file: scenario.path.clone(),
                cause: error.to_string(),
            })?;
        Ok(Outcome {
            machine: scenario.machine.clone(),
            dispatches: vec![DispatchOutcome {
                shader,
                grfs,
                layout,
                entry,
                rebinding,
                counters,
                targets,
            }],
            expectations,
            findings: Vec::new(),
            printed,
            buffers: Arc::new(buffers),
        })
    }

    fn execute(
        &mut self,
        options: Options,
        observer: &dyn Observer,
    ) -> Result<(Counters, BTreeMap<u8, Picture>), DispatchError> {
        let (
            Scenario {
                machine, schema, ..
            },
            memory,
        ) = (self.scenario, &mut self.buffers.memory);
        let kernel = Kernel::new(Arc::new(self.shader.program.clone()), Bytes(0), machine);
        let mut gpu = options.gpu(machine, schema.seed, schema.instruction_limit);
        gpu.record(self.recorder.clone());
        gpu.monitor(self.monitor.clone());
        let (name, layout) = (&self.shader.name, &self.layout);
        let title = format!("{name}, {}, {}", layout.stage, layout.simd);
        let _shown = Shown::new(self.monitor.clone(), &title);
        match &self.work {
            Work::Compute(state, ..) => Ok((
                gpu.dispatch(memory, &kernel, state, observer)?.into(),
                BTreeMap::new(),
            )),
            Work::Draw(draw) | Work::Rays(draw, _) => {
                gpu.corrupt(schema.state.corruption(draw, machine.isa.generation));
                let code = (&kernel, observer);
                let mut counters = match &self.work {
                    Work::Rays(_, launch) => {
                        launch.run(&mut gpu, memory, &draw.shaders[0], code)?
                    }
                    _ => gpu.draw(memory, draw, &[code])?,
                };
                let targets =
                    target::pictures(memory, &self.shader.program, &draw.shaders[0].bindings)?;
                Ok((
                    Counters::of_draw(counters.kernels.remove(0), counters.timing, machine),
                    targets,
                ))
            }
        }
    }
}
