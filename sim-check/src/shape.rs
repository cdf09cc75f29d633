//! Where the shader's assumption is unknown, the way it reads a register still tells a little:
//! lanes do not step through a value that they all share, nor share one lane's barycentric.

use eusim_core::platform::Generation;
use eusim_isa::analysis::footprint::{Piece, Role};
use eusim_isa::analysis::storage::GRF;
use eusim_isa::{Instruction, Opcode};

/// How the lanes of an instruction read one of its sources. Bytes are of the register file.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    /// The lanes read different bytes, and the first two lanes read at these offsets.
    Stepping([usize; 2]),
    /// All lanes read at this one offset.
    Broadcast(usize),
}

impl Shape {
    pub fn first(self) -> usize {
        let (Self::Stepping([byte, _]) | Self::Broadcast(byte)) = self;
        byte
    }

    /// The shape in which a source is read, if that tells anything. It does not for code that
    /// ignores the mask, which moves whole registers, or for fewer than eight lanes, as in
    /// derivatives.
    pub fn of_source(instruction: &Instruction, pieces: &[Piece], source: u8) -> Option<Self> {
        if instruction.no_mask
            || instruction.exec_size < 8
            || matches!(instruction.opcode, Opcode::Dpas(_))
        {
            return None;
        }
        let start = |lane| {
            let piece = pieces
                .iter()
                .find(|piece| (piece.role, piece.lane) == (Role::Source(source), Some(lane)))?;
            piece.bytes().start.checked_sub(GRF.start)
        };
        match [start(0)?, start(1)?, start(instruction.exec_size - 1)?] {
            [first, second, _] if first != second => Some(Self::Stepping([first, second])),
            [first, _, last] => (first == last).then_some(Self::Broadcast(first)),
        }
    }
}

/// A bit for each register that `bytes` of the register file touch.
pub(crate) fn registers(generation: Generation, bytes: std::ops::Range<usize>) -> u128 {
    let shift = generation.grf_size().0.trailing_zeros();
    let from = |register: usize| u128::MAX.unbounded_shl(register as u32);
    from(bytes.start >> shift) & !from(bytes.end.div_ceil(1 << shift))
}
