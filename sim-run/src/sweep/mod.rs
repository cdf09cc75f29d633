//! Runs an input at each point of a grid of settings.

mod grid;
mod judge;
mod measure;
mod merge;
mod ranges;
mod rehearsed;
mod result;
mod table;
mod values;
mod waves;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use eusim_data::Digest;

use crate::amd;
use crate::batch::{self, Checkpoint, Checkpoints};
use crate::error::{Error, Result, invalid};
use crate::input::Input;
use crate::ranges::Scope;
use crate::replay::RecordedFiles;
use crate::scenario::{Document, Named, Origin};
use crate::simulator::{Mode, Options};
use grid::Grid;
pub use grid::Request;
#[doc(hidden)]
pub use measure::{WIDTH, width};
pub(crate) use measure::{point_of, unfinished};
use ranges::Inputs;
use rehearsed::Rehearsed;
pub use result::{
    Axis, Changes, Contents, Found, Measures, Point, Rerun, Shard, Status, Sweep, clock_mhz,
};
pub use table::csv_text;

/// A sweep that has run. While its checkpoints stay, another run of it would resume.
pub struct Finished {
    pub sweep: Sweep,
    /// The number of grid points that an earlier run had done.
    pub resumed: usize,
    /// The saved points and comparisons, to remove once the result is safe elsewhere.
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
    grid: Grid,
    fingerprint: String,
    rehearsed: Rehearsed,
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

/// Gets the number of jobs that are done, the number of all, and what they are: the points of the
/// grid, and then the comparisons whose ranges are tested.
pub type Progress<'a> = &'a (dyn Fn(usize, usize, &str) + Sync);

pub fn run(request: &Request, progress: Progress) -> Result<Finished, Error> {
    let runner = Runner::new(request).map_err(|cause| Error::input(&request.scenario, cause))?;
    let Runner {
        grid, rehearsed, ..
    } = &runner;
    let numbers: Vec<_> = Shard::numbers(request.shard, grid::size(&grid.axes)).collect();
    let work = |&number: &usize, options| runner.run_point(number, options);
    let done = runner.in_parallel((&numbers, "points"), progress, work)?;

    let name = request.scenario.file_name().unwrap_or_default();
    let mut finished = Finished {
        sweep: Sweep {
            scenario: name.to_string_lossy().into_owned(),
            fingerprint: runner.fingerprint.clone(),
            inputs: BTreeMap::new(),
            checked: request.options.mode == Mode::Checked,
            axes: grid.axes.clone(),
            ignored: grid.ignored.clone(),
            shard: request.shard,
            assumed: rehearsed.assumed.clone(),
            cautions: rehearsed.cautions.clone(),
            rerun: None,
            points: Vec::new(),
        },
        resumed: done.iter().filter(|done| done.was_resumed).count(),
        checkpoints: Vec::new(),
    };
    let Finished {
        sweep, checkpoints, ..
    } = &mut finished;
    for done in done {
        sweep.points.extend(done.points);
        sweep.inputs.extend(done.inputs);
        checkpoints.extend(done.checkpoint);
    }
    sweep.judge();
    match (request.ranges, request.options.mode, request.shard) {
        (Scope::Off, ..) | (_, Mode::Functional, _) => sweep.forget_usage(),
        // A point's rivals are in other shards.
        (.., Some(_)) => sweep.rerun = Some(Rerun::of(request)),
        (.., None) => checkpoints.extend(runner.test_ranges(sweep, Inputs::Fresh, progress)?),
    }
    Ok(finished)
}

impl<'a> Runner<'a> {
    fn new(request: &'a Request) -> Result<Self> {
        let (text, mut grid) = request.grid()?;
        let mut rehearsed = Rehearsed::default();
        if (Document::new(&text, &request.settings)?.header()?.invent).is_some() {
            rehearsed = Rehearsed::new(request, &grid);
            // The seed is also that of the made-up values.
            let seeds = grid.axes.iter_mut().filter(|axis| axis.name == "seed");
            seeds.for_each(|axis| axis.changes = Changes::Results);
        }
        let (mut fingerprint, mode) = (Digest::new(), request.options.mode);
        fingerprint.add(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        fingerprint.add_debug(&(env!("CARGO_PKG_VERSION"), mode, &request.platform));
        fingerprint.add_debug(&(&request.settings, &grid.axes, &grid.settings));
        Ok(Self {
            request,
            grid,
            fingerprint: fingerprint.finish(),
            rehearsed,
            checkpoints: Checkpoints::new("points"),
            recorded: RecordedFiles::default(),
        })
    }

    /// Does each job with its share of the host threads.
    fn in_parallel<J: Sync, T: Send>(
        &self,
        (jobs, noun): (&[J], &'static str),
        progress: Progress,
        work: impl Fn(&J, Options) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let Options { mode, host_threads } = self.request.options;
        let progress = |done, all| progress(done, all, noun);
        let work = |job: &J, host_threads| work(job, Options { mode, host_threads });
        let done = batch::in_parallel((jobs, noun), host_threads, &progress, work);
        done.map_err(|cause| Error::input(&self.request.scenario, invalid!("{cause}")))
    }

    /// All the settings of a point. Each point of a bare shader gets the same made-up values.
    fn settings(&self, number: usize) -> Vec<String> {
        let own = self.grid.point(number).1;
        [&self.rehearsed.settings[..], &self.request.settings, &own].concat()
    }

    fn input(&self, number: usize) -> Result<Input, Error> {
        let origin = Origin::File(self.request.scenario.clone());
        let (platform, settings) = (self.request.platform.as_deref(), self.settings(number));
        Input::sharing(&self.recorded, &origin, platform, &settings, &[])
    }

    fn run_point(&self, number: usize, options: Options) -> PointOutcome {
        let (values, platform) = (self.grid.point(number).0, self.request.platform.as_deref());
        let mut done =
            amd::Scenario::load(&self.request.scenario, platform, &self.settings(number))
                .and_then(|amd| match amd {
                    Some(scenario) => Ok(PointOutcome {
                        points: vec![waves::run(&scenario, options)?],
                        ..PointOutcome::default()
                    }),
                    None => self.resume(self.input(number)?, options),
                })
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
