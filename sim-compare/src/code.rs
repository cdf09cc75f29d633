//! Lines up the instructions of two kernels, if one is the other with a few changes.

use std::collections::HashMap;

use eusim_isa::{InstIndex, Instruction, Location, Opcode, Program, Source};
use itertools::{Itertools, iproduct};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::comparison::{CodeChange, Line};
use super::pair::Pair;
use super::summary::hash;
use crate::dispatch::Executed;
use crate::dispatch::Kernel;

/// Kernels correspond if no more than one instruction in this many has another opcode or destination.
const CHANGED_SHARE: usize = 8;
const FEW_CHANGES: usize = 2;

/// The instructions of two kernels that stand for each other.
pub(super) struct Alignment {
    /// For each instruction, the other side's.
    counterparts: Pair<Vec<Option<InstIndex>>>,
    /// The instructions that differ, and those that only one side has, in order.
    changes: Vec<Pair<Option<InstIndex>>>,
    /// Whether each of the bad kernel's instructions is among the changes.
    is_changed: Vec<bool>,
    /// Whether floating-point arithmetic is added, dropped or replaced, as when a `mad` is fused.
    may_round: bool,
}

/// An instruction without what has no bearing on its result. Jump distances change with compaction.
fn essence(instruction: &Instruction) -> Instruction {
    let mut own = Instruction {
        swsb: Default::default(),
        jump: None,
        ..*instruction
    };
    own.options.compacted = false;
    own
}

/// An instruction without the places of its operands.
pub(super) fn operation(instruction: &Instruction) -> Instruction {
    let nowhere = Location::Indirect {
        address: 0,
        offset: 0,
    };
    let mut own = essence(instruction);
    for source in own.src.iter_mut().flatten() {
        if let Source::Register(source) = source {
            source.location = nowhere;
        }
    }
    own.dst.iter_mut().for_each(|dst| dst.location = nowhere);
    own
}

/// Whether two kernels have the same operations in the same order, and at most a few of the registers
/// that they write have another name, however often those are written.
fn is_renamed(working: Pair<&[(InstIndex, Instruction)]>) -> bool {
    let register = |own: &Instruction| match own.dst?.location {
        Location::Direct { register, .. } => Some(register),
        Location::Indirect { .. } => None,
    };
    let pairs = working
        .good
        .iter()
        .zip(working.bad)
        .map(|((_, good), (_, bad))| Pair { good, bad });
    let renamed = pairs
        .clone()
        .map(|own| own.map(register))
        .filter(Pair::differs);
    !working.map(<[_]>::len).differs()
        && pairs
            .clone()
            .all(|own| !own.map(|own| own.opcode).differs())
        && renamed.unique().count() <= FEW_CHANGES
}

impl Alignment {
    pub fn new(programs: Pair<&Program>) -> Option<Self> {
        let working = programs.map(|program| {
            let all = (0..).map(InstIndex).zip(&program.instructions);
            let all = all.map(|(index, (_, own))| (index, essence(own)));
            Vec::from_iter(
                all.filter(|(_, own)| !matches!(own.opcode, Opcode::Nop | Opcode::Sync(_))),
            )
        });
        let is_renamed = is_renamed(working.as_ref().map(Vec::as_slice));
        let keys = working.as_ref().map(|all| {
            Vec::from_iter(all.iter().map(|(_, own)| {
                let place = own.dst.map(|dst| dst.location).filter(|_| !is_renamed);
                hash((own.opcode, own.exec_size, own.channel_offset, place))
            }))
        });
        let length = keys.good.len().max(keys.bad.len());
        let needed = length.saturating_sub(FEW_CHANGES.max(length / CHANGED_SHARE));
        // Counting the keys is much quicker than a diff of unrelated code.
        let counts = keys.as_ref().map(|own| own.iter().counts());
        let shared = counts.good.iter();
        let shared = shared.map(|(key, &count)| count.min(*counts.bad.get(key).unwrap_or(&0)));
        (shared.sum::<usize>() >= needed).then_some(())?;

        let mut alignment = Self {
            counterparts: programs.map(|own| vec![None; own.instructions.len()]),
            changes: Vec::new(),
            may_round: false,
            is_changed: vec![false; programs.bad.instructions.len()],
        };
        let mut matched = 0;
        for operation in capture_diff_slices(Algorithm::Myers, &keys.good, &keys.bad) {
            let (tag, good, bad) = operation.as_tag_tuple();
            matched += if tag == DiffTag::Equal { good.len() } else { 0 };
            for both in working.good[good].iter().zip_longest(&working.bad[bad]) {
                let (good, bad) = both.left_and_right();
                alignment.add(Pair { good, bad });
            }
        }
        (matched >= needed).then_some(alignment)
    }

