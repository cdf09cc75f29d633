//! `eusim diff`.

mod comparison;
mod items;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use eusim_run::corpus;

use super::status::Status;
use super::{Output, results};
use comparison::Comparison;
use items::Item;

#[derive(clap::Args)]
pub struct Arguments {
    /// The JSON of a run, a program or a sweep, or a folder of such files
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

fn example(items: &[Item]) -> String {
    let first = items.first();
    first.map_or("no work that ran".into(), |item| format!("`{}`", item.name))
}

fn read(root: &Path) -> Result<Vec<Item>> {
    let of_file =
        |path: &Path| items::of(results::read(path)?).with_context(|| path.display().to_string());
    if !root.is_dir() {
        return of_file(root);
    }
    let (mut all, mut files) = (Vec::new(), 0);
    for entry in corpus::walk(root) {
        let path = entry?.into_path();
        if results::has_extension(&path, "json") {
            let name = path.strip_prefix(root)?.display().to_string();
            all.extend(of_file(&path)?.into_iter().map(|item| item.within(&name)));
            files += 1;
        }
    }
    ensure!(files > 0, "{} holds no .json file", root.display());
    Ok(all)
}
