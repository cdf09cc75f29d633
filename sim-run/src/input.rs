//! Anything that can be run: a scenario, a bare shader, a capture or an AUB file.

use std::collections::BTreeMap;
use std::path::Path;

use eusim_core::finding::Finding;
use eusim_core::machine::Machine;
use eusim_data::Digest;

use crate::bare::rehearsal::Budget;
use crate::bare::{self, Invented};
use crate::error::{Error, InputError, Location, invalid};
use crate::record::Record;
use crate::replay::{RecordedFiles, Replay};
use crate::scenario::schema::Settings;
use crate::scenario::{Document, Draft, GivenBuffer, Origin, Scenario, base_machine, proposal};
use crate::simulator::Plan;
use crate::{program, ranges, submit};

#[derive(Clone)]
pub enum Input {
    Scenario(Box<Scenario>),
    Replay(Box<Replay>),
}

impl Input {
    /// `platform` is a built-in platform or a machine file, and takes the place of the input's own.
    /// Each of `settings` is `KEY=VALUE`, and each of `given` replaces any buffer with its name.
    pub fn new(
        origin: &Origin,
        platform: Option<&str>,
        settings: &[String],
        given: &[GivenBuffer],
    ) -> Result<Self, Error> {
        Self::sharing(&RecordedFiles::default(), origin, platform, settings, given)
    }

    pub fn load(path: &Path, platform: Option<&str>, settings: &[String]) -> Result<Self, Error> {
        Self::new(&Origin::File(path.to_owned()), platform, settings, &[])
    }

    pub(crate) fn sharing(
        files: &RecordedFiles,
        origin: &Origin,
        platform: Option<&str>,
        settings: &[String],
        given: &[GivenBuffer],
    ) -> Result<Self, Error> {
        let (path, folder) = (origin.path(), origin.folder());
        let bad = |cause: InputError| Error::input(path, cause);
        let text = origin.text().map_err(bad)?;
        let document = Document::new(&text, settings).map_err(bad)?;
        let header = document.header().map_err(bad)?;
        let Some(capture) = header.capture.as_ref().map(|name| folder.join(name)) else {
            if header.dispatch.is_some() {
                return Err(bad("`--dispatch` is for captures and AUB files; in a scenario, choose with `--set shader.simd=N`".into()));
            }
            let draft = Draft::new(origin, document, platform).map_err(bad)?;
            return match header.invent {
                Some(_) => Self::of_incomplete(&draft, given),
                None => Self::of_complete(&draft, given),
            }
            .map_err(bad);
        };
        let file = files.open(&capture)?.ok_or_else(|| {
            let other = || invalid!("this is no capture or AUB file");
            let cause = capture
                .metadata()
                .map_or_else(InputError::from, |_| other());
            let cause = cause.at(Location::File(capture.clone()));
            bad(cause.at(Location::Key("capture".into())))
        })?;
        if let Some(buffer) = given.first() {
            return Err(bad(invalid!(
                "a capture's buffers are as recorded, so `{}` cannot be given",
                buffer.name
            )));
        }
        let base = base_machine(platform, &header, folder).map_err(bad)?;
        let base = base.unwrap_or_else(|| file.machine.clone());
        let platform = base.platform().unwrap_or_default();
        let mut settings: Settings = document.resolve(platform).map_err(bad)?;
        proposal::attach(&mut settings.rebind, folder).map_err(bad)?;
        let machine = base.with_overrides(&settings.machine);
        let machine = machine.map_err(|error| bad(error.into()))?;
        if machine.isa != file.machine.isa {
            let (recorded, asked) = (&file.machine.name, &machine.name);
            return Err(bad(invalid!(
                "it holds machine code for {recorded}, which {asked} cannot run"
            )));
        }
        let path = path.to_owned();
        Ok(Self::Replay(Box::new(Replay {
            path,
            file,
            machine,
            settings,
            program: None,
        })))
    }

    /// The machine that [`Self::sharing`] would give the input, found with nothing compiled.
    pub(crate) fn machine_of(
        files: &RecordedFiles,
        origin: &Origin,
        platform: Option<&str>,
        settings: &[String],
    ) -> Option<Machine> {
        let text = origin.text().ok()?;
        let document = Document::new(&text, settings).ok()?;
        if document.header().ok()?.capture.is_some() {
            let input = Self::sharing(files, origin, platform, settings, &[]);
            return Some(input.ok()?.machine().clone());
        }
        let draft = Draft::new(origin, document, platform).ok()?;
        let mut keys: toml::Table = draft.document.resolve(draft.platform).ok()?;
        match keys.remove("machine") {
            Some(changes) => draft.base.with_overrides(changes.as_table()?).ok(),
            None => Some(draft.base),
        }
    }

    fn of_complete(draft: &Draft, given: &[GivenBuffer]) -> Result<Self, InputError> {
        Ok(match program::is_in(draft)? {
            true => Self::Replay(Box::new(program::replay(draft, given)?)),
            false => Self::Scenario(Box::new(Scenario::read(draft, given)?)),
        })
    }

