//! The runs of general registers that an instruction names.

use std::ops::Range;

use eusim_core::platform::Generation;
use eusim_isa::analysis::footprint::{Role, is_branch};
use eusim_isa::analysis::{Dataflow, storage};
use eusim_isa::{Instruction, Location, Opcode, Program, Register, Source};

use crate::Refusal;

/// The bytes that an indirect operand can add to its address.
pub const INDIRECT_OFFSETS: Range<isize> = -512..512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Source(usize),
    /// One of the registers that s0 lists for a gathering `send`.
    Gathered,
    Destination,
}

/// A run of general registers that an instruction names, and that must stay contiguous.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    pub position: Position,
    pub registers: Range<usize>,
}

impl Operand {
    pub fn is_written(&self) -> bool {
        self.position == Position::Destination
    }
}

impl Position {
    pub fn location(self, instruction: &Instruction) -> Option<Location> {
        self.location_mut(&mut instruction.clone()).copied()
    }

    pub fn location_mut(self, instruction: &mut Instruction) -> Option<&mut Location> {
        match self {
            Self::Source(index) => match &mut instruction.src[index] {
                Some(Source::Register(source)) => Some(&mut source.location),
                _ => None,
            },
            Self::Gathered => None,
            Self::Destination => instruction.dst.as_mut().map(|dst| &mut dst.location),
        }
    }

    /// The register and byte offset of the operand here, if it is addressed directly.
    pub fn register(self, instruction: &Instruction) -> Option<(Register, u8)> {
        match self.location(instruction)? {
            Location::Direct { register, byte } => Some((register, byte)),
            Location::Indirect { .. } => None,
        }
    }

    /// Moves the operand here by `by` registers.
    pub fn shift(self, instruction: &mut Instruction, by: isize, generation: Generation) {
        match self.location_mut(instruction) {
            Some(Location::Direct {
                register: Register::Grf(number),
                ..
            }) => *number = number.wrapping_add_signed(by as i16),
            Some(Location::Indirect { offset, .. }) => {
                *offset += (by * generation.grf_size().get() as isize) as i16
            }
            _ => {}
        }
    }
}

/// The byte of s0 at which a gathering `send` has its list of registers.
pub fn gather_list(instruction: &Instruction) -> Option<u8> {
    let (register, byte) = Position::Source(0).register(instruction)?;
    (register == Register::Scalar && instruction.send.is_some()).then_some(byte)
}

pub fn writes_scalar(instruction: &Instruction) -> bool {
    matches!(
        Position::Destination.register(instruction),
        Some((Register::Scalar, _))
    )
}

/// Why an instruction cannot be rebound, if it depends on where code or data lie in a way that the
/// analysis cannot follow.
fn obstacle(instruction: &Instruction) -> Option<&'static str> {
    let names = |wanted| {
        let mut sources = (0..3).filter_map(|index| Position::Source(index).register(instruction));
        sources.any(|(register, _)| register == wanted)
    };
    let branches = is_branch(instruction.opcode);
    let is_computed = instruction.jump.is_none() && instruction.opcode != Opcode::Ret;
    if branches && is_computed || instruction.opcode == Opcode::Calla {
        Some("jumps to an address that is only known when it runs")
    } else if matches!(instruction.opcode, Opcode::Brd | Opcode::Brc) {
        Some("parts its channels with `brd` or `brc`")
    } else if !branches && names(Register::Ip) {
        Some("reads the instruction pointer")
    } else if instruction.send.is_none() && names(Register::Scalar) {
        Some("computes on s0")
    } else {
        None
    }
}

/// The operands of instruction `at`, with the destination last.
pub fn operands(
    program: &Program,
    dataflow: &Dataflow,
    at: usize,
) -> Result<Vec<Operand>, Refusal> {
    let (offset, instruction) = &program.instructions[at];
    let refusal = |what| Refusal::Instruction { at: *offset, what };
    if let Some(what) = obstacle(instruction) {
        return Err(refusal(what));
    }
    let size = program.isa.generation.grf_size().get();
    let lengths = dataflow.sent(at).map(|sent| sent.lengths);
    let mut all = Vec::new();
    if let (Some(list), Some([_, most])) = (gather_list(instruction), lengths) {
        for entry in (storage::SCALAR.start + usize::from(list)..).take(most.src0.0 as usize) {
            let number = dataflow.constant(at, entry..entry + 1);
            let number = number.ok_or(refusal("gathers registers from a list that is computed"))?;
            all.push(Operand {
                position: Position::Gathered,
                registers: number as usize..number as usize + 1,
            });
        }
    }
    let positions = (0..3).map(Position::Source).chain([Position::Destination]);
    for position in positions {
        let first = match position.location(instruction) {
            Some(Location::Direct {
                register: Register::Grf(number),
                ..
            }) => Some(usize::from(number)),
            Some(Location::Indirect { .. }) => None,
            _ => continue,
        };
        let registers = if let Some(lengths) = lengths {
            let [least, most] = lengths.map(|lengths| match position {
                Position::Source(0) => lengths.src0,
                Position::Destination => lengths.response,
                _ => lengths.src1,
            });
            let first = first.filter(|_| least == most);
            let first = first.ok_or(refusal("sends a message whose length is computed"))?;
            first..first + most.0.max(1) as usize
        } else {
            let is_own = |role| match (role, position) {
                (Role::Source(own), Position::Source(index)) => usize::from(own) == index,
                (Role::Target | Role::Descriptor, Position::Source(_)) => true,
                (role, _) => role == Role::Result && position == Position::Destination,
            };
            let pieces = dataflow.pieces(at).filter(|piece| is_own(piece.role));
            let bytes = pieces.map(|piece| storage::in_grf(piece.bytes()));
            let runs = bytes.filter(|bytes| !bytes.is_empty());
            let runs = runs.map(|bytes| bytes.start / size..bytes.end.div_ceil(size));
            let hull = (runs.chain(first.map(|first| first..first + 1)))
                .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
            hull.ok_or(refusal("addresses registers that hold nothing"))?
        };
        if registers.end * size > storage::GRF.len() {
            return Err(refusal("names registers past the largest file"));
        }
        all.push(Operand {
            position,
            registers,
        });
    }
    Ok(all)
}
