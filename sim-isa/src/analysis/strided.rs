//! A compact form of a footprint, which relies on an operand's lanes mostly lying at a constant
//! stride.

use super::footprint::Piece;

/// Pieces of one role and size, for consecutive lanes, each `stride` bytes after the last.
#[derive(Clone, Copy)]
pub(super) struct Strided {
    first: Piece,
    count: u8,
    stride: u16,
}

impl Strided {
    /// Appends `pieces` to `all`, in the same order.
    pub fn pack(pieces: &[Piece], all: &mut Vec<Self>) {
        let mut rest = pieces;
        while let [first, later @ ..] = rest {
            let distance = |next: &Piece| next.bytes().start.checked_sub(first.bytes().start);
            let stride = later.first().and_then(distance).unwrap_or(0) as u16;
            let follows = |&(piece, lanes): &(&Piece, u8)| *piece == first.stepped(lanes, stride);
            let count = 1 + later.iter().zip(1..u8::MAX).take_while(follows).count();
            all.push(Self {
                first: *first,
                count: count as u8,
                stride,
            });
            rest = &rest[count..];
        }
    }

    pub fn pieces(self) -> impl Iterator<Item = Piece> + Clone {
        (0..self.count).map(move |lanes| self.first.stepped(lanes, self.stride))
    }

    /// The same bytes for a reader that ignores lanes: one piece, unless there are gaps.
    pub fn merged(mut self) -> Self {
        let (size, stride) = (self.first.bytes().len(), usize::from(self.stride));
        if stride <= size {
            self.first = (self.first).part(0..size + stride * usize::from(self.count - 1));
            self.count = 1;
        }
        self.first.lane = None;
        self
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use eusim_core::machine::Machine;

    use super::*;
    use crate::Program;
    use crate::analysis::Value;
    use crate::analysis::footprint::footprint;

    #[test]
    fn packing_keeps_every_piece_and_merging_every_byte() {
        let isa = Machine::builtin("tgl").unwrap().isa;
        for (text, count) in [
            ("add(16) g4<1>D g6<8,8,1>D g2<0,1,0>D { align1 1H };", 3),
            ("mov(8) g4<2>W g6<4,2,1>W { align1 1Q };", 5),
        ] {
            let instruction = Program::parse(text, isa).unwrap().instructions[0].1;
            let (mut pieces, mut packed) = (Vec::new(), Vec::new());
            let unknown = |_, _| Value::unknown(2);
            footprint(isa.generation, &instruction, &unknown, &mut pieces);
            Strided::pack(&pieces, &mut packed);
            assert_eq!(packed.len(), count);
            let unpacked = packed.iter().flat_map(|each| each.pieces());
            assert_eq!(Vec::from_iter(unpacked), pieces);
            let merged = packed.iter().flat_map(|each| each.merged().pieces());
            assert_eq!(
                BTreeSet::from_iter(merged.flat_map(|piece| piece.bytes())),
                BTreeSet::from_iter(pieces.iter().flat_map(Piece::bytes))
            );
        }
    }
}
