//! A dispatch or a draw under way: what all subslices read and none writes, and where their work
//! comes from.
//!
//! A *job* is some kernels, and two halves that give them work.
//!
//! | Half | Runs | Compute | A draw |
//! |---|---|---|---|
//! | `Source` | While all subslices stand still. It may write memory. | The walker | The fixed functions |
//! | `Stages` | On each subslice, side by side. It is read-only. | Fills payloads | Fills payloads, and serves URB, render target and interpolator messages |
//!
//! A source offers *groups*: threads of one kernel, with all that they work on. A group carries its
//! URB entries or its subspans to a subslice, collects its outputs, and goes back to the source
//! when it has ended. Groups are made only as there is room for them, so memory does not grow with
//! the job. One timed loop and one functional loop place the groups of every stage.
//!
//! The bindless dispatcher is a source whose groups are each for one subslice. It adds kernels to
//! its job as spawn messages name them.

use std::ops::{Index, Range};

use eusim_core::counters::{
    DrawCounters, InstructionCounters, KernelCounters, MemoryCounters, Statistics, Timing,
};
use eusim_core::dispatch::Bindings;
use eusim_core::layout::Layout;
use eusim_core::limiter::{Resource, Shortage};
use eusim_core::machine::Machine;
use eusim_core::size::{Bytes, Grfs};
use eusim_core::traffic::{ArgumentRanges, TrafficTable};
use eusim_eu::{Call, Fault, Kernel, Observer};
use eusim_isa::InstIndex;
use eusim_units::timing::{Cycle, L3, Turnover};
use eusim_units::{Memory, Requester};

use crate::garbage::Garbage;
use crate::index::ProgramIndex;
use crate::{DispatchError, Options};

/// What one group of threads works on. It goes to a subslice, and comes back with the results.
pub(crate) struct Group<W> {
    /// The program that the group's threads run.
    pub program: ProgramIndex,
    /// The group's number among the groups of its stage.
    pub number: u64,
    /// When the fixed functions have the group ready.
    pub ready: Cycle,
    pub work: W,
}

/// The stages as a subslice sees them.
pub(crate) trait Stages: Sync {
    type Work: Send;

    /// Writes a thread's payload, and gives the lanes that are on.
    fn fill(&self, group: &Group<Self::Work>, position: &Position, grfs: &mut [u8]) -> Masks;

    /// The error of a proposed layout that could not hold some thread's values.
    fn misfit(&self) -> Option<DispatchError>;

    /// The ID that names the group in reports.
    fn id(&self, group: &Group<Self::Work>) -> [u32; 3];

    /// Tells the host that a group is about to be launched.
    fn prefetch(&self, _: &Self::Work) {}

    fn serve(&self, work: &mut Self::Work, call: Call, from: &Requester) -> Result<(), Fault>;
}

/// The front end, which runs while the subslices stand still.
pub(crate) trait Source {
    type Work;

    /// The next group, or `None` if the source is done or waits for groups that it has given out.
    fn next(
        &mut self,
        memory: &mut Memory,
        now: Cycle,
    ) -> Result<Option<Group<Self::Work>>, DispatchError>;

    /// A group that only this subslice can run, if there is one whose program `has_room`.
    fn next_on(
        &mut self,
        _subslice: usize,
        _has_room: impl Fn(ProgramIndex) -> bool,
        _: &mut Memory,
        _now: Cycle,
    ) -> Result<Option<Group<Self::Work>>, DispatchError> {
        Ok(None)
    }

    /// Takes back a group whose threads have ended, and whose stores are committed.
    fn retire(
        &mut self,
        group: Group<Self::Work>,
        memory: &mut Memory,
    ) -> Result<(), DispatchError>;

    /// Takes the traffic of the source's fixed functions through the L3, at `now`.
    fn forward(&mut self, _: &mut L3, _now: Cycle) {}

