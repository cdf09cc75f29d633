//! Pairs the items of two results, and totals them as shader-db's report does.

use std::collections::HashMap;
use std::fmt;

use indicatif::HumanCount;
use serde::Serialize;

use super::items::{Item, MEASURES};
use crate::report::write_table;

/// The most lines of one list in the text.
const MOST_LISTED: usize = 20;

#[derive(Serialize)]
pub struct Comparison<'a> {
    /// The items that both sides have.
    pub compared: usize,
    measures: Vec<Measure<'a>>,
    lost: Vec<&'a str>,
    gained: Vec<&'a str>,
    failed_before: Vec<&'a str>,
    failed_after: Vec<&'a str>,
}

/// One measure, summed over the pairs that have it on both sides.
#[derive(Serialize)]
struct Measure<'a> {
    name: &'static str,
    total: Change,
    /// The sums of the pairs in which the measure changed.
    affected: Change,
    /// The largest relative change comes first.
    helped: Vec<Changed<'a>>,
    hurt: Vec<Changed<'a>>,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Change {
    before: u64,
    after: u64,
}

#[derive(Clone, Copy, Serialize)]
struct Changed<'a> {
    name: &'a str,
    #[serde(flatten)]
    change: Change,
}

impl Change {
    fn sum<'a>(all: impl IntoIterator<Item = &'a Changed<'a>>) -> Self {
        all.into_iter().fold(Self::default(), |sum, own| Self {
            before: sum.before.saturating_add(own.change.before),
            after: sum.after.saturating_add(own.change.after),
        })
    }

    /// The relative change, which is infinite for a rise from nothing.
    fn relative(self) -> f64 {
        (self.after as f64 - self.before as f64) / self.before as f64
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} -> {}",
            HumanCount(self.before),
            HumanCount(self.after)
        )?;
        if self.before == 0 || self.before == self.after {
            return Ok(());
        }
        write!(f, " ({:+.2}%)", 100.0 * self.relative())
    }
}

impl<'a> Measure<'a> {
    fn new(index: usize, pairs: &[(&'a Item, &'a Item)]) -> Option<Self> {
        let all = pairs.iter().filter_map(|(old, new)| {
            let (before, after) = old.measures[index].zip(new.measures[index])?;
            Some(Changed {
                name: &new.name,
                change: Change { before, after },
            })
        });
        let all: Vec<_> = all.collect();
        let mut changed = all.clone();
        changed.retain(|own| own.change.before != own.change.after);
        changed.sort_by(|a, b| {
            b.change
                .relative()
                .abs()
                .total_cmp(&a.change.relative().abs())
        });
        let is_helped = |own: &&Changed| own.change.after < own.change.before;
        let (helped, hurt) = changed.iter().partition(is_helped);
        (!all.is_empty()).then(|| Self {
            name: MEASURES[index],
            total: Change::sum(&all),
            affected: Change::sum(&changed),
            helped,
            hurt,
        })
    }
}

fn by_place(items: &[Item]) -> HashMap<&[String], Vec<&Item>> {
    let mut places = HashMap::<_, Vec<_>>::new();
    for item in items {
        places.entry(item.place.as_slice()).or_default().push(item);
    }
    places
}

impl<'a> Comparison<'a> {
    pub fn new(before: &'a [Item], after: &'a [Item]) -> Self {
        let (old, new) = (by_place(before), by_place(after));
        // Where each side has one kernel, a change of its width is just another change.
        let counterpart = |item: &Item, others: &HashMap<&[String], Vec<&'a Item>>| {
            let place = item.place.as_slice();
            let (ours, theirs) = (old.get(place)?, new.get(place)?);
            let is_alone = ours.len() == 1 && theirs.len() == 1;
            let mut others = others[place].iter().copied();
            others.find(|other| is_alone || other.width == item.width)
        };
        let pairs = before
            .iter()
            .filter_map(|item| Some((item, counterpart(item, &new)?)));
        let pairs: Vec<_> = pairs.collect();
        let names = |items: &'a [Item], keeps: &dyn Fn(&Item) -> bool| {
            let kept = items.iter().filter(|item| keeps(item));
            kept.map(|item| item.name.as_str()).collect()
        };
        let measures = (0..MEASURES.len()).filter_map(|index| Measure::new(index, &pairs));
        Self {
            compared: pairs.len(),
            measures: measures.collect(),
            lost: names(before, &|item| counterpart(item, &new).is_none()),
            gained: names(after, &|item| counterpart(item, &old).is_none()),
            failed_before: names(before, &|item| item.failed),
            failed_after: names(after, &|item| item.failed),
        }
    }
}

impl fmt::Display for Changed<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.change)
    }
}

fn write_list(f: &mut fmt::Formatter<'_>, heading: &str, all: &[impl fmt::Display]) -> fmt::Result {
    if all.is_empty() {
        return Ok(());
    }
    writeln!(f, "{heading}")?;
    for line in all.iter().take(MOST_LISTED) {
        writeln!(f, "  {line}")?;
    }
    if all.len() > MOST_LISTED {
        let more = all.len() - MOST_LISTED;
        writeln!(f, "  and {more} more, which --json gives")?;
    }
    writeln!(f)
}

impl fmt::Display for Comparison<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for measure in &self.measures {
            write_list(f, &format!("{} helped", measure.name), &measure.helped)?;
            write_list(f, &format!("{} HURT", measure.name), &measure.hurt)?;
        }
        write_list(f, "LOST", &self.lost)?;
        write_list(f, "GAINED", &self.gained)?;
        write_list(f, "FAILED before", &self.failed_before)?;
        write_list(f, "FAILED after", &self.failed_after)?;
        let header = ["", "Total in shared", "In affected", "Helped", "HURT"];
        let rows = self.measures.iter().map(|measure| {
            let (helped, hurt) = (measure.helped.len(), measure.hurt.len());
            let affected = match helped + hurt {
                0 => "-".to_owned(),
                _ => measure.affected.to_string(),
            };
            let (name, total) = (measure.name.to_owned(), measure.total.to_string());
            vec![name, total, affected, helped.to_string(), hurt.to_string()]
        });
        write_table(
            f,
            std::iter::once(header.map(String::from).into()).chain(rows),
        )?;
        let (shared, lost, gained) = (self.compared, self.lost.len(), self.gained.len());
        writeln!(f, "\n{shared} shared, {lost} lost, {gained} gained")
    }
}
