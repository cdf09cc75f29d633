//! What an inventor of scenario keys is given, and what it gives.

use serde::Deserialize;
use toml::{Table, Value};

use crate::compile::Source;
use crate::scenario::Draft;

/// The side of the square that work-items or pixels make. Its 262,144 are a SIMD32 thread for each
/// slot of the largest GPU, and every platform gets as many, so that their times compare.
const SIDE: u32 = 512;

/// One try at values with which a shader does its work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Attempt {
    /// Which set of values is tried. The first is the most plausible.
    pub values: u32,
    /// How many times the work is cut to a quarter.
    pub shrink: u32,
}

/// A scenario's `[invent]` table. A key that is given is not searched for.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pinned {
    pub values: Option<u32>,
    pub shrink: Option<u32>,
}

impl Attempt {
    pub const MOST_SHRINK: u32 = 5;

    /// The side of the square that the work-items or the pixels make.
    pub fn side(self) -> u32 {
        SIDE >> self.shrink.min(Self::MOST_SHRINK)
    }
}

pub struct Brief<'a> {
    pub source: &'a Source<'a>,
    /// The user's own keys, from the file and from `--set`.
    pub given: &'a Table,
    pub attempt: Attempt,
    /// The scenario, for trying keys beneath the user's.
    pub draft: &'a Draft<'a>,
}

#[derive(Default, PartialEq)]
pub struct Invention {
    /// The keys of a scenario. Those that the user has given are dropped later.
    pub keys: Table,
    /// What the user should know that no key says, in whole sentences.
    pub notes: Vec<String>,
}

impl Brief<'_> {
    /// The user's value at a path such as `["work", "global"]`.
    pub fn given(&self, path: &[&str]) -> Option<&Value> {
        let (first, rest) = path.split_first()?;
        rest.iter()
            .try_fold(self.given.get(*first)?, |value, key| value.get(key))
    }

    /// The user's value, if it has this type. One that has not is reported when the scenario is read.
    pub fn given_as<T: serde::de::DeserializeOwned>(&self, path: &[&str]) -> Option<T> {
        self.given(path)?.clone().try_into().ok()
    }

    pub fn seed(&self) -> u64 {
        self.given_as(&["seed"]).unwrap_or(0)
    }
}

impl Invention {
    /// Sets the key at a path such as `["work", "global"]`.
    pub fn set(&mut self, path: &[&str], value: impl Into<Value>) {
        let (key, tables) = path.split_last().expect("a path has a key");
        let table = tables.iter().fold(&mut self.keys, |table, name| {
            let inner = table.entry(*name).or_insert(Table::new().into());
            inner.as_table_mut().expect("a path leads through tables")
        });
        table.insert((*key).to_owned(), value.into());
    }
}
