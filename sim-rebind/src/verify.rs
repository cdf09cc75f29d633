//! Proves that rebound code computes what the old code did, from the two programs alone.
//!
//! It knows nothing of variables or of how they were placed. It runs the new code abstractly, and
//! keeps for each old register the places that are sure to hold the same: new registers, and slots
//! of scratch space. Each old instruction must find every live operand in the place that it now
//! names. Where paths meet, only the places that they agree on remain.

mod locations;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs};
use eusim_isa::analysis::footprint::Role;
use eusim_isa::analysis::{Live, RegisterSet};
use eusim_isa::message::{Access, Message, Operation, Purpose, Shape, Space};
use eusim_isa::{Instruction, Location, Opcode, Options, Swsb};

use self::locations::{Storage, Value, ValueLocations};
use crate::allocate::END_OF_THREAD_WINDOW;
use crate::analysis::Analysis;
use crate::code::Coder;
use crate::edit::jump_target;
use crate::emit::is_remade;
use crate::operand::Operand;
use crate::refusal::{Refusal, Violation};

impl ValueLocations {
    fn expect(&self, value: Value, register: usize) -> Result<(), Violation> {
        match (self.holds(register, value), value) {
            (true, _) => Ok(()),
            (_, Value::Old(old)) => Err(Violation::LostValue { register, old }),
            (_, Value::Header) => Err(Violation::LostHeader { register }),
        }
    }
}

pub struct Verifier<'a> {
    pub old: &'a Analysis<'a>,
    pub live: &'a [Live],
    pub new: &'a Analysis<'a>,
    /// The old index of each new instruction, or `None` for an inserted one.
    pub origins: &'a [Option<usize>],
    /// Maps each old register with payload to the new one in which that arrives.
    pub deliveries: &'a BTreeMap<usize, usize>,
    pub budget: Grfs,
    /// The part of a thread's scratch space that the old code does not use.
    pub scratch: Range<Bytes>,
}

