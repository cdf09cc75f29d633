//! Decides which variables are spilled, and gives registers to all the rest.
//!
//! A spilled variable lives in scratch space. Each instruction that names it gets a *temporary*,
//! which is filled before and spilled after, unless [`transfers`](crate::transfers) finds better.
//!
//! A variable keeps the compiler's registers where it can, or else their banks. Payload stays where
//! it is delivered if it can, and a prologue moves the rest. A budget below the thread's allocation
//! acts as a shorter register file, whose last 16 registers end the thread.

use std::collections::BTreeMap;
use std::ops::Range;

use eusim_core::platform::Generation;
use eusim_core::size::Grfs;
use eusim_isa::Location;

use crate::Refusal;
use crate::analysis::Analysis;
use crate::candidates::Candidates;
use crate::operand::INDIRECT_OFFSETS;
use crate::place::{Claim, place};
use crate::variables::{Point, Shape, VariableId, Variables, reading, writing};

/// Before Xe3, the message that ends a thread comes from this many registers at the file's end.
const END_OF_THREAD_WINDOW: usize = 16;

/// What a claim asks registers for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Variable(VariableId),
    /// A temporary: the instruction, the spilled variable, and the start and end of the variable's
    /// old registers that it stands for.
    Temporary(usize, VariableId, [usize; 2]),
    /// From Xe-HPG on, the address of the spills after an instruction.
    Address(usize),
    /// Before Xe-HPG, r0 stays where it is, as the header of every spill and fill. From Xe-HPG on, a
    /// register keeps the scratch surface if a0 cannot.
    Header,
}

pub struct Allocation {
    /// The first register of each owner.
    pub bases: BTreeMap<Owner, usize>,
    /// What each owner asked for.
    pub claims: BTreeMap<Owner, Claim>,
    /// Whether each variable is spilled, indexed by [`VariableId`].
    pub is_spilled: Vec<bool>,
}

struct Allocator<'a> {
    analysis: &'a Analysis<'a>,
    variables: &'a Variables,
    deliveries: &'a BTreeMap<usize, usize>,
    generation: Generation,
    budget: usize,
    /// The variable that is r0 and is never written, and so can serve as the header.
    header: Option<VariableId>,
    spills_need_header: bool,
    candidates: Candidates,
    is_spilled: Vec<bool>,
}

/// Allocates within `budget`. `deliveries` maps each old register of payload to the one in which it
/// now arrives.
pub fn allocate(
    analysis: &Analysis,
    variables: &Variables,
    deliveries: &BTreeMap<usize, usize>,
    budget: Grfs,
) -> Result<Allocation, Refusal> {
    let generation = analysis.program.isa.generation;
    let header = variables.all.iter().position(|variable| {
        variable.initial == [0] && variable.shape.registers.len() == 1 && !variable.is_written
    });
    let header = header
        .filter(|_| !generation.caps().has_scratch_surface)
        .map(VariableId);
    let allocator = Allocator {
        analysis,
        variables,
        deliveries,
        generation,
        budget: budget.0 as usize,
        header,
        spills_need_header: !generation.caps().has_scratch_surface
            || analysis.spare_descriptor().is_none(),
        candidates: Candidates::new(analysis, variables, header),
        is_spilled: vec![false; variables.all.len()],
    };
    allocator.run().map_err(|at_least| Refusal::OverBudget {
        budget,
        at_least: Grfs(at_least as u32),
    })
}

