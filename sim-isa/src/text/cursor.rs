//! A position in assembly text. Line ends matter, so only [`Cursor::skip_lines`] skips them.

use std::fmt::Display;
use std::ops::Range;

use super::TextError;

pub type Read<T> = Result<T, TextError>;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// The text from its very start to the end of what is being read, so that errors can count
    /// lines.
    text: &'a str,
    at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, part: Range<usize>) -> Self {
        Self {
            text: &text[..part.end],
            at: part.start,
        }
    }

    /// A cursor on the rest of the text alone. Its errors are cheap to make, with no earlier lines
    /// to count.
    pub fn detached(&self) -> Self {
        Self {
            text: self.rest(),
            at: 0,
        }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The line up to here.
    pub fn line_before(&self) -> &'a str {
        self.text[..self.at].rsplit('\n').next().unwrap_or("")
    }

    pub fn error(&self, cause: impl Display, mend: impl Display) -> TextError {
        let before = &self.text[..self.at];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        TextError {
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
            cause: cause.to_string(),
            mend: mend.to_string(),
        }
    }

    /// An error that quotes what stands here in place of `wanted`.
    pub fn expected(&self, wanted: impl Display, mend: impl Display) -> TextError {
        let found = self.rest().split(char::is_whitespace).next().unwrap_or("");
        let found: String = found.chars().take(32).collect();
        let cause = match self.rest().chars().next() {
            None | Some('\n') => format!("the line ends before {wanted}"),
            _ if found.is_empty() => format!("expected {wanted}, found a space"),
            _ => format!("expected {wanted}, found `{found}`"),
        };
        self.error(cause, mend)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text);
        if found {
            self.at += text.len();
        }
        found
    }

    /// Skips spaces and then `text`, which must be there.
    pub fn expect(&mut self, text: &str, mend: &str) -> Read<()> {
        if self.skip_spaces().eat(text) {
            Ok(())
        } else {
            Err(self.expected(format_args!("`{text}`"), mend))
        }
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.find(|c| !wanted(c)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    pub fn word(&mut self) -> &'a str {
        self.take_while(|c| c.is_ascii_alphanumeric() || c == '_')
    }

    /// Skips `words` if they come next as whole words, however they are spaced.
    pub fn eat_words(&mut self, words: &str) -> bool {
        let mut ahead = *self;
        let mut words = words.split(' ');
        let found = words.all(|word| ahead.skip_spaces().eat(word) && ahead.word().is_empty());
        if found {
            *self = ahead;
        }
        found
    }

    pub fn at_digit(&self) -> bool {
        self.rest().starts_with(|c: char| c.is_ascii_digit())
    }

    /// A decimal number, with a sign if it has one, for which `allowed` holds.
    pub fn number<T: TryFrom<i64>>(
        &mut self,
        what: &str,
        allowed: impl Fn(i64) -> bool,
        mend: impl Display,
    ) -> Read<T> {
        let start = *self.skip_spaces();
        let _ = self.eat("-") || self.eat("+");
        if self.take_while(|c| c.is_ascii_digit()).is_empty() {
            return Err(start.expected(what, mend));
        }
        let digits = &self.text[start.at..self.at];
        let value = digits.parse().ok().filter(|&value| allowed(value));
        let value = value.and_then(|value| T::try_from(value).ok());
        value.ok_or_else(|| start.error(format_args!("{digits:.32} cannot be {what}"), mend))
    }

    /// Skips spaces and comments, up to the end of the line.
    pub fn skip_spaces(&mut self) -> &mut Self {
        loop {
            self.take_while(|c| c != '\n' && c.is_whitespace());
            if self.eat("//") || self.eat("#") {
                self.skip_line();
            } else if let Some(comment) = self.rest().strip_prefix("/*")
                && let Some(length) = comment.find("*/")
            {
                self.at += length + "/**/".len();
            } else {
                return self;
            }
        }
    }

    pub fn skip_line(&mut self) {
        self.take_while(|c| c != '\n');
    }

    pub fn skip_lines(&mut self) -> &mut Self {
        while self.skip_spaces().eat("\n") {}
        self
    }

    /// Skips spaces, and returns whether an instruction's operands have ended.
    pub fn at_options(&mut self) -> bool {
        matches!(
            self.skip_spaces().rest().chars().next(),
            None | Some('\n' | ';' | '{')
        )
    }
}
