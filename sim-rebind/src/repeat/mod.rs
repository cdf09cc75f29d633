//! Decides where constants are loaded, and which values are computed again to save a spill.
//!
//! A constant is loaded once, in the last block that all of its uses go through and outside their
//! loops, as early in that block as there are registers for. Where the pressure is still over the
//! budget, a value gives up its registers between two uses, and is loaded or computed again.
//!
//! A repeat writes the registers that the value had anyway, so it changes nothing that the code
//! sees. But the value is then dead before it, and the allocator has those registers to give.

mod spans;
mod value;

use std::collections::BTreeMap;
use std::ops::Range;

use eusim_core::machine::Machine;
use eusim_core::size::Grfs;
use eusim_isa::Instruction;
use eusim_isa::analysis::Live;
use eusim_isa::analysis::footprint::is_branch;

use self::spans::{ControlFlow, Span};
use self::value::{Finder, Value};
use crate::Refusal;
use crate::analysis::Analysis;
use crate::edit::{Edited, Editor};
use crate::effects::Effects;
use crate::estimate::Estimate;
use crate::room::Room;
use crate::verify::Step;

/// A load is issued this many latencies before its use, if it can be: it may miss its cache.
const LATENCIES_AHEAD: u32 = 2;
/// The fewest instructions until its next use for which a load's registers are given up.
const SHORTEST_GAP: usize = 8;

pub struct Repeated {
    pub edited: Edited,
    pub steps: Vec<Step>,
    /// Whether each new instruction is part of a load of constants.
    pub is_load: Vec<bool>,
    /// The repeats, less the one that each constant needs.
    pub recomputed: u32,
}

pub struct Repeater<'a> {
    machine: &'a Machine,
    analysis: &'a Analysis<'a>,
    live: &'a [Live],
    flow: ControlFlow<'a>,
    room: Room,
    values: Vec<Value>,
    pressure: Vec<usize>,
    is_load: Vec<bool>,
}

