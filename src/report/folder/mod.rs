//! The summary of a command that ran on many inputs.
//!
//! Its JSON has `ran`, `says_little`, `failed`, `other_files`, `shard`, `limiters` and `inputs`. An
//! input has `input`, `status`, `reason`, `cautions`, `cycles`, `seconds`, `instructions`,
//! `code_instructions`, `peak_registers` and `limiter`.
//!
//! - `sweep` adds `totals`: each point's wins, and its sum over the inputs that ran at every point.
//! - `tune` gives an input `verdict`, `gain`, `baseline` and `best`. It sums the `cycles` of
//!   `baseline`, `best` and `claimed`, which counts only gains.

mod outcome;
mod totals;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use eusim_run::sweep::{Shard, Status};
use indicatif::HumanCount;
use serde::Serialize;

use super::results::{EXACT_BY_CHANCE, hardware, largest_difference};
use super::table::write_table;
use super::text::{count, duration, percent, ratio};
use super::tune::{TunedTotals, write_tuned};
pub use outcome::Outcome;
use totals::PointTotals;

/// The rows of the table of the costliest inputs.
const MOST_COSTLY: usize = 20;

#[derive(Serialize)]
pub struct FolderReport {
    #[serde(skip)]
    title: String,
    shard: Option<Shard>,
    /// The inputs that ran soundly to their end, and those of them that have a caution.
    ran: usize,
    says_little: usize,
    pub failed: usize,
    /// The files in the folders that were not taken as inputs.
    other_files: usize,
    /// How many of the inputs that ran with no caution each resource bounds.
    limiters: BTreeMap<String, usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    totals: Option<PointTotals>,
    #[serde(flatten)]
    tuned: Option<TunedTotals>,
    inputs: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    input: String,
    #[serde(flatten)]
    outcome: Outcome,
}

type Cell = fn(&Outcome) -> Option<String>;

const COLUMNS: [(&str, Cell); 8] = [
    ("Time", |own| own.seconds.map(duration)),
    ("Cycles", |own| Some(HumanCount(own.cycles?).to_string())),
    ("Instructions", |own| {
        Some(HumanCount(own.instructions?).to_string())
    }),
    ("Code", |own| {
        Some(HumanCount(own.code_instructions?.into()).to_string())
    }),
    ("Peak", |own| Some(own.peak_registers?.to_string())),
    ("Limited by", |own| own.limiter.clone()),
    ("Hardware", |own| hardware(own.hypothetical)),
    ("Largest difference", |own| {
        largest_difference(own.results.as_ref()?, own.inexact)
    }),
];

impl FolderReport {
    /// `inputs` has each input's name and outcome.
    pub fn new(
        title: String,
        shard: Option<Shard>,
        inputs: Vec<(String, Outcome)>,
        other_files: usize,
    ) -> Self {
        let outcomes = || inputs.iter().map(|(_, outcome)| outcome);
        let sound = || outcomes().filter(|own| own.status == Status::Ok);
        let mut limiters = BTreeMap::new();
        let telling = sound().filter(|own| own.cautions.is_empty());
        for limiter in telling.filter_map(|own| own.limiter.clone()) {
            *limiters.entry(limiter).or_default() += 1;
        }
        Self {
            title,
            shard,
            ran: sound().count(),
            says_little: sound().filter(|own| !own.cautions.is_empty()).count(),
            failed: inputs.len() - sound().count(),
            other_files,
            limiters,
            totals: PointTotals::new(outcomes()),
            tuned: TunedTotals::new(outcomes().filter_map(|own| own.tuned.as_ref())),
            inputs: (inputs.into_iter())
                .map(|(input, outcome)| Entry { input, outcome })
                .collect(),
        }
    }

    pub fn is_all_refused(&self) -> bool {
        (self.inputs.iter()).all(|own| own.outcome.status == Status::Refused)
    }

    fn sound(&self) -> impl Iterator<Item = &Entry> {
        (self.inputs.iter()).filter(|own| own.outcome.status == Status::Ok)
    }

    fn write_costliest(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut all = Vec::from_iter(self.sound());
        if all.is_empty() {
            return Ok(());
        }
        // The bits of positive floats are in the order of their values.
        all.sort_by_key(|Entry { outcome: own, .. }| {
            let time = own.seconds.map(f64::to_bits);
            Reverse((time, own.instructions, own.code_instructions))
        });
        let mut columns = COLUMNS.to_vec();
        columns.retain(|(_, cell)| all.iter().any(|own| cell(&own.outcome).is_some()));
        let header = ["Costliest"].into_iter();
        let header = header.chain(columns.iter().map(|&(name, _)| name));
        let rows = all.iter().take(MOST_COSTLY).map(|own| {
            let cells = columns.iter().map(|(_, cell)| cell(&own.outcome));
            let cells = cells.map(|cell| cell.unwrap_or("-".into()));
            [own.input.clone()].into_iter().chain(cells).collect()
        });
        let header = Vec::from_iter(header.map(String::from));
        write_table(f, [header].into_iter().chain(rows))?;
        if all.len() > MOST_COSTLY {
            let more = all.len() - MOST_COSTLY;
            writeln!(f, "and {more} more, which --json gives")?;
        }
        writeln!(f)
    }

