//! Allocates a shader's registers for a budget, writes the new code, and has it verified.

use std::collections::BTreeMap;

use eusim_core::size::{Bytes, Grfs};
use eusim_isa::Program;
use eusim_isa::analysis::{Entry, Live};

use crate::analysis::Analysis;
use crate::edit::Edited;
use crate::emit::Emitter;
use crate::variables::Variables;
use crate::{Added, Refusal, allocate, scoreboard, verify};

/// A shader whose loads have been added, ready to be allocated for any budget.
pub struct Binder<'a> {
    pub analysis: &'a Analysis<'a>,
    pub live: &'a [Live],
    pub variables: Variables,
    pub deliveries: BTreeMap<usize, usize>,
    /// The state in which the new code starts.
    pub entry: Entry,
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

impl Binder<'_> {
    pub fn bind(&self, budget: Grfs) -> Result<Bound, Refusal> {
        let Self {
            analysis,
            live,
            variables,
            deliveries,
            entry,
            payload,
            ..
        } = self;
        if *payload > budget {
            return Err(Refusal::PayloadOverBudget {
                payload: *payload,
                budget,
            });
        }
        let allocation = allocate::allocate(analysis, variables, deliveries, budget)?;
        let mut emitter = Emitter::new(analysis, variables, &allocation, self.scratch)?;
        let Edited {
            mut program,
            mut origins,
        } = emitter.emit(live, deliveries, budget)?;
        if program.isa.generation.caps().has_software_scoreboard {
            let annotated = scoreboard::annotate(&Analysis::new(&program, entry)?)?;
            origins = annotated.origins.iter().map(|&at| origins[at?]).collect();
            program = annotated.program;
        }
        let verifier = verify::Verifier {
            old: analysis,
            live,
            new: &Analysis::new(&program, entry)?,
            origins: &origins,
            deliveries,
            budget,
            scratch: self.scratch..emitter.scratch,
        };
        verifier.verify()?;
        Ok(Bound {
            program,
            origins,
            added: emitter.added,
            scratch: emitter.scratch,
        })
    }
}
