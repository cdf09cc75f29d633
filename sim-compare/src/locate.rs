//! Finds the first thread and value to go wrong in a dispatch whose output differs.

use eusim_core::finding::Witness;
use eusim_core::state::Stage;
use itertools::Itertools;

use super::census::{self, Census};
use super::code::Alignments;
use super::comparison::{Difference, FirstValue, Output, Setting};
use super::output::Target;
use super::pair::Pair;
use super::suspect::Rank;
use super::trace::Trace;
use super::walk::Walk;
use super::{by_output, first_value, lockstep, payload, state};
use crate::dispatch::Executed;

/// The stages in the order in which they feed each other.
const PIPELINE: [Stage; 9] = {
    use Stage::*;
    [Cs, Bs, Task, Mesh, Vs, Tcs, Tes, Gs, Fs]
};
/// The threads that are traced for each reason to suspect one. Each costs a run of both dispatches.
const THREADS: usize = 3;
const MOST_STEPS: usize = 1 << 18;
/// A bad thread is traced for this many times as long as its good one, in case it never ends.
const LONGER: usize = 16;
const FEW_STEPS: usize = 1 << 12;

/// Two threads to trace, and their channels if the target says which.
#[derive(Clone, Copy, PartialEq)]
struct Candidate {
    threads: Pair<Witness>,
    channels: Option<Pair<u8>>,
}

struct Located {
    rank: Rank,
    kernels: Pair<usize>,
    payload: Vec<Setting>,
    first: FirstValue,
}

struct Search<'a> {
    dispatches: Pair<&'a Executed>,
    alignments: &'a Alignments,
    targets: Pair<Option<Target>>,
    censuses: Pair<Census>,
}

pub(super) fn locate(
    dispatches: Pair<&Executed>,
    alignments: &Alignments,
    output: Output,
    targets: Pair<Option<Target>>,
) -> Difference {
    let is_repeatable = dispatches.good.is_repeatable && dispatches.bad.is_repeatable;
    let located = is_repeatable.then(|| Search::new(dispatches, alignments, targets).run());
    let located = located.flatten();
    let kernels = (located.as_ref().map(|own| own.kernels))
        .or_else(|| likeliest_kernels(dispatches, alignments));
    let described = kernels.map(|all| dispatches.zip(all).map(|(own, at)| &*own.kernels[at]));
    let (payload, first) = located.map(|own| (own.payload, own.first)).unzip();
    let code = kernels
        .zip(described)
        .map_or(Some(Vec::new()), |(indices, kernels)| {
            Some(
                alignments
                    .get(indices)?
                    .changes(kernels.map(|own| &*own.program)),
            )
        });
    Difference {
        dispatch: dispatches.map(|own| own.number),
        output,
        kernel: described.map(|both| both.map(|own| own.name.clone())),
        stage: described.map(|both| both.bad.layout.stage),
        state: state::differences(dispatches),
        payload: payload.unwrap_or_default(),
        code,
        first,
    }
}

/// The first kernels of one stage whose code differs, or else the last.
fn likeliest_kernels(dispatches: Pair<&Executed>, alignments: &Alignments) -> Option<Pair<usize>> {
    let pairs = dispatches
        .bad
        .kernels
        .iter()
        .enumerate()
        .filter_map(|(bad, kernel)| {
            let others = dispatches.good.kernels.iter();
            let others = others.positions(|own| own.layout.stage == kernel.layout.stage);
            (others.map(|good| Pair { good, bad }))
                .find_or_first(|&own| alignments.get(own).is_some())
        });
    pairs.find_or_last(|&own| alignments.get(own).is_none_or(|own| own.has_changes()))
}

impl<'a> Search<'a> {
    fn new(
        dispatches: Pair<&'a Executed>,
        alignments: &'a Alignments,
        targets: Pair<Option<Target>>,
    ) -> Self {
        let is_changed = |bad, index| {
            let mut all = (0..dispatches.good.kernels.len())
                .filter_map(|good| alignments.get(Pair { good, bad }));
            all.any(|own| own.is_changed(index))
        };
        Self {
            dispatches,
            alignments,
            targets,
            censuses: Pair {
                good: census::take(dispatches.good, targets.good, |_, _| false),
                bad: census::take(dispatches.bad, targets.bad, is_changed),
            },
        }
    }

    /// The first stage with a real difference wins, since every later one inherits it.
    fn run(&self) -> Option<Located> {
        for stage in PIPELINE {
            let mut best: Option<Located> = None;
            for located in (self.candidates(stage).into_iter()).filter_map(|own| self.examine(own))
            {
                if located.rank == Rank::Own {
                    return Some(located);
                }
                best = best.or((located.rank == Rank::Received).then_some(located));
            }
            if best.is_some() {
                return best;
            }
        }
        None
    }

    fn halted_thread(&self) -> Option<Witness> {
        self.dispatches.bad.halt.as_ref()?.thread
    }

