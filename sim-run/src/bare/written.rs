//! Writes a scenario as a person would lay it out.

use std::fmt::Write;
use std::io;
use std::path::{Path, absolute};

use itertools::Itertools;
use toml::{Table, Value};

use crate::scenario::FORMAT;
use crate::scenario::proposal;

/// The tables that come first, since they are the most likely to be edited.
const ORDER: [&str; 5] = ["shader", "program", "work", "draw", "arguments"];
/// Each entry of these tables gets a heading of its own.
const NESTED: [&str; 3] = ["buffers", "expect", "state"];

/// A dotted key, with quotes where TOML needs them.
pub fn key(path: &[&str]) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let part = |part: &&str| match !part.is_empty() && part.chars().all(is_bare) {
        true => (*part).to_owned(),
        false => Value::from(*part).to_string(),
    };
    path.iter().map(part).join(".")
}

/// The text of a scenario whose paths are relative to `folder`, for a file at `path`.
pub fn text(mut scenario: Table, folder: &Path, path: &Path) -> io::Result<String> {
    let old = absolute(Path::new(".").join(folder))?;
    let new = absolute(path)?.with_file_name("");
    let from_new = |whole: &Path| (whole.strip_prefix(&new).unwrap_or(whole).display()).to_string();
    for value in paths(&mut scenario) {
        if let Value::String(name) = value {
            *name = from_new(&old.join(&*name));
        }
    }
    let rebind = scenario.get_mut("rebind");
    if let Some(Value::String(name)) = rebind.and_then(|own| own.get_mut("layout"))
        && let Some(file) = proposal::files(name, folder).first()
    {
        *name = from_new(&absolute(file)?);
    }
    let mut text = format!("format = {FORMAT}\n");
    write_table(&mut text, &scenario, &[]);
    Ok(text)
}

/// The values that name files or folders.
fn paths(scenario: &mut Table) -> Vec<&mut Value> {
    let mut paths = Vec::new();
    for (name, value) in scenario {
        match (name.as_str(), value) {
            ("platform", value) if value.as_str().is_some_and(|own| own.ends_with(".toml")) => {
                paths.push(value)
            }
            ("shader", Value::Table(shader)) => {
                for (key, value) in shader {
                    match (key.as_str(), value) {
                        ("file", value) => paths.push(value),
                        ("include", Value::Array(folders)) => paths.extend(folders),
                        _ => {}
                    }
                }
            }
            ("buffers" | "expect", Value::Table(arrays)) => {
                paths.extend(arrays.iter_mut().filter_map(|(_, own)| own.get_mut("file")))
            }
            _ => {}
        }
    }
    paths
}

fn write_table(text: &mut String, table: &Table, path: &[&str]) {
    let has_headings = path.is_empty() || matches!(path, [name] if NESTED.contains(name));
    let (tables, values): (Vec<_>, Vec<_>) =
        (table.iter()).partition(|(_, value)| has_headings && value.is_table());
    if !path.is_empty() && (tables.is_empty() || !values.is_empty()) {
        let _ = writeln!(text, "\n[{}]", key(path));
    }
    for (name, value) in values {
        let _ = writeln!(text, "{} = {value}", key(&[name]));
    }
    let place = |name: &str| ORDER.iter().position(|own| *own == name);
    let tables = tables.into_iter();
    for (name, value) in tables.sorted_by_key(|(name, _)| place(name).unwrap_or(ORDER.len())) {
        let inner = value.as_table().expect("these are the tables");
        write_table(text, inner, &[path, &[name]].concat());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scenario_reads_back_with_paths_from_its_new_folder() {
        let scenario = |shader: &str, data: &str| {
            toml::toml! {
                platform = "tgl"
                shader = { file = shader }
                arguments = { "a.b" = [0.5], tiles = { image = "x", size = [4, 4] } }
                buffers = { x = { file = data }, y = { random = { min = 0, max = 1, seed = 2 } } }
                state = { slm = 64, fs = { with = "" } }
            }
        };
        let own = scenario("a.frag", "/data/x.npy");
        let text = text(own, "/top/shaders".as_ref(), "/top/a.toml".as_ref()).unwrap();
        let mut read: Table = text.parse().unwrap();
        assert_eq!(read.remove("format"), Some(1.into()));
        assert_eq!(read, scenario("shaders/a.frag", "/data/x.npy"));
    }
}
