//! Tells a shader from a scenario, and chooses who makes up its keys.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use eusim_device::Recorded;

use super::{Brief, Invention, kernel, listing};
use crate::compile::Language;
use crate::error::Result;

/// How much of a file is read to tell its kind. In a log, a program's own output and NIR come first.
const START: u64 = 4 << 20;
const ELF: &[u8] = b"\x7fELF";
const ARCHIVE: &[u8] = b"!<arch>\n";
/// The extensions of machine code that has nothing in it to be known by.
const CODE_EXTENSIONS: [&str; 4] = ["zebin", "asm", "s", "iga"];

fn start_of(path: &Path) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    // A pipe can be read only once, and that is left for the run.
    let file = path.is_file().then(|| File::open(path))?.ok()?;
    file.take(START).read_to_end(&mut start).ok()?;
    Some(start)
}

fn extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

/// Whether a file has to be compiled.
pub fn is_source(path: &Path) -> bool {
    start_of(path).is_some_and(|start| Language::of(path, &start).is_some())
}

/// Whether a file that is found in a folder is a shader, and no other file that lies beside them.
pub fn is_shader(path: &Path) -> bool {
    start_of(path).is_some_and(|start| {
        let is_zebin = start.starts_with(ELF) && eusim_isa::container::platform(&start).is_ok();
        // A header of GLSL has no stage in its name, and no entry point.
        let is_header =
            |own| own == Language::Glsl(None) && !String::from_utf8_lossy(&start).contains("main");
        Language::of(path, &start).is_some_and(|own| !is_header(own))
            || is_zebin
            || eusim_amd::Object::is_at_start_of(&start)
            || CODE_EXTENSIONS.contains(&&*extension(path))
            || String::from_utf8_lossy(&start).contains("Native code for")
    })
}

/// Whether a file that the user names is a shader. A scenario may have any name.
pub(crate) fn is_bare(path: &Path) -> bool {
    let is_scenario = |start: &[u8]| {
        String::from_utf8_lossy(start).lines().any(|line| {
            let line = line.trim_start_matches('\u{feff}').trim();
            let key = line.split_once('=').map(|(key, _)| key.trim());
            line == "[shader]" || matches!(key, Some("format" | "platform"))
        })
    };
    let is_other = |start: Vec<u8>| !start.is_empty() && !is_scenario(&start);
    extension(path) != "toml"
        && !Recorded::is_at(path)
        && (is_shader(path) || start_of(path).is_some_and(is_other))
}

pub(super) fn invent(brief: &Brief) -> Result<Invention> {
    let bytes = brief.source.bytes;
    match Language::of(brief.source.path, bytes) {
        Some(Language::OpenCl) => kernel::invent(brief),
        Some(_) => crate::program::invent(brief),
        None if bytes.starts_with(ELF) || bytes.starts_with(ARCHIVE) => kernel::invent(brief),
        None => listing::invent(brief),
    }
}
