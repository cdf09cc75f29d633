//! Runs an input at each point of a grid of settings.

mod grid;
mod judge;
mod measure;
mod merge;
mod result;
mod table;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

use eusim_core::interrupt;
use eusim_device::write_whole;
use rayon::prelude::*;

use crate::cache::{self, Digest, Stamp};
use crate::error::{Error, InputError, Result, invalid};
use crate::input::Input;
use crate::launcher::Launcher;
use crate::replay::RecordedFiles;
use crate::scenario::{Document, Named, Origin};
use crate::simulator::{Mode, Options};
use grid::Grid;
pub use grid::Request;
#[doc(hidden)]
pub use measure::{WIDTH, width};
pub use result::{Axis, Changes, Contents, Found, Measures, Point, Shard, Status, Sweep};
pub use table::csv_text;

/// A sweep that has run. Until [`Self::forget`], another run of it would resume.
pub struct Finished {
    pub sweep: Sweep,
    /// The number of grid points that an earlier run had done.
    pub resumed: usize,
    saved: Vec<PathBuf>,
}

impl Finished {
    /// Removes the saved points, once the result is safe elsewhere.
    pub fn forget(self) {
        for file in self.saved {
            // Another sweep with the same point may have removed it.
            let _ = fs::remove_file(file);
        }
    }
}

/// The outcome of one grid point, which is several points if a fragment shader has several widths.
#[derive(Default)]
struct PointOutcome {
    points: Vec<Point>,
    inputs: BTreeMap<String, String>,
    saved: Option<PathBuf>,
    was_resumed: bool,
}

struct Runner<'a> {
    request: &'a Request,
    grid: &'a Grid,
    options: Options,
    /// This build of eusim, for the cache key, since another build may count cycles otherwise.
    build: io::Result<Stamp>,
    unsaved: Once,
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

/// Runs a sweep. `progress` gets the number of grid points that are done, and the number of all.
pub fn run(request: &Request, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Finished, Error> {
    let bad = |cause: InputError| Error::input(&request.scenario, cause);
    let (text, grid) = request.grid().map_err(bad)?;
    let numbers: Vec<_> = Shard::numbers(request.shard, grid::size(&grid.axes)).collect();
    let Options { mode, host_threads } = request.options;
    let workers = host_threads.min(numbers.len()).max(1);
    let runner = Runner {
        request,
        grid: &grid,
        options: Options {
            host_threads: (host_threads / workers).max(1),
            ..request.options
        },
        build: Launcher::of_this_process().and_then(|own| Stamp::of(&own.program)),
        unsaved: Once::new(),
        recorded: RecordedFiles::default(),
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).build();
    let pool = pool.map_err(|error| bad(invalid!("cannot start {workers} threads: {error}")))?;
    let count = AtomicUsize::new(0);
    progress(0, numbers.len());
    let done: Option<Vec<PointOutcome>> = pool.install(|| {
        let places = numbers.par_iter().with_max_len(1).map(|&number| {
            let done = Some(runner.run_point(number)).filter(|_| !interrupt::is_requested())?;
            progress(count.fetch_add(1, Ordering::Relaxed) + 1, numbers.len());
            Some(done)
        });
        places.collect()
    });
    let done = done.ok_or_else(|| {
        let (count, all) = (count.into_inner(), numbers.len());
        bad(invalid!(
            "interrupted with {count} of {all} points done; the same command resumes from there"
        ))
    })?;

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
            points: Vec::new(),
        },
        resumed: done.iter().filter(|done| done.was_resumed).count(),
        saved: Vec::new(),
    };
    for done in done {
        finished.sweep.points.extend(done.points);
        finished.sweep.inputs.extend(done.inputs);
        finished.saved.extend(done.saved);
    }
    finished.sweep.judge();
    Ok(finished)
}

impl Runner<'_> {
    fn run_point(&self, number: usize) -> PointOutcome {
        let (values, own) = self.grid.point(number);
        let settings = [self.request.settings.as_slice(), &own].concat();
        let origin = Origin::File(self.request.scenario.clone());
        let platform = self.request.platform.as_deref();
        let input = Input::sharing(&self.recorded, &origin, platform, &settings, &[]);
        let mut done = input
            .and_then(|input| self.resume(input))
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

    /// A point is saved under a digest of all that it depends on, so no change can go unnoticed.
    fn resume(&self, input: Input) -> Result<PointOutcome, Error> {
        let (mut key, inputs) = input.digests()?;
        key.add_debug(&(self.options.mode, &self.build));
        let file = cache::folder("points").join(key.finish() + ".json");
        let saved = fs::read(&file).ok();
        let saved = saved.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let was_resumed = saved.is_some();
        let points = saved.unwrap_or_else(|| {
            let points = measure::run(input, self.options);
            if interrupt::is_requested() {
                return points;
            }
            let written = write_whole(&file, |file| file.write_all(&serde_json::to_vec(&points)?));
            if let Err(error) = written {
                self.unsaved.call_once(|| {
                    tracing::warn!("this sweep cannot resume: {}: {error}", file.display())
                });
            }
            points
        });
        Ok(PointOutcome {
            points,
            inputs,
            saved: Some(file),
            was_resumed,
        })
    }
}
