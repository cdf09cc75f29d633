//! Strips what stands in front of every line: timestamps, quoting, and a logger's tags.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::kind::{Kind, statistics_column};
use super::line::Line;

/// How many lines are tried for a prefix.
const SAMPLED_LINES: usize = 200;

/// The prefixes of common tools, which may follow one another in any order.
const KNOWN: [&str; 9] = [
    // GitLab. `+` marks the rest of a line that the program wrote in pieces.
    r"\d{4}-\d\d-\d\dT[\d:.]+Z [0-9a-f]{2}[OE](?:[ +]|$)",
    // logcat, in its `threadtime` and `brief` formats.
    r"\d\d-\d\d [\d:.]+ +\d+ +\d+ [VDIWEF] [^:]*: ?",
    r"(?:\d\d-\d\d [\d:.]+ )?[VDIWEF]/[^:(]*\( *\d+\): ?",
    // The journal and syslog.
    r"(?:[A-Z][a-z]{2} +\d+ |\d{4}-\d\d-\d\dT)[\d:.+-]+ \S+ \S+\[\d+\]: ?",
    // A date and a time, or a time alone: GitHub Actions, Jenkins, `ts`.
    r"\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} +\d+ )?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?:? ?",
    // dmesg.
    r"\[ *\d+\.\d+\] ?",
    r" {0,3}>+(?: |$)",
    r"(?i:mesa)[\w-]*: (?:(?:info|debug|warning|error): ?)?",
    // CTest, and `grep -n`.
    r"\d+: ?",
];

static PATTERNS: LazyLock<[Regex; KNOWN.len()]> = LazyLock::new(|| KNOWN.map(at_start));

fn at_start(pattern: &str) -> Regex {
    Regex::new(&format!("^(?:{pattern})")).expect("the pattern is valid")
}

pub(super) fn strip(lines: &mut [Line]) {
    let (known, depth) = known_in(lines);
    if !known.is_empty() {
        let mut whole = 0;
        for index in 0..lines.len() {
            let text = &lines[index].text;
            let length = text.len() - without(text, &known, depth).0.len();
            let is_rest = text[..length].ends_with('+');
            cut(&mut lines[index], length);
            if is_rest && index > 0 {
                let rest = std::mem::take(&mut lines[index].text);
                lines[whole].text.to_mut().push_str(&rest);
                lines[whole].width += rest.chars().count();
            } else {
                whole = index;
            }
        }
    }
    if let Some(pattern) = learnt_from(lines) {
        for line in lines {
            cut(
                line,
                pattern.find(&line.text).map_or(0, |found| found.end()),
            );
        }
    }
}

fn cut(line: &mut Line, length: usize) {
    if length > 0 {
        line.text = line.text[length..].to_owned().into();
    }
}

/// Strips up to `depth` of the `allowed` prefixes. Returns the rest of the line, and the prefixes
/// that it had.
fn without<'a>(mut line: &'a str, allowed: &[usize], depth: usize) -> (&'a str, Vec<usize>) {
    let length = |line, index: usize| Some((index, PATTERNS[index].find(line)?.end()));
    let mut used = Vec::new();
    while used.len() < depth
        && let Some((index, length)) = allowed.iter().find_map(|&index| length(line, index))
    {
        used.push(index);
        line = &line[length..];
    }
    (line, used)
}

/// The known prefixes that hide one of Mesa's lines, and the most that stand on one line. No more
/// are stripped, since a wrapped line can start with `>` by chance.
fn known_in(lines: &[Line]) -> (Vec<usize>, usize) {
    let texts = lines.iter().map(|line| &*line.text);
    let is_landmark = |text: &&str| statistics_column(text).is_some();
    let is_log = texts.clone().any(|text| is_landmark(&text));
    let samples = texts.filter(|text| match is_log {
        true => is_landmark(text),
        false => text.contains('(') && !text.trim_start().starts_with(['/', '#']),
    });
    let (all, mut known): (Vec<_>, _) = ((0..KNOWN.len()).collect(), Vec::new());
    let mut depth = 0;
    let hidden = samples
        .take(SAMPLED_LINES)
        .filter(|text| Kind::of(text) == Kind::Other);
    for (rest, used) in hidden.map(|text| without(text, &all, usize::MAX)) {
        // In a log, `learnt_from` takes whatever follows the known prefixes.
        if is_log || Kind::of(rest) != Kind::Other {
            depth = depth.max(used.len());
            known.extend(used);
        }
    }
    known.sort_unstable();
    known.dedup();
    (known, depth)
}

/// Learns an unknown prefix from what stands before a line of statistics, with its numbers free to
/// vary. One of the next lines must have the prefix too, or it is only the program's unfinished
/// output.
fn learnt_from(lines: &[Line]) -> Option<Regex> {
    let (index, prefix) = lines.iter().enumerate().find_map(|(index, line)| {
        let prefix = &line.text[..statistics_column(&line.text)?];
        (!prefix.trim().is_empty() && prefix.len() < 200).then_some((index, prefix))
    })?;
    let pattern = at_start(&template(prefix));
    let matches = |line: &Line| pattern.is_match(&line.text);
    let is_shared = match prefix.trim_start().starts_with(['/', '#', '*']) {
        // Assembly may quote Mesa's header in a comment.
        true => lines
            .iter()
            .all(|line| matches(line) || Kind::of(&line.text) != Kind::Code),
        false => lines.iter().skip(index + 1).take(4).any(matches),
    };
    is_shared.then_some(pattern)
}

fn template(prefix: &str) -> String {
    let mut pattern = String::from(r"\s*");
    let words = prefix.trim().as_bytes();
    let class = |byte: &u8| (byte.is_ascii_alphanumeric(), byte.is_ascii_whitespace());
    for run in words.chunk_by(|a, b| class(a) == class(b)) {
        let run = String::from_utf8_lossy(run);
        if run.contains(|c: char| c.is_ascii_digit()) {
            pattern += r" *[[:alpha:]]*\d[[:alnum:]]*";
        } else if run.trim().is_empty() {
            pattern += r"\s+";
        } else {
            pattern += &regex_lite::escape(&run);
        }
    }
    if prefix.ends_with(char::is_whitespace) {
        pattern += r"(?:\s|$)";
    }
    pattern
}
