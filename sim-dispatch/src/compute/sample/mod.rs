//! Chooses the part of a large dispatch that stands for all of it.
//!
//! A *wave* is as many groups as the GPU holds at once. The pace is measured between two *marks*,
//! moments at which a wave has just been placed, since the GPU is then in the same phase of its work.
//!
//! Waves first run in their own order, until the caches have settled. That part is exact. Then come
//! *runs* of consecutive waves from all over the grid, which stand for the rest.
//!
//! Sampling ends when the pace has a standard error of 1%, when the two halves of 32 or more
//! samples agree within 3%, or after 60 million instructions and cache lines.

mod extrapolate;
mod order;
mod stretch;

use eusim_core::machine::Machine;

use self::order::Order;
pub(super) use self::stretch::Level;
use self::stretch::Stretch;
use crate::job::TimedProgress;

/// A dispatch of fewer waves runs whole.
const FEWEST_WAVES: u64 = 8;
/// Marks fall on the ends of the clock's windows, so a measurement lasts at least this many.
const FEWEST_WINDOWS: f64 = 24.0;
/// The runs that are measured if they differ from one another.
const RUNS_IF_UNEVEN: usize = 32;
pub(super) const TOLERANCE: f64 = 0.03;

pub(super) struct Sample {
    groups: u64,
    wave: u64,
    order: Order,
    /// The L3, and the LLC if there is one.
    levels: Vec<Level>,
    /// The cycles in a window of the clock.
    window: f64,
    work: Work,
    pub pace: TimedProgress,
    /// The job's progress when the first group of each wave was asked for.
    marks: Vec<TimedProgress>,
    phase: Phase,
}

/// Amounts of work, in instructions plus cache lines.
struct Work {
    /// The least from which anything is concluded.
    warm_up: u64,
    /// The least and the most that is measured.
    least: u64,
    most: u64,
}

#[derive(Clone, Copy)]
enum Phase {
    /// Waves run in order, as they have since this mark.
    Settling {
        since: usize,
    },
    Measuring(Measurement),
    /// The runs up to the mark `end` stand for the groups after the first `given`.
    Enough {
        measurement: Measurement,
        end: usize,
        given: u64,
    },
}

#[derive(Clone, Copy)]
struct Measurement {
    /// The marks from which the GPU has worked out of order, and on runs of this length.
    first_jump: usize,
    start: usize,
    /// The waves in a run.
    run: usize,
    /// What misses cost for each instruction while the waves were in order, in cycles.
    in_order: f64,
}

impl Sample {
    pub fn new(groups: u64, wave: u64, machine: &Machine, least: u64) -> Option<Self> {
        let waves = groups.checked_div(wave).filter(|&n| n >= FEWEST_WAVES)?;
        Some(Self {
            groups,
            wave,
            order: Order::new(waves),
            levels: Level::all(machine),
            window: machine.l3.latency.into(),
            work: Work {
                warm_up: least / 4,
                least,
                most: least.saturating_mul(30),
            },
            pace: TimedProgress::default(),
            marks: Vec::new(),
            phase: Phase::Settling { since: 0 },
        })
    }

    /// The number of the group to run after `given` others, or `None` if the sample is large enough.
    pub fn next(&mut self, given: u64) -> Option<u64> {
        if given / self.wave == self.marks.len() as u64 {
            self.marks.push(self.pace);
            self.phase = match self.phase {
                Phase::Settling { since } => self.settle(since),
                Phase::Measuring(measurement) => self.measure(measurement),
                enough => enough,
            };
            let jumps = matches!(self.phase, Phase::Measuring(own)
                if (self.marks.len() - own.start).is_multiple_of(own.run));
            self.order.advance(jumps);
        }
        let is_enough = matches!(self.phase, Phase::Enough { given: most, .. } if given >= most);
        (!is_enough).then(|| self.order.current() * self.wave + given % self.wave)
    }

