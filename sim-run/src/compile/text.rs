//! Puts a source's defines and included files into one text.
//!
//! A compiler sees that text alone, so it is all that the cache has to know, and GLSL gets
//! `#include` as OpenCL C has it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;

use super::guards::{Guards, directive, guard_of};
use super::source::{ShaderChoice, Source};
use crate::error::{Locate, Location, Result, bail, ensure, invalid};
use crate::file::read_file;

const MOST_BYTES: usize = 16 << 20;
const MOST_NESTED: usize = 64;

#[derive(Default)]
pub struct Text {
    pub text: String,
    /// Where each line came from, as `FILE:LINE`.
    origins: Vec<String>,
    /// The contents of the source and of each included file, by their names in `origins`.
    pub files: BTreeMap<String, Arc<str>>,
    folders: Vec<PathBuf>,
    /// The files that are being included, by their canonical paths.
    open: Vec<PathBuf>,
    /// The headers with `#pragma once`. Each gets a guard that is named after its index here.
    once: Vec<PathBuf>,
    guards: Guards,
}

/// A source as a compiler takes it, however it was saved or pasted. Lines keep their numbers. A byte of
/// another encoding can only be in a comment, where it does no harm.
pub fn decode(bytes: &[u8]) -> Result<String> {
    ensure!(
        !bytes.contains(&0),
        "this is not text in UTF-8; if it is UTF-16, save it again as UTF-8"
    );
    let text = String::from_utf8_lossy(bytes).replace(['\u{feff}', '\u{200b}'], "");
    let text = text
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\u{a0}', " ");
    let mut lines = text
        .lines()
        .map(|line| if line.starts_with("```") { "" } else { line });
    Ok(lines.join("\n"))
}

/// The line without its comments. `in_comment` carries a `/* */` from line to line.
fn without_comments(mut line: &str, in_comment: &mut bool) -> String {
    let mut code = String::new();
    loop {
        let mark = if *in_comment { "*/" } else { "/*" };
        let split = line.split_once(mark);
        let before = split.map_or(line, |(before, _)| before);
        if !*in_comment {
            if let Some((before, _)) = before.split_once("//") {
                return code + before;
            }
            code.extend([before, " "]);
        }
        let Some((_, after)) = split else { return code };
        (line, *in_comment) = (after, !*in_comment);
    }
}

fn is_pragma_once(code: &str) -> bool {
    directive(code, "pragma") == Some("once")
}

impl Text {
    /// Expands some `lines` of the source, which come with their numbers.
    pub fn new(source: &Source, lines: &[(usize, &str)]) -> Result<Self> {
        Self::of_file(
            (source.path, source.bytes),
            source.folder,
            source.choice,
            lines,
        )
    }

    /// The same for a file of a scenario in `folder`, whichever machine it is for.
    pub fn of_file(
        (path, bytes): (&Path, &[u8]),
        folder: &Path,
        choice: &ShaderChoice,
        lines: &[(usize, &str)],
    ) -> Result<Self> {
        // In GLSL, nothing may come before the version.
        let is_version = |(_, line): &(usize, &str)| directive(line, "version").is_some();
        let version = lines.iter().position(is_version);
        let (head, body) = lines.split_at(version.map_or(0, |index| index + 1));
        let folders = choice.include.iter();
        let mut text = Self {
            folders: folders.map(|name| folder.join(name)).collect(),
            open: path.canonicalize().into_iter().collect(),
            guards: Guards::new(choice.options.as_deref().unwrap_or("")),
            ..Self::default()
        };
        (text.files).insert(path.display().to_string(), decode(bytes)?.into());
        text.add(path, head.iter().copied())?;
        for (name, value) in &choice.defines {
            let value = match value {
                toml::Value::String(text) => text.clone(),
                toml::Value::Boolean(on) => u8::from(*on).to_string(),
                toml::Value::Integer(_) | toml::Value::Float(_) => value.to_string(),
                _ => bail!("`shader.defines.{name}` must be a number, a boolean or a string"),
            };
            let line = format!("#define {name} {value}");
            text.guards.follow(&line);
            let origin = format!("`shader.defines.{name}`");
            text.push(&line.replace(['\r', '\n'], " "), origin)?;
        }
        text.add(path, body.iter().copied())?;
        Ok(text)
    }

