//! Fits a shader to a budget of registers, pass by pass, and has each pass's work proved.

use std::borrow::Cow;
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

/// The passes that come before the final order and the annotations, in their order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    Unspill,
    Repeat,
    Schedule,
    Allocate,
}

/// What the passes hand on, besides the program.
struct Progress<'a> {
    next: Pass,
    budget: Grfs,
    loads: Cow<'a, LoadSites>,
    /// Whether each instruction is one that rebinding has added, for the scheduler.
    is_added: Vec<bool>,
    added: Added,
    /// The end of the scratch space.
    scratch: Bytes,
}

impl Edited {
    /// Makes the origins refer to an `earlier` program, given the origins of the one in between.
    fn after(mut self, earlier: Option<&[Option<usize>]>) -> Self {
        if let Some(earlier) = earlier {
            (self.origins.iter_mut()).for_each(|at| *at = at.and_then(|at| earlier[at]));
        }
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
        let mut bound = match self.bind_from(Pass::Unspill, budget) {
            // An address or a descriptor that has moved far from its use may no longer be traced.
            Err(Refusal::Instruction { .. }) => self.bind_from(Pass::Allocate, budget),
            bound => bound,
        }?;
        let own = bound.origins.iter().flatten().copied();
        bound.added.reordered = displaced(own.filter(|&at| !self.loads.holds(at)));
        Ok(bound)
    }

    /// Runs the passes from `first` on. A long program's analysis is large, so each is freed
    /// before the next is made.
    fn bind_from(&self, first: Pass, budget: Grfs) -> Result<Bound, Refusal> {
        let mut progress = Progress {
            next: first,
            budget,
            loads: Cow::Borrowed(self.loads),
            is_added: Vec::new(),
            added: Added::default(),
            scratch: self.scratch,
        };
        let mut edited: Option<Edited> = None;
        let emitted;
        let allocated = loop {
            let (analysis, live);
            let old = match &edited {
                None => Code {
                    analysis: self.analysis,
                    live: self.live,
                },
                Some(edited) => {
                    analysis = Analysis::new(&edited.program, self.analysis.entry)?;
                    live = analysis.liveness().around;
                    Code {
                        analysis: &analysis,
                        live: &live,
                    }
                }
            };
            match self.edit(old, &mut progress)? {
                Some(next) => {
                    edited = Some(next.after(edited.as_ref().map(|own| &own.origins[..])))
                }
                None => {
                    emitted = self.emit(old, &mut progress)?;
                    break self.prove_allocation(old, &emitted, &progress)?;
                }
            }
        };
        let earlier = edited.map(|edited| edited.origins);
        // The last scheduler hides the waits for fills.
        let has_fills = progress.added.fills > 0;
        let is_added = Vec::from_iter(emitted.origins.iter().map(|at| has_fills && at.is_none()));
        let scheduler = Scheduler {
            machine: self.machine,
            analysis: &allocated,
            is_added: &is_added,
            limit: None,
        };
        let finished = match scheduler.schedule()? {
            None => self.annotate(&allocated)?.after(Some(&emitted.origins)),
            Some(scheduled) => {
                prove_order(&allocated, &scheduled)?;
                drop(allocated);
                let scheduled = scheduled.after(Some(&{ emitted }.origins));
                let analysis = Analysis::new(&scheduled.program, &self.entry)?;
                self.annotate(&analysis)?.after(Some(&scheduled.origins))
            }
        };
        let Edited { program, origins } = finished.after(earlier.as_deref());
        Ok(Bound {
            program,
            origins,
            added: progress.added,
            scratch: progress.scratch,
        })
    }

    /// Runs passes until one changes the program, or gives `None` once it is the allocator's turn.
    fn edit(&self, old: Code, progress: &mut Progress) -> Result<Option<Edited>, Refusal> {
        loop {
            let edited;
            (edited, progress.next) = match progress.next {
                Pass::Unspill => (self.unspill(old, progress)?, Pass::Repeat),
                Pass::Repeat => (self.repeat(old, progress)?, Pass::Schedule),
                Pass::Schedule => (self.schedule(old, progress)?, Pass::Allocate),
                Pass::Allocate => return Ok(None),
            };
            if edited.is_some() {
                return Ok(edited);
            }
        }
    }

