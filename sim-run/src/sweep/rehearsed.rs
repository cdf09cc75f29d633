//! Settles a bare shader's made-up values once, so that every point of a sweep does the same work.

use super::grid::{self, Grid, Request};
use crate::bare::{Assumed, Caution};
use crate::input::Input;
use crate::simulator::{Mode, Options};

/// The points that are tried. A compiler may refuse the first few, as it does SIMD8 from Xe2 on.
const MOST_TRIED: usize = 8;

#[derive(Default)]
pub struct Rehearsed {
    /// The settings that give the same values at any point.
    pub settings: Vec<String>,
    pub assumed: Option<Assumed>,
    pub cautions: Vec<Caution>,
}

impl Rehearsed {
    /// Rehearses the first point that runs. Every shard takes the same one.
    pub fn new(request: &Request, grid: &Grid) -> Self {
        let first = (0..grid::size(&grid.axes).min(MOST_TRIED)).find_map(|number| {
            let settings = [request.settings.as_slice(), &grid.point(number).1].concat();
            let input = Input::load(&request.scenario, request.platform.as_deref(), &settings);
            let (input, mode) = (input.ok()?, Mode::Functional);
            let record = input
                .run(
                    Options {
                        mode,
                        ..request.options
                    }
                    .into(),
                )
                .ok()?;
            let mut assumed = record.assumed?;
            assumed
                .notes
                .push("These are the first point's values.".into());
            Some(Self {
                settings: input.invented()?.settings(),
                assumed: Some(assumed),
                cautions: record.cautions,
            })
        });
        first.unwrap_or_default()
    }
}
