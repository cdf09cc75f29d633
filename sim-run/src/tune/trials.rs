//! Simulates the points that a search asks for, side by side and within the budgets.
//!
//! A search asks for a list of points and then sees all their outcomes. So nothing that it decides
//! depends on the host's threads.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use eusim_core::interrupt;
use eusim_core::state::Stage;
use eusim_dispatch::Monitor;

use super::choice::{Choice, Compilation, Rebinding};
use super::measure::{self, Measured, Outputs, Prepared};
use super::result::{Candidate, Ending, Payload, Run};
use super::space::{Axes, Space};
use super::{Progress, Request};
use crate::bare::{Assumed, Caution};
use crate::batch;
use crate::error::Error;
use crate::input::Input;
use crate::record::Usage;
use crate::replay::RecordedFiles;
use crate::scenario::Origin;
use crate::simulator::{Mode, Options, Plan};
use crate::sweep::{self, Changes, Status};

/// The most inputs that are loaded at once, since each holds its buffers.
const MOST_LOADED: usize = 8;

/// A trial's place in the order of the search.
pub(super) type TrialId = usize;

pub(super) struct Trial {
    pub choice: Choice,
    pub candidate: Candidate,
    pub usage: Usage,
    /// Kept unless the point is rebound, since its rebindings are held against them.
    outputs: Option<Outputs>,
}

/// Stops the runs that are under way when the time is up.
pub(super) struct Deadline(Option<Instant>);

impl Deadline {
    pub fn has_passed(&self) -> bool {
        self.0.is_some_and(|end| Instant::now() >= end)
    }
}

impl Monitor for Deadline {
    fn started(&self, _: &str) {}

    fn advanced(&self, _: eusim_dispatch::Progress) {}

    fn has_seen_enough(&self) -> bool {
        self.has_passed()
    }

    fn ended(&self) {}
}

/// Loads the input with the settings of any choice.
pub(super) struct Loader<'a> {
    pub request: &'a Request,
    pub space: Space,
    pub recorded: RecordedFiles,
    /// The setting that chooses a capture's dispatch, if the user gave none.
    pub dispatch: Option<String>,
    /// The settings that give a bare shader the baseline's made-up values.
    pub invented: Vec<String>,
}

impl Loader<'_> {
    pub fn load(&self, choice: &Choice) -> Result<Input, Error> {
        self.load_with(&[self.invented.clone(), self.space.settings(choice)].concat())
    }

    /// Loads the input as `eusim run` would with the user's options and then `set`.
    pub fn load_with(&self, set: &[String]) -> Result<Input, Error> {
        let (request, dispatch) = (self.request, self.dispatch.as_slice());
        let settings = [&request.settings[..], dispatch, set].concat();
        let origin = Origin::File(request.input.clone());
        let platform = request.platform.as_deref();
        Input::sharing(&self.recorded, &origin, platform, &settings, &[])
    }

    /// What repeats a choice. Other code may be given other values or less work, unless those are fixed.
    pub fn set(&self, choice: &Choice) -> Vec<String> {
        let mut set = Vec::from_iter(self.dispatch.clone());
        set.extend(self.space.settings(choice));
        if choice.compilation != Compilation::default() {
            set.extend(self.invented.iter().cloned());
        }
        set
    }
}

pub(super) struct Trials<'a> {
    pub loader: Loader<'a>,
    progress: Progress<'a>,
    pub deadline: Arc<Deadline>,
    pub all: Vec<Trial>,
    pub baseline: TrialId,
    /// The stage whose pressure is traded against cycles.
    stage: Option<Stage>,
    /// The trial that each choice came to, if it came to one.
    asked: Vec<(Choice, Option<TrialId>)>,
    by_fingerprint: HashMap<String, TrialId>,
    pub simulated: usize,
    /// Set once a budget has kept a point from running.
    pub ending: Option<Ending>,
    pub pruned: Vec<String>,
    pub made_up: (Option<Assumed>, Vec<Caution>),
}

