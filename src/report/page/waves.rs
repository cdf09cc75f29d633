//! The page of a run on an AMD GPU.

use std::fmt;

use anyhow::Result;
use serde_json::json;

use super::{Heading, render};
use crate::report::{WaveListing, WaveRun};

struct Findings<'a>(&'a WaveRun<'a>);

impl fmt::Display for Findings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.write_findings(f)
    }
}

pub fn wave_page(heading: &Heading, report: &WaveRun, code: &WaveListing) -> Result<String> {
    let kernel = &report.dispatches[0].kernel;
    let assumed = report
        .made_up
        .iter()
        .flat_map(|own| own.settings().into_iter().chain(own.notes()));
    let page = json!({
        "heading": heading,
        "platform": null,
        "tiles": [],
        "title": kernel.title(),
        "results": report.results().cells(),
        "findings": Findings(report).to_string(),
        "registers": kernel.registers().cells(),
        "facts": report.facts().cells(),
        "assumed": Vec::from_iter(assumed),
        "code": code.to_string(),
    });
    render("waves.html", &page)
}
