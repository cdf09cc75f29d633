//! `eusim examples`: the scenarios that the command carries with it.

use std::fmt;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use eusim_amd::Target;
use eusim_core::machine::Machine;
use eusim_device::write_whole;
use include_dir::{Dir, include_dir};
use serde::Serialize;

use super::Output;
use super::status::Status;
use crate::report::Columns;

static SCENARIOS: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

#[derive(clap::Args)]
pub struct Arguments {
    /// The example to copy [default: list them all]
    name: Option<String>,
    /// Where its files go [default: a folder of its name]
    folder: Option<PathBuf>,
}

#[derive(Serialize)]
struct List {
    examples: Vec<Example>,
}

#[derive(Serialize)]
struct Example {
    name: String,
    /// The platforms for which the example has a compiled shader.
    platforms: Vec<&'static str>,
    description: String,
}

#[derive(Serialize)]
struct Copied {
    scenario: PathBuf,
}

impl Example {
    fn new(folder: &Dir) -> Self {
        let name = folder.path().display().to_string();
        let text = (folder.get_file(format!("{name}/{name}.toml")))
            .and_then(|file| file.contents_utf8())
            .unwrap_or_default();
        let comment = Vec::from_iter(text.lines().map_while(|line| line.strip_prefix("# ")));
        let comment = comment.join(" ");
        let sentence = comment.split(". ").next().unwrap_or_default();
        let has = |platform: &&str| {
            (folder.files()).any(|file| file.path().file_stem() == Some(platform.as_ref()))
        };
        Self {
            platforms: (Machine::NAMES
                .into_iter()
                .chain(Target::ALL.map(Target::name)))
            .filter(has)
            .collect(),
            description: sentence.trim_end_matches('.').to_owned(),
            name,
        }
    }
}

impl fmt::Display for List {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Columns::new();
        table.row(["Example", "Platforms", "Shows"]);
        for example in &self.examples {
            table.row([
                &example.name,
                &example.platforms.join(" "),
                &example.description,
            ]);
        }
        writeln!(f, "{table}\nCopy one out with `eusim examples NAME`.")
    }
}

impl fmt::Display for Copied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Wrote {} and its files", self.scenario.display())
    }
}

pub fn examples(arguments: &Arguments, output: Output) -> Result<Status> {
    let Some(name) = &arguments.name else {
        let examples = SCENARIOS.dirs().map(Example::new).collect();
        output.print(&List { examples })?;
        return Ok(Status::FINE);
    };
    let example = (SCENARIOS.dirs())
        .find(|folder| folder.path().as_os_str() == name.as_str())
        .with_context(|| format!("there is no example `{name}`; `eusim examples` lists them"))?;
    let folder = arguments.folder.clone().unwrap_or_else(|| name.into());
    let files = Vec::from_iter(example.files().map(|file| {
        let path = folder.join(file.path().file_name().unwrap_or_default());
        (path, file.contents())
    }));
    for (path, contents) in &files {
        ensure!(
            !path.exists() || std::fs::read(path).is_ok_and(|old| old == *contents),
            "{} exists, and differs from the example's; name another folder",
            path.display()
        );
    }
    for (path, contents) in &files {
        write_whole(path, |file| file.write_all(contents))
            .with_context(|| path.display().to_string())?;
    }
    let scenario = folder.join(format!("{name}.toml"));
    output.print(&Copied { scenario })?;
    Ok(Status::FINE)
}
