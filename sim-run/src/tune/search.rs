//! Decides which points to simulate. The limiter and the counters of the points so far rule out
//! most others, and the likeliest gains come first, so that any budget is spent well.
//!
//! The thresholds were chosen on the shaders of `validation/tune/tuning.txt`.

use eusim_core::limiter::Resource;
use eusim_core::state::Stage;
use itertools::Itertools;

use super::choice::{Choice, Compilation, Rebinding};
use super::result::{KernelCosts, Run};
use super::space::Axes;
use super::trials::{TrialId, Trials};

/// The units whose work no width and no layout lessens, unless the code spills.
const UNRELIEVED: [Resource; 6] = [
    Resource::Dram,
    Resource::Llc,
    Resource::Sampler,
    Resource::Rasterizer,
    Resource::Setup,
    Resource::VertexFetch,
];
/// One of those that is this busy idles only while the GPU fills and drains.
const SATURATED: f64 = 0.92;
/// Threads with this share of their lanes on gain nothing from more polygons.
const FULL: f64 = 0.97;
/// The dispatcher works at least this much longer for the same lanes in threads of half the width.
const NARROW_DELIVERY: f64 = 1.3;
/// A dispatcher that is not the limit, and is less busy than this, gains less from pulling than the
/// loads cost.
const BUSY_DELIVERY: f64 = 0.7;
/// Rebinding moves a compilation by up to this share, so one that is further behind cannot win.
const CONTENDING: f64 = 0.04;
/// The same for one that waits for its payloads, of which real hardware can leave out only so much.
const MOST_RELIEF: f64 = 0.2;
const MOST_CONTENDERS: usize = 3;

struct Search<'t, 'a> {
    trials: &'t mut Trials<'a>,
    baseline: Run,
}

/// Runs the points that could gain.
pub(super) fn search(trials: &mut Trials) {
    if let Some(baseline) = trials.sound(trials.baseline).cloned() {
        let mut search = Search { trials, baseline };
        search.compilations();
        for stage in search.trials.loader.space.stages(&search.baseline) {
            search.rebindings(stage);
        }
    }
}

/// Runs the rest of the grid.
pub(super) fn exhaust(trials: &mut Trials) {
    let Some(baseline) = trials.sound(trials.baseline).cloned() else {
        return;
    };
    trials.pruned.clear();
    let compilations = trials.loader.space.compilations(&baseline);
    trials.run(&Vec::from_iter(compilations.into_iter().map(Choice::from)));
    for id in compiled(trials) {
        for stage in trials.loader.space.stages(&baseline) {
            let grid = trials.axes(id, stage).map(|own| own.grid());
            trials.rebind(id, grid.unwrap_or_default());
        }
    }
}

