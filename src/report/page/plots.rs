//! A sweep's measures, plotted along one of its axes. The other axes make the series.

use std::collections::HashMap;

use anyhow::{Context, Result};
use eusim_run::sweep::{self, Measures, Point, Status, Sweep};
use indicatif::HumanCount;

use super::chart::{Axis, Chart, clip};
use super::palette::{Colour, GREY, SERIES};
use crate::report::text::{count, list};

/// A line through more points has no dots.
const MOST_DOTS: usize = 64;
const MOST_SCATTERED: usize = 2000;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Measure {
    Cycles,
    PeakRegisters,
    Spills,
    ThreadsPerEu,
    PayloadBytes,
    Instructions,
    Occupancy,
    Seconds,
    Fills,
    ScratchBytes,
    UsedRegisters,
    ThreadRegisters,
    CodeInstructions,
}

impl Measure {
    fn of(self, measures: &Measures) -> Option<f64> {
        Some(match self {
            Self::Cycles => measures.cycles? as f64,
            Self::PeakRegisters => measures.peak_registers.into(),
            Self::Spills => measures.spills.into(),
            Self::ThreadsPerEu => measures.threads_per_eu.into(),
            Self::PayloadBytes => measures.payload_bytes.into(),
            Self::Instructions => measures.instructions as f64,
            Self::Occupancy => 100.0 * measures.occupancy?,
            Self::Seconds => 1e9 * measures.seconds?,
            Self::Fills => measures.fills.into(),
            Self::ScratchBytes => measures.scratch_bytes as f64,
            Self::UsedRegisters => measures.used_registers.into(),
            Self::ThreadRegisters => measures.thread_registers.into(),
            Self::CodeInstructions => measures.code_instructions.into(),
        })
    }

    fn title_and_unit(self) -> (&'static str, &'static str) {
        match self {
            Self::Cycles => ("Cycles", "cycles"),
            Self::PeakRegisters => ("Peak pressure", "live registers"),
            Self::Spills => ("Spills in the code", "stores"),
            Self::ThreadsPerEu => ("Threads that an EU holds", "threads"),
            Self::PayloadBytes => ("Payload of a thread", "bytes"),
            Self::Instructions => ("Instructions executed", "instructions"),
            Self::Occupancy => ("Occupancy", "percent"),
            Self::Seconds => ("Time", "nanoseconds"),
            Self::Fills => ("Fills in the code", "loads"),
            Self::ScratchBytes => ("Scratch traffic", "bytes"),
            Self::UsedRegisters => ("Registers that the code uses", "registers"),
            Self::ThreadRegisters => ("Registers that a thread is given", "registers"),
            Self::CodeInstructions => ("Size of the code", "instructions"),
        }
    }
}

struct Series<'a> {
    /// The series' values on the other axes.
    name: String,
    /// The point at each value of the x axis, if that is sound.
    points: Vec<Option<&'a Point>>,
}

pub struct Plots<'a> {
    sweep: &'a Sweep,
    x: &'a sweep::Axis,
    labels: Vec<String>,
    /// The x axis's values, if all are numbers.
    numbers: Option<Vec<f64>>,
    series: Vec<Series<'a>>,
    /// The measure that says which point is faster: cycles, or across clocks the time.
    speed: Measure,
}

fn numbers(axis: &sweep::Axis) -> Option<Vec<f64>> {
    axis.values.iter().map(|value| value.as_f64()).collect()
}

