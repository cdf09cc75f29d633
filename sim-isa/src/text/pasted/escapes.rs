//! Undoes the encodings of web pages and of mail.

use std::borrow::Cow;

/// What HTML's escaping makes of a log's characters. `&amp;` is last, so that the `&` it yields
/// starts no other entity.
const ENTITIES: [(&str, &str); 7] = [
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&#39;", "'"),
    ("&#x27;", "'"),
    ("&nbsp;", " "),
    ("&amp;", "&"),
];

/// Quoted-printable text breaks a line with `=` by column 76 (RFC 2045), so most of the lines that
/// reach this column end with one.
const NEAR_MARGIN: usize = 70;

pub(super) fn undo(text: &str) -> Cow<'_, str> {
    let mut text = match is_quoted_printable(text) {
        true => Cow::Owned(decode_quoted_printable(text)),
        false => Cow::Borrowed(text),
    };
    // A shader's name may have an entity in it, but then the regions are in plain angle brackets.
    let count = |pattern| text.matches(pattern).count();
    let is_escaped = count("&lt;") + count("&nbsp;") > count("<");
    for (entity, character) in ENTITIES {
        if is_escaped && text.contains(entity) {
            text = text.replace(entity, character).into();
        }
    }
    text
}

fn is_quoted_printable(text: &str) -> bool {
    let long = text.lines().filter(|line| line.len() >= NEAR_MARGIN);
    let is_broken = |line: &&str| line.ends_with('=') && !line.contains("==");
    let broken = long.clone().filter(is_broken).count();
    broken > 1 && 2 * broken > long.count()
}

/// Decodes quoted-printable text. Blank lines follow a line that was joined, so that later lines
/// keep their numbers.
fn decode_quoted_printable(text: &str) -> String {
    let (mut bytes, mut line_ends) = (Vec::new(), 0);
    for line in text.lines() {
        let broken = line.strip_suffix('=');
        let mut parts = broken.unwrap_or(line).split('=');
        bytes.extend(parts.next().unwrap_or("").bytes());
        for part in parts {
            match part.get(..2).map(|digits| u8::from_str_radix(digits, 16)) {
                Some(Ok(byte)) => bytes.extend([byte].into_iter().chain(part[2..].bytes())),
                _ => bytes.extend("=".bytes().chain(part.bytes())),
            }
        }
        line_ends += 1;
        if broken.is_none() {
            bytes.extend(std::iter::repeat_n(b'\n', std::mem::take(&mut line_ends)));
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
