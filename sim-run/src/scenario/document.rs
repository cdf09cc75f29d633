//! From a scenario's text and the command line to one table. Every value keeps its place, so that
//! an error names a line of the file or a `--set`.

use eusim_core::machine::Alias;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::schema::Array;
use super::spelling;

pub const FORMAT: u32 = 1;
/// Each entry of these tables is one value, even when it is written as a table.
const VALUE_TABLES: [&str; 2] = ["arguments", "relocations"];

/// The keys that decide how the rest is read.
#[derive(Deserialize)]
pub struct Header {
    format: Option<u32>,
    pub platform: Option<String>,
    /// The capture or AUB file that is run in place of a shader.
    pub capture: Option<String>,
    pub dispatch: Option<serde::de::IgnoredAny>,
}

/// One key of the `[sweep]` table, with the dots that lead to it.
pub struct SweepEntry {
    pub key: String,
    pub value: toml::Value,
    pub place: String,
}

/// What becomes of `none` for a key that is not there.
#[derive(Clone, Copy, PartialEq)]
enum Absent {
    Dropped,
    Kept,
}

pub struct Document<'a> {
    text: &'a str,
    /// Each `--set` as TOML, indented so that its spans come after the text and those before it.
    settings: Vec<(&'a str, String)>,
}

impl<'a> Document<'a> {
    pub fn new(text: &'a str, settings: &'a [String]) -> Result<Self, String> {
        let mut document = Self {
            text,
            settings: Vec::new(),
        };
        let mut end = text.len();
        for setting in settings {
            let (key, value) = setting
                .split_once('=')
                .ok_or_else(|| format!("`--set {setting}`: write KEY=VALUE"))?;
            let value = spelling::setting(key, value);
            let line = format!("{}{key} = {value}", " ".repeat(end + 1));
            end = line.len();
            document.settings.push((setting, line));
        }
        Ok(document)
    }

    /// Checks the version.
    pub fn header(&self) -> Result<Header, String> {
        let header: Header =
            self.deserialize(self.with_settings(self.parse(self.text)?, Absent::Dropped)?)?;
        match header.format {
            Some(FORMAT) => Ok(header),
            Some(other) => Err(format!(
                "`format` is {other}, and this eusim reads format {FORMAT}"
            )),
            None => Err(format!(
                "`format` is missing; start a scenario with `format = {FORMAT}`"
            )),
        }
    }

    /// The file, then its `[on.PLATFORM]` table, then the settings.
    pub fn resolve<T: serde::de::DeserializeOwned>(
        &self,
        platform: &str,
        platforms: &[&str],
    ) -> Result<T, String> {
        self.settle(|absent| self.merged(platform, platforms, absent))
    }

    /// In the order in which they are written.
    pub fn sweep(&self) -> Result<Vec<SweepEntry>, String> {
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
                place: self.place(value.span().start),
                value: toml::Value::deserialize(value.into_deserializer())
                    .map_err(|error| self.describe(&error))?,
            })
        });
        entries.collect()
    }

    /// `none` leaves a key out whether or not it was there, but does not hide a misspelt one.
    fn settle<'t, T: Deserialize<'t>>(
        &self,
        table: impl Fn(Absent) -> Result<DeTable<'t>, String>,
    ) -> Result<T, String> {
        match self.deserialize::<T>(table(Absent::Kept)?) {
            Err(error) if error.contains(": unknown field `") => Err(error),
            _ => self.deserialize(table(Absent::Dropped)?),
        }
    }

    fn merged(
        &self,
        platform: &str,
        platforms: &[&str],
        absent: Absent,
    ) -> Result<DeTable<'_>, String> {
        let mut table = self.parse(self.text)?;
        if let Some(on) = table.remove("on") {
            let misshapen =
                || "`on` holds a table for each platform, as in [on.dg2.state]".to_owned();
            for (name, changes) in into_table(on).ok_or_else(misshapen)? {
                let alias = Alias::find(name.get_ref()).filter(|alias| alias.product.is_none());
                let named = alias.map_or("", |alias| alias.machine);
                if !platforms.contains(&named) {
                    return Err(format!(
                        "{}: `on.{name}` names no platform; the platforms are {}",
                        self.place(name.span().start),
                        platforms.join(", ")
                    ));
                }
                let changes = into_table(changes).ok_or_else(misshapen)?;
                if named == platform {
                    merge(&mut table, changes, &[], absent);
                }
            }
        }
        let mut table = self.with_settings(table, absent)?;
        for key in ["format", "platform", "capture", "sweep"] {
            table.remove(key);
        }
        Ok(table)
    }

    pub fn settings_alone<T: serde::de::DeserializeOwned>(&self) -> Result<T, String> {
        self.settle(|absent| self.with_settings(DeTable::new(), absent))
    }

    fn with_settings<'t>(
        &'t self,
        mut table: DeTable<'t>,
        absent: Absent,
    ) -> Result<DeTable<'t>, String> {
        for (_, line) in &self.settings {
            merge(&mut table, self.parse(line)?, &[], absent);
        }
        Ok(table)
    }

    fn parse<'t>(&self, text: &'t str) -> Result<DeTable<'t>, String> {
        DeTable::parse(text)
            .map(Spanned::into_inner)
            .map_err(|error| self.describe(&error))
    }

    fn deserialize<'t, T: Deserialize<'t>>(&self, table: DeTable<'t>) -> Result<T, String> {
        T::deserialize(Deserializer::from(Spanned::new(0..0, table)))
            .map_err(|error| self.describe(&error))
    }

    fn describe(&self, error: &toml::de::Error) -> String {
        match error.span().filter(|span| span.end > 0) {
            Some(span) => format!("{}: {}", self.place(span.start), error.message()),
            None => error.message().to_owned(),
        }
    }

    fn place(&self, at: usize) -> String {
        if let Some(before) = self.text.as_bytes().get(..at) {
            return format!(
                "line {}",
                1 + before.iter().filter(|&&byte| byte == b'\n').count()
            );
        }
        let setting = self.settings.iter().find(|(_, line)| at <= line.len());
        format!("`--set {}`", setting.map_or("", |(setting, _)| setting))
    }
}

fn into_table(value: Spanned<DeValue<'_>>) -> Option<DeTable<'_>> {
    match value.into_inner() {
        DeValue::Table(table) => Some(table),
        _ => None,
    }
}

/// A range is one value, though it is written as a table.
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
    if matches!(path, ["buffers" | "expect", _])
        && Array::SOURCES
            .iter()
            .any(|&source| changes.contains_key(source))
    {
        for source in Array::SOURCES
            .into_iter()
            .filter(|&source| !changes.contains_key(source))
        {
            base.remove(source);
        }
    }
    let whole = matches!(path, [table] if VALUE_TABLES.contains(table));
    for (key, change) in changes {
        let (name, span) = (key.get_ref().as_ref(), change.span());
        match (
            base.get_mut(name).map(Spanned::get_mut),
            change.into_inner(),
        ) {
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
