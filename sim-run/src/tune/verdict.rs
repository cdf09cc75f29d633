//! Picks the best of the points, and tests whether its gain is one that a driver could count on.

use std::cell::{Cell, OnceCell};
use std::sync::Arc;

use eusim_core::machine::Machine;

use super::choice::{Choice, Compilation, Rebinding};
use super::measure;
use super::result::{Run, Verdict, gain};
use super::trials::{TrialId, Trials};
use crate::ranges::{self, Order, Scope, TIE};
use crate::simulator::Plan;

/// Points within this share of the fastest are its equals, of which the simplest is the best.
pub(super) const EQUAL: f64 = 0.005;
/// A gain above this share is more than noise gives even a short run from cold caches.
const MOST_NOISE: f64 = 0.12;
/// The cycles that are added to some latencies for each repeat of a close comparison.
const JITTERS: [u32; 2] = [1, 2];
const JITTERED: [&str; 3] = ["dispatcher.latency", "l3.latency", "dram.latency"];
/// A run of more instructions than this is not repeated, since its noise averages out.
const MOST_REPEATED: u64 = 1_000_000;
/// The instructions that the test of the ranges may simulate, and the fewest and most runs that it may take.
const RANGE_INSTRUCTIONS: u64 = 6_000_000;
const RANGE_RUNS: [u64; 2] = [4, 12];

