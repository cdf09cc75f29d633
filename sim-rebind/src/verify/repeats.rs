//! Proves that a program computes the same with some instructions repeated and some left out.
//!
//! Both programs name the same registers. Going forward, the proof keeps the registers that are
//! *stale* because their writer was left out, and the computations that are *available*: those
//! that ran on every path, with no write to their sources or results since. Only an available
//! computation may be repeated, which makes its result fresh. Nothing may read a stale register.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use eusim_isa::analysis::footprint::is_branch;
use eusim_isa::analysis::{Live, RegisterSet, storage};
use eusim_isa::message::{Message, Operation};
use eusim_isa::{Instruction, Opcode, Program};

use super::listing::{Listing, essence, failure, names_thread_state, targets};
use super::{Unproven, Violation};

/// What the new program does with some old instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Keep(usize),
    Omit(usize),
    /// Runs them again, under NoMask.
    Repeat(Range<usize>),
}

pub struct RepeatProof<'a> {
    pub old: Listing<'a>,
    pub live: &'a [Live],
    pub new: &'a Program,
    /// The new program, in order.
    pub steps: &'a [Step],
    /// The old instructions that load from memory which no shader writes.
    pub constant_loads: &'a BTreeSet<usize>,
}

/// Old instructions that are repeated together.
struct Computation {
    sources: RegisterSet,
    results: RegisterSet,
    /// Whether the result depends on the rounding and denormal modes.
    has_floats: bool,
}

#[derive(Clone, Default, PartialEq)]
struct State {
    stale: RegisterSet,
    /// The available computations, by the start and the end of their instructions.
    available: BTreeSet<(usize, usize)>,
}

/// An old instruction, with the repeats that come just before it.
#[derive(Default)]
struct Site {
    /// The new index at which the first of them lies.
    start: usize,
    repeats: Vec<(usize, usize)>,
    /// The new index of the instruction itself, unless it is left out.
    kept: Option<usize>,
}