    fn write_limiters(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.limiters.is_empty() {
            return Ok(());
        }
        let mut all = Vec::from_iter(&self.limiters);
        all.sort_by_key(|&(_, inputs)| Reverse(inputs));
        let whole = self.limiters.values().sum::<usize>() as u64;
        let rows = all.into_iter().map(|(name, &inputs)| {
            let share = percent(ratio(inputs as u64, whole));
            vec![name.clone(), inputs.to_string(), share]
        });
        let header = vec!["Limited by".to_owned(), "Inputs".to_owned()];
        write_table(f, [header].into_iter().chain(rows))?;
        writeln!(f)
    }

    /// Sums up how rebinding changed the results of the inputs that did not fail.
    fn write_results(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let compared = self.sound();
        let compared =
            compared.filter_map(|own| Some((&*own.input, own.outcome.results.as_ref()?)));
        let compared = Vec::from_iter(compared);
        if compared.is_empty() {
            return Ok(());
        }
        let unexplained = compared.iter().filter_map(|&(input, own)| {
            let output = own.unexplained().next()?;
            Some((input, format!("the largest difference is {output}")))
        });
        write_reasons(
            f,
            "Rebinding CHANGED THE RESULTS, though it narrows no value",
            unexplained,
        )?;
        let same = compared.iter().filter(|(_, own)| own.are_same()).count();
        let all = count(compared.len() as u64, "rebound input");
        writeln!(
            f,
            "Results are the same to the bit as compiled in {same} of {all}."
        )?;
        let mut inexact = self.sound().filter(|own| own.outcome.inexact);
        if inexact.any(|own| {
            own.outcome
                .results
                .as_ref()
                .is_some_and(|own| own.are_same())
        }) {
            writeln!(f, "{EXACT_BY_CHANCE}")?;
        }
        let outputs = compared.iter();
        let outputs = outputs.filter_map(|(input, own)| Some((input, own.outputs.first()?)));
        if let Some((input, output)) = outputs.max_by(|a, b| a.1.largest.by_size(&b.1.largest)) {
            writeln!(f, "The largest difference, in {input}, is {output}.")?;
        }
        writeln!(f)
    }
}

/// Lists inputs with their reasons. Inputs that share a reason stand together, above it.
fn write_reasons<'a>(
    f: &mut fmt::Formatter<'_>,
    heading: &str,
    all: impl Iterator<Item = (&'a str, String)>,
) -> fmt::Result {
    let mut by_reason = BTreeMap::<String, Vec<&str>>::new();
    for (input, reason) in all {
        by_reason.entry(reason).or_default().push(input);
    }
    if by_reason.is_empty() {
        return Ok(());
    }
    let mut groups = Vec::from_iter(by_reason);
    groups.sort_by_key(|(_, inputs)| (Reverse(inputs.len()), inputs[0]));
    writeln!(f, "{heading}")?;
    for (reason, inputs) in groups {
        writeln!(f, "  {}", inputs.join("\n  "))?;
        (reason.lines()).try_for_each(|line| writeln!(f, "      {line}"))?;
    }
    writeln!(f)
}

impl fmt::Display for FolderReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tuned =
            (self.inputs.iter()).filter_map(|own| Some((&*own.input, own.outcome.tuned.as_ref()?)));
        match &self.tuned {
            Some(totals) => write_tuned(f, tuned.collect(), totals)?,
            None => self.write_costliest(f)?,
        }
        self.write_limiters(f)?;
        self.totals.iter().try_for_each(|own| write!(f, "{own}"))?;
        self.write_results(f)?;
        let cautioned = self.sound().filter(|own| !own.outcome.cautions.is_empty());
        let cautioned = cautioned.map(|own| (&*own.input, own.outcome.cautions.join("\n")));
        write_reasons(f, "Say little", cautioned)?;
        let failed = self.inputs.iter().filter_map(|Entry { input, outcome }| {
            let lines = [outcome.reason.clone()?]
                .into_iter()
                .chain(outcome.cautions.clone());
            Some((&**input, Vec::from_iter(lines).join("\n")))
        });
        write_reasons(f, "FAILED", failed)?;

        let shard = (self.shard).map_or(String::new(), |shard| format!(", shard {shard}"));
        let inputs = count(self.inputs.len() as u64, "input");
        write!(f, "{}{shard}: {inputs}; {} ran", self.title, self.ran)?;
        match self.says_little {
            0 => {}
            1 => write!(f, ", of which 1 says little")?,
            some => write!(f, ", of which {some} say little")?,
        }
        write!(f, ", and {} failed", self.failed)?;
        if self.other_files > 0 {
            write!(
                f,
                "; {} left out",
                count(self.other_files as u64, "other file")
            )?;
        }
        writeln!(f)
    }
}
