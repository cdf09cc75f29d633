//! Who last wrote a pixel, and the threads that a run shows.
//!
//! | JSON object | Keys |
//! |---|---|
//! | `pixel` | `x`, `y`, `writes`, `elsewhere`, and counts of `rejected` fragments, such as those that were discarded or failed the depth test |
//! | A write | `dispatch`, the kernel's names, `thread` with its `lane`, any `polygon` and `depth`, `targets` |
//! | A target | `target`, `picture`, `output`, `stored`, `rgba`, `fragments` |
//!
//! In JSON, each register of `traces` has `dwords` and, where known, `values`, `type` and `lanes`.
//! Infinities and NaNs are strings.

use eusim_check::trace::Value;
use eusim_core::finding::Witness;
use eusim_run::Record;
use eusim_run::record::pixel::{Pixel, PixelWrite, Rejected, TargetWrite};
use serde::Serialize;

use super::listing::Title;
use super::text::{Columns, count, list};

/// The other targets that the terminal lists.
const MOST_ELSEWHERE: usize = 6;

#[derive(Serialize)]
pub struct PixelReport<'a> {
    x: u32,
    y: u32,
    writes: Vec<Write<'a>>,
    elsewhere: Vec<Write<'a>>,
    rejected: Rejected,
}

#[derive(Serialize)]
struct Write<'a> {
    dispatch: u64,
    #[serde(flatten)]
    kernel: Title,
    thread: Option<Witness>,
    /// Which of its thread's polygons the lane shades, from 0, where the thread has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    polygon: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    depth: Option<f32>,
    targets: &'a [TargetWrite],
}

impl<'a> PixelReport<'a> {
    pub fn new(pixel: &'a Pixel) -> Self {
        Self {
            x: pixel.at[0],
            y: pixel.at[1],
            writes: pixel.writes.iter().map(Write::new).collect(),
            elsewhere: pixel.elsewhere.iter().map(Write::new).collect(),
            rejected: pixel.rejected,
        }
    }
}

impl<'a> Write<'a> {
    fn new(write: &'a PixelWrite) -> Self {
        Self {
            dispatch: write.dispatch,
            kernel: Title::of_kernel(&write.kernel),
            thread: write.thread,
            polygon: write.polygon.map(|(index, _)| index),
            depth: write.depth,
            targets: &write.targets,
        }
    }
}

/// A title and a text for each thread that the run shows, and for a pixel that no thread wrote.
pub fn shown_threads(record: &Record) -> Vec<(String, String)> {
    let mut traces = record.traces.iter();
    let Some(pixel) = &record.pixel else {
        return traces
            .map(|own| (own.thread.to_string(), own.to_string()))
            .collect();
    };
    let texts = pixel.writes.iter().map(|write| {
        let ([x, y], draw) = (pixel.at, write.dispatch);
        let title = format!("pixel ({x}, {y}), in draw {draw}");
        let trace = write.thread.and_then(|_| traces.next());
        let trace = trace.map_or(String::new(), |own| format!("\n{own}"));
        let heading = match write.kernel.is_drivers_own() {
            true => format!("Pixel ({x}, {y}) was last written by the driver, in draw {draw}"),
            false => format!("Pixel ({x}, {y}) was last written in draw {draw}"),
        };
        let facts = facts(pixel, write, record.is_scenario);
        (title, format!("{heading}\n\n{facts}{trace}"))
    });
    texts.collect()
}

fn facts(pixel: &Pixel, write: &PixelWrite, is_scenario: bool) -> Columns {
    let (mut facts, kernel) = (Columns::new(), &write.kernel);
    facts.fact(
        "Kernel",
        format!("{}, {}", kernel.full_name(), kernel.layout.simd),
    );
    if let Some(thread) = write.thread {
        let polygon = write
            .polygon
            .map(|(index, all)| format!("; polygon {index} of its {all}"));
        facts.fact("Thread", format!("{thread}{}", polygon.unwrap_or_default()));
    }
    let colour = |channels: &[Value; 4]| format!("({})", list(channels));
    for own in &write.targets {
        let mut text = match (&own.output, &own.stored, own.rgba) {
            (Some(output), Some(stored), Some(rgba)) => {
                let (output, stored, rgba) = (colour(output), colour(stored), list(rgba));
                format!(
                    "the lane wrote {output}\nthe target then held {stored}\n({rgba}) in {}",
                    own.picture
                )
            }
            _ => format!(
                "a fast clear of {}, in which no thread shades a pixel",
                own.picture
            ),
        };
        if own.fragments > 1 {
            text += &format!("\n{} wrote here", count(own.fragments, "fragment"));
        }
        facts.fact(&format!("Target {}", own.target), text);
    }
    if let Some(depth) = write.depth {
        facts.fact("Depth", format!("the lane wrote {depth:?}"));
    }
    if let Some(words) = pixel.rejected.in_words() {
        let scope = if is_scenario && pixel.writes.len() > 1 {
            ", in all widths"
        } else {
            ""
        };
        facts.fact(
            "Others",
            format!("fragments here that wrote nothing{scope}: {words}"),
        );
    }
    let elsewhere = pixel.elsewhere.iter().take(MOST_ELSEWHERE).map(|own| {
        let pictures = list(own.targets.iter().map(|own| &own.picture));
        format!(
            "{pictures}: draw {}, by {}",
            own.dispatch,
            own.kernel.full_name()
        )
    });
    if let Some(lines) = elsewhere
        .reduce(|all, line| all + "\n" + &line)
        .filter(|_| !is_scenario)
    {
        facts.fact(
            "Elsewhere",
            lines + "\n`--dispatch` chooses one of these draws",
        );
    }
    facts
}
