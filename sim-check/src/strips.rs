//! The bytes that an instruction touches, as masks over the shadow's words, so that the usual
//! instruction is checked with a few bit operations.

use eusim_isa::analysis::footprint::Piece;
use smallvec::SmallVec;

/// Some of 64 consecutive bytes, in which the lanes take turns at a fixed stride.
#[derive(Clone, Copy)]
pub(crate) struct Strip {
    pub word: u16,
    /// The stride's logarithm, and the lane that the word's first byte would belong to. `None` if
    /// the bytes are touched whenever any lane is on.
    lanes: Option<(u8, i8)>,
    pub bytes: u64,
}

pub(crate) type Strips = SmallVec<[Strip; 3]>;

/// Repeats each of the low 32 bits, so that bit `n` becomes bits `2n` and `2n + 1`.
#[inline]
fn doubled(bits: u64) -> u64 {
    let steps = [
        (16, 0x0000_ffff_0000_ffff),
        (8, 0x00ff_00ff_00ff_00ff),
        (4, 0x0f0f_0f0f_0f0f_0f0f),
        (2, 0x3333_3333_3333_3333),
        (1, 0x5555_5555_5555_5555),
    ];
    let spread = |bits: u64, (by, kept): (u32, u64)| (bits | bits << by) & kept;
    3 * steps.into_iter().fold(bits & 0xffff_ffff, spread)
}

impl Strip {
    /// The strip's bytes that `lanes` touch. At least one lane must be on.
    #[inline]
    pub fn bytes_of(self, lanes: u32) -> u64 {
        let Some((stride, first)) = self.lanes else {
            return self.bytes;
        };
        let own = match first < 0 {
            true => u64::from(lanes) << -first,
            false => u64::from(lanes) >> first,
        };
        self.bytes & (0..stride).fold(own, |bits, _| doubled(bits))
    }
}

/// Packs pieces into strips. Each role's stride is guessed from its first two lanes; a wrong guess
/// only makes more strips.
pub(crate) fn strips<'a>(pieces: impl Iterator<Item = &'a Piece> + Clone) -> Strips {
    let (mut all, mut guess) = (Strips::new(), None);
    for piece in pieces.clone() {
        if guess.is_none_or(|(role, _)| role != piece.role) {
            guess = Some((piece.role, stride(pieces.clone(), piece)));
        }
        let stride = guess.and_then(|(_, stride)| stride).zip(piece.lane);
        let (mut at, end) = (piece.bytes().start, piece.bytes().end);
        while at < end {
            let cell = stride.map_or(64, |(stride, _)| 1 << stride);
            let (word, length) = ((at / 64) as u16, (cell - at % cell).min(end - at));
            let bytes = u64::MAX >> (64 - length) << (at % 64);
            let lanes =
                stride.map(|(stride, lane)| (stride, (lane % 32) as i8 - (at % 64 / cell) as i8));
            match all
                .iter_mut()
                .rfind(|strip| (strip.word, strip.lanes) == (word, lanes))
            {
                Some(strip) => strip.bytes |= bytes,
                None => all.push(Strip { word, lanes, bytes }),
            }
            at += length;
        }
    }
    all
}

/// The logarithm of the stride between the lanes of `one`'s operand, or `None` for a source whose
/// lanes all read the same bytes.
fn stride<'a>(pieces: impl Iterator<Item = &'a Piece> + Clone, one: &Piece) -> Option<u8> {
    let own = pieces.filter(|piece| piece.role == one.role);
    let lanes = own.clone().filter(|piece| piece.lane.is_some()).count();
    if lanes > 1 && own.clone().all(|piece| piece.bytes() == one.bytes()) {
        return None;
    }
    let start = |lane| {
        Some(
            own.clone()
                .find(|piece| piece.lane == Some(lane))?
                .bytes()
                .start,
        )
    };
    let step = start(0)
        .zip(start(1))
        .map(|(first, second)| second.wrapping_sub(first));
    Some(
        step.filter(|step| matches!(step, 1 | 2 | 8))
            .unwrap_or(4)
            .ilog2() as u8,
    )
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use eusim_core::machine::Machine;
    use eusim_isa::Program;
    use eusim_isa::analysis::Value;
    use eusim_isa::analysis::footprint::footprint;

    use super::*;
    use crate::lanes::applies;

    #[test]
    fn they_hold_the_bytes_of_the_pieces_under_any_mask() {
        let text = "add(16) g19<1>D g3.2<0,1,0>D g5<16,8,2>W { align1 1H };
            mov(32) g7.3<2>UB g9<16,16,1>UW { align1 };
            add(8) g11<1>F g3.1<4,4,0>F g3<2,2,0>F { align1 1Q };
            mov(8) g13<2>UD g15.1<8,4,2>UD { align1 1Q };
            send(16) g21UD g47UD nullUD 0x04805000 0x00000000 dp data 1 { align1 1H };";
        let isa = Machine::builtin("tgl").unwrap().isa;
        for (_, instruction) in Program::parse(text, isa).unwrap().instructions {
            let mut pieces = Vec::new();
            footprint(
                isa.generation,
                &instruction,
                &|_, _| Value::exactly(0),
                &mut pieces,
            );
            for lanes in (0..200u32).map(|seed| seed.wrapping_mul(0x9e37_79b9) | 1 << (seed % 8)) {
                let on = pieces.iter().filter(|piece| applies(piece, lanes));
                let expected: BTreeSet<_> = on.flat_map(Piece::bytes).collect();
                let found = strips(pieces.iter()).into_iter().flat_map(|strip| {
                    let bits = (0..64).filter(move |bit| strip.bytes_of(lanes) >> bit & 1 != 0);
                    bits.map(move |bit| 64 * usize::from(strip.word) + bit)
                });
                assert_eq!(BTreeSet::from_iter(found), expected);
            }
        }
    }
}
