//! Writes a shader out in its new registers, with its spills, its fills, and a prologue that moves
//! the payload into place.

use std::collections::BTreeMap;
use std::ops::Range;

use eusim_core::size::{Bytes, Grfs};
use eusim_isa::{Instruction, Opcode, Source, Swsb, SyncFunction};

use crate::Refusal;
use crate::allocate::{Allocation, Owner};
use crate::analysis::Analysis;
use crate::code::{self, Coder};
use crate::edit::{Edited, Editor};
use crate::operand::{Operand, Position, gather_list, writes_scalar};
use crate::summary::Added;
use crate::transfers::{Transfer, Transfers};
use crate::variables::{VariableId, Variables};

/// The registers' worth of scratch space that a message can reach.
const MOST_SLOTS: usize = 4096;

pub struct Emitter<'a> {
    analysis: &'a Analysis<'a>,
    variables: &'a Variables,
    allocation: &'a Allocation,
    coder: Coder,
    /// Where each spilled variable starts in scratch space, counted in registers.
    slots: BTreeMap<VariableId, usize>,
    /// The dword of a0 that names the scratch surface, from Xe-HPG on.
    surface: u8,
    pub added: Added,
    /// The scratch space that a thread needs, including what the shader already used.
    pub scratch: Bytes,
}

/// Whether an instruction serves only the old allocation (a scoreboard wait, or a write of a gather
/// list), so that it is dropped and made anew where needed.
pub fn is_remade(instruction: &Instruction) -> bool {
    is_scoreboard_wait(instruction) || writes_scalar(instruction)
}

pub fn is_scoreboard_wait(instruction: &Instruction) -> bool {
    match instruction.opcode {
        Opcode::Sync(SyncFunction::Allrd | SyncFunction::Allwr) => {
            matches!(instruction.src[0], Some(Source::Immediate { .. }))
        }
        opcode => opcode == Opcode::Sync(SyncFunction::Nop),
    }
}

impl<'a> Emitter<'a> {
    /// Lays out the spills after the `scratch` bytes that each thread already uses.
    pub fn new(
        analysis: &'a Analysis,
        variables: &'a Variables,
        allocation: &'a Allocation,
        scratch: Bytes,
    ) -> Result<Self, Refusal> {
        let generation = analysis.program.isa.generation;
        let (mut slots, mut end) = (BTreeMap::new(), scratch.grfs(generation).0 as usize);
        for (id, variable) in (0..).map(VariableId).zip(&variables.all) {
            if allocation.is_spilled[id.0] {
                slots.insert(id, end);
                end += variable.shape.registers.len();
            }
        }
        if !slots.is_empty() && end > MOST_SLOTS {
            return Err(Refusal::Limit(
                "its spills need more scratch space than a message can reach",
            ));
        }
        Ok(Self {
            analysis,
            variables,
            allocation,
            coder: Coder(generation),
            slots,
            surface: analysis.spare_descriptor().unwrap_or(0),
            added: Added::default(),
            scratch: Grfs(end as u32).bytes(generation),
        })
    }

    pub fn emit(
        &mut self,
        transfers: &Transfers,
        deliveries: &BTreeMap<usize, usize>,
        budget: Grfs,
    ) -> Result<Edited, Refusal> {
        let analysis = self.analysis;
        let mut editor = Editor::new(analysis.program);
        let prologue = self.prologue(deliveries, budget.0 as usize);
        editor.insert(prologue.ok_or(Refusal::OverBudget {
            budget,
            at_least: Grfs(budget.0 + 1),
        })?);
        for at in analysis.reachable() {
            editor.reach(at);
            editor.insert(self.transfers(transfers.fills.get(&at), None));
            if !is_remade(&analysis.instruction(at)) {
                self.instruction(at, &mut editor);
            }
            let address = self.allocation.bases.get(&Owner::Address(at));
            let address = Some(address.copied().unwrap_or(0));
            editor.insert(self.transfers(transfers.spills.get(&at), address));
        }
        editor.finish()
    }

    /// Moves a block of a variable's old registers between scratch space and the registers from
    /// `first` on. A spill is given a register for its address.
    fn transfer(
        &mut self,
        id: VariableId,
        block: Range<usize>,
        first: usize,
        spill: Option<usize>,
    ) -> Vec<Instruction> {
        *(if spill.is_some() {
            &mut self.added.spills
        } else {
            &mut self.added.fills
        }) += 1;
        let slot = self.slots[&id] + block.start - self.variables.all[id.0].shape.registers.start;
        (self.coder).scratch(first..first + block.len(), slot, spill, self.surface)
    }