impl<'a> Trials<'a> {
    /// Runs the baseline, which no budget cuts short. Of a scenario's widths, that is the fastest.
    pub fn start(
        loader: Loader<'a>,
        input: &Input,
        (started, progress): (Instant, Progress<'a>),
    ) -> Result<Self, Error> {
        let request = loader.request;
        let choices = loader.space.baselines(input).into_iter().map(Choice::from);
        let choices = Vec::from_iter(choices);
        let mut trials = Self {
            deadline: Arc::new(Deadline(
                request.time.and_then(|own| started.checked_add(own)),
            )),
            loader,
            progress,
            all: Vec::new(),
            baseline: 0,
            stage: None,
            asked: Vec::new(),
            by_fingerprint: HashMap::new(),
            simulated: 0,
            ending: None,
            pruned: Vec::new(),
            made_up: Default::default(),
        };
        progress("running the baseline");
        let outcomes = trials.side_by_side(&choices, |choice, options| {
            let input = trials.loader.load(choice)?;
            let mut record = measure::record(&input, keeping_results(options))?;
            let prepared = measure::prepare(&input, options).ok();
            (input.invented()).inspect(|invented| invented.annotate(&mut record));
            let measured = measure::measure(&input, &record, None)?;
            Ok::<_, Error>((measured, prepared, (record.assumed, record.cautions)))
        });
        for (choice, outcome) in choices.into_iter().zip(outcomes) {
            let interrupted =
                || Error::input(&request.input, "interrupted before the baseline had run");
            let (mut measured, prepared, made_up) = outcome.ok_or_else(interrupted)??;
            measured.departure = trials.departure(&choice, &measured.outputs);
            trials.stage = Some(measured.run.stage);
            trials.made_up = made_up;
            let id = trials.add(choice, Ok(measured));
            (trials.by_fingerprint).extend(prepared.map(|own| (own.fingerprint, id)));
        }
        let standing = |&id: &TrialId| {
            let Candidate { status, run, .. } = &trials.all[id].candidate;
            let costs = run.as_ref().map(|own| (own.cycles, own.instructions));
            (*status != Status::Failed, *status != Status::Ok, costs)
        };
        let baseline = (0..trials.all.len()).min_by_key(standing);
        trials.baseline = baseline.expect("an input has a width");
        Ok(trials)
    }

    /// Does each job with its share of the host threads. A job that an interrupt or the deadline may
    /// have cut short has no outcome.
    pub fn side_by_side<J: Sync, T: Send + Sync>(
        &self,
        jobs: &[J],
        work: impl Fn(&J, Options) -> T + Sync,
    ) -> Vec<Option<T>> {
        let has_baseline = self.simulated > 0;
        let is_over = || interrupt::is_requested() || has_baseline && self.deadline.has_passed();
        let jobs = Vec::from_iter(jobs.iter().map(|job| (job, OnceLock::new())));
        let one = |(job, outcome): &(&J, OnceLock<T>), host_threads| {
            let mode = Mode::Timed;
            let done = (!is_over()).then(|| work(job, Options { mode, host_threads }));
            (done.filter(|_| !is_over())).map(|done| outcome.set(done).is_ok())
        };
        let threads = self.loader.request.host_threads;
        if let Err(batch::Unfinished::NoThreads(..)) =
            batch::in_parallel((&jobs, "points"), threads, &|_, _| (), one)
        {
            jobs.iter().for_each(|job| _ = one(job, 1));
        }
        jobs.into_iter().map(|(_, own)| own.into_inner()).collect()
    }

    /// The plan of a run that the deadline ends.
    pub fn plan(&self, plan: Plan) -> Plan {
        Plan {
            monitor: Some(self.deadline.clone()),
            ..plan
        }
    }

    /// Whether a budget or an interrupt has ended the search. Notes which.
    fn is_over(&mut self) -> bool {
        let most = self.loader.request.points.unwrap_or(usize::MAX);
        let endings = [
            (interrupt::is_requested(), Ending::Interrupted),
            (self.simulated >= most, Ending::Points),
            (self.deadline.has_passed(), Ending::Time),
        ];
        let ending = endings.into_iter().find(|(is_met, _)| *is_met);
        self.ending = self.ending.or(ending.map(|(_, own)| own));
        self.ending.is_some()
    }

    /// Simulates each choice whose code has not run yet. Gives the sound trials that they came to.
    pub fn run(&mut self, choices: &[Choice]) -> Vec<TrialId> {
        let mut left = Vec::from_iter(choices.iter().filter(|own| self.known(own).is_none()));
        while !left.is_empty() && !self.is_over() {
            let most = self.loader.request.points.unwrap_or(usize::MAX) - self.simulated;
            let rest = left.split_off(left.len().min(most).min(MOST_LOADED));
            self.run_at_once(&std::mem::replace(&mut left, rest));
        }
        let trials = choices.iter().filter_map(|own| self.known(own).flatten());
        trials.filter(|&id| self.sound(id).is_some()).collect()
    }

    /// The trial that a choice has come to, if it has been asked for.
    pub fn known(&self, choice: &Choice) -> Option<Option<TrialId>> {
        let asked = self.asked.iter().find(|(own, _)| own == choice);
        asked.map(|&(_, id)| id)
    }

    fn run_at_once(&mut self, choices: &[&Choice]) {
        self.show(choices[0]);
        let prepared = self.side_by_side(choices, |choice, options| {
            let input = self.loader.load(choice)?;
            Ok::<_, Error>((measure::prepare(&input, options)?, input))
        });
        let (mut fresh, mut repeats) = (Vec::<(&Choice, Prepared, Input)>::new(), Vec::new());
        for (&choice, outcome) in choices.iter().zip(prepared) {
            match outcome {
                None => _ = self.is_over(),
                // Without a compiler, a width that the file lacks is no choice.
                Some(Err(_)) if choice.rebinding.is_none() && !self.loader.space.knows_widths() => {
                    self.asked.push((choice.clone(), None))
                }
                Some(Err(error)) => _ = self.add(choice.clone(), Err(error)),
                Some(Ok((prepared, input))) => {
                    let own = &prepared.fingerprint;
                    let is_repeat = self.by_fingerprint.contains_key(own)
                        || fresh.iter().any(|(_, other, _)| other.fingerprint == *own);
                    match is_repeat {
                        true => repeats.push((choice, prepared.fingerprint)),
                        false => fresh.push((choice, prepared, input)),
                    }
                }
            }
        }
        let outcomes = self.side_by_side(&fresh, |(choice, prepared, input), options| {
            self.show(choice);
            self.simulate((choice, prepared, input), options)
        });
        for ((choice, prepared, _), outcome) in fresh.into_iter().zip(outcomes) {
            let Some(outcome) = outcome else {
                self.is_over();
                continue;
            };
            self.simulated += usize::from(outcome.is_err());
            let id = self.add(choice.clone(), outcome);
            self.by_fingerprint.insert(prepared.fingerprint, id);
        }
        for (choice, fingerprint) in repeats {
            let id = self.by_fingerprint.get(&fingerprint).copied();
            self.asked.push((choice.clone(), id));
        }
    }

    /// Runs a point, and checks its results. A rebound one must have those of its compilation.
    fn simulate(
        &self,
        (choice, prepared, input): (&Choice, &Prepared, &Input),
        options: Options,
    ) -> Result<Measured, Error> {
        let plan = self.plan(keeping_results(options));
        let compared = Plan {
            runs_as_compiled: true,
            ..plan.clone()
        };
        let is_inexact = prepared.is_inexact && choice.rebinding.is_some();
        let plan = Plan {
            compares_results: is_inexact,
            ..plan
        };
        let record = measure::record(input, plan)?;
        let mut measured = measure::measure(input, &record, self.stage)?;
        measured.departure = match self.departure(choice, &measured.outputs) {
            _ if is_inexact => measured.departure_from_compiled(&record),
            // Other registers hold other garbage, which only the finer comparison tells from a result.
            Some(_) if choice.rebinding.is_some() => {
                measured.departure_from_compiled(&measure::record(input, compared)?)
            }
            departure => departure,
        };
        Ok(measured)
    }

    fn departure(&self, choice: &Choice, outputs: &Outputs) -> Option<String> {
        let (reference, changes) = match self.compiled(choice) {
            Some(id) => (id, Changes::Nothing),
            None => (self.baseline, Changes::Code),
        };
        let reference = self.all.get(reference)?.outputs.as_ref()?;
        outputs.departure(reference, changes, self.loader.space.is_scenario)
    }

    /// The trial of a rebound choice's compilation.
    pub fn compiled(&self, choice: &Choice) -> Option<TrialId> {
        choice.rebinding.as_ref()?;
        self.known(&choice.compilation.clone().into())?
    }

    /// Runs rebindings of a trial's compilation.
    pub fn rebind(&mut self, id: TrialId, rebindings: Vec<Rebinding>) {
        let compilation = self.all[id].choice.compilation.clone();
        let choices = rebindings.into_iter().map(|own| compilation.rebound(own));
        self.run(&Vec::from_iter(choices));
    }

    fn show(&self, choice: &Choice) {
        let (baseline, best) = (self.sound(self.baseline), self.sound(self.fastest()));
        let gain = best
            .zip(baseline)
            .map_or(0.0, |(best, own)| best.gain_over(own));
        (self.progress)(&format!(
            "{} done, the best {:.1}% ahead; {}",
            self.simulated,
            100.0 * gain,
            self.loader.space.settings(choice).join(" ")
        ));
    }

    fn add(&mut self, choice: Choice, outcome: Result<Measured, Error>) -> TrialId {
        let mut candidate = Candidate {
            set: self.loader.set(&choice),
            ..Candidate::default()
        };
        let (mut usage, mut outputs) = (Usage::default(), None);
        match outcome {
            Ok(mut measured) => {
                self.simulated += 1;
                self.note_compiled_payloads(&choice, &mut measured.run);
                (candidate.status, candidate.reason) = match (measured.failure, measured.departure)
                {
                    (Some(reason), _) => (Status::Failed, Some(reason)),
                    (_, Some(reason)) => (Status::Differs, Some(reason)),
                    _ => (Status::Ok, None),
                };
                (candidate.run, usage) = (Some(measured.run), measured.usage);
                outputs = Some(measured.outputs).filter(|_| choice.rebinding.is_none());
            }
            Err(error) => {
                let point = sweep::unfinished(error);
                (candidate.status, candidate.reason) = (point.status, point.reason);
            }
        }
        let (cycles, status) = (
            candidate.run.as_ref().map(|own| own.cycles),
            candidate.status,
        );
        tracing::info!(cycles, status = status.name(), "{}", candidate.title());
        self.asked.push((choice.clone(), Some(self.all.len())));
        self.all.push(Trial {
            choice,
            candidate,
            usage,
            outputs,
        });
        self.all.len() - 1
    }

    /// Gives each kernel of a rebound point the payload that it has in the point's compilation.
    fn note_compiled_payloads(&self, choice: &Choice, run: &mut Run) {
        let compiled = self.compiled(choice).and_then(|id| self.sound(id));
        let before = compiled.into_iter().flat_map(|own| &own.kernels);
        for (kernel, before) in run.kernels.iter_mut().zip(before) {
            kernel.as_compiled = Payload {
                loaded: kernel.as_compiled.loaded,
                ..before.payload.clone()
            };
        }
    }

    /// A trial's run, if its results are right.
    pub fn sound(&self, id: TrialId) -> Option<&Run> {
        self.all[id].candidate.sound()
    }

    /// The sound trials and their runs.
    pub fn runs(&self) -> impl Iterator<Item = (TrialId, &Run)> + Clone {
        (0..self.all.len()).filter_map(|id| Some((id, self.sound(id)?)))
    }

    pub fn fastest(&self) -> TrialId {
        let fastest = self.runs().min_by_key(|(_, run)| run.cycles);
        fastest.map_or(self.baseline, |(id, _)| id)
    }

    /// The rebindings that apply to one stage of a trial that is not rebound itself.
    pub fn axes(&mut self, id: TrialId, stage: Stage) -> Option<Axes> {
        if self.is_over() {
            return None;
        }
        let (space, compilation) = (&self.loader.space, &self.all[id].choice.compilation);
        let mut least = space.dropping(stage);
        let input = self.loader.load(&compilation.rebound(least.clone()));
        let prepared = input.and_then(|own| measure::prepare(&own, self.loader.request.options()));
        let Ok(Prepared { kernels, .. }) = prepared else {
            // The trial's refusal then says why the code cannot be rebound.
            self.rebind(id, vec![least]);
            return None;
        };
        let kernels = Vec::from_iter(kernels.iter().filter(|own| own.stage == stage));
        let mut pairs = kernels.iter().zip(self.sound(id)?.of_stage(stage));
        least.drop_unread &= pairs.any(|(own, before)| {
            own.payload.bytes < before.payload.bytes || own.payload.loaded < own.as_compiled.loaded
        });
        Some(space.axes(least, &kernels))
    }
}

fn keeping_results(options: Options) -> Plan {
    Plan {
        keeps_checksums: true,
        ..options.into()
    }
}
