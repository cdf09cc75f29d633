//! A cache of scoreboard states. Threads take the same few paths, so each transition is worked out
//! once, and kept in a graph that all of them follow.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use eusim_isa::analysis::footprint::is_branch;
use eusim_isa::{InstIndex, Instruction, Program};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::lock::lock;
use crate::plan::Plan;
use crate::scoreboard::{Hazard, Scoreboard};

/// The graph has room for this many states, and eight more for each instruction.
const LEAST_ROOM: usize = 1 << 12;

/// The scoreboard after an instruction. Every branch leaves much the same one, so without the
/// instruction a state would need more edges than it has room for.
type State = (Option<InstIndex>, Scoreboard);

/// An instruction, and whether it has a lane on.
type Label = (InstIndex, bool);

/// A transition that is known to have no hazard: its label in the upper half, and the state that it
/// leads to in the lower. Zero is no edge.
type Edge = AtomicU64;

fn packed((index, is_on): Label) -> u64 {
    (u64::from(index.0) + 1) << 1 | u64::from(is_on)
}

pub(crate) struct Graph {
    /// The edges from each state. They lie apart from the states, since most instructions need no more.
    edges: Box<[[Edge; 4]]>,
    states: Mutex<IndexSet<State, FxBuildHasher>>,
}

/// One thread's scoreboard: a state of the [`Graph`], or one of its own.
pub(crate) enum Cursor {
    At(u32),
    /// A state outside the graph: after an instruction with a hazard or an indirect operand, or
    /// once the graph is full.
    Apart(Box<State>),
}

impl Graph {
    /// Returns `None` on platforms where hardware keeps the scoreboard.
    pub fn new(program: &Program) -> Option<Self> {
        let room = 8 * program.instructions.len() + LEAST_ROOM;
        Some(Self {
            states: Mutex::new(IndexSet::from_iter([(None, Scoreboard::new(program.isa)?)])),
            edges: (0..room).map(|_| Default::default()).collect(),
        })
    }

    fn number(&self, state: &State) -> Option<u32> {
        let mut states = lock(&self.states);
        let number = states.get_index_of(state).or_else(|| {
            (states.len() < self.edges.len()).then(|| states.insert_full(state.clone()).0)
        });
        Some(number? as u32)
    }

    fn connect(&self, from: u32, label: Label, to: u32) {
        let new = packed(label) << 32 | u64::from(to);
        self.edges[from as usize].iter().any(|edge| {
            let held = edge.compare_exchange(0, new, Ordering::Release, Ordering::Relaxed);
            held.is_ok() || held == Err(new)
        });
    }
}

impl Cursor {
    pub const START: Self = Self::At(0);

    /// Takes the edge `label` if the graph has it, which means that the instruction is safe here.
    /// Returns whether it did.
    #[inline]
    pub fn follow(&mut self, graph: &Graph, label: Label) -> bool {
        let next = self.next(graph, label);
        next.map(|state| *self = Self::At(state)).is_some()
    }

    /// The state that the edge `label` leads to, if the graph has it.
    #[inline(always)]
    pub fn next(&self, graph: &Graph, label: Label) -> Option<u32> {
        let Self::At(number) = *self else {
            return None;
        };
        let edges = graph.edges.get(number as usize)?.iter();
        let mut edges = edges.map(|edge| edge.load(Ordering::Acquire));
        Some(edges.find(|edge| edge >> 32 == packed(label))? as u32)
    }

    /// Checks an instruction that [`Self::follow`] did not know, and adds its edge if it can.
    pub fn issue(
        &mut self,
        graph: &Graph,
        index: InstIndex,
        instruction: &Instruction,
        plan: &Plan,
        on: u32,
    ) -> Option<Hazard> {
        let from = match *self {
            Self::At(number) => Some(number),
            Self::Apart(_) => None,
        };
        if let Some(from) = from {
            *self = Self::Apart(Box::new(lock(&graph.states)[from as usize].clone()));
        }
        let Self::Apart(state) = self else {
            unreachable!("it has just left the graph");
        };
        state.0 = Some(index);
        let hazard = state.1.issue(index, instruction, plan, on);
        let may_join = from.is_some() || is_branch(instruction.opcode);
        if may_join
            && plan.is_fixed
            && hazard.is_none()
            && let Some(to) = graph.number(state)
        {
            *self = Self::At(to);
            if let Some(from) = from {
                graph.connect(from, (index, on != 0), to);
            }
        }
        hazard
    }
}