    fn candidates(&self, stage: Stage) -> Vec<Candidate> {
        let same = |thread| Candidate {
            threads: Pair {
                good: thread,
                bad: thread,
            },
            channels: None,
        };
        let own = self
            .censuses
            .bad
            .iter()
            .filter(|(own, _)| own.stage == stage);
        let differing = own.clone().filter(|(thread, bad)| {
            let good = self.censuses.good.get(thread);
            bad.has_ended && good.is_some_and(|good| good.outputs != bad.outputs)
        });
        let changed = differing.clone().filter(|(_, own)| own.ran_change);
        let changing = own.clone().filter(|(_, own)| own.ran_change);
        let unfinished = own.clone().filter(|(_, own)| !own.has_ended);
        let unfinished = unfinished.sorted_by_key(|(_, own)| !own.ran_change);
        let first = |threads: &mut dyn Iterator<Item = (&Witness, _)>| {
            Vec::from_iter(threads.take(THREADS).map(|(&thread, _)| same(thread)))
        };
        let halted = self.halted_thread().filter(|own| own.stage == stage);
        let mut all = [
            first(&mut { differing }),
            self.makers_of_target(stage),
            Vec::from_iter(halted.map(same)),
            first(&mut { changed }),
            first(&mut { unfinished }),
            first(&mut { changing }),
        ];
        // Threads of different widths, or of other code, are best paired by what they make.
        if self.alignments.is_recompiled() {
            all.swap(0, 1);
        }
        let all = all.concat();
        let firsts = (0..all.len()).filter(|&at| !all[..at].contains(&all[at]));
        firsts.map(|at| all[at]).collect()
    }

    /// The threads that shade the target pixel, or store to the target dword. If only one side has
    /// such a thread, it is paired with the one that runs the same work-item.
    fn makers_of_target(&self, stage: Stage) -> Vec<Candidate> {
        let makers = self.censuses.as_ref().map(|census| {
            let own = census.iter().filter(|(own, _)| own.stage == stage);
            Vec::from_iter(own.filter_map(|(&thread, own)| Some((thread, own.target_channel?))))
        });
        let widths = self.dispatches.map(|own| {
            let kernel = own.kernels.iter().find(|own| own.layout.stage == stage);
            kernel.map_or(1, |own| own.layout.simd.lanes())
        });
        let same_item = |(own, channel): (Witness, u8), from: u32, to: u32| {
            let item = own.thread * from + u32::from(channel);
            let thread = item / to;
            (stage != Stage::Fs).then_some((Witness { thread, ..own }, (item % to) as u8))
        };
        let pairs = makers
            .good
            .into_iter()
            .zip_longest(makers.bad)
            .filter_map(|both| {
                let (good, bad) = both.left_and_right();
                let pair = Pair {
                    good: good.or_else(|| same_item(bad?, widths.bad, widths.good)),
                    bad: match (good, stage) {
                        (Some(good), Stage::Cs) => same_item(good, widths.good, widths.bad),
                        _ => bad.or_else(|| same_item(good?, widths.good, widths.bad)),
                    },
                };
                let pair = pair.both()?;
                Some(Candidate {
                    threads: pair.map(|(thread, _)| thread),
                    channels: Some(pair.map(|(_, channel)| channel)),
                })
            });
        // The last thread to write has the last word.
        let pairs = Vec::from_iter(pairs);
        pairs[pairs.len().saturating_sub(THREADS)..].to_vec()
    }

    /// The channels of two threads that run the same invocations. `known` has a pair of them.
    fn comparable_channels(&self, traces: Pair<&Trace>, known: Option<Pair<u8>>) -> Vec<Pair<u8>> {
        let (thread, lanes) = (
            traces.bad.thread,
            traces.map(|own| own.described().layout.simd.lanes() as u8),
        );
        match (thread.stage, known) {
            // A thread that was cut off has made only some of its outputs.
            (Stage::Cs, _) if self.dispatches.bad.halt.is_some() => Vec::new(),
            (_, Some(known)) => vec![known],
            // Fragment threads of one number need not have the same pixels.
            (Stage::Fs, _) => Vec::new(),
            _ if thread.thread > 0 && lanes.differs() => Vec::new(),
            _ => Vec::from_iter((0..lanes.good.min(lanes.bad)).map(|own| traces.map(|_| own))),
        }
    }

    fn examine(&self, Candidate { threads, channels }: Candidate) -> Option<Located> {
        let halts = self.halted_thread() == Some(threads.bad);
        let good = Trace::of_thread(self.dispatches.good, threads.good, MOST_STEPS);
        let steps = good.as_ref().map_or(0, |own| own.steps.len());
        let steps = (LONGER * steps + FEW_STEPS).min(MOST_STEPS);
        let bad = Trace::of_thread(self.dispatches.bad, threads.bad, steps)?;
        // A thread that only the bad run has is held against itself, which finds only its stop.
        let traces = Pair {
            good: good.as_ref().unwrap_or(&bad),
            bad: &bad,
        };
        let kernels = match &good {
            Some(_) => traces.map(|own| own.kernel),
            None => Pair {
                bad: bad.kernel,
                ..likeliest_kernels(self.dispatches, self.alignments)?
            },
        };
        let alignment = self.alignments.get(kernels).filter(|_| good.is_some());
        let in_step = alignment.map(|alignment| lockstep::walk(traces, alignment, halts));
        let is_telling = |walk: &Walk| walk.rank().is_some_and(|rank| rank < Rank::Incidental);
        let mut walk = (in_step.filter(is_telling)).unwrap_or_else(|| {
            let channels = self.comparable_channels(traces, channels);
            by_output::walk(traces, channels.into_iter(), self.targets)
        });
        if halts && !is_telling(&walk) {
            walk.consider(lockstep::stop(&bad)?);
        }
        Some(Located {
            rank: walk.rank()?,
            kernels,
            payload: payload::differences(traces),
            first: first_value::describe(&walk)?,
        })
    }
}
