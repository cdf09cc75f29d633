//! The names of the kernels in one buffer. Intel's runtime packs many kernels into each.
//!
//! A binding, and so a capture, holds the names as text: a line `START..END NAME` for each kernel,
//! with offsets in the buffer. A name without a range applies to the whole buffer.

use std::fmt;
use std::ops::Range;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct KernelNames(pub Vec<(Range<u64>, String)>);

impl KernelNames {
    pub fn read(text: &str, buffer_size: u64) -> Self {
        let placed = |line: &str| {
            let (range, name) = line.split_once(' ')?;
            let (start, end) = range.split_once("..")?;
            let offset = |text: &str| Some(text.parse::<u64>().ok()?.min(buffer_size));
            Some((offset(start)?..offset(end)?, name.to_owned()))
        };
        let read = |line| placed(line).unwrap_or_else(|| (0..buffer_size, line.to_owned()));
        Self(text.lines().map(read).collect())
    }

    /// Adds a kernel, which replaces any that it overlaps.
    #[cfg(target_os = "linux")]
    pub fn insert(&mut self, code: Range<u64>, name: String) {
        self.0
            .retain(|(old, _)| old.end <= code.start || code.end <= old.start);
        self.0.push((code, name));
    }
}

impl fmt::Display for KernelNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0.iter()).try_for_each(|(code, name)| writeln!(f, "{code:?} {name}"))
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn names_survive_as_text_and_give_way_to_newer_code() {
        let mut names = KernelNames::read("whole", 4096);
        assert_eq!(names.0, [(0..4096, "whole".into())]);
        names.insert(0..64, "first".into());
        names.insert(64..256, "second".into());
        assert_eq!(names.to_string(), "0..64 first\n64..256 second\n");
        assert_eq!(KernelNames::read(&names.to_string(), 4096), names);
    }
}
