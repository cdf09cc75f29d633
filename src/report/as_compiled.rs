//! A rebound run beside the same run of the code as it was compiled.
//!
//! The JSON of a rebinding has these keys:
//!
//! | Where | Keys |
//! |---|---|
//! | A dispatch's `rebound` | `budget`, `threads_per_eu`, `hypothetical`, `inexact`; the costs `before` and `after`, with a prologue's bytes `loaded` and `loaded_unread` and its registers `held_loaded` |
//! | Its counts, in the code | Added `loads`, `moves`, `spills`, `fills` and `unpacks`; `reordered` instructions; `recomputed` values; `unspilled`, the compiler's spills and fills that were removed |
//! | `rebindings`, under a driver | Each kernel's `rebound`, or why it was `refused` |
//! | `as_compiled` | `cycles`, at each side's fastest width; `dispatches`; `results`; `layouts`, with `before` and `after`; `proposal`, the same pair against the code rebound to the hardware's layout |
//! | `results` | `same`; `has_output`, false if nothing was written; `outputs`, `largest`; the counts `dispatches`, `differing` and `left_out` |
//! | `outputs`, largest difference first | `name`, `cause`, `largest`; the counts `differing` and `written` |
//! | `largest` | `difference`, null against an infinity or a NaN; `steps` of a normalised format; `type`; `compiled` and `rebound`, as text; `dispatch`; `place` |
//! | `place` | `kind`: `pixel` with `pixel`, `layer`, `sample`, `channel`; `element` with `index`; or `dword` with `offset`, read as a float if it looks like one |
//! | A sweep's point, a folder's input | `hypothetical`, `inexact`, and `results` without `same` and `largest` |
//! | A sweep's CSV | `hypothetical`, `inexact`, `differing_values`, `largest_difference` |

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;
use std::fmt;

use eusim_core::size::Bytes;
use eusim_core::state::Stage;
use eusim_run::Record;
use eusim_run::record::{Kernel, Profile, Usage};
use indicatif::HumanCount;
use serde::Serialize;

use super::layout::{RegisterSpan, form};
use super::payload::Region;
use super::results::ResultsReport;
use super::table::write_table;
use super::text::{count, percent};

/// The text lists the dispatches that changed most, and a kernel's first fields that moved.
const MOST_LISTED: usize = 12;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Change {
    pub before: u64,
    pub after: u64,
}

#[derive(Serialize)]
pub struct AsCompiled {
    /// The cycles of the whole run. Of a scenario's widths, each side has those of its fastest.
    pub cycles: Option<Change>,
    /// The cycles under a proposed layout, beside those of the code rebound to the hardware's.
    #[serde(skip_serializing_if = "Option::is_none")]
    proposal: Option<Change>,
    dispatches: Vec<Dispatch>,
    /// The layouts of the kernels that are reported in full.
    layouts: Vec<Layouts>,
    /// Absent after sampling, which leaves the outputs incomplete.
    pub results: Option<ResultsReport>,
}

#[derive(Serialize)]
struct Dispatch {
    number: u64,
    /// The width of a scenario's shader, or the dispatch of a program.
    #[serde(skip)]
    title: String,
    cycles: Option<Change>,
    instructions: Change,
}

#[derive(Serialize)]
struct Layouts {
    #[serde(skip)]
    title: String,
    name: String,
    stage: Stage,
    simd: u32,
    /// The fields that moved, changed in size, came or went.
    fields: Vec<Moved>,
}

#[derive(Serialize)]
struct Moved {
    name: String,
    before: Option<RegisterSpan>,
    after: Option<RegisterSpan>,
    /// What is delivered of the field, if that is not the whole of it in its own type.
    #[serde(skip_serializing_if = "Option::is_none")]
    form: Option<String>,
}

impl Change {
    /// How the rebound figure differs, with a word for less and one for more.
    fn in_words(self, [less, more]: [&str; 2]) -> String {
        let share = self.after.abs_diff(self.before) as f64 / self.before.max(1) as f64;
        let share = match share < 0.0005 {
            true => "under 0.1%".to_owned(),
            false => percent(share),
        };
        match self.after.cmp(&self.before) {
            Ordering::Equal => "the same".to_owned(),
            Ordering::Less => format!("{share} {less}"),
            Ordering::Greater => format!("{share} {more}"),
        }
    }

