//! Runs one case as it is, and then with each resource doubled, as a user of the command would.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::cases::Case;

/// One dispatch's verdict, and what the interventions did to it.
pub struct Trial {
    pub case: String,
    pub dispatch: u64,
    pub cycles: u64,
    pub named: String,
    /// The cycles with each resource doubled.
    pub doubled: BTreeMap<String, u64>,
}

impl Trial {
    /// The other resource whose doubling leaves the fewest cycles, and those cycles.
    pub fn best_other(&self) -> (&str, u64) {
        let others = self.doubled.iter().filter(|(own, _)| **own != self.named);
        let others = others.map(|(own, &cycles)| (own.as_str(), cycles));
        let best = others.chain([("nothing", self.cycles)]);
        best.min_by_key(|&(_, cycles)| cycles)
            .expect("one is added")
    }

    /// The share of the cycles that is gone when only `left` remain.
    pub fn gain(&self, left: u64) -> f64 {
        1.0 - left as f64 / self.cycles as f64
    }

    /// How much more the best other resource gains than the named one.
    pub fn regret(&self) -> f64 {
        self.gain(self.best_other().1) - self.gain(self.doubled[&self.named])
    }

    /// Whether doubling the named resource gains more than doubling any other. A tie does not count.
    pub fn holds(&self) -> bool {
        self.doubled[&self.named] < self.best_other().1
    }
}

/// What is read of `eusim run --json`, in either of its shapes.
#[derive(Deserialize)]
struct Report {
    limiter: Option<Limiter>,
    dispatches: Vec<Dispatch>,
    stopped: Option<String>,
}

#[derive(Deserialize)]
struct Dispatch {
    number: Option<u64>,
    cycles: Option<u64>,
    timing: Option<Timing>,
    limiter: Option<Limiter>,
}

#[derive(Deserialize)]
struct Timing {
    cycles: u64,
}

#[derive(Deserialize)]
struct Limiter {
    resource: String,
    #[serde(default)]
    set: Vec<String>,
    busy: Option<f64>,
    #[serde(default)]
    resources: Vec<Limiter>,
}

impl Report {
    /// Each timed dispatch's cycles and limiter, by its number. A draw has a row for each kernel.
    fn timed(&self) -> BTreeMap<u64, (u64, &Limiter)> {
        let dispatches = self.dispatches.iter().zip(0..).filter_map(|(own, place)| {
            let cycles = own.cycles.or(own.timing.as_ref().map(|own| own.cycles))?;
            Some((own.number.unwrap_or(place), (cycles, own.limiter.as_ref()?)))
        });
        dispatches.filter(|(_, (cycles, _))| *cycles > 0).collect()
    }

    /// Whether a dispatch may have used the resource. A program's rows do not list theirs.
    fn may_use(&self, resource: &str) -> bool {
        let is_used = |limiter: &Limiter| {
            let mut used = limiter.resources.iter().filter(|own| own.busy != Some(0.0));
            limiter.resources.is_empty() || used.any(|own| own.resource == resource)
        };
        match self.timed().len() {
            1 => self.limiter.iter().any(is_used),
            _ => self.timed().values().any(|(_, own)| is_used(own)),
        }
    }
}

fn run(eusim: &Path, case: &Case, more: &[String]) -> Result<Report> {
    let mut command = Command::new(eusim);
    command.args(["run", "--json", "--threads", "1"]);
    command.args(case.platform.iter().flat_map(|own| ["--platform", own]));
    let settings = case.settings.iter().chain(more);
    command.args(settings.flat_map(|own| ["--set", own]));
    let output = command.arg("--").arg(&case.input).output();
    let output = output.with_context(|| format!("cannot run {}", eusim.display()))?;
    // Status 1 is that of results that are not as expected, as they are not at another size.
    if output.stdout.is_empty() {
        bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
    }
    let report: Report = serde_json::from_slice(&output.stdout)?;
    match &report.stopped {
        Some(cause) => bail!("the run stopped: {cause}"),
        None => Ok(report),
    }
}

pub fn trials(eusim: &Path, case: &Case) -> Result<Vec<Trial>> {
    let base = run(eusim, case, &[])?;
    let trials = base.timed().into_iter();
    let mut trials = Vec::from_iter(trials.map(|(dispatch, (cycles, limiter))| Trial {
        case: case.to_string(),
        dispatch,
        cycles,
        named: limiter.resource.clone(),
        doubled: BTreeMap::new(),
    }));
    let resources = &base
        .limiter
        .as_ref()
        .context("nothing was timed")?
        .resources;
    for Limiter { resource, set, .. } in resources {
        if base.may_use(resource) {
            let changed = run(eusim, case, set).with_context(|| format!("doubling {resource}"))?;
            let changed = changed.timed();
            for trial in &mut trials {
                let cycles = changed.get(&trial.dispatch).map(|&(cycles, _)| cycles);
                let cycles =
                    cycles.with_context(|| format!("doubling {resource} changed the work"))?;
                trial.doubled.insert(resource.clone(), cycles);
            }
        }
    }
    for Trial { named, doubled, .. } in &trials {
        ensure!(doubled.contains_key(named), "no keys are given for {named}");
    }
    Ok(trials)
}
