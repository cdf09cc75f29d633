//! Orders a block for fewer live registers, by computing values closer to their uses.
//!
//! The block is rebuilt from its end, in the old order for as long as there is room. Where there is
//! none, a value's computation is placed there, which ends its life. So each value is still
//! computed as early as the registers allow, and a load keeps what it can of its head start.

use std::collections::BTreeSet;

use eusim_isa::analysis::RegisterSet;

use super::graph::Graph;
use crate::room::Room;

/// The most ready nodes that are weighed for one position.
const MOST_CANDIDATES: usize = 128;

/// A better order, if one is found.
pub fn lowered(graph: &Graph, room: Room) -> Option<Vec<usize>> {
    let excess = |order: &[usize]| {
        let pressures = graph.pressures(order).into_iter();
        let over = pressures.map(|pressure| pressure.saturating_sub(room.aim));
        over.fold((0, 0), |(peak, sum), over| (over.max(peak), sum + over))
    };
    let old = excess(&Vec::from_iter(0..graph.nodes.len()));
    // Room that is made only once it has run out may come too late, so tighter aims are tried too.
    let mut best = (old, None);
    for eighths in [8, 7, 6, 4] {
        let order = from_the_end(graph, room.aim * eighths / 8);
        let own = excess(&order);
        if own < best.0 {
            best = (own, Some(order));
        }
        if best.0 == (0, 0) {
            break;
        }
    }
    best.1
}

fn from_the_end(graph: &Graph, aim: usize) -> Vec<usize> {
    let nodes = &graph.nodes;
    let mut waiting = Vec::from_iter(nodes.iter().map(|node| node.later.len()));
    let mut ready = BTreeSet::from_iter((0..nodes.len()).filter(|&node| waiting[node] == 0));
    let (mut live, mut order) = (graph.live_out, Vec::with_capacity(nodes.len()));
    let count = |set: RegisterSet| set.iter().count() as isize;
    let mut pressure = count(live);
    while let Some(&latest) = ready.last() {
        let growth = |node: usize| {
            let before = nodes[node].live_before(live);
            count(before - live) - count(live - before)
        };
        let taken = pressure + count((nodes[latest].needs | nodes[latest].writes) - live);
        let mut chosen = latest;
        if taken > aim as isize && growth(latest) >= 0 {
            // Arithmetic goes first, since a message that comes later is waited for.
            let candidates = ready.iter().rev().take(MOST_CANDIDATES);
            let ranked = candidates.map(|&node| (growth(node), node));
            let helping = ranked.filter(|&(growth, _)| growth <= 0);
            let best = helping.min_by_key(|&(growth, node)| (growth == 0, nodes[node].is_message));
            chosen = best.map_or(latest, |(_, node)| node);
        }
        pressure += growth(chosen);
        live = nodes[chosen].live_before(live);
        ready.remove(&chosen);
        order.push(chosen);
        for &earlier in &nodes[chosen].earlier {
            waiting[earlier] -= 1;
            if waiting[earlier] == 0 {
                ready.insert(earlier);
            }
        }
    }
    order.reverse();
    order
}
