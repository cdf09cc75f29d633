//! Tells when an `#include` adds nothing, because the header's guard is certain to be defined.
//!
//! Only the compiler evaluates conditions. So a header is left out only where an earlier copy
//! stands in a branch that encloses this place: if this place is compiled, so was that copy.
//!
//! A guarded header counts once towards the size limit, unless separate branches of `#if` include
//! it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// What follows `#name` on a line.
pub fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start();
    Some(rest.strip_prefix(name)?.trim())
}

/// One arm of an `#if`.
#[derive(Clone, PartialEq)]
struct Branch {
    id: usize,
    /// The macro of `#ifndef`.
    undefined: Option<String>,
    /// Whether the arm is a header's own guard, which either this copy or an earlier one takes.
    is_guard: bool,
}

/// A copy of a guarded header in the text.
struct Inclusion {
    guard: String,
    branches: Vec<usize>,
}

#[derive(Default)]
pub struct Guards {
    open: Vec<Branch>,
    branch_count: usize,
    inclusions: HashMap<PathBuf, Vec<Inclusion>>,
    /// The words of every `#define`'s name and of the compiler's options.
    defined: HashSet<String>,
    /// The next branch is the guard of the header that was just entered.
    expects_guard: bool,
}

impl Guards {
    pub fn new(options: &str) -> Self {
        let name = |word: &str| word.trim_start_matches("-D").to_owned();
        Self {
            defined: options.split([' ', '=']).map(name).collect(),
            ..Self::default()
        }
    }

    /// Follows a line of the text, without its comments.
    pub fn follow(&mut self, code: &str) {
        let is = |name| directive(code, name).is_some();
        if is("el") || is("endif") {
            self.open.pop();
        }
        if is("if") || is("el") {
            self.branch_count += 1;
            self.open.push(Branch {
                id: self.branch_count,
                undefined: tested_macro(code).map(str::to_owned),
                is_guard: std::mem::take(&mut self.expects_guard),
            });
        } else if let Some(name) = directive(code, "define").map(first_word) {
            self.defined.insert(name.to_owned());
        } else if let Some(name) = directive(code, "undef").map(first_word)
            && (self.inclusions.values().flatten()).any(|own| own.guard == name)
        {
            self.inclusions.clear();
        }
    }

    pub fn is_included(&self, header: &Path) -> bool {
        let is_open = |id: &usize| self.open.iter().any(|branch| branch.id == *id);
        let mut earlier = self.inclusions.get(header).into_iter().flatten();
        earlier.any(|inclusion| inclusion.branches.iter().all(is_open))
    }

    /// Notes that a header with this guard starts here.
    pub fn enter(&mut self, header: &Path, guard: &str) {
        // An `#ifndef` of the guard around the `#include` only repeats the header's own.
        let decides = |own: &&Branch| !own.is_guard && own.undefined.as_deref() != Some(guard);
        let branches = self.open.iter().filter(decides).map(|own| own.id).collect();
        let earlier = self.inclusions.entry(header.to_owned()).or_default();
        self.expects_guard = !earlier.is_empty() || !self.defined.contains(guard);
        let guard = guard.to_owned();
        earlier.push(Inclusion { guard, branches });
    }
}

fn first_word(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_');
    &text[..end.unwrap_or(text.len())]
}

/// The macro of `#ifndef NAME` or `#if !defined(NAME)`.
fn tested_macro(code: &str) -> Option<&str> {
    let name = directive(code, "ifndef").or_else(|| {
        let test = directive(code, "if")?.strip_prefix('!')?.trim_start();
        Some(test.strip_prefix("defined")?.trim_matches(['(', ')', ' ']))
    })?;
    (first_word(name) == name).then_some(name)
}

/// The macro of a header that lies wholly within an `#ifndef` whose macro it defines.
pub fn guard_of(code: &[String]) -> Option<&str> {
    let mut lines = code.iter().filter(|line| !line.trim().is_empty());
    let guard = tested_macro(lines.next()?)?;
    let (mut depth, mut is_defined) = (1, false);
    for line in lines {
        let is = |name| directive(line, name).is_some();
        if depth == 0 || (depth == 1 && is("el")) {
            return None;
        }
        is_defined |= depth == 1 && directive(line, "define").map(first_word) == Some(guard);
        depth += i32::from(is("if")) - i32::from(is("endif"));
    }
    (depth == 0 && is_defined).then_some(guard)
}
