//! Which of an EU's threads issues next, and when: they compete for issue slots and pipes.

use eusim_core::machine::{Arbitration, Machine};
use eusim_units::timing::Cycle;

use super::Cost;
use super::pipe::PipeKind;
use super::scoreboard::NEVER;

/// A thread as a candidate for issue, packed so that the least value wins. From the top bit down:
/// the cycle when it can issue, and its [`Rank`].
#[derive(Clone, Copy)]
pub(super) struct IssueCandidate(u64);

/// What settles a tie, lowest first: since when a thread has been ready or alive, and its slot.
#[derive(Clone, Copy)]
struct Rank(u64);

impl Rank {
    const BITS: u32 = 24;
    const SLOT_BITS: u32 = 4;
    const AGE: u64 = (1 << Self::BITS) - (1 << Self::SLOT_BITS);
}

impl IssueCandidate {
    const NONE: Self = Self::at(NEVER);

    #[inline(always)]
    const fn at(time: Cycle) -> Self {
        Self(time << Rank::BITS)
    }

    #[inline(always)]
    fn ranked(self, rank: Rank) -> Self {
        Self(self.0 | rank.0)
    }

    #[inline(always)]
    pub fn earlier(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    #[inline(always)]
    fn later(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    #[inline(always)]
    fn time(self) -> Cycle {
        self.0 >> Rank::BITS
    }

    #[inline(always)]
    fn slot(self) -> usize {
        self.0 as usize % SLOTS
    }
}

/// The most thread slots of an EU.
pub(super) const SLOTS: usize = 1 << Rank::SLOT_BITS;
const KINDS: usize = PipeKind::Control as usize + 1;
/// The bits of [`Arbiter::clock`] that count the issues within a cycle.
const ISSUE_BITS: u32 = 8;

pub(super) struct Arbiter {
    /// For each thread slot: its issue candidate, that candidate's rank, and its next instruction
    /// with the pipe that it needs, and for how long. The host finds these sooner here than
    /// through the slot's stream.
    candidates: [IssueCandidate; SLOTS],
    ranks: [Rank; SLOTS],
    instructions: [u32; SLOTS],
    needs: [PipeKind; SLOTS],
    occupancies: [u16; SLOTS],
    /// When the first pipe of each kind is free.
    free: [IssueCandidate; KINDS],
    /// For each kind of pipe: all ones if an instruction holds it, and otherwise zero.
    is_held: [u64; KINDS],
    /// The cycles for which instructions have held each kind of pipe.
    pub pipe_cycles: [Cycle; KINDS],
    /// The earliest cycle of the next issue, above [`ISSUE_BITS`] that carry into it when the cycle
    /// has had its last issue. They start each cycle at `first_issue`.
    clock: u64,
    first_issue: u64,
    pub issues: u64,
    /// The bits of a rank that the time of readiness gives.
    readiness: u64,
    /// For each thread slot, the other bits of its rank.
    fixed_ranks: [Rank; SLOTS],
    /// For each kind that has several pipes: when each is free, earliest first.
    several: [Option<Box<[Cycle]>>; KINDS],
}

impl Arbiter {
    pub fn new(machine: &Machine) -> Self {
        let (mut several, mut is_held) = ([const { None }; KINDS], [0; KINDS]);
        for kind in PipeKind::ARITHMETIC {
            let count = kind.parameters(&machine.eu).count as usize;
            several[kind as usize] = (count > 1).then(|| vec![0; count].into());
            is_held[kind as usize] = u64::MAX;
        }
        Self {
            candidates: [IssueCandidate::NONE; _],
            ranks: [Rank(0); _],
            instructions: [0; _],
            needs: [PipeKind::Control; _],
            occupancies: [0; _],
            free: [IssueCandidate::at(0); _],
            is_held,
            pipe_cycles: [0; _],
            clock: 0,
            first_issue: (1 << ISSUE_BITS) - u64::from(machine.eu.issue_width),
            issues: 0,
            readiness: match machine.eu.arbitration {
                Arbitration::LongestWait => Rank::AGE,
                Arbitration::OldestThread => 0,
            },
            fixed_ranks: [Rank(0); _],
            several,
        }
    }

    /// Gives a slot to the EU's stream of this `serial` number.
    pub fn admit(&mut self, slot: usize, serial: u64) {
        let age = serial << Rank::SLOT_BITS & Rank::AGE & !self.readiness;
        self.fixed_ranks[slot] = Rank(age | slot as u64);
    }

    /// Makes a slot a candidate to issue the instruction at `index` from `ready` on. Returns how it
    /// stands while the pipes stay as they are.
    #[inline(always)]
    pub fn offer(
        &mut self,
        slot: usize,
        ready: Cycle,
        (index, cost): (u32, &Cost),
    ) -> IssueCandidate {
        let slot = slot % SLOTS;
        let rank = Rank(ready << Rank::SLOT_BITS & self.readiness | self.fixed_ranks[slot].0);
        (self.candidates[slot], self.ranks[slot]) = (IssueCandidate::at(ready).ranked(rank), rank);
        (self.instructions[slot], self.needs[slot]) = (index, cost.pipe);
        self.occupancies[slot] = cost.occupancy;
        IssueCandidate::at(ready)
            .later(self.free[cost.pipe as usize])
            .ranked(rank)
    }

    #[inline(always)]
    pub fn withdraw(&mut self, slot: usize) {
        self.candidates[slot % SLOTS] = IssueCandidate::NONE;
    }

    /// The candidate that issues first, of the lowest `N` slots.
    #[inline(always)]
    pub fn winner<const N: usize>(&self) -> IssueCandidate {
        let of_slot = |slot: usize| {
            let free = self.free[self.needs[slot] as usize].ranked(self.ranks[slot]);
            free.later(self.candidates[slot])
        };
        // Two chains of comparisons take the host half the time of one.
        let mut best = [of_slot(0), of_slot(1)];
        for slot in 2..N {
            best[slot % 2] = best[slot % 2].earlier(of_slot(slot));
        }
        best[0].earlier(best[1])
    }

    /// The winner's slot, the index of its instruction, and the cycle in which that issues.
    #[inline(always)]
    pub fn turn_of(&self, winner: IssueCandidate) -> (usize, u32, Cycle) {
        let now = winner.time().max(self.clock >> ISSUE_BITS);
        (winner.slot(), self.instructions[winner.slot()], now)
    }

    /// Lets the instruction that `slot` has offered take an issue slot at `now`, and its pipe.
    #[inline(always)]
    pub fn occupy(&mut self, slot: usize, now: Cycle) {
        let cycles = Cycle::from(self.occupancies[slot % SLOTS]);
        let (kind, mut free) = (self.needs[slot % SLOTS] as usize, now + cycles);
        if let Some(pipes) = &mut self.several[kind] {
            // The pipes stay sorted by time, so the first is the one that was free.
            pipes[0] = free;
            for pipe in 1..pipes.len() {
                let (first, second) = (pipes[pipe - 1], pipes[pipe]);
                (pipes[pipe - 1], pipes[pipe]) = (first.min(second), first.max(second));
            }
            free = pipes[0];
        }
        self.free[kind].0 = IssueCandidate::at(free).0 & self.is_held[kind];
        self.pipe_cycles[kind] += cycles;
        self.clock = self.clock.max(now << ISSUE_BITS | self.first_issue) + 1;
        self.issues += 1;
    }

    /// Lets no `send` issue before `room`. This must follow a `send`'s [`Self::occupy`].
    #[inline(always)]
    pub fn hold_sends(&mut self, room: Cycle) {
        self.free[PipeKind::Send as usize] = IssueCandidate::at(room);
    }
}