impl<'a> Plots<'a> {
    /// Along the axis that `x` names, or else the longest, with numbers before names.
    pub fn new(sweep: &'a Sweep, x: Option<&str>) -> Result<Self> {
        let axes = || sweep.axes.iter().rev();
        let x = match x {
            Some(name) => axes().find(|axis| axis.name == name).with_context(|| {
                let names = list(sweep.axes.iter().map(|axis| &axis.name));
                format!("there is no axis `{name}` to plot along; there are: {names}")
            })?,
            None => axes()
                .max_by_key(|axis| {
                    let length = axis.values.len();
                    (length > 1 && numbers(axis).is_some(), length)
                })
                .context("the sweep has no axis to plot along")?,
        };
        let labels = x.values.iter().map(|value| {
            let point = Point {
                values: [(x.name.clone(), value.clone())].into(),
                ..Point::default()
            };
            point.label(x)
        });
        let labels: Vec<_> = labels.collect();
        let places: HashMap<_, _> = labels.iter().zip(0..).collect();
        let others = (sweep.axes.iter()).filter(|own| own.name != x.name && own.values.len() > 1);
        let others: Vec<_> = others.cloned().collect();
        let (mut series, mut by_name) = (Vec::new(), HashMap::new());
        for point in sweep.points.iter().filter(|own| own.status == Status::Ok) {
            let index = *(by_name.entry(point.title(&others))).or_insert_with_key(|name| {
                series.push(Series {
                    name: name.clone(),
                    points: vec![None; labels.len()],
                });
                series.len() - 1
            });
            if let Some(&place) = places.get(&point.label(x)) {
                series[index].points[place] = Some(point);
            }
        }
        Ok(Self {
            sweep,
            x,
            numbers: numbers(x).filter(|all| all.iter().any(|&own| own != all[0])),
            labels,
            series,
            speed: sweep
                .clocks_mhz()
                .map_or(Measure::Cycles, |_| Measure::Seconds),
        })
    }

    /// The series that are plotted: as many as there are colours.
    fn shown(&self) -> impl Iterator<Item = (Colour, &Series<'a>)> {
        SERIES.into_iter().zip(&self.series)
    }

    fn values(&self, measure: Measure) -> impl Iterator<Item = f64> {
        let points = self
            .shown()
            .flat_map(|(_, own)| own.points.iter().flatten());
        points.filter_map(move |point| measure.of(point.measures.as_ref()?))
    }

    pub fn has(&self, measure: Measure) -> bool {
        self.values(measure).next().is_some()
    }

    /// Speed, pressure, and each other measure that differs between points, the most telling first.
    pub fn telling(&self) -> impl Iterator<Item = Measure> {
        let all = <Measure as clap::ValueEnum>::value_variants()
            .iter()
            .copied();
        // Time trades places with cycles where it leads. Elsewhere it only repeats them.
        let all = all.filter_map(|measure| match measure {
            Measure::Cycles => Some(self.speed),
            Measure::Seconds => (self.speed != Measure::Cycles).then_some(Measure::Cycles),
            other => Some(other),
        });
        all.filter(|&measure| {
            let mut values = self.values(measure);
            let is_always = measure == self.speed || measure == Measure::PeakRegisters;
            (values.next()).is_some_and(|first| is_always || values.any(|own| own != first))
        })
    }

    pub fn legend(&self) -> Vec<(Colour, String)> {
        let named = self.shown().filter(|(_, own)| !own.name.is_empty());
        named.map(|(c, own)| (c, own.name.clone())).collect()
    }

    /// What the plots leave out.
    pub fn omissions(&self) -> Option<String> {
        let unsound = [
            Status::Refused,
            Status::Stopped,
            Status::Failed,
            Status::Differs,
        ];
        let points = unsound.into_iter().filter_map(|status| {
            let points = self.sweep.points.iter().filter(|own| own.status == status);
            let points = points.count() as u64;
            (points > 0).then(|| format!("{} ({})", count(points, "point"), status.name()))
        });
        let more = self.series.len().saturating_sub(SERIES.len());
        let series = (more > 0).then(|| format!("{more} more series"));
        let all: Vec<_> = points.chain(series).collect();
        (!all.is_empty()).then(|| format!("Not plotted: {}.", list(all)))
    }

    /// The x axis, and where each value lies on it.
    fn across(&self) -> (Axis, Vec<f64>) {
        let (mut name, length) = (self.x.name.clone(), self.labels.len());
        let mut places: Vec<_> = (0..length).map(|place| place as f64).collect();
        let (mut range, mut room) = (-0.5..length as f64 - 0.5, (60 / length.max(1)).max(8));
        if let Some(numbers) = &self.numbers {
            places.clone_from(numbers);
            let mut sorted = numbers.clone();
            sorted.sort_by(f64::total_cmp);
            let [mut least, middle, mut most] = [0, length / 2, length - 1].map(|at| sorted[at]);
            // Values that double would crowd at the left.
            if least > 0.0 && middle <= most / 4.0 {
                places.iter_mut().for_each(|place| *place = place.log2());
                (least, most) = (least.log2(), most.log2());
                name += " (logarithmic)";
            }
            let margin = (most - least) / 25.0;
            (range, room) = (least - margin..most + margin, 12);
        }
        let labels = self.labels.iter().map(|label| clip(label, room));
        let mut ticks: Vec<_> = places.iter().copied().zip(labels).collect();
        ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
        (Axis::new(&name, range, ticks), places)
    }

