//! What an instruction reads and writes, as far as that decides where it may stand.

use std::ops::Range;

use eusim_isa::analysis::footprint::{Role, is_branch, writes_accumulator, writes_flag};
use eusim_isa::analysis::{RegisterSet, storage};
use eusim_isa::message::{Block2dKind, Graphics, Message, Operation, TexelOp};
use eusim_isa::{MathFunction, Opcode, PredicateControl, Register};

use crate::analysis::Analysis;
use crate::emit::is_scoreboard_wait;
use crate::operand::Position;

/// State outside the general registers, with a bit for each part.
pub type Parts = u64;

/// A bit for each 32 bytes of the accumulators, and then one for each flag register.
const ACCUMULATORS: Parts = (1 << 24) - 1;
const FIRST_FLAG: usize = 24;
const ADDRESS: Parts = 1 << 40;
const SCALAR: Parts = 1 << 41;
const MEMORY: Parts = 1 << 42;
/// The execution mask and the modes. Every instruction reads them, so one that writes them keeps
/// its place among all others.
pub const THREAD: Parts = 1 << 43;

#[derive(Clone, Copy, Default)]
pub struct Effects {
    pub reads: RegisterSet,
    pub writes: RegisterSet,
    pub parts_read: Parts,
    pub parts_written: Parts,
    /// Whether it names a register such as cr0, and so may change how floats are rounded.
    pub names_state: bool,
}

fn bits(range: Range<usize>) -> Parts {
    range.fold(0, |all, bit| all | 1 << bit)
}

fn parts_of(bytes: Range<usize>) -> Parts {
    let meets = |file: Range<usize>| bytes.start < file.end && file.start < bytes.end;
    let mut parts = 0;
    if meets(storage::ACCUMULATORS) {
        parts |= bits(bytes.start / 32..bytes.end.div_ceil(32)) & ACCUMULATORS;
    }
    if meets(storage::FLAGS) {
        let [first, end] = [bytes.start, bytes.end + 3].map(|at| (at - storage::FLAGS.start) / 4);
        parts |= bits(first..end) << FIRST_FLAG;
    }
    parts
        | if meets(storage::ADDRESS) { ADDRESS } else { 0 }
        | if meets(storage::SCALAR) { SCALAR } else { 0 }
}

/// Whether a message changes nothing but its response's registers.
fn is_load(message: Message) -> bool {
    match message {
        Message::Memory(access) => access.operation == Operation::Load,
        Message::Block2d(block) => matches!(block.kind, Block2dKind::Load | Block2dKind::Prefetch),
        Message::Texels(access) => matches!(
            access.operation,
            TexelOp::Sampler { .. }
                | TexelOp::MediaBlock { writes: false }
                | TexelOp::Typed {
                    operation: Operation::Load,
                    ..
                }
        ),
        Message::Graphics(Graphics::Urb(access)) => !access.is_write,
        message => matches!(message, Message::Graphics(Graphics::Interpolate(_))),
    }
}

impl Effects {
    pub fn of(analysis: &Analysis, at: usize) -> Self {
        use Register::{Accumulator, Address, Flag, Grf, Null, Scalar};
        let instruction = analysis.instruction(at);
        let [reads, writes] = analysis.registers(at);
        let (mut parts_read, mut parts_written) = (THREAD, 0);
        for piece in analysis.dataflow.pieces(at) {
            match piece.role {
                Role::Result => parts_written |= parts_of(piece.bytes()),
                _ => parts_read |= parts_of(piece.bytes()),
            }
        }
        // An accumulator keeps more bits of an integer than its type has, and these instructions
        // use it in ways that their operands do not show.
        let has_integers = instruction.dst.is_some_and(|dst| !dst.ty.is_float());
        if (parts_read | parts_written) & ACCUMULATORS != 0 && has_integers
            || writes_accumulator(&instruction)
            || matches!(
                instruction.opcode,
                Opcode::Mach
                    | Opcode::Macl
                    | Opcode::Madm
                    | Opcode::Line
                    | Opcode::Math(MathFunction::Invm | MathFunction::Rsqrtm)
            )
        {
            parts_written |= ACCUMULATORS;
        }
        let flag = 1 << (FIRST_FLAG + usize::from(instruction.flag / 2));
        parts_written |= if writes_flag(&instruction) { flag } else { 0 };
        parts_read |= match instruction.predicate.map(|predicate| predicate.control) {
            Some(PredicateControl::AnyV | PredicateControl::AllV) => flag | 0b11 << FIRST_FLAG,
            Some(_) => flag,
            None => 0,
        };
        match analysis.dataflow.sent(at).map(|sent| sent.message) {
            Some(Some(message)) if is_load(message) => parts_read |= MEMORY,
            Some(Some(Message::Fence(_) | Message::Barrier)) => parts_written |= MEMORY | THREAD,
            Some(_) => parts_written |= MEMORY,
            None => {}
        }
        let positions = (0..3).map(Position::Source).chain([Position::Destination]);
        let names_state = positions
            .filter_map(|position| position.register(&instruction))
            .any(|(own, _)| {
                !matches!(
                    own,
                    Grf(_) | Null | Address | Accumulator(_) | Flag(_) | Scalar
                )
            });
        let stays = match instruction.opcode {
            Opcode::Sync(_) => !is_scoreboard_wait(&instruction),
            Opcode::Wait | Opcode::Illegal => true,
            opcode => is_branch(opcode) || instruction.send.is_some_and(|own| own.end_of_thread),
        };
        parts_written |= if stays || names_state { THREAD } else { 0 };
        Self {
            reads,
            writes,
            parts_read,
            parts_written,
            names_state,
        }
    }

    /// Whether the instruction writes a0 from general registers, and does nothing else.
    pub fn only_sets_a0(&self) -> bool {
        (self.parts_read, self.parts_written) == (THREAD, ADDRESS) && self.writes.is_empty()
    }

    /// Whether the instruction touches only general registers.
    pub fn is_plain(&self) -> bool {
        (self.parts_read, self.parts_written) == (THREAD, 0)
    }
}
