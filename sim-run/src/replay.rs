//! Captures and AUB files as inputs.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use eusim_core::machine::Machine;
use eusim_data::Digest;
use eusim_device::{BufferSink, DeviceError, Isolated, Recorded, Replayed};

use crate::driver::Driven;
use crate::error::Error;
use crate::program::Captured;
use crate::record::{Buffers, Record};
use crate::scenario::schema::Settings;
use crate::simulator::{Mode, Options, Plan, Warmth};

/// The isolated dispatches that are kept of one file. Each holds all of its batch's memory.
const MOST_ISOLATED: usize = 8;

/// A capture or an AUB file, with what the points of a sweep share of it.
pub(crate) struct RecordedFile {
    pub path: PathBuf,
    /// The machine that the driver compiled for.
    pub machine: Machine,
    digest: OnceLock<String>,
    /// The isolated dispatches, by their numbers and the mode in which the earlier ones ran.
    isolated: Mutex<HashMap<(u64, Mode), Arc<Isolated>>>,
}

/// The recorded files that have been opened, by their paths.
#[derive(Default)]
pub(crate) struct RecordedFiles(Mutex<HashMap<PathBuf, Arc<RecordedFile>>>);

impl RecordedFiles {
    /// Gives nothing for a file of any other kind.
    pub fn open(&self, path: &Path) -> Result<Option<Arc<RecordedFile>>, DeviceError> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(path)
            && let Some(recorded) = Recorded::open(path)?
        {
            let file = RecordedFile {
                path: path.to_owned(),
                machine: recorded.machine().clone(),
                digest: OnceLock::new(),
                isolated: Mutex::default(),
            };
            known.insert(path.to_owned(), Arc::new(file));
        }
        Ok(known.get(path).cloned())
    }
}

impl RecordedFile {
    fn open(&self) -> Result<Recorded, Error> {
        Recorded::open(&self.path)?.ok_or_else(|| Error::input(&self.path, "the file has changed"))
    }

    pub fn digest(&self) -> io::Result<String> {
        if let Some(digest) = self.digest.get() {
            return Ok(digest.clone());
        }
        let mut file = File::open(&self.path)?;
        let length = file.metadata()?.len();
        let parts = (0..length).step_by(1 << 20).map(|_| {
            let mut part = Vec::new();
            (&mut file)
                .take(1 << 20)
                .read_to_end(&mut part)
                .map(|_| part)
        });
        let digest = Digest::of_parts(length, parts)?;
        Ok(self.digest.get_or_init(|| digest).clone())
    }
}

/// A recorded file with the user's settings.
#[derive(Clone)]
pub struct Replay {
    /// The file that the user named: the recorded one, or a scenario that names it.
    pub(crate) path: PathBuf,
    pub(crate) file: Arc<RecordedFile>,
    pub(crate) machine: Machine,
    pub(crate) settings: Settings,
    /// Present if the capture is eusim's own, of a scenario's `[program]`.
    pub(crate) program: Option<Captured>,
}

impl Replay {
    /// The same capture with the `[rebind]` and the choice of a width that `settings` give, and with
    /// their changes to its machine. Nothing is compiled again, so a width must be one that it has.
    pub fn varied(&self, settings: &[String]) -> Result<Self, Error> {
        let given = Settings::parse(settings).map_err(Error::Settings)?;
        let machine = self.machine.with_overrides(&given.machine);
        let mut replay = self.clone();
        replay.machine = machine.map_err(|error| Error::Machine(error.into()))?;
        (replay.settings.rebind, replay.settings.shader) = (given.rebind, given.shader);
        Ok(replay)
    }

    pub(crate) fn run(&self, plan: Plan) -> Result<Record, Error> {
        let (mut buffers, keeps_buffers) = (Buffers::default(), plan.keeps_buffers);
        let sink: BufferSink = &mut |buffer| buffers.add(buffer);
        let (is_altered, untimed) = (self.is_altered(&plan), plain(&plan, Mode::Functional));
        let grid = self.program.as_ref().and_then(|program| program.grid);
        let mut engine = Driven::new(
            &self.machine,
            Plan { grid, ..plan },
            &self.settings,
            true,
            0,
        );
        engine.hide(self.program.as_ref().map_or(0, |program| program.uploads));
        let replayed = (self.file.open()?).replay(
            self.machine.clone(),
            &mut engine,
            keeps_buffers.then_some(sink),
        );
        let mut record = self.finish(engine, replayed.as_ref().err())?;
        record.replay = replayed.ok().filter(|_| self.program.is_none());
        if let Some(replayed) = &mut record.replay
            && replayed.unverified.count() > 0
            && is_altered
            && let Some(as_recorded) = self.as_recorded(untimed)
        {
            replayed.hold_against(&as_recorded);
        }
        record.buffers = buffers;
        if let Some(program) = &self.program {
            program.hide_supplied(&mut record);
        }
        Ok(record)
    }

