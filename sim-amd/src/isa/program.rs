//! A code object's instructions.

use std::ops::Range;

use super::decode::decode;
use super::operand::Operand;
use super::scalar::Control;
use super::{Instruction, Kind};
use crate::Target;

pub struct Program {
    pub target: Target,
    pub instructions: Vec<Instruction>,
}

impl Program {
    /// Decodes each of the `stretches` of `image`, which rise, from its start.
    pub fn decode(target: Target, lanes: u32, image: &[u8], stretches: &[Range<u32>]) -> Self {
        let mut instructions = Vec::new();
        for Range { start, end } in stretches.iter().cloned() {
            let (words, mut at) = (image[start as usize..end as usize].as_chunks().0, 0);
            while at < words.len() {
                let next = [0, 1, 2].map(|ahead| {
                    words
                        .get(at + ahead)
                        .map_or(0, |&own| u32::from_le_bytes(own))
                });
                let instruction = decode(target, lanes, start + 4 * at as u32, next);
                at += instruction.size as usize / 4;
                instructions.push(instruction);
            }
        }
        Self {
            target,
            instructions,
        }
    }

    pub fn index_at(&self, offset: u32) -> Option<usize> {
        (self
            .instructions
            .binary_search_by_key(&offset, |own| own.offset))
        .ok()
    }

    /// The offset that the code from instruction `at` on computes, if that is an `s_getpc_b64` to
    /// which a constant is added. LLVM reaches functions, far branches and constants in this way.
    pub fn reference(&self, at: usize) -> Option<u32> {
        let own = &self.instructions[at];
        let (Kind::Control(Control::GetPc, _), Operand::Scalar(low, _)) = (own.kind, own.dst)
        else {
            return None;
        };
        let next = self
            .instructions
            .get(at + 1)
            .filter(|next| next.name == "s_add_u32")?;
        match next.src[..2] {
            [Operand::Scalar(same, _), Operand::Constant(by, _)] if same == low => {
                Some(own.end().wrapping_add(by as u32))
            }
            _ => None,
        }
    }
}
