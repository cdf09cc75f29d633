//! Every value that one thread reads and writes, and which earlier result each of them is.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use eusim_core::dispatch::GpuAddress;
use eusim_core::finding::Witness;
use eusim_core::state::Stage;
use eusim_eu::{Observer, Registers, ThreadObserver, ThreadStart};
use eusim_isa::analysis::footprint::Role;
use eusim_isa::message::Purpose;
use eusim_isa::{InstIndex, Instruction, Opcode, Source};

use super::operands::{Addresses, Decoder, Footprint, Lanes, Operand, Place, Use};
use crate::dispatch::Kernel;
use crate::dispatch::{Executed, Work};

/// A trace ends at this many values, which take eight bytes each.
const MOST_VALUES: usize = 1 << 24;
/// The register bits that share one list of writers.
const BLOCK: u32 = 256;
/// The search for what a value comes from ends after this many operands.
const MOST_SEARCHED: usize = 1 << 14;

/// One execution of an instruction.
pub(super) struct Step {
    pub index: InstIndex,
    pub lanes: Lanes,
    pub footprint: Arc<Footprint>,
    /// The value of each of the footprint's operands.
    values: Box<[u64]>,
    addresses: Option<Box<Addresses>>,
}

/// One operand of one step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node {
    pub step: usize,
    pub operand: usize,
}

pub(super) struct Trace<'a> {
    pub dispatch: &'a Executed,
    /// The kernel's index in the dispatch.
    pub kernel: usize,
    pub thread: Witness,
    /// The register file as the thread started.
    pub grfs: Box<[u8]>,
    pub steps: Vec<Step>,
    pub is_cut_short: bool,
    /// The steps that write to each block of register bits, in order.
    writers: HashMap<u32, Vec<usize>>,
    /// The thread's own stores to each place, in order.
    stored: HashMap<Place, Vec<Node>>,
}

/// What a thread's observer gathers.
struct Recording {
    thread: Witness,
    grfs: Box<[u8]>,
    steps: Vec<Step>,
    is_cut_short: bool,
}

/// Records the threads of one kernel that `is_chosen` picks.
struct Recorder<'a> {
    stage: Stage,
    decoder: Arc<Decoder>,
    is_chosen: &'a (dyn Fn(Witness) -> bool + Sync),
    most_steps: usize,
    recording: Arc<Mutex<Option<Recording>>>,
}

struct ThreadRecorder {
    decoder: Arc<Decoder>,
    steps_left: usize,
    values_left: usize,
    recording: Arc<Mutex<Option<Recording>>>,
}

pub(super) fn witness(stage: Stage, start: &ThreadStart) -> Witness {
    Witness {
        stage,
        group: start.group,
        thread: start.thread,
        lane: None,
    }
}

impl Observer for Recorder<'_> {
    fn dispatched(&self, start: &ThreadStart) -> Option<Box<dyn ThreadObserver>> {
        let thread = Some(witness(self.stage, start)).filter(|&own| (self.is_chosen)(own))?;
        *self
            .recording
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = Some(Recording {
            thread,
            grfs: start.registers.grfs().into(),
            steps: Vec::new(),
            is_cut_short: false,
        });
        Some(Box::new(ThreadRecorder {
            decoder: self.decoder.clone(),
            steps_left: self.most_steps,
            values_left: MOST_VALUES,
            recording: self.recording.clone(),
        }))
    }
}

impl ThreadObserver for ThreadRecorder {
    fn before(&mut self, index: InstIndex, registers: &mut Registers, on: u32) {
        let mut recording = self
            .recording
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let Some(recording) = recording.as_mut().filter(|own| !own.is_cut_short) else {
            return;
        };
        if let Some(last) = recording.steps.last_mut() {
            // An instruction that was blocked comes again.
            if last.index == index {
                return;
            }
            let results = last.footprint.operands.iter().zip(&mut last.values);
            for (operand, value) in results.filter(|(own, _)| own.is_result()) {
                *value = operand.value(registers);
            }
        }
        let footprint = self.decoder.footprint(index, registers);
        let values_left = self.values_left.checked_sub(footprint.operands.len());
        let Some(left) = self.steps_left.checked_sub(1).zip(values_left) else {
            recording.is_cut_short = true;
            return;
        };
        (self.steps_left, self.values_left) = left;
        recording.steps.push(Step {
            index,
            lanes: Lanes::new(self.decoder.instruction(index), registers, on),
            values: (footprint.operands.iter().map(|own| own.value(registers))).collect(),
            addresses: self.decoder.addresses(&footprint, registers).map(Box::new),
            footprint,
        });
    }
}

