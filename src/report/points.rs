//! A sweep as a table.

use std::fmt;

use eusim_run::sweep::{Changes, Measures, Point, Status, Sweep};
use indicatif::HumanCount;
use serde::Serialize;

use super::table::write_table;
use super::text::{count, percent};

/// The most points that the summary names under one heading.
const MOST_NAMED: usize = 20;

#[derive(Serialize)]
pub struct PointsReport<'a>(pub &'a Sweep);

type Cell = fn(&Measures) -> Option<String>;

const COLUMNS: [(&str, Cell); 10] = [
    ("Cycles", |m| Some(HumanCount(m.cycles?).to_string())),
    ("Instructions", |m| {
        Some(HumanCount(m.instructions).to_string())
    }),
    ("SIMD", |m| Some(m.simd.to_string())),
    ("Payload", |m| Some(format!("{} B", m.payload_bytes))),
    ("Peak", |m| Some(m.peak_registers.to_string())),
    ("GRFs", |m| Some(m.thread_registers.to_string())),
    ("Spills:fills", |m| {
        Some(format!("{}:{}", m.spills, m.fills))
    }),
    ("Threads/EU", |m| Some(m.threads_per_eu.to_string())),
    ("Occupancy", |m| m.occupancy.map(percent)),
    ("Limited by", |m| m.limiter.clone()),
];

fn mark(point: &Point) -> &'static str {
    match point.status {
        Status::Ok if point.best => "best",
        Status::Ok if point.pareto => "pareto",
        Status::Ok => "",
        other => other.name(),
    }
}

impl PointsReport<'_> {
    /// A header, and then each point.
    pub(super) fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        let Sweep { axes, points, .. } = self.0;
        let cell = |point: &Point, cell: Cell| point.measures.as_ref().and_then(cell);
        let mut columns = COLUMNS.to_vec();
        columns.retain(|&(_, own)| points.iter().any(|point| cell(point, own).is_some()));
        let names = axes.iter().map(|axis| axis.name.as_str());
        let header = names.chain(columns.iter().map(|&(name, _)| name));
        let header = header.chain(["Results", ""]).map(str::to_owned).collect();
        let rows = points.iter().map(move |point| {
            let cells = columns.iter().map(|&(_, own)| cell(point, own));
            let cells = cells.chain([point.checksum.clone()]);
            let labels = axes.iter().map(|axis| point.label(axis));
            labels
                .chain(cells.map(|cell| cell.unwrap_or_else(|| "-".to_owned())))
                .chain([mark(point).to_owned()])
                .collect()
        });
        std::iter::once(header).chain(rows)
    }

    fn write_named<'p>(
        &self,
        f: &mut fmt::Formatter<'_>,
        heading: &str,
        points: impl Iterator<Item = &'p Point>,
    ) -> fmt::Result {
        let points: Vec<_> = points.collect();
        if !points.is_empty() {
            writeln!(f, "\n{heading}")?;
        }
        for point in points.iter().take(MOST_NAMED) {
            let text = match (&point.reason, &point.measures) {
                (None, Some(measures)) => format!(
                    "{}, peak of {}",
                    count(measures.cycles.unwrap_or(0), "cycle"),
                    count(measures.peak_registers, "register")
                ),
                (reason, _) => reason.clone().unwrap_or_default(),
            };
            let text = text.trim_end().replace('\n', "\n      ");
            writeln!(f, "  {}: {text}", point.title(&self.0.axes))?;
        }
        if points.len() > MOST_NAMED {
            let more = points.len() - MOST_NAMED;
            writeln!(f, "  and {more} more, which --csv and --json give")?;
        }
        Ok(())
    }

    pub(super) fn verdict(&self) -> String {
        let Sweep { axes, points, .. } = self.0;
        let with = |status| points.iter().filter(|p| p.status == status).count();
        let (sound, ran) = (with(Status::Ok), points.len() - with(Status::Refused));
        let free = axes.iter().filter(|axis| axis.changes == Changes::Results);
        let free: Vec<_> = free.map(|axis| axis.name.as_str()).collect();
        let mut sums = points.iter().filter_map(|point| point.checksum.as_ref());
        let first = sums.next();
        let all = count(ran as u64, "point");
        if sound < ran {
            format!("FAILED at {} of the {all} that ran.", ran - sound)
        } else if sums.all(|sum| Some(sum) == first) {
            format!("Results are the same to the bit at the {all} that ran.")
        } else if free.is_empty() {
            format!("Results agree as far as the scenario asks at the {all} that ran.")
        } else if free.len() == axes.len() {
            "Each axis may change the results, so no two points were compared.".to_owned()
        } else {
            format!(
                "Results agree among points with the same {}.",
                free.join(" and ")
            )
        }
    }
}

impl fmt::Display for PointsReport<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Sweep {
            scenario,
            shard,
            points,
            ..
        } = self.0;
        let shard = shard.map_or(String::new(), |shard| format!(", shard {shard}"));
        let size = count(points.len() as u64, "point");
        writeln!(f, "{scenario}{shard}: {size}\n")?;
        write_table(f, self.rows())?;

        let best = || points.iter().filter(|point| point.best);
        let mut front: Vec<_> = points.iter().filter(|point| point.pareto).collect();
        if best().count() > 1 {
            self.write_named(f, "Best, for each piece of work", best())?;
        } else {
            self.write_named(f, "Best", best())?;
            front.sort_by_key(|point| point.measures.as_ref().map(|m| m.cycles));
            let heading = "Fewer registers, for more cycles";
            self.write_named(f, heading, front.into_iter().skip(1))?;
        }
        let headings = [
            (Status::Refused, "Refused"),
            (Status::Stopped, "Stopped"),
            (Status::Failed, "Failed"),
            (Status::Differs, "Different results"),
        ];
        for (status, heading) in headings {
            self.write_named(f, heading, points.iter().filter(|p| p.status == status))?;
        }
        writeln!(f, "\n{}", self.verdict())
    }
}
