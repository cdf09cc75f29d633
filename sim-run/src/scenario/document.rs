//! Merges a scenario's text and the command line into one table. Every value keeps its span, so
//! that an error names a line of the file or a `--set`.

use eusim_amd::Target;
use eusim_core::machine::{Alias, Machine};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::schema::Array;
use super::spelling;
use crate::error::{Cause, InputError, Locate, Location, Result, bail, invalid};

pub const FORMAT: u32 = 1;
/// Each entry of these tables is one value, even when it is written as a table.
pub const VALUE_TABLES: [&str; 2] = ["arguments", "relocations"];
/// The tables that are the driver's side of the payload's contract.
pub const DRIVER_TABLES: [&str; 2] = ["state", "push"];

/// The keys that decide how the rest is read.
#[derive(Deserialize)]
pub struct Header {
    format: Option<u32>,
    pub platform: Option<String>,
    /// The capture or AUB file that is run in place of a shader.
    pub capture: Option<String>,
    pub dispatch: Option<IgnoredAny>,
    /// Present if the keys that the scenario lacks are to be made up.
    pub invent: Option<IgnoredAny>,
    pub shader: Option<toml::Value>,
    pub rebind: Option<toml::Value>,
}

/// One key of the `[sweep]` table, with the dots that lead to it.
pub struct SweepEntry {
    pub key: String,
    pub value: toml::Value,
    pub location: Location,
}

/// What becomes of `none` for a key that is not there.
#[derive(Clone, Copy, PartialEq)]
enum Absent {
    Dropped,
    Kept,
}

#[derive(Clone)]
pub struct Document<'a> {
    text: &'a str,
    /// The text of each `--set`, and its line of TOML. The line is indented so far that its spans
    /// come after those of the file and of the earlier settings.
    settings: Vec<(&'a str, String)>,
    /// The keys that were made up, as TOML whose spans come after all others.
    invented: String,
}

impl<'a> Document<'a> {
    pub fn new(text: &'a str, settings: &'a [String]) -> Result<Self> {
        let (mut lines, mut end) = (Vec::new(), text.len());
        for setting in settings {
            let pair = setting.split_once('=').ok_or("write KEY=VALUE");
            let (key, value) = pair.at(Location::Option("set", setting.clone()))?;
            let value = spelling::setting(key, value);
            // A uniform's name is one key, though it has brackets and dots.
            let key = match key.trim().strip_prefix("arguments.") {
                Some(name) if name.contains('[') && !name.contains(['"', '\'']) => {
                    format!("arguments.{}", toml::Value::from(name))
                }
                _ => key.to_owned(),
            };
            let line = format!("{}{key} = {value}", " ".repeat(end + 1));
            end = line.len();
            lines.push((setting.as_str(), line));
        }
        Ok(Self {
            text,
            settings: lines,
            invented: String::new(),
        })
    }

    /// The document with made-up keys beneath its own.
    pub fn above(&self, keys: &toml::Table) -> Self {
        let last = self.settings.last();
        let end = last.map_or(self.text.len(), |(_, line)| line.len());
        Self {
            invented: format!("{}{keys}", " ".repeat(end + 1)),
            ..self.clone()
        }
    }

    /// The document without the settings of `[state]` and `[push]`, which are the driver's side.
    pub fn without_driver_settings(&self) -> Self {
        self.without_settings(&DRIVER_TABLES)
    }

    pub fn without_settings(&self, tables: &[&str]) -> Self {
        let mut document = self.clone();
        for table in tables {
            (document.settings).retain(|(setting, _)| !setting.trim_start().starts_with(table));
        }
        document
    }

    /// Reads the header, and checks its `format`.
    pub fn header(&self) -> Result<Header> {
        let header: Header =
            self.deserialize(self.with_settings(self.parse(self.text)?, Absent::Dropped)?)?;
        match header.format {
            Some(FORMAT) => Ok(header),
            Some(other) => bail!("`format` is {other}, and this eusim reads format {FORMAT}"),
            None => {
                let advice = format!("; start a scenario with `format = {FORMAT}`");
                Err(Cause::MissingKey("format", advice).into())
            }
        }
    }

    /// Reads the file's keys, overridden by its `[on.PLATFORM]` table and then by the settings.
    pub fn resolve<T: DeserializeOwned>(&self, platform: &str) -> Result<T> {
        self.settle(|absent| self.merged(platform, absent))
    }

    /// The entries of `[sweep]`, in the order in which they are written.
    pub fn sweep(&self) -> Result<Vec<SweepEntry>> {
        let mut table = self.with_settings(self.parse(self.text)?, Absent::Dropped)?;
        let Some(sweep) = table.remove("sweep") else {
            return Ok(Vec::new());
        };
        let sweep = into_table(sweep).ok_or("`sweep` must be a table, with a key for each axis")?;
        let mut leaves = Vec::new();
        flatten(sweep, "", &mut leaves);
        leaves.sort_by_key(|(_, value)| value.span().start);
        let entries = leaves.into_iter().map(|(key, value)| {
            Ok(SweepEntry {
                key,
                location: self.location(value.span().start),
                value: toml::Value::deserialize(value.into_deserializer())
                    .map_err(|error| self.describe(error))?,
            })
        });
        entries.collect()
    }

    /// `none` leaves a key out whether or not it was there, but does not hide a misspelt one.
    fn settle<'t, T: Deserialize<'t>>(
        &self,
        table: impl Fn(Absent) -> Result<DeTable<'t>>,
    ) -> Result<T> {
        match self.deserialize::<T>(table(Absent::Kept)?) {
            Err(error) if is_unknown_key(&error) => Err(error),
            _ => self.deserialize(table(Absent::Dropped)?),
        }
    }