impl<'a> Trace<'a> {
    /// Repeats the dispatch, and traces one of its threads, if that runs.
    pub fn of_thread(dispatch: &'a Executed, thread: Witness, most_steps: usize) -> Option<Self> {
        Self::record(dispatch, &|own| own == thread, most_steps).pop()
    }

    /// Repeats the dispatch, and traces the first thread of each stage.
    pub fn of_first_threads(dispatch: &'a Executed, most_steps: usize) -> Vec<Self> {
        let is_first = |own: Witness| {
            own.thread == 0
                && match &dispatch.work {
                    Work::Compute(state, _) => own.group == state.first_group,
                    _ => own.group[0] == 0,
                }
        };
        Self::record(dispatch, &is_first, most_steps)
    }

    fn record(
        dispatch: &'a Executed,
        is_chosen: &(dyn Fn(Witness) -> bool + Sync),
        most_steps: usize,
    ) -> Vec<Self> {
        let recorders = dispatch
            .kernels
            .iter()
            .enumerate()
            .map(|(at, own)| Recorder {
                stage: own.layout.stage,
                decoder: Decoder::new(dispatch, at),
                is_chosen,
                most_steps,
                recording: Arc::default(),
            });
        let recorders = Vec::from_iter(recorders);
        dispatch.repeat(&Vec::from_iter(
            recorders.iter().map(|own| own as &dyn Observer),
        ));
        let traces = recorders.iter().enumerate().filter_map(|(kernel, own)| {
            let mut recording = own.recording.lock().unwrap_or_else(PoisonError::into_inner);
            Some(Self::new(dispatch, kernel, recording.take()?))
        });
        traces.collect()
    }

    fn new(dispatch: &'a Executed, kernel: usize, recording: Recording) -> Self {
        let mut trace = Self {
            dispatch,
            kernel,
            thread: recording.thread,
            grfs: recording.grfs,
            steps: recording.steps,
            is_cut_short: recording.is_cut_short,
            writers: HashMap::new(),
            stored: HashMap::new(),
        };
        for (number, step) in trace.steps.iter().enumerate() {
            let results = step.footprint.operands.iter().filter(|own| own.is_result());
            let mut blocks = Vec::from_iter(results.map(|own| own.bits.start / BLOCK));
            blocks.dedup();
            for block in blocks {
                trace.writers.entry(block).or_default().push(number);
            }
        }
        for store in Vec::from_iter(trace.stores()) {
            if let Some(place) = trace.place(store) {
                trace.stored.entry(place).or_default().push(store);
            }
        }
        trace
    }

