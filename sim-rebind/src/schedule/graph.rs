//! The dependences among the instructions of a basic block.

use std::collections::HashMap;
use std::ops::Range;

use eusim_isa::analysis::RegisterSet;

use super::Scheduler;
use crate::effects::{Effects, Parts, THREAD};
use crate::estimate::Estimate;

/// An instruction. Nodes are numbered in the block's old order.
pub struct Node {
    pub earlier: Vec<usize>,
    /// The nodes that must follow, each with how many cycles after this one it can issue.
    pub later: Vec<(usize, u32)>,
    pub estimate: Estimate,
    pub is_added: bool,
    pub is_message: bool,
    /// The registers whose values it reads, or leaves in part as they are.
    pub needs: RegisterSet,
    pub writes: RegisterSet,
}

pub struct Graph {
    pub nodes: Vec<Node>,
    /// The registers that are live after the last node.
    pub live_out: RegisterSet,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resource {
    Register(usize),
    Part(Parts),
}

fn resources(registers: RegisterSet, parts: Parts) -> impl Iterator<Item = Resource> {
    let lowest = |rest: Parts| Some(rest).filter(|&rest| rest != 0);
    let rests = std::iter::successors(lowest(parts), move |rest| lowest(rest & (rest - 1)));
    let parts = rests.map(|rest| Resource::Part(rest & rest.wrapping_neg()));
    registers.iter().map(Resource::Register).chain(parts)
}

impl Graph {
    pub fn new(scheduler: &Scheduler, instructions: Range<usize>) -> Self {
        let analysis = scheduler.analysis;
        let live = |at: usize| {
            scheduler
                .limit
                .map(|(live, _)| live[at])
                .unwrap_or_default()
        };
        let mut nodes = Vec::<Node>::with_capacity(instructions.len());
        // The last writer of each resource, and those that have read it since.
        let mut users = HashMap::<Resource, (Option<usize>, Vec<usize>)>::new();
        for (node, at) in instructions.clone().enumerate() {
            let effects = Effects::of(analysis, at);
            let mut edges = Vec::new();
            let latency = |writer: usize, resource| match resource {
                Resource::Part(part) if part == THREAD || nodes[writer].is_message => 0,
                _ => nodes[writer].estimate.latency,
            };
            for resource in resources(effects.reads, effects.parts_read) {
                let (writer, readers) = users.entry(resource).or_default();
                edges.extend(writer.map(|writer| (writer, latency(writer, resource))));
                readers.push(node);
            }
            for resource in resources(effects.writes, effects.parts_written) {
                let (writer, readers) = users.entry(resource).or_default();
                edges.extend(readers.drain(..).map(|reader| (reader, 0)));
                // A pipe writes in order, but a response comes when it comes.
                edges.extend(
                    writer
                        .replace(node)
                        .map(|writer| match nodes[writer].is_message {
                            true => (writer, latency(writer, resource)),
                            false => (writer, 0),
                        }),
                );
            }
            edges.retain(|&(from, _)| from != node);
            edges.sort_unstable_by(|a, b| b.cmp(a));
            edges.dedup_by_key(|&mut (from, _)| from);
            for &(from, cycles) in &edges {
                nodes[from].later.push((node, cycles));
            }
            nodes.push(Node {
                earlier: edges.into_iter().map(|(from, _)| from).collect(),
                later: Vec::new(),
                estimate: Estimate::of(scheduler.machine, analysis, at),
                is_added: scheduler.is_added[at],
                is_message: analysis.instruction(at).send.is_some(),
                needs: effects.reads & live(at).before | effects.writes & live(at).across,
                writes: effects.writes,
            });
        }
        Self {
            nodes,
            live_out: live(instructions.end - 1).after,
        }
    }

    /// The registers that are taken at each position of `order`.
    pub fn pressures(&self, order: &[usize]) -> Vec<usize> {
        let (mut live, mut all) = (self.live_out, vec![0; order.len()]);
        for (pressure, &node) in all.iter_mut().zip(order).rev() {
            let node = &self.nodes[node];
            live = node.live_before(live);
            *pressure = (live | node.writes).iter().count();
        }
        all
    }
}

impl Node {
    pub fn live_before(&self, after: RegisterSet) -> RegisterSet {
        (after - self.writes) | self.needs
    }
}
