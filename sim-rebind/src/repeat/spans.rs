//! Stretches of code that control enters only at the top.

use std::ops::RangeInclusive;

use eusim_isa::analysis::RegisterSet;
use eusim_isa::analysis::footprint::is_branch;

use crate::analysis::Analysis;

/// The instructions from `start` to `end`, both included. Code that is put before `start` runs
/// before all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn at(at: usize) -> Self {
        Self { start: at, end: at }
    }

    pub fn instructions(self) -> RangeInclusive<usize> {
        self.start..=self.end
    }

    pub fn holds(self, at: usize) -> bool {
        self.instructions().contains(&at)
    }

    pub fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }
}

pub struct Loop {
    pub span: Span,
    /// The registers that its instructions name.
    pub named: RegisterSet,
}

pub struct ControlFlow<'a> {
    analysis: &'a Analysis<'a>,
    /// The jumps, as (to, from), sorted.
    landings: Vec<(usize, usize)>,
    /// The loops, shortest first.
    loops: Vec<Loop>,
}

impl<'a> ControlFlow<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        let mut landings = Vec::from_iter(analysis.jumps().map(|(from, to)| (to, from)));
        landings.sort_unstable();
        let back_edges = landings.iter().filter(|(to, from)| to <= from);
        let mut loops = Vec::from_iter(back_edges.map(|&(start, end)| {
            let registers = (start..=end).flat_map(|at| analysis.registers(at));
            Loop {
                span: Span { start, end },
                named: registers.fold(RegisterSet::default(), |all, own| all | own),
            }
        }));
        loops.sort_by_key(|own| own.span.end - own.span.start);
        Self {
            analysis,
            landings,
            loops,
        }
    }

    /// The jumps that land on `instructions`, as (to, from).
    pub fn landings(&self, instructions: RangeInclusive<usize>) -> &[(usize, usize)] {
        let first = (self.landings).partition_point(|(to, _)| to < instructions.start());
        let rest = &self.landings[first..];
        &rest[..rest.partition_point(|(to, _)| to <= instructions.end())]
    }

    /// The loops around instruction `at`, innermost first.
    pub fn loops_around(&self, at: usize) -> impl Iterator<Item = &Loop> {
        self.loops.iter().filter(move |own| own.span.holds(at))
    }

    /// The shortest span that holds `span` and has no way in but at its start.
    pub fn enclosing(&self, mut span: Span) -> Span {
        loop {
            let before = span;
            for &(_, from) in self.landings(span.start + 1..=span.end) {
                (span.start, span.end) = (span.start.min(from), span.end.max(from));
            }
            // Channels meet at a branch such as `endif`, so nothing can be put in their way to it.
            let is_leader = self.analysis.block_of(span.start).instructions.start == span.start;
            if is_leader && is_branch(self.analysis.instruction(span.start).opcode) {
                span.start = span.start.saturating_sub(1);
            }
            if span == before {
                return span;
            }
        }
    }

    /// Widens `span` to start before each loop around it, for as long as that is `allowed`.
    pub fn hoisted(&self, mut span: Span, allowed: impl Fn(Span) -> bool) -> Span {
        for own in self.loops_around(span.start) {
            let wider = self.enclosing(Span {
                start: span.start.min(own.span.start.saturating_sub(1)),
                end: span.end.max(own.span.end),
            });
            if !allowed(wider) {
                break;
            }
            span = wider;
        }
        span
    }
}
