//! A search as a page, with its plot of pressure against cycles.

use anyhow::Result;
use eusim_run::tune::{Candidate, Run, Verdict};
use indicatif::HumanCount;
use minijinja::context;
use minijinja::value::Serde;

use super::chart::{Axis, Chart};
use super::palette::{self, Colour};
use super::ranges::Card;
use super::{Heading, Tile, render};
use crate::report::TuneReport;
use crate::report::assumed::MadeUp;
use crate::report::ranges::Wording;
use crate::report::text::percent;
use crate::report::tune::widths;

/// A plot leaves out points that take over this many times the baseline's cycles.
const MOST_SLOWDOWN: f64 = 2.0;

pub fn tune_page(report: &TuneReport, heading: &Heading) -> Result<String> {
    let (tuning, made_up) = (report.tuning, MadeUp::of_tuning(report.tuning));
    let rows = report.ranked().into_iter();
    let rows = rows.map(|own| (report.row(own), own.status, own.best, &own.reason));
    let title = || "Over the ranges of the estimates".to_owned();
    let cards = (tuning.ranges.iter()).map(|order| Card::new(title(), order, &Wording::new(order)));
    let mut facts = report.facts();
    facts.retain(|(label, _)| *label != "Ranges" || tuning.ranges.is_none());
    let charts = report.runs().map(|[baseline, _]| {
        let plotted = Plotted::new(&tuning.points, baseline);
        [plotted.trade_off(), plotted.course()]
    });
    let page = context! {
        heading => Serde(heading),
        platform => tuning.platform.clone(),
        tiles => Serde(tiles(report)),
        facts => Serde(facts),
        command => (tuning.gain > 0.0).then(|| report.command.clone()),
        comparison => Serde(report.comparison()),
        charts => Serde(Vec::from_iter(charts.into_iter().flatten())),
        ranges => Serde(Vec::from_iter(cards)),
        header => Serde(TuneReport::HEADER),
        rows => Serde(Vec::from_iter(rows)),
        assumed => Serde(made_up.as_ref().map(|own| (own.settings(), own.notes()))),
        made_up => Serde(made_up),
    };
    render("tune.html", &page)
}

fn tiles(report: &TuneReport) -> Vec<Tile> {
    let tuning = report.tuning;
    let Some([baseline, best]) = report.runs() else {
        return vec![Tile::new("Baseline", "FAILED", "").judged(false)];
    };
    let gain = match tuning.verdict {
        Verdict::Gain if best.hypothetical => {
            Tile::new("Gain", percent(tuning.gain), "HYPOTHETICAL")
        }
        Verdict::Gain => Tile::new("Gain", percent(tuning.gain), "of the cycles").judged(true),
        _ => Tile::new("Gain", "None", "keep the driver's choice"),
    };
    let ending = if report.is_cut_short() {
        "cut short"
    } else {
        "simulated"
    };
    vec![
        gain,
        Tile::new("Baseline", HumanCount(baseline.cycles), "cycles"),
        Tile::new("Best", HumanCount(best.cycles), "cycles"),
        Tile::new("Points", tuning.simulated, ending),
    ]
}

/// The sound points, in the order of the search, with a colour for each set of widths.
struct Plotted<'a> {
    points: Vec<(&'a Candidate, &'a Run, Colour)>,
    legend: Vec<(Colour, String)>,
    cycles: Axis,
}

impl<'a> Plotted<'a> {
    fn new(all: &'a [Candidate], baseline: &Run) -> Self {
        let (mut points, mut names) = (Vec::new(), Vec::new());
        for (point, run) in all.iter().filter_map(|own| Some((own, own.sound()?))) {
            if point.pareto || run.cycles as f64 <= MOST_SLOWDOWN * baseline.cycles as f64 {
                let name = widths(run);
                let place = names.iter().position(|own| *own == name);
                points.push((point, run, palette::nth(place.unwrap_or(names.len()))));
                names.extend(place.is_none().then_some(name));
            }
        }
        let most = points
            .iter()
            .map(|(_, run, _)| run.cycles)
            .max()
            .unwrap_or(0);
        Self {
            cycles: Axis::covering("cycles", 1.1 * most as f64),
            legend: (0..).map(palette::nth).zip(names).collect(),
            points,
        }
    }

    /// `across` places a point along the x axis, from its number and its run.
    fn scatter(&self, mut chart: Chart, across: impl Fn(usize, &Run) -> f64) -> Chart {
        for (number, &(point, run, colour)) in self.points.iter().enumerate().rev() {
            let at = [across(number, run), run.cycles as f64];
            let tip = format!(
                "{}: {} cycles, {} registers",
                point.title(),
                HumanCount(run.cycles),
                run.peak_registers
            );
            chart.dot(at, colour, if point.pareto { 1.7 } else { 1.0 }, tip);
        }
        chart.legend.clone_from(&self.legend);
        chart
    }

    fn trade_off(&self) -> Chart {
        let place = |run: &Run| [run.peak_registers.into(), run.cycles as f64];
        let most = self
            .points
            .iter()
            .map(|(_, run, _)| run.peak_registers)
            .max();
        let registers = Axis::covering("live registers at the peak", most.unwrap_or(0).into());
        let mut chart = Chart::new("Cycles against pressure", registers, self.cycles.clone());
        let front = self.points.iter().filter(|(point, ..)| point.pareto);
        let mut front = Vec::from_iter(front.map(|(_, run, _)| place(run)));
        front.sort_by(|a, b| a[0].total_cmp(&b[0]));
        chart.guide(front);
        for (_, run, _) in self.points.iter().filter(|(point, ..)| point.best) {
            chart.note(place(run), "best".to_owned(), None);
        }
        self.scatter(chart, |_, run| run.peak_registers.into())
    }

    /// The points in the order in which they ran, against a line at the baseline's cycles.
    fn course(&self) -> Chart {
        let end = self.points.len() as f64 + 1.0;
        let order = Axis::up_to("points, in the order of the search", end);
        let mut chart = Chart::new(
            "Each point against the baseline",
            order,
            self.cycles.clone(),
        );
        for (_, run, _) in self.points.iter().filter(|(point, ..)| point.baseline) {
            let cycles = run.cycles as f64;
            chart.guide([[0.0, cycles], [end, cycles]]);
            chart.note([end, cycles], "baseline".to_owned(), None);
        }
        self.scatter(chart, |number, _| number as f64 + 1.0)
    }
}
