//! A cache of scoreboard states. Threads take the same few paths, so each transition is worked out
//! once, and kept in a graph that all of them follow.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};

use eusim_isa::analysis::footprint::is_branch;
use eusim_isa::{InstIndex, Instruction, Program};

use crate::lock::lock;
use crate::plan::Plan;
use crate::scoreboard::{Hazard, Scoreboard};

/// An instruction, and whether it has a lane on.
type Label = (InstIndex, bool);

struct Node {
    /// The transitions known to have no hazard, each with the node that it leads to.
    edges: [OnceLock<(Label, u32)>; 4],
    board: Scoreboard,
}

pub(crate) struct Graph {
    nodes: Box<[OnceLock<Box<Node>>]>,
    numbers: Mutex<HashMap<Scoreboard, u32>>,
}

/// One thread's scoreboard: a node of the [`Graph`], or a state of its own.
pub(crate) enum Cursor {
    At(u32),
    /// A state outside the graph: after an instruction with a hazard or an indirect operand, or
    /// once the graph is full.
    Apart(Box<Scoreboard>),
}

impl Graph {
    /// Returns `None` on platforms where hardware keeps the scoreboard.
    pub fn new(program: &Program) -> Option<Self> {
        let (empty, room) = (
            Scoreboard::new(program.isa)?,
            8 * program.instructions.len() + 256,
        );
        let graph = Self {
            nodes: (0..room).map(|_| OnceLock::new()).collect(),
            numbers: Mutex::default(),
        };
        graph.number(&empty);
        Some(graph)
    }

    fn number(&self, board: &Scoreboard) -> Option<u32> {
        let mut numbers = lock(&self.numbers);
        if let Some(&known) = numbers.get(board) {
            return Some(known);
        }
        let number = numbers.len();
        self.nodes.get(number)?.get_or_init(|| {
            Box::new(Node {
                edges: Default::default(),
                board: board.clone(),
            })
        });
        numbers.insert(board.clone(), number as u32);
        Some(number as u32)
    }

    #[inline]
    fn node(&self, number: u32) -> &Node {
        self.nodes[number as usize]
            .get()
            .expect("a numbered node exists")
    }
}

impl Cursor {
    pub const START: Self = Self::At(0);

    /// Takes the edge `label` if the graph has it, which means that the instruction is safe here.
    /// Returns whether it did.
    #[inline]
    pub fn follow(&mut self, graph: &Graph, label: Label) -> bool {
        let Self::At(number) = self else {
            return false;
        };
        let mut edges = graph.node(*number).edges.iter().map_while(OnceLock::get);
        let edge = edges.find(|(own, _)| *own == label);
        edge.map(|&(_, to)| *number = to).is_some()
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
            Self::At(number) => Some(graph.node(number)),
            Self::Apart(_) => None,
        };
        if let Some(from) = from {
            *self = Self::Apart(Box::new(from.board.clone()));
        }
        let Self::Apart(board) = self else {
            unreachable!("it has just left the graph");
        };
        let hazard = board.issue(index, instruction, plan, on);
        let may_join = from.is_some() || is_branch(instruction.opcode);
        if may_join
            && plan.is_fixed
            && hazard.is_none()
            && let Some(to) = graph.number(board)
        {
            *self = Self::At(to);
            let edge = ((index, on != 0), to);
            let mut edges = from.iter().flat_map(|from| &from.edges);
            edges.any(|slot| *slot.get_or_init(|| edge) == edge);
        }
        hazard
    }
}
