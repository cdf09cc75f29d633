//! `eusim diff`.

mod comparison;
mod items;
mod pairing;
mod reading;
mod text;
mod trend;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use eusim_run::corpus;

use super::status::Status;
use super::{Output, results};
use comparison::Comparison;
use items::Side;

#[derive(clap::Args)]
pub struct Arguments {
    /// The JSON of a run, a program, a sweep or an inspection, or a folder of such files
    before: PathBuf,
    /// The same, after a change. In two folders, files with the same name are compared
    after: PathBuf,
}

pub fn diff(Arguments { before, after }: &Arguments, output: Output) -> Result<Status> {
    let (old, new) = (read(before)?, read(after)?);
    let both = format!("{} and {}", before.display(), after.display());
    ensure!(
        before.is_dir() == after.is_dir(),
        "{both} must be two files or two folders"
    );
    let comparison = Comparison::new(&old, &new);
    ensure!(
        comparison.compared > 0,
        "{both} have nothing in common: one has {}, and the other {}",
        example(&old),
        example(&new)
    );
    output.print(&comparison)?;
    Ok(Status::FINE)
}

fn example(side: &Side) -> String {
    match (side.items.first(), side.errors.first()) {
        (Some(item), _) => format!("`{}`", item.name),
        (_, Some(error)) => format!("no work that ran ({error})"),
        _ => "no work that ran".into(),
    }
}

fn read(root: &Path) -> Result<Side> {
    let place = |path: &Path| path.display().to_string();
    if !root.is_dir() {
        return reading::side(&results::read(root)?, &place(root)).with_context(|| place(root));
    }
    let (mut all, mut files) = (Side::default(), 0);
    for entry in corpus::walk(root) {
        let path = entry?.into_path();
        if !results::has_extension(&path, "json") {
            continue;
        }
        let (result, file) = (results::read(&path)?, path.strip_prefix(root)?);
        // A folder's summary, saved beside its results, would count each of them twice.
        if reading::is_summary(&result) {
            continue;
        }
        // `a.frag.json` is the result of `a.frag`.
        let input = Some(file.with_extension("")).filter(|input| input.extension().is_some());
        let name = place(input.as_deref().unwrap_or(file));
        let own = reading::side(&result, &name).with_context(|| place(&path))?;
        all.add(own, &place(file), &name);
        files += 1;
    }
    ensure!(files > 0, "{} holds no .json file", root.display());
    Ok(all)
}