impl Verifier<'_> {
    pub fn verify(&self) -> Result<(), Refusal> {
        let failure = |at: usize, cause| Refusal::Unverified {
            at: self.new.program.instructions[at].0,
            cause,
        };
        let needed = self
            .old
            .reachable()
            .filter(|&at| !is_remade(&self.old.instruction(at)));
        if !needed.eq(self.origins.iter().flatten().copied()) {
            return Err(failure(0, Violation::OtherInstructions));
        }
        let delivered = self.deliveries.iter().map(|(&old, &new)| (old, new));
        let mut starts = vec![None; self.new.blocks.len()];
        starts[0] = Some(ValueLocations::at_dispatch(delivered));
        let mut work = BTreeSet::from([0]);
        while let Some(block) = work.pop_first() {
            let mut locations = starts[block]
                .clone()
                .expect("a block is queued with its start");
            for at in self.new.blocks[block].instructions.clone() {
                match self.origins[at] {
                    Some(origin) => self.kept(at, origin, &mut locations),
                    None => self.added(at, &mut locations),
                }
                .map_err(|cause| failure(at, cause))?;
            }
            for to in self.new.successors(block) {
                let start = &mut starts[to];
                if start.as_mut().is_none_or(|start| start.meet(&locations)) {
                    start.get_or_insert_with(|| locations.clone());
                    work.insert(to);
                }
            }
        }
        Ok(())
    }

    fn generation(&self) -> Generation {
        self.old.program.isa.generation
    }

    fn within_budget(&self, registers: &Range<usize>) -> Result<(), Violation> {
        match registers.end <= self.budget.0 as usize {
            true => Ok(()),
            false => Err(Violation::OverBudget {
                register: registers.end - 1,
            }),
        }
    }

    /// How far each operand has moved, if nothing else about the instruction has changed.
    fn shifts(&self, at: usize, origin: usize) -> Result<Vec<isize>, Violation> {
        let (mut old, new) = (self.old.instruction(origin), self.new.instruction(at));
        let shift = |(before, after): (&Operand, &Operand)| {
            let by = match (
                before.position.location(&old),
                after.position.location(&new),
            ) {
                (
                    Some(Location::Indirect { offset: from, .. }),
                    Some(Location::Indirect { offset: to, .. }),
                ) => isize::from(to - from) / self.generation().grf_size().get() as isize,
                _ => after.registers.start as isize - before.registers.start as isize,
            };
            before.position.shift(&mut old, by, self.generation());
            by
        };
        let shifts = self.old.operands[origin]
            .iter()
            .zip(&self.new.operands[at])
            .map(shift)
            .collect();
        let essence = |instruction: Instruction| Instruction {
            swsb: Swsb::default(),
            jump: None,
            options: Options {
                atomic: false,
                no_dd_check: false,
                no_dd_clear: false,
                ..instruction.options
            },
            ..instruction
        };
        if essence(old) != essence(new) {
            return Err(Violation::ChangedInstruction);
        }
        let targets = |instruction: Instruction| {
            instruction
                .jump
                .into_iter()
                .flat_map(|jump| jump.uip.into_iter().chain([jump.jip]))
        };
        for (before, after) in targets(old).zip(targets(new)) {
            let before = jump_target(self.old.program, origin, before).unwrap_or(usize::MAX);
            let after = jump_target(self.new.program, at, after).unwrap_or(0);
            let (earlier, later) = self.origins.split_at(after);
            let (earlier, later) = (
                earlier.iter().flatten().next_back(),
                later.iter().flatten().next(),
            );
            if earlier.is_some_and(|&at| at >= before) || later.is_none_or(|&at| at < before) {
                return Err(Violation::ChangedTarget);
            }
        }
        Ok(shifts)
    }

    fn kept(
        &self,
        at: usize,
        origin: usize,
        locations: &mut ValueLocations,
    ) -> Result<(), Violation> {
        let (live, instruction) = (self.live[origin], self.new.instruction(at));
        let ends = self.generation().caps().eot_needs_high_grfs
            && instruction.send.is_some_and(|send| send.end_of_thread);
        let is_wide = instruction.send.is_none()
            && self.old.operands[origin]
                .iter()
                .any(|operand| operand.registers.len() > 1);
        // The live sources, by how far they have moved.
        let mut sources: Vec<(isize, RegisterSet)> = Vec::new();
        for (operand, by) in self.old.operands[origin]
            .iter()
            .zip(self.shifts(at, origin)?)
        {
            let moved = |register: usize| register.wrapping_add_signed(by);
            let registers = moved(operand.registers.start)..moved(operand.registers.end);
            self.within_budget(&registers)?;
            if ends && registers.start + END_OF_THREAD_WINDOW < self.budget.0 as usize {
                return Err(Violation::LowEndOfThread);
            }
            let needed = if operand.is_written() {
                live.across
            } else {
                live.before
            };
            let mut read = RegisterSet::default();
            for old in operand
                .registers
                .clone()
                .filter(|&old| needed.contains(old))
            {
                locations.expect(Value::Old(old as u16), moved(old))?;
                read.insert(moved(old));
            }
            if !operand.is_written() {
                sources.push((by, read));
                continue;
            }
            let is_hit = |&(own, read): &(isize, RegisterSet)| {
                own != by && !(read & registers.clone().into()).is_empty()
            };
            if is_wide && sources.iter().any(is_hit) {
                return Err(Violation::ResultOnSource);
            }
            registers.for_each(|register| locations.overwrite(Storage::register(register), None));
            for old in operand.registers.clone() {
                locations.define(old, moved(old));
            }
        }
        locations.keep_only(live.after);
        Ok(())
    }

    fn added(&self, at: usize, locations: &mut ValueLocations) -> Result<(), Violation> {
        let (instruction, operands) = (self.new.instruction(at), &self.new.operands[at]);
        operands
            .iter()
            .try_for_each(|operand| self.within_budget(&operand.registers))?;
        let plain = Instruction {
            swsb: Swsb::default(),
            ..instruction
        };
        match (
            self.new.dataflow.sent(at).map(|sent| sent.message),
            &operands[..],
        ) {
            (Some(Some(Message::Memory(access))), [address, data]) => {
                if access.header.base {
                    locations.expect(Value::Header, address.registers.start)?;
                }
                let first = self.slot(at, &access, data.registers.len());
                let slots = (first.ok_or(Violation::StraySlot)?..).map(Storage::Slot);
                for (slot, register) in slots.zip(data.registers.clone().map(Storage::register)) {
                    match access.operation {
                        Operation::Load => locations.overwrite(register, Some(slot)),
                        _ => locations.overwrite(slot, Some(register)),
                    }
                }
            }
            (Some(_), _) => return Err(Violation::StrayMessage),
            (None, [from, to])
                if plain
                    == Coder(self.generation()).copy(to.registers.start, from.registers.start) =>
            {
                let [from, to] =
                    [from, to].map(|operand| Storage::register(operand.registers.start));
                locations.overwrite(to, Some(from));
            }
            (None, operands) => {
                if instruction.opcode == Opcode::And {
                    locations.expect(
                        Value::Header,
                        operands
                            .first()
                            .map_or(0, |operand| operand.registers.start),
                    )?;
                }
                let written = operands.iter().filter(|operand| operand.is_written());
                (written.flat_map(|operand| operand.registers.clone()))
                    .for_each(|register| locations.overwrite(Storage::register(register), None));
            }
        }
        Ok(())
    }

    /// The first scratch slot of a spill or fill. Returns `None` unless the message moves
    /// `registers` whole registers, whatever the mask is, within the scratch space set aside for
    /// spills.
    fn slot(&self, at: usize, access: &Access, registers: usize) -> Option<u16> {
        let size = self.generation().grf_size().0;
        let mut pieces = self.new.dataflow.pieces(at);
        let address = match pieces.find(|piece| piece.role == Role::Payload(Purpose::Address)) {
            Some(piece) => self.new.dataflow.constant(at, piece.bytes())?,
            None => access.address.offset as u32,
        };
        let (length, instruction) = (registers as u32 * size, self.new.instruction(at));
        let is_whole = matches!(access.shape, Shape::Block { bytes, .. } if u32::from(bytes) == length)
            && matches!(access.space, Space::Scratch | Space::SurfaceState(_))
            && instruction.no_mask
            && instruction.predicate.is_none();
        let is_own = self.scratch.start.0 <= address && address + length <= self.scratch.end.0;
        let fits = address / size + (registers as u32) < u16::MAX.into();
        (is_whole && is_own && fits && address % size == 0).then_some((address / size) as u16)
    }
}

