//! Runs an input at each point of a grid of settings.

mod grid;
mod judge;
mod measure;
mod merge;
mod rehearsed;
mod result;
mod table;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::batch::{self, Checkpoint, Checkpoints, Progress};
use crate::cache::Digest;
use crate::error::{Error, InputError, Result, invalid};
use crate::input::Input;
use crate::replay::RecordedFiles;
use crate::scenario::{Document, Named, Origin};
use crate::simulator::{Mode, Options};
use grid::Grid;
pub use grid::Request;
#[doc(hidden)]
pub use measure::{WIDTH, width};
use rehearsed::Rehearsed;
pub use result::{
    Axis, Changes, Contents, Found, Measures, Point, Shard, Status, Sweep, clock_mhz,
};
pub use table::csv_text;

/// A sweep that has run. While its checkpoints stay, another run of it would resume.
pub struct Finished {
    pub sweep: Sweep,
    /// The number of grid points that an earlier run had done.
    pub resumed: usize,
    /// The saved points, to remove once the result is safe elsewhere.
    pub checkpoints: Vec<Checkpoint>,
}

/// The outcome of one grid point, which is several points if a fragment shader has several widths.
#[derive(Default)]
struct PointOutcome {
    points: Vec<Point>,
    inputs: BTreeMap<String, String>,
    checkpoint: Option<Checkpoint>,
    was_resumed: bool,
}

struct Runner<'a> {
    request: &'a Request,
    grid: &'a Grid,
    /// The settings that give each point of a bare shader the same made-up values.
    pinned: &'a [String],
    checkpoints: Checkpoints,
    recorded: RecordedFiles,
}

impl Request {
    /// The scenario's text, and the grid that its `[sweep]` table and the command line make.
    fn grid(&self) -> Result<(String, Grid)> {
        let text = Origin::File(self.scenario.clone()).text()?;
        let document = Document::new(&text, &self.settings)?;
        document.header()?;
        let grid = Grid::new(document.sweep()?, self)?;
        Ok((text, grid))
    }
    /// The files that the scenario names at any point of the grid. A bad grid names none.
    pub fn named_files(&self) -> BTreeSet<PathBuf> {
        let Ok((_, grid)) = self.grid() else {
            return BTreeSet::new();
        };
        let named = Shard::numbers(self.shard, grid::size(&grid.axes)).flat_map(|number| {
            let settings = [self.settings.as_slice(), &grid.point(number).1].concat();
            Named::by(&self.scenario, self.platform.as_deref(), &settings).files
        });
        named.collect()
    }
}

/// Runs a sweep. `progress` counts the points of the grid.
pub fn run(request: &Request, progress: Progress) -> Result<Finished, Error> {
    let bad = |cause: InputError| Error::input(&request.scenario, cause);
    let (text, mut grid) = request.grid().map_err(bad)?;
    let header = Document::new(&text, &request.settings).and_then(|own| own.header());
    let mut rehearsed = Rehearsed::default();
    if header.map_err(bad)?.invent.is_some() {
        rehearsed = Rehearsed::new(request, &grid);
        // The seed is also that of the made-up values.
        let seeds = grid.axes.iter_mut().filter(|axis| axis.name == "seed");
        seeds.for_each(|axis| axis.changes = Changes::Results);
    }
    let numbers: Vec<_> = Shard::numbers(request.shard, grid::size(&grid.axes)).collect();
    let Options { mode, host_threads } = request.options;
    let runner = Runner {
        request,
        grid: &grid,
        pinned: &rehearsed.settings,
        checkpoints: Checkpoints::new("points"),
        recorded: RecordedFiles::default(),
    };
    let work =
        |&number: &usize, host_threads| runner.run_point(number, Options { mode, host_threads });
    let done = batch::in_parallel((&numbers, "points"), host_threads, progress, work);
    let done = done.map_err(|cause| bad(invalid!("{cause}")))?;

    let mut fingerprint = Digest::new();
    fingerprint.add(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
    fingerprint.add_debug(&(env!("CARGO_PKG_VERSION"), mode, &request.platform));
    fingerprint.add_debug(&(&request.settings, &grid.axes, &grid.settings));
    let name = request.scenario.file_name().unwrap_or_default();
    let mut finished = Finished {
        sweep: Sweep {
            scenario: name.to_string_lossy().into_owned(),
            fingerprint: fingerprint.finish(),
            inputs: BTreeMap::new(),
            checked: mode == Mode::Checked,
            axes: grid.axes.clone(),
            ignored: grid.ignored.clone(),
            shard: request.shard,
            assumed: rehearsed.assumed,
            cautions: rehearsed.cautions,
            points: Vec::new(),
        },
        resumed: done.iter().filter(|done| done.was_resumed).count(),
        checkpoints: Vec::new(),
    };
    for done in done {
        finished.sweep.points.extend(done.points);
        finished.sweep.inputs.extend(done.inputs);
        finished.checkpoints.extend(done.checkpoint);
    }
    finished.sweep.judge();
    Ok(finished)
}

impl Runner<'_> {
    fn run_point(&self, number: usize, options: Options) -> PointOutcome {
        let (values, own) = self.grid.point(number);
        let settings = [self.pinned, &self.request.settings, &own].concat();
        let origin = Origin::File(self.request.scenario.clone());
        let platform = self.request.platform.as_deref();
        let input = Input::sharing(&self.recorded, &origin, platform, &settings, &[]);
        let mut done = input
            .and_then(|input| self.resume(input, options))
            .unwrap_or_else(|error| PointOutcome {
                points: vec![measure::unfinished(error)],
                ..PointOutcome::default()
            });
        for point in &mut done.points {
            point.number = number;
            point.values.extend(values.clone());
        }
        done
    }

    fn resume(&self, input: Input, options: Options) -> Result<PointOutcome, Error> {
        let (key, inputs) = input.digests()?;
        let checkpoint = self.checkpoints.of(key, &options.mode);
        let saved = checkpoint.load();
        let was_resumed = saved.is_some();
        let points = saved.unwrap_or_else(|| {
            let points = measure::run(input, options);
            self.checkpoints.save(&checkpoint, &points);
            points
        });
        Ok(PointOutcome {
            points,
            inputs,
            checkpoint: Some(checkpoint),
            was_resumed,
        })
    }
}
