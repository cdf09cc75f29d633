//! The points of a sweep, from the scenario's `[sweep]` table and the command line.

use std::collections::{BTreeMap, BTreeSet};

use toml::Value;

use super::measure::WIDTH;
use super::result::{Axis, Changes};
use super::{Request, values};
use crate::scenario::SweepEntry;

pub const MOST_POINTS: usize = 100_000;

/// Keys that take the same values.
struct Column {
    keys: Vec<String>,
    values: Vec<Value>,
}

/// One axis: columns that move together.
struct Line {
    name: String,
    labels: Option<Vec<Value>>,
    columns: Vec<Column>,
}

pub struct Grid {
    pub axes: Vec<Axis>,
    /// The buffers in which points are not compared.
    pub ignored: Vec<String>,
    /// For each value of each axis, as `KEY=VALUE`.
    pub settings: Vec<Vec<Vec<String>>>,
}

/// What the user says of the results.
#[derive(Default)]
struct Results {
    same: Vec<String>,
    differ: Vec<String>,
    ignore: Vec<String>,
}

impl Column {
    fn new(keys: &str, values: Vec<Value>) -> Self {
        Self {
            keys: keys.split(',').map(|key| key.trim().to_owned()).collect(),
            values,
        }
    }
}

impl Line {
    fn of(column: Column) -> Self {
        Self {
            name: column.keys[0].clone(),
            labels: None,
            columns: vec![column],
        }
    }

    fn keys(&self) -> impl Iterator<Item = &String> {
        self.columns.iter().flat_map(|column| &column.keys)
    }

    fn is_named(&self, name: &str) -> bool {
        self.name == name || self.keys().any(|key| key == name)
    }

    fn axis(&self, results: &Results) -> Result<Axis, String> {
        let (name, first) = (&self.name, &self.columns[0]);
        let labels = self.labels.as_ref().unwrap_or(&first.values);
        if let Some(other) = self
            .columns
            .iter()
            .find(|column| column.values.len() != labels.len())
        {
            return Err(format!(
                "the axis `{name}` has {} values, and its key `{}` has {}; keys that move together need as many",
                labels.len(),
                other.keys[0],
                other.values.len()
            ));
        }
        let mut seen = BTreeSet::new();
        if let Some(repeat) = labels.iter().find(|label| !seen.insert(label.to_string())) {
            let mend = match self.columns.len() {
                1 => "",
                _ => "; put another key first, or give `labels`",
            };
            return Err(format!(
                "the axis `{name}` has the value {repeat} twice{mend}"
            ));
        }
        let is_in = |names: &[String]| names.iter().any(|name| self.is_named(name));
        let usual = self.keys().map(|key| changes(key)).max();
        let usual = usual.unwrap_or(Changes::Nothing);
        Ok(Axis {
            name: name.clone(),
            values: labels.iter().map(values::to_json).collect(),
            changes: match (is_in(&results.same), is_in(&results.differ)) {
                (_, true) => Changes::Results,
                (true, _) => usual.min(Changes::Code),
                _ => usual,
            },
        })
    }

    fn settings(&self) -> Vec<Vec<String>> {
        let at = |index: usize| {
            let settings = self.columns.iter().flat_map(|column| {
                let value = &column.values[index];
                column.keys.iter().map(move |key| format!("{key}={value}"))
            });
            settings.collect()
        };
        (0..self.columns[0].values.len()).map(at).collect()
    }
}

fn changes(key: &str) -> Changes {
    let mut parts = key.split('.');
    match (parts.next().unwrap_or(key), parts.next()) {
        ("machine" | "state" | "rebind" | "assumes" | "seed" | "instruction_limit", _) => {
            Changes::Nothing
        }
        ("platform", _) | ("shader", Some("simd" | "polygons" | "large_grf" | "options")) => {
            Changes::Code
        }
        _ => Changes::Results,
    }
}

fn of_table(entries: Vec<SweepEntry>) -> Result<(Vec<Line>, Results), String> {
    let (mut lines, mut results) = (Vec::<Line>::new(), Results::default());
    for SweepEntry { key, value, place } in entries {
        let blame = |cause: String| format!("{place}: `sweep.{key}`: {cause}");
        if let Some(kind) = key.strip_prefix("results.") {
            let list = match kind {
                "same" => &mut results.same,
                "differ" => &mut results.differ,
                "ignore" => &mut results.ignore,
                _ => return Err(blame("the keys are `same`, `differ` and `ignore`".into())),
            };
            *list = value
                .try_into()
                .map_err(|_| blame("expected a list of names".into()))?;
            continue;
        }
        let Some(rest) = key.strip_prefix("together.") else {
            let values = values::of_entry(value).map_err(blame)?;
            lines.push(Line::of(Column::new(&key, values)));
            continue;
        };
        let (name, keys) = rest
            .split_once('.')
            .ok_or_else(|| blame("write a table [sweep.together.NAME] of keys".into()))?;
        let values = values::of_entry(value).map_err(blame)?;
        let known = lines.iter().position(|line| line.name == name);
        let index = known.unwrap_or_else(|| {
            lines.push(Line {
                name: name.to_owned(),
                labels: None,
                columns: Vec::new(),
            });
            lines.len() - 1
        });
        match keys {
            "labels" => lines[index].labels = Some(values),
            _ => lines[index].columns.push(Column::new(keys, values)),
        }
    }
    match lines.iter().find(|line| line.columns.is_empty()) {
        Some(line) => Err(format!("[sweep.together.{}] has no key", line.name)),
        None => Ok((lines, results)),
    }
}

