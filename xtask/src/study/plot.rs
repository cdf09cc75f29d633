//! Plots what each proposal does to each shader's cycles.

use std::path::Path;

use anyhow::Result;
use plotters::prelude::*;

use super::Platform;
use super::measure::PROPOSALS;
use super::tables::with_proposal;

/// The largest change that is in view, in percent.
const EXTENT: f64 = 30.0;
/// Colours that the colour-blind can tell apart too.
const COLOURS: [RGBColor; PROPOSALS.len()] = [
    RGBColor(0, 104, 181),
    RGBColor(0, 158, 115),
    RGBColor(230, 159, 0),
    RGBColor(213, 94, 0),
    RGBColor(90, 90, 90),
];

pub fn write(platforms: &[Platform], path: &Path) -> Result<()> {
    let canvas = SVGBackend::new(path, (320 * platforms.len() as u32, 380)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let areas = canvas.split_evenly((1, platforms.len()));
    for (column, (area, platform)) in areas.iter().zip(platforms).enumerate() {
        let mut chart = ChartBuilder::on(area)
            .caption(&platform.name, ("sans-serif", 18))
            .margin(12)
            .x_label_area_size(40)
            .y_label_area_size(52)
            .build_cartesian_2d(0.0..100.0, -EXTENT..EXTENT)?;
        (chart
            .configure_mesh()
            .max_light_lines(0)
            .x_labels(6)
            .y_labels(7))
        .x_desc("Shaders, from the most helped on")
        .y_desc("Change in cycles")
        .x_label_formatter(&|value: &f64| format!("{value:.0}%"))
        .y_label_formatter(&|value: &f64| format!("{value:.0}%"))
        .draw()?;
        for (index, (name, colour)) in PROPOSALS.into_iter().zip(COLOURS).enumerate() {
            let ratios = with_proposal(platform.timings(), index);
            let points = (0..=100).filter_map(|percent| {
                let change = 100.0 * (ratios.percentile(percent)? - 1.0);
                Some((percent as f64, change.clamp(-EXTENT, EXTENT)))
            });
            let line = PathElement::new(Vec::from_iter(points), colour.stroke_width(2));
            let drawn = chart.draw_series([line])?.label(name);
            drawn.legend(move |(x, y)| {
                PathElement::new([(x, y), (x + 16, y)], colour.stroke_width(2))
            });
        }
        if column == 0 {
            let mut legend = chart.configure_series_labels();
            legend
                .background_style(WHITE)
                .position(SeriesLabelPosition::UpperLeft)
                .draw()?;
        }
    }
    Ok(canvas.present()?)
}
