//! Proves that code in its new registers computes what the old code did.
//!
//! The proof knows nothing of variables or of how they were placed. It runs the new code abstractly, and
//! keeps for each old register the places that are sure to hold the same: new registers, and slots
//! of scratch space. Each old instruction must find every live operand in the place that it now
//! names. Where paths meet, only the places that they agree on remain.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use eusim_core::size::{Bytes, Grfs};
use eusim_isa::analysis::footprint::{Role, writes_accumulator};
use eusim_isa::analysis::{Live, RegisterSet, storage};
use eusim_isa::message::{Access, Message, Operation, Purpose, Shape, Space};
use eusim_isa::{Instruction, Location, Opcode, Register, Source};

use super::listing::{
    DESTINATION, Listing, Run, essence, failure, is_scoreboard_wait, location, location_mut, named,
    targets,
};
use super::locations::{Storage, Value, ValueLocations};
use super::{Unproven, Violation};

/// Before Xe3, a thread must end from g112 to g127 of a file of 128 registers.
const LAST_MESSAGE_REGISTERS: usize = 128 - 112;

impl ValueLocations {
    fn expect(&self, value: Value, register: usize) -> Result<(), Violation> {
        match (self.holds(register, value), value) {
            (true, _) => Ok(()),
            (_, Value::Old(old)) => Err(Violation::LostValue { register, old }),
            (_, Value::Header) => Err(Violation::LostHeader { register }),
        }
    }
}

pub struct AllocationProof<'a> {
    pub old: Listing<'a>,
    pub live: &'a [Live],
    pub new: Listing<'a>,
    /// The old index of each new instruction, or `None` for an inserted one.
    pub origins: &'a [Option<usize>],
    /// Maps each old register with payload to the new one in which that arrives.
    pub deliveries: &'a BTreeMap<usize, usize>,
    /// The registers of a thread, unless the new code's are not final.
    pub budget: Option<Grfs>,
    /// The part of a thread's scratch space that the old code does not use.
    pub scratch: Range<Bytes>,
}

/// Whether each lane reads a source from the very bytes at which it writes its result.
fn lies_under_result(instruction: Instruction, slot: usize) -> bool {
    let (Some(Source::Register(from)), Some(to)) = (instruction.src[slot], instruction.dst) else {
        return false;
    };
    let step = usize::from(to.stride) * to.ty.size();
    let mut lanes = 0..usize::from(instruction.exec_size);
    from.location == to.location
        && !matches!(instruction.opcode, Opcode::Dpas(_) | Opcode::Pln)
        && lanes.all(|lane| from.region.element(lane) * from.ty.size() == lane * step)
}

