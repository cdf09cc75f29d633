//! The points of a sweep, each summed over the inputs of a folder.

use std::collections::HashMap;
use std::fmt;

use eusim_run::record::ValueDifference;
use indicatif::HumanCount;
use serde::Serialize;

use super::outcome::{Outcome, PointCost};
use crate::report::results::hardware;
use crate::report::table::write_table;
use crate::report::text::{count, duration};

#[derive(Serialize)]
pub struct PointTotals {
    /// The inputs at which every point ran. The sums are over these alone, so that they compare.
    shared: usize,
    points: Vec<Total>,
}

#[derive(Default, Serialize)]
struct Total {
    point: String,
    /// The inputs at which the point ran.
    ran: usize,
    cycles: Option<u64>,
    seconds: Option<f64>,
    instructions: u64,
    /// The shared inputs at which no other point takes less time.
    fastest: usize,
    /// Whether any input got a layout that no GPU delivers.
    hypothetical: bool,
    /// The largest difference of any input from its results as compiled.
    #[serde(skip_serializing_if = "Option::is_none")]
    largest_difference: Option<ValueDifference>,
}

type Cell = fn(&Total) -> Option<String>;

const LAYOUT_COLUMNS: [(&str, Cell); 2] = [
    ("Hardware", |own| hardware(own.hypothetical)),
    ("Largest difference", |own| {
        Some(own.largest_difference.as_ref()?.to_string())
    }),
];

impl PointTotals {
    pub fn new<'a>(outcomes: impl Iterator<Item = &'a Outcome>) -> Option<Self> {
        let (mut points, mut places) = (Vec::<Total>::new(), HashMap::new());
        let mut inputs = Vec::new();
        for outcome in outcomes {
            // Each width of a fragment shader has the same point, for which the fastest stands.
            let mut costs = HashMap::<usize, &PointCost>::new();
            for cost in &outcome.points {
                let place = *places.entry(&cost.point).or_insert_with(|| {
                    points.push(Total {
                        point: cost.point.clone(),
                        ..Total::default()
                    });
                    points.len() - 1
                });
                let total = &mut points[place];
                total.hypothetical |= cost.hypothetical;
                let differences = total
                    .largest_difference
                    .iter()
                    .chain(&cost.largest_difference);
                total.largest_difference = differences.max_by(|a, b| a.by_size(b)).cloned();
                let known = costs.entry(place).or_insert(cost);
                if (cost.seconds, cost.instructions) < (known.seconds, known.instructions) {
                    *known = cost;
                }
            }
            costs.keys().for_each(|&place| points[place].ran += 1);
            inputs.push(costs);
        }
        inputs.retain(|costs| costs.len() == points.len());
        for costs in &inputs {
            let least = costs
                .values()
                .filter_map(|own| own.seconds)
                .reduce(f64::min);
            for (&place, cost) in costs {
                let total = &mut points[place];
                total.cycles = cost.cycles.map(|own| own + total.cycles.unwrap_or(0));
                total.seconds = cost.seconds.map(|own| own + total.seconds.unwrap_or(0.0));
                total.instructions += cost.instructions;
                total.fastest += usize::from(least.is_some() && cost.seconds == least);
            }
        }
        let shared = inputs.len();
        (!points.is_empty()).then_some(Self { shared, points })
    }
}

impl fmt::Display for PointTotals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.shared == 0 {
            return writeln!(
                f,
                "No input ran at every point, so the points have no totals.\n"
            );
        }
        let shared = count(self.shared as u64, "input");
        writeln!(
            f,
            "Each point, summed over the {shared} that ran at every one"
        )?;
        let header = [
            "Point",
            "Ran",
            "Time",
            "",
            "Cycles",
            "Instructions",
            "Fastest in",
        ];
        let mut of_layouts = LAYOUT_COLUMNS.to_vec();
        of_layouts.retain(|(_, cell)| self.points.iter().any(|own| cell(own).is_some()));
        let header = header
            .into_iter()
            .chain(of_layouts.iter().map(|&(name, _)| name));
        let first = self.points[0].seconds;
        let rows = self.points.iter().map(|own| {
            let change = own.seconds.zip(first).filter(|(own, first)| own != first);
            let change = change.map(|(own, first)| format!("{:+.2}%", 100.0 * (own / first - 1.0)));
            let cells = [
                own.point.clone(),
                own.ran.to_string(),
                own.seconds.map_or("-".into(), duration),
                change.unwrap_or_default(),
                (own.cycles).map_or("-".into(), |own| HumanCount(own).to_string()),
                HumanCount(own.instructions).to_string(),
                own.seconds.map_or("-".into(), |_| own.fastest.to_string()),
            ];
            let more = of_layouts
                .iter()
                .map(|(_, cell)| cell(own).unwrap_or("-".into()));
            cells.into_iter().chain(more).collect()
        });
        write_table(
            f,
            [Vec::from_iter(header.map(String::from))]
                .into_iter()
                .chain(rows),
        )?;
        writeln!(f)
    }
}