    /// When the source's own fixed functions have finished.
    fn idle_from(&self) -> Cycle {
        0
    }

    /// The cycles for which each of the source's fixed functions has worked by `now`.
    fn busy_by(&self, _now: Cycle) -> Vec<(Resource, Cycle)> {
        Vec::new()
    }

    /// Why the source has just had no group to give.
    fn shortage(&self) -> Shortage {
        Shortage::Work
    }

    /// Tells the source how far a timed run has come, before it is asked for groups.
    fn observe(&mut self, _: TimedProgress) {}

    /// Adds to the totals an estimate for the groups that the source has left out.
    fn complete(&self, _: &mut Totals) {}
}

/// How far a timed job has come.
#[derive(Clone, Copy, Default)]
pub(crate) struct TimedProgress {
    pub cycles: Cycle,
    pub instructions: u64,
    /// When the L3 and all behind it will have served what they have been asked so far.
    pub served: Cycle,
    /// The hits in the L3 and the LLC, and the DRAM's reads and writes.
    pub memory: MemoryCounters,
    /// What the job has done to the L3 and to the LLC.
    pub turnover: [Turnover; 2],
}

/// Where a thread is.
pub(crate) struct Position {
    /// The thread's number within its group.
    pub thread: u32,
    /// The slot of the thread's group in the subslice, which is also its barrier's ID.
    pub group_slot: u32,
    pub slot: u32,
    pub hardware_thread: u32,
}

pub(crate) struct Masks {
    pub dispatch: u32,
    /// The vector mask, which includes the helper lanes, if those execute.
    pub vector: Option<u32>,
}

/// A kernel, and what its groups take of a subslice.
pub(crate) struct Program<'a> {
    pub kernel: &'a Kernel,
    pub observer: &'a dyn Observer,
    pub layout: Layout,
    pub entry: InstIndex,
    pub bindings: Bindings,
    pub retain_denormals: bool,
    pub alternate_floats: bool,
    pub threads_per_group: u32,
    /// The barriers of each group. `slm` is each group's too.
    pub barriers: u32,
    pub slm: Bytes,
    /// The groups that one subslice can hold, by every limit but thread slots.
    pub most_groups: u32,
    /// What keeps a full subslice from holding another group.
    pub shortage: Shortage,
    pub delivered: Vec<Range<Bytes>>,
    /// What gets garbage after the fill: the fields that [`Options::corrupt`] names, and the values
    /// that the state withholds.
    pub corrupted: Vec<Range<Bytes>>,
}

impl<'a> Program<'a> {
    /// A program whose groups are single threads with `grfs` registers.
    pub fn new(
        (kernel, observer): (&'a Kernel, &'a dyn Observer),
        start: Bytes,
        layout: Layout,
        grfs: Grfs,
        options: &Options,
    ) -> Result<Self, DispatchError> {
        let (used, filled, given) = (kernel.grfs().0, layout.first_free.0, grfs.0);
        if used > given {
            return Err(DispatchError::State(format!(
                "the kernel uses {used} registers, but the dispatch gives a thread {given}"
            )));
        }
        if filled > given {
            return Err(DispatchError::State(format!(
                "the payload fills {filled} registers, but a thread has {given}"
            )));
        }
        let entry = kernel.entry(start).ok_or_else(|| {
            DispatchError::State(format!(
                "no instruction is at the kernel start pointer, {:#x}",
                start.0
            ))
        })?;
        let fields = layout.fields.iter();
        let corrupted = fields
            .clone()
            .filter(|field| options.corrupt == Some((layout.stage, field.kind)));
        let withheld = layout.withheld_parts().map(|(_, bytes)| bytes);
        Ok(Self {
            kernel,
            observer,
            entry,
            bindings: Bindings::default(),
            retain_denormals: false,
            alternate_floats: false,
            threads_per_group: 1,
            barriers: 0,
            slm: Bytes(0),
            most_groups: u32::MAX,
            shortage: Shortage::ThreadSlots,
            delivered: fields.map(|field| field.bytes.clone()).collect(),
            corrupted: (corrupted.map(|field| field.bytes.clone()).chain(withheld)).collect(),
            layout,
        })
    }