impl RepeatProof<'_> {
    pub fn check(&self) -> Result<(), Unproven> {
        let sites = self.sites()?;
        // The computations by their end, where they become available.
        let mut computations = BTreeMap::new();
        for (&at, site) in &sites {
            let fail = |cause| failure(self.new, site.start, cause);
            for &(start, end) in &site.repeats {
                computations.insert((end, start), self.computation(start..end).map_err(fail)?);
            }
            match site.kept {
                Some(new) => self.same_targets(at, new, &sites).map_err(fail)?,
                None if self.is_pure(at) => {}
                None => return Err(fail(Violation::Impure)),
            }
        }
        let mut starts = vec![None; self.old.blocks.len()];
        starts[0] = Some(State::default());
        let mut work = BTreeSet::from([0]);
        while let Some(block) = work.pop_first() {
            let mut state = starts[block].clone().unwrap_or_default();
            for (&at, site) in sites.range(self.old.blocks[block].instructions.clone()) {
                (self.step(at, site, &computations, &mut state))
                    .map_err(|cause| failure(self.new, site.start, cause))?;
            }
            for to in self.old.successors(block) {
                let met = starts[to].as_ref().map_or_else(
                    || state.clone(),
                    |other| State {
                        stale: other.stale | state.stale,
                        available: &other.available & &state.available,
                    },
                );
                if starts[to].as_ref() != Some(&met) {
                    starts[to] = Some(met);
                    work.insert(to);
                }
            }
        }
        Ok(())
    }

    /// Holds the steps against both programs, and groups them by old instruction.
    fn sites(&self) -> Result<BTreeMap<usize, Site>, Unproven> {
        let (mut sites, mut site) = (BTreeMap::new(), Site::default());
        let (mut positions, mut next) = (self.old.reachable(), 0);
        let expect = |next: &mut usize, old: Option<Instruction>| {
            let new = self.new.instructions.get(*next);
            *next += 1;
            match old.zip(new) {
                Some((old, &(_, new))) if essence(old) == essence(new) => Ok(()),
                _ => Err(failure(self.new, *next - 1, Violation::ChangedInstruction)),
            }
        };
        let old = |at: usize| Some(self.old.program.instructions.get(at)?.1);
        for step in self.steps {
            let at = match *step {
                Step::Repeat(ref run) => {
                    for at in run.clone() {
                        let no_mask = true;
                        expect(&mut next, old(at).map(|own| Instruction { no_mask, ..own }))?;
                    }
                    site.repeats.push((run.start, run.end));
                    continue;
                }
                Step::Keep(at) => {
                    site.kept = Some(next);
                    expect(&mut next, old(at))?;
                    at
                }
                Step::Omit(at) => at,
            };
            if positions.next() != Some(at) {
                return Err(failure(self.new, site.start, Violation::OtherInstructions));
            }
            sites.insert(at, std::mem::take(&mut site));
            site.start = next;
        }
        match positions.next().is_none() && site.start == self.new.instructions.len() {
            true => Ok(sites),
            false => Err(failure(self.new, site.start, Violation::OtherInstructions)),
        }
    }

    /// A jump must land on the repeats before its target. One that names a branch, as `break`
    /// names its `while`, must still name that, and so must not be a way into its block.
    fn same_targets(
        &self,
        at: usize,
        new: usize,
        sites: &BTreeMap<usize, Site>,
    ) -> Result<(), Violation> {
        let moved = |target: Option<usize>| {
            let (target, site) = sites.get_key_value(&target?)?;
            let block = &self.old.blocks[self.old.block_of(*target)];
            match is_branch(self.old.instruction(*target).opcode) {
                true if block.instructions.start == *target && !site.repeats.is_empty() => None,
                true => site.kept,
                false => Some(site.start),
            }
        };
        match targets(self.old.program, at)
            .map(moved)
            .eq(targets(self.new, new))
        {
            true => Ok(()),
            false => Err(Violation::ChangedTarget),
        }
    }

    /// Whether an old instruction does nothing but write general registers, with a function of
    /// general registers.
    fn is_pure(&self, at: usize) -> bool {
        let instruction = self.old.instruction(at);
        let is_constant = |sent: Option<Message>| {
            matches!(sent, Some(Message::Memory(access)) if access.operation == Operation::Load)
                && self.constant_loads.contains(&at)
        };
        let mut pieces = self.old.dataflow.pieces(at);
        pieces.all(|piece| piece.certain && piece.bytes().start >= storage::GRF.start)
            && (self.old.dataflow.sent(at)).is_none_or(|sent| is_constant(sent.message))
            && (instruction.predicate, instruction.condition) == (None, None)
            && !names_thread_state(instruction)
            && !is_branch(instruction.opcode)
            && !matches!(
                instruction.opcode,
                Opcode::Sync(_) | Opcode::Wait | Opcode::Illegal
            )
    }

    fn computation(&self, run: Range<usize>) -> Result<Computation, Violation> {
        let block = self.old.blocks.get(self.old.block_of(run.start));
        let block = block.map_or(0..0, |block| block.instructions.clone());
        if run.start < block.start || block.end < run.end || !run.clone().all(|at| self.is_pure(at))
        {
            return Err(Violation::Impure);
        }
        let [mut sources, mut results] = [RegisterSet::default(); 2];
        let mut has_floats = false;
        for at in run {
            let (instruction, [reads, writes]) = (self.old.instruction(at), self.old.registers(at));
            // A result that keeps older bytes, as under a mask, is not this computation's alone.
            if !((writes - results) & self.live[at].across).is_empty() {
                return Err(Violation::Unavailable);
            }
            sources |= reads - results;
            results |= writes;
            has_floats |= instruction.sources().any(|source| source.ty().is_float())
                || instruction.dst.is_some_and(|dst| dst.ty.is_float());
        }
        match (sources & results).is_empty() {
            true => Ok(Computation {
                sources,
                results,
                has_floats,
            }),
            false => Err(Violation::Unavailable),
        }
    }

    fn step(
        &self,
        at: usize,
        site: &Site,
        computations: &BTreeMap<(usize, usize), Computation>,
        state: &mut State,
    ) -> Result<(), Violation> {
        let fresh = |state: &State, needed: RegisterSet| match (state.stale & needed).iter().next()
        {
            None => Ok(()),
            Some(register) => Err(Violation::LostValue {
                register,
                old: register as u16,
            }),
        };
        for &(start, end) in &site.repeats {
            if !state.available.contains(&(start, end)) {
                return Err(Violation::Unavailable);
            }
            let computation = &computations[&(end, start)];
            fresh(state, computation.sources)?;
            state.stale = state.stale - computation.results;
        }
        let ([reads, writes], live) = (self.old.registers(at), self.live[at]);
        if site.kept.is_some() {
            fresh(state, reads & live.before | writes & live.across)?;
            state.stale = state.stale - writes;
        } else {
            state.stale |= writes;
        }
        let may_set_modes = names_thread_state(self.old.instruction(at));
        state.available.retain(|&(start, end)| {
            let own = &computations[&(end, start)];
            ((own.sources | own.results) & writes).is_empty() && !(own.has_floats && may_set_modes)
        });
        let ended = computations.range((at + 1, 0)..(at + 2, 0));
        (state.available).extend(ended.map(|(&(end, start), _)| (start, end)));
        Ok(())
    }
}
