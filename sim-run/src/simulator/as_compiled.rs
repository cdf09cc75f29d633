//! Runs each dispatch of a rebound run as it was compiled, too, to show what rebinding changed
//! in the cycles and in the results.

use std::sync::Arc;

use eusim_compare::dispatch::{Executed, Role, Work};
use eusim_compare::rebound::{self, TypedBuffer};
use eusim_core::machine::Machine;
use eusim_units::Memory;

use super::{CompiledFor, Mode, Options, Plan, Simulator, Spawning, Submission};
use crate::against::Pair;
use crate::record::{Record, Results};

/// A second GPU, with caches and a clock of its own. What it writes stays out of the run's memory.
pub(super) struct AsCompiled {
    pub simulator: Box<Simulator>,
    last: Option<CompiledDispatch>,
}

/// What a dispatch wrote as it was compiled, until the rebound one has run.
pub(super) struct CompiledDispatch {
    /// It has no memory, since the rebound dispatch needs that to itself.
    executed: Executed,
    typed: Vec<TypedBuffer>,
}

impl CompiledDispatch {
    /// Gives nothing if none of the dispatch's kernels was rebound.
    pub fn compare(&mut self, rebound: &Executed) -> Option<Results> {
        (rebound.kernels.iter()).find_map(|own| own.rebound())?;
        // Both started from this memory, but for the buffers that the rebinder has added to it.
        self.executed.memory = rebound.memory.clone();
        let (good, bad) = (&self.executed, rebound);
        let results = rebound::compare(Pair { good, bad }, &self.typed);
        self.executed.memory = Arc::default();
        Some(results)
    }
}

impl AsCompiled {
    pub fn new(machine: &Machine, plan: &Plan, run: (u64, Option<u64>), is_scenario: bool) -> Self {
        let mode = match plan.options.mode {
            Mode::Sampled => Mode::Sampled,
            _ if !plan.runs_as_compiled => Mode::Functional,
            Mode::Checked => Mode::Timed,
            other => other,
        };
        let plan = Plan {
            monitor: plan.monitor.clone(),
            instruction_limit: plan.instruction_limit,
            warmth: plan.warmth,
            grid: plan.grid,
            ..Options {
                mode,
                ..plan.options
            }
            .into()
        };
        Self {
            simulator: Box::new(Simulator::new(machine, plan, run, is_scenario)),
            last: None,
        }
    }

    pub fn reset(&mut self) {
        self.simulator.reset();
    }

    /// The dispatch that has just run, if the rebound one's results are to be compared with it.
    pub fn take_dispatch(&mut self) -> Option<CompiledDispatch> {
        self.last.take()
    }

    /// Runs dispatch `number`, and leaves `memory` as it is. There is nothing to compare with once
    /// the compiled code has stopped, or if it was compiled for another layout than it would get.
    pub fn submit(
        mut self,
        memory: &mut Memory,
        (number, submission): (u64, &Submission),
        spawning: Option<&mut Spawning>,
    ) -> Option<Self> {
        if submission.role == Role::Leading {
            return Some(self);
        }
        let generation = self.simulator.record().machine.isa.generation;
        let places = |work: &Work| {
            let starts = work.starts(generation).ok()?.into_iter();
            Some(Vec::from_iter(starts.map(|own| own.layout.fields)))
        };
        let assumed = submission.compiled_for.work.as_ref();
        if assumed.is_some_and(|assumed| places(assumed) != places(&submission.work)) {
            return None;
        }
        let compiled = Submission {
            work: submission.work.clone(),
            code: submission.code.clone(),
            role: submission.role,
            compiled_for: CompiledFor {
                symbolic: submission.compiled_for.symbolic.clone(),
                info: submission.compiled_for.info.clone(),
                ..CompiledFor::default()
            },
            rebind: None,
            corrupt: submission.corrupt,
        };
        self.simulator.record().dispatches = number;
        let base = Arc::new(std::mem::take(memory));
        let mut own = Memory::over(&base);
        let keep = &mut |executed: &Executed| {
            self.last = Some(CompiledDispatch {
                executed: executed.without_memory(),
                typed: submission.compiled_for.typed.clone(),
            });
        };
        // Sampling leaves other parts of the outputs unwritten on each side.
        let is_compared = submission.rebind.is_some() && !self.simulator.gpu.options().sampled;
        let witness = is_compared.then_some(keep as &mut dyn FnMut(&Executed));
        let ended = match spawning {
            None => self
                .simulator
                .submit_witnessed(&mut own, (compiled, None), witness),
            Some(Spawning { state, submit }) => {
                let submit = &mut |memory: &Memory, shader| {
                    let rebind = None;
                    submit(memory, shader).map(|callee| Submission { rebind, ..callee })
                };
                let spawning = Some(Spawning { state, submit });
                (self.simulator).submit_witnessed(&mut own, (compiled, spawning), witness)
            }
        };
        drop(own);
        *memory = Arc::into_inner(base).expect("the memory over it is gone");
        ended.ok().map(|_| self)
    }

    pub fn finish(self) -> Box<Record> {
        Box::new(self.simulator.finish())
    }
}
