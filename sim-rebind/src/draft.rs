//! A shader on its way to the allocator, as the passes that adapt it to a layout hand it on.

use std::ops::Range;

use eusim_core::layout::Layout;
use eusim_core::size::Bytes;
use eusim_isa::analysis::{Entry, RegisterSet, storage};
use eusim_isa::{InstIndex, Instruction, Program};

use crate::Refusal;
use crate::analysis::Analysis;
use crate::edit::Editor;

/// How many instructions before its first use a value is made, so that the use need not wait.
const LEAD: usize = 4;

pub struct Draft {
    pub program: Program,
    pub entry: Entry,
    /// Each instruction's index in the program before the pass, or `None` for an added one.
    pub origins: Vec<Option<usize>>,
}

/// Code that makes what some registers of payload should hold.
pub struct Insertion {
    /// The code must come before any instruction that names one of `made`, or writes one of `read`.
    pub made: RegisterSet,
    pub read: RegisterSet,
    pub code: Vec<Instruction>,
}

impl Draft {
    /// Adds each insertion where every thread runs it once, shortly before it is needed.
    pub fn new(
        analysis: &Analysis,
        insertions: Vec<Insertion>,
        entry: Entry,
    ) -> Result<Self, Refusal> {
        let places = analysis.single_places();
        let place = |insertion: &Insertion| {
            let needs = |&at: &usize| {
                analysis.operands[at].iter().any(|operand| {
                    let named = RegisterSet::from(operand.registers.clone());
                    !(named & insertion.made).is_empty()
                        || operand.is_written() && !(named & insertion.read).is_empty()
                })
            };
            let latest = analysis.reachable().find(needs).unwrap_or(0);
            places.range(..=latest.saturating_sub(LEAD)).next_back()
        };
        let placed = insertions
            .into_iter()
            .map(|own| (place(&own).copied(), own.code));
        let mut placed = Vec::from_iter(placed);
        placed.sort_by_key(|&(place, _)| place);
        let (mut placed, mut editor) =
            (placed.into_iter().peekable(), Editor::new(analysis.program));
        for at in [None].into_iter().chain(analysis.reachable().map(Some)) {
            at.into_iter().for_each(|at| editor.reach(at));
            while let Some((_, code)) = placed.next_if(|own| own.0 == at) {
                editor.insert(code);
            }
            (at.into_iter()).for_each(|at| editor.keep(at, analysis.instruction(at)));
        }
        let edited = editor.finish()?;
        Ok(Self {
            program: edited.program,
            origins: edited.origins,
            entry: Entry {
                start: InstIndex(0),
                ..entry
            },
        })
    }

    pub fn added(&self) -> u32 {
        self.origins.iter().filter(|own| own.is_none()).count() as u32
    }
}

/// The same start, but with `more` bytes delivered, and none in the registers `without`.
pub fn redelivered(
    entry: &Entry,
    size: Bytes,
    without: RegisterSet,
    more: impl IntoIterator<Item = Range<Bytes>>,
) -> Entry {
    let kept = entry.delivered.iter().flatten().flat_map(|bytes| {
        let registers = bytes.start.0 / size.0..bytes.end.0.div_ceil(size.0);
        let kept = registers.filter(|&register| !without.contains(register as usize));
        kept.map(|own| {
            bytes.start.max(Bytes(own * size.0))..bytes.end.min(Bytes((own + 1) * size.0))
        })
    });
    Entry {
        delivered: Some(kept.chain(more).collect()),
        loaded: Vec::new(),
        clear_bits: if without.contains(0) {
            0
        } else {
            entry.clear_bits
        },
        ..*entry
    }
}

/// The first of `count` adjacent registers that neither the program nor its payload has a use for.
pub fn spare(analysis: &Analysis, assumed: &Layout, count: usize) -> Result<usize, Refusal> {
    let size = assumed.generation.grf_size().get();
    let named = analysis
        .operands
        .iter()
        .flatten()
        .map(|own| own.registers.clone());
    let filled =
        (assumed.fields.iter()).map(|own| own.span().start / size..own.span().end.div_ceil(size));
    let taken = (named.chain(filled)).fold(RegisterSet::default(), |all, own| all | own.into());
    let mut starts = 0..=(storage::GRF.len() / size).saturating_sub(count);
    let found = starts.find(|&first| (taken & (first..first + count).into()).is_empty());
    found.ok_or(Refusal::Limit(
        "it names so many registers that none are left to unpack its payload in",
    ))
}
