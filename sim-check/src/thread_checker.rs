//! The observer of one thread, which checks each instruction before the engine executes it.

use std::sync::Arc;

use eusim_eu::{LanesOn, Registers, ThreadObserver};
use eusim_isa::InstIndex;

use crate::hazards::Cursor;
use crate::lock::lock;
use crate::plan::Plan;
use crate::step::Step;
use crate::thread::Thread;
use crate::{Contract, Shared};

pub(crate) struct ThreadChecker {
    pub shared: Arc<Shared>,
    pub contract: Arc<Contract>,
    pub thread: Thread,
    pub cursor: Cursor,
    pub previous: Option<InstIndex>,
    /// As the dispatch's [`Watch`](crate::Watch) has it.
    pub is_usual: bool,
}

impl ThreadObserver for ThreadChecker {
    fn before(&mut self, index: InstIndex, registers: &mut Registers, on: u32) {
        self.check(index, registers, on);
    }

    fn pass(&mut self, first: InstIndex, on: LanesOn) -> u32 {
        if !self.is_usual || self.previous == Some(first) || !self.thread.unread.is_empty() {
            return 0;
        }
        let mut next = first.0;
        for on in on {
            if self.pass_one(InstIndex(next), on).is_none() {
                break;
            }
            next += 1;
        }
        if next > first.0 {
            self.previous = Some(InstIndex(next - 1));
        }
        next - first.0
    }
}

impl ThreadChecker {
    /// Takes the usual instruction: it sends nothing, all that it could read is defined, and it has
    /// been free of hazards in this state before. Gives `None` to leave it to [`Self::check`].
    #[inline(always)]
    fn pass_one(&mut self, index: InstIndex, on: u32) -> Option<()> {
        let (shared, thread) = (&*self.shared, &mut self.thread);
        let plan = shared.plans.get(index.get())?.get()?.as_deref()?;
        if plan.end > thread.end || !thread.shadow.has_all(plan.inputs.as_ref()?) {
            return None;
        }
        let state = match &shared.hazards {
            Some(graph) => Some(self.cursor.next(graph, (index, on != 0))?),
            None => None,
        };
        if on != 0 {
            thread.shadow.define_results(plan, on).then_some(())?;
            thread.header_writers.step(index, plan);
        }
        if let (Some(state), Cursor::At(own)) = (state, &mut self.cursor) {
            *own = state;
        }
        Some(())
    }

    #[inline(always)]
    fn check(&mut self, index: InstIndex, registers: &mut Registers, on: u32) {
        let Shared {
            program,
            plans,
            latest_plans,
            hazards,
            ..
        } = &*self.shared;
        let instruction = &program.instructions[index.get()].1;
        // Only an instruction that was blocked, and did nothing, runs twice in a row.
        if self.previous.replace(index) == Some(index) {
            return;
        }
        let resolved;
        let fixed = || Plan::fixed(program.isa.generation, instruction).map(Box::new);
        let plan = match plans[index.get()].get_or_init(fixed) {
            Some(plan) => &**plan,
            None => {
                resolved = latest_plans[index.get()].resolve(
                    program.isa.generation,
                    instruction,
                    registers,
                    on,
                );
                &*resolved
            }
        };
        let mut step = Step {
            program,
            contract: &self.contract,
            index,
            instruction,
            registers,
            thread: &mut self.thread,
        };
        if let Some(graph) = hazards
            && !self.cursor.follow(graph, (index, on != 0))
            && let Some(hazard) = self.cursor.issue(graph, index, instruction, plan, on)
        {
            step.report_hazard(&hazard);
        }
        match self.contract.spoils.get(index.get()) {
            _ if on == 0 => {}
            Some(spoils) if !spoils.is_empty() => step.run_spoilt(plan, on, spoils),
            _ => step.run(plan, on),
        }
    }
}

impl Drop for ThreadChecker {
    fn drop(&mut self) {
        if !self.thread.report.is_empty() {
            lock(&self.shared.report).merge(std::mem::take(&mut self.thread.report));
        }
    }
}
