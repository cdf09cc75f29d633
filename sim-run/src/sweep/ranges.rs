//! Tests a sweep's best points against their rivals, over the ranges of the machine's estimates.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};
use std::path::absolute;
use std::sync::Arc;

use eusim_core::machine::Machine;
use eusim_core::warning::warn_once;
use eusim_data::Digest;

use super::result::{Rerun, Sweep};
use super::{Finished, Progress, Request, Runner};
use crate::batch::Checkpoint;
use crate::error::Error;
use crate::input::Input;
use crate::ranges::{Choice, Order, Scope, compare};
use crate::scenario::Origin;
use crate::simulator::{Mode, Options, Plan};

/// The index of a point, and its machine.
type Entrant = (usize, Arc<Machine>);

/// Who read the files that the points ran on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Inputs {
    Fresh,
    /// The files may have changed since, so each is held against its digest.
    OfShards,
}

impl Runner<'_> {
    /// Gives each winner its order, and gives the checkpoints of those.
    pub(super) fn test_ranges(
        &self,
        sweep: &mut Sweep,
        inputs: Inputs,
        progress: Progress,
    ) -> Result<Vec<Checkpoint>, Error> {
        let contests = self.contests(sweep);
        let work = |entrants: &Vec<Entrant>, options: Options| {
            self.resume_contest((sweep, inputs), entrants, &options.into())
        };
        let done = self.in_parallel((&contests, "comparisons"), progress, work)?;
        let (orders, checkpoints): (Vec<_>, _) = done.into_iter().unzip();
        for (entrants, order) in contests.iter().zip(orders) {
            sweep.points[entrants[0].0].ranges = order;
        }
        sweep.forget_usage();
        Ok(checkpoints)
    }

    /// The points that are compared with one another, the winner first. The best point of each piece
    /// of work meets all its rivals. A user seldom gets to choose the machine, so the best point of
    /// each other machine also meets its rivals on that machine.
    fn contests(&self, sweep: &Sweep) -> Vec<Vec<Entrant>> {
        let (mut known, mut contests) = (HashMap::new(), Vec::new());
        for rivals in sweep.rivals().into_iter().filter(|own| own.len() > 1) {
            let entrants = rivals.into_iter().filter_map(|index| {
                let machine = self.machine_at(sweep.points[index].number)?;
                let shared = known.entry(Digest::of(format!("{machine:?}")));
                Some((index, shared.or_insert_with(|| Arc::new(machine)).clone()))
            });
            let entrants: Vec<Entrant> = entrants.collect();
            let (mut places, mut by_machine) = (HashMap::new(), BTreeMap::<_, Vec<_>>::new());
            for (place, entrant) in entrants.iter().enumerate() {
                let first = *places.entry(Arc::as_ptr(&entrant.1)).or_insert(place);
                by_machine.entry(first).or_default().push(entrant.clone());
            }
            contests.push(entrants);
            contests.extend(by_machine.into_values().skip(1));
        }
        contests.retain(|entrants| entrants.len() > 1);
        contests
    }

    fn machine_at(&self, number: usize) -> Option<Machine> {
        let origin = Origin::File(self.request.scenario.clone());
        let (platform, settings) = (self.request.platform.as_deref(), self.settings(number));
        Input::machine_of(&self.recorded, &origin, platform, &settings)
    }

    fn resume_contest(
        &self,
        (sweep, inputs): (&Sweep, Inputs),
        entrants: &[Entrant],
        plan: &Plan,
    ) -> (Option<Order>, Checkpoint) {
        let mut key = Digest::new();
        key.add_debug(&(&sweep.fingerprint, &sweep.inputs, entrants));
        let checkpoint = self.checkpoints.of(key, &self.request.ranges);
        let order = checkpoint.load().or_else(|| {
            let choices = entrants
                .iter()
                .map(|own| self.choice((sweep, inputs), own, plan));
            let order = compare(choices.collect::<Option<_>>()?, self.request.ranges)?;
            self.checkpoints.save(&checkpoint, &order);
            Some(order)
        });
        (order, checkpoint)
    }

    /// Most rivals never run again, so a point's input is loaded only when it does.
    fn choice<'a>(
        &'a self,
        (sweep, inputs): (&'a Sweep, Inputs),
        (index, machine): &Entrant,
        plan: &'a Plan,
    ) -> Option<Choice<'a>> {
        let point = &sweep.points[*index];
        let earlier = sweep.points[..*index].iter().rev();
        let width = earlier.take_while(|own| own.number == point.number).count();
        let load = move || {
            let input = self.input(point.number).ok()?;
            let is_same = |(name, digest)| sweep.inputs.get(&name) == Some(&digest);
            let is_same =
                inputs == Inputs::Fresh || input.digests().ok()?.1.into_iter().all(is_same);
            is_same.then(|| input.at_width(width))
        };
        let input = OnceCell::new();
        Some(Choice {
            name: point.title(&sweep.axes),
            machine: machine.clone(),
            usage: point.usage.clone()?,
            simulate: Box::new(move |machine| {
                let input = input.get_or_init(load).as_ref()?;
                Some(input.usage_on(machine, plan)?.cycles())
            }),
        })
    }
}

impl Sweep {
    /// Drops what only the test of the ranges needs.
    pub(super) fn forget_usage(&mut self) {
        self.rerun = None;
        self.points.iter_mut().for_each(|own| own.usage = None);
    }

    /// Tests the ranges of a sweep that was merged, as a whole sweep would have, unless `scope`
    /// replaces that of its shards. This runs points again, and so needs the scenario.
    pub fn with_ranges(
        mut self,
        (scope, host_threads): (Option<Scope>, usize),
        progress: Progress,
    ) -> Result<Finished, Error> {
        let (rerun, mut checkpoints) = (self.rerun.take(), Vec::new());
        if let Some(rerun) = rerun.filter(|_| scope != Some(Scope::Off)) {
            let options = Options {
                mode: if self.checked {
                    Mode::Checked
                } else {
                    Mode::Timed
                },
                host_threads,
            };
            let requests = rerun.paths.iter().map(|scenario| Request {
                scenario: scenario.clone(),
                options,
                ranges: scope.unwrap_or(rerun.request.ranges),
                ..rerun.request.clone()
            });
            let requests = Vec::from_iter(requests);
            let mut runners = requests.iter().flat_map(Runner::new);
            match runners.find(|own| own.fingerprint == self.fingerprint) {
                Some(runner) => {
                    checkpoints = runner.test_ranges(&mut self, Inputs::OfShards, progress)?
                }
                None => warn_once(format!(
                    "the best points are not tested over the estimates' ranges, since {} is not here as the shards ran it; merge where they ran, or give `--ranges off`",
                    rerun.request.scenario.display()
                )),
            }
        }
        self.forget_usage();
        Ok(Finished {
            sweep: self,
            resumed: 0,
            checkpoints,
        })
    }
}

impl Rerun {
    pub(super) fn of(request: &Request) -> Self {
        let given = request.scenario.clone();
        let paths = absolute(&given).into_iter().chain([given]);
        let paths = Vec::from_iter(paths.filter(|path| path.to_str().is_some()));
        Self {
            request: Request {
                scenario: paths.last().cloned().unwrap_or_default(),
                shard: None,
                options: Options::default(),
                ..request.clone()
            },
            paths,
        }
    }
}
