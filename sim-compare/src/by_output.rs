//! Compares one invocation in two threads whose code does not correspond, by what it sends out.

use std::collections::{HashMap, HashSet};

use eusim_isa::message::{Graphics, Message, Purpose};

use super::census::hits;
use super::operands::Place;
use super::output::Target;
use super::pair::Pair;
use super::payload::{self, Kind, Origin};
use super::recompiled::KnownValues;
use super::tolerance::{Agreement, Tolerance};
use super::trace::{Node, Trace};
use super::walk::{Guide, Walk};

/// The values that a thread sends out, less those that it keeps in scratch or private memory.
fn outputs(trace: &Trace) -> Vec<Node> {
    let mut known = HashMap::new();
    let is_shared = |&node: &Node| match trace.place(node) {
        Some(Place::Scratch(_)) => false,
        Some(Place::Memory(_)) => *(known.entry(trace.steps[node.step].index))
            .or_insert_with(|| !payload::is_addressed_by_slot(trace, node)),
        _ => true,
    };
    trace.stores().filter(is_shared).collect()
}

/// Whether an output is only a register that nothing has set.
fn is_unset(trace: &Trace, output: Node) -> bool {
    let read = trace.uncopied(output, 0);
    // A register that is reused for an output holds a part of the payload until it is written.
    let is_stale = |origin: Origin| {
        origin.kind == Kind::Garbage || read == output && origin.kind == Kind::Placement
    };
    Origin::of(trace, read, 0).is_some_and(is_stale)
}

fn agree(values: Pair<u64>) -> bool {
    let dwords = values.map(|own| u32::try_from(own).ok()).both();
    let agreement = dwords.map(|own| Tolerance::Rounding.dwords([own.good, own.bad]));
    !values.differs() || agreement == Some(Agreement::Rounded)
}

/// Follows the outputs that differ between each pair of `channels`.
pub(super) fn walk<'a>(
    traces: Pair<&'a Trace<'a>>,
    channels: impl Iterator<Item = Pair<u8>>,
    targets: Pair<Option<Target>>,
) -> Walk<'a> {
    let mut walk = Walk::new(traces, Guide::Values(KnownValues::default()));
    let all = traces.map(outputs);
    for channels in channels {
        walk.guide = Guide::Values(KnownValues::new(traces, channels));
        let own = traces
            .zip(channels)
            .zip(all.as_ref())
            .map(|((trace, channel), all)| {
                let is_own = |&node: &Node| trace.channel(node).is_none_or(|own| own == channel);
                Vec::from_iter(all.iter().copied().filter(is_own))
            });
        let hit = traces
            .zip(targets)
            .zip(own.as_ref())
            .map(|((trace, target), all)| {
                let is_hit = |&node: &Node| hits(target, trace.operand(node), trace.place(node));
                all.iter().copied().rfind(is_hit)
            });
        let pairs = pair_outputs(traces, own.as_ref().map(Vec::as_slice));
        for reads in hit.both().into_iter().chain(pairs.iter().copied()) {
            if !walk.is_settled()
                && !agree(walk.values(reads))
                && !is_unset(traces.good, reads.good)
            {
                walk.follow(reads);
            }
        }
        // If only one side stores to the target, the right value may have gone to the wrong place.
        let stores = hit
            .zip(own.as_ref())
            .map(|(hit, all)| hit.or(all.last().copied()));
        let addresses = traces.zip(stores).map(|(trace, store)| {
            let mut sources = trace.sources(store?);
            sources.find(|&own| trace.operand(own).purpose() == Some(Purpose::Address))
        });
        if walk.rank().is_none()
            && hit.map(|own| own.is_some()).differs()
            && let Some(addresses) = addresses.both()
        {
            walk.follow(addresses);
        }
        if walk.is_settled() {
            break;
        }
    }
    walk
}

/// Outputs are paired in order if there are as many on each side. But a compiler lays a URB entry out
/// as it likes, so there, and wherever the counts differ, only values that the other side lacks are.
fn pair_outputs(traces: Pair<&Trace>, all: Pair<&[Node]>) -> Vec<Pair<Node>> {
    let is_urb = all.bad.first().is_some_and(|own| {
        let message = traces.bad.steps[own.step].footprint.message;
        matches!(message, Some(Message::Graphics(Graphics::Urb(_))))
    });
    let in_order = |all: Pair<&[Node]>| {
        let pairs = all.good.iter().zip(all.bad);
        Vec::from_iter(pairs.map(|(&good, &bad)| Pair { good, bad }))
    };
    let are_as_many = !all.map(<[_]>::len).differs();
    if are_as_many && !is_urb {
        return in_order(all);
    }
    let values = (traces.zip(all))
        .map(|(trace, all)| HashSet::<u64>::from_iter(all.iter().map(|&own| trace.value(own))));
    let others = Pair {
        good: &values.bad,
        bad: &values.good,
    };
    let lone = traces.zip(all).zip(others).map(|((trace, all), others)| {
        let is_lone = |&own: &Node| !others.contains(&trace.value(own)) && !is_unset(trace, own);
        Vec::from_iter(all.iter().copied().filter(is_lone))
    });
    // A wrong value may equal another output. It is then in the place of the one that is lost.
    if lone.bad.is_empty() && are_as_many {
        let pairs = in_order(all).into_iter();
        return pairs.filter(|own| lone.good.contains(&own.good)).collect();
    }
    in_order(lone.as_ref().map(Vec::as_slice))
}