impl AllocationProof<'_> {
    pub fn check(&self) -> Result<(), Unproven> {
        let failure = |at, cause| failure(self.new.program, at, cause);
        // Waits and gather lists belong to an allocation, so the old ones may go.
        let needed = self.old.reachable().filter(|&at| {
            let instruction = self.old.instruction(at);
            !is_scoreboard_wait(instruction)
                && named(instruction, DESTINATION) != Some(Register::Scalar)
        });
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

    fn within_budget(&self, registers: &Range<usize>) -> Result<(), Violation> {
        match self
            .budget
            .is_none_or(|budget| registers.end <= budget.0 as usize)
        {
            true => Ok(()),
            false => Err(Violation::OverBudget {
                register: registers.end - 1,
            }),
        }
    }

    /// How far each operand has moved, if nothing else about the instruction has changed.
    fn shifts(&self, at: usize, origin: usize, runs: &[Run]) -> Result<Vec<isize>, Violation> {
        let (mut old, new) = (self.old.instruction(origin), self.new.instruction(at));
        let size = self.old.generation().grf_size().get() as isize;
        let mut gathered = match runs.iter().any(|run| run.slot.is_none()) {
            true => self.new.runs(at).into_iter(),
            false => Vec::new().into_iter(),
        };
        let mut shift = |run: &Run| {
            let Some(slot) = run.slot else {
                let now = gathered.next().filter(|now| now.slot.is_none())?;
                return Some(now.registers.start as isize - run.registers.start as isize);
            };
            let after = location(new, slot)?;
            let before = std::mem::replace(location_mut(&mut old, slot)?, after);
            let place = |location| match location {
                Location::Direct {
                    register: Register::Grf(number),
                    byte,
                } => Some((None, number as isize * size + isize::from(byte))),
                Location::Direct { .. } => None,
                Location::Indirect { address, offset } => Some((Some(address), offset.into())),
            };
            let ((from_pointer, from), (to_pointer, to)) = (place(before)?, place(after)?);
            (from_pointer == to_pointer && (to - from) % size == 0).then_some((to - from) / size)
        };
        let shifts: Option<Vec<_>> = runs.iter().map(&mut shift).collect();
        let shifts = shifts.filter(|_| essence(old) == essence(new));
        let shifts = shifts.ok_or(Violation::ChangedInstruction)?;
        for (before, after) in targets(self.old.program, origin).zip(targets(self.new.program, at))
        {
            let (before, after) = before.zip(after).ok_or(Violation::ChangedTarget)?;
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
        let ends = self.old.generation().caps().eot_needs_high_grfs
            && instruction.send.is_some_and(|send| send.end_of_thread);
        let runs = self.old.runs(origin);
        let is_wide = instruction.send.is_none() && runs.iter().any(|run| run.registers.len() > 1);
        // The live sources, with their slots and how far they have moved.
        let mut sources: Vec<(Option<usize>, isize, RegisterSet)> = Vec::new();
        for (operand, by) in runs.iter().zip(self.shifts(at, origin, &runs)?) {
            let moved = |register: usize| register.wrapping_add_signed(by);
            let registers = moved(operand.registers.start)..moved(operand.registers.end);
            self.within_budget(&registers)?;
            if ends && Some(Grfs((registers.start + LAST_MESSAGE_REGISTERS) as u32)) < self.budget {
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
                sources.push((operand.slot, by, read));
                continue;
            }
            let is_hit = |&(slot, own, read): &(Option<usize>, isize, RegisterSet)| {
                own != by
                    && !(read & registers.clone().into()).is_empty()
                    && !slot.is_some_and(|slot| lies_under_result(instruction, slot))
            };
            if is_wide && sources.iter().any(is_hit) {
                return Err(Violation::ResultOnSource);
            }
            if !(self.copies_a_register(instruction) && lies_under_result(instruction, 0)) {
                registers.for_each(|own| locations.overwrite(Storage::register(own), None));
            }
            for old in operand.registers.clone() {
                locations.define(old, moved(old));
            }
        }
        locations.keep_only(live.after);
        Ok(())
    }

    fn added(&self, at: usize, locations: &mut ValueLocations) -> Result<(), Violation> {
        let (instruction, operands) = (self.new.instruction(at), self.new.runs(at));
        operands
            .iter()
            .try_for_each(|operand| self.within_budget(&operand.registers))?;
        let writes = |file: Range<usize>| {
            let mut pieces = self.new.dataflow.pieces(at);
            pieces.any(|piece| piece.role == Role::Result && file.contains(&piece.bytes().start))
        };
        if instruction.condition.is_some()
            || writes_accumulator(&instruction)
            || writes(storage::ACCUMULATORS)
            || writes(storage::FLAGS)
        {
            return Err(Violation::StrayEffect);
        }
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
            (None, [from, to]) if instruction.no_mask && self.copies_a_register(instruction) => {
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

    /// Whether an instruction copies every bit of one register to another, in the lanes that are on.
    fn copies_a_register(&self, instruction: Instruction) -> bool {
        let (Some(Source::Register(from)), Some(to)) = (instruction.src[0], instruction.dst) else {
            return false;
        };
        let lanes = usize::from(instruction.exec_size);
        let starts = |location| matches!(location, Location::Direct { byte: 0, .. });
        (instruction.opcode, instruction.predicate) == (Opcode::Mov, None)
            && !(instruction.saturate || from.negate || from.abs || to.ty.is_float())
            && (from.ty, to.stride) == (to.ty, 1)
            && lanes * to.ty.size() == self.old.generation().grf_size().get()
            && starts(from.location)
            && starts(to.location)
            && (0..lanes).all(|lane| from.region.element(lane) == lane)
    }

    /// The first scratch slot of a spill or fill. Returns `None` unless the message moves
    /// `registers` whole registers, whatever the mask is, within the scratch space set aside for
    /// spills.
    fn slot(&self, at: usize, access: &Access, registers: usize) -> Option<u16> {
        let size = self.old.generation().grf_size().0;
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
