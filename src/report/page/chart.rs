//! Charts: axes, and marks placed on them. `chart.svg` draws what is worked out here.

use std::fmt::Write;
use std::ops::Range;

use indicatif::HumanCount;
use serde::Serialize;

use super::palette::Colour;

pub const WIDTH: f64 = 480.0;
pub const HEIGHT: f64 = 260.0;
/// Where the data goes. The title and the axes' labels are around it.
const ACROSS: Range<f64> = 62.0..WIDTH - 18.0;
const UPWARD: Range<f64> = HEIGHT - 42.0..34.0;
/// The width of an average character of a label.
pub const CHARACTER: f64 = 6.6;

/// What an axis spans, and the values that it marks.
#[derive(Clone)]
pub struct Axis {
    label: String,
    range: Range<f64>,
    ticks: Vec<(f64, String)>,
}

impl Axis {
    pub fn new(label: &str, range: Range<f64>, ticks: Vec<(f64, String)>) -> Self {
        Self {
            label: label.to_owned(),
            range,
            ticks,
        }
    }

    /// An axis from 0 to exactly `end`, with round whole numbers marked.
    pub fn up_to(label: &str, end: f64) -> Self {
        let (end, step) = (end.max(1.0), round_step(end));
        let ticks = (0..=(end / step) as u32).map(|tick| f64::from(tick) * step);
        Self::new(label, 0.0..end, ticks.map(|at| (at, short(at))).collect())
    }

    /// An axis from 0 to a round number that is at least `most`.
    pub fn covering(label: &str, most: f64) -> Self {
        let step = round_step(most);
        Self::up_to(label, (most / step).ceil() * step)
    }

    fn place(&self, value: f64, pixels: Range<f64>) -> f64 {
        let share = (value - self.range.start) / (self.range.end - self.range.start);
        ((pixels.start + share * (pixels.end - pixels.start)) * 10.0).round() / 10.0
    }
}

