//! A sweep as CSV.

use serde_json::Value;

use super::result::{Measures, Sweep};

/// The columns after the axes and the measures.
const LAST: [&str; 13] = [
    "findings",
    "checksum",
    "best",
    "pareto",
    "status",
    "reason",
    "ranges",
    "turned_by",
    "turned_to",
    "hypothetical",
    "inexact",
    "differing_values",
    "largest_difference",
];

/// Escapes text that starts like a formula, which a spreadsheet would run, quoted or not.
#[doc(hidden)]
pub fn csv_text(text: &str) -> String {
    match text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']) {
        true => format!("'{text}"),
        false => text.to_owned(),
    }
}

/// The names of the fields of [`Measures`], in the order of their declaration.
fn measure_names() -> csv::Result<csv::StringRecord> {
    let mut bytes = Vec::new();
    csv::Writer::from_writer(&mut bytes).serialize(Measures::default())?;
    csv::Reader::from_reader(&bytes[..]).headers().cloned()
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => csv_text(text),
        other => other.to_string(),
    }
}

impl Sweep {
    /// A header, and a row for each point.
    pub fn to_csv(&self) -> String {
        let names = self.axes.iter().map(|axis| axis.name.as_str());
        let keys = measure_names().expect("each measure is a number");
        let header = names.clone().chain(&keys).chain(LAST).map(Value::from);
        let rows = self.points.iter().map(|point| {
            let measures = serde_json::json!(point.measures);
            let values = names.clone().map(|name| point.values.get(name).cloned());
            let mut row: Vec<Value> = values.map(Value::from).collect();
            row.extend(keys.iter().map(|key| measures[key].clone()));
            let (order, results) = (point.ranges.as_ref(), point.results.as_ref());
            let turn = order.and_then(|own| own.turns.first());
            row.extend([
                self.checked.then_some(point.findings.len()).into(),
                // Bare, a spreadsheet would take 00123e45 for a number.
                point.checksum.as_ref().map(|sum| format!("0x{sum}")).into(),
                point.best.into(),
                point.pareto.into(),
                point.status.name().into(),
                point.reason.clone().into(),
                order.map(|own| own.verdict.name()).into(),
                turn.map(|own| own.set.clone()).into(),
                turn.map(|own| own.rival.clone()).into(),
                point.hypothetical.into(),
                point.inexact.into(),
                results.map(|own| own.differing).into(),
                results.map_or(Value::Null, |own| match own.largest() {
                    None => 0.into(),
                    Some(largest) => largest.difference.map_or("inf".into(), Value::from),
                }),
            ]);
            row
        });
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in std::iter::once(header.collect()).chain(rows) {
            let written = writer.write_record(row.iter().map(cell));
            written.expect("the rows are equally long");
        }
        let bytes = writer.into_inner().expect("memory takes any write");
        String::from_utf8(bytes).expect("the cells are text")
    }
}
