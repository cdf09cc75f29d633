//! What the proofs read of a program: the registers and the other state that each instruction
//! touches, and where its jumps go.

use std::ops::Range;

use eusim_core::platform::Generation;
use eusim_core::size::Bytes;
use eusim_isa::analysis::footprint::Role;
use eusim_isa::analysis::{BasicBlock, Dataflow, RegisterSet, storage};
use eusim_isa::{
    Instruction, Location, Opcode, Options, Program, Register, Source, Swsb, SyncFunction,
};

use super::{Unproven, Violation};

/// The slot of the destination, after those of the three sources.
pub const DESTINATION: usize = 3;

#[derive(Clone, Copy)]
pub struct Listing<'a> {
    pub program: &'a Program,
    pub dataflow: &'a Dataflow<'a>,
    /// The blocks that can run, with the entry first.
    pub blocks: &'a [BasicBlock],
}

/// Consecutive general registers that one operand reaches.
pub struct Run {
    /// The operand's slot. A register that a `send` gathers has none.
    pub slot: Option<usize>,
    pub registers: Range<usize>,
}

impl Run {
    pub fn is_written(&self) -> bool {
        self.slot == Some(DESTINATION)
    }
}

pub fn location_mut(instruction: &mut Instruction, slot: usize) -> Option<&mut Location> {
    match instruction.src.get_mut(slot) {
        Some(Some(Source::Register(source))) => Some(&mut source.location),
        Some(_) => None,
        None => instruction.dst.as_mut().map(|dst| &mut dst.location),
    }
}

pub fn location(mut instruction: Instruction, slot: usize) -> Option<Location> {
    location_mut(&mut instruction, slot).copied()
}

/// The register in `slot`, if the instruction names it directly.
pub fn named(instruction: Instruction, slot: usize) -> Option<Register> {
    match location(instruction, slot)? {
        Location::Direct { register, .. } => Some(register),
        Location::Indirect { .. } => None,
    }
}

/// An instruction without its jump distances, and without the hints that concern only timing.
pub fn essence(instruction: Instruction) -> Instruction {
    Instruction {
        swsb: Swsb::default(),
        jump: None,
        options: Options {
            atomic: false,
            no_dd_check: false,
            no_dd_clear: false,
            ..instruction.options
        },
        ..instruction
    }
}

/// Whether an instruction only waits for what the scoreboard's annotations name.
pub fn is_scoreboard_wait(instruction: Instruction) -> bool {
    let lists_tokens = matches!(instruction.src[0], Some(Source::Immediate { .. }));
    match instruction.opcode {
        Opcode::Sync(SyncFunction::Allrd | SyncFunction::Allwr) => lists_tokens,
        opcode => opcode == Opcode::Sync(SyncFunction::Nop),
    }
}

/// Whether an operand is a register such as cr0 or sr0, which other instructions use unnamed.
pub fn names_thread_state(instruction: Instruction) -> bool {
    use Register::{Accumulator, Address, Flag, Grf, Null, Scalar};
    (0..=DESTINATION)
        .filter_map(|slot| named(instruction, slot))
        .any(|own| {
            !matches!(
                own,
                Grf(_) | Null | Address | Accumulator(_) | Flag(_) | Scalar
            )
        })
}

pub fn failure(program: &Program, at: usize, cause: Violation) -> Unproven {
    let at = program.instructions.get(at).map_or(Bytes(0), |own| own.0);
    Unproven { at, cause }
}

/// The instructions at the UIP and the JIP of instruction `at`.
pub fn targets(program: &Program, at: usize) -> impl Iterator<Item = Option<usize>> {
    let (offset, instruction) = program.instructions[at];
    let jump = instruction.jump.into_iter();
    let distances = jump.flat_map(|jump| jump.uip.into_iter().chain([jump.jip]));
    distances.map(move |distance| {
        let target = Bytes(offset.0.checked_add_signed(distance)?);
        Some(program.index_at(target)?.get())
    })
}

impl Listing<'_> {
    pub fn generation(&self) -> Generation {
        self.program.isa.generation
    }

    pub fn instruction(&self, at: usize) -> Instruction {
        self.program.instructions[at].1
    }

    pub fn reachable(&self) -> impl Iterator<Item = usize> {
        self.blocks
            .iter()
            .flat_map(|block| block.instructions.clone())
    }

    /// The index of the block that holds instruction `at`, which can run.
    pub fn block_of(&self, at: usize) -> usize {
        (self.blocks).partition_point(|block| block.instructions.end <= at)
    }

    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        (self.blocks[block].successors.iter()).map(|&first| self.block_of(first))
    }

    /// The general registers of instruction `at`: those that it gathers, its sources, and then its
    /// destination.
    pub fn runs(&self, at: usize) -> Vec<Run> {
        let (instruction, size) = (self.instruction(at), self.generation().grf_size().get());
        let lengths = self.dataflow.sent(at).map(|sent| sent.lengths[1]);
        let mut reached: [Option<Range<usize>>; 4] = Default::default();
        let mut reach = |slot: usize, run: Range<usize>| {
            let hull = reached[slot].get_or_insert(run.clone());
            *hull = hull.start.min(run.start)..hull.end.max(run.end);
        };
        let mut runs = Vec::new();
        for slot in 0..=DESTINATION {
            let length = lengths.map(|own| [own.src0, own.src1, own.src1, own.response][slot].0);
            match (location(instruction, slot), length) {
                (Some(Location::Direct { register, byte }), length) => match (register, length) {
                    (Register::Grf(first), _) => {
                        let first = usize::from(first);
                        reach(slot, first..first + length.unwrap_or(1).max(1) as usize);
                    }
                    (Register::Scalar, Some(length)) if slot == 0 => {
                        let list = storage::SCALAR.start + usize::from(byte);
                        let entries = (list..).take(length as usize);
                        let numbers = entries.map(|own| self.dataflow.constant(at, own..own + 1));
                        runs.extend(numbers.flatten().map(|number| Run {
                            slot: None,
                            registers: number as usize..number as usize + 1,
                        }));
                    }
                    _ => {}
                },
                _ => continue,
            }
        }
        for piece in self.dataflow.pieces(at).filter(|_| lengths.is_none()) {
            let bytes = storage::in_grf(piece.bytes());
            let slot = match piece.role {
                _ if bytes.is_empty() => continue,
                Role::Source(index) => usize::from(index),
                Role::Result => DESTINATION,
                // A branch or a `sync` has one register source.
                _ => 0,
            };
            reach(slot, bytes.start / size..bytes.end.div_ceil(size));
        }
        runs.extend((0..).zip(reached).filter_map(|(slot, registers)| {
            Some(Run {
                slot: Some(slot),
                registers: registers?,
            })
        }));
        runs
    }

    /// The general registers that instruction `at` reads, and those that it writes.
    pub fn registers(&self, at: usize) -> [RegisterSet; 2] {
        let mut sets = [RegisterSet::default(); 2];
        for run in self.runs(at) {
            sets[usize::from(run.is_written())] |= run.registers.into();
        }
        sets
    }
}
