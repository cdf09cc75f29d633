//! A sweep as a table.

use std::cmp::Reverse;
use std::fmt;

use eusim_run::ranges::{Order, TIE, Verdict};
use eusim_run::sweep::{Changes, Measures, Point, Status, Sweep};
use indicatif::HumanCount;
use serde::Serialize;

use super::assumed::MadeUp;
use super::ranges::Wording;
use super::results::{hardware, largest_difference};
use super::table::write_table;
use super::text::{count, duration, percent};

/// The most points that the summary names under one heading.
const MOST_NAMED: usize = 20;

#[derive(Serialize)]
pub struct PointsReport<'a>(pub &'a Sweep);

type Cell = fn(&Measures) -> Option<String>;

const COLUMNS: [(&str, Cell); 11] = [
    ("Time", |m| m.seconds.map(duration)),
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

type PointCell = fn(&Point) -> Option<String>;

const LAYOUT_COLUMNS: [(&str, PointCell); 2] = [
    ("Hardware", |point| hardware(point.hypothetical)),
    ("Largest difference", |point| {
        largest_difference(point.results.as_ref()?, point.inexact)
    }),
];

fn mark(point: &Point) -> &'static str {
    match point.status {
        Status::Ok if point.best => "best",
        Status::Ok if point.tied => "tied",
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
        // At one clock, time would only repeat the cycles.
        let mut columns = COLUMNS[usize::from(self.0.clocks_mhz().is_none())..].to_vec();
        columns.retain(|&(_, own)| points.iter().any(|point| cell(point, own).is_some()));
        let names = axes.iter().map(|axis| axis.name.as_str());
        let header = names.chain(columns.iter().map(|&(name, _)| name));
        let has_ranges = points.iter().any(|point| point.ranges.is_some());
        let header = header.chain(has_ranges.then_some("Ranges"));
        let mut of_layouts = LAYOUT_COLUMNS.to_vec();
        of_layouts.retain(|(_, cell)| points.iter().any(|point| cell(point).is_some()));
        let header = header.chain(of_layouts.iter().map(|&(name, _)| name));
        let header = header.chain(["Results", ""]).map(str::to_owned).collect();
        let rows = points.iter().map(move |point| {
            let cells = columns.iter().map(|&(_, own)| cell(point, own));
            let verdict = point.ranges.as_ref().map(|own| own.verdict.name().into());
            let cells = cells.chain(has_ranges.then_some(verdict));
            let cells = cells.chain(of_layouts.iter().map(|(_, cell)| cell(point)));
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
        let is_by_time = self.0.clocks_mhz().is_some();
        if !points.is_empty() {
            writeln!(f, "\n{heading}")?;
        }
        for point in points.iter().take(MOST_NAMED) {
            let text = match (&point.reason, &point.measures) {
                (None, Some(measures)) => format!(
                    "{}, peak of {}",
                    match measures.seconds.filter(|_| is_by_time) {
                        Some(seconds) => duration(seconds),
                        None => count(measures.cycles.unwrap_or(0), "cycle"),
                    },
                    count(measures.peak_registers, "register")
                ),
                (reason, _) => reason.clone().unwrap_or_default(),
            };
            let mut text = text.trim_end().replace('\n', "\n      ");
            if point.hypothetical && point.reason.is_none() {
                text += ", on HYPOTHETICAL hardware";
            }
            writeln!(f, "  {}: {text}", point.title(&self.0.axes))?;
        }
        if points.len() > MOST_NAMED {
            let more = points.len() - MOST_NAMED;
            writeln!(f, "  and {more} more, which --csv and --json give")?;
        }
        Ok(())
    }

    /// The winners that were tested over the estimates' ranges. If they are too many to name, those
    /// whose order does not hold come first.
    pub(super) fn tested(&self) -> (Vec<(String, &Order)>, usize) {
        let Sweep { axes, points, .. } = self.0;
        let tested = points.iter();
        let tested = tested.filter_map(|own| Some((own.ranges.as_ref()?, own)));
        let mut tested = Vec::from_iter(tested.map(|(order, own)| (own.title(axes), order)));
        let more = tested.len().saturating_sub(MOST_NAMED);
        if more > 0 {
            tested.sort_by_key(|(_, own)| matches!(own.verdict, Verdict::Holds | Verdict::Tie));
            tested.truncate(MOST_NAMED);
        }
        (tested, more)
    }

    fn write_ranges(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = "\nOver the ranges of the machine's estimates";
        match self.tested() {
            (tested, _) if tested.is_empty() => Ok(()),
            (tested, _) if tested.len() == 1 => {
                let lines = Wording::of_points(tested[0].1).lines();
                writeln!(f, "{heading}\n  {}", lines.join("\n  "))
            }
            (tested, more) => {
                writeln!(
                    f,
                    "{heading}, each on its own; a tie is within {}%",
                    100.0 * TIE
                )?;
                for (title, order) in tested {
                    let text = Wording::of_points(order).brief();
                    writeln!(f, "  {title}: {}", text.replace('\n', "\n      "))?;
                }
                match more {
                    0 => Ok(()),
                    _ => writeln!(f, "  and {more} more, which --csv and --json give"),
                }
            }
        }
    }

    /// Says that points are ranked by time, where that is not the order of their cycles.
    pub(super) fn clock_note(&self) -> Option<String> {
        let (slowest, fastest) = self.0.clocks_mhz()?;
        Some(format!(
            "The clocks differ, from {slowest} to {fastest} MHz, so points are ranked by time, not by cycles."
        ))
    }

    /// Whether the results agree, and how far those of inexact layouts are off.
    pub(super) fn verdict(&self) -> String {
        let Sweep { axes, points, .. } = self.0;
        let inexact = points.iter().filter(|point| point.inexact);
        let outputs = inexact.filter_map(|own| Some((own, own.results.as_ref()?.outputs.first()?)));
        let Some((point, output)) = outputs.max_by(|a, b| a.1.largest.by_size(&b.1.largest)) else {
            return self.agreement(|_| true);
        };
        let rounding = format!(
            "Inexact layouts change the results. The largest difference, with {}, is {output}.",
            point.title(axes)
        );
        let is_exact = |point: &Point| !point.inexact;
        let exact = points
            .iter()
            .filter(|own| is_exact(own) && own.status == Status::Ok);
        match (self.0.passed(), exact.count()) {
            (false, _) => format!("{rounding}\n{}", self.agreement(|_| true)),
            (_, 0 | 1) => rounding,
            _ => format!(
                "{rounding}\nOf the other points: {}",
                self.agreement(is_exact)
            ),
        }
    }

    fn agreement(&self, is_counted: impl Fn(&Point) -> bool) -> String {
        let Sweep { axes, points, .. } = self.0;
        let points = Vec::from_iter(points.iter().filter(|point| is_counted(point)));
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
        let made_up = MadeUp::of_sweep(self.0);
        made_up.iter().try_for_each(|own| own.write_cautions(f))?;
        writeln!(f, "{scenario}{shard}: {size}\n")?;
        write_table(f, self.rows())?;

        let best = || points.iter().filter(|point| point.best);
        let mut front: Vec<_> = points.iter().filter(|point| point.pareto).collect();
        let tied = points.iter().filter(|point| point.tied);
        if best().count() > 1 {
            self.write_named(f, "Best, for each piece of work", best())?;
            self.write_named(f, "Tied with the best of their work", tied)?;
        } else {
            self.write_named(f, "Best", best())?;
            self.write_named(f, "Tied with it", tied)?;
            front.sort_by_key(|point| Reverse(point.measures.as_ref().map(|m| m.peak_registers)));
            let heading = match self.0.clocks_mhz() {
                Some(_) => "Fewer registers, for more time",
                None => "Fewer registers, for more cycles",
            };
            self.write_named(f, heading, front.into_iter().skip(1))?;
        }
        self.write_ranges(f)?;
        let headings = [
            (Status::Refused, "Refused"),
            (Status::Stopped, "Stopped"),
            (Status::Failed, "Failed"),
            (Status::Differs, "Different results"),
        ];
        for (status, heading) in headings {
            self.write_named(f, heading, points.iter().filter(|p| p.status == status))?;
        }
        writeln!(f)?;
        (self.clock_note().iter()).try_for_each(|note| writeln!(f, "{note}"))?;
        writeln!(f, "{}", self.verdict())?;
        made_up.iter().try_for_each(|own| own.write_assumed(f))
    }
}
