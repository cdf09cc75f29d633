//! Fits a shader to a budget of registers, pass by pass, and has each pass's work proved.

use std::collections::{BTreeMap, BTreeSet};

use eusim_core::machine::Machine;
use eusim_core::size::{Bytes, Grfs};
use eusim_isa::Program;
use eusim_isa::analysis::{Entry, Live};

use crate::analysis::Analysis;
use crate::edit::Edited;
use crate::emit::Emitter;
use crate::pull::LoadSites;
use crate::repeat::Repeater;
use crate::schedule::{Scheduler, displaced};
use crate::unspill::unspill;
use crate::variables::Variables;
use crate::verify::{AllocationProof, OrderProof, RepeatProof};
use crate::{Added, Compiler, Refusal, allocate, scoreboard, transfers};

/// A shader whose loads have been added, ready to be allocated for any budget.
pub struct Binder<'a> {
    pub machine: &'a Machine,
    pub analysis: &'a Analysis<'a>,
    pub live: &'a [Live],
    pub loads: &'a LoadSites,
    pub deliveries: BTreeMap<usize, usize>,
    /// The state in which the new code starts.
    pub entry: Entry,
    pub compiler: Compiler,
    /// The registers that the compiler had.
    pub compiled_for: Grfs,
    /// The registers that the dispatcher fills.
    pub payload: Grfs,
    /// The scratch space that the old code uses in each thread.
    pub scratch: Bytes,
}

pub struct Bound {
    pub program: Program,
    pub origins: Vec<Option<usize>>,
    pub added: Added,
    pub scratch: Bytes,
}

/// A program between two passes, still in the old code's registers.
#[derive(Clone, Copy)]
struct Code<'a> {
    analysis: &'a Analysis<'a>,
    live: &'a [Live],
}

impl Bound {
    /// Makes the origins refer to the program from which `earlier` was made.
    fn after(mut self, earlier: &Edited) -> Self {
        (self.origins.iter_mut()).for_each(|at| *at = at.and_then(|at| earlier.origins[at]));
        self
    }
}

