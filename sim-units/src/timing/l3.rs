//! The cache that all subslices share, and the LLC and the DRAM behind it.

use eusim_core::counters::MemoryCounters;
use eusim_core::limiter::Resource;
use eusim_core::machine::Machine;

use super::cache::{Claim, Tags, Turnover, spread};
use super::outgoing::Found;
use super::throttle::Throttle;
use super::{Caches, Cycle};
use crate::memory::{LINE, LineAddress};

pub struct L3 {
    tags: Tags,
    banks: Vec<Throttle>,
    /// The consecutive lines of a bank are 2 to the power of this.
    run_bits: u32,
    /// The line of each bank's last atomic, and what another on it takes at least.
    last_atomics: Vec<Option<LineAddress>>,
    repeat_cycles: u32,
    latency: Cycle,
    beyond: Beyond,
    /// The bank of the next line of the URB, whose entries are spread over all banks.
    urb_bank: usize,
}

/// What serves the L3's misses and write-backs.
struct Beyond {
    llc: Option<Llc>,
    dram: Throttle,
    dram_latency: Cycle,
    /// The DRAM's cost to read and to write a line, in sixteenths of a byte at its peak rate.
    read_cost: u32,
    write_cost: u32,
    found: Found,
    dram_writes: u64,
}

struct Llc {
    tags: Tags,
    /// The GPU's interface to the ring, which reads and writes side by side.
    reads: Throttle,
    writes: Throttle,
    latency: Cycle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum L3Access {
    Read,
    Write,
    /// A read and then a write, by a fixed function.
    Modify,
    Atomic,
}

/// A request for one line, which keeps its bank for `cycles`.
#[derive(Clone, Copy)]
pub struct LineRequest {
    pub line: LineAddress,
    pub cycles: u32,
}

impl From<LineAddress> for LineRequest {
    fn from(line: LineAddress) -> Self {
        Self { line, cycles: 1 }
    }
}

impl L3 {
    /// The L3 at the start of a job, with the lines that earlier jobs have left in `caches`.
    pub fn resume(machine: &Machine, caches: &mut Caches) -> Self {
        let cost = |percent| 16 * 100 * LINE as u32 / percent;
        let llc = machine.llc.as_ref().map(|llc| Llc {
            tags: (caches.llc.take()).unwrap_or_else(|| Tags::new(llc.size, llc.ways)),
            reads: Throttle::new(llc.banks * llc.ports),
            writes: Throttle::new(llc.banks * llc.ports),
            latency: llc.latency.into(),
        });
        let l3 = &machine.l3;
        Self {
            tags: (caches.l3.take()).unwrap_or_else(|| Tags::new(l3.size, l3.ways)),
            banks: vec![Throttle::new(l3.ports); l3.banks as usize],
            run_bits: l3.run.ilog2(),
            last_atomics: vec![None; l3.banks as usize],
            repeat_cycles: machine.atomics.l3_repeat_cycles,
            latency: l3.latency.into(),
            beyond: Beyond {
                llc,
                dram: Throttle::new(16 * machine.dram.bytes_per_cycle),
                read_cost: cost(machine.dram.read_percent),
                write_cost: cost(machine.dram.write_percent),
                dram_latency: machine.dram.latency.into(),
                found: Found::default(),
                dram_writes: 0,
            },
            urb_bank: 0,
        }
    }

    /// Leaves the lines in `caches`, for the next job.
    pub fn suspend(self, caches: &mut Caches) {
        (caches.l3, caches.llc) = (Some(self.tags), self.beyond.llc.map(|llc| llc.tags));
        (caches.l3.iter_mut().chain(&mut caches.llc)).for_each(Tags::end_job);
    }

    /// The hits in the L3 and the LLC, and the DRAM's reads and writes.
    pub fn counters(&self) -> MemoryCounters {
        let Found {
            l3_hits,
            llc_hits,
            dram_reads,
        } = self.beyond.found;
        MemoryCounters {
            l3_hits,
            llc_hits,
            dram_reads,
            dram_writes: self.beyond.dram_writes,
            ..MemoryCounters::default()
        }
    }

    /// What the job has done to the L3, and to the LLC if there is one.
    pub fn turnover(&self) -> [Turnover; 2] {
        let llc = self.beyond.llc.as_ref().map(|llc| llc.tags.turnover);
        [self.tags.turnover, llc.unwrap_or_default()]
    }

    /// The cycles for which the LLC and the DRAM have worked by `now`.
    pub fn beyond_busy_by(&self, now: Cycle) -> [(Resource, Cycle); 2] {
        let llc = self.beyond.ring().map(|own| own.busy_by(now)).max();
        [
            (Resource::Llc, llc.unwrap_or(0)),
            (Resource::Dram, self.beyond.dram.busy_by(now)),
        ]
    }

    /// The cycles for which each bank has worked by `now`.
    pub fn banks_busy_by(&self, now: Cycle) -> impl Iterator<Item = Cycle> {
        self.banks.iter().map(move |bank| bank.busy_by(now))
    }

    /// When all traffic so far has been served.
    pub fn idle_from(&self) -> Cycle {
        let beyond = self.beyond.ring().chain([&self.beyond.dram]);
        let all = self.banks.iter().chain(beyond);
        all.map(Throttle::idle_from).fold(0, Cycle::max)
    }

