//! What each line of a kernel's source costs.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use eusim_core::counters::{InstructionCounters, Stall};
use eusim_core::finding::SourceLocation;
use eusim_core::machine::Machine;
use eusim_core::size::Bytes;
use eusim_core::traffic::{Traffic, TrafficTable};
use eusim_isa::InstIndex;
use eusim_isa::container::SourceLine;
use eusim_run::record::{Argument, Kernel};
use serde::Serialize;

use super::cycles;
use super::traffic::ArgumentTraffic;

#[derive(Serialize)]
pub struct LineCost {
    #[serde(skip)]
    pub line: SourceLine,
    #[serde(flatten)]
    pub source: SourceLocation,
    /// The thread cycles of the line's instructions, with the waits for them.
    pub cycles: u64,
    #[serde(serialize_with = "as_map")]
    pub stalls: [u64; Stall::ALL.len()],
    /// The executions of the line's instructions.
    pub instructions: u64,
    pub offsets: Vec<Bytes>,
    /// The costliest comes first.
    pub arguments: Vec<ArgumentTraffic>,
}

fn as_map<S: serde::Serializer>(cycles: &[u64], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(Stall::ALL.iter().zip(cycles))
}

#[derive(Default)]
struct Sum<'a> {
    counters: InstructionCounters,
    offsets: Vec<Bytes>,
    traffic: Vec<(&'a Argument, Traffic)>,
}

impl LineCost {
    /// Each line that has code, with the costliest first.
    pub fn all(
        machine: &Machine,
        kernel: &Kernel,
        charged: &[InstructionCounters],
        traffic: &TrafficTable<Argument>,
    ) -> Vec<Self> {
        let Some(source) = &kernel.source else {
            return Vec::new();
        };
        let line_of = |index: usize| kernel.line(InstIndex(index as u32));
        let mut sums = BTreeMap::<SourceLine, Sum>::new();
        for (index, ((offset, _), counters)) in
            kernel.program.instructions.iter().zip(charged).enumerate()
        {
            if let Some(sum) = line_of(index).map(|line| sums.entry(line).or_default()) {
                sum.counters += counters;
                sum.offsets.push(*offset);
            }
        }
        for ((index, argument), &traffic) in &traffic.0 {
            if let Some(sum) = line_of(*index).and_then(|line| sums.get_mut(&line)) {
                sum.traffic.push((argument, traffic));
            }
        }
        let costs = sums.into_iter().map(|(line, sum)| Self {
            line,
            source: source.locate(line),
            cycles: cycles(&sum.counters),
            stalls: sum.counters.cycles,
            instructions: sum.counters.executions,
            offsets: sum.offsets,
            arguments: ArgumentTraffic::sums(machine, sum.traffic),
        });
        let mut costs = Vec::from_iter(costs);
        costs.sort_by_key(|own| Reverse(own.cycles));
        costs
    }
}
