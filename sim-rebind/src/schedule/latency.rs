//! Fills the waits for added instructions with later work that does not depend on them.

use std::collections::VecDeque;

use super::graph::Graph;
use crate::room::Room;

/// How far ahead work is looked for.
const WINDOW: usize = 96;

/// When a node can issue.
#[derive(Clone, Copy, Default)]
struct Readiness {
    /// The earlier nodes that have not issued.
    waiting: usize,
    cycle: u32,
    /// The cycle from which no added instruction holds it back.
    after_added: u32,
}

/// Issues the nodes in `order`, except where the next one would wait for an added instruction.
/// A wait that the compiler left is left. With `room`, nothing moves that would raise the pressure
/// beyond it.
pub fn hidden(graph: &Graph, order: &[usize], room: Option<Room>) -> Vec<usize> {
    let nodes = &graph.nodes;
    let mut states = Vec::from_iter(nodes.iter().map(|node| Readiness {
        waiting: node.earlier.len(),
        ..Readiness::default()
    }));
    let mut rest = VecDeque::from_iter(order.iter().copied().zip(graph.pressures(order)));
    let (mut now, mut issued) = (0, Vec::with_capacity(order.len()));
    let grows = |node: usize| (nodes[node].writes - nodes[node].needs).iter().count();
    while let Some(&(next, _)) = rest.front() {
        let (mut chosen, mut soonest, mut peak) = (0, states[next].cycle, 0);
        if states[next].after_added > now {
            for (position, &(node, pressure)) in rest.iter().enumerate().take(WINDOW) {
                let fits = || room.is_none_or(|room| peak + grows(node) <= room.aim);
                if states[node].waiting == 0 && states[node].cycle.max(now) < soonest && fits() {
                    (chosen, soonest) = (position, states[node].cycle.max(now));
                }
                peak = pressure.max(peak);
            }
        }
        let Some((node, _)) = rest.remove(chosen) else {
            break;
        };
        (rest.iter_mut().take(chosen)).for_each(|(_, pressure)| *pressure += grows(node));
        now = soonest.max(now);
        for &(later, cycles) in &nodes[node].later {
            let state = &mut states[later];
            state.waiting -= 1;
            state.cycle = state.cycle.max(now + cycles);
            if nodes[node].is_added {
                state.after_added = state.after_added.max(now + cycles);
            }
        }
        now += nodes[node].estimate.issue;
        issued.push(node);
    }
    issued
}