    fn of_incomplete(draft: &Draft, given: &[GivenBuffer]) -> Result<Self, InputError> {
        // The values must not depend on a fault that is put in, or on another layout or machine.
        let plain = Draft {
            document: (draft.document)
                .without_settings(&["state", "push", "rebind", "machine", "warm"]),
            ..draft.clone()
        };
        let rehearse = |keys: &toml::Table| {
            let draft = plain.above(keys);
            if program::is_in(&draft)? {
                return program::rehearse(&draft, given);
            }
            let budget = Budget::new(true);
            match submit::run(&Scenario::read(&draft, given)?, budget.plan()) {
                Ok(record) => Ok(budget.outcome(&record)),
                Err(Error::Input { cause, .. }) => Err(cause),
                Err(other) => Err(invalid!("{other}")),
            }
        };
        let (keys, invented) = bare::complete(draft, &rehearse)?;
        let mut input = Self::of_complete(&draft.above(&keys), given)?;
        match &mut input {
            Self::Scenario(scenario) => scenario.invented = Some(invented),
            Self::Replay(replay) => {
                if let Some(program) = &mut replay.program {
                    program.invented = Some(invented);
                }
            }
        }
        Ok(input)
    }

    /// What was made up, if the input is a bare shader or has `[invent]`.
    pub fn invented(&self) -> Option<&Invented> {
        match self {
            Self::Scenario(scenario) => scenario.invented.as_ref(),
            Self::Replay(replay) => replay.program.as_ref()?.invented.as_ref(),
        }
    }

    /// A run that stops early still has a record, which says why.
    pub fn run(&self, plan: Plan) -> Result<Record, Error> {
        let mut record = match self {
            Self::Scenario(scenario) => submit::run(scenario, plan.clone()),
            Self::Replay(replay) => replay.run(plan.clone()),
        }?;
        if record.is_hypothetical() && record.cycles.is_some() && record.as_compiled.is_some() {
            let real = self.on_real_layout();
            record.on_real_layout = real.and_then(|own| own.usage_on(&record.machine, &plan));
        }
        if self.has_layout() && !record.is_hypothetical() && record.stopped.is_none() {
            record.remarks.push(Finding::new(
                "layout-unchanged",
                "`rebind.layout` changed no field, so any change in cycles is the new allocation's",
                "compare its entries' names and stages with the fields that the report lists",
            ));
        }
        record.ranges = ranges::of_run(self, &record, &plan);
        if let Some(invented) = self.invented() {
            invented.annotate(&mut record);
        }
        Ok(record)
    }

    pub(crate) fn rebind_mut(&mut self) -> &mut Option<eusim_rebind::Choices> {
        match self {
            Self::Scenario(scenario) => &mut scenario.schema.rebind,
            Self::Replay(replay) => &mut replay.settings.rebind,
        }
    }

    fn has_layout(&self) -> bool {
        let choices = match self {
            Self::Scenario(scenario) => &scenario.schema.rebind,
            Self::Replay(replay) => &replay.settings.rebind,
        };
        choices.as_ref().is_some_and(|own| own.layout.is_some())
    }

    /// The input without its proposed layout, if it has one.
    pub(crate) fn on_real_layout(&self) -> Option<Self> {
        let mut input = self.clone();
        let choices = input.rebind_mut().as_mut()?;
        choices.layout.take().and(choices.proposal.take())?;
        Some(input)
    }

    /// Runs the input, and takes a run that stops early for an error.
    pub fn run_to_end(&self, plan: Plan) -> Result<Record, Error> {
        ended(self.path(), self.run(plan)?)
    }

    pub(crate) fn path(&self) -> &Path {
        match self {
            Self::Scenario(scenario) => &scenario.path,
            Self::Replay(replay) => &replay.path,
        }
    }

    pub fn machine(&self) -> &Machine {
        match self {
            Self::Scenario(scenario) => &scenario.machine,
            Self::Replay(replay) => &replay.machine,
        }
    }

    /// A digest of all that a run depends on, and one of each file that it reads.
    pub(crate) fn digests(&self) -> Result<(Digest, BTreeMap<String, String>), Error> {
        let replay = match self {
            Self::Scenario(scenario) => return Ok((scenario.digest(), scenario.inputs.clone())),
            Self::Replay(replay) => replay,
        };
        if let Some(program) = &replay.program {
            let mut digest = Digest::new();
            digest.add_debug(&(&replay.machine, &replay.settings, &program.inputs));
            return Ok((digest, program.inputs.clone()));
        }
        let file = &replay.file;
        let contents = file.digest().map_err(|io| Error::input(&file.path, io))?;
        let mut digest = Digest::new();
        digest.add_debug(&(&replay.machine, &replay.settings, &contents));
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        Ok((digest, BTreeMap::from([(name.into_owned(), contents)])))
    }
}

pub(crate) fn ended(path: &Path, record: Record) -> Result<Record, Error> {
    match record.stopped {
        Some(cause) => Err(Error::Run {
            file: path.to_owned(),
            cause,
            findings: record.findings,
        }),
        None => Ok(record),
    }
}

/// Runs a scenario to its end.
pub fn simulate(scenario: &Scenario, plan: impl Into<Plan>) -> Result<Record, Error> {
    ended(&scenario.path, submit::run(scenario, plan.into())?)
}
