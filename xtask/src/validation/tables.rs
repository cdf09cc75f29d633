//! The errors as tables: in the manual, and figure by figure as CSV.

use std::fs;

use anyhow::{Context, Result};

use super::measured::{Kind, Line, Part};
use super::score::{Point, Row, mean};
use crate::conformance::repository;

/// The marker before and after the generated tables in the manual.
const FENCE: &str = "<!-- cargo xtask validate -->\n";

/// A table row that sums up the chosen rows, or an empty string if none is chosen.
fn table_row(rows: &[Row], name: &str, is_chosen: impl Fn(&Line) -> bool) -> String {
    let chosen = || rows.iter().filter(|row| is_chosen(row.line));
    let [own, roofline] = mean(chosen().map(|row| row.errors));
    let worst = chosen().map(|row| row.errors[0]).fold(0.0, f64::max);
    match chosen().count() {
        0 => String::new(),
        count => format!("| {name} | {count} | {own:.1}% | {worst:.1}% | {roofline:.1}% |\n"),
    }
}

fn heading(name: &str) -> String {
    format!("| {name} | Rows | eusim | Its worst row | Roofline |\n|---|--:|--:|--:|--:|\n")
}

pub fn summary(rows: &[Row]) -> String {
    let mut text = heading("Mean absolute error")
        + &table_row(rows, "**All**", |_| true)
        + &table_row(rows, "Devices in the fit", |line| line.part == Part::Fit)
        + &table_row(rows, "Held-out devices", |line| line.part == Part::HeldOut)
        + &table_row(rows, "Peak rates", |line| line.kind == Kind::Peak)
        + &table_row(rows, "All but peak rates", |line| line.kind != Kind::Peak);
    for alike in rows.chunk_by(|a, b| a.line.benchmark == b.line.benchmark) {
        text += &table_row(alike, &format!("`{}`", alike[0].line.benchmark), |_| true);
    }
    text
}

fn cases(rows: &[Row]) -> String {
    let case = |rows: &[Row]| {
        let (benchmark, device) = rows[0].line.series();
        let part = if rows[0].line.part == Part::Fit {
            ""
        } else {
            ", held out"
        };
        table_row(rows, &format!("`{benchmark}` on `{device}`{part}"), |_| {
            true
        })
    };
    let cases = rows.chunk_by(|a, b| a.line.series() == b.line.series());
    heading("Case") + &String::from_iter(cases.map(case))
}

pub fn figures(points: &[Point]) -> Result<String> {
    let mut table = csv::Writer::from_writer(Vec::new());
    let names = "benchmark device metric unit measured simulated roofline error roofline_error";
    table.write_record(names.split(' '))?;
    for point in points {
        let line = point.line;
        let unit = if point.is_ratio { "ratio" } else { &line.unit };
        let words = [
            &line.benchmark.to_string(),
            &line.device,
            &line.metric,
            unit,
        ]
        .map(String::from);
        let figures = [point.measured, point.simulated, point.roofline].map(|n| format!("{n:.3}"));
        let errors = point.errors().map(|error| format!("{error:.1}%"));
        table.write_record(words.iter().chain(&figures).chain(&errors))?;
    }
    Ok(String::from_utf8(table.into_inner()?)?)
}

pub fn write(points: &[Point], rows: &[Row]) -> Result<()> {
    fs::write(repository("validation/simulated.csv"), figures(points)?)?;
    let path = repository("docs/timing.md");
    let text = fs::read_to_string(&path)?;
    let parts = text.split_once(FENCE).zip(text.rsplit_once(FENCE));
    let ((before, _), (_, after)) = parts.context("docs/timing.md has no place for the tables")?;
    let (summary, cases) = (summary(rows), cases(rows));
    Ok(fs::write(
        path,
        format!("{before}{FENCE}\n{summary}\n{cases}\n{FENCE}{after}"),
    )?)
}