    fn tip(&self, point: &Point, value: f64, unit: &str) -> String {
        let value = HumanCount(value.round() as u64);
        format!("{}: {value} {unit}", point.title(&self.sweep.axes))
    }

    /// Lines along numbers, and bars along names.
    pub fn chart(&self, measure: Measure) -> Chart {
        let ((title, unit), (x, places)) = (measure.title_and_unit(), self.across());
        let most = self.values(measure).fold(0.0, f64::max);
        let mut chart = Chart::new(title, x, Axis::covering(unit, most));
        let series = self.shown().count();
        for (index, (colour, own)) in self.shown().enumerate() {
            let marks = places.iter().zip(&own.points).map(|(&x, point)| {
                let mark = point.and_then(|point| {
                    let y = measure.of(point.measures.as_ref()?)?;
                    Some((y, self.tip(point, y, unit)))
                });
                (x, mark)
            });
            let mut marks: Vec<_> = marks.collect();
            marks.sort_by(|a, b| a.0.total_cmp(&b.0));
            // Each series is thinner than the last, so that one which it covers still shows.
            let weight = 0.9 + 0.45 * (series - 1 - index).min(2) as f64;
            if self.numbers.is_some() {
                for run in marks.split(|(_, mark)| mark.is_none()) {
                    let run = run
                        .iter()
                        .filter_map(|(x, own)| Some([*x, own.as_ref()?.0]));
                    chart.line(colour, &own.name, weight, run);
                }
            }
            let width = 0.7 / series.max(2) as f64;
            for (x, mark) in marks {
                let Some((y, tip)) = mark else { continue };
                if self.numbers.is_none() {
                    let left = x + width * (index as f64 - series as f64 / 2.0);
                    chart.boxes(colour, &tip, &[[left..left + 0.92 * width, 0.0..y]]);
                } else if places.len() <= MOST_DOTS {
                    chart.dot([x, y], colour, weight, tip);
                }
            }
        }
        chart
    }

    /// Speed against pressure, if that varies and all points did the same work.
    pub fn trade_off(&self) -> Option<Chart> {
        let mut best = self.sweep.points.iter().filter(|point| point.best);
        let best = best.next().filter(|_| best.next().is_none())?;
        let place = |point: &Point| {
            let measures = point.measures.as_ref()?;
            Some([measures.peak_registers.into(), self.speed.of(measures)?])
        };
        let points = self.series.iter().enumerate().flat_map(|(index, own)| {
            let colour = SERIES.get(index).copied().unwrap_or(GREY);
            let points = own.points.iter().flatten();
            points.filter_map(move |&point| Some((point, place(point)?, colour)))
        });
        let mut points: Vec<_> = points.collect();
        if points.iter().all(|(_, at, _)| at[0] == points[0].1[0]) {
            return None;
        }
        points.sort_by_key(|(point, ..)| !point.pareto);
        points.truncate(MOST_SCATTERED);
        let most = |side: usize| points.iter().map(|own| own.1[side]).fold(0.0, f64::max);
        let (title, unit) = self.speed.title_and_unit();
        let mut chart = Chart::new(
            &format!("{title} against pressure"),
            Axis::covering("live registers at the peak", most(0)),
            Axis::covering(unit, most(1)),
        );
        let front = points.iter().filter(|(point, ..)| point.pareto);
        let mut front: Vec<_> = front.map(|&(_, at, _)| at).collect();
        front.sort_by(|a, b| a[0].total_cmp(&b[0]));
        chart.guide(front);
        for &(point, at, colour) in points.iter().rev() {
            let weight = if point.pareto { 1.7 } else { 1.0 };
            chart.dot(at, colour, weight, self.tip(point, at[1], unit));
        }
        chart.note(place(best)?, "best".to_owned(), None);
        Some(chart)
    }
}
