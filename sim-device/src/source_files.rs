//! Finds the text of the files that a line table names.
//!
//! A binary may be a stranger's, and what is read here ends up in reports. So a name is only a
//! hint: a file is read only if it is a source file, by its extension, that lies in a folder which
//! the user has pointed to.
//!
//! In that folder, the binary's path is tried, and then ever shorter endings of it. No link is
//! followed out of the folder, or into a hidden one. `-gline-tables-only` does not name the main
//! file, so exactly one `.cl` file must have the kernel on the right line. If the kernel has moved
//! within a file, the file is not shown. Other edits go unnoticed.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use eusim_core::size::Bytes;
use eusim_isa::container::{LineTable, SourceFile};

const EXTENSIONS: [&str; 12] = [
    "cl", "clc", "clh", "h", "hh", "hpp", "inc", "inl", "c", "cc", "cpp", "cxx",
];
const MOST_BYTES: u64 = 4 << 20;
/// The most files that are read for one table, or tried for its unnamed source.
const MOST_FILES: usize = 256;

/// Gives the files of `kernel`'s table their texts, where `folders` have them.
pub fn find_sources(table: &mut LineTable, kernel: &str, folders: &[&Path]) {
    let first = table.line_at(Bytes(0));
    for (index, file) in table.files.iter_mut().enumerate().take(MOST_FILES) {
        let start = first
            .filter(|line| line.file == index)
            .map(|line| line.number);
        let found = folders.iter().find_map(|folder| match start {
            _ if file.text.is_some() => None,
            Some(start) if file.name == SourceFile::UNNAMED => defining(folder, kernel, start),
            // A file that has the kernel elsewhere has changed since it was compiled.
            _ => named(folder, &file.name).filter(|(_, text)| {
                start.is_none_or(|start| defines(text, kernel, start) || !has_word(text, kernel))
            }),
        });
        if let Some((path, text)) = found {
            (file.name, file.text) = (path.display().to_string(), Some(text));
        }
    }
}

/// The file in `folder` with the longest ending of the path `name`, since a project may have moved.
fn named(folder: &Path, name: &str) -> Option<(PathBuf, Arc<str>)> {
    let parts = Path::new(name).components().rev();
    let parts = parts.take_while(|part| matches!(part, Component::Normal(_)));
    let parts = Vec::from_iter(parts.take(32));
    (1..=parts.len()).rev().find_map(|length| {
        let ending = PathBuf::from_iter(parts[..length].iter().rev());
        read(folder, &ending)
    })
}

/// The one OpenCL C file of `folder` that has `kernel` where the table says.
fn defining(folder: &Path, kernel: &str, start: u32) -> Option<(PathBuf, Arc<str>)> {
    let names = (folder.join(".").read_dir().ok()?).filter_map(|own| Some(own.ok()?.file_name()));
    let names = names
        .map(PathBuf::from)
        .filter(|name| name.extension().is_some_and(|own| own == "cl"));
    let names = Vec::from_iter(names.take(MOST_FILES + 1));
    let files = names.iter().filter_map(|name| read(folder, name));
    let mut fitting = files.filter(|(_, text)| defines(text, kernel, start));
    (names.len() <= MOST_FILES).then(|| fitting.next().filter(|_| fitting.next().is_none()))?
}

fn has_word(text: &str, word: &str) -> bool {
    let mut words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.any(|own| own == word)
}

/// Whether the line `start` has `kernel`'s name, as that of a kernel's first instruction does.
fn defines(text: &str, kernel: &str, start: u32) -> bool {
    let line = text.lines().nth(start as usize - 1);
    line.is_some_and(|line| has_word(line, kernel))
}

/// Reads a source file. Neither its name nor a link may lead out of `folder`, or into a hidden one.
fn read(folder: &Path, name: &Path) -> Option<(PathBuf, Arc<str>)> {
    let (path, root) = (folder.join(name), folder.join(".").canonicalize().ok()?);
    let real = path.canonicalize().ok()?;
    let mut parts = real.strip_prefix(root).ok()?.iter();
    let is_hidden = parts.any(|part| part.as_encoded_bytes().starts_with(b"."));
    let is_source = EXTENSIONS.contains(&real.extension()?.to_str()?);
    let metadata = real.metadata().ok()?;
    if is_hidden || !is_source || !metadata.is_file() || metadata.len() > MOST_BYTES {
        return None;
    }
    let bytes = fs::read(real).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    Some((path, text.trim_start_matches('\u{feff}').into()))
}
