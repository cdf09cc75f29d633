//! What a kernel's cycles and traffic are due to: its arguments, its instructions and its source lines.
//!
//! In a timed run, each of a scenario's `dispatches` and each of `details` has `causes`. A capture
//! with no chosen dispatch has a list of them, by kernel.
//!
//! | Key | Holds |
//! |---|---|
//! | `thread_cycles` | The total that shares are of |
//! | `arithmetic` | `class`, `operations`, `per_second`, `peak_per_second`, `share_of_peak` |
//! | `arguments` | `argument`, `named`, `messages`, `bytes_read`, `bytes_written`, `lines`, `least_lines`, `l1_hits`, `l3_hits`, `dram_reads`, `least_slm_cycles`, `slm_conflict_cycles`, `wait_cycles`, `queue_cycles`, `l1_hit_rate`, `l3_hit_rate`, `lines_over_least`, `bank_conflict_ways` |
//! | `instructions` | The same by instruction and argument, with `offset`, `instruction` and `source` |
//! | `lines` | `file`, `line`, `text`, `cycles`, `stalls`, `instructions`, `offsets`, `arguments` |
//!
//! Findings and faults name their line too. A `source` has `file`, `line` and `text`.

mod arithmetic;
mod lines;
mod text;
mod traffic;

use std::cmp::Reverse;

use eusim_core::counters::{InstructionCounters, Stall};
use eusim_core::finding::SourceLocation;
use eusim_core::machine::Machine;
use eusim_isa::InstIndex;
use eusim_run::Counters;
use eusim_run::record::{Kernel, Record};
use serde::Serialize;

use self::arithmetic::Rate;
pub use self::lines::LineCost;
pub use self::text::{ARGUMENT_COLUMNS, brief, printable};
pub use self::traffic::ArgumentTraffic;
use super::listing::Title;
use super::text::Site;

/// The instructions that [`Causes::stalls`] lists.
const MOST_STALLS: usize = 3;

#[derive(Serialize)]
pub struct Causes {
    /// The cycles of all the kernel's threads, which each share is of.
    pub thread_cycles: u64,
    arithmetic: Vec<Rate>,
    /// Each list has the costliest first.
    pub arguments: Vec<ArgumentTraffic>,
    pub instructions: Vec<InstructionTraffic>,
    /// Empty unless the kernel has a line table.
    pub lines: Vec<LineCost>,
    /// The instructions that threads stalled for most.
    #[serde(skip)]
    stalls: Vec<Stalled>,
}

/// One instruction's messages to one argument, or the waits for a `math` or a `dpas`.
#[derive(Serialize)]
pub struct InstructionTraffic {
    #[serde(skip)]
    pub index: InstIndex,
    #[serde(flatten)]
    pub site: Site,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLocation>,
    #[serde(flatten)]
    pub traffic: ArgumentTraffic,
}

struct Stalled {
    index: InstIndex,
    site: Site,
    source: Option<SourceLocation>,
    cycles: u64,
}

pub fn cycles(counters: &InstructionCounters) -> u64 {
    counters.cycles.iter().sum()
}

impl Causes {
    /// Gives `None` for a kernel that was not timed.
    pub fn new(machine: &Machine, kernel: &Kernel, counters: &Counters) -> Option<Self> {
        let (timing, charged) = (counters.timing?, counters.charged());
        let entries = counters.traffic.0.iter();
        let instructions = entries
            .clone()
            .filter_map(|(&(index, ref argument), &traffic)| {
                let traffic = ArgumentTraffic::new(machine, argument, &[traffic]);
                let index = InstIndex(index as u32);
                let site = (!traffic.is_negligible()).then(|| Site::new(&kernel.program, index))?;
                Some(InstructionTraffic {
                    index,
                    source: kernel.locate(site.offset),
                    site,
                    traffic,
                })
            });
        let mut instructions = Vec::from_iter(instructions);
        instructions.sort_by_key(|own| Reverse(own.traffic.cost()));
        Some(Self {
            thread_cycles: counters.per_instruction.iter().map(cycles).sum(),
            arithmetic: Rate::all(machine, &kernel.program, &charged, timing.cycles),
            arguments: ArgumentTraffic::sums(machine, entries.map(|((_, to), &own)| (to, own))),
            instructions,
            lines: LineCost::all(machine, kernel, &charged, &counters.traffic),
            stalls: worst_stalls(kernel, &charged),
        })
    }
}

fn worst_stalls(kernel: &Kernel, charged: &[InstructionCounters]) -> Vec<Stalled> {
    let stalled = |own: &InstructionCounters| cycles(own) - own.cycles[Stall::Active as usize];
    let mut all = Vec::from_iter(charged.iter().map(stalled).zip((0..).map(InstIndex)));
    all.sort_by_key(|&(cycles, _)| Reverse(cycles));
    let worst = all
        .into_iter()
        .take(MOST_STALLS)
        .filter(|&(cycles, _)| cycles > 0);
    let described = worst.map(|(cycles, index)| {
        let site = Site::new(&kernel.program, index);
        Stalled {
            index,
            source: kernel.locate(site.offset),
            site,
            cycles,
        }
    });
    described.collect()
}

/// The causes of all the dispatches of one of a driver's kernels.
#[derive(Serialize)]
pub struct KernelCauses {
    #[serde(flatten)]
    pub title: Title,
    #[serde(flatten)]
    pub causes: Causes,
    #[serde(skip)]
    is_drivers_own: bool,
}

impl KernelCauses {
    /// Those of each timed kernel, by the cycles of their threads. The driver's own come last.
    pub fn all(record: &Record) -> Vec<Self> {
        let each = record.profiles.iter().filter_map(|profile| {
            Some(Self {
                is_drivers_own: profile.kernel.is_drivers_own(),
                causes: Causes::new(&record.machine, &profile.kernel, profile.sum.as_ref()?)?,
                title: Title::of_kernel(&profile.kernel),
            })
        });
        let mut all = Vec::from_iter(each);
        all.sort_by_key(|own| (own.is_drivers_own, Reverse(own.causes.thread_cycles)));
        all
    }
}
