//! Puts a source's defines and included files into one text.
//!
//! A compiler sees that text alone, so it is all that the cache has to know, and GLSL gets
//! `#include` as OpenCL C has it.

use std::path::{Path, PathBuf};

use super::Source;
use super::guards::{Guards, guard_of};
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
    /// The headers with `#pragma once`. Each gets a guard that is named after its place here.
    once: Vec<PathBuf>,
    guards: Guards,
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

/// The line without its comments. `in_comment` carries a `/* */` from line to line.
fn without_comments(mut line: &str, in_comment: &mut bool) -> String {
    let mut code = String::new();
    loop {
        let mark = if *in_comment { "*/" } else { "/*" };
        let (before, after) = line
            .split_once(mark)
            .map_or((line, None), |(a, b)| (a, Some(b)));
        if !*in_comment {
            if let Some((before, _)) = before.split_once("//") {
                return code + before;
            }
            code.extend([before, " "]);
        }
        let Some(after) = after else { return code };
        (line, *in_comment) = (after, !*in_comment);
    }
}

fn is_pragma_once(code: &str) -> bool {
    directive(code, "pragma") == Some("once")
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
            guards: Guards::new(source.choice.options.as_deref().unwrap_or("")),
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
            text.guards.follow(&line);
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
            let mut ends_in_comment = in_comment;
            let code = without_comments(line, &mut ends_in_comment);
            self.guards.follow(&code);
            let included = directive("include").and_then(|rest| {
                let name = rest.strip_prefix(['"', '<'])?;
                name.split_once(['"', '>'])
            });
            if let Some((name, rest)) = included {
                self.include(path, name, &origin)?;
                self.push(rest, origin)?;
            } else if is_pragma_once(&code) {
                // A comment that starts or ends on this line has to stay.
                self.push(
                    &line
                        .replacen('#', "", 1)
                        .replacen("pragma", "", 1)
                        .replacen("once", "", 1),
                    origin,
                )?;
            } else if directive("extension").is_none_or(|name| !name.starts_with("GL_GOOGLE_")) {
                self.push(line, origin)?;
            }
            in_comment = ends_in_comment;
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
        if self.open.contains(&canonical) || self.guards.is_included(&canonical) {
            return Ok(());
        }
        if self.open.len() > MOST_NESTED {
            return Err(blame(format!("includes nest more than {MOST_NESTED} deep")));
        }
        let bytes = read_file(&path, MOST_BYTES as u64).map_err(blame)?;
        let text = decode(&bytes).map_err(blame)?;
        let mut in_comment = false;
        let code = text
            .lines()
            .map(|line| without_comments(line, &mut in_comment));
        let code: Vec<_> = code.collect();
        let made =
            (code.iter().any(|line| is_pragma_once(line))).then(|| self.once_guard(&canonical));
        if let Some(guard) = made.as_deref().or(guard_of(&code)) {
            self.guards.enter(&canonical, guard);
        }
        let opening = made
            .iter()
            .map(|guard| [format!("#ifndef {guard}"), format!("#define {guard}")]);
        let opening: Vec<_> = opening.flatten().collect();
        let lines = opening.iter().map(|line| (1, line.as_str()));
        let lines = lines.chain((1..).zip(text.lines()));
        self.open.push(canonical);
        self.add(&path, lines.chain(made.map(|_| (code.len(), "#endif"))))?;
        self.open.pop();
        Ok(())
    }

    fn once_guard(&mut self, header: &Path) -> String {
        let known = self.once.iter().position(|own| own == header);
        let index = known.unwrap_or(self.once.len());
        self.once.extend(known.is_none().then(|| header.to_owned()));
        format!("EUSIM_PRAGMA_ONCE_{index}")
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

#[cfg(test)]
mod tests {
    use super::*;

    /// How many copies of `h0` the text of `main` has.
    fn copies(main: &str, headers: &[String]) -> usize {
        let folder = tempfile::tempdir().unwrap();
        for (index, header) in headers.iter().enumerate() {
            let marked = header.replace("BODY", &format!("int h{index};"));
            std::fs::write(folder.path().join(format!("h{index}")), marked).unwrap();
        }
        let mut text = Text::default();
        let lines = (1..).zip(main.lines());
        text.add(&folder.path().join("main"), lines).unwrap();
        text.text.matches("int h0;").count()
    }

    #[test]
    fn headers_that_all_include_each_other_appear_once() {
        for form in [
            "/* Licence\n*/\n#ifndef NAME // guard\n#define NAME\nINCLUDES\nBODY\n#endif /* NAME */\n",
            "#if !defined(NAME)\n#define NAME 1\n#if A\n#else\n#endif\nINCLUDES\nBODY\n#endif",
            "#pragma once // guard\nINCLUDES\nBODY",
        ] {
            let header = |index| {
                let includes = (0..index)
                    .rev()
                    .map(|lower| format!("#include \"h{lower}\"\n"));
                form.replace("NAME", &format!("H{index}"))
                    .replace("INCLUDES", &includes.collect::<String>())
            };
            let headers: Vec<_> = (0..40).map(header).collect();
            assert_eq!(copies("#include \"h39\"\n#include \"h0\"", &headers), 1);
        }
    }

    #[test]
    fn a_copy_that_the_compiler_may_need_stays() {
        let guarded = "#ifndef H\n#define H\nBODY\n#endif";
        for (main, header) in [
            ("#if A\nINCLUDE\n#endif\nINCLUDE", guarded),
            (
                "#if A\nINCLUDE\n#else\nINCLUDE\n#endif",
                "#pragma once\nBODY",
            ),
            ("INCLUDE\n#undef H\nINCLUDE", guarded),
            ("INCLUDE\nINCLUDE", "#ifndef H\n#define H\n#endif\nBODY"),
            (
                "INCLUDE\nINCLUDE",
                "#ifndef H\n#define H\n#else\nBODY\n#endif",
            ),
            ("INCLUDE\nINCLUDE", "#ifndef H\nBODY\n#endif"),
        ] {
            let main = main.replace("INCLUDE", "#include \"h0\"");
            assert_eq!(copies(&main, &[header.to_owned()]), 2, "{main} {header}");
        }
    }
}
