//! What was made up for a bare shader, and why its run may say little.

use std::collections::BTreeMap;
use std::fmt;

use eusim_run::Record;
use eusim_run::bare::{Assumed, Caution};
use eusim_run::sweep::Sweep;
use eusim_run::tune::Tuning;
use serde::Serialize;

use super::text::{Columns, percent};

/// The most values of one table, and the most characters of a value, that the terminal shows.
const MOST_VALUES: usize = 8;
const MOST_CHARACTERS: usize = 84;

#[derive(Serialize)]
pub struct MadeUp<'a> {
    assumed: &'a Assumed,
    cautions: &'a [Caution],
}

impl<'a> MadeUp<'a> {
    pub fn new(record: &'a Record) -> Option<Self> {
        Some(Self {
            assumed: record.assumed.as_ref()?,
            cautions: &record.cautions,
        })
    }

    pub fn of_values(assumed: &'a Assumed) -> Self {
        let cautions = &[];
        Self { assumed, cautions }
    }

    pub fn of_sweep(sweep: &'a Sweep) -> Option<Self> {
        Some(Self {
            assumed: sweep.assumed.as_ref()?,
            cautions: &sweep.cautions,
        })
    }

    pub fn of_tuning(tuning: &'a Tuning) -> Option<Self> {
        Some(Self {
            assumed: tuning.assumed.as_ref()?,
            cautions: &tuning.cautions,
        })
    }

    /// Each value as `--set` takes it.
    pub fn settings(&self) -> Vec<String> {
        let values = self.assumed.values.iter();
        Vec::from_iter(values.map(|(key, value)| format!("{key} = {value}")))
    }

    /// The notes, and how much code ran if that is not nearly all.
    pub fn notes(&self) -> Vec<String> {
        let executed = self.assumed.executed.filter(|&share| share < 0.9);
        let executed = executed.map(|share| {
            format!(
                "With these values, {} of a stage's code never ran.",
                percent(1.0 - share)
            )
        });
        self.assumed.notes.iter().cloned().chain(executed).collect()
    }

    pub fn write_cautions(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Caution { message, .. } in self.cautions {
            writeln!(f, "warning: this run says little: {message}")?;
        }
        match self.cautions {
            [] => Ok(()),
            _ => writeln!(f),
        }
    }

    pub fn write_assumed(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut tables = BTreeMap::<_, Vec<_>>::new();
        // Whole numbers and switches decide loops and branches, and so come first.
        let mut settings = Vec::from_iter(
            self.settings()
                .into_iter()
                .zip(self.assumed.values.values()),
        );
        settings.sort_by_key(|(setting, value)| {
            setting.starts_with("arguments.") && !value.is_integer() && !value.is_bool()
        });
        for (setting, _) in settings {
            let table = setting.split(['.', ' ']).next().unwrap_or_default();
            // The work and the state say the most, and the data is the longest.
            let is_data = ["arguments", "buffers"].contains(&table);
            let lines = tables.entry((is_data, table.to_owned())).or_default();
            lines.push(match setting.char_indices().nth(MOST_CHARACTERS) {
                Some((end, _)) => format!("{}…", &setting[..end]),
                None => setting,
            });
        }
        let mut lines = Vec::new();
        for ((_, table), mut own) in tables {
            if own.len() > MOST_VALUES + 1 {
                let more = own.split_off(MOST_VALUES).len();
                own.push(format!("and {more} more in [{table}]"));
            }
            lines.extend(own);
        }
        lines.extend(self.notes());
        lines.push(
            "`--set KEY=VALUE` changes one, and `run --write-scenario FILE.toml` writes them all."
                .into(),
        );
        let mut columns = Columns::new();
        columns.fact("Assumed", lines.join("\n"));
        write!(f, "\n{columns}")
    }
}
