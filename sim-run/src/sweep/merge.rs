//! Splits a sweep into shards, and puts them together again.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use super::grid::{MOST_POINTS, size};
use super::measure::WIDTH;
use super::result::{Shard, Sweep};

/// The missing shards that an error lists.
const MOST_LISTED: usize = 50;

impl Shard {
    /// Neighbours in the grid cost about the same, so shards take turns.
    pub(super) fn numbers(shard: Option<Self>, points: usize) -> impl Iterator<Item = usize> {
        let (first, step) = shard.map_or((0, 1), |shard| (shard.index - 1, shard.count));
        (first as usize..points).step_by(step as usize)
    }

    fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index) && self.count as usize <= MOST_POINTS
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            Some(Self {
                index: index.parse().ok()?,
                count: count.parse().ok()?,
            })
        });
        shard.filter(|shard| shard.is_valid()).ok_or_else(|| {
            format!("write K/N, with K from 1 to N and N at most {MOST_POINTS}, as in 3/8")
        })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl Sweep {
    /// The whole sweep, from each of its shards with the name of its file.
    pub fn merge(shards: Vec<(String, Self)>) -> Result<Self, String> {
        let (first_name, first) = shards.first().ok_or("there is no shard to merge")?.clone();
        let count = first.shard.map_or(1, |shard| shard.count);
        let (mut names, mut inputs) = (BTreeMap::new(), BTreeMap::new());
        let mut points = Vec::new();
        for (name, mut part) in shards {
            let shard = part.shard.unwrap_or(Shard { index: 1, count: 1 });
            if part.fingerprint != first.fingerprint {
                return Err(format!(
                    "{name} is not of the same sweep as {first_name}: the scenario, the options or eusim's version differ"
                ));
            }
            if shard.count != count || !shard.is_valid() {
                return Err(format!(
                    "{name} is shard {shard}, and {first_name} is one of {count}"
                ));
            }
            if let Some(other) = names.insert(shard.index, name.clone()) {
                return Err(format!("{other} and {name} are both shard {shard}"));
            }
            for (input, digest) in part.inputs {
                let new = (digest.clone(), name.clone());
                let (known, other) = inputs.entry(input.clone()).or_insert(new);
                if *known != digest {
                    return Err(format!("`{input}` was not the same for {other} and {name}"));
                }
            }
            part.axes.retain(|axis| axis.name != WIDTH);
            let held: BTreeSet<_> = part.points.iter().map(|point| point.number).collect();
            if !Shard::numbers(Some(shard), size(&part.axes)).eq(held) {
                return Err(format!("{name} does not hold the points of shard {shard}"));
            }
            points.append(&mut part.points);
        }
        let missing = (1..=count).filter(|index| !names.contains_key(index));
        let missing: Vec<_> = missing.take(MOST_LISTED).map(|k| k.to_string()).collect();
        if !missing.is_empty() {
            return Err(format!(
                "{} of {count} shards are here; missing: {}",
                names.len(),
                missing.join(",")
            ));
        }
        let mut whole = Self {
            inputs: inputs.into_iter().map(|(k, (v, _))| (k, v)).collect(),
            shard: None,
            points,
            ..first
        };
        whole.judge();
        Ok(whole)
    }
}
