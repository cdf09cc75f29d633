//! The cycles in which an EU, or each of a fused pair, is active, and those in which it is stalled.

use eusim_units::timing::Cycle;

use crate::timing::lockstep::Sides;

#[derive(Default)]
pub(super) struct Activity {
    sides: [Side; 2],
    /// The issues that were for both sides.
    pub joint_issues: u64,
    /// Idle cycles that count for both sides, besides their own.
    joint_idle: Cycle,
}

#[derive(Default)]
struct Side {
    /// The end of the last cycle in which a pipe was busy for one of the EU's own threads, and the
    /// cycles before that in which none was.
    active_until: Cycle,
    idle: Cycle,
    threads: u32,
    /// The cycles in which the EU held a thread, up to when it was last empty.
    held: Cycle,
    held_from: Cycle,
}

impl Side {
    #[inline(always)]
    fn work(&mut self, now: Cycle, cycles: Cycle) {
        self.idle += now.saturating_sub(self.active_until);
        self.active_until = self.active_until.max(now + cycles);
    }
}

impl Activity {
    pub fn admit(&mut self, side: usize, at: Cycle) {
        let side = &mut self.sides[side];
        if side.threads == 0 {
            side.held_from = at.max(side.active_until);
        }
        side.threads += 1;
    }

    /// Notes an issue for the sides that are `on`, which keeps a pipe busy for `cycles`.
    #[inline(always)]
    pub fn work(&mut self, on: Sides, now: Cycle, cycles: Cycle) {
        let [first, second] = &mut self.sides;
        if on == Sides::BOTH {
            self.joint_issues += 1;
            if first.active_until == second.active_until {
                self.joint_idle += now.saturating_sub(first.active_until);
                let until = first.active_until.max(now + cycles);
                (first.active_until, second.active_until) = (until, until);
                return;
            }
        }
        if on.has(0) {
            first.work(now, cycles);
        }
        if on.has(1) {
            second.work(now, cycles);
        }
    }

    pub fn retire(&mut self, side: usize) {
        let side = &mut self.sides[side];
        side.threads -= 1;
        if side.threads == 0 {
            side.held += side.active_until.saturating_sub(side.held_from);
        }
    }

    fn active_of(&self, side: &Side) -> Cycle {
        side.active_until - side.idle - self.joint_idle
    }

    pub fn active(&self) -> Cycle {
        self.sides.iter().map(|side| self.active_of(side)).sum()
    }

    pub fn stalled(&self) -> Cycle {
        let stalled = |side: &Side| side.held.saturating_sub(self.active_of(side));
        self.sides.iter().map(stalled).sum()
    }
}
