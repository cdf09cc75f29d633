//! What the stages that write to the URB share: their entries, and the gathering of invocations
//! into threads.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use eusim_core::draw::{Draw, UrbAllocation};
use eusim_core::state::{PatchMode, PayloadState, Stage};
use eusim_units::timing::Cycle;
use eusim_units::{UrbEntry, UrbPartition};

use super::assembly::{Queue, Vertex};
use super::shaders::shader_of;
use crate::index::ProgramIndex;
use crate::job::Group;
use crate::work::{Identity, Invocation, Work};

pub(super) struct UrbStage {
    /// The stage's program, or `None` if the stage passes its entries on as they are.
    program: Option<ProgramIndex>,
    /// The invocations in a full thread.
    lanes: usize,
    partition: UrbPartition,
    pending: VecDeque<Invocation>,
    groups: u64,
    /// When the fixed function has made the latest invocation.
    pub ready: Cycle,
    /// The vertex cache: the vertices that were shaded last. `ages` has their keys, oldest first.
    cache: HashMap<u64, Vertex>,
    ages: VecDeque<u64>,
    cache_size: usize,
    pub output: Queue,
}

impl UrbStage {
    pub fn new(draw: &Draw, stage: Stage, allocation: UrbAllocation) -> Self {
        let program = shader_of(draw, stage).map(ProgramIndex);
        let lanes = match program.map(|program| draw.shaders[program.0].payload) {
            Some(PayloadState::Tcs(payload)) if payload.mode == PatchMode::Single => 1,
            Some(PayloadState::Task(_) | PayloadState::Mesh(_)) => 1,
            payload => payload.map_or(1, |payload| payload.simd().lanes()),
        };
        Self {
            program,
            lanes: lanes as usize,
            partition: UrbPartition::new(allocation),
            pending: VecDeque::new(),
            groups: 0,
            ready: 0,
            cache: HashMap::new(),
            ages: VecDeque::new(),
            cache_size: (allocation.entries as usize / 2).min(256),
            output: Queue::default(),
        }
    }

    /// Whether the stage's next thread is not yet full, and it has room for this many invocations.
    pub fn wants(&self, invocations: usize) -> bool {
        self.pending.len() < self.lanes
            && self.output.has_room()
            && self.partition.free() >= invocations
    }

    pub fn is_on(&self) -> bool {
        self.program.is_some()
    }

    pub fn is_idle(&self) -> bool {
        self.pending.is_empty()
    }

    /// Adds an invocation, and returns the URB entry that it will write, which starts with
    /// `written`.
    pub fn add(
        &mut self,
        inputs: Vec<Arc<UrbEntry>>,
        written: Vec<u32>,
        identity: Identity,
    ) -> Vertex {
        let urb = self.partition.allocate(inputs, written);
        let vertex = Vertex::new(&urb.output);
        match self.program {
            Some(_) => self.pending.push_back(Invocation { urb, identity }),
            None => urb.publish(),
        }
        vertex
    }

    pub fn recall(&self, key: u64) -> Option<Vertex> {
        self.cache.get(&key).cloned()
    }

    pub fn remember(&mut self, key: u64, vertex: &Vertex) {
        self.cache.insert(key, vertex.clone());
        self.ages.push_back(key);
        if self.ages.len() > self.cache_size
            && let Some(oldest) = self.ages.pop_front()
        {
            self.cache.remove(&oldest);
        }
    }

    /// Empties the cache, so that its entries can be freed.
    pub fn forget(&mut self) {
        for key in self.ages.drain(..) {
            self.cache.remove(&key);
        }
    }

    /// The next group, if it is full or need not be.
    #[inline(always)]
    pub fn group(&mut self, may_be_partial: bool) -> Option<Group<Work>> {
        match self.is_idle() {
            true => None,
            false => self.group_of_pending(may_be_partial),
        }
    }

    fn group_of_pending(&mut self, may_be_partial: bool) -> Option<Group<Work>> {
        let count = self.pending.len().min(self.lanes);
        let program =
            (self.program).filter(|_| count == self.lanes || count > 0 && may_be_partial)?;
        self.groups += 1;
        Some(Group {
            program,
            number: self.groups - 1,
            ready: self.ready,
            work: Work::Vertices(self.pending.drain(..count).collect()),
        })
    }
}

pub(super) fn entries(vertices: Vec<Vertex>) -> Vec<Arc<UrbEntry>> {
    vertices.into_iter().map(|vertex| vertex.entry).collect()
}