    fn push(&mut self, line: &str, origin: String) -> Result<()> {
        self.text.extend([line, "\n"]);
        self.origins.push(origin);
        let most = MOST_BYTES >> 20;
        ensure!(
            self.text.len() <= MOST_BYTES,
            OverLimit,
            "with what it includes, it is past the limit of {most} MiB"
        );
        Ok(())
    }

    fn add<'a>(
        &mut self,
        path: &Path,
        lines: impl Iterator<Item = (usize, &'a str)>,
    ) -> Result<()> {
        let mut in_comment = false;
        for (number, line) in lines {
            let origin = format!("{}:{number}", path.display());
            let directive = |name| directive(line, name).filter(|_| !in_comment);
            let mut ends_in_comment = in_comment;
            let code = without_comments(line, &mut ends_in_comment);
            self.guards.follow(&code);
            let included = directive("include").and_then(|rest| rest.strip_prefix(['"', '<']));
            let included = included.and_then(|name| name.split_once(['"', '>']));
            if let Some((name, rest)) = included {
                self.include(path, name, &origin)?;
                self.push(rest, origin)?;
            } else if is_pragma_once(&code) {
                // A comment that starts or ends on this line has to stay.
                let drop = |line: String, word: &&str| line.replacen(word, "", 1);
                let rest = ["#", "pragma", "once"].iter().fold(line.to_owned(), drop);
                self.push(&rest, origin)?;
            } else if directive("extension").is_none_or(|name| !name.starts_with("GL_GOOGLE_")) {
                self.push(line, origin)?;
            }
            in_comment = ends_in_comment;
        }
        Ok(())
    }

    fn include(&mut self, from: &Path, name: &str, origin: &str) -> Result<()> {
        let beside = from.with_file_name(name);
        let others = self.folders.iter().map(|folder| folder.join(name));
        let found = std::iter::once(beside).chain(others).find(|p| p.is_file());
        let Some(path) = found else {
            // Only the compiler knows whether a condition leaves the line out.
            let line = format!("#error {name} is not found: list its folder in shader.include");
            return self.push(&line, origin.to_owned());
        };
        let here = || Location::Include(origin.to_owned(), path.clone());
        let canonical = path.canonicalize().at(here())?;
        // A file that includes itself has a guard, which would leave nothing of it.
        if self.open.contains(&canonical) || self.guards.is_included(&canonical) {
            return Ok(());
        }
        if self.open.len() > MOST_NESTED {
            return Err(
                invalid!(OverLimit, "includes nest more than {MOST_NESTED} deep").at(here()),
            );
        }
        let bytes = read_file(&path, MOST_BYTES as u64).at(here())?;
        let text = decode(&bytes).at(here())?;
        self.files
            .insert(path.display().to_string(), text.as_str().into());
        let mut in_comment = false;
        let uncommented = |line| without_comments(line, &mut in_comment);
        let code: Vec<_> = text.lines().map(uncommented).collect();
        let made =
            (code.iter().any(|line| is_pragma_once(line))).then(|| self.once_guard(&canonical));
        if let Some(guard) = made.as_deref().or(guard_of(&code)) {
            self.guards.enter(&canonical, guard);
        }
        let opening = (made.as_ref()).map(|guard| format!("#ifndef {guard}\n#define {guard}"));
        let lines = opening
            .iter()
            .flat_map(|own| own.lines())
            .map(|line| (1, line));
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

    /// The file and the line that the text's line `number` came from, unless that is a define.
    pub fn origin(&self, number: u32) -> Option<(&str, u32)> {
        let origin = self.origins.get(number.checked_sub(1)? as usize)?;
        let (file, number) = origin.rsplit_once(':')?;
        Some((file, number.parse().ok()?))
    }

    /// A compiler's message in terms of the user's files. Clang starts a line with `NAME:12:`,
    /// and Mesa with `0:12(`.
    pub fn locate(&self, message: &str) -> String {
        let located = |line: &str| {
            let (name, rest) = line.split_once(':').filter(|(n, _)| !n.contains(' '))?;
            let (number, rest) = rest.split_at(rest.find([':', '('])?);
            let index = number.parse::<usize>().ok()?.checked_sub(1)?;
            let origin = self.origins.get(index)?;
            (!name.ends_with(".h")).then(|| format!("{origin}{rest}"))
        };
        let lines = message.trim().lines();
        let mut lines = lines.map(|line| located(line).unwrap_or_else(|| line.to_owned()));
        lines.join("\n")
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