    fn unspill(&self, old: Code, progress: &mut Progress) -> Result<Option<Edited>, Refusal> {
        if progress.budget <= self.compiled_for || self.scratch == Bytes(0) {
            return Ok(None);
        }
        Ok(unspill(old.analysis, old.live)?.map(|unspilled| {
            progress.loads = Cow::Owned(self.loads.within(&unspilled.edited));
            progress.added.unspilled = unspilled.messages;
            unspilled.edited
        }))
    }

    fn repeat(&self, old: Code, progress: &mut Progress) -> Result<Option<Edited>, Refusal> {
        let (loads, budget) = (&*progress.loads, progress.budget);
        let constants = &loads.constants;
        let Some(repeated) =
            Repeater::repeat(self.machine, (old.analysis, old.live), constants, budget)?
        else {
            progress.is_added = (0..old.live.len()).map(|at| loads.holds(at)).collect();
            return Ok(None);
        };
        let proof = RepeatProof {
            old: old.analysis.listing(),
            live: old.live,
            new: &repeated.edited.program,
            steps: &repeated.steps,
            constant_loads: &BTreeSet::from_iter(constants.iter().cloned().flatten()),
        };
        proof.check()?;
        let origins = repeated.edited.origins.iter().zip(&repeated.is_load);
        let is_added = origins.map(|(at, &own)| own || at.is_some_and(|at| loads.holds(at)));
        (progress.is_added, progress.added.recomputed) = (is_added.collect(), repeated.recomputed);
        Ok(Some(repeated.edited))
    }

    fn schedule(&self, old: Code, progress: &Progress) -> Result<Option<Edited>, Refusal> {
        let scheduler = Scheduler {
            machine: self.machine,
            analysis: old.analysis,
            is_added: &progress.is_added,
            limit: Some((old.live, progress.budget)),
        };
        let scheduled = scheduler.schedule()?;
        if let Some(scheduled) = &scheduled {
            prove_order(old.analysis, scheduled)?;
        }
        Ok(scheduled)
    }

    /// The code in its new registers.
    fn emit(&self, old: Code, progress: &mut Progress) -> Result<Edited, Refusal> {
        let (Code { analysis, live }, deliveries, budget) =
            (old, &self.deliveries, progress.budget);
        let variables = &Variables::new(analysis, live);
        let mut allocation = allocate::allocate(analysis, variables, deliveries, budget)?;
        let transfers = transfers::plan((analysis, live), variables, &mut allocation, budget);
        let mut emitter = Emitter::new(analysis, variables, &allocation, self.scratch)?;
        let emitted = emitter.emit(&transfers, deliveries, budget)?;
        progress.added = Added {
            unspilled: progress.added.unspilled,
            recomputed: progress.added.recomputed,
            ..emitter.added
        };
        progress.scratch = emitter.scratch;
        Ok(emitted)
    }

    /// Gives the analysis of the `emitted` code, once that is proved to do what the old code does.
    fn prove_allocation<'e>(
        &'e self,
        old: Code,
        emitted: &'e Edited,
        progress: &Progress,
    ) -> Result<Analysis<'e>, Refusal> {
        let new = Analysis::new(&emitted.program, &self.entry)?;
        let proof = AllocationProof {
            old: old.analysis.listing(),
            live: old.live,
            new: new.listing(),
            origins: &emitted.origins,
            deliveries: &self.deliveries,
            budget: Some(progress.budget),
            scratch: self.scratch..progress.scratch,
        };
        proof.check()?;
        Ok(new)
    }

    /// Writes the annotations of allocated code, where its scoreboard is in software.
    fn annotate(&self, allocated: &Analysis) -> Result<Edited, Refusal> {
        if !allocated
            .program
            .isa
            .generation
            .caps()
            .has_software_scoreboard
        {
            return Ok(Edited::unchanged(allocated.program));
        }
        let annotated = scoreboard::annotate(allocated, self.compiler)?;
        prove_order(allocated, &annotated)?;
        Ok(annotated)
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