    /// The code that moves the payload from where it arrives to where it was allocated. Returns
    /// `None` if that needs a spare register and there is none.
    fn prologue(
        &mut self,
        deliveries: &BTreeMap<usize, usize>,
        budget: usize,
    ) -> Option<Vec<Instruction>> {
        let has_surface = self.coder.0.caps().has_scratch_surface;
        let mut code = Vec::new();
        if has_surface && !self.slots.is_empty() {
            code.extend(
                self.coder
                    .find_scratch(self.surface, self.analysis.program.scratch_unit()),
            );
        }
        let spare = (0..budget).find(|register| !deliveries.values().any(|held| held == register));
        // Maps each register that is to hold payload to the register in which that arrives.
        let mut sources = BTreeMap::new();
        for (id, variable) in (0..).map(VariableId).zip(&self.variables.all) {
            for &register in &variable.initial {
                let Some(&from) = deliveries.get(&register) else {
                    continue;
                };
                if let Some(base) = self.allocation.bases.get(&Owner::Variable(id)) {
                    sources.insert(base + register - variable.shape.registers.start, from);
                } else {
                    let address = if has_surface { spare? } else { 0 };
                    code.extend(self.transfer(id, register..register + 1, from, Some(address)));
                }
            }
        }
        let spare = (1..budget).find(|register| !sources.contains_key(register));
        sources.retain(|to, from| to != from);
        while let Some((&first, &blocked)) = sources.first_key_value() {
            let is_free = |to: &usize| !sources.values().any(|from| from == to);
            let (to, from) = match sources.keys().copied().find(is_free) {
                Some(to) => (to, sources.remove(&to)?),
                // Only cycles are left, so the spare register is no one's source.
                None => (
                    spare?,
                    sources.insert(first, spare?).map_or(blocked, |from| from),
                ),
            };
            self.added.moves += 1;
            code.push(self.coder.copy(to, from));
        }
        code.extend(
            self.keeper()
                .map(|keeper| code::keep_surface(keeper, self.surface)),
        );
        Some(code)
    }

    /// The register that keeps the scratch surface, from Xe-HPG on, if the shader needs all of a0.
    fn keeper(&self) -> Option<usize> {
        let keeper = self.allocation.bases.get(&Owner::Header).copied();
        keeper.filter(|_| self.coder.0.caps().has_scratch_surface)
    }

    /// The code of some fills or, with a register for their address, of some spills.
    fn transfers(&mut self, all: Option<&Vec<Transfer>>, spill: Option<usize>) -> Vec<Instruction> {
        let all = all.into_iter().flatten();
        let code =
            Vec::from_iter(all.flat_map(|own| {
                self.transfer(own.variable, own.registers.clone(), own.first, spill)
            }));
        match self.keeper().filter(|_| !code.is_empty()) {
            Some(keeper) => code::borrowing_a0(keeper, self.surface, code),
            None => code,
        }
    }

    /// How far an operand's registers move.
    fn shift(&self, at: usize, operand: &Operand, id: VariableId) -> isize {
        let bases = &self.allocation.bases;
        let (base, first) = match bases.get(&Owner::Variable(id)) {
            Some(&base) => (base, self.variables.all[id.0].shape.registers.start),
            None => {
                let latest = Owner::Temporary(at, id, [operand.registers.start, usize::MAX]);
                match bases.range(..=latest).next_back() {
                    Some((&Owner::Temporary(_, _, [first, _]), &base)) => (base, first),
                    _ => unreachable!("each operand of a spilled variable has a temporary"),
                }
            }
        };
        base as isize - first as isize
    }

    fn instruction(&mut self, at: usize, editor: &mut Editor) {
        let mut instruction = self.analysis.instruction(at);
        // The scoreboard annotation and `Atomic` tie an instruction to its neighbours. Drop them,
        // since other instructions may now stand in between.
        (instruction.swsb, instruction.options.atomic) = (Swsb::default(), false);
        let mut gathered = Vec::new();
        for (operand, &id) in self.analysis.operands[at]
            .iter()
            .zip(&self.variables.of_operands[at])
        {
            let by = self.shift(at, operand, id);
            let moved = |register: usize| register.wrapping_add_signed(by);
            operand.position.shift(&mut instruction, by, self.coder.0);
            if operand.position == Position::Gathered {
                gathered.push(moved(operand.registers.start) as u8);
            }
            if self.allocation.is_spilled[id.0] {
                instruction.options.no_dd_check = false;
                instruction.options.no_dd_clear = false;
            }
        }
        if let Some(list) = gather_list(&instruction) {
            editor.insert(code::gather_list(list, &gathered));
        }
        editor.keep(at, instruction);
    }
}