    fn merged(&self, platform: &str, absent: Absent) -> Result<DeTable<'_>> {
        let mut table = self.parse(self.text)?;
        if let Some(on) = table.remove("on") {
            let misshapen = "`on` holds a table for each platform, as in [on.dg2.state]";
            for (name, changes) in into_table(on).ok_or(misshapen)? {
                let alias = Alias::find(name.get_ref()).filter(|alias| alias.product.is_none());
                let named = alias.map_or("", |alias| alias.machine);
                let amd = Target::named(name.get_ref()).map(Target::name);
                let named = amd.unwrap_or(named);
                if amd.is_none() && !Machine::NAMES.contains(&named) {
                    let all = [&Machine::NAMES[..], &Target::ALL.map(Target::name)]
                        .concat()
                        .join(", ");
                    let error = invalid!("`on.{name}` names no platform; the platforms are {all}");
                    return Err(error.at(self.location(name.span().start)));
                }
                let changes = into_table(changes).ok_or(misshapen)?;
                if named == platform {
                    merge(&mut table, changes, &[], absent);
                }
            }
        }
        if !self.invented.is_empty() {
            let own = std::mem::replace(&mut table, self.parse(&self.invented)?);
            merge(&mut table, own, &[], absent);
        }
        let mut table = self.with_settings(table, absent)?;
        for key in ["format", "platform", "capture", "sweep"] {
            table.remove(key);
        }
        Ok(table)
    }

    pub fn settings_alone<T: DeserializeOwned>(&self) -> Result<T> {
        self.settle(|absent| self.with_settings(DeTable::new(), absent))
    }

    fn with_settings<'t>(&'t self, mut table: DeTable<'t>, absent: Absent) -> Result<DeTable<'t>> {
        for (_, line) in &self.settings {
            merge(&mut table, self.parse(line)?, &[], absent);
        }
        Ok(table)
    }

    fn parse<'t>(&self, text: &'t str) -> Result<DeTable<'t>> {
        let table = DeTable::parse(text).map_err(|error| self.describe(error))?;
        Ok(table.into_inner())
    }

    fn deserialize<'t, T: Deserialize<'t>>(&self, table: DeTable<'t>) -> Result<T> {
        T::deserialize(Deserializer::from(Spanned::new(0..0, table)))
            .map_err(|error| self.describe(error))
    }

    fn describe(&self, error: toml::de::Error) -> InputError {
        match error.span().filter(|span| span.end > 0) {
            Some(span) => InputError::from(error).at(self.location(span.start)),
            None => error.into(),
        }
    }

    /// The line of the file, or the setting, in which a span starts.
    fn location(&self, at: usize) -> Location {
        if let Some(before) = self.text.as_bytes().get(..at) {
            return Location::Line(before.split(|&byte| byte == b'\n').count());
        }
        let setting = self.settings.iter().find(|(_, line)| at <= line.len());
        setting.map_or(Location::Invented, |(setting, _)| {
            Location::Option("set", (*setting).to_owned())
        })
    }
}

fn is_unknown_key(error: &InputError) -> bool {
    matches!(&*error.cause, Cause::Toml(error) if error.message().starts_with("unknown field `"))
}

fn into_table(value: Spanned<DeValue<'_>>) -> Option<DeTable<'_>> {
    match value.into_inner() {
        DeValue::Table(table) => Some(table),
        _ => None,
    }
}

/// Lists a table's values under their dotted keys. A range is one value, though it is a table.
fn flatten<'t>(table: DeTable<'t>, prefix: &str, leaves: &mut Vec<(String, Spanned<DeValue<'t>>)>) {
    for (key, value) in table {
        let (key, span) = (format!("{prefix}{key}"), value.span());
        match value.into_inner() {
            DeValue::Table(inner) if !inner.contains_key("from") && !inner.contains_key("to") => {
                flatten(inner, &(key + "."), leaves)
            }
            value => leaves.push((key, Spanned::new(span, value))),
        }
    }
}

fn merge<'t>(base: &mut DeTable<'t>, changes: DeTable<'t>, path: &[&str], absent: Absent) {
    // A new source for an array takes the place of the old one.
    let is_changed = |source: &&str| changes.contains_key(*source);
    if matches!(path, ["buffers" | "expect", _]) && Array::SOURCES.iter().any(is_changed) {
        for source in Array::SOURCES.iter().filter(|source| !is_changed(source)) {
            base.remove(*source);
        }
    }
    let whole = matches!(path, [table] if VALUE_TABLES.contains(table));
    for (key, change) in changes {
        let (name, span) = (key.get_ref().as_ref(), change.span());
        let old = base.get_mut(name).map(Spanned::get_mut);
        match (old, change.into_inner()) {
            (Some(DeValue::Table(old)), DeValue::Table(new)) if !whole => {
                merge(old, new, &[path, &[name]].concat(), absent)
            }
            (None, DeValue::Table(new)) if !whole && !new.is_empty() => {
                let mut made = DeTable::new();
                merge(&mut made, new, &[path, &[name]].concat(), absent);
                if !made.is_empty() {
                    base.insert(key, Spanned::new(span, DeValue::Table(made)));
                }
            }
            // The machine has its own meaning for `none`.
            (old, DeValue::String(word))
                if word == "none"
                    && path.first() != Some(&"machine")
                    && (old.is_some() || absent == Absent::Dropped) =>
            {
                base.remove(name);
            }
            (_, value) => {
                base.insert(key, Spanned::new(span, value));
            }
        }
    }
}
