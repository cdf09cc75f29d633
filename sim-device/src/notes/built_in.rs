//! Names the kernels with which Intel's runtime copies and fills memory. No API shows them, but the
//! runtime's library holds each as a program binary.

use std::collections::BTreeSet;
use std::fs;

use memchr::memmem;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};

/// Parts of the names of the runtime's libraries.
const LIBRARIES: [&str; 2] = ["libigdrcl", "libze_intel_gpu"];

/// The runtime's libraries that the program has loaded.
#[derive(Default)]
pub(crate) struct BuiltIns {
    paths: BTreeSet<String>,
}

impl BuiltIns {
    /// Takes the paths of files that a process has mapped.
    pub fn add_libraries<'a>(&mut self, paths: impl Iterator<Item = &'a str>) {
        let paths = paths.filter(|path| LIBRARIES.iter().any(|name| path.contains(name)));
        self.paths.extend(paths.map(String::from));
    }

    pub fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// The name of the built-in kernel that has these instructions.
    pub fn find(&self, code: &[u8]) -> Option<String> {
        self.paths.iter().find_map(|path| {
            let library = fs::read(path).ok()?;
            let mut places = memmem::find_iter(&library, code);
            places.find_map(|at| in_zebin(&library, at).or_else(|| in_patch_tokens(&library[..at])))
        })
    }
}

/// A zebin has each kernel's code in a section `.text.NAME`.
fn in_zebin(library: &[u8], at: usize) -> Option<String> {
    let start = memmem::rfind(&library[..at], b"\x7fELF")?;
    let zebin = ElfFile64::<LittleEndian>::parse(&library[start..]).ok()?;
    let section = zebin.sections().find(|section| {
        let range = section.file_range().unwrap_or_default();
        (range.0..range.0.saturating_add(range.1)).contains(&((at - start) as u64))
    })?;
    Some(section.name().ok()?.strip_prefix(".text.")?.to_owned())
}

/// The older container has a kernel's name right before its code, padded with zeros. From Xe-HP on
/// the code starts with a prologue of a few instructions, which a walker may skip.
fn in_patch_tokens(before: &[u8]) -> Option<String> {
    const LONGEST_PROLOGUE: usize = 512;
    const SHORTEST_NAME: usize = 8;
    let near = &before[before.len().saturating_sub(LONGEST_PROLOGUE)..];
    let mut words = near.rsplit(|byte| !byte.is_ascii_alphanumeric());
    let name = words.find(|word| word.len() >= SHORTEST_NAME && word[0].is_ascii_uppercase())?;
    Some(String::from_utf8_lossy(name).into())
}
