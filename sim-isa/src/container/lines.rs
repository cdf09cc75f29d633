//! A kernel's line table: the source line that each stretch of its code came from.

use std::sync::Arc;

use eusim_core::size::Bytes;
use serde::{Deserialize, Serialize};

/// Captures store this type, so its fields keep their order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LineTable {
    pub files: Vec<SourceFile>,
    /// Offsets from the kernel's start, in rising order. Each line holds up to the next offset.
    rows: Vec<(u32, Option<SourceLine>)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceFile {
    pub name: String,
    /// The file's contents, if they are known.
    pub text: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SourceLine {
    /// An index into [`LineTable::files`].
    pub file: usize,
    /// The line's number, from 1.
    pub number: u32,
}

impl SourceFile {
    /// The name of the source that a compiler was given as a string.
    pub const UNNAMED: &str = "<source>";

    pub fn line(&self, number: u32) -> Option<&str> {
        let index = number.checked_sub(1)?;
        self.text.as_ref()?.lines().nth(index as usize)
    }
}

impl LineTable {
    /// `rows` have a file's name and a line's number, or neither for code that is of no line. Of
    /// several rows at one offset, the last counts.
    pub fn new<'a>(rows: impl IntoIterator<Item = (u32, Option<(&'a str, u32)>)>) -> Self {
        let mut table = Self::default();
        for (offset, place) in rows {
            let line = place.map(|(name, number)| {
                let known = table.files.iter().position(|file| file.name == name);
                let file = known.unwrap_or(table.files.len());
                table.files.extend(known.is_none().then(|| SourceFile {
                    name: name.to_owned(),
                    text: None,
                }));
                SourceLine { file, number }
            });
            table.rows.push((offset, line));
        }
        table.rows.sort_by_key(|&(offset, _)| offset);
        table
    }

    /// The rows, as [`Self::new`] takes them.
    pub fn rows(&self) -> impl Iterator<Item = (u32, Option<(&str, u32)>)> {
        let place = |line: SourceLine| Some((&*self.files.get(line.file)?.name, line.number));
        (self.rows.iter()).map(move |&(offset, line)| (offset, line.and_then(place)))
    }

    /// The line of the instruction at `offset`. Its file is one of [`Self::files`].
    pub fn line_at(&self, offset: Bytes) -> Option<SourceLine> {
        let after = self.rows.partition_point(|&(start, _)| start <= offset.0);
        let (_, line) = self.rows[..after].last()?;
        line.filter(|line| line.file < self.files.len() && line.number > 0)
    }
}