    /// Whether a whole replay may compute other results than one of the file as it was recorded.
    fn is_altered(&self, plan: &Plan) -> bool {
        let is_altered = self.changes_dispatches()
            || self.settings.seed != 0
            || self.machine != self.file.machine
            || plan.patch.is_some();
        is_altered && plan.options.mode != Mode::Sampled
    }

    fn changes_dispatches(&self) -> bool {
        let Settings {
            state,
            rebind,
            shader,
            ..
        } = &self.settings;
        rebind.is_some() || (state, shader) != (&Default::default(), &Default::default())
    }

    /// Replays the file with none of the user's changes, as far as the chosen dispatch.
    fn as_recorded(&self, plan: Plan) -> Option<Replayed> {
        tracing::info!("replaying the capture as it was recorded");
        let mut engine = self.plain_engine(plan, self.settings.dispatch);
        let recorded = self.file.open().ok()?;
        recorded
            .replay(self.file.machine.clone(), &mut engine, None)
            .ok()
    }

    /// An engine on the recorded machine, with none of the user's changes.
    fn plain_engine(&self, plan: Plan, dispatch: Option<u64>) -> Driven {
        let settings = Settings {
            dispatch,
            instruction_limit: self.settings.instruction_limit,
            ..Settings::default()
        };
        Driven::new(&self.file.machine, plan, &settings, true, 0)
    }

    /// Runs the chosen dispatch alone, if there is one, on the memory and caches that the earlier ones have left
    /// once for all runs.
    pub(crate) fn run_alone(&self, plan: Plan) -> Result<Record, Error> {
        let Some(number) = self.settings.dispatch.filter(|_| self.program.is_none()) else {
            return self.run(plan);
        };
        let isolated = self.isolate(number, &plan)?;
        let mut engine = Driven::new(&self.machine, plan, &self.settings, true, number);
        let replayed = isolated.replay(self.machine.clone(), &mut engine);
        self.finish(engine, replayed.as_ref().err())
    }

    /// Writes the chosen dispatch as a capture of its own, and gives the record of its run.
    pub fn extract(&self, plan: Plan, output: &Path) -> Result<Record, Error> {
        if self.program.is_some() {
            return Err(Error::input(&self.path, "this is no capture or AUB file"));
        }
        let number = (self.settings.dispatch)
            .ok_or_else(|| Error::input(&self.path, "choose a dispatch with `--dispatch`"))?;
        if !self.settings.machine.is_empty() || self.changes_dispatches() {
            let cause = "a dispatch is extracted as it was recorded; give [machine], [state], [rebind] and \
                         [shader] when the new capture is run";
            return Err(Error::input(&self.path, cause));
        }
        let isolated = self.isolate(number, &plan)?;
        let mut engine = Driven::new(&self.file.machine, plan, &self.settings, false, number);
        isolated.write(&mut engine, output)?;
        Ok(engine.finish(None).0)
    }

    fn isolate(&self, number: u64, plan: &Plan) -> Result<Arc<Isolated>, Error> {
        // Other points of a sweep wait here, and then find the dispatch.
        let mut known = (self.file.isolated.lock()).unwrap_or_else(PoisonError::into_inner);
        let asked = Plan {
            warmth: Warmth::of_key(self.settings.warm),
            ..plan.options.into()
        };
        let mode = match asked.times_leading() {
            true => Mode::Timed,
            false => Mode::Functional,
        };
        if let Some(isolated) = known.get(&(number, mode)) {
            return Ok(isolated.clone());
        }
        tracing::info!("replaying the dispatches before {number}");
        let mut engine = self.plain_engine(plain(plan, mode), Some(number));
        let isolated = self.file.open()?.isolate(&mut engine, number);
        let isolated = Arc::new(isolated.map_err(|cause| Error::input(&self.path, cause))?);
        if known.len() == MOST_ISOLATED {
            known.clear();
        }
        known.insert((number, mode), isolated.clone());
        Ok(isolated)
    }

    fn finish(&self, engine: Driven, error: Option<&DeviceError>) -> Result<Record, Error> {
        match engine.finish(error) {
            (_, Some(unmet)) => Err(Error::input(&self.path, unmet)),
            (record, None) => Ok(record),
        }
    }
}

/// The plan of a replay that is needed only for what it leaves behind.
pub(crate) fn plain(plan: &Plan, mode: Mode) -> Plan {
    let options = Options {
        mode,
        ..plan.options
    };
    Plan {
        monitor: plan.monitor.clone(),
        instruction_limit: plan.instruction_limit,
        ..options.into()
    }
}
