//! What a rebinding changed, for reports.

use eusim_core::layout::Layout;
use eusim_core::machine::Machine;
use eusim_core::size::{Bytes, Grfs};
use eusim_isa::Program;
use eusim_isa::analysis::{Entry, Pressure};
use serde::Serialize;

use crate::Loaded;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Summary {
    pub budget: Grfs,
    pub threads_per_eu: u32,
    /// Whether the layout is one that no real GPU delivers.
    pub hypothetical: bool,
    /// Whether the layout narrows or computes floats, so that results may round otherwise.
    pub inexact: bool,
    /// Whether all that a driver can leave out of the payload has been left out.
    #[serde(skip)]
    pub is_trimmed: bool,
    #[serde(flatten)]
    pub added: Added,
    pub before: Costs,
    pub after: Costs,
}

/// What rebinding added, as counts of instructions, not of their executions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Added {
    /// Loads of constants and inputs that are no longer pushed.
    pub loads: u32,
    /// Copies of payload that is not delivered where it is needed.
    pub moves: u32,
    /// Instructions that rebuild, convert or compute what a proposed layout delivers otherwise.
    pub unpacks: u32,
    pub spills: u32,
    pub fills: u32,
    /// The shader's own instructions that have moved, to fill a wait or to lower the pressure.
    pub reordered: u32,
    /// Values that are computed or loaded again, and not held.
    pub recomputed: u32,
    /// The compiler's own spills and fills that a larger budget has done away with.
    pub unspilled: u32,
}

/// What a payload costs. Every delivered byte takes time, but only one that is read holds a
/// register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Costs {
    pub delivered: Bytes,
    /// The size of the fields of which nothing is read.
    pub unread: Bytes,
    /// The cycles that it takes to deliver one thread's payload.
    pub delivery_cycles: u32,
    /// The registers with live payload at the start, and where the pressure peaks.
    pub held_at_start: Grfs,
    pub held_at_peak: Grfs,
    pub peak: Grfs,
    #[serde(flatten)]
    pub loaded: Loaded,
}

impl Costs {
    pub(crate) fn new(
        machine: &Machine,
        program: &Program,
        entry: &Entry,
        layout: &Layout,
        loaded: Loaded,
    ) -> Self {
        let pressure = Pressure::of(program, entry);
        let unread =
            (layout.fields.iter()).filter(|field| pressure.last_use(field.bytes.clone()).is_none());
        Self {
            delivered: layout.size(),
            unread: Bytes(unread.map(|field| field.size().0).sum()),
            delivery_cycles: machine.dispatcher.cost(layout).cycles().ceil() as u32,
            held_at_start: pressure.curve[entry.start.get()].payload,
            held_at_peak: pressure.peak.payload,
            peak: pressure.peak.live,
            loaded,
        }
    }
}