/// The sound trials that are not rebound, the fastest first.
fn compiled(trials: &Trials) -> Vec<TrialId> {
    let runs = trials.runs();
    let runs = runs.filter(|&(id, _)| trials.all[id].choice.rebinding.is_none());
    let runs = runs.sorted_by_key(|(_, run)| run.cycles);
    runs.map(|(id, _)| id).collect()
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

impl Run {
    fn has_spills(&self) -> bool {
        (self.kernels.iter()).any(|own| own.threads > 0 && own.spills > 0)
    }

    /// Whether another layout or budget could move the run by more than another schedule does.
    fn is_relievable(&self) -> bool {
        self.limiter == Resource::Payload || self.has_spills()
    }

    /// The unit that leaves no choice anything to gain, if there is one.
    fn saturated(&self) -> Option<Resource> {
        let is_full = UNRELIEVED.contains(&self.limiter) && self.busy(self.limiter) >= SATURATED;
        (is_full && !self.has_spills()).then_some(self.limiter)
    }

    /// The fragment or compute kernels that had threads.
    fn widths(&self) -> impl Iterator<Item = &KernelCosts> {
        let kernels = self.kernels.iter();
        kernels.filter(|own| matches!(own.stage, Stage::Fs | Stage::Cs) && own.threads > 0)
    }

    /// The share of the lanes that would be on, were all threads this wide.
    fn fill_at(&self, lanes: u32) -> f64 {
        let threads: u64 = self.widths().map(|own| own.threads).sum();
        let on: u64 = self.widths().map(|own| own.lanes).sum();
        on as f64 / (threads * u64::from(lanes)).max(1) as f64
    }
}

impl Search<'_, '_> {
    fn fastest(&self) -> &Run {
        (self.trials.sound(self.trials.fastest())).unwrap_or(&self.baseline)
    }

    fn prune(&mut self, what: String) {
        if self.trials.ending.is_none() && !self.trials.pruned.contains(&what) {
            self.trials.pruned.push(what);
        }
    }

    /// The runs, not rebound, whose widest threads have these lanes and at most these polygons.
    fn runs_at(&self, lanes: u32, polygons: u32) -> impl Iterator<Item = &Run> {
        let runs = compiled(self.trials).into_iter();
        runs.filter_map(|id| self.trials.sound(id))
            .filter(move |run| {
                let widest = run.widths().map(|own| (own.simd, own.polygons)).max();
                widest.is_some_and(|own| own.0 == lanes && own.1 <= polygons)
            })
    }

    /// Tries other compilations in rounds, each of which learns from those before it.
    fn compilations(&mut self) {
        let mut all = self.trials.loader.space.compilations(&self.baseline);
        all.retain(|own| {
            self.trials
                .all
                .iter()
                .all(|trial| trial.choice.compilation != *own)
        });
        let round = |own: &Compilation| match (own.simd, own.polygons.unwrap_or(1)) {
            _ if own.large_grf.is_some() => 3,
            (Some(8), _) | (Some(32), 2) => 1,
            (_, 1) => 0,
            _ => 2,
        };
        // An option that adds a width to the driver's comes before that width alone.
        all.sort_by_key(|own| (round(own), own.options.is_none()));
        for round in all.chunk_by(|a, b| round(a) == round(b)) {
            let mut choices = Vec::new();
            for compilation in round {
                match self.objection(compilation) {
                    Some(objection) if self.trials.loader.space.knows_widths() => {
                        self.prune(objection)
                    }
                    Some(_) => {}
                    None => choices.push(compilation.clone().into()),
                }
            }
            self.trials.run(&choices);
        }
    }

    /// What is not worth compiling, and why, if `compilation` is not.
    fn objection(&self, compilation: &Compilation) -> Option<String> {
        let (fastest, polygons) = (self.fastest(), compilation.polygons.unwrap_or(1));
        let widest = self.baseline.widths().map(|own| own.simd).max()?;
        let is_draw = self.baseline.widths().any(|own| own.stage == Stage::Fs);
        // The next narrower width shows what lower pressure would cost.
        let shows_trade = compilation.simd == Some(widest / 2) && polygons == 1;
        // How a kernel's lanes share cache lines depends on its width.
        let is_plain_kernel = !is_draw && compilation.simd.is_some_and(|own| own > 8);
        let is_kept = (shows_trade || is_plain_kernel) && compilation.large_grf.is_none();
        if let Some(objection) = self.saturation().filter(|_| !is_kept) {
            return Some(objection);
        }
        let lanes = compilation.simd?;
        if compilation.large_grf == Some(true) {
            let is_cramped = |run: &Run| {
                run.has_spills()
                    || 2 * run.peak_registers
                        > run
                            .widths()
                            .map(|own| own.thread_registers)
                            .max()
                            .unwrap_or(0)
            };
            let known = self.runs_at(lanes, 1).next();
            return (known.is_some_and(|own| !is_cramped(own))).then(|| {
                format!("large-register mode at SIMD{lanes}, which has registers to spare")
            });
        }
        if polygons > 1 {
            let fill = self
                .runs_at(lanes, polygons / 2)
                .map(|own| own.fill_at(lanes));
            return (fill.reduce(f64::max)? >= FULL).then(|| {
                format!(
                    "SIMD{lanes} with {polygons} polygons, since its threads are full with fewer"
                )
            });
        }
        let alone = self.baseline.widths().exactly_one().ok();
        if alone.is_some_and(|own| (own.simd, own.polygons) == (lanes, 1)) && is_draw {
            return Some(format!(
                "SIMD{lanes} alone, which all the baseline's threads take"
            ));
        }
        let has_narrower = self.baseline.widths().any(|own| own.simd < lanes);
        if lanes == 32 && widest == 32 && has_narrower {
            return Some("SIMD32 alone, which only leaves more lanes empty".to_owned());
        }
        let wider = self.runs_at(2 * lanes, 1).next().filter(|_| lanes == 8)?;
        if wider.has_spills()
            || wider.fill_at(16) < FULL
            || shows_trade && self.trials.simulated == 1
        {
            return None;
        }
        let delivery = NARROW_DELIVERY * wider.busy(Resource::Payload) * wider.cycles as f64;
        if delivery > SATURATED * fastest.cycles as f64 {
            return Some("SIMD8, whose payloads would take too long to deliver".to_owned());
        }
        (fastest.gain_over(wider) > CONTENDING)
            .then(|| "SIMD8, since SIMD16 is already behind".to_owned())
    }

    fn saturation(&self) -> Option<String> {
        let (fastest, unit) = (self.fastest(), self.fastest().saturated()?);
        Some(format!(
            "most points, since `{}` is busy {} of the time, and no choice lessens its work",
            unit.code(),
            percent(fastest.busy(unit))
        ))
    }

    fn rebindings(&mut self, stage: Stage) {
        let saturation = self.saturation();
        let all = compiled(self.trials);
        let contenders = all.iter().copied().filter(|&id| {
            let run = self.trials.sound(id).unwrap_or(&self.baseline);
            let behind = self.fastest().gain_over(run);
            behind <= CONTENDING || run.has_spills() || run.is_relievable() && behind <= MOST_RELIEF
        });
        let contenders = Vec::from_iter(contenders.take(MOST_CONTENDERS));
        let contenders = match saturation {
            Some(objection) => {
                self.prune(objection);
                Vec::new()
            }
            None => contenders,
        };
        let axes = contenders
            .iter()
            .filter_map(|&id| Some((id, self.trials.axes(id, stage)?)));
        let axes = Vec::from_iter(axes);
        let least = axes.iter().map(|(id, own)| {
            let compilation = &self.trials.all[*id].choice.compilation;
            compilation.rebound(own.least.clone())
        });
        self.trials.run(&Vec::from_iter(least));

        let leader = self.trials.all[self.trials.fastest()]
            .choice
            .compilation
            .clone();
        for (id, axes) in &axes {
            let run = self.trials.sound(*id).unwrap_or(&self.baseline);
            if self.trials.all[*id].choice.compilation == leader || run.is_relievable() {
                self.descend(*id, axes);
            }
        }
        self.propose(stage);
    }

    /// The fastest of a compilation's rebindings of one stage.
    fn lead(&self, id: TrialId, axes: &Axes) -> Option<(Rebinding, &Run)> {
        let compilation = &self.trials.all[id].choice.compilation;
        let rebound = self.trials.runs().filter_map(|(id, run)| {
            let choice = &self.trials.all[id].choice;
            let rebinding = choice.rebinding.as_ref()?;
            (choice.compilation == *compilation && rebinding.stage == axes.least.stage)
                .then(|| (rebinding.clone(), run))
        });
        let unmoved = || Some((axes.least.clone(), self.trials.sound(id)?));
        rebound.min_by_key(|(_, run)| run.cycles).or_else(unmoved)
    }

    /// Moves along each key in turn from the fastest rebinding so far.
    fn descend(&mut self, id: TrialId, axes: &Axes) {
        let Some((from, run)) = self.lead(id, axes) else {
            return;
        };
        let own = run
            .main_of(from.stage)
            .map_or(0, |own| own.thread_registers);
        let peak = run.of_stage(from.stage).map(|own| own.peak_registers).max();
        let (peak, is_spilling) = (peak.unwrap_or(0), run.has_spills());
        let waits_for_delivery =
            run.limiter == Resource::Payload || run.busy(Resource::Payload) >= BUSY_DELIVERY;
        let is_latency_bound = run.limiter == Resource::Latency;

        // A budget far below the pressure spills too much, and fewer threads pay only for room.
        let fits = |&&budget: &&u32| match budget < own {
            true => 3 * peak <= 4 * budget,
            false => budget <= axes.free_registers || is_spilling || 4 * peak > 3 * own,
        };
        let budgets = axes.registers.iter().filter(fits).map(|&own| Rebinding {
            registers: Some(own),
            ..from.clone()
        });
        let budgets = Vec::from_iter(budgets);
        if budgets.len() < axes.registers.len() {
            self.prune("register budgets that are far from the pressure".to_owned());
        }
        self.trials.rebind(id, budgets);

        // Constants that are pulled hold no register until they are needed.
        let smaller = axes
            .registers
            .iter()
            .copied()
            .rfind(|&budget| budget < peak && budget < own);
        let most_pushed = axes.push.first().map_or(0, |own| own + 1);
        let freed = smaller.filter(|budget| is_latency_bound && peak <= budget + most_pushed);
        let freeing = freed.into_iter().map(|budget| Rebinding {
            registers: Some(budget),
            push: Some(0),
            ..from.clone()
        });
        self.trials.rebind(id, freeing.collect());

        let lead = self.lead(id, axes);
        let is_cramped =
            is_spilling || lead.is_some_and(|(own, run)| own.push.is_some() || run.has_spills());
        let waits_for_prologue = axes.has_prologue && is_latency_bound;
        if !waits_for_delivery && !is_cramped && !waits_for_prologue {
            if !axes.push.is_empty() || !axes.inputs.is_empty() {
                self.prune("pulling, since delivering the payload is not the limit".to_owned());
            }
            return;
        }
        let pushes_by_use = axes.may_push_by_use;
        self.line(id, axes, &axes.push, |from, push| Rebinding {
            push: Some(push),
            pushes_by_use: pushes_by_use && push > 0,
            ..from
        });
        let by_place = self.lead(id, axes).map(|(own, _)| Rebinding {
            pushes_by_use: false,
            ..own
        });
        self.trials.rebind(id, Vec::from_iter(by_place));
        self.line(id, axes, &axes.inputs, |from, inputs| Rebinding {
            inputs: Some(inputs),
            ..from
        });
    }

    /// Tries the middle and the end of one key's values, and then the neighbours of the best, for as
    /// long as those gain.
    fn line(
        &mut self,
        id: TrialId,
        axes: &Axes,
        values: &[u32],
        with: impl Fn(Rebinding, u32) -> Rebinding,
    ) {
        let Some((last, (from, _))) = values.len().checked_sub(1).zip(self.lead(id, axes)) else {
            return;
        };
        let points = Vec::from_iter(values.iter().map(|&own| with(from.clone(), own)));
        let (mut places, mut reached) = (vec![last / 2, last], None);
        loop {
            let next = places.iter().filter_map(|&own| points.get(own).cloned());
            self.trials.rebind(id, next.dedup().collect());
            let lead = self.lead(id, axes).map(|(own, _)| own);
            let place = points.iter().position(|own| Some(own) == lead.as_ref());
            match place.filter(|_| place != reached) {
                Some(place) => places = vec![place.saturating_sub(1), place + 1],
                None => return,
            }
            reached = place;
        }
    }

    /// Tries each proposed layout on the fastest compilation, and on any that a layout could relieve.
    fn propose(&mut self, stage: Stage) {
        let fastest = self.trials.all[self.trials.best(|_| true)].choice.clone();
        let all = compiled(self.trials).into_iter().filter(|&id| {
            let run = self.trials.sound(id).unwrap_or(&self.baseline);
            self.trials.all[id].choice.compilation == fastest.compilation || run.is_relievable()
        });
        let all = all.filter(|_| self.trials.loader.space.has_layouts());
        for id in Vec::from_iter(all) {
            let Some(axes) = self.trials.axes(id, stage) else {
                continue;
            };
            let from = self
                .lead(id, &axes)
                .map_or(axes.least.clone(), |(own, _)| own);
            // A layout that does not apply then comes to a point that has run.
            self.trials.rebind(id, vec![from.clone()]);
            let proposed = axes.layouts.iter().map(|layout| Rebinding {
                layout: Some(layout.clone()),
                ..from.clone()
            });
            self.trials.rebind(id, proposed.collect());
        }
    }
}
