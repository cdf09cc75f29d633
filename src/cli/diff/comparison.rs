//! Totals the pairs of two results, as shader-db's report does.
//!
//! | JSON | Holds |
//! |---|---|
//! | `measures` | Each one's `name`; `total` and `affected`, with `before` and `after`; `helped` and `hurt`, largest change first |
//! | `trends` | By each measure's name: `least`, `median`, `most`, `mean`, `interval`, `verdict` |
//! | `compared`, `clocks_mhz` | The number of pairs, and the clocks that differ |
//! | `limiters` | Dispatches whose limiter changed |
//! | `other_work` | Bare shaders whose made-up values differ. Their cycles are not compared. |
//! | `lost`, `gained` | What only one side has. It is in no total. |
//! | `fastest` | For a shader that lost or gained a width: `name`, `width_after`, `before`, `after` |
//! | `failed_before`, `failed_after` | What has a finding or a wrong result. It is counted. |
//! | `errors_before`, `errors_after` | Inputs that were refused or stopped, each with its `reason` |
//! | `cautions_before`, `cautions_after` | Runs that say little. They are counted. |

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::items::{Item, Measure, Remark, Side};
use super::pairing::{Pairing, fastest_widths};
use super::trend::Trend;

#[derive(Serialize)]
pub struct Comparison<'a> {
    /// The items that both sides have.
    pub compared: usize,
    /// The clocks of the pairs whose two sides differ in theirs. If there are any, time is compared.
    pub clocks_mhz: BTreeSet<Change>,
    pub measures: Vec<Totals<'a>>,
    /// The trend of each measure, by the measure's name.
    pub trends: BTreeMap<String, Trend>,
    pub limiters: Vec<NewLimiter<'a>>,
    /// The pairs that ran on different made-up values. Only their static figures are compared.
    pub other_work: Vec<Remark>,
    pub lost: Vec<&'a str>,
    pub gained: Vec<&'a str>,
    /// The shaders that lost or gained a width, the most slowed first. These are in no total.
    pub fastest: Vec<Fastest<'a>>,
    pub failed_before: Vec<&'a str>,
    pub failed_after: Vec<&'a str>,
    pub errors_before: &'a [Remark],
    pub errors_after: &'a [Remark],
    pub cautions_before: &'a [Remark],
    pub cautions_after: &'a [Remark],
}

/// One measure, summed over the pairs that have it on both sides.
#[derive(Serialize)]
pub struct Totals<'a> {
    #[serde(rename = "name")]
    pub measure: Measure,
    pub total: Change,
    /// The sums of the pairs in which the measure changed.
    pub affected: Change,
    /// The largest relative change comes first.
    pub helped: Vec<Changed<'a>>,
    pub hurt: Vec<Changed<'a>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Change {
    pub before: u64,
    pub after: u64,
}

#[derive(Clone, Copy, Serialize)]
pub struct Changed<'a> {
    pub name: &'a str,
    #[serde(flatten)]
    pub change: Change,
    /// Beside a static figure, the simulated cycles of its dispatch; or across clocks, the time.
    #[serde(skip)]
    pub simulated: Option<(Measure, Change)>,
}

/// A shader's cycles, or across clocks its time, at each side's fastest width.
#[derive(Serialize)]
pub struct Fastest<'a> {
    /// The earlier side's fastest width, under the shader's name.
    pub name: &'a str,
    pub width_after: &'a str,
    #[serde(flatten)]
    pub change: Change,
}

/// A pair whose two sides are bound by different resources.
#[derive(Serialize)]
pub struct NewLimiter<'a> {
    pub name: &'a str,
    pub before: &'a str,
    pub after: &'a str,
}

impl Change {
    fn of(before: Option<u64>, after: Option<u64>) -> Option<Self> {
        let (before, after) = before.zip(after)?;
        Some(Self { before, after })
    }

    fn sum<'a>(all: impl IntoIterator<Item = &'a Changed<'a>>) -> Self {
        all.into_iter().fold(Self::default(), |sum, own| Self {
            before: sum.before.saturating_add(own.change.before),
            after: sum.after.saturating_add(own.change.after),
        })
    }

    /// The relative change, which is infinite for a rise from nothing.
    pub fn relative(self) -> f64 {
        (self.after as f64 - self.before as f64) / self.before as f64
    }
}

