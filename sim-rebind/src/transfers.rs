//! Plans the spills and fills, once every variable and temporary has its registers.
//!
//! At first each instruction has temporaries of its own. Registers that the allocation has left
//! free then improve on that, within each basic block: a value stays in its temporary from one
//! instruction to the next that needs it, and a fill starts early. A value is spilled only if it
//! was changed and a later fill may read it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use eusim_core::size::Grfs;
use eusim_isa::analysis::{Live, RegisterSet};

use crate::allocate::{Allocation, Owner};
use crate::analysis::Analysis;
use crate::code::{LONGEST_BLOCK, blocks};
use crate::place::{Claim, File};
use crate::variables::{VariableId, Variables, reading, writing};

/// The most instructions over which a value stays in a temporary with no use.
const LONGEST_GAP: usize = 256;
/// How many instructions early a fill starts. All fills get one lead before any tries the next.
const LEADS: [usize; 6] = [2, 4, 8, 16, 32, 64];

/// One message between scratch space and registers.
pub struct Transfer {
    pub variable: VariableId,
    /// The variable's registers, as the old code numbers them.
    pub registers: Range<usize>,
    /// The new register that stands for the first of them.
    pub first: usize,
}

#[derive(Default)]
pub struct Transfers {
    /// The fills before each instruction, and the spills after it.
    pub fills: BTreeMap<usize, Vec<Transfer>>,
    pub spills: BTreeMap<usize, Vec<Transfer>>,
}

/// One instruction's use of some registers of a spilled variable.
struct Access {
    at: usize,
    variable: VariableId,
    registers: Range<usize>,
    /// The registers that must be filled, and the instruction before which that happens.
    missing: RegisterSet,
    filled_at: usize,
    /// The first instruction before which scratch space holds all of them.
    earliest: usize,
    written: RegisterSet,
    /// An index into [`Planner::groups`].
    group: usize,
}

/// Accesses that share their registers.
struct Group {
    claim: Claim,
    base: usize,
    members: Vec<usize>,
}

struct Planner<'a> {
    variables: &'a Variables,
    live: &'a [Live],
    file: File,
    accesses: Vec<Access>,
    groups: Vec<Group>,
    /// For an access and a register, the next access, if it finds the value still there.
    carried: BTreeMap<(usize, usize), usize>,
}

/// Plans the transfers, and moves the temporaries of `allocation` to suit them.
pub fn plan(
    (analysis, live): (&Analysis, &[Live]),
    variables: &Variables,
    allocation: &mut Allocation,
    budget: Grfs,
) -> Transfers {
    if !allocation.is_spilled.contains(&true) {
        return Transfers::default();
    }
    let mut planner = Planner {
        variables,
        live,
        file: File::new(budget.0 as usize, reading(live.len())),
        accesses: Vec::new(),
        groups: Vec::new(),
        carried: BTreeMap::new(),
    };
    // Owners are sorted, so the accesses come in program order.
    for (owner, claim) in &allocation.claims {
        let base = planner.file.take(&claim.shape, allocation.bases[owner]);
        if let Owner::Temporary(at, variable, _) = *owner {
            planner.add(analysis, (at, variable), claim, base);
        }
    }
    planner.keep_between_uses();
    planner.start_fills_early();
    for access in &planner.accesses {
        let Range { start, end } = access.registers;
        let owner = Owner::Temporary(access.at, access.variable, [start, end]);
        (allocation.bases).insert(owner, planner.place_of(access, start));
    }
    planner.transfers()
}

