//! Undoes what terminals, CI systems, mail and web pages do to a log or to assembly. Every line
//! keeps its number, so that errors point into the user's file.
//!
//! The known prefixes are those of GitLab, GitHub Actions, dmesg, logcat and the journal. Any other
//! is removed if all lines share it.

mod escapes;
mod kind;
mod line;
mod prefix;
mod wrap;

pub(super) use kind::Kind;
use line::Line;
pub(super) use wrap::seems_wrapped;

/// Takes out escapes, colour codes, carriage returns, unusual spaces, prefixes, fences and wrapping.
pub fn clean(text: &str) -> String {
    let mut text = anstream::adapter::strip_str(&escapes::undo(text)).to_string();
    if !text.is_ascii() {
        text = text
            .replace(['\u{feff}', '\u{200b}', '\u{2060}', '\u{ad}'], "")
            .replace(|c: char| !c.is_ascii() && c.is_whitespace(), " ");
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines = text.split('\n').map(|line| Line {
        text: line.into(),
        width: line.chars().count(),
    });
    let mut lines: Vec<_> = lines.collect();
    prefix::strip(&mut lines);
    let is_log = lines.iter().any(|line| kind::is_of_log(&line.text));
    strip_fences(&mut lines, is_log);
    wrap::rejoin(&mut lines, is_log);
    let lines: Vec<_> = lines.iter().map(|line| &*line.text).collect();
    lines.join("\n")
}

/// Blanks Markdown's fences. A log's reader skips the prose around them, but assembly has no header
/// to find it by, so for assembly the prose is blanked too.
fn strip_fences(lines: &mut [Line], is_log: bool) {
    let is_fence = |line: &Line| {
        let text = line.text.trim_start();
        text.starts_with("```") || text.starts_with("~~~")
    };
    if !lines.iter().any(is_fence) {
        return;
    }
    // Code outside a pair of fences shows that they are not what sets the code apart.
    let mut is_inside = false;
    let outside: Vec<_> = lines
        .iter()
        .map(|line| {
            is_inside ^= is_fence(line);
            !is_inside
        })
        .collect();
    let mut prose = lines.iter().zip(&outside).filter(|(_, outside)| **outside);
    let drops_prose = !is_log && prose.all(|(line, _)| Kind::of(&line.text) != Kind::Code);
    for (line, is_outside) in lines.iter_mut().zip(outside) {
        if is_fence(line) || (drops_prose && is_outside) {
            line.text = "".into();
        }
    }
}
