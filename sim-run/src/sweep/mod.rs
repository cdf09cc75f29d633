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
use crate::launcher::Launcher;
use crate::replay::RecordedFiles;
use crate::scenario::sweep_table;
use crate::{Error, Input, Mode, Named, Options, Origin};
use grid::Grid;
#[doc(hidden)]
pub use measure::{WIDTH, width};
pub use result::{Axis, Changes, Contents, Found, Measures, Point, Shard, Status, Sweep};
pub use table::csv_text;

/// A sweep, in the words of the command line.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub scenario: PathBuf,
    pub platform: Option<String>,
    /// Each is `KEY=VALUE`, for every point.
    pub settings: Vec<String>,
    /// Each is `KEY=VALUES`.
    pub axes: Vec<String>,
    /// Each names axes that become one, with commas between them.
    pub together: Vec<String>,
    /// The axes along which results have to agree, and those along which they need not.
    pub same: Vec<String>,
    pub differ: Vec<String>,
    pub shard: Option<Shard>,
    pub options: Options,
}

/// A sweep that has run. Until [`Self::forget`], another run of it would resume.
pub struct Finished {
    pub sweep: Sweep,
    /// The places in the grid that an earlier run had done.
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

/// What one place in the grid came to.
#[derive(Default)]
struct Done {
    points: Vec<Point>,
    inputs: BTreeMap<String, String>,
    saved: Option<PathBuf>,
    was_resumed: bool,
}

struct Runner<'a> {
    request: &'a Request,
    grid: &'a Grid,
    options: Options,
    /// Another build of eusim may count otherwise.
    build: io::Result<Stamp>,
    unsaved: Once,
    recorded: RecordedFiles,
}

impl Request {
    /// The files that the scenario names at any point of the grid. A bad grid names none.
    pub fn named_files(&self) -> BTreeSet<PathBuf> {
        let table = sweep_table(&self.scenario, &self.settings);
        let Ok(grid) = table.and_then(|(_, entries)| Grid::new(entries, self)) else {
            return BTreeSet::new();
        };
        let named = Shard::numbers(self.shard, grid::size(&grid.axes)).flat_map(|number| {
            let settings = [self.settings.as_slice(), &grid.point(number).1].concat();
            Named::by(&self.scenario, self.platform.as_deref(), &settings).files
        });
        named.collect()
    }
}

/// `progress` gets the places in the grid that are done, and the number of all.
pub fn run(request: &Request, progress: &(dyn Fn(usize, usize) + Sync)) -> Result<Finished, Error> {
    let bad = |cause: String| Error::input(&request.scenario, cause);
    let (text, entries) = sweep_table(&request.scenario, &request.settings).map_err(bad)?;
    let grid = Grid::new(entries, request).map_err(bad)?;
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
    let pool = pool.map_err(|error| bad(format!("cannot start {workers} threads: {error}")))?;
    let count = AtomicUsize::new(0);
    progress(0, numbers.len());
    let done: Option<Vec<Done>> = pool.install(|| {
        let places = numbers.par_iter().with_max_len(1).map(|&number| {
            let done = Some(runner.place(number)).filter(|_| !interrupt::is_requested())?;
            progress(count.fetch_add(1, Ordering::Relaxed) + 1, numbers.len());
            Some(done)
        });
        places.collect()
    });
    let done = done.ok_or_else(|| {
        bad(format!(
            "interrupted with {} of {} points done; the same command resumes from there",
            count.into_inner(),
            numbers.len()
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
    fn place(&self, number: usize) -> Done {
        let Request {
            scenario,
            platform,
            settings,
            ..
        } = self.request;
        let (values, own) = self.grid.point(number);
        let settings = [settings.as_slice(), &own].concat();
        let origin = Origin::File(scenario.clone());
        let input = Input::sharing(&self.recorded, &origin, platform.as_deref(), &settings, &[]);
        let mut done = input
            .and_then(|input| self.resume(input))
            .unwrap_or_else(|error| Done {
                points: vec![measure::unfinished(error)],
                ..Done::default()
            });
        for point in &mut done.points {
            point.number = number;
            point.values.extend(values.clone());
        }
        done
    }

    /// A point is saved under a digest of all that it depends on, so no change can go unnoticed.
    fn resume(&self, input: Input) -> Result<Done, Error> {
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
        Ok(Done {
            points,
            inputs,
            saved: Some(file),
            was_resumed,
        })
    }
}