impl Allocator<'_> {
    /// Spills until all claims can be placed. The error is a lower bound on the budget needed.
    fn run(mut self) -> Result<Allocation, usize> {
        for id in self.candidates.all() {
            self.is_spilled[id.0] = self.whole(id).window.is_empty();
        }
        loop {
            let (owners, claims) = self.claims();
            if self.relieve_pressure(&claims)? {
                continue;
            }
            let left = match place(&claims, self.budget) {
                Ok(bases) => {
                    return Ok(Allocation {
                        bases: owners.iter().cloned().zip(bases).collect(),
                        claims: owners.into_iter().zip(claims).collect(),
                        is_spilled: self.is_spilled,
                    });
                }
                Err(left) => left,
            };
            // Enough registers are free, but not next to one another: spill what is in the way.
            let in_the_way = |&index: &usize| {
                let points = claims[index].shape.hull();
                self.cheapest(points.clone(), |id| {
                    self.variables.all[id.0].shape.area_within(points.clone()) > 0
                })
            };
            let victims: Vec<_> = left.iter().filter_map(in_the_way).collect();
            if victims.is_empty() {
                return Err(self.budget + 1);
            }
            victims.iter().for_each(|id| self.is_spilled[id.0] = true);
        }
    }

    fn cheapest(
        &self,
        points: Range<Point>,
        helps: impl Fn(VariableId) -> bool,
    ) -> Option<VariableId> {
        (self.candidates).cheapest(points, |id| !self.is_spilled[id.0] && helps(id))
    }

    /// Spills until no point has more live registers than the budget. Says whether it spilled any.
    fn relieve_pressure(&mut self, claims: &[Claim]) -> Result<bool, usize> {
        let mut pressure = vec![0; 2 * self.analysis.operands.len()];
        let count = |pressure: &mut [i32], shape: &Shape, sign| {
            for (_, life) in &shape.lives {
                let points = &mut pressure[life.start as usize..life.end as usize];
                points.iter_mut().for_each(|live| *live += sign);
            }
        };
        claims
            .iter()
            .for_each(|claim| count(&mut pressure, &claim.shape, 1));
        let mut has_spilled = false;
        for point in 0..pressure.len() as Point {
            while pressure[point as usize] > self.budget as i32 {
                let there = |shape: &Shape| shape.area_within(point..point + 1);
                let frees = |id: VariableId| {
                    let temporaries = self.temporaries(id, point as usize / 2);
                    let kept: usize = temporaries
                        .iter()
                        .map(|(_, claim)| there(&claim.shape))
                        .sum();
                    there(&self.variables.all[id.0].shape) > kept
                };
                let id = self.cheapest(point..point + 1, frees);
                let id = id.ok_or(pressure[point as usize] as usize)?;
                (self.is_spilled[id.0], has_spilled) = (true, true);
                let variable = &self.variables.all[id.0];
                count(&mut pressure, &variable.shape, -1);
                for (_, claim) in variable
                    .uses
                    .iter()
                    .flat_map(|&at| self.temporaries(id, at))
                {
                    count(&mut pressure, &claim.shape, 1);
                }
            }
        }
        Ok(has_spilled)
    }

    fn claims(&self) -> (Vec<Owner>, Vec<Claim>) {
        let mut claims = (Vec::new(), Vec::new());
        let needs_header = self.spills_need_header && self.is_spilled.contains(&true);
        for (id, variable) in (0..).map(VariableId).zip(&self.variables.all) {
            if self.is_spilled[id.0] {
                claims.extend(
                    variable
                        .uses
                        .iter()
                        .flat_map(|&at| self.temporaries(id, at)),
                );
            } else if !(needs_header && self.header == Some(id)) {
                claims.extend([(Owner::Variable(id), self.whole(id))]);
            }
        }
        if needs_header {
            let owner = self.header.map_or(Owner::Header, Owner::Variable);
            let always = 0..reading(self.analysis.operands.len());
            let end = if self.generation.caps().has_scratch_surface {
                self.budget
            } else {
                1
            };
            claims.extend([(owner, self.single(always, 0..end))]);
        }
        claims
    }

    fn single(&self, life: Range<Point>, window: Range<usize>) -> Claim {
        let mut shape = Shape::default();
        shape.add(0, life);
        Claim {
            shape,
            window,
            home: None,
        }
    }

    fn whole(&self, id: VariableId) -> Claim {
        let variable = &self.variables.all[id.0];
        let registers = &variable.shape.registers;
        let home = |register: &usize| {
            self.deliveries
                .get(register)?
                .checked_sub(register - registers.start)
        };
        Claim {
            shape: variable.shape.clone(),
            window: self.window(id, &variable.uses, registers),
            home: variable.initial.first().and_then(home),
        }
    }

    /// What a spilled variable needs at one instruction. Operands that overlap share a temporary.
    fn temporaries(&self, id: VariableId, at: usize) -> Vec<(Owner, Claim)> {
        let operands = self.analysis.operands[at]
            .iter()
            .zip(&self.variables.of_operands[at]);
        let own = operands
            .filter(|&(_, &own)| own == id)
            .map(|(operand, _)| operand);
        let mut runs: Vec<_> = own
            .clone()
            .map(|operand| operand.registers.clone())
            .collect();
        runs.sort_by_key(|run| run.start);
        runs.dedup_by(|next, run| {
            let overlaps = next.start < run.end;
            if overlaps {
                run.end = run.end.max(next.end);
            }
            overlaps
        });
        let temporary = |run: Range<usize>| {
            let claim = Claim {
                window: self.window(id, &[at], &run),
                shape: (self.variables.all[id.0].shape)
                    .within(run.clone(), reading(at)..writing(at) + 1),
                home: None,
            };
            (Owner::Temporary(at, id, [run.start, run.end]), claim)
        };
        let mut claims: Vec<_> = runs.into_iter().map(temporary).collect();
        if self.generation.caps().has_scratch_surface
            && own.into_iter().any(|operand| operand.is_written())
        {
            let life = writing(at)..writing(at) + 1;
            claims.push((Owner::Address(at), self.single(life, 0..self.budget)));
        }
        claims
    }

    /// The registers at which the first of a variable's `registers` may be placed, given the budget
    /// and the limits that `uses` have on indirect offsets and end-of-thread messages.
    fn window(&self, id: VariableId, uses: &[usize], registers: &Range<usize>) -> Range<usize> {
        let (first, size) = (
            registers.start as isize,
            self.generation.grf_size().get() as isize,
        );
        let (mut lowest, mut highest) = (0, self.budget as isize - registers.len() as isize);
        for &at in uses {
            let instruction = self.analysis.instruction(at);
            let ends = self.generation.caps().eot_needs_high_grfs
                && instruction.send.is_some_and(|send| send.end_of_thread);
            for (operand, &own) in self.analysis.operands[at]
                .iter()
                .zip(&self.variables.of_operands[at])
            {
                if own != id || !registers.contains(&operand.registers.start) {
                    continue;
                }
                if ends {
                    let within = operand.registers.start as isize - first;
                    lowest =
                        lowest.max(self.budget as isize - END_OF_THREAD_WINDOW as isize - within);
                }
                if let Some(Location::Indirect { offset, .. }) =
                    operand.position.location(&instruction)
                {
                    let room = |limit: isize| (limit - isize::from(offset)) / size;
                    lowest = lowest.max(first + room(INDIRECT_OFFSETS.start));
                    highest = highest.min(first + room(INDIRECT_OFFSETS.end - 1));
                }
            }
        }
        lowest as usize..(highest + 1).max(lowest) as usize
    }
}
