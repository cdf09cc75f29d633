//! The errors as tables: in `results.md`, and figure by figure as CSV.

use std::fs;

use anyhow::{Context, Result};

use super::measured::{Kind, Line, Part, Runs};
use super::score::{Point, Row, mean};
use crate::conformance::repository;

/// The marker before and after the generated tables in `results.md`.
const FENCE: &str = "<!-- cargo xtask validate -->\n";

fn median(errors: impl Iterator<Item = f64>) -> f64 {
    let mut errors = Vec::from_iter(errors);
    errors.sort_by(f64::total_cmp);
    (errors[(errors.len() - 1) / 2] + errors[errors.len() / 2]) / 2.0
}

/// A table row that sums up the chosen rows, or an empty string if none is chosen. The roofline
/// gets only its median, since it knows no latency, and its mean would be that of a few rows.
fn table_row(rows: &[Row], name: &str, is_chosen: impl Fn(&Line) -> bool) -> String {
    let chosen = || rows.iter().filter(|row| is_chosen(row.line));
    let count = chosen().count();
    if count == 0 {
        return String::new();
    }
    let lookalikes = chosen().filter(|row| row.line.runs == Runs::Lookalike);
    let lookalikes = lookalikes.count();
    let [own, _] = mean(chosen().map(|row| row.errors));
    let [middle, roofline] = [0, 1].map(|model| median(chosen().map(|row| row.errors[model])));
    let worst = chosen().map(|row| row.errors[0]).fold(0.0, f64::max);
    let errors = [own, middle, worst, roofline].map(|error| format!("{error:.1}%"));
    format!(
        "| {name} | {count} | {lookalikes} | {} |\n",
        errors.join(" | ")
    )
}

fn heading(name: &str) -> String {
    let columns = "Rows | Of them lookalikes | Mean | Median | Worst | The roofline's median";
    format!("| {name} | {columns} |\n|---|--:|--:|--:|--:|--:|--:|\n")
}

fn by_benchmark<'a>(rows: &'a [Row]) -> impl Iterator<Item = &'a [Row<'a>]> {
    rows.chunk_by(|a, b| a.line.benchmark == b.line.benchmark)
}

/// A table row in which each benchmark counts once, however many rows it has.
fn mean_by_benchmark(rows: &[Row]) -> String {
    let of_rows = |rows: &[Row]| mean(rows.iter().map(|row| row.errors));
    let [own, _] = mean(by_benchmark(rows).map(of_rows));
    format!("| **All, by benchmark** | | | {own:.1}% | | | |\n")
}

pub fn summary(rows: &[Row]) -> String {
    let mut text = heading("Absolute error")
        + &table_row(rows, "**All**", |_| true)
        + &mean_by_benchmark(rows)
        + &table_row(rows, "Devices in the fit", |line| line.part == Part::Fit)
        + &table_row(rows, "Held-out devices", |line| line.part == Part::HeldOut)
        + &table_row(rows, "Peak rates", |line| line.kind == Kind::Peak)
        + &table_row(rows, "All but peak rates", |line| line.kind != Kind::Peak);
    for alike in by_benchmark(rows) {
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
    put_in_results(FENCE, &format!("{}\n{}", summary(rows), cases(rows)))
}

/// Replaces what stands between two lines of `fence` in `results.md`.
pub fn put_in_results(fence: &str, tables: &str) -> Result<()> {
    let path = repository("validation/results.md");
    let text = fs::read_to_string(&path)?;
    let parts = text
        .split_once(fence)
        .and_then(|(before, rest)| Some((before, rest.split_once(fence)?.1)));
    let (before, after) =
        parts.with_context(|| format!("validation/results.md lacks two of {fence}"))?;
    Ok(fs::write(
        path,
        format!("{before}{fence}\n{tables}\n{fence}{after}"),
    )?)
}
