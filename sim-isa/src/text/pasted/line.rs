//! The line that each step of cleaning works on.

use std::borrow::Cow;

/// A line of the text, while it is being cleaned.
pub(super) struct Line<'a> {
    pub text: Cow<'a, str>,
    /// The line's width in characters, as it stood in the file with its prefix.
    pub width: usize,
}
