//! Work that a real driver submits, live or from a file.

mod engine;
mod last_targets;
mod log;
mod overrides;
mod profile;
mod rebinder;
mod widths;

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use eusim_check::trace::Choice;
use eusim_core::machine::Machine;
use eusim_device::{BufferSink, DeviceError, Recorded, Replayed};
use eusim_dispatch::{Monitor, Recorder};

use crate::scenario::schema::Settings;
use crate::{Error, Options};
use engine::Simulator;
pub use last_targets::DrawnPicture;
pub use log::{KernelRecord, Log, Row};
pub use profile::Profile;

pub struct Plan {
    pub options: Options,
    /// Each is `KEY=VALUE`.
    pub settings: Vec<String>,
    /// The number of the dispatch that is reported in full, and that alone takes new state.
    pub chosen: Option<u64>,
    /// The log gets a picture of each render target.
    pub keeps_pictures: bool,
    /// A thread of the chosen dispatch, or else of the first.
    pub shown: Option<Choice>,
    /// With it, the log has a recording and profiles: of the chosen dispatch, or else of all.
    pub recorder: Option<Recorder>,
    pub monitor: Option<Arc<dyn Monitor>>,
}

/// A run of a driver's work, before it starts.
pub struct Driven {
    machine: Machine,
    simulator: Simulator,
    log: Arc<Mutex<Log>>,
}

impl Driven {
    pub fn new(machine: &Machine, plan: Plan) -> Result<Self, Error> {
        let settings = Settings::parse(&plan.settings).map_err(Error::Settings)?;
        let machine = machine
            .with_overrides(&settings.machine)
            .map_err(|error| Error::Machine(error.to_string()))?;
        let log = Arc::default();
        let simulator = Simulator::new(&machine, plan, settings, Arc::clone(&log));
        Ok(Self {
            machine,
            simulator,
            log,
        })
    }

    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// The log has what ended before an error, too.
    pub fn replay(
        mut self,
        recorded: Recorded,
        save: Option<BufferSink>,
    ) -> (Log, Result<Replayed, DeviceError>) {
        self.simulator.hurries_to_chosen = true;
        let replayed = recorded.replay(self.machine, &mut self.simulator, save);
        (take(&self.log), replayed)
    }

    #[cfg(target_os = "linux")]
    pub fn execute(
        self,
        command: std::process::Command,
        capture: Option<&Path>,
    ) -> Result<(Log, eusim_device::node::Ending), DeviceError> {
        let ending =
            eusim_device::node::run(command, self.machine, Box::new(self.simulator), capture)?;
        Ok((take(&self.log), ending))
    }
}

fn take(log: &Mutex<Log>) -> Log {
    let mut log = std::mem::take(&mut *log.lock().unwrap_or_else(PoisonError::into_inner));
    log.pictures = std::mem::take(&mut log.last_targets).into_pictures();
    log
}