    pub fn described(&self) -> &'a Kernel {
        &self.dispatch.kernels[self.kernel]
    }

    pub fn instruction(&self, step: usize) -> &'a Instruction {
        &self.described().program.instructions[self.steps[step].index.get()].1
    }

    pub fn operand(&self, node: Node) -> &Operand {
        &self.steps[node.step].footprint.operands[node.operand]
    }

    pub fn value(&self, node: Node) -> u64 {
        self.steps[node.step].values[node.operand]
    }

    /// The thread's channel that an operand belongs to.
    pub fn channel(&self, node: Node) -> Option<u8> {
        let first = self.instruction(node.step).channel_offset;
        self.operand(node).lane.map(|lane| (first + lane) % 32)
    }

    /// Where an element of an untyped message is.
    pub fn place(&self, node: Node) -> Option<Place> {
        (self.steps[node.step].addresses.as_ref())?.of(self.operand(node))
    }

    /// The operands of a step that its lanes read or write.
    pub fn nodes(&self, step: usize) -> impl Iterator<Item = Node> {
        let own = &self.steps[step];
        let operands = own.footprint.operands.iter().enumerate();
        let touched = operands.filter(|(_, operand)| own.lanes.touch(operand));
        touched.map(move |(operand, _)| Node { step, operand })
    }

    /// The operands that go into a result or a stored element, itself excluded.
    pub fn sources(&self, result: Node) -> impl Iterator<Item = Node> {
        let lane = self.operand(result).lane;
        self.nodes(result.step).filter(move |&node| {
            let own = self.operand(node);
            let is_shared = lane.is_none() || own.lane.is_none();
            node != result && !own.is_result() && (is_shared || own.lane == lane)
        })
    }

    /// Each element that the thread's messages write.
    pub fn stores(&self) -> impl Iterator<Item = Node> {
        let steps = (0..self.steps.len()).filter(|&at| self.steps[at].footprint.is_output());
        steps.flat_map(|step| self.nodes(step)).filter(|&node| {
            matches!(
                self.operand(node).purpose(),
                Some(Purpose::Data | Purpose::Output)
            )
        })
    }

    pub fn surface_bases(&self) -> impl Iterator<Item = GpuAddress> {
        (self.steps.iter()).filter_map(|step| step.addresses.as_ref()?.surface)
    }

    /// The result that a read's `bit`th bit is part of. `None` if the thread started with that bit.
    pub fn producer(&self, read: Node, bit: u32) -> Option<Node> {
        let bit = self.operand(read).bits.start + bit;
        let writers = self.writers.get(&(bit / BLOCK))?;
        let earlier = &writers[..writers.partition_point(|&step| step < read.step)];
        earlier.iter().rev().find_map(|&step| {
            let mut results = self
                .nodes(step)
                .filter(|&own| self.operand(own).is_result());
            results.find(|&own| self.operand(own).bits.contains(&bit))
        })
    }

    /// The operand that a result is a plain copy of: a `mov`'s source, or what the thread itself
    /// stored where it now loads from.
    pub fn copied(&self, result: Node) -> Option<Node> {
        let (instruction, bits) = (self.instruction(result.step), &self.operand(result).bits);
        let source = match (self.place(result), instruction.opcode, instruction.src[0]) {
            (Some(place), ..) => {
                let stores = self.stored.get(&place)?;
                *stores[..stores.partition_point(|own| own.step < result.step)].last()?
            }
            (_, Opcode::Mov, Some(Source::Register(_))) => {
                let mut sources = self.sources(result);
                sources.find(|&own| self.operand(own).used == Use::Register(Role::Source(0)))?
            }
            _ => return None,
        };
        let is_whole = self.operand(source).bits.len() == bits.len();
        (is_whole && self.value(source) == self.value(result)).then_some(source)
    }

    /// The read that a value was first copied from. `bit` is one of the value's.
    pub fn uncopied(&self, mut read: Node, bit: u32) -> Node {
        while let Some(result) = self.producer(read, bit)
            && self.operand(result).bits == self.operand(read).bits
            && let Some(source) = self.copied(result)
        {
            read = source;
        }
        read
    }

    /// All reads that go into `reads`, and those themselves, nearest first. The search does not go
    /// past a read for which `is_end` holds, nor from a loaded value to its address.
    pub fn slice(&self, mut reads: Vec<Node>, is_end: impl Fn(Node) -> bool) -> Vec<Node> {
        let (mut seen, mut next) = (HashSet::new(), 0);
        while let Some(&read) = reads.get(next).filter(|_| next < MOST_SEARCHED) {
            next += 1;
            if is_end(read) {
                continue;
            }
            // A qword may have been written as two dwords.
            let dwords = (0..self.operand(read).bits.len() as u32).step_by(32);
            let results = dwords.filter_map(|bit| self.producer(read, bit));
            for result in results.filter(|&own| seen.insert(own)) {
                match self.copied(result) {
                    Some(source) => reads.push(source),
                    None if self.place(result).is_some() => {}
                    None => reads.extend(self.sources(result)),
                }
            }
        }
        reads
    }
}