impl Trials<'_> {
    /// The simplest of the sound points that `admits` and that are equal to the fastest of them.
    pub(super) fn best(&self, admits: impl Fn(&Run) -> bool) -> TrialId {
        let runs = Vec::from_iter(self.runs().filter(|(_, run)| admits(run)));
        let least = runs.iter().map(|(_, run)| run.cycles).min().unwrap_or(0);
        let most = self.sound(self.baseline).map_or(0, |own| own.cycles);
        let most = most.min(((1.0 + EQUAL) * least as f64) as u64);
        let equals = runs.into_iter().filter(|(_, run)| run.cycles <= most);
        let simplest = equals.min_by_key(|&(id, run)| {
            let changes = self.all[id].choice.changes();
            (id != self.baseline, run.hypothetical, changes, run.cycles)
        });
        simplest.map_or(self.baseline, |(id, _)| id)
    }

    /// The choice that differs from a rebound point's compilation only in being allocated afresh.
    pub(super) fn afresh(&self, id: TrialId) -> Option<Choice> {
        let choice = &self.all[id].choice;
        let stage = choice.rebinding.as_ref()?.stage;
        Some(choice.compilation.rebound(Rebinding::afresh(stage)))
    }

    /// The cycles that a rebound point would save its compilation with no other layout. If the budget
    /// of points has left that unknown, it takes one more run, which cannot win.
    pub(super) fn saved_afresh(&self, id: TrialId, machine: &Machine) -> Option<u64> {
        let (afresh, own) = (self.afresh(id)?, self.sound(id)?.cycles);
        let cycles = match self.known(&afresh) {
            Some(known) => self.sound(known?)?.cycles,
            None => {
                let plan = self.plan(self.loader.request.options().into());
                (self.loader.load(&afresh).ok()?.usage_on(machine, &plan)?).cycles()
            }
        };
        let compiled = self.sound(self.compiled(&afresh)?)?;
        Some(compiled.cycles.saturating_sub(cycles.max(own)))
    }

    /// The gain of `best` on machines that differ too little to matter. Any change in it is noise.
    pub(super) fn repeated_gains(&self, best: TrialId, machine: &Machine) -> Vec<f64> {
        let is_close = |(baseline, best): (&Run, &Run)| {
            (TIE..MOST_NOISE).contains(&best.gain_over(baseline))
                && baseline.instructions <= MOST_REPEATED
        };
        if !self
            .sound(self.baseline)
            .zip(self.sound(best))
            .is_some_and(is_close)
        {
            return Vec::new();
        }
        let jobs = JITTERS.map(|jitter| [self.baseline, best].map(|id| (id, jitter)));
        let cycles = self.side_by_side(jobs.as_flattened(), |&(id, jitter), options| {
            let mut parameters = machine.parameters(&JITTERED).into_iter();
            let jittered = parameters.try_fold(machine.clone(), |machine, own| {
                machine.with_value(&own.key, own.value + jitter).ok()
            });
            let input = self.loader.load(&self.all[id].choice).ok()?;
            Some(
                input
                    .usage_on(&jittered?, &self.plan(options.into()))?
                    .cycles(),
            )
        });
        let pairs = cycles.chunks(2);
        Vec::from_iter(pairs.filter_map(|pair| Some(gain(pair[0]??, pair[1]??))))
    }

    /// Tests `best` against the baseline over the ranges of the estimates. If no gain is claimed, the
    /// baseline meets the nearest point that is not tied with it.
    pub(super) fn ranges(&self, best: Option<TrialId>, machine: &Machine) -> Option<Order> {
        let (request, baseline) = (self.loader.request, self.sound(self.baseline)?);
        let behind = self.runs().filter(|(_, run)| baseline.gain_over(run) > TIE);
        let nearest = behind.min_by_key(|(_, run)| run.cycles).map(|(id, _)| id);
        let rivals = [self.baseline, best.or(nearest)?];

        let [fewest, most] = RANGE_RUNS;
        let affordable = (RANGE_INSTRUCTIONS / baseline.instructions.max(1)).clamp(fewest, most);
        let runs_left = Cell::new(match request.ranges {
            Scope::All => u64::MAX,
            _ => affordable,
        });
        let (machine, plan) = (
            Arc::new(machine.clone()),
            self.plan(request.options().into()),
        );
        let choices = rivals.into_iter().map(|id| {
            let (trial, runs_left, plan): (_, _, &Plan) = (&self.all[id], &runs_left, &plan);
            let input = OnceCell::new();
            ranges::Choice {
                name: match id {
                    _ if id == self.baseline => "the baseline".to_owned(),
                    _ if Some(id) == best => "the best".to_owned(),
                    _ => trial.candidate.title(),
                },
                machine: machine.clone(),
                usage: trial.usage.clone(),
                simulate: Box::new(move |machine| {
                    let has_time = !self.deadline.has_passed();
                    runs_left.set(runs_left.get().checked_sub(1).filter(|_| has_time)?);
                    let input = input.get_or_init(|| self.loader.load(&trial.choice).ok());
                    Some(input.as_ref()?.usage_on(machine, plan)?.cycles())
                }),
            }
        });
        ranges::compare(choices.collect(), request.ranges)
    }

    /// A trial's settings, without those that turn out to change nothing.
    pub(super) fn shortest_set(&self, id: TrialId) -> Vec<String> {
        let (loader, mut choice) = (&self.loader, self.all[id].choice.clone());
        let fingerprint = |choice: &Choice| {
            let prepared = measure::prepare(&loader.load(choice).ok()?, loader.request.options());
            Some(prepared.ok()?.fingerprint)
        };
        if let Some(rebinding) = choice.rebinding.clone()
            && rebinding.drop_unread
            && rebinding.settings().len() > 1
        {
            let drop_unread = false;
            let keeping = choice.compilation.rebound(Rebinding {
                drop_unread,
                ..rebinding
            });
            if fingerprint(&keeping).is_some_and(|own| Some(own) == fingerprint(&choice)) {
                choice = keeping;
            }
        }
        let mut set = loader.set(&choice);
        if choice.compilation != Compilation::default() && !loader.invented.is_empty() {
            let unfixed = loader.load_with(&choice.compilation.settings()).ok();
            let invented = unfixed.and_then(|own| Some(own.invented()?.settings()));
            if invented.as_ref() == Some(&loader.invented) {
                set.retain(|own| !loader.invented.contains(own));
            }
        }
        set
    }

    /// Marks the sound points that no other beats in both cycles and peak registers.
    pub(super) fn mark_pareto_front(&mut self, best: TrialId) {
        let mut costs = Vec::from_iter(
            self.runs()
                .map(|(id, run)| (run.cycles, run.peak_registers, id)),
        );
        costs.sort();
        // A point that is only an equal of the best one does not push that off the front.
        costs.sort_by_key(|&(.., id)| id != best);
        let mut fewest = u32::MAX;
        for (_, registers, id) in costs {
            self.all[id].candidate.pareto = registers < fewest;
            fewest = fewest.min(registers);
        }
    }
}

/// `afresh` is the part of `gain` that needs no other layout, and `repeated` are its other samples.
pub(super) fn verdict(gain: f64, afresh: f64, repeated: &[f64]) -> Verdict {
    let samples = || repeated.iter().copied().chain([gain]);
    let mean = samples().sum::<f64>() / samples().count() as f64;
    if gain <= 0.0 {
        Verdict::Baseline
    } else if gain <= TIE || mean <= TIE || samples().any(|own| own <= EQUAL) {
        Verdict::Noise
    } else if gain - afresh <= TIE {
        Verdict::Afresh
    } else {
        Verdict::Gain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gain_is_claimed_only_if_it_repeats_and_needs_the_layout() {
        assert_eq!(verdict(0.0, 0.0, &[]), Verdict::Baseline);
        assert_eq!(verdict(0.015, 0.0, &[]), Verdict::Noise);
        assert_eq!(verdict(0.06, 0.0, &[0.07, -0.01]), Verdict::Noise);
        assert_eq!(verdict(0.06, 0.05, &[0.07, 0.05]), Verdict::Afresh);
        assert_eq!(verdict(0.06, 0.01, &[0.07, 0.05]), Verdict::Gain);
    }
}
