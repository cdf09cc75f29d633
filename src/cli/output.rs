//! Standard output, as text or as JSON.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;

/// Rises when a key of the JSON changes its meaning or goes away.
pub const FORMAT: u32 = 1;

#[derive(Clone, Copy, clap::Args)]
pub struct Output {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Serialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    report: T,
}

impl Output {
    pub const JSON: Self = Self { json: true };

    pub fn json(report: &impl Serialize) -> Result<String> {
        let format = FORMAT;
        Ok(serde_json::to_string_pretty(&Versioned { format, report })? + "\n")
    }

    pub fn render(self, report: &(impl Display + Serialize)) -> Result<String> {
        match self.json {
            true => Self::json(report),
            false => Ok(report.to_string()),
        }
    }

    pub fn print(self, report: &(impl Display + Serialize)) -> Result<()> {
        write(self.render(report)?.as_bytes())
    }
}

pub fn write(bytes: &[u8]) -> Result<()> {
    match std::io::stdout().write_all(bytes) {
        // A reader such as `head` has seen enough.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}