    fn stretch(&self, from: usize, to: usize) -> Stretch<'_> {
        Stretch {
            marks: &self.marks[from..=to],
            length: to - from,
            step: usize::MAX,
            levels: &self.levels,
        }
    }

    /// What counts of the runs between two marks. A long run's first half refills the caches after
    /// the jump, and its last wave overlaps with the next run.
    fn runs(&self, from: usize, to: usize, run: usize) -> Stretch<'_> {
        match run {
            1 => self.stretch(from, to),
            _ => Stretch {
                length: run / 2,
                step: run,
                ..self.stretch(from + run / 2 - 1, to - 1)
            },
        }
    }

    fn settle(&self, since: usize) -> Phase {
        let now = self.marks.len() - 1;
        // With much of the dispatch done in order, an exact figure is worth the rest.
        if now < since + 2 || 4 * now as u64 > self.order.waves {
            return Phase::Settling { since };
        }
        let waves = now - since;
        let latest = self.stretch(now - (waves / 8).max(4.min(waves / 2)), now);
        let is_settled = latest.cycles() > 0.0 && latest.is_settled();
        let work = self.stretch(since, now).work();
        match work >= self.work.warm_up && is_settled || work >= self.work.most {
            // The GPU has still to work through the wave before the one that it now asks for.
            true => Phase::Measuring(Measurement {
                first_jump: now + 1,
                start: now + 1,
                run: 1,
                in_order: latest.miss_cycles() / latest.instructions(),
            }),
            false => Phase::Settling { since },
        }
    }

    fn measure(&self, own: Measurement) -> Phase {
        let (
            Measurement {
                start,
                run,
                in_order,
                ..
            },
            now,
        ) = (own, self.marks.len() - 1);
        if now <= start || !(now - start).is_multiple_of(run) {
            return Phase::Measuring(own);
        }
        // With half of the dispatch done, complete outputs are worth the rest. But if jumps have lost
        // lines, its cycles would be further off than an estimate.
        let is_half_done = 2 * now as u64 > self.order.waves;
        if is_half_done && run == 1 {
            return Phase::Settling { since: now };
        }
        let (measured, work) = (self.runs(start, now, run), self.stretch(start, now).work());
        let may_go_on = !is_half_done && self.stretch(0, now).work() < self.work.most;
        if work >= self.work.warm_up && may_go_on {
            if !measured.is_settled() {
                return Phase::Settling { since: now };
            }
            let excess = measured.miss_cycles() - in_order * measured.instructions();
            if excess.abs() > TOLERANCE * measured.cycles() {
                let again = Measurement {
                    start: now + 1,
                    ..own
                };
                if excess < 0.0 && measured.is_quiet() {
                    // A working set that fits has been coming into the cache.
                    let in_order = measured.miss_cycles() / measured.instructions();
                    return Phase::Measuring(Measurement { in_order, ..again });
                }
                // A jump may have lost lines that neighbouring waves share, unless the run outlasts them.
                let outlasts_caches = self.stretch(now - run, now).replaces_caches();
                if !outlasts_caches && 32 * run as u64 <= self.order.waves {
                    return Phase::Measuring(Measurement {
                        run: 4 * run,
                        ..again
                    });
                }
                if !outlasts_caches && run == 1 {
                    // There are too few waves for runs, so the rest go in order.
                    return Phase::Settling { since: now };
                }
            }
        }
        let is_long = work >= self.work.least && measured.cycles() >= FEWEST_WINDOWS * self.window;
        if work < self.work.most && !is_half_done && !(is_long && self.is_steady(own)) {
            return Phase::Measuring(own);
        }
        // A last wave that is not full may take as long as any other, which matters if there are few.
        let tail = match (self.order.waves as f64) < 1.0 / TOLERANCE {
            true => self.groups % self.wave,
            false => 0,
        };
        Phase::Enough {
            measurement: own,
            end: now,
            given: now as u64 * self.wave + tail,
        }
    }

    /// Whether the runs so far tell the pace of all waves.
    fn is_steady(&self, Measurement { start, run, .. }: Measurement) -> bool {
        let now = self.marks.len() - 1;
        let pace = |from, to| {
            let runs = self.runs(from, to, run);
            runs.served() / runs.waves() as f64
        };
        let (count, mean) = ((now - start) / run, pace(start, now));
        let is_near = |other: f64| (other - mean).abs() <= TOLERANCE / 2.0 * mean;
        match count {
            RUNS_IF_UNEVEN.. => is_near(pace(start, start + count / 2 * run)),
            // A few waves may agree by chance, so the last one in order must be like them too.
            _ if run == 1 && !is_near(pace(start - 1, start)) => false,
            1 => run == 1,
            _ => {
                let each = (start..now).step_by(run).map(|from| pace(from, from + run));
                let squares: f64 = each.map(|own| (own - mean).powi(2)).sum();
                let standard_error = (squares / (count * (count - 1)) as f64).sqrt();
                standard_error <= TOLERANCE / 3.0 * mean
            }
        }
    }
}