impl<'a> Repeater<'a> {
    /// Places the constants' `loads`, and repeats what helps to fit `budget`. Gives `None` if the
    /// program stays as it is.
    pub fn repeat(
        machine: &'a Machine,
        (analysis, live): (&'a Analysis<'a>, &'a [Live]),
        loads: &[Range<usize>],
        budget: Grfs,
    ) -> Result<Option<Repeated>, Refusal> {
        let (all, room) = (0..live.len(), Room::of(budget));
        let pressure = Vec::from_iter(all.clone().map(|at| analysis.pressure(live, at)));
        let is_crowded = |pressure: &[usize]| pressure.iter().any(|&own| own > room.budget);
        if loads.is_empty() && !is_crowded(&pressure) {
            return Ok(None);
        }
        let flow = ControlFlow::new(analysis);
        let finder = Finder {
            analysis,
            live,
            effects: &Vec::from_iter(all.clone().map(|at| Effects::of(analysis, at))),
            flow: &flow,
        };
        let mut is_load = vec![false; all.len()];
        (loads.iter()).for_each(|load| is_load[load.clone()].fill(true));
        let mut this = Self {
            values: finder.values(loads, is_crowded(&pressure)),
            machine,
            analysis,
            live,
            flow,
            room,
            pressure,
            is_load,
        };
        let loads = Vec::from_iter((0..this.values.len()).filter(|&own| this.values[own].is_load));
        loads.iter().for_each(|&value| this.sink(value));
        if is_crowded(&this.pressure) {
            this.relieve();
        }
        loads.iter().for_each(|&value| this.advance(value));
        match this.values.iter().any(Value::is_repeated) {
            true => this.write().map(Some),
            false => Ok(None),
        }
    }

    /// Puts `spans` in the place of one of a value's.
    fn replace(&mut self, value: usize, index: usize, spans: Vec<Span>) {
        let value = &mut self.values[value];
        let held = |at: usize| (value.results & self.live[at].before).iter().count();
        for at in spans.iter().flat_map(|span| span.instructions()) {
            self.pressure[at] += held(at);
        }
        for at in value.spans[index].instructions() {
            self.pressure[at] = self.pressure[at].saturating_sub(held(at));
        }
        value.spans.splice(index..=index, spans);
    }

    /// Moves a load down to its uses.
    fn sink(&mut self, index: usize) {
        let Value { uses, reach, .. } = &self.values[index];
        let span = self.flow.enclosing(Span {
            start: uses[0],
            end: uses[uses.len() - 1],
        });
        let span = self.flow.hoisted(span, |wider| reach.covers(wider));
        self.replace(index, 0, vec![span]);
    }

    /// Wherever the pressure is too high, frees the values whose next uses are furthest.
    fn relieve(&mut self) {
        // The values within reach, each with the first instruction at which it is worth a try.
        let (mut active, mut next) = (Vec::<(usize, usize)>::new(), 0);
        for at in 0..self.pressure.len() {
            if self.pressure[at] <= self.room.aim {
                continue;
            }
            let begun = self.values.partition_point(|value| value.code.end <= at);
            active.extend((std::mem::replace(&mut next, begun)..begun).map(|value| (value, 0)));
            active.retain(|&(value, _)| self.values[value].reach.end > at);
            let mut candidates = Vec::new();
            for (slot, &(value, _)) in active.iter().enumerate().filter(|(_, own)| own.1 <= at) {
                let Value { uses, is_load, .. } = &self.values[value];
                let next_use = uses.get(uses.partition_point(|&own| own < at));
                let least = if *is_load { SHORTEST_GAP } else { 1 };
                let next_use = next_use.copied().unwrap_or(usize::MAX);
                if next_use - at >= least {
                    candidates.push((next_use, slot));
                }
            }
            candidates.sort_unstable();
            while let Some((next_use, slot)) = candidates.pop() {
                if self.pressure[at] > self.room.aim && !self.release(active[slot].0, at) {
                    active[slot].1 = next_use;
                }
            }
        }
    }

    /// Whether a repeat in the loop around `at` would save a spill there. It does not if the
    /// values that only pass through the loop can make the room, since those spill outside it.
    fn is_worth_repeating(&self, value: &Value, at: usize) -> bool {
        self.flow.loops_around(at).next().is_none_or(|own| {
            let idle = (self.live[at].before - own.named).iter().count();
            (value.results & own.named).is_empty() || self.pressure[at] > self.room.aim + idle
        })
    }

    /// Frees a value's registers at instruction `at`, which does not use it. Says whether it could.
    fn release(&mut self, index: usize, at: usize) -> bool {
        let value = &self.values[index];
        let Some(own) = value.spans.iter().position(|span| span.holds(at)) else {
            return false;
        };
        let is_moved =
            |&input: &usize| self.values[input].is_load || self.values[input].is_repeated();
        if value.is_pinned
            || value.inputs.iter().any(is_moved)
            || !self.is_worth_repeating(value, at)
        {
            return false;
        }
        let old = value.spans[own];
        let allowed = |span: Span| old.covers(span) && !span.holds(at);
        let mut spans = Vec::<Span>::new();
        for &end in value.uses.iter().filter(|&&own| old.holds(own)) {
            let start = spans.last().map_or(old.start, |last| last.start);
            let longer = self.flow.enclosing(Span { start, end });
            let alone = self.flow.enclosing(Span::at(end));
            if allowed(longer) {
                spans.pop();
                spans.push(longer);
            } else if allowed(alone) {
                spans.push(self.flow.hoisted(alone, allowed));
            } else {
                return false;
            }
        }
        for input in value.inputs.clone() {
            self.values[input].is_pinned = true;
        }
        self.replace(index, own, spans);
        true
    }

    /// Moves each of a constant's loads up its block, as far as that hides it and there is room.
    fn advance(&mut self, index: usize) {
        let value = &mut self.values[index];
        let estimate = |at| Estimate::of(self.machine, self.analysis, at);
        let wanted = LATENCIES_AHEAD * estimate(value.code.end - 1).latency;
        let (size, mut earliest) = (value.results.iter().count(), value.code.end);
        for span in &mut value.spans {
            let first = earliest.max(self.analysis.block_of(span.start).instructions.start);
            let mut ahead = 0;
            while span.start > first
                && ahead < wanted
                && !self.is_load[span.start - 1]
                && self.pressure[span.start - 1] + size <= self.room.aim
            {
                span.start -= 1;
                self.pressure[span.start] += size;
                ahead += estimate(span.start).issue;
            }
            earliest = span.end + 1;
        }
    }

    fn write(self) -> Result<Repeated, Refusal> {
        let analysis = self.analysis;
        // The values that are repeated before each instruction, in the order in which they are used.
        let mut sites = BTreeMap::<usize, Vec<(usize, &Value)>>::new();
        let (mut is_omitted, mut recomputed) = (vec![false; self.is_load.len()], 0);
        for value in &self.values {
            is_omitted[value.code.clone()].fill(!value.is_computed_in_place());
            for span in value
                .spans
                .iter()
                .filter(|span| span.start >= value.code.end)
            {
                let first_use = value.uses[value.uses.partition_point(|&own| own < span.start)];
                sites
                    .entry(span.start)
                    .or_default()
                    .push((first_use, value));
                recomputed += 1;
            }
            recomputed -= u32::from(value.is_load && !value.is_computed_in_place());
        }
        let (mut editor, mut steps) = (Editor::new(analysis.program), Vec::new());
        let mut is_load = Vec::new();
        for at in analysis.reachable() {
            let instruction = analysis.instruction(at);
            // A jump that names a branch, as `break` names its `while`, must still name it.
            if !is_branch(instruction.opcode) {
                editor.reach(at);
            }
            let mut due = sites.remove(&at).unwrap_or_default();
            due.sort_by_key(|&(first_use, _)| first_use);
            for (_, value) in due {
                editor.insert(value.code.clone().map(|own| Instruction {
                    no_mask: true,
                    ..analysis.instruction(own)
                }));
                is_load.extend(value.code.clone().map(|_| value.is_load));
                steps.push(Step::Repeat(value.code.clone()));
            }
            editor.reach(at);
            if is_omitted[at] {
                steps.push(Step::Omit(at));
            } else {
                editor.keep(at, instruction);
                is_load.push(self.is_load[at]);
                steps.push(Step::Keep(at));
            }
        }
        Ok(Repeated {
            edited: editor.finish()?,
            steps,
            is_load,
            recomputed,
        })
    }
}