    /// For cycles, as in `7.6% SLOWER`.
    pub fn speed(self) -> String {
        self.in_words(["faster", "SLOWER"])
    }

    /// Whether the figure fell, unless it stayed.
    pub fn is_gain(self) -> Option<bool> {
        (self.after != self.before).then_some(self.after < self.before)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [before, after] = [self.before, self.after].map(HumanCount);
        write!(f, "{before} -> {after}")
    }
}

/// The profile of a rebound kernel in the run as compiled.
pub fn counterpart<'a>(record: &'a Record, kernel: &Kernel) -> Option<&'a Profile> {
    let key = |own: &Kernel| (own.layout.stage, own.layout.simd, own.polygons());
    let first = record
        .profiles
        .iter()
        .find(|own| std::ptr::eq(&*own.kernel, kernel))?
        .first;
    let compiled = record
        .as_compiled
        .as_ref()
        .filter(|_| kernel.rebound().is_some())?;
    let alike = compiled.profiles.iter();
    let alike =
        alike.filter(|own| own.kernel.name == kernel.name && key(&own.kernel) == key(kernel));
    // One kernel that is started in several ways has a profile for each.
    alike.min_by_key(|own| own.first != first)
}

pub fn regions(kernel: &Kernel) -> Vec<Region> {
    Region::of_dispatch(&kernel.layout, &kernel.entry.loaded, kernel.info.as_ref())
}

/// Each dispatch's cycles and instructions, by its number.
fn costs(record: &Record) -> BTreeMap<u64, (Option<u64>, u64)> {
    let mut costs = BTreeMap::new();
    for row in &record.rows {
        costs.entry(row.dispatch).or_insert((row.cycles, 0)).1 += row.instructions;
    }
    costs
}

impl Layouts {
    fn new(before: &Kernel, after: &Kernel) -> Self {
        let (layout, generation) = (&after.layout, after.layout.generation);
        let [old, new] = [before, after].map(|kernel| {
            let delivered = regions(kernel).into_iter().filter(|own| !own.loaded);
            Vec::from_iter(delivered.map(|own| (own.name, own.bytes)))
        });
        let find = |all: &[(String, std::ops::Range<Bytes>)], name: &str| {
            let (_, bytes) = all.iter().find(|(own, _)| own == name)?;
            Some(bytes.clone())
        };
        let added = new.iter().filter(|(name, _)| find(&old, name).is_none());
        let fields = old.iter().chain(added).filter_map(|(name, _)| {
            let (before, after) = (find(&old, name), find(&new, name));
            (before != after).then(|| Moved {
                name: name.clone(),
                form: (after.as_ref()).and_then(|bytes| form(layout.field_at(bytes.start)?)),
                before: before.map(|bytes| RegisterSpan::new(generation, &bytes)),
                after: after.map(|bytes| RegisterSpan::new(generation, &bytes)),
            })
        });
        Self {
            title: after.title(),
            name: after.name.clone(),
            stage: after.layout.stage,
            simd: after.layout.simd.lanes(),
            fields: fields.collect(),
        }
    }
}

impl AsCompiled {
    /// `None` unless something was rebound, and both runs came to their end.
    pub fn new(record: &Record) -> Option<Self> {
        let is_rebound = (record.profiles.iter()).any(|own| own.kernel.rebound().is_some());
        let compiled = record.as_compiled.as_ref();
        let compiled = compiled.filter(|_| is_rebound && record.stopped.is_none())?;
        let change = |before: Option<u64>, after| {
            (before.zip(after)).map(|(before, after)| Change { before, after })
        };
        let old = costs(compiled);
        let dispatches = costs(record).into_iter().filter_map(|(number, new)| {
            let (cycles, before) = *old.get(&number)?;
            let width = record
                .details
                .get(number as usize)
                .filter(|_| record.is_scenario);
            Some(Dispatch {
                number,
                title: width.map_or(format!("Dispatch {number}"), |own| {
                    own.kernel.layout.simd.to_string()
                }),
                cycles: change(cycles, new.0),
                instructions: Change {
                    before,
                    after: new.1,
                },
            })
        });
        let layouts = record.details.iter().filter_map(|own| {
            Some(Layouts::new(
                &counterpart(record, &own.kernel)?.kernel,
                &own.kernel,
            ))
        });
        Some(Self {
            cycles: change(compiled.needed_cycles(), record.needed_cycles()),
            proposal: change(
                record.on_real_layout.as_ref().map(Usage::cycles),
                record.needed_cycles(),
            ),
            dispatches: dispatches.collect(),
            layouts: layouts.collect(),
            results: ResultsReport::new(record),
        })
    }

