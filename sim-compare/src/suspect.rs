//! A place where a difference between two threads may begin, and how well it explains the output.

use eusim_isa::InstIndex;

use super::comparison::Cause;
use super::pair::Pair;
use super::payload::{Kind, Origin};
use super::trace::Node;

/// How well a difference explains a wrong output. The best comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// The code, the layout or a constant differs.
    Own,
    /// The thread got another value, perhaps from another thread that went wrong.
    Received,
    /// Two good runs may differ so too: in an address, or in garbage.
    Incidental,
}

/// A place where a difference begins.
#[derive(Clone, Debug)]
pub(super) struct Suspect {
    pub rank: Rank,
    pub cause: Cause,
    /// The bad thread's step, by which suspects are ordered.
    pub step: usize,
    pub at: InstIndex,
    pub good_at: Option<InstIndex>,
    /// The operands whose values differ.
    pub nodes: Option<Pair<Node>>,
    /// Whether the two sides were followed each on its own, so that the operands may be unrelated.
    pub is_guess: bool,
    /// The index of the walk's link that led here.
    pub link: Option<usize>,
}

/// Judges two reads of the payload. `is_changed` says whether their instructions differ.
pub(super) fn judge_origins(origins: Pair<Origin>, is_changed: bool) -> (Rank, Cause) {
    let is_other = origins.as_ref().map(Origin::name).differs();
    let rank = match (origins.good.kind, origins.bad.kind) {
        _ if is_other && is_changed => Rank::Own,
        (Kind::Garbage, _) | (Kind::Placement, Kind::Placement) => Rank::Incidental,
        (Kind::Input, Kind::Input) if !is_other => Rank::Received,
        _ => Rank::Own,
    };
    match is_other {
        true => (rank, Cause::OtherSource),
        false => (rank, Cause::OtherPayload),
    }
}
