//! Finds the inputs in folders.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Debug;
use std::io;
use std::path::{Path, PathBuf};

use eusim_core::machine::Machine;
use eusim_device::Recorded;
use walkdir::WalkDir;

use crate::bare::is_shader;
use crate::batch::{Checkpoint, Checkpoints};
use crate::error::Error;
use crate::file::{MAX_FILE, read_file};
use crate::input::Input;
use crate::scenario::{Named, Origin};
use crate::sweep::Shard;

pub struct Corpus {
    /// The inputs, in the order of their names.
    pub members: Vec<Member>,
    /// The files that are no input, or that a scenario of the corpus names.
    pub other_files: Vec<PathBuf>,
}

pub struct Member {
    pub path: PathBuf,
    /// The path from the innermost folder that holds all that the user named.
    pub name: PathBuf,
    /// Why the file, or the folder that stands here, cannot be read.
    pub unreadable: Option<String>,
}

/// The files under a folder, in the order of their names and without the hidden ones: an archive
/// from macOS has a hidden twin of each file.
pub fn walk(root: &Path) -> impl Iterator<Item = walkdir::Result<walkdir::DirEntry>> {
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name();
    let entries = entries.into_iter().filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    });
    entries.filter(|entry| !entry.as_ref().is_ok_and(|own| own.file_type().is_dir()))
}

/// Whether a file is meant as a scenario, and not as a machine or another program's TOML. One that
/// cannot be parsed counts, so that the run says what is wrong with it.
fn is_scenario(path: &Path) -> bool {
    let is_toml = (path.extension()).is_some_and(|own| own.eq_ignore_ascii_case("toml"));
    let table = || {
        let text = Origin::File(path.to_owned()).text().ok()?;
        text.parse::<toml::Table>().ok()
    };
    let keys = ["format", "shader", "capture"];
    is_toml && table().is_none_or(|table| keys.iter().any(|&key| table.contains_key(key)))
}

/// A path without links or `..` in its folders. A file that is a link keeps its own name.
fn settled(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !path.metadata()?.is_dir() => {
            Ok(folder.canonicalize()?.join(name))
        }
        _ => path.canonicalize(),
    }
}

impl Corpus {
    /// Each of `roots` is a folder to search, or a file that is taken whatever it holds.
    pub fn find(roots: &[PathBuf]) -> Result<Self, Error> {
        let places = roots
            .iter()
            .map(|root| settled(root).map_err(|error| Error::input(root, error)));
        let places = places.collect::<Result<Vec<_>, _>>()?;
        let holds_all = |folder: &&Path| {
            folder.is_dir() && places.iter().all(|place| place.starts_with(folder))
        };
        let base = places
            .first()
            .and_then(|first| first.ancestors().find(holds_all));
        let base = base.unwrap_or(Path::new(""));

        let (mut found, mut other_files) = (BTreeMap::new(), Vec::new());
        let mut parts = HashSet::new();
        for (root, place) in roots.iter().zip(&places) {
            for entry in walk(root) {
                let (path, unreadable) = match entry {
                    // A link to a folder above itself adds nothing.
                    Err(error) if error.loop_ancestor().is_some() => continue,
                    Err(error) => {
                        let cause = error.io_error().map(ToString::to_string);
                        (error.path().unwrap_or(root).to_owned(), cause)
                    }
                    // Reading a pipe would wait for ever.
                    Ok(entry) if entry.depth() > 0 && !entry.file_type().is_file() => continue,
                    Ok(entry) => {
                        let cause = std::fs::File::open(entry.path()).err();
                        (entry.into_path(), cause.map(|cause| cause.to_string()))
                    }
                };
                if unreadable.is_none() && is_scenario(&path) {
                    let platforms = Machine::NAMES.iter().map(|&name| Some(name)).chain([None]);
                    let named = platforms.flat_map(|name| Named::by(&path, name, &[]).files);
                    parts.extend(named.filter_map(|file| file.canonicalize().ok()));
                } else if unreadable.is_none()
                    && path != *root
                    && !Recorded::is_at(&path)
                    && !is_shader(&path)
                {
                    other_files.push(path);
                    continue;
                }
                let within = place.iter().chain(path.strip_prefix(root).unwrap_or(&path));
                let name = PathBuf::from_iter(within.skip(base.iter().count()));
                found.insert(name, (path, unreadable));
            }
        }
        let mut members = Vec::new();
        for (name, (path, unreadable)) in found {
            let is_part = path.canonicalize().is_ok_and(|own| parts.contains(&own));
            match is_part && !roots.contains(&path) {
                true => other_files.push(path),
                false => members.push(Member {
                    path,
                    name,
                    unreadable,
                }),
            }
        }
        Ok(Self {
            members,
            other_files,
        })
    }

    /// The inputs of one shard, or all.
    pub fn part(&self, shard: Option<Shard>) -> Vec<&Member> {
        let numbers = Shard::numbers(shard, self.members.len());
        numbers.map(|number| &self.members[number]).collect()
    }
}

impl Checkpoints {
    /// The checkpoint of an input of a corpus. The compiler has run by now, so another compiler, or
    /// a variable that tunes it, shows in the code. `how` is all else that the outcome depends on.
    pub fn of_input(&self, input: &Input, how: &impl Debug) -> Result<Checkpoint, Error> {
        let (path, (mut key, _)) = (input.path(), input.digests()?);
        if !Recorded::is_at(path) {
            key.add(read_file(path, MAX_FILE).map_err(|cause| Error::input(path, cause))?);
        }
        Ok(self.of(key, &(path, how)))
    }
}