    pub fn instructions(&self) -> usize {
        self.kernel.program().instructions.len()
    }
}

/// Programs that become known while a job runs.
pub(crate) trait LoadedPrograms: Sync {
    fn get(&self, index: usize) -> Option<&Program<'_>>;
}

impl LoadedPrograms for () {
    fn get(&self, _: usize) -> Option<&Program<'_>> {
        None
    }
}

/// A job's programs: those that it starts with, and then those that it loads as it runs.
#[derive(Clone, Copy)]
pub(crate) struct Programs<'a>(pub &'a [Program<'a>], pub &'a dyn LoadedPrograms);

impl<'a> Programs<'a> {
    #[inline(never)]
    fn added(self, index: usize) -> &'a Program<'a> {
        self.1.get(index).expect("a group's program is known")
    }

    pub fn iter(self) -> impl Iterator<Item = &'a Program<'a>> {
        self.0
            .iter()
            .chain((0..).map_while(|index| self.1.get(index)))
    }
}

impl<'a> Index<ProgramIndex> for Programs<'a> {
    type Output = Program<'a>;

    #[inline]
    fn index(&self, ProgramIndex(index): ProgramIndex) -> &Program<'a> {
        match self.0.get(index) {
            Some(program) => program,
            None => self.added(index - self.0.len()),
        }
    }
}

pub(crate) struct Job<'a, S> {
    pub machine: &'a Machine,
    pub options: &'a Options,
    pub garbage: &'a Garbage,
    pub stages: &'a S,
    pub programs: Programs<'a>,
    pub resources: Resources,
    pub ranges: &'a ArgumentRanges,
    /// The GPU's clock when the job began.
    pub epoch: Cycle,
}

/// How the job divides the GPU.
#[derive(Clone, Copy)]
pub(crate) struct Resources {
    /// The number of subslices that get any work.
    pub subslices: u32,
    /// A subslice's thread slots, and the registers of each.
    pub slots: u32,
    pub grfs: Grfs,
    /// The most SLM that any group has.
    pub slm: Bytes,
    /// Whether the state has fused EUs take their threads one by one.
    pub fusion_disabled: bool,
}

/// The counters of a whole job.
pub(crate) struct Totals {
    /// The job's cycles. A functional run gives its busiest subslice's instructions instead, so
    /// that the GPU's clock still moves.
    pub cycles: Cycle,
    pub timing: Option<Timing>,
    /// If groups were left out, the stretch of the run whose pace stands for them.
    pub measured: Option<Range<Cycle>>,
    pub memory: MemoryCounters,
    pub programs: Vec<(MemoryCounters, Vec<InstructionCounters>, TrafficTable)>,
}

impl Totals {
    /// Merges the totals into `kernels`, which has what the source counted for each program.
    pub fn of_kernels(
        self,
        mut kernels: Vec<KernelCounters>,
        statistics: Statistics,
    ) -> DrawCounters {
        for (kernel, counters) in kernels.iter_mut().zip(self.programs) {
            (kernel.memory, kernel.per_instruction, kernel.traffic) = counters;
        }
        DrawCounters {
            kernels,
            statistics,
            timing: self.timing,
            memory: self.memory,
        }
    }

    pub fn new(programs: Programs) -> Self {
        let zeros = |program: &Program| vec![Default::default(); program.instructions()];
        Self {
            cycles: 0,
            timing: None,
            measured: None,
            memory: MemoryCounters::default(),
            programs: programs
                .iter()
                .map(|program| {
                    (
                        MemoryCounters::default(),
                        zeros(program),
                        TrafficTable::default(),
                    )
                })
                .collect(),
        }
    }
}
