//! The summary of a folder whose inputs were tuned: a row for each, and totals.

use std::fmt;

use eusim_run::record::ValueDifference;
use eusim_run::tune::{Candidate, Tuning, Verdict, gain};
use indicatif::HumanCount;
use serde::{Deserialize, Serialize};

use super::signed;
use crate::report::table::write_table;
use crate::report::text::{count, percent};

/// What the search of one input came to, in brief.
#[derive(Serialize, Deserialize)]
pub struct Tuned {
    verdict: Verdict,
    gain: f64,
    baseline: Brief,
    best: Brief,
    simulated: usize,
    /// The points whose results were wrong.
    wrong: usize,
}

#[derive(Serialize, Deserialize)]
struct Brief {
    cycles: u64,
    set: Vec<String>,
    hypothetical: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    largest_difference: Option<ValueDifference>,
}

#[derive(Serialize)]
pub struct TunedTotals {
    tuned: usize,
    /// The inputs whose verdict is a gain.
    gained: usize,
    baseline: Total,
    /// The sum over the best points, and that with the baseline wherever no gain is claimed.
    best: Total,
    claimed: Total,
    simulated: usize,
}

#[derive(Serialize)]
struct Total {
    cycles: u64,
}

impl Brief {
    fn new(candidate: &Candidate) -> Option<Self> {
        let run = candidate.sound()?;
        Some(Self {
            cycles: run.cycles,
            set: candidate.set.clone(),
            hypothetical: run.hypothetical,
            largest_difference: run.largest_difference.clone(),
        })
    }
}

impl Tuned {
    /// Gives nothing if the baseline failed.
    pub fn new(tuning: &Tuning) -> Option<Self> {
        Some(Self {
            verdict: tuning.verdict,
            gain: tuning.gain,
            baseline: Brief::new(&tuning.baseline)?,
            best: Brief::new(&tuning.best)?,
            simulated: tuning.simulated,
            wrong: tuning.points.iter().filter(|own| own.is_wrong()).count(),
        })
    }

    fn claimed_cycles(&self) -> u64 {
        match self.verdict {
            Verdict::Gain => self.best.cycles,
            _ => self.baseline.cycles,
        }
    }

    fn row(&self, input: &str) -> Vec<String> {
        let choice = match self.verdict {
            Verdict::Gain => Candidate::title_of(&self.best.set),
            Verdict::Noise => "the driver's, but for noise".to_owned(),
            Verdict::Afresh => "the driver's, but for allocating afresh".to_owned(),
            Verdict::Baseline | Verdict::Failed => "the driver's".to_owned(),
        };
        let notes = [
            Some(choice),
            self.best.hypothetical.then(|| "hypothetical".to_owned()),
            (self.best.largest_difference.as_ref()).map(|own| format!("off by up to {own}")),
            (self.wrong > 0).then(|| format!("WRONG at {}", count(self.wrong as u64, "point"))),
        ];
        vec![
            input.to_owned(),
            HumanCount(self.baseline.cycles).to_string(),
            HumanCount(self.best.cycles).to_string(),
            signed(self.gain),
            self.simulated.to_string(),
            Vec::from_iter(notes.into_iter().flatten()).join("; "),
        ]
    }
}

impl TunedTotals {
    pub fn new<'a>(all: impl Iterator<Item = &'a Tuned>) -> Option<Self> {
        let all = Vec::from_iter(all);
        let total = |cycles: fn(&Tuned) -> u64| Total {
            cycles: all.iter().map(|own| cycles(own)).sum(),
        };
        (!all.is_empty()).then(|| Self {
            tuned: all.len(),
            gained: all
                .iter()
                .filter(|own| own.verdict == Verdict::Gain)
                .count(),
            baseline: total(|own| own.baseline.cycles),
            best: total(|own| own.best.cycles),
            claimed: total(Tuned::claimed_cycles),
            simulated: all.iter().map(|own| own.simulated).sum(),
        })
    }
}

/// Writes a row for each input, the largest gain first, and the totals.
pub fn write_tuned(
    f: &mut fmt::Formatter<'_>,
    mut all: Vec<(&str, &Tuned)>,
    totals: &TunedTotals,
) -> fmt::Result {
    all.sort_by(|a, b| b.1.gain.total_cmp(&a.1.gain));
    let header = ["Input", "Baseline", "Best", "Change", "Points", "Choice"].map(String::from);
    let [baseline, best, claimed] =
        [&totals.baseline, &totals.best, &totals.claimed].map(|own| own.cycles);
    let sums = vec![
        "Total".to_owned(),
        HumanCount(baseline).to_string(),
        HumanCount(best).to_string(),
        signed(gain(baseline, best)),
        totals.simulated.to_string(),
    ];
    let rows = all.into_iter().map(|(input, own)| own.row(input));
    write_table(f, [header.into()].into_iter().chain(rows).chain([sums]))?;
    writeln!(
        f,
        "\nAnother choice gains in {} of {}, and saves {} of all cycles.\n",
        totals.gained,
        count(totals.tuned as u64, "input"),
        percent(gain(baseline, claimed))
    )
}