    fn add(&mut self, both: Pair<Option<&(InstIndex, Instruction)>>) {
        let indices = both.map(|own| own.map(|(index, _)| *index));
        if let Some(Pair { good, bad }) = indices.both() {
            self.counterparts.good[good.get()] = Some(bad);
            self.counterparts.bad[bad.get()] = Some(good);
        }
        if both.map(|own| own.map(|(_, own)| own)).differs() {
            self.changes.push(indices);
            let arithmetic = both.map(|own| {
                let (_, own) = own?;
                (own.dst?.ty.is_float() && own.opcode != Opcode::Mov).then_some(own.opcode)
            });
            self.may_round |= arithmetic.differs();
            if let Some(bad) = indices.bad {
                self.is_changed[bad.get()] = true;
            }
        }
    }

    /// The counterpart of each side's instruction.
    pub fn counterparts(&self, indices: Pair<InstIndex>) -> Pair<Option<InstIndex>> {
        (self.counterparts.as_ref().zip(indices)).map(|(all, index)| all[index.get()])
    }

    pub fn in_bad(&self, good: InstIndex) -> Option<InstIndex> {
        self.counterparts.good[good.get()]
    }

    /// Whether this instruction of the bad kernel is changed or added.
    pub fn is_changed(&self, bad: InstIndex) -> bool {
        self.is_changed[bad.get()]
    }

    pub fn is_added(&self, bad: InstIndex) -> bool {
        self.counterparts.bad[bad.get()].is_none()
    }

    pub fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    pub fn changes(&self, programs: Pair<&Program>) -> Vec<CodeChange> {
        let line = |(program, index): (_, Option<_>)| Some(Line::new(program, index?));
        Vec::from_iter((self.changes.iter()).map(|&indices| programs.zip(indices).map(line)))
    }
}

/// The alignment of each pair of two dispatches' kernels that has one, by the kernels' indices.
pub(super) struct Alignments {
    all: HashMap<Pair<usize>, Alignment>,
    kernels: Pair<usize>,
}

impl Alignments {
    pub fn new(dispatches: Pair<&Executed>) -> Self {
        let kernels = dispatches.map(|own| own.kernels.len());
        let pairs =
            iproduct!(0..kernels.good, 0..kernels.bad).map(|(good, bad)| Pair { good, bad });
        let all = pairs.filter_map(|indices| {
            let kernels = dispatches.zip(indices).map(|(own, at)| &*own.kernels[at]);
            let width = |own: &Kernel| (own.layout.stage, own.layout.simd, own.polygons());
            (!kernels.map(width).differs()).then_some(())?;
            Some((indices, Alignment::new(kernels.map(|own| &*own.program))?))
        });
        Self {
            all: all.collect(),
            kernels,
        }
    }

    pub fn get(&self, kernels: Pair<usize>) -> Option<&Alignment> {
        self.all.get(&kernels)
    }

    /// Whether two correct dispatches with this code may round differently.
    pub fn may_round(&self) -> bool {
        self.is_recompiled() || self.all.values().any(|own| own.may_round)
    }

    /// Whether either dispatch has a kernel that corresponds to none of the other's.
    pub fn is_recompiled(&self) -> bool {
        self.all.len() < self.kernels.good.max(self.kernels.bad)
    }
}
