//! Masks with a bit for each lane.

use eusim_isa::analysis::footprint::Piece;

pub(crate) fn has(lanes: u32, lane: u8) -> bool {
    lanes >> (lane % 32) & 1 != 0
}

pub(crate) fn each(lanes: u32) -> impl Iterator<Item = u8> {
    (0..32).filter(move |&lane| has(lanes, lane))
}

/// Whether `piece` is touched when `lanes` are on.
pub(crate) fn applies(piece: &Piece, lanes: u32) -> bool {
    piece.lane.map_or(lanes != 0, |lane| has(lanes, lane))
}
