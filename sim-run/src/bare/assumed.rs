//! What was made up for a run, as the report lists it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::{Attempt, Invention, caution, written};
use crate::error::Result;
use crate::record::Record;
use crate::scenario::schema::Array;
use crate::scenario::{Document, Draft, VALUE_TABLES};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Assumed {
    /// Each value, under the key that `--set` takes.
    pub values: BTreeMap<String, Value>,
    pub notes: Vec<String>,
    /// The share of the code that ran with these values, in the stage where that is least.
    pub executed: Option<f64>,
}

/// An input's made-up part.
#[derive(Clone, Debug)]
pub struct Invented {
    assumed: Assumed,
    attempt: Attempt,
    /// The whole scenario, and the folder that its paths are relative to.
    scenario: Table,
    folder: PathBuf,
}

impl Invented {
    pub fn assumed(&self) -> &Assumed {
        &self.assumed
    }

    pub(super) fn new(
        draft: &Draft,
        given: &Table,
        invention: &Invention,
        attempt: Attempt,
    ) -> Result<Self> {
        let source = (&draft.document, draft.platform, draft.folder());
        let mut own = Self {
            attempt,
            ..Self::unrehearsed(source, given, invention)?
        };
        if draft.is_platform_assumed {
            (own.assumed.values).insert("platform".into(), draft.platform.into());
        }
        if attempt.shrink > 0 {
            own.assumed.notes.push(format!(
                "The work is cut to 1/{} to keep the run short, and may not fill the GPU; `--set invent.shrink=0` runs it all.",
                1 << (2 * attempt.shrink)
            ));
        }
        (own.scenario).insert("platform".into(), draft.machine_name.clone().into());
        Ok(own)
    }

    /// Keys that are made up once, for a document on a platform, in its folder.
    pub(crate) fn unrehearsed(
        (document, platform, folder): (&Document, &str, &Path),
        given: &Table,
        invention: &Invention,
    ) -> Result<Self> {
        let mut assumed = Assumed {
            notes: invention.notes.clone(),
            ..Assumed::default()
        };
        let mut in_force = invention.keys.clone();
        drop_given(&mut in_force, given);
        list(&in_force, &[], &mut assumed.values);
        let mut scenario: Table = document.above(&invention.keys).resolve(platform)?;
        scenario.remove("invent");
        scenario.insert("platform".into(), platform.into());
        Ok(Self {
            assumed,
            attempt: Attempt::default(),
            scenario,
            folder: folder.to_owned(),
        })
    }

    /// The settings with which the same values are made up again, with no search.
    pub fn settings(&self) -> Vec<String> {
        let Attempt { values, shrink } = self.attempt;
        let limit = self.assumed.values.get("instruction_limit");
        let mut settings = vec![
            format!("invent.values={values}"),
            format!("invent.shrink={shrink}"),
        ];
        settings.extend(limit.map(|limit| format!("instruction_limit={limit}")));
        settings
    }

    /// The text of a scenario that runs the same, if it is saved as `path`.
    pub fn scenario(&self, path: &Path) -> std::io::Result<String> {
        written::text(self.scenario.clone(), &self.folder, path)
    }

    /// Adds what was assumed to a run's record, and why the run says little if it does.
    pub(crate) fn annotate(&self, record: &mut Record) {
        record.assumed = Some(Assumed {
            executed: caution::least_executed(record),
            ..self.assumed.clone()
        });
        record.cautions = caution::of(record);
        super::blame::excuse(record, &self.assumed);
    }
}

/// Lists a table's values under their dotted keys. A buffer is one value.
fn list(table: &Table, path: &[&str], values: &mut BTreeMap<String, Value>) {
    let is_leaf = matches!(path, [name] if VALUE_TABLES.contains(name) || ["buffers", "surfaces"].contains(name));
    for (key, value) in table {
        let path = [path, &[key]].concat();
        match value {
            Value::Table(inner) if !is_leaf => list(inner, &path, values),
            _ => drop(values.insert(written::key(&path), value.clone())),
        }
    }
}

/// Removes the keys that the user's own take the place of.
pub(super) fn drop_given(keys: &mut Table, given: &Table) {
    fn within(keys: &mut Table, given: &Table, path: &[&str]) {
        if let ["buffers", _] = path {
            drop_superseded(keys, given);
        }
        let is_leaf = matches!(path, [name] if VALUE_TABLES.contains(name));
        keys.retain(|key, value| match (value, given.get(key)) {
            (_, None) => true,
            (Value::Table(inner), Some(Value::Table(own))) if !is_leaf => {
                within(inner, own, &[path, &[key]].concat());
                !inner.is_empty()
            }
            _ => false,
        });
    }
    within(keys, given, &[]);
}

/// A buffer has one source. A list or a file has its own length, and some files have their own type.
fn drop_superseded(buffer: &mut Table, given: &Table) {
    if Array::SOURCES.iter().any(|key| given.contains_key(*key)) {
        buffer.retain(|key, _| !Array::SOURCES.contains(&key) || given.contains_key(key));
    }
    let file = given.get("file").and_then(Value::as_str);
    if file.is_some() || given.contains_key("values") {
        buffer.remove("count");
    }
    let is_typed = |name: &str| {
        [".png", ".npy", ".npz"]
            .iter()
            .any(|end| name.ends_with(end))
    };
    if file.is_some_and(|name| is_typed(&name.to_lowercase())) {
        buffer.remove("type");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_user_left_open_is_assumed() {
        let mut keys = toml::toml! {
            work = { global = 64, local = 8 }
            arguments = { n = 64, tiles = { image = "tiles", size = [4, 4] } }
            [buffers]
            x = { type = "f32", count = 64, constant = 1 }
            y = { type = "f32", count = 64, constant = 1 }
            z = { type = "f32", count = 64, constant = 1 }
        };
        let given = toml::toml! {
            work = { global = 8 }
            arguments = { tiles = { image = "other" } }
            buffers = { x = { values = [1] }, y = { file = "y.npy" }, z = { count = 2 } }
        };
        drop_given(&mut keys, &given);
        let mut values = BTreeMap::new();
        list(&keys, &[], &mut values);
        let listed = Vec::from_iter(values.iter().map(|(key, own)| format!("{key}={own}")));
        let left = [
            "arguments.n=64",
            "buffers.x={ type = \"f32\" }",
            "buffers.z={ constant = 1, type = \"f32\" }",
            "work.local=8",
        ];
        assert_eq!(listed, left);
    }
}
