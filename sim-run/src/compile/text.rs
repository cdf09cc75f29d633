//! Puts a source's defines and included files into one text.
//!
//! A compiler sees that text alone, so it is all that the cache has to know, and GLSL gets
//! `#include` as OpenCL C has it.

use std::path::{Path, PathBuf};

use super::Source;
use crate::scenario::read_file;

const MOST_BYTES: usize = 16 << 20;
const MOST_NESTED: usize = 64;

#[derive(Default)]
pub struct Text {
    pub text: String,
    /// Where each line came from, as `FILE:LINE`.
    origins: Vec<String>,
    folders: Vec<PathBuf>,
    /// The files that are being included, by their canonical paths.
    open: Vec<PathBuf>,
    once: Vec<PathBuf>,
}

pub fn decode(bytes: &[u8]) -> Result<&str, String> {
    let text = str::from_utf8(bytes).map_err(|_| "this is not text in UTF-8")?;
    Ok(text.trim_start_matches('\u{feff}'))
}

/// What follows `#name` on a line.
pub fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start();
    Some(rest.strip_prefix(name)?.trim())
}

fn ends_in_comment(mut line: &str, mut in_comment: bool) -> bool {
    loop {
        let mark = if in_comment { "*/" } else { "/*" };
        match line.split_once(mark) {
            Some((before, after)) if in_comment || !before.contains("//") => line = after,
            _ => return in_comment,
        }
        in_comment = !in_comment;
    }
}

impl Text {
    /// `lines` are some of the source's, with their numbers.
    pub fn new<'a>(
        source: &Source,
        lines: impl Iterator<Item = (usize, &'a str)>,
    ) -> Result<Self, String> {
        let lines: Vec<_> = lines.collect();
        // In GLSL, nothing may come before the version.
        let version = lines
            .iter()
            .position(|(_, line)| directive(line, "version").is_some());
        let (head, body) = lines.split_at(version.map_or(0, |index| index + 1));
        let mut text = Self {
            folders: source.include_folders(),
            open: source.path.canonicalize().into_iter().collect(),
            ..Self::default()
        };
        text.add(source.path, head.iter().copied())?;
        for (name, value) in &source.choice.defines {
            let value = match value {
                toml::Value::String(text) => text.clone(),
                toml::Value::Boolean(on) => u8::from(*on).to_string(),
                toml::Value::Integer(_) | toml::Value::Float(_) => value.to_string(),
                _ => {
                    return Err(format!(
                        "`shader.defines.{name}` must be a number, a boolean or a string"
                    ));
                }
            };
            let line = format!("#define {name} {value}");
            text.push(
                &line.replace(['\r', '\n'], " "),
                format!("`shader.defines.{name}`"),
            )?;
        }
        text.add(source.path, body.iter().copied())?;
        Ok(text)
    }

    fn push(&mut self, line: &str, origin: String) -> Result<(), String> {
        self.text.extend([line, "\n"]);
        self.origins.push(origin);
        match self.text.len() > MOST_BYTES {
            true => Err(format!(
                "with what it includes, it is past the limit of {} MiB",
                MOST_BYTES >> 20
            )),
            false => Ok(()),
        }
    }

    fn add<'a>(
        &mut self,
        path: &Path,
        lines: impl Iterator<Item = (usize, &'a str)>,
    ) -> Result<(), String> {
        let mut in_comment = false;
        for (number, line) in lines {
            let origin = format!("{}:{number}", path.display());
            let directive = |name| directive(line, name).filter(|_| !in_comment);
            let included = directive("include").and_then(|rest| {
                let name = rest.strip_prefix(['"', '<'])?;
                name.split_once(['"', '>'])
            });
            if let Some((name, rest)) = included {
                self.include(path, name, &origin)?;
                self.push(rest, origin)?;
            } else if directive("pragma") == Some("once") {
                self.once.extend(self.open.last().cloned());
            } else if directive("extension").is_none_or(|name| !name.starts_with("GL_GOOGLE_")) {
                self.push(line, origin)?;
            }
            in_comment = ends_in_comment(line, in_comment);
        }
        Ok(())
    }

    fn include(&mut self, from: &Path, name: &str, origin: &str) -> Result<(), String> {
        let beside = from.with_file_name(name);
        let others = self.folders.iter().map(|folder| folder.join(name));
        let found = std::iter::once(beside).chain(others).find(|p| p.is_file());
        let Some(path) = found else {
            // Only the compiler knows whether a condition leaves the line out.
            let line = format!("#error {name} is not found: list its folder in shader.include");
            return self.push(&line, origin.to_owned());
        };
        let blame = |cause: String| format!("{origin}: {}: {cause}", path.display());
        let canonical = path.canonicalize().map_err(|e| blame(e.to_string()))?;
        // A file that includes itself has a guard, which would leave nothing of it.
        if self.open.contains(&canonical) || self.once.contains(&canonical) {
            return Ok(());
        }
        if self.open.len() > MOST_NESTED {
            return Err(blame(format!("includes nest more than {MOST_NESTED} deep")));
        }
        let bytes = read_file(&path, MOST_BYTES as u64).map_err(blame)?;
        self.open.push(canonical);
        self.add(&path, (1..).zip(decode(&bytes).map_err(blame)?.lines()))?;
        self.open.pop();
        Ok(())
    }

    /// A compiler's message in terms of the user's files. Clang starts a line with `NAME:12:`,
    /// and Mesa with `0:12(`.
    pub fn locate(&self, message: &str) -> String {
        let located = |line: &str| {
            let (name, rest) = line.split_once(':').filter(|(n, _)| !n.contains(' '))?;
            let (number, rest) = rest.split_at(rest.find([':', '('])?);
            let origin = self
                .origins
                .get(number.parse::<usize>().ok()?.checked_sub(1)?)?;
            (!name.ends_with(".h")).then(|| format!("{origin}{rest}"))
        };
        let lines = message.trim().lines();
        let lines = lines.map(|line| located(line).unwrap_or_else(|| line.to_owned()));
        lines.collect::<Vec<_>>().join("\n")
    }
}