impl Planner<'_> {
    fn add(
        &mut self,
        analysis: &Analysis,
        (at, variable): (usize, VariableId),
        claim: &Claim,
        base: usize,
    ) {
        let [mut read, mut written] = [RegisterSet::default(); 2];
        for (operand, &id) in (analysis.operands[at].iter()).zip(&self.variables.of_operands[at]) {
            if id == variable && claim.shape.registers.contains(&operand.registers.start) {
                let set = if operand.is_written() {
                    &mut written
                } else {
                    &mut read
                };
                *set |= operand.registers.clone().into();
            }
        }
        self.accesses.push(Access {
            at,
            variable,
            registers: claim.shape.registers.clone(),
            missing: read & self.live[at].before | written & self.live[at].across,
            filled_at: at,
            earliest: analysis.block_of(at).instructions.start,
            written,
            group: self.groups.len(),
        });
        self.groups.push(Group {
            claim: claim.clone(),
            base,
            members: vec![self.groups.len()],
        });
    }

    fn place_of(&self, access: &Access, register: usize) -> usize {
        let group = &self.groups[access.group];
        group.base + register - group.claim.shape.registers.start
    }

    /// Replaces the claims of `groups` with `claim`, for the first of them, if it fits anywhere.
    fn regroup(&mut self, groups: &[usize], mut claim: Claim) -> bool {
        claim.shape.join_neighbours();
        let old = || groups.iter().map(|&group| &self.groups[group]);
        old().for_each(|group| self.file.release(&group.claim.shape, group.base));
        let start = self.groups[groups[0]]
            .base
            .clamp(claim.window.start, claim.window.end);
        let mut bases = (start..claim.window.end).chain(claim.window.start..start);
        let Some(base) = bases.find(|&base| self.file.fits(&claim, base)) else {
            old().for_each(|group| _ = self.file.take(&group.claim.shape, group.base));
            return false;
        };
        self.file.take(&claim.shape, base);
        for &other in &groups[1..] {
            let members = std::mem::take(&mut self.groups[other].members);
            (members.iter()).for_each(|&own| self.accesses[own].group = groups[0]);
            self.groups[groups[0]].members.extend(members);
        }
        (self.groups[groups[0]].claim, self.groups[groups[0]].base) = (claim, base);
        true
    }

    /// Lets a value stay in its registers between two accesses, over the shortest gaps first.
    fn keep_between_uses(&mut self) {
        let mut latest = BTreeMap::new();
        // The registers that one access could hand to the next, by the gap and the two accesses.
        let mut links = BTreeMap::<_, RegisterSet>::new();
        for to in 0..self.accesses.len() {
            let &Access {
                at,
                variable,
                missing,
                earliest: block,
                ..
            } = &self.accesses[to];
            for register in self.accesses[to].registers.clone() {
                let from = latest.insert((variable, register), to);
                let from = from.filter(|&own: &usize| self.accesses[own].at >= block);
                if let (Some(from), true) = (from, missing.contains(register)) {
                    let gap = at - self.accesses[from].at;
                    links.entry((gap, from, to)).or_default().insert(register);
                }
            }
        }
        for ((gap, from, to), registers) in links {
            if gap <= LONGEST_GAP && self.join(from, to, registers) {
                self.accesses[to].missing = self.accesses[to].missing - registers;
                (self.carried).extend(registers.iter().map(|own| ((from, own), to)));
            } else {
                let after = self.accesses[from].at + 1;
                self.accesses[to].earliest = self.accesses[to].earliest.max(after);
            }
        }
    }

    fn join(&mut self, from: usize, to: usize, registers: RegisterSet) -> bool {
        let (from, to) = (&self.accesses[from], &self.accesses[to]);
        let mut groups = vec![from.group, to.group];
        groups.dedup();
        let mut claim = self.groups[from.group].claim.clone();
        if from.group != to.group {
            claim = claim.united(&self.groups[to.group].claim);
        }
        if from.at + 1 < to.at {
            let gap = writing(from.at) + 1..reading(to.at);
            registers
                .iter()
                .for_each(|own| claim.shape.add(own, gap.clone()));
        }
        self.regroup(&groups, claim)
    }

    fn start_fills_early(&mut self) {
        let fills = (0..self.accesses.len()).filter(|&own| !self.accesses[own].missing.is_empty());
        let mut hopeful = Vec::from_iter(fills);
        for lead in LEADS {
            hopeful.retain(|&index| {
                let access = &self.accesses[index];
                let start = access.at.saturating_sub(lead).max(access.earliest);
                let (group, life) = (access.group, reading(start)..reading(access.filled_at));
                let mut claim = self.groups[group].claim.clone();
                (access.missing.iter()).for_each(|own| claim.shape.add(own, life.clone()));
                let has_moved = !life.is_empty() && self.regroup(&[group], claim);
                if has_moved {
                    self.accesses[index].filled_at = start;
                }
                has_moved
            });
        }
    }

    fn transfers(&self) -> Transfers {
        let mut transfers = Transfers::default();
        // The accesses and registers after which a value must be in scratch space.
        let mut is_wanted = BTreeSet::new();
        for (index, access) in self.accesses.iter().enumerate().rev() {
            let (live, mut changed) = (self.live[access.at], RegisterSet::default());
            for register in access.registers.clone() {
                let is_written = access.written.contains(register);
                let wanted = match self.carried.get(&(index, register)) {
                    Some(&next) => is_wanted.contains(&(next, register)),
                    None if is_written => live.after.contains(register),
                    None => live.across.contains(register),
                };
                match (wanted, is_written) {
                    (true, true) => changed.insert(register),
                    (true, false) => _ = is_wanted.insert((index, register)),
                    _ => {}
                }
            }
            let messages = |registers| {
                blocks(registers, LONGEST_BLOCK)
                    .into_iter()
                    .map(|registers| Transfer {
                        variable: access.variable,
                        first: self.place_of(access, registers.start),
                        registers,
                    })
            };
            (transfers.spills.entry(access.at).or_default()).extend(messages(changed));
            let fills = transfers.fills.entry(access.filled_at).or_default();
            fills.splice(0..0, messages(access.missing));
        }
        transfers
    }
}