    /// Whether the change that [`Self::verdict`] speaks of saved cycles, if it changed them.
    pub fn is_gain(&self) -> Option<bool> {
        self.proposal.or(self.cycles)?.is_gain()
    }

    /// The one sentence that says whether rebinding paid.
    pub fn verdict(&self) -> Option<String> {
        let cycles = self.cycles?;
        let after = count(cycles.after, "cycle");
        if let Some(own) = self.proposal {
            let effect = match own.is_gain() {
                None => "changed no cycle".to_owned(),
                Some(_) => format!("made the run {}", own.speed()),
            };
            let [real, compiled] = [own.before, cycles.before].map(HumanCount);
            return Some(format!(
                "The proposed layout {effect}: {after}, against {real} if rebound to the hardware's, and {compiled} as compiled"
            ));
        }
        Some(match cycles.is_gain() {
            None => format!("Rebinding changed no cycle: the run takes {after} as compiled too"),
            Some(_) => format!(
                "Rebinding made the run {}: {after}, against {} as compiled",
                cycles.speed(),
                HumanCount(cycles.before)
            ),
        })
    }

    /// A header, and the dispatches whose cycles changed most, in their order.
    pub fn rows(&self) -> Vec<Vec<String>> {
        let mut listed = Vec::from_iter(&self.dispatches);
        listed.sort_by_key(|own| {
            let Change { before, after } = own.cycles.unwrap_or(own.instructions);
            Reverse(before.abs_diff(after))
        });
        listed.truncate(MOST_LISTED);
        listed.sort_by_key(|own| own.number);
        let rows = listed.into_iter().map(|own| {
            vec![
                own.title.clone(),
                own.cycles.map_or("-".into(), |cycles| cycles.to_string()),
                own.cycles.map(Change::speed).unwrap_or_default(),
                own.instructions.to_string(),
            ]
        });
        let header = ["As compiled -> rebound", "Cycles", "", "Instructions"].map(String::from);
        [header.into()].into_iter().chain(rows).collect()
    }

    /// What [`Self::rows`] leaves out.
    pub fn omission(&self) -> Option<String> {
        let more = self.dispatches.len().saturating_sub(MOST_LISTED);
        (more > 0).then(|| format!("and {more} more that changed no more, which --json gives"))
    }
}

impl fmt::Display for Layouts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = |span: &Option<RegisterSpan>| {
            (span.as_ref()).map_or("not delivered".into(), ToString::to_string)
        };
        let rows = self.fields.iter().take(MOST_LISTED);
        let rows = rows.map(|own| {
            let form = (own.form.as_ref()).map_or(String::new(), |form| format!(" ({form})"));
            vec![
                own.name.clone(),
                place(&own.before),
                place(&own.after) + &form,
            ]
        });
        let header = [&self.title, "As compiled", "Rebound"].map(String::from);
        write_table(f, [header.into()].into_iter().chain(rows))?;
        match self.fields.len().saturating_sub(MOST_LISTED) {
            0 => Ok(()),
            more => writeln!(f, "and {more} more fields, which --json gives"),
        }
    }
}

impl fmt::Display for AsCompiled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let moved = self.layouts.iter().filter(|own| !own.fields.is_empty());
        moved.into_iter().try_for_each(|own| writeln!(f, "{own}"))?;
        write_table(f, self.rows())?;
        (self.omission().iter()).try_for_each(|line| writeln!(f, "{line}"))?;
        let (verdict, results) = (self.verdict(), self.results.as_ref());
        if verdict.is_some() || results.is_some() {
            writeln!(f)?;
        }
        results.iter().try_for_each(|own| write!(f, "{own}"))?;
        verdict.iter().try_for_each(|line| writeln!(f, "{line}."))
    }
}