#[cfg(test)]
mod tests {
    use eusim_core::machine::Machine;
    use eusim_isa::Program;
    use eusim_isa::analysis::Entry;

    use super::*;

    /// A sum over a loop, of the payload in g1.
    const OLD: &str = "mov(8) g4<1>D 0D { align1 1Q };
        LABEL0:
        add(8) g5<1>D g4<8,8,1>D g1<8,8,1>D { align1 1Q };
        mov(8) g4<1>D g5<8,8,1>D { align1 1Q };
        cmp.l.f0.0(8) null<1>D g4<8,8,1>D 100D { align1 1Q };
        (+f0.0) while(8) JIP: LABEL0 { align1 1Q };
        mov(8) g119<1>D g4<8,8,1>D { align1 1Q };
        send(8) nullUD g119UD nullUD 0x02000000 0x00000000 thread_spawner { align1 WE_all 1Q EOT };";

    /// Verifies [`OLD`] against a copy with `renames` applied, whose payload arrives in g2.
    fn verify(renames: &[(&str, &str)]) -> Result<(), Refusal> {
        let isa = Machine::builtin("tgl").unwrap().isa;
        let new = (renames.iter()).fold(OLD.to_owned(), |text, (from, to)| text.replace(from, to));
        let [old, new] = [OLD, &new].map(|text| Program::parse(text, isa).unwrap());
        let entry = Entry::default();
        let [old, new] = [&old, &new].map(|program| Analysis::new(program, &entry).unwrap());
        let verifier = Verifier {
            old: &old,
            live: &old.liveness().around,
            new: &new,
            origins: &Vec::from_iter(old.reachable().map(Some)),
            deliveries: &BTreeMap::from([(1, 2)]),
            budget: Grfs(120),
            scratch: Bytes(0)..Bytes(0),
        };
        verifier.verify()
    }

    #[test]
    fn only_a_right_allocation_passes() {
        let follows = ("g1<", "g2<");
        verify(&[follows, ("g4<", "g9<"), ("g5<", "g1<")]).unwrap();
        for (wrong, cause) in [
            (("g2<", "g1<"), "g1 may not hold what g1 did"),
            // Only the second trip would read the wrong value.
            (("g5<", "g2<"), "g2 may not hold what g1 did"),
            (("g4<1>D 0D", "g6<1>D 0D"), "g4 may not hold what g4 did"),
            (("g5<", "g126<"), "over the budget"),
            (("g119", "g100"), "too low in the file"),
            (("100D", "101D"), "the instruction has changed"),
        ] {
            let error = verify(&[follows, wrong]).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
