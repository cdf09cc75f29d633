//! The cycles before an instruction issues, and what they are charged to.

use eusim_core::counters::{InstructionCounters, Stall};
use eusim_units::timing::Cycle;

use super::lockstep::Sides;
use super::pipe::PipeKind;
use super::scoreboard::ReadyTime;
use super::sites::{SiteId, Sites};

/// A wait for dependencies until `ready`, and from then on for an issue slot or a pipe.
#[derive(Clone, Copy)]
#[must_use]
pub(super) struct Wait {
    pub from: Cycle,
    pub ready: ReadyTime,
    pub until: Cycle,
    pub on: Sides,
}

impl Wait {
    /// Charges the wait to an instruction that needs `pipe`.
    #[inline(always)]
    pub fn charge(self, pipe: PipeKind, counters: &mut InstructionCounters, sites: &mut Sites) {
        let stall = match pipe {
            PipeKind::Send => Stall::SendStall,
            _ => Stall::PipeStall,
        };
        self.charge_as(stall, counters, sites);
    }

    /// Like [`Self::charge`], where the cycles after `ready` count as `stall`.
    #[inline(always)]
    pub fn charge_as(self, stall: Stall, counters: &mut InstructionCounters, sites: &mut Sites) {
        let (ready, threads) = (self.ready, self.on.count());
        let waited = threads * (ready.time() - self.from);
        counters.cycles[stall as usize] += threads * (self.until - ready.time());
        counters.cycles[ready.cause()] += waited;
        if ready.site() != SiteId::NONE {
            sites.traffic(ready.site()).wait_cycles += waited;
        }
    }
}