    pub(super) fn hit_latency(&self) -> Cycle {
        self.latency
    }

    /// The latency of a miss in every cache, when nothing else waits.
    pub fn longest_unloaded_latency(&self) -> Cycle {
        self.latency + self.beyond.dram_latency
    }

    pub(super) fn prefetch(&mut self, requests: &[LineRequest]) {
        let Found {
            l3_hits,
            llc_hits,
            dram_reads,
        } = self.beyond.found;
        let often_misses = 4 * (llc_hits + dram_reads) > l3_hits;
        for request in requests {
            self.tags.prefetch(request.line);
            if let Some(llc) = self.beyond.llc.as_mut().filter(|_| often_misses) {
                llc.tags.prefetch(request.line);
            }
        }
    }

    /// When the requester has the answer to an access that it made at `now`, in the period that
    /// began at `period`.
    pub fn access(
        &mut self,
        period: Cycle,
        now: Cycle,
        request: LineRequest,
        usage: L3Access,
    ) -> Cycle {
        let mut found = Found::default();
        let answer = self.access_counting(period, now, (request, usage), &mut found);
        self.count(found);
        answer
    }

    /// Adds some accesses to the counters.
    #[inline(always)]
    pub(super) fn count(&mut self, found: Found) {
        let all = &mut self.beyond.found;
        all.l3_hits += found.l3_hits;
        all.llc_hits += found.llc_hits;
        all.dram_reads += found.dram_reads;
    }

    /// Like [`Self::access`], but counts in `found` where the line was.
    #[inline(always)]
    pub(super) fn access_counting(
        &mut self,
        period: Cycle,
        now: Cycle,
        (LineRequest { line, mut cycles }, usage): (LineRequest, L3Access),
        found: &mut Found,
    ) -> Cycle {
        let run = LineAddress(line.0 >> self.run_bits);
        let bank = (spread(run) as u32 % self.banks.len() as u32) as usize;
        if usage == L3Access::Atomic && self.last_atomics[bank].replace(line) == Some(line) {
            cycles += self.repeat_cycles - 1;
        }
        let served = self.banks[bank].serve(period, now, cycles);
        let (way, claim) = self.tags.claim(line, usage != L3Access::Read);
        match claim {
            Claim::Hit => found.l3_hits += 1,
            Claim::Miss { dirty_victim } => {
                // A write allocates its line without a fetch, and keeps a mask of its bytes.
                if usage != L3Access::Write {
                    way.filled = self.beyond.read(period, served, line, found);
                }
                // The way is free only when its victim has left.
                if let Some(victim) = dirty_victim {
                    way.filled = way.filled.max(self.beyond.write(period, served, victim));
                }
            }
        }
        served.max(way.filled) + self.latency
    }

    /// Moves lines of the URB, which is a part of the L3's banks and never misses. Returns when the
    /// last has moved.
    pub fn access_urb(&mut self, period: Cycle, lines: u32) -> Cycle {
        let (banks, mut done) = (self.banks.len() as u32, period);
        for turn in 0..lines.min(banks) {
            let bank = (self.urb_bank + turn as usize) % banks as usize;
            let share = (lines - turn).div_ceil(banks);
            done = done.max(self.banks[bank].serve(period, period, share));
        }
        self.urb_bank = (self.urb_bank + lines as usize) % banks as usize;
        done
    }

    pub(super) fn write_back(&mut self) {
        self.tags.write_back(|line| {
            self.beyond.write(0, 0, line);
        });
    }
}

impl Beyond {
    fn ring(&self) -> impl Iterator<Item = &Throttle> {
        self.llc.iter().flat_map(|llc| [&llc.reads, &llc.writes])
    }

    /// When a line that the L3 asks for at `now` arrives there.
    #[inline(always)]
    fn read(&mut self, period: Cycle, now: Cycle, line: LineAddress, found: &mut Found) -> Cycle {
        let Some(llc) = &mut self.llc else {
            found.dram_reads += 1;
            return self.dram.serve(period, now, self.read_cost) + self.dram_latency;
        };
        let served = llc.reads.serve(period, now, 1);
        let (way, claim) = llc.tags.claim(line, false);
        let Claim::Miss { dirty_victim } = claim else {
            found.llc_hits += 1;
            return way.filled.max(served + llc.latency);
        };
        found.dram_reads += 1;
        way.filled = self.dram.serve(period, served, self.read_cost) + self.dram_latency;
        if dirty_victim.is_some() {
            self.dram_writes += 1;
            self.dram.serve(period, served, self.write_cost);
        }
        way.filled
    }

    /// When a dirty line that the L3 evicts at `now` has been taken from it.
    #[inline]
    fn write(&mut self, period: Cycle, mut now: Cycle, line: LineAddress) -> Cycle {
        if let Some(llc) = &mut self.llc {
            now = llc.writes.serve(period, now, 1);
            if let Claim::Hit | Claim::Miss { dirty_victim: None } = llc.tags.claim(line, true).1 {
                return now;
            }
        }
        self.dram_writes += 1;
        self.dram.serve(period, now, self.write_cost)
    }
}