/// 1, 2 or 5 times a power of ten, of which at most five fit into `span`.
fn round_step(span: f64) -> f64 {
    let least = (span / 5.0).max(1.0);
    let power = 10f64.powf(least.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
    let step = steps.into_iter().find(|&step| step >= least);
    step.unwrap_or(10.0 * power)
}

/// A tick's label, as in "2,500", "25k" or "2.5M".
fn short(value: f64) -> String {
    let units = [(1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "k")];
    match units.into_iter().find(|&(from, ..)| value >= from) {
        Some((_, unit, letter)) => format!("{}{letter}", (value / unit * 100.0).round() / 100.0),
        None => HumanCount(value as u64).to_string(),
    }
}

/// Cuts a label to at most `most` characters.
pub fn clip(text: &str, most: usize) -> String {
    match text.chars().count() > most {
        true => text.chars().take(most - 1).chain(['…']).collect(),
        false => text.to_owned(),
    }
}

#[derive(Serialize)]
pub struct Chart {
    title: String,
    size: [f64; 2],
    left: f64,
    right: f64,
    top: f64,
    bottom: f64,
    x_label: String,
    y_label: String,
    x_ticks: Vec<(f64, String)>,
    y_ticks: Vec<(f64, String)>,
    areas: Vec<Shape>,
    /// The lines, each with its weight, of which 1 is the usual.
    lines: Vec<(Shape, f64)>,
    /// Dashed lines, such as limits.
    guides: Vec<String>,
    dots: Vec<Dot>,
    notes: Vec<Note>,
    pub legend: Vec<(Colour, String)>,
    #[serde(skip)]
    axes: [Axis; 2],
}

#[derive(Serialize)]
struct Shape {
    colour: Colour,
    path: String,
    tip: String,
}

#[derive(Serialize)]
struct Dot {
    at: [f64; 2],
    colour: Colour,
    weight: f64,
    tip: String,
}

#[derive(Serialize)]
struct Note {
    at: [f64; 2],
    /// Whether the text ends at the point, and does not start there.
    is_leftward: bool,
    /// The instruction that the note links to.
    offset: Option<String>,
    text: String,
}

impl Chart {
    pub fn new(title: &str, x: Axis, y: Axis) -> Self {
        let ticks = |axis: &Axis, pixels: Range<f64>| {
            let ticks = axis.ticks.iter().cloned();
            ticks
                .map(|(at, label)| (axis.place(at, pixels.clone()), label))
                .collect::<Vec<_>>()
        };
        // Labels that would run into the one before are left out.
        let (mut x_ticks, mut free_from) = (ticks(&x, ACROSS), 0.0);
        x_ticks.retain(|(at, label)| {
            let half = CHARACTER * label.chars().count() as f64 / 2.0;
            let fits = at - half >= free_from;
            free_from = if fits { at + half + 4.0 } else { free_from };
            fits
        });
        Self {
            title: title.to_owned(),
            size: [WIDTH, HEIGHT],
            left: ACROSS.start,
            right: ACROSS.end,
            top: UPWARD.end,
            bottom: UPWARD.start,
            x_label: clip(&x.label, 60),
            y_label: y.label.clone(),
            x_ticks,
            y_ticks: ticks(&y, UPWARD),
            areas: Vec::new(),
            lines: Vec::new(),
            guides: Vec::new(),
            dots: Vec::new(),
            notes: Vec::new(),
            legend: Vec::new(),
            axes: [x, y],
        }
    }

    fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.axes[0].place(x, ACROSS), self.axes[1].place(y, UPWARD)]
    }

    /// An SVG path through `points`, without those in the middle of a level stretch.
    fn path(&self, points: impl IntoIterator<Item = [f64; 2]>) -> String {
        let mut points: Vec<_> = points.into_iter().map(|at| self.place(at)).collect();
        points.dedup();
        let mut path = String::new();
        for (index, &[x, y]) in points.iter().enumerate() {
            let is_level = |other: usize| points.get(other).is_some_and(|at| at[1] == y);
            let _ = match index {
                0 => write!(path, "M{x} {y}"),
                _ if is_level(index - 1) && is_level(index + 1) => Ok(()),
                _ if is_level(index - 1) => write!(path, "H{x}"),
                _ if points[index - 1][0] == x => write!(path, "V{y}"),
                _ => write!(path, "L{x} {y}"),
            };
        }
        path
    }

    /// Fills each stretch from the x axis up to its value, over what is already there.
    pub fn steps(&mut self, colour: Colour, name: &str, steps: &[(Range<f64>, f64)]) {
        let (Some((first, _)), Some((last, _))) = (steps.first(), steps.last()) else {
            return;
        };
        let corners = steps.iter().flat_map(|(x, y)| [[x.start, *y], [x.end, *y]]);
        let outline = [[first.start, 0.0]].into_iter().chain(corners);
        self.areas.push(Shape {
            colour,
            path: self.path(outline.chain([[last.end, 0.0]])),
            tip: name.to_owned(),
        });
    }

    /// Fills rectangles, each given by its spans in x and in y.
    pub fn boxes(&mut self, colour: Colour, tip: &str, boxes: &[[Range<f64>; 2]]) {
        let outlines = boxes.iter().map(|[x, y]| {
            let ([left, low], [right, high]) =
                (self.place([x.start, y.start]), self.place([x.end, y.end]));
            format!("M{left} {low}V{high}H{right}V{low}")
        });
        self.areas.push(Shape {
            colour,
            path: outlines.collect(),
            tip: tip.to_owned(),
        });
    }

    pub fn line(
        &mut self,
        colour: Colour,
        tip: &str,
        weight: f64,
        points: impl IntoIterator<Item = [f64; 2]>,
    ) {
        let (path, tip) = (self.path(points), tip.to_owned());
        if !path.is_empty() {
            self.lines.push((Shape { colour, path, tip }, weight));
        }
    }

    pub fn guide(&mut self, points: impl IntoIterator<Item = [f64; 2]>) {
        self.guides.push(self.path(points));
    }

    pub fn dot(&mut self, at: [f64; 2], colour: Colour, weight: f64, tip: String) {
        let at = self.place(at);
        self.dots.push(Dot {
            at,
            colour,
            weight,
            tip,
        });
    }

    /// Text just above a point, on the side that has more room.
    pub fn note(&mut self, at: [f64; 2], text: String, offset: Option<String>) {
        let at = self.place(at);
        self.notes.push(Note {
            offset,
            at,
            is_leftward: at[0] > (ACROSS.start + ACROSS.end) / 2.0,
            text,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_covers_its_values_with_a_few_round_numbers() {
        let labels = |most: f64| {
            let ticks = Axis::covering("", most).ticks.into_iter();
            ticks.map(|(_, label)| label).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(labels(0.0), "0 1");
        assert_eq!(labels(3.0), "0 1 2 3");
        assert_eq!(labels(53.0), "0 20 40 60");
        assert_eq!(labels(19_000.0), "0 5,000 10k 15k 20k");
        assert_eq!(labels(2_100_000.0), "0 500k 1M 1.5M 2M 2.5M");
    }
}
