//! Lists the dispatch state in which two dispatches differ.
//!
//! The state is read from its `Debug` form, so that a new member is compared with no change here.

use std::collections::BTreeMap;
use std::fmt::Debug;

use eusim_core::draw::Draw;
use itertools::Itertools;

use super::comparison::Setting;
use super::pair::Pair;
use crate::dispatch::{Executed, Work};

/// The members that hold addresses, or the driver's data, which differ between any two runs.
const PLACEMENT: [&str; 9] = [
    "address",
    "bindings",
    "indirect_data",
    "indirect_length",
    "inline_data",
    "kernel_start",
    "offset_address",
    "scratch",
    "urb",
];

/// Adds each of `value`'s innermost members under its path, as in `raster.samples[0]`.
fn flatten(prefix: &str, value: &dyn Debug, members: &mut BTreeMap<String, String>) {
    // Each level has its path, and the number of unnamed members that it has had.
    let mut levels = vec![(prefix.to_owned(), None)];
    for line in format!("{value:#?}").lines() {
        let line = line.trim().trim_end_matches(',');
        if matches!(line, "}" | "]" | ")") {
            levels.pop();
            continue;
        }
        let Some((parent, position)) = levels.last_mut() else {
            continue;
        };
        let (path, text) = match (line.split_once(": "), position) {
            (Some((name, text)), _) => (format!("{parent}.{name}"), text),
            (_, Some(position)) => {
                *position += 1;
                (format!("{parent}[{}]", *position - 1), line)
            }
            _ => (parent.clone(), line),
        };
        if text.ends_with(['{', '[', '(']) {
            levels.push((path, matches!(text, "[" | "(").then_some(0)));
        } else if !path.split(['.', '[']).any(|name| PLACEMENT.contains(&name)) {
            let name = path.trim_start_matches('.').to_owned();
            // The members of a set have one path.
            let known = members
                .entry(name)
                .and_modify(|own| *own += &format!(" {text}"));
            known.or_insert_with(|| text.to_owned());
        }
    }
}

fn members(dispatch: &Executed) -> BTreeMap<String, String> {
    let mut members = BTreeMap::new();
    match &dispatch.work {
        Work::Compute(state, _) => flatten("", state, &mut members),
        Work::Draw(draw) | Work::Rays(draw, _) => {
            let fixed_functions = Draw {
                shaders: Vec::new(),
                ..Draw::clone(draw)
            };
            flatten("", &fixed_functions, &mut members);
            // A stage's widths share their state, so the first stands for all.
            for shader in draw.shaders.iter().unique_by(|own| own.payload.stage()) {
                flatten(shader.payload.stage().name(), shader, &mut members);
            }
        }
    }
    members
}

pub(super) fn differences(dispatches: Pair<&Executed>) -> Vec<Setting> {
    settings(dispatches.map(members))
}

/// The names whose values differ, or that only one side has.
pub(super) fn settings(all: Pair<BTreeMap<String, String>>) -> Vec<Setting> {
    let names = all.good.keys().merge(all.bad.keys()).dedup();
    let settings = names.map(|name| Setting {
        name: name.clone(),
        values: all.as_ref().map(|own| own.get(name).cloned()),
    });
    settings.filter(|own| own.values.differs()).collect()
}