impl<'a> Totals<'a> {
    /// `speed` is the measure that says what is faster.
    fn new(measure: Measure, speed: Measure, pairs: &[(&'a Item, &'a Item)]) -> Option<Self> {
        let all = pairs.iter().filter_map(|&(old, new)| {
            let is_same_work = old.other_work(new).is_none();
            if measure.is_simulated() && !is_same_work {
                return None;
            }
            let cost = |item: &Item| item.dispatch.unwrap_or(item.cost).get(speed);
            let simulated =
                Change::of(cost(old), cost(new)).filter(|_| measure != speed && is_same_work);
            Some(Changed {
                name: &new.name,
                change: Change::of(old.get(measure), new.get(measure))?,
                simulated: simulated.map(|change| (speed, change)),
            })
        });
        let all: Vec<_> = all.collect();
        let mut changed = all.clone();
        changed.retain(|own| own.change.before != own.change.after);
        let size = |own: &Changed| own.change.relative().abs();
        changed.sort_by(|a, b| size(b).total_cmp(&size(a)));
        let is_helped = |own: &&Changed| own.change.after < own.change.before;
        let (helped, hurt) = changed.iter().partition(is_helped);
        (!all.is_empty()).then(|| Self {
            measure,
            total: Change::sum(&all),
            affected: Change::sum(&changed),
            helped,
            hurt,
        })
    }

    fn trend(&self) -> Option<(String, Trend)> {
        let changes = self.helped.iter().chain(&self.hurt);
        let changes = Vec::from_iter(changes.map(|own| (own.change.before, own.change.after)));
        Some((self.measure.name(), Trend::new(&changes)?))
    }
}

impl<'a> Comparison<'a> {
    pub fn new(before: &'a Side, after: &'a Side) -> Self {
        let Pairing {
            pairs,
            lost,
            gained,
        } = Pairing::new(&before.items, &after.items);
        let clock = |item: &Item| item.cost.cycles.and(item.cost.clock_mhz).map(u64::from);
        let clocks = (pairs.iter()).filter_map(|(old, new)| Change::of(clock(old), clock(new)));
        let clocks_mhz = BTreeSet::from_iter(clocks.filter(|own| own.before != own.after));
        let speed = match clocks_mhz.is_empty() {
            true => Measure::Cycles,
            false => Measure::Nanoseconds,
        };
        // At one clock, time would only repeat the cycles.
        let measures = Measure::ALL.into_iter().skip_while(|&own| own != speed);
        let measures = Vec::from_iter(measures.filter_map(|own| Totals::new(own, speed, &pairs)));
        let limiters = pairs.iter().filter_map(|&(old, new)| {
            let (before, after) = old.limiter.as_deref().zip(new.limiter.as_deref())?;
            (before != after && old.other_work(new).is_none()).then_some(NewLimiter {
                name: &new.name,
                before,
                after,
            })
        });
        let ran = pairs
            .iter()
            .filter(|(_, new)| new.cost.instructions.is_some());
        let other_work = ran.filter_map(|(old, new)| {
            let reason = format!("`{}` differs", old.other_work(new)?);
            let name = new.name.clone();
            Some(Remark { name, reason })
        });
        let fastest = fastest_widths(&before.items, &after.items).into_iter();
        let fastest = fastest.filter(|(old, new)| old.other_work(new).is_none());
        let mut fastest = Vec::from_iter(fastest.filter_map(|(old, new)| {
            Some(Fastest {
                name: &old.name,
                width_after: &new.width,
                change: Change::of(old.get(speed), new.get(speed))?,
            })
        }));
        fastest.sort_by(|a, b| b.change.relative().total_cmp(&a.change.relative()));
        let failed = |side: &'a Side| {
            let failed = side.items.iter().filter(|item| item.failed);
            failed.map(|item| item.name.as_str()).collect()
        };
        Self {
            compared: pairs.len(),
            clocks_mhz,
            trends: measures.iter().filter_map(Totals::trend).collect(),
            measures,
            limiters: limiters.collect(),
            other_work: other_work.collect(),
            lost,
            gained,
            fastest,
            failed_before: failed(before),
            failed_after: failed(after),
            errors_before: &before.errors,
            errors_after: &after.errors,
            cautions_before: &before.cautions,
            cautions_after: &after.cautions,
        }
    }
}