fn find(lines: &[Line], name: &str) -> Result<usize, String> {
    let found = lines.iter().position(|line| line.is_named(name));
    found.ok_or_else(|| {
        let names: Vec<_> = lines.iter().map(|line| line.name.as_str()).collect();
        format!(
            "there is no axis `{name}`; the axes are {}",
            names.join(", ")
        )
    })
}

/// Takes out the axis of a key that the command line gives, and says where it was.
fn displace(lines: &mut Vec<Line>, key: &str) -> Result<Option<usize>, String> {
    let Some(index) = lines
        .iter()
        .position(|line| line.keys().any(|own| own == key))
    else {
        return Ok(None);
    };
    let line = lines.remove(index);
    match line.keys().count() {
        1 => Ok(Some(index)),
        _ => Err(format!(
            "`{key}` moves with other keys along the axis `{}`, so it cannot be given alone; `--set sweep=none` drops the table",
            line.name
        )),
    }
}

impl Grid {
    pub fn new(entries: Vec<SweepEntry>, request: &Request) -> Result<Self, String> {
        let (mut lines, mut results) = of_table(entries)?;
        for name in results.same.iter().chain(&results.differ) {
            find(&lines, name).map_err(|cause| format!("[sweep.results]: {cause}"))?;
        }
        let set = request.settings.iter().filter_map(|s| s.split_once('='));
        let fixed = set.map(|(key, _)| key.trim());
        for key in fixed.chain(request.platform.as_ref().map(|_| "platform")) {
            displace(&mut lines, key)?;
        }
        for text in &request.axes {
            let blame = |cause| format!("`--axis {text}`: {cause}");
            let (keys, listed) = text
                .split_once('=')
                .ok_or_else(|| blame("write KEY=VALUES, as in work.local=32,64".to_owned()))?;
            let values = match keys.trim() {
                "platform" => values::of_platforms(listed),
                _ => values::of_argument(listed),
            };
            let column = Column::new(keys, values.map_err(blame)?);
            let mut place = None;
            for key in &column.keys {
                place = place.or(displace(&mut lines, key).map_err(blame)?);
            }
            let place = place.map_or(lines.len(), |place| place.min(lines.len()));
            lines.insert(place, Line::of(column));
        }
        for names in &request.together {
            let blame = |cause| format!("`--together {names}`: {cause}");
            let (first, others) = names
                .split_once(',')
                .ok_or_else(|| blame("name two axes or more, with commas".to_owned()))?;
            for other in others.split(',') {
                let other = lines.remove(find(&lines, other.trim()).map_err(blame)?);
                let first = find(&lines, first.trim()).map_err(blame)?;
                lines[first].columns.extend(other.columns);
            }
        }
        for name in request.same.iter().chain(&request.differ) {
            find(&lines, name)?;
        }
        results.differ.retain(|name| !request.same.contains(name));
        results.same.extend_from_slice(&request.same);
        results.differ.extend_from_slice(&request.differ);
        Self::of_lines(&lines, results, request.platform.is_some())
    }

    fn of_lines(lines: &[Line], results: Results, has_platform: bool) -> Result<Self, String> {
        if lines.is_empty() {
            return Err("there is nothing to sweep; write a [sweep] table, or give an axis, as in `--axis machine.subslices=1,2,4`".into());
        }
        let (mut keys, mut names) = (BTreeSet::new(), BTreeSet::new());
        let key = lines.iter().flat_map(Line::keys).find(|&k| !keys.insert(k));
        let mut all_names = lines.iter().map(|line| &line.name);
        if let Some(repeat) = key.or_else(|| all_names.find(|&name| !names.insert(name))) {
            return Err(format!("`{repeat}` is swept twice"));
        }
        if names.iter().any(|&name| name == WIDTH) {
            return Err(format!(
                "the name `{WIDTH}` is kept for a fragment shader's widths; the key is `shader.simd`"
            ));
        }
        if has_platform && keys.iter().any(|&key| key == "platform") {
            return Err("give either `--platform` or `--axis platform=...`".into());
        }
        let axes = lines.iter().map(|line| line.axis(&results));
        let axes: Vec<_> = axes.collect::<Result<_, _>>()?;
        let points = size(&axes);
        if points > MOST_POINTS {
            let sides: Vec<_> = axes.iter().map(|a| a.values.len().to_string()).collect();
            return Err(format!(
                "a grid of {} points is past the limit of {MOST_POINTS}",
                sides.join(" by ")
            ));
        }
        Ok(Self {
            axes,
            ignored: results.ignore,
            settings: lines.iter().map(Line::settings).collect(),
        })
    }

    /// A point's values by axis, and its settings.
    pub fn point(&self, number: usize) -> (BTreeMap<String, serde_json::Value>, Vec<String>) {
        let (mut values, mut settings) = (BTreeMap::new(), Vec::new());
        let mut stride = size(&self.axes);
        for (axis, own) in self.axes.iter().zip(&self.settings) {
            stride /= axis.values.len();
            let index = number / stride % axis.values.len();
            values.insert(axis.name.clone(), axis.values[index].clone());
            settings.extend_from_slice(&own[index]);
        }
        (values, settings)
    }
}

pub fn size(axes: &[Axis]) -> usize {
    let sides = axes.iter().map(|axis| axis.values.len());
    sides.fold(1, usize::saturating_mul)
}
