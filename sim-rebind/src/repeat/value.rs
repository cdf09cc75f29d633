//! The values that can be computed again, and where.

use std::collections::HashMap;
use std::ops::Range;

use eusim_isa::analysis::{Live, RegisterSet};
use eusim_isa::{Opcode, Options};

use super::spans::{ControlFlow, Span};
use crate::analysis::Analysis;
use crate::effects::Effects;

/// A constant that is loaded, or the result of one cheap instruction.
pub struct Value {
    /// The instructions that compute it.
    pub code: Range<usize>,
    pub is_load: bool,
    pub sources: RegisterSet,
    pub results: RegisterSet,
    /// From the last instruction of `code` to the last before which `code` would give the same.
    pub reach: Span,
    /// The instructions within reach that read the value, or take it out of reach.
    pub uses: Vec<usize>,
    /// Where the value is in its registers. A span that starts within `code` has it from there, and
    /// any other from a repeat at its start.
    pub spans: Vec<Span>,
    /// The earlier values that its sources may be.
    pub inputs: Vec<usize>,
    /// Whether its spans must stay as they are, since a repeat reads it.
    pub is_pinned: bool,
}

pub struct Finder<'a> {
    pub analysis: &'a Analysis<'a>,
    pub live: &'a [Live],
    pub effects: &'a [Effects],
    pub flow: &'a ControlFlow<'a>,
}

fn meet(a: RegisterSet, b: RegisterSet) -> bool {
    !(a & b).is_empty()
}

impl Value {
    pub fn is_computed_in_place(&self) -> bool {
        (self.spans.first()).is_some_and(|span| span.start < self.code.end)
    }

    pub fn is_repeated(&self) -> bool {
        self.spans
            .last()
            .is_none_or(|span| span.start >= self.code.end)
    }
}

impl Finder<'_> {
    /// The values of `loads`, and with `arithmetic` those of cheap instructions, in program order.
    pub fn values(&self, loads: &[Range<usize>], arithmetic: bool) -> Vec<Value> {
        let (mut values, mut loads) = (Vec::<Value>::new(), loads.iter().peekable());
        let (mut writers, mut next) = (HashMap::new(), 0);
        for at in self.analysis.reachable() {
            let (code, is_load) = match loads.next_if(|load| load.start == at) {
                Some(load) => (load.clone(), true),
                None if at >= next && arithmetic && self.is_cheap(at) => (at..at + 1, false),
                None => continue,
            };
            next = code.end;
            if let Some(mut value) = self.value(code, is_load) {
                let inputs = value.sources.iter().filter_map(|own| writers.get(&own));
                value.inputs = inputs
                    .copied()
                    .filter(|&own: &usize| values[own].reach.holds(at))
                    .collect();
                writers.extend(value.results.iter().map(|own| (own, values.len())));
                values.push(value);
            }
        }
        values
    }

    /// Whether an instruction takes one pass of a fast pipe, and only general registers.
    fn is_cheap(&self, at: usize) -> bool {
        use Opcode::*;
        let instruction = self.analysis.instruction(at);
        let plain = Options {
            compacted: instruction.options.compacted,
            ..Options::default()
        };
        matches!(
            instruction.opcode,
            Mov | Not | And | Or | Xor | Bfn(_) | Shl | Shr | Asr | Add | Add3 | Mul | Mad | Pln
        ) && (instruction.condition, instruction.options) == (None, plain)
            && self.effects[at].is_plain()
    }

    fn value(&self, code: Range<usize>, is_load: bool) -> Option<Value> {
        let [mut sources, mut results] = [RegisterSet::default(); 2];
        for at in code.clone() {
            let Effects { reads, writes, .. } = self.effects[at];
            if meet(writes - results, self.live[at].across) {
                return None;
            }
            sources |= reads - results;
            results |= writes;
        }
        if results.is_empty() || meet(sources, results) {
            return None;
        }
        let reach = Span {
            start: code.end - 1,
            end: self.last_in_reach(code.end, is_load, sources, results),
        };
        let is_use = |&at: &usize| {
            let (Effects { reads, writes, .. }, live) = (self.effects[at], self.live[at]);
            let block = self.analysis.block_of(at);
            let mut exits = block
                .successors
                .iter()
                .filter(|&&to| to < code.end || to > reach.end);
            meet(results, reads & live.before | writes & live.across)
                || at == reach.end && meet(results, live.across)
                || at + 1 == block.instructions.end
                    && exits.any(|&to| meet(results, self.live[to].before))
        };
        let uses = Vec::from_iter((code.end..=reach.end).filter(is_use));
        (!uses.is_empty()).then(|| Value {
            code,
            is_load,
            sources,
            results,
            reach,
            uses,
            spans: vec![reach],
            inputs: Vec::new(),
            is_pinned: false,
        })
    }

    /// The last instruction from `first` on that control reaches only through `first`, with
    /// `sources` and `results` unchanged.
    fn last_in_reach(
        &self,
        first: usize,
        is_load: bool,
        sources: RegisterSet,
        results: RegisterSet,
    ) -> usize {
        // The end of the reach, and the furthest that a jump has taken the value.
        let (mut end, mut furthest) = (first, 0);
        while let Some(&live) = self.live.get(end) {
            let mut landings = self.flow.landings(end..=end).iter();
            // Arithmetic is repeated only from values that are live anyway. A load's source is r0.
            if landings.any(|&(_, from)| from < first)
                || !is_load && !(sources - live.before).is_empty()
                || end >= furthest && !meet(results, live.before)
            {
                break;
            }
            let (effects, block) = (self.effects[end], self.analysis.block_of(end));
            end += 1;
            if meet(effects.writes, sources | results) || effects.names_state && !is_load {
                break;
            } else if end == block.instructions.end {
                let carried = |&&to: &&usize| meet(results, self.live[to].before);
                furthest = block
                    .successors
                    .iter()
                    .filter(carried)
                    .fold(furthest, |a, &b| a.max(b));
            }
        }
        // A loop that closes beyond the reach brings back whatever was done there.
        let is_killer = |at: usize| meet(self.effects[at].writes, sources | results);
        for &(to, from) in self.flow.landings(first..=end - 1).iter().rev() {
            if from >= end || is_killer(from) {
                end = end.min(to);
            }
        }
        end - 1
    }
}
