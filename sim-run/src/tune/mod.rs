//! Searches an input's widths, layouts and register budgets for the fastest.
//!
//! [`space`] has the choices that apply, [`search`] decides which to try, [`trials`] simulates
//! those and checks their results, and [`verdict`] says what the best one is worth. A point is the
//! input with more values of `--set`, so `eusim run` repeats any of them.
//!
//! A new key to search takes a member in `choice.rs`, its values in `space.rs`, and a move in
//! `search.rs`.

mod choice;
mod measure;
mod result;
mod search;
mod space;
mod trials;
mod verdict;

use std::cmp::Reverse;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use eusim_core::interrupt;
use eusim_rebind::proposal::BUNDLED;
use itertools::Itertools;

use crate::bare::Invented;
use crate::error::Error;
use crate::input::Input;
use crate::ranges::Scope;
use crate::replay::RecordedFiles;
use crate::scenario::load_proposal;
use crate::simulator::{Mode, Options};
pub use result::{Candidate, Costliest, Ending, KernelCosts, Payload, Run, Tuning, Verdict, gain};
use space::Space;
use trials::{Loader, Trials};

/// A search, in the words of the command line.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub input: PathBuf,
    pub platform: Option<String>,
    /// The `KEY=VALUE` settings of every point. Their keys are not searched.
    pub settings: Vec<String>,
    /// The proposed layouts to try, each as `rebind.layout` takes it.
    pub layouts: Vec<String>,
    pub is_exhaustive: bool,
    /// The most points to simulate, the baseline among them.
    pub points: Option<usize>,
    pub time: Option<Duration>,
    pub ranges: Scope,
    pub host_threads: usize,
}

/// Gets a few words on how far the search has come.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

impl Request {
    fn options(&self) -> Options {
        Options {
            mode: Mode::Timed,
            host_threads: self.host_threads,
        }
    }
}

/// The layouts to try: the bundled proposals if `with_bundled`, and then the user's own.
pub fn layouts(with_bundled: bool, own: &[String]) -> Result<Vec<String>, Error> {
    own.iter()
        .try_for_each(|name| load_proposal(name).map(drop))?;
    let bundled = BUNDLED.iter().filter(|_| with_bundled);
    let bundled = bundled.map(|&(name, _)| name.to_owned());
    Ok(bundled.chain(own.iter().cloned()).unique().collect())
}

/// The dispatch that takes the most cycles, if the input is a capture of which none is chosen.
fn costliest(input: &Input, request: &Request) -> Result<Option<Costliest>, Error> {
    if !matches!(input, Input::Replay(replay) if replay.settings.dispatch.is_none()) {
        return Ok(None);
    }
    let record = input.run_to_end(request.options().into())?;
    let rows = record.rows.iter();
    let row = rows.max_by_key(|row| {
        let is_programs = !record[row.kernel].kernel.is_drivers_own();
        (is_programs, row.cycles, Reverse(row.dispatch))
    });
    let row = row.ok_or_else(|| Error::input(&request.input, "it has no dispatch to tune"))?;
    Ok(Some(Costliest {
        dispatch: row.dispatch,
        dispatches: record.dispatches,
        share: row.cycles.unwrap_or(0) as f64 / record.cycles.unwrap_or(0).max(1) as f64,
    }))
}

pub fn run(request: &Request, progress: Progress) -> Result<Tuning, Error> {
    let started = Instant::now();
    let input = Input::load(
        &request.input,
        request.platform.as_deref(),
        &request.settings,
    )?;
    let time = request
        .time
        .map(|own| own.saturating_sub(started.elapsed()));
    run_loaded(
        &Request {
            time,
            ..request.clone()
        },
        input,
        progress,
    )
}

/// Does as [`run`], with the input that the request names already loaded.
pub fn run_loaded(request: &Request, input: Input, progress: Progress) -> Result<Tuning, Error> {
    let started = Instant::now();
    let costliest = costliest(&input, request)?;
    let loader = Loader {
        request,
        space: Space::new(&input, &request.settings, request.layouts.clone()),
        recorded: RecordedFiles::default(),
        dispatch: costliest.map(|own| format!("dispatch={}", own.dispatch)),
        invented: input.invented().map(Invented::settings).unwrap_or_default(),
    };
    let machine = input.machine().clone();
    let mut trials = Trials::start(loader, &input, (started, progress))?;
    drop(input);
    search::search(&mut trials);
    if request.is_exhaustive {
        search::exhaust(&mut trials);
    }

    trials.run(trials.afresh(trials.best(|_| true)).as_slice());
    let (baseline, best) = (trials.baseline, trials.best(|_| true));
    let cycles = |id| trials.sound(id).map_or(0, |own| own.cycles);
    let gain = result::gain(cycles(baseline), cycles(best));
    progress("testing the gain");
    let saved_afresh = trials.saved_afresh(best, &machine);
    let gain_afresh = saved_afresh.map(|own| own as f64 / cycles(baseline).max(1) as f64);
    let repeated_gains = trials.repeated_gains(best, &machine);
    let verdict = match trials.sound(baseline) {
        Some(_) => verdict::verdict(gain, gain_afresh.unwrap_or(0.0), &repeated_gains),
        None => Verdict::Failed,
    };
    let has_time = || !interrupt::is_requested() && !trials.deadline.has_passed();
    let claimed = (verdict == Verdict::Gain).then_some(best);
    let ranges = has_time()
        .then(|| trials.ranges(claimed, &machine))
        .flatten();
    match has_time() {
        true => trials.all[best].candidate.set = trials.shortest_set(best),
        false if interrupt::is_requested() => trials.ending = Some(Ending::Interrupted),
        false => trials.ending = trials.ending.or(Some(Ending::Time)),
    }
    trials.all[baseline].candidate.baseline = true;
    trials.all[best].candidate.best = true;
    trials.mark_pareto_front(best);

    let candidate = |id: usize| trials.all[id].candidate.clone();
    let is_hypothetical = trials.sound(best).is_some_and(|own| own.hypothetical);
    let name = request.input.file_name().unwrap_or_default();
    Ok(Tuning {
        input: name.to_string_lossy().into_owned(),
        platform: machine.name.clone(),
        clock_mhz: machine.clock_mhz,
        costliest,
        verdict,
        gain,
        gain_afresh,
        repeated_gains,
        baseline: candidate(baseline),
        best: candidate(best),
        best_real: is_hypothetical.then(|| candidate(trials.best(|own| !own.hypothetical))),
        ranges,
        ending: trials.ending.unwrap_or(match request.is_exhaustive {
            true => Ending::Exhausted,
            false => Ending::Converged,
        }),
        simulated: trials.simulated,
        points: (0..trials.all.len()).map(candidate).collect(),
        pruned: trials.pruned,
        assumed: trials.made_up.0,
        cautions: trials.made_up.1,
    })
}
