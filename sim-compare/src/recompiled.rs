//! Relates the values of two threads whose code was compiled differently.
//!
//! A value that both threads have for an invocation is taken to be right, and any other is *novel*.
//! An intermediate result may be novel and harmless, but what is made from it is then known again.

use std::collections::HashSet;

use itertools::Itertools;

use super::pair::Pair;
use super::payload::{self, Kind, Origin};
use super::trace::{Node, Trace};

/// The values that one invocation reads or writes in each thread.
#[derive(Default)]
pub(super) struct KnownValues(Pair<HashSet<u64>>);

impl KnownValues {
    pub fn new(traces: Pair<&Trace>, channels: Pair<u8>) -> Self {
        Self(traces.zip(channels).map(|(trace, channel)| {
            let nodes = (0..trace.steps.len()).flat_map(|step| trace.nodes(step));
            let own = nodes.filter(|&node| {
                trace.instruction(node.step).no_mask
                    || trace.channel(node).is_none_or(|own| own == channel)
            });
            own.map(|node| trace.value(node)).collect()
        }))
    }

    /// For each side, the values that the other has.
    fn others(&self) -> Pair<&HashSet<u64>> {
        Pair {
            good: &self.0.bad,
            bad: &self.0.good,
        }
    }

    /// Pairs the differing sources of two instructions that have one operation. Equal values are set
    /// aside first, since a compiler may commute them. `None` if the rest seem unrelated.
    pub fn pair_sources(
        &self,
        traces: Pair<&Trace>,
        mut sources: Pair<Vec<Node>>,
    ) -> Option<Vec<Pair<Node>>> {
        sources.good.retain(|&good| {
            let is_equal = |&bad: &Node| traces.bad.value(bad) == traces.good.value(good);
            let equal = sources.bad.iter().position(is_equal);
            equal.map(|at| sources.bad.remove(at)).is_none()
        });
        (sources.good.len() == sources.bad.len()).then_some(())?;
        let pairs = sources.good.into_iter().zip(sources.bad);
        let pairs = Vec::from_iter(pairs.map(|(good, bad)| Pair { good, bad }));
        let is_related = |&reads: &Pair<Node>| {
            let own = traces.zip(reads).zip(self.others());
            let own = own.map(|((trace, read), others)| {
                !others.contains(&trace.value(read))
                    || Origin::of(trace, trace.uncopied(read, 0), 0).is_some()
            });
            let opcodes = traces.zip(reads).map(|(trace, read)| {
                let result = trace.producer(trace.uncopied(read, 0), 0)?;
                Some(trace.instruction(result.step).opcode)
            });
            own.good && own.bad || opcodes.both().is_some_and(|own| !own.differs())
        };
        (pairs.len() == 1 || pairs.iter().all(is_related)).then_some(pairs)
    }

    /// Follows each read back through novel values alone, and gives the earliest: a result that is
    /// made from known values, or loaded, or a read of the payload.
    pub fn first_novel(&self, traces: Pair<&Trace>, reads: Pair<Node>) -> Pair<Node> {
        traces
            .zip(reads)
            .zip(self.others())
            .map(|((trace, read), others)| {
                let is_novel = |&own: &Node| !others.contains(&trace.value(own));
                let (mut pending, mut seen, mut ends) = (vec![read], HashSet::new(), Vec::new());
                while let Some(read) = pending.pop() {
                    let read = trace.uncopied(read, 0);
                    let result = trace
                        .producer(read, 0)
                        .filter(|_| Origin::of(trace, read, 0).is_none());
                    let Some(result) = result else {
                        ends.push(read);
                        continue;
                    };
                    if !seen.insert(result) {
                        continue;
                    }
                    let (known, is_loaded) = (pending.len(), trace.place(result).is_some());
                    pending.extend(
                        trace
                            .sources(result)
                            .filter(|own| !is_loaded && is_novel(own)),
                    );
                    if pending.len() == known {
                        ends.push(result);
                    }
                }
                ends.into_iter().min_by_key(|own| own.step).unwrap_or(read)
            })
    }
}

/// A read of the payload on each side that goes into its node, and whose value does not go into the
/// other's. Only constants and garbage count, since other fields differ with the width.
pub(super) fn lone_inputs(traces: Pair<&Trace>, nodes: Pair<Node>) -> Option<Pair<(Node, Origin)>> {
    let inputs = traces.zip(nodes).map(|(trace, node)| {
        let reads = match trace.operand(node).is_result() {
            true => trace.sources(node).collect(),
            false => vec![node],
        };
        payload::origins(trace, reads)
    });
    let values = (traces.zip(inputs.as_ref()))
        .map(|(trace, all)| HashSet::<u64>::from_iter(all.iter().map(|own| trace.value(own.0))));
    let others = Pair {
        good: &values.bad,
        bad: &values.good,
    };
    let lone = traces
        .zip(inputs)
        .zip(others)
        .map(|((trace, mut all), others)| {
            all.retain(|(read, _)| !others.contains(&trace.value(*read)));
            all.into_iter()
                .unique_by(|(_, origin)| origin.name())
                .collect_vec()
        });
    let pairs = lone.bad.into_iter().cartesian_product(lone.good);
    let pairs = pairs.filter(|((_, bad), (_, good))| {
        matches!(
            (bad.kind, good.kind),
            (Kind::Garbage, Kind::Constant | Kind::Input) | (Kind::Constant, Kind::Constant)
        )
    });
    let (bad, good) = pairs.min_by_key(|((_, bad), (_, good))| bad.name() != good.name())?;
    Some(Pair { good, bad })
}
