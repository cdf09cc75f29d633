//! Splits a sweep into shards, and puts them together again.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use super::grid::size;
use super::measure::WIDTH;
use super::result::{Shard, Sweep};
use super::values::MOST_POINTS;
use crate::error::{InputError, Result, bail, ensure, invalid};

/// The missing shards that an error lists.
const MOST_LISTED: usize = 50;

impl Shard {
    /// Neighbours in the grid cost about the same, so shards take turns.
    pub(crate) fn numbers(shard: Option<Self>, points: usize) -> impl Iterator<Item = usize> {
        let (first, step) = shard.map_or((0, 1), |shard| (shard.index - 1, shard.count));
        (first as usize..points).step_by(step as usize)
    }

    fn is_valid(self) -> bool {
        (1..=self.count).contains(&self.index) && self.count as usize <= MOST_POINTS
    }
}

impl FromStr for Shard {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self> {
        let shard = text.split_once('/').and_then(|(index, count)| {
            let (index, count) = (index.parse().ok()?, count.parse().ok()?);
            Some(Self { index, count })
        });
        shard.filter(|shard| shard.is_valid()).ok_or_else(|| {
            invalid!("write K/N, with K from 1 to N and N at most {MOST_POINTS}, as in 3/8")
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
    pub fn merge(shards: Vec<(String, Self)>) -> Result<Self> {
        let (first_name, first) = shards.first().ok_or("there is no shard to merge")?.clone();
        let count = first.shard.map_or(1, |shard| shard.count);
        let (mut names, mut inputs) = (BTreeMap::new(), BTreeMap::new());
        let mut points = Vec::new();
        for (name, mut part) in shards {
            let shard = part.shard.unwrap_or(Shard { index: 1, count: 1 });
            ensure!(
                part.fingerprint == first.fingerprint,
                "{name} is not of the same sweep as {first_name}: the scenario, the options or eusim's version differ"
            );
            if shard.count != count || !shard.is_valid() {
                bail!("{name} is shard {shard}, and {first_name} is one of {count}");
            }
            if let Some(other) = names.insert(shard.index, name.clone()) {
                bail!("{other} and {name} are both shard {shard}");
            }
            for (input, digest) in part.inputs {
                let new = (digest.clone(), name.clone());
                let (known, other) = inputs.entry(input.clone()).or_insert(new);
                ensure!(
                    *known == digest,
                    "`{input}` was not the same for {other} and {name}"
                );
            }
            part.axes.retain(|axis| axis.name != WIDTH);
            let held: BTreeSet<_> = part.points.iter().map(|point| point.number).collect();
            ensure!(
                Shard::numbers(Some(shard), size(&part.axes)).eq(held),
                "{name} does not hold the points of shard {shard}"
            );
            points.append(&mut part.points);
        }
        let missing = (1..=count).filter(|index| !names.contains_key(index));
        let (here, missing) = (names.len(), missing.take(MOST_LISTED).join(","));
        ensure!(
            missing.is_empty(),
            "{here} of {count} shards are here; missing: {missing}"
        );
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
