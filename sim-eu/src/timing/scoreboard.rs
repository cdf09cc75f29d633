//! What a thread can wait for, as one array of times. The hardware scoreboard of Gen9 and Gen11 and
//! the software one of later generations use different entries of the array.

use std::ops::Range;

use eusim_core::counters::Stall;
use eusim_core::platform::Generation;
use eusim_isa::DistancePipe;
use eusim_units::timing::Cycle;

use super::sites::SiteId;
use crate::registers::GRFS;
use crate::send::Span;

/// A cycle later than the end of any dispatch.
pub const NEVER: Cycle = 1 << 39;

/// A time, the stall that waiting until then counts as, and the site that the wait is charged to.
/// The latest of several is the greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ReadyTime(u64);

impl ReadyTime {
    const TIME: u32 = SiteId::BITS + 4;
    const SITE: u64 = (1 << SiteId::BITS) - 1;

    #[inline(always)]
    pub const fn new(time: Cycle, cause: Stall) -> Self {
        Self(time << Self::TIME | (cause as u64) << SiteId::BITS)
    }

    /// A time at which `site` gives up a token or a register.
    #[inline(always)]
    pub const fn of_site(time: Cycle, site: SiteId) -> Self {
        Self(Self::new(time, Stall::SbidStall).0 | site.0 as u64)
    }

    #[inline(always)]
    pub const fn site(self) -> SiteId {
        SiteId((self.0 & Self::SITE) as u32)
    }

    pub const fn without_site(self) -> Self {
        Self(self.0 & !Self::SITE)
    }

    #[inline(always)]
    pub const fn time(self) -> Cycle {
        self.0 >> Self::TIME
    }

    /// The cause of the stall, as an index into [`Stall::ALL`].
    #[inline(always)]
    pub const fn cause(self) -> usize {
        (self.0 >> SiteId::BITS & 15) as usize
    }

    #[inline(always)]
    pub const fn after(self, now: Cycle) -> Self {
        Self(self.0 + (now << Self::TIME))
    }
}

/// An entry of the scoreboard: one thing that an instruction can wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Dependency(u16);

pub(super) const TOKENS: u8 = 32;
const IN_ORDER_PIPES: usize = 5;
/// Each in-order pipe remembers seven completion times, the most that a register distance counts.
/// An eighth stays zero, and stands in for no distance.
const HISTORY: usize = 8;

impl Dependency {
    /// The opening of the barrier that the thread has signalled.
    pub const BARRIER: Self = Self(0);
    /// The completion of all the thread's memory accesses.
    pub const MEMORY: Self = Self(1);
    pub const ADDRESS: Self = Self(2);
    /// The stand-in that an instruction waits for if it has no dependency.
    pub const NEVER_SET: Self = Self(3);
    /// The stand-in that an instruction sets if nothing depends on it.
    pub const NEVER_READ: Self = Self(4);
    const FLAGS: u16 = 5;
    const ACCUMULATORS: u16 = Self::FLAGS + 8;
    const TOKENS: u16 = Self::ACCUMULATORS + 12;
    const GRFS: u16 = Self::TOKENS + 2 * TOKENS as u16;

    /// The entry of a 16-bit flag subregister.
    pub const fn flag(index: usize) -> Self {
        Self(Self::FLAGS + index as u16 % 8)
    }

    pub const fn accumulator(number: usize) -> Self {
        Self(Self::ACCUMULATORS + number as u16 % 12)
    }

    pub const fn token_done(sbid: u8) -> Self {
        Self(Self::TOKENS + 2 * (sbid % TOKENS) as u16)
    }

    pub const fn token_released(sbid: u8) -> Self {
        Self(Self::token_done(sbid).0 + 1)
    }

    pub const fn grf_written(number: usize) -> Self {
        Self(Self::GRFS + 2 * (number % 256) as u16)
    }

    /// When the last `send` to carry the register has read it.
    pub const fn grf_released(number: usize) -> Self {
        Self(Self::grf_written(number).0 + 1)
    }
}

/// One of the in-order pipes, or a stand-in for none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct PipeIndex(u8);

/// The in-order pipe that a register distance counts in, or all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AwaitedPipe {
    Pipe(PipeIndex),
    All,
}

impl AwaitedPipe {
    /// The stand-in pipe that counts an instruction that no real pipe counts.
    pub const NEVER_AWAITED: PipeIndex = PipeIndex(IN_ORDER_PIPES as u8);

    pub const fn of(pipe: DistancePipe) -> Self {
        Self::Pipe(PipeIndex(match pipe {
            DistancePipe::Inferred | DistancePipe::All => return Self::All,
            DistancePipe::Float => 0,
            DistancePipe::Int => 1,
            DistancePipe::Long => 2,
            DistancePipe::Math => 3,
            DistancePipe::Scalar => 4,
        }))
    }
}