impl Binder<'_> {
    pub fn bind(&self, budget: Grfs) -> Result<Bound, Refusal> {
        if self.payload > budget {
            return Err(Refusal::PayloadOverBudget {
                payload: self.payload,
                budget,
            });
        }
        let code = Code {
            analysis: self.analysis,
            live: self.live,
        };
        let mut bound = match self.unspill(code, budget) {
            // An address or a descriptor that has moved far from its use may no longer be traced.
            Err(Refusal::Instruction { .. }) => self.allocate(code, budget),
            bound => bound,
        }?;
        let own = bound.origins.iter().flatten().copied();
        bound.added.reordered = displaced(own.filter(|&at| !self.loads.holds(at)));
        Ok(bound)
    }

    /// Analyses the program that a pass has made, and hands it to `rest`.
    fn with(
        &self,
        edited: &Edited,
        rest: impl FnOnce(Code) -> Result<Bound, Refusal>,
    ) -> Result<Bound, Refusal> {
        let analysis = &Analysis::new(&edited.program, self.analysis.entry)?;
        let live = &analysis.liveness().around;
        Ok(rest(Code { analysis, live })?.after(edited))
    }

    fn unspill(&self, old: Code, budget: Grfs) -> Result<Bound, Refusal> {
        let unspilled = match budget > self.compiled_for && self.scratch > Bytes(0) {
            true => unspill(old.analysis, old.live)?,
            false => None,
        };
        let Some(unspilled) = unspilled else {
            return self.repeat(old, self.loads, budget);
        };
        let loads = self.loads.within(&unspilled.edited);
        let mut bound = self.with(&unspilled.edited, |new| self.repeat(new, &loads, budget))?;
        bound.added.unspilled = unspilled.messages;
        Ok(bound)
    }

    fn repeat(&self, old: Code, loads: &LoadSites, budget: Grfs) -> Result<Bound, Refusal> {
        let constants = &loads.constants;
        let Some(repeated) =
            Repeater::repeat(self.machine, (old.analysis, old.live), constants, budget)?
        else {
            let is_added = Vec::from_iter((0..old.live.len()).map(|at| loads.holds(at)));
            return self.schedule(old, &is_added, budget);
        };
        let origins = repeated.edited.origins.iter().zip(&repeated.is_load);
        let is_added = origins.map(|(at, &own)| own || at.is_some_and(|at| loads.holds(at)));
        let mut bound = self.with(&repeated.edited, |new| {
            let proof = RepeatProof {
                old: old.analysis.listing(),
                live: old.live,
                new: &repeated.edited.program,
                steps: &repeated.steps,
                constant_loads: &BTreeSet::from_iter(constants.iter().cloned().flatten()),
            };
            proof.check()?;
            self.schedule(new, &Vec::from_iter(is_added), budget)
        })?;
        bound.added.recomputed = repeated.recomputed;
        Ok(bound)
    }

    fn schedule(&self, old: Code, is_added: &[bool], budget: Grfs) -> Result<Bound, Refusal> {
        let scheduler = Scheduler {
            machine: self.machine,
            analysis: old.analysis,
            is_added,
            limit: Some((old.live, budget)),
        };
        let Some(scheduled) = scheduler.schedule()? else {
            return self.allocate(old, budget);
        };
        prove_order(old.analysis, &scheduled)?;
        self.with(&scheduled, |new| self.allocate(new, budget))
    }

    /// The code in its new registers, with what was added to it, and the end of its scratch space.
    fn emit(&self, old: Code, budget: Grfs) -> Result<(Edited, Added, Bytes), Refusal> {
        let (Code { analysis, live }, deliveries) = (old, &self.deliveries);
        let variables = &Variables::new(analysis, live);
        let mut allocation = allocate::allocate(analysis, variables, deliveries, budget)?;
        let transfers = transfers::plan((analysis, live), variables, &mut allocation, budget);
        let mut emitter = Emitter::new(analysis, variables, &allocation, self.scratch)?;
        let emitted = emitter.emit(&transfers, deliveries, budget)?;
        Ok((emitted, emitter.added, emitter.scratch))
    }

    fn allocate(&self, old: Code, budget: Grfs) -> Result<Bound, Refusal> {
        let (emitted, added, scratch) = self.emit(old, budget)?;
        let new = Analysis::new(&emitted.program, &self.entry)?;
        let proof = AllocationProof {
            old: old.analysis.listing(),
            live: old.live,
            new: new.listing(),
            origins: &emitted.origins,
            deliveries: &self.deliveries,
            budget: Some(budget),
            scratch: self.scratch..scratch,
        };
        proof.check()?;
        let has_fills = added.fills > 0;
        let is_added = Vec::from_iter(emitted.origins.iter().map(|at| has_fills && at.is_none()));
        let Edited { program, origins } = self.finish(&new, &is_added)?;
        let bound = Bound {
            program,
            origins,
            added,
            scratch,
        };
        Ok(bound.after(&emitted))
    }

    /// Hides the fills of allocated code, and writes its scoreboard's annotations.
    fn finish(&self, allocated: &Analysis, is_added: &[bool]) -> Result<Edited, Refusal> {
        let scheduler = Scheduler {
            machine: self.machine,
            analysis: allocated,
            is_added,
            limit: None,
        };
        let scheduled = scheduler.schedule()?;
        let caps = allocated.program.isa.generation.caps();
        let finished = match (scheduled, caps.has_software_scoreboard) {
            (None, false) => return Ok(Edited::unchanged(allocated.program)),
            (Some(scheduled), false) => scheduled,
            (None, true) => scoreboard::annotate(allocated, self.compiler)?,
            (Some(scheduled), true) => {
                let analysis = Analysis::new(&scheduled.program, &self.entry)?;
                let mut annotated = scoreboard::annotate(&analysis, self.compiler)?;
                let origins = annotated.origins.iter_mut();
                origins.for_each(|at| *at = at.and_then(|at| scheduled.origins[at]));
                annotated
            }
        };
        prove_order(allocated, &finished)?;
        Ok(finished)
    }
}

fn prove_order(old: &Analysis, edited: &Edited) -> Result<(), Refusal> {
    let proof = OrderProof {
        old: old.listing(),
        new: &edited.program,
        origins: &edited.origins,
    };
    Ok(proof.check()?)
}
