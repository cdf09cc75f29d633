//! The cache that all subslices share, and the DRAM behind it.

use eusim_core::counters::MemoryCounters;
use eusim_core::machine::Machine;

use super::Cycle;
use super::cache::{Claim, Tags, spread};
use super::throttle::Throttle;
use crate::memory::{LINE, LineAddress};

pub struct L3 {
    tags: Tags,
    banks: Vec<Throttle>,
    latency: Cycle,
    dram: Throttle,
    dram_latency: Cycle,
    /// The DRAM's cost to read and to write a line, in sixteenths of a byte at its peak rate.
    read_cost: u32,
    write_cost: u32,
    /// The misses that remain until the cache has taken in as many lines as it holds.
    vacant: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum L3Access {
    Read,
    Write,
    Modify,
}

impl L3 {
    pub fn new(machine: &Machine) -> Self {
        let cost = |percent| 16 * 100 * LINE as u32 / percent;
        Self {
            tags: Tags::new(&machine.l3),
            banks: vec![Throttle::new(machine.l3.ports); machine.l3.banks as usize],
            latency: machine.l3.latency.into(),
            dram: Throttle::new(16 * machine.dram.bytes_per_cycle),
            read_cost: cost(machine.dram.read_percent),
            write_cost: cost(machine.dram.write_percent),
            dram_latency: machine.dram.latency.into(),
            vacant: machine.l3.size.get() / LINE,
        }
    }

    pub fn is_full(&self) -> bool {
        self.vacant == 0
    }

    /// The cycles of work that the DRAM has been given.
    pub fn dram_cycles(&self) -> Cycle {
        self.dram.busy_cycles()
    }

    /// The cycles for which the DRAM has worked by `now`.
    pub fn dram_busy_by(&self, now: Cycle) -> Cycle {
        self.dram.busy_by(now)
    }

    /// The cycles for which each bank has worked by `now`.
    pub fn banks_busy_by(&self, now: Cycle) -> impl Iterator<Item = Cycle> {
        self.banks.iter().map(move |bank| bank.busy_by(now))
    }

    /// When all traffic so far has been served.
    pub fn idle_from(&self) -> Cycle {
        self.banks
            .iter()
            .chain([&self.dram])
            .map(Throttle::idle_from)
            .max()
            .unwrap_or(0)
    }

    pub(super) fn prefetch(&mut self, lines: &[LineAddress]) {
        lines.iter().for_each(|&line| self.tags.prefetch(line));
    }

    /// When the EU has the answer to an access that left its subslice at `now`.
    #[inline]
    pub(super) fn access(
        &mut self,
        period: Cycle,
        now: Cycle,
        line: LineAddress,
        usage: L3Access,
        counters: &mut MemoryCounters,
    ) -> Cycle {
        let bank = (spread(line) as u32 % self.banks.len() as u32) as usize;
        let served = self.banks[bank].serve(period, now, 1);
        let (way, claim) = self.tags.claim(line);
        if let Claim::Miss { evicts_dirty } = claim {
            self.vacant = self.vacant.saturating_sub(1);
            // A write allocates its line without a fetch, and keeps a mask of its bytes.
            if usage != L3Access::Write {
                counters.dram_reads += 1;
                way.filled = self.dram.serve(period, served, self.read_cost) + self.dram_latency;
            }
            if evicts_dirty {
                counters.dram_writes += 1;
                self.dram.serve(period, served, self.write_cost);
            }
        } else {
            counters.l3_hits += 1;
        }
        if usage != L3Access::Read {
            way.set_dirty();
        }
        served.max(way.filled) + self.latency
    }
}