/// A register distance: the instruction that it names in the history of one pipe, or of each.
#[derive(Clone, Copy)]
pub(super) struct Distance {
    /// The index among all pipes' completions. It is that of the first pipe's if `is_in_all`.
    index: u8,
    is_in_all: bool,
}

impl Distance {
    pub const NONE: Self = Self::new(AwaitedPipe::Pipe(PipeIndex(0)), 0);

    pub const fn new(pipe: AwaitedPipe, count: u8) -> Self {
        let index = count.wrapping_sub(1) % HISTORY as u8;
        match pipe {
            AwaitedPipe::Pipe(pipe) => Self {
                index: pipe.0 * HISTORY as u8 + index,
                is_in_all: false,
            },
            AwaitedPipe::All => Self {
                index,
                is_in_all: true,
            },
        }
    }
}

#[repr(C, align(64))]
pub(super) struct Scoreboard {
    /// When the latest instructions of each in-order pipe complete, the very latest first.
    completions: [[ReadyTime; HISTORY]; 8],
    /// The entries that every generation has, and those of the general registers where the hardware
    /// tracks them.
    common: [ReadyTime; Dependency::GRFS as usize],
    grfs: Box<[ReadyTime]>,
}

impl Scoreboard {
    pub fn new(generation: Generation) -> Self {
        let grfs = match generation.caps().has_software_scoreboard {
            true => 0,
            false => 2 * 256,
        };
        Self {
            completions: [[ReadyTime::default(); _]; _],
            common: [ReadyTime::default(); _],
            grfs: vec![ReadyTime::default(); grfs].into(),
        }
    }

    #[inline(always)]
    pub fn get(&self, slot: Dependency) -> ReadyTime {
        match slot.0.checked_sub(Dependency::GRFS) {
            None => self.common[usize::from(slot.0)],
            Some(index) => self.grfs[usize::from(index)],
        }
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Dependency, stamp: ReadyTime) {
        match slot.0.checked_sub(Dependency::GRFS) {
            None => self.common[usize::from(slot.0)] = stamp,
            Some(index) => self.grfs[usize::from(index)] = stamp,
        }
    }

    /// The registers of `span`, where the hardware scoreboard tracks them.
    #[inline(always)]
    fn tracked(&self, span: Span) -> Range<usize> {
        let number = |byte: usize| byte.saturating_sub(GRFS) / 32;
        match !self.grfs.is_empty() {
            true => number(span.bytes().start)..number(span.bytes().end),
            false => 0..0,
        }
    }

    /// Notes when a message's payload has left. A message without a response is then done.
    #[inline(always)]
    pub fn release(&mut self, token: Option<u8>, payload: [Span; 2], left: ReadyTime) {
        for span in payload {
            (self.tracked(span))
                .for_each(|number| self.set(Dependency::grf_released(number), left));
        }
        if let Some(sbid) = token {
            self.set(Dependency::token_released(sbid), left);
            self.set(Dependency::token_done(sbid), left);
        }
    }

    /// Notes when a message's response arrives.
    #[inline(always)]
    pub fn answer(&mut self, token: Option<u8>, response: Span, arrival: ReadyTime) {
        for number in self.tracked(response) {
            self.end_wait(Dependency::grf_written(number), arrival);
        }
        if let Some(sbid) = token.filter(|_| response.length > 0) {
            self.end_wait(Dependency::token_done(sbid), arrival);
        }
    }

    /// The two threads of a fused pair each get a response, and the later counts.
    #[inline(always)]
    fn end_wait(&mut self, slot: Dependency, arrival: ReadyTime) {
        let known = Some(self.get(slot)).filter(|known| known.time() < NEVER);
        self.set(slot, arrival.max(known.unwrap_or_default()));
    }

    /// Keeps the times, for a thread of another kernel, whose sites have other numbers.
    pub fn forget_sites(&mut self) {
        (self.common.iter_mut().chain(&mut self.grfs)).for_each(|slot| *slot = slot.without_site());
    }

    /// When the instruction that `distance` names completes.
    #[inline(always)]
    pub fn distant(&self, distance: Distance) -> ReadyTime {
        let index = usize::from(distance.index);
        let mut time = self.completions.as_flattened()[index % (8 * HISTORY)];
        if distance.is_in_all {
            let others = self.completions[1..IN_ORDER_PIPES].iter();
            time = others.fold(time, |time, pipe| time.max(pipe[index % HISTORY]));
        }
        time
    }

    /// Counts an instruction in `pipe`. It completes at `time`, or with the one before it if that
    /// is later.
    #[inline(always)]
    pub fn count(&mut self, pipe: PipeIndex, time: ReadyTime) {
        let history = &mut self.completions[usize::from(pipe.0 % 8)];
        let time = time.max(history[0]);
        history.copy_within(..HISTORY - 2, 1);
        history[0] = time;
    }
}
